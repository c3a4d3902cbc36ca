"""Tables that follow a move table: they catch up with its journal later, a slice at a time."""

import numpy as np

from navdemo._kernel import Ints
from navdemo.grid.moves import Change, MoveTable
from navdemo.search import prices, tuning
from navdemo.search.work import BEGIN, DONE, Meter, SlicedTask


class DerivedTable(SlicedTask):
    """Something derived from a move table. Between repairs it is true to the map at `version`."""

    def __init__(self, table: MoveTable) -> None:
        self.table, self.phase = table, DONE
        self.version = self._next_version = -1
        self._changed: Ints = np.zeros(0, np.int32)  # The nodes of the repair in hand, with any repeats.

    def catch_up(self, meter: Meter) -> None:
        """Work on the repair in hand, or else begin the next, until it is done or `meter` is empty."""
        if self.phase == DONE:
            self.phase = BEGIN
        if self.advance(meter):
            self.version = self._next_version

    def _read_journal(self, meter: Meter) -> list[Change] | None:
        """Take up all changes so far, and list their nodes in `_changed`. None means rebuild instead."""
        self._next_version = self.table.version
        changes = None if self.version < 0 else self.table.changes_since(self.version)
        most = len(self.table.floor) // tuning.REBUILD_SHARE + tuning.ALWAYS_REPAIRED
        if changes is None or sum(len(change.nodes) for change in changes) > most:
            return None
        nodes = [change.nodes for change in changes]
        self._changed = nodes[0] if len(nodes) == 1 else np.concatenate([self._changed[:0], *nodes])
        meter.left -= prices.REPAIR_BEGIN_NS + prices.REPAIR_CHANGE_NS * len(changes)
        return changes
