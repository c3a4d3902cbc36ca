"""Stage: what the game reads. `Status` is derived here, and no stage reads it."""

import math

from navdemo._kernel import Ints, kernel, subkernel
from navdemo._kernel.vectors import NOWHERE
from navdemo.crowd.agents.profile_data import to_world, world_offset
from navdemo.crowd.agents.records import Agents, Arguments, Relation, Result, Status
from navdemo.crowd.following.advance import Ending, ending_of
from navdemo.crowd.following.corridor import remaining_of
from navdemo.crowd.following.links import is_on_link
from navdemo.crowd.following.records import Follower, Trip
from navdemo.crowd.following.tuning import BLOCKED_TIME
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
    return Status.BLOCKED if agent.intent.stuck_time >= BLOCKED_TIME else Status.MOVING


@subkernel
def status_of(agent: Reported) -> Status:
    if agent.target.relation == Relation.NONE:
        return Status.IDLE
    if ending_of(agent) == Ending.ARRIVAL:
        return Status.ARRIVED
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


@kernel
def report(
    agents: Agents[Reported], slots: Ints, facings: Facings, frame: int, clock: float, ended: Ints
) -> int:
    """Lists the slots whose target has just ended, and returns how many."""
    count = 0
    for slot in slots:
        agent = agents[slot]
        result = agent.result
        body = agent.body
        intent = agent.intent
        if intent.planned_in != frame and intent.stepped_in != frame:
            continue
        if intent.planned_in != frame and intent.state == Trip.WALKING:  # Only its pace can have changed.
            result.status = _pace_of(agent) if result.status else Status.IDLE
        elif _report_order(agent):
            ended[count] = slot
            count += 1
        if body.position != result.ground:
            is_on_goal = not intent.walking and body.position == agent.path.goal
            result.ground = body.position
            result.position = agent.path.world_goal if is_on_goal else to_world(agents.profile, body.position)
        may_differ = body.heading != result.heading or result.may_turn_at > 0 or intent.planned_in == frame
        if may_differ and (clock >= result.may_turn_at or body.heading == intent.gaze):
            facing = facing_of(facings, result.facing, world_offset(agents.profile, body.heading))
            result.may_turn_at = clock + tuning.FACING_TIME if facing != result.facing else 0.0
            result.facing = facing
        is_halted = intent.halted and not agent.traits.is_vehicle
        result.velocity = 0j if is_halted else body.velocity
        result.heading = body.heading
        if is_on_link(agent):
            _report_glide(agent)
        has_ended = result.status == Status.ARRIVED or result.status == Status.STOPPED_SHORT
        result.remaining = remaining_of(agent) if intent.routed else 0.0 if has_ended else math.inf
    return count
