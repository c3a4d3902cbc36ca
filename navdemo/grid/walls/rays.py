"""The first thing that a ray meets. All sight is decided here.

A ray that only touches a corner or a face has met it, so none leaks between two walls that touch.
"""

import math
from typing import NamedTuple

import numpy as np

from navdemo._kernel import Bools, subkernel, subroutine
from navdemo._kernel.vectors import Vector, dot, norm, unit
from navdemo.grid.edges import is_thin_wall
from navdemo.grid.plane import centre_of, ground_at, lattice_of, node_at_world
from navdemo.grid.walls.convex import Convex, corner_at, normal_at
from navdemo.grid.walls.ground import (
    BEFORE_FRAGMENTS,
    WHOLE_CELL,
    Ground,
    cell_under,
    convex_of,
    has_fragments,
    lattice_reach,
    middle_of,
    side_of,
    wall_after,
)
from navdemo.grid.walls.sweep import TOUCH

BY_FLOOR: Bools = np.zeros(0, bool)
_TRIM = 1e-6  # Tiles off each end. A point on the edge of a wall may belong to the free cell beside it.
_NUDGE = 2e-8  # Of the way to its cell's middle. A point on a thin wall is on the side of its own cell.


class Solids(NamedTuple):
    """What stops a ray: the ground's edges and shapes, and some cells."""

    ground: Ground
    cells: Bools = BY_FLOOR  # By node. If it is empty, they are the walls of the ground's floor.
    rounded: Bools = BY_FLOOR  # Likewise, with shapes as whole cells.


class Impact(NamedTuple):
    share: float  # Of the ray, or inf if it meets nothing.
    normal: complex  # On the ground, of any length.
    centre: complex  # Of the cell that it cannot enter.


class _Span(NamedTuple):
    """The shares of a ray that lie behind some faces."""

    enter: float
    leave: float
    normal: complex  # Of the face by which it enters.


@subkernel
def is_solid(solids: Solids, node: int) -> bool:
    return bool(solids.cells[node] if len(solids.cells) else solids.ground.floor[node] == math.inf)


@subkernel
def _clipped(span: _Span, start: Vector, run: Vector, normal: Vector) -> _Span:
    """`start` is from a point of the face."""
    height = dot(start, normal) - TOUCH
    rise = dot(run, normal)
    if rise == 0:
        return span if height <= 0 else _Span(math.inf, span.leave, normal)
    share = -height / rise
    if rise > 0:
        return _Span(span.enter, min(span.leave, share), span.normal)
    return _Span(share, span.leave, normal) if share > span.enter else span


@subkernel
def _impact_in(span: _Span, run: Vector, centre: Vector) -> Impact:
    """It is put on the face itself, which is `TOUCH` behind where it was met."""
    if span.enter > span.leave:
        return Impact(math.inf, 0j, centre)
    share = min(span.enter + TOUCH / max(-dot(run, span.normal), TOUCH), span.leave)
    return Impact(share, span.normal, centre)


@subkernel
def _meet(convex: Convex, centre: Vector, start: Vector, run: Vector) -> Impact:
    trim = min(_TRIM / (norm(run) + TOUCH), 0.5)
    span = _Span(trim, 1 - trim, -unit(run))
    for index in range(convex.size):
        corner = corner_at(convex, index)
        side = corner_at(convex, index + 1) - corner
        span = _clipped(span, start - centre - corner, run, side * -1j)
        if convex.size == 2:
            span = _clipped(span, start - centre - corner, run, -side)
    impact = _impact_in(span, run, centre)
    return (
        Impact(0.0, _face_at(convex, start - centre), centre) if span.enter == trim <= span.leave else impact
    )


@subkernel
def _face_at(convex: Convex, point: Vector) -> Vector:
    """The normal of the side that a point, from its cell's centre, is furthest out by."""
    best = 0j
    highest = -math.inf
    for index in range(convex.size):
        height = dot(point - corner_at(convex, index), normal_at(convex, index))
        if height > highest:
            highest = height
            best = normal_at(convex, index)
    return best


@subroutine
def _meet_shapes(ground: Ground, node: int, start: Vector, run: Vector) -> Impact:
    first = Impact(math.inf, 0j, 0j)
    wall = wall_after(ground, node, BEFORE_FRAGMENTS)
    while wall:
        impact = _meet(convex_of(ground, wall), middle_of(ground, node), start, run)
        first = impact if impact.share < first.share else first
        wall = wall_after(ground, node, wall)
    return first


@subroutine
def _meet_edges(ground: Ground, node: int, start: Vector, run: Vector) -> Impact:
    """Those by which it may not leave a cell."""
    centre = middle_of(ground, node)
    first = Impact(math.inf, 0j, 0j)
    for step in range(8):
        if not ground.edges[node] >> step & 1:
            continue
        x, y, run_x, run_y = side_of(ground, step)
        corner = complex(x, y)
        side = complex(run_x, run_y)
        outward = unit(side * -1j)
        if dot(run, outward) > (
            -TOUCH if is_thin_wall(ground.edges, ground.plane.stride, node, step) else TOUCH
        ):
            offset = start - centre - corner
            span = _clipped(_clipped(_Span(0.0, 1.0, -outward), offset, run, outward), offset, run, -outward)
            span = _clipped(_clipped(span, offset, run, -unit(side)), offset - side, run, unit(side))
            impact = _impact_in(span, run, centre + outward * (2 * dot(corner, outward)))
            first = impact if impact.share < first.share else first
    return first


@subkernel
def _nudged(ground: Ground, point: Vector, node: int) -> Vector:
    return point + (middle_of(ground, node) - point) * _NUDGE if node else point


@subroutine
def cast_between(solids: Solids, start: Vector, end: Vector, first: int, last: int) -> Impact:
    """`first` and `last` are the nodes of its ends. It reads the cells that it may touch, in order."""
    ground = solids.ground
    plane = ground.plane
    run = end - start
    if is_solid(solids, first):
        return Impact(0.0, -run if run else 1 + 0j, start)
    best = Impact(math.inf, 0j, 0j)
    u, v = lattice_of(plane, start.real, start.imag)
    run_u, run_v = lattice_of(plane, run.real, run.imag)
    reach_u, reach_v = lattice_reach(plane, _TRIM)
    across = 1 if run_u >= 0 else -1
    down = 1 if run_v >= 0 else -1
    per_row = 1 / run_v if abs(run_v) > TOUCH else 0.0
    row = min(max(int(v - down * reach_v), 0), plane.rows - 1)
    while 0 <= row < plane.rows and (row + 0.5 - v - run_v * min(best.share, 1.0)) * down <= 0.5 + reach_v:
        margin = (0.5 + reach_v) * down
        enter = max((row + 0.5 - margin - v) * per_row, 0.0)
        leave = min((row + 0.5 + margin - v) * per_row, 1.0) if per_row else 1.0
        column = int(min(max(u + run_u * enter - across * reach_u, 0), plane.stride - 1))
        while (
            0 <= column < plane.stride
            and (column + 0.5 - u - run_u * min(best.share, leave)) * across <= 0.5 + reach_u
        ):
            node = row * plane.stride + column
            if is_solid(solids, node):
                impact = _meet(convex_of(ground, WHOLE_CELL), middle_of(ground, node), start, run)
                best = impact if impact.share < best.share else best
            elif has_fragments(ground, node):
                impact = _meet_shapes(ground, node, start, run)
                best = impact if impact.share < best.share else best
            if len(ground.edges) and ground.edges[node]:
                inside = _nudged(ground, start, first)
                impact = _meet_edges(ground, node, inside, _nudged(ground, end, last) - inside)
                best = impact if impact.share < best.share else best
            column += across
        row += down
    if best.share == math.inf and is_solid(solids, last):  # It ends on that cell's very edge.
        centre = complex(*centre_of(plane, last))
        return Impact(1.0, _face_at(convex_of(ground, WHOLE_CELL), end - centre) if last else -run, end)
    return best


@subkernel
def cast(solids: Solids, start: Vector, end: Vector) -> Impact:
    """Between two points on the ground."""
    return cast_between(solids, start, end, cell_under(solids.ground, start), cell_under(solids.ground, end))


@subkernel
def cast_in_world(solids: Solids, start: tuple[float, float], end: tuple[float, float]) -> Impact:
    """Its ends are in the cells that `Grid.cell_at` says."""
    plane = solids.ground.plane
    first = node_at_world(plane, start[0], start[1], 0.0)
    last = node_at_world(plane, end[0], end[1], 0.0)
    return cast_between(
        solids, complex(*ground_at(plane, *start)), complex(*ground_at(plane, *end)), first, last
    )
