"""The nearest face of a wall, thick or thin, or of a ledge."""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo._kernel.intrinsics import lowest_bit
from navdemo._kernel.vectors import NOWHERE, Vector, dot, norm, unit
from navdemo.grid.edges import is_thin_wall
from navdemo.grid.plane import ground_of
from navdemo.grid.walls.convex import (
    Convex,
    bulge_of,
    extent_of,
    face_at,
    is_box,
    offset_from,
    reach_of,
    tip_of,
)
from navdemo.grid.walls.ground import (
    BEFORE_CELL,
    BEFORE_FRAGMENTS,
    Ground,
    box_round,
    convex_of,
    gap_to_bounds,
    is_exact,
    middle_of,
    side_of,
    wall_after,
)
from navdemo.grid.walls.sweep import (
    ANY_COST,
    LEDGE_REACH,
    TOUCH,
    in_wall,
    offset_from_cell,
    offset_from_segment,
)

SLACK = 1e-7  # Tiles of overlap that are rounding error.
_SHALLOW = 0.04  # Tiles. An overlap of less is under half of any box, so no seam can seem nearer.
Face = tuple[Vector, float]  # Of a wall: its unit normal and its distance.
_Dear = tuple[float, float]  # Ground over this cost counts as a wall that stands this much further back.
NO_WALL = (0j, math.inf)
_Skips = tuple[Face, Face]  # What lies behind either does not count.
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
    offset = at - middle_of(ground, node)
    x, y, run_x, run_y = side_of(ground, step)
    away = complex(*offset_from_segment(offset.real, offset.imag, x, y, run_x, run_y))
    upwards = complex(run_y, -run_x)
    if is_thin_wall(ground.edges, ground.plane.stride, node, step):
        return away
    if dot(away, upwards) >= 0 or dot(heading, upwards) <= TOUCH:
        return 0j
    return unit(away) * (radius + max(norm(away) - min(radius, LEDGE_REACH), 0.0))


@subkernel
def _is_behind(away: Vector, bulge: float, face: Face) -> bool:
    """Whether a shape lies behind a face. It bulges so far from a point, from which it is `away`."""
    return dot(away, face[0]) - bulge >= face[1] - SLACK


@subkernel
def _bulge_of_cell(ground: Ground, way: Vector) -> float:
    """From its centre. Half of its corners will do, since the rest are opposite."""
    bulge = 0.0
    for i in range(0, len(ground.corners) // 2, 2):
        bulge = max(bulge, abs(dot(complex(ground.corners[i], ground.corners[i + 1]), way)))
    return bulge


@subroutine
def nearest_edge(
    ground: Ground, at: Vector, reach: float, skips: _Skips, radius: float, heading: Vector
) -> Face:
    """Like `nearest_wall`, among thin walls and the ledges that `heading` would climb."""
    plane = ground.plane
    best = reach * reach
    nearest = 0j
    left, top, right, bottom = box_round(plane, at, reach)
    for row in range(top, bottom):
        for column in range(left, right):
            node = row * plane.stride + column
            for step in range(8 if ground.edges[node] else 0):
                if ground.edges[node] >> step & 1:
                    away = _offset_from_edge(ground, node, step, at, radius, heading)
                    is_skipped = _is_behind(away, 0.0, skips[0]) or _is_behind(away, 0.0, skips[1])
                    if 0 < dot(away, away) < best and not is_skipped:
                        best = dot(away, away)
                        nearest = away
    return (unit(nearest), math.sqrt(best)) if nearest else NO_WALL


@subkernel
def _face_to_box(ground: Ground, convex: Convex, centre: Vector, at: Vector) -> Face:
    """The way in which they are furthest apart or overlap least, unless that leads into the next wall."""
    hull = ground.hull
    best = 0j, -math.inf
    for may_be_seam in True, False:
        widest = 0j, -math.inf
        for index in range(convex.size + 4):
            normal, height = face_at(hull, convex, index, hull.radius)
            gap = dot(at, normal) - height
            if gap > widest[1] and (
                may_be_seam or not in_wall(ground, centre + tip_of(convex, normal) + normal * SLACK)
            ):
                widest = normal, gap
        best = widest if may_be_seam or widest[1] > -reach_of(hull, hull.radius) else best
        if best[1] > -_SHALLOW:
            break
    return best[0], best[1] + hull.radius


@subkernel
def _face_of(ground: Ground, convex: Convex, centre: Vector, at: Vector, skips: _Skips) -> Face:
    """None for a wall that lies behind a skip, or holds a disc's centre. `at` is from `centre`."""
    hull = ground.hull
    for normal, distance in skips:
        bulge = (
            bulge_of(convex, normal) + extent_of(hull, hull.radius, normal) - hull.radius if normal else 0.0
        )
        if _is_behind(at, bulge, (normal, distance)):
            return NO_WALL
    if is_box(hull):
        return _face_to_box(ground, convex, centre, at)
    away = offset_from(convex, at)
    return (unit(away), norm(away)) if away else NO_WALL


@subroutine
def _nearest_convex(ground: Ground, at: Vector, reach: float, skips: _Skips) -> Face:
    """Among fragments, and for a box among cells and thin walls too."""
    plane = ground.plane
    hull = ground.hull
    best = 0j, reach
    is_boxed = is_box(hull)
    extents = complex(extent_of(hull, hull.radius, 1 + 0j), extent_of(hull, hull.radius, 1j))
    extents -= complex(hull.radius, hull.radius)
    left, top, right, bottom = box_round(plane, at, reach_of(hull, reach))
    for row in range(top, bottom):
        for column in range(left, right):
            node = row * plane.stride + column
            wall = wall_after(ground, node, BEFORE_CELL if is_boxed else BEFORE_FRAGMENTS)
            while wall:
                centre = complex(*ground_of(plane, column + 0.5, row + 0.5))
                offset = at - centre
                if wall < 0 or gap_to_bounds(ground.shapes.fragments[wall], offset, extents) < best[1]:
                    face = _face_of(ground, convex_of(ground, wall), centre, offset, skips)
                    best = face if face[1] < best[1] else best
                wall = wall_after(ground, node, wall)
    return best if best[0] else NO_WALL


@subkernel
def nearest_wall(
    ground: Ground,
    at: Vector,
    reach: float,
    skips: _Skips = (NO_WALL, NO_WALL),
    dear: _Dear = (ANY_COST, 0.0),
    radius: float = 0.0,
    heading: Vector = ANY_WAY,
) -> Face:
    """The face of the nearest wall in `reach`, thick or thin.

    Given a disc's `radius`, it puts no ledge nearer than that, so nothing tries to throw the disc clear. From
    a box, a distance is the gap and the hull's radius.
    """
    face = _nearest_cell(ground, at, reach, skips, dear)
    if is_exact(ground):
        convex = _nearest_convex(ground, at, reach, skips)
        face = convex if convex[1] < face[1] else face
    edge = nearest_edge(ground, at, reach, skips, radius, heading) if len(ground.edges) else NO_WALL
    return edge if edge[1] < face[1] else face


@subkernel
def faces_round(
    ground: Ground, at: Vector, radius: float, sight: float, dear: _Dear
) -> tuple[Face, Face, float]:
    """The two faces nearest to a disc, and how far it can go, up to `sight`, before it meets any other."""
    reach = radius + sight
    first = nearest_wall(ground, at, reach, (NO_WALL, NO_WALL), dear, radius)
    second = nearest_wall(ground, at, reach, (first, NO_WALL), dear, radius) if first[0] else NO_WALL
    third = nearest_wall(ground, at, reach, (first, second), dear, radius) if second[0] else NO_WALL
    return first, second, min(third[1] - radius, sight)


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
def _nearest_cell(ground: Ground, at: Vector, reach: float, skips: _Skips, dear: _Dear) -> Face:
    plane = ground.plane
    best = reach * reach
    nearest = 0j
    dearest, setback = dear
    box = box_round(plane, at, reach)
    top = box.top
    while top < box.bottom:
        left = box.left
        while left < box.right:
            first_column, first_row = min(left, plane.stride - 3), min(top, plane.rows - 3)
            walls = _walls_in_block(ground, first_row * plane.stride + first_column, dearest)
            while walls:
                place = lowest_bit(walls)
                walls &= walls - 1
                column, row = first_column + (place & 3), first_row + (place >> 2)
                x, y = ground_of(plane, column + 0.5, row + 0.5)
                offset = at - complex(x, y)
                away = complex(*offset_from_cell(ground, offset.real, offset.imag))
                back = setback if ground.floor[row * plane.stride + column] < math.inf else 0.0
                away += unit(away) * back if back else 0j
                square = dot(away, away)
                is_nearer = (square > 0) & (square < best)
                for face in skips:
                    if face[0]:
                        is_nearer &= not _is_behind(offset, _bulge_of_cell(ground, face[0]) - back, face)
                best, nearest = (square, away) if is_nearer else (best, nearest)
            left += 3
        top += 3
    return (unit(nearest), math.sqrt(best)) if nearest else NO_WALL
