"""The order in which a submission's requests are served. It takes time in proportion to their number."""

from typing import Annotated

import numpy as np

from navdemo._kernel import Ints, Record, Records, Table, kernel, subkernel
from navdemo.search import tuning

# One row for each request. Where its goal is popular, `sharers` counts the rows from this on that have it.


class RequestRow(Record):
    serial: Annotated[int, "i8"]
    key: Annotated[int, "i4"]
    start: Annotated[int, "i4"]
    goal: Annotated[int, "i4"]
    priority: Annotated[int, "i4"]
    sharers: Annotated[int, "i4"]


def by_priority(requests: Records, distances: Ints | None = None) -> Records:
    """A copy with the highest priority first. Of equals, the shortest `distances` or the first given lead."""
    order = np.arange(len(requests))
    if distances is not None:
        # Long ones stay as given, because a flow field is cheapest to read in no order. Bytes sort quickest.
        order = np.argsort(np.minimum(distances, tuning.SHORT_ORDER).astype(np.uint8), kind="stable")
    priorities = requests["priority"][order]
    if priorities.min() < priorities.max():
        order = order[np.argsort(~priorities, kind="stable")]
    return requests.take(order)


def grouped(requests: Records, popular: int) -> Records:
    """Each moved up to the first with its start and goal, or with its goal if `popular` many have that."""
    groups, sizes, order = np.zeros((3, len(requests)), np.int32)
    _group(
        RequestRow.table(requests),
        popular,
        np.zeros(2 << len(requests).bit_length(), np.int32),
        groups,
        sizes,
        order,
    )
    return requests.take(order)


@kernel
def _group(
    requests: Table[RequestRow], popular: int, table: Ints, groups: Ints, sizes: Ints, order: Ints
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
    for first in groups:
        sizes[first] += 1
    end = 0
    for i in range(len(requests)):
        end += sizes[i]
        table[i] = end
    for i in range(len(requests)):
        group: int = groups[i]
        order[table[group] - sizes[group]] = i
        requests[i].priority = requests[group].priority
        requests[i].sharers = requests[i].sharers * sizes[group]
        sizes[group] -= 1


@subkernel
def _first_alike(requests: Table[RequestRow], row: int, by_start: bool, table: Ints) -> int:
    """Look a row up in a hash table that holds rows plus one, and enter it if it is the first of its kind."""
    goal = requests[row].goal
    start = requests[row].start * by_start
    slot = (goal * 0x3D4D51CB + start * 0x61C88647) >> 12 & len(table) - 1
    while table[slot]:
        other: RequestRow = requests[table[slot] - 1]
        if other.goal == goal and other.start * by_start == start:
            return int(table[slot] - 1)
        slot = slot + 1 & len(table) - 1
    table[slot] = row + 1
    return row
