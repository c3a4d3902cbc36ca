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
from navdemo.tiled.layers import Layer, MapObject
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
    low_layers = set(filter(_is_layer_low, document.layers))
    low = {item for item in items if _is_low(item, item.layer in low_layers)}
    is_clear = (
        _cells_of(document, tracer, [item for item in items if item in low or _is_window(item)]) & walls
    )
    stated = paint(document, tracer, lambda owner, _: None if _is_door(owner) else stated_opacity(owner))
    if stated.values or is_clear.any():
        # An invisible collision layer may block the water that another draws. Anything else on it hides.
        is_solid = _cells_of(document, tracer, [item for item in items if item not in low and _hides(item)])
        by_number = np.array([0, *(OPAQUE if value else CLEAR for value in stated.values)], np.uint8)
        said = by_number[stated.numbers]
        # A transparent floor does not make a window of the wall on it, nor of one built later.
        is_said = (said == OPAQUE) | ((said == CLEAR) & walls & ~is_solid)
        settings = np.where(is_said, said, (is_clear & ~is_solid) * np.uint8(CLEAR)).ravel()
        cells = np.flatnonzero(settings)
        layers_of(grid).write_opacity(cells, settings[cells])


def _is_door(owner: Owner) -> bool:
    return isinstance(owner, MapObject) and owner.is_a("door")


def _is_low(item: Item, is_layer_low: bool) -> bool:
    said = _say_low([terrain_in(item.source), item.thing.kind, item.thing.name])
    return is_layer_low if said is None else said


def _is_layer_low(layer: Layer) -> bool:
    return bool(_say_low([terrain_in(layer), *layer.labels]))


def _say_low(labels: list[str | None]) -> bool | None:
    """By the first that says anything."""
    for label in labels:
        if label and (answer := vocabulary.is_low(label)) is not None:
            return answer
    return None


def _is_window(item: Item) -> bool:
    return bool(item.mark) and stated_opacity(item.source) is False


def _hides(item: Item) -> bool:
    """Whether it is a wall that is a picture of something or says what it is, and is not called clear."""
    if not item.mark or _only_blocks(item):
        return False
    return False not in map(stated_opacity, (item.source, item.layer))


def _only_blocks(item: Item) -> bool:
    labels = filter(None, (item.thing.kind, item.thing.name))
    is_marker = isinstance(item.source, MapObject) and not item.tile
    is_marker |= any(vocabulary.layer_blocks(part.name) for part in item.layer.lineage)
    return is_marker and all(map(vocabulary.is_blocker, labels))


def _cells_of(document: Document, tracer: Tracer, items: list[Item]) -> Bools:
    extent = document.projection.extent
    cells = np.zeros((extent.height, extent.width), bool)
    for layer, group in itertools.groupby(items, lambda item: item.layer):
        if layer.palette:
            cells |= layer.per_cell(in_palette(layer, group), document.projection)
    objects = [(item.source, item.mark) for item in items if isinstance(item.source, MapObject)]
    if areas := [entry.shape for entry, _ in objects if entry.is_area]:
        cells[tracer.covered(tracer.trace(areas))] = True
    if shapes := [shape for entry, mark in objects if mark for shape in entry.footprint()]:
        cells[tracer.parted(shapes)] = True
    return cells
