"""Answers queries for one profile, by the cheapest means that is exact: cache, regions, field or search."""

import dataclasses
import functools
from collections import OrderedDict
from typing import NamedTuple

import numpy as np

from navdemo._kernel import Ints
from navdemo.grid import Grid, Profile
from navdemo.grid.geometry import Geometry
from navdemo.grid.grid import move_table_of
from navdemo.navigation.cache import CacheValidator, PathCache
from navdemo.navigation.flow_fields import FlowField, FlowFieldPool
from navdemo.navigation.queries import NO_NODES, Flee, Goal, Nearest, PathResult, Query, Stats, Wander
from navdemo.paths import Outcome, Path
from navdemo.search import prices, tuning
from navdemo.search.closest import closest_nodes
from navdemo.search.direct import direct
from navdemo.search.jumps import JumpTable
from navdemo.search.landmarks import Landmarks
from navdemo.search.regions import CLOSED, Regions
from navdemo.search.roaming import flee, wander_goal
from navdemo.search.searcher import RESUME, Searcher
from navdemo.search.tracing import path_cost, write_cells
from navdemo.search.work import Meter, Work

_TIE = 1e-9  # A share of the cost.
_GOAL_BYTES = 40
_FOUND = Outcome.FOUND  # Looking up an enum's member is slow.


@dataclasses.dataclass(frozen=True, slots=True)
class SharedState:
    """What the pathfinders of one system share."""

    stats: Stats
    cache: PathCache
    fields: FlowFieldPool


class QueryContext:
    """The memory and the meter of one line of work. A paused request and `find_path` each have their own."""

    def __init__(self, node_count: int, *, uses_fields: bool) -> None:
        self.meter, self.uses_fields = Meter(), uses_fields
        self.searcher = Searcher(node_count)
        self.searcher.state.visits["stamp"] = 0  # Take the page faults now, not in some frame.
        self.goal = np.zeros(1, np.int32)

    @functools.cached_property
    def second_searcher(self) -> Searcher:
        """For the threat, when someone flees."""
        return Searcher(len(self.searcher.path_buffer))


class Destination(NamedTuple):
    """How a query from some region must end, and the nodes to search from if it ends in a path."""

    outcome: Outcome
    goals: Ints = NO_NODES


class Pathfinder:
    """One profile's tables, and the choice among them."""

    def __init__(self, grid: Grid, profile: Profile, shared: SharedState) -> None:
        self.table = move_table_of(grid, profile)
        self.regions, self.jump_table = Regions(self.table), JumpTable(self.table)
        self.landmarks = Landmarks(move_table_of(grid, profile, relaxed=True), 0)
        self.version = -1  # Of the map that all the tables last showed.
        self.popular = min(
            max(
                len(self.table.floor) // tuning.FLOW_FIELD_NODES_PER_REQUEST,
                tuning.FLOW_FIELD_FEWEST_REQUESTS,
            ),
            tuning.FLOW_FIELD_MOST_REQUESTS,
        )
        self._stats, self._cache, self._fields = shared.stats, shared.cache, shared.fields
        self._validator = CacheValidator(self.table)
        self._request_counts: OrderedDict[Query, int] = OrderedDict()
        self._destinations: dict[tuple[int, Query], Destination] = {}

    def catch_up(self, meter: Meter) -> Work[None]:
        """Bring the tables up to the map as it is now."""
        version = self.table.version
        for derived in self.regions, self.jump_table:
            while derived.version < version:
                yield from meter.pause()
                derived.catch_up(meter)
        if self.version < version:
            self.landmarks.review()
            self._destinations.clear()
            self.version = version
            meter.left -= prices.CAUGHT_UP_NS

    def count_request(self, query: Query) -> None:
        """Note that one more will ask `query`. Enough of them earn it a field."""
        counts = self._request_counts
        counts[query] = counts.pop(query, 0) + 1
        if len(counts) > tuning.REMEMBERED_GOALS:
            counts.popitem(last=False)

    def answer(self, start: int, query: Query, context: QueryContext) -> PathResult | Work[PathResult]:
        """The path for `query`, or the work that will return it, which is right if the map stays as it is.

        The usual case makes no generator, as that would cost as much as a short search.
        """
        if (
            type(query) is not Goal
            or self.version < self.table.version
            or not self.regions.connects(start, query[0])
        ):
            return self._answer_any(start, query, context)
        goals, meter = context.goal, context.meter
        goals[0] = query[0]
        if self._cache.size and (result := self._recall(start, query, meter)):
            return result
        if context.uses_fields and (field := self._earned_field(query, goals, meter)):
            return self._remembering(start, query, self.version, self._read(field, start, _FOUND, meter))
        self._stats.searches += 1
        found = context.searcher.find(self.jump_table.jumps, self.landmarks.distances, goals, start, meter)
        if found is None:
            return self._remembering(start, query, self.version, self._search(start, RESUME, _FOUND, context))
        result = tuple.__new__(PathResult, (_FOUND, *found))  # Twice as quick as Route().
        if self._cache.size:
            self._remember(start, query, result)
        return result

    def destination(self, start: int, query: Goal | Nearest, meter: Meter) -> Work[Destination]:
        """Where `query` leads from `start`, and from the rest of its region."""
        region = self.regions.region_of(start)
        if isinstance(query, Goal):
            if region != CLOSED and self.regions.connects(start, query.node):
                return Destination(Outcome.FOUND, np.array([query.node], np.int32))
            if not (query.closest or self._is_on_map(query.node)):
                return Destination(Outcome.OFF_MAP)
        if region == CLOSED:
            return Destination(self._refusal(start))
        destination = self._destinations.get((region, query))
        if destination is None:
            version = self.version
            destination = yield from self._find_destination(region, query, meter)
            if len(self._destinations) == tuning.REMEMBERED_GOALS:
                self._destinations.clear()
            if version == self.table.version:
                self._destinations[region, query] = destination
        return destination

    def field_for(self, goals: Ints, version: int, meter: Meter) -> FlowField:
        """The field of `goals`, begun afresh unless it is as new as `version`."""
        key = self.table, goals.tobytes()
        field = self._fields.find(key, version)
        if field is None:
            self._stats.searches += 1
            field = self._fields.claim(key)
            field.begin(self.jump_table.jumps, goals, self.version, meter)
        return field

    def path_of(self, result: PathResult) -> Path:
        """A path in the public form."""
        (outcome, nodes, cost), geometry = result, self.table.geometry
        if type(geometry) is Geometry:
            cells = np.empty((len(nodes), 2), np.int32)
            direct(write_cells)(nodes, geometry.plane.stride, cells.ravel())
        else:
            cells = geometry.cells_of(nodes)
        return Path(outcome, cells, cost, geometry, self.table.inset)

    def _answer_any(self, start: int, query: Query, context: QueryContext) -> Work[PathResult]:
        version = self.table.version
        yield from self.catch_up(context.meter)
        if isinstance(query, Flee | Wander):
            return (yield from self._roam(start, query, context))
        if self._cache.size and (result := self._recall(start, query, context.meter)):
            return result
        return (yield from self._remembering(start, query, version, self._go_to(start, query, context)))

    def _go_to(self, start: int, query: Goal | Nearest, context: QueryContext) -> Work[PathResult]:
        outcome, goals = yield from self.destination(start, query, context.meter)
        if not len(goals):
            return PathResult(outcome)
        has_ties = outcome is Outcome.PARTIAL and len(goals) > 1  # A field would not break them by row.
        if (
            context.uses_fields
            and not has_ties
            and (field := self._earned_field(query, goals, context.meter))
        ):
            return (yield from self._read(field, start, outcome, context.meter))
        self._stats.searches += 1
        return (yield from self._search(start, goals, outcome, context))

    def _remembering(
        self, start: int, query: Goal | Nearest, version: int, work: Work[PathResult]
    ) -> Work[PathResult]:
        result = yield from work
        if self._cache.size and self.table.version == version:
            self._remember(start, query, result)
        return result

    def _recall(self, start: int, query: Goal | Nearest, meter: Meter) -> PathResult | None:
        entry = self._cache.get((self.table, start, query))
        if entry is None:
            return None
        result, version, _ = entry
        if version != self.table.version:
            # Any opening may bring another of many goals nearer.
            if isinstance(query, Nearest) and not self._validator.is_quiet_since(version, meter):
                return None
            if not self._validator.is_valid(result, version, self.jump_table.jumps, meter):
                return None
            if self.version == self.table.version:
                self._remember(start, query, result)
        self._stats.cache_hits += 1
        return result

    def _remember(self, start: int, query: Goal | Nearest, result: PathResult) -> None:
        key_bytes = _GOAL_BYTES * len(query.goals) if isinstance(query, Nearest) else 0
        self._cache.put((self.table, start, query), result, self.version, key_bytes)

    def _find_destination(self, region: int, query: Goal | Nearest, meter: Meter) -> Work[Destination]:
        goals = np.array(query.goals if isinstance(query, Nearest) else [query.node], np.int32)
        regions, reach = self.regions.regions_of(goals), self.regions.reach_of(region)
        meter.left -= prices.DESTINATION_NS + prices.DESTINATION_GOAL_NS * len(goals)
        if not reach.isdisjoint(regions.tolist()):
            return Destination(Outcome.FOUND, np.unique(goals[regions != CLOSED]))
        if not (query.closest and len(goals)):
            return Destination(Outcome.UNREACHABLE if regions.any() else Outcome.GOAL_BLOCKED)
        aim = (isinstance(query, Goal) and query.beyond) or self._place_of(goals.item(0))
        ties = yield from closest_nodes(self.table.geometry.plane, self.regions.components, reach, aim, meter)
        x, y = self.table.geometry.cells_of(ties).T
        meter.left -= prices.SORT_TIES_NS
        return Destination(Outcome.PARTIAL if len(ties) else Outcome.UNREACHABLE, ties[np.lexsort((x, y))])

    def _earned_field(self, query: Query, goals: Ints, meter: Meter) -> FlowField | None:
        if not self._fields.capacity:
            return None
        if field := self._fields.find((self.table, goals.tobytes()), self.version):
            return field
        if self._request_counts.get(query, 0) < self.popular:
            return None
        self._request_counts[query] -= (
            self.popular
        )  # So on a restless map, fields cost no more than searches would.
        return self.field_for(goals, self.version, meter)

    def _read(self, field: FlowField, start: int, outcome: Outcome, meter: Meter) -> Work[PathResult]:
        while not field.has_settled(start):
            yield from meter.pause()
            field.grow(self.jump_table.jumps, meter)
        nodes, cost = field.searcher.path_from(start, self.table.moves.stride, meter)
        return PathResult(outcome if len(nodes) else Outcome.UNREACHABLE, nodes, cost)

    def _search(self, start: int, goals: Ints, outcome: Outcome, context: QueryContext) -> Work[PathResult]:
        searcher, meter = context.searcher, context.meter
        found = searcher.find(self.jump_table.jumps, self.landmarks.distances, goals, start, meter)
        while found is None:
            yield
            found = searcher.find(self.jump_table.jumps, self.landmarks.distances, RESUME, start, meter)
        nodes, cost = found
        result = PathResult(outcome if len(nodes) else Outcome.UNREACHABLE, nodes, cost)
        if len(goals) > 1 and result.outcome is Outcome.PARTIAL and nodes[-1] != goals[0]:
            # Of equally near and equally cheap places the first by row and column wins, so try those before.
            rival = yield from self._search(start, goals[: (goals == nodes[-1]).argmax()], outcome, context)
            return rival if rival.cost <= cost * (1 + _TIE) else result
        return result

    def _roam(self, start: int, query: Flee | Wander, context: QueryContext) -> Work[PathResult]:
        if self.regions.region_of(start) == CLOSED:
            return PathResult(self._refusal(start))
        if isinstance(query, Flee):
            return (yield from self._flee(start, query, context))
        plane, disc = self.table.geometry.plane, (query.home, query.distance)
        goal = yield from wander_goal(
            context.searcher, self.jump_table.jumps, plane, start, disc, query.seed, context.meter
        )
        if goal is None:  # Far from home: head back.
            return (yield from self._go_to(start, Goal(query.home, closest=True), context))
        self._stats.searches += 1
        return (yield from self._search(start, np.array([goal], np.int32), Outcome.FOUND, context))

    def _flee(self, start: int, query: Flee, context: QueryContext) -> Work[PathResult]:
        self._stats.searches += 1
        threat, jumps, meter = query.threat, self.jump_table.jumps, context.meter
        if self.regions.region_of(threat) == CLOSED:
            plane = self.table.geometry.plane
            ties = yield from closest_nodes(
                plane, self.regions.components, None, self._place_of(threat), meter
            )
            # From inside a wall, the threat is taken to be on the fugitive's side.
            threat = min(
                ties.tolist(), key=lambda node: not self.regions.connects(start, node), default=start
            )
        searchers = context.searcher, context.second_searcher
        nodes, is_safe = yield from flee(searchers, jumps, start, threat, query.distance, meter)
        return PathResult(
            Outcome.FOUND if is_safe else Outcome.PARTIAL, nodes, direct(path_cost)(jumps, nodes)
        )

    def _refusal(self, start: int) -> Outcome:
        return Outcome.START_BLOCKED if self._is_on_map(start) else Outcome.OFF_MAP

    def _place_of(self, node: int) -> tuple[int, int]:
        v, u = divmod(node, self.table.moves.stride)
        return u, v

    def _is_on_map(self, node: int) -> bool:
        geometry = self.table.geometry
        return geometry.contains(geometry.cell_of(*self._place_of(node)))
