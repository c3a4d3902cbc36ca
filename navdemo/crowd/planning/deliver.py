"""Stage: store the path queue's answers, each as a corridor of nodes with an exact end, or as a failure."""

import math

from navdemo._kernel import Floats, Ints, Table, kernel, subkernel, subroutine
from navdemo._kernel.vectors import NOWHERE, Vector, norm, unit
from navdemo.crowd.agents.escape import has_dropped_from
from navdemo.crowd.agents.profile_data import (
    PathNode,
    has_gravity,
    is_fitted,
    node_of,
    node_under,
    stand_at,
    to_ground,
    to_world,
)
from navdemo.crowd.agents.records import Agents, Relation, Stance
from navdemo.crowd.following.corridor import (
    CLOSED,
    CUTS_CORNER,
    LONGEST_SEGMENT,
    WALK,
    node_beside,
    way_between,
)
from navdemo.crowd.following.ranges import has_range, has_sight
from navdemo.crowd.following.tuning import ON_POINT
from navdemo.crowd.planning import tuning
from navdemo.crowd.planning.pool import take_block
from navdemo.crowd.planning.records import GOAL_BLOCKED, PARTIAL, START_BLOCKED, UNREACHABLE, Answer
from navdemo.crowd.planning.requests import Planned, is_stale, is_void
from navdemo.crowd.planning.true_ways import APPROACH, landing_for, node_for, place_in_range, thread
from navdemo.grid.fitting.chart import settled
from navdemo.grid.fitting.ways import cut_spurs
from navdemo.grid.moves import ONE_FREE
from navdemo.grid.platforms.scene import feet_of, middle_over
from navdemo.grid.platforms.stands import feet_near
from navdemo.grid.platforms.walking import back_from_brink
from navdemo.grid.walls.ground import distance_between, middle_of
from navdemo.grid.walls.slide import clear_of_walls, off_edge
from navdemo.grid.walls.sweep import can_pass
from navdemo.navigation.request_table import Answers


@subkernel
def put_node(nodes: Table[PathNode], index: int, node: int, onward: int, added: bool) -> int:
    nodes[index].node = node
    nodes[index].onward = onward
    nodes[index].added = added
    nodes[index].run = 0
    return index + 1


@subkernel
def _copy_nodes(agent: Planned, answer: Ints) -> None:
    path = agent.path
    nodes = agent.profile.nodes
    moves = agent.profile.moves
    index = path.first
    for i in range(len(answer)):
        node = answer[i]
        next_node = answer[min(i + 1, len(answer) - 1)]
        onward = way_between(moves, node, next_node)
        if onward == CLOSED and not path.broken_at:  # The map changed under the search.
            path.broken_at = index
        index = put_node(nodes, index, node, WALK if onward == CUTS_CORNER else onward, False)
        if onward == CUTS_CORNER:
            index = put_node(nodes, index, node_beside(moves, node, next_node), WALK, True)
    path.last = put_node(nodes, index, answer[len(answer) - 1], WALK, True) - 1
    _measure_runs(nodes, path, moves.cost)


@subkernel
def _measure_runs(nodes: Table[PathNode], path: Answer, costs: Floats) -> None:
    for i in range(path.last - 1, path.first - 1, -1):
        if nodes[i].onward == WALK and costs[nodes[i].node] == costs[nodes[i + 1].node]:
            nodes[i].run = min(nodes[i + 1].run + 1, LONGEST_SEGMENT)


@subkernel
def _goal_of(agent: Planned, answer: Ints) -> Vector:
    """Where the query left the goal open, the end of the path says which it is."""
    relation = agent.request.relation
    if relation <= Relation.WITHIN or (relation == Relation.ANY_OF and len(answer)):
        return complex(agent.request.world)
    last = len(answer) - 1
    return to_world(agent.profile, stand_at(agent.profile, answer[last])) if last >= 0 else NOWHERE


@subkernel
def _is_past_end_of_flight(agent: Planned, node: int) -> bool:
    """Whether it is in the last cell already, and the middle of that is a step back towards the threat."""
    profile = agent.profile
    here = agent.body.position
    if agent.request.relation != Relation.AWAY_FROM or profile.tile_by_tile or agent.validity.escape:
        return False
    threat = agent.target.point
    is_there = node == agent.request.start == node_under(profile, here)
    return is_there and norm(here - threat) > norm(stand_at(profile, node) - threat)


@subkernel
def _end_of(agent: Planned, node: int) -> Vector:
    """The goal itself if the query asks for that and the disc fits, else the middle of the last node."""
    profile = agent.profile
    path = agent.path
    middle = stand_at(profile, node)
    vacancy = agent.destination.vacancy * 1.0
    if vacancy and agent.destination.target == agent.target.serial:
        is_whole = node == node_under(profile, vacancy)
        place = path.goal if norm(vacancy - path.goal) < ON_POINT else vacancy
        end, fits = clear_of_walls(profile.ground, off_edge(profile.ground, place), agent.traits.clearance)
        return end if fits and is_whole else middle
    if agent.request.relation == Relation.WITHIN or (
        agent.request.relation == Relation.ANY_OF and has_range(agent.target)
    ):
        if distance_between(
            profile.ground, agent.body.position, path.goal
        ) <= agent.target.radius and has_sight(agent, agent.body.position):
            return middle if profile.tile_by_tile or agent.validity.escape else complex(agent.body.position)
        end = place_in_range(profile, node, path.goal, agent.target.radius, agent.traits.clearance)
        if not math.isnan(end.real):
            return end
    if _is_past_end_of_flight(agent, node):
        return complex(agent.body.position)
    if node != node_of(profile, path.world_goal):
        path.outcome = PARTIAL
        return middle
    end, fits = clear_of_walls(profile.ground, off_edge(profile.ground, path.goal), agent.traits.clearance)
    return end if fits and not profile.tile_by_tile else middle


@subkernel
def _reach_of(agent: Planned) -> float:
    """Its range, or -1 if it has none."""
    return (
        agent.target.radius if agent.request.relation == Relation.WITHIN or has_range(agent.target) else -1.0
    )


@subkernel
def _is_in_reach(agent: Planned, reach: float) -> bool:
    here = agent.body.position
    return distance_between(agent.profile.ground, here, agent.path.goal) <= reach and has_sight(agent, here)


@subkernel
def _end_on_floor(agent: Planned, node: int) -> Vector:
    """`_end_of` for one with gravity. A goal in the air means the floor below it."""
    profile = agent.profile
    path = agent.path
    middle = stand_at(profile, node)
    if agent.destination.vacancy and agent.destination.target == agent.target.serial:
        return middle
    reach = _reach_of(agent)
    if _is_in_reach(agent, reach) and agent.surroundings.stance != Stance.AIR:
        return complex(agent.body.position)
    if agent.request.relation >= Relation.AWAY_FROM:
        return middle
    end = place_in_range(profile, node, path.goal, reach, agent.traits.clearance)
    if not math.isnan(end.real):
        return end
    path.outcome = path.outcome if node == node_for(profile, path.goal) else PARTIAL
    return middle_over(profile.scene, feet_near(profile.scene, node, path.goal.real))


@subkernel
def _keep_from_brink(agent: Planned, answer: Ints) -> int:
    """Move an end that is its own choice back onto the floor. Returns how many nodes it then needs."""
    scene = agent.profile.scene
    path = agent.path
    count = len(answer)
    is_own_choice = path.outcome == PARTIAL or agent.request.relation > Relation.AWAY_FROM
    if not (is_own_choice and scene.stands[answer[count - 1]].is_on_floor):
        return count
    feet = back_from_brink(scene, feet_of(scene, path.end))
    path.end = middle_over(scene, feet)
    while count > 1:
        stand = scene.stands[answer[count - 1]]
        before = stand.to_left if feet.real < stand.left.real else stand.to_right
        if stand.left.real <= feet.real <= stand.right.real or answer[count - 2] != before:
            break
        count -= 1
    return count


@subkernel
def _true_end_of(agent: Planned, node: int) -> tuple[Vector, bool]:
    """`_end_of` among true walls, and whether that meets its target."""
    profile = agent.profile
    path = agent.path
    relation = agent.request.relation
    middle = stand_at(profile, node)
    vacancy = agent.destination.vacancy * 1.0
    if vacancy and agent.destination.target == agent.target.serial:
        end, fits = settled(profile.ground, path.goal if norm(vacancy - path.goal) < ON_POINT else vacancy)
        return end if fits else middle, True
    here, fits = settled(profile.ground, agent.body.position)
    if relation >= Relation.AWAY_FROM:
        return here if fits and _is_past_end_of_flight(agent, node) else middle, True
    reach = _reach_of(agent)
    if fits and _is_in_reach(agent, reach):
        return here, True
    end = place_in_range(profile, node, path.goal, reach, agent.traits.clearance)
    if not math.isnan(end.real):
        return end, True
    end, is_there = landing_for(profile, path.goal)
    is_in_range = end != path.goal and distance_between(profile.ground, end, path.goal) <= reach
    return end if is_there or end != path.goal else middle, is_there or is_in_range


@subkernel
def _thread_answer(agent: Planned, answer: Ints, end: Vector) -> tuple[int, int]:
    """From where it stands or, if it has walked on meanwhile, from the first node. Returns as `thread`."""
    profile = agent.profile
    here, fits = settled(profile.ground, agent.body.position)
    count, passed = thread(profile, answer, here, end) if fits and not agent.validity.escape else (0, 0)
    if not count and (agent.validity.escape or agent.body.position != agent.request.origin):
        return thread(profile, answer, stand_at(profile, answer[0]), end)
    return count, passed


@subkernel
def _up_to_wall(agent: Planned, node: int) -> Vector:
    """From a partial path's last node towards its goal. A fence may take up little of the next cell."""
    stand = end = stand_at(agent.profile, node)
    stride = unit(agent.path.goal - stand) * min(norm(agent.path.goal - stand), 2 * APPROACH)
    cost = agent.profile.ground.floor[node]
    for _ in range(tuning.APPROACH_HALVINGS):
        stride *= 0.5
        end += stride * can_pass(agent.profile.ground, stand, end + stride, agent.traits.clearance, cost)
    return end if norm(end - stand) > tuning.LEAST_APPROACH else stand


@subroutine
def _store_among_true_walls(agent: Planned, free: Ints, answer: Ints) -> None:
    profile = agent.profile
    path = agent.path
    way = profile.finder.way
    end, meets_target = _true_end_of(agent, answer[len(answer) - 1])
    count, passed = _thread_answer(agent, answer, end)
    is_cut_short = 0 < passed < len(answer)  # The map changed under the search.
    if not (is_cut_short or (meets_target and passed > len(answer))):
        may_fall_short = count > 0 and (agent.request.closest or path.outcome == PARTIAL)
        path.outcome = PARTIAL if may_fall_short else UNREACHABLE if meets_target else GOAL_BLOCKED
        if not may_fall_short:
            path.cost = math.inf
            return
        if passed == len(answer):
            count = _thread_answer(agent, answer, _up_to_wall(agent, answer[len(answer) - 1]))[0]
    count = cut_spurs(profile.finder, count)
    path.first, path.power = take_block(free, path.first, path.power, count + 1)
    path.last = path.first + count - (count > 1 and not is_cut_short)
    path.broken_at = path.last - 1 if is_cut_short else 0
    path.end = way[count - 1].point
    for i in range(path.last + 1 - path.first):
        each = way[min(i, count - 1)]
        is_added = i > 0 and each.node == profile.nodes[path.first + i - 1].node
        put_node(profile.nodes, path.first + i, each.node, each.onward, is_added)
        profile.offsets[path.first + i] = each.point - middle_of(profile.ground, each.node)
    _measure_runs(profile.nodes, path, profile.ground.floor)


@subkernel
def _is_of_use(agent: Planned) -> bool:
    """Whether a path that is stale, or for an earlier target, is better than none until the next."""
    request = agent.request
    target = agent.target
    if is_void(agent):
        return False
    if request.target == target.serial or max(request.relation, target.relation) > Relation.WITHIN:
        return bool(request.target == target.serial or request.relation == target.relation)
    asked = to_ground(agent.profile, request.world)
    return norm(target.point - asked) < norm(target.point - agent.body.position)


@subkernel
def _cannot_reach_start(agent: Planned, node: int) -> bool:
    """An even footprint just over a ledge, with no room below, has no node but the one that it left."""
    here = agent.body.position
    is_own = here == agent.request.origin and node == node_under(agent.profile, here)
    return is_own and not agent.validity.escape and has_dropped_from(agent.profile, here, node)


@subkernel
def _is_blind_at_end(agent: Planned) -> bool:
    """Whether it is sent to where it stands, and lacks the sight that it needs. It would ask for ever."""
    is_there = norm(agent.path.end - agent.body.position) < ON_POINT and not agent.target.is_tracking
    return is_there and not has_sight(agent, agent.path.end)


@kernel
def deliver(
    agents: Agents[Planned], free: Ints, group: int, version: int, answers: Answers, first: int
) -> int:
    """Store those of `answers`, from `first` on, that are for agents of `group`.

    Returns the index that it got to. Among true walls it stops when the pool has no room for a whole `way`.
    """
    slots = answers.keys
    outcomes = answers.outcomes
    costs = answers.costs
    offsets = answers.offsets
    for i in range(first, len(slots)):
        needed = 2 * len(agents.profile.finder.way) + 2
        if is_fitted(agents.profile) and free[0] + needed > len(agents.profile.nodes):
            return i
        agent = agents[slots[i]]
        answer = answers.nodes[offsets[i] : offsets[i + 1]]
        path = agent.path
        is_current = agent.request.target == agent.target.serial
        final = is_current and not is_stale(agent, answers, i)
        if agent.traits.group != group or not (final or (len(answer) and _is_of_use(agent))):
            continue
        path.serial += 1
        path.target = agent.request.target
        path.version = version
        path.outcome = outcomes[i]
        path.cost = costs[i]
        path.final = final
        path.last = 0
        path.broken_at = 0
        path.world_goal = _goal_of(agent, answer)
        path.straight = False
        path.goal = to_ground(agents.profile, path.world_goal)
        if len(answer) and _cannot_reach_start(agent, answer[0]):
            path.outcome = START_BLOCKED
            path.cost = math.inf
        elif len(answer) and is_fitted(agents.profile):
            _store_among_true_walls(agent, free, answer)
        elif len(answer):
            last = answer[len(answer) - 1]
            path.end = _end_on_floor(agent, last) if has_gravity(agents.profile) else _end_of(agent, last)
            answer = answer[: _keep_from_brink(agent, answer)] if has_gravity(agents.profile) else answer
            size = len(answer) * (2 if agents.profile.moves.rule >= ONE_FREE else 1) + 1
            path.first, path.power = take_block(free, path.first, path.power, size)
            _copy_nodes(agent, answer)
        if path.last and _is_blind_at_end(agent):
            path.outcome = PARTIAL
    return len(slots)
