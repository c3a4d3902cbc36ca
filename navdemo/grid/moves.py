"""The move table: a grid and a profile reduced to a byte of allowed steps and a cost for each node."""

import itertools
import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from navdemo._kernel import Bytes, Floats, Ints, kernel, subkernel
from navdemo.grid.geometry import Geometry

# Bit d of a node's steps allows a move by (STEP_U[d], STEP_V[d]). Step d + 4 lies between d and d + 1, and
# d ^ 2 is the reverse of d. Steps are always allowed both ways.
STEP_U = (1, 0, -1, 0, 1, -1, -1, 1)
STEP_V = (0, 1, 0, -1, 1, 1, -1, -1)

NEVER, BOTH_FREE, ONE_FREE, ALWAYS, HEXAGONS = range(5)
DIAGONAL_RULES = {"never": NEVER, "both_free": BOTH_FREE, "one_free": ONE_FREE, "always": ALWAYS}

_JOURNAL_LENGTH = 1024  # Changes. A reader further behind than this starts over.


class Moves(NamedTuple):
    """What a search needs of a map. Arrays are indexed by node, and change in place."""

    stride: int
    rule: int
    diagonal_length: float  # Of steps 4 to 7: the square root of 2, or 1 on hexagons.
    steps: Bytes
    cost: Floats  # inf where this profile cannot stand.
    # The links that are switched on, one entry a direction, sorted by source. Their ends may be closed.
    link_source: Ints
    link_target: Ints
    link_cost: Floats


class Change(NamedTuple):
    """One edit, as one table felt it."""

    nodes: Ints  # Those whose cost changed (their neighbours' steps may have too), or a link's two ends.
    box: tuple[int, int, int, int]  # Least u and v, then greatest, of everything it touched.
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
        before = self.floor[nodes]
        differs = before != costs
        if not differs.any():
            return
        nodes, before, costs = nodes[differs], before[differs], costs[differs]
        changed = np.empty(min(len(nodes) * self.size**2, len(self.floor)), np.int32)
        count = _edit(self.moves, self.floor, self.size, nodes, costs, changed)
        self.least_cost = min(self.least_cost, float(costs.min()))
        dearer, cheaper = bool((costs > before).any()), bool((costs < before).any())
        self._record(Change(changed[:count], self._box(nodes, self.size // 2 + 1), dearer, cheaper, False))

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
            ends = np.array(link[:2], np.int32)
            self._record(Change(ends, self._box(ends, 0), link not in new, link in new, True))

    def _box(self, nodes: Ints, margin: int) -> tuple[int, int, int, int]:
        v, u = np.divmod(nodes, self.moves.stride)
        return int(u.min()) - margin, int(v.min()) - margin, int(u.max()) + margin, int(v.max()) + margin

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
        moves.steps[node] = _allowed_steps(moves, node)


@kernel
def _edit(moves: Moves, floor: Floats, size: int, nodes: Ints, costs: Floats, changed: Ints) -> int:
    """Write `costs` and repair the table around `nodes`. Lists the nodes whose cost changed; returns how many."""
    count = 0
    for i in range(len(nodes)):
        floor[nodes[i]] = costs[i]
    for edited in nodes:
        for v in range(-(size // 2), (size + 1) // 2):
            for u in range(-(size // 2), (size + 1) // 2):
                node = edited + v * moves.stride + u
                cost = _footprint_cost(floor, moves.stride, size, node)
                if 0 <= node < len(floor) and (size == 1 or cost != moves.cost[node]):
                    moves.cost[node] = cost
                    changed[count] = node
                    count += 1
    for i in range(count):
        for v in range(-1, 2):
            for u in range(-1, 2):
                node = changed[i] + v * moves.stride + u
                moves.steps[node] = _allowed_steps(moves, node)
    return count
