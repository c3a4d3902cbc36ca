"""The usual `find_path`, in one kernel call. Through `begin_query`, Python takes as long as the search."""

import numpy as np

from navdemo._kernel import Ints, kernel
from navdemo.grid.geometry import Geometry
from navdemo.grid.moves import HEXAGONS
from navdemo.navigation.context import QueryContext
from navdemo.navigation.pathfinder import Pathfinder
from navdemo.navigation.queries import Goal, PathResult
from navdemo.paths import Outcome, Path
from navdemo.search import tuning
from navdemo.search.astar import SearchState
from navdemo.search.components import Components, root_of
from navdemo.search.heuristics import LandmarkDistances
from navdemo.search.jumps import Jumps
from navdemo.search.regions import CLOSED
from navdemo.search.tracing import find, write_cells
from navdemo.search.work import UNLIMITED, Meter

_FOUND = Outcome.FOUND  # Looking up an enum's member is slow.


@kernel
def _find_within_reach(
    state: SearchState,
    jumps: Jumps,
    landmarks: LandmarkDistances,
    components: Components,
    start: int,
    goal: int,
    is_linked: bool,
    nodes: Ints,
    cells: Ints,
) -> tuple[int, int, float]:
    """The work, and the path's length and cost. It finds none out of reach, or if the open list fills."""
    region = root_of(components, components.labels[start])
    if not is_linked and (region == CLOSED or region != root_of(components, components.labels[goal])):
        return 0, 0, 0.0
    nodes[0] = goal
    _, spent, length, cost = find(state, jumps, landmarks, nodes[:1], start, nodes, UNLIMITED)
    write_cells(nodes[: min(length, len(cells) // 2)], jumps.stride, cells)
    return spent, length, cost


class DirectSearch:
    """Answers a query for one goal that can be reached."""

    def __init__(self, geometry: Geometry, context: QueryContext) -> None:
        self._geometry = geometry
        self._searcher = context.searcher
        self._meter = context.meter
        self._room = 0 if geometry.is_staggered else tuning.LONGEST_DIRECT_PATH  # See `write_cells`.
        self._cells = np.empty((self._room, 2), np.int32)

    def find(self, pathfinder: Pathfinder, start: int, goal: int) -> Path | None:
        """None leaves the query to `begin_query`."""
        table = pathfinder.table
        landmarks = pathfinder.landmarks
        searcher = self._searcher
        if pathfinder.version < table.version:
            return self._find_plainly(pathfinder, start, goal)
        if landmarks.is_suspended:
            return None
        query = Goal(goal) if pathfinder.cache.size else None
        if query and (cached := pathfinder.cached(start, query, self._meter)):
            return pathfinder.path_of(cached)
        jumps = pathfinder.jump_table.jumps
        components = pathfinder.regions.components
        nodes = searcher.path_buffer
        cells = self._cells
        is_linked = len(jumps.links) > 0 and pathfinder.regions.connects(start, goal)
        spent, length, cost = _find_within_reach(
            searcher.state,
            jumps,
            landmarks.distances,
            components,
            start,
            goal,
            is_linked,
            nodes,
            cells.ravel(),
        )
        self._meter.left -= spent
        if not length:
            return None
        pathfinder.stats.searches += 1
        if query:
            pathfinder.remember(start, query, PathResult(_FOUND, nodes[:length].copy(), cost))
        if length > self._room:
            return pathfinder.path_of(PathResult(_FOUND, nodes[:length], cost))
        return Path(_FOUND, cells[:length], cost, self._geometry, table.inset)

    def _find_plainly(self, pathfinder: Pathfinder, start: int, goal: int) -> Path | None:
        """A few searches on a new or edited map are quicker without the tables than building those is."""
        table = pathfinder.table
        key = table, start, Goal(goal)
        entry = pathfinder.cache.get(key)
        if entry and entry[1] == table.version:
            pathfinder.stats.cache_hits += 1
            return pathfinder.path_of(entry[0])
        if entry or table.moves.rule == HEXAGONS:  # Only the tables can vouch for it, or straighten a path.
            return None
        table.build()
        meter = Meter(allowance := pathfinder.rent_left())
        nodes, cost = self._searcher.find_plainly(table, np.array([goal], np.int32), start, meter)
        pathfinder.rent += allowance - meter.left
        self._meter.left -= allowance - meter.left
        if not len(nodes):
            return None
        pathfinder.stats.searches += 1
        result = PathResult(_FOUND, nodes, cost)
        if pathfinder.cache.size:
            pathfinder.cache.put(key, result, table.version)
        return pathfinder.path_of(result)
