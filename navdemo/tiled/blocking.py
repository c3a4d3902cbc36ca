"""A level's walls as cells, and the rule behind each."""

import collections
from collections.abc import Iterable

import numpy as np

from navdemo._kernel import Bools
from navdemo.tiled.affine import compose, shift
from navdemo.tiled.cover import Places, Tracer
from navdemo.tiled.document import Document
from navdemo.tiled.errors import inside
from navdemo.tiled.floor import Floor, cells_with_tiles
from navdemo.tiled.items import Basis, Census, Item, Mark, can_be_wall, in_palette
from navdemo.tiled.layers import Layer, MapObject
from navdemo.tiled.marking import marked_items
from navdemo.tiled.passages import Passages
from navdemo.tiled.patches import beside
from navdemo.tiled.rules import Rules, is_automatic
from navdemo.tiled.shapes import Shape
from navdemo.tiled.true_walls import TrueWalls
from navdemo.tiled.visitors import Visitors
from navdemo.tiled.void import Void

TILE_SHAPES = Mark("tiles' collision shapes", Basis.STATED, "tile_shapes")
THIN_SHAPES = "shapes that cross a step"
UNWALKABLE = "cells off the walkable layers"
VOID = "cells with no tile"

_PICTURE_REACH = 2  # In cells. How far the picture of a wall may rise above the shape at its foot.
_CONTESTED = 1 / 8  # Of the pictures of walls. Shapes on more than this may be meant to replace them.
_SLIGHT = 4  # Markup on this many times fewer cells than the pictures of walls is not how walls are marked.


class Walls:
    """`blocked` by [y, x], and `counts` of cells by rule. A cell counts for the first rule that blocks it.

    Afterwards, an item among `items` has a mark only if it was applied. No rule blocks a door's cells.
    `contested` is the pictures of walls that blocked although shapes mark a part of them too, and
    `hidden_floors` the layers whose tiles lie on cells that blocked for having none that is seen. `drawn`
    has the shapes as they are.
    """

    def __init__(
        self, document: Document, rules: Rules, tracer: Tracer, passages: Passages, is_side_view: bool
    ) -> None:
        self._tracer = tracer
        self._projection = document.projection
        self._cover = tracer.blank()  # One for all rules, since their shapes may share a cell.
        self._by_layer, self.guesses = marked_items(document, rules, is_side_view)
        self.items = [item for of_layer in self._by_layer.values() for item in of_layer]
        self.blocked: Bools = np.zeros((self._projection.extent.height, self._projection.extent.width), bool)
        self.drawn = TrueWalls(document.projection, tracer, document.allowance)
        self.counts: collections.Counter[str] = collections.Counter()
        self.contested: list[Item] = []
        self.hidden_floors: list[Layer] = []
        self._doorways = np.zeros_like(self.blocked)
        for cells in passages.doorways.values():
            self._doorways[cells] = True
        self._block_marked(
            uses_shapes=is_automatic(rules) if rules.tile_shapes is None else rules.tile_shapes
        )
        if rules.walkable is not None:
            self._block(~self.covered_by(rules.walkable), UNWALKABLE)
        elif rules.void_blocks and not is_side_view:
            self._block_void(Floor(document, tracer), passages)
        # Last, because a step needs no sealing where any other rule has already closed it.
        if self._cover.cuts.any():
            self._block(self._sealed(), THIN_SHAPES)
        self.drawn.finish(self.blocked, passages.doorways)
        del self._cover, self._doorways  # Ten bytes a cell, which building the grid can use.

    def _block_marked(self, uses_shapes: bool) -> None:
        self._block_items(self._based_on(Basis.STATED))
        if uses_shapes:
            self._block_tile_shapes()
        pictures = self._based_on(Basis.PICTURED)
        are_art = bool(pictures) and self._has_walls_stated_without(pictures)
        self._block_items(self._based_on(Basis.IMPLIED))
        if are_art or (pictures and self._are_traced(pictures)):
            for item in pictures:
                item.mark = TILE_SHAPES if uses_shapes and _has_shapes(item) else None
        elif pictures:
            if self._count(pictures, self._shaped()) > _CONTESTED * self._count(pictures):
                self.contested = pictures
            self._block_items(pictures)
        self._block_items(self._based_on(Basis.DECIDED))

    def _has_walls_stated_without(self, pictures: list[Item]) -> bool:
        """One solid chest is not a level's way of marking walls."""
        stated = [item for item in self._based_on(Basis.STATED) if not item.is_prop]
        marked = int(np.count_nonzero(self.blocked | self._shaped()))
        return bool(stated) and _SLIGHT * marked > self._count(pictures)

    def _are_traced(self, pictures: list[Item]) -> bool:
        """Whether other walls lie on most of them. Thin shapes along them mark the foot of taller art."""
        traced = self._shaped() & ~self.blocked
        if 2 * self._count(pictures, traced) > np.count_nonzero(traced):
            for _ in range(_PICTURE_REACH):
                traced |= beside(traced)
        return 2 * self._count(pictures, self.blocked | traced) > self._count(pictures)

    def _shaped(self) -> Bools:
        """The cells that any shape lies in, however thin."""
        shaped = np.zeros_like(self.blocked)
        if self._cover.cuts.any():
            shaped[self._tracer.touched(self._cover)] = shaped[self._sealed()] = True
        return shaped

    def _count(self, items: list[Item], cells: Bools | None = None) -> int:
        """How often `items` occur on `cells`, or anywhere."""
        return Census(np.ones_like(self.blocked) if cells is None else cells, self._projection).count(items)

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
            self.drawn.add(shapes)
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
        anchor = shift(*(self._projection.anchors(0, 0) + layer.offset).tolist())
        for placed, uses in zip(layer.palette, np.split(order, ends[:-1]), strict=True):
            if placed and len(uses):
                matrix = compose(anchor, placed.in_cell(self._projection, placed.tile.size))
                shapes = [shape.moved(matrix) for shape in placed.tile.shapes]
                self._tracer.stamp(shapes, (y[uses], x[uses]), self._cover)
                self.drawn.stamp(shapes, (y[uses], x[uses]))

    def covered_by(self, layer_names: Iterable[str]) -> Bools:
        """The cells under the tiles and areas of some layers or groups."""
        layers = [layer for layer in self._by_layer if layer.is_among(layer_names)]
        covered = cells_with_tiles(layers, self._projection)
        if areas := [entry.shape for layer in layers for entry in layer.objects if entry.is_area]:
            covered[self._tracer.covered(self._tracer.trace(areas))] = True
        return covered

    def _block_void(self, floor: Floor, passages: Passages) -> None:
        if (
            floor.is_a_picture
            or floor.drawn.all()
            or not (floor.drawn & ~self.blocked & ~self._doorways).any()
        ):
            return
        walls = self.blocked.copy()
        if self._cover.cuts.any():  # Thin walls close a room as well as thick ones.
            walls[self._sealed()] = True
        walls &= ~self._doorways
        drawn = floor.drawn | self._doorways
        visitors = Visitors(self.items, drawn, walls, passages, self._tracer, self._projection)
        empty = Void(walls, floor.ground, drawn, self._projection.geometry)
        walked = empty.walked_on(visitors, has_floor_layer=floor.is_named)
        void = ~(drawn | walked | self.blocked)
        self._block(void, VOID)
        self.hidden_floors = [
            layer for layer in floor.hidden if (cells_with_tiles([layer], self._projection) & void).any()
        ]

    def _sealed(self) -> Places:
        """A door stands in for the wall on every step that leads into it."""
        return self._tracer.sealed(self._cover, self.blocked | self._doorways)

    def _block(self, cells: Bools | Places, rule: str) -> None:
        """An array is of cells that are filled, and places are those that shapes are rounded to."""
        if isinstance(cells, tuple):
            is_new = ~(self.blocked[cells] | self._doorways[cells])
            self.blocked[cells] |= is_new
        else:
            is_new = cells & ~(self.blocked | self._doorways)
            self.blocked |= is_new
            self.drawn.filled |= cells
        self.counts[rule] += int(np.count_nonzero(is_new))


def _has_shapes(item: Item) -> bool:
    return bool(item.tile and item.tile.shapes) and not item.is_ruled_out and can_be_wall(item)
