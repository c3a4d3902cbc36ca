"""All that an eye sees, by shadow casting. Wherever shadows leave any doubt, a ray decides."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from navdemo._checks import Point
from navdemo._kernel import Bools, Record, Table, kernel, subkernel, subroutine
from navdemo._kernel.intrinsics import lowest_bit
from navdemo._kernel.vectors import Vector, dot
from navdemo.grid.edges import HEXAGON_SIDES, barred_steps
from navdemo.grid.plane import (
    ALONG_U,
    ALONG_V,
    Plane,
    centre_of,
    ground_at,
    ground_of,
    lattice_of,
    node_at_world,
)
from navdemo.grid.walls.ground import (
    box_round,
    cell_under,
    has_edges,
    has_fragments,
    has_shapes,
    middle_of,
)
from navdemo.grid.walls.rays import Solids, cast_between

_MOST_BEAMS = 256  # That wait their turn.
_CLOSE = 1e-3  # Tiles from a wall, within which its shadow is not to be trusted.
_TIE = 1e-13  # Slopes this near are the same...
_DOUBT = 1e-5  # ...and this near may be, to a ray.
_HEXAGON_STEPS = sum(1 << step for step in HEXAGON_SIDES)


class Beam(Record):
    """The slopes between two shadows, from one row of a quadrant on."""

    low: float
    high: float
    row: Annotated[int, "i4"]
    is_sure: bool  # It has passed no thin wall or shape. Those cast no shadows.


class _View(NamedTuple):
    sight: Solids
    eye: complex  # On the ground...
    node: int  # ...and in this one, as the world rounds it.
    limit: float  # The square of its range.
    is_seen: Bools  # By node.


class _Quadrant(NamedTuple):
    """Its rows lead away from the eye's own, which is row 0. Lengths are cells."""

    node: int  # The eye's.
    row_step: int  # In nodes, like the next.
    column_step: int
    depth: float  # Of the middle of the eye's cell, from the eye...
    side: float  # ...and likewise across.
    row_size: float  # In tiles, like the next.
    column_size: float
    rows: int  # That the lattice has, from the eye's on.
    first_column: int
    last_column: int


def new_beams() -> Table[Beam]:
    return Beam.table(np.empty(_MOST_BEAMS, Beam.dtype))


@subroutine
def _mark_walls(view: _View, node: int, offset: Vector, steps: int) -> None:
    """Those that some steps lead to from a centre, which lies at `offset` from the eye."""
    plane = view.sight.ground.plane
    edges = view.sight.ground.edges
    steps &= _HEXAGON_STEPS if plane.hexagonal else steps
    steps &= ~barred_steps(edges, plane.stride, plane.hexagonal, node) if len(edges) else steps
    while steps:
        step = lowest_bit(steps)
        steps &= steps - 1
        there = offset + complex(*ground_of(plane, ALONG_U[step], ALONG_V[step]))
        view.is_seen[node + ALONG_V[step] * plane.stride + ALONG_U[step]] |= dot(there, there) <= view.limit


@subkernel
def _mark(view: _View, node: int) -> None:
    """A centre that is seen, and the opaque cells beside it."""
    plane = view.sight.ground.plane
    view.is_seen[node] = True
    steps = 0
    for step in range(8):
        beside = np.uint64(node + ALONG_V[step] * plane.stride + ALONG_U[step])
        steps |= view.sight.rounded[beside] << step
    if steps:
        _mark_walls(view, node, complex(*centre_of(plane, node)) - view.eye, steps)


@subroutine
def _try_ray(view: _View, node: int) -> None:
    centre = middle_of(view.sight.ground, node)
    is_open = not view.sight.cells[node] and dot(centre - view.eye, centre - view.eye) <= view.limit
    if is_open and cast_between(view.sight, view.eye, centre, view.node, node).share == math.inf:
        _mark(view, node)


@subkernel
def _put(beams: Table[Beam], count: int, low: float, high: float, row: int, is_sure: bool) -> int:
    beam = beams[count]
    beam.low = low
    beam.high = high
    beam.row = row
    beam.is_sure = is_sure
    return count + (high - low > _TIE)


@subkernel
def _scan(view: _View, quadrant: _Quadrant, beams: Table[Beam], count: int) -> int:
    """Take the last beam through its row, and put what is left of it in its place. Returns the new count."""
    count -= 1
    low = start = beams[count].low
    high = beams[count].high
    row = int(beams[count].row)
    is_sure = beams[count].is_sure
    ground = view.sight.ground
    depth = row + quadrant.depth
    near = max(depth - 0.5, _TIE)
    far = max(depth + 0.5, _TIE)
    if row == quadrant.rows or (near * quadrant.row_size) ** 2 > view.limit:
        return count
    width = math.sqrt(view.limit - (near * quadrant.row_size) ** 2) / quadrant.column_size
    left = max(min(low * near, low * far), -width) - quadrant.side
    right = min(max(high * near, high * far), width) - quadrant.side
    first = int(max(math.floor(left + 0.5 - _DOUBT), quadrant.first_column))
    last = int(min(math.floor(right + 0.5 + _DOUBT), quadrant.last_column))
    middle = quadrant.node + row * quadrant.row_step
    for column in range(first, last + 1 if has_edges(ground) or has_shapes(ground) else first):
        node = middle + column * quadrant.column_step
        is_sure &= not (has_fragments(ground, node) or (has_edges(ground) and ground.edges[node]))
    # Across, at the depth of the row's centres. On a diagonal, a ray grazes a cell of its own row.
    room = (view.limit - (depth * quadrant.row_size) ** 2) / quadrant.column_size**2
    least = max(low + _TIE, -1 - _TIE) * depth
    most = min(high - _TIE, 1 + _TIE) * depth
    for column in range(first, last + 1):
        node = middle + column * quadrant.column_step
        side = column + quadrant.side
        if view.sight.cells[node]:
            shadow = (side - 0.5) / (far if side > 0.5 else near)
            if count < len(beams) - 1:
                count = _put(beams, count, start, min(shadow, high), row + 1, is_sure)
                start = max(start, (side + 0.5) / (near if side > -0.5 else far))
            else:
                is_sure = False
        elif least < side < most and side * side <= room:
            is_plain = is_sure and (low + _DOUBT) * depth < side < (high - _DOUBT) * depth
            if is_plain and abs(side) > (1 - _DOUBT) * depth:
                is_plain = not view.sight.cells[node - quadrant.column_step * (1 if side > 0 else -1)]
            if is_plain:
                _mark(view, node)
            else:
                _try_ray(view, node)
    return _put(beams, count, start, high, row + 1, is_sure)


@subkernel
def _quadrant_of(plane: Plane, eye: Vector, is_across: bool, sign: int) -> _Quadrant:
    u, v = lattice_of(plane, eye.real, eye.imag)
    depth, side = (u, v) if is_across else (v, u)
    steps = (1, plane.stride) if is_across else (plane.stride, 1)
    sizes = (plane.cell_width, plane.cell_height) if is_across else (plane.cell_height, plane.cell_width)
    rows, columns = (plane.stride, plane.rows) if is_across else (plane.rows, plane.stride)
    return _Quadrant(
        int(v) * plane.stride + int(u),
        steps[0] * sign,
        steps[1],
        (int(depth) + 0.5 - depth) * sign,
        int(side) + 0.5 - side,
        sizes[0],
        sizes[1],
        rows - int(depth) if sign > 0 else int(depth) + 1,
        -int(side),
        columns - 1 - int(side),
    )


@subroutine
def _mark_all(view: _View, beams: Table[Beam]) -> None:
    """Hexagons have no rows to cast shadows by."""
    ground = view.sight.ground
    plane = ground.plane
    needs_rays = plane.hexagonal
    for corner in 1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j:
        needs_rays |= view.sight.cells[cell_under(ground, view.eye + corner * _CLOSE)]
    if needs_rays:
        left, top, right, bottom = box_round(plane, view.eye, math.sqrt(view.limit) + _CLOSE)
        for row in range(top, bottom):
            for node in range(row * plane.stride + left, row * plane.stride + right):
                _try_ray(view, node)
        return
    _try_ray(view, cell_under(ground, view.eye))
    for way in range(4):
        quadrant = _quadrant_of(plane, view.eye, way < 2, 1 if way % 2 else -1)
        count = _put(beams, 0, -1 - 2 * _DOUBT, 1 + 2 * _DOUBT, 0, True)
        while count:
            count = _scan(view, quadrant, beams, count)


@kernel
def mark_view(sight: Solids, beams: Table[Beam], point: Point, radius: float, is_seen: Bools) -> None:
    """By node: the centres within `radius` tiles that a world point sees, and opaque cells beside them."""
    plane = sight.ground.plane
    node = node_at_world(plane, point[0], point[1], 0.0)
    if sight.cells[node]:
        return
    view = _View(sight, complex(*ground_at(plane, *point)), node, radius * radius * (1 + 1e-12), is_seen)
    _mark_all(view, beams)
