"""Searches with no set goal: fleeing and wandering. Both count length, and ignore costs and links."""

import numpy as np

from navdemo._kernel import Ints, kernel
from navdemo.grid.plane import Plane
from navdemo.search import prices, tuning
from navdemo.search.astar import FINISHED, OPEN_LIST_FULL, PAUSED, SearchState, cost_at, record
from navdemo.search.direct import direct
from navdemo.search.intrinsics import lowest_bit, signed
from navdemo.search.jumps import Jumps
from navdemo.search.open_list import pop, push, room
from navdemo.search.searcher import Searcher
from navdemo.search.successors import offset_of
from navdemo.search.work import Meter, Work

_SLACK = 1e-9  # Cells of rounding error.


def flee(
    searchers: tuple[Searcher, Searcher], jumps: Jumps, start: int, threat: int, distance: float, meter: Meter
) -> Work[tuple[Ints, bool]]:
    """A path to `distance` cells' walk from `threat`, or to the best place short of that, and which it is.

    It keeps to the nodes that the fugitive would reach no later than the threat, so it never runs past it.
    """
    own, danger = searchers
    horizon = distance + min(max(distance, tuning.FLEE_LEAST_LOOK_AHEAD), tuning.FLEE_MOST_LOOK_AHEAD)
    _begin_flood(danger, jumps, threat, meter)
    while len((yield from _next_nodes(danger, None, jumps, horizon, meter))):
        pass
    if danger.cost_at(start) >= distance - _SLACK:
        return np.array([start], np.int32), True
    refuge, safety = start, danger.cost_at(start)
    _begin_flood(own, jumps, start, meter)
    while safety < horizon and len(nodes := (yield from _next_nodes(own, danger, jumps, horizon, meter))):
        safeties = np.minimum(danger.costs(nodes), horizon)
        if safeties.max() > safety + _SLACK:
            refuge, safety = int(nodes[safeties.argmax()]), float(safeties.max())
    path = own.path_from(refuge, jumps.stride, meter)[0][::-1]
    is_safe = danger.costs(path) >= distance - _SLACK
    return path[: is_safe.argmax() + 1 if is_safe.any() else None].copy(), bool(is_safe.any())


def wander_goal(
    searcher: Searcher,
    jumps: Jumps,
    plane: Plane,
    start: int,
    disc: tuple[int, float],
    seed: int,
    meter: Meter,
) -> Work[int | None]:
    """A random node a short walk from `start`, inside the disc (home, radius); None if there is none."""
    home, radius = disc
    found, count = [], 0
    _begin_flood(searcher, jumps, start, meter)
    while count < tuning.WANDER_NODES:
        nodes = yield from _next_nodes(
            searcher, None, jumps, 2 * radius + 1, meter, tuning.WANDER_NODES - count
        )
        if not len(nodes):
            break
        found.append(nodes)
        count += len(nodes)
    nodes = np.concatenate(found)
    v, u = np.divmod(nodes.astype(np.int64), plane.stride)
    du, dv = u - home % plane.stride, v - home // plane.stride
    squares = du * du + dv * dv + du * dv * plane.hexagonal
    inside = nodes[squares <= radius * radius + _SLACK]
    meter.left -= prices.WANDER_CHOICE_NS + prices.WANDER_NODE_NS * count
    if not len(inside):
        return None
    others = inside[inside != start]
    return int(others[_scrambled(seed) % len(others)]) if len(others) else start


def _scrambled(seed: int) -> int:
    """SplitMix64's mixer: neighbouring seeds give unrelated numbers."""
    for multiplier in 0xBF58476D1CE4E5B9, 0x94D049BB133111EB:
        seed = (seed + 0x9E3779B97F4A7C15 ^ seed >> 30) * multiplier % 2**64
    return seed ^ seed >> 31


def _begin_flood(searcher: Searcher, jumps: Jumps, origin: int, meter: Meter) -> None:
    searcher.begin_flood(jumps._replace(least_cost=1.0), np.array([origin], np.int32), meter)


def _next_nodes(
    searcher: Searcher, rival: Searcher | None, jumps: Jumps, limit: float, meter: Meter, most: int = 4096
) -> Work[Ints]:
    """The next nodes in order of walking distance, or none when all within `limit` have been given."""
    while True:
        yield from meter.pause()
        found = searcher.path_buffer[: min(most, meter.left // prices.SPREAD_NODE_NS + 1)]
        status, count = direct(_spread)(searcher.state, (rival or searcher).state, jumps, limit, found)
        meter.left -= count * prices.SPREAD_NODE_NS + prices.SPREAD_SLICE_NS
        if status == OPEN_LIST_FULL:
            searcher.make_room()
        if count or status == FINISHED:
            return found[:count].copy()


@kernel
def _spread(
    state: SearchState, rival: SearchState, jumps: Jumps, limit: float, found: Ints
) -> tuple[int, int]:
    """Flood by length over the nodes that `rival` does not reach sooner, and list them in `found`."""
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
            end, length = (
                node + offset_of(jumps.stride, step),
                walked + (jumps.diagonal_length if step >= 4 else 1),
            )
            if length < min(cost_at(state, end) - _SLACK, cost_at(rival, end) + _SLACK):
                record(state, end, length, node, step)
                push(open_list, end, length, length)
    return FINISHED, count
