"""Stage: the state machine of each agent's path request. `planner.py` speaks to the path queue for it."""

import enum
import math

from navdemo._kernel import Bytes, Floats, Ints, kernel, subkernel
from navdemo.crowd import tuning
from navdemo.crowd.arrays import FOUND, NEVER, Agent, Agents, Guidance, Move, Query, Request
from navdemo.crowd.corridor import held_node, remaining_of
from navdemo.crowd.escape import has_dropped_from, nearest_open_node
from navdemo.crowd.profile_data import cell_under, node_of, node_under, stand_at, to_ground
from navdemo.crowd.ranges import has_range, is_in_range
from navdemo.crowd.vectors import Vector, span
from navdemo.crowd.walls import can_pass, in_wall
from navdemo.grid.plane import OFF_MAP
from navdemo.navigation.path_queue import Answers, Lane
from navdemo.search.intrinsics import records_at


class Replan(enum.IntEnum):
    NO, PATH_VOID, NEW_TARGET, NEW_PRIORITY, OFF_PATH, PATH_BROKEN, TARGET_MOVED = range(7)
    PATH_DEARER, MAP_OPENED = 7, 8  # These leave it a path that is still valid.


class Form(enum.IntEnum):
    """How a request goes to the path queue: in one of three kinds of batch, or framed on its own."""

    PLAIN, CLOSEST, NEARBY, FRAMED = range(4)


@subkernel
def _awaits_answer(agent: Agent) -> bool:
    """A spare search may take any time, so nothing that matters waits for one."""
    return bool(agent.request.state == Request.PENDING and agent.request.lane != Lane.SPARE)


@subkernel
def should_replan(agent: Agent) -> Replan:
    """The first reason why an agent with a target to reach needs a new search. It changes nothing."""
    request, target, move, validity = agent.request, agent.target, agent.move, agent.validity
    is_pending = request.state == Request.PENDING
    is_waiting = is_pending or request.state == Request.WANTED
    if validity.void and (move.routed or is_pending):
        return Replan.PATH_VOID
    if request.seen != target.serial or (agent.path.target != target.serial and not is_waiting):
        return Replan.NEW_TARGET
    if _awaits_answer(agent):
        return Replan.NEW_PRIORITY if request.priority != agent.given.priority else Replan.NO
    if (
        move.lost
        or agent.path.straight
        or not (move.routed or move.state == Move.SHORT or request.state == Request.FAILED)
    ):
        return Replan.OFF_PATH
    if validity.urgency != NEVER and validity.broken_at != NEVER:
        return Replan.PATH_BROKEN
    distance = remaining_of(agent) if move.routed else span(target.point - agent.body.position)
    leeway = max(min(target.radius / 2, 1.0), tuning.TARGET_DRIFT * max(distance, 1.0))
    if target.moving and span(target.point - agent.path.goal) > leeway:
        return Replan.TARGET_MOVED
    if is_pending or not (validity.opened or validity.urgency != NEVER):
        return Replan.NO
    return Replan.MAP_OPENED if validity.urgency == NEVER else Replan.PATH_DEARER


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
def _lane_for(agent: Agent, reason: Replan) -> int:
    if agent.path.target != agent.target.serial:
        return Lane.FIRST.value
    return Lane.SPARE.value if reason >= Replan.PATH_DEARER and agent.move.routed else Lane.REPAIR.value


@subkernel
def _want(agent: Agent, reason: Replan, clock: float) -> None:
    """Go to `WANTED`, unless the search under way serves as well or has been restarted often enough."""
    request, target, given = agent.request, agent.target, agent.given
    due = request.asked_at + tuning.COMMIT_TIME if _can_put_off(agent, reason, clock) else clock
    request.seen = target.serial
    if _awaits_answer(agent) and reason != Replan.PATH_VOID:
        key = target.query, node_of(agent.profile, target.world), given.closest, given.priority
        is_same = key == (request.query, request.node, request.closest, request.priority)
        if is_same and request.query == Query.POINT and request.node != OFF_MAP:
            request.target, request.world = target.serial, target.world
            return
        if due > clock or request.restarts == tuning.MOST_RESTARTS:
            return
        request.restarts += 1
    if request.state != Request.WANTED:
        request.state, request.lane, request.due, request.deadline = Request.WANTED, Lane.SPARE, due, math.inf
    time_left = tuning.OPENING_DEADLINE if reason == Replan.MAP_OPENED else 0.0
    if reason == Replan.PATH_BROKEN or reason == Replan.PATH_DEARER:
        time_left = (agent.validity.urgency + 1) / max(agent.params.speed, 1.0)
    request.lane, request.due = min(request.lane, _lane_for(agent, reason)), min(request.due, due)
    request.deadline = min(request.deadline, clock + time_left)


@kernel
def review(agents: Agents, slots: Ints, clock: float, void: Ints) -> tuple[int, bool]:
    """List those whose search is void. Returns how many, and whether any agent wants a search."""
    count, any_wanted = 0, False
    for slot in slots:
        agent = records_at(agents, slot)
        request, target, was_pending = agent.request, agent.target, agent.request.state == Request.PENDING
        has_arrived = agent.goal.target == target.serial and agent.move.state == Move.ARRIVED
        is_guided = target.guidance != Guidance.SEARCH
        if target.query == Query.NONE or target.satisfied or has_arrived or is_guided:
            request.state = Request.NONE
        elif should_replan(agent) != Replan.NO:
            _want(agent, should_replan(agent), clock)
        if was_pending and request.state != Request.PENDING:
            void[count], count = slot, count + 1
        any_wanted |= request.state == Request.WANTED
    return count, any_wanted


@kernel
def list_wanted(agents: Agents, slots: Ints, clock: float, ready: Ints) -> tuple[int, int, int]:
    """List who may ask now. Returns how many, how many want to, and the spare searches under way."""
    count = wanted = spare = 0
    for slot in slots:
        request = agents.request[slot]
        spare += request.state == Request.PENDING and request.lane == Lane.SPARE
        if request.state == Request.WANTED:
            ready[count], wanted = slot, wanted + 1
            count += request.due <= clock and not agents.validity[slot].held
    return count, wanted, spare


@subkernel
def _start_node(agent: Agent) -> int:
    profile, ground, here = agent.profile, agent.profile.ground, agent.body.position
    if agent.validity.escape:
        return int(agent.validity.escape)
    if held_node(agent):
        return held_node(agent)
    if profile.tile_by_tile and agent.move.walking and not agent.validity.void:
        return node_under(profile, agent.move.steer_target)
    node, reach = node_under(profile, here), 2 * agent.params.clearance + 1
    is_open = profile.moves.cost[node] < math.inf and not has_dropped_from(profile, here, node)
    if is_open or in_wall(ground, here):
        return node
    # A disc is no square, so it may stand where its footprint cannot.
    near, _ = nearest_open_node(profile, here, int(1.5 * reach) + 2, 0)
    is_close = span(stand_at(profile, near) - here) <= reach
    return near if is_close and can_pass(ground, here, stand_at(profile, near)) else node


@kernel
def fill_in(agents: Agents, slots: Ints, forms: Bytes) -> None:
    """Say what each would ask for now, and in which `Form`."""
    for i in range(len(slots)):
        agent = records_at(agents, slots[i])
        request, target, start = agent.request, agent.target, _start_node(agent)
        request.target, request.query, request.world = target.serial, target.query, target.world
        is_returning = agent.goal.target == target.serial and agent.move.state == Move.RETURNING
        if is_returning and target.query != Query.WITHIN:
            way_back = Query.WITHIN if has_range(agent) else Query.POINT
            request.query = Query.NEAR if agent.goal.backs_off else way_back
            request.world = agent.path.world_goal
        is_there = request.query == Query.WITHIN and is_in_range(agent)
        request.start, request.node = start, start if is_there else node_of(agent.profile, request.world)
        request.closest, request.priority = agent.given.closest, agent.given.priority
        request.origin, request.version = agent.body.position, agents.profile.raises.version
        is_plain = is_there or (request.query == Query.POINT and request.node != OFF_MAP)
        forms[i] = Form.NEARBY if request.query >= Query.AWAY_FROM else Form.FRAMED
        if is_plain:
            forms[i] = Form.CLOSEST if request.closest else Form.PLAIN


def mark_pending(agents: Agents, slots: Ints, clock: float) -> None:
    agents.request["state"][slots], agents.request["asked_at"][slots] = Request.PENDING, clock


@kernel
def list_points_met(agents: Agents, slot: int, points: Floats, node: int, met: Ints) -> int:
    """List the points that a path ending at a node leads to, and return how many."""
    profile, request, radius, count = agents.profile, agents.request[slot], agents.target[slot].radius, 0
    end, here = stand_at(profile, node), agents.body[slot].position
    for i in range(len(points) // 2):
        world = complex(points[2 * i], points[2 * i + 1])
        is_met = node_of(profile, world) == node
        if radius > 0:
            point = to_ground(profile, world)
            is_met |= span(point - end) <= radius or (node == request.start and span(point - here) <= radius)
        met[count], count = i, count + is_met
    return count


def choose_point(agents: Agents, slot: int, world: Vector) -> None:
    """Say which of its points the answer leads to. `NOWHERE` voids the answer."""
    agents.request["world"][slot] = world


def ask_again(agents: Agents, slots: Ints, due: Floats | float) -> None:
    request = agents.request
    request["state"][slots], request["due"][slots], request["deadline"][slots] = Request.WANTED, due, due


@subkernel
def is_void(agent: Agent) -> bool:
    return bool(agent.request.query == Query.ANY_OF and math.isnan(agent.request.world.real))


@subkernel
def is_stale(agent: Agent, answers: Answers, index: int) -> bool:
    """A failure may be true only of where it stood when it asked, if a wall has gone up since."""
    request, ground, has_failed = agent.request, agent.profile.ground, not _length_of(answers, index)
    has_moved = cell_under(ground, request.origin) != cell_under(ground, agent.body.position)
    has_changed = agent.profile.raises.latest > request.version
    return bool(answers.stale[index] or is_void(agent) or (has_failed and has_moved and has_changed))


@subkernel
def _length_of(answers: Answers, index: int) -> int:
    return int(answers.offsets[index + 1] - answers.offsets[index])


@kernel
def mark_answered(agents: Agents, group: int, answers: Answers) -> bool:
    """Returns whether any agent of `group` must ask again."""
    any_wanted = False
    for i in range(len(answers.keys)):
        agent = records_at(agents, answers.keys[i])
        request, path = agent.request, agent.path
        if agent.given.group != group:
            continue
        state = Request.VALID if path.outcome == FOUND else Request.PARTIAL if path.last else Request.FAILED
        request.state, request.restarts = state, 0
        if is_stale(agent, answers, i) or request.target != request.seen:
            request.state, any_wanted = Request.WANTED, True
            if path.target != request.seen:
                request.lane = Lane.FIRST
            elif _length_of(answers, i):
                request.lane = Lane.REPAIR if path.broken_at else Lane.SPARE
    return any_wanted
