"""Reading paths out of a search."""

import math
from typing import NamedTuple

import numpy as np

from navdemo._kernel import Floats, Ints, kernel, subkernel
from navdemo._kernel.intrinsics import prefetch, signed
from navdemo.search import prices
from navdemo.search.astar import FINISHED, SearchState, arrival_at, begin, cost_at, search
from navdemo.search.heuristics import LandmarkDistances, is_best_landmark_beyond
from navdemo.search.jumps import NO_STEP, Jumps
from navdemo.search.straighten import straighten
from navdemo.search.successors import offset_of

_TURNS = 8192


@subkernel
def _write_segment(
    state: SearchState, stride: int, node: int, path_buffer: Ints, end: int
) -> tuple[int, int]:
    """Write the nodes up to the next turn, as far as they fit. Returns that turn and the next index."""
    step = arrival_at(state, node)
    parent = state.visits[node].parent
    prefetch(state.visits, parent)
    offset = parent - node if step == NO_STEP else -offset_of(stride, step)
    while end < len(path_buffer):
        path_buffer[end] = node
        end += 1
        node += offset
        if node == parent:
            break
    return parent, end


@kernel
def trace(state: SearchState, stride: int, start: int, path_buffer: Ints) -> tuple[int, float, int]:
    """Write each node from `start` to its goal into `path_buffer`, which has room for every node of the map.

    Returns how many, the cost and the work done. If `start` was not reached, that is 0 and inf.
    """
    node = start
    cost = cost_at(state, start)
    end = 0
    spent = 0
    while cost < math.inf and end < len(path_buffer):
        parent, end = _write_segment(state, stride, node, path_buffer, end)
        if parent == node:
            return end, cost, spent + end * prices.TRACE_NODE_NS
        node = parent
        spent += prices.TRACE_SEGMENT_NS
    return 0, math.inf, spent


@kernel
def find(
    state: SearchState,
    jumps: Jumps,
    landmarks: LandmarkDistances,
    goals: Ints,
    start: int,
    path_buffer: Ints,
    allowance: int,
) -> tuple[int, int, int, float]:
    """Begin, search and trace in one call; with no `goals`, go on with the last search.

    A search that heads for its best landmark keeps to a corridor, and one that has it behind fans out. So
    it runs whichever way heads for it.
    Returns the status, the work done and, once finished, the length and cost of the path in `path_buffer`.
    """
    if len(goals):
        is_forward = is_best_landmark_beyond(landmarks, goals[0], start)
        origin, target = (start, signed(goals[0])) if is_forward else (signed(goals[0]), start)
        begin(state, jumps, origin, target, is_forward)
    status, spent = search(state, jumps, landmarks, allowance)
    if status != FINISHED:
        return status, spent, 0, math.inf
    length, cost, work = trace(state, jumps.stride, state.progress[0].start, path_buffer)
    for i in range(length // 2 if state.progress[0].is_forward else 0):
        path_buffer[i], path_buffer[length - 1 - i] = path_buffer[length - 1 - i], path_buffer[i]
    if jumps.falling_extra == 0:
        work += straighten(jumps, path_buffer[:length])
    return status, spent + work, length, cost


@kernel
def write_cells(nodes: Ints, stride: int, cells: Ints) -> None:
    """Write the x and y of each node into `cells`, on a map that is not staggered."""
    per_stride = 1 / stride  # Exact enough for any 32-bit node, and unlike a division it vectorises.
    for i in range(len(nodes)):
        v = np.int32((nodes[i] + 0.5) * per_stride)
        cells[2 * i] = nodes[i] - v * stride - 1
        cells[2 * i + 1] = v - 1


class PathBatch(NamedTuple):
    """Room for many paths, end to end."""

    nodes: Ints
    ends: Ints  # The index after each path.
    costs: Floats
    # Paths to one goal merge, so most of each is a copy. By node, modulo _TURNS: where a turn was written,
    # and in which path. All zeros at first.
    turns: Ints


def new_path_batch(nodes: Ints, count: int) -> PathBatch:
    """Room for `count` paths in `nodes`."""
    return PathBatch(nodes, np.empty(count, np.int32), np.empty(count), np.zeros(2 * _TURNS, np.int32))


@kernel
def trace_many(
    state: SearchState, stride: int, starts: Ints, batch: PathBatch, allowance: int
) -> tuple[int, int]:
    """Trace `starts` through a flood, until one is not settled yet, or the room or `allowance` runs out.

    A start that the flood ended without reaching gets no nodes. Returns how many were traced, and the work
    of tracing and delivering them.
    """
    used = spent = 0
    for i in range(len(starts)):
        start = starts[i]
        cost = cost_at(state, start)
        if cost > state.progress[0].settled or spent >= allowance:
            return i, spent
        end, work = _trace_into(state, stride, start, batch, i, used) if cost < math.inf else (used, 0)
        if cost < math.inf and end == used > 0:
            return i, spent
        spent += work + prices.DELIVER_PATH_NS + prices.DELIVER_NODE_NS * (end - used)
        batch.ends[i] = end
        batch.costs[i] = cost if end > used else math.inf
        used = end
    return len(starts), spent


@subkernel
def _trace_into(
    state: SearchState, stride: int, node: int, batch: PathBatch, path: int, used: int
) -> tuple[int, int]:
    """Write one path from index `used`. Returns the next index (`used` if it cannot fit) and the work."""
    nodes = batch.nodes
    end = used
    spent = 0
    while end < len(nodes):
        slot = 2 * (node & _TURNS - 1)
        first = batch.turns[slot]
        if 0 < first < used and nodes[first] == node and first < batch.ends[batch.turns[slot + 1]]:
            count = batch.ends[batch.turns[slot + 1]] - first
            if end + count > len(nodes):
                break
            for i in range(count):
                nodes[end + i] = nodes[first + i]
            spent += (end - used) * prices.TRACE_NODE_NS + count // prices.NODES_COPIED_PER_NS
            return end + count, spent
        batch.turns[slot] = end
        batch.turns[slot + 1] = path
        parent, end = _write_segment(state, stride, node, nodes, end)
        if parent == node:
            return end, spent + (end - used) * prices.TRACE_NODE_NS
        node = parent
        spent += prices.TRACE_SEGMENT_NS
    return used, spent
