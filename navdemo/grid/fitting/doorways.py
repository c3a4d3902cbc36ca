"""Doorways: the stretches of a tile's sides across which a body's middle can pass."""

from navdemo._kernel import Floats, subkernel, subroutine
from navdemo._kernel.vectors import Vector, norm, unit
from navdemo.grid.plane import ground_of, node_after
from navdemo.grid.walls.convex import extent_of, span_on_line
from navdemo.grid.walls.ground import (
    BEFORE_CELL,
    Ground,
    box_of_extents,
    convex_of,
    gap_to_bounds,
    middle_of,
    side_of,
    wall_after,
)
from navdemo.grid.walls.sweep import PLAY

MOST_DOORWAYS = 4  # Of one side.
ROOM_FOR_SPANS = 32
_SLIVER = 1e-9  # Tiles.


@subkernel
def side_line(ground: Ground, node: int, step: int) -> tuple[Vector, Vector, float]:
    """The start, direction and length of a side, the same from the cells on both sides of it."""
    if step & 2:
        node, step = node_after(ground.plane, node, step), step ^ 2
    x, y, run_x, run_y = side_of(ground, step)
    run = complex(run_x, run_y)
    return middle_of(ground, node) + complex(x, y), unit(run), norm(run)


@subkernel
def _take_away(spans: Floats, count: int, low: float, high: float) -> int:
    """From `count` spans in order, each a start and an end. Returns how many are left."""
    kept = 0
    for i in range(2 * count):
        spans[ROOM_FOR_SPANS + i] = spans[i]
    for i in range(count):
        start, end = spans[ROOM_FOR_SPANS + 2 * i], spans[ROOM_FOR_SPANS + 2 * i + 1]
        for first, last in (start, min(end, low)), (max(start, high), end):
            if last - first > _SLIVER and 2 * kept < ROOM_FOR_SPANS:
                spans[2 * kept], spans[2 * kept + 1] = first, last
                kept += 1
    return kept


@subroutine
def find_doorways(ground: Ground, node: int, step: int, spans: Floats) -> tuple[int, int]:
    """Write where along `side_line` each starts and ends. Returns how many, and how many walls it tried."""
    hull = ground.hull
    radius = hull.radius - 0.75 * PLAY
    start, way, length = side_line(ground, node, step)
    middle = start + way * (length / 2)
    extents = complex(
        abs(way.real) * length / 2 + extent_of(hull, radius, 1 + 0j),
        abs(way.imag) * length / 2 + extent_of(hull, radius, 1j),
    )
    spans[0], spans[1] = 0.0, length
    count = 1
    tried = 0
    left, top, right, bottom = box_of_extents(ground.plane, middle, extents)
    for row in range(top, bottom):
        for column in range(left, right):
            cell = row * ground.plane.stride + column
            centre = complex(*ground_of(ground.plane, column + 0.5, row + 0.5))
            wall = wall_after(ground, cell, BEFORE_CELL)
            while wall and count:
                if wall < 0 or gap_to_bounds(ground.shapes.fragments[wall], middle - centre, extents) < 0:
                    low, high = span_on_line(hull, convex_of(ground, wall), start - centre, way, radius)
                    count = _take_away(spans, count, low, high) if low < high else count
                    tried += 1
                wall = wall_after(ground, cell, wall)
    return min(count, MOST_DOORWAYS), tried
