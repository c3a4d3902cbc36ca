"""Flow fields: one flood from a popular goal serves every start."""

import math
from collections import OrderedDict
from typing import TypeAlias

import numpy as np

from navdemo._archive import Archive, Range, below
from navdemo._kernel import Floats, Ints
from navdemo.grid.move_table import MoveTable
from navdemo.grid.pages import untouched_zeros
from navdemo.search import prices, tuning
from navdemo.search.jumps import Jumps
from navdemo.search.searcher import Searcher, bytes_for
from navdemo.search.work import Meter

_Key: TypeAlias = tuple[MoveTable, bytes]  # With the goals.


class FlowField:
    """A flood that goes only as far as it has been asked to."""

    def __init__(self, node_count: int) -> None:
        self.searcher = Searcher(node_count, untouched_zeros)
        self.version = -1  # Of the map when it began.
        self.generation = 0  # Goes up when it is begun afresh, which tells a paused reader to look again.

    def begin(self, jumps: Jumps, goals: Ints, version: int, meter: Meter) -> None:
        """Forget everything and start from `goals`."""
        self.searcher.begin_flood(jumps, goals, meter)
        self.version = version
        self.generation += 1

    def has_settled(self, node: int) -> bool:
        """Whether the cost from `node` is final."""
        return bool(self.searcher.cost_at(node) <= self.searcher.state.progress["settled"].item())

    def grow(self, jumps: Jumps, meter: Meter) -> None:
        """Flood a little further."""
        share = meter.split(tuning.FLOW_FIELD_GROWTH_NS)
        self.searcher.flood(jumps, math.inf, share)
        meter.join(share)
        meter.left -= prices.CALL_NS

    def costs(self) -> Floats:
        """The cost from each node, or inf where the flood has not been."""
        return self.searcher.costs()


class FlowFieldPool:
    """As many fields as fit in `most_bytes`. A new goal takes over the one least recently used."""

    def __init__(self, node_count: int, most_bytes: int) -> None:
        self._node_count = node_count
        self.capacity = min(most_bytes // bytes_for(node_count), tuning.MOST_FLOW_FIELDS)
        self.live: OrderedDict[_Key, FlowField] = OrderedDict()

    def find(self, key: _Key, version: int) -> FlowField | None:
        """The field kept under `key`, if it began at `version` or later."""
        field = self.live.get(key)
        if field is None or field.version < version:
            return None
        self.live.move_to_end(key)
        return field

    def claim(self, key: _Key) -> FlowField:
        """A field for `key` to begin afresh."""
        field = self.live.pop(key, None)
        if field is None:
            is_full = len(self.live) == self.capacity
            field = self.live.popitem(last=False)[1] if is_full else FlowField(self._node_count)
        self.live[key] = field
        return field

    def forget(self, table: MoveTable) -> None:
        for key in [key for key in self.live if key[0] is table]:
            del self.live[key]

    def serialize(self, archive: Archive, tables: list[MoveTable]) -> None:
        for table, goals in archive.each(self.live, (tables[0], b""), self.capacity):
            table = archive.choice(table, tables)
            key = table, archive.array(np.frombuffer(goals, np.int32), below(self._node_count)).tobytes()
            field = self.live[key] = self.live.get(key) or FlowField(self._node_count)
            field.version = archive.integer(field.version, Range(-1, table.version))
            field.generation = archive.integer(field.generation)
            field.searcher.serialize(archive)
            field.searcher.serialize_search(archive, table.moves.stride)
