"""The two ways to get a path to known goals: A*, and reading a flow field."""

from navdemo._archive import SIGNED, Archive
from navdemo.navigation.flow_fields import FlowField
from navdemo.navigation.pathfinder import Pathfinder
from navdemo.navigation.queries import (
    NO_RESULT,
    Destination,
    PathResult,
    serialize_destination,
    serialize_result,
)
from navdemo.paths import Outcome
from navdemo.search.searcher import RESUME, Searcher
from navdemo.search.work import BEGIN, DONE, Meter, SlicedTask

SEARCHING = 1

_TIE = 1e-9  # A share of the cost.


class PathTask(SlicedTask):
    """A task that ends in a `result`, which is right if the map stayed as it was."""

    result = NO_RESULT

    def serialize(self, archive: Archive) -> None:
        raise NotImplementedError


class PathSearch(PathTask):
    """A* to the cheapest of a destination's goals. In phase `SEARCHING`, `searcher` has begun it."""

    def __init__(
        self,
        pathfinder: Pathfinder,
        searcher: Searcher,
        start: int,
        destination: Destination,
        phase: int = BEGIN,
    ) -> None:
        self._pathfinder = pathfinder
        self._searcher = searcher
        self._start = start
        self.phase = phase
        self._outcome, self._goals = destination
        self._repair_share = pathfinder.repair_share(start, self._goals.item(0)) if phase == BEGIN else 0

    def serialize(self, archive: Archive) -> None:
        table = self._pathfinder.table
        self._serialize_phase(archive, {BEGIN: 0, SEARCHING: 0})
        destination = Destination(self._outcome, self._goals)
        self._outcome, self._goals = serialize_destination(archive, destination, len(table.floor))
        archive.require(len(self._goals), "a search with no goal")
        self._repair_share = archive.integer(self._repair_share, SIGNED)
        self.result = serialize_result(archive, self.result, len(table.floor))
        if self.phase == SEARCHING:
            self._searcher.serialize_search(archive, table.moves.stride)

    def _step(self, meter: Meter) -> None:
        if self._repair_share > 0 and self._pathfinder.landmarks.is_suspended:
            share = meter.split(self._repair_share)
            self._repair_share -= share.left
            self._pathfinder.landmarks.repair(share)
            meter.join(share)
        else:
            self._search(meter)

    def _search(self, meter: Meter) -> None:
        self._repair_share = 0
        jumps = self._pathfinder.jump_table.jumps
        landmarks = self._pathfinder.landmarks.distances
        goals = self._goals if self.phase == BEGIN else RESUME
        found = self._searcher.find(jumps, landmarks, goals, self._start, meter)
        if found is None:
            self.phase = SEARCHING
            return
        nodes, cost = found
        self.phase = DONE
        if len(nodes) and cost <= self.result.cost * (1 + _TIE):
            self.result = PathResult(self._outcome, nodes, cost)
            # Of equally near and equally cheap places the first by row and column wins, so try those before.
            if len(self._goals) > 1 and self._outcome is Outcome.PARTIAL and nodes[-1] != self._goals[0]:
                self._goals = self._goals[: (self._goals == nodes[-1]).argmax()]
                self.phase = BEGIN


class FlowFieldRead(PathSearch):
    """Grows a flow field as far as `start` and follows it, or searches if another job takes the field."""

    def __init__(
        self,
        pathfinder: Pathfinder,
        searcher: Searcher,
        start: int,
        destination: Destination,
        field: FlowField,
    ) -> None:
        super().__init__(pathfinder, searcher, start, destination)
        self._field = field
        self._generation = field.generation

    def serialize(self, archive: Archive) -> None:
        super().serialize(archive)
        self._field = archive.choice(self._field, list(self._pathfinder.fields.live.values()))
        self._generation = archive.integer(self._generation)

    def _step(self, meter: Meter) -> None:
        jumps = self._pathfinder.jump_table.jumps
        if self._field.generation != self._generation:
            super()._step(meter)
        elif not self._field.has_settled(self._start):
            self._field.grow(jumps, meter)
        else:
            nodes, cost = self._field.searcher.path_from(self._start, jumps.stride, meter)
            self.result = PathResult(self._outcome if len(nodes) else Outcome.UNREACHABLE, nodes, cost)
            self.phase = DONE
