"""The queue: which job runs next, and what an edit does to a job that is paused."""

import heapq
import itertools
import math
from typing import Protocol

from navdemo.navigation.pathfinder import Pathfinder, QueryContext
from navdemo.navigation.queries import PathResult, Query, Stats
from navdemo.search import prices, tuning
from navdemo.search.work import Work


class Job:
    """Something that waits its turn."""

    rank, place = math.inf, -1
    is_preemptible = False  # True if, while paused, it needs nothing that another job would overwrite.

    def is_wanted(self) -> bool:
        """Whether anyone still waits for it."""
        raise NotImplementedError

    def advance(self) -> "Job | None":
        """Work until done or the meter is empty. Returns the job that must go on next, if any."""
        raise NotImplementedError

    def abandon(self) -> None:
        """Called instead of `advance` when nobody waits any more."""


class RestartableJob(Job):
    """A job that starts afresh if the map changes while it is paused. Its last try runs on regardless."""

    def __init__(self, pathfinder: Pathfinder) -> None:
        self._table = pathfinder.table
        self._version, self._restarts = pathfinder.table.version, 0
        self._work: Work[None] | None = None

    def advance(self) -> Job | None:
        is_outrun = self._is_stale() and self._restarts < tuning.MOST_RESTARTS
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
    """Someone who waits for one path."""

    def is_waiting(self) -> bool: ...

    def receive(self, result: PathResult, stale: bool) -> None: ...


class Scheduler:
    """Runs jobs, one at a time, in order of rank: the update in which they came, less their head start."""

    def __init__(self, context: QueryContext, stats: Stats) -> None:
        self.context, self._stats = context, stats
        self.now = 0  # Updates so far.
        self.search_jobs: dict[tuple[Pathfinder, int, Query], SearchJob] = {}
        self._queue: list[tuple[float, int, Job]] = []
        self._paused: Job | None = None
        self._places = itertools.count()

    def add(self, job: Job, priority: int, arrived: int) -> None:
        """Queue a job that came in update `arrived`. Among equal ranks it keeps the place it first had."""
        job.rank = _rank_for(priority, arrived)
        if job.place < 0:
            job.place = next(self._places)
        heapq.heappush(self._queue, (job.rank, job.place, job))

    def submit(self, pathfinder: Pathfinder, start: int, query: Query, waiter: Waiter, priority: int) -> None:
        """Queue one query. Those who ask the same thing share a search, at the best rank among them."""
        pathfinder.count_request(query)
        job = self.search_jobs.get((pathfinder, start, query)) or SearchJob(self, pathfinder, start, query)
        job.waiters.append(waiter)
        if _rank_for(priority, self.now) < job.rank:
            self.add(job, priority, self.now)

    def serve(self, most_searches: int) -> bool:
        """Run jobs until the meter is empty or `most_searches` have begun. Returns whether none is paused."""
        self.now += 1
        meter, last_search = self.context.meter, self._stats.searches + most_searches
        job = self._paused
        if job and job.is_preemptible:
            heapq.heappush(self._queue, (job.rank, job.place, job))
            job = None
        while meter.left > 0 and (job or (self._queue and self._stats.searches < last_search)):
            turn = job or heapq.heappop(self._queue)[2]
            if turn.is_wanted():
                meter.left -= prices.RUN_JOB_NS
                job = turn.advance()
            else:
                meter.left -= prices.SKIP_JOB_NS
                turn.abandon()
                job = None
        self._paused = job
        return job is None


def _rank_for(priority: int, arrived: int) -> float:
    return arrived - tuning.LONGEST_LEAD * priority / (abs(priority) + tuning.HALF_LEAD_PRIORITY)


class SearchJob(RestartableJob):
    """One query and all who wait for its answer. `begun` is its work so far, if there has been any."""

    def __init__(
        self,
        scheduler: Scheduler,
        pathfinder: Pathfinder,
        start: int,
        query: Query,
        begun: Work[PathResult] | None = None,
    ) -> None:
        super().__init__(pathfinder)
        self.waiters: list[Waiter] = []
        self._scheduler, self._key = scheduler, (pathfinder, start, query)
        scheduler.search_jobs[self._key] = self
        if begun:
            self._work = self._attempt(begun)

    def is_wanted(self) -> bool:
        return any(waiter.is_waiting() for waiter in self.waiters)

    def abandon(self) -> None:
        if self.waiters:  # It may be in the queue twice, and the query asked anew since.
            self.waiters = []
            del self._scheduler.search_jobs[self._key]

    def _attempt(self, begun: Work[PathResult] | None = None) -> Work[None]:
        (pathfinder, start, query), context = self._key, self._scheduler.context
        answer = begun or pathfinder.answer(start, query, context)
        result = answer if isinstance(answer, PathResult) else (yield from answer)
        context.meter.left -= prices.ANSWER_NS
        for waiter in self.waiters:
            if waiter.is_waiting():
                waiter.receive(result, self._is_stale())
        self.abandon()
