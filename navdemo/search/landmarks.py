"""Landmarks (ALT): far-flung nodes whose distances to all others give tight lower bounds.

They are measured on the relaxed table, where obstacles are lifted and every link is on and two-way. Bounds
stay true while that table only gets dearer, so doors and towers never spoil them.
"""

import math

import numpy as np

from navdemo._kernel import Ints, Singles, kernel
from navdemo.grid.moves import MoveTable
from navdemo.search import prices, tuning
from navdemo.search.astar import SearchState, cost_at
from navdemo.search.direct import direct
from navdemo.search.heuristics import NO_LANDMARKS, LandmarkDistances
from navdemo.search.intrinsics import LANES, Shorts
from navdemo.search.jumps import Jumps, JumpTable
from navdemo.search.regions import CLOSED, Regions
from navdemo.search.searcher import Searcher
from navdemo.search.work import Meter, Work, claim_memory

MOST_LANDMARKS = LANES
BYTES_PER_DISTANCE = 2

_FARTHEST = 2**16 - 1  # Units. Greater distances are cut down to this, which keeps the bounds true.


class Landmarks:
    """The landmarks of one relaxed table. After `review`, `distances` is safe to use, complete or not."""

    def __init__(self, table: MoveTable, count: int) -> None:
        self.table, self.count = table, count
        self.distances = NO_LANDMARKS
        self.is_complete = count == 0
        self._version = table.version
        self._wear = 0
        self._building: Work[None] | None = None
        self._meter = Meter()

    def review(self) -> None:
        """Suspend the bounds if an edit may have made them too high."""
        if self._version == self.table.version:
            return
        changes = self.table.changes_since(self._version)
        self._version = self.table.version
        self._wear += sum(len(change.nodes) for change in changes or ())
        if changes is None or any(change.cheaper for change in changes):
            self.distances, self._building, self.is_complete = NO_LANDMARKS, None, self.count == 0
        elif self._wear * tuning.LANDMARK_WEAR_SHARE > len(self.table.floor):
            self.is_complete = self.count == 0

    def build(self, meter: Meter) -> None:
        """Go on measuring until all is done or `meter` is empty."""
        self.review()
        if self.is_complete:
            return
        self._building = self._building or self._measure_all(self._meter)
        self._meter.left = meter.left
        if next(self._building, True):
            self._building, self.is_complete = None, True
        meter.left = self._meter.left

    def _measure_all(self, meter: Meter) -> Work[None]:
        self._wear, size = 0, len(self.table.floor)
        jumps, islands, seeds = yield from _survey(self.table, meter)
        if not len(seeds):
            return
        searcher, nearest = Searcher(size), np.empty(size, np.float32)
        landmarks = LandmarkDistances(_aligned_zeros(size * self.count + LANES), self.count, 0, 1.0)
        for array in searcher.state.visits, nearest, landmarks.values:
            yield from claim_memory(array, meter)
        # The first flood only finds the rim and the scale. The next landmark is always the farthest node.
        for column in range(-1, self.count):
            searcher.begin_flood(jumps, seeds, meter)
            while not searcher.flood(jumps, math.inf, meter):
                yield
            rim, first = (nearest, np.full(len(seeds), -1, np.float32), seeds), 0
            while first < size:
                yield from meter.pause()
                last = min(first + meter.left // prices.LANDMARK_STORE_NODE_NS + 64, size)
                direct(_store)(searcher.state, landmarks, column, (first, last), islands, rim)
                meter.left -= (last - first) * prices.LANDMARK_STORE_NODE_NS + prices.CALL_NS
                first = last
            if column < 0:
                landmarks = landmarks._replace(unit=_unit_for(nearest, jumps.least_cost))
            else:
                self.distances = landmarks._replace(ready=column + 1)


def _survey(table: MoveTable, meter: Meter) -> Work[tuple[Jumps, Ints, Ints]]:
    """A copy of one state of the map, with its islands and a node in each."""
    jump_table, regions = JumpTable(table), Regions(table)
    meter.left -= prices.LANDMARK_BEGIN_NS
    while not jump_table.version == regions.version == table.version:
        yield from meter.pause()
        (regions if jump_table.version == table.version else jump_table).catch_up(meter)
    islands, seeds = yield from _islands(regions, meter)
    return jump_table.jumps, islands, seeds


def _islands(regions: Regions, meter: Meter) -> Work[tuple[Ints, Ints]]:
    """Number the parts of the map that nothing joins, with -1 for closed nodes; and a node in each."""
    size = len(regions.components.labels)
    islands, first = np.empty(size, np.int32), 0
    number_of = {CLOSED: -1}
    seeds: list[int] = []
    while first < size:
        yield from meter.pause()
        last = min(first + min(meter.left // prices.ISLAND_NODE_NS, 1 << 16) + 64, size)
        found, where, inverse = np.unique(
            regions.regions_of(slice(first, last)), return_index=True, return_inverse=True
        )
        for region, index in zip(found.tolist(), where.tolist(), strict=True):
            if region not in number_of:
                number_of |= dict.fromkeys(regions.reach_of(region), len(seeds))
                seeds.append(first + index)
        islands[first:last] = np.array([number_of[region] for region in found.tolist()])[inverse]
        meter.left -= (
            (last - first) * prices.ISLAND_NODE_NS
            + len(found) * prices.ISLAND_REGION_NS
            + prices.ISLAND_SLICE_NS
        )
        first = last
    return islands, np.array(seeds, np.int32)


def _unit_for(distances: Singles, least_cost: float) -> float:
    """A unit in which twice the usual longest distance just fits. A few very dear cells do not coarsen it."""
    sample = np.sort(distances[:: len(distances) // 4096 | 1])
    sample = sample[sample < math.inf]
    longest = float(sample[len(sample) * 49 // 50]) if len(sample) else 0.0
    return 2 * max(longest, 64 * least_cost) / _FARTHEST


def _aligned_zeros(count: int) -> Shorts:
    """Zeros that begin on a cache line, so that one line holds all of a node's distances."""
    spare = np.zeros(count + LANES, np.uint16)
    skip = -spare.ctypes.data % (LANES * BYTES_PER_DISTANCE) // BYTES_PER_DISTANCE
    return spare[skip : skip + count]


@kernel
def _store(
    state: SearchState,
    landmarks: LandmarkDistances,
    column: int,
    span: tuple[int, int],
    islands: Ints,
    rim: tuple[Singles, Singles, Ints],
) -> None:
    """Keep a flood's costs as one column.

    `rim` holds each node's distance to its nearest landmark, and each island's greatest such with its node.
    """
    nearest, farthest, seeds = rim
    for node in range(span[0], span[1]):
        cost, island = cost_at(state, node), islands[node]
        nearest[node] = min(nearest[node], cost) if column > 0 else cost
        if island >= 0:
            if column >= 0:
                landmarks.values[node * landmarks.pitch + column] = int(min(cost / landmarks.unit, _FARTHEST))
            if nearest[node] > farthest[island]:
                farthest[island], seeds[island] = nearest[node], node
