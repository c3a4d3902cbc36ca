"""The queue: which job runs next, and what an edit does to a job that is paused."""

import heapq
import math
from typing import Protocol

from navdemo.navigation.context import QueryContext
from navdemo.navigation.path_tasks import PathTask
from navdemo.navigation.pathfinder import Pathfinder
from navdemo.navigation.queries import Goal, Nearest, PathResult, Stats
from navdemo.navigation.sliced_queries import begin_query
from navdemo.search import prices, tuning
from navdemo.search.nearby import NearbySearcher
from navdemo.search.work import BEGIN, DONE, Meter, SlicedTask

_ANSWERING = 1


class Job:
    """Something that waits its turn."""

    rank, place = math.inf, -1
    is_preemptible = False  # True if, while paused, it needs nothing that another job would overwrite.

    def is_wanted(self) -> bool:
        """Whether anyone still waits for it."""
        raise NotImplementedError

    def run(self, meter: Meter) -> "Job | None":
        """Work until done or `meter` is empty. Returns the job that must go on next, if any."""
        raise NotImplementedError

    def abandon(self) -> None:
        """Called instead of `run` when nobody waits any more."""


class RestartableJob(Job, SlicedTask):
    """A job that starts afresh if the map changes while it is paused. Its last try runs on regardless."""

    def __init__(self, pathfinder: Pathfinder) -> None:
        self._pathfinder = pathfinder
        self._version, self._restarts = pathfinder.table.version, 0

    def run(self, meter: Meter) -> Job | None:
        if self.phase != BEGIN and self._is_stale() and self._restarts < tuning.MOST_RESTARTS:
            self.phase, self._restarts = BEGIN, self._restarts + 1
        if self.phase == BEGIN:
            self._version = self._pathfinder.table.version
        return None if self.advance(meter) else self

    def _is_stale(self) -> bool:
        return self._pathfinder.table.version != self._version


class Waiter(Protocol):
    """Someone who waits for one path."""

    def is_waiting(self) -> bool: ...

    def receive(self, result: PathResult, stale: bool) -> None: ...


class Scheduler:
    """Runs jobs, one at a time, in order of rank: the update in which they came, less their head start."""

    def __init__(self, context: QueryContext, stats: Stats) -> None:
        self.context, self._stats = context, stats
        self.now = 0  # Updates so far.
        self.search_jobs: dict[tuple[Pathfinder, int, Goal | Nearest], SearchJob] = {}
        self._queue: list[tuple[float, int, Job]] = []
        self._paused: Job | None = None
        self._next_place = self._last_search = 0
        self.nearby = NearbySearcher()

    @property
    def searches_left(self) -> int:
        """How many more may begin in this update."""
        return self._last_search - self._stats.searches

    def add(self, job: Job, priority: int, arrived: int) -> None:
        """Queue a job that came in update `arrived`. Among equal ranks it keeps the place it first had."""
        job.rank = _rank_for(priority, arrived)
        if job.place < 0:
            job.place, self._next_place = self._next_place, self._next_place + 1
        heapq.heappush(self._queue, (job.rank, job.place, job))

    def submit(
        self, pathfinder: Pathfinder, start: int, query: Goal | Nearest, waiter: Waiter, priority: int
    ) -> None:
        """Queue one query. Those who ask the same thing share a search, at the best rank among them."""
        pathfinder.count_request(query)
        job = self.search_jobs.get((pathfinder, start, query)) or SearchJob(self, pathfinder, start, query)
        job.waiters.append(waiter)
        if _rank_for(priority, self.now) < job.rank:
            self.add(job, priority, self.now)

    def serve(self, most_searches: int) -> bool:
        """Run jobs until the meter is empty or `most_searches` have begun. Returns whether none is paused."""
        self.now += 1
        meter, self._last_search = self.context.meter, self._stats.searches + most_searches
        job, is_first = self._paused, True
        if job and job.is_preemptible:
            heapq.heappush(self._queue, (job.rank, job.place, job))
            job = None
        while meter.left > 0 and (job or (self._queue and self.searches_left > 0)):
            turn = job or heapq.heappop(self._queue)[2]
            if turn.is_wanted():
                meter.left -= prices.RUN_JOB_NS
                job = _run_first(turn, meter) if is_first else turn.run(meter)
                is_first = False
            else:
                meter.left -= prices.SKIP_JOB_NS
                turn.abandon()
                job = None
        self._paused = job
        return job is None


def _run_first(job: Job, meter: Meter) -> Job | None:
    """Checking a large batch can take a whole budget, so the first job may overdraw, or it would starve."""
    overdraft = max(prices.LEAST_TURN_NS - meter.left, 0)
    meter.left += overdraft
    next_job = job.run(meter)
    meter.left -= overdraft
    return next_job


def _rank_for(priority: int, arrived: int) -> float:
    return arrived - tuning.LONGEST_LEAD * priority / (abs(priority) + tuning.HALF_LEAD_PRIORITY)


class SearchJob(RestartableJob):
    """One query and all who wait for its answer."""

    _task: PathTask

    def __init__(
        self, scheduler: Scheduler, pathfinder: Pathfinder, start: int, query: Goal | Nearest
    ) -> None:
        super().__init__(pathfinder)
        self.waiters: list[Waiter] = []
        self._scheduler, self._key = scheduler, (pathfinder, start, query)
        scheduler.search_jobs[self._key] = self

    def take_over(self, task: PathTask) -> None:
        """Go on with the task that `begin_query` has just returned for this query."""
        self._task, self.phase = task, _ANSWERING

    def is_wanted(self) -> bool:
        return any(waiter.is_waiting() for waiter in self.waiters)

    def abandon(self) -> None:
        if self.waiters:  # It may be in the queue twice, and the query asked anew since.
            self.waiters = []
            del self._scheduler.search_jobs[self._key]

    def _step(self, meter: Meter) -> None:
        if self.phase == BEGIN:
            answer = begin_query(*self._key, self._scheduler.context)
            if isinstance(answer, PathResult):
                self._deliver(answer, meter)
            else:
                self.take_over(answer)
        elif self.phase == _ANSWERING and self._task.advance(meter):
            self._deliver(self._task.result, meter)

    def _deliver(self, result: PathResult, meter: Meter) -> None:
        meter.left -= prices.ANSWER_NS
        for waiter in self.waiters:
            if waiter.is_waiting():
                waiter.receive(result, self._is_stale())
        self.abandon()
        self.phase = DONE
