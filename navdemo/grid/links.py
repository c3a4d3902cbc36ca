"""The links of a map as searches take them: one step for each direction, in arrays."""

from typing import NamedTuple

import numpy as np

from navdemo._kernel import Floats, Ints, Records


class LinkSteps(NamedTuple):
    """Sorted by source, then target, then cost. The arrays are never written to, so all tables share them."""

    source: Ints
    target: Ints
    cost: Floats

    def switched(self, source: int, target: int, cost: float, is_on: bool) -> "LinkSteps":
        """These steps with one more, or one fewer."""
        step = np.array([source], np.int32), np.array([target], np.int32), np.array([cost])
        first, last = self.source.searchsorted(np.array([source, source + 1], np.int32))
        targets, costs = self.target[first:last], self.cost[first:last]
        place = first + np.count_nonzero((targets < target) | ((targets == target) & (costs < cost)))
        parts = list[tuple[Records, Records]](zip(self, step, strict=True))
        if is_on:
            return LinkSteps._make(np.concatenate([old[:place], new, old[place:]]) for old, new in parts)
        return LinkSteps._make(np.concatenate([old[:place], old[place + 1 :]]) for old, _ in parts)


NO_LINKS = LinkSteps(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0))
