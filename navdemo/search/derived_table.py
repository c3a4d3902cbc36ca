"""The habit shared by the tables that follow a move table: catch up later, a slice at a time."""

from collections.abc import Iterator

import numpy as np

from navdemo._kernel import Ints
from navdemo.grid.moves import Change, MoveTable
from navdemo.search import prices, tuning
from navdemo.search.work import Meter


class DerivedTable:
    """Something derived from a move table. Between repairs it is true to the map at `version`."""

    def __init__(self, table: MoveTable) -> None:
        self.table = table
        self.version = -1
        self._repairing: Iterator[int] | None = None
        self._allowance = 0

    def catch_up(self, meter: Meter) -> None:
        """Work on the backlog in hand, or else take up the next, until it is done or `meter` is empty."""
        if self._repairing is None:
            self._repairing = self._follow()
        while meter.left > 0:
            self._allowance = meter.left
            spent = next(self._repairing, None)
            if spent is None:
                self._repairing = None
                return
            meter.left -= spent

    def _follow(self) -> Iterator[int]:
        version = self.table.version
        changes = None if self.version < 0 else self.table.changes_since(self.version)
        most = len(self.table.floor) // tuning.REBUILD_SHARE + 16
        if changes is None or sum(len(change.nodes) for change in changes) > most:
            yield from self._rebuild()
        elif changes:
            yield prices.REPAIR_BEGIN_NS + prices.REPAIR_CHANGE_NS * len(changes)
            yield from self._repair(changes)
        self.version = version

    def _rebuild(self) -> Iterator[int]:
        """Start from nothing. Yields the work of each slice, which should be about `_allowance` at most."""
        raise NotImplementedError

    def _repair(self, changes: list[Change]) -> Iterator[int]:
        """Follow `changes`, in slices likewise."""
        raise NotImplementedError

    def _slices(self, count: int, item_ns: int) -> Iterator[tuple[int, int]]:
        """Split `range(count)` so that each part fits the allowance of the moment."""
        first = 0
        while first < count:
            last = min(first + min(self._allowance // item_ns, 1 << 16) + 8, count)
            yield first, last
            first = last


def nodes_in(changes: list[Change]) -> Ints:
    """The nodes that `changes` name, in order, with any repeats."""
    return changes[0].nodes if len(changes) == 1 else np.concatenate([change.nodes for change in changes])
