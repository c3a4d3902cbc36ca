"""Processor instructions that Python has no spelling for. The bodies here say what each one computes."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from navdemo._compiler.registry import LANES as LANES
from navdemo._kernel import Record, intrinsic

Shorts: TypeAlias = NDArray[np.uint16]


@intrinsic
def lowest_bit(bits: int) -> int:
    """The position of the lowest set bit. `bits` must not be 0."""
    return int(bits & -bits).bit_length() - 1


@intrinsic
def widest_gap(values: Shorts, first: int, second: int, count: int) -> int:
    """The greatest difference between two runs of values. It reads `LANES` of each, whatever the count."""
    return max((abs(values.item(first + i) - values.item(second + i)) for i in range(count)), default=0)


@intrinsic
def narrow_gaps(values: Shorts, source: int, target: int, count: int, gap: int) -> bool:
    """Lower one run of values to at most `gap` above another, and say if any fell. It touches `LANES` too."""
    limits = values[source : source + count].astype(int) + gap
    run = values[target : target + count]
    has_fallen = bool((run > limits).any())
    run[:] = np.minimum(run, limits)
    return has_fallen


@intrinsic
def prefetch(array: NDArray[Any], index: int) -> None:
    """Begin loading an element, so that several waits for memory overlap."""


@intrinsic
def prefetch_record(record: Record) -> None:
    """Likewise."""


# signed(value): an unsigned integer as a plain one. numba makes a float of any mix of the two.
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]
