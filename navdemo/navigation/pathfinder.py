"""One profile's tables, and its share of the cache and the flow fields."""

import functools
from collections import OrderedDict

import numpy as np

from navdemo._archive import Archive, Range
from navdemo._kernel import Ints
from navdemo.grid.geometry import Geometry
from navdemo.grid.journal import CHUNK
from navdemo.grid.move_table import MoveTable
from navdemo.navigation.cache import has_survived
from navdemo.navigation.context import SharedState
from navdemo.navigation.flow_fields import FlowField
from navdemo.navigation.queries import (
    NO_DESTINATION,
    NO_GOAL,
    Destination,
    PathResult,
    Query,
    serialize_destination,
    serialize_query,
)
from navdemo.paths import Outcome, Path
from navdemo.search import prices, tuning
from navdemo.search.derived_table import build_within
from navdemo.search.jump_table import BorrowedJumpTable, JumpTable
from navdemo.search.landmarks import Landmarks
from navdemo.search.regions import Regions
from navdemo.search.tracing import write_cells
from navdemo.search.work import Meter


class Pathfinder:
    """All that a query for one profile reads. One for keys borrows the jumps of the one for none."""

    def __init__(
        self, table: MoveTable, landmarks: Landmarks, shared: SharedState, lender: JumpTable | None = None
    ) -> None:
        self.table = table
        self.landmarks = landmarks
        self._lender = lender
        self.rent = 0  # The work of the searches that have done without the tables since they fell behind.
        self.version = -1  # Of the map that all the tables last showed.
        self.destinations: dict[tuple[int, Query], Destination] = {}  # By the start's region.
        self.stats = shared.stats
        self.cache = shared.cache
        self.fields = shared.fields
        break_even = len(self.table.floor) // tuning.FLOW_FIELD_NODES_PER_REQUEST
        self.requests_per_field = min(
            max(break_even, tuning.FLOW_FIELD_FEWEST_REQUESTS), tuning.FLOW_FIELD_MOST_REQUESTS
        )
        self._request_counts: OrderedDict[Query, int] = OrderedDict()

    @functools.cached_property
    def regions(self) -> Regions:
        return Regions(self.table)

    @functools.cached_property
    def jump_table(self) -> JumpTable:
        return BorrowedJumpTable(self.table, self._lender) if self._lender else JumpTable(self.table)

    @property
    def is_current(self) -> bool:
        return self.version == self.table.version

    def rent_left(self) -> int:
        """How much more plain searching may do, before bringing the tables up to date would have paid."""
        nodes = len(self.table.floor)
        if self.version >= 0:
            nodes = min(nodes, len(self.table.changes_since(self.version)) * CHUNK**2)
        return prices.CATCH_UP_AS_SEARCH_NS + prices.TABLE_NODE_AS_SEARCH_NS * nodes - self.rent

    def catch_up(self, version: int, meter: Meter) -> bool:
        """Bring the tables up to `version` of the map or later. Returns False if `meter` runs out first."""
        if not (self.catch_up_regions(version, meter) and self.jump_table.reach(version, meter)):
            return False
        if self.version < version:
            share = meter.split(tuning.LANDMARK_PROMPT_REPAIR_NS)
            self.landmarks.repair(share)
            meter.join(share)
            self.version = version
            self.rent = 0
            meter.left -= prices.CAUGHT_UP_NS
        return True

    def catch_up_regions(self, version: int, meter: Meter) -> bool:
        """Likewise, but only as much as tells where a query leads."""
        if self.regions.version < version:
            self.destinations.clear()
        return build_within(self.table, meter) and self.regions.reach(version, meter)

    def shares_jumps_with(self, other: "Pathfinder") -> bool:
        return self.jump_table.jumps.nodes is other.jump_table.jumps.nodes

    def repair_share(self, start: int, goal: int) -> int:
        """What a search should first put into repairing the landmarks: about what it would cost without."""
        if not self.landmarks.is_suspended:
            return 0
        (u, v), (to_u, to_v) = map(self.table.geometry.lattice_of_node, (start, goal))
        return prices.UNAIDED_SEARCH_NS * ((to_u - u) ** 2 + (to_v - v) ** 2)

    def cached(self, start: int, query: Query, meter: Meter) -> PathResult | None:
        """An earlier answer that is still right."""
        entry = self.cache.get((self.table, start, query))
        if entry is None:
            return None
        result, version, _ = entry
        if version != self.table.version:
            changes = self.table.changes_since(version)
            jumps = self.jump_table.jumps
            if not has_survived(
                query, result, changes, self.table.moves, jumps, self.landmarks.distances, meter
            ):
                return None
            if self.version == self.table.version:
                self.remember(start, query, result)
        self.stats.cache_hits += 1
        return result

    def remember(self, start: int, query: Query, result: PathResult) -> None:
        """Cache an answer that is right for the tables as they are."""
        self.cache.put((self.table, start, query), result, self.version)

    def count_request(self, query: Query) -> None:
        """Note that one more will ask `query`. Enough of them earn it a flow field."""
        counts = self._request_counts
        counts[query] = counts.pop(query, 0) + 1
        if len(counts) > tuning.REMEMBERED_GOALS:
            counts.popitem(last=False)

    def earned_field(self, query: Query, goals: Ints, meter: Meter) -> FlowField | None:
        """The flow field of `goals`, if there is one or `query` has been asked often enough to begin it."""
        if not self.fields.capacity:
            return None
        if field := self.fields.find((self.table, goals.tobytes()), self.version):
            return field
        if self._request_counts.get(query, 0) < self.requests_per_field:
            return None
        # Each field is paid for, so on a restless map they cost no more than searches would.
        self._request_counts[query] -= self.requests_per_field
        return self.field_for(goals, self.version, meter)

    def field_for(self, goals: Ints, version: int, meter: Meter) -> FlowField:
        """The flow field of `goals`, begun afresh unless it is as new as `version`."""
        key = self.table, goals.tobytes()
        field = self.fields.find(key, version)
        if field is None:
            self.stats.searches += 1
            field = self.fields.claim(key)
            field.begin(self.jump_table.jumps, goals, self.version, meter)
        return field

    def path_of(self, result: PathResult) -> Path:
        """An answer in the public form."""
        return path_through(*result, self.table.geometry, self.table.inset)

    def serialize(self, archive: Archive) -> None:
        """All but what it shares."""
        count = len(self.table.floor)
        counts = self._request_counts
        for table in self.table, self.regions, self.jump_table:
            table.serialize(archive)
        self.version = archive.integer(
            self.version, Range(-1, min(self.regions.version, self.jump_table.version))
        )
        self.rent = archive.integer(self.rent)
        for (region, query), found in archive.each(self.destinations.items(), ((0, NO_GOAL), NO_DESTINATION)):
            key = archive.integer(region, Range(-8, 2**31)), serialize_query(archive, query, count)
            self.destinations[key] = serialize_destination(archive, found, count)
        for query, asked in archive.each(counts.items(), (NO_GOAL, 0)):
            query = serialize_query(archive, query, count)
            counts[query] = archive.integer(asked)

    def refusal_for(self, start: int) -> Outcome:
        """Why no path leads from a closed node."""
        return Outcome.START_BLOCKED if self.table.geometry.contains_node(start) else Outcome.OFF_MAP


def path_through(outcome: Outcome, nodes: Ints, cost: float, geometry: Geometry, inset: float) -> Path:
    if geometry.is_staggered:
        cells = geometry.cells_of(nodes)
    else:
        cells = np.empty((len(nodes), 2), np.int32)
        write_cells(nodes, geometry.plane.stride, cells.ravel())
    return Path(outcome, cells, cost, geometry, inset)
