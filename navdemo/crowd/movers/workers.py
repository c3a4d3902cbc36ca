"""Splitting a kernel's slots between threads. Kernels release the GIL."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

from navdemo import _checks
from navdemo._kernel import Ints

_MOST_THREADS = 64
_T = TypeVar("_T")

LEAST_PER_THREAD = 1000  # Agents. Waking a thread for fewer takes longer than it saves.


class Workers:
    """The calling thread is one of the `threads`. The others start when a crowd is first large enough."""

    def __init__(self, threads: int) -> None:
        self._count = _checks.integer(threads, "threads", least=1, most=_MOST_THREADS)
        self._pool = ThreadPoolExecutor(max(self._count - 1, 1), "navdemo")

    def run(
        self,
        stage: Callable[..., _T],
        slots: Ints,
        *arguments: Any,
        scratch: Callable[[int], Any] | None = None,
    ) -> list[_T]:
        """What `stage(slots, *arguments)` returns for each part of the slots.

        With `scratch`, what that gives for the number of a thread is its last argument.
        """
        parts = min(self._count, len(slots) // LEAST_PER_THREAD)
        if parts < 2:
            return [stage(slots, *arguments, scratch(0)) if scratch else stage(slots, *arguments)]
        ends = [len(slots) * part // parts for part in range(parts + 1)]
        calls = [
            (slots[ends[i] : ends[i + 1]], *arguments, *([scratch(i)] if scratch else []))
            for i in range(parts)
        ]
        others = [self._pool.submit(stage, *call) for call in calls[1:]]
        try:
            return [stage(*calls[0]), *(other.result() for other in others)]
        except BaseException:  # Even an interrupt must leave no thread writing to the crowd.
            wait(others)
            raise

    def close(self) -> None:
        self._pool.shutdown()
