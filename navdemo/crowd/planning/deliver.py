"""Stage: store the path queue's answers, each as a corridor of nodes with an exact end, or as a failure."""

import math

from navdemo._kernel import Ints, Table, kernel, subkernel
from navdemo._kernel.vectors import NOWHERE, Vector, norm
from navdemo.crowd.agents.escape import has_dropped_from
from navdemo.crowd.agents.profile_data import PathNode, node_of, node_under, stand_at, to_ground, to_world
from navdemo.crowd.agents.records import Agents, Relation
from navdemo.crowd.following.corridor import CLOSED, CUTS_CORNER, LONGEST_SEGMENT, WALK, way_between
from navdemo.crowd.following.ranges import has_range, has_sight
from navdemo.crowd.following.tuning import ON_POINT
from navdemo.crowd.planning.pool import take_block
from navdemo.crowd.planning.records import PARTIAL, START_BLOCKED
from navdemo.crowd.planning.requests import Planned, is_stale, is_void
from navdemo.grid.moves import ONE_FREE
from navdemo.grid.walls.slide import clear_of_walls, off_edge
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
            rise = moves.stride if next_node > node else -moves.stride
            beside = node + rise if moves.cost[node + rise] < math.inf else next_node - rise
            index = put_node(nodes, index, beside, WALK, True)
    path.last = put_node(nodes, index, answer[len(answer) - 1], WALK, True) - 1
    for i in range(path.last - 1, path.first - 1, -1):
        if nodes[i].onward == WALK and moves.cost[nodes[i].node] == moves.cost[nodes[i + 1].node]:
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
def _end_of(agent: Planned, node: int) -> Vector:
    """The goal itself if the query asks for that and the disc fits, else the middle of the last node."""
    profile = agent.profile
    path = agent.path
    middle = stand_at(profile, node)
    vacancy = agent.destination.vacancy * 1.0
    if vacancy and agent.destination.target == agent.target.serial:
        is_whole = node == node_under(profile, vacancy)
        is_goal = norm(vacancy - path.goal) < ON_POINT
        end, fits = clear_of_walls(profile.ground, path.goal if is_goal else vacancy, agent.traits.clearance)
        return end if fits and is_whole else middle
    if agent.request.relation == Relation.WITHIN or (
        agent.request.relation == Relation.ANY_OF and has_range(agent.target)
    ):
        if norm(agent.body.position - path.goal) <= agent.target.radius and has_sight(
            agent, agent.body.position
        ):
            return middle if profile.tile_by_tile or agent.validity.escape else complex(agent.body.position)
        if norm(middle - path.goal) <= agent.target.radius + 1e-9:
            return middle
    if node != node_of(profile, path.world_goal):
        path.outcome = PARTIAL
        return middle
    end, fits = clear_of_walls(profile.ground, off_edge(profile.ground, path.goal), agent.traits.clearance)
    return end if fits and not profile.tile_by_tile else middle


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


@kernel
def deliver(agents: Agents[Planned], free: Ints, group: int, version: int, answers: Answers) -> None:
    """Store those of `answers` that are for agents of `group`."""
    slots = answers.keys
    outcomes = answers.outcomes
    costs = answers.costs
    offsets = answers.offsets
    for i in range(len(slots)):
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
        elif len(answer):
            size = len(answer) * (2 if agents.profile.moves.rule >= ONE_FREE else 1) + 1
            path.first, path.power = take_block(free, path.first, path.power, size)
            _copy_nodes(agent, answer)
            path.end = _end_of(agent, answer[len(answer) - 1])
