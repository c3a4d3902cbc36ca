"""Keeping bodies out of walls.

A ledge is a wall to a disc whose centre is at its foot. A disc that has just dropped still overlaps it, so
sliding only keeps a disc from coming nearer to a ledge, and does not throw it clear.
"""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo._kernel.vectors import Vector, dot, left_of, norm, unit
from navdemo.grid.walls.ground import Ground, cell_under, is_exact, middle_of
from navdemo.grid.walls.nearest import ANY_WAY, NO_WALL, NO_WAY, SLACK, nearest_edge, nearest_wall
from navdemo.grid.walls.sweep import ANY_COST, can_pass, crosses_edge, in_wall, may_cross_edge

_MOST_PUSHES = 5  # Two do for an inner corner. The rest are for a disc that comes to rest on two outer ones.
_LONGEST = 1e6  # Tiles: more than any map, and few enough strides to count.
_STRIDE = 0.9  # The share of its radius that a disc slides at once, so that it passes through no wall.
_MOST_STRETCH = 1.2  # That being pushed round a corner gives a stride. It must not gain speed by that.
_STOPPED = 0.01  # The share of a stride under which it has met a wall head on.


@subroutine
def off_edge(ground: Ground, point: Vector) -> Vector:
    """A point on the very edge of a wall has no normal and sees nothing, so move it a hair into its cell."""
    if in_wall(ground, point):
        return point
    hair = (middle_of(ground, cell_under(ground, point)) - point) * (10 * SLACK)
    inside = point + hair
    outside = point - hair
    is_on_ledge = may_cross_edge(ground, inside, outside) and (
        crosses_edge(ground, inside, outside) or crosses_edge(ground, outside, inside)
    )
    return inside if is_on_ledge or not can_pass(ground, point, point, SLACK) else point


@subkernel
def next_push(ground: Ground, point: Vector, radius: float, heading: Vector, last: Vector) -> Vector:
    """What takes a body out of the wall that it overlaps most, or 0.

    In a wedge it goes along the wall that pushed it `last`, or the two would hand it to and fro.
    """
    normal, distance = nearest_wall(
        ground, point, radius - SLACK, (NO_WALL, NO_WALL), (ANY_COST, 0.0), 0.0, heading
    )
    if distance == math.inf:
        return 0j
    along = unit(left_of(last))
    is_wedge = (
        is_exact(ground) and dot(normal, last) < 0 and radius - distance < abs(dot(along, normal)) * radius
    )
    return along * ((radius - distance) / dot(along, normal)) if is_wedge else normal * (radius - distance)


@subroutine
def clear_of_walls(
    ground: Ground, point: Vector, radius: float, heading: Vector = ANY_WAY
) -> tuple[Vector, bool]:
    """The nearest place at which a body centred in a free cell touches no wall, and whether there is one."""
    start = point
    push = 0j
    for _ in range(_MOST_PUSHES):
        push = next_push(ground, point, radius, heading, push)
        if not push:
            return point, not in_wall(ground, point)
        if crosses_edge(ground, start, point + push):
            break
        point += push
    return point, False


@subkernel
def _short_of_edges(ground: Ground, point: Vector, by: Vector, radius: float) -> Vector:
    """As much of a stride as edges allow. They have no inside, so nothing would undo an overshoot."""
    face = NO_WALL
    for _ in range(2):  # For a corner.
        normal, distance = face = nearest_edge(ground, point, radius + norm(by), (face, NO_WALL), radius, by)
        if distance == math.inf:
            break
        by += normal * max(-dot(by, normal) - max(distance - radius, 0.0), 0.0)
    return 0j if crosses_edge(ground, point, point + by) else by


@subroutine
def slide(ground: Ground, point: Vector, by: Vector, radius: float) -> Vector:
    """Move a body, along walls where it meets them, in strides too short to carry it through one."""
    if norm(by) > _LONGEST:
        by = unit(by) * _LONGEST
    strides = int(norm(by) / (_STRIDE * min(radius, 0.5))) + 1
    by *= 1 / strides
    for _ in range(strides):
        stride = by
        if len(ground.edges):
            point = off_edge(ground, point)
            stride = _short_of_edges(ground, point, by, radius)
        end, fits = clear_of_walls(ground, point + stride, radius, NO_WAY)
        if end != point + stride and norm(stride) < norm(end - point) < _MOST_STRETCH * norm(stride):
            share = dot(stride, stride) / dot(end - point, end - point)
            end, fits = clear_of_walls(ground, point + stride * share, radius, NO_WAY)
        fits = fits and not (end != point + stride and crosses_edge(ground, point, end))
        if not fits or dot(end - point, by) < _STOPPED * dot(by, by):
            return end if fits else point
        point = end
    return point
