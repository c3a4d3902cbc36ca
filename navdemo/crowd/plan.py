"""Stage: the state machine of each agent's path request. `planner.py` speaks to the path queue for it."""

import enum
import math

from navdemo._kernel import Bools, Ints, kernel, subkernel
from navdemo.crowd import tuning
from navdemo.crowd.arrays import FOUND, NEVER, Agent, Agents, Move, Query, Request
from navdemo.crowd.corridor import remaining_of
from navdemo.crowd.profile_data import inset_of, node_of, node_under, stand_at
from navdemo.crowd.vectors import span
from navdemo.crowd.walls import can_pass, in_wall, nearest_open_node
from navdemo.grid.plane import OFF_MAP
from navdemo.search.intrinsics import records_at

_Now = tuple[float, int]  # The clock and the frame.


class Replan(enum.IntEnum):
    NO, PATH_VOID, NEW_TARGET, NEW_PRIORITY, OFF_PATH, PATH_BROKEN, TARGET_MOVED, MAP_OPENED = range(8)


@subkernel
def is_waiting(agent: Agent) -> bool:
    return bool(agent.request.state == Request.WANTED or agent.request.state == Request.PENDING)


@subkernel
def should_replan(agent: Agent) -> Replan:
    """The first reason why an agent with a target to reach needs a new search. It changes nothing."""
    request, target, move, validity = agent.request, agent.target, agent.move, agent.validity
    if validity.void and (move.routed or request.state == Request.PENDING):
        return Replan.PATH_VOID
    if request.seen != target.serial or (agent.path.target != target.serial and not is_waiting(agent)):
        return Replan.NEW_TARGET
    if request.state == Request.PENDING:
        return Replan.NEW_PRIORITY if request.priority != agent.given.priority else Replan.NO
    if move.lost or not (move.routed or move.state == Move.SHORT or request.state == Request.FAILED):
        return Replan.OFF_PATH
    if validity.urgency != NEVER:
        return Replan.PATH_BROKEN
    distance = remaining_of(agent) if move.routed else span(target.point - agent.body.position)
    if target.moving and span(target.point - agent.path.goal) > max(1.0, tuning.TARGET_DRIFT * distance):
        return Replan.TARGET_MOVED
    return Replan.MAP_OPENED if validity.opened else Replan.NO


@subkernel
def _can_put_off(agent: Agent, reason: Replan, clock: float) -> bool:
    """Paths to neighbouring goals, or through a flapping door, can part at once. Taking each is dithering."""
    request, target = agent.request, agent.target
    if reason != Replan.MAP_OPENED and (reason != Replan.NEW_TARGET or request.seen == target.serial):
        return False
    is_soon, request.prompted_at = clock - request.prompted_at < tuning.COMMIT_TIME / 4, clock
    request.prompts = min(request.prompts + 1, tuning.PROMPTS_TO_COMMIT) if is_soon else 0
    is_close = span(target.point - agent.corners.end) < tuning.TARGET_DRIFT * remaining_of(agent)
    is_chasing = is_close and target.query <= Query.WITHIN and not agent.profile.tile_by_tile
    is_restless = request.prompts == tuning.PROMPTS_TO_COMMIT and agent.move.routed
    return bool(is_restless and (is_chasing or reason == Replan.MAP_OPENED))


@subkernel
def _want(agent: Agent, reason: Replan, clock: float, frame: int) -> None:
    """Go to `WANTED`, unless the search under way serves as well or has been restarted often enough."""
    request, target, given = agent.request, agent.target, agent.given
    due = request.asked_at + tuning.COMMIT_TIME if _can_put_off(agent, reason, clock) else clock
    request.seen = target.serial
    if request.state == Request.PENDING and reason != Replan.PATH_VOID:
        key = target.query, node_of(agent.profile, target.world), given.closest, given.priority
        is_same = key == (request.query, request.node, request.closest, request.priority)
        if is_same and request.is_plain and request.query == Query.POINT:
            request.target, request.world = target.serial, target.world
            return
        if due > clock or request.restarts == tuning.MOST_RESTARTS:
            return
        request.restarts += 1
    if request.state != Request.WANTED:
        request.state, request.wanted_in, request.due, request.urgency = Request.WANTED, frame, due, NEVER
    is_timely = reason == Replan.PATH_BROKEN or reason == Replan.MAP_OPENED
    request.due = min(request.due, due)
    request.urgency = min(request.urgency, agent.validity.urgency if is_timely else 0)


@subkernel
def _start_node(agent: Agent) -> int:
    profile, ground, here = agent.profile, agent.profile.ground, agent.body.position
    if agent.validity.escape:
        return int(agent.validity.escape)
    if profile.tile_by_tile and agent.move.walking and not agent.validity.void:
        return node_under(profile, agent.move.steer_target)
    node = node_under(profile, here)
    if profile.moves.cost[node] < math.inf or in_wall(ground, here):
        return node
    near = nearest_open_node(ground, profile.moves.cost, here - inset_of(profile))  # A disc is no square.
    is_close = span(stand_at(profile, near) - here) <= 2 * agent.params.clearance + 1
    return near if is_close and can_pass(ground, here, stand_at(profile, near)) else node


@subkernel
def _fill_in(agent: Agent) -> None:
    request, target, start = agent.request, agent.target, _start_node(agent)
    request.target, request.query, request.world = target.serial, target.query, target.world
    if agent.goal.target == target.serial and agent.move.state == Move.RETURNING:
        request.query, request.world = Query.POINT, agent.path.world_goal
    is_there = request.query == Query.WITHIN and span(target.point - agent.body.position) <= target.radius
    request.start, request.node = start, start if is_there else node_of(agent.profile, request.world)
    request.closest, request.priority = agent.given.closest, agent.given.priority
    request.is_plain = is_there or (request.query == Query.POINT and request.node != OFF_MAP)


@kernel
def review(agents: Agents, slots: Ints, now: _Now, ready: Ints, void: Ints) -> tuple[int, int, int]:
    """List who may ask, and whose search is void. Returns both counts, and that of the optional searches."""
    asks = withdrawals = optional = 0
    for slot in slots:
        agent = records_at(agents, slot)
        request, target, was_pending = agent.request, agent.target, agent.request.state == Request.PENDING
        has_arrived = agent.goal.target == target.serial and agent.move.state == Move.ARRIVED
        if target.query == Query.NONE or target.satisfied or has_arrived:
            request.state = Request.NONE
        elif should_replan(agent) != Replan.NO:
            _want(agent, should_replan(agent), *now)
        optional += request.state == Request.PENDING and request.urgency == NEVER
        if was_pending and request.state != Request.PENDING:
            void[withdrawals], withdrawals = slot, withdrawals + 1
        if request.state == Request.WANTED and request.due <= now[0]:
            _fill_in(agent)
            ready[asks], asks = slot, asks + 1
    return asks, withdrawals, optional


def mark_pending(agents: Agents, slots: Ints, clock: float) -> None:
    agents.request["state"][slots], agents.request["asked_at"][slots] = Request.PENDING, clock


@kernel
def mark_answered(agents: Agents, slots: Ints, stale: Bools) -> None:
    for i in range(len(slots)):
        request, path = agents.request[slots[i]], agents.path[slots[i]]
        state = Request.VALID if path.outcome == FOUND else Request.PARTIAL if path.last else Request.FAILED
        request.state = Request.WANTED if stale[i] or request.target != request.seen else state
        request.restarts = request.urgency = 0
