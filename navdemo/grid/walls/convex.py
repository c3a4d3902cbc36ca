"""A body against one convex wall. Points are from the centre of the wall's cell.

A body is a disc or a box, and its size is given as a radius. A box with a radius other than its own has
every side moved out or in by the difference.
"""

import math
from typing import NamedTuple

from navdemo._kernel import Floats, subkernel
from navdemo._kernel.vectors import Vector, dot, left_of, norm, unit

_POINTLIKE = 1e-3  # Tiles. A smaller radius asks about a line, whatever the body.


class Hull(NamedTuple):
    """The body that a ground is for. With no `radius` it is any disc, and with no axes a disc."""

    radius: float = 0.0  # Of the largest disc in it.
    # From the middle of a box to the middles of two sides. On isometric ground they are not square.
    across_x: float = 0.0
    across_y: float = 0.0
    down_x: float = 0.0
    down_y: float = 0.0


ANY_DISC = Hull()


class Convex(NamedTuple):
    """Some corners of a ring, in the order of a cell's. Two make a wall of no thickness."""

    ring: Floats  # x, y of each.
    first: int  # Its place in that.
    size: int


@subkernel
def corner_at(convex: Convex, index: int) -> Vector:
    """The one after the last is the first."""
    at = convex.first + (2 * index if index < convex.size else 0)
    at = at if at < len(convex.ring) else 0
    return complex(convex.ring[at], convex.ring[at + 1])


@subkernel
def normal_at(convex: Convex, index: int) -> Vector:
    """Out of the side that begins at a corner."""
    return unit(left_of(corner_at(convex, index) - corner_at(convex, index + 1)))


@subkernel
def axes_of(hull: Hull) -> tuple[Vector, Vector]:
    return complex(hull.across_x, hull.across_y), complex(hull.down_x, hull.down_y)


@subkernel
def is_box(hull: Hull, radius: float = 1.0) -> bool:
    return (hull.across_x != 0 or hull.across_y != 0) and radius > _POINTLIKE


@subkernel
def extent_of(hull: Hull, radius: float, way: Vector) -> float:
    """How far a body reaches along a unit vector."""
    if not is_box(hull, radius):
        return radius
    across, down = axes_of(hull)
    return abs(dot(across, way)) + abs(dot(down, way)) + radius - hull.radius


@subkernel
def reach_of(hull: Hull, radius: float) -> float:
    """No part of a body is further from its middle."""
    if not is_box(hull, radius):
        return radius
    across, down = axes_of(hull)
    longest = math.sqrt(dot(across, across) + dot(down, down) + 2 * abs(dot(across, down)))
    return longest + max(radius - hull.radius, 0.0) * longest / hull.radius


@subkernel
def bulge_of(convex: Convex, way: Vector) -> float:
    bulge = -math.inf
    for index in range(convex.size):
        bulge = max(bulge, dot(corner_at(convex, index), way))
    return bulge


@subkernel
def offset_from(convex: Convex, point: Vector) -> Vector:
    """The vector to a point from the nearest of a wall, or 0 inside that."""
    best = math.inf
    nearest = 0j
    is_inside = convex.size > 2
    for index in range(convex.size):
        away = point - corner_at(convex, index)
        side = corner_at(convex, index + 1) - corner_at(convex, index)
        is_inside &= dot(away, left_of(side)) >= 0
        away -= side * min(max(dot(away, side) / (dot(side, side) + 1e-300), 0.0), 1.0)
        if dot(away, away) < best:
            best = dot(away, away)
            nearest = away
    return 0j if is_inside else nearest


@subkernel
def face_at(hull: Hull, convex: Convex, index: int, radius: float) -> tuple[Vector, float]:
    """The normal and the height of a line that a box's middle must cross to meet a wall.

    There is one for each side of the wall, and then four for those of the box.
    """
    if index < convex.size:
        normal = normal_at(convex, index)
        return normal, dot(corner_at(convex, index), normal) + extent_of(hull, radius, normal)
    across, down = axes_of(hull)
    normal = unit(left_of(across if (index - convex.size) & 2 else down))
    normal = normal if index & 1 else -normal
    return normal, bulge_of(convex, normal) + extent_of(hull, radius, normal)


@subkernel
def tip_of(convex: Convex, way: Vector) -> Vector:
    """The corner that is furthest that way, or the middle of the side."""
    least = bulge_of(convex, way) - 1e-9
    total = 0j
    count = 0
    for index in range(convex.size):
        if dot(corner_at(convex, index), way) >= least:
            total += corner_at(convex, index)
            count += 1
    return total * (1 / max(count, 1))


@subkernel
def box_meets(hull: Hull, convex: Convex, start: Vector, run: Vector, radius: float) -> bool:
    """By separating axes."""
    for index in range(convex.size + 4):
        normal, height = face_at(hull, convex, index, radius)
        if dot(start, normal) + min(dot(run, normal), 0.0) >= height:
            return False
    if norm(run) < 1e-12:
        return True
    across = unit(left_of(run))
    extent = extent_of(hull, radius, across)
    return -bulge_of(convex, -across) - extent < dot(start, across) < bulge_of(convex, across) + extent


@subkernel
def span_on_line(
    hull: Hull, convex: Convex, start: Vector, way: Vector, radius: float
) -> tuple[float, float]:
    """Between which distances along a line a body meets a wall. If it never does, the first is the more."""
    if is_box(hull, radius):
        return _span_of_box(hull, convex, start, way, radius)
    low = math.inf
    high = -math.inf
    onto_line = way.conjugate()
    for index in range(convex.size):
        corner = (corner_at(convex, index) - start) * onto_line
        if abs(corner.imag) < radius:
            chord = math.sqrt(radius * radius - corner.imag * corner.imag)
            low, high = min(low, corner.real - chord), max(high, corner.real + chord)
        outward = normal_at(convex, index) * onto_line * radius
        one = corner + outward
        other = (corner_at(convex, index + 1) - start) * onto_line + outward
        if (one.imag < 0) != (other.imag < 0):
            crossing = one.real + (other.real - one.real) * one.imag / (one.imag - other.imag)
            low, high = min(low, crossing), max(high, crossing)
    return low, high


@subkernel
def _span_of_box(
    hull: Hull, convex: Convex, start: Vector, way: Vector, radius: float
) -> tuple[float, float]:
    low = -math.inf
    high = math.inf
    for index in range(convex.size + 4):
        normal, height = face_at(hull, convex, index, radius)
        depth = height - dot(start, normal)
        rise = dot(way, normal)
        if rise > 1e-12:
            high = min(high, depth / rise)
        elif rise < -1e-12:
            low = max(low, depth / rise)
        elif depth <= 0:
            return math.inf, -math.inf
    return low, high
