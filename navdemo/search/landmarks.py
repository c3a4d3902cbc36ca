"""Landmarks (ALT): far-flung nodes whose distances to all others give tight lower bounds.

They are measured on the relaxed table, where obstacles are lifted and every link is on and two-way. Bounds
stay true while that table only gets dearer, so doors and towers never spoil them. When it gets cheaper they
are suspended until `landmark_repair.py` has lowered them.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from navdemo._archive import ANY, SIZE_OR_INF, Archive, Range, below
from navdemo._kernel import Floats, Ints, Records, Singles, kernel, subkernel
from navdemo._kernel.intrinsics import LANES, Shorts
from navdemo.grid import Grid, Profile
from navdemo.grid.access import begin_move_table
from navdemo.grid.grid import layers_of
from navdemo.grid.journal import node_count_of, picked
from navdemo.grid.moves import MoveTable
from navdemo.grid.pages import give_back, untouched_zeros
from navdemo.search import prices, tuning
from navdemo.search.astar import NO_NODE, SearchState, cost_at
from navdemo.search.derived_table import build_within
from navdemo.search.heuristics import FARTHEST, NO_LANDMARKS, LandmarkDistances
from navdemo.search.islands import NO_ISLAND, Islands
from navdemo.search.jump_table import JumpTable
from navdemo.search.jumps import Jumps
from navdemo.search.landmark_repair import LandmarkRepair
from navdemo.search.searcher import Searcher
from navdemo.search.work import BEGIN, DONE, UNLIMITED, Meter, SlicedTask

_BYTES_PER_DISTANCE = 2

_BEGIN_FLOOD, _FLOOD, _STORE = range(1, 4)

_UNITS = Range(1e-24, 1e36)
_NUDGE = 1e-6  # Units. A whole number of them must not be rounded down for an error in its last bit.


def bytes_per_node(profile: Profile, count: int) -> int:
    """What `count` landmarks keep: their distances, the marks of repairs and the relaxed tables."""
    return count * _BYTES_PER_DISTANCE + 1 + (1 + (profile.size > 1)) * 9 if count else 0


def count_within(profile: Profile, most_bytes_per_node: int) -> int:
    """The most landmarks that fit. In the open air they could tell a search nothing."""
    if profile.flies:
        return 0
    return next(
        count for count in range(LANES, -1, -1) if bytes_per_node(profile, count) <= most_bytes_per_node
    )


class _Recipe(NamedTuple):
    version: int  # Of the relaxed table.
    origins: list[Ints]  # By column: the landmark of each island.


class Landmarks:
    """The landmarks of one profile. After `review`, `distances` is safe to use, complete or not."""

    def __init__(self, grid: Grid, profile: Profile, count: int) -> None:
        self.grid = grid
        self._profile = profile
        self.count = count
        self.distances = NO_LANDMARKS
        self.is_complete = count == 0  # Whether nothing is left to measure.
        self.is_suspended = False  # Whether `repair` would bring the bounds back.
        self._table: MoveTable | None = None  # The relaxed one, from when measuring begins.
        self._version = self._wear = 0
        self._calm = 0  # Calls of `build` for which they have been worn, and nothing became cheaper.
        self._task: Islands | _Measurement | None = None
        self._is_task_true = True  # Whether nothing has become cheaper since the task began.
        self._repair: LandmarkRepair | None = None
        self._recipe: _Recipe | None = None  # Of the distances that are being repaired.
        self._litter: list[Records] = []  # Freeing memory takes time too, so that goes in slices.

    @property
    def has_workspace(self) -> bool:
        """Whether it holds the memory for measuring."""
        return self._task is not None or bool(self._litter)

    @property
    def is_settled(self) -> bool:
        """Whether `build` has nothing to do until the next edit."""
        return self.is_complete and not (self.is_suspended or self.has_workspace or self._is_worn)

    @property
    def _is_worn(self) -> bool:
        return bool(self._table and self._wear * tuning.LANDMARK_WEAR_SHARE > len(self._table.floor))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if holder := self._repair or (isinstance(self._task, _Measurement) and self._task):
            is_published = len(self.distances.values) == len(holder.distances.values)
            holder.distances = _realigned(holder.distances)
            self.distances = holder.distances if is_published else NO_LANDMARKS

    def release_table(self) -> None:
        """For when they are thrown away."""
        if self._table:
            layers_of(self.grid).tables.release(self._table)

    def review(self) -> None:
        """Suspend the bounds if an edit may have made them too high."""
        if self._table is None or self._version == self._table.version:
            return
        changes = self._table.changes_since(self._version)
        self._version = self._table.version
        self._wear += node_count_of(picked(changes, changes["dearer"]))
        if changes["cheaper"].any():
            self._is_task_true = False
            self._calm = 0
        self._publish()

    def repair(self, meter: Meter) -> None:
        """Go on lowering the distances until the bounds are back or `meter` is empty."""
        self.review()
        if self._repair and self.is_suspended:
            self._repair.advance(meter)
            self._publish()

    def build(self, meter: Meter) -> None:
        """Go on measuring and repairing until all is done or `meter` is empty."""
        self.repair(meter)
        self._calm += self._is_worn
        # Slack bounds are better than none, and new ones are of no use until the end if the map gets cheaper.
        is_calm = self._calm > tuning.LANDMARK_CALM_UPDATES or meter.left > UNLIMITED // 2
        if is_calm and self._is_worn:
            self.is_complete = False
        if not self.is_complete:
            self._measure(meter)
            self.repair(meter)
        self._clear_litter(meter)

    def serialize(self, archive: Archive) -> None:
        self.count = archive.integer(self.count, Range(0, LANES))
        self.is_complete = archive.flag(self.is_complete)
        self._is_task_true = archive.flag(self._is_task_true)
        archive.require(self.count or self.is_complete, "no landmarks to measure")
        self._wear = archive.integer(self._wear)
        self._calm = archive.integer(self._calm)
        if not (self.count and archive.flag(self._table)):
            return
        table = self._table = self._table or begin_move_table(self.grid, self._profile, relaxed=True)
        table.serialize(archive)
        if table.is_built:
            self._version = archive.integer(self._version, Range(0, table.version))
            self._serialize_work(archive, table)

    def _serialize_work(self, archive: Archive, table: MoveTable) -> None:
        size = len(table.floor) * self.count + LANES
        sources = [NO_LANDMARKS]
        if archive.flag(self._repair):
            if self._repair is None:
                unit = LandmarkDistances(_aligned_zeros(size), self.count, self.count, 1.0)
                self._repair = LandmarkRepair(table, unit, 0)
            self._repair.distances = self._serialize_measured(archive, table, self._repair.distances)
            self._repair.serialize(archive)
            sources.append(self._repair.distances)
        kind = archive.choice(type(self._task), [type(None), Islands, _Measurement])
        if archive.is_loading and kind is not type(None):
            self._task = Islands(table) if kind is Islands else _Measurement(Islands(table), self.count)
        if self._task:
            self._task.serialize(archive)
        if isinstance(self._task, _Measurement):
            sources.append(self._task.distances)
        # Serializing has replaced the tuples, but not their arrays.
        published = [each.values is self.distances.values for each in sources].index(True)
        self.distances = sources[archive.integer(published, below(len(sources)))]
        self.is_suspended = bool(self._repair and self._repair.phase != DONE)
        sizes = [  # Only the work of freeing it matters.
            (archive.integer(len(each), Range(0, size)), archive.integer(each.itemsize, Range(1, 16)))
            for each in archive.each(self._litter, NO_LANDMARKS.values, 16)
        ]
        if archive.is_loading:
            self._litter = [np.broadcast_to(np.void(itemsize), count) for count, itemsize in sizes]

    def _serialize_measured(
        self, archive: Archive, table: MoveTable, distances: LandmarkDistances
    ) -> LandmarkDistances:
        """While the map is as it was measured, a save holds only where the landmarks are."""
        recipe = self._recipe or _Recipe(-1, [])
        if not archive.flag(recipe.version == table.version):
            return _serialize_distances(archive, distances)
        distances = distances._replace(unit=archive.real(distances.unit, _UNITS))
        origins = _serialize_origins(archive, recipe.origins, len(table.floor))
        if archive.is_loading:
            is_open = all(len(nodes) and (table.moves.cost[nodes] < math.inf).all() for nodes in origins)
            archive.require(is_open and len(origins) == self.count, "a landmark in a wall")
            self._recipe = _Recipe(table.version, origins)
            _measure_again(table, origins, distances)
        return distances

    def _clear_litter(self, meter: Meter) -> None:
        while self._litter and meter.left > 0:
            array = self._litter.pop()
            kept = max(len(array) - meter.left * prices.BYTES_FREED_PER_NS // array.itemsize - 1, 0)
            give_back(array[kept:])
            meter.left -= prices.MAP_PAGES_NS + array[kept:].nbytes // prices.BYTES_FREED_PER_NS
            self._litter += [array[:kept]] if kept else []

    def _measure(self, meter: Meter) -> None:
        """It works on a still copy of the map, so no edit makes it start again."""
        table = self._table = self._table or begin_move_table(self.grid, self._profile, relaxed=True)
        if not build_within(table, meter):
            return
        if self._task is None:
            self._task = Islands(table)
            self._version = table.version
            self._wear = 0
            self._is_task_true = True
            meter.left -= prices.LANDMARK_BEGIN_NS
        if isinstance(self._task, Islands) and self._task.advance(meter):
            if self._repair:  # There is memory for only one set of distances.
                self._litter = [*self._litter, self._repair.distances.values]
                self._repair = None
            self._task = _Measurement(self._task, self.count)
        self._clear_litter(meter)
        if isinstance(self._task, _Measurement) and self._task.advance(meter):
            if self._task.distances.ready:
                self._repair = LandmarkRepair(table, self._task.distances, self._task.version)
                self._recipe = _Recipe(self._task.version, self._task.origins[1:])
            self._litter = self._task.workspace
            self._task = None
            self.is_complete = True
        self._publish()

    def _publish(self) -> None:
        self.distances = NO_LANDMARKS
        self.is_suspended = False
        if self._repair:
            self._repair.review()
            self.is_suspended = self._repair.phase != DONE
            self.distances = NO_LANDMARKS if self.is_suspended else self._repair.distances
        elif isinstance(self._task, _Measurement) and self._is_task_true:
            self.distances = self._task.distances


class Selection(NamedTuple):
    """What the choice of the next landmarks needs."""

    islands: Ints  # By node.
    nearest: Singles  # By node: the distance to its nearest landmark.
    total: Singles  # By node: the sum of its distances to them all.
    best: Floats  # By island: the highest score as the next landmark...
    next_landmarks: Ints  # ...and its node.


class _Measurement(SlicedTask):
    """Fills `distances` a column at a time, on all islands at once.

    Each island's next landmark is far from the nearest so far, and far from them all, which keeps it to the
    rim: one in the middle lies beyond few goals. The flood before the first, column -1, only finds a far node
    and the scale.
    """

    def __init__(self, islands: Islands, count: int) -> None:
        size = len(islands.of_node)
        self.distances = LandmarkDistances(_aligned_zeros(size * count + LANES), count, 0, 1.0)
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
        self.distances = _serialize_distances(archive, self.distances._replace(ready=max(self._column, 0)))
        self.origins = _serialize_origins(archive, self.origins, count)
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


def _serialize_distances(archive: Archive, distances: LandmarkDistances) -> LandmarkDistances:
    """As differences from node to node, which repeat and so compress."""
    rows = distances.values[:-LANES].reshape(-1, distances.pitch)
    differences = rows if archive.is_loading else np.diff(rows, axis=0, prepend=np.uint16(0))
    archive.fill(differences, ANY)
    if archive.is_loading:
        _add_up(distances)
    return distances._replace(unit=archive.real(distances.unit, _UNITS))


def _serialize_origins(archive: Archive, origins: list[Ints], node_count: int) -> list[Ints]:
    listed = archive.each(origins, np.zeros(0, np.int32), LANES + 1)
    return [archive.array(nodes, below(node_count), Range(0, node_count)) for nodes in listed]


def _measure_again(table: MoveTable, origins: list[Ints], distances: LandmarkDistances) -> None:
    (jump_table := JumpTable(table)).catch_up(Meter())
    searcher = Searcher(len(table.floor))
    for column, nodes in enumerate(origins):
        searcher.begin_flood(jump_table.jumps, nodes, Meter())
        searcher.flood(jump_table.jumps, math.inf, Meter())
        _write_column(searcher.state, distances, column)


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


def _aligned_zeros(count: int) -> Shorts:
    """Zeros that begin on a cache line, so that one line holds all of a node's distances."""
    spare: Shorts = untouched_zeros(count + LANES, np.uint16)
    skip = -spare.ctypes.data % (LANES * _BYTES_PER_DISTANCE) // _BYTES_PER_DISTANCE
    return spare[skip : skip + count]


def _realigned(distances: LandmarkDistances) -> LandmarkDistances:
    """The same distances on a cache line again, which a copied array seldom is."""
    values = _aligned_zeros(len(distances.values))
    values[:] = distances.values
    return distances._replace(values=values)


@kernel
def _add_up(distances: LandmarkDistances) -> None:
    for index in range(distances.pitch, len(distances.values) - LANES):
        distances.values[index] += distances.values[index - distances.pitch]


@subkernel
def _in_units(distances: LandmarkDistances, cost: float) -> int:
    return int(min(cost / distances.unit + _NUDGE, FARTHEST))


@kernel
def _write_column(state: SearchState, distances: LandmarkDistances, column: int) -> None:
    for node in range(len(state.visits)):
        distances.values[node * distances.pitch + column] = _in_units(distances, cost_at(state, node))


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
                distances.values[node * distances.pitch + column] = _in_units(distances, cost)
            square = np.float64(total[node]) * total[node]  # The total varies little, so it needs a power.
            score = nearest[node] * square * square
            if score > selection.best[island]:
                selection.best[island] = score
                next_landmarks[island] = node
