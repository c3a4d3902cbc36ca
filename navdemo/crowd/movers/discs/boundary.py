"""The walls round an agent, as half-planes, so that most steps need not read the map."""

from navdemo._kernel import subkernel, subroutine
from navdemo._kernel.lanes import where
from navdemo._kernel.vectors import Vector, dot, unit
from navdemo.crowd.agents.profile_data import dearest_from
from navdemo.crowd.following.corridor import cost_of
from navdemo.crowd.following.tuning import BACKTRACK
from navdemo.crowd.movers.discs import tuning
from navdemo.crowd.movers.discs.records import FAR, Avoider, Boundary
from navdemo.crowd.movers.walking.records import Room
from navdemo.grid.walls.ground import cell_under, has_edges
from navdemo.grid.walls.nearest import SLACK, faces_round

_MARGIN = 10 * SLACK  # More than a step in 32 bits can be wrong by.


@subkernel
def dearest_ground(agent: Avoider) -> float:
    """Ground far dearer than both its own and its path's is a wall to steering, though not to sliding."""
    ground = agent.profile.ground
    underfoot = ground.floor[cell_under(ground, agent.body.position)]
    intent = agent.intent
    cost = max(underfoot, intent.path_cost if intent.walking else 0.0)
    # It may have to back out the way that it came.
    if intent.walking and intent.futile_time > tuning.STUCK_PATIENCE:
        for index in range(max(intent.waypoint - BACKTRACK, agent.corridor.passed), intent.waypoint):
            cost = max(cost, cost_of(agent, index))
    return dearest_from(cost)


@subroutine
def find_boundary(agent: Avoider) -> None:
    boundary = agent.boundary
    ground = agent.profile.ground
    here = agent.body.position
    clearance = agent.traits.clearance
    dear = dearest_ground(agent), max(clearance - tuning.DEAR_MARGIN, 0.0)
    first, second, room = faces_round(ground, here, clearance, tuning.WALL_DISTANCE, dear)
    boundary.centre = here
    boundary.version = agent.profile.increases.version
    boundary.normal = first[0]
    boundary.other_normal = second[0]
    boundary.gap = min(first[1] - clearance - _MARGIN, FAR)
    boundary.other_gap = min(second[1] - clearance - _MARGIN, FAR)
    boundary.room = room - _MARGIN
    boundary.narrow = (
        dot(first[0], second[0]) < tuning.FACING_WALLS and first[1] + second[1] < 4 * agent.traits.radius
    )
    boundary.is_tight = boundary.narrow and boundary.other_gap < tuning.WALL_PLAY
    boundary.is_whole = boundary.gap > -_MARGIN / 2 and not (boundary.is_tight or has_edges(ground))


@subkernel
def is_stale(boundary: Boundary, here: Vector, stride: float) -> bool:
    """Whether the next stride could leave its room, or it may have come round the end of a wall."""
    moved = here - boundary.centre
    most = min(boundary.room - stride, boundary.gap + tuning.ALONG_WALL)
    return (most < 0) | (dot(moved, moved) > most * most)


@subkernel
def room_of(boundary: Boundary, is_guarded: bool) -> Room:
    """For a step that the guard has kept behind the two walls, or for any."""
    radius = boundary.room if is_guarded & boundary.is_whole else min(boundary.room, boundary.gap)
    return Room(boundary.centre, float(radius), boundary.version)


@subkernel
def along_wall(boundary: Boundary, direction: Vector) -> Vector:
    """Where an agent really goes when it heads in `direction` while touching a wall."""
    into = dot(direction, boundary.normal)
    slides = (boundary.gap <= tuning.BY_WALL) & (into > -tuning.HEAD_ON) & (into < 0)
    return where(slides, unit(direction - boundary.normal * into), direction)
