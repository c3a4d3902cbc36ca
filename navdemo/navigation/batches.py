"""Jobs that hold many agents' requests as arrays."""

import math
from typing import NamedTuple

import numpy as np

from navdemo._archive import ANY, INT32, SIZE, Archive, Range, below
from navdemo._kernel import Bools, Bytes, Floats, Ints, Records
from navdemo.navigation.destinations import DestinationSearch
from navdemo.navigation.flow_fields import FlowField
from navdemo.navigation.jobs import Job, RestartableJob, SearchJob, Workspace, span_between
from navdemo.navigation.pathfinder import Pathfinder
from navdemo.navigation.queries import NO_NODES, Goal, PathResult, Purpose
from navdemo.navigation.request_table import SERIALS, RequestRef, RequestTable, ResultBatch
from navdemo.navigation.scheduler import Scheduler, rank_for
from navdemo.navigation.sliced_queries import begin_query
from navdemo.search import prices, tuning
from navdemo.search.regions import CLOSED
from navdemo.search.tracing import new_path_batch, trace_many
from navdemo.search.work import BEGIN, DONE, Meter

_CATCH_UP, _FIND_DESTINATION, _REFUSE, _READ_FIELD = range(1, 5)


class BatchContext(NamedTuple):
    """What the requests of one submission have in common."""

    scheduler: Scheduler
    request_table: RequestTable
    pathfinder: Pathfinder
    closest: bool
    purpose: Purpose
    arrived: int


class Batch(Job):
    """Requests in order of priority. Each row begins with a serial, a key, a start, a node and a priority."""

    trials = tuning.BATCH_TRIALS

    def __init__(self, context: BatchContext, requests: Records) -> None:
        super().__init__(context.pathfinder, context.purpose)
        self.context = context
        self._requests = requests

    def enqueue(self) -> None:
        scheduler, _, _, _, purpose, arrived = self.context
        scheduler.add(self, self._requests.item(0)[4], arrived, is_new_order=purpose is Purpose.FIRST)

    def serialize(self, archive: Archive, workspace: Workspace, request_table: RequestTable) -> None:
        super().serialize(archive, workspace, request_table)
        bounds = {
            "serial": SERIALS,
            "key": request_table.keys,
            "priority": INT32,
            "distance": SIZE,
            "seed": ANY,
        }
        bounds["start goal place"] = below(len(self.pathfinder.table.floor))
        bounds["sharers"] = Range(0, 2**31 if self.pathfinder.fields.capacity else 0)
        self._requests = archive.array(self._requests, bounds)

    @property
    def distance(self) -> float:
        return span_between(self.pathfinder, *self._requests.item(0)[2:4])

    def is_wanted(self, meter: Meter) -> bool:
        while len(self._requests):
            serial, key, _, _, priority = self._requests.item(0)[:5]
            if self.context.request_table.is_waiting(key, serial):
                if priority < self.priority:
                    self.rank = rank_for(priority, self.context.arrived)
                    self.priority = priority
                return True
            if meter.left <= 0:
                return True
            waiting = self._are_waiting(self._requests[: tuning.BATCH_SLICE], meter)
            self._requests = self._requests[waiting.argmax() if waiting.any() else len(waiting) :]
            self.interrupt()
        return False

    def _are_waiting(self, requests: Records, meter: Meter) -> Bools:
        meter.left -= prices.BATCH_FILTER_NS + prices.BATCH_ROW_NS * len(requests)
        return self.context.request_table.are_waiting(requests["key"], requests["serial"])

    def _first_waiting(self, count: int, meter: Meter) -> Records:
        """Drop those of the first `count` that no longer wait, and return the others, which stay first."""
        head = self._requests[:count]
        waiting = self._are_waiting(head, meter)
        if not waiting.all():
            head = head[waiting]
            self._requests = self._requests[len(waiting) - len(head) :]
            self._requests[: len(head)] = head
        return head

    def _take(self, count: int) -> Records:
        taken = self._requests[:count]
        self._requests = self._requests[count:]
        return taken

    def _complete(self, served: Records, answers: tuple[Bytes, Floats, Ints, Ints]) -> None:
        """`answers` are the outcomes, costs, lengths and nodes."""
        keys = served["key"].copy()
        serials = served["serial"].copy()
        outcomes, *paths = answers
        batch = ResultBatch._make([keys, serials, outcomes, np.zeros(len(served), bool), *paths])
        self.context.request_table.complete(batch)

    def _complete_first(self, revised: PathResult) -> None:
        serial, key = self._take(1).item(0)[:2]
        self.context.request_table.complete_one(key, serial, revised, stale=revised.has_path)


class SearchBatch(Batch):
    """Requests, grouped. A turn serves those of one start and goal, or splits off a popular goal's."""

    def run(self, workspace: Workspace, meter: Meter) -> Job | None:
        scheduler, request_table, pathfinder, closest, purpose, arrived = self.context
        _, _, start, goal, priority, sharers = self._requests.item(0)
        if sharers:
            meter.left -= prices.NEW_BATCH_NS
            FlowFieldBatch(self.context, self._take(min(sharers, tuning.LARGEST_FIELD_BATCH))).enqueue()
            return None
        query = Goal(goal, closest)
        waiters = self._take_twins(start, goal)
        pathfinder.count_request(query)
        key = pathfinder, start, query, purpose is Purpose.SPARE
        job = scheduler.search_jobs.get(key)
        if job is None:
            answer = begin_query(pathfinder, start, query, workspace.context)
            if isinstance(answer, PathResult):
                meter.left -= prices.ANSWER_NS
                for _, waiter, serial in waiters:
                    request_table.complete_one(waiter, serial, answer, False)
                return None
            job = SearchJob(key, purpose, scheduler.search_jobs)
            job.take_over(answer)
        job.waiters += waiters
        scheduler.add(job, priority, arrived)
        return job

    def _take_twins(self, start: int, goal: int) -> list[RequestRef]:
        request_table = self.context.request_table
        requests = self._requests
        waiters = []
        count = 0
        most = min(len(requests), tuning.WAITERS_AT_ONCE)
        while count < most and (row := requests.item(count))[2:4] == (start, goal):
            if request_table.is_waiting(row[1], row[0]):
                waiters.append(RequestRef(request_table, row[1], row[0]))
            count += 1
        self._requests = requests[count:]
        return waiters


class FlowFieldBatch(Batch, RestartableJob):
    """Requests for one popular goal, read from its flow field. Between turns it needs no workspace."""

    _search: DestinationSearch
    _last_phase = _READ_FIELD

    def __init__(self, context: BatchContext, requests: Records) -> None:
        super().__init__(context, requests)
        self._field: FlowField | None = None
        self._generation = 0  # Of the field, when it was taken.
        self._fields_lost = 0  # To other jobs.
        self._start = self._goal = 0  # Of the request whose destination stands for all.

    def enqueue(self) -> None:
        if span_between(self.pathfinder, *self._requests.item(-1)[2:4]) >= tuning.SHORT_ORDER:
            self.trials = 0  # Its field would outlast them.
        super().enqueue()

    def serialize(self, archive: Archive, workspace: Workspace, request_table: RequestTable) -> None:
        super().serialize(archive, workspace, request_table)
        fields = self.pathfinder.fields
        nodes = below(len(self.pathfinder.table.floor))
        archive.require(fields.capacity and not (self.phase == DONE and len(self._requests)), "a stray batch")
        self._field = archive.choice(self._field, [None, *fields.live.values()])
        self._generation = archive.integer(self._generation)
        self._fields_lost = archive.integer(self._fields_lost)
        if self.phase >= _FIND_DESTINATION:
            self._start = archive.integer(self._start, nodes)
            self._goal = archive.integer(self._goal, nodes)
            self._search = self._new_search() if archive.is_loading else self._search
            self._search.serialize(archive)
            archive.require(
                self.phase != _READ_FIELD or len(self._search.destination.goals), "a field of no goal"
            )

    def run(self, workspace: Workspace, meter: Meter) -> None:
        """It never counts as paused, so a more urgent job can overtake it."""
        super().run(workspace, meter)

    def interrupt(self) -> None:
        pass

    def _step(self, meter: Meter) -> None:
        if self.phase == BEGIN:
            self._field = None
            self.phase = _CATCH_UP
        elif self.phase == _CATCH_UP and self.pathfinder.catch_up(self._version, meter):
            self._begin_destination(meter)
        elif self.phase == _FIND_DESTINATION and self._search.advance(meter):
            self.phase = _READ_FIELD if len(self._search.destination.goals) else _REFUSE
        elif self.phase == _REFUSE and self._is_stale():
            self._deliver_revised(PathResult(self._search.destination.outcome), meter)
        elif self.phase == _REFUSE:
            count = len(self._affordable(meter))
            meter.left -= count * prices.DELIVER_PATH_NS
            self._deliver(np.full(count, math.inf), np.zeros(count, np.int32), NO_NODES, meter)
        elif self.phase == _READ_FIELD:
            self._read_field(meter)
        if not len(self._requests):
            self.phase = DONE

    def _begin_destination(self, meter: Meter) -> None:
        self._keep_largest_region(meter)
        if len(self._requests):
            self._start, self._goal = self._requests.item(0)[2:4]
            self._search = self._new_search()
            self.phase = _FIND_DESTINATION

    def _new_search(self) -> DestinationSearch:
        return DestinationSearch(self.pathfinder, self._start, Goal(self._goal, self.context.closest))

    def _keep_largest_region(self, meter: Meter) -> None:
        """Where a goal leads depends on the region, so the rest become a job of their own."""
        requests = self._requests
        regions = self.pathfinder.regions.regions_of(requests["start"])
        meter.left -= prices.BATCH_REGIONS_NS + prices.BATCH_ROW_NS * len(requests)
        if regions[0] != CLOSED and (regions == regions[0]).all():
            return
        found, counts = np.unique(regions, return_counts=True)
        counts[found == CLOSED] = 0
        stays = (regions == found[counts.argmax()]) & (counts.max() >= tuning.FLOW_FIELD_FEWEST_REQUESTS)
        meter.left -= prices.BATCH_SPLIT_NS + prices.BATCH_SPLIT_ROW_NS * len(requests)
        if stays.any():
            self._requests = requests.compress(stays)
            FlowFieldBatch(self.context, requests.compress(~stays)).enqueue()
        else:
            self._leave_to_searches()

    def _leave_to_searches(self) -> None:
        self._requests["sharers"] = 0
        SearchBatch(self.context, self._take(len(self._requests))).enqueue()

    def _affordable(self, meter: Meter) -> Records:
        return self._first_waiting(meter.left // prices.DELIVER_PATH_NS + 1, meter)

    def _read_field(self, meter: Meter) -> None:
        field = self._field
        jumps = self.pathfinder.jump_table.jumps
        # It grows for all that this turn could deliver: a few at a time would be dear.
        ahead = self._requests["start"][: meter.left // prices.DELIVER_PATH_NS + 1]
        if field is None or field.generation != self._generation:
            self._take_field(meter)
        elif not (field.has_settled(ahead.item(0)) and field.has_settled(ahead.item(-1))):
            field.grow(jumps, meter)
        elif self._is_stale():
            path = field.searcher.path_from(ahead.item(0), jumps.stride, meter)
            self._deliver_revised(PathResult(self._search.destination.outcome, *path), meter)
        elif len(starts := self._affordable(meter)["start"].copy()):
            paths = new_path_batch(self._workspace.context.searcher.path_buffer, len(starts))
            count, spent = trace_many(field.searcher.state, jumps.stride, starts, paths, max(meter.left, 1))
            meter.left -= spent
            ends = paths.ends[:count]
            lengths = ends.copy()
            lengths[1:] -= ends[:-1]
            self._deliver(paths.costs[:count], lengths, paths.nodes[: ends[-1] if count else 0].copy(), meter)

    def _take_field(self, meter: Meter) -> None:
        """Batches that take turns may also take each other's field, which must not go on for ever."""
        self._fields_lost += self._field is not None
        if self._fields_lost > tuning.MOST_RESTARTS:
            self._leave_to_searches()
        else:
            self._field = self.pathfinder.field_for(self._search.destination.goals, self._version, meter)
            self._generation = self._field.generation

    def _deliver(self, costs: Floats, lengths: Ints, nodes: Ints, meter: Meter) -> None:
        """Answer the first `len(costs)` requests."""
        outcome = self._search.destination.outcome
        outcomes = np.full(len(costs), outcome.value, np.uint8)
        self._complete(self._take(len(costs)), (outcomes, costs, lengths, nodes))
        meter.left -= prices.DELIVER_BATCH_NS

    def _deliver_revised(self, result: PathResult, meter: Meter) -> None:
        """Answer the first request from a stale `result`."""
        serial, key, start = self._requests.item(0)[:3]
        request_table = self.context.request_table
        query = Goal(self._goal, self.context.closest)
        if not request_table.is_waiting(key, serial):
            self._first_waiting(tuning.BATCH_SLICE, meter)
        elif answer := self._revise(start, query, result, tuning.MEND_NS):
            self._complete_first(answer)
