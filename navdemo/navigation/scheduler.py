"""Which job runs next. Each update goes, in this order, to:

1. the tables that jobs wait for, which get half of it at most while any other job can run;
2. the main track, where jobs run one at a time by rank;
3. trials, which get a third at most: new orders that are stuck in the main track each get a short turn;
4. the spare track, which has its own workspace, so that it can stop at any moment and lose nothing.
"""

import collections
import functools
import heapq
from collections.abc import Callable
from typing import Any, TypeAlias

from navdemo._archive import SIGNED, SIZE, Archive
from navdemo.grid.pages import untouched_zeros
from navdemo.navigation.backlog import Backlog
from navdemo.navigation.context import QueryContext
from navdemo.navigation.job_queues import JobQueue, Track, Trial
from navdemo.navigation.jobs import Job, SearchJob, SearchKey, Waiter, Workspace
from navdemo.navigation.laggards import Laggards
from navdemo.navigation.pathfinder import Pathfinder
from navdemo.navigation.queries import Goal, PathResult, Purpose, Query, Stats
from navdemo.navigation.sliced_queries import begin_query
from navdemo.search import prices, tuning
from navdemo.search.nearby import NearbySearcher
from navdemo.search.searcher import Searcher
from navdemo.search.work import Meter

_Offer: TypeAlias = tuple[Pathfinder, int, Goal, Waiter, int, Purpose]  # The arguments of `submit`.
_SPARE = Purpose.SPARE  # Looking up an enum's member is slow.


class Scheduler:
    """Runs jobs in order of rank: the update in which they came, less their priority's head start.

    No trial outlasts an update, so trials borrow `idle_searcher`, which may have other uses between updates.
    """

    def __init__(self, context: QueryContext, idle_searcher: Searcher, stats: Stats) -> None:
        self.context = context
        self._stats = stats
        self.now = 0  # Updates so far.
        self.is_idle = True  # Whether the last found nothing to do, and no job has come since.
        self.search_jobs: dict[SearchKey, SearchJob] = {}
        self.backlog = Backlog()
        self._main = Track()
        self._spare = Track()
        self._trials = JobQueue()
        self._offered = collections.deque[_Offer]()
        self._idle_searcher = idle_searcher
        self._laggards = Laggards()
        self._next_place = self._last_search = 0

    @property
    def searches_left(self) -> int:
        """How many more the job in hand may begin."""
        return self._last_search - self._stats.searches

    def touch_memory(self) -> None:
        """Take the page faults of its workspaces now, and not in some frame."""
        for workspace in self._main_workspace, self._trial_workspace:
            workspace.context.searcher.touch(Meter())

    def add(self, job: Job, priority: int, arrived: int, *, is_new_order: bool = False) -> None:
        """Queue a job that came in update `arrived`, or move it up. Among equal ranks it keeps its place."""
        if self._offered:
            self._queue_offered()
        self.is_idle = False
        if job.place < 0:
            job.place = self._next_place
            self._next_place += 1
        if (rank := rank_for(priority, arrived)) < job.rank:
            job.priority = priority
            job.rank = rank
            (self._spare if job.purpose is _SPARE else self._main).queue.push((rank, job.place, job))
        if is_new_order and job.trials:
            self._trials.push(Trial(-priority, 0, -arrived, job.distance, job.place, job))

    def submit(
        self,
        pathfinder: Pathfinder,
        start: int,
        query: Query,
        waiter: Waiter,
        priority: int,
        purpose: Purpose = Purpose.REPAIR,
    ) -> None:
        """Queue one query. Those who ask the same thing share a search, at the best rank among them."""
        pathfinder.count_request(query)
        key = pathfinder, start, query, purpose is _SPARE
        job = self.search_jobs.get(key) or SearchJob(key, purpose, self.search_jobs)
        job.waiters.append(waiter)
        self.add(job, priority, self.now, is_new_order=purpose is Purpose.FIRST)

    def offer(self, offer: _Offer) -> None:
        """`submit`, just before `serve`. Most answers take less time than a job does, so they go without."""
        *_, priority, purpose = offer
        self._offered.append(offer)
        if priority or purpose is _SPARE:
            self._queue_offered()

    def _queue_offered(self) -> None:
        offers = self._offered
        self._offered = collections.deque()
        for offer in offers:
            self.submit(*offer)

    def _answer_offered(self) -> None:
        """While nothing else waits, for as long as each takes no more than its trial would."""
        meter = self.context.meter
        offers = self._offered
        while offers and meter.left > tuning.TRIAL_NS * tuning.TRIAL_SHARE and self.searches_left > 0:
            pathfinder, start, query, waiter, priority, purpose = offers[0]
            if not pathfinder.is_current:
                break
            offers.popleft()
            if not waiter.is_waiting():
                continue
            pathfinder.count_request(query)
            rest = meter.left - tuning.TRIAL_NS - prices.ANSWER_NS
            meter.left = tuning.TRIAL_NS
            answer = begin_query(pathfinder, start, query, self.context)
            meter.left += rest
            if isinstance(answer, PathResult):
                waiter.receive(answer, False)
                continue
            job = self._main.paused = SearchJob((pathfinder, start, query, False), purpose, self.search_jobs)
            job.take_over(answer)
            job.waiters.append(waiter)
            self._offered = collections.deque()
            self.add(job, priority, self.now)
            self._offered = offers
            break

    def serve(self, most_searches: int) -> bool:
        """Run jobs until the meter is empty or `most_searches` have begun. Returns whether none is paused."""
        self._last_search = self._stats.searches + most_searches
        if self._offered and self.is_idle:
            self._answer_offered()
        if self._offered:
            self._queue_offered()
        self.now += 1
        if self.is_idle:
            return True
        meter = self.context.meter
        main = self._main
        spare = self._spare
        if not (main.paused or spare.paused or self._has_queued() or self._laggards):
            self.backlog.clear()
            self.is_idle = True
            return True
        for track in main, spare:
            if track.paused and track.paused.is_outdated:
                track.paused = None
        self._laggards.drop_current()
        # A search on its last try keeps the tables that it began with, unless a new order needs them.
        in_use = main.paused and main.paused.pathfinder
        awaited = [
            each
            for each in main.queue.waiting()
            if not (in_use and each.shares_jumps_with(in_use)) or self._trials.get(each)
        ]
        self._laggards.catch_up(awaited, meter, meter.left // tuning.CATCH_UP_SHARE)
        self._laggards.note_awaited(main.queue.waiting(), self.now)
        if self._trials.waiting():
            self._share_with_trials((most_searches + self.now % tuning.TRIAL_SHARE) // tuning.TRIAL_SHARE)
        self._drain(main, self._main_workspace)
        if not main.queue.waiting():
            self.backlog.clear()
        if meter.left > 0 and spare.queue.waiting() and self._spare_workspace.context.searcher.touch(meter):
            self._drain(spare, self._spare_workspace)
        return not (main.paused or spare.paused)

    def serve_more(self) -> None:
        """With the searches that the last `serve` could still have begun."""
        if self._last_search > self._stats.searches:
            self.serve(self._last_search - self._stats.searches)
        self._queue_offered()

    def _has_queued(self) -> bool:
        return any(self._main.queue.values()) or any(self._spare.queue.values()) or any(self._trials.values())

    def busy_pathfinders(self) -> set[Pathfinder]:
        """Those with a job that may yet run."""
        tracks = self._main, self._spare
        paused = {track.paused.pathfinder for track in tracks if track.paused}
        return paused.union(*(track.queue.waiting() for track in tracks))

    def is_empty(self) -> bool:
        """Whether it refers to no job at all."""
        return not (self.busy_pathfinders() or self._trials.waiting())

    def forget(self, pathfinder: Pathfinder) -> None:
        """It must not be busy."""
        for each in self._main.queue, self._spare.queue, self._trials:
            each.pop(pathfinder, None)
        self._laggards.forget(pathfinder)

    def serialize(
        self, archive: Archive, pathfinders: list[Pathfinder], serialize_job: Callable[[Job | None], Job]
    ) -> None:
        self.now = archive.integer(self.now)
        is_idle = archive.flag(self.is_idle)
        self._next_place = archive.integer(self._next_place)
        self.backlog.serialize(archive, pathfinders)
        for workspace in self._main_workspace, self._trial_workspace:
            workspace.context.searcher.serialize(archive)
        if archive.flag(self._spare.queue or "_spare_workspace" in vars(self)):
            self._spare_workspace.context.searcher.serialize(archive)
        self._laggards.serialize(archive, pathfinders)
        jobs: dict[int, Job] = {}  # By place, which must tell them apart in the heaps.

        def job_in(entry: tuple[Any, ...], pathfinder: Pathfinder) -> tuple[int, Job]:
            job = archive.shared(entry[-1], Job, serialize_job)
            is_sound = jobs.setdefault(job.place, job) is job and job.place < self._next_place
            archive.require(is_sound and job.pathfinder is pathfinder, "a job out of place")
            return job.place, job

        for track in self._main, self._spare:
            for pathfinder, heap in track.queue.serialize_heaps(archive, pathfinders):
                entries = archive.each(heap, (0.0, 0, None))
                heap[:] = [(archive.real(each[0]), *job_in(each, pathfinder)) for each in entries]
            if archive.flag(track.paused):
                track.paused = archive.shared(track.paused, Job, serialize_job)
                archive.require(track.paused.pathfinder.table.is_built, "a search with no map")
        for pathfinder, heap in self._trials.serialize_heaps(archive, pathfinders):
            heap[:] = [
                Trial._make(
                    [
                        *(archive.integer(number, SIGNED) for number in each[:3]),
                        archive.real(each[3], SIZE),
                        *job_in(each, pathfinder),
                    ]
                )
                for each in archive.each(heap, (0, 0, 0, 0.0, 0, None))
            ]
        self.is_idle = is_idle and self.is_empty()

    def workspace_for(self, purpose: Purpose) -> Workspace:
        return self._spare_workspace if purpose is _SPARE else self._main_workspace

    def _drain(self, track: Track, workspace: Workspace) -> None:
        self._run(track, workspace)
        meter = self.context.meter
        while self._laggards.catch_up(track.queue.waiting(), meter, meter.left):
            self._run(track, workspace)

    def _run(self, track: Track, workspace: Workspace) -> None:
        meter = self.context.meter
        heaps = track.queue.heaps(self._laggards.is_ready)
        while meter.left > 0:
            if track.paused and not track.paused.is_wanted(meter):
                track.paused = None
            job = track.paused or (self._first_of(heaps) if self.searches_left > 0 else None)
            if job is None or meter.left <= 0:
                return
            meter.left = max(meter.left - prices.RUN_JOB_NS, 1)
            searcher = workspace.context.searcher
            work = searcher.search_work
            pending = self._stats.pending
            track.paused = job.run(workspace, meter)
            if track is self._main:
                self.backlog.note(job.pathfinder, searcher.search_work - work, pending - self._stats.pending)

    def _first_of(self, heaps: list[list[Any]]) -> Job | None:
        """The wanted job of least rank, unless the meter runs out before it is found."""
        meter = self.context.meter
        while meter.left > 0 and (heap := min(filter(None, heaps), default=None)):
            entry: tuple[float, int, Job] = heap[0]
            rank, place, job = entry
            if not job.is_wanted(meter):
                heapq.heappop(heap)
            elif rank < job.rank:  # A batch has come to its less urgent requests.
                heapq.heapreplace(heap, (job.rank, place, job))
            else:
                return job
            meter.left -= prices.SKIP_JOB_NS
        return None

    def _share_with_trials(self, searches: int) -> None:
        """The main track goes first, so that there are no trials unless there is a backlog."""
        meter = self.context.meter
        share = meter.split(meter.left // tuning.TRIAL_SHARE)
        self._last_search -= searches
        self._run(self._main, self._main_workspace)
        self._last_search += searches
        rest = meter.left
        meter.left = share.left
        self._hold_trials()
        meter.left += rest

    def _hold_trials(self) -> None:
        meter = self.context.meter
        main = self._main
        heaps = self._trials.heaps(lambda pathfinder: self._laggards.allows_trials(pathfinder, self.now))
        length = max(min(tuning.TRIAL_NS, meter.left // 2), 1)
        first = self._first_of(main.queue.heaps(self._laggards.is_ready))
        while (
            meter.left >= length
            and self.searches_left > 0
            and (heap := min(filter(None, heaps), default=None))
        ):
            trial: Trial = heap[0]
            job = trial.job
            has_expired = self.now + trial.minus_arrived > tuning.TRIAL_UPDATES
            is_next = job is main.paused or (job is first and not main.paused and job.pathfinder.is_current)
            if has_expired or is_next or not job.is_wanted(meter):
                meter.left -= prices.SKIP_JOB_NS
                heapq.heappop(heap)
            elif first and job.priority < first.priority:
                return
            else:
                heapq.heappop(heap)
                # Even one that succeeds goes behind those who have had no trial yet.
                failures = max(trial.failures + (not self._try(job, length)), 1)
                if failures < job.trials and job.is_wanted(meter):
                    self._trials.push(
                        Trial(-job.priority, failures, trial.minus_arrived, job.distance, job.place, job)
                    )

    def _try(self, job: Job, length: int) -> bool:
        """Give a job `length`, and drop what it leaves unfinished. Returns whether any were answered."""
        meter = self.context.meter
        pending = self._stats.pending
        rest = meter.left - length - prices.RUN_JOB_NS
        meter.left = length
        unfinished: Job | None = job
        while unfinished and unfinished is not self._main.paused:
            if meter.left <= 0:
                unfinished.interrupt()
                break
            unfinished = unfinished.run(self._trial_workspace, meter)
        meter.left += rest
        return self._stats.pending < pending

    @functools.cached_property
    def _main_workspace(self) -> Workspace:
        return Workspace(self.context, NearbySearcher())

    @functools.cached_property
    def _trial_workspace(self) -> Workspace:
        workspace = self._workspace_of(self._idle_searcher, uses_fields=False)
        workspace.context.waits_for_tables = False
        return workspace

    @functools.cached_property
    def _spare_workspace(self) -> Workspace:
        """Only a game that uses it pays for its memory."""
        searcher = Searcher(len(self.context.searcher.path_buffer), untouched_zeros)
        return self._workspace_of(searcher, uses_fields=True)

    def _workspace_of(self, searcher: Searcher, *, uses_fields: bool) -> Workspace:
        context = QueryContext(len(searcher.path_buffer), self.context.meter, uses_fields=uses_fields)
        context.searcher = searcher
        return Workspace(context, NearbySearcher())


def rank_for(priority: int, arrived: int) -> float:
    """Less goes first."""
    return arrived - tuning.LONGEST_LEAD * priority / (abs(priority) + tuning.HALF_LEAD_PRIORITY)
