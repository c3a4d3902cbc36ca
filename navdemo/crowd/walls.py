"""Keeping discs out of walls, with no agent state."""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo.crowd.profile_data import cell_under
from navdemo.crowd.vectors import Vector, dot, span, unit
from navdemo.grid.plane import centre_of, ground_of, lattice_of
from navdemo.grid.sight import ANY_COST, Ground, is_clear, lattice_reach, offset_from_cell

SLACK = 1e-7  # Tiles of overlap that are rounding error.
Face = tuple[Vector, float]  # Of a wall: its unit normal and its distance.
_Dear = tuple[float, float]  # Ground over this cost counts as a wall that stands this much further back.
NO_WALL = (0j, math.inf)


@subkernel
def in_wall(ground: Ground, point: Vector) -> bool:
    return bool(ground.floor[cell_under(ground, point)] == math.inf)


@subkernel
def can_pass(ground: Ground, start: Vector, end: Vector, radius: float = 0.0, cost: float = ANY_COST) -> bool:
    """Whether a disc slides between two points touching no wall, its centre on nothing dearer than `cost`."""
    return is_clear(ground, start.real, start.imag, end.real, end.imag, radius, min(cost, ANY_COST))


@subroutine
def nearest_wall(ground: Ground, at: Vector, reach: float, skip: Face, dear: _Dear = (ANY_COST, 0.0)) -> Face:
    """The face of the nearest wall in `reach` that is not behind the face `skip`."""
    plane, best, nearest, (dearest, setback) = ground.plane, reach * reach, 0j, dear
    (u, v), (reach_u, reach_v) = lattice_of(plane, at.real, at.imag), lattice_reach(plane, reach)
    for row in range(max(int(v - reach_v), 0), min(int(v + reach_v) + 1, plane.rows)):
        for column in range(max(int(u - reach_u), 0), min(int(u + reach_u) + 1, plane.stride)):
            if ground.floor[row * plane.stride + column] > dearest:
                x, y = ground_of(plane, column + 0.5, row + 0.5)
                away = complex(*offset_from_cell(ground, at.real - x, at.imag - y))
                if ground.floor[row * plane.stride + column] < math.inf:
                    away += unit(away) * setback
                if 0 < dot(away, away) < best and dot(away, skip[0]) < skip[1] - SLACK:
                    best, nearest = dot(away, away), away
    return (unit(nearest), math.sqrt(best)) if nearest else NO_WALL


@subroutine
def off_edge(ground: Ground, point: Vector) -> Vector:
    """A point on the very edge of a wall has no normal and sees nothing, so move it a hair into its cell."""
    if in_wall(ground, point) or can_pass(ground, point, point, SLACK):
        return point
    return point + (complex(*centre_of(ground.plane, cell_under(ground, point))) - point) * (10 * SLACK)


@subroutine
def clear_of_walls(ground: Ground, point: Vector, radius: float) -> tuple[Vector, bool]:
    """The nearest place at which a disc centred in a free cell touches no wall, and whether there is one."""
    for _ in range(5):
        normal, distance = nearest_wall(ground, point, radius - SLACK, NO_WALL)
        if distance == math.inf:
            return point, not in_wall(ground, point)
        point += normal * (radius - distance)
    return point, False


@subroutine
def slide(ground: Ground, point: Vector, by: Vector, radius: float) -> Vector:
    """Move a disc, along walls where it meets them, in strides too short to carry it through one."""
    strides = int(span(by) / (0.9 * min(radius, 0.5))) + 1
    by *= 1 / strides
    for _ in range(strides):
        end, fits = clear_of_walls(ground, point + by, radius)
        if not fits or dot(end - point, by) < 0.01 * dot(by, by):
            return end if fits else point
        point = end
    return point
