"""Stage: take in a step's motion. This alone decides that a corridor is over, for every mover alike."""

import enum

from navdemo._kernel import subkernel
from navdemo._kernel.vectors import Vector, norm
from navdemo.crowd.agents.placing import is_put_elsewhere
from navdemo.crowd.agents.profile_data import has_gravity, stand_at
from navdemo.crowd.agents.records import Relation
from navdemo.crowd.following import tuning
from navdemo.crowd.following.corridor import covers_steer_target, remaining_of
from navdemo.crowd.following.intents import set_speed
from navdemo.crowd.following.links import is_on_link, is_queued
from navdemo.crowd.following.ranges import cells_from_goal, has_sight, is_far_enough, is_in_range
from navdemo.crowd.following.records import Conduct, Follower, Footing, Motion, RightOfWay, Trip
from navdemo.crowd.following.waypoints import measure, steer_for
from navdemo.crowd.planning.records import FOUND


class Ending(enum.IntEnum):
    NONE, ARRIVAL, FAILURE = range(3)


@subkernel
def ending_of(agent: Follower) -> Ending:
    """How its target has gone. One with no query fails at once, if it reports failure at all."""
    target = agent.target
    path = agent.path
    if target.relation == Relation.NONE:
        return Ending.FAILURE if target.reports_failure else Ending.NONE
    if agent.destination.target == target.serial and agent.intent.state >= Trip.ARRIVED:
        return Ending.FAILURE if agent.intent.state == Trip.SHORT else Ending.ARRIVAL
    return Ending.FAILURE if path.target == target.serial and not path.last else Ending.NONE


@subkernel
def _finish(agent: Follower, on_end: bool) -> None:
    """The corridor is over: the agent is on its end, or as near as others let it come."""
    intent = agent.intent
    destination = agent.destination
    path = agent.path
    target = agent.target
    intent.routed = intent.walking = intent.squeezing = False
    intent.halted = agent.profile.moves_bodies and not (target.is_tracking or target.motion_left)
    intent.stuck_time = 0.0
    intent.has_changed = agent.visit.is_due = True
    has_left = target.moving and path.outcome == FOUND and norm(target.point - path.goal) >= tuning.ON_POINT
    # The map has changed on its way.
    has_left |= path.outcome == FOUND and not has_sight(agent, agent.body.position)
    was_away = destination.backs_off
    has_moved_up = destination.vacancy != 0
    destination.backs_off = False
    destination.vacancy = 0j
    is_unfinished = path.target != target.serial or (on_end and (has_left or not agent.corridor.final))
    if was_away or (is_unfinished and not has_moved_up):
        intent.state = Trip.RETURNING if intent.state == Trip.RETURNING else Trip.RESTING
        return
    intent.state = Trip.ARRIVED if path.outcome == FOUND or intent.state == Trip.RETURNING else Trip.SHORT
    is_second_best = has_moved_up and norm(agent.corridor.end - destination.point) > tuning.ON_POINT
    if not is_second_best or is_in_range(agent):
        destination.point = target.point if target.moving else agent.corridor.end
    destination.rest = agent.body.position
    has_own_place = (on_end and not is_second_best) or is_in_range(agent)
    is_fixed = target.relation <= Relation.ANY_OF and not target.moving
    destination.keeps_place = has_own_place and is_fixed and path.outcome == FOUND
    destination.settled = True
    intent.gaze = target.facing if target.facing else intent.gaze


@subkernel
def _measure_headway(agent: Follower, time: float) -> None:
    """`stuck_time` soon forgets a setback, for steering's sake. To and fro is futile all the same."""
    intent = agent.intent
    measure(agent)
    intent.measured_at = agent.body.position
    most = tuning.LONGEST_SETBACK
    if is_put_elsewhere(agent):
        speed = agent.traits.speed if agent.traits.speed else 1.0  # It has none while a push lasts.
        most = min(max(intent.setback, tuning.KNOCK_TIME * speed), most)
    intent.setback += remaining_of(agent) - (intent.least_remaining - intent.gain)
    intent.setback = min(intent.setback, most)
    intent.futile_time += time
    if intent.setback < -tuning.HEADWAY * (min(intent.speed, 1.0) if intent.speed else 1.0):
        intent.setback = intent.futile_time = 0.0
    intent.stuck_time += 0.0 if is_queued(agent) else time
    if remaining_of(agent) < intent.least_remaining - tuning.HEADWAY * min(intent.speed, 1.0):
        intent.least_remaining = remaining_of(agent)
        intent.stuck_time = 0.0
    intent.least_remaining = max(intent.least_remaining, remaining_of(agent) - 2 * tuning.HEADWAY)
    intent.gain = intent.least_remaining - remaining_of(agent)
    is_place_moving = agent.target.takes_place and norm(agent.target.leader_velocity * 1.0) > tuning.HEADWAY
    if is_place_moving and intent.headway > tuning.PRESSED:
        intent.stuck_time = intent.futile_time = intent.setback = 0.0  # It keeps up with that.


@subkernel
def _pass_reached(agent: Follower, motion: Motion) -> None:
    intent = agent.intent
    reached = motion.reached
    if motion.rejoins:
        index = max(min(motion.rejoins, agent.corridor.last), intent.waypoint)
        centre = stand_at(agent.profile, agent.surroundings.node)
        if index != intent.waypoint or centre != intent.steer_target or motion.steps_away:
            steer_for(agent, index)
            intent.waypoint_to_corner = max(norm(intent.steer_target - centre), motion.steps_away)
            intent.steer_target = centre
    elif 0 < reached < agent.corridor.last:
        steer_for(agent, reached)
        steer_for(agent, reached + (agent.profile.segment_nodes[reached] if reached == intent.corner else 1))
        intent.has_changed = True
        intent.look_in = 0.0


@subkernel
def _has_moved_up(agent: Follower) -> bool:
    """Whether it has pushed in as far as its vacancy lies, and so moved others up, or can get no further."""
    vacancy = agent.destination.vacancy * 1.0
    if agent.destination.backs_off or not (vacancy and agent.surroundings.jostled):
        return False
    is_as_near = cells_from_goal(agent, agent.body.position) <= cells_from_goal(agent, vacancy)
    return is_as_near or agent.intent.futile_time > tuning.MOVE_UP_PATIENCE


@subkernel
def _gives_up_stroll(agent: Follower) -> bool:
    """Any other place will do as well. Only a disc can stop in mid-stride."""
    is_barred = agent.target.relation == Relation.NEAR and agent.intent.futile_time > tuning.STROLL_PATIENCE
    return is_barred and (agent.profile.is_solid or not agent.body.velocity)


@subkernel
def _walk_on(agent: Follower, motion: Motion, time: float) -> None:
    intent = agent.intent
    last = agent.corridor.last
    is_pressed_onto_end = (
        intent.waypoint == last and intent.progress < tuning.PRESSED and covers_steer_target(agent)
    )
    if is_pressed_onto_end and intent.has_range and intent.futile_time < tuning.HELD_OFF:
        is_pressed_onto_end = is_in_range(agent)
    is_free = intent.conduct == Conduct.FREE
    stops_in_range = (motion.may_stop or agent.target.is_tracking) and is_in_range(agent)
    stops_in_range |= agent.target.is_tracking and agent.path.straight and is_far_enough(agent)
    may_stop = motion.has_settled or _has_moved_up(agent) or stops_in_range or _gives_up_stroll(agent)
    if motion.reached == last or (is_pressed_onto_end and is_free):
        _finish(agent, True)
        intent.calm = motion.time_left
    elif may_stop and is_free:
        _finish(agent, False)
    else:
        intent.look_in -= time
        _measure_headway(agent, 0.0 if motion.is_manoeuvring or agent.traits.is_paused else time)


@subkernel
def _rest(agent: Follower, motion: Motion, time: float) -> None:
    """Fall asleep, go back to the goal off which it was shoved, or move up towards one that was taken."""
    intent = agent.intent
    destination = agent.destination
    here = agent.body.position
    right_of_way = agent.surroundings.right_of_way
    intent.calm = 0.0 if agent.body.step or right_of_way != RightOfWay.KEEPING_WAY else intent.calm + time
    is_turning = intent.gaze != 0 and agent.body.heading != intent.gaze
    intent.awake = intent.calm <= tuning.SLEEP_TIME + time or is_turning

    fell_short = norm(destination.rest - destination.point) > tuning.RETURN_DISTANCE
    is_far = norm(destination.point - here) > tuning.RETURN_DISTANCE
    is_nudged = intent.has_range and not is_far and here != destination.rest  # A range's edge has no leeway.
    is_off = intent.calm >= tuning.RETURN_TIME and (is_far or is_nudged) and not is_in_range(agent)
    insists = right_of_way == RightOfWay.INSISTING
    if intent.state == Trip.ARRIVED and destination.keeps_place and (is_off or insists):
        is_evicted = motion.is_evicted or insists
        destination.evictions = destination.evictions + 1 if is_evicted or fell_short or is_nudged else 0
        is_as_before = norm(here - destination.rest) < agent.traits.radius
        is_hopeless = intent.has_range or (fell_short and is_as_before and not is_evicted)
        most = tuning.MOST_RETRIES if is_hopeless else tuning.MOST_EVICTIONS
        destination.keeps_place = agent.visit.is_due = destination.evictions < most
        is_out_of_order = is_evicted and motion.vacancy != 0
        destination.backs_off = destination.keeps_place and is_out_of_order and not intent.has_range
        destination.vacancy = motion.vacancy * destination.backs_off
        intent.state = Trip.RETURNING if destination.keeps_place else Trip.ARRIVED
    elif intent.state == Trip.ARRIVED and motion.vacancy and not destination.keeps_place:
        destination.vacancy = motion.vacancy
        intent.setback = intent.futile_time = 0.0
        intent.state = Trip.RETURNING
        agent.visit.is_due = True


@subkernel
def _set_out_again(agent: Follower, place: Vector) -> None:
    """For its goal or another place. A follower gets a new route, and any other stays ARRIVED meanwhile."""
    agent.destination.settled = False
    agent.visit.is_due = True
    if not agent.target.moving:
        agent.destination.keeps_place = place == agent.corridor.end
        agent.destination.vacancy = 0j if agent.destination.keeps_place else place
        agent.intent.state = Trip.RETURNING


@subkernel
def advance(agent: Follower, motion: Motion, frame: int, dt: float, coasted: float) -> None:
    """The mover calls this after each step of an agent, or else `coast`, as it has for `coasted` seconds."""
    intent = agent.intent
    time = dt + coasted
    intent.has_changed = False
    intent.halted = False
    intent.stepped_in = frame
    intent.squeezing = motion.squeezing
    intent.on_segment = motion.on_segment
    if motion.has_escaped or motion.is_lost:
        intent.footing = Footing.CLEAR
        intent.escape = 0
        intent.lost |= motion.is_lost
        agent.visit.is_due = True
    if motion.has_escaped and agent.surroundings.node and intent.state == Trip.ARRIVED:
        intent.state = Trip.RETURNING  # Its mover holds another node for it now.
    intent.disturbed &= intent.speed == 0 or intent.footing == Footing.ESCAPING
    if intent.speed > 0:
        intent.headway += (motion.headway - intent.headway) * min(time * (1 / tuning.HEADWAY_MEMORY), 1.0)
        intent.progress += (motion.made_good - intent.progress) * min(
            time * (1 / tuning.PROGRESS_MEMORY), 1.0
        )
    if intent.walking:
        _pass_reached(agent, motion)

    if is_on_link(agent):
        intent.calm = 0.0
        intent.progress = intent.headway = 1.0
        intent.has_changed = True
        coast(agent, frame)
    elif intent.walking:
        intent.calm = 0.0
        _walk_on(agent, motion, time)
    elif agent.surroundings.node or has_gravity(agent.profile):  # Its mover brings it back.
        intent.awake = agent.body.velocity != 0
        if motion.vacancy:
            _set_out_again(agent, motion.vacancy)
    else:
        _rest(agent, motion, time)
    if len(agent.profile.speeds.factors):
        set_speed(agent)


@subkernel
def coast(agent: Follower, frame: int) -> None:
    """All of `advance` that cannot wait, after a step that reached nothing and met nothing new."""
    intent = agent.intent
    intent.stepped_in = frame
    intent.to_corner = norm(intent.steer_target - agent.body.position) + intent.waypoint_to_corner
