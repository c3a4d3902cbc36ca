"""Answering each kind of query by the cheapest means that is exact: cache, regions, flow field or A*."""

from navdemo._archive import Archive, Range
from navdemo.navigation.context import QueryContext
from navdemo.navigation.destinations import DestinationSearch, known_destination
from navdemo.navigation.flow_fields import FlowField
from navdemo.navigation.path_tasks import SEARCHING, FlowFieldRead, PathSearch, PathTask
from navdemo.navigation.pathfinder import Pathfinder
from navdemo.navigation.queries import Destination, Goal, PathResult, Query
from navdemo.paths import Outcome
from navdemo.search import prices
from navdemo.search.work import BEGIN, DONE, Meter

_FIND_DESTINATION, _FIND_PATH = range(1, 3)
_FOUND = Outcome.FOUND  # Looking up an enum's member is slow.


def begin_query(
    pathfinder: Pathfinder, start: int, query: Query, context: QueryContext
) -> PathResult | PathTask:
    """The answer, or the task that will find it.

    The usual case, one goal on a map that has not changed, makes no task: that costs as much as a
    short search.
    """
    if not pathfinder.is_current:
        found = None if context.waits_for_tables else _find_plainly(pathfinder, start, query, context)
        return found or GoalQuery(pathfinder, start, query, context)
    if not isinstance(query, Goal):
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


def _find_plainly(
    pathfinder: Pathfinder, start: int, query: Query, context: QueryContext
) -> PathResult | None:
    """A path that needs none of the tables that are behind, if the meter pays for finding it."""
    context.goal[0] = query.node if isinstance(query, Goal) else 0
    meter = context.meter
    goals = context.goal if isinstance(query, Goal) else query.nodes
    if 0 < len(goals) * prices.PUSH_GOAL_NS < meter.left:
        pathfinder.stats.searches += 1
        nodes, cost = context.searcher.find_plainly(pathfinder.table, goals, start, meter)
        if len(nodes):
            return PathResult(_FOUND, nodes, cost)
    meter.left = min(meter.left, 0)
    return None


def _begin_path(
    pathfinder: Pathfinder, start: int, query: Goal, context: QueryContext
) -> PathResult | PathTask:
    """The path to a goal that is within reach, or the task that will find it."""
    goals = context.goal
    meter = context.meter
    searcher = context.searcher
    goals[0] = query.node
    if context.uses_fields and (field := pathfinder.earned_field(query, goals, meter)):
        return FlowFieldRead(pathfinder, searcher, start, Destination(_FOUND, goals), field)
    pathfinder.stats.searches += 1
    if pathfinder.landmarks.is_suspended:
        return PathSearch(pathfinder, searcher, start, Destination(_FOUND, goals))
    found = searcher.find(pathfinder.jump_table.jumps, pathfinder.landmarks.distances, goals, start, meter)
    if found is None:
        return PathSearch(pathfinder, searcher, start, Destination(_FOUND, goals), SEARCHING)
    return PathResult(_FOUND, *found)


class GoalQuery(PathTask):
    """Brings the tables up to the map as it was when asked, then tries cache, regions and search."""

    _destination: DestinationSearch
    _path: PathTask

    def __init__(self, pathfinder: Pathfinder, start: int, query: Query, context: QueryContext) -> None:
        self._pathfinder = pathfinder
        self._start = start
        self._query = query
        self._context = context
        self._version = pathfinder.table.version

    def skip_to(self, path: PathTask) -> "GoalQuery":
        """Go on with the task that finds the path."""
        self._path = path
        self.phase = _FIND_PATH
        return self

    def serialize(self, archive: Archive) -> None:
        pathfinder = self._pathfinder
        start = self._start
        self._serialize_phase(archive, {BEGIN: 0, _FIND_DESTINATION: 0, _FIND_PATH: 0})
        self._version = archive.integer(self._version, Range(0, pathfinder.table.version))
        if self.phase == _FIND_DESTINATION:
            if archive.is_loading:
                self._destination = DestinationSearch(pathfinder, start, self._query)
            self._destination.serialize(archive)
        elif self.phase == _FIND_PATH:
            reads_field = archive.flag(not archive.is_loading and isinstance(self._path, FlowFieldRead))
            if archive.is_loading:
                blank = (
                    pathfinder,
                    self._context.searcher,
                    start,
                    Destination(_FOUND, self._context.goal[:1].copy()),
                )
                self._path = FlowFieldRead(*blank, FlowField(0)) if reads_field else PathSearch(*blank)
            self._path.serialize(archive)

    def _step(self, meter: Meter) -> None:
        if self.phase == BEGIN and self._pathfinder.catch_up(self._version, meter):
            self._look_up(meter)
        elif self.phase == _FIND_DESTINATION and self._destination.advance(meter):
            self._choose_method(self._destination.destination, meter)
        elif self.phase == _FIND_PATH and self._path.advance(meter):
            self._remember(self._path.result)

    def _look_up(self, meter: Meter) -> None:
        pathfinder = self._pathfinder
        start = self._start
        query = self._query
        if pathfinder.cache.size and (result := pathfinder.cached(start, query, meter)):
            self._finish(result)
        elif destination := known_destination(pathfinder, start, query):
            self._choose_method(destination, meter)
        else:
            self._destination = DestinationSearch(pathfinder, start, query)
            self.phase = _FIND_DESTINATION

    def _choose_method(self, destination: Destination, meter: Meter) -> None:
        pathfinder = self._pathfinder
        context = self._context
        outcome, goals = destination
        has_ties = len(goals) > 1 and outcome is Outcome.PARTIAL  # A field would not break them by row.
        may_use_field = context.uses_fields and not has_ties
        meter.left -= prices.HASH_GOAL_NS * len(goals)
        if not len(goals):
            self._remember(PathResult(outcome))
        elif may_use_field and (field := pathfinder.earned_field(self._query, goals, meter)):
            self.skip_to(FlowFieldRead(pathfinder, context.searcher, self._start, destination, field))
        else:
            pathfinder.stats.searches += 1
            self.skip_to(PathSearch(pathfinder, context.searcher, self._start, destination))

    def _remember(self, result: PathResult) -> None:
        if self._pathfinder.cache.size and self._pathfinder.table.version == self._version:
            self._pathfinder.remember(self._start, self._query, result)
        self._finish(result)

    def _finish(self, result: PathResult) -> None:
        self.result = result
        self.phase = DONE
