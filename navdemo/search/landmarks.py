"""Landmarks (ALT): far-flung nodes whose distances to all others give tight lower bounds.

They are measured on the relaxed table, where obstacles are lifted and every link is on and two-way. Bounds
stay true while that table only gets dearer, so doors and towers never spoil them.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from navdemo._kernel import Ints, Singles, kernel
from navdemo.grid.moves import MoveTable
from navdemo.search import prices, tuning
from navdemo.search.astar import SearchState, cost_at
from navdemo.search.direct import direct
from navdemo.search.heuristics import NO_LANDMARKS, LandmarkDistances
from navdemo.search.intrinsics import LANES, Shorts
from navdemo.search.islands import NO_ISLAND, Islands
from navdemo.search.searcher import Searcher
from navdemo.search.work import BEGIN, DONE, Meter, SlicedTask

MOST_LANDMARKS = LANES
BYTES_PER_DISTANCE = 2

_FARTHEST = 2**16 - 1  # Units. Greater distances are cut down to this, which keeps the bounds true.

_BEGIN_FLOOD, _FLOOD, _STORE = range(1, 4)


class Landmarks:
    """The landmarks of one relaxed table. After `review`, `distances` is safe to use, complete or not."""

    def __init__(self, table: MoveTable, count: int) -> None:
        self.table, self.count = table, count
        self.distances = NO_LANDMARKS
        self.is_complete = count == 0
        self._version = table.version
        self._wear = 0
        self._task: Islands | _Measurement | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, distances=_realigned(state["distances"]))

    def review(self) -> None:
        """Suspend the bounds if an edit may have made them too high."""
        if self._version == self.table.version:
            return
        changes = self.table.changes_since(self._version)
        self._version = self.table.version
        self._wear += sum(len(change.nodes) for change in changes or ())
        if changes is None or any(change.cheaper for change in changes):
            self.distances, self._task, self.is_complete = NO_LANDMARKS, None, self.count == 0
        elif self._wear * tuning.LANDMARK_WEAR_SHARE > len(self.table.floor):
            self.is_complete = self.count == 0

    def build(self, meter: Meter) -> None:
        """Go on measuring until all is done or `meter` is empty."""
        self.review()
        if self.is_complete:
            return
        if self._task is None:
            self._task, self._wear = Islands(self.table), 0
            meter.left -= prices.LANDMARK_BEGIN_NS
        if isinstance(self._task, Islands) and self._task.advance(meter):
            self._task = _Measurement(self._task, self.count)
        if isinstance(self._task, _Measurement):
            is_done = self._task.advance(meter)
            if self._task.distances.ready:
                self.distances = self._task.distances
            if is_done:
                self._task, self.is_complete = None, True


class Selection(NamedTuple):
    """What the choice of the next landmarks needs."""

    islands: Ints  # By node.
    nearest: Singles  # By node: the distance to its nearest landmark.
    farthest: Singles  # By island: the greatest of those...
    next_landmarks: Ints  # ...and its node.


class _Measurement(SlicedTask):
    """Fills `distances` a column at a time, by farthest-point selection on all islands at once.

    Each island's next landmark is its node farthest from those so far. The flood before the first, column -1,
    only finds a far node and the scale.
    """

    def __init__(self, islands: Islands, count: int) -> None:
        size = len(islands.of_node)
        self.distances = LandmarkDistances(_aligned_zeros(size * count + LANES), count, 0, 1.0)
        self.phase = BEGIN if islands.seeds else DONE
        self._jumps, self._searcher = islands.jump_table.jumps, Searcher(size)
        self._selection = Selection(
            islands.of_node,
            np.zeros(size, np.float32),
            np.zeros(len(islands.seeds), np.float32),
            np.array(islands.seeds, np.int32),
        )
        self._column = -1

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, distances=_realigned(state["distances"]))

    def _step(self, meter: Meter) -> None:
        if self.phase == BEGIN:
            self._touch_memory(meter)
        elif self.phase == _BEGIN_FLOOD:
            self._searcher.begin_flood(self._jumps, self._selection.next_landmarks, meter)
            self._selection.farthest.fill(-1)
            self.phase = _FLOOD
        elif self.phase == _FLOOD and self._searcher.flood(self._jumps, math.inf, meter):
            self.phase = _STORE
        elif self.phase == _STORE:
            self._store(meter)

    def _touch_memory(self, meter: Meter) -> None:
        """The system hands out memory on first touch, and a flood that met it all would stall a frame."""
        visits, nearest = self._searcher.state.visits, self._selection.nearest
        values, pitch = self.distances.values, self.distances.pitch
        node_bytes = visits.itemsize + nearest.itemsize + pitch * values.itemsize
        node_ns = node_bytes * prices.LANDMARK_TOUCH_BYTE_NS
        first, last = self._next_slice(len(nearest), node_ns, meter, then=_BEGIN_FLOOD)
        visits["stamp"][first:last] = nearest[first:last] = values[first * pitch : last * pitch] = 0
        meter.left -= prices.LANDMARK_TOUCH_SLICE_NS + node_ns * (last - first)

    def _store(self, meter: Meter) -> None:
        nearest = self._selection.nearest
        first, last = self._next_slice(len(nearest), prices.LANDMARK_STORE_NODE_NS, meter, then=_BEGIN_FLOOD)
        direct(_store_column)(
            self._searcher.state, self.distances, self._column, self._selection, first, last
        )
        meter.left -= prices.CALL_NS + prices.LANDMARK_STORE_NODE_NS * (last - first)
        if last < len(nearest):
            return
        unit = self.distances.unit if self._column >= 0 else _unit_for(nearest, self._jumps.least_cost)
        self._column += 1
        self.distances = self.distances._replace(unit=unit, ready=self._column)
        if self._column == self.distances.pitch:
            self.phase = DONE


def _unit_for(distances: Singles, least_cost: float) -> float:
    """A unit in which twice the usual longest distance just fits."""
    sample = np.sort(distances[:: len(distances) // tuning.LANDMARK_SCALE_SAMPLE | 1])
    sample = sample[sample < math.inf]
    longest = float(sample[len(sample) * tuning.LANDMARK_SCALE_PERCENTILE // 100]) if len(sample) else 0.0
    return 2 * max(longest, tuning.LANDMARK_LEAST_SCALE * least_cost) / _FARTHEST


def _aligned_zeros(count: int) -> Shorts:
    """Zeros that begin on a cache line, so that one line holds all of a node's distances."""
    spare = np.zeros(count + LANES, np.uint16)
    skip = -spare.ctypes.data % (LANES * BYTES_PER_DISTANCE) // BYTES_PER_DISTANCE
    return spare[skip : skip + count]


def _realigned(distances: LandmarkDistances) -> LandmarkDistances:
    """The same distances on a cache line again, which a copied array seldom is."""
    values = _aligned_zeros(len(distances.values))
    values[:] = distances.values
    return distances._replace(values=values)


@kernel
def _store_column(
    state: SearchState, distances: LandmarkDistances, column: int, selection: Selection, first: int, last: int
) -> None:
    """Keep a flood's costs for the nodes from `first` up to `last`, and look among them for the farthest."""
    islands, nearest, farthest, next_landmarks = selection
    for node in range(first, last):
        cost, island = cost_at(state, node), islands[node]
        nearest[node] = min(nearest[node], cost) if column > 0 else cost
        if island != NO_ISLAND:
            if column >= 0:
                distances.values[node * distances.pitch + column] = int(min(cost / distances.unit, _FARTHEST))
            if nearest[node] > farthest[island]:
                farthest[island], next_landmarks[island] = nearest[node], node
