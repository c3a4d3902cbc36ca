"""Regions answer "can it be reached?" without a search."""

import copy
import math

import numpy as np

from navdemo._kernel import Bools, Ints
from navdemo.grid.moves import ALWAYS, HEXAGONS, MoveTable
from navdemo.search import prices
from navdemo.search.components import SIDE, SPLIT_CHECK, Components, close_nodes, open_nodes
from navdemo.search.derived_table import DerivedTable
from navdemo.search.successors import ALONG_U, ALONG_V
from navdemo.search.work import BEGIN, DONE, UNLIMITED, Meter

CLOSED = 0  # The region of a node where nobody can stand.

_LABELS_PER_CLOSURE = 3  # Closing a node leaves at most four parts, and one keeps its label.

# A rebuild clears and labels all nodes. A repair opens first, which may spare a closure its flood.
_CLEAR, _LABEL_ALL, _OPEN, _CLOSE, _JOIN = range(1, 6)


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
            np.zeros(count, np.int32),
            np.zeros(1, SPLIT_CHECK),
            np.zeros(len(steps), SIDE),
        )
        self._closed = self._changed  # Those that are still to be closed.
        self._exits: dict[int, set[int]] = {}
        self._reach: dict[int, frozenset[int]] = {}

    def region_of(self, node: int) -> int:
        """The region of one node."""
        label, parent = self.components.labels.item(node), self.components.parent
        while (above := parent.item(label)) != label:
            label = above
        return label

    def regions_of(self, nodes: Ints | slice) -> Ints:
        """The regions of many nodes."""
        found = self.components.labels[nodes]
        while np.count_nonzero((above := self.components.parent.take(found)) != found):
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
        # `region_of` twice, spelled out because every query pays for it.
        labels, parent = self.components.labels, self.components.parent
        origin, end = labels.item(start), labels.item(goal)
        while origin != end and (above := parent.item(origin)) != origin:
            origin = above
        while origin != end and (above := parent.item(end)) != end:
            end = above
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
        spare = np.zeros(_LABELS_PER_CLOSURE * len(nodes), np.int32)
        twin.components = components._replace(
            labels=components.labels.copy(),
            parent=np.append(components.parent[: used + 1], spare),
            split=components.split.copy(),
        )
        close_nodes(twin.components, nodes, UNLIMITED)
        twin._join_by_links()
        return twin

    def _step(self, meter: Meter) -> None:
        components, node_count = self.components, len(self.components.labels)
        if self.phase == BEGIN:
            self._begin(meter)
        elif self.phase == _CLEAR:
            first, last = self._next_slice(node_count, 1, meter, then=_LABEL_ALL)
            components.labels[first:last] = CLOSED
            meter.left -= prices.NUMPY_NS + (last - first) // prices.LABELS_CLEARED_PER_NS
        elif self.phase == _LABEL_ALL:
            span = self._next_slice(node_count, prices.LABEL_NODE_NS, meter, then=_JOIN)
            self._open(np.arange(*span, dtype=np.int32), meter)
        elif self.phase == _OPEN:
            then = _CLOSE if len(self._closed) else _JOIN
            first, last = self._next_slice(len(self._changed), prices.LABEL_NODE_NS, meter, then=then)
            self._open(self._changed[first:last], meter)
        elif self.phase == _CLOSE:
            done, spent = close_nodes(components, self._closed, meter.left)
            meter.left -= prices.CALL_NS + spent
            self._closed = self._closed[done:]
            self.phase = _CLOSE if len(self._closed) else _JOIN
        elif self.phase == _JOIN:
            meter.left -= self._join_by_links()
            self.phase = DONE

    def _begin(self, meter: Meter) -> None:
        changes, components = self._read_journal(meter), self.components
        spare_labels = len(components.parent) - components.split["labels_used"].item()
        if changes is None or (_LABELS_PER_CLOSURE + 1) * len(self._changed) >= spare_labels:
            components.split.fill(0)
            self.phase = _CLEAR
        else:
            self._closed = self._changed[self.table.moves.cost[self._changed] == math.inf]
            self.phase = _OPEN

    def _open(self, nodes: Ints, meter: Meter) -> None:
        meter.left -= prices.LABEL_SLICE_NS + open_nodes(self.components, self.table.moves.cost, nodes)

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
