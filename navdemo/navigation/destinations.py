"""Where a query leads. The regions decide that, before any path is searched for."""

import numpy as np

from navdemo._archive import Archive, Range, below
from navdemo._kernel import Ints
from navdemo.navigation.pathfinder import Pathfinder
from navdemo.navigation.queries import (
    NO_DESTINATION,
    NO_NODES,
    Destination,
    Goal,
    Nearest,
    Query,
    serialize_destination,
)
from navdemo.paths import Outcome
from navdemo.search import prices, tuning
from navdemo.search.closest import ClosestSearch
from navdemo.search.regions import CLOSED
from navdemo.search.work import BEGIN, DONE, Meter, SlicedTask

_CHECK_GOALS, _DECIDE, _FIND_CLOSEST = range(1, 4)


def known_destination(pathfinder: Pathfinder, start: int, query: Query) -> Destination | None:
    """The destination, if it is plain or was found before from the same region."""
    regions = pathfinder.regions
    region = pathfinder.regions.region_of(start)
    if remembered := pathfinder.destinations.get((region, query)):
        return remembered
    if isinstance(query, Goal):
        if regions.connects(start, query.node):
            return Destination(Outcome.FOUND, np.array([query.node], np.int32))
        if not (query.closest or pathfinder.table.geometry.contains_node(query.node)):
            return Destination(Outcome.OFF_MAP)
    return Destination(pathfinder.refusal_for(start)) if region == CLOSED else None


class DestinationSearch(SlicedTask):
    """Finds the `destination` of `query` from `start`, which holds for the rest of its region too."""

    destination = NO_DESTINATION
    _closest: ClosestSearch

    def __init__(self, pathfinder: Pathfinder, start: int, query: Query) -> None:
        self._pathfinder = pathfinder
        self._start = start
        self._query = query
        self._region = CLOSED
        self._version = pathfinder.regions.version
        self._goals = query.nodes if isinstance(query, Nearest) else np.array([query.node], np.int32)
        self._open_goals: list[Ints] = []
        self._reaches_any = False

    def serialize(self, archive: Archive) -> None:
        table = self._pathfinder.table
        phases = {DONE: 0, BEGIN: 0, _DECIDE: 0, _FIND_CLOSEST: 0}
        self._serialize_phase(archive, {**phases, _CHECK_GOALS: len(self._goals)})
        self._region = archive.integer(self._region, below(2**31))
        self._version = archive.integer(self._version, Range(-1, table.version))
        self._reaches_any = archive.flag(self._reaches_any)
        self._open_goals = [
            archive.array(np.concatenate([NO_NODES, *self._open_goals]), below(len(table.floor)))
        ]
        self.destination = serialize_destination(archive, self.destination, len(table.floor))
        if self.phase == _FIND_CLOSEST:
            self._closest = self._new_closest_search() if archive.is_loading else self._closest
            self._closest.serialize(archive)

    def _step(self, meter: Meter) -> None:
        if self.phase == BEGIN:
            if known := known_destination(self._pathfinder, self._start, self._query):
                self.destination = known
                self.phase = DONE
            else:
                self._region = self._pathfinder.regions.region_of(self._start)
                self.phase = _CHECK_GOALS
        elif self.phase == _CHECK_GOALS:
            self._check_goals(meter)
        elif self.phase == _DECIDE:
            self._decide(meter)
        elif self.phase == _FIND_CLOSEST and self._closest.advance(meter):
            ties = self._closest.nodes
            if len(ties) > 1:
                x, y = self._pathfinder.table.geometry.cells_of(ties).T
                ties = ties[np.lexsort((x, y))]
                meter.left -= prices.SORT_TIES_NS
            self._finish(Destination(Outcome.PARTIAL if len(ties) else Outcome.UNREACHABLE, ties))

    def _check_goals(self, meter: Meter) -> None:
        first, last = self._next_slice(len(self._goals), prices.DESTINATION_GOAL_NS, meter, then=_DECIDE)
        regions = self._pathfinder.regions
        goals = self._goals[first:last]
        goal_regions = regions.regions_of(goals)
        if not self._reaches_any:
            self._reaches_any = not regions.reach_of(self._region).isdisjoint(goal_regions.tolist())
        self._open_goals.append(goals[goal_regions != CLOSED])
        meter.left -= prices.DESTINATION_SLICE_NS + prices.DESTINATION_GOAL_NS * len(goals)

    def _decide(self, meter: Meter) -> None:
        meter.left -= prices.DESTINATION_NS
        open_goals = np.concatenate(self._open_goals)
        if self._reaches_any:
            self._finish(Destination(Outcome.FOUND, open_goals))
        elif not (self._query.closest and len(self._goals)):
            self._finish(Destination(Outcome.UNREACHABLE if len(open_goals) else Outcome.GOAL_BLOCKED))
        else:
            self._closest = self._new_closest_search()
            self.phase = _FIND_CLOSEST

    def _new_closest_search(self) -> ClosestSearch:
        query = self._query
        regions = self._pathfinder.regions
        geometry = self._pathfinder.table.geometry
        place = (isinstance(query, Goal) and query.beyond) or geometry.lattice_of_node(self._goals.item(0))
        return ClosestSearch(regions, regions.reach_of(self._region), place)

    def _finish(self, destination: Destination) -> None:
        self.destination = destination
        self.phase = DONE
        remembered = self._pathfinder.destinations
        if self._version == self._pathfinder.table.version:
            if len(remembered) == tuning.REMEMBERED_GOALS:
                remembered.clear()
            remembered[self._region, self._query] = destination
