"""Stage: each agent's preferred velocity, with what geometry does not settle: lanes and right of way."""

import math

from navdemo._kernel import subkernel
from navdemo.crowd import lanes, tuning
from navdemo.crowd.arrays import NO_PRIORITY, Agent, Agents, Move
from navdemo.crowd.filters import is_firm
from navdemo.crowd.jitter import jitter_of
from navdemo.crowd.landing import landing_of
from navdemo.crowd.proximity import ProximityGrid, bin_at
from navdemo.crowd.ranges import centre_of_range, has_range
from navdemo.crowd.right_of_way import (
    fills_goal_of,
    holds_goal_of,
    is_in_way_of,
    outranks,
    shares_range,
    way_aside,
)
from navdemo.crowd.vectors import Vector, dot, span, unit
from navdemo.crowd.walls import crosses_edge
from navdemo.search.intrinsics import records_at

_DEFERENCE = 1e-7  # A priority inherited by yielding is this much less than the original.


@subkernel
def _join_cluster(grid: ProximityGrid, agent: Agent, other: Agent) -> None:
    """Settle if this is as near as the cluster's size allows. If not, there is a hollow further round."""
    steering, move, end = agent.steering, agent.move, agent.corners.end
    rim = math.sqrt(grid.traffic[bin_at(grid, end)].cluster / tuning.PACKING) + 2 * agent.params.radius
    time_tried = max(steering.circling, move.stuck_time if agent.boundary.gap < math.inf else 0.0)
    radii = agent.params.radius + other.params.radius
    distance, target = span(end - agent.body.position), agent.target
    is_beside = distance < radii + 2 * tuning.TOUCHING and other.move.calm >= tuning.RETURN_TIME
    if has_range(agent) or (target.moving and target.radius > rim - 2 * agent.params.radius):
        side = dot(agent.body.position - end, (centre_of_range(agent) - end) * 1j)
        steering.orbit = steering.orbit or (1 if side > 0 else -1)  # It has a whole range to find room in.
    elif is_beside or distance < rim or time_tried > tuning.CIRCLE_TIME:
        is_hindered = move.progress < tuning.STALLED or steering.bias == tuning.ROUND_CLUSTER
        steering.settles |= is_beside or is_hindered
    elif move.progress < tuning.STALLED or move.stuck_time > tuning.PATIENCE / 2:
        steering.bias = tuning.ROUND_CLUSTER


@subkernel
def age_priority(agent: Agent, dt: float) -> None:
    """Let inherited priority and yielding run out. A convoy keeps its priority until it is through."""
    steering, move, goal, narrow = agent.steering, agent.move, agent.goal, agent.boundary.narrow
    if move.must_sense and steering.target != goal.target:
        # The oldest target has right of way, so nobody waits for ever.
        steering.own_priority = -goal.since + 0.01 * jitter_of(agent)
        steering.target, steering.circling, steering.orbit = goal.target, 0.0, 0
        steering.choices = agent.given.number  # So that agents take turns at counting traffic.
    if steering.walking and not move.walking:
        steering.yielding = steering.bias = 0.0
    if move.state == Move.SHORT:  # If a way opens, it will meet another cluster.
        steering.circling = 0.0
    steering.priority_left -= 0.0 if narrow and move.progress > tuning.STALLED else dt
    steering.priority_left = 0.0 if 0 < steering.yielding <= dt else steering.priority_left
    steering.yielding, steering.walking = max(steering.yielding - dt, 0.0), move.walking
    if steering.orbit and (agent.target.motion_left or not move.walking):
        steering.orbit = 0
    steering.circling += dt * (steering.bias == tuning.ROUND_CLUSTER or steering.orbit != 0)
    is_in_corner = agent.boundary.other_gap < tuning.BY_WALL and not narrow  # Shuffling there is no progress.
    is_stopped = steering.yielding > 0 and (move.progress < tuning.STOPPED or is_in_corner)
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
        steering.hemmed_in &= not move.walking


@subkernel
def _yield_to(agent: Agent, other: Agent, away: Vector, dt: float) -> None:
    steering, seen, (way, is_walled) = agent.steering, other.presence, way_aside(agent, other.presence, away)
    if is_walled and agent.move.walking:  # Waiting would make no room, unless the wall is only a bend.
        has_failed = agent.move.stuck_time > tuning.LONG_PATIENCE
        steering.cornered += tuning.WALLED_HASTE * dt if has_failed else 1.5 * tuning.DEAD_END_TIME
    steering.direction, steering.evicted = way, seen.state >= Move.ARRIVED
    steering.hemmed_in |= agent.boundary.narrow or seen.narrow
    steering.priority, steering.yielding = seen.priority - _DEFERENCE, tuning.YIELD_TIME
    steering.priority_left = other.intent.priority_left - dt if seen.yielding else tuning.INHERIT_TIME


@subkernel
def _meet(grid: ProximityGrid, agent: Agent, other: Agent, index: int, direction: Vector, dt: float) -> None:
    """Settle against a near neighbour, join its convoy, or give way to it."""
    steering, move, seen, narrow = agent.steering, agent.move, other.presence, agent.boundary.narrow
    if move.walking and not seen.walking and (fills_goal_of(other, agent) or shares_range(other, agent)):
        if crosses_edge(agent.profile.ground, agent.body.position, seen.position):
            return  # A cluster beyond a fence is none to join.
        _join_cluster(grid, agent, other)
    is_owed_way = outranks(other, agent) and not is_firm(agent.neighbours, index)
    if not is_owed_way or other.intent.priority_left <= dt or seen.speed == 0:
        return
    agreement, away = dot(direction, seen.direction), unit(agent.body.position - seen.position)
    if agreement > 0.5 and not seen.yielding and seen.walking:
        # In the open, whole crowds would take turns to back away.
        if (narrow or seen.narrow) and seen.priority > steering.priority:
            steering.priority, steering.priority_left = seen.priority, other.intent.priority_left - dt
            steering.yielding, steering.direction = 0.0, direction
        return
    is_in_way = is_in_way_of(agent, other, agent.neighbours.gaps[index], dot(away, seen.direction), agreement)
    if is_in_way and not holds_goal_of(agent, other):
        _yield_to(agent, other, away, dt)


@subkernel
def _choose_lane(grid: ProximityGrid, agents: Agents, agent: Agent, straight: Vector) -> Vector:
    steering, move = agent.steering, agent.move
    if steering.orbit:
        overtime = steering.circling - tuning.ORBIT_LENGTH * agent.target.radius / (move.speed + 1e-9)
        steering.settles, steering.bears_off = overtime > tuning.CIRCLE_TIME, True
        inward = unit(centre_of_range(agent) - agent.body.position)  # If the rim is full, it must open.
        direction = inward if overtime > 0 else lanes.orbiting_direction(agents, agent, inward)
        return lanes.along_wall(agent.boundary, direction)
    steering.choices += 1
    if steering.choices % tuning.BIAS_EVERY == 0:
        steering.bias = lanes.bias_from_traffic(grid, agent, straight)
        offset = steering.pivot - agent.body.position  # It sees past a corner before it is round it.
        if not (steering.room and dot(offset, straight) > 0 and span(offset) < 2 * tuning.WIDEST_SWING):
            steering.pivot, steering.swing = move.steer_target, 0.0
            steering.room = (
                lanes.room_round_corner(agent) if lanes.has_company(agents, agent, straight) else 0.0
            )
    direction = unit(straight * complex(1.0, steering.bias)) if steering.bias else straight
    if steering.room and not steering.bias:
        steering.swing = lanes.swing_of(agents, agent, straight)
        direction = lanes.swinging_direction(agent, straight)
    if move.stuck_time <= tuning.PATIENCE:  # After that there is no way round, and trying is jitter.
        direction = lanes.passing_direction(agents, agent, direction)
    steering.bears_off = direction != straight
    return lanes.along_wall(agent.boundary, direction)


@subkernel
def choose_landing(grid: ProximityGrid, agents: Agents, slot: int, dt: float) -> None:
    agents.steering[slot].landing = landing_of(grid, agents, slot, dt)


@subkernel
def steer(grid: ProximityGrid, agents: Agents, agent: Agent, dt: float) -> None:
    steering, move, neighbours, speed = agent.steering, agent.move, agent.neighbours, agent.move.speed
    ahead, direction = move.steer_target - agent.body.position, 0j
    if move.walking:
        direction = _choose_lane(grid, agents, agent, unit(ahead))
    steering.direction = direction if steering.yielding == 0 else steering.direction
    for i in range(neighbours.contacts if speed > 0 else 0):
        if neighbours.gaps[i] <= tuning.CONTACT_DISTANCE:
            _meet(grid, agent, records_at(agents, neighbours.slots[i]), i, direction, dt)
    if steering.yielding == 0 and neighbours.jostled and not agent.move.is_vehicle:
        speed *= min(tuning.CRAWL + tuning.PICK_UP * max(move.progress, 0.0), 1.0)
    is_arriving = steering.yielding == 0 and move.via == agent.corners.last
    steering.speed = min(speed, span(ahead) / dt) if is_arriving else speed
