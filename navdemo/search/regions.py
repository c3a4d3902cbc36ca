"""Regions answer "can it be reached?" without a search."""

import copy

import numpy as np

from navdemo._archive import COUNT, SIGNED, Archive, Range, below
from navdemo._kernel import Bools, Ints, Longs, kernel
from navdemo.grid.edges import HEXAGON_SIDES, NO_EDGES, SQUARE_SIDES
from navdemo.grid.journal import Changes, node_count_of, picked
from navdemo.grid.move_table import MoveTable
from navdemo.grid.moves import ALWAYS, HEXAGONS
from navdemo.grid.pages import untouched_zeros
from navdemo.grid.plane import ALONG_U, ALONG_V
from navdemo.search import prices, tuning
from navdemo.search.components import (
    Components,
    Side,
    SplitCheck,
    close_nodes,
    list_beside_ledges,
    list_closures,
    open_nodes,
    serialize_components,
)
from navdemo.search.derived_table import DerivedTable
from navdemo.search.spans import Spans
from navdemo.search.work import BEGIN, DONE, UNLIMITED, Meter

CLOSED = 0  # The region of a node where nobody can stand.

_LABELS_PER_CLOSURE = 7  # Closing a node leaves at most a part for each neighbour, and one keeps its label.
_NO_NODES: Ints = np.zeros(0, np.int32)

# A rebuild clears and labels all nodes. A repair opens first, which may spare a closure its flood,
# and last reopens the nodes that it closed only for a new edge.
_CLEAR, _LABEL_ALL, _OPEN, _CLOSE, _REOPEN, _JOIN = range(1, 7)


class Regions(DerivedTable):
    """Nodes that two-way steps join share a region. Links and ledges join regions into a directed graph."""

    def __init__(self, table: MoveTable) -> None:
        super().__init__(table)
        moves = table.moves
        count = len(table.floor)
        # A diagonal that needs a free cell beside it joins nothing that straight steps do not.
        steps = np.array({ALWAYS: range(8), HEXAGONS: HEXAGON_SIDES}.get(moves.rule, SQUARE_SIDES), np.int64)
        self.components = Components(
            untouched_zeros(count, np.int32),
            np.zeros(1, np.int32),
            (ALONG_V * moves.stride + ALONG_U)[steps],
            steps,
            NO_EDGES,
            _NO_NODES,
            SplitCheck.zeros(1),
            Side.zeros(len(steps)),
        )
        self._changed = self._closed = _NO_NODES  # Those of the repair in hand, and those still to be closed.
        self._beside_ledges = _NO_NODES  # All the nodes that are, and some that no longer are.
        self._patience = 0  # The work that closing them may yet take before a rebuild would be quicker.
        self._most_labels = 0  # Repairs never give a label back, so beyond this many it rebuilds.
        self._exits: Longs = np.zeros(0, np.int64)  # Sorted: a region << 32, plus one that it leads to.
        self._reach: dict[int, frozenset[int]] = {}
        self._reaches_found = 0

    def region_of(self, node: int) -> int:
        """The region of one node."""
        label = self.components.labels.item(node)
        parent = self.components.parent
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
        if not len(self._exits):
            return frozenset((region,))
        if region not in self._reach:
            if self._reaches_found % tuning.REMEMBERED_GOALS == 0:
                self._reach.clear()
            self._reaches_found += 1
            reach = _reach_by(self._exits, region)
            ways_back = np.sort(self._exits >> 32 | (self._exits & 0xFFFF_FFFF) << 32)
            # Those that lead back reach just the same, so in a world one answer serves nearly all.
            self._reach |= dict.fromkeys(reach & _reach_by(ways_back, region), reach)
        return self._reach[region]

    def connects(self, start: int, goal: int) -> bool:
        """Whether there is a path from one node to another."""
        origin = self.region_of(start)
        end = self.region_of(goal)
        return origin != CLOSED and (origin == end or end in self.reach_of(origin))

    def connects_each(self, starts: Ints, goal: int) -> Bools:
        """`connects` for many starts."""
        origins, inverse = np.unique(self.regions_of(starts), return_inverse=True)
        end = self.region_of(goal)
        return np.array(
            [end != CLOSED and end in self.reach_of(origin) for origin in origins.tolist()], bool
        )[inverse]

    def without(self, nodes: Ints) -> "Regions":
        """A copy of these regions, which must be up to date, as they would be with `nodes` closed."""
        components = self.components
        twin = copy.copy(self)
        twin.components = components._replace(
            labels=components.labels.copy(),
            parent=components.parent.copy(),
            queue=untouched_zeros(len(components.labels), np.int32),
            split=components.split.copy(),
        )
        twin._reserve_labels(_LABELS_PER_CLOSURE * len(nodes))
        close_nodes(twin.components, nodes, UNLIMITED)
        twin._join()
        return twin

    def serialize(self, archive: Archive) -> None:
        moves = self.table.moves
        count = len(self.components.labels)
        nodes = below(count)
        self._changed = archive.array(self._changed, nodes)
        self._closed = archive.array(self._closed, nodes)
        self._beside_ledges = archive.array(self._beside_ledges, below(len(moves.edges)))
        passes = {_CLEAR: count, _LABEL_ALL: count, _OPEN: len(self._changed), _REOPEN: len(self._changed)}
        self._serialize_phase(archive, {DONE: 0, BEGIN: 0, _CLOSE: 0, _JOIN: 0, **passes})
        self._serialize_versions(archive)
        self._patience = archive.integer(self._patience, SIGNED)
        self._most_labels = archive.integer(self._most_labels)
        self.components = serialize_components(archive, self.components, moves, self.phase == _CLEAR)
        self._exits = archive.array(self._exits, COUNT, Range(0, 8 * count + 2**18))
        if archive.is_loading:
            is_closing = self.phase == _CLOSE and len(self._closed) > 0
            archive.require(is_closing or not self.components.split["region"].item(), "a stray flood")
            is_cleared = self.phase != _CLEAR or not self.components.labels[: self._cursor].any()
            archive.require(is_cleared and not (self._exits & 1 << 31).any(), "a stray region")

    def _step(self, meter: Meter) -> None:
        node_count = len(self.components.labels)
        if self.phase == BEGIN:
            self._begin(meter)
        elif self.phase == _CLEAR:
            first, last = self._next_slice(node_count, prices.LABEL_CLEAR_NS, meter, then=_LABEL_ALL)
            self.components.labels[first:last] = CLOSED
            meter.left -= prices.NUMPY_NS + prices.LABEL_CLEAR_NS * (last - first)
        elif self.phase == _LABEL_ALL:
            self._open(
                np.arange(*self._labelling_slice(node_count, meter, then=_JOIN), dtype=np.int32), meter
            )
            self._most_labels = 2 * self._labels_used() + node_count // tuning.NODES_PER_SPARE_LABEL
        elif self.phase in (_OPEN, _REOPEN):
            then = _CLOSE if self.phase == _OPEN else _JOIN
            first, last = self._labelling_slice(len(self._changed), meter, then=then)
            self._open(self._changed[first:last], meter)
        elif self.phase == _CLOSE:
            self._close(meter)
        elif self.phase == _JOIN:
            meter.left -= self._join()
            self._changed = self._closed = _NO_NODES
            if len(self.components.queue):
                self.components = self.components._replace(queue=_NO_NODES)
            self.phase = DONE

    def _begin(self, meter: Meter) -> None:
        changes = self._read_journal(meter)
        node_count = len(self.components.labels)
        if changes is not None:
            changes = picked(changes, changes["opened"] | changes["closed"] | changes["link"])
        most = min(node_count // tuning.REBUILD_SHARE + tuning.ALWAYS_REPAIRED, tuning.SLICE_MOST)
        if len(self.table.moves.edges) > len(self.components.barred):
            self.components = self.components._replace(barred=untouched_zeros(node_count, np.uint8))
        if changes is None or node_count_of(changes) > most or self._labels_used() > self._most_labels:
            self._rebuild()
        elif len(changes):
            self._begin_repair(changes, meter)
        else:
            self.phase = DONE

    def _begin_repair(self, changes: Changes, meter: Meter) -> None:
        if len(self.components.barred):  # An edge also bars the diagonals of the nodes round its own.
            boxes = Spans.round(changes, self.table.moves.stride)
            if len(boxes) > tuning.SLICE_MOST:
                self._rebuild()
                return
            self._changed = boxes.nodes(0, len(boxes))
        else:
            self._changed = self.table.journal.nodes_in(changes)
        closures = np.empty_like(self._changed)
        self._closed = closures[: list_closures(self.components, self.table.moves, self._changed, closures)]
        self._patience = prices.LABEL_NODE_NS * len(self.components.labels) + prices.REPAIR_BEGIN_NS
        meter.left -= prices.REPAIR_BEGIN_NS + prices.LABEL_LIST_NS * len(self._changed)
        self.phase = _OPEN

    def _rebuild(self) -> None:
        self.components.split.fill(0)
        self.phase = _CLEAR

    def _labelling_slice(self, count: int, meter: Meter, *, then: int) -> tuple[int, int]:
        """Few enough nodes that there can be a spare label for each."""
        most = Meter(min(meter.left, tuning.LABEL_SLICE * prices.LABEL_NODE_NS))
        return self._next_slice(count, prices.LABEL_NODE_NS, most, then=then)

    def _open(self, nodes: Ints, meter: Meter) -> None:
        self._reserve_labels(len(nodes))
        meter.left -= prices.LABEL_SLICE_NS + open_nodes(self.components, self.table.moves, nodes)
        if len(self.components.barred) and len(found := self._those_beside_ledges(nodes)):
            self._beside_ledges = np.append(self._beside_ledges, found)

    def _those_beside_ledges(self, nodes: Ints) -> Ints:
        found = np.empty_like(nodes)
        return found[: list_beside_ledges(self.table.moves, nodes, found)]

    def _close(self, meter: Meter) -> None:
        if not len(self._closed):
            self.phase = _REOPEN if len(self.components.barred) else _JOIN
        elif self._patience <= 0:
            self._rebuild()
        else:
            if not len(self.components.queue):
                queue = untouched_zeros(len(self.components.labels), np.int32)
                self.components = self.components._replace(queue=queue)
                meter.left -= prices.MAP_PAGES_NS
            nodes = self._closed[: tuning.LABEL_SLICE // _LABELS_PER_CLOSURE]
            self._reserve_labels(_LABELS_PER_CLOSURE * len(nodes))
            done, spent = close_nodes(self.components, nodes, min(meter.left, self._patience))
            meter.left -= prices.LABEL_SLICE_NS + spent
            self._closed = self._closed[done:]
            self._patience = self._patience - spent

    def _labels_used(self) -> int:
        return int(self.components.split["labels_used"].item())

    def _reserve_labels(self, count: int) -> None:
        parent = self.components.parent
        needed = self._labels_used() + count + 1
        if needed > len(parent):
            spare = np.zeros(needed + needed // 4 - len(parent), np.int32)
            self.components = self.components._replace(parent=np.concatenate([parent, spare]))

    def _join(self) -> int:
        """Make the graph of regions. Returns the work done."""
        sources = self.table.moves.link_source
        targets = self.table.moves.link_target
        work = 0
        self._exits = self._exits[:0]
        self._reach = {}
        if len(self._beside_ledges):
            self._beside_ledges = np.unique(self._those_beside_ledges(self._beside_ledges))
            tops, feet = self._one_way_steps()
            sources = np.append(sources, tops)
            targets = np.append(targets, feet)
            steps = len(self._beside_ledges) * len(self.components.steps)
            work = prices.JOIN_LEDGES_NS + prices.JOIN_LINK_NS * steps
        if not len(sources):
            return work
        sources = self.regions_of(sources)
        targets = self.regions_of(targets)
        leads_out = (sources != targets) & (sources != CLOSED) & (targets != CLOSED)
        self._exits = np.sort(sources[leads_out].astype(np.int64) << 32 | targets[leads_out])
        return work + prices.JOIN_REGIONS_NS + prices.JOIN_LINK_NS * len(sources)

    def _one_way_steps(self) -> tuple[Ints, Ints]:
        """Where each begins and ends. One end or both are beside a ledge."""
        masks = self.table.moves.neighbour_mask
        steps = self.components.steps
        nodes = self._beside_ledges.repeat(len(steps)).reshape(-1, len(steps))
        others = (nodes + self.components.neighbours).astype(np.int32)
        leaves = masks[nodes] >> steps & 1
        enters = masks[others] >> (steps ^ 2) & 1
        is_out = leaves > enters
        is_in = enters > leaves
        return np.append(nodes[is_out], others[is_in]), np.append(others[is_out], nodes[is_in])


def _reach_by(exits: Longs, region: int) -> frozenset[int]:
    found = np.empty(len(exits) + 1, np.int64)
    return frozenset(found[: _list_reach(exits, region, np.zeros(len(found), np.bool_), found)].tolist())


@kernel
def _list_reach(exits: Longs, region: int, is_taken: Bools, found: Longs) -> int:
    """List `region` and all that exits lead to from it, breadth first, with repeats. Returns how many."""
    found[0] = region
    head = 0
    count = 1
    while head < count:
        index = 0
        high = len(exits)
        while index < high:
            middle = (index + high) >> 1
            index, high = (middle + 1, high) if exits[middle] >> 32 < found[head] else (index, middle)
        while index < len(exits) and exits[index] >> 32 == found[head] and not is_taken[index]:
            is_taken[index] = True
            found[count] = exits[index] & 0xFFFF_FFFF
            index += 1
            count += 1
        head += 1
    return count
