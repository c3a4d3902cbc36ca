"""Counted work. Budgets are in nominal nanoseconds, never clock time, so that every run is the same."""

from collections.abc import Generator
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from navdemo.search import prices

_Result = TypeVar("_Result")

# A computation that yields whenever its meter is empty, and returns its result in the end.
Work: TypeAlias = Generator[None, None, _Result]

UNLIMITED = 1 << 60


class Meter:
    """The nominal nanoseconds that may still be spent. Work takes from `left`, and may overdraw a little."""

    __slots__ = ("left",)

    def __init__(self, left: int = UNLIMITED) -> None:
        self.left = left

    def pause(self) -> Work[None]:
        """Wait until there is something to spend."""
        while self.left <= 0:
            yield


def claim_memory(array: NDArray[Any], meter: Meter) -> Work[None]:
    """Zero a new array in slices. The system hands out memory on first touch, which would stall a frame."""
    memory, first = array.view(np.uint8), 0
    while first < len(memory):
        yield from meter.pause()
        last = min(first + meter.left // prices.FRESH_BYTE_NS + 4096, len(memory))
        memory[first:last] = 0
        meter.left -= (last - first) * prices.FRESH_BYTE_NS + prices.NUMPY_NS
        first = last


def finish(work: Work[_Result]) -> _Result:
    """Run `work`, whose meter is unlimited, to its end."""
    while True:
        try:
            next(work)
        except StopIteration as end:
            result: _Result = end.value
            return result
