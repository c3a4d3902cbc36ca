"""Which cells block sight."""

import numpy as np

from navdemo._archive import below
from navdemo._kernel import Bools, Bytes, Longs
from navdemo.grid.geometry import Geometry
from navdemo.grid.pages import untouched_zeros

AS_WALL, OPAQUE, CLEAR = range(3)
SETTINGS = below(3)


class Opacity:
    """It follows a grid's `walls`. Arrays are indexed [y, x], and `cells` index them when flattened."""

    def __init__(self, geometry: Geometry, walls: Bools) -> None:
        self._geometry = geometry
        self._walls = walls
        self._obstacles = untouched_zeros(walls.size, np.int32)  # Those and zones that are opaque, by cell.
        self.settings: Bytes = untouched_zeros(walls.size, np.uint8)
        self.opaque = walls.copy()
        self.by_node: Bools = geometry.as_lattice(walls, True)
        self.version = 0  # It counts changes, but for those of walls, which are in the move tables' journals.

    def set(self, cells: Longs, settings: Bytes | int) -> None:
        self.version += bool((self.settings[cells] != settings).any())
        self.settings[cells] = settings
        self.refresh(cells)

    def veil(self, cells: Longs, is_on: bool) -> None:
        """Switch an opaque zone."""
        self.version += 1
        self.refresh(cells, 1 if is_on else -1)

    def refresh(self, cells: Longs, obstacles: int = 0) -> None:
        """Follow a write to the walls of these cells, or put that many more opaque obstacles on them."""
        if obstacles:
            self._obstacles[cells] += obstacles
        settings = self.settings[cells]
        opaque = np.where(settings == AS_WALL, self._walls.ravel()[cells], settings == OPAQUE)
        opaque |= self._obstacles[cells] > 0
        self.opaque.ravel()[cells] = self.by_node[self._geometry.nodes_at(cells)] = opaque
