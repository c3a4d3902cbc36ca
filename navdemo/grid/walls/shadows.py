"""All that an eye sees. Shadows settle most points at a glance, and a ray decides those on their edges."""

import math
from typing import NamedTuple

import numpy as np

from navdemo._checks import Point
from navdemo._kernel import Bools, Floats, kernel, subkernel, subroutine
from navdemo._kernel.vectors import WHOLE_TURN, Vector, bearing_of, dot, least_turn, norm
from navdemo.grid.edges import barred_steps
from navdemo.grid.plane import STEP_U, STEP_V, Plane, ground_at, ground_of, lattice_of, node_at_world
from navdemo.grid.walls.rays import Solids, cast, corner_of, is_solid
from navdemo.grid.walls.sweep import lattice_reach, offset_from_cell, side_of

DARK, UNSURE, LIT = range(3)
_SECTORS_PER_TILE = 32  # Of its range, so that the furthest cell covers a few.
_MARGIN = 1e-4  # Of a bearing, and in tiles. It is far more than a ray's tolerance, seen from `_CLOSE`.
_CLOSE = 1e-3  # Tiles from a wall, within which its bearings are not to be trusted.
_ALONG_U = np.array(STEP_U)
_ALONG_V = np.array(STEP_V)


class Shadows(NamedTuple):
    """By sector round an eye, as squares of distances."""

    lit_until: Floats
    dark_from: Floats


class Box(NamedTuple):
    """Of the lattice. The right and the bottom are the first that are left out."""

    left: int
    top: int
    right: int
    bottom: int


def new_shadows(plane: Plane, radius: float) -> Shadows:
    """Their number is a power of two, so that an index wraps by a mask."""
    sectors = 1 << int(_SECTORS_PER_TILE * min(radius + 1, max(plane.stride, plane.rows))).bit_length() - 1
    return Shadows(np.empty(sectors), np.empty(sectors))


@subkernel
def box_round(plane: Plane, point: Vector, radius: float) -> Box:
    """The cells that a disc on the ground may touch."""
    u, v = lattice_of(plane, point.real, point.imag)
    across, down = lattice_reach(plane, radius + _MARGIN)
    return Box(
        int(min(max(u - across, 0), plane.stride)),
        int(min(max(v - down, 0), plane.rows)),
        int(min(max(u + across + 1, 0), plane.stride)),
        int(min(max(v + down + 1, 0), plane.rows)),
    )


@subkernel
def _shade(shadows: Shadows, least: float, most: float, nearest: float, furthest: float) -> None:
    """For something that spans those bearings and distances."""
    sectors = len(shadows.lit_until)
    scale = sectors / WHOLE_TURN
    lit = max(nearest - _MARGIN, 0.0) ** 2
    dark = (furthest + _MARGIN) ** 2
    for sector in range(math.floor((least - _MARGIN) * scale), math.floor((most + _MARGIN) * scale) + 1):
        shadows.lit_until[sector & sectors - 1] = min(shadows.lit_until[sector & sectors - 1], lit)
    for sector in range(math.floor((least + _MARGIN) * scale) + 1, math.floor((most - _MARGIN) * scale)):
        shadows.dark_from[sector & sectors - 1] = min(shadows.dark_from[sector & sectors - 1], dark)


@subkernel
def _shade_cell(shadows: Shadows, sight: Solids, centre: Vector, near: float) -> None:
    """`centre` is from the eye."""
    nearest = norm(complex(*offset_from_cell(sight.ground, -centre.real, -centre.imag)))
    furthest = norm(centre) + norm(corner_of(sight.ground, 0))
    if furthest < near:
        return
    if nearest < _CLOSE:
        return _shade(shadows, 0.0, WHOLE_TURN, 0.0, math.inf)
    bearing = bearing_of(centre)
    least = most = 0.0
    for index in range(len(sight.ground.corners) // 2):
        turn = least_turn(bearing_of(centre + corner_of(sight.ground, index)) - bearing)
        least = min(least, turn)
        most = max(most, turn)
    _shade(shadows, bearing + least, bearing + most, nearest, furthest if nearest >= near else math.inf)


@subroutine
def _shade_edges(shadows: Shadows, sight: Solids, node: int, centre: Vector, near: float) -> None:
    for step in range(8):
        x, y, run_x, run_y = side_of(sight.ground, step)
        start = centre + complex(x, y)
        end = start + complex(run_x, run_y)
        height = dot(start, complex(run_y, -run_x))
        if sight.ground.edges[node] >> step & 1 and height > -_CLOSE:  # The other cell has its other face.
            furthest = max(norm(start), norm(end))
            nearest = max(furthest - norm(end - start), 0.0)
            bearing = bearing_of(start)
            if height < _CLOSE and nearest < _CLOSE:
                _shade(shadows, 0.0, WHOLE_TURN, 0.0, math.inf)
            else:
                other = bearing + least_turn(bearing_of(end) - bearing)
                dark = furthest if nearest >= near else math.inf
                _shade(shadows, min(bearing, other), max(bearing, other), nearest, dark)


@subkernel
def light_at(shadows: Shadows, offset: Vector) -> int:
    """For a point from the eye, which is in nothing opaque."""
    sectors = len(shadows.lit_until)
    sector = int(bearing_of(offset) * (sectors / WHOLE_TURN)) & sectors - 1
    square = dot(offset, offset)
    return int(square < shadows.dark_from[sector]) + int(square < shadows.lit_until[sector])


@subkernel
def _outward(first: int, last: int, middle: float, count: int) -> int:
    """The index that comes after `count` others, going from the middle to the last and then to the first."""
    start = int(min(max(middle, first), last - 1))
    return start + count if start + count < last else last - 1 - count


@subroutine
def cast_shadows(shadows: Shadows, sight: Solids, eye: Vector, radius: float, near: float) -> None:
    """They say nothing of the first `near` tiles of a ray. The near go first, and hide most of the rest."""
    plane = sight.ground.plane
    for sector in range(len(shadows.lit_until)):
        shadows.lit_until[sector] = shadows.dark_from[sector] = math.inf
    left, top, right, bottom = box_round(plane, eye, radius)
    u, v = lattice_of(plane, eye.real, eye.imag)
    size = norm(corner_of(sight.ground, 0))
    for rows in range(bottom - top):
        row = _outward(top, bottom, v, rows)
        for columns in range(right - left):
            column = _outward(left, right, u, columns)
            node = row * plane.stride + column
            centre = complex(*ground_of(plane, column + 0.5, row + 0.5)) - eye
            if is_solid(sight, node) and dot(centre, centre) <= (radius + size + _MARGIN) ** 2:
                _shade_cell(shadows, sight, centre, near)
            if len(sight.ground.edges) and sight.ground.edges[node]:
                _shade_edges(shadows, sight, node, centre, near)


@subkernel
def _light_walls_round(sight: Solids, node: int, offset: Vector, limit: float, is_seen: Bools) -> None:
    plane = sight.ground.plane
    edges = sight.ground.edges
    for step in range(8):
        beside = node + _ALONG_V[step] * plane.stride + _ALONG_U[step]
        if is_solid(sight, beside) and not (plane.hexagonal and step in (4, 6)):
            there = offset + complex(*ground_of(plane, _ALONG_U[step], _ALONG_V[step]))
            is_fenced = (
                len(edges) > 0 and barred_steps(edges, plane.stride, plane.hexagonal, node) >> step & 1
            )
            is_seen[beside] |= dot(there, there) <= limit and not is_fenced


@kernel
def mark_view(shadows: Shadows, sight: Solids, point: Point, radius: float, is_seen: Bools) -> None:
    """By node: the centres within `radius` tiles that a world point sees, and opaque cells beside them."""
    plane = sight.ground.plane
    if is_solid(sight, node_at_world(plane, point[0], point[1], 0.0)):
        return
    eye = complex(*ground_at(plane, *point))
    cast_shadows(shadows, sight, eye, radius, 0.0)
    limit = radius * radius * (1 + 1e-12)
    left, top, right, bottom = box_round(plane, eye, radius)
    for row in range(top, bottom):
        for column in range(left, right):
            node = row * plane.stride + column
            centre = complex(*ground_of(plane, column + 0.5, row + 0.5))
            if dot(centre - eye, centre - eye) > limit or is_solid(sight, node):
                continue
            light = light_at(shadows, centre - eye)
            if light == LIT or (light == UNSURE and cast(sight, eye, centre).share == math.inf):
                is_seen[node] = True
                _light_walls_round(sight, node, centre - eye, limit, is_seen)
