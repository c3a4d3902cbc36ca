"""The public face of path finding."""

import copy
import math
from typing import TypeAlias

import numpy as np

from navdemo import _checks
from navdemo._archive import SIGNED, Archive
from navdemo._checks import Cell
from navdemo._kernel import Floats, Ints
from navdemo.grid import Grid, Profile
from navdemo.grid.access import geometry_of
from navdemo.grid.grid import Cells, layers_of
from navdemo.grid.profile import checked_profile
from navdemo.navigation.budget import Budget
from navdemo.navigation.cache import PathCache
from navdemo.navigation.cells import CellReader
from navdemo.navigation.context import QueryContext, SharedState
from navdemo.navigation.direct import DirectSearch
from navdemo.navigation.flow_fields import FlowFieldPool
from navdemo.navigation.path_queue import PathQueue
from navdemo.navigation.pathfinder import Pathfinder
from navdemo.navigation.pathfinder_pool import PathfinderPool
from navdemo.navigation.queries import Goal, PathResult, Stats
from navdemo.navigation.requests import PathRequest, RequestWaiter
from navdemo.navigation.scheduler import Scheduler
from navdemo.navigation.sliced_queries import begin_query
from navdemo.paths import Path
from navdemo.search import tuning
from navdemo.search.distances import costs_of_flood
from navdemo.search.work import UNLIMITED, Meter

Options: TypeAlias = tuple[float | None, int | None, int, float]  # The constructor's, in order.


class NavigationSystem:
    """Finds cheapest paths on a grid, at once or from a queue under a budget. It needs no esper.

    `budget_ms` is nominal: fixed constants turn it into counted work. None lifts it, or `max_queries`.
    `cache_size` counts paths; 0 turns the cache off. `memory_mb` caps landmarks, fields and cache together.

    >>> navigation = NavigationSystem(Grid([[0, 1, 0], [0, 0, 0]]))
    >>> navigation.find_path((0, 0), (2, 0)).cells.tolist()
    [[0, 0], [0, 1], [1, 1], [2, 1], [2, 0]]
    >>> navigation.find_path((0, 0), (1, 0))
    <Path GOAL_BLOCKED, 0 cells, cost inf>
    """

    def __init__(
        self,
        grid: Grid,
        *,
        budget_ms: float | None = 2.0,
        max_queries: int | None = 256,
        cache_size: int = 4096,
        memory_mb: float = 256,
    ) -> None:
        if not isinstance(grid, Grid):
            raise TypeError(f"grid must be a Grid, not {type(grid).__name__}")
        self._set_up(grid, budget_ms, max_queries, cache_size, memory_mb)
        if self._geometry.node_count > tuning.LARGEST_UNPREPARED:  # Or it would stall the first update.
            self._get_ready()

    def _set_up(
        self, grid: Grid, budget_ms: float | None, max_queries: int | None, cache_size: int, memory_mb: float
    ) -> None:
        budget_ms = None if budget_ms is None else _checks.positive(budget_ms, "budget_ms")
        self._max_queries = (
            UNLIMITED if max_queries is None else _checks.integer(max_queries, "max_queries", least=1)
        )
        cache_size = _checks.integer(cache_size, "cache_size", least=0)
        memory = _checks.number(memory_mb, "memory_mb", least=0) * 2**20
        self._options = budget_ms, max_queries and self._max_queries, cache_size, memory / 2**20
        self._geometry = geometry_of(grid)
        self._grid = grid
        self._reader = CellReader(self._geometry)
        nodes = self._geometry.node_count
        self._shared = SharedState(
            Stats(),
            PathCache(cache_size, int(memory * tuning.CACHE_MEMORY)),
            FlowFieldPool(nodes, int(memory * tuning.FLOW_FIELD_MEMORY)),
        )
        self._context, queue_context = (
            QueryContext(nodes, Meter(), uses_fields=is_queue) for is_queue in (False, True)
        )
        self._is_ready = False
        self._direct = DirectSearch(self._geometry, self._context)
        self._scheduler = Scheduler(queue_context, self._context.searcher, self._shared.stats)
        self._budget = Budget(budget_ms, self._scheduler.context.meter)
        landmark_bytes = int(memory * tuning.LANDMARK_MEMORY)
        self._pathfinders = PathfinderPool(grid, self._shared, self._scheduler, landmark_bytes)
        self._path_queue = PathQueue(self._pathfinders, self._scheduler, self._budget, self._shared)

    @property
    def grid(self) -> Grid:
        """The map."""
        return self._grid

    @property
    def stats(self) -> Stats:
        """A snapshot of `searches` and `cache_hits` so far, and of how many requests are `pending`."""
        return copy.copy(self._shared.stats)

    def find_path(
        self, start_cell: Cell, goal_cell: Cell, *, closest: bool = False, profile: Profile | None = None
    ) -> Path:
        """A cheapest path on the map as it is, now and outside the budget.

        With `closest`, a goal out of reach gives a `PARTIAL` path to the reachable cell nearest to it.
        """
        start = self._reader.node(start_cell, "start_cell")
        if closest is not False or (profile is not None and checked_profile(profile).gravity):
            goal_query = self._reader.goal(goal_cell, closest)
            return self._answer_now(*self._on_floors(start, goal_query, profile), profile)
        goal = self._reader.node(goal_cell, "goal_cell")
        path = self._direct.find(self._pathfinders.get(profile), start, goal)
        return self._answer_now(start, Goal(goal), profile) if path is None else path

    def request(
        self,
        start_cell: Cell,
        goal_cell: Cell,
        *,
        priority: int = 0,
        closest: bool = False,
        profile: Profile | None = None,
    ) -> PathRequest:
        """Queue a path for `update` to find. Higher priority goes first, and waiting raises it."""
        start = self._reader.node(start_cell, "start_cell")
        goal = self._reader.goal(goal_cell, closest)
        priority = _checks.integer(priority, "priority")
        if not self._is_ready:
            self._get_ready()
        pathfinder = self._pathfinders.get(profile)
        request = PathRequest(pathfinder, self._shared.stats)
        start, goal = self._on_floors(start, goal, profile) if pathfinder.table.has_gravity else (start, goal)
        self._scheduler.submit(pathfinder, start, goal, RequestWaiter(request), priority)
        return request

    def update(self) -> None:
        """Serve requests within the budget, and spend what is left on making later ones quicker."""
        if not self._is_ready:
            self._get_ready()
        meter = self._scheduler.context.meter
        pathfinders = self._pathfinders
        self._budget.open()
        is_prepared = pathfinders.prepared_at == pathfinders.layers.edits
        if not is_prepared:
            pathfinders.free_unused()
            pathfinders.build_move_tables(meter)
        scheduler = self._scheduler
        scheduler.backlog.build_landmarks(self._shared.stats.pending, pathfinders.by_profile.values(), meter)
        if scheduler.serve(self._max_queries) and not is_prepared:
            pathfinders.prepare(meter)
        self._budget.close()

    def prepare(self, *, profile: Profile | None = None) -> None:
        """Do now the speed-up work that `update` does with spare budget, for `profile` and all in use."""
        self._pathfinders.expect(profile)
        if not self._is_ready:
            self._get_ready()
        self._pathfinders.share_room_equally()
        self._pathfinders.prepare(Meter())

    def reachable(self, start_cell: Cell, goal_cell: Cell, *, profile: Profile | None = None) -> bool:
        """Whether there is a path. It takes no search."""
        start = self._reader.node(start_cell, "start_cell")
        goal = self._reader.node(goal_cell, "goal_cell")
        pathfinder = self._current_pathfinder(profile)
        return pathfinder.regions.connects(*map(pathfinder.table.node_for_cell, (start, goal)))

    def would_disconnect(
        self, cells: Cells, start_cells: Cells, goal_cell: Cell, *, profile: Profile | None = None
    ) -> bool:
        """Whether blocking `cells` would cut off any start that can reach the goal now. Changes nothing."""
        walls = self._reader.nodes(cells, "cells")
        starts = self._reader.nodes(start_cells, "start_cells")
        goal = self._reader.node(goal_cell, "goal_cell")
        pathfinder = self._current_pathfinder(profile)
        if pathfinder.table.has_gravity:
            raise ValueError(
                "would_disconnect takes no profile with gravity, to which a wall is also a floor"
            )
        before = pathfinder.regions
        after = before.without(pathfinder.table.nodes_covering(walls))
        return bool((before.connects_each(starts, goal) & ~after.connects_each(starts, goal)).any())

    def distance_map(
        self, cells: Cells, *, max_cost: float = math.inf, profile: Profile | None = None
    ) -> Floats:
        """A [y, x] array of the cost from the nearest of `cells`; inf beyond `max_cost` or out of reach."""
        origins = self._reader.nodes(cells, "cells")
        max_cost = math.inf if _is_infinite(max_cost) else _checks.number(max_cost, "max_cost", least=0)
        pathfinder = self._current_pathfinder(profile)
        searcher = self._context.searcher
        if pathfinder.table.has_gravity:
            origins = np.unique(np.fromiter(map(pathfinder.table.node_for_cell, origins.tolist()), np.int32))
        origins = origins[pathfinder.table.moves.cost[origins] < math.inf]
        self._shared.stats.searches += 1
        jumps = pathfinder.jump_table.reversed()
        searcher.begin_flood(jumps, origins, self._context.meter)
        searcher.flood(jumps, max_cost, self._context.meter)
        return costs_of_flood(searcher.state, jumps, origins, max_cost, self._geometry)

    def _get_ready(self) -> None:
        """What the queue needs before its first update. A few calls of `find_path` do without."""
        self._touch_memory()
        self._current_pathfinder(None)

    def _touch_memory(self) -> None:
        self._scheduler.touch_memory()
        self._is_ready = True

    def _on_floors(self, start: int, goal: Goal, profile: Profile | None) -> tuple[int, Goal]:
        table = self._pathfinders.get(profile).table
        return table.node_for_cell(start), goal._replace(node=table.node_for_cell(goal.node))

    def _answer_now(self, start: int, query: Goal, profile: Profile | None) -> Path:
        pathfinder = self._pathfinders.get(profile)
        answer = begin_query(pathfinder, start, query, self._context)
        if not isinstance(answer, PathResult):
            answer.advance(self._context.meter)
            answer = answer.result
        return pathfinder.path_of(answer)

    def _current_pathfinder(self, profile: Profile | None) -> Pathfinder:
        pathfinder = self._pathfinders.get(profile)
        if not pathfinder.is_current:
            pathfinder.catch_up(pathfinder.table.version, self._context.meter)
        return pathfinder


def options_of(navigation: NavigationSystem) -> Options:
    return navigation._options


def blank_system(grid: Grid, options: Options) -> NavigationSystem:
    """One that has derived nothing from its map, for `serialize_system` to fill."""
    navigation = NavigationSystem.__new__(NavigationSystem)
    navigation._set_up(grid, *options)
    navigation._touch_memory()
    return navigation


def serialize_system(archive: Archive, navigation: NavigationSystem) -> None:
    shared = navigation._shared
    pathfinders = navigation._pathfinders
    shared.stats.searches, shared.stats.cache_hits = map(
        archive.integer, (shared.stats.searches, shared.stats.cache_hits)
    )
    shared.stats.pending = archive.integer(shared.stats.pending, SIGNED)
    navigation._budget.serialize(archive)
    pathfinders.serialize(archive)
    archive.require(pathfinders.default.version >= 0, "no map for the default profile")
    tables = [pathfinder.table for pathfinder in pathfinders.by_profile.values()]
    shared.cache.serialize(archive, tables)
    shared.fields.serialize(archive, tables)
    navigation._path_queue.serialize(archive)


def move_system(navigation: NavigationSystem, grid: Grid) -> None:
    """Have it serve another grid, which has the same content as its own."""
    layers_of(grid).take_readers_of(layers_of(navigation._grid))
    navigation._grid = grid
    navigation._pathfinders.move_to(grid)


def path_queue_of(navigation: NavigationSystem) -> PathQueue:
    """Where a crowd asks `navigation` for paths."""
    if not navigation._is_ready:
        navigation._get_ready()
    return navigation._path_queue


def pathfinder_of(navigation: NavigationSystem, profile: Profile | None = None) -> Pathfinder:
    """The tables of one profile, however far behind the map they are."""
    return navigation._pathfinders.get(profile)


def query_context_of(navigation: NavigationSystem) -> QueryContext:
    """The memory and the meter that `find_path` uses."""
    return navigation._context


def region_map_of(navigation: NavigationSystem, profile: Profile | None = None) -> Ints:
    """A [y, x] array of region numbers, with -1 where `profile` cannot stand."""
    regions = navigation._current_pathfinder(profile).regions
    return navigation._geometry.as_map(regions.regions_of(slice(None)) - 1)


def flow_field_maps_of(navigation: NavigationSystem) -> list[Floats]:
    """A [y, x] array of costs for each flow field, oldest first, with inf where it has not been."""
    return [navigation._geometry.as_map(field.costs()) for field in navigation._shared.fields.live.values()]


def _is_infinite(value: object) -> bool:
    return isinstance(value, float | np.floating) and value == math.inf
