"""Which cells walls and enabled obstacles block, and which of those keys open."""

from collections.abc import Iterable

import numpy as np

from navdemo._kernel import Bools, Ints, Longs


class Blockers:
    """Cells are indices into a flattened [y, x] array."""

    def __init__(self, walls: Bools) -> None:
        self.walls = walls
        self.obstacles: Ints = np.zeros(walls.size, np.int32)  # How many are on each cell.
        # By key. Sorted, and a cell is there once for each obstacle on it.
        self.locked: dict[str, Longs] = {}

    def switch(self, cells: Longs, key: str | None, is_on: bool) -> None:
        """Add or take away one obstacle's cells, which are sorted and distinct."""
        self.obstacles[cells] += 1 if is_on else -1
        if key:
            old = self.locked.pop(key, cells[:0])
            places = old.searchsorted(cells)
            if len(new := np.insert(old, places, cells) if is_on else np.delete(old, places)):
                self.locked[key] = new

    def opened_by(self, keys: Iterable[str], cells: Longs) -> Longs:
        """The places among `cells` of those with obstacles, all of which these keys open."""
        places = np.flatnonzero((self.obstacles[cells] > 0) & (cells >= 0))
        cells = cells[places]
        counts = np.zeros(len(cells), np.int64)
        for key in keys:
            if (locked := self.locked.get(key)) is not None:
                counts += locked.searchsorted(cells, "right") - locked.searchsorted(cells)
        return places.compress(counts == self.obstacles[cells])
