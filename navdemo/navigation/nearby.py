"""The job that holds many agents' flights and strolls."""

import numpy as np

from navdemo._kernel import Records
from navdemo.navigation.batches import BatchContext
from navdemo.navigation.queries import Goal
from navdemo.navigation.request_table import RequestRef, ResultBatch
from navdemo.navigation.scheduler import RestartableJob
from navdemo.paths import Outcome
from navdemo.search import prices, tuning
from navdemo.search.nearby import NearbyPaths
from navdemo.search.work import BEGIN, DONE, Meter

_FLEEING = 1


class NearbyBatch(RestartableJob):
    """`NEARBY_REQUEST`s of one priority. It is paused only while a flight is."""

    def __init__(self, context: BatchContext, requests: Records) -> None:
        super().__init__(context.pathfinder)
        self._context, self._requests = context, requests
        context.queue(self, requests["priority"].item(0))

    def is_wanted(self) -> bool:
        return len(self._requests) > 0

    def run(self, meter: Meter) -> "NearbyBatch | None":
        if super().run(meter) and self.phase != BEGIN:
            return self
        self.phase, self._restarts = BEGIN, 0
        if self.is_wanted():
            self._context.queue(self, self._requests["priority"].item(0))
        return None

    def _step(self, meter: Meter) -> None:
        scheduler, _, pathfinder, *_ = self._context
        resumes = self.phase == _FLEEING
        if not pathfinder.catch_up(self._version, meter):
            return
        size = 1 if resumes else max(min(tuning.BATCH_SLICE, scheduler.searches_left), 1)
        head = self._context.still_waiting(self._requests[:size])
        self._requests, self.phase = (
            self._requests[max(min(size, len(self._requests)) - len(head), 0) :],
            DONE,
        )
        if len(head):
            self._requests[: len(head)] = head
            meter.left = max(meter.left, 1)
            paths = scheduler.nearby.serve(pathfinder.table, head, resumes, meter)
            self._deliver(paths, meter)
            if scheduler.nearby.is_paused:
                self.phase = _FLEEING

    def _deliver(self, paths: NearbyPaths, meter: Meter) -> None:
        scheduler, request_table, pathfinder, *_ = self._context
        outcomes, costs, lengths, nodes = paths
        served, self._requests = self._requests[: len(costs)], self._requests[len(costs) :]
        pathfinder.stats.searches += len(served)
        if not lengths.all():
            for index in np.flatnonzero(outcomes == Outcome.START_BLOCKED.value).tolist():
                outcomes[index] = pathfinder.refusal_for(served["start"].item(index)).value
            is_astray = outcomes == Outcome.UNREACHABLE.value
            for serial, key, start, home, priority, *_ in served[is_astray].tolist():
                waiter = RequestRef(request_table, key, serial)
                scheduler.submit(pathfinder, start, Goal(home, closest=True), waiter, priority)
            served, outcomes, costs, lengths = (
                each[~is_astray] for each in (served, outcomes, costs, lengths)
            )
        keys, serials, stale = (
            served["key"].copy(),
            served["serial"].copy(),
            np.full(len(served), self._is_stale()),
        )
        request_table.complete(ResultBatch(keys, serials, outcomes, stale, costs, lengths, nodes))
        meter.left -= prices.DELIVER_BATCH_NS
