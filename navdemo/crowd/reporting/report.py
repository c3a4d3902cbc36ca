"""Stage: what the game reads. `Status` is derived here, and no stage reads it."""

import math

from navdemo._kernel import Ints, kernel, subkernel
from navdemo._kernel.vectors import NOWHERE, Vector, dot, norm, unit
from navdemo.crowd.agents.profile_data import has_gravity, to_world
from navdemo.crowd.agents.records import Agents, Arguments, Relation, Result, Shown, Stance, Status
from navdemo.crowd.following.advance import Ending, ending_of
from navdemo.crowd.following.corridor import remaining_of
from navdemo.crowd.following.links import is_on_link
from navdemo.crowd.following.ranges import is_with_leader
from navdemo.crowd.following.records import Conduct, Follower, Trip
from navdemo.crowd.following.tuning import BLOCKED_TIME, FUTILE_TIME, HEADWAY, RETURN_TIME, STOPPED
from navdemo.crowd.reporting import tuning
from navdemo.crowd.reporting.facing import Facings, facing_of
from navdemo.grid.plane import world_offset
from navdemo.grid.walls.ground import are_apart


class Reported(Follower):
    """An agent as reporting sees it."""

    order: Arguments
    result: Result
    shown: Shown


@subkernel
def _pace_of(agent: Reported) -> Status:
    is_blocked = agent.intent.stuck_time >= BLOCKED_TIME or agent.intent.futile_time >= FUTILE_TIME
    is_blocked |= agent.intent.conduct != 0 and not agent.corridor.final and remaining_of(agent) == 0
    return Status.BLOCKED if is_blocked and not is_on_link(agent) else Status.MOVING


@subkernel
def _has_no_room_to_pace(agent: Reported) -> bool:
    is_cramped = agent.intent.conduct == Conduct.PACING and agent.target.failures > 0
    return is_cramped and norm(agent.body.position - agent.target.origin) < HEADWAY


@subkernel
def status_of(agent: Reported) -> Status:
    if agent.target.relation == Relation.NONE:
        return Status.IDLE
    if ending_of(agent) == Ending.ARRIVAL:
        if _has_no_room_to_pace(agent):
            return Status.BLOCKED
        is_adrift = agent.target.moving or not agent.surroundings.node  # A hop on the spot keeps its node.
        if is_adrift and agent.surroundings.stance == Stance.AIR:
            return Status.MOVING
        if not agent.target.moving or is_with_leader(agent):
            return Status.ARRIVED
        is_moving_up = agent.intent.walking and agent.intent.stuck_time < RETURN_TIME
        is_moving_up &= norm(agent.body.velocity) > STOPPED * agent.intent.speed
        is_moving_up |= agent.profile.tile_by_tile and agent.body.velocity != 0
        return Status.MOVING if is_moving_up else Status.BLOCKED
    if ending_of(agent) == Ending.FAILURE:
        return Status.STOPPED_SHORT if agent.path.last else Status.NO_PATH
    if agent.intent.walking or agent.target.takes_place:
        return _pace_of(agent)
    if not agent.intent.conduct:
        is_falling = agent.surroundings.stance == Stance.AIR and agent.body.velocity != 0
        return Status.MOVING if is_falling and agent.path.target == agent.target.serial else Status.WAITING
    return Status.BLOCKED if agent.destination.target == agent.target.serial else Status.MOVING


@subkernel
def _report_order(agent: Reported) -> bool:
    """Returns whether the target has just ended. Each way of ending is told once for each target."""
    result = agent.result
    order = agent.order
    target = agent.target
    ending = ending_of(agent)
    if result.placed != agent.settings.placed:  # The trip to the ground and back rounds, so show no other.
        result.placed = agent.settings.placed
        result.ground = agent.body.placed_at
    is_same_target = result.target == target.serial and result.ordered == order.ordered
    result.ordered = order.ordered
    shown = agent.shown
    if result.ordered == shown.ordered:
        is_last = not (target.moving or target.goes_on)
        has_chosen = agent.path.target == target.serial and not agent.path.straight
        chosen = agent.path.world_goal if has_chosen else NOWHERE
        if not has_chosen and (target.satisfied or ending == Ending.ARRIVAL):  # It has done without a search.
            chosen = to_world(agent.profile, target.origin if target.satisfied else agent.body.position)
        shown.status = status_of(agent)
        shown.leg = target.leg
        shown.finished = is_last and ending == Ending.ARRIVAL
        shown.over = (is_last and ending != Ending.NONE) or target.relation == Relation.NONE
        shown.goal = target.world if Relation.NONE < target.relation <= Relation.WITHIN else chosen
    told = result.told if is_same_target else 0 if result.target else order.told
    result.target = target.serial
    result.told = told | ending.value
    may_fail = target.reports_failure and not told & Ending.ARRIVAL.value
    is_heard = target.reports_arrival if ending == Ending.ARRIVAL else may_fail
    result.event = ending if is_heard else Ending.NONE
    return bool(result.told != told)


@subkernel
def _report_position(agent: Reported) -> None:
    result = agent.result
    here = agent.body.position
    if is_on_link(agent):
        crossing = agent.crossing
        share = crossing.time_left / crossing.duration
        if are_apart(agent.profile.ground, here, crossing.start):  # A glide would lead through other maps.
            share = 1.0 * (share > 0.5)
        left = (here - crossing.start) * share
        result.ground = NOWHERE
        agent.shown.position = to_world(agent.profile, here - left)
    elif here != result.ground:
        is_on_goal = not agent.intent.walking and here == agent.path.goal
        result.ground = here
        agent.shown.position = agent.path.world_goal if is_on_goal else to_world(agent.profile, here)


@subkernel
def _report_heading(agent: Reported, facings: Facings, clock: float) -> None:
    result = agent.result
    shown = agent.shown
    body = agent.body
    on_ground = body.look if body.look else body.heading
    heading = world_offset(agent.profile.ground.plane, on_ground)
    shown.heading = unit(heading) if heading else shown.heading
    is_bidden = (
        body.heading == agent.intent.gaze or body.look != 0 or body.driven != 0 or agent.intent.conduct != 0
    ) or has_gravity(agent.profile)
    if clock >= result.may_turn_at or is_bidden:
        is_steady = on_ground == result.heading
        facing = facing_of(
            facings, shown.facing, heading, is_steady and (body.velocity != 0 or body.look != 0)
        )
        look_again = 0.0 if is_steady else clock + 1e-9
        result.may_turn_at = clock + tuning.FACING_TIME if facing != shown.facing else look_again
        shown.facing = facing
    result.heading = on_ground


@subkernel
def _velocity_of(agent: Reported) -> Vector:
    if is_on_link(agent):
        is_gliding = agent.profile.moves_bodies and agent.intent.speed > 0
        return (agent.body.position - agent.crossing.start) * (is_gliding / agent.crossing.duration)
    if agent.body.driven and agent.profile.moves_bodies:  # Physics would apply it, and never stop.
        return 1.0 * agent.body.driven
    velocity = 1.0 * agent.body.velocity
    if agent.traits.is_vehicle:
        return velocity
    most = max(agent.traits.speed, agent.intent.speed)
    is_shoved = agent.profile.is_solid and dot(velocity, velocity) > tuning.SHOVED * most * most
    return 0j if agent.intent.halted else unit(velocity) * most if is_shoved else velocity


@subkernel
def _report_body(agent: Reported, facings: Facings, frame: int, clock: float) -> None:
    result = agent.result
    shown = agent.shown
    intent = agent.intent
    if result.placed == shown.placed:
        _report_position(agent)
    shown.stance = agent.surroundings.stance
    if result.ordered != shown.ordered:
        return
    if agent.body.heading != result.heading or result.may_turn_at > 0 or intent.planned_in == frame:
        _report_heading(agent, facings, clock)
    shown.velocity = world_offset(agent.profile.ground.plane, _velocity_of(agent))
    has_ended = shown.status == Status.ARRIVED or shown.status == Status.STOPPED_SHORT
    tiles = remaining_of(agent) if intent.routed else 0.0 if has_ended else math.inf
    shown.remaining = math.inf if agent.order.relation == Relation.ALONG else tiles * agent.profile.tile


@kernel
def report(
    agents: Agents[Reported], slots: Ints, facings: Facings, frame: int, clock: float, ended: Ints
) -> int:
    """Lists the slots whose target has just ended, and returns how many."""
    count = 0
    for slot in slots:
        agent = agents[slot]
        intent = agent.intent
        if intent.planned_in != frame and intent.stepped_in != frame:
            continue
        if intent.planned_in != frame and intent.state == Trip.WALKING:  # Only its pace can have changed.
            if agent.shown.status and agent.shown.ordered == agent.result.ordered:
                agent.shown.status = _pace_of(agent)
        elif _report_order(agent):
            ended[count] = slot
            count += 1
        _report_body(agent, facings, frame, clock)
    return count


@kernel
def report_early_steps(
    agents: Agents[Reported], slots: Ints, facings: Facings, frame: int, clock: float
) -> None:
    """Those taken before `frame` has begun. It is left to that frame to report what they have ended."""
    for slot in slots:
        agent = agents[slot]
        if agent.intent.stepped_in == frame:
            if agent.intent.state == Trip.WALKING and ending_of(agent) == Ending.NONE:
                _report_order(agent)
            _report_body(agent, facings, frame, clock)
