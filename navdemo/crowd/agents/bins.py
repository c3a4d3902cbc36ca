"""Who is where, by a counting sort: `clear`, `count_in` each one's bin, `sum_up`, and `put_in` that bin."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from navdemo._kernel import Ints, Record, Table, subkernel
from navdemo._kernel.lanes import clamp
from navdemo._kernel.vectors import Vector
from navdemo.crowd.agents import tuning
from navdemo.crowd.agents.fields import ShortVector, Single

_LEAST_BINS = 4096
_FARTHEST_LINE = 2.0**40  # Processors differ in what they make of a number too large for an integer.


class Binned(Record):
    position: ShortVector
    radius: Single
    slot: Annotated[int, "i4"]


class Bins(NamedTuple):
    """Squares that wrap round both ways, so that their number follows the crowd and not the map."""

    columns: int  # A power of two, like the number of bins.
    mask: int  # One less than that number.
    starts: Ints  # Bin b holds members[starts[b]:starts[b + 1]].
    members: Table[Binned]


def new_bins(capacity: int) -> Bins:
    power = (max(capacity, _LEAST_BINS) - 1).bit_length()
    starts = np.zeros((1 << power) + 2, np.int32)
    return Bins(1 << (power + 1) // 2, (1 << power) - 1, starts, Binned.zeros(capacity))


@subkernel
def line_at(tiles: float) -> int:
    """The column or row of bins at a coordinate, before it wraps round."""
    return math.floor(clamp(tiles / tuning.BIN, -_FARTHEST_LINE, _FARTHEST_LINE))


@subkernel
def bin_at(bins: Bins, point: Vector) -> int:
    return (line_at(point.imag) * bins.columns + line_at(point.real)) & bins.mask


@subkernel
def clear(bins: Bins) -> None:
    for i in range(len(bins.starts)):
        bins.starts[i] = 0


@subkernel
def count_in(bins: Bins, home: int) -> None:
    bins.starts[home + 2] += 1


@subkernel
def sum_up(bins: Bins) -> None:
    total = 0
    for i in range(len(bins.starts)):
        total += bins.starts[i]
        bins.starts[i] = total


@subkernel
def put_in(bins: Bins, home: int, slot: int, position: Vector, radius: float) -> None:
    member: Binned = bins.members[bins.starts[home + 1]]
    member.position = position
    member.radius = radius
    member.slot = slot
    bins.starts[home + 1] += 1
