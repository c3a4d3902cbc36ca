"""Checking a path against the map as it is now, and leading it round whatever has closed it.

Both read only the move table, which no edit leaves behind.
"""

import math

from navdemo._kernel import Ints, kernel, subkernel
from navdemo._kernel.intrinsics import lowest_bit, signed
from navdemo.grid.moves import Moves
from navdemo.search import prices, tuning
from navdemo.search.astar import SearchState, cost_at, forget, record
from navdemo.search.jumps import NO_STEP
from navdemo.search.local_search import UNIT, length_between
from navdemo.search.open_list import clear, pop, push, room
from navdemo.search.plain import first_link_from, write_branch
from navdemo.search.successors import offset_of, step_cost

_NO_PLACE = -1


@kernel
def path_cost(moves: Moves, nodes: Ints) -> float:
    """The cost of walking `nodes`, or inf if it cannot be done."""
    total = 0.0 if moves.cost[nodes[0]] < math.inf else math.inf
    for i in range(1, len(nodes)):
        total += _hop_cost(moves, nodes[i - 1], nodes[i])
    return total


@subkernel
def _hop_cost(moves: Moves, node: int, end: int) -> float:
    cost = math.inf
    for step in range(8):
        if (offset_of(moves.stride, step) == end - node) & (moves.neighbour_mask[node] >> step & 1):
            cost = step_cost(moves, node, step)
    if len(moves.link_source) and moves.cost[node] + moves.cost[end] < math.inf:
        link = first_link_from(moves, node)
        while link < len(moves.link_source) and moves.link_source[link] == node:
            if moves.link_target[link] == end:
                cost = min(cost, moves.link_cost[link])
            link += 1
    return cost


@kernel
def mend(
    state: SearchState, moves: Moves, least_cost: float, path: Ints, mended: Ints, allowance: int
) -> tuple[int, int]:
    """Write a path with the same ends that can be walked. Returns its length or 0, and the work.

    It grows one tree from the start, along `path` and round each break, so it has no loop. Until a node of
    `path` joins the tree, its visit costs inf and has its place for a parent. Afterwards the cost is the
    place of the last break from which a search met it. `allowance` is for those searches.
    """
    last = len(path) - 1
    if moves.cost[path[0]] + moves.cost[path[last]] == math.inf:
        return 0, 0
    forget(state)
    for i in range(len(path)):
        record(state, path[i], math.inf, i, NO_STEP)
    place = _join(state, path[0], path[0])
    spent = 0
    while _NO_PLACE < place < last:
        if _hop_cost(moves, path[place], path[place + 1]) < math.inf:
            place = _join(state, path[place + 1], path[place])
        else:
            place, work = _go_round(state, moves, least_cost, path, place, allowance - spent)
            spent += work
    length = write_branch(state, path[last], mended) if place == last else 0
    return length, spent + prices.MEND_NODE_NS * len(path)


@subkernel
def _join(state: SearchState, node: int, parent: int) -> int:
    """Add a node of the path to the tree. Returns its place."""
    place = signed(state.visits[node].parent)
    record(state, node, float(_NO_PLACE), parent, NO_STEP)
    return place


@subkernel
def _lies_beyond(state: SearchState, node: int, place: int) -> bool:
    visit = state.visits[node]
    return bool(
        visit.stamp >= state.progress[0].generation and visit.cost == math.inf and visit.parent > place
    )


@subkernel
def _go_round(
    state: SearchState, moves: Moves, least_cost: float, path: Ints, place: int, allowance: int
) -> tuple[int, int]:
    """Search on foot from `place` until it meets a later one. Returns that or `_NO_PLACE`, and the work."""
    open_list = state.open_list
    aim = place + 1
    while moves.cost[path[aim]] == math.inf:
        aim += 1
    clear(open_list, tuning.SEARCH_BUCKET_WIDTH * least_cost)
    push(open_list, path[place], 0.0, 0.0)
    spent = 0
    while open_list.header[0].size and spent < allowance and room(open_list) >= 8:
        entry = pop(open_list)
        node = entry.node
        cost = entry.cost
        spent += prices.LOCAL_NODE_NS
        steps = signed(moves.neighbour_mask[node])
        while steps:
            step = lowest_bit(steps)
            steps &= steps - 1
            end = node + offset_of(moves.stride, step)
            if _lies_beyond(state, end, place):
                return _join(state, end, node), spent
            last_break = cost_at(state, end)
            if last_break != place:
                parent = signed(node if last_break == math.inf else state.visits[end].parent)
                record(state, end, float(place), parent, NO_STEP)
                so_far = cost + step_cost(moves, node, step)
                rest = length_between(moves, end, path[aim]) * (least_cost / UNIT)
                push(open_list, end, so_far, so_far + rest)
    return _NO_PLACE, spent
