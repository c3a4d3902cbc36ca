"""Thin walls and ledges, from the sides that tiles name. They turn and flip with the tile's picture."""

import functools
from typing import Any, TypeAlias

import numpy as np

from navdemo._kernel import Bytes, Ints
from navdemo.grid import Grid
from navdemo.grid.access import bar_sides
from navdemo.grid.edges import sides_of
from navdemo.grid.plane import STEP_U, STEP_V
from navdemo.tiled.document import Document
from navdemo.tiled.errors import LevelError, inside, quoted
from navdemo.tiled.projection import Projection
from navdemo.tiled.properties import Properties, lookup
from navdemo.tiled.tiles import MIRROR_X, MIRROR_Y, SWAP_AXES, TURN_120, Placed
from navdemo.tiled.vocabulary import words_in

BLOCKED_SIDES = "blocked_sides"
SIDE_PROPERTIES = BLOCKED_SIDES, "one_way_sides"

_Way: TypeAlias = tuple[int, int]  # The signs of x and y on the screen.
_CLOCKWISE: dict[_Way, str] = {
    (0, -1): "top",
    (1, -1): "top_right",
    (1, 0): "right",
    (1, 1): "bottom_right",
    (0, 1): "bottom",
    (-1, 1): "bottom_left",
    (-1, 0): "left",
    (-1, -1): "top_left",
}


def add_edges(document: Document, grid: Grid) -> None:
    """Nobody enters a tile by a side of either kind, and nobody leaves by a blocked one."""
    projection = document.projection
    sides = _Sides(projection)
    for layer in document.layers_on_the_ground:
        for name in SIDE_PROPERTIES:
            with inside(layer):
                of_tiles = [sides.named_by(placed, name) if placed else 0 for placed in layer.palette]
            if any(of_tiles):
                nodes, beyond, steps = crossings_of(
                    projection, layer.per_cell(np.array(of_tiles, np.uint8), projection)
                )
                bar_sides(grid, beyond, steps ^ 2)
                if name == BLOCKED_SIDES:
                    bar_sides(grid, nodes, steps)


def names_any_side(document: Document) -> bool:
    tiles = (placed.tile for layer in document.layers_on_the_ground for placed in layer.palette if placed)
    return any(names_sides(tile.properties) for tile in tiles if tile.properties)


def names_sides(properties: Properties) -> bool:
    return any(lookup(properties, name) for name in SIDE_PROPERTIES)


def crossings_of(projection: Projection, steps_by_cell: Bytes) -> tuple[Ints, Ints, Ints]:
    """Each step that stays on the map: its node, the node beyond, and the step."""
    geometry = projection.geometry
    cells = np.flatnonzero(steps_by_cell)
    places, steps = np.nonzero(np.unpackbits(steps_by_cell.ravel()[cells, None], axis=1, bitorder="little"))
    nodes = geometry.nodes_at(cells[places])
    beyond = (nodes + geometry.step_offsets()[steps]).astype(np.int32)
    stays = geometry.indices_of(beyond) >= 0
    return nodes[stays], beyond[stays], steps[stays].astype(np.int32)


class _Sides:
    """The sides of one map's cells, by the way that each faces on the screen."""

    def __init__(self, projection: Projection) -> None:
        self._is_square = projection.is_square
        self._is_hexagonal = projection.orientation == "hexagonal"
        self._steps = {self._way_of(projection, step): step for step in sides_of(projection.geometry)}
        self._ring = [way for way in _CLOCKWISE if way in self._steps]

    def named_by(self, placed: Placed, name: str) -> int:
        """A bit for each step across a side that a tile's property lists."""
        if not (placed.tile.properties and (value := lookup(placed.tile.properties, name))):
            return 0
        with inside(placed.tile):
            steps = (1 << self._steps[self._as_placed(way, placed.flags)] for way in self._read(name, value))
            return functools.reduce(int.__or__, steps, 0)

    def _way_of(self, projection: Projection, step: int) -> _Way:
        u = STEP_U[step]
        v = STEP_V[step]
        plane = projection.geometry.plane
        if self._is_square:
            return u, v
        x, y = u * plane.u_x + v * plane.v_x, u * plane.u_y + v * plane.v_y
        return int(np.sign(x)), int(np.sign(-y if projection.y_up else y))

    def _read(self, name: str, value: Any) -> list[_Way]:
        by_words = {frozenset(words_in(_CLOCKWISE[way])): way for way in self._ring}
        entries = [str(part) for part in value] if isinstance(value, list) else str(value).split(",")
        listed = [frozenset(words_in(entry)) for entry in entries if entry.strip()]
        if self._is_square and all(listed):  # There "top left" can only mean two sides.
            listed = [frozenset([word]) for words in listed for word in words]
        if not all(words in by_words for words in listed):
            choices = ", ".join(_CLOCKWISE[way] for way in self._ring)
            raise LevelError(f"{name} must list sides among {choices}, not {quoted(value)}")
        return [by_words[words] for words in listed]

    def _as_placed(self, way: _Way, flags: int) -> _Way:
        """As `Placed.in_box` moves the picture."""
        x, y = way[::-1] if flags & SWAP_AXES and not self._is_hexagonal else way
        way = -x if flags & MIRROR_X else x, -y if flags & MIRROR_Y else y
        sixths = bool(flags & SWAP_AXES) + 2 * bool(flags & TURN_120) if self._is_hexagonal else 0
        return self._ring[(self._ring.index(way) + sixths) % len(self._ring)]
