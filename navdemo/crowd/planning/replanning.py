"""Stage: which agents need a new search, and how soon."""

import enum
import math

from navdemo._kernel import Ints, kernel, subkernel
from navdemo._kernel.vectors import dot, norm, unit
from navdemo.crowd.agents.records import Agents, Relation
from navdemo.crowd.agents.tuning import MOST_RESTARTS
from navdemo.crowd.following.corridor import remaining_of
from navdemo.crowd.following.ranges import has_moved_on
from navdemo.crowd.following.records import Trip
from navdemo.crowd.following.tuning import TARGET_DRIFT
from navdemo.crowd.orders.records import Guidance
from navdemo.crowd.planning import tuning
from navdemo.crowd.planning.records import FOUND, INTACT, PARTIAL, RequestState
from navdemo.crowd.planning.requests import Planned
from navdemo.crowd.planning.true_ways import node_for_world
from navdemo.grid.plane import OFF_MAP
from navdemo.grid.walls.ground import cell_under, distance_between
from navdemo.navigation.queries import Purpose


class Replan(enum.IntEnum):
    NO, PATH_VOID, NEW_TARGET, NEW_PRIORITY, OFF_PATH, PATH_BROKEN, TARGET_MOVED = range(7)
    # These leave it a path that is still valid.
    PATH_DEARER = 7
    MAP_OPENED = 8
    TARGET_DRIFTED = 9


@subkernel
def _awaits_answer(agent: Planned) -> bool:
    """A spare search may take any time, so nothing that matters waits for one."""
    return bool(agent.request.state == RequestState.PENDING and agent.request.purpose != Purpose.SPARE)


@subkernel
def _would_run_out(agent: Planned) -> bool:
    """Whether a follower is on its last step, to a place or a tile that its leader has left."""
    ground = agent.profile.ground
    if not (agent.intent.walking and agent.target.motion_left):
        return False
    if not agent.profile.tile_by_tile:
        is_last = remaining_of(agent) < tuning.LONGEST_FRAME * norm(agent.body.velocity)
        return is_last and agent.path.outcome == FOUND
    has_left = cell_under(ground, agent.target.point) != cell_under(ground, agent.path.goal)
    return has_left and remaining_of(agent) < tuning.LAST_STEP


@subkernel
def should_replan(agent: Planned) -> Replan:
    """The first reason why an agent with a target to reach needs a new search. It changes nothing."""
    request = agent.request
    target = agent.target
    intent = agent.intent
    validity = agent.validity
    is_pending = request.state == RequestState.PENDING
    is_waiting = is_pending or request.state == RequestState.WANTED
    if validity.void and (intent.routed or is_pending):
        return Replan.PATH_VOID
    if request.seen != target.serial or (agent.path.target != target.serial and not is_waiting):
        return Replan.NEW_TARGET
    if _awaits_answer(agent):
        return Replan.NEW_PRIORITY if request.priority != agent.traits.priority else Replan.NO
    if (
        intent.lost
        or agent.path.straight
        or not (intent.routed or intent.state == Trip.SHORT or request.state == RequestState.FAILED)
    ):
        return Replan.OFF_PATH
    if validity.urgency != INTACT and validity.broken_at != INTACT:
        return Replan.PATH_BROKEN
    distance = remaining_of(agent) if intent.routed else norm(target.point - agent.body.position)
    leeway = max(min(target.radius / 2, 1.0), TARGET_DRIFT * max(distance, 1.0))
    drift = distance_between(agent.profile.ground, target.point, agent.path.goal) if target.moving else 0.0
    if drift > leeway or (drift > 0 and _would_run_out(agent)):
        return Replan.TARGET_MOVED
    if is_pending:
        return Replan.NO
    if not (validity.opened or validity.urgency != INTACT):
        leeway = tuning.STALE_GOAL if target.motion_left else tuning.STALE_GOAL_AT_REST
        return Replan.TARGET_DRIFTED if drift > leeway and intent.routed else Replan.NO
    return Replan.MAP_OPENED if validity.urgency == INTACT else Replan.PATH_DEARER


@subkernel
def _can_put_off(agent: Planned, reason: Replan, clock: float) -> bool:
    """Paths to neighbouring goals, or through a flapping door, can part at once. Taking each is dithering."""
    request = agent.request
    target = agent.target
    if reason != Replan.MAP_OPENED and (reason != Replan.NEW_TARGET or request.seen == target.serial):
        return False
    is_soon = clock - request.prompted_at < tuning.QUICK_SUCCESSION
    request.prompted_at = clock
    request.prompts = min(request.prompts + 1, tuning.PROMPTS_TO_COMMIT) if is_soon else 0
    aim = agent.path.goal if agent.path.outcome == PARTIAL else agent.corridor.end
    is_close = distance_between(agent.profile.ground, target.point, aim) < TARGET_DRIFT * remaining_of(agent)
    is_alike = is_close and target.relation <= Relation.WITHIN
    is_alike |= target.relation == request.relation == Relation.AWAY_FROM
    is_chasing = is_alike and not agent.profile.tile_by_tile
    is_restless = request.prompts == tuning.PROMPTS_TO_COMMIT and agent.intent.routed
    return bool(is_restless and (is_chasing or reason == Replan.MAP_OPENED))


@subkernel
def _is_carried_aside(agent: Planned) -> bool:
    """Whether its point has only moved with it on its way round, as under a camera that follows.

    A route for each such point would often be the way back.
    """
    request = agent.request
    target = agent.target
    is_answered = agent.path.target == request.target and not (agent.path.straight or _awaits_answer(agent))
    is_chasing = target.is_tracking and target.relation <= Relation.WITHIN
    if not (is_chasing and is_answered and agent.intent.walking):
        return False
    walked = agent.body.position - request.origin
    drift = target.point - agent.path.goal
    way = unit(agent.path.goal - request.origin)
    is_carried = norm(drift - walked) < min(norm(walked), tuning.CAMERA_LAG)
    return is_carried and max(dot(unit(drift), way), dot(unit(walked), way)) < tuning.ONWARDS


@subkernel
def _purpose_for(agent: Planned, reason: Replan) -> int:
    if agent.path.target != agent.target.serial:
        return Purpose.FIRST.value
    return (
        Purpose.SPARE.value if reason >= Replan.PATH_DEARER and agent.intent.routed else Purpose.REPAIR.value
    )


@subkernel
def _want(agent: Planned, reason: Replan, clock: float) -> None:
    """Go to `WANTED`, unless the search under way serves as well or has been restarted often enough."""
    request = agent.request
    target = agent.target
    due = request.asked_at + tuning.COMMIT_TIME if _can_put_off(agent, reason, clock) else clock
    if reason == Replan.NEW_TARGET and not agent.validity.has_news and _is_carried_aside(agent):
        request.due = due = clock + tuning.COMMIT_TIME / 2
    request.seen = target.serial
    if _awaits_answer(agent) and reason != Replan.PATH_VOID:
        key = (
            target.relation,
            node_for_world(agent.profile, target.world),
            target.closest,
            agent.traits.priority,
        )
        is_same = key == (request.relation, request.node, request.closest, request.priority)
        if is_same and request.relation == Relation.POINT and request.node != OFF_MAP:
            request.target = target.serial
            request.world = target.world
            return
        if due > clock or request.restarts == MOST_RESTARTS:
            return
        request.restarts += 1
    if request.state != RequestState.WANTED:
        request.state = RequestState.WANTED
        request.purpose = Purpose.SPARE
        request.due = due
        request.deadline = math.inf
    time_left = tuning.OPENING_DEADLINE if reason == Replan.MAP_OPENED else 0.0
    if reason == Replan.PATH_BROKEN or reason == Replan.PATH_DEARER:
        time_left = (agent.validity.urgency + 1) / max(agent.traits.speed, 1.0)
    request.purpose = min(request.purpose, _purpose_for(agent, reason))
    request.due = min(request.due, due)
    request.deadline = min(request.deadline, clock + time_left)


@kernel
def review(agents: Agents[Planned], slots: Ints, clock: float, void: Ints) -> tuple[int, bool]:
    """List those whose search is void. Returns how many, and whether any agent wants a search."""
    count = 0
    any_wanted = False
    for slot in slots:
        agent = agents[slot]
        request = agent.request
        target = agent.target
        was_pending = request.state == RequestState.PENDING
        has_arrived = agent.destination.target == target.serial and agent.intent.state == Trip.ARRIVED
        has_arrived &= not (target.moving and has_moved_on(agent))
        is_guided = target.guidance != Guidance.SEARCH
        if target.relation == Relation.NONE or target.satisfied or has_arrived or is_guided:
            request.state = RequestState.NONE
        elif should_replan(agent) != Replan.NO:
            _want(agent, should_replan(agent), clock)
        if was_pending and request.state != RequestState.PENDING:
            void[count] = slot
            count += 1
        any_wanted |= request.state == RequestState.WANTED
    return count, any_wanted


@kernel
def list_wanted(agents: Agents[Planned], slots: Ints, clock: float, ready: Ints) -> tuple[int, int, int]:
    """List who may ask now. Returns how many, how many want to, and the spare searches under way."""
    count = wanted = spare = 0
    for slot in slots:
        request = agents[slot].request
        spare += request.state == RequestState.PENDING and request.purpose == Purpose.SPARE
        if request.state == RequestState.WANTED:
            ready[count] = slot
            wanted += 1
            count += request.due <= clock and not agents[slot].validity.is_held
    return count, wanted, spare
