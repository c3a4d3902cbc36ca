"""The open list: buckets of nearly equal keys, so that a push and a pop each take constant time.

Entries leave the lowest bucket newest first, so one may come out up to a bucket's width too early. Searches
stay exact by expanding a node again if it is reached more cheaply. Keys beyond the last bucket wait in a
binary heap, which keeps any range of costs at O(log n).
"""

from typing import Annotated, NamedTuple

import numpy as np

from navdemo._kernel import Ints, Record, Records, subkernel, subroutine
from navdemo.search.intrinsics import at

BUCKETS = 4096  # Enough that few searches outgrow them, and few enough to stay in the processor's cache.
NO_ENTRY = -1
_FIRST_CAPACITY = 4096  # Entries. A frontier doubles when it runs short.

ENTRY = np.dtype([("key", "f8"), ("cost", "f8"), ("node", "i4"), ("next", "i4")], align=True)
TALLY = np.dtype(
    [
        ("base", "f8"),  # The least key of bucket 0.
        ("width", "f8"),
        ("per_width", "f8"),
        ("lowest", "i8"),  # All buckets outside lowest to highest are empty.
        ("highest", "i8"),
        ("size", "i8"),
        ("used", "i8"),  # Entries from here on have never been handed out.
        ("free", "i8"),  # The head of the list of those handed back.
        ("overflowed", "i8"),
    ],
    align=True,
)


class Frontier(NamedTuple):
    """The arrays of one open list."""

    tally: Annotated[Records, TALLY]  # One record.
    heads: Ints  # The newest entry of each bucket.
    entries: Annotated[Records, ENTRY]
    overflow: Ints  # A binary heap of entries.


def new_frontier() -> Frontier:
    """An empty frontier."""
    return Frontier(
        np.zeros(1, TALLY),
        np.full(BUCKETS, NO_ENTRY, np.int32),
        np.zeros(_FIRST_CAPACITY, ENTRY),
        np.zeros(_FIRST_CAPACITY, np.int32),
    )


def doubled(frontier: Frontier) -> Frontier:
    """The same frontier with room for twice the entries."""
    entries, overflow = np.tile(frontier.entries, 2), np.tile(frontier.overflow, 2)
    return frontier._replace(entries=entries, overflow=overflow)


@subkernel
def clear(frontier: Frontier, width: float) -> None:
    """Empty the frontier. It has no buckets until the first pop lays them out from the least key."""
    tally = frontier.tally[0]
    for bucket in range(np.uint64(tally.lowest), np.uint64(tally.highest + 1)):
        frontier.heads[bucket] = NO_ENTRY
    tally.base, tally.width, tally.per_width = -np.inf, width, 1 / width
    tally.lowest = tally.highest = tally.size = tally.used = tally.overflowed = 0
    tally.free = NO_ENTRY


@subkernel
def room(frontier: Frontier) -> int:
    """How many more entries fit."""
    return int(len(frontier.entries) - frontier.tally[0].size)


@subkernel
def push(frontier: Frontier, node: int, cost: float, key: float) -> None:
    """Add an entry. The caller has checked `room`."""
    tally = frontier.tally[0]
    index = tally.free
    if index == NO_ENTRY:
        index = tally.used
        tally.used += 1
    else:
        tally.free = at(frontier.entries, index).next
    tally.size += 1
    entry = at(frontier.entries, index)
    entry.node, entry.cost, entry.key = node, cost, key
    place = (key - tally.base) * tally.per_width
    if place < BUCKETS:
        _file(frontier, index, place)
    else:
        _sift_up(frontier.entries, frontier.overflow, tally.overflowed, index)
        tally.overflowed += 1


@subkernel
def pop(frontier: Frontier) -> Record:
    """Remove an entry of the lowest bucket. It may be read until the next push. There must be one."""
    tally = frontier.tally[0]
    if tally.size == tally.overflowed:
        _refill(frontier)
    bucket = np.uint64(tally.lowest)
    while frontier.heads[bucket] == NO_ENTRY:
        bucket += np.uint64(1)
        tally.lowest = bucket
    index = frontier.heads[bucket]
    entry = at(frontier.entries, index)
    frontier.heads[bucket] = entry.next
    entry.next, tally.free = tally.free, index
    tally.size -= 1
    return entry


@subkernel
def _file(frontier: Frontier, index: int, place: float) -> None:
    tally = frontier.tally[0]
    bucket = max(int(place), tally.lowest)
    tally.highest = max(tally.highest, bucket)
    at(frontier.entries, index).next = at(frontier.heads, bucket)
    frontier.heads[np.uint64(bucket)] = index


@subroutine
def _sift_up(entries: Annotated[Records, ENTRY], heap: Ints, hole: int, index: int) -> None:
    while hole > 0 and entries[heap[(hole - 1) >> 1]].key > entries[index].key:
        heap[hole] = heap[(hole - 1) >> 1]
        hole = (hole - 1) >> 1
    heap[hole] = index


@subroutine
def _refill(frontier: Frontier) -> None:
    """Lay the empty buckets out afresh from the least key, and move into them all that fits."""
    tally, entries, heap = frontier.tally[0], frontier.entries, frontier.overflow
    tally.base, tally.lowest, tally.highest = entries[heap[0]].key, 0, 0
    while tally.overflowed:
        place = (entries[heap[0]].key - tally.base) * tally.per_width
        if place >= BUCKETS:
            break
        _file(frontier, heap[0], place)
        tally.overflowed -= 1
        hole = 0
        while 2 * hole + 1 < tally.overflowed:
            child = 2 * hole + 1
            child += entries[heap[child + 1]].key < entries[heap[child]].key
            heap[hole], hole = heap[child], child
        _sift_up(entries, heap, hole, heap[tally.overflowed])
