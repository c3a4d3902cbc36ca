"""Stage: the state machine of each agent's movement, its place on its path, and what neighbours see of it."""

import math

from navdemo._kernel import Ints, kernel, subkernel, subroutine
from navdemo.crowd import corridor, tuning
from navdemo.crowd.arrays import FOUND, IMMOVABLE, NO_PRIORITY, Agent, Agents, Guidance, Move, Query
from navdemo.crowd.corridor import LINK, SQUEEZE, WALK, cost_of, furthest_in_sight, point_of, remaining_of
from navdemo.crowd.cruise import course_of
from navdemo.crowd.integrate import covers_steer_target
from navdemo.crowd.profile_data import cell_under, stand_at, to_ground
from navdemo.crowd.ranges import has_range, has_sight, is_in_range
from navdemo.crowd.tiles.way import NO_NODE, ahead
from navdemo.crowd.transit import is_on_link
from navdemo.crowd.vectors import dot, span, unit
from navdemo.crowd.vehicle import is_vehicle
from navdemo.crowd.walls import can_pass
from navdemo.grid.speeds import speed_factor_at
from navdemo.search.intrinsics import prefetch, records_at


@subroutine
def _steer_for(agent: Agent, index: int) -> None:
    """Make for a node, and pass the corners before it."""
    move, profile = agent.move, agent.profile
    while move.aim < index:
        move.passed, move.aim = move.aim, move.aim + profile.leaps[move.aim]
        if profile.nodes[move.passed].onward != LINK:
            move.along += span(point_of(agent, move.aim) - point_of(agent, move.passed))
    move.via, move.steer_target, move.detour_left = index, point_of(agent, index), 0
    move.via_to_aim = span(point_of(agent, move.aim) - move.steer_target)
    move.path_cost = max(cost_of(agent, index), cost_of(agent, max(index - 1, agent.path.first)))


@subroutine
def _steer_round(agent: Agent, left: int) -> None:
    """Make for the waypoint of its detour from which `left` are left; with none, for the corridor again."""
    move = agent.move
    _steer_for(agent, agent.detour.rejoin)
    for i in range(left):
        move.via_to_aim += span(corridor.waypoint_of(agent, i) - move.steer_target)
        move.steer_target = corridor.waypoint_of(agent, i)
    move.detour_left, move.on_segment = left, False


@subkernel
def _look_round(agent: Agent) -> None:
    """On a detour, pass a waypoint once it is beside it and sees the next."""
    move, ground, here = agent.move, agent.profile.ground, agent.body.position
    radius, left = agent.params.clearance * tuning.SIGHT_CLEARANCE, move.detour_left
    after = corridor.leg_after(agent, agent.detour.rejoin, left)[0]
    distance = span(move.steer_target - here)
    is_past = dot(move.steer_target - here, after - move.steer_target) < 0
    move.look_in = min(tuning.LOOK_EVERY, distance / (2 * move.speed + 1e-9))
    is_beside = distance < (tuning.CORNER_DISTANCE if agent.neighbours.jostled else agent.params.radius)
    is_taken = move.headway < tuning.STOPPED and distance < 2 * agent.params.radius  # By one who is cornered.
    if distance < tuning.ON_POINT or ((is_beside or is_past) and can_pass(ground, here, after, radius)):
        _steer_round(agent, left - 1)
    elif is_taken or (
        move.headway < tuning.STALLED and not can_pass(ground, here, move.steer_target, radius)
    ):
        move.lost = agent.planning.needed = True  # Going back a waypoint would only repeat what deflected it.


@kernel
def take_detours(agents: Agents, slots: Ints) -> None:
    for slot in slots:
        agent = records_at(agents, slot)
        _steer_round(agent, agent.detour.count)
        agent.move.look_in, agent.move.must_sense, agent.course.time_left = tuning.LOOK_EVERY, True, 0.0
        _measure(agent)
        agent.move.least_remaining = remaining_of(agent)


@subroutine
def _look_ahead(agent: Agent) -> None:
    """Off its segment, an agent makes for the latest node that it can see. If it sees none it is lost."""
    move, nodes, ground, here = agent.move, agent.profile.nodes, agent.profile.ground, agent.body.position
    radius, horizon = agent.params.clearance * tuning.SIGHT_CLEARANCE, move.aim
    is_swerving = agent.neighbours.jostled or agent.move.is_vehicle
    move.look_in = tuning.LOOK_EVERY if is_swerving else tuning.LOOK_EVERY_ALONE
    underfoot = ground.floor[cell_under(ground, here)]
    is_near = span(move.steer_target - here) < tuning.CORNER_DISTANCE + agent.params.radius
    if move.via == move.aim < agent.corners.smoothed and nodes[move.aim].onward == WALK:
        horizon += agent.profile.leaps[move.aim] if is_near or agent.neighbours.jostled else 0
    cost = max(cost_of(agent, move.via), cost_of(agent, min(move.via + 1, horizon)), underfoot)
    berth = agent.params.clearance if agent.move.is_vehicle else radius  # A wall would take its speed.
    via = furthest_in_sight(agent, here, move.via, horizon, berth, cost)
    # It turns back rather than cross dear ground, except for a last step that only grazes it.
    cost = math.inf if is_near else max(cost, cost_of(agent, move.passed)) * tuning.DEAR_GROUND
    if via == move.via and furthest_in_sight(agent, here, via - 1, via, radius, cost) < via:
        first = move.passed + (nodes[move.passed].onward != WALK and move.passed < move.aim)
        earliest = max(agent.path.first, move.passed - tuning.BACKTRACK)
        while first > earliest and nodes[first - 1].onward == WALK:
            first -= 1
        via = corridor.nearest_node(agent, min(first, move.via), move.via)
        if not via:
            move.lost = agent.planning.needed = True
            return
        via = furthest_in_sight(agent, here, via, move.via, radius, cost)
        move.passed = min(move.passed, via)
    _steer_for(agent, via)


@subkernel
def prefetch_way(agent: Agent) -> None:
    """What `_look_ahead` reads first."""
    prefetch(agent.profile.nodes, agent.move.via)


@subkernel
def _measure(agent: Agent) -> None:
    move = agent.move
    if move.look_in <= 0 and not (move.on_segment or agent.profile.tile_by_tile or move.escape):
        if move.detour_left:
            _look_round(agent)
        elif not agent.path.straight:
            _look_ahead(agent)
    move.to_aim = span(move.steer_target - agent.body.position) + move.via_to_aim


@subkernel
def _finish(agent: Agent, on_end: bool) -> None:
    """The corridor is over: the agent is on its end, or as near as others let it come."""
    move, goal, path, target = agent.move, agent.goal, agent.path, agent.target
    move.routed = move.walking = move.squeezing = False
    move.halted, move.stuck_time = agent.profile.moves_bodies, 0.0
    move.must_sense = agent.planning.needed = True
    has_left = target.moving and path.outcome == FOUND and span(target.point - path.goal) >= tuning.ON_POINT
    has_left |= path.outcome == FOUND and not has_sight(agent)  # The map has changed on its way.
    was_away, goal.backs_off = goal.backs_off, False
    if was_away or (on_end and (has_left or not agent.corners.final or path.target != target.serial)):
        move.state = Move.RETURNING if move.state == Move.RETURNING else Move.RESTING
        return
    move.state = Move.ARRIVED if path.outcome == FOUND or move.state == Move.RETURNING else Move.SHORT
    goal.point, goal.rest = target.point if target.moving else agent.corners.end, agent.body.position
    has_own_place = (on_end or is_in_range(agent)) and target.query <= Query.ANY_OF and not target.moving
    goal.keeps_place, goal.settled = has_own_place and path.outcome == FOUND, True
    move.gaze = target.facing if target.facing else move.gaze


@subkernel
def _show(agent: Agent) -> None:
    presence, move, steering, speed = agent.presence, agent.move, agent.steering, agent.move.speed
    presence.position, presence.radius, presence.speed = agent.body.position, agent.params.radius, speed
    presence.state, presence.walking, presence.progress = move.state, move.walking, move.progress
    is_fixed = speed == 0 or move.escape or move.held or (agent.params.mass == IMMOVABLE and not move.walking)
    presence.awake = move.awake
    presence.movable = move.awake and not is_fixed
    presence.mass = agent.params.mass
    is_driven = move.walking == steering.walking  # If not, it has started or stopped since it last steered.
    presence.yielding, presence.narrow = is_driven and steering.yielding > 0, agent.boundary.narrow
    presence.velocity, presence.direction = agent.body.velocity * is_driven, steering.direction * is_driven
    presence.priority = steering.priority if is_driven else NO_PRIORITY
    agent.intent.priority_left, agent.intent.swing = steering.priority_left, steering.swing
    presence.must_sense, presence.calm = move.must_sense, move.calm > 0
    if is_on_link(agent):
        presence.state, presence.movable = Move.ON_LINK, False


@subkernel
def _set_speed(agent: Agent) -> None:
    profile = agent.profile
    factor = speed_factor_at(profile.speeds, cell_under(profile.ground, agent.body.position))
    agent.move.speed = agent.params.speed * agent.target.pace * factor


@subkernel
def wake(agent: Agent) -> None:
    agent.move.awake = agent.move.must_sense = True
    agent.move.calm = min(agent.move.calm, tuning.DOZE_TIME)
    _show(agent)


@subkernel
def _next_state(agent: Agent) -> int:
    """The transitions that planning causes. Those at the end of a corridor are in `_finish`."""
    move, goal, corners, state = agent.move, agent.goal, agent.corners, agent.move.state
    if agent.target.satisfied and not (corridor.must_finish_step(agent.profile) and move.routed):
        return Move.ARRIVED.value
    if state == Move.RETURNING:
        return Move.RETURNING.value if goal.keeps_place else Move.ARRIVED.value
    if state == Move.ARRIVED and (goal.settled or not agent.target.moving):
        return Move.ARRIVED.value
    if state == Move.SHORT and not (corners.laid or corners.dropped):
        return Move.SHORT.value
    return Move.WALKING.value if move.routed else Move.RESTING.value


@subkernel
def _take_up_target(agent: Agent, clock: float) -> None:
    move, goal, target = agent.move, agent.goal, agent.target
    if goal.target != target.serial:
        goal.target, goal.since, goal.evictions, goal.keeps_place = target.serial, clock, 0, False
        move.state, goal.settled, goal.backs_off = Move.RESTING, False, False
        move.headway = move.headway if move.routed else 1.0
        move.stuck_time, move.progress = (move.stuck_time, move.progress) if move.routed else (0.0, 1.0)
    has_failed, is_moved = agent.corners.dropped and not agent.path.last, agent.params.is_placed
    goal.keeps_place &= not (has_failed or (is_moved and agent.profile.moves_bodies))
    drift, distance = span(target.point - goal.point), span(target.point - agent.body.position)
    goal.settled &= drift <= tuning.TARGET_DRIFT * distance and not agent.body.changed_cell
    if target.satisfied and not goal.settled:
        goal.point, move.stuck_time = target.point, 0.0


@subkernel
def _take_up_gaze(agent: Agent) -> None:
    """It keeps a gaze until it sets off, so that it turns back after making way."""
    move = agent.move
    if agent.params.has_new_gaze:
        offset = to_ground(agent.profile, agent.given.gaze) - agent.body.position
        move.gaze = unit(offset) if span(offset) > 1e-9 else move.gaze
    if move.state == Move.WALKING:
        move.gaze = 0j


@kernel
def take_up(agents: Agents, slots: Ints, clock: float, frame: int) -> None:
    """Act on the news from the planning stages."""
    for slot in slots:
        agent = records_at(agents, slot)
        move, corners, target, was_walking = agent.move, agent.corners, agent.target, agent.move.walking
        has_news = agent.goal.target != target.serial or corners.laid or agent.params.has_new_traits
        _take_up_target(agent, clock)
        move.planned_in, move.lost, move.escape = frame, False, agent.validity.escape
        agent.course.time_left = 0.0
        move.held, move.is_vehicle = agent.validity.held, is_vehicle(agent.params)
        move.looks_far = agent.given.in_sight and target.radius > tuning.SIGHT_RANGE
        move.has_range, move.is_guided = has_range(agent), target.guidance != Guidance.SEARCH
        _set_speed(agent)
        move.disturbed, move.calm = (True, 0.0) if agent.validity.disturbed else (move.disturbed, move.calm)
        if agent.params.is_placed:
            move.on_segment, move.look_in = False, 0.0 if agents.profile.moves_bodies else move.look_in
        if corners.laid:
            move.passed, move.aim = corners.passed, corners.first
            move.along, move.on_segment = 0.0, corners.on_segment
            _steer_for(agent, corners.first)
        move.routed = corners.laid or (move.routed and not corners.dropped)
        move.state = _next_state(agent)
        move.routed &= move.state != Move.ARRIVED or target.moving  # A follower keeps its path for later.
        move.walking = move.routed and move.state != Move.ARRIVED
        move.halted |= was_walking and not move.walking
        is_on_its_way = move.walking and move.on_segment and move.passed < move.aim
        move.squeezing = is_on_its_way and agents.profile.nodes[move.passed].onward == SQUEEZE
        _take_up_gaze(agent)
        is_guided = target.guidance == Guidance.STRAIGHT and move.routed
        if is_guided:
            move.steer_target, move.via_to_aim, move.on_segment = corners.end, target.beyond, False
            move.path_cost = agents.profile.ground.floor[cell_under(agents.profile.ground, corners.end)]
        if move.routed:
            _measure(agent)
        if corners.laid:  # One that gets a new path in every frame is not stuck.
            move.least_remaining = remaining_of(agent) + move.gain * was_walking
        agent.planning.needed = agent.validity.has_news or target.moving or move.lost or corners.dropped
        if has_news or move.walking != was_walking or agent.validity.disturbed:
            wake(agent)
        _show(agent)


@subkernel
def _measure_headway(agent: Agent, time: float) -> None:
    move = agent.move
    _measure(agent)
    move.stuck_time += time
    if remaining_of(agent) < move.least_remaining - tuning.HEADWAY * min(move.speed, 1.0):
        move.least_remaining, move.stuck_time = remaining_of(agent), 0.0
    move.least_remaining = max(move.least_remaining, remaining_of(agent) - 2 * tuning.HEADWAY)
    move.gain = move.least_remaining - remaining_of(agent)


@subkernel
def _pass_reached(agent: Agent) -> None:
    move, reached = agent.move, agent.predicted.reached
    if 0 < reached < agent.corners.last:
        _steer_for(agent, reached)
        _steer_for(agent, reached + (agent.profile.leaps[reached] if reached == move.aim else 1))
        move.must_sense, move.look_in = True, 0.0


@subkernel
def _may_stop_early(agent: Agent) -> bool:
    """Whether to stop as soon as it is in range, and not at its path's end."""
    move = agent.move
    return bool(move.has_range and (agent.neighbours.jostled or agent.steering.orbit != 0 or move.looks_far))


@subkernel
def _walk_on(agent: Agent, dt: float) -> None:
    move, reached, last = agent.move, agent.predicted.reached, agent.corners.last
    if reached == last or (move.via == last and move.progress < 0.5 and covers_steer_target(agent)):
        _finish(agent, True)
    elif agent.steering.settles or (_may_stop_early(agent) and is_in_range(agent)):
        _finish(agent, False)
    else:
        is_turning = agent.predicted.heading != 0 and not agent.neighbours.contacts  # Or gathering speed.
        is_turning = is_turning and agent.body.velocity == agent.predicted.velocity
        is_next = agent.profile.has_links and agent.transit.wants != 0
        move.look_in -= dt
        _measure_headway(agent, 0.0 if is_turning or is_next else dt)


@subkernel
def _rest(agent: Agent, dt: float) -> None:
    """Fall asleep, or go back to the goal off which it was shoved."""
    move, goal, steering, here = agent.move, agent.goal, agent.steering, agent.body.position
    move.calm = 0.0 if agent.body.step or steering.yielding > 0 else move.calm + dt
    move.awake = move.calm <= tuning.SLEEP_TIME + dt or (move.gaze != 0 and agent.body.heading != move.gaze)
    fell_short = span(goal.rest - goal.point) > tuning.RETURN_DISTANCE
    place = goal.point if goal.evictions < tuning.MOST_RETRIES else goal.rest
    is_far = span(place - here) > tuning.RETURN_DISTANCE
    is_nudged = move.has_range and not is_far and here != goal.rest  # The edge of a range has no leeway.
    is_off = move.calm >= tuning.RETURN_TIME and (is_far or is_nudged) and not is_in_range(agent)
    if move.state == Move.ARRIVED and goal.keeps_place and (is_off or steering.insists):
        is_evicted = steering.evicted or steering.insists
        goal.evictions = goal.evictions + 1 if is_evicted or fell_short or is_nudged else 0
        goal.keeps_place = agent.planning.needed = goal.evictions < tuning.MOST_EVICTIONS
        is_out_of_order = is_evicted and steering.hemmed_in and goal.evictions > 1
        goal.backs_off = goal.keeps_place and is_out_of_order and not has_range(agent)
        move.state = Move.RETURNING if goal.keeps_place else Move.ARRIVED


@subkernel
def advance(agent: Agent, frame: int, dt: float) -> None:
    """Take in how a step went."""
    move, predicted, profile, speed = agent.move, agent.predicted, agent.profile, agent.move.speed
    course, time = agent.course, dt + agent.course.held
    move.must_sense, move.halted, move.stepped_in = False, False, frame
    move.squeezing = predicted.squeezing
    if predicted.escaped:
        move.escape, agent.planning.needed = 0, True
    move.disturbed &= speed == 0 or move.escape != 0
    kept_to_it = predicted.on_segment and profile.moves_bodies and not agent.body.deflected
    move.on_segment = kept_to_it or move.squeezing
    if profile.avoidance and speed > 0:
        direction = agent.steering.direction
        # A vehicle that is gathering speed is not held up.
        possible = max(span(predicted.velocity), tuning.STOPPED * speed) if predicted.heading else speed
        made_good = dot(agent.body.step, direction) / (possible * dt) if direction else 1.0
        way = unit(move.steer_target - predicted.start)
        headway = dot(agent.body.step, way) / (speed * dt) if move.walking else 1.0
        move.headway += (headway - move.headway) * min(time * (1 / tuning.HEADWAY_MEMORY), 1.0)
        move.progress += (made_good - move.progress) * min(time * (1 / tuning.PROGRESS_MEMORY), 1.0)
    if move.walking:
        _pass_reached(agent)
    if is_on_link(agent):
        move.calm, move.progress, move.headway, move.must_sense = 0.0, 1.0, 1.0, True
        move.to_aim = span(move.steer_target - agent.body.position) + move.via_to_aim
    elif move.walking:
        move.calm = 0.0
        _walk_on(agent, time)
    else:
        _rest(agent, dt)
    if len(profile.speeds.factors):
        _set_speed(agent)
    (course.velocity, course.time_left), course.held = course_of(agent), 0.0
    if profile.avoidance:
        _show(agent)


@subkernel
def cruise(agent: Agent, frame: int, dt: float) -> None:
    """All of `advance` that cannot wait, for one that `is_cruising`."""
    move, course, here = agent.move, agent.course, agent.body.position
    move.stepped_in, move.to_aim = frame, span(move.steer_target - here) + move.via_to_aim
    course.time_left -= dt
    if agent.profile.avoidance:
        course.held, agent.presence.position = course.held + dt, here


@subkernel
def advance_on_tiles(agent: Agent, frame: int, dt: float) -> None:
    """Like `advance`. Going back to its place after making way is part of `tiles`."""
    move, tile = agent.move, agent.tile
    move.halted, move.stepped_in, move.awake = (
        False,
        frame,
        move.walking or tile.walked > 0 or is_on_link(agent),
    )
    if tile.is_lost or (move.escape and corridor.held_node(agent)):
        move.lost, move.escape, agent.planning.needed = tile.is_lost, 0, True
    if len(agent.profile.speeds.factors):
        _set_speed(agent)
    if not move.walking:
        return
    if tile.path == agent.corners.path and tile.node != NO_NODE:
        is_at_end = tile.progress == 1 and tile.followed == tile.node and ahead(agent, 0) == NO_NODE
        if is_at_end or tile.settles or (tile.progress == 1 and move.looks_far and is_in_range(agent)):
            _finish(agent, is_at_end)
            return
        _steer_for(agent, max(min(tile.via, agent.corners.last), move.via))
        centre = stand_at(agent.profile, tile.node)
        move.via_to_aim, move.steer_target = max(span(move.steer_target - centre), tile.trail_length), centre
    _measure_headway(agent, 0.0 if is_on_link(agent) else dt)
