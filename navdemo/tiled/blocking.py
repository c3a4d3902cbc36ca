"""A level's walls, and the rule behind each."""

import collections

import numpy as np

from navdemo._kernel import Bools
from navdemo.tiled.cover import Cover, Tracer
from navdemo.tiled.document import Document
from navdemo.tiled.errors import inside, quoted
from navdemo.tiled.layers import Layer, MapObject
from navdemo.tiled.projection import affine
from navdemo.tiled.rules import LAST_RESORT_LAYERS, Matcher, Rules
from navdemo.tiled.shapes import Shape

TILE_SHAPES = "tiles' collision shapes"
VOID = "cells with no tile"


class Walls:
    """`blocked` by [y, x], and `counts` of cells by rule. A cell counts for the first rule that blocks it."""

    def __init__(self, document: Document, rules: Rules, tracer: Tracer) -> None:
        self._document, self._tracer, self._matcher = document, tracer, Matcher(rules)
        self._projection = document.projection
        self._tile_layers = [layer for layer in document.layers if layer.indices is not None]
        self.blocked: Bools = np.zeros((self._projection.extent.height, self._projection.extent.width), bool)
        self.counts: collections.Counter[str] = collections.Counter()
        self._block_marked({layer: self._matcher.of_layer(layer) for layer in document.layers})
        if self._matcher.is_automatic and not self.blocked.any():
            names = {layer: layer.source.name.strip().casefold() for layer in document.layers}
            self._block_marked({layer: str(layer) for layer in names if names[layer] in LAST_RESORT_LAYERS})
        self._warn(rules)
        if rules.void_blocks:
            self._block_void()

    def _block_marked(self, layer_rules: dict[Layer, str | None]) -> None:
        shapes: dict[str, list[Shape]] = collections.defaultdict(list)
        for layer, layer_rule in layer_rules.items():
            if layer.indices is not None:
                self._block_tiles(layer, layer_rule)
            for entry in layer.objects:
                if rule := self._rule_of(entry, layer_rule):
                    shapes[rule] += entry.tile_shapes() or [entry.shape]
        # One cover grows rule by rule, since shapes under different rules may share a cell.
        cover = None
        for rule in dict.fromkeys([*shapes, *([TILE_SHAPES] if self._has_tile_shapes() else [])]):
            cover = cover or self._tracer.blank()
            with inside(rule):
                self._add_shapes(cover, rule, shapes[rule])
            cells = np.zeros_like(self.blocked)
            cells[self._tracer.cells(cover, self.blocked)] = True
            self._block(cells, rule)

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
        return (
            self._matcher.of_thing(entry.properties, entry.kind)
            or layer_rule
            or (TILE_SHAPES if has_shapes else None)
        )

    def _has_tile_shapes(self) -> bool:
        palettes = (layer.palette for layer in self._tile_layers if self._matcher.uses_tile_shapes)
        return any(placed and placed.tile.shapes for palette in palettes for placed in palette)

    def _add_shapes(self, cover: Cover, rule: str, shapes: list[Shape]) -> None:
        if shapes:
            (u, v, width, height), samples, cuts = self._tracer.trace(shapes)
            cover.samples[v : v + height, u : u + width] |= samples
            cover.cuts[v : v + height, u : u + width] |= cuts
        if rule == TILE_SHAPES:
            for layer in self._tile_layers:
                self._stamp_tiles(layer, cover)

    def _stamp_tiles(self, layer: Layer, cover: Cover) -> None:
        assert layer.indices is not None
        has_shapes = np.array([bool(placed and placed.tile.shapes) for placed in layer.palette])
        y, x = np.nonzero(has_shapes[layer.indices])
        order = np.argsort(layer.indices[y, x], kind="stable")
        ends = np.cumsum(np.bincount(layer.indices[y, x], minlength=len(layer.palette)))
        anchor = affine(origin=self._projection.anchors(0, 0) + layer.offset)
        for placed, uses in zip(layer.palette, np.split(order, ends[:-1]), strict=True):
            if placed and placed.tile.shapes:
                matrix = anchor @ placed.in_cell(self._projection, placed.tile.size)
                self._tracer.stamp(
                    [shape.moved(matrix) for shape in placed.tile.shapes], (y[uses], x[uses]), cover
                )

    def _block_void(self) -> None:
        drawn = np.zeros_like(self.blocked)
        for layer in self._tile_layers:
            drawn |= layer.per_cell([placed is not None for placed in layer.palette], self._projection)
        if (drawn & ~self.blocked).any() and not drawn.all():
            self._block(~drawn, VOID)
            if any(layer.source.image and layer.is_visible for layer in self._document.layers):
                self._document.warnings.append(
                    f"{self.counts[VOID]} cells have no tile and are blocked; "
                    "if an image layer is the floor, pass Rules(void_blocks=False)"
                )

    def _block(self, cells: Bools, rule: str) -> None:
        self.counts[rule] += int(np.count_nonzero(cells & ~self.blocked))
        self.blocked |= cells

    def _warn(self, rules: Rules) -> None:
        document = self._document
        names = {part.name.strip().casefold() for layer in document.layers for part in layer.lineage}
        missing = (name for name in rules.layers or () if name.strip().casefold() not in names)
        document.warnings += [f"no layer is named {quoted(name)}" for name in missing]
        if not self.blocked.any():
            document.warnings.append(
                "nothing is marked as blocking: give wall tiles the property `collides`, "
                "put them on a layer named 'collision', or name your own markup with Rules"
            )
