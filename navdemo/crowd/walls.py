"""Keeping discs out of walls, with no agent state.

A ledge is a wall to a disc whose centre is at its foot. A disc that has just dropped still overlaps it, so
sliding only keeps a disc from coming nearer to a ledge, and does not throw it clear.
"""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo.crowd import tuning
from navdemo.crowd.profile_data import cell_under
from navdemo.crowd.vectors import NOWHERE, Vector, dot, span, unit
from navdemo.grid.edges import is_thin_wall
from navdemo.grid.plane import centre_of, ground_of, lattice_of
from navdemo.grid.sight import (
    ANY_COST,
    LEDGE_REACH,
    TOUCH,
    Ground,
    is_clear,
    lattice_reach,
    offset_from_cell,
    offset_from_segment,
    side_of,
)
from navdemo.search.intrinsics import lowest_bit

SLACK = 1e-7  # Tiles of overlap that are rounding error.
Face = tuple[Vector, float]  # Of a wall: its unit normal and its distance.
_Dear = tuple[float, float]  # Ground over this cost counts as a wall that stands this much further back.
NO_WALL = (0j, math.inf)
_ANY_WAY, _NO_WAY = NOWHERE, 0j  # As a `heading`: every ledge is in the way, or none is.


@subkernel
def in_wall(ground: Ground, point: Vector) -> bool:
    return bool(ground.floor[cell_under(ground, point)] == math.inf)


@subkernel
def dearest_from(cost: float) -> float:
    """The dearest ground that an agent on ground of this cost will stray onto."""
    return float(min(max(cost, 1.0) * tuning.DEAR_GROUND, ANY_COST))


@subkernel
def can_pass(ground: Ground, start: Vector, end: Vector, radius: float = 0.0, cost: float = ANY_COST) -> bool:
    """Whether a disc slides between two points touching no wall, its centre on nothing dearer than `cost`."""
    return is_clear(ground, start.real, start.imag, end.real, end.imag, radius, min(cost, ANY_COST))


@subkernel
def crosses_edge(ground: Ground, start: Vector, end: Vector) -> bool:
    """Whether a line passes through a thin wall, or up a ledge."""
    if not len(ground.edges):
        return False
    return not is_clear(ground, start.real, start.imag, end.real, end.imag, 0.0, math.inf)


@subkernel
def may_cross_edge(ground: Ground, start: Vector, end: Vector) -> bool:
    """A quick test, which is false for most short steps and on any map without edges."""
    return len(ground.edges) > 0 and _changes_cell(ground, start, end)


@subroutine
def _changes_cell(ground: Ground, start: Vector, end: Vector) -> bool:
    return cell_under(ground, start) != cell_under(ground, end)


@subkernel
def _offset_from_edge(
    ground: Ground, node: int, step: int, at: Vector, radius: float, heading: Vector
) -> Vector:
    """The vector to `at` from the nearest point of a barred side, or 0 if that is not in the way.

    A ledge seems to stand as far back as a disc of `radius` may overlap it.
    """
    offset, (x, y, run_x, run_y) = at - complex(*centre_of(ground.plane, node)), side_of(ground, step)
    away = complex(*offset_from_segment(offset.real, offset.imag, x, y, run_x, run_y))
    upwards = complex(run_y, -run_x)
    if is_thin_wall(ground.edges, ground.plane.stride, node, step):
        return away
    if dot(away, upwards) >= 0 or dot(heading, upwards) <= TOUCH:
        return 0j
    return unit(away) * (radius + max(span(away) - min(radius, LEDGE_REACH), 0.0))


@subroutine
def _nearest_edge(
    ground: Ground, at: Vector, reach: float, skip: Face, radius: float, heading: Vector
) -> Face:
    """Like `nearest_wall`, among thin walls and the ledges that `heading` would climb."""
    plane, best, nearest = ground.plane, reach * reach, 0j
    (u, v), (reach_u, reach_v) = lattice_of(plane, at.real, at.imag), lattice_reach(plane, reach)
    for row in range(max(int(v - reach_v), 0), min(int(v + reach_v) + 1, plane.rows)):
        for column in range(max(int(u - reach_u), 0), min(int(u + reach_u) + 1, plane.stride)):
            node = row * plane.stride + column
            for step in range(8 if ground.edges[node] else 0):
                if ground.edges[node] >> step & 1:
                    away = _offset_from_edge(ground, node, step, at, radius, heading)
                    if 0 < dot(away, away) < best and dot(away, skip[0]) < skip[1] - SLACK:
                        best, nearest = dot(away, away), away
    return (unit(nearest), math.sqrt(best)) if nearest else NO_WALL


@subkernel
def nearest_wall(
    ground: Ground,
    at: Vector,
    reach: float,
    skip: Face,
    dear: _Dear = (ANY_COST, 0.0),
    radius: float = 0.0,
    heading: Vector = _ANY_WAY,
) -> Face:
    """The face of the nearest wall in `reach`, thick or thin, that is not behind the face `skip`.

    Given a disc's `radius`, it puts no ledge nearer than that, so nothing tries to throw the disc clear.
    """
    face = _nearest_cell(ground, at, reach, skip, dear)
    edge = _nearest_edge(ground, at, reach, skip, radius, heading) if len(ground.edges) else NO_WALL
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
    plane, best, nearest, (dearest, setback) = ground.plane, reach * reach, 0j, dear
    (u, v), (reach_u, reach_v) = lattice_of(plane, at.real, at.imag), lattice_reach(plane, reach)
    top, bottom = max(int(v - reach_v), 0), min(int(v + reach_v), plane.rows - 1)
    while top <= bottom:
        left, right = max(int(u - reach_u), 0), min(int(u + reach_u), plane.stride - 1)
        while left <= right:
            first_column, first_row = min(left, plane.stride - 3), min(top, plane.rows - 3)
            walls = _walls_in_block(ground, first_row * plane.stride + first_column, dearest)
            while walls:
                place, walls = lowest_bit(walls), walls & walls - 1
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


@subroutine
def off_edge(ground: Ground, point: Vector) -> Vector:
    """A point on the very edge of a wall has no normal and sees nothing, so move it a hair into its cell."""
    if in_wall(ground, point):
        return point
    hair = (complex(*centre_of(ground.plane, cell_under(ground, point))) - point) * (10 * SLACK)
    inside, outside = point + hair, point - hair
    is_on_ledge = may_cross_edge(ground, inside, outside) and (
        crosses_edge(ground, inside, outside) or crosses_edge(ground, outside, inside)
    )
    return inside if is_on_ledge or not can_pass(ground, point, point, SLACK) else point


@subroutine
def clear_of_walls(
    ground: Ground, point: Vector, radius: float, heading: Vector = _ANY_WAY
) -> tuple[Vector, bool]:
    """The nearest place at which a disc centred in a free cell touches no wall, and whether there is one."""
    start = point
    for _ in range(5):
        normal, distance = nearest_wall(ground, point, radius - SLACK, NO_WALL, (ANY_COST, 0.0), 0.0, heading)
        if distance == math.inf:
            return point, not in_wall(ground, point)
        if crosses_edge(ground, start, point + normal * (radius - distance)):
            break
        point += normal * (radius - distance)
    return point, False


@subkernel
def _short_of_edges(ground: Ground, point: Vector, by: Vector, radius: float) -> Vector:
    """As much of a stride as edges allow. They have no inside, so nothing would undo an overshoot."""
    face = NO_WALL
    for _ in range(2):  # For a corner.
        normal, distance = face = _nearest_edge(ground, point, radius + span(by), face, radius, by)
        if distance == math.inf:
            break
        by += normal * max(-dot(by, normal) - max(distance - radius, 0.0), 0.0)
    return 0j if crosses_edge(ground, point, point + by) else by


@subroutine
def slide(ground: Ground, point: Vector, by: Vector, radius: float) -> Vector:
    """Move a disc, along walls where it meets them, in strides too short to carry it through one."""
    strides = int(span(by) / (0.9 * min(radius, 0.5))) + 1
    by *= 1 / strides
    for _ in range(strides):
        stride = by
        if len(ground.edges):
            point = off_edge(ground, point)
            stride = _short_of_edges(ground, point, by, radius)
        end, fits = clear_of_walls(ground, point + stride, radius, _NO_WAY)
        fits = fits and not (end != point + stride and crosses_edge(ground, point, end))
        if not fits or dot(end - point, by) < 0.01 * dot(by, by):
            return end if fits else point
        point = end
    return point
