"""Answers kept for reuse. An edit costs the cache nothing: an entry is checked when it is next asked for."""

from collections import OrderedDict
from collections.abc import Hashable

from navdemo.grid.journal import Changes
from navdemo.navigation.queries import Goal, Nearest, PathResult
from navdemo.paths import Outcome
from navdemo.search import prices
from navdemo.search.astar import NO_NODE
from navdemo.search.detours import may_be_beaten
from navdemo.search.heuristics import LandmarkDistances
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


def has_survived(
    query: Goal | Nearest,
    result: PathResult,
    changes: Changes,
    jumps: Jumps,
    landmarks: LandmarkDistances,
    meter: Meter,
) -> bool:
    """Whether `result`, right before `changes`, is sure to be right still. The tables must show them."""
    outcome, nodes, cost = result
    meter.left -= prices.CACHE_CHECK_NS + prices.CACHE_CHECK_NODE_NS * len(nodes)
    if not len(nodes) or path_cost(jumps, nodes) > cost * (1 + _SAME_COST):
        return False
    if outcome is Outcome.PARTIAL and (changes["opened"] | (changes["link"] & changes["cheaper"])).any():
        return False
    goal = nodes.item(-1) if outcome is Outcome.FOUND and isinstance(query, Goal) else NO_NODE
    # A place as near and as cheap as a partial path's end may come before it by row and column.
    margin = _SAME_COST if outcome is Outcome.PARTIAL else -_SAME_COST
    is_doubtful, spent = may_be_beaten(jumps, landmarks, changes, nodes.item(0), goal, cost * (1 + margin))
    meter.left -= spent
    return not is_doubtful
