"""Whether one point can be seen from another."""

import math

from navdemo._kernel import kernel, subkernel, subroutine
from navdemo._kernel.vectors import Vector, norm, unit
from navdemo.grid.plane import centre_of, ground_at, node_at_world, world_of
from navdemo.grid.walls.sweep import (
    ANY_COST,
    CELLS_ONLY,
    THIN_WALLS,
    TOUCH,
    Ground,
    cell_under,
    in_wall,
    sweeps_clear,
)

_SAMPLE = 0.05  # Tiles between looks along a line that starts in a wall.
_DEEPEST = 8.0  # Tiles inside a building at which a point can still be seen.
_NEAR_FACE = 1.5  # How much further than its nearest face a point is still seen through its building.
_EIGHTH_TURN = complex(math.sqrt(0.5), math.sqrt(0.5))


@subkernel
def _into_cell(ground: Ground, world_x: float, world_y: float) -> tuple[float, float]:
    """A world point on the ground, a hair nearer to the middle of its cell."""
    x, y = ground_at(ground.plane, world_x, world_y)
    centre_x, centre_y = centre_of(ground.plane, node_at_world(ground.plane, world_x, world_y, 0.0))
    return x + (centre_x - x) * 1e-6, y + (centre_y - y) * 1e-6


@kernel
def is_in_sight(ground: Ground, world_x: float, world_y: float, to_world_x: float, to_world_y: float) -> bool:
    """Whether the line between two world points touches no wall, thick or thin. It sees over ledges."""
    if len(ground.edges):  # A point on a thin wall is on the side of the cell that it belongs to.
        x, y = _into_cell(ground, world_x, world_y)
        to_x, to_y = _into_cell(ground, to_world_x, to_world_y)
        if not sweeps_clear(ground, (x, y, to_x, to_y), 0.0, math.inf, THIN_WALLS):
            return False
    x, y = ground_at(ground.plane, world_x, world_y)
    to_x, to_y = ground_at(ground.plane, to_world_x, to_world_y)
    # A point on the edge of a wall may still belong to the free cell beside it.
    trim = min(1e-6 / (math.sqrt((to_x - x) ** 2 + (to_y - y) ** 2) + TOUCH), 0.5)
    trim_x, trim_y = (to_x - x) * trim, (to_y - y) * trim
    trimmed = x + trim_x, y + trim_y, to_x - trim_x, to_y - trim_y
    return sweeps_clear(ground, trimmed, 0.0, ANY_COST, CELLS_ONLY)


@subroutine
def depth_in_wall(ground: Ground, point: Vector) -> float:
    """About how far a point lies from the nearest face of the blocked cells that it is in."""
    least = _DEEPEST
    way = 1 + 0j
    for _ in range(8):
        depth = 0.0
        way = way * _EIGHTH_TURN
        while depth < least and in_wall(ground, point + way * depth):
            depth += _SAMPLE
        least = min(least, depth)
    return least


@subroutine
def sees(ground: Ground, eye: Vector, point: Vector, depth: float) -> bool:
    """A point `depth` inside a building is seen through its near faces and corners, but not its far ones."""
    way = unit(eye - point)
    gone = 0.0
    own = cell_under(ground, point)
    while gone < min(norm(eye - point), 2 * _DEEPEST) and in_wall(ground, point + way * gone):
        if gone > _NEAR_FACE * depth and cell_under(ground, point + way * gone) != own:
            return False
        gone += _SAMPLE
    edge = point + way * min(gone + 1e-6, norm(eye - point))
    x, y = world_of(ground.plane, eye.real, eye.imag)
    to_x, to_y = world_of(ground.plane, edge.real, edge.imag)
    return is_in_sight(ground, x, y, to_x, to_y)
