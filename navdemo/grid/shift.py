"""Where the things of one grid belong in another, in which the maps lie elsewhere or have other sizes."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from navdemo._kernel import Ints, Longs
from navdemo._kernel.vectors import Vector, pair
from navdemo.grid.geometry import Geometry
from navdemo.grid.plane import ground_of
from navdemo.grid.realms import Area, areas_by_cell
from navdemo.grid.shapes.outlines import Outline
from navdemo.grid.shapes.rounding import filling, placement_of
from navdemo.grid.switch_data import LinkData, SwitchData, ZoneData

LOST = -1  # As a cell.


class Shift:
    """Areas are matched by name, and their cells by Tiled's numbers. Cells index a flattened [y, x] array."""

    def __init__(self, source: Geometry, old: Sequence[Area], target: Geometry, new: Sequence[Area]) -> None:
        self._source = source
        self._target = target
        self._old = old
        self._by_cell = areas_by_cell(source, old)
        by_name = {area.name: area for area in new}
        self._new = [by_name.get(area.name) for area in old]
        # By old area, and last for the void: the move along x and y, and the box that it must end in.
        rows = [_move_and_box(*areas) for areas in zip(old, self._new, strict=True)]
        self._moves = np.array([*rows, [0] * 6], np.int64).T

    def areas_of(self, cells: Longs) -> Ints:
        """The numbers of the old ones, with -1 for the void."""
        return self._by_cell[cells] if len(self._by_cell) else np.zeros(len(cells), np.int32)

    def cells(self, cells: Longs) -> Longs:
        across, down, left, top, right, bottom = self._moves[
            :, self.areas_of(cells) if len(self._old) > 1 else 0
        ]
        y, x = np.divmod(cells, self._source.width)
        x, y = x + across, y + down
        return np.where(
            (left <= x) & (x < right) & (top <= y) & (y < bottom), y * self._target.width + x, LOST
        )

    def nearest_cell(self, point: Vector) -> int:
        """To a world point, of those that its map still has."""
        across, down, left, top, right, bottom = self._moves[:, self.area_at(point)].tolist()
        x, y = self._source.cell_at(pair(point))
        x, y = min(max(x + across, left), right - 1), min(max(y + down, top), bottom - 1)
        return int(y * self._target.width + x) if left < right else LOST

    def area_at(self, point: Vector) -> int:
        """The number of the old area that is nearest to a world point."""
        x, y = cell = self._source.cell_at(pair(point))
        if not len(self._by_cell):
            return 0
        if self._source.contains(cell) and (number := self._by_cell.item(y * self._source.width + x)) >= 0:
            return int(number)
        gaps = [
            max(area.x - x, x + 1 - area.x - area.width, area.y - y, y + 1 - area.y - area.height)
            for area in self._old
        ]
        return gaps.index(min(gaps))

    def point(self, point: Vector) -> Vector | None:
        """In the world. None if its map is gone, or its cell."""
        if (ends := self._lattice_ends(number := self.area_at(point))) is None:
            return None
        old = self._old[number]
        across, down, left, top, right, bottom = self._moves[:, number].tolist()
        x, y = self._source.cell_at(pair(point))
        was_on_map = 0 <= x - old.x < old.width and 0 <= y - old.y < old.height
        if was_on_map and not (left <= x + across < right and top <= y + down < bottom):
            return None
        return point + (
            complex(*self._target.world_of(*ends[2:])) - complex(*self._source.world_of(*ends[:2]))
        )

    def switch(self, data: SwitchData) -> SwitchData | None:
        """A copy, or None for a link or a shape that has no place any more."""
        target = self._target
        if isinstance(data, LinkData):
            *starts, end = self.cells(
                self._source.indices_of(np.array([*data.sources, data.target], np.int32))
            )
            if end == LOST or not (starts := [cell for cell in starts if cell != LOST]):
                return None
            *sources, node = target.nodes_at(np.array([*sorted(starts), end])).tolist()
            return dataclasses.replace(data, sources=tuple(sources), target=node)
        cells = self.cells(data.cells)
        cells = np.sort(cells[cells != LOST])
        if isinstance(data, ZoneData):
            return dataclasses.replace(data, cells=cells)
        outlines = tuple(filter(None, map(self._outline, data.outlines)))
        if data.is_shape and not outlines:
            return None
        placement = placement_of(target, outlines) if data.is_shape else filling(target, cells, outlines)
        return dataclasses.replace(data, placement=placement, outlines=outlines)

    def _outline(self, outline: Outline) -> Outline | None:
        middle = sum(outline.points) / max(len(outline.points), 1)
        if (ends := self._lattice_ends(self.area_at(complex(*self._source.world_at(*pair(middle)))))) is None:
            return None
        offset = complex(*ground_of(self._target.plane, ends[2] - ends[0], ends[3] - ends[1]))
        return Outline([point + offset for point in outline.points], outline.is_closed)

    def _lattice_ends(self, number: int) -> tuple[int, int, int, int] | None:
        """The lattice column and row of an old area's first cell, and of where that goes."""
        if self._new[number] is None:
            return None
        old = self._old[number]
        across, down = self._moves[:2, number].tolist()
        return *self._source.lattice_of(old.x, old.y), *self._target.lattice_of(old.x + across, old.y + down)


def _move_and_box(old: Area, new: Area | None) -> list[int]:
    if new is None:
        return [0] * 6
    across = new.x - new.first_cell[0] - (old.x - old.first_cell[0])
    down = new.y - new.first_cell[1] - (old.y - old.first_cell[1])
    return [across, down, new.x, new.y, new.x + new.width, new.y + new.height]
