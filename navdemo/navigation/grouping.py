"""The order in which a submission's requests are served. It takes time in proportion to their number."""

from typing import Annotated

import numpy as np

from navdemo._kernel import Ints, Records, kernel, subkernel
from navdemo.search import tuning

# One row for each request. Where its goal is popular, `sharers` counts the rows from this on that have it.
REQUEST = np.dtype(
    [("serial", "i8"), ("key", "i4"), ("start", "i4"), ("goal", "i4"), ("priority", "i4"), ("sharers", "i4")],
    align=True,
)


def by_priority(requests: Records, spans: Ints | None = None) -> Records:
    """A copy with the highest priority first. Of equals, the shortest `spans` or the first given lead."""
    order = np.arange(len(requests))
    if spans is not None:
        # Long ones stay as given, because a flow field is cheapest to read in no order. Bytes sort quickest.
        order = np.argsort(np.minimum(spans, tuning.SHORT_ORDER).astype(np.uint8), kind="stable")
    priorities = requests["priority"][order]
    if priorities.min() < priorities.max():
        order = order[np.argsort(~priorities, kind="stable")]
    return requests.take(order)


def grouped(requests: Records, popular: int) -> Records:
    """Each moved up to the first with its start and goal, or with its goal if `popular` many have that."""
    groups, sizes, order = np.zeros((3, len(requests)), np.int32)
    _group(requests, popular, np.zeros(2 << len(requests).bit_length(), np.int32), groups, sizes, order)
    return requests.take(order)


@kernel
def _group(
    requests: Annotated[Records, REQUEST], popular: int, table: Ints, groups: Ints, sizes: Ints, order: Ints
) -> None:
    """Write `order` and `sharers`. A group takes its name and priority from its first row. The rest are 0."""
    for i in range(len(requests)):
        groups[i] = _first_alike(requests, i, False, table)
        sizes[groups[i]] += 1
    table[:] = 0
    for i in range(len(requests)):
        is_popular = sizes[groups[i]] >= popular
        requests[i].sharers = is_popular
        if not is_popular:
            groups[i] = _first_alike(requests, i, True, table)
    sizes[:] = 0
    for group in groups:
        sizes[group] += 1
    end = 0
    for i in range(len(requests)):
        end += sizes[i]
        table[i] = end
    for i in range(len(requests)):
        group = groups[i]
        order[table[group] - sizes[group]] = i
        requests[i].priority = requests[group].priority
        requests[i].sharers = requests[i].sharers * sizes[group]
        sizes[group] -= 1


@subkernel
def _first_alike(requests: Annotated[Records, REQUEST], row: int, by_start: bool, table: Ints) -> int:
    """Look a row up in a hash table that holds rows plus one, and enter it if it is the first of its kind."""
    goal, start = requests[row].goal, requests[row].start * by_start
    slot = (goal * 0x3D4D51CB + start * 0x61C88647) >> 12 & len(table) - 1
    while table[slot]:
        other = requests[table[slot] - 1]
        if other.goal == goal and other.start * by_start == start:
            return int(table[slot] - 1)
        slot = slot + 1 & len(table) - 1
    table[slot] = row + 1
    return row
