"""Reading paths out of a search, and pricing them."""

import math

import numpy as np

from navdemo._kernel import Floats, Ints, kernel, subkernel
from navdemo.search.astar import GENERATION, Scratch, cost_at, first_link_to
from navdemo.search.jumps import NO_STEP, Jumps
from navdemo.search.successors import offset_of

STRETCH_NS, NODE_NS = 12, 1


@kernel
def trace(scratch: Scratch, stride: int, start: int, trail: Ints, used: int) -> tuple[int, int]:
    """Write each node from `start`, which was reached, to its goal into `trail` from index `used`.

    Returns the index after the last, or -1 if they do not fit, and the work done.
    """
    node, spent = start, 0
    while used < len(trail):
        visit = scratch.visits[node]
        step, onward = np.int64(visit.stamp) & GENERATION - 1, np.int64(visit.onward)
        if onward == node:
            trail[used] = node
            return used + 1, spent
        offset = onward - node if step == NO_STEP else -offset_of(stride, step)
        while node != onward and used < len(trail):
            trail[used] = node
            used += 1
            node += offset
            spent += NODE_NS
        spent += STRETCH_NS
    return -1, spent


@kernel
def trace_many(
    scratch: Scratch,
    stride: int,
    starts: Ints,
    trails: tuple[Ints, Ints, Floats],
    prices: tuple[int, int],
    allowance: int,
) -> tuple[int, int]:
    """Trace `starts` through a flood, until one is not settled yet, or the room or `allowance` runs out.

    `trails` gets the nodes end to end, the index after each path, and the costs. A start that the flood ended
    without reaching has no nodes. `prices` adds work for each path and node. Returns the count and the work.
    """
    nodes, ends, costs = trails
    used = spent = np.int64(0)
    for i in range(len(starts)):
        start, end = np.int64(starts[i]), used
        costs[i] = cost_at(scratch, start)
        if costs[i] > scratch.progress[0].settled or spent >= allowance:
            return i, spent
        if costs[i] < math.inf:
            end, work = trace(scratch, stride, start, nodes, used)
            if end < 0 < used:
                return i, spent
            if end < 0:  # Longer than the map has nodes: edits tangled a flood that went on regardless.
                end, costs[i] = used, math.inf
            spent += work
        spent += prices[0] + prices[1] * (end - used)
        ends[i] = used = end
    return len(starts), spent


@kernel
def price(jumps: Jumps, nodes: Ints) -> float:
    """The cost of walking `nodes`, or inf if it cannot be done."""
    total = 0.0 if jumps.spots[nodes[0]].cost < math.inf else math.inf
    for i in range(1, len(nodes)):
        total += _hop_cost(jumps, np.int64(nodes[i - 1]), np.int64(nodes[i]))
    return total


@subkernel
def _hop_cost(jumps: Jumps, node: int, end: int) -> float:
    spot, end_spot, cost = jumps.spots[node], jumps.spots[end], math.inf
    for step in range(8):
        if (offset_of(jumps.stride, step) == end - node) & (spot.steps >> step & 1):
            cost = (spot.cost + end_spot.cost) * 0.5 * (jumps.diagonal_length if step >= 4 else 1.0)
    if end_spot.is_exit and end_spot.cost < math.inf:
        index = first_link_to(jumps, end)
        while index < len(jumps.links) and jumps.links[index].target == end:
            if jumps.links[index].source == node:
                cost = min(cost, jumps.links[index].cost)
            index += 1
    return cost
