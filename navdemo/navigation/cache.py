"""Answers kept for reuse. An edit costs the cache nothing: an entry is checked when it is next asked for."""

from collections import OrderedDict
from typing import TypeAlias

import numpy as np

from navdemo._archive import MOST_ITEMS, SIZE_OR_INF, Archive, Range, below
from navdemo.grid.journal import Changes
from navdemo.grid.move_table import MoveTable
from navdemo.grid.moves import Moves
from navdemo.grid.plane import NO_NODE
from navdemo.navigation.queries import (
    NO_GOAL,
    NO_NODES,
    OUTCOMES,
    Goal,
    Nearest,
    PathResult,
    Query,
    serialize_query,
)
from navdemo.paths import Outcome
from navdemo.search import prices
from navdemo.search.detours import may_be_beaten
from navdemo.search.heuristics import LandmarkDistances
from navdemo.search.jumps import Jumps
from navdemo.search.mending import path_cost
from navdemo.search.work import Meter

_ENTRY_BYTES = 500  # The Python objects around an entry's nodes.
_SAME_COST = 1e-10  # A share. Sums taken in another order differ by less.

_Key: TypeAlias = tuple[MoveTable, int, Query]  # With the start.
# An entry in a save. The few queries that are more than a goal are stored apart, with -1 here.
_ROW = np.dtype(
    [(name, "i4") for name in ("table", "start", "goal", "closest", "outcome", "version", "length")]
    + [("cost", "f8")]
)


class PathCache:
    """At most `size` paths in `most_bytes`, each with the version of the map that it was last true for."""

    def __init__(self, size: int, most_bytes: int) -> None:
        self.size = size
        self._most_bytes = most_bytes
        self.bytes = 0
        self._entries: OrderedDict[_Key, tuple[PathResult, int, int]] = OrderedDict()

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, key: _Key) -> tuple[PathResult, int, int] | None:
        """The path, its version and its size in bytes."""
        entry = self._entries.get(key)
        if entry:
            self._entries.move_to_end(key)
        return entry

    def put(self, key: _Key, result: PathResult, version: int) -> None:
        """Keep a path, and drop those least recently used to make room."""
        key_bytes = len(key[2].goals) if isinstance(key[2], Nearest) else 0
        entries = self._entries
        size = _ENTRY_BYTES + key_bytes + result.nodes.nbytes
        if old := entries.pop(key, None):
            self.bytes -= old[2]
        entries[key] = result, version, size
        self.bytes += size
        while len(entries) > self.size or self.bytes > self._most_bytes:
            self.bytes -= entries.popitem(last=False)[1][2]

    def forget(self, table: MoveTable) -> None:
        for key in [key for key in self._entries if key[0] is table]:
            self.bytes -= self._entries.pop(key)[2]

    def serialize(self, archive: Archive, tables: list[MoveTable]) -> None:
        """As columns, since there are thousands."""
        count = len(tables[0].floor)
        places = {table: i for i, table in enumerate(tables)}
        rows = []
        others = []
        for (table, start, query), ((outcome, path, cost), version, _) in self._entries.items():
            goal = query.node if isinstance(query, Goal) and not query.beyond else -1
            ending = OUTCOMES.index(outcome)  # Quicker than an enum's `value`.
            rows.append((places[table], start, goal, query.closest, ending, version, len(path), cost))
            others += [query] * (goal < 0)
        bounds = {"table": below(len(tables)), "start length": below(count), "goal": Range(-1, count - 1)}
        bounds |= {"closest": Range(0, 1), "outcome": below(len(OUTCOMES)), "version": Range(-1, 2**30)}
        columns = archive.array(
            np.array(rows, _ROW), bounds | {"cost": SIZE_OR_INF}, Range(0, min(self.size, MOST_ITEMS))
        )
        others = [serialize_query(archive, each, count) for each in archive.each(others, NO_GOAL)]
        nodes = np.concatenate([NO_NODES, *(result.nodes for result, _, _ in self._entries.values())])
        ends = columns["length"].cumsum(dtype=np.int64).tolist()
        nodes = archive.array(nodes, below(count), Range(0, 2**29))
        archive.require(len(nodes) == sum(ends[-1:]), "paths of the wrong length")
        archive.require(len(others) == np.count_nonzero(columns["goal"] < 0), "a path with no query")
        others.reverse()
        for row, end in zip(columns.tolist(), ends, strict=True) if archive.is_loading else ():
            place, start, goal, closest, outcome, version, length, cost = row
            query = Goal(goal, bool(closest)) if goal >= 0 else others.pop()
            result = PathResult(OUTCOMES[outcome], nodes[end - length : end].copy(), cost)
            self.put((tables[place], start, query), result, version)


def has_survived(
    query: Query,
    result: PathResult,
    changes: Changes,
    moves: Moves,
    jumps: Jumps,
    landmarks: LandmarkDistances,
    meter: Meter,
) -> bool:
    """Whether `result`, right before `changes`, is sure to be right still. The tables must show them."""
    outcome, nodes, cost = result
    meter.left -= prices.CACHE_CHECK_NS + prices.CHECK_NODE_NS * len(nodes)
    if not len(nodes) or path_cost(moves, nodes) > cost * (1 + _SAME_COST):
        return False
    if outcome is Outcome.PARTIAL and (changes["opened"] | (changes["link"] & changes["cheaper"])).any():
        return False
    goal = nodes.item(-1) if outcome is Outcome.FOUND and isinstance(query, Goal) else NO_NODE
    # A place as near and as cheap as a partial path's end may come before it by row and column.
    margin = _SAME_COST if outcome is Outcome.PARTIAL else -_SAME_COST
    is_doubtful, spent = may_be_beaten(jumps, landmarks, changes, nodes.item(0), goal, cost * (1 + margin))
    meter.left -= spent
    return not is_doubtful
