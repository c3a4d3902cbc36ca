"""Reading paths out of a search, and pricing them."""

import math

import numpy as np

from navdemo._kernel import Floats, Ints, kernel, subkernel
from navdemo.search.astar import FINISHED, Scratch, arrival_at, begin, cost_at, first_link_to, search
from navdemo.search.bounds import Beacons
from navdemo.search.intrinsics import at, prefetch
from navdemo.search.jumps import NO_STEP, Jumps
from navdemo.search.successors import offset_of

_STRETCH_NS, _NODE_NS = 12, 1


@kernel
def trace(scratch: Scratch, stride: int, start: int, trail: Ints, used: int) -> tuple[int, float, int]:
    """Write each node from `start` to its goal into `trail`, from index `used`.

    Returns the index after the last, the cost and the work done. If `start` was not reached or the nodes do not
    fit, that is `used` and inf.
    """
    node, cost, end, spent = start, cost_at(scratch, start), used, 0
    while cost < math.inf and end < len(trail):
        step, onward = arrival_at(scratch, node), np.int64(at(scratch.visits, node).onward)
        if onward == node:
            trail[end] = node
            return end + 1, cost, spent + (end - used) * _NODE_NS
        prefetch(scratch.visits, onward)
        offset = onward - node if step == NO_STEP else -offset_of(stride, step)
        while node != onward and end < len(trail):
            trail[np.uint64(end)] = node
            end += 1
            node += offset
        spent += _STRETCH_NS
    return used, math.inf, spent


@kernel
def find(
    scratch: Scratch, jumps: Jumps, beacons: Beacons, goals: Ints, start: int, trail: Ints, allowance: int
) -> tuple[int, int, int, float]:
    """Begin, search and trace in one call; with no `goals`, go on with the last search.

    Returns the status, the work done and, once finished, the length and cost of the path in `trail`.
    """
    if len(goals):
        begin(scratch, jumps, goals, start)
    status, spent = search(scratch, jumps, beacons, allowance)
    if status != FINISHED:
        return status, spent, 0, math.inf
    length, cost, work = trace(scratch, jumps.stride, start, trail, np.int64(0))
    return status, spent + work, length, cost


@kernel
def place(nodes: Ints, stride: int, cells: Ints) -> None:
    """Write the x and y of each node into `cells`, for a map whose cells are the lattice without its border."""
    per_stride = 1 / stride  # Exact enough for any 32-bit node, and unlike a division it vectorises.
    for i in range(len(nodes)):
        v = np.int32((nodes[i] + 0.5) * per_stride)
        cells[2 * i], cells[2 * i + 1] = nodes[i] - v * stride - 1, v - 1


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
        start = np.int64(starts[i])
        cost = cost_at(scratch, start)
        if cost > scratch.progress[0].settled or spent >= allowance:
            return i, spent
        end, costs[i], work = trace(scratch, stride, start, nodes, used)
        if costs[i] > cost and used:  # Out of room.
            return i, spent
        spent += work + prices[0] + prices[1] * (end - used)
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
