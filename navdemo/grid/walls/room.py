"""Whether a disc has room at a point, and the nearest point at which it has.

Both read a window of the map, priced on the spot. So they need no move table, and leave alone any that is
being built within a budget.
"""

import math
from typing import NamedTuple

from navdemo._checks import Point
from navdemo._kernel import kernel, subkernel, subroutine
from navdemo._kernel.vectors import Vector, pair
from navdemo.grid.edges import edges_of_column
from navdemo.grid.layers import Layers
from navdemo.grid.plane import centre_of, ground_at, ground_of, lattice_of, node_at_world, world_of
from navdemo.grid.profile import Profile
from navdemo.grid.walls.nearest import NO_WAY
from navdemo.grid.walls.slide import push_from_wall
from navdemo.grid.walls.sweep import (
    ANY_COST,
    TOUCH,
    Ground,
    is_clear,
    lattice_reach,
    offset_from_cell,
)

_FIRST_REACH = 2.0  # Tiles. Most points are this near to open ground.
_INSIDE = 1 - 1e-6  # The share of a cell that a point is put within, so that rounding leaves it there.
_MOST_PUSHES = 12  # More than a step can afford, since a game asks for one point and wants the nearest.


class _Body(NamedTuple):
    radius: float  # In tiles.
    size: int
    inset: float  # Cells from a node's centre to its footprint's, on both axes.


def has_room(layers: Layers, profile: Profile, point: Point, radius: float) -> bool:
    """`point` is in the world, and `radius` in tiles."""
    body = _body_of(profile, radius)
    return _has_room(_window(layers, profile, body, point, 0.0)[0], body, *point)


def nearest_room(layers: Layers, profile: Profile, point: Point, radius: float) -> Point | None:
    """Windows grow until one holds every place that could be nearer than the best in it."""
    body = _body_of(profile, radius)
    reach = _FIRST_REACH
    while True:
        ground, is_whole_map = _window(layers, profile, body, point, reach)
        distance, x, y = _nearest_room(ground, body, *point)
        if distance <= reach or is_whole_map:
            return (x, y) if distance < math.inf else None
        reach = distance if distance < math.inf else 4 * reach


def _body_of(profile: Profile, radius: float) -> _Body:
    return _Body(radius, profile.size, 0.0 if profile.size % 2 else 0.5)


def _window(layers: Layers, profile: Profile, body: _Body, point: Point, reach: float) -> tuple[Ground, bool]:
    """All that a body can touch within `reach` of a point, and whether that is the whole map."""
    plane = layers.geometry.plane
    centre = lattice_of(plane, *ground_at(plane, *point))
    reaches = lattice_reach(plane, reach + body.radius)
    # With the window's own border.
    bounds = []
    margin = body.size // 2 + 3
    for middle, half, count in zip(centre, reaches, (plane.stride, plane.rows), strict=True):
        first = int(min(max(middle - half - margin, 0), count - 1))
        bounds.append(range(first, int(min(max(middle + half + margin, first), count - 1)) + 1))
    columns, rows = bounds
    return layers.window(profile, columns, rows), len(columns) * len(rows) == layers.geometry.node_count


@subroutine
def _footprint_fits(ground: Ground, size: int, node: int) -> bool:
    stride = ground.plane.stride
    v, u = divmod(node, ground.plane.stride)
    left, top = u - (size - 1) // 2, v - (size - 1) // 2
    if min(left, top) < 0 or left + size > stride or top + size > ground.plane.rows:
        return False
    for column in range(left, left + size):
        for row in range(top, top + size):
            if ground.floor[row * stride + column] == math.inf:
                return False
        _, is_split, is_fenced = edges_of_column(ground.edges, stride, size, v * stride + column)
        if is_split or (is_fenced and column > left):
            return False
    return True


@kernel
def _has_room(ground: Ground, body: _Body, world_x: float, world_y: float) -> bool:
    if not _footprint_fits(ground, body.size, node_at_world(ground.plane, world_x, world_y, body.inset)):
        return False
    x, y = ground_at(ground.plane, world_x, world_y)
    return body.radius <= TOUCH or is_clear(ground, x, y, x, y, body.radius, ANY_COST)


@subkernel
def _pushed_clear(ground: Ground, point: Vector, radius: float) -> Vector:
    """Nobody walks there, so unlike `clear_of_walls` it may cross an edge."""
    for _ in range(_MOST_PUSHES):
        push = push_from_wall(ground, point, radius, NO_WAY)
        if not push:
            break
        point += push
    return point


@kernel
def _nearest_room(ground: Ground, body: _Body, world_x: float, world_y: float) -> tuple[float, float, float]:
    """Returns the distance on the ground, or inf, and the world point.

    From each cell it tries the point that is nearest, pushed clear of the walls, and then the middle.
    """
    if _has_room(ground, body, world_x, world_y):
        return 0.0, world_x, world_y
    plane = ground.plane
    best = math.inf
    best_x = 0.0
    best_y = 0.0
    x, y = ground_at(plane, world_x, world_y)
    inset_x, inset_y = ground_of(plane, body.inset, body.inset)
    # This fits at the middle if the disc fits at all.
    core = body.radius - plane.cell_width - plane.cell_height
    for node in range(len(ground.floor)):
        centre_x, centre_y = centre_of(plane, node)
        centre_x, centre_y = centre_x + inset_x, centre_y + inset_y
        gap_x, gap_y = offset_from_cell(ground, (x - centre_x) / _INSIDE, (y - centre_y) / _INSIDE)
        if gap_x * gap_x + gap_y * gap_y >= best or not _footprint_fits(ground, body.size, node):
            continue
        if core > 0 and not is_clear(ground, centre_x, centre_y, centre_x, centre_y, core, ANY_COST):
            continue
        pushed = _pushed_clear(ground, complex(x - gap_x * _INSIDE, y - gap_y * _INSIDE), body.radius)
        for at_x, at_y in (pair(pushed), (centre_x, centre_y)):
            square = (at_x - x) ** 2 + (at_y - y) ** 2
            to_x, to_y = world_of(plane, at_x, at_y)
            if square < best and _has_room(ground, body, to_x, to_y):
                best = square
                best_x = to_x
                best_y = to_y
    return math.sqrt(best), best_x, best_y
