"""Plain A* on the move table alone, for while the other tables are behind the map.

It runs forwards, reads nothing that is derived, and gives up where other searches would pause.
"""

import math

from navdemo._kernel import Ints, kernel, subkernel
from navdemo._kernel.intrinsics import lowest_bit, signed
from navdemo.grid.moves import Moves, has_jumps
from navdemo.grid.plane import NO_NODE
from navdemo.search import prices, tuning
from navdemo.search.astar import SearchState, cost_at, forget, record
from navdemo.search.jumps import NO_STEP
from navdemo.search.local_search import UNIT, length_between
from navdemo.search.open_list import clear, pop, push, room
from navdemo.search.successors import ROUNDING, offset_of, step_cost

_IS_GOAL = 1  # In a stamp, where other searches keep the step that arrived.


@subkernel
def first_link_from(moves: Moves, node: int) -> int:
    """Where the links that begin at `node` are, if there are any."""
    low, high = 0, len(moves.link_source)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if moves.link_source[middle] < node else (low, middle)
    return low


@subkernel
def _mark_at(state: SearchState, node: int) -> int:
    return int(signed(state.visits[node].stamp) == state.progress[0].generation + _IS_GOAL)


@subkernel
def _relax(state: SearchState, moves: Moves, node: int, end: int, cost: float, aim: int) -> None:
    if cost < cost_at(state, end) * (1 - ROUNDING):
        rest = length_between(moves, end, aim) * (state.progress[0].rate / UNIT)
        record(state, end, cost, node, _mark_at(state, end))
        push(state.open_list, end, cost, cost + rest)


@kernel
def find_plainly(
    state: SearchState, moves: Moves, least_cost: float, start: int, goals: Ints, path: Ints, allowance: int
) -> tuple[int, float, int]:
    """Write a cheapest path to any of `goals`. Returns its length or 0, its cost and the work."""
    progress = state.progress[0]
    open_list = state.open_list
    goal = NO_NODE
    best = math.inf
    forget(state)
    # The straight-line bound holds only for one goal, and with no link that could be a short cut.
    progress.rate = least_cost if len(goals) == 1 and not has_jumps(moves) else 0.0
    clear(open_list, tuning.SEARCH_BUCKET_WIDTH * least_cost)
    for node in goals:
        record(state, node, math.inf, node, _IS_GOAL)
    _relax(state, moves, start, start, 0.0 if moves.cost[start] < math.inf else math.inf, goals[0])
    spent = prices.PUSH_GOAL_NS * len(goals)
    if len(goals) == 1 and moves.cost[goals[0]] == math.inf:
        return 0, math.inf, spent
    while open_list.header[0].size:
        if spent >= allowance or room(open_list) < 8 + len(moves.link_source):
            return 0, math.inf, spent
        entry = pop(open_list)
        spent += prices.LOCAL_NODE_NS
        node = entry.node
        cost = entry.cost
        if entry.key - open_list.header[0].width > best:
            break
        if cost != cost_at(state, node) or entry.key >= best:
            continue
        if _mark_at(state, node):
            goal = node
            best = cost
        steps = signed(moves.neighbour_mask[node])
        link = first_link_from(moves, node)
        while steps:
            step = lowest_bit(steps)
            steps &= steps - 1
            end = node + offset_of(moves.stride, step)
            _relax(state, moves, node, end, cost + step_cost(moves, node, step), goals[0])
        while link < len(moves.link_source) and moves.link_source[link] == node:
            if moves.cost[moves.link_target[link]] < math.inf:
                _relax(state, moves, node, moves.link_target[link], cost + moves.link_cost[link], goals[0])
            link += 1
    if goal:
        _keep_straight(state, moves, goal)
    return write_branch(state, goal, path) if goal else 0, best, spent


@subkernel
def _keep_straight(state: SearchState, moves: Moves, node: int) -> None:
    """Of equally cheap ways back from a node, choose the one that goes straight on. Jumps do so anyway."""
    step = NO_STEP
    while state.visits[node].parent != node:
        visit = state.visits[node]
        behind = node - offset_of(moves.stride, step % NO_STEP)
        if step != NO_STEP and moves.neighbour_mask[behind] >> step & 1:
            cost = cost_at(state, behind)
            if cost < visit.cost and cost + step_cost(moves, behind, step) <= visit.cost * (1 + ROUNDING):
                visit.parent = behind
        step = NO_STEP
        for each in range(NO_STEP):
            step = each if visit.parent + offset_of(moves.stride, each) == node else step
        node = visit.parent


@subkernel
def write_branch(state: SearchState, goal: int, path: Ints) -> int:
    """Write the nodes that lead to `goal`, where each is the parent of the next. Returns how many."""
    length = 1
    node = goal
    while state.visits[node].parent != node:
        length += 1
        node = state.visits[node].parent
    for i in range(length):
        path[length - 1 - i] = goal
        goal = state.visits[goal].parent
    return length
