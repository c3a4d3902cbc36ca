"""Where a level draws a floor, or says that there is one."""

import numpy as np

from navdemo._kernel import Bools
from navdemo.tiled import vocabulary
from navdemo.tiled.cover import Tracer
from navdemo.tiled.document import Document
from navdemo.tiled.layers import Layer, MapObject
from navdemo.tiled.projection import Projection
from navdemo.tiled.properties import is_true


class Floor:
    """By [y, x], `drawn` is the cells with a tile that is seen, and `ground` those of them that are no decor.

    Both include what calls itself a floor, seen or not. `hidden` is the tile layers that were left out.
    """

    def __init__(self, document: Document, tracer: Tracer) -> None:
        projection = document.projection
        layers = document.layers_on_the_ground
        tiled = [layer for layer in layers if any(layer.palette)]
        named = list(filter(_is_named_floor, tiled))
        self.is_named = bool(named)
        self.is_a_picture = any(
            layer.source.image and layer.is_visible and _is_named_floor(layer) for layer in layers
        )
        is_any_visible = any(layer.is_visible for layer in tiled)
        self.hidden = [
            layer for layer in tiled if is_any_visible and not (layer.is_visible or layer in named)
        ]
        counted = [layer for layer in tiled if layer not in self.hidden]
        grounds = named or [layer for layer in counted if not vocabulary.is_decor(layer.name)]
        self.ground = cells_with_tiles(grounds, projection)
        entries = ((entry, layer) for layer in layers for entry in layer.objects)
        if not self.ground.all() and (
            areas := [entry.shape for entry, layer in entries if _is_floor(entry, layer)]
        ):
            self.ground[tracer.covered(tracer.trace(areas))] = True
        self.drawn = self.ground.copy()
        if not self.drawn.all():
            self.drawn |= cells_with_tiles([layer for layer in counted if layer not in grounds], projection)


def cells_with_tiles(layers: list[Layer], projection: Projection) -> Bools:
    tiled = np.zeros((projection.extent.height, projection.extent.width), bool)
    for layer in layers:
        if layer.palette:
            tiled |= layer.tiled_cells(projection)
    return tiled


def _is_named_floor(layer: Layer) -> bool:
    return any(map(vocabulary.is_floor, layer.labels))


def _is_floor(entry: MapObject, layer: Layer) -> bool:
    if not entry.is_area:
        return False
    is_stated = any(
        vocabulary.is_floor_property(name) and is_true(value) for name, value in entry.properties.items()
    )
    return is_stated or any(map(vocabulary.is_floor, (entry.name, entry.kind, layer.name)))
