"""The queue: which job runs next, and what an edit does to a job that is paused."""

import heapq
import itertools
import math
from collections.abc import Callable
from typing import Protocol

from navdemo.grid.moves import MoveTable
from navdemo.navigation.queries import Query, Route, Stats
from navdemo.navigation.router import Router, Workbench
from navdemo.search.work import Work

_MOST_RESTARTS = 2
# A priority is a head start in the queue. It grows with the priority but stays under this many updates, so
# a request that has waited twice as long goes before any newcomer.
_LONGEST_LEAD = 60
_HALF_LEAD_PRIORITY = 4

_SKIP_NS, _JOB_NS, _ASK_NS = 1_500, 2_000, 16_000


class Job:
    """Something that waits its turn."""

    can_stand_aside = False  # True if, while paused, it needs nothing that another job would overwrite.
    work: Work[None] | None = None

    def is_wanted(self) -> bool:
        """Whether anyone still waits for it."""
        raise NotImplementedError

    def run(self) -> Work[None]:
        """Do it, and deliver."""
        raise NotImplementedError

    def abandon(self) -> None:
        """Called instead of the rest of `run` when nobody waits any more."""


class Waiter(Protocol):
    """Someone who waits for one route."""

    def is_waiting(self) -> bool: ...

    def receive(self, route: Route, stale: bool) -> None: ...


class Scheduler:
    """Runs jobs, one at a time, in order of rank: the update in which they came, less their head start."""

    def __init__(self, bench: Workbench, stats: Stats) -> None:
        self.bench, self._stats = bench, stats
        self.now = 0  # Updates so far.
        self.asks: dict[tuple[Router, int, Query], Ask] = {}
        self._queue: list[tuple[float, int, Job]] = []
        self._active: tuple[float, int, Job] | None = None
        self._arrivals = itertools.count()

    def rank_for(self, priority: int, arrived: int) -> float:
        """The rank of something of `priority` that came in update `arrived`. Low ranks go first."""
        return arrived - _LONGEST_LEAD * priority / (abs(priority) + _HALF_LEAD_PRIORITY)

    def add(self, job: Job, rank: float, place: int | None = None) -> int:
        """Queue a job. Equal ranks go by `place`, which is last unless an earlier result is passed back."""
        place = next(self._arrivals) if place is None else place
        heapq.heappush(self._queue, (rank, place, job))
        return place

    def ask(self, router: Router, start: int, query: Query, waiter: Waiter, priority: int) -> None:
        """Queue one question. Those who ask the same thing share a search, at the best rank among them."""
        router.count_askers(query, 1)
        ask, rank = self.join(router, start, query, waiter), self.rank_for(priority, self.now)
        if rank < ask.rank:
            ask.rank = rank
            self.add(ask, rank)

    def join(self, router: Router, start: int, query: Query, waiter: Waiter) -> "Ask":
        """Add a waiter to the pending `Ask` for a question, or to a new one that is not queued."""
        ask = self.asks.get((router, start, query))
        if ask is None:
            ask = self.asks[router, start, query] = Ask(self, router, start, query)
        ask.waiters.append(waiter)
        return ask

    def run_next(self, job: Job) -> None:
        """Let `job` follow the one that is running, ahead of the queue."""
        self.add(job, -math.inf)

    def serve(self, most_searches: int) -> bool:
        """Run jobs until the meter is empty or `most_searches` have begun. Returns whether none is paused."""
        self.now += 1
        meter, last_search = self.bench.meter, self._stats.searches + most_searches
        if self._active and self._active[2].can_stand_aside:
            heapq.heappush(self._queue, self._active)
            self._active = None
        while meter.left > 0 and (self._active or (self._queue and self._stats.searches < last_search)):
            self._active = self._active or heapq.heappop(self._queue)
            job = self._active[2]
            if job.is_wanted():
                meter.left -= _JOB_NS
                job.work = job.work or job.run()
                if not next(job.work, True):
                    return False
            else:
                meter.left -= _SKIP_NS
                job.abandon()
            job.work = self._active = None
        return self._active is None


class Ask(Job):
    """One question, and all who wait for its answer."""

    def __init__(self, scheduler: Scheduler, router: Router, start: int, query: Query) -> None:
        self.waiters: list[Waiter] = []
        self.rank = math.inf
        self._scheduler, self._question = scheduler, (router, start, query)

    def is_wanted(self) -> bool:
        return any(waiter.is_waiting() for waiter in self.waiters)

    def run(self) -> Work[None]:
        return persevere(self._question[0].table, self._attempt)

    def abandon(self) -> None:
        if self.waiters:  # It may be in the queue twice, and the question asked anew since.
            self.waiters = []
            del self._scheduler.asks[self._question]

    def _attempt(self) -> Work[None]:
        router, start, query = self._question
        version, bench = router.table.version, self._scheduler.bench
        route = yield from router.answer(start, query, bench)
        bench.meter.left -= _ASK_NS
        for waiter in self.waiters:
            if waiter.is_waiting():
                waiter.receive(route, router.table.version != version)
        self.abandon()


def persevere(table: MoveTable, attempt: Callable[[], Work[None]]) -> Work[None]:
    """Run `attempt`, afresh if the map changes while it is paused. The last try runs on regardless."""
    for restarts in range(_MOST_RESTARTS + 1):
        version = table.version
        for _ in attempt():
            yield
            if table.version != version and restarts < _MOST_RESTARTS:
                break
        else:
            return
