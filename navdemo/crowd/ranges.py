"""Targets that any place within a distance of a point meets, perhaps only in sight of it. Nothing writes."""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo.crowd import tuning
from navdemo.crowd.arrays import Agent, Query
from navdemo.crowd.profile_data import cell_under
from navdemo.crowd.vectors import NOWHERE, Vector, span, unit
from navdemo.crowd.walls import in_wall
from navdemo.grid.plane import world_of
from navdemo.grid.sight import Ground, is_in_sight

_SAMPLE = 0.05  # Tiles between looks along a line that starts in a wall.
_EIGHTH_TURN = complex(math.sqrt(0.5), math.sqrt(0.5))


@subkernel
def has_range(agent: Agent) -> bool:
    target = agent.target
    return bool(target.query == Query.WITHIN or (target.query == Query.ANY_OF and target.radius > 0))


@subkernel
def centre_of_range(agent: Agent) -> Vector:
    """Of several points it is the one that its path leads to, and so is `NOWHERE` until it has one."""
    if agent.target.query != Query.ANY_OF:
        return complex(agent.target.point)
    return complex(agent.path.goal) if agent.path.target == agent.target.serial else NOWHERE


@subroutine
def depth_in_wall(ground: Ground, point: Vector) -> float:
    """About how far a point lies from the nearest face of the blocked cells that it is in."""
    least, way = tuning.DEEPEST_TARGET, 1 + 0j
    for _ in range(8):
        depth, way = 0.0, way * _EIGHTH_TURN
        while depth < least and in_wall(ground, point + way * depth):
            depth += _SAMPLE
        least = min(least, depth)
    return least


@subroutine
def sees(ground: Ground, eye: Vector, point: Vector, depth: float) -> bool:
    """A point `depth` inside a building is seen through its near faces and corners, but not its far ones."""
    way, gone, own = unit(eye - point), 0.0, cell_under(ground, point)
    while gone < min(span(eye - point), 2 * tuning.DEEPEST_TARGET) and in_wall(ground, point + way * gone):
        if gone > 1.5 * depth and cell_under(ground, point + way * gone) != own:
            return False
        gone += _SAMPLE
    edge = point + way * min(gone + 1e-6, span(eye - point))
    x, y = world_of(ground.plane, eye.real, eye.imag)
    to_x, to_y = world_of(ground.plane, edge.real, edge.imag)
    return is_in_sight(ground, x, y, to_x, to_y)


@subkernel
def has_sight_from(agent: Agent, eye: Vector) -> bool:
    """Whether the centre of its range can be seen, if it was told to see that."""
    ground, point = agent.profile.sight, agent.target.point
    return not agent.given.in_sight or sees(ground, eye, point, depth_in_wall(ground, point))


@subkernel
def has_sight(agent: Agent) -> bool:
    return has_sight_from(agent, agent.body.position)


@subkernel
def is_in_range(agent: Agent) -> bool:
    is_near = has_range(agent) and span(centre_of_range(agent) - agent.body.position) <= agent.target.radius
    return bool(is_near and has_sight(agent))
