"""Splitting a kernel's slots between threads. Kernels release the GIL."""

from collections.abc import Callable, Mapping
from typing import Any

from navdemo import _checks
from navdemo._kernel import Ints

_MOST_THREADS = 64

LEAST_PER_THREAD = 1000  # Agents. Waking a thread for fewer takes longer than it saves.


class Workers:
    """The calling thread is one of the `threads`. The others start when a crowd is first large enough."""

    def __init__(self, threads: int) -> None:
        self._count = _checks.integer(threads, "threads", least=1, most=_MOST_THREADS)
        self._pool: Any = None
        if self._count > 1:
            from concurrent.futures import ThreadPoolExecutor  # Importing it takes as long as `install` does.

            self._pool = ThreadPoolExecutor(self._count - 1, "navdemo")

    def run(
        self,
        stage: Callable[..., float | None],
        slots: Ints,
        arguments: tuple[Any, ...],
        scratch: Mapping[int, Any] | None = None,
    ) -> float:
        """Call `stage(slots, *arguments)` for each part of the slots. Returns the most that any did, or 0.

        With `scratch`, what that has for the number of a thread is its last argument.
        """
        if self._count == 1 or (parts := min(self._count, len(slots) // LEAST_PER_THREAD)) < 2:
            return (
                stage(slots, *arguments) if scratch is None else stage(slots, *arguments, scratch[0])
            ) or 0.0
        ends = [len(slots) * part // parts for part in range(parts + 1)]
        calls = [
            (slots[ends[i] : ends[i + 1]], *arguments, *([] if scratch is None else [scratch[i]]))
            for i in range(parts)
        ]
        others = [self._pool.submit(stage, *call) for call in calls[1:]]
        try:
            return max(each or 0.0 for each in [stage(*calls[0]), *(other.result() for other in others)])
        except BaseException:  # Even an interrupt must leave no thread writing to the crowd.
            for other in others:
                other.exception()
            raise

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()
