"""Stage: each agent's preferred velocity, with what geometry does not settle: lanes and right of way."""

import math

from navdemo._kernel import Record, subkernel
from navdemo.crowd import tuning
from navdemo.crowd.arrays import NO_PRIORITY, Agent, Agents, Move
from navdemo.crowd.corridor import remaining_of
from navdemo.crowd.sense import ProximityGrid, bin_at
from navdemo.crowd.vectors import Vector, dot, span, unit
from navdemo.search.intrinsics import records_at

_DEFERENCE = 1e-7  # A priority inherited by yielding is this much less than the original.


@subkernel
def _along_wall(boundary: Record, direction: Vector) -> Vector:
    """Where an agent really goes when it heads in `direction` while touching a wall."""
    into = dot(direction, boundary.normal)
    slides = boundary.gap <= tuning.AGAINST_WALL and -0.98 < into < 0
    return unit(direction - boundary.normal * into) if slides else direction


@subkernel
def _bias_from_traffic(grid: ProximityGrid, agent: Agent, direction: Vector) -> float:
    """Bear right of a stream that comes the other way. Near neighbours are too late for lanes to form."""
    here, move, oncoming = agent.body.position, agent.move, 0.0
    sight = min(int(span(move.steer_target - here) / tuning.BIN), tuning.TRAFFIC_SIGHT)
    # Everyone's path hugs the same corners, so it matters most just before one.
    for ahead in range(1, max(sight, tuning.CORNER_SIGHT if move.via < agent.corners.last else 0) + 1):
        there = grid.traffic[bin_at(grid, here + direction * (ahead * tuning.BIN))]
        against, in_line = -dot(there.directions, direction), dot(there.axes, direction * direction)
        oncoming += max(against, (against + in_line) / 2, 0.0)  # The second sees them among its own stream.
    return min(max(oncoming - tuning.STREAM, 0.0) * tuning.BIAS_EACH, tuning.MOST_BIAS)


@subkernel
def _fills_goal_of(other: Agent, agent: Agent) -> bool:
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
def _join_cluster(grid: ProximityGrid, agent: Agent) -> None:
    """Settle if this is as near as the cluster's size allows. If not, there is a hollow further round."""
    steering, move, end = agent.steering, agent.move, agent.corners.end
    rim = math.sqrt(grid.traffic[bin_at(grid, end)].cluster / tuning.PACKING) + 2 * agent.params.radius
    time_tried = max(steering.circling, move.stuck_time if agent.boundary.gap < math.inf else 0.0)
    if span(end - agent.body.position) < rim or time_tried > tuning.CIRCLE_TIME:
        steering.settles |= move.progress < tuning.STALLED or steering.bias == tuning.ROUND_CLUSTER
    elif move.progress < tuning.STALLED or move.stuck_time > tuning.PATIENCE / 2:
        steering.bias = tuning.ROUND_CLUSTER


@subkernel
def age_priority(agent: Agent, dt: float) -> None:
    """Let inherited priority and yielding run out. A convoy keeps its priority until it is through."""
    steering, move, goal, narrow = agent.steering, agent.move, agent.goal, agent.boundary.narrow
    if move.must_sense and steering.target != goal.target:
        # The oldest target has right of way, so nobody waits for ever. The golden ratio scatters the ties.
        steering.own_priority = -goal.since + 1e-5 * (agent.given.number * 633 % 1024)
        steering.target, steering.circling = goal.target, 0.0
        steering.choices = agent.given.number  # So that agents take turns at counting traffic.
    if steering.walking and not move.walking:
        steering.yielding = steering.bias = 0.0
    steering.priority_left -= 0.0 if narrow and move.progress > tuning.STALLED else dt
    steering.priority_left = 0.0 if 0 < steering.yielding <= dt else steering.priority_left
    steering.yielding, steering.walking = max(steering.yielding - dt, 0.0), move.walking
    steering.circling += dt * (steering.bias == tuning.ROUND_CLUSTER)
    is_stopped = steering.yielding > 0 and move.progress < tuning.STOPPED
    is_cornered = is_stopped and (move.walking or goal.keeps_place)
    steering.cornered = steering.cornered + dt if is_cornered else max(steering.cornered - 4 * dt, 0.0)
    steering.insists, steering.settles = steering.cornered > tuning.DEAD_END_TIME, False
    if steering.insists:
        steering.own_priority, steering.yielding, steering.cornered = steering.priority + 1, 0.0, 0.0
    own = steering.own_priority + tuning.PASSAGE_PRIORITY * narrow if move.walking else NO_PRIORITY
    has_lapsed = steering.priority_left <= 0 or steering.priority <= own or not move.walking
    if steering.yielding == 0 and has_lapsed:
        steering.priority, steering.priority_left = own, tuning.INHERIT_TIME
        steering.evicted &= not move.walking


@subkernel
def _is_in_way_of(agent: Agent, other: Agent, gap: float, bearing: float, agreement: float) -> bool:
    """Whether `other` cannot get on unless `agent` moves. `bearing` is 1 if it heads straight at it."""
    seen, narrow, walking = other.presence, agent.boundary.narrow, agent.move.walking
    if seen.progress >= tuning.STALLED and not narrow and not seen.narrow:
        return False
    is_crossing = walking and agreement > -0.3 and not narrow and other.move.stuck_time < tuning.PATIENCE
    if not seen.yielding and (is_crossing or remaining_of(other) < gap):
        return False
    # One that has come to a dead stop may be wedged by those beside it, and not only by those ahead.
    return bool(bearing > (0.4 if seen.progress >= tuning.STOPPED else 0.05 if walking else -0.1))


@subkernel
def _yield_to(agent: Agent, other: Record, away: Vector, dt: float) -> None:
    """Step out of the other's way or, where there is no room, back away before it."""
    steering, boundary, walking = agent.steering, agent.boundary, agent.move.walking
    aside = other.direction * 1j
    side = 1.0 if dot(aside, away) >= tuning.OWN_SIDE * walking else -1.0
    if agent.goal.evictions > 1:  # The natural side has not helped so far.
        side = 1.0 if agent.goal.evictions % 2 else -1.0
    way = away * (1.0 if walking or boundary.narrow else tuning.RESTING_RETREAT) + aside * side
    if boundary.narrow and walking:  # A file of them backs out faster down the middle.
        way = away + other.direction - boundary.normal * dot(away + other.direction, boundary.normal)
    steering.direction, steering.evicted = _along_wall(boundary, unit(way)), other.state >= Move.ARRIVED
    steering.priority, steering.yielding = other.priority - _DEFERENCE, tuning.YIELD_TIME
    steering.priority_left = other.priority_left - dt if other.yielding else tuning.INHERIT_TIME


@subkernel
def _meet(grid: ProximityGrid, agent: Agent, other: Agent, gap: float, direction: Vector, dt: float) -> None:
    """Settle against a near neighbour, join its convoy, or give way to it."""
    steering, move, seen, narrow = agent.steering, agent.move, other.presence, agent.boundary.narrow
    if move.walking and not seen.walking and _fills_goal_of(other, agent):
        _join_cluster(grid, agent)
    elif seen.speed == 0 and move.stuck_time > tuning.PATIENCE / 2 and not narrow:
        # It will not move, and a wall may close the near side. Try each side in turn.
        steering.bias = tuning.ROUND_FIXED * (1 if int(move.stuck_time / tuning.SIDE_TIME) % 2 else -1)
    if seen.priority <= steering.priority or seen.priority_left <= dt or seen.speed == 0:
        return
    agreement, away = dot(direction, seen.direction), unit(agent.body.position - seen.position)
    if agreement > 0.5 and not seen.yielding and seen.walking:
        if narrow or seen.narrow:  # In the open, whole crowds would take turns to back away.
            steering.priority, steering.priority_left = seen.priority, seen.priority_left - dt
            steering.yielding = 0.0
        return
    is_in_way = _is_in_way_of(agent, other, gap, dot(away, seen.direction), agreement)
    if is_in_way and not (seen.walking and _fills_goal_of(agent, other)):
        _yield_to(agent, seen, away, dt)


@subkernel
def steer(grid: ProximityGrid, agents: Agents, agent: Agent, dt: float) -> None:
    steering, move, neighbours, speed = agent.steering, agent.move, agent.neighbours, agent.params.speed
    ahead, direction = move.steer_target - agent.body.position, 0j
    if move.walking:
        direction, steering.choices = unit(ahead), steering.choices + 1
        if steering.choices % tuning.BIAS_EVERY == 0:
            steering.bias = _bias_from_traffic(grid, agent, direction)
        direction = unit(direction * complex(1.0, steering.bias)) if steering.bias else direction
        direction = _along_wall(agent.boundary, direction)
    steering.direction = direction if steering.yielding == 0 else steering.direction
    for i in range(neighbours.contacts if speed > 0 else 0):
        if neighbours.gaps[i] <= tuning.CONTACT_DISTANCE:
            _meet(grid, agent, records_at(agents, neighbours.slots[i]), neighbours.gaps[i], direction, dt)
    if steering.yielding == 0 and neighbours.jostled:
        speed *= min(tuning.CRAWL + tuning.PICK_UP * max(move.progress, 0.0), 1.0)
    is_arriving = steering.yielding == 0 and move.via == agent.corners.last
    steering.speed = min(speed, span(ahead) / dt) if is_arriving else speed
