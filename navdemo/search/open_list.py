"""The open list: buckets of nearly equal keys, so that a push and a pop each take constant time.

Entries leave the lowest bucket newest first, so one may come out up to a bucket's width too early. Searches
stay exact by expanding a node again if it is reached more cheaply. Keys beyond the last bucket wait in a
binary heap, which keeps any range of costs at O(log n).
"""

from typing import Annotated, NamedTuple

import numpy as np

from navdemo._kernel import Ints, Record, Records, subkernel, subroutine
from navdemo.search import tuning
from navdemo.search.intrinsics import at

NO_ENTRY = -1

ENTRY = np.dtype([("key", "f8"), ("cost", "f8"), ("node", "i4"), ("next", "i4")], align=True)
HEADER = np.dtype(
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


class OpenList(NamedTuple):
    """The arrays of one open list."""

    header: Annotated[Records, HEADER]  # One record.
    heads: Ints  # The newest entry of each bucket.
    entries: Annotated[Records, ENTRY]
    overflow: Ints  # A binary heap of entries.


def new_open_list() -> OpenList:
    """An empty open list."""
    return OpenList(
        np.zeros(1, HEADER),
        np.full(tuning.BUCKETS, NO_ENTRY, np.int32),
        np.zeros(tuning.OPEN_LIST_CAPACITY, ENTRY),
        np.zeros(tuning.OPEN_LIST_CAPACITY, np.int32),
    )


def doubled(open_list: OpenList) -> OpenList:
    """The same open list with room for twice the entries."""
    entries, overflow = np.tile(open_list.entries, 2), np.tile(open_list.overflow, 2)
    return open_list._replace(entries=entries, overflow=overflow)


@subkernel
def clear(open_list: OpenList, width: float) -> None:
    """Empty the open list. It has no buckets until the first pop lays them out from the least key."""
    header = open_list.header[0]
    for bucket in range(np.uint64(header.lowest), np.uint64(header.highest + 1)):
        open_list.heads[bucket] = NO_ENTRY
    header.base, header.width, header.per_width = -np.inf, width, 1 / width
    header.lowest = header.highest = header.size = header.used = header.overflowed = 0
    header.free = NO_ENTRY


@subkernel
def room(open_list: OpenList) -> int:
    """How many more entries fit."""
    return int(len(open_list.entries) - open_list.header[0].size)


@subkernel
def push(open_list: OpenList, node: int, cost: float, key: float) -> None:
    """Add an entry. The caller has checked `room`."""
    header = open_list.header[0]
    index = header.free
    if index == NO_ENTRY:
        index = header.used
        header.used += 1
    else:
        header.free = at(open_list.entries, index).next
    header.size += 1
    entry = at(open_list.entries, index)
    entry.node, entry.cost, entry.key = node, cost, key
    place = (key - header.base) * header.per_width
    if place < tuning.BUCKETS:
        _add_to_bucket(open_list, index, place)
    else:
        _sift_up(open_list.entries, open_list.overflow, header.overflowed, index)
        header.overflowed += 1


@subkernel
def pop(open_list: OpenList) -> Record:
    """Remove an entry of the lowest bucket. It may be read until the next push. There must be one."""
    header = open_list.header[0]
    if header.size == header.overflowed:
        _refill(open_list)
    bucket = np.uint64(header.lowest)
    while open_list.heads[bucket] == NO_ENTRY:
        bucket += np.uint64(1)
        header.lowest = bucket
    index = open_list.heads[bucket]
    entry = at(open_list.entries, index)
    open_list.heads[bucket] = entry.next
    entry.next, header.free = header.free, index
    header.size -= 1
    return entry


@subkernel
def _add_to_bucket(open_list: OpenList, index: int, place: float) -> None:
    header = open_list.header[0]
    bucket = max(int(place), header.lowest)
    header.highest = max(header.highest, bucket)
    at(open_list.entries, index).next = at(open_list.heads, bucket)
    open_list.heads[np.uint64(bucket)] = index


@subroutine
def _sift_up(entries: Annotated[Records, ENTRY], heap: Ints, hole: int, index: int) -> None:
    while hole > 0 and entries[heap[(hole - 1) >> 1]].key > entries[index].key:
        heap[hole] = heap[(hole - 1) >> 1]
        hole = (hole - 1) >> 1
    heap[hole] = index


@subroutine
def _refill(open_list: OpenList) -> None:
    """Lay the empty buckets out afresh from the least key, and move into them all that fits."""
    header, entries, heap = open_list.header[0], open_list.entries, open_list.overflow
    header.base, header.lowest, header.highest = entries[heap[0]].key, 0, 0
    while header.overflowed:
        place = (entries[heap[0]].key - header.base) * header.per_width
        if place >= tuning.BUCKETS:
            break
        _add_to_bucket(open_list, heap[0], place)
        header.overflowed -= 1
        hole = 0
        while 2 * hole + 1 < header.overflowed:
            child = 2 * hole + 1
            child += entries[heap[child + 1]].key < entries[heap[child]].key
            heap[hole], hole = heap[child], child
        _sift_up(entries, heap, hole, heap[header.overflowed])
