"""The open list: buckets of nearly equal keys, so that a push and a pop each take constant time.

Entries leave the lowest bucket newest first, so one may come out up to a bucket's width too early. Searches
stay exact by expanding a node again if it is reached more cheaply. Keys beyond the last bucket wait in a
binary heap, which keeps any range of costs at O(log n).
"""

from typing import Annotated, NamedTuple

import numpy as np

from navdemo._archive import ANY, SIZE, Archive, Range, below
from navdemo._kernel import Ints, Record, Table, kernel, subkernel, subroutine
from navdemo.grid.pages import untouched_zeros
from navdemo.search import tuning

NO_ENTRY = -1
_EMPTY_BUCKETS = np.full(tuning.BUCKETS, NO_ENTRY, np.int32)


class Entry(Record):
    key: float
    cost: float
    node: Annotated[int, "i4"]
    next: Annotated[int, "i4"]


class Header(Record):
    base: float  # The least key of bucket 0.
    width: float
    per_width: float
    lowest: Annotated[int, "i8"]  # All buckets outside lowest to highest are empty.
    highest: Annotated[int, "i8"]
    size: Annotated[int, "i8"]
    used: Annotated[int, "i8"]  # Entries from here on have never been handed out.
    free: Annotated[int, "i8"]  # The head of the list of those handed back.
    overflowed: Annotated[int, "i8"]


class OpenList(NamedTuple):
    """The arrays of one open list."""

    header: Table[Header]  # One record.
    heads: Ints  # The newest entry of each bucket.
    entries: Table[Entry]
    overflow: Ints  # A binary heap of entries.


def new_open_list() -> OpenList:
    """An empty open list."""
    return OpenList(
        Header.zeros(1),
        _EMPTY_BUCKETS.copy(),
        Entry.zeros(tuning.OPEN_LIST_CAPACITY),
        np.zeros(tuning.OPEN_LIST_CAPACITY, np.int32),
    )


def doubled(open_list: OpenList) -> OpenList:
    """The same open list with room for twice the entries."""
    entries = np.tile(open_list.entries, 2)
    overflow = np.tile(open_list.overflow, 2)
    return open_list._replace(entries=Entry.table(entries), overflow=overflow)


def serialize_entries(archive: Archive, open_list: OpenList, node_count: int) -> Ints:
    """They are stored in the order in which they would leave, and linked anew. Returns their nodes."""
    header = open_list.header
    buckets = below(tuning.BUCKETS)
    layout = {"base": ANY, "width per_width": Range(1e-18, 1e18), "lowest highest": buckets}
    archive.fill(header, {**layout, "size overflowed": Range(0, len(open_list.entries)), "used free": None})
    size = header["size"].item()
    overflowed = header["overflowed"].item()
    archive.require(overflowed <= size, "an open list of the wrong size")
    order = np.zeros(size, np.int32)
    places = np.zeros(size - overflowed, np.int32)
    if not archive.is_loading:
        _list_entries(open_list, order, places)
    archive.fill(
        entries := open_list.entries[order], {"key cost": SIZE, "node": below(node_count), "next": None}
    )
    archive.fill(places, Range(header["lowest"].item(), header["highest"].item()))
    if archive.is_loading:
        archive.require((np.diff(places) >= 0).all(), "buckets out of order")
        used, firsts, counts = np.unique(places, return_index=True, return_counts=True)
        entries["next"] = np.arange(1, size + 1)
        open_list.heads[used] = firsts
        entries["next"][firsts + counts - 1] = NO_ENTRY
        header["used"] = size
        header["free"] = NO_ENTRY
        open_list.entries[:size] = entries
        open_list.overflow[:overflowed] = np.arange(len(places), size)
    return entries["node"]


def with_room(open_list: OpenList, capacity: int) -> OpenList:
    """It must be empty, or about to be cleared."""
    entries = untouched_zeros(capacity, Entry.dtype)
    overflow = untouched_zeros(capacity, np.int32)
    return open_list._replace(entries=Entry.table(entries), overflow=overflow)


@kernel
def _list_entries(open_list: OpenList, order: Ints, buckets: Ints) -> None:
    header = open_list.header[0]
    count = 0
    for bucket in range(header.lowest, header.highest + 1):
        index: int = open_list.heads[bucket]
        while index != NO_ENTRY:
            order[count] = index
            buckets[count] = bucket
            count += 1
            index = open_list.entries[index].next
    for i in range(header.overflowed):
        order[count + i] = open_list.overflow[i]


@subkernel
def clear(open_list: OpenList, width: float) -> None:
    """Empty the open list. It has no buckets until the first pop lays them out from the least key."""
    header = open_list.header[0]
    for bucket in range(header.lowest, header.highest + 1):
        open_list.heads[bucket] = NO_ENTRY
    header.base = -np.inf
    header.width = width
    header.per_width = 1 / width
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
        header.free = open_list.entries[index].next
    header.size += 1
    entry = open_list.entries[index]
    entry.node = node
    entry.cost = cost
    entry.key = key
    place = (key - header.base) * header.per_width
    if place < tuning.BUCKETS:
        _add_to_bucket(open_list, index, place)
    else:
        _sift_up(open_list.entries, open_list.overflow, header.overflowed, index)
        header.overflowed += 1


@subkernel
def pop(open_list: OpenList) -> Entry:
    """Remove an entry of the lowest bucket. It may be read until the next push. There must be one."""
    header = open_list.header[0]
    if header.size == header.overflowed:
        _refill(open_list)
    bucket = header.lowest
    while open_list.heads[bucket] == NO_ENTRY:
        bucket += 1
        header.lowest = bucket
    index: int = open_list.heads[bucket]
    entry = open_list.entries[index]
    open_list.heads[bucket] = entry.next
    entry.next = header.free
    header.free = index
    header.size -= 1
    return entry


@subkernel
def _add_to_bucket(open_list: OpenList, index: int, place: float) -> None:
    header = open_list.header[0]
    bucket = max(int(place), header.lowest)
    header.highest = max(header.highest, bucket)
    open_list.entries[index].next = open_list.heads[bucket]
    open_list.heads[bucket] = index


@subkernel
def _key_of(entries: Table[Entry], index: int) -> float:
    return entries[index].key


@subroutine
def _sift_up(entries: Table[Entry], heap: Ints, hole: int, index: int) -> None:
    while hole > 0 and _key_of(entries, heap[(hole - 1) >> 1]) > entries[index].key:
        heap[hole] = heap[(hole - 1) >> 1]
        hole = (hole - 1) >> 1
    heap[hole] = index


@subroutine
def _refill(open_list: OpenList) -> None:
    """Lay the empty buckets out afresh from the least key, and move into them all that fits."""
    header = open_list.header[0]
    entries = open_list.entries
    heap = open_list.overflow
    header.base = _key_of(entries, heap[0])
    header.lowest = 0
    header.highest = 0
    while header.overflowed:
        place = (_key_of(entries, heap[0]) - header.base) * header.per_width
        if place >= tuning.BUCKETS:
            break
        _add_to_bucket(open_list, heap[0], place)
        header.overflowed -= 1
        hole = 0
        while 2 * hole + 1 < header.overflowed:
            child = 2 * hole + 1
            child += _key_of(entries, heap[child + 1]) < _key_of(entries, heap[child])
            heap[hole] = heap[child]
            hole = child
        _sift_up(entries, heap, hole, heap[header.overflowed])
