"""Dijkstra's flood by length alone, for fleeing and wandering. It ignores costs and links."""

import numpy as np

from navdemo._kernel import Ints, kernel
from navdemo.search import prices, tuning
from navdemo.search.astar import FINISHED, OPEN_LIST_FULL, PAUSED, SearchState, cost_at, record
from navdemo.search.intrinsics import lowest_bit, signed
from navdemo.search.jumps import Jumps
from navdemo.search.open_list import pop, push, room
from navdemo.search.searcher import Searcher
from navdemo.search.successors import offset_of
from navdemo.search.work import Meter

SLACK = 1e-9  # Cells of rounding error.


def begin_length_flood(searcher: Searcher, jumps: Jumps, origin: int, meter: Meter) -> None:
    """Set out from an open node."""
    searcher.begin_flood(jumps._replace(least_cost=1.0), np.array([origin], np.int32), meter)


def advance_length_flood(
    searcher: Searcher,
    jumps: Jumps,
    limit: float,
    meter: Meter,
    *,
    rival: Searcher | None = None,
    most: int = tuning.LENGTH_FLOOD_SLICE,
) -> tuple[Ints, bool]:
    """The next nodes in order of walking distance, and whether all within `limit` have now been given.

    It keeps off the nodes that the flood of `rival` reached sooner.
    """
    found = searcher.path_buffer[: min(most, meter.left // prices.LENGTH_FLOOD_NODE_NS + 1)]
    status, count = _flood(searcher.state, (rival or searcher).state, jumps, limit, found)
    meter.left -= prices.LENGTH_FLOOD_SLICE_NS + prices.LENGTH_FLOOD_NODE_NS * count
    if status == OPEN_LIST_FULL:
        searcher.make_room()
    return found[:count].copy(), status == FINISHED


@kernel
def _flood(
    state: SearchState, rival: SearchState, jumps: Jumps, limit: float, found: Ints
) -> tuple[int, int]:
    """List in `found` the nodes that it settles. Returns the status and how many."""
    open_list, count = state.open_list, 0
    while open_list.header[0].size:
        if count == len(found) or room(open_list) < 8:
            return (PAUSED if count == len(found) else OPEN_LIST_FULL), count
        entry = pop(open_list)
        node, walked = entry.node, entry.cost
        if walked != state.visits[node].cost:
            continue
        found[count] = node
        count += 1
        steps = signed(jumps.nodes[node].neighbour_mask) if walked <= limit else 0
        while steps:
            step = lowest_bit(steps)
            steps &= steps - 1
            end = node + offset_of(jumps.stride, step)
            length = walked + (jumps.diagonal_length if step >= 4 else 1)
            if length < min(cost_at(state, end) - SLACK, cost_at(rival, end) + SLACK):
                record(state, end, length, node, step)
                push(open_list, end, length, length)
    return FINISHED, count
