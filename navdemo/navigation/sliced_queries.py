"""Answering each kind of query by the cheapest means that is exact: cache, regions, flow field or A*."""

from typing import Generic, TypeVar

import numpy as np

from navdemo.navigation.context import QueryContext
from navdemo.navigation.destinations import DestinationSearch, known_destination
from navdemo.navigation.path_tasks import SEARCHING, FlowFieldRead, PathSearch, PathTask
from navdemo.navigation.pathfinder import Pathfinder
from navdemo.navigation.queries import Destination, Flee, Goal, Nearest, PathResult, Query, Wander
from navdemo.paths import Outcome
from navdemo.search.closest import ClosestSearch
from navdemo.search.flee import FleeSearch
from navdemo.search.regions import CLOSED
from navdemo.search.tracing import path_cost
from navdemo.search.wander import WanderSearch
from navdemo.search.work import BEGIN, DONE, Meter

_Query = TypeVar("_Query", bound=Query)

_LOCATE_THREAT, _FIND_DESTINATION, _FIND_PATH = range(1, 4)
_FOUND = Outcome.FOUND  # Looking up an enum's member is slow.


def begin_query(
    pathfinder: Pathfinder, start: int, query: Query, context: QueryContext
) -> PathResult | PathTask:
    """The answer, or the task that will find it.

    The usual case, one goal on a map that has not changed, makes no task: that costs as much as a
    short search.
    """
    if not isinstance(query, Goal):
        if isinstance(query, Nearest):
            return GoalQuery(pathfinder, start, query, context)
        if isinstance(query, Flee):
            return FleeQuery(pathfinder, start, query, context)
        return WanderQuery(pathfinder, start, query, context)
    if pathfinder.version < pathfinder.table.version:
        return GoalQuery(pathfinder, start, query, context)
    uses_cache = pathfinder.cache.size
    if uses_cache and (cached := pathfinder.cached(start, query, context.meter)):
        return cached
    if pathfinder.regions.connects(start, query.node):
        answer = _begin_path(pathfinder, start, query, context)
        if not isinstance(answer, PathResult):
            return GoalQuery(pathfinder, start, query, context).skip_to(answer)
    elif not query.closest and (refusal := known_destination(pathfinder, start, query)):
        answer = PathResult(refusal.outcome)
    else:
        return GoalQuery(pathfinder, start, query, context)
    if uses_cache:
        pathfinder.remember(start, query, answer)
    return answer


def _begin_path(
    pathfinder: Pathfinder, start: int, query: Goal, context: QueryContext
) -> PathResult | PathTask:
    """The path to a goal that is within reach, or the task that will find it."""
    goals, meter, searcher = context.goal, context.meter, context.searcher
    goals[0] = query.node
    if context.uses_fields and (field := pathfinder.earned_field(query, goals, meter)):
        return FlowFieldRead(pathfinder, field, start, _FOUND)
    pathfinder.stats.searches += 1
    if pathfinder.landmarks.is_suspended:
        return PathSearch(pathfinder, searcher, start, Destination(_FOUND, goals))
    found = searcher.find(pathfinder.jump_table.jumps, pathfinder.landmarks.distances, goals, start, meter)
    if found is None:
        return PathSearch(pathfinder, searcher, start, Destination(_FOUND, goals), SEARCHING)
    return tuple.__new__(PathResult, (_FOUND, found[0], found[1]))  # Twice as quick as PathResult().


class SlicedQuery(PathTask, Generic[_Query]):
    """A query under way. It begins by bringing the tables up to the map as it was when asked."""

    def __init__(self, pathfinder: Pathfinder, start: int, query: _Query, context: QueryContext) -> None:
        self._pathfinder, self._start, self._query, self._context = pathfinder, start, query, context
        self._version = pathfinder.table.version

    def _finish(self, result: PathResult) -> None:
        self.result, self.phase = result, DONE


class GoalQuery(SlicedQuery[Goal | Nearest]):
    """Looks in the cache, finds the destination, then finds the path."""

    _destination: DestinationSearch
    _path: PathTask

    def skip_to(self, path: PathTask) -> "GoalQuery":
        """Go on with the task that finds the path."""
        self._path, self.phase = path, _FIND_PATH
        return self

    def _step(self, meter: Meter) -> None:
        if self.phase == BEGIN and self._pathfinder.catch_up(self._version, meter):
            self._look_up(meter)
        elif self.phase == _FIND_DESTINATION and self._destination.advance(meter):
            self._choose_method(self._destination.destination, meter)
        elif self.phase == _FIND_PATH and self._path.advance(meter):
            self._remember(self._path.result)

    def _look_up(self, meter: Meter) -> None:
        pathfinder, start, query = self._pathfinder, self._start, self._query
        if pathfinder.cache.size and (result := pathfinder.cached(start, query, meter)):
            self._finish(result)
        elif destination := known_destination(pathfinder, start, query):
            self._choose_method(destination, meter)
        else:
            self._destination, self.phase = DestinationSearch(pathfinder, start, query), _FIND_DESTINATION

    def _choose_method(self, destination: Destination, meter: Meter) -> None:
        pathfinder, context, (outcome, goals) = self._pathfinder, self._context, destination
        has_ties = len(goals) > 1 and outcome is Outcome.PARTIAL  # A field would not break them by row.
        may_use_field = context.uses_fields and not has_ties
        if not len(goals):
            self._remember(PathResult(outcome))
        elif may_use_field and (field := pathfinder.earned_field(self._query, goals, meter)):
            self.skip_to(FlowFieldRead(pathfinder, field, self._start, outcome))
        else:
            pathfinder.stats.searches += 1
            self.skip_to(PathSearch(pathfinder, context.searcher, self._start, destination))

    def _remember(self, result: PathResult) -> None:
        if self._pathfinder.cache.size and self._pathfinder.table.version == self._version:
            self._pathfinder.remember(self._start, self._query, result)
        self._finish(result)


class FleeQuery(SlicedQuery[Flee]):
    """Moves a threat that is inside a wall to the nearest open node, then searches away from it."""

    _closest: ClosestSearch
    _path: FleeSearch

    def _step(self, meter: Meter) -> None:
        if self.phase == BEGIN and self._pathfinder.catch_up(self._version, meter):
            self._check_ends()
        elif self.phase == _LOCATE_THREAT and self._closest.advance(meter):
            # Of equally near nodes, the threat is taken to be on one that the agent can reach.
            ties, regions = self._closest.nodes.tolist(), self._pathfinder.regions
            on_this_side = [node for node in ties if regions.connects(self._start, node)]
            self._flee_from((on_this_side or ties or [self._start])[0])
        elif self.phase == _FIND_PATH and self._path.advance(meter):
            cost = path_cost(self._pathfinder.jump_table.jumps, self._path.nodes)
            self._finish(
                PathResult(_FOUND if self._path.is_safe else Outcome.PARTIAL, self._path.nodes, cost)
            )

    def _check_ends(self) -> None:
        regions, geometry = self._pathfinder.regions, self._pathfinder.table.geometry
        if regions.region_of(self._start) == CLOSED:
            self._finish(PathResult(self._pathfinder.refusal_for(self._start)))
        elif regions.region_of(self._query.threat) == CLOSED:
            place = geometry.lattice_of_node(self._query.threat)
            self._closest = ClosestSearch(geometry.plane, regions.components, None, place)
            self.phase = _LOCATE_THREAT
        else:
            self._flee_from(self._query.threat)

    def _flee_from(self, threat: int) -> None:
        self._pathfinder.stats.searches += 1
        searchers = self._context.searcher, self._context.second_searcher
        jumps = self._pathfinder.jump_table.jumps
        self._path = FleeSearch(searchers, jumps, self._start, threat, self._query.distance)
        self.phase = _FIND_PATH


class WanderQuery(SlicedQuery[Wander]):
    """Picks a node near home, then finds the path to it. From far away it heads home."""

    _destination: WanderSearch
    _path: PathTask

    def _step(self, meter: Meter) -> None:
        if self.phase == BEGIN and self._pathfinder.catch_up(self._version, meter):
            self._look_around()
        elif self.phase == _FIND_DESTINATION and self._destination.advance(meter):
            self._path, self.phase = self._path_to(self._destination.goal), _FIND_PATH
        elif self.phase == _FIND_PATH and self._path.advance(meter):
            self._finish(self._path.result)

    def _look_around(self) -> None:
        pathfinder, start, (home, distance, seed) = self._pathfinder, self._start, self._query
        if pathfinder.regions.region_of(start) == CLOSED:
            self._finish(PathResult(pathfinder.refusal_for(start)))
            return
        jumps, plane = pathfinder.jump_table.jumps, pathfinder.table.geometry.plane
        self._destination = WanderSearch(self._context.searcher, jumps, plane, start, (home, distance), seed)
        self.phase = _FIND_DESTINATION

    def _path_to(self, goal: int | None) -> PathTask:
        if goal is None:
            return GoalQuery(
                self._pathfinder, self._start, Goal(self._query.home, closest=True), self._context
            )
        self._pathfinder.stats.searches += 1
        destination = Destination(_FOUND, np.array([goal], np.int32))
        return PathSearch(self._pathfinder, self._context.searcher, self._start, destination)
