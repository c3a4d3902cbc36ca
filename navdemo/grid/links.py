"""The links of a map as searches take them: one step for each direction, in arrays."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from navdemo._kernel import Floats, Ints, Record, Records, Table

# Of the link that a step belongs to. Its id lasts through switches and copies, and is the same both ways.


class LinkTraits(Record):
    id: Annotated[int, "i4"]
    capacity: Annotated[int, "i4"]
    duration: float


ANY_NUMBER = 2**31 - 1  # As a capacity.
DERIVED = 0  # As an id: a table has found it, and it is walked or leapt.


class LinkSteps(NamedTuple):
    """Sorted by source, target, cost and id. The arrays are never written to, so tables can share them."""

    source: Ints
    target: Ints
    cost: Floats
    traits: Table[LinkTraits]

    def switched(
        self, source: int, target: int, cost: float, traits: tuple[int, int, float], is_on: bool
    ) -> "LinkSteps":
        """These steps with one more, or one fewer."""
        first, last = self.source.searchsorted(np.array([source, source + 1], np.int32))
        others = zip(
            *(column[first:last].tolist() for column in (self.target, self.cost, self.traits)), strict=True
        )
        place = first + sum(other < (target, cost, traits) for other in others)
        parts = list[tuple[Records, object]](zip(self, (source, target, cost, traits), strict=True))
        if is_on:
            return LinkSteps._make(
                np.concatenate([old[:place], np.array([new], old.dtype), old[place:]]) for old, new in parts
            )
        return LinkSteps._make(np.concatenate([old[:place], old[place + 1 :]]) for old, _ in parts)

    def joined(self, other: "LinkSteps") -> "LinkSteps":
        source, target, cost, traits = map(np.concatenate, zip(self, other, strict=True))
        order = np.lexsort((traits["id"], cost, target, source))
        return LinkSteps(source[order], target[order], cost[order], LinkTraits.table(traits[order]))

    def without(self, link_ids: Sequence[int]) -> "LinkSteps":
        """These steps, less those of some links."""
        if not link_ids:
            return self
        is_kept = ~np.isin(self.traits["id"], link_ids)
        return LinkSteps._make(column[is_kept] for column in list[Records](self))


NO_LINKS = LinkSteps(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0), LinkTraits.zeros(0))
