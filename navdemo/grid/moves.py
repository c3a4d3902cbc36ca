"""The move table: a grid and a profile reduced to a byte of allowed steps and a cost for each node."""

import itertools
import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from navdemo._kernel import Bytes, Floats, Ints, kernel, subkernel
from navdemo.grid.geometry import Geometry

# Bit d of a node's neighbour mask allows a move by (STEP_U[d], STEP_V[d]). Step d + 4 lies between d and
# d + 1, and d ^ 2 is the reverse of d. Steps are always allowed both ways.
STEP_U = (1, 0, -1, 0, 1, -1, -1, 1)
STEP_V = (0, 1, 0, -1, 1, 1, -1, -1)

NEVER, BOTH_FREE, ONE_FREE, ALWAYS, HEXAGONS = range(5)
DIAGONAL_RULES = {"never": NEVER, "both_free": BOTH_FREE, "one_free": ONE_FREE, "always": ALWAYS}

Box: TypeAlias = tuple[int, int, int, int]  # The least u and v, then the greatest.

_JOURNAL_LENGTH = 1024  # Changes. A reader further behind than this starts over.


class Moves(NamedTuple):
    """What a search needs of a map. Arrays are indexed by node, and change in place."""

    stride: int
    rule: int
    diagonal_length: float  # Of steps 4 to 7: the square root of 2, or 1 on hexagons.
    neighbour_mask: Bytes  # A bit for each step that is allowed.
    cost: Floats  # inf where this profile cannot stand.
    # The links that are switched on, one entry a direction, sorted by source. Their ends may be closed.
    link_source: Ints
    link_target: Ints
    link_cost: Floats


class Change(NamedTuple):
    """One edit, as one table felt it."""

    nodes: Ints  # Those whose cost changed (their neighbours' steps may have too), or a link's two ends.
    box: Box  # Round everything that it touched.
    dearer: bool  # Some step closed or went up in cost.
    cheaper: bool  # Some step opened or went down in cost.
    link: bool


class MoveTable:
    """Keeps `moves` true to its grid, and a journal from which readers catch up when it suits them."""

    def __init__(self, geometry: Geometry, floor: Floats, size: int, rule: int) -> None:
        self.geometry, self.size = geometry, size
        self.inset = 0.0 if size % 2 else 0.5  # From a node's centre to its footprint's, in cells.
        self.floor = floor  # The cost of each node alone; `moves.cost` also needs the footprint to fit.
        self.least_cost = float(floor.min())  # A lower bound: edits never raise it.
        self.version = 0
        self.is_built = True  # Until it is, `floor` and `moves` must not be read.
        self._journal: deque[Change] = deque(maxlen=_JOURNAL_LENGTH)
        self.moves = Moves(
            geometry.plane.stride,
            rule,
            1.0 if rule == HEXAGONS else math.sqrt(2),
            np.zeros(len(floor), np.uint8),
            floor if size == 1 else np.full(len(floor), np.inf),
            *_link_arrays([]),
        )
        _fill(self.moves, floor, size)

    def changes_since(self, version: int) -> list[Change] | None:
        """The changes after `version`, oldest first, or None if the journal no longer reaches back."""
        count = self.version - version
        if count > len(self._journal):
            return None
        return list(itertools.islice(reversed(self._journal), count))[::-1]

    def nodes_covering(self, nodes: Ints) -> Ints:
        """The nodes whose footprint would cover any of `nodes`. Closed ones may be listed or left out."""
        reach = np.arange(-(self.size // 2), (self.size + 1) // 2)
        covering = np.unique(nodes[:, None] + (reach[:, None] * self.moves.stride + reach).ravel())
        return covering[(covering >= 0) & (covering < len(self.floor))].astype(np.int32)

    def set_floor(self, nodes: Ints, costs: Floats) -> None:
        """Give distinct nodes new costs."""
        changed = np.empty(min(len(nodes) * self.size**2, len(self.floor)), np.int32)
        count, box, dearer, cheaper, least = _edit(self.moves, self.floor, self.size, nodes, costs, changed)
        if dearer or cheaper:
            self.least_cost = min(self.least_cost, least)
            self._record(Change(changed[:count].copy(), box, dearer, cheaper, False))

    def set_links(self, links: Sequence[tuple[int, int, float]]) -> None:
        """Replace the links with these (source, target, cost) triples."""
        moves = self.moves
        old = zip(
            moves.link_source.tolist(), moves.link_target.tolist(), moves.link_cost.tolist(), strict=True
        )
        new = set(links)
        source, target, cost = _link_arrays(sorted(new))
        self.moves = moves._replace(link_source=source, link_target=target, link_cost=cost)
        for link in sorted(new.symmetric_difference(old)):
            (v, u), (to_v, to_u) = divmod(link[0], moves.stride), divmod(link[1], moves.stride)
            box = min(u, to_u), min(v, to_v), max(u, to_u), max(v, to_v)
            self._record(Change(np.array(link[:2], np.int32), box, link not in new, link in new, True))

    def _record(self, change: Change) -> None:
        self._journal.append(change)
        self.version += 1


def _link_arrays(links: Sequence[tuple[int, int, float]]) -> tuple[Ints, Ints, Floats]:
    source, target, cost = np.array(links, np.float64).reshape(-1, 3).T
    return source.astype(np.int32), target.astype(np.int32), cost.copy()


@subkernel
def _allowed_steps(moves: Moves, node: int) -> int:
    if moves.cost[node] == math.inf:
        return 0
    free = 0
    for step in range(8):
        free |= (moves.cost[node + STEP_V[step] * moves.stride + STEP_U[step]] < math.inf) << step
    sides = free & 0b1111
    next_sides = (sides >> 1 | sides << 3) & 0b1111
    if moves.rule == BOTH_FREE:
        return sides | free & (sides & next_sides) << 4
    if moves.rule == ONE_FREE:
        return sides | free & (sides | next_sides) << 4
    if moves.rule == HEXAGONS:
        return free & 0b1010_1111
    return sides if moves.rule == NEVER else free


@subkernel
def _footprint_cost(floor: Floats, stride: int, size: int, node: int) -> float:
    corner = node - (size - 1) // 2 * (stride + 1)
    if corner < 0 or corner + (size - 1) * (stride + 1) >= len(floor):
        return math.inf
    # A footprint that wraps round a row crosses the closed border.
    for v in range(size):
        for u in range(size):
            if floor[corner + v * stride + u] == math.inf:
                return math.inf
    return float(floor[node])


@kernel
def _fill(moves: Moves, floor: Floats, size: int) -> None:
    if size > 1:
        for node in range(len(floor)):
            moves.cost[node] = _footprint_cost(floor, moves.stride, size, node)
    for node in range(len(floor)):
        moves.neighbour_mask[node] = _allowed_steps(moves, node)


@kernel
def _edit(
    moves: Moves, floor: Floats, size: int, nodes: Ints, costs: Floats, changed: Ints
) -> tuple[int, Box, bool, bool, float]:
    """Write `costs`, repair the table and list in `changed` the nodes whose cost changed.

    Returns how many, the box, whether any cost rose, whether any fell, and the least.
    """
    count, dearer, cheaper, least = 0, False, False, math.inf
    left, top, right, bottom = len(floor), len(floor), 0, 0
    for i in range(len(nodes)):
        node, cost = nodes[i], costs[i]
        if cost != floor[node]:
            dearer, cheaper, least = (
                dearer | (cost > floor[node]),
                cheaper | (cost < floor[node]),
                min(least, cost),
            )
            v, u = divmod(node, moves.stride)
            left, top, right, bottom = min(left, u), min(top, v), max(right, u), max(bottom, v)
            floor[node], changed[count] = cost, node
            count += 1
    if size > 1 and count:
        count = _refit(moves, floor, size, nodes, changed)
    for i in range(count):
        for v in range(-1, 2):
            for u in range(-1, 2):
                node = changed[i] + v * moves.stride + u
                moves.neighbour_mask[node] = _allowed_steps(moves, node)
    margin = size // 2 + 1
    return count, (left - margin, top - margin, right + margin, bottom + margin), dearer, cheaper, least


@subkernel
def _refit(moves: Moves, floor: Floats, size: int, nodes: Ints, changed: Ints) -> int:
    """Price again every footprint that covers one of `nodes`. Lists those that changed; returns how many."""
    count = 0
    for edited in nodes:
        for v in range(-(size // 2), (size + 1) // 2):
            for u in range(-(size // 2), (size + 1) // 2):
                node = edited + v * moves.stride + u
                cost = _footprint_cost(floor, moves.stride, size, node)
                if 0 <= node < len(floor) and cost != moves.cost[node]:
                    moves.cost[node], changed[count] = cost, node
                    count += 1
    return count
