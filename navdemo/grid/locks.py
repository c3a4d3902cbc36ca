"""Which cells lie under enabled obstacles that have a key."""

from collections.abc import Iterable

import numpy as np

from navdemo._kernel import Longs


class Locks:
    """Cells are indices into a flattened [y, x] array. Memory follows the obstacles, and not the map."""

    def __init__(self) -> None:
        self.by_key: dict[str, Longs] = {}  # Sorted, and a cell is there once for each obstacle on it.

    def switch(self, key: str, cells: Longs, is_on: bool) -> None:
        """Add or take away one obstacle's cells, which are sorted and distinct."""
        old = self.by_key.pop(key, cells[:0])
        places = old.searchsorted(cells)
        if len(new := np.insert(old, places, cells) if is_on else np.delete(old, places)):
            self.by_key[key] = new

    def opened_by(self, keys: Iterable[str], cells: Longs) -> Longs:
        """How many obstacles on each of `cells` these keys open."""
        counts = np.zeros(len(cells), np.int64)
        for key in keys:
            if (locked := self.by_key.get(key)) is not None:
                counts += locked.searchsorted(cells, "right") - locked.searchsorted(cells)
        return counts
