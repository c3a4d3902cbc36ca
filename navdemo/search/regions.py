"""Regions answer "can it be reached?" without a search."""

import copy
import math
from collections.abc import Iterator

import numpy as np

from navdemo._kernel import Bools, Ints
from navdemo.grid.moves import ALWAYS, HEXAGONS, Change, MoveTable
from navdemo.search import prices
from navdemo.search.components import SIDE, SPLIT_CHECK, Components, close_nodes, open_nodes
from navdemo.search.derived_table import DerivedTable, nodes_in
from navdemo.search.direct import direct
from navdemo.search.successors import ALONG_U, ALONG_V
from navdemo.search.work import UNLIMITED

CLOSED = 0  # The region of a node where nobody can stand.

_LABELS_PER_CLOSURE = 3  # Closing a node leaves at most four parts, and one keeps its label.


class Regions(DerivedTable):
    """Nodes that steps join share a region. Links join regions into a small directed graph."""

    def __init__(self, table: MoveTable) -> None:
        super().__init__(table)
        moves, count = table.moves, len(table.floor)
        # A diagonal that needs a free cell beside it joins nothing that straight steps do not.
        steps = {ALWAYS: list(range(8)), HEXAGONS: [0, 1, 2, 3, 5, 7]}.get(moves.rule, [0, 1, 2, 3])
        self.components = Components(
            np.zeros(count, np.int32),
            np.zeros(count + 64, np.int32),
            (ALONG_V * moves.stride + ALONG_U)[steps],
            np.empty(count, np.int32),
            np.zeros(1, SPLIT_CHECK),
            np.zeros(len(steps), SIDE),
        )
        self._label_view, self._parent_view = (
            self.components.labels.data,
            self.components.parent.data,
        )  # Quick to index.
        self._exits: dict[int, set[int]] = {}
        self._reach: dict[int, frozenset[int]] = {}

    def region_of(self, node: int) -> int:
        """The region of one node."""
        label, parent = self._label_view[node], self._parent_view
        while (above := parent[label]) != label:
            label = above
        return label

    def regions_of(self, nodes: Ints | slice) -> Ints:
        """The regions of many nodes."""
        found = self.components.labels[nodes]
        while not np.array_equal(above := self.components.parent[found], found):
            found = above
        return above

    def reach_of(self, region: int) -> frozenset[int]:
        """The regions that can be reached from an open one, itself included."""
        if region not in self._exits:
            return frozenset((region,))
        if region not in self._reach:
            found, waiting = {region}, [region]
            while waiting:
                fresh = self._exits.get(waiting.pop(), set()) - found
                found |= fresh
                waiting += fresh
            self._reach[region] = frozenset(found)
        return self._reach[region]

    def connects(self, start: int, goal: int) -> bool:
        """Whether there is a path from one node to another."""
        origin, end = self.region_of(start), self.region_of(goal)
        return origin != CLOSED and (origin == end or end in self.reach_of(origin))

    def connect(self, starts: Ints, goal: int) -> Bools:
        """`connects` for many starts."""
        origins, inverse = np.unique(self.regions_of(starts), return_inverse=True)
        end = self.region_of(goal)
        return np.array(
            [end != CLOSED and end in self.reach_of(origin) for origin in origins.tolist()], bool
        )[inverse]

    def without(self, nodes: Ints) -> "Regions":
        """A copy of these regions, which must be up to date, as they would be with `nodes` closed."""
        components, twin = self.components, copy.copy(self)
        used = int(components.split["labels_used"][0])
        parent = np.append(
            components.parent[: used + 1], np.zeros(_LABELS_PER_CLOSURE * len(nodes), np.int32)
        )
        twin.components = components._replace(
            labels=components.labels.copy(), parent=parent, split=components.split.copy()
        )
        twin._label_view, twin._parent_view = twin.components.labels.data, parent.data
        direct(close_nodes)(twin.components, nodes, UNLIMITED)
        twin._join_by_links()
        return twin

    def _rebuild(self) -> Iterator[int]:
        components = self.components
        components.split.fill(0)
        for first, last in self._slices(len(components.labels), 1):
            components.labels[first:last] = CLOSED
            yield prices.NUMPY_NS + (last - first) // prices.LABELS_CLEARED_PER_NS
        for first, last in self._slices(len(components.labels), prices.LABEL_NODE_NS):
            nodes = np.arange(first, last, dtype=np.int32)
            yield prices.LABEL_SLICE_NS + direct(open_nodes)(components, self.table.moves.cost, nodes)
        yield self._join_by_links()

    def _repair(self, changes: list[Change]) -> Iterator[int]:
        components, cost, nodes = self.components, self.table.moves.cost, nodes_in(changes)
        if components.split["labels_used"][0] + (_LABELS_PER_CLOSURE + 1) * len(nodes) >= len(
            components.parent
        ):
            yield from self._rebuild()
            return
        closed = nodes[cost[nodes] == math.inf]
        # Open first: it may spare a closure its flood.
        for first, last in self._slices(len(nodes), prices.LABEL_NODE_NS):
            yield prices.CALL_NS + direct(open_nodes)(components, cost, nodes[first:last])
        while len(closed):
            done, spent = direct(close_nodes)(components, closed, self._allowance)
            closed = closed[done:]
            yield prices.CALL_NS + spent
        yield self._join_by_links()

    def _join_by_links(self) -> int:
        moves = self.table.moves
        self._exits, self._reach = {}, {}
        if not len(moves.link_cost):
            return 0
        sources, targets = self.regions_of(moves.link_source), self.regions_of(moves.link_target)
        for source, target in zip(sources.tolist(), targets.tolist(), strict=True):
            if source != target and CLOSED not in (source, target):
                self._exits.setdefault(source, set()).add(target)
        return prices.JOIN_REGIONS_NS + prices.JOIN_LINK_NS * len(sources)
