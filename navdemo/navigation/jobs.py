"""What waits in the queue, and what an edit does to a job that is under way."""

import math
from typing import NamedTuple, Protocol, TypeAlias, cast

from navdemo._archive import INT32, Archive, Range
from navdemo.navigation.context import QueryContext
from navdemo.navigation.path_tasks import PathTask
from navdemo.navigation.pathfinder import Pathfinder
from navdemo.navigation.queries import NO_RESULT, Goal, PathResult, Purpose, Query, serialize_result
from navdemo.navigation.request_table import SERIALS, RequestRef, RequestTable
from navdemo.navigation.requests import RequestWaiter, serialize_request
from navdemo.navigation.revision import revised
from navdemo.navigation.sliced_queries import GoalQuery, begin_query
from navdemo.search import prices, tuning
from navdemo.search.nearby import NearbySearcher
from navdemo.search.work import BEGIN, DONE, UNLIMITED, Meter, SlicedTask

_SEARCHING, _DELIVERING = range(1, 3)

SearchKey: TypeAlias = tuple[Pathfinder, int, Query, bool]  # Its start, and whether it is spare.


class Workspace(NamedTuple):
    """The memory for one job at a time."""

    context: QueryContext
    nearby: NearbySearcher


class Job:
    """Something that waits its turn. The scheduler gives it a priority, a rank and a place."""

    priority = 0
    rank = math.inf
    place = -1
    trials = 1  # How many may answer nobody before it gets no more.

    def __init__(self, pathfinder: Pathfinder, purpose: Purpose) -> None:
        self.pathfinder = pathfinder
        self.purpose = purpose

    @property
    def distance(self) -> float:
        """About how many cells its next path must cover."""
        raise NotImplementedError

    @property
    def is_outdated(self) -> bool:
        """Whether its next turn will start afresh, so that it needs nothing of its workspace."""
        return False

    def is_wanted(self, meter: Meter) -> bool:
        """Whether anyone may still wait for it. It forgets those who do not, for as long as `meter` lasts."""
        raise NotImplementedError

    def run(self, workspace: Workspace, meter: Meter) -> "Job | None":
        """Take a turn. Returns the job that now has a search under way in `workspace`, if any."""
        raise NotImplementedError

    def interrupt(self) -> None:
        """Give up the search under way, as its workspace is needed."""

    def serialize(self, archive: Archive, workspace: Workspace, request_table: RequestTable) -> None:
        """All but what it was made from. `workspace` is that of its purpose."""
        self.priority = archive.integer(self.priority, INT32)
        self.rank = archive.real(self.rank)
        self.place = archive.integer(self.place)
        self.trials = archive.integer(self.trials, Range(0, tuning.BATCH_TRIALS))


class RestartableJob(Job, SlicedTask):
    """A job that starts afresh if the map changes while it is paused, until that would starve it.

    Then it runs on regardless, and revises its answers. If they are past mending it tries again, and at last
    all in one turn, in which no edit can fall.
    """

    _workspace: Workspace
    _last_phase: int

    def __init__(self, pathfinder: Pathfinder, purpose: Purpose) -> None:
        super().__init__(pathfinder, purpose)
        self._version = pathfinder.table.version
        self._restarts = 0
        self._has_waited = False  # For a whole update in which to revise the answer in hand.

    @property
    def is_outdated(self) -> bool:
        return self.phase != BEGIN and self._is_stale() and self._restarts < tuning.MOST_RESTARTS

    def run(self, workspace: Workspace, meter: Meter) -> Job | None:
        if self.is_outdated:
            self.phase = BEGIN
            self._restarts = self._restarts + 1
        if self.phase == BEGIN:
            self._version = self.pathfinder.table.version
        self._workspace = workspace
        return None if self.advance(meter) else self

    def interrupt(self) -> None:
        self.phase = BEGIN

    def serialize(self, archive: Archive, workspace: Workspace, request_table: RequestTable) -> None:
        super().serialize(archive, workspace, request_table)
        self.phase = archive.integer(self.phase, Range(DONE, self._last_phase))
        self._version = archive.integer(self._version, Range(0, self.pathfinder.table.version))
        self._restarts = archive.integer(self._restarts)
        self._has_waited = archive.flag(self._has_waited)

    def _is_stale(self) -> bool:
        return self.pathfinder.table.version != self._version

    def _revise(self, start: int, query: Query, result: PathResult, allowance: int) -> PathResult | None:
        """What may be delivered for a stale answer. With None, the job comes back to it or tries again."""
        context = self._workspace.context
        answer = revised(self.pathfinder, start, query, result, context, allowance)
        if answer:
            self._has_waited = False
        elif self._has_waited:
            self._try_again(context.meter)
        else:
            self._has_waited = True
            context.meter.left = min(context.meter.left, 0)
        return answer

    def _try_again(self, meter: Meter) -> None:
        self.phase = BEGIN
        self._version = self.pathfinder.table.version
        self._has_waited = False
        self._restarts += 1
        if self._restarts > tuning.MOST_TRIES and self._workspace.context.waits_for_tables:
            meter.left += UNLIMITED
            self.advance(meter)
            meter.left -= UNLIMITED


class Waiter(Protocol):
    """Someone who waits for one path."""

    def is_waiting(self) -> bool: ...

    def receive(self, result: PathResult, stale: bool) -> None: ...


class SearchJob(RestartableJob):
    """One query and all who wait for its answer. It is in `by_key` for as long as any do."""

    _task: PathTask
    _result = NO_RESULT
    _last_phase = _DELIVERING

    def __init__(self, key: SearchKey, purpose: Purpose, by_key: "dict[SearchKey, SearchJob]") -> None:
        super().__init__(key[0], purpose)
        self.waiters: list[Waiter] = []
        self.key = key
        self._by_key = by_key
        by_key[key] = self

    @property
    def distance(self) -> float:
        pathfinder, start, query, _ = self.key
        if isinstance(query, Goal):
            return span_between(pathfinder, start, query.node)
        return len(query.nodes) + (span_between(pathfinder, start, query.nodes.item(0)) if query.goals else 0)

    def take_over(self, task: PathTask) -> None:
        """Go on with the task that `begin_query` has just returned for this query."""
        self._task = task
        self.phase = _SEARCHING

    def is_wanted(self, meter: Meter) -> bool:
        while self.waiters and meter.left > 0 and not self.waiters[-1].is_waiting():
            meter.left -= prices.FORGET_WAITER_NS
            self._drop_waiters(slice(-1, None))
        return bool(self.waiters)

    def serialize(self, archive: Archive, workspace: Workspace, request_table: RequestTable) -> None:
        super().serialize(archive, workspace, request_table)
        pathfinder, start, query, _ = self.key
        waiters = archive.each(self.waiters, RequestRef(request_table, 0, 0))
        self.waiters = [self._serialize_waiter(archive, each, request_table) for each in waiters]
        archive.require(self.phase != DONE or not self.waiters, "a request that is never answered")
        if self.waiters and self.phase != BEGIN and not self.is_outdated:
            if self.phase == _DELIVERING:
                self._result = serialize_result(archive, self._result, len(pathfinder.table.floor))
                return
            if archive.is_loading:
                self._task = GoalQuery(pathfinder, start, query, workspace.context)
            self._task.serialize(archive)

    def _serialize_waiter(self, archive: Archive, waiter: Waiter, request_table: RequestTable) -> Waiter:
        if archive.flag(isinstance(waiter, RequestWaiter)):
            request = waiter.request if isinstance(waiter, RequestWaiter) else None
            return RequestWaiter(serialize_request(archive, request, self.pathfinder))
        _, key, serial = cast(RequestRef, waiter)
        return RequestRef(
            request_table, archive.integer(key, request_table.keys), archive.integer(serial, SERIALS)
        )

    def _step(self, meter: Meter) -> None:
        if self.phase == BEGIN:
            answer = begin_query(*self.key[:3], self._workspace.context)
            if isinstance(answer, PathResult):
                self._conclude(answer, meter)
            else:
                self.take_over(answer)
        elif self.phase == _SEARCHING and self._task.advance(meter):
            self._conclude(self._task.result, meter)
        elif self.phase == _DELIVERING:
            self._deliver(meter)

    def _conclude(self, result: PathResult, meter: Meter) -> None:
        meter.left -= prices.ANSWER_NS
        self._result = result
        self.phase = _DELIVERING
        self._deliver(meter)

    def _deliver(self, meter: Meter) -> None:
        if is_stale := self._is_stale():
            _, start, query, _ = self.key
            answer = self._revise(start, query, self._result, max(meter.left, tuning.MEND_NS))
            if answer is None:
                return
            self._result = answer
        served = slice(tuning.WAITERS_AT_ONCE)
        for waiter in self.waiters[served]:
            meter.left -= prices.WAITER_NS
            if waiter.is_waiting():
                waiter.receive(self._result, is_stale and self._result.has_path)
        self._drop_waiters(served)
        self.phase = _DELIVERING if self.waiters else DONE

    def _drop_waiters(self, which: slice) -> None:
        del self.waiters[which]
        if not self.waiters:
            del self._by_key[self.key]


def span_between(pathfinder: Pathfinder, node: int, other: int) -> int:
    """The columns or the rows between two nodes, whichever are more."""
    stride = pathfinder.table.moves.stride
    return max(abs(node % stride - other % stride), abs(node // stride - other // stride))
