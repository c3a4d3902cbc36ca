"""The nodes of some regions that lie nearest to a place, in a straight line and in its realm."""

import math
from collections.abc import Collection

import numpy as np

from navdemo._archive import SIZE_OR_INF, Archive, Range, below
from navdemo._kernel import Ints, kernel, subkernel
from navdemo.grid.plane import ground_of
from navdemo.grid.realms import realm_of
from navdemo.grid.walls.ground import Ground, realm_at
from navdemo.search import prices
from navdemo.search.components import Components, root_of
from navdemo.search.regions import Regions
from navdemo.search.work import DONE, Meter, SlicedTask

_MOST_TIES = 1024  # More lattice points than any circle on a map passes through.
_TIE = 1e-9  # Squared tiles.


class ClosestSearch(SlicedTask):
    """Finds the `nodes` of the `wanted` regions that are equally near to lattice cell `place`."""

    def __init__(self, regions: Regions, wanted: Collection[int], place: tuple[int, int]) -> None:
        self._plane = regions.table.geometry.plane
        self._regions = regions
        self._place = place
        self._wanted = np.array(sorted(wanted), np.int32)
        self._ties = np.zeros(_MOST_TIES, np.int32)
        self._progress = (0, 0, math.inf)

    @property
    def nodes(self) -> Ints:
        return self._ties[: self._progress[1]].copy()

    def serialize(self, archive: Archive) -> None:
        plane = self._plane
        turn, count, best = self._progress
        self._wanted = archive.array(self._wanted, below(2**31))
        self._progress = (
            archive.integer(turn, below(2 * plane.rows)),
            archive.integer(count, Range(0, _MOST_TIES)),
            archive.real(best, SIZE_OR_INF),
        )
        archive.fill(self._ties[: self._progress[1]], below(plane.stride * plane.rows))

    def _step(self, meter: Meter) -> None:
        components = self._regions.components  # A repair may have replaced its arrays since the last step.
        self._progress, spent = _scan(
            self._regions.table.ground,
            components,
            self._wanted,
            self._place,
            self._ties,
            self._progress,
            meter.left,
        )
        meter.left -= spent + prices.CLOSEST_SLICE_NS
        if self._progress[0] == 2 * self._plane.rows:
            self.phase = DONE


@kernel
def _scan(
    ground: Ground,
    components: Components,
    wanted: Ints,
    place: tuple[int, int],
    ties: Ints,
    progress: tuple[int, int, float],
    allowance: int,
) -> tuple[tuple[int, int, float], int]:
    """Scan rows outwards from `place`. `progress` is rows done, ties found and their squared distance."""
    turn, count, best = progress
    plane = ground.plane
    realm = realm_at(ground, complex(*ground_of(plane, place[0] + 0.5, place[1] + 0.5)))
    middle = min(max(place[1], 0), plane.rows - 1)
    spent = 0
    while turn < 2 * plane.rows and spent < allowance:
        row = middle + (turn + 1 >> 1) * (1 if turn & 1 else -1)
        turn += 1
        x, y = ground_of(plane, float(-place[0]), float(row - place[1]))
        if not 0 <= row < plane.rows or y * y > best + _TIE:
            continue
        reach = math.sqrt(best + _TIE - y * y)
        first = int(min(max((-x - reach) / plane.cell_width - 1, 0.0), plane.stride))
        last = int(min(max((reach - x) / plane.cell_width + 2, 0.0), plane.stride))
        spent += prices.CLOSEST_ROW_NS + prices.CLOSEST_NODE_NS * (last - first)
        for column in range(first, last):
            node = row * plane.stride + column
            distance = (x + column * plane.cell_width) ** 2 + y * y
            is_near = distance <= best + _TIE and realm_of(ground.realms, node) == realm
            if is_near and _is_wanted(components, wanted, node):
                if distance < best - _TIE:
                    count = 0
                    best = distance
                if count < len(ties):
                    ties[count] = node
                    count += 1
    return (turn, count, best), spent


@subkernel
def _is_wanted(components: Components, wanted: Ints, node: int) -> bool:
    if components.labels[node] <= 0:
        return False
    region = root_of(components, components.labels[node])
    is_wanted = False
    for candidate in wanted:
        is_wanted |= candidate == region
    return is_wanted
