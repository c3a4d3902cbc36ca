"""Best-first search: A* over jumps when there is a start to reach, and Dijkstra's flood when there is none.

Both run backwards, from the goals. So many goals cost one search, a flood serves any number of starts,
and following `onward` from a start reads its path in walking order.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from navdemo._kernel import Ints, Records, kernel, subkernel
from navdemo.search.bounds import Beacons, beacon_bound, open_bound, toll_from
from navdemo.search.frontier import Frontier, clear, pop, push, room
from navdemo.search.intrinsics import at, lowest_bit, prefetch, signed
from navdemo.search.jumps import NO_STEP, Jumps, jump, successors_after
from navdemo.search.successors import ALONG_U, ALONG_V, ROUNDING, offset_of

NOWHERE = 0  # As a start: flood. It is a border node, so no search reaches it.
FINISHED, PAUSED, CRAMPED = range(3)  # CRAMPED: call again with a larger frontier.

# Bucket widths, in least step costs. A flood loses nothing up to 1. On weighted ground A* expands many
# nodes twice from 1/16 up, and passes many empty buckets from 1/64 down.
_FLOOD_WIDTH, _SEARCH_WIDTH = 1.0, 1 / 32
_POP_NS, _STEP_NS, _LEAP_NS, _SWEEP_NS = 20, 14, 62, 4

VISIT = np.dtype(
    [
        ("cost", "f8"),  # From here to the nearest goal.
        ("onward", "i4"),  # The far end of the straight stretch or link towards that goal; at a goal, itself.
        ("stamp", "u4"),  # The search's generation, plus the step that arrived. Older stamps mean unvisited.
    ],
    align=True,
)
GENERATION = 16  # Leaves a stamp's low bits for the step.
PROGRESS = np.dtype(
    [
        ("generation", "i8"),
        ("start", "i8"),
        ("start_u", "i8"),
        ("start_v", "i8"),
        ("toll", "f8"),
        ("settled", "f8"),  # In a flood, costs up to this are final.
    ],
    align=True,
)


class Scratch(NamedTuple):
    """The state of one search."""

    progress: Annotated[Records, PROGRESS]  # One record.
    visits: Annotated[Records, VISIT]
    frontier: Frontier


@subkernel
def cost_at(scratch: Scratch, node: int) -> float:
    """The least cost found so far between `node` and a goal."""
    visit = at(scratch.visits, node)
    return visit.cost if visit.stamp >= scratch.progress[0].generation else math.inf


@subkernel
def arrival_at(scratch: Scratch, node: int) -> int:
    """The step by which the search reached a visited node."""
    return int(signed(at(scratch.visits, node).stamp) & GENERATION - 1)


@subkernel
def record(scratch: Scratch, node: int, cost: float, onward: int, step: int) -> None:
    """Note a better way to `node`."""
    visit = at(scratch.visits, node)
    visit.cost, visit.onward, visit.stamp = cost, onward, scratch.progress[0].generation + step


@kernel
def begin(scratch: Scratch, jumps: Jumps, goals: Ints, start: int) -> None:
    """Forget the last search and set out from `goals`, which are open nodes and fit the frontier."""
    progress = scratch.progress[0]
    progress.generation += GENERATION
    progress.start, progress.settled = start, 0.0
    progress.start_v, progress.start_u = divmod(start, jumps.stride)
    progress.toll = toll_from(jumps, progress.start_u, progress.start_v)
    clear(scratch.frontier, jumps.least_cost * (_FLOOD_WIDTH if start == NOWHERE else _SEARCH_WIDTH))
    for i in range(len(goals)):
        goal = goals[i]
        record(scratch, goal, 0.0, goal, NO_STEP)
        push(scratch.frontier, goal, 0.0, 0.0)


@subkernel
def search(scratch: Scratch, jumps: Jumps, beacons: Beacons, allowance: int) -> tuple[int, int]:
    """Go on until the start's cost is final or `allowance` is spent. Returns the status and the work done."""
    start, frontier = scratch.progress[0].start, scratch.frontier
    width, spent = frontier.tally[0].width, 0
    while frontier.tally[0].size:
        if spent >= allowance or room(frontier) < 8 + len(jumps.links):
            return (PAUSED if spent >= allowance else CRAMPED), spent
        entry, best = pop(frontier), cost_at(scratch, start)
        node = entry.node
        spent += _POP_NS
        if entry.key - width > best:
            break
        if entry.cost == at(scratch.visits, node).cost and entry.key < best * (1 - ROUNDING):
            spent += _leap_from(scratch, jumps, beacons, node)
            if at(jumps.spots, node).is_exit:
                spent += _follow_links(scratch, jumps, beacons, node)
    return FINISHED, spent


@kernel
def flood(scratch: Scratch, jumps: Jumps, beacons: Beacons, limit: float, allowance: int) -> tuple[int, int]:
    """Go on until all costs up to `limit` are final or `allowance` is spent. Returns as `search` does."""
    progress, frontier = scratch.progress[0], scratch.frontier
    width, spent = frontier.tally[0].width, 0
    while frontier.tally[0].size:
        if spent >= allowance or room(frontier) < 8 + len(jumps.links):
            return (PAUSED if spent >= allowance else CRAMPED), spent
        entry = pop(frontier)
        node, progress.settled = entry.node, entry.key - width
        if progress.settled > limit:
            return FINISHED, spent
        if entry.cost == at(scratch.visits, node).cost:
            spent += _step_from(scratch, jumps, node)
            if at(jumps.spots, node).is_exit:
                spent += _follow_links(scratch, jumps, beacons, node)
    progress.settled = math.inf
    return FINISHED, spent


@subkernel
def _step_from(scratch: Scratch, jumps: Jumps, node: int) -> int:
    steps, spent = successors_after(at(jumps.spots, node), arrival_at(scratch, node)), _POP_NS
    while steps:
        step = lowest_bit(steps)
        steps &= steps - 1
        spent += _STEP_NS
        end, cost = _relax(scratch, jumps, node, step, 1)
        if end != NOWHERE:
            push(scratch.frontier, end, cost, cost)
            prefetch(jumps.spots, 2 * end - node)
            prefetch(scratch.visits, 2 * end - node)
    return spent


@subkernel
def _leap_from(scratch: Scratch, jumps: Jumps, beacons: Beacons, node: int) -> int:
    progress = scratch.progress[0]
    v = signed(np.uint32(node) // np.uint32(jumps.stride))
    u = node - v * jumps.stride
    steps, lengths, spent = successors_after(at(jumps.spots, node), arrival_at(scratch, node)), 0, 0
    # Find all the landings first, a byte each, so that their memory is fetched together.
    while steps:
        step = lowest_bit(steps)
        steps &= steps - 1
        length, swept = jump(jumps, node, step, progress.start_u - u, progress.start_v - v)
        end = node + length * offset_of(jumps.stride, step)
        prefetch(jumps.spots, end)
        prefetch(scratch.visits, end)
        prefetch(beacons.distances, end * beacons.pitch)
        lengths |= length << 8 * step
        spent += swept * _SWEEP_NS
    while lengths:
        step = lowest_bit(lengths) >> 3
        length = lengths >> 8 * step & 255
        lengths ^= length << 8 * step
        spent += _LEAP_NS
        end, cost = _relax(scratch, jumps, node, step, length)
        if end != NOWHERE:
            beyond = end + offset_of(jumps.stride, step)
            if length == 1:
                prefetch(jumps.spots, beyond)
                prefetch(scratch.visits, beyond)
                prefetch(beacons.distances, beyond * beacons.pitch)
            end_u, end_v = u + length * ALONG_U[step], v + length * ALONG_V[step]
            push(scratch.frontier, end, cost, cost + _estimate(scratch, jumps, beacons, end, end_u, end_v))
    return spent


@subkernel
def _relax(scratch: Scratch, jumps: Jumps, node: int, step: int, length: int) -> tuple[int, float]:
    """Record a stretch if it is a better way to its end. Returns that end, or NOWHERE, and its cost."""
    visit, end = at(scratch.visits, node), node + length * offset_of(jumps.stride, step)
    ground = at(jumps.spots, node).cost * (length - 0.5) + at(jumps.spots, end).cost * 0.5
    cost = visit.cost + ground * (1.0 + (step >> 2) * (jumps.diagonal_length - 1.0))
    if not cost < cost_at(scratch, end) * (1 - ROUNDING):
        return NOWHERE, cost
    record(scratch, end, cost, visit.onward if step == arrival_at(scratch, node) else node, step)
    return end, cost


@subkernel
def _follow_links(scratch: Scratch, jumps: Jumps, beacons: Beacons, node: int) -> int:
    index = first = first_link_to(jumps, node)
    while index < len(jumps.links) and jumps.links[index].target == node:
        source = jumps.links[index].source
        cost = scratch.visits[node].cost + jumps.links[index].cost
        if jumps.spots[source].cost < math.inf and cost < cost_at(scratch, source) * (1 - ROUNDING):
            record(scratch, source, cost, node, NO_STEP)
            v, u = divmod(source, jumps.stride)
            push(scratch.frontier, source, cost, cost + _estimate(scratch, jumps, beacons, source, u, v))
        index += 1
    return (index - first + 1) * _LEAP_NS


@subkernel
def first_link_to(jumps: Jumps, node: int) -> int:
    """Where the links that end at `node` begin, if there are any."""
    low, high = 0, len(jumps.links)
    while low < high:
        middle = (low + high) >> 1
        if jumps.links[middle].target < node:
            low = middle + 1
        else:
            high = middle
    return low


@subkernel
def _estimate(scratch: Scratch, jumps: Jumps, beacons: Beacons, node: int, u: int, v: int) -> float:
    progress = scratch.progress[0]
    if progress.start == NOWHERE:
        return 0.0
    bound = open_bound(jumps, progress.start_u, progress.start_v, progress.toll, u, v)
    return max(bound, beacon_bound(beacons, progress.start, node))
