"""Jobs that hold many agents' requests as arrays."""

import math
from typing import NamedTuple

import numpy as np

from navdemo._kernel import Floats, Ints, Records
from navdemo.navigation.destinations import DestinationSearch
from navdemo.navigation.flow_fields import FlowField
from navdemo.navigation.pathfinder import Pathfinder
from navdemo.navigation.queries import NO_NODES, Goal, PathResult
from navdemo.navigation.request_table import RequestRef, RequestTable, ResultBatch
from navdemo.navigation.scheduler import Job, RestartableJob, Scheduler, SearchJob
from navdemo.navigation.sliced_queries import begin_query
from navdemo.paths import Outcome
from navdemo.search import prices, tuning
from navdemo.search.regions import CLOSED
from navdemo.search.tracing import new_path_batch, trace_many
from navdemo.search.work import BEGIN, DONE, Meter

# One row for each request.
REQUEST = np.dtype([("serial", "i8"), ("key", "i4"), ("start", "i4"), ("goal", "i4"), ("priority", "i4")])

_CATCH_UP, _FIND_DESTINATION, _REFUSE, _READ_FIELD = range(1, 5)


class BatchContext(NamedTuple):
    """What the requests of one submission have in common."""

    scheduler: Scheduler
    request_table: RequestTable
    pathfinder: Pathfinder
    closest: bool
    arrived: int

    def queue(self, job: Job, priority: int) -> None:
        """Put a job for these requests in the queue."""
        self.scheduler.add(job, priority, self.arrived)

    def still_waiting(self, requests: Records) -> Records:
        """Those of `requests` that have not been replaced, withdrawn or answered."""
        self.scheduler.context.meter.left -= prices.BATCH_FILTER_NS + prices.BATCH_ROW_NS * len(requests)
        waiting = self.request_table.are_waiting(requests["key"], requests["serial"])
        return requests if waiting.all() else requests[waiting]


class SearchBatch(Job):
    """Requests that each need a search. It takes one turn for each, and identical ones go together."""

    def __init__(self, context: BatchContext, requests: Records) -> None:
        trips = requests["start"].astype(np.int64) << 32 | requests["goal"]
        _, first, inverse = np.unique(trips, return_index=True, return_inverse=True)
        self._requests = requests[np.argsort(first[inverse], kind="stable")]
        self._context, self._done = context, 0
        context.queue(self, requests["priority"].item(0))

    def is_wanted(self) -> bool:
        serial, key, *_ = self._requests.item(self._done)
        if not self._context.request_table.is_waiting(key, serial):
            self._requests, self._done = self._context.still_waiting(self._requests[self._done :]), 0
        return self._done < len(self._requests)

    def run(self, meter: Meter) -> Job | None:
        scheduler, request_table, pathfinder, closest, _ = self._context
        start, goal, waiters = self._take_next()
        query = Goal(goal, closest)
        pathfinder.count_request(query)
        job = scheduler.search_jobs.get((pathfinder, start, query))
        if job is None:
            answer = begin_query(pathfinder, start, query, scheduler.context)
            if isinstance(answer, PathResult):
                meter.left -= prices.ANSWER_NS
                for _, key, serial in waiters:
                    request_table.complete_one(key, serial, answer, False)
                return None
            job = SearchJob(scheduler, pathfinder, start, query)
            job.take_over(answer)
        job.waiters += waiters
        return job

    def _take_next(self) -> tuple[int, int, list[RequestRef]]:
        """The next start and goal, and who waits for them. Queues the rest for another turn."""
        request_table, waiters = self._context.request_table, []
        trip = self._requests.item(self._done)[2:4]
        while self._done < len(self._requests):
            serial, key, start, goal, priority = self._requests.item(self._done)
            if (start, goal) != trip:
                self._context.queue(self, priority)
                break
            if request_table.is_waiting(key, serial):
                waiters.append(RequestRef(request_table, key, serial))
            self._done += 1
        return trip[0], trip[1], waiters


class FlowFieldBatch(RestartableJob):
    """Requests for one popular goal, read from its flow field."""

    is_preemptible = True
    _search: DestinationSearch

    def __init__(self, context: BatchContext, requests: Records) -> None:
        super().__init__(context.pathfinder)
        self._context, self._requests = context, requests
        self._field: FlowField | None = None
        self._generation = 0  # Of the field when it was taken.
        context.queue(self, requests["priority"].item(0))

    def is_wanted(self) -> bool:
        self._requests = self._context.still_waiting(self._requests)
        return len(self._requests) > 0

    def _step(self, meter: Meter) -> None:
        if self.phase == BEGIN:
            self._field, self.phase = None, _CATCH_UP
        elif self.phase == _CATCH_UP and self._pathfinder.catch_up(self._version, meter):
            self._begin_destination(meter)
        elif self.phase == _FIND_DESTINATION and self._search.advance(meter):
            self.phase = _READ_FIELD if len(self._search.destination.goals) else _REFUSE
        elif self.phase == _REFUSE:
            self._refuse(meter)
        elif self.phase == _READ_FIELD:
            self._read_field(meter)
        if not len(self._requests):
            self.phase = DONE

    def _begin_destination(self, meter: Meter) -> None:
        self._keep_largest_region(meter)
        if len(self._requests):
            _, _, start, goal, _ = self._requests.item(0)
            self._search = DestinationSearch(self._pathfinder, start, Goal(goal, self._context.closest))
            self.phase = _FIND_DESTINATION

    def _keep_largest_region(self, meter: Meter) -> None:
        """Where a goal leads depends on the region, so the rest become a job of their own."""
        requests = self._requests
        regions = self._pathfinder.regions.regions_of(requests["start"])
        meter.left -= prices.BATCH_REGIONS_NS + prices.BATCH_ROW_NS * len(requests)
        if regions[0] != CLOSED and (regions == regions[0]).all():
            return
        found, counts = np.unique(regions, return_counts=True)
        counts[found == CLOSED] = 0
        stays = (regions == found[counts.argmax()]) & (counts.max() >= tuning.FLOW_FIELD_FEWEST_REQUESTS)
        self._requests = requests[stays]
        (FlowFieldBatch if stays.any() else SearchBatch)(self._context, requests[~stays])
        meter.left -= prices.BATCH_SPLIT_NS + prices.BATCH_SPLIT_ROW_NS * len(requests)

    def _refuse(self, meter: Meter) -> None:
        count = min(meter.left // prices.DELIVER_PATH_NS + 1, len(self._requests))
        meter.left -= count * prices.DELIVER_PATH_NS
        self._deliver(np.full(count, math.inf), np.zeros(count, np.int32), NO_NODES, meter)

    def _read_field(self, meter: Meter) -> None:
        field, jumps = self._field, self._pathfinder.jump_table.jumps
        if field is None or field.generation != self._generation:
            self._field = self._pathfinder.field_for(self._search.destination.goals, self._version, meter)
            self._generation = self._field.generation
        elif not field.has_settled(self._requests["start"].item(0)):
            field.grow(jumps, meter)
        else:
            starts = self._requests["start"][: meter.left // prices.DELIVER_PATH_NS + 1].copy()
            paths = new_path_batch(self._context.scheduler.context.searcher.path_buffer, len(starts))
            count, spent = trace_many(field.searcher.state, jumps.stride, starts, paths, meter.left)
            meter.left -= spent
            lengths = paths.ends[:count].copy()
            lengths[1:] -= paths.ends[: count - 1]
            self._deliver(paths.costs[:count], lengths, paths.nodes[: paths.ends[count - 1]].copy(), meter)

    def _deliver(self, costs: Floats, lengths: Ints, nodes: Ints, meter: Meter) -> None:
        """Answer the first `len(costs)` requests."""
        served, self._requests = self._requests[: len(costs)], self._requests[len(costs) :]
        outcome = self._search.destination.outcome
        outcomes, stale = np.full(len(costs), outcome.value, np.uint8), np.full(len(costs), self._is_stale())
        if outcome in (Outcome.FOUND, Outcome.PARTIAL):
            outcomes[lengths == 0] = Outcome.UNREACHABLE.value  # Only if the map changed under the field.
        keys, serials = served["key"].copy(), served["serial"].copy()
        batch = ResultBatch(keys, serials, outcomes, stale, costs, lengths, nodes)
        self._context.request_table.complete(batch)
        meter.left -= prices.DELIVER_BATCH_NS
