"""Stage: what the game reads. `Status` is derived here, and no stage reads it."""

import enum
import math
from typing import Annotated

from navdemo._kernel import Ints, Records, kernel, subkernel
from navdemo.crowd import tuning
from navdemo.crowd.arrays import Agent, Agents, Move, Query, record
from navdemo.crowd.corridor import remaining_of
from navdemo.crowd.facing import Facings, facing_of
from navdemo.crowd.orders.target import Ending, ending_of
from navdemo.crowd.profile_data import to_world, world_offset
from navdemo.crowd.transit import is_on_link
from navdemo.crowd.vectors import NOWHERE
from navdemo.crowd.zones import zones_at
from navdemo.search.intrinsics import records_at


class Status(enum.IntEnum):
    """What an agent is doing, or why it stands still."""

    IDLE, WAITING, MOVING, BLOCKED, ARRIVED, STOPPED_SHORT, NO_PATH = range(7)


# How things were with an agent whose zones or links have changed, and any zones that it passed `between`.
PASSAGE = record("i4 slot zones between link", "i8 crossings")
_IDLE, _WAITING, *_UNDER_WAY = map(int, list(Status)[:4])  # Members of an enum are slow to look up.


def status_when_ordered(status: int, query: int) -> int:
    """What an agent shows between an order and the next frame. It walks on until it has a new path."""
    return _IDLE if not query else status if status in _UNDER_WAY else _WAITING


@subkernel
def _pace_of(agent: Agent) -> Status:
    return Status.BLOCKED if agent.move.stuck_time >= tuning.BLOCKED_TIME else Status.MOVING


@subkernel
def status_of(agent: Agent) -> Status:
    if agent.target.query == Query.NONE:
        return Status.IDLE
    if ending_of(agent) == Ending.ARRIVAL:
        return Status.ARRIVED
    if ending_of(agent) == Ending.FAILURE:
        return Status.STOPPED_SHORT if agent.path.last else Status.NO_PATH
    return _pace_of(agent) if agent.move.walking else Status.WAITING


@subkernel
def _report_order(agent: Agent) -> bool:
    """Returns whether the target has just ended. Each way of ending is told once for each target."""
    result, given, target, ending = agent.result, agent.given, agent.target, ending_of(agent)
    if result.placed != given.placed:  # The trip to the ground and back rounds, so keep the game's numbers.
        result.placed, result.position, result.ground = given.placed, given.position, agent.body.placed_at
    result.ordered, result.leg, result.status = given.ordered, target.leg, status_of(agent)
    is_last = not (target.moving or target.goes_on)
    result.finished = is_last and ending == Ending.ARRIVAL
    result.over = (is_last and ending != Ending.NONE) or target.query == Query.NONE
    chosen = agent.path.world_goal if agent.path.target == target.serial else NOWHERE
    result.goal = target.world if Query.NONE < target.query <= Query.WITHIN else chosen
    told = result.told if result.target == target.serial else 0 if result.target else given.told
    result.target, result.told = target.serial, told | ending.value
    is_heard = target.reports_arrival if ending == Ending.ARRIVAL else target.reports_failure
    result.event = ending if is_heard else Ending.NONE
    return bool(result.told != told)


@subkernel
def _report_glide(agent: Agent) -> None:
    result, transit, run = agent.result, agent.transit, agent.body.position - agent.transit.start
    result.position = to_world(
        agent.profile, agent.body.position - run * (transit.time_left / transit.duration)
    )
    is_gliding = agent.profile.moves_bodies and agent.move.speed > 0
    result.ground, result.velocity = NOWHERE, run * (is_gliding / transit.duration)


@kernel
def report_passages(agents: Agents, slots: Ints, frame: int, changes: Annotated[Records, PASSAGE]) -> int:
    """List those whose zones or links have changed, among those that moved in `frame`, or all for 0."""
    profile, count = agents.profile, 0
    for slot in slots:
        agent = records_at(agents, slot)
        reported, body, transit = agent.reported, agent.body, agent.transit
        if frame and agent.move.planned_in != frame and agent.move.stepped_in != frame:
            continue
        zones = 0 if transit.link else zones_at(profile, body.position)
        was_carried = body.changed_cell and not (profile.moves_bodies or body.teleported)
        between = body.zones_passed if was_carried and body.zones_passed else reported.zones
        if (zones, between, transit.link, transit.count) != (
            reported.zones,
            reported.zones,
            reported.link,
            reported.crossings,
        ):
            change, count = changes[count], count + 1
            change.slot, change.zones, change.between = slot, reported.zones, between
            change.link, change.crossings = reported.link, reported.crossings
            reported.zones, reported.link, reported.crossings = zones, transit.link, transit.count
    return count


@kernel
def report(agents: Agents, slots: Ints, facings: Facings, frame: int, clock: float, ended: Ints) -> int:
    """Lists the slots whose target has just ended, and returns how many."""
    count = 0
    for slot in slots:
        agent = records_at(agents, slot)
        result, body, move = agent.result, agent.body, agent.move
        if move.planned_in != frame and move.stepped_in != frame:
            continue
        if move.planned_in != frame and move.state == Move.WALKING:  # Only its pace can have changed.
            result.status = _pace_of(agent) if result.status else Status.IDLE
        elif _report_order(agent):
            ended[count], count = slot, count + 1
        if body.position != result.ground:
            is_on_goal, result.ground = not move.walking and body.position == agent.path.goal, body.position
            result.position = agent.path.world_goal if is_on_goal else to_world(agents.profile, body.position)
        may_differ = body.heading != result.heading or result.may_turn_at > 0 or move.planned_in == frame
        if may_differ and (clock >= result.may_turn_at or body.heading == move.gaze):
            facing = facing_of(facings, result.facing, world_offset(agents.profile, body.heading))
            result.may_turn_at = clock + tuning.FACING_TIME if facing != result.facing else 0.0
            result.facing = facing
        is_halted = move.halted and not agent.move.is_vehicle
        result.velocity, result.heading = 0j if is_halted else body.velocity, body.heading
        if is_on_link(agent):
            _report_glide(agent)
        has_ended = result.status == Status.ARRIVED or result.status == Status.STOPPED_SHORT
        result.remaining = remaining_of(agent) if move.routed else 0.0 if has_ended else math.inf
    return count
