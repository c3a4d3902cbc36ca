"""Jobs that hold many agents' requests as arrays."""

import math
from typing import NamedTuple

import numpy as np

from navdemo._kernel import Floats, Ints, Records
from navdemo.navigation.flow_fields import FlowField
from navdemo.navigation.pathfinder import Pathfinder
from navdemo.navigation.queries import NO_NODES, Goal, PathResult
from navdemo.navigation.request_table import RequestRef, RequestTable, ResultBatch
from navdemo.navigation.scheduler import Job, RestartableJob, Scheduler, SearchJob
from navdemo.paths import Outcome
from navdemo.search import prices, tuning
from navdemo.search.direct import direct
from navdemo.search.regions import CLOSED
from navdemo.search.tracing import new_path_batch, trace_many
from navdemo.search.work import Work

# One row for each request.
REQUEST = np.dtype([("serial", "i8"), ("key", "i4"), ("start", "i4"), ("goal", "i4"), ("priority", "i4")])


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

    def __init__(self, batch_context: BatchContext, requests: Records) -> None:
        trips = requests["start"].astype(np.int64) << 32 | requests["goal"]
        _, first, inverse = np.unique(trips, return_index=True, return_inverse=True)
        self._batch_context, self._requests, self._done = (
            batch_context,
            requests[np.argsort(first[inverse], kind="stable")],
            0,
        )
        batch_context.queue(self, requests["priority"].item(0))

    def is_wanted(self) -> bool:
        serial, key, *_ = self._requests.item(self._done)
        if not self._batch_context.request_table.is_waiting(key, serial):
            self._requests, self._done = self._batch_context.still_waiting(self._requests[self._done :]), 0
        return self._done < len(self._requests)

    def advance(self) -> Job | None:
        scheduler, request_table, pathfinder, closest, _ = self._batch_context
        start, goal, waiters = self._take_next()
        query = Goal(goal, closest)
        pathfinder.count_request(query)
        job = scheduler.search_jobs.get((pathfinder, start, query))
        if job is None:
            answer = pathfinder.answer(start, query, scheduler.context)
            if isinstance(answer, PathResult):
                scheduler.context.meter.left -= prices.ANSWER_NS
                for _, key, serial in waiters:
                    request_table.complete_one(key, serial, answer, False)
                return None
            job = SearchJob(scheduler, pathfinder, start, query, answer)
        job.waiters += waiters
        return job

    def _take_next(self) -> tuple[int, int, list[RequestRef]]:
        """The next start and goal, and who waits for them. Queues the rest for another turn."""
        request_table, waiters = self._batch_context.request_table, []
        trip = self._requests.item(self._done)[2:4]
        while self._done < len(self._requests):
            serial, key, start, goal, priority = self._requests.item(self._done)
            if (start, goal) != trip:
                self._batch_context.queue(self, priority)
                break
            if request_table.is_waiting(key, serial):
                waiters.append(RequestRef(request_table, key, serial))
            self._done += 1
        return trip[0], trip[1], waiters


class FlowFieldBatch(RestartableJob):
    """Requests for one popular goal, read from its field."""

    is_preemptible = True

    def __init__(self, batch_context: BatchContext, requests: Records) -> None:
        super().__init__(batch_context.pathfinder)
        self._batch_context, self._requests = batch_context, requests
        self._meter = batch_context.scheduler.context.meter
        batch_context.queue(self, requests["priority"].item(0))

    def is_wanted(self) -> bool:
        self._requests = self._batch_context.still_waiting(self._requests)
        return len(self._requests) > 0

    def _attempt(self) -> Work[None]:
        pathfinder, meter = self._batch_context.pathfinder, self._meter
        yield from pathfinder.catch_up(meter)
        self._keep_largest_region()
        if not len(self._requests):
            return
        query = Goal(self._requests["goal"].item(0), self._batch_context.closest)
        outcome, goals = yield from pathfinder.destination(self._requests["start"].item(0), query, meter)
        field, generation = None, 0
        while len(self._requests):
            if meter.left <= 0:
                yield
            elif not len(goals):
                self._refuse(outcome)
            elif field is None or field.generation != generation:
                field = pathfinder.field_for(goals, self._version, meter)  # This may empty the meter.
                generation = field.generation
            else:
                self._read(field, outcome)

    def _keep_largest_region(self) -> None:
        """Where a goal leads depends on the region, so the rest become a job of their own."""
        requests = self._requests
        regions = self._batch_context.pathfinder.regions.regions_of(requests["start"])
        self._meter.left -= prices.BATCH_REGIONS_NS + prices.BATCH_ROW_NS * len(requests)
        if regions[0] != CLOSED and (regions == regions[0]).all():
            return
        found, counts = np.unique(regions, return_counts=True)
        counts[found == CLOSED] = 0
        stays = (regions == found[counts.argmax()]) & (counts.max() >= tuning.FLOW_FIELD_FEWEST_REQUESTS)
        self._requests = requests[stays]
        (FlowFieldBatch if stays.any() else SearchBatch)(self._batch_context, requests[~stays])
        self._meter.left -= prices.BATCH_SPLIT_NS + prices.BATCH_SPLIT_ROW_NS * len(requests)

    def _refuse(self, outcome: Outcome) -> None:
        count = min(self._meter.left // prices.DELIVER_PATH_NS + 1, len(self._requests))
        self._meter.left -= count * prices.DELIVER_PATH_NS
        self._post(outcome, np.full(count, math.inf), np.zeros(count, np.int32), NO_NODES)

    def _read(self, field: FlowField, outcome: Outcome) -> None:
        meter, jumps = self._meter, self._batch_context.pathfinder.jump_table.jumps
        if not field.has_settled(self._requests["start"].item(0)):
            field.grow(jumps, meter)
            return
        starts = self._requests["start"][: meter.left // prices.DELIVER_PATH_NS + 1].copy()
        batch = new_path_batch(self._batch_context.scheduler.context.searcher.path_buffer, len(starts))
        count, spent = direct(trace_many)(field.searcher.state, jumps.stride, starts, batch, meter.left)
        meter.left -= spent
        lengths = batch.ends[:count].copy()
        lengths[1:] -= batch.ends[: count - 1]
        self._post(outcome, batch.costs[:count], lengths, batch.nodes[: batch.ends[count - 1]].copy())

    def _post(self, outcome: Outcome, costs: Floats, lengths: Ints, nodes: Ints) -> None:
        served, self._requests = self._requests[: len(costs)], self._requests[len(costs) :]
        outcomes, stale = np.full(len(costs), outcome.value, np.uint8), np.full(len(costs), self._is_stale())
        if outcome in (Outcome.FOUND, Outcome.PARTIAL):
            outcomes[lengths == 0] = Outcome.UNREACHABLE.value  # Only if the map changed under the field.
        keys, serials = served["key"].copy(), served["serial"].copy()
        self._batch_context.request_table.complete(
            ResultBatch(keys, serials, outcomes, stale, costs, lengths, nodes)
        )
        self._meter.left -= prices.DELIVER_BATCH_NS
