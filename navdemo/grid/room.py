"""Whether a disc has room at a point, and the nearest point at which it has.

Both read a window of the map, priced on the spot. So they need no move table, and leave alone any that is
being built within a budget.
"""

import math
from typing import NamedTuple

from navdemo._checks import Point
from navdemo._kernel import kernel, subkernel, subroutine
from navdemo.grid.edges import edges_of_column, is_thin_wall
from navdemo.grid.layers import Layers
from navdemo.grid.plane import centre_of, ground_at, ground_of, lattice_of, node_at_world, world_of
from navdemo.grid.profile import Profile
from navdemo.grid.sight import (
    ANY_COST,
    TOUCH,
    Ground,
    is_clear,
    lattice_reach,
    offset_from_cell,
    offset_from_segment,
    side_of,
)

_FIRST_REACH = 2.0  # Tiles. Most points are this near to open ground.
_INSIDE = 1 - 1e-6  # The share of a cell that a point is put within, so that rounding leaves it there.
_MOST_PUSHES = 12  # Two do for an inner corner. The rest are for a disc that comes to rest on two outer ones.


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
    body, reach = _body_of(profile, radius), _FIRST_REACH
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
    centre, reaches = lattice_of(plane, *ground_at(plane, *point)), lattice_reach(plane, reach + body.radius)
    bounds, margin = [], body.size // 2 + 3  # With the window's own border.
    for middle, half, count in zip(centre, reaches, (plane.stride, plane.rows), strict=True):
        first = int(min(max(middle - half - margin, 0), count - 1))
        bounds.append(range(first, int(min(max(middle + half + margin, first), count - 1)) + 1))
    columns, rows = bounds
    return layers.window(profile, columns, rows), len(columns) * len(rows) == layers.geometry.node_count


@subroutine
def _footprint_fits(ground: Ground, size: int, node: int) -> bool:
    stride, (v, u) = ground.plane.stride, divmod(node, ground.plane.stride)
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
def _away_from_nearest_wall(ground: Ground, x: float, y: float, reach: float) -> complex:
    """The vector to a point from the nearest wall within `reach`, thick or thin, or 0."""
    plane, best, nearest = ground.plane, reach * reach, 0j
    (u, v), (reach_u, reach_v) = lattice_of(plane, x, y), lattice_reach(plane, reach)
    for row in range(max(int(v - reach_v), 0), min(int(v + reach_v) + 1, plane.rows)):
        for column in range(max(int(u - reach_u), 0), min(int(u + reach_u) + 1, plane.stride)):
            node = row * plane.stride + column
            centre_x, centre_y = ground_of(plane, column + 0.5, row + 0.5)
            if ground.floor[node] == math.inf:
                away_x, away_y = offset_from_cell(ground, x - centre_x, y - centre_y)
                best, nearest = _nearer(best, nearest, away_x, away_y)
            for step in range(8 if len(ground.edges) and ground.edges[node] else 0):
                if is_thin_wall(ground.edges, plane.stride, node, step):
                    side = side_of(ground, step)
                    away_x, away_y = offset_from_segment(
                        x - centre_x, y - centre_y, side[0], side[1], side[2], side[3]
                    )
                    best, nearest = _nearer(best, nearest, away_x, away_y)
    return nearest


@subkernel
def _nearer(best: float, nearest: complex, x: float, y: float) -> tuple[float, complex]:
    return (x * x + y * y, complex(x, y)) if x * x + y * y < best else (best, nearest)


@subkernel
def _pushed_clear(ground: Ground, x: float, y: float, radius: float) -> tuple[float, float]:
    for _ in range(_MOST_PUSHES):
        away = _away_from_nearest_wall(ground, x, y, max(radius - TOUCH / 2, 0.0))
        if away == 0:
            break
        share = radius / math.sqrt(away.real * away.real + away.imag * away.imag) - 1
        x, y = x + away.real * share, y + away.imag * share
    return x, y


@kernel
def _nearest_room(ground: Ground, body: _Body, world_x: float, world_y: float) -> tuple[float, float, float]:
    """Returns the distance on the ground, or inf, and the world point.

    From each cell it tries the point that is nearest, pushed clear of the walls, and then the middle.
    """
    if _has_room(ground, body, world_x, world_y):
        return 0.0, world_x, world_y
    plane, best, best_x, best_y = ground.plane, math.inf, 0.0, 0.0
    (x, y), (inset_x, inset_y) = ground_at(plane, world_x, world_y), ground_of(plane, body.inset, body.inset)
    core = (
        body.radius - plane.cell_width - plane.cell_height
    )  # It fits at the middle if the disc fits at all.
    for node in range(len(ground.floor)):
        centre_x, centre_y = centre_of(plane, node)
        centre_x, centre_y = centre_x + inset_x, centre_y + inset_y
        gap_x, gap_y = offset_from_cell(ground, (x - centre_x) / _INSIDE, (y - centre_y) / _INSIDE)
        if gap_x * gap_x + gap_y * gap_y >= best or not _footprint_fits(ground, body.size, node):
            continue
        if core > 0 and not is_clear(ground, centre_x, centre_y, centre_x, centre_y, core, ANY_COST):
            continue
        pushed = _pushed_clear(ground, x - gap_x * _INSIDE, y - gap_y * _INSIDE, body.radius)
        for at_x, at_y in (pushed, (centre_x, centre_y)):
            square, (to_x, to_y) = (at_x - x) ** 2 + (at_y - y) ** 2, world_of(plane, at_x, at_y)
            if square < best and _has_room(ground, body, to_x, to_y):
                best, best_x, best_y = square, to_x, to_y
    return math.sqrt(best), best_x, best_y
