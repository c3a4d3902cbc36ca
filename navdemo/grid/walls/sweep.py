"""Straight lines on the ground: whether a body can slide along one."""

import math

from navdemo._kernel import kernel, subkernel, subroutine
from navdemo._kernel.vectors import Vector, dot, left_of, norm, pair
from navdemo.grid.edges import is_thin_wall
from navdemo.grid.plane import centre_of, ground_of, lattice_of
from navdemo.grid.walls.convex import (
    Convex,
    Hull,
    box_meets,
    corner_at,
    extent_of,
    is_box,
    offset_from,
    reach_of,
)
from navdemo.grid.walls.ground import (
    BEFORE_CELL,
    BEFORE_FRAGMENTS,
    WHOLE_CELL,
    Fragment,
    Ground,
    cell_under,
    convex_of,
    has_edges,
    has_fragments,
    has_shapes,
    lattice_reach,
    middle_of,
    side_of,
    wall_after,
)

TOUCH = 1e-9  # Tiles. A gap this small is rounding error.
ANY_COST = 1e300  # As `dearest`: only walls matter.
PLAY = 5e-5  # Tiles by which walls take a hull to be thinner, so that it passes a gap of its own width.
LEDGE_REACH = 0.5  # Tiles. The most of a radius that a ledge keeps off: a wide agent may stand astride one.


@subkernel
def offset_from_segment(
    x: float, y: float, start_x: float, start_y: float, run_x: float, run_y: float
) -> tuple[float, float]:
    """The vector to (x, y) from the nearest point of a segment."""
    x, y = x - start_x, y - start_y
    share = min(max((x * run_x + y * run_y) / (run_x * run_x + run_y * run_y + 1e-300), 0.0), 1.0)
    return x - share * run_x, y - share * run_y


@subkernel
def offset_from_cell(ground: Ground, x: float, y: float) -> tuple[float, float]:
    """The vector to (x, y), given from a cell's centre, from the nearest point of that cell; zero inside."""
    corners = ground.corners
    if not ground.plane.hexagonal:
        return x - min(max(x, corners[0]), -corners[0]), y - min(max(y, corners[1]), -corners[1])
    best = math.inf
    best_x = 0.0
    best_y = 0.0
    inside = True
    for i in range(0, 12, 2):
        run_x, run_y = corners[(i + 2) % 12] - corners[i], corners[(i + 3) % 12] - corners[i + 1]
        inside &= run_x * (y - corners[i + 1]) >= run_y * (x - corners[i])
        gap_x, gap_y = offset_from_segment(x, y, corners[i], corners[i + 1], run_x, run_y)
        if gap_x * gap_x + gap_y * gap_y < best:
            best = gap_x * gap_x + gap_y * gap_y
            best_x = gap_x
            best_y = gap_y
    return (0.0, 0.0) if inside else (best_x, best_y)


@subkernel
def _sweep_meets_cell(ground: Ground, x: float, y: float, run_x: float, run_y: float, radius: float) -> bool:
    """Whether a disc that starts at (x, y) from a cell's centre comes closer to the cell than `radius`."""
    corners = ground.corners
    limit = radius * radius
    least = math.inf
    most = -math.inf
    for i in range(0, len(corners), 2):
        gap_x, gap_y = offset_from_segment(corners[i], corners[i + 1], x, y, run_x, run_y)
        if gap_x * gap_x + gap_y * gap_y < limit:
            return True
        side = run_x * (corners[i + 1] - y) - run_y * (corners[i] - x)
        least = min(least, side)
        most = max(most, side)
    for end in range(2):
        gap_x, gap_y = offset_from_cell(ground, x + end * run_x, y + end * run_y)
        if gap_x * gap_x + gap_y * gap_y < limit:
            return True
    if not least < 0 < most:
        return False
    # The line goes through the cell and both ends are outside it: see whether the cell lies between them.
    for i in range(0, len(corners), 2):
        j = (i + 2) % len(corners)
        edge_x, edge_y = corners[j] - corners[i], corners[j + 1] - corners[i + 1]
        start_side = edge_x * (y - corners[i + 1]) - edge_y * (x - corners[i])
        if start_side < 0 and start_side + edge_x * run_y - edge_y * run_x < 0:
            return False
    return True


_Segment = tuple[float, float, float, float]  # The x and y of its start, and of its run.


@subkernel
def _is_near(x: float, y: float, segment: _Segment, radius: float) -> bool:
    gap_x, gap_y = offset_from_segment(x, y, segment[0], segment[1], segment[2], segment[3])
    return gap_x * gap_x + gap_y * gap_y < radius * radius


@subkernel
def _sweep_meets_side(side: _Segment, sweep: _Segment, radius: float, is_ledge: bool) -> bool:
    """A ledge stops only a disc that is at its foot and makes for the top, so one can drop clear of it."""
    side_x, side_y, along_x, along_y = side
    x, y, run_x, run_y = sweep
    depth = along_x * (y - side_y) - along_y * (x - side_x)
    approach = along_y * run_x - along_x * run_y
    share = depth / approach if abs(approach) > TOUCH else math.inf  # Of the run, until it is level.
    if is_ledge:
        if approach <= TOUCH or depth < -TOUCH:
            return False
        share = min(max(share, 0.0), 1.0)
        radius = min(radius, LEDGE_REACH - TOUCH)
        run_x, run_y = run_x * share, run_y * share
    elif 0 <= share <= 1 and _is_near(x + share * run_x, y + share * run_y, side, radius):
        return True
    return (
        _is_near(x, y, side, radius)
        or _is_near(x + run_x, y + run_y, side, radius)
        or _is_near(side_x, side_y, (x, y, run_x, run_y), radius)
        or _is_near(side_x + along_x, side_y + along_y, (x, y, run_x, run_y), radius)
    )


@subroutine
def _sweep_meets_edge(ground: Ground, node: int, sweep: _Segment, radius: float) -> bool:
    centre_x, centre_y = centre_of(ground.plane, node)
    sweep = sweep[0] - centre_x, sweep[1] - centre_y, sweep[2], sweep[3]
    for step in range(8):
        if ground.edges[node] >> step & 1:
            is_ledge = not is_thin_wall(ground.edges, ground.plane.stride, node, step)
            if _sweep_meets_side(side_of(ground, step), sweep, radius, is_ledge):
                return True
    return False


@subkernel
def _passes_by(hull: Hull, fragment: Fragment, start: Vector, run: Vector, radius: float) -> bool:
    """A quick test, by its bounding box."""
    gap = start + run * 0.5 - fragment.middle
    across = left_of(run)
    width = abs(across.real) * fragment.half.real + abs(across.imag) * fragment.half.imag
    return (
        abs(gap.real) >= abs(run.real) / 2 + fragment.half.real + extent_of(hull, radius, 1 + 0j)
        or abs(gap.imag) >= abs(run.imag) / 2 + fragment.half.imag + extent_of(hull, radius, 1j)
        or abs(dot(gap, across)) > width + reach_of(hull, radius) * norm(run)
    )


@subkernel
def _disc_meets(convex: Convex, start: Vector, run: Vector, radius: float) -> bool:
    is_inside = convex.size > 2
    for index in range(convex.size if is_inside else 1):
        corner = corner_at(convex, index)
        side = corner_at(convex, index + 1) - corner
        is_inside &= dot(start - corner, left_of(side)) >= 0
        sweep = start.real, start.imag, run.real, run.imag
        if _sweep_meets_side((corner.real, corner.imag, side.real, side.imag), sweep, radius, False):
            return True
    return is_inside


@subroutine
def _sweep_meets_walls(ground: Ground, node: int, wall: int, sweep: _Segment, radius: float) -> bool:
    """Those of a cell that come after `wall`."""
    hull = ground.hull
    start = complex(sweep[0], sweep[1])
    run = complex(sweep[2], sweep[3])
    wall = wall_after(ground, node, wall)
    while wall:
        if wall < 0 or not _passes_by(hull, ground.shapes.fragments[wall], start, run, radius):
            convex = convex_of(ground, wall)
            if (
                box_meets(hull, convex, start, run, radius)
                if is_box(hull, radius)
                else _disc_meets(convex, start, run, radius)
            ):
                return True
        wall = wall_after(ground, node, wall)
    return False


@kernel
def is_clear(
    ground: Ground, x: float, y: float, to_x: float, to_y: float, radius: float, dearest: float
) -> bool:
    """Whether a body slides between two points touching no wall, its centre on no cost over `dearest`.

    It must climb no ledge. With inf as `dearest`, only edges and shapes matter.
    """
    ends = x, y, to_x, to_y
    if has_shapes(ground) or is_box(ground.hull, radius):
        return _sweeps_clear(ground, ends, radius, dearest)
    return _sweep(
        ground, ends, radius, dearest, False
    )  # The compiler leaves out what whole tiles do not need.


@subroutine
def _sweeps_clear(ground: Ground, ends: _Segment, radius: float, dearest: float) -> bool:
    return _sweep(ground, ends, radius, dearest, True)


@subkernel
def _sweep(ground: Ground, ends: _Segment, radius: float, dearest: float, may_be_fine: bool) -> bool:
    """`may_be_fine` is whether there may be shapes, or a box."""
    plane = ground.plane
    x, y, to_x, to_y = ends
    u, v = lattice_of(plane, x, y)
    to_u, to_v = lattice_of(plane, to_x, to_y)
    if not (min(u, to_u, v, to_v) >= 0 and max(u, to_u) < plane.stride and max(v, to_v) < plane.rows):
        return False
    radius = max(radius - TOUCH, TOUCH)
    reach_u, reach_v = lattice_reach(plane, reach_of(ground.hull, radius) if may_be_fine else radius)
    is_boxed = is_box(ground.hull, radius)
    before = BEFORE_FRAGMENTS if not is_boxed else BEFORE_CELL if dearest < math.inf else WHOLE_CELL
    if to_v < v:
        u, v, to_u, to_v = to_u, to_v, u, v
    slope = (to_u - u) / (to_v - v) if to_v - v > TOUCH else math.inf
    for row in range(max(int(v - reach_v), 0), min(int(to_v + reach_v) + 1, plane.rows)):
        enter = u
        leave = to_u
        if slope != math.inf:
            enter = u + slope * (min(max(row - reach_v, v), to_v) - v)
            leave = u + slope * (min(max(row + 1 + reach_v, v), to_v) - v)
        first = int(min(enter, leave) - reach_u)
        last = int(max(enter, leave) + reach_u)
        for column in range(max(first, 0), min(last + 1, plane.stride)):
            node = row * plane.stride + column
            cost = ground.floor[node]
            has_edge = has_edges(ground) and ground.edges[node] != 0
            if has_edge and _sweep_meets_edge(ground, node, (x, y, to_x - x, to_y - y), radius):
                return False
            if cost > dearest:
                centre_x, centre_y = ground_of(plane, column + 0.5, row + 0.5)
                margin = radius if cost == math.inf else TOUCH
                if _sweep_meets_cell(ground, x - centre_x, y - centre_y, to_x - x, to_y - y, margin):
                    return False
            if may_be_fine and (has_fragments(ground, node) or (is_boxed and (has_edge or cost == math.inf))):
                centre_x, centre_y = ground_of(plane, column + 0.5, row + 0.5)
                sweep = x - centre_x, y - centre_y, to_x - x, to_y - y
                if _sweep_meets_walls(ground, node, before, sweep, radius):
                    return False
    return True


@subroutine
def fragment_at(ground: Ground, node: int, point: Vector) -> int:
    """That of the oldest shape there, or 0. `node` is the one under the point."""
    wall = wall_after(ground, node, BEFORE_FRAGMENTS)
    while wall and norm(offset_from(convex_of(ground, wall), point - middle_of(ground, node))) > TOUCH:
        wall = wall_after(ground, node, wall)
    return wall


@subkernel
def in_shape(ground: Ground, node: int, point: Vector) -> bool:
    return fragment_at(ground, node, point) != 0


@subkernel
def in_wall(ground: Ground, point: Vector) -> bool:
    node = cell_under(ground, point)
    return ground.floor[node] == math.inf or (has_fragments(ground, node) and in_shape(ground, node, point))


@subkernel
def can_pass(ground: Ground, start: Vector, end: Vector, radius: float = 0.0, cost: float = ANY_COST) -> bool:
    """Whether a body slides between two points touching no wall, its centre on nothing dearer than `cost`."""
    return is_clear(ground, start.real, start.imag, end.real, end.imag, radius, min(cost, ANY_COST))


@subroutine
def can_get_by(ground: Ground, start: Vector, end: Vector, radius: float, cost: float = ANY_COST) -> bool:
    """`can_pass` with less than the body's radius, for one that leaves the rest to sliding.

    Only a disc slides off a corner, and only among whole tiles is every gap that it sees wide enough.
    """
    own = ground.hull.radius - PLAY
    if own < 0:
        return can_pass(ground, start, end, radius, cost)
    if can_pass(ground, start, end, own - PLAY / 8, cost):
        return True
    if is_box(ground.hull) or not can_pass(ground, start, end, radius, cost):
        return False
    return not has_shapes(ground) or _sweeps_clear(
        ground, pair(start) + pair(end), 2 * own - radius, math.inf
    )


@subkernel
def crosses_edge(ground: Ground, start: Vector, end: Vector) -> bool:
    """Whether a line passes through a thin wall or a shape, or up a ledge."""
    if not (has_edges(ground) or has_shapes(ground)):
        return False
    return not is_clear(ground, start.real, start.imag, end.real, end.imag, 0.0, math.inf)


@subkernel
def may_cross_edge(ground: Ground, start: Vector, end: Vector) -> bool:
    """A quick test, which is false for most short steps and on any map without edges."""
    return has_edges(ground) and _changes_cell(ground, start, end)


@subroutine
def _changes_cell(ground: Ground, start: Vector, end: Vector) -> bool:
    return cell_under(ground, start) != cell_under(ground, end)
