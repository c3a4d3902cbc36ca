"""The job that holds many agents' flights and strolls."""

import numpy as np

from navdemo._archive import Archive
from navdemo._kernel import Records
from navdemo.navigation.batches import Batch
from navdemo.navigation.jobs import Job, RestartableJob, Workspace
from navdemo.navigation.queries import Goal, PathResult
from navdemo.navigation.request_table import RequestRef, RequestTable
from navdemo.navigation.revision import mended
from navdemo.paths import Outcome
from navdemo.search import prices, tuning
from navdemo.search.nearby import NearbyPaths
from navdemo.search.work import BEGIN, DONE, Meter

_FLEEING = 1


class NearbyBatch(Batch, RestartableJob):
    """`NearbyRequest.dtype`s. A turn answers a slice of them, or goes on with a flight that paused."""

    _last_phase = _FLEEING

    @property
    def distance(self) -> float:
        return float(self._requests["distance"].item(0))

    def run(self, workspace: Workspace, meter: Meter) -> Job | None:
        super().run(workspace, meter)
        if self.phase == _FLEEING:
            return self
        self.phase = BEGIN
        return None

    def serialize(self, archive: Archive, workspace: Workspace, request_table: RequestTable) -> None:
        super().serialize(archive, workspace, request_table)
        if self.phase == _FLEEING and not self.is_outdated:
            archive.require(len(self._requests) and self._requests["flees"][0], "a flight for nobody")
            workspace.nearby.serialize_flight(archive, self.pathfinder.table.moves, self.distance)

    def _step(self, meter: Meter) -> None:
        resumes = self.phase == _FLEEING
        searcher = self._workspace.nearby
        most = 1 if resumes or self._restarts else tuning.BATCH_SLICE
        count = min(max(self.context.scheduler.searches_left, 1), most)
        paths = searcher.serve(self.pathfinder.table, self._first_waiting(count, meter), resumes, meter)
        self.phase = _FLEEING if searcher.is_paused else DONE
        if len(paths.nodes) and self._is_stale():
            self._deliver_mended(paths, meter)
        elif len(paths.costs):
            self._deliver(self._take(len(paths.costs)), paths, meter)
            self._restarts = 0

    def _deliver_mended(self, paths: NearbyPaths, meter: Meter) -> None:
        """`paths` holds just the flight that paused."""
        self.pathfinder.stats.searches += 1
        flight = PathResult(Outcome(paths.outcomes.item()), paths.nodes)
        if answer := mended(self.pathfinder, flight, self._workspace.context, tuning.MEND_NS):
            self._complete_first(answer)
            self._restarts = 0
        else:
            self._try_again(meter)

    def _deliver(self, served: Records, paths: NearbyPaths, meter: Meter) -> None:
        outcomes, costs, lengths, nodes = paths
        self.pathfinder.stats.searches += len(served)
        meter.left -= prices.DELIVER_BATCH_NS
        is_astray = outcomes == Outcome.UNREACHABLE.value
        if is_astray.any():
            self._send_home(served[is_astray])
            served, outcomes, costs, lengths = (each[~is_astray] for each in (served, *paths[:3]))
        for index in np.flatnonzero(lengths == 0).tolist():
            outcomes[index] = self.pathfinder.refusal_for(served["start"].item(index)).value
        self._complete(served, (outcomes, costs, lengths, nodes))

    def _send_home(self, wanderers: Records) -> None:
        scheduler, request_table, pathfinder, _, purpose, _ = self.context
        for serial, key, start, home, priority, *_ in wanderers.tolist():
            waiter = RequestRef(request_table, key, serial)
            scheduler.submit(pathfinder, start, Goal(home, closest=True), waiter, priority, purpose)
