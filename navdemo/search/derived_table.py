"""Tables that follow a move table: they catch up with its journal later, a slice at a time."""

from navdemo._archive import Archive, Range
from navdemo.grid.journal import Changes
from navdemo.grid.move_table import MoveTable
from navdemo.search import prices
from navdemo.search.work import BEGIN, DONE, Meter, SlicedTask


class DerivedTable(SlicedTask):
    """Something derived from a built move table. Between repairs it is true to the map at `version`."""

    def __init__(self, table: MoveTable) -> None:
        self.table = table
        self.phase = DONE
        self.version = self._next_version = -1

    def catch_up(self, meter: Meter) -> None:
        """Work on the repair in hand, or else begin the next, until it is done or `meter` is empty."""
        if self.phase == DONE:
            self.phase = BEGIN
        if self.advance(meter):
            self.version = self._next_version

    def reach(self, version: int, meter: Meter) -> bool:
        """Catch up with `version` of the map or later. Returns False if `meter` runs out first."""
        while self.version < version and meter.left > 0:
            self.catch_up(meter)
        return self.version >= version

    def _serialize_versions(self, archive: Archive) -> None:
        """After its phase."""
        newest = self.table.version if self.table.is_built else -1
        self.version = archive.integer(self.version, Range(-1, newest - (self.phase != DONE)))
        self._next_version = archive.integer(self._next_version, Range(self.version, newest))

    def _read_journal(self, meter: Meter) -> Changes | None:
        """Take up all changes so far, one for each chunk. None means that nothing is built yet."""
        self._next_version = self.table.version
        if self.version < 0:
            return None
        changes = self.table.changes_since(self.version)
        meter.left -= prices.REPAIR_BEGIN_NS + prices.REPAIR_CHANGE_NS * len(changes)
        return changes if self._next_version == self.version + 1 else self.table.journal.merged(changes)


def build_within(table: MoveTable, meter: Meter) -> bool:
    """Go on building a move table until it is built, which returns True, or `meter` is empty."""
    if not table.is_built and meter.left > 0:
        visits = table.build(meter.left // prices.TABLE_VISIT_NS + 1)
        meter.left -= prices.TABLE_SLICE_NS + prices.TABLE_VISIT_NS * visits
    return table.is_built
