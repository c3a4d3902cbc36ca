"""Answers kept for reuse. An edit costs the cache nothing: an entry is checked when it is next asked for."""

from collections import OrderedDict
from collections.abc import Hashable

from navdemo.grid.moves import Box, MoveTable
from navdemo.navigation.queries import Route
from navdemo.paths import Outcome
from navdemo.search.bounds import bound_through
from navdemo.search.direct import direct
from navdemo.search.jumps import Jumps
from navdemo.search.trails import price
from navdemo.search.work import CALL_NS, Meter

_ENTRY_BYTES = 500  # The Python objects around an entry's nodes.
_MOST_OPENINGS = 32  # Places. Checking more would cost as much as searching again.
_SAME_COST = 1e-10  # A share. Sums taken in another order differ by less.
_PRICE_NS = 8


class PathCache:
    """At most `size` routes in `most_bytes`, each with the version of the map that it was last true for."""

    def __init__(self, size: int, most_bytes: int) -> None:
        self.size, self._most_bytes = size, most_bytes
        self.bytes = 0
        self._entries: OrderedDict[Hashable, tuple[Route, int, int]] = OrderedDict()

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, key: Hashable) -> tuple[Route, int, int] | None:
        """The route, its version and its size in bytes."""
        entry = self._entries.get(key)
        if entry:
            self._entries.move_to_end(key)
        return entry

    def put(self, key: Hashable, route: Route, version: int, key_bytes: int = 0) -> None:
        """Keep a route, and drop those least recently used to make room."""
        entries, size = self._entries, _ENTRY_BYTES + key_bytes + route.nodes.nbytes
        if old := entries.pop(key, None):
            self.bytes -= old[2]
        entries[key] = route, version, size
        self.bytes += size
        while len(entries) > self.size or self.bytes > self._most_bytes:
            self.bytes -= entries.popitem(last=False)[1][2]


class Openings:
    """Where one map lately became cheaper, which decides whether an old route may have been beaten."""

    def __init__(self, table: MoveTable) -> None:
        self._table = table
        self._version = self._horizon = table.version  # Nothing is known from before the horizon.
        # By place, oldest first, so that a door counts once however often it opens.
        self._latest: dict[Box, int] = {}

    def spare(self, route: Route, version: int, jumps: Jumps, meter: Meter) -> bool:
        """Whether `route`, right at `version`, is sure to be right still. `jumps` must be up to date."""
        self._catch_up(meter)
        if version < self._horizon or not len(route.nodes):
            return False
        for box, opened in reversed(self._latest.items()):
            if opened <= version:
                break
            meter.left -= 3 * CALL_NS
            if route.outcome is not Outcome.FOUND or _may_beat(box, route, jumps):
                return False
        meter.left -= CALL_NS + _PRICE_NS * len(route.nodes)
        return direct(price)(jumps, route.nodes) <= route.cost * (1 + _SAME_COST)

    def is_quiet_since(self, version: int, meter: Meter) -> bool:
        """Whether nothing has become cheaper since `version`."""
        self._catch_up(meter)
        return version >= max([self._horizon, *self._latest.values()])

    def _catch_up(self, meter: Meter) -> None:
        changes = self._table.changes_since(self._version)
        if changes is None:
            self._horizon = self._table.version
        for version, change in enumerate(changes or (), start=self._version + 1):
            meter.left -= CALL_NS // 4
            if change.cheaper:
                place = self._entrance(change.nodes.item(0)) if change.link else change.box
                self._latest.pop(place, None)
                self._latest[place] = version
                if len(self._latest) > _MOST_OPENINGS:
                    self._horizon = max(self._horizon, self._latest.pop(next(iter(self._latest))))
        self._version = self._table.version

    def _entrance(self, node: int) -> Box:
        v, u = divmod(node, self._table.moves.stride)
        return u, v, u, v


def _may_beat(box: Box, route: Route, jumps: Jumps) -> bool:
    """Whether a path through `box` could be cheaper than `route`."""
    return direct(bound_through)(jumps, route.nodes.item(0), box, route.nodes.item(-1)) <= route.cost * (
        1 + _SAME_COST
    )
