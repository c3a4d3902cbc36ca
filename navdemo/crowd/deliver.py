"""Stage: store the path queue's answers, each as a corridor of nodes with an exact end, or as a failure."""

import math

from navdemo._kernel import Ints, Records, kernel, subkernel
from navdemo.crowd.arrays import FOUND, PARTIAL, START_BLOCKED, Agent, Agents, Guidance, Query
from navdemo.crowd.corridor import CLOSED, CUTS_CORNER, LONGEST_SEGMENT, WALK, way_between
from navdemo.crowd.escape import has_dropped_from
from navdemo.crowd.plan import is_stale, is_void
from navdemo.crowd.profile_data import node_of, node_under, stand_at, to_ground, to_world
from navdemo.crowd.ranges import has_range, has_sight
from navdemo.crowd.vectors import NOWHERE, Vector, span
from navdemo.crowd.walls import clear_of_walls, off_edge
from navdemo.grid.moves import ONE_FREE
from navdemo.navigation.request_table import Answers
from navdemo.search.intrinsics import records_at

SMALLEST_BLOCK = 3  # As a power of two.
# `free[0]` is the first node that no block has had, and `free[p]` the first free block of 2**p nodes. The
# next after a block is at `free[FREE_LISTS + (block >> SMALLEST_BLOCK)]`.
FREE_LISTS = 32


@subkernel
def _take_block(free: Ints, old: int, old_power: int, size: int) -> tuple[int, int]:
    """Swap a block for one that holds `size`."""
    power = SMALLEST_BLOCK
    while 1 << power < size:
        power += 1
    if old_power:
        free[FREE_LISTS + (old >> SMALLEST_BLOCK)], free[old_power] = free[old_power], old
    first = free[power]
    if first:
        free[power] = free[FREE_LISTS + (first >> SMALLEST_BLOCK)]
    else:
        first, free[0] = free[0], free[0] + (1 << power)
    return first, power


@subkernel
def _put(nodes: Records, index: int, node: int, onward: int, added: bool) -> int:
    nodes[index].node, nodes[index].onward, nodes[index].added, nodes[index].run = node, onward, added, 0
    return index + 1


@subkernel
def _copy_nodes(agent: Agent, answer: Ints) -> None:
    path, nodes, moves, index = agent.path, agent.profile.nodes, agent.profile.moves, agent.path.first
    for i in range(len(answer)):
        node, next_node = answer[i], answer[min(i + 1, len(answer) - 1)]
        onward = way_between(moves, node, next_node)
        if onward == CLOSED and not path.broken_at:  # The map changed under the search.
            path.broken_at = index
        index = _put(nodes, index, node, WALK if onward == CUTS_CORNER else onward, False)
        if onward == CUTS_CORNER:
            rise = moves.stride if next_node > node else -moves.stride
            beside = node + rise if moves.cost[node + rise] < math.inf else next_node - rise
            index = _put(nodes, index, beside, WALK, True)
    path.last = _put(nodes, index, answer[len(answer) - 1], WALK, True) - 1
    for i in range(path.last - 1, path.first - 1, -1):
        if nodes[i].onward == WALK and moves.cost[nodes[i].node] == moves.cost[nodes[i + 1].node]:
            nodes[i].run = min(nodes[i + 1].run + 1, LONGEST_SEGMENT)


@subkernel
def _goal_of(agent: Agent, answer: Ints) -> Vector:
    """Where the query left the goal open, the end of the path says which it is."""
    query = agent.request.query
    backs_off = agent.goal.backs_off and query != agent.target.query
    if query <= Query.WITHIN or backs_off or (query == Query.ANY_OF and len(answer)):
        return complex(agent.request.world)
    last = len(answer) - 1
    return to_world(agent.profile, stand_at(agent.profile, answer[last])) if last >= 0 else NOWHERE


@subkernel
def _end_of(agent: Agent, node: int) -> Vector:
    """The goal itself if the query asks for that and the disc fits, else the middle of the last node."""
    profile, path, middle = agent.profile, agent.path, stand_at(agent.profile, node)
    if agent.request.query == Query.WITHIN or (agent.request.query == Query.ANY_OF and has_range(agent)):
        if span(agent.body.position - path.goal) <= agent.target.radius and has_sight(agent):
            return middle if profile.tile_by_tile or agent.validity.escape else complex(agent.body.position)
        if span(middle - path.goal) <= agent.target.radius + 1e-9:
            return middle
    if node != node_of(profile, path.world_goal):
        path.outcome = PARTIAL
        return middle
    end, fits = clear_of_walls(profile.ground, off_edge(profile.ground, path.goal), agent.params.clearance)
    return end if fits and not profile.tile_by_tile else middle


@subkernel
def _is_of_use(agent: Agent) -> bool:
    """Whether a path that is stale, or for an earlier target, is better than none until the next."""
    request, target = agent.request, agent.target
    if is_void(agent):
        return False
    if request.target == target.serial or max(request.query, target.query) > Query.WITHIN:
        return bool(request.target == target.serial or request.query == target.query)
    asked = to_ground(agent.profile, request.world)
    return span(target.point - asked) < span(target.point - agent.body.position)


@subkernel
def _cannot_reach_start(agent: Agent, node: int) -> bool:
    """An even footprint just over a ledge, with no room below, has no node but the one that it left."""
    here = agent.body.position
    is_own = here == agent.request.origin and node == node_under(agent.profile, here)
    return is_own and not agent.validity.escape and has_dropped_from(agent.profile, here, node)


@kernel
def deliver_straight(agents: Agents, slots: Ints, free: Ints) -> None:
    """Give those who are newly guided a path that is only their goal."""
    for slot in slots:
        path, target, nodes = agents.path[slot], agents.target[slot], agents.profile.nodes
        if target.guidance == Guidance.STRAIGHT and not (path.straight and path.target == target.serial):
            path.serial += 1
            path.target = target.serial
            path.version = agents.profile.raises.version
            path.outcome, path.cost, path.broken_at, path.straight = FOUND, 0.0, 0, True
            path.world_goal, path.goal, path.end, path.final = target.world, target.point, target.point, True
            path.first, path.power = _take_block(free, path.first, path.power, 2)
            node = node_of(agents.profile, target.world)
            path.last = _put(nodes, _put(nodes, path.first, node, WALK, False), node, WALK, True) - 1


@kernel
def deliver(agents: Agents, free: Ints, group: int, version: int, answers: Answers) -> None:
    """Store those of `answers` that are for agents of `group`."""
    slots, outcomes, costs, offsets = answers.keys, answers.outcomes, answers.costs, answers.offsets
    for i in range(len(slots)):
        agent, answer = records_at(agents, slots[i]), answers.nodes[offsets[i] : offsets[i + 1]]
        path, is_current = agent.path, agent.request.target == agent.target.serial
        final = is_current and not is_stale(agent, answers, i)
        if agent.given.group != group or not (final or (len(answer) and _is_of_use(agent))):
            continue
        path.serial, path.target, path.version = path.serial + 1, agent.request.target, version
        path.outcome, path.cost, path.final, path.last, path.broken_at = outcomes[i], costs[i], final, 0, 0
        path.world_goal, path.straight = _goal_of(agent, answer), False
        path.goal = to_ground(agents.profile, path.world_goal)
        if len(answer) and _cannot_reach_start(agent, answer[0]):
            path.outcome, path.cost = START_BLOCKED, math.inf
        elif len(answer):
            size = len(answer) * (2 if agents.profile.moves.rule >= ONE_FREE else 1) + 1
            path.first, path.power = _take_block(free, path.first, path.power, size)
            _copy_nodes(agent, answer)
            path.end = _end_of(agent, answer[len(answer) - 1])
