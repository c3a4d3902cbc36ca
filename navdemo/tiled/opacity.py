"""Which cells block sight where that differs from walking: water that one sees over, a bush that hides."""

import itertools

import numpy as np

from navdemo._kernel import Bools
from navdemo.grid import Grid
from navdemo.grid.access import walls_of
from navdemo.grid.grid import layers_of
from navdemo.grid.opacity import CLEAR, OPAQUE
from navdemo.tiled import vocabulary
from navdemo.tiled.cover import Tracer
from navdemo.tiled.document import Document
from navdemo.tiled.ground import Owner, paint, terrain_in
from navdemo.tiled.items import Item, in_palette
from navdemo.tiled.layers import MapObject
from navdemo.tiled.properties import is_true


def stated_opacity(owner: Owner) -> bool | None:
    """A property with no value is a tag."""
    for name, value in owner.properties.items():
        if (means_opaque := vocabulary.property_hides(name)) is not None:
            return means_opaque == (value == "" or is_true(value))
    return None


def add_opacity(document: Document, grid: Grid, tracer: Tracer, items: list[Item]) -> None:
    """What is stated holds, and of that the topmost. Elsewhere a wall is clear if it is only water or so."""
    walls = walls_of(grid) | layers_of(grid).shaped_cells()
    is_clear = _low_walls(document, tracer, items) & walls
    stated = paint(document, tracer, lambda owner, _: None if _is_door(owner) else stated_opacity(owner))
    if stated.values or is_clear.any():
        said = np.array([0, *(OPAQUE if value else CLEAR for value in stated.values)], np.uint8)[
            stated.numbers
        ]
        # A transparent floor does not make a window of the wall on it, nor of one built later.
        is_said = (said == OPAQUE) | ((said == CLEAR) & walls & ~_solid(document, tracer, items))
        settings = np.where(is_said, said, is_clear * np.uint8(CLEAR)).ravel()
        cells = np.flatnonzero(settings)
        layers_of(grid).write_opacity(cells, settings[cells])


def _is_door(owner: Owner) -> bool:
    return isinstance(owner, MapObject) and owner.is_a("door")


def _is_low(item: Item) -> bool:
    """By the first of its labels that says anything."""
    parts = item.layer.lineage[::-1]
    of_layer = (label for part in parts for label in (part.class_, part.name))
    labels = terrain_in(item.source), item.thing.kind, item.thing.name, terrain_in(item.layer), *of_layer
    answers = map(vocabulary.is_low, filter(None, labels))
    return next((answer for answer in answers if answer is not None), False)


def _low_walls(document: Document, tracer: Tracer, items: list[Item]) -> Bools:
    """An invisible collision layer may block the water that another draws. Anything else on it hides."""
    low = [item for item in items if _is_low(item) or (item.mark and stated_opacity(item.source) is False)]
    covered = _cells_of(document, tracer, low)
    return covered & ~_solid(document, tracer, items) if low else covered


def _solid(document: Document, tracer: Tracer, items: list[Item]) -> Bools:
    """Under the walls that are pictures of something, or say what they are, and are not low or clear."""
    walls = [item for item in items if item.mark and not (_is_low(item) or _only_blocks(item))]
    stated = [item for item in walls if False not in map(stated_opacity, (item.source, item.layer))]
    return _cells_of(document, tracer, stated)


def _only_blocks(item: Item) -> bool:
    labels = filter(None, (item.thing.kind, item.thing.name))
    is_marker = isinstance(item.source, MapObject) and not item.tile
    is_marker |= any(vocabulary.layer_blocks(part.name) for part in item.layer.lineage)
    return is_marker and all(map(vocabulary.is_blocker, labels))


def _cells_of(document: Document, tracer: Tracer, items: list[Item]) -> Bools:
    extent = document.projection.extent
    cells = np.zeros((extent.height, extent.width), bool)
    for layer, group in itertools.groupby(items, lambda item: item.layer):
        of_layer = list(group)
        if layer.palette:
            cells |= layer.per_cell(in_palette(layer, of_layer), document.projection)
        objects = (item.source for item in of_layer if isinstance(item.source, MapObject))
        if areas := [entry.shape for entry in objects if entry.is_area]:
            cells[tracer.covered(tracer.trace(areas))] = True
        walls = (item.source for item in of_layer if isinstance(item.source, MapObject) and item.mark)
        if shapes := [shape for entry in walls for shape in entry.footprint()]:
            cells[tracer.parted(shapes)] = True
    return cells
