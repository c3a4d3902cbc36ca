"""Best-first search: A* over jumps when there is a start to reach, and Dijkstra's flood when there is none.

Both run backwards, from the goals. So many goals cost one search, a flood serves any number of starts,
and following `parent` from a start reads its path in walking order. Only for one goal may `tracing.find`
exchange the two ends.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from navdemo._kernel import Ints, Record, Table, kernel, subkernel
from navdemo._kernel.intrinsics import lowest_bit, prefetch, signed
from navdemo.grid.plane import ALONG_U, ALONG_V, NO_NODE
from navdemo.search import prices, tuning
from navdemo.search.heuristics import (
    LandmarkDistances,
    landmark_bound,
    shortcut_bound_from,
    walk_from_shortcuts,
    walk_length,
)
from navdemo.search.jumps import NO_STEP, Jumps, cost_of, first_link_to, jump, prefetch_node, successors_after
from navdemo.search.open_list import OpenList, clear, pop, push, room
from navdemo.search.successors import ROUNDING, offset_of

FINISHED, PAUSED, OPEN_LIST_FULL = range(3)  # OPEN_LIST_FULL: call again with a larger open list.


class NodeVisit(Record):
    cost: float  # From here to the nearest goal.
    # The far end of the straight segment or link towards that goal; at a goal, itself.
    parent: Annotated[int, "i4"]
    # The search's generation, plus the step that arrived. Older stamps mean unvisited.
    stamp: Annotated[int, "u4"]


GENERATION = 16  # Leaves a stamp's low bits for the step.
LAST_GENERATION = 2**32 - 2 * GENERATION


class Progress(Record):
    generation: Annotated[int, "i8"]
    # Where the search ends. In a forward one, start and goal have changed places.
    start: Annotated[int, "i8"]
    start_u: Annotated[int, "i8"]
    start_v: Annotated[int, "i8"]
    rate: float  # The heuristic takes all ground to cost this, and then subtracts `discount`.
    discount: float
    shortcut_bound: float  # The least cost from the start through any shortcut.
    settled: float  # In a flood, costs up to this are final.
    is_forward: bool  # Whether it goes the way that agents do.


class SearchState(NamedTuple):
    """The state of one search."""

    progress: Table[Progress]  # One record.
    visits: Table[NodeVisit]
    open_list: OpenList


@subkernel
def cost_at(state: SearchState, node: int) -> float:
    """The least cost found so far between `node` and a goal."""
    visit = state.visits[node]
    return visit.cost if visit.stamp >= state.progress[0].generation else math.inf


@subkernel
def arrival_at(state: SearchState, node: int) -> int:
    """The step by which the search reached a visited node."""
    return int(signed(state.visits[node].stamp) & GENERATION - 1)


@subkernel
def record(state: SearchState, node: int, cost: float, parent: int, step: int) -> None:
    """Note a better way to `node`."""
    visit = state.visits[node]
    visit.cost = cost
    visit.parent = parent
    visit.stamp = state.progress[0].generation + step


@subkernel
def forget(state: SearchState) -> None:
    """Make every node unvisited. That touches none of them, unless the stamps would wrap round."""
    if state.progress[0].generation == LAST_GENERATION:
        state.progress[0].generation = 0
        for visit in state.visits:
            visit.stamp = 0
    state.progress[0].generation += GENERATION


@kernel
def begin(state: SearchState, jumps: Jumps, goal: int, start: int, is_forward: bool) -> None:
    """Forget the last search and set out from `goal`, which is an open node."""
    progress = state.progress[0]
    forget(state)
    progress.start = start
    progress.settled = 0.0
    progress.is_forward = is_forward
    progress.start_v, progress.start_u = divmod(start, jumps.stride)
    progress.rate = jumps.least_cost
    progress.discount = 0.0
    if start == NO_NODE:
        clear(state.open_list, tuning.FLOOD_BUCKET_WIDTH * progress.rate)
    else:
        _choose_bound(state, jumps, goal)
        clear(state.open_list, tuning.SEARCH_BUCKET_WIDTH * progress.rate)
    if goal != NO_NODE:
        record(state, goal, 0.0, goal, NO_STEP)
        push(state.open_list, goal, 0.0, 0.0)


@kernel
def add_goals(state: SearchState, jumps: Jumps, landmarks: LandmarkDistances, goals: Ints) -> None:
    """Set out from more open nodes, before the search has gone on. The open list has room for them."""
    first = pop(state.open_list)  # This lays out the buckets, so that the goals need not go through the heap.
    push(state.open_list, first.node, first.cost, first.key)
    for goal in goals:
        if cost_at(state, goal) > 0:
            v, u = divmod(goal, jumps.stride)
            record(state, goal, 0.0, goal, NO_STEP)
            push(state.open_list, goal, 0.0, _heuristic(state, jumps, landmarks, goal, u, v))


@subkernel
def _choose_bound(state: SearchState, jumps: Jumps, goal: int) -> None:
    """Of the two bounds on a walk's cost, take the one that is greater half way to `goal`."""
    progress = state.progress[0]
    v, u = divmod(goal, jumps.stride)
    half_way = walk_length(jumps, u - progress.start_u, v - progress.start_v) / 2
    if half_way * (jumps.base_cost - jumps.least_cost) > jumps.discount:
        progress.rate = jumps.base_cost
        progress.discount = jumps.discount
    progress.shortcut_bound = shortcut_bound_from(
        jumps, progress.rate, progress.start_u, progress.start_v, progress.is_forward
    )


@subkernel
def search(state: SearchState, jumps: Jumps, landmarks: LandmarkDistances, allowance: int) -> tuple[int, int]:
    """Go on until the start's cost is final or `allowance` is spent. Returns the status and the work done."""
    start = state.progress[0].start
    open_list = state.open_list
    width = open_list.header[0].width
    spent = 0
    while open_list.header[0].size:
        if spent >= allowance or room(open_list) < 8 + len(jumps.links):
            return (PAUSED if spent >= allowance else OPEN_LIST_FULL), spent
        entry = pop(open_list)
        best = cost_at(state, start)
        node = entry.node
        spent += prices.POP_NS
        if entry.key - width > best:
            break
        if entry.cost == state.visits[node].cost and entry.key < best * (1 - ROUNDING):
            spent += _expand_jumps(state, jumps, landmarks, node)
            if jumps.nodes[node].stops:
                spent += _follow_links(state, jumps, landmarks, node)
    return FINISHED, spent


@kernel
def flood(
    state: SearchState, jumps: Jumps, landmarks: LandmarkDistances, limit: float, allowance: int
) -> tuple[int, int]:
    """Go on until all costs up to `limit` are final or `allowance` is spent. Returns as `search` does."""
    progress = state.progress[0]
    open_list = state.open_list
    width = open_list.header[0].width
    spent = 0
    while open_list.header[0].size:
        if spent >= allowance or room(open_list) < 8 + len(jumps.links):
            return (PAUSED if spent >= allowance else OPEN_LIST_FULL), spent
        entry = pop(open_list)
        node = entry.node
        progress.settled = entry.key - width
        if progress.settled > limit:
            return FINISHED, spent
        if entry.cost == state.visits[node].cost:
            spent += _expand_neighbours(state, jumps, node)
            if jumps.nodes[node].stops:
                spent += _follow_links(state, jumps, landmarks, node)
    progress.settled = math.inf
    return FINISHED, spent


class _Origin(NamedTuple):
    """The node that is being expanded, read once: a write to any visit might otherwise change it."""

    node: int
    cost: float
    ground: float
    parent: int
    arrival: int
    generation: int


@subkernel
def _origin_at(state: SearchState, jumps: Jumps, node: int) -> _Origin:
    visit = state.visits[node]
    generation = state.progress[0].generation
    ground = cost_of(jumps, node)
    parent = signed(visit.parent)
    return _Origin(signed(node), visit.cost, ground, parent, arrival_at(state, node), generation)


@subkernel
def _expand_neighbours(state: SearchState, jumps: Jumps, node: int) -> int:
    origin = _origin_at(state, jumps, node)
    spent = prices.POP_NS
    steps = successors_after(jumps, node, origin.arrival, state.progress[0].is_forward)
    while steps:
        step = lowest_bit(steps)
        steps &= steps - 1
        spent += prices.RELAX_STEP_NS
        end, cost = _relax(state, jumps, origin, step, 1)
        if end != NO_NODE:
            push(state.open_list, end, cost, cost)
            prefetch_node(jumps, 2 * end - node)
            prefetch(state.visits, 2 * end - node)
    return spent


@subkernel
def _expand_jumps(state: SearchState, jumps: Jumps, landmarks: LandmarkDistances, node: int) -> int:
    progress = state.progress[0]
    origin = _origin_at(state, jumps, node)
    v = signed(np.uint32(node) // np.uint32(jumps.stride))
    u = node - v * jumps.stride
    steps = successors_after(jumps, node, origin.arrival, progress.is_forward)
    lengths = 0
    spent = 0
    # Find all the jump points first, a byte each, so that their memory is fetched together.
    while steps:
        step = lowest_bit(steps)
        steps &= steps - 1
        length, scanned = jump(jumps, node, step, progress.start_u - u, progress.start_v - v)
        end = node + length * offset_of(jumps.stride, step)
        prefetch_node(jumps, end)
        prefetch(state.visits, end)
        prefetch(landmarks.values, end * landmarks.pitch)
        lengths |= length << 8 * step
        spent += scanned * prices.SCAN_NODE_NS
    while lengths:
        step = lowest_bit(lengths) >> 3
        length = lengths >> 8 * step & 255
        lengths ^= length << 8 * step
        spent += prices.RELAX_JUMP_NS
        end, cost = _relax(state, jumps, origin, step, length)
        if end != NO_NODE:
            beyond = end + offset_of(jumps.stride, step)
            if length == 1:
                prefetch_node(jumps, beyond)
                prefetch(state.visits, beyond)
                prefetch(landmarks.values, beyond * landmarks.pitch)
            end_u, end_v = u + length * ALONG_U[step], v + length * ALONG_V[step]
            push(state.open_list, end, cost, cost + _heuristic(state, jumps, landmarks, end, end_u, end_v))
    return spent


@subkernel
def _relax(state: SearchState, jumps: Jumps, origin: _Origin, step: int, length: int) -> tuple[int, float]:
    """Record a segment if it is a better way to its end. Returns that end, or NO_NODE, and its cost."""
    end = origin.node + length * offset_of(jumps.stride, step)
    ground = origin.ground * (length - 0.5) + cost_of(jumps, end) * 0.5
    cost = origin.cost + ground * (1.0 + (step >> 2) * (jumps.diagonal_length - 1.0))
    visit = state.visits[end]
    if (visit.stamp >= origin.generation) & (cost >= visit.cost * (1 - ROUNDING)):
        return NO_NODE, cost
    visit.cost = cost
    visit.stamp = origin.generation + step
    visit.parent = origin.parent if step == origin.arrival else origin.node
    return end, cost


@subkernel
def _follow_links(state: SearchState, jumps: Jumps, landmarks: LandmarkDistances, node: int) -> int:
    links = jumps.turned_links if state.progress[0].is_forward else jumps.links
    index = first = first_link_to(links, node)
    while index < len(links) and links[index].target == node:
        source = links[index].source
        cost = state.visits[node].cost + links[index].cost
        if jumps.cost[source] < math.inf and cost < cost_at(state, source) * (1 - ROUNDING):
            record(state, source, cost, node, NO_STEP)
            v, u = divmod(source, jumps.stride)
            push(state.open_list, source, cost, cost + _heuristic(state, jumps, landmarks, source, u, v))
        index += 1
    return (index - first + 1) * prices.RELAX_JUMP_NS


@subkernel
def _heuristic(
    state: SearchState, jumps: Jumps, landmarks: LandmarkDistances, node: int, u: int, v: int
) -> float:
    progress = state.progress[0]
    if progress.start == NO_NODE:
        return 0.0
    bound = walk_length(jumps, u - progress.start_u, v - progress.start_v) * progress.rate
    if progress.shortcut_bound < bound:
        bound = min(
            bound,
            progress.shortcut_bound + walk_from_shortcuts(jumps, u, v, progress.is_forward) * progress.rate,
        )
    return max(bound - progress.discount, landmark_bound(landmarks, progress.start, node))
