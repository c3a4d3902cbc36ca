"""Answers kept for reuse. An edit costs the cache nothing: an entry is checked when it is next asked for."""

from collections import OrderedDict
from collections.abc import Hashable

from navdemo.grid.moves import Box, MoveTable
from navdemo.navigation.queries import PathResult
from navdemo.paths import Outcome
from navdemo.search import prices, tuning
from navdemo.search.heuristics import bound_through
from navdemo.search.jumps import Jumps
from navdemo.search.tracing import path_cost
from navdemo.search.work import Meter

_ENTRY_BYTES = 500  # The Python objects around an entry's nodes.
_SAME_COST = 1e-10  # A share. Sums taken in another order differ by less.


class PathCache:
    """At most `size` paths in `most_bytes`, each with the version of the map that it was last true for."""

    def __init__(self, size: int, most_bytes: int) -> None:
        self.size, self._most_bytes = size, most_bytes
        self.bytes = 0
        self._entries: OrderedDict[Hashable, tuple[PathResult, int, int]] = OrderedDict()

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, key: Hashable) -> tuple[PathResult, int, int] | None:
        """The path, its version and its size in bytes."""
        entry = self._entries.get(key)
        if entry:
            self._entries.move_to_end(key)
        return entry

    def put(self, key: Hashable, result: PathResult, version: int, key_bytes: int = 0) -> None:
        """Keep a path, and drop those least recently used to make room."""
        entries, size = self._entries, _ENTRY_BYTES + key_bytes + result.nodes.nbytes
        if old := entries.pop(key, None):
            self.bytes -= old[2]
        entries[key] = result, version, size
        self.bytes += size
        while len(entries) > self.size or self.bytes > self._most_bytes:
            self.bytes -= entries.popitem(last=False)[1][2]


class CacheValidator:
    """Where one map lately became cheaper, which decides whether an old path may have been beaten."""

    def __init__(self, table: MoveTable) -> None:
        self._table = table
        self._version = self._known_since = table.version  # Nothing is known from before that.
        # By place, oldest first, so that a door counts once however often it opens.
        self._latest: dict[Box, int] = {}

    def is_valid(self, result: PathResult, version: int, jumps: Jumps, meter: Meter) -> bool:
        """Whether `result`, right at `version`, is sure to be right still. `jumps` must be up to date."""
        self._catch_up(meter)
        if version < self._known_since or not len(result.nodes):
            return False
        for box, opened in reversed(self._latest.items()):
            if opened <= version:
                break
            meter.left -= prices.CACHE_CHECK_OPENING_NS
            if result.outcome is not Outcome.FOUND or _may_beat(box, result, jumps):
                return False
        meter.left -= prices.CALL_NS + prices.CACHE_CHECK_NODE_NS * len(result.nodes)
        return path_cost(jumps, result.nodes) <= result.cost * (1 + _SAME_COST)

    def is_quiet_since(self, version: int, meter: Meter) -> bool:
        """Whether nothing has become cheaper since `version`."""
        self._catch_up(meter)
        return version >= max([self._known_since, *self._latest.values()])

    def _catch_up(self, meter: Meter) -> None:
        changes = self._table.changes_since(self._version)
        if changes is None:
            self._known_since = self._table.version
        for version, change in enumerate(changes or (), start=self._version + 1):
            meter.left -= prices.CACHE_CHANGE_NS
            if change.cheaper:
                place = self._entrance(change.nodes.item(0)) if change.link else change.box
                self._latest.pop(place, None)
                self._latest[place] = version
                if len(self._latest) > tuning.CACHE_MOST_OPENINGS:
                    self._known_since = max(self._known_since, self._latest.pop(next(iter(self._latest))))
        self._version = self._table.version

    def _entrance(self, node: int) -> Box:
        u, v = self._table.geometry.lattice_of_node(node)
        return u, v, u, v


def _may_beat(box: Box, result: PathResult, jumps: Jumps) -> bool:
    """Whether a path through `box` could be cheaper than `result`."""
    bound = bound_through(jumps, result.nodes.item(0), box, result.nodes.item(-1))
    return bound <= result.cost * (1 + _SAME_COST)
