"""A grid that holds several maps.

Each has an **area** of it, and the cells between them are **void**: walls that no edit opens and nobody flies
over. Maps that are joined edge to edge are one **realm**, and only links pass from realm to realm. A place in
the void counts as part of the nearest. With one realm the array of them is empty, so that it costs nothing.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from navdemo._checks import Cell
from navdemo._kernel import Ints, Longs, kernel, subkernel
from navdemo.grid.geometry import Geometry

ONE_REALM: Ints = np.zeros(0, np.int32)
_FAR = 2**30


class Area(NamedTuple):
    name: str
    x: int
    y: int
    width: int
    height: int
    first_cell: Cell  # What Tiled calls its cell (0, 0). An infinite map may grow to any side.
    realm: int

    @property
    def window(self) -> tuple[slice, slice]:
        """To index a [y, x] array with."""
        return slice(self.y, self.y + self.height), slice(self.x, self.x + self.width)

    def cells(self, geometry: Geometry) -> Longs:
        """As indices into a flattened [y, x] array."""
        rows = np.arange(self.y, self.y + self.height, dtype=np.int64)[:, None]
        return (rows * geometry.width + np.arange(self.x, self.x + self.width)).ravel()


def areas_by_cell(geometry: Geometry, areas: Sequence[Area]) -> Ints:
    """Flattened, with -1 for the void. It is empty unless there are several."""
    if len(areas) < 2:
        return np.zeros(0, np.int32)
    numbers = np.full((geometry.height, geometry.width), -1, np.int32)
    for number, area in enumerate(areas):
        numbers[area.window] = number
    return numbers.ravel()


def realms_by_node(geometry: Geometry, areas: Sequence[Area], by_cell: Ints) -> Ints:
    if len({area.realm for area in areas}) < 2:
        return ONE_REALM
    of_cells = np.array([*(area.realm for area in areas), -1], np.int32)[by_cell]
    realms = geometry.as_lattice(of_cells.reshape(geometry.height, geometry.width), -1)
    _spread(realms, np.where(realms < 0, np.int32(_FAR), np.int32(0)), geometry.plane.stride)
    return realms


@kernel
def _spread(realms: Ints, distances: Ints, stride: int) -> None:
    """A chamfer transform: one sweep down the lattice, and one up."""
    rows = len(realms) // stride
    for way in 1, -1:
        for index in range(len(realms)):
            node = index if way > 0 else len(realms) - 1 - index
            v, u = divmod(node, stride)
            for across, down, length in (1, 0, 2), (1, 1, 3), (0, 1, 2), (-1, 1, 3):
                behind = node - way * (down * stride + across)
                is_inside = 0 <= u - way * across < stride and 0 <= v - way * down < rows
                if is_inside and distances[behind] + length < distances[node]:
                    distances[node] = distances[behind] + length
                    realms[node] = realms[behind]


@subkernel
def realm_of(realms: Ints, node: int) -> int:
    return int(np.int64(realms[node])) if len(realms) else 0


@subkernel
def are_nodes_apart(realms: Ints, node: int, other: int) -> bool:
    return realm_of(realms, node) != realm_of(realms, other)
