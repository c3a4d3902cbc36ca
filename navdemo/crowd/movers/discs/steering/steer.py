"""Stage: the way that an agent prefers, with what geometry does not settle: lanes and right of way."""

import math

from navdemo._kernel import subkernel
from navdemo._kernel.vectors import Vector, dot, norm, unit
from navdemo.crowd.agents.bins import bin_at
from navdemo.crowd.agents.filters import jitter_of
from navdemo.crowd.agents.records import IMMOVABLE, Agents
from navdemo.crowd.agents.tuning import LONG_PATIENCE, PASSAGE_PRIORITY, TOUCHING, UNYIELDING
from navdemo.crowd.following.records import RightOfWay, Trip
from navdemo.crowd.following.tuning import RETURN_TIME, STALLED, STOPPED
from navdemo.crowd.movers.discs import tuning
from navdemo.crowd.movers.discs.boundary import along_wall
from navdemo.crowd.movers.discs.proximity import ProximityGrid
from navdemo.crowd.movers.discs.records import (
    FAR,
    NO_PRIORITY,
    Avoider,
    Steering,
    gap_between,
    is_firm,
    is_opposed,
)
from navdemo.crowd.movers.discs.steering.bearing import (
    bias_from_traffic,
    has_company,
    orbiting_direction,
    passing_direction,
    room_round_corner,
    swing_of,
    swinging_direction,
)
from navdemo.crowd.movers.discs.steering.right_of_way import (
    barred_by,
    fills_goal_of,
    has_way,
    holds_goal_of,
    is_in_way_of,
    must_change_places,
    outranks,
    outweighs,
    shares_range,
    way_aside,
    wedges,
)
from navdemo.grid.walls.sweep import crosses_edge

_DEFERENCE = 1e-7  # A priority inherited by yielding is this much less than the original.


@subkernel
def _join_cluster(grid: ProximityGrid, agent: Avoider, other: Avoider) -> None:
    """Settle if this is as near as the cluster's size allows. If not, there is a hollow further round."""
    steering = agent.steering
    intent = agent.intent
    end = agent.corridor.end
    rim = math.sqrt(grid.traffic[bin_at(grid.bins, end)].cluster / tuning.PACKING) + 2 * agent.traits.radius
    time_tried = max(steering.circling, intent.stuck_time if agent.boundary.gap < FAR else 0.0)
    radii = agent.traits.radius + other.traits.radius
    distance = norm(end - agent.body.position)
    has_held = other.intent.calm >= RETURN_TIME or intent.state == Trip.RETURNING  # Or they would take turns.
    is_beside = distance < radii + 2 * TOUCHING and has_held
    if agent.destination.vacancy:  # It has been taken meanwhile.
        steering.settles = True
    elif intent.has_range or (
        agent.destination.moving and agent.destination.radius > rim - 2 * agent.traits.radius
    ):
        side = dot(agent.body.position - end, (agent.destination.centre - end) * 1j)
        if not outweighs(agent, other):  # It has a whole range to find room in.
            steering.orbit = steering.orbit or (1 if side > 0 else -1)
    elif is_beside or distance < rim or time_tried > tuning.CIRCLE_TIME:
        is_hindered = intent.progress < STALLED or steering.bias == tuning.ROUND_CLUSTER
        steering.settles |= is_beside or is_hindered
    elif intent.progress < STALLED or intent.stuck_time > tuning.STUCK_PATIENCE / 2:
        steering.bias = tuning.ROUND_CLUSTER


@subkernel
def _age_priority(agent: Avoider, dt: float) -> None:
    """Let inherited priority and yielding run out. A convoy keeps its priority until it is through."""
    steering = agent.steering
    intent = agent.intent
    destination = agent.destination
    narrow = agent.boundary.narrow
    has_new_target = steering.target != destination.target
    if has_new_target:
        steering.circling = 0.0
        steering.orbit = 0
    if has_new_target and not (destination.is_tracking and steering.target):
        # The oldest target has right of way, so nobody waits for ever.
        steering.own_priority = -destination.since + tuning.TIE_BREAK * jitter_of(agent)
        steering.own_priority -= tuning.FOLLOWERS_DEFER * destination.moving
        steering.survey_in = tuning.SURVEY_EVERY * jitter_of(agent)  # So that agents take turns.
    steering.target = destination.target
    if (steering.walking and not intent.walking) or intent.conduct:
        steering.yield_time = steering.bias = 0.0
    if intent.state == Trip.SHORT:  # If a way opens, it will meet another cluster.
        steering.circling = 0.0
    steering.priority_left -= 0.0 if narrow and intent.progress > STALLED else dt
    steering.priority_left = 0.0 if 0 < steering.yield_time <= dt else steering.priority_left
    steering.yield_time = max(steering.yield_time - dt, 0.0)
    steering.walking = intent.walking
    if steering.orbit and (destination.is_in_motion or not intent.walking):
        steering.orbit = 0
    steering.circling += dt * (steering.bias == tuning.ROUND_CLUSTER or steering.orbit != 0)
    is_in_corner = agent.boundary.other_gap < tuning.BY_WALL and not narrow  # Shuffling there is no progress.
    is_cornered = steering.yield_time > 0 and (intent.progress < STOPPED or is_in_corner)
    steering.cornered = (
        steering.cornered + dt if is_cornered else max(steering.cornered - tuning.RELIEF * dt, 0.0)
    )
    steering.insists = steering.cornered > tuning.DEAD_END_TIME
    steering.settles = False
    if steering.insists:
        steering.own_priority = steering.priority + 1
        steering.yield_time = 0.0
        steering.cornered = 0.0
    own = (
        steering.own_priority + PASSAGE_PRIORITY * narrow + UNYIELDING * intent.conduct
        if intent.walking
        else NO_PRIORITY
    )
    own -= tuning.BARRED_DEFER * (steering.barred > 0)
    has_lapsed = steering.priority_left <= 0 or steering.priority <= own or not intent.walking
    if steering.yield_time == 0 and has_lapsed:
        steering.priority = own
        steering.priority_left = tuning.INHERIT_TIME
        steering.was_passed &= not intent.walking
        steering.hemmed_in &= not intent.walking


@subkernel
def _trails_one_at_rest(other: Avoider) -> bool:
    return bool(other.destination.moving and not other.destination.is_in_motion)


@subkernel
def _yield_to(agent: Avoider, other: Avoider, away: Vector, age: float, dt: float) -> None:
    steering = agent.steering
    seen = other.presence
    way, is_walled = way_aside(agent, other.presence, away)
    if is_walled and agent.intent.walking:  # Waiting would make no room, unless the wall is only a bend.
        has_failed = agent.intent.stuck_time > LONG_PATIENCE
        steering.cornered += (
            tuning.WALLED_HASTE * age if has_failed else tuning.AT_ONCE * tuning.DEAD_END_TIME
        )
    steering.direction = way
    steering.quarry = other.signal.quarry
    steering.priority = other.signal.priority - _DEFERENCE
    steering.yield_time = tuning.YIELD_TIME
    steering.priority_left = other.signal.priority_left - dt if seen.gives_way else tuning.INHERIT_TIME


@subkernel
def _meet(
    grid: ProximityGrid, agent: Avoider, other: Avoider, index: int, direction: Vector, age: float, dt: float
) -> None:
    """Settle against a near neighbour, join its convoy, or give way to it."""
    steering = agent.steering
    intent = agent.intent
    seen = other.presence
    narrow = agent.boundary.narrow
    if intent.walking and not seen.walking and (fills_goal_of(other, agent) or shares_range(other, agent)):
        if crosses_edge(agent.profile.ground, agent.body.position, seen.position):
            return  # A cluster beyond a fence is none to join.
        _join_cluster(grid, agent, other)
    if seen.walking and not intent.walking:
        is_on_errand = other.intent.state == Trip.WALKING and not _trails_one_at_rest(other)
        steering.was_passed |= is_on_errand
        steering.hemmed_in |= (narrow or seen.narrow) and must_change_places(other, agent)
    steering.was_passed |= seen.is_driven
    away = unit(agent.body.position - seen.position)
    is_loose = agent.presence.movable and not (intent.walking or is_opposed(agent.neighbours, index))
    is_loose &= not (other.traits.is_paused and outweighs(agent, other))  # A push stops at it.
    ploughs_on = seen.is_driven or (seen.walking and outweighs(other, agent))  # It hardly dodges.
    if ploughs_on and is_loose and dot(away, seen.direction) > tuning.DEAD_AHEAD:
        steering.direction = way_aside(agent, seen, away)[0]
        steering.quarry = other.signal.quarry
        steering.yield_time = tuning.YIELD_TIME
    is_owed_way = outranks(other, agent) and not is_firm(agent.neighbours, index)
    if not is_owed_way or other.signal.priority_left <= dt or seen.speed == 0:
        return
    agreement = dot(direction, seen.direction)
    if agreement > tuning.SAME_WAY and seen.walking and not (seen.gives_way or wedges(agent, other)):
        frees_wedge = steering.yield_time > 0 and intent.stuck_time > LONG_PATIENCE
        # In the open, whole crowds would take turns to back away.
        if (narrow or seen.narrow) and other.signal.priority > steering.priority and not frees_wedge:
            steering.priority = other.signal.priority
            steering.priority_left = other.signal.priority_left - dt
            steering.yield_time = 0.0
            steering.direction = direction
        return
    gap = gap_between(agent.presence, seen)
    is_in_way = is_in_way_of(agent, other, gap, dot(away, seen.direction), agreement)
    if is_in_way and not holds_goal_of(agent, other):
        _yield_to(agent, other, away, age, dt)


@subkernel
def _survey(grid: ProximityGrid, agents: Agents[Avoider], agent: Avoider, straight: Vector) -> None:
    """Look further than its neighbours: for oncoming traffic, and for room round its corner."""
    steering = agent.steering
    steering.survey_in = tuning.SURVEY_EVERY
    steering.bias = bias_from_traffic(grid, agent, straight)
    offset = steering.pivot - agent.body.position  # It sees past a corner before it is round it.
    if not (steering.room and dot(offset, straight) > 0 and norm(offset) < 2 * tuning.WIDEST_SWING):
        steering.pivot = agent.intent.steer_target
        steering.swing = 0.0
        steering.room = room_round_corner(agent) if has_company(agents, agent, straight) else 0.0


@subkernel
def _orbit(agents: Agents[Avoider], agent: Avoider, inward: Vector, straight: Vector) -> Vector:
    """At a wall it tries the other side. With both shut it keeps to its route."""
    for side in agent.steering.orbit + 0, -agent.steering.orbit:
        way = orbiting_direction(agents, agent, inward, side)
        if has_way(agent, way):
            agent.steering.orbit = side
            return way
    return straight


@subkernel
def _choose_lane(grid: ProximityGrid, agents: Agents[Avoider], agent: Avoider, straight: Vector) -> Vector:
    steering = agent.steering
    intent = agent.intent
    if steering.orbit:
        overtime = steering.circling - tuning.ORBIT_LENGTH * agent.destination.radius / (intent.speed + 1e-9)
        steering.settles = overtime > tuning.CIRCLE_TIME
        inward = unit(agent.destination.centre - agent.body.position)  # If the rim is full, it must open.
        return inward if overtime > 0 else _orbit(agents, agent, inward, straight)
    if steering.survey_in <= 0 and agent.traits.mass < IMMOVABLE:
        _survey(grid, agents, agent, straight)
    direction = unit(straight * complex(1.0, steering.bias)) if steering.bias else straight
    if steering.room and not steering.bias and intent.progress > tuning.FLOWING:
        steering.swing = swing_of(agents, agent, straight)
        direction = swinging_direction(agent, straight)
    if intent.stuck_time <= tuning.STUCK_PATIENCE:  # After that there is no way round, and trying is jitter.
        direction = passing_direction(agents, agent, direction)
    return direction


@subkernel
def steer(grid: ProximityGrid, agents: Agents[Avoider], agent: Avoider, age: float, dt: float) -> None:
    """It last did so `age` seconds ago."""
    steering = agent.steering
    intent = agent.intent
    surroundings = agent.surroundings
    me = agent.presence
    _age_priority(agent, age)
    steering.survey_in = max(steering.survey_in - age, 0.0)
    straight = unit(intent.steer_target - agent.body.position) * intent.walking
    direction = (
        _choose_lane(grid, agents, agent, straight) if intent.walking and not intent.conduct else straight
    )
    steering.bearing = direction * straight.conjugate() - 1 if direction != straight and straight else 0j
    direction = along_wall(agent.boundary, direction)
    surroundings.contacts = surroundings.walkers = 0
    surroundings.jostled = False
    steering.barred = 0.0
    for i in range(agent.neighbours.contacts):
        other = agents[agent.neighbours.slots[i]]
        gap = gap_between(me, other.presence)
        if (
            gap <= tuning.CONTACT_DISTANCE + (me.speed + other.presence.speed) * dt
            and not other.presence.is_absent
        ):
            surroundings.contacts += 1
            surroundings.walkers += other.presence.walking
            surroundings.jostled |= gap < TOUCHING + tuning.JOSTLE * me.radius
            if gap <= tuning.CONTACT_DISTANCE and intent.speed > 0 and not intent.conduct:
                steering.barred = max(steering.barred, barred_by(agent, other, i))
                _meet(grid, agent, other, i, direction, age, dt)
    surroundings.is_by_wall = agent.boundary.gap < tuning.BY_WALL
    surroundings.right_of_way = _right_of_way(steering)


@subkernel
def _right_of_way(steering: Steering) -> RightOfWay:
    if steering.insists:
        return RightOfWay.INSISTING
    return RightOfWay.GIVING_WAY if steering.yield_time > 0 else RightOfWay.KEEPING_WAY
