"""Landmarks (ALT): far-flung nodes whose distances to all others give tight lower bounds.

They are measured on the relaxed table, where obstacles are lifted and every link is on and two-way. Bounds
stay true while that table only gets dearer, so doors and towers never spoil them. When it gets cheaper they
are suspended until `landmark_repair.py` has lowered them.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from navdemo._archive import Archive, Range, below
from navdemo._kernel import Ints, Records
from navdemo._kernel.intrinsics import LANES
from navdemo.grid import Grid, Profile
from navdemo.grid.access import begin_move_table
from navdemo.grid.grid import layers_of
from navdemo.grid.journal import node_count_of, picked
from navdemo.grid.move_table import MoveTable
from navdemo.grid.pages import give_back
from navdemo.search import prices, tuning
from navdemo.search.derived_table import build_within
from navdemo.search.heuristics import NO_LANDMARKS, LandmarkDistances
from navdemo.search.islands import Islands
from navdemo.search.landmark_measurement import Measurement
from navdemo.search.landmark_repair import LandmarkRepair
from navdemo.search.landmark_storage import (
    BYTES_PER_DISTANCE,
    UNITS,
    aligned_zeros,
    measure_again,
    realigned,
    serialize_distances,
    serialize_origins,
)
from navdemo.search.work import DONE, UNLIMITED, Meter


def bytes_per_node(profile: Profile, count: int) -> int:
    """What `count` landmarks keep: their distances, the marks of repairs and the relaxed tables."""
    return count * BYTES_PER_DISTANCE + 1 + (1 + (profile.size > 1)) * 9 if count else 0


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
        self._task: Islands | Measurement | None = None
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
        if holder := self._repair or (isinstance(self._task, Measurement) and self._task):
            is_published = len(self.distances.values) == len(holder.distances.values)
            holder.distances = realigned(holder.distances)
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
                blank = LandmarkDistances(aligned_zeros(size), self.count, self.count, 1.0)
                self._repair = LandmarkRepair(table, blank, 0)
            self._repair.distances = self._serialize_measured(archive, table, self._repair.distances)
            self._repair.serialize(archive)
            sources.append(self._repair.distances)
        kind = archive.choice(type(self._task), [type(None), Islands, Measurement])
        if archive.is_loading and kind is not type(None):
            self._task = Islands(table) if kind is Islands else Measurement(Islands(table), self.count)
        if self._task:
            self._task.serialize(archive)
        if isinstance(self._task, Measurement):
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
            return serialize_distances(archive, distances)
        distances = distances._replace(unit=archive.real(distances.unit, UNITS))
        origins = serialize_origins(archive, recipe.origins, len(table.floor))
        if archive.is_loading:
            is_open = all(len(nodes) and (table.moves.cost[nodes] < math.inf).all() for nodes in origins)
            archive.require(is_open and len(origins) == self.count, "a landmark in a wall")
            self._recipe = _Recipe(table.version, origins)
            measure_again(table, origins, distances)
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
            self._task = Measurement(self._task, self.count)
        self._clear_litter(meter)
        if isinstance(self._task, Measurement) and self._task.advance(meter):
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
        elif isinstance(self._task, Measurement) and self._is_task_true:
            self.distances = self._task.distances
