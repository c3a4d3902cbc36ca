"""The nearest face of a wall, thick or thin, or of a ledge."""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo._kernel.intrinsics import lowest_bit
from navdemo._kernel.vectors import NOWHERE, Vector, dot, norm, unit
from navdemo.grid.edges import is_thin_wall
from navdemo.grid.plane import centre_of, ground_of, lattice_of
from navdemo.grid.walls.sweep import (
    ANY_COST,
    LEDGE_REACH,
    TOUCH,
    Ground,
    lattice_reach,
    offset_from_cell,
    offset_from_segment,
    side_of,
)

SLACK = 1e-7  # Tiles of overlap that are rounding error.
Face = tuple[Vector, float]  # Of a wall: its unit normal and its distance.
_Dear = tuple[float, float]  # Ground over this cost counts as a wall that stands this much further back.
NO_WALL = (0j, math.inf)
# As a `heading`: every ledge is in the way, or none is.
ANY_WAY = NOWHERE
NO_WAY = 0j


@subkernel
def _offset_from_edge(
    ground: Ground, node: int, step: int, at: Vector, radius: float, heading: Vector
) -> Vector:
    """The vector to `at` from the nearest point of a barred side, or 0 if that is not in the way.

    A ledge seems to stand as far back as a disc of `radius` may overlap it.
    """
    offset = at - complex(*centre_of(ground.plane, node))
    x, y, run_x, run_y = side_of(ground, step)
    away = complex(*offset_from_segment(offset.real, offset.imag, x, y, run_x, run_y))
    upwards = complex(run_y, -run_x)
    if is_thin_wall(ground.edges, ground.plane.stride, node, step):
        return away
    if dot(away, upwards) >= 0 or dot(heading, upwards) <= TOUCH:
        return 0j
    return unit(away) * (radius + max(norm(away) - min(radius, LEDGE_REACH), 0.0))


@subroutine
def nearest_edge(
    ground: Ground, at: Vector, reach: float, skip: Face, radius: float, heading: Vector
) -> Face:
    """Like `nearest_wall`, among thin walls and the ledges that `heading` would climb."""
    plane = ground.plane
    best = reach * reach
    nearest = 0j
    u, v = lattice_of(plane, at.real, at.imag)
    reach_u, reach_v = lattice_reach(plane, reach)
    for row in range(max(int(v - reach_v), 0), min(int(v + reach_v) + 1, plane.rows)):
        for column in range(max(int(u - reach_u), 0), min(int(u + reach_u) + 1, plane.stride)):
            node = row * plane.stride + column
            for step in range(8 if ground.edges[node] else 0):
                if ground.edges[node] >> step & 1:
                    away = _offset_from_edge(ground, node, step, at, radius, heading)
                    if 0 < dot(away, away) < best and dot(away, skip[0]) < skip[1] - SLACK:
                        best = dot(away, away)
                        nearest = away
    return (unit(nearest), math.sqrt(best)) if nearest else NO_WALL


@subkernel
def nearest_wall(
    ground: Ground,
    at: Vector,
    reach: float,
    skip: Face,
    dear: _Dear = (ANY_COST, 0.0),
    radius: float = 0.0,
    heading: Vector = ANY_WAY,
) -> Face:
    """The face of the nearest wall in `reach`, thick or thin, that is not behind the face `skip`.

    Given a disc's `radius`, it puts no ledge nearer than that, so nothing tries to throw the disc clear.
    """
    face = _nearest_cell(ground, at, reach, skip, dear)
    edge = nearest_edge(ground, at, reach, skip, radius, heading) if len(ground.edges) else NO_WALL
    return edge if edge[1] < face[1] else face


@subkernel
def _walls_in_block(ground: Ground, first: int, dearest: float) -> int:
    """Bit 4 * row + column for each of 3 x 3 cells. With no branches, that is quicker than reading fewer."""
    walls = 0
    for row in range(3):
        for column in range(3):
            cost = ground.floor[first + row * ground.plane.stride + column]
            walls |= (cost > dearest) << 4 * row + column
    return walls


@subroutine
def _nearest_cell(ground: Ground, at: Vector, reach: float, skip: Face, dear: _Dear) -> Face:
    plane = ground.plane
    best = reach * reach
    nearest = 0j
    dearest, setback = dear
    u, v = lattice_of(plane, at.real, at.imag)
    reach_u, reach_v = lattice_reach(plane, reach)
    top, bottom = max(int(v - reach_v), 0), min(int(v + reach_v), plane.rows - 1)
    while top <= bottom:
        left, right = max(int(u - reach_u), 0), min(int(u + reach_u), plane.stride - 1)
        while left <= right:
            first_column, first_row = min(left, plane.stride - 3), min(top, plane.rows - 3)
            walls = _walls_in_block(ground, first_row * plane.stride + first_column, dearest)
            while walls:
                place = lowest_bit(walls)
                walls &= walls - 1
                column, row = first_column + (place & 3), first_row + (place >> 2)
                x, y = ground_of(plane, column + 0.5, row + 0.5)
                away = complex(*offset_from_cell(ground, at.real - x, at.imag - y))
                if ground.floor[row * plane.stride + column] < math.inf:
                    away += unit(away) * setback
                square = dot(away, away)
                is_nearer = (square > 0) & (square < best) & (dot(away, skip[0]) < skip[1] - SLACK)
                best, nearest = (square, away) if is_nearer else (best, nearest)
            left += 3
        top += 3
    return (unit(nearest), math.sqrt(best)) if nearest else NO_WALL
