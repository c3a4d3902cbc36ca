"""Splitting a kernel's slots between threads. Kernels release the GIL."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

from navdemo import _checks
from navdemo._kernel import Ints
from navdemo.crowd import tuning
from navdemo.crowd.arrays import Agents
from navdemo.crowd.step import new_scratch

_MOST_THREADS = 64
_T = TypeVar("_T")


class Workers:
    """The calling thread is one of the `threads`. The others start when a crowd is first large enough."""

    def __init__(self, threads: int) -> None:
        count = _checks.integer(threads, "threads", least=1, most=_MOST_THREADS)
        self._scratch = [new_scratch() for _ in range(count)]
        self._pool = ThreadPoolExecutor(max(count - 1, 1), "navdemo")

    def run(self, stage: Callable[..., _T], agents: Agents, slots: Ints, *arguments: Any) -> list[_T]:
        """What `stage(agents, slots, scratch, *arguments)` returns for each part of the slots."""
        parts = min(len(self._scratch), len(slots) // tuning.LEAST_PER_THREAD)
        if parts < 2:
            return [stage(agents, slots, self._scratch[0], *arguments)]
        ends = [len(slots) * part // parts for part in range(parts + 1)]
        calls = [(agents, slots[ends[i] : ends[i + 1]], self._scratch[i], *arguments) for i in range(parts)]
        others = [self._pool.submit(stage, *call) for call in calls[1:]]
        try:
            return [stage(*calls[0]), *(other.result() for other in others)]
        except BaseException:  # Even an interrupt must leave no thread writing to the crowd.
            wait(others)
            raise

    def close(self) -> None:
        self._pool.shutdown()
