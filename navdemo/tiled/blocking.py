"""A level's walls as cells, and the rule behind each."""

import collections
from collections.abc import Iterable

import numpy as np

from navdemo._kernel import Bools
from navdemo.tiled.cover import Places, Tracer
from navdemo.tiled.document import Document
from navdemo.tiled.errors import inside
from navdemo.tiled.items import Basis, Census, Item, Mark, in_palette
from navdemo.tiled.layers import Layer, MapObject
from navdemo.tiled.marking import can_be_wall, marked_items
from navdemo.tiled.projection import affine, compose
from navdemo.tiled.rules import Rules, is_automatic
from navdemo.tiled.shapes import Shape
from navdemo.tiled.vocabulary import folded

TILE_SHAPES = Mark("tiles' collision shapes", Basis.STATED, "tile_shapes")
THIN_SHAPES = "shapes that cross a step"
UNWALKABLE = "cells off the walkable layers"
VOID = "cells with no tile"


class Walls:
    """`blocked` by [y, x], and `counts` of cells by rule. A cell counts for the first rule that blocks it.

    Afterwards, an item among `items` has a mark only if it was applied.
    """

    def __init__(self, document: Document, rules: Rules, tracer: Tracer) -> None:
        self._tracer, self._projection = tracer, document.projection
        self._cover = tracer.blank()  # One for all rules, since their shapes may share a cell.
        self._by_layer = marked_items(document, rules)
        self.items = [item for of_layer in self._by_layer.values() for item in of_layer]
        self.blocked: Bools = np.zeros((self._projection.extent.height, self._projection.extent.width), bool)
        self.counts: collections.Counter[str] = collections.Counter()
        self._block_marked(
            uses_shapes=is_automatic(rules) if rules.tile_shapes is None else rules.tile_shapes
        )
        if rules.walkable is not None:
            self._block(~self.covered_by(rules.walkable), UNWALKABLE)
        if rules.void_blocks:
            self._block_void()
        # Last, because a step needs no sealing where any other rule has already closed it.
        if self._cover.cuts.any():
            self._block(tracer.sealed(self._cover, self.blocked), THIN_SHAPES)
        del self._cover  # Nine bytes a cell, which building the grid can use.

    def _block_marked(self, uses_shapes: bool) -> None:
        self._block_items(self._based_on(Basis.STATED))
        if uses_shapes:
            self._block_tile_shapes()
        has_stated_walls = self.blocked.any() or self._cover.cuts.any()
        self._block_items(self._based_on(Basis.IMPLIED))
        if pictures := self._based_on(Basis.PICTURED):
            on_walls, on_floor = (
                Census(cells, self._projection).count(pictures) for cells in (self.blocked, ~self.blocked)
            )
            if has_stated_walls or on_walls > on_floor:
                for item in pictures:
                    item.mark = TILE_SHAPES if uses_shapes and _has_shapes(item) else None
            else:
                self._block_items(pictures)
        self._block_items(self._based_on(Basis.DECIDED))

    def _based_on(self, basis: Basis) -> list[Item]:
        return [item for item in self.items if item.mark and item.mark.basis is basis]

    def _block_items(self, items: list[Item]) -> None:
        tiles: dict[tuple[Layer, str], list[Item]] = collections.defaultdict(list)
        shapes: dict[str, list[Shape]] = collections.defaultdict(list)
        for item in items:
            assert item.mark
            if isinstance(item.source, MapObject):
                shapes[item.mark.label] += item.source.footprint()
            else:
                tiles[item.layer, item.mark.label].append(item)
        for (layer, rule), of_rule in tiles.items():
            self._block(layer.per_cell(in_palette(layer, of_rule), self._projection), rule)
        for rule, outlines in shapes.items():
            self._block_shapes(outlines, rule)

    def _block_shapes(self, shapes: list[Shape], rule: str) -> None:
        with inside(rule):
            self._block(self._tracer.covered(self._cover.merged(self._tracer.trace(shapes))), rule)

    def _block_tile_shapes(self) -> None:
        shaped = {layer: list(filter(_has_shapes, items)) for layer, items in self._by_layer.items()}
        outlines = []
        for layer, items in shaped.items():
            if items and layer.palette:
                with inside(layer):
                    self._stamp_tiles(layer, in_palette(layer, items))
            for item in items:
                item.mark = item.mark or TILE_SHAPES
                if isinstance(item.source, MapObject) and item.mark.basis is not Basis.DECIDED:
                    outlines += item.source.footprint()
        if outlines:
            self._block_shapes(outlines, TILE_SHAPES.label)
        if any(shaped.values()):
            self._block(self._tracer.covered(self._cover), TILE_SHAPES.label)

    def _stamp_tiles(self, layer: Layer, chosen: Bools) -> None:
        """Each chosen palette entry is traced once, and copied to all the cells that hold it."""
        assert layer.indices is not None
        y, x = np.nonzero(chosen[layer.indices])
        order = np.argsort(layer.indices[y, x], kind="stable")
        ends = np.cumsum(np.bincount(layer.indices[y, x], minlength=len(layer.palette)))
        anchor = affine(origin=self._projection.anchors(0, 0) + layer.offset)
        for placed, uses in zip(layer.palette, np.split(order, ends[:-1]), strict=True):
            if placed and len(uses):
                matrix = compose(anchor, placed.in_cell(self._projection, placed.tile.size))
                shapes = [shape.moved(matrix) for shape in placed.tile.shapes]
                self._tracer.stamp(shapes, (y[uses], x[uses]), self._cover)

    def covered_by(self, layer_names: Iterable[str]) -> Bools:
        """The cells under the tiles and areas of some layers or groups."""
        names = set(map(folded, layer_names))
        layers = [
            layer for layer in self._by_layer if any(folded(part.name) in names for part in layer.lineage)
        ]
        covered = self._tiled(layers)
        if areas := [entry.shape for layer in layers for entry in layer.objects if entry.is_area]:
            covered[self._tracer.covered(self._tracer.trace(areas))] = True
        return covered

    def _tiled(self, layers: list[Layer]) -> Bools:
        tiled = np.zeros_like(self.blocked)
        for layer in layers:
            if layer.palette:
                tiled |= layer.per_cell([placed is not None for placed in layer.palette], self._projection)
        return tiled

    def _block_void(self) -> None:
        drawn = self._tiled(list(self._by_layer))
        if (drawn & ~self.blocked).any() and not drawn.all():
            self._block(~drawn, VOID)

    def _block(self, cells: Bools | Places, rule: str) -> None:
        self.counts[rule] += int(np.count_nonzero(~self.blocked[cells]))
        self.blocked[cells] = True


def _has_shapes(item: Item) -> bool:
    return bool(item.tile and item.tile.shapes) and not item.is_ruled_out and can_be_wall(item)
