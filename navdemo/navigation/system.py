"""The public face of path finding."""

import copy
import math

import numpy as np

from navdemo import _checks
from navdemo._checks import Cell
from navdemo._kernel import Floats, Ints, compile_packages
from navdemo.grid import Grid, Profile
from navdemo.grid.grid import Cells
from navdemo.grid.profile import checked_profile
from navdemo.navigation.budget import Budget
from navdemo.navigation.cache import PathCache
from navdemo.navigation.cells import CellReader
from navdemo.navigation.desk import Desk
from navdemo.navigation.fields import Fields
from navdemo.navigation.queries import Route, Stats
from navdemo.navigation.requests import PathRequest, RequestWaiter
from navdemo.navigation.router import Commons, Router, Workbench
from navdemo.navigation.scheduler import Scheduler
from navdemo.paths import Path
from navdemo.search.landmarks import BYTES_PER_DISTANCE, MOST_LANDMARKS, Landmarks
from navdemo.search.regions import CLOSED
from navdemo.search.work import UNLIMITED, Meter, finish

# Shares of `memory_mb`. At 256 they give a map of 1620 x 1620 all its landmarks, and a field.
_LANDMARK_SHARE, _FIELD_SHARE, _CACHE_SHARE = 0.65, 0.27, 0.08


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
        budget_ms = None if budget_ms is None else _checks.positive(budget_ms, "budget_ms")
        self._max_queries = (
            UNLIMITED if max_queries is None else _checks.integer(max_queries, "max_queries", least=1)
        )
        cache_size = _checks.integer(cache_size, "cache_size", least=0)
        self._memory = _checks.number(memory_mb, "memory_mb", least=0) * 2**20
        compile_packages("grid", "search", "navigation")
        self._grid, self._geometry = grid, grid._geometry
        self._reader = CellReader(grid._geometry)
        nodes = self._geometry.node_count
        self._commons = Commons(
            Stats(),
            PathCache(cache_size, int(self._memory * _CACHE_SHARE)),
            Fields(nodes, int(self._memory * _FIELD_SHARE)),
        )
        self._bench = Workbench(nodes, uses_fields=False)
        self._scheduler = Scheduler(Workbench(nodes, uses_fields=True), self._commons.stats)
        self._budget = Budget(budget_ms, self._scheduler.bench.meter)
        self._routers: dict[Profile, Router] = {}
        self._default_router = self._add_router(checked_profile(None))
        self._desk = Desk(self._router, self._scheduler, self._budget, self._commons)
        self._current_router(None)

    @property
    def grid(self) -> Grid:
        """The map."""
        return self._grid

    @property
    def stats(self) -> Stats:
        """A snapshot of `searches` and `cache_hits` so far, and of how many requests are `pending`."""
        return copy.copy(self._commons.stats)

    def find_path(
        self, start_cell: Cell, goal_cell: Cell, *, closest: bool = False, profile: Profile | None = None
    ) -> Path:
        """A cheapest path on the map as it is, now and outside the budget.

        With `closest`, a goal out of reach gives a `PARTIAL` path to the reachable cell nearest to it.
        """
        start, goal = self._reader.node(start_cell, "start_cell"), self._reader.goal(goal_cell, closest)
        router = self._default_router if profile is None else self._router(profile)
        answer = router.answer(start, goal, self._bench)
        return router.path_of(answer if isinstance(answer, Route) else finish(answer))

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
        start, goal = self._reader.node(start_cell, "start_cell"), self._reader.goal(goal_cell, closest)
        priority, router = _checks.integer(priority, "priority"), self._router(profile)
        request = PathRequest(router, self._commons.stats)
        self._scheduler.ask(router, start, goal, RequestWaiter(request), priority)
        return request

    def update(self) -> None:
        """Serve requests within the budget, and spend what is left on making later ones quicker."""
        meter = self._scheduler.bench.meter
        self._budget.open()
        if self._scheduler.serve(self._max_queries):
            self._improve(meter)
        self._budget.close()

    def prepare(self, *, profile: Profile | None = None) -> None:
        """Do now the speed-up work that `update` does with spare budget, for `profile` and all in use."""
        self._router(profile)
        self._improve(Meter())

    def reachable(self, start_cell: Cell, goal_cell: Cell, *, profile: Profile | None = None) -> bool:
        """Whether there is a path. It takes no search."""
        start, goal = self._reader.node(start_cell, "start_cell"), self._reader.node(goal_cell, "goal_cell")
        return self._current_router(profile).regions.connects(start, goal)

    def would_disconnect(
        self, cells: Cells, start_cells: Cells, goal_cell: Cell, *, profile: Profile | None = None
    ) -> bool:
        """Whether blocking `cells` would cut off any start that can reach the goal now. Changes nothing."""
        walls, starts = self._reader.nodes(cells, "cells"), self._reader.nodes(start_cells, "start_cells")
        goal, router = self._reader.node(goal_cell, "goal_cell"), self._current_router(profile)
        before = router.regions
        after = before.without(router.table.nodes_covering(walls))
        return bool((before.connect(starts, goal) & ~after.connect(starts, goal)).any())

    def distance_map(
        self, cells: Cells, *, max_cost: float = math.inf, profile: Profile | None = None
    ) -> Floats:
        """A [y, x] array of the cost from the nearest of `cells`; inf beyond `max_cost` or out of reach."""
        origins = self._reader.nodes(cells, "cells")
        max_cost = math.inf if _is_infinite(max_cost) else _checks.number(max_cost, "max_cost", least=0)
        router, searcher = self._current_router(profile), self._bench.searcher
        origins = origins[router.regions.regions_of(origins) != CLOSED]
        self._commons.stats.searches += 1
        with router.jump_table.reversed() as jumps:
            searcher.begin_flood(jumps, origins, self._bench.meter)
            searcher.flood(jumps, max_cost, self._bench.meter)
        costs = self._geometry.as_map(searcher.costs())
        costs[costs > max_cost * (1 + 1e-12)] = math.inf
        return costs

    def _region_map(self, profile: Profile | None = None) -> Ints:
        """A [y, x] array of region numbers, with -1 where `profile` cannot stand."""
        return self._geometry.as_map(self._current_router(profile).regions.regions_of(slice(None)) - 1)

    def _field_maps(self) -> list[Floats]:
        """A [y, x] array for each shared field, oldest first, with inf where it has not been."""
        return [self._geometry.as_map(field.costs()) for field in self._commons.fields.live.values()]

    def _improve(self, meter: Meter) -> None:
        for router in self._routers.values():
            if router.version < router.table.version:
                next(router.catch_up(meter), None)
        for router in self._routers.values():
            if meter.left > 0:
                router.landmarks.build(meter)

    def _router(self, profile: Profile | None) -> Router:
        if profile is None:
            return self._default_router
        return self._routers.get(checked_profile(profile)) or self._add_router(profile)

    def _current_router(self, profile: Profile | None) -> Router:
        router = self._router(profile)
        if router.version < router.table.version:
            finish(router.catch_up(self._bench.meter))
        return router

    def _add_router(self, profile: Profile) -> Router:
        added = self._routers[profile] = Router(self._grid, profile, self._commons)
        column_bytes = self._geometry.node_count * BYTES_PER_DISTANCE * len(self._routers)
        fit = min(int(self._memory * _LANDMARK_SHARE / column_bytes), MOST_LANDMARKS)
        count = (
            1 << fit.bit_length()
        ) // 2  # A power of two, so that few new profiles make the others rebuild.
        for router in self._routers.values():
            if router.landmarks.count != count:
                router.landmarks = Landmarks(router.landmarks.table, count)
        return added


def _is_infinite(value: object) -> bool:
    return isinstance(value, float | np.floating) and value == math.inf
