"""Which of two agents must make way, and by which side. Nothing here writes."""

from navdemo._kernel import Record, subkernel
from navdemo.crowd import tuning
from navdemo.crowd.arrays import IMMOVABLE, NO_PRIORITY, Agent, Move
from navdemo.crowd.corridor import remaining_of
from navdemo.crowd.lanes import along_wall
from navdemo.crowd.ranges import centre_of_range, has_range, is_in_range
from navdemo.crowd.vectors import Vector, dot, span, unit
from navdemo.crowd.walls import can_pass


@subkernel
def outranks(other: Agent, agent: Agent) -> bool:
    """The lighter gives way, until one of them is blocked. Then, as between equals, priority decides."""
    seen, mass = other.presence, agent.presence.mass
    if mass == IMMOVABLE or seen.priority == NO_PRIORITY:
        return False
    holds_ground = agent.move.walking or mass >= tuning.HEAVY  # Nobody plans round a lighter one at rest.
    if max(mass, seen.mass) >= tuning.HEAVIER * min(mass, seen.mass) and seen.walking and holds_ground:
        is_blocked = max(other.move.stuck_time, agent.move.stuck_time) > tuning.LONG_PATIENCE
        if seen.mass == IMMOVABLE or not is_blocked:
            return bool(seen.mass > mass)
    return bool(seen.priority > agent.steering.priority)


@subkernel
def fills_goal_of(other: Agent, agent: Agent) -> bool:
    """Whether `other`, at rest, is on the goal of the walking `agent`, or in a cluster that covers it."""
    goal, end, target, state = other.goal, agent.corners.end, agent.target, other.move.state
    is_waiting = state == Move.RESTING and other.target.query > 0 and other.path.target != goal.target
    is_final = target.moving or (agent.corners.final and agent.path.target == target.serial)
    if other.move.walking or is_waiting or not is_final:
        return False
    home = goal.point if goal.keeps_place else other.body.position  # Not where it has stepped aside to.
    radii = agent.params.radius + other.params.radius
    if span(home - end) < radii or state < Move.ARRIVED:
        return bool(span(home - end) < radii)
    if target.moving and other.target.moving:
        return bool(target.point == other.target.point and span(home - target.point) < remaining_of(agent))
    return bool(span(goal.point - end) < radii + span(home - goal.point) / 2)


@subkernel
def holds_goal_of(agent: Agent, other: Agent) -> bool:
    """Whether `agent` may keep the place that `other` walks to. In a range it can move up instead."""
    can_move_up = is_in_range(agent) or (agent.target.satisfied and not agent.target.motion_left)
    return bool(other.presence.walking and fills_goal_of(agent, other) and not can_move_up)


@subkernel
def shares_range(other: Agent, agent: Agent) -> bool:
    """Whether `other` has stopped for the same range, and `agent` has no long way round to that."""
    centre = centre_of_range(agent)
    if not has_range(agent) or other.move.state != Move.ARRIVED or centre_of_range(other) != centre:
        return False
    return remaining_of(agent) < span(centre - agent.body.position)


@subkernel
def _ends_before(other: Agent, agent: Agent, gap: float) -> bool:
    """Whether `other` will have stopped before it needs the place of `agent`."""
    beyond, radii = agent.body.position - other.corners.end, agent.params.radius + other.params.radius
    is_clear = span(beyond) > radii - tuning.TOUCHING and dot(beyond, other.presence.direction) > 0
    return bool(remaining_of(other) < gap or (is_clear and remaining_of(other) < gap + radii))


@subkernel
def is_in_way_of(agent: Agent, other: Agent, gap: float, bearing: float, agreement: float) -> bool:
    """Whether `other` cannot get on unless `agent` moves. `bearing` is 1 if it heads straight at it."""
    seen, narrow, walking = other.presence, agent.boundary.narrow, agent.move.walking
    if seen.progress >= tuning.STALLED and not narrow and not seen.narrow:
        return False
    is_fresh = walking and not narrow and other.move.stuck_time < tuning.PATIENCE
    if is_fresh and not seen.narrow and agent.boundary.gap < tuning.BY_WALL:  # The other has the room.
        return False
    is_swept = walking and not (narrow or seen.narrow) and agent.move.headway < tuning.SWEPT
    if is_swept and other.move.stuck_time < tuning.LONG_PATIENCE:
        return False
    is_crossing = is_fresh and agreement > -0.3
    stops_first = other.move.stuck_time < tuning.LONG_PATIENCE and _ends_before(other, agent, gap)
    if not seen.yielding and (is_crossing or stops_first):
        return False
    # One that has come to a dead stop may be wedged by those beside it, and not only by those ahead.
    return bool(bearing > (0.4 if seen.progress >= tuning.STOPPED else 0.05 if walking else -0.1))


@subkernel
def _has_way(agent: Agent, direction: Vector) -> bool:
    here, radius = agent.body.position, agent.params.clearance
    return can_pass(agent.profile.ground, here, here + direction * (2 * radius), radius / 2)


@subkernel
def way_aside(agent: Agent, other: Record, away: Vector) -> tuple[Vector, bool]:
    """Out of the other's way or, where there is no room, back before it. Also whether that is walled off."""
    boundary, walking = agent.boundary, agent.move.walking
    aside = other.direction * 1j
    side = 1.0 if dot(aside, away) >= tuning.OWN_SIDE * walking else -1.0
    if agent.goal.evictions > 1:  # The natural side has not helped so far.
        side = 1.0 if agent.goal.evictions % 2 else -1.0
    flip = -1.0 if agent.steering.cornered > tuning.DEAD_END_TIME / 2 else 1.0  # Its first choice is blocked.
    way = away * (1.0 if walking or boundary.narrow else tuning.RESTING_RETREAT) + aside * side * flip
    back = away + other.direction - boundary.normal * dot(away + other.direction, boundary.normal)
    if boundary.narrow and walking and span(back) > 0.1:  # A file of them backs out faster down the middle.
        way = back
    way = along_wall(boundary, unit(way))
    if boundary.gap > tuning.AGAINST_WALL:
        return way, False
    for turn in 1 + 0j, 1j * flip, -1j * flip:  # It may have backed into a bend.
        if _has_way(agent, way * turn):
            return way * turn, False
    return way, True


@subkernel
def is_driven_back(agent: Agent) -> bool:
    """A walker that loses ground without meaning to stands firm, or a stream would carry it off."""
    return bool(agent.move.walking and agent.steering.yielding == 0 and agent.move.headway < 0)
