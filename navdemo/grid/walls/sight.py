"""Whether one point can be seen from another."""

import math

from navdemo._checks import Point
from navdemo._kernel import kernel, subkernel, subroutine
from navdemo._kernel.vectors import Vector, norm, unit
from navdemo.grid.walls.ground import cell_under, has_fragments
from navdemo.grid.walls.rays import Solids, cast, cast_in_world, is_solid
from navdemo.grid.walls.sweep import in_shape

_SAMPLE = 0.05  # Tiles between looks along a line that starts in a wall.
_DEEPEST = 8.0  # Tiles inside a building at which a point can still be seen.
_NEAR_FACE = 1.5  # How much further than its nearest face a point is still seen through its building.
_EIGHTH_TURN = complex(math.sqrt(0.5), math.sqrt(0.5))


@kernel
def is_in_sight(sight: Solids, start: Point, end: Point) -> bool:
    """For two points in the world."""
    return cast_in_world(sight, start, end).share == math.inf


@subkernel
def is_hidden(sight: Solids, point: Vector) -> bool:
    """Whether a point on the ground is inside something opaque."""
    node = cell_under(sight.ground, point)
    return is_solid(sight, node) or (
        has_fragments(sight.ground, node) and in_shape(sight.ground, node, point)
    )


@subroutine
def depth_in_wall(sight: Solids, point: Vector) -> float:
    """About how far a point lies from the nearest face of the opaque cells that it is in."""
    least = _DEEPEST
    way = 1 + 0j
    for _ in range(8):
        depth = 0.0
        way = way * _EIGHTH_TURN
        while depth < least and is_hidden(sight, point + way * depth):
            depth += _SAMPLE
        least = min(least, depth)
    return least


@subroutine
def sees(sight: Solids, eye: Vector, point: Vector, depth: float) -> bool:
    """A point `depth` inside a building is seen through its near faces and corners, but not its far ones."""
    way = unit(eye - point)
    gone = 0.0
    own = cell_under(sight.ground, point)
    while gone < min(norm(eye - point), 2 * _DEEPEST) and is_hidden(sight, point + way * gone):
        if gone > _NEAR_FACE * depth and cell_under(sight.ground, point + way * gone) != own:
            return False
        gone += _SAMPLE
    return cast(sight, eye, point + way * min(gone, norm(eye - point))).share == math.inf
