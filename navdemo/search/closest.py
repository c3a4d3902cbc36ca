"""The nodes of some regions that lie nearest to a place, in a straight line."""

import math
from collections.abc import Collection

import numpy as np

from navdemo._kernel import Ints, kernel, subkernel
from navdemo.grid.plane import Plane, ground_of
from navdemo.search.direct import direct
from navdemo.search.labels import Labels, root_of
from navdemo.search.work import CALL_NS, NUMPY_NS, Meter, Work

_MOST_TIES = 1024  # More lattice points than any circle on a map passes through.
_TIE = 1e-9  # Squared tiles.
_NODE_NS = 3


def closest_nodes(
    plane: Plane, labels: Labels, regions: Collection[int] | None, place: tuple[int, int], meter: Meter
) -> Work[Ints]:
    """The nodes of `regions`, or of any for None, that are equally nearest to lattice cell `place`."""
    wanted = np.array(sorted(regions or ()), np.int32)
    ties, state = np.empty(_MOST_TIES, np.int32), (0, 0, math.inf)
    while state[0] < 2 * plane.rows:
        yield from meter.pause()
        state, spent = direct(_scan)(plane, labels, wanted, place, ties, state, meter.left)
        meter.left -= spent + CALL_NS + 2 * NUMPY_NS
    return ties[: state[1]].copy()


@kernel
def _scan(
    plane: Plane,
    labels: Labels,
    wanted: Ints,
    place: tuple[int, int],
    ties: Ints,
    state: tuple[int, int, float],
    allowance: int,
) -> tuple[tuple[int, int, float], int]:
    """Scan rows outwards from `place`. `state` is rows done, ties found and their squared distance."""
    turn, count, best = state
    middle, spent = min(max(place[1], 0), plane.rows - 1), 0
    while turn < 2 * plane.rows and spent < allowance:
        row = middle + (turn + 1 >> 1) * (1 if turn & 1 else -1)
        turn += 1
        x, y = ground_of(plane, float(-place[0]), float(row - place[1]))
        if not 0 <= row < plane.rows or y * y > best + _TIE:
            continue
        reach = math.sqrt(best + _TIE - y * y)
        first = int(min(max((-x - reach) / plane.cell_width - 1, 0.0), plane.stride))
        last = int(min(max((reach - x) / plane.cell_width + 2, 0.0), plane.stride))
        spent += (last - first + 8) * _NODE_NS
        for column in range(first, last):
            node, distance = row * plane.stride + column, (x + column * plane.cell_width) ** 2 + y * y
            if distance <= best + _TIE and _is_wanted(labels, wanted, node):
                if distance < best - _TIE:
                    count, best = 0, distance
                if count < len(ties):
                    ties[count] = node
                    count += 1
    return (turn, count, best), spent


@subkernel
def _is_wanted(labels: Labels, wanted: Ints, node: int) -> bool:
    if labels.of_node[node] <= 0:
        return False
    region, is_wanted = root_of(labels, labels.of_node[node]), len(wanted) == 0
    for candidate in wanted:
        is_wanted |= candidate == region
    return is_wanted
