"""A level's walls, and the rule behind each."""

import collections

import numpy as np

from navdemo._kernel import Bools
from navdemo.tiled.cover import Places, Tracer
from navdemo.tiled.document import Document
from navdemo.tiled.errors import inside, quoted
from navdemo.tiled.layers import Layer, MapObject
from navdemo.tiled.projection import affine
from navdemo.tiled.rules import LAST_RESORT_LAYERS, Matcher, Rules, folded
from navdemo.tiled.shapes import Shape

TILE_SHAPES = "tiles' collision shapes"
THIN_SHAPES = "shapes that cross a step"
VOID = "cells with no tile"


class Walls:
    """`blocked` by [y, x], and `counts` of cells by rule. A cell counts for the first rule that blocks it."""

    def __init__(self, document: Document, rules: Rules, tracer: Tracer) -> None:
        self._document, self._tracer, self._matcher = document, tracer, Matcher(rules)
        self._projection = document.projection
        self._tile_layers = [layer for layer in document.layers if layer.indices is not None]
        self._cover = tracer.blank()  # One for all rules, since their shapes may share a cell.
        self.blocked: Bools = np.zeros((self._projection.extent.height, self._projection.extent.width), bool)
        self.counts: collections.Counter[str] = collections.Counter()
        self._block_marked({layer: self._matcher.of_layer(layer) for layer in document.layers})
        if self._matcher.uses_tile_shapes:
            self._block_tile_shapes()
        if self._matcher.is_automatic and not (self.blocked.any() or self._cover.cuts.any()):
            walls = (layer for layer in document.layers if folded(layer.source.name) in LAST_RESORT_LAYERS)
            self._block_marked({layer: str(layer) for layer in walls})
        if rules.void_blocks:
            self._block_void()
        # Last, because a step needs no sealing where any other rule has already closed it.
        if self._cover.cuts.any():
            self._block(tracer.sealed(self._cover, self.blocked), THIN_SHAPES)
        self._warn(rules)

    def _block_marked(self, layer_rules: dict[Layer, str | None]) -> None:
        shapes: dict[str, list[Shape]] = collections.defaultdict(list)
        for layer, layer_rule in layer_rules.items():
            self._block_tiles(layer, layer_rule)
            for entry in layer.objects:
                if rule := self._rule_of(entry, layer_rule):
                    shapes[rule] += entry.tile_shapes() or [entry.shape]
        for rule, of_rule in shapes.items():
            with inside(rule):
                self._block(self._tracer.covered(self._cover.merged(self._tracer.trace(of_rule))), rule)

    def _block_tiles(self, layer: Layer, layer_rule: str | None) -> None:
        tile_rules = [
            placed and (layer_rule or self._matcher.of_thing(placed.tile.properties, placed.tile.kind))
            for placed in layer.palette
        ]
        for rule in dict.fromkeys(tile_rules):
            if rule:
                self._block(layer.per_cell([other == rule for other in tile_rules], self._projection), rule)

    def _rule_of(self, entry: MapObject, layer_rule: str | None) -> str | None:
        is_stray_click = len(entry.shape.vertices) == 1 and not entry.source.point
        if is_stray_click or entry.is_a("door") or entry.is_a("link"):
            return None
        has_shapes = self._matcher.uses_tile_shapes and entry.placed and entry.placed.tile.shapes
        own_rule = self._matcher.of_thing(entry.properties, entry.kind)
        return own_rule or layer_rule or (TILE_SHAPES if has_shapes else None)

    def _block_tile_shapes(self) -> None:
        layers = [
            layer for layer in self._tile_layers if any(use and use.tile.shapes for use in layer.palette)
        ]
        for layer in layers:
            with inside(layer):
                self._stamp_tiles(layer)
        if layers:
            self._block(self._tracer.covered(self._cover), TILE_SHAPES)

    def _stamp_tiles(self, layer: Layer) -> None:
        """Each distinct tile is traced once, and copied to all the cells that hold it."""
        assert layer.indices is not None
        has_shapes = np.array([bool(placed and placed.tile.shapes) for placed in layer.palette])
        y, x = np.nonzero(has_shapes[layer.indices])
        order = np.argsort(layer.indices[y, x], kind="stable")
        ends = np.cumsum(np.bincount(layer.indices[y, x], minlength=len(layer.palette)))
        anchor = affine(origin=self._projection.anchors(0, 0) + layer.offset)
        for placed, uses in zip(layer.palette, np.split(order, ends[:-1]), strict=True):
            if placed and placed.tile.shapes:
                matrix = anchor @ placed.in_cell(self._projection, placed.tile.size)
                shapes = [shape.moved(matrix) for shape in placed.tile.shapes]
                self._tracer.stamp(shapes, (y[uses], x[uses]), self._cover)

    def _block_void(self) -> None:
        drawn = np.zeros_like(self.blocked)
        for layer in self._tile_layers:
            drawn |= layer.per_cell([placed is not None for placed in layer.palette], self._projection)
        if (drawn & ~self.blocked).any() and not drawn.all():
            self._block(~drawn, VOID)

    def _block(self, cells: Bools | Places, rule: str) -> None:
        self.counts[rule] += int(np.count_nonzero(~self.blocked[cells]))
        self.blocked[cells] = True

    def _warn(self, rules: Rules) -> None:
        layers, warnings = self._document.layers, self._document.warnings
        names = {folded(part.name) for layer in layers for part in layer.lineage}
        warnings += [
            f"no layer is named {quoted(name)}" for name in rules.layers or () if folded(name) not in names
        ]
        if self.counts.total() == self.counts[VOID]:
            warnings.append(
                "nothing is marked as blocking: give wall tiles the property `collides`, "
                "put them on a layer named 'collision', or name your own markup with Rules"
            )
        if self.counts[VOID] and any(layer.source.image and layer.is_visible for layer in layers):
            warnings.append(
                f"{self.counts[VOID]:,} cells have no tile and are blocked; "
                "if an image layer is the floor, pass Rules(void_blocks=False)"
            )
