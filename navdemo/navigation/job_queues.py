"""The heaps in which jobs wait."""

import heapq
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from navdemo._archive import Archive
from navdemo.navigation.jobs import Job
from navdemo.navigation.pathfinder import Pathfinder


class Trial(NamedTuple):
    """A new order's claim to a trial. The least goes first: the newest, and of those the shortest."""

    minus_priority: int
    failures: int
    minus_arrived: int
    distance: float
    place: int
    job: Job


class JobQueue(dict[Pathfinder, list[Any]]):
    """A heap for each profile, so that one whose tables are not ready is passed over at no cost."""

    def push(self, entry: tuple[Any, ...]) -> None:
        heapq.heappush(self.setdefault(entry[-1].pathfinder, []), entry)

    def heaps(self, is_ready: Callable[[Pathfinder], bool]) -> list[list[Any]]:
        return [heap for pathfinder, heap in self.items() if heap and is_ready(pathfinder)]

    def waiting(self) -> list[Pathfinder]:
        return [pathfinder for pathfinder, heap in self.items() if heap]

    def serialize_heaps(
        self, archive: Archive, pathfinders: list[Pathfinder]
    ) -> Iterator[tuple[Pathfinder, list[Any]]]:
        """Yields each, for its entries to be serialized."""
        for each in archive.each(self):
            pathfinder = archive.choice(each, pathfinders)
            yield pathfinder, self.setdefault(pathfinder, [])


class Track:
    """Jobs that take turns in one workspace. Each stays in `queue` until it is found to be unwanted."""

    def __init__(self) -> None:
        self.queue = JobQueue()  # Of (rank, place, job).
        self.paused: Job | None = None  # The job whose search is in the workspace. It goes first.
