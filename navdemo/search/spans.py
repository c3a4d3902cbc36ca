"""Sets of nodes held as runs, so that a whole map or many overlapping boxes take little room."""

import numpy as np

from navdemo._archive import COUNT, Archive, Range
from navdemo._kernel import Ints, Longs, kernel
from navdemo.grid.journal import CHUNK, Changes


class Spans:
    """Distinct nodes in order. Each of `runs` is its first node << 32, plus the count up to its end."""

    def __init__(self, runs: Longs) -> None:
        self._runs = runs

    @classmethod
    def below(cls, count: int) -> "Spans":
        """All nodes from 0 up to `count`."""
        return cls(np.array([count], np.int64))

    @classmethod
    def round(cls, changes: Changes, stride: int) -> "Spans":
        """All nodes in the boxes of `changes`, of which there is at least one."""
        rows = np.empty(len(changes) * (CHUNK + 2), np.int64)
        rows = rows[: _list_rows(changes, stride, rows)]
        rows.sort()
        return cls(rows[: _join(rows)])

    def __len__(self) -> int:
        return int(self._runs.item(-1) & _LOW)

    def nodes(self, first: int, last: int) -> Ints:
        """Those at places `first` up to `last`."""
        nodes = np.empty(last - first, np.int32)
        _list_nodes(self._runs, first, nodes)
        return nodes

    def serialize(self, archive: Archive, node_count: int) -> None:
        self._runs = archive.array(self._runs, COUNT, Range(1, node_count))
        lengths = np.diff(self._runs & _LOW, prepend=0)
        fits = (lengths > 0) & ((self._runs >> 32) + lengths <= node_count)
        archive.require(fits.all() and len(self) <= node_count, "nodes off the map")


_LOW = (1 << 32) - 1


@kernel
def _list_rows(changes: Changes, stride: int, rows: Longs) -> int:
    """Each row of each box, as its first node << 32, plus its length. Returns how many."""
    count = 0
    for change in changes:
        for v in range(change.top, change.bottom + 1):
            rows[count] = (v * stride + change.left << 32) + change.right + 1 - change.left
            count += 1
    return count


@kernel
def _join(rows: Longs) -> int:
    """Turn sorted rows into runs, in place. Returns how many."""
    count = 0
    total = 0
    end = -1
    for row in rows:
        first = row >> 32
        last = (row >> 32) + (row & _LOW)
        if first > end:
            rows[count] = (first << 32) + total
            end = first
            count += 1
        gain = max(last - end, 0)
        rows[count - 1] += gain
        total += gain
        end += gain
    return count


@kernel
def _list_nodes(runs: Longs, first: int, nodes: Ints) -> None:
    run = 0
    high = len(runs) - 1
    while run < high:
        middle = (run + high) >> 1
        run, high = (middle + 1, high) if runs[middle] & _LOW <= first else (run, middle)
    done = 0
    while done < len(nodes):
        node = (runs[run] >> 32) + first + done - (runs[run - 1] & _LOW if run else 0)
        count = min((runs[run] & _LOW) - first, len(nodes)) - done
        for i in range(count):
            nodes[done + i] = node + i
        run += 1
        done += count
