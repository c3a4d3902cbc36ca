"""The queue: which job runs next, and what an edit does to a job that is paused."""

import heapq
import itertools
import math
from typing import Protocol

from navdemo.navigation.queries import Query, Route, Stats
from navdemo.navigation.router import Router, Workbench
from navdemo.search.work import Work

_MOST_RESTARTS = 2
# A priority is a head start in the queue. It grows with the priority but stays under this many updates, so
# a request that has waited twice as long goes before any newcomer.
_LONGEST_LEAD = 60
_HALF_LEAD_PRIORITY = 4

_SKIP_NS, _JOB_NS = 1_500, 4_000
ANSWER_NS = 16_000  # Python's share of one question, with caches as cold as a game's frame leaves them.


class Job:
    """Something that waits its turn."""

    rank, place = math.inf, -1
    can_stand_aside = False  # True if, while paused, it needs nothing that another job would overwrite.

    def is_wanted(self) -> bool:
        """Whether anyone still waits for it."""
        raise NotImplementedError

    def advance(self) -> "Job | None":
        """Work until done or the meter is empty. Returns the job that must go on next, if any."""
        raise NotImplementedError

    def abandon(self) -> None:
        """Called instead of `advance` when nobody waits any more."""


class Search(Job):
    """A job that starts afresh if the map changes while it is paused. Its last try runs on regardless."""

    def __init__(self, router: Router) -> None:
        self._table = router.table
        self._version, self._restarts = router.table.version, 0
        self._work: Work[None] | None = None

    def advance(self) -> Job | None:
        is_outrun = self._is_stale() and self._restarts < _MOST_RESTARTS
        if self._work is None or is_outrun:
            self._restarts += self._work is not None
            self._version, self._work = self._table.version, self._attempt()
        return None if next(self._work, True) else self

    def _attempt(self) -> Work[None]:
        """Find the answer and deliver it."""
        raise NotImplementedError

    def _is_stale(self) -> bool:
        return self._table.version != self._version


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
        self._paused: Job | None = None
        self._places = itertools.count()

    def add(self, job: Job, priority: int, arrived: int) -> None:
        """Queue a job that came in update `arrived`. Among equal ranks it keeps the place it first had."""
        job.rank = _rank_for(priority, arrived)
        if job.place < 0:
            job.place = next(self._places)
        heapq.heappush(self._queue, (job.rank, job.place, job))

    def ask(self, router: Router, start: int, query: Query, waiter: Waiter, priority: int) -> None:
        """Queue one question. Those who ask the same thing share a search, at the best rank among them."""
        router.count_asker(query)
        ask = self.asks.get((router, start, query)) or Ask(self, router, start, query)
        ask.waiters.append(waiter)
        if _rank_for(priority, self.now) < ask.rank:
            self.add(ask, priority, self.now)

    def serve(self, most_searches: int) -> bool:
        """Run jobs until the meter is empty or `most_searches` have begun. Returns whether none is paused."""
        self.now += 1
        meter, last_search = self.bench.meter, self._stats.searches + most_searches
        job = self._paused
        if job and job.can_stand_aside:
            heapq.heappush(self._queue, (job.rank, job.place, job))
            job = None
        while meter.left > 0 and (job or (self._queue and self._stats.searches < last_search)):
            turn = job or heapq.heappop(self._queue)[2]
            if turn.is_wanted():
                meter.left -= _JOB_NS
                job = turn.advance()
            else:
                meter.left -= _SKIP_NS
                turn.abandon()
                job = None
        self._paused = job
        return job is None


def _rank_for(priority: int, arrived: int) -> float:
    return arrived - _LONGEST_LEAD * priority / (abs(priority) + _HALF_LEAD_PRIORITY)


class Ask(Search):
    """One question and all who wait for its answer. `begun` is its work so far, if there has been any."""

    def __init__(
        self, scheduler: Scheduler, router: Router, start: int, query: Query, begun: Work[Route] | None = None
    ) -> None:
        super().__init__(router)
        self.waiters: list[Waiter] = []
        self._scheduler, self._question = scheduler, (router, start, query)
        scheduler.asks[self._question] = self
        if begun:
            self._work = self._attempt(begun)

    def is_wanted(self) -> bool:
        return any(waiter.is_waiting() for waiter in self.waiters)

    def abandon(self) -> None:
        if self.waiters:  # It may be in the queue twice, and the question asked anew since.
            self.waiters = []
            del self._scheduler.asks[self._question]

    def _attempt(self, begun: Work[Route] | None = None) -> Work[None]:
        (router, start, query), bench = self._question, self._scheduler.bench
        answer = begun or router.answer(start, query, bench)
        route = answer if isinstance(answer, Route) else (yield from answer)
        bench.meter.left -= ANSWER_NS
        for waiter in self.waiters:
            if waiter.is_waiting():
                waiter.receive(route, self._is_stale())
        self.abandon()
