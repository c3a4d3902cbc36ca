"""Reading paths out of a search, and pricing them."""

import math
from typing import NamedTuple

import numpy as np

from navdemo._kernel import Floats, Ints, kernel, subkernel
from navdemo.search.astar import FINISHED, Scratch, arrival_at, begin, cost_at, first_link_to, search
from navdemo.search.bounds import Beacons
from navdemo.search.intrinsics import at, prefetch
from navdemo.search.jumps import NO_STEP, Jumps
from navdemo.search.successors import offset_of

_STRETCH_NS, _NODE_NS = 25, 1
_TURNS = 8192


@subkernel
def _write_stretch(scratch: Scratch, stride: int, node: int, trail: Ints, end: int) -> tuple[int, int]:
    """Write the nodes up to the next turn, as far as they fit. Returns that turn and the next index."""
    step, onward = arrival_at(scratch, node), at(scratch.visits, node).onward
    prefetch(scratch.visits, onward)
    offset = onward - node if step == NO_STEP else -offset_of(stride, step)
    while end < len(trail):
        trail[np.uint64(end)] = node
        end += 1
        node += offset
        if node == onward:
            break
    return onward, end


@kernel
def trace(scratch: Scratch, stride: int, start: int, trail: Ints) -> tuple[int, float, int]:
    """Write each node from `start` to its goal into `trail`, which has room for every node of the map.

    Returns how many, the cost and the work done. If `start` was not reached, that is 0 and inf.
    """
    node, cost, end, spent = start, cost_at(scratch, start), 0, 0
    while cost < math.inf and end < len(trail):
        onward, end = _write_stretch(scratch, stride, node, trail, end)
        if onward == node:
            return end, cost, spent + end * _NODE_NS
        node = onward
        spent += _STRETCH_NS
    return 0, math.inf, spent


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
    length, cost, work = trace(scratch, jumps.stride, start, trail)
    return status, spent + work, length, cost


@kernel
def place(nodes: Ints, stride: int, cells: Ints) -> None:
    """Write the x and y of each node into `cells`, on a map that is the lattice less its border."""
    per_stride = 1 / stride  # Exact enough for any 32-bit node, and unlike a division it vectorises.
    for i in range(len(nodes)):
        v = np.int32((nodes[i] + 0.5) * per_stride)
        cells[2 * i], cells[2 * i + 1] = nodes[i] - v * stride - 1, v - 1


class Bundle(NamedTuple):
    """Room for many paths, end to end."""

    nodes: Ints
    ends: Ints  # The index after each path.
    costs: Floats
    # Paths to one goal merge, so most of each is a copy. By node, modulo _TURNS: where a turn was written,
    # and in which path. All zeros at first.
    turns: Ints


def new_bundle(nodes: Ints, count: int) -> Bundle:
    """Room for `count` paths in `nodes`."""
    return Bundle(nodes, np.empty(count, np.int32), np.empty(count), np.zeros(2 * _TURNS, np.int32))


@kernel
def trace_many(
    scratch: Scratch, stride: int, starts: Ints, bundle: Bundle, prices: tuple[int, int], allowance: int
) -> tuple[int, int]:
    """Trace `starts` through a flood, until one is not settled yet, or the room or `allowance` runs out.

    A start that the flood ended without reaching gets no nodes. `prices` adds work for each path and for each
    node. Returns how many were traced, and the work done.
    """
    used = spent = 0
    for i in range(len(starts)):
        start = starts[i]
        cost = cost_at(scratch, start)
        if cost > scratch.progress[0].settled or spent >= allowance:
            return i, spent
        end, work = _trace_into(scratch, stride, start, bundle, i, used) if cost < math.inf else (used, 0)
        if cost < math.inf and end == used > 0:
            return i, spent
        spent += work + prices[0] + prices[1] * (end - used)
        bundle.ends[i], bundle.costs[i] = end, cost if end > used else math.inf
        used = end
    return len(starts), spent


@subkernel
def _trace_into(
    scratch: Scratch, stride: int, node: int, bundle: Bundle, path: int, used: int
) -> tuple[int, int]:
    """Write one path from index `used`. Returns the next index (`used` if it cannot fit) and the work."""
    nodes, end, spent = bundle.nodes, used, 0
    while end < len(nodes):
        slot = 2 * (node & _TURNS - 1)
        first = bundle.turns[slot]
        if 0 < first < used and nodes[first] == node:
            count = bundle.ends[bundle.turns[slot + 1]] - first
            if end + count > len(nodes):
                break
            for i in range(np.uint64(count)):
                nodes[np.uint64(end) + i] = nodes[np.uint64(first) + i]
            return end + count, spent + (end - used) * _NODE_NS + count // 2
        bundle.turns[slot], bundle.turns[slot + 1] = end, path
        onward, end = _write_stretch(scratch, stride, node, nodes, end)
        if onward == node:
            return end, spent + (end - used) * _NODE_NS
        node = onward
        spent += _STRETCH_NS
    return used, spent


@kernel
def price(jumps: Jumps, nodes: Ints) -> float:
    """The cost of walking `nodes`, or inf if it cannot be done."""
    total = 0.0 if jumps.spots[nodes[0]].cost < math.inf else math.inf
    for i in range(1, len(nodes)):
        total += _hop_cost(jumps, nodes[i - 1], nodes[i])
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
