"""Straight lines on the ground: whether a disc can slide along one."""

import math
from typing import NamedTuple

from navdemo._kernel import Floats, kernel, subkernel
from navdemo.grid.plane import Plane, ground_at, ground_of, lattice_of

TOUCH = 1e-9  # Tiles. A gap this small is rounding error.


class Ground(NamedTuple):
    """What a disc can touch."""

    plane: Plane
    corners: Floats  # x, y of each corner of a cell, in order, from its centre.
    floor: Floats  # Cost by node; inf is a wall.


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
    best, best_x, best_y, inside = math.inf, 0.0, 0.0, True
    for i in range(0, 12, 2):
        run_x, run_y = corners[(i + 2) % 12] - corners[i], corners[(i + 3) % 12] - corners[i + 1]
        inside &= run_x * (y - corners[i + 1]) >= run_y * (x - corners[i])
        gap_x, gap_y = offset_from_segment(x, y, corners[i], corners[i + 1], run_x, run_y)
        if gap_x * gap_x + gap_y * gap_y < best:
            best, best_x, best_y = gap_x * gap_x + gap_y * gap_y, gap_x, gap_y
    return (0.0, 0.0) if inside else (best_x, best_y)


@subkernel
def lattice_reach(plane: Plane, radius: float) -> tuple[float, float]:
    """How far in u and v the cells that a disc touches can lie from its centre."""
    if plane.hexagonal:  # Hexagons lean, and bulge out of their lattice cells.
        return radius * 1.5 + 0.25, radius / plane.cell_height + 0.5
    return radius / plane.cell_width, radius / plane.cell_height


@subkernel
def _sweep_meets_cell(ground: Ground, x: float, y: float, run_x: float, run_y: float, radius: float) -> bool:
    """Whether a disc that starts at (x, y) from a cell's centre comes closer to the cell than `radius`."""
    corners, limit = ground.corners, radius * radius
    least, most = math.inf, -math.inf
    for i in range(0, len(corners), 2):
        gap_x, gap_y = offset_from_segment(corners[i], corners[i + 1], x, y, run_x, run_y)
        if gap_x * gap_x + gap_y * gap_y < limit:
            return True
        side = run_x * (corners[i + 1] - y) - run_y * (corners[i] - x)
        least, most = min(least, side), max(most, side)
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


@kernel
def is_clear(
    ground: Ground, x: float, y: float, to_x: float, to_y: float, radius: float, dearest: float
) -> bool:
    """Whether a disc slides between two points touching no wall, its centre on no cost over `dearest`."""
    plane = ground.plane
    u, v = lattice_of(plane, x, y)
    to_u, to_v = lattice_of(plane, to_x, to_y)
    if not (min(u, to_u, v, to_v) >= 0 and max(u, to_u) < plane.stride and max(v, to_v) < plane.rows):
        return False
    radius = max(radius - TOUCH, TOUCH)
    reach_u, reach_v = lattice_reach(plane, radius)
    if to_v < v:
        u, v, to_u, to_v = to_u, to_v, u, v
    slope = (to_u - u) / (to_v - v) if to_v - v > TOUCH else math.inf
    for row in range(max(int(v - reach_v), 0), min(int(to_v + reach_v) + 1, plane.rows)):
        enter, leave = u, to_u
        if slope != math.inf:
            enter = u + slope * (min(max(row - reach_v, v), to_v) - v)
            leave = u + slope * (min(max(row + 1 + reach_v, v), to_v) - v)
        first, last = int(min(enter, leave) - reach_u), int(max(enter, leave) + reach_u)
        for column in range(max(first, 0), min(last + 1, plane.stride)):
            cost = ground.floor[row * plane.stride + column]
            if cost > dearest:
                centre_x, centre_y = ground_of(plane, column + 0.5, row + 0.5)
                margin = radius if cost == math.inf else TOUCH
                if _sweep_meets_cell(ground, x - centre_x, y - centre_y, to_x - x, to_y - y, margin):
                    return False
    return True


ANY_COST = 1e300  # As `dearest`: only walls matter.


@kernel
def is_in_sight(ground: Ground, world_x: float, world_y: float, to_world_x: float, to_world_y: float) -> bool:
    """Whether the line between two world points touches no wall."""
    x, y = ground_at(ground.plane, world_x, world_y)
    to_x, to_y = ground_at(ground.plane, to_world_x, to_world_y)
    # A point on the edge of a wall may still belong to the free cell beside it.
    trim = min(1e-6 / (math.sqrt((to_x - x) ** 2 + (to_y - y) ** 2) + TOUCH), 0.5)
    trim_x, trim_y = (to_x - x) * trim, (to_y - y) * trim
    return is_clear(ground, x + trim_x, y + trim_y, to_x - trim_x, to_y - trim_y, 0.0, ANY_COST)
