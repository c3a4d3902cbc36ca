"""Choosing landmarks, and flooding from each, a slice at a time."""

import math
from typing import NamedTuple

import numpy as np

from navdemo._archive import ANY, SIZE_OR_INF, Archive, Range, below
from navdemo._kernel import Floats, Ints, Singles, kernel
from navdemo._kernel.intrinsics import LANES
from navdemo.grid.pages import untouched_zeros
from navdemo.grid.plane import NO_NODE
from navdemo.search import prices, tuning
from navdemo.search.astar import SearchState, cost_at
from navdemo.search.heuristics import FARTHEST, LandmarkDistances
from navdemo.search.islands import NO_ISLAND, Islands
from navdemo.search.jumps import Jumps
from navdemo.search.landmark_storage import aligned_zeros, in_units, serialize_distances, serialize_origins
from navdemo.search.searcher import Searcher
from navdemo.search.work import BEGIN, DONE, Meter, SlicedTask

_BEGIN_FLOOD, _FLOOD, _STORE = range(1, 4)


class Selection(NamedTuple):
    """What the choice of the next landmarks needs."""

    islands: Ints  # By node.
    nearest: Singles  # By node: the distance to its nearest landmark.
    total: Singles  # By node: the sum of its distances to them all.
    best: Floats  # By island: the highest score as the next landmark...
    next_landmarks: Ints  # ...and its node.


class Measurement(SlicedTask):
    """Fills `distances` a column at a time, on all islands at once.

    Each island's next landmark is far from the nearest so far, and far from them all, which keeps it to the
    rim: one in the middle lies beyond few goals. The flood before the first, column -1, only finds a far node
    and the scale.
    """

    def __init__(self, islands: Islands, count: int) -> None:
        size = len(islands.of_node)
        self.distances = LandmarkDistances(aligned_zeros(size * count + LANES), count, 0, 1.0)
        self.version = islands.jump_table.version
        self.phase = BEGIN if islands.seeds else DONE
        self._jump_table = islands.jump_table
        self._searcher = Searcher(size, untouched_zeros)
        self._selection = Selection(
            islands.of_node,
            untouched_zeros(size, np.float32),
            untouched_zeros(size, np.float32),
            np.zeros(len(islands.seeds)),
            np.array(islands.seeds, np.int32),
        )
        by_node = self._searcher.state.visits, self._selection.nearest, self._selection.total
        self.workspace = [*islands.arrays(), *by_node]
        self._column = -1
        self.origins: list[Ints] = []  # Of each flood so far.

    def serialize(self, archive: Archive) -> None:
        islands, nearest, total, best, next_landmarks = self._selection
        count = len(self._selection.nearest)
        self._jump_table.serialize(archive)
        self.version = self._jump_table.version
        self._serialize_phase(archive, {BEGIN: count, _BEGIN_FLOOD: 0, _FLOOD: 0, _STORE: count})
        self._column = archive.integer(self._column, Range(-1, self.distances.pitch - 1))
        self.distances = serialize_distances(archive, self.distances._replace(ready=max(self._column, 0)))
        self.origins = serialize_origins(archive, self.origins, count)
        next_landmarks = archive.array(next_landmarks, below(count), Range(1, count))
        best = archive.array(best, ANY, Range(len(next_landmarks), len(next_landmarks)))
        archive.fill(islands, Range(NO_ISLAND, len(next_landmarks) - 1))
        archive.fill(nearest, SIZE_OR_INF)
        archive.fill(total, SIZE_OR_INF)
        self._selection = Selection(islands, nearest, total, best, next_landmarks)
        self._searcher.serialize(archive)
        if self.phase in (_FLOOD, _STORE):
            self._searcher.serialize_search(archive, self._jump_table.jumps.stride)

    def _step(self, meter: Meter) -> None:
        if self.phase == BEGIN:
            self._touch_memory(meter)
        elif self.phase == _BEGIN_FLOOD:
            landmarks = self._selection.next_landmarks
            self.origins.append(landmarks[landmarks != NO_NODE])
            self._searcher.begin_flood(self._jump_table.jumps, self.origins[-1], meter)
            self._selection.best.fill(-1)
            self.phase = _FLOOD
        elif self.phase == _FLOOD and self._searcher.flood(self._jump_table.jumps, math.inf, meter):
            self.phase = _STORE
        elif self.phase == _STORE:
            self._store(meter)

    def _touch_memory(self, meter: Meter) -> None:
        """The system hands out memory on first touch, and a flood that met it all would stall a frame."""
        visits = self._searcher.state.visits
        nearest = self._selection.nearest
        total = self._selection.total
        values = self.distances.values
        pitch = self.distances.pitch
        node_bytes = visits.itemsize + nearest.itemsize + total.itemsize + pitch * values.itemsize
        node_ns = node_bytes * prices.LANDMARK_TOUCH_BYTE_NS
        first, last = self._next_slice(len(nearest), node_ns, meter, then=_BEGIN_FLOOD)
        visits["stamp"][first:last] = nearest[first:last] = total[first:last] = 0
        values[first * pitch : last * pitch] = FARTHEST  # Where no flood goes, a repair may come later.
        meter.left -= prices.LANDMARK_TOUCH_SLICE_NS + node_ns * (last - first)

    def _store(self, meter: Meter) -> None:
        nearest = self._selection.nearest
        first, last = self._next_slice(len(nearest), prices.LANDMARK_STORE_NODE_NS, meter, then=_BEGIN_FLOOD)
        _store_column(self._searcher.state, self.distances, self._column, self._selection, first, last)
        meter.left -= prices.CALL_NS + prices.LANDMARK_STORE_NODE_NS * (last - first)
        if last < len(nearest):
            return
        unit = self.distances.unit if self._column >= 0 else _unit_for(nearest, self._jump_table.jumps)
        self._column += 1
        self.distances = self.distances._replace(unit=unit, ready=self._column)
        if self._column == self.distances.pitch:
            self.phase = DONE


def _unit_for(distances: Singles, jumps: Jumps) -> float:
    """A unit in which twice the usual longest distance fits, and the usual steps are nearly whole."""
    sample = np.sort(distances[:: len(distances) // tuning.LANDMARK_SCALE_SAMPLE | 1])
    sample = sample[sample < math.inf]
    longest = float(sample[len(sample) * tuning.LANDMARK_SCALE_PERCENTILE // 100]) if len(sample) else 0.0
    finest = 2 * max(longest, tuning.LANDMARK_LEAST_SCALE * jumps.least_cost) / FARTHEST
    most = jumps.least_cost / finest
    if most < 1:
        return finest
    # A repair rounds each step down to whole units, so choose a number of them to a step that loses little.
    fewer, more = tuning.LANDMARK_UNIT_PLAY
    choices = range(math.ceil(most * more), int(most * fewer), -1)
    return jumps.least_cost / min(choices, key=lambda units: units * jumps.diagonal_length % 1 / units)


@kernel
def _store_column(
    state: SearchState, distances: LandmarkDistances, column: int, selection: Selection, first: int, last: int
) -> None:
    """Keep a flood's costs for the nodes from `first` up to `last`, and score them as the next landmark."""
    nearest = selection.nearest
    total = selection.total
    next_landmarks = selection.next_landmarks
    for node in range(first, last):
        cost = cost_at(state, node)
        island = selection.islands[node]
        nearest[node] = min(nearest[node], cost) if column > 0 else cost
        total[node] = total[node] + cost if column > 0 else cost
        if island != NO_ISLAND and next_landmarks[island] != NO_NODE:
            if column >= 0:
                distances.values[node * distances.pitch + column] = in_units(distances, cost)
            square = np.float64(total[node]) * total[node]  # The total varies little, so it needs a power.
            score = nearest[node] * square * square
            if score > selection.best[island]:
                selection.best[island] = score
                next_landmarks[island] = node
