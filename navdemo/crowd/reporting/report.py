"""Stage: what the game reads. `Status` is derived here, and no stage reads it."""

import math

from navdemo._kernel import Ints, kernel, subkernel
from navdemo._kernel.vectors import NOWHERE, norm
from navdemo.crowd.agents.profile_data import to_world, world_offset
from navdemo.crowd.agents.records import Agents, Arguments, Relation, Result, Status
from navdemo.crowd.following.advance import Ending, ending_of
from navdemo.crowd.following.corridor import remaining_of
from navdemo.crowd.following.links import is_on_link
from navdemo.crowd.following.ranges import is_with_leader
from navdemo.crowd.following.records import Follower, Trip
from navdemo.crowd.following.tuning import BLOCKED_TIME, FUTILE_TIME, RETURN_TIME, STOPPED
from navdemo.crowd.reporting import tuning
from navdemo.crowd.reporting.facing import Facings, facing_of

_IDLE, _WAITING, *_UNDER_WAY = map(int, list(Status)[:4])  # Members of an enum are slow to look up.


class Reported(Follower):
    """An agent as reporting sees it."""

    order: Arguments
    result: Result


def status_when_ordered(status: int, relation: int) -> int:
    """What an agent shows between an order and the next frame. It walks on until it has a new path."""
    return _IDLE if not relation else status if status in _UNDER_WAY else _WAITING


@subkernel
def _pace_of(agent: Reported) -> Status:
    is_blocked = agent.intent.stuck_time >= BLOCKED_TIME or agent.intent.futile_time >= FUTILE_TIME
    return Status.BLOCKED if is_blocked else Status.MOVING


@subkernel
def status_of(agent: Reported) -> Status:
    if agent.target.relation == Relation.NONE:
        return Status.IDLE
    if ending_of(agent) == Ending.ARRIVAL:
        if not agent.target.moving or is_with_leader(agent):
            return Status.ARRIVED
        is_moving_up = agent.intent.walking and agent.intent.stuck_time < RETURN_TIME
        is_moving_up &= norm(agent.body.velocity) > STOPPED * agent.intent.speed
        return Status.MOVING if is_moving_up else Status.BLOCKED
    if ending_of(agent) == Ending.FAILURE:
        return Status.STOPPED_SHORT if agent.path.last else Status.NO_PATH
    return _pace_of(agent) if agent.intent.walking else Status.WAITING


@subkernel
def _report_order(agent: Reported) -> bool:
    """Returns whether the target has just ended. Each way of ending is told once for each target."""
    result = agent.result
    order = agent.order
    target = agent.target
    ending = ending_of(agent)
    # The trip to the ground and back rounds, so keep the game's numbers.
    if result.placed != agent.settings.placed:
        result.placed = agent.settings.placed
        result.position = agent.settings.position
        result.ground = agent.body.placed_at
    result.status = status_of(agent)
    result.ordered = order.ordered
    result.leg = target.leg
    is_last = not (target.moving or target.goes_on)
    result.finished = is_last and ending == Ending.ARRIVAL
    result.over = (is_last and ending != Ending.NONE) or target.relation == Relation.NONE
    chosen = agent.path.world_goal if agent.path.target == target.serial else NOWHERE
    result.goal = target.world if Relation.NONE < target.relation <= Relation.WITHIN else chosen
    told = result.told if result.target == target.serial else 0 if result.target else order.told
    result.target = target.serial
    result.told = told | ending.value
    is_heard = target.reports_arrival if ending == Ending.ARRIVAL else target.reports_failure
    result.event = ending if is_heard else Ending.NONE
    return bool(result.told != told)


@subkernel
def _report_glide(agent: Reported) -> None:
    result = agent.result
    crossing = agent.crossing
    run = agent.body.position - crossing.start
    result.position = to_world(
        agent.profile, agent.body.position - run * (crossing.time_left / crossing.duration)
    )
    is_gliding = agent.profile.moves_bodies and agent.intent.speed > 0
    result.ground = NOWHERE
    result.velocity = run * (is_gliding / crossing.duration)


@subkernel
def _report_facing(agent: Reported, facings: Facings, clock: float) -> None:
    result = agent.result
    body = agent.body
    if clock >= result.may_turn_at or body.heading == agent.intent.gaze:
        is_steady = body.heading == result.heading
        heading = world_offset(agent.profile, body.heading)
        facing = facing_of(facings, result.facing, heading, is_steady and body.velocity != 0)
        look_again = 0.0 if is_steady else clock + 1e-9
        result.may_turn_at = clock + tuning.FACING_TIME if facing != result.facing else look_again
        result.facing = facing


@subkernel
def _report_body(agent: Reported, facings: Facings, frame: int, clock: float) -> None:
    result = agent.result
    body = agent.body
    intent = agent.intent
    if body.position != result.ground:
        is_on_goal = not intent.walking and body.position == agent.path.goal
        result.ground = body.position
        result.position = agent.path.world_goal if is_on_goal else to_world(agent.profile, body.position)
    if body.heading != result.heading or result.may_turn_at > 0 or intent.planned_in == frame:
        _report_facing(agent, facings, clock)
    is_halted = intent.halted and not agent.traits.is_vehicle
    result.velocity = 0j if is_halted else body.velocity
    result.heading = body.heading
    if is_on_link(agent):
        _report_glide(agent)
    has_ended = result.status == Status.ARRIVED or result.status == Status.STOPPED_SHORT
    result.remaining = remaining_of(agent) if intent.routed else 0.0 if has_ended else math.inf


@kernel
def report(
    agents: Agents[Reported], slots: Ints, facings: Facings, frame: int, clock: float, ended: Ints
) -> int:
    """Lists the slots whose target has just ended, and returns how many."""
    count = 0
    for slot in slots:
        agent = agents[slot]
        result = agent.result
        intent = agent.intent
        if intent.planned_in != frame and intent.stepped_in != frame:
            continue
        if intent.planned_in != frame and intent.state == Trip.WALKING:  # Only its pace can have changed.
            result.status = _pace_of(agent) if result.status else Status.IDLE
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
