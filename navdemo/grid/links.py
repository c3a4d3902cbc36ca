"""The links of a map as searches take them: one step for each direction, in arrays."""

from collections.abc import Iterable, Sequence
from typing import Annotated, NamedTuple

import numpy as np

from navdemo._kernel import Bools, Floats, Ints, Longs, Record, Records, Table
from navdemo.grid.switch_data import LinkData

# Of the link that a step belongs to. Its id lasts through switches and copies, and is the same both ways.


class LinkTraits(Record):
    id: Annotated[int, "i4"]
    capacity: Annotated[int, "i4"]
    duration: float


ANY_NUMBER = 2**31 - 1  # As a capacity.
DERIVED = 0  # As an id: a table has found it, and it is walked or leapt.


class Step(NamedTuple):
    source: int
    target: int
    cost: float
    traits: tuple[int, int, float]


def steps_of(link: LinkData, relaxed: bool) -> list[Step]:
    """To a relaxed table, every link goes both ways."""
    traits = link.id, link.capacity or ANY_NUMBER, link.duration
    ends = [(source, link.target) for source in link.sources]
    ends += [(link.target, source) for source in link.sources if relaxed or link.both_ways]
    return [Step(source, target, link.cost, traits) for source, target in ends]


class LinkSteps(NamedTuple):
    """Sorted by source, target, cost and id. The arrays are never written to, so tables can share them."""

    source: Ints
    target: Ints
    cost: Floats
    traits: Table[LinkTraits]

    @classmethod
    def of(cls, steps: Iterable[Step]) -> "LinkSteps":
        ordered = sorted(steps)
        columns = enumerate(list[Records](NO_LINKS))
        return cls._make(np.array([step[i] for step in ordered], column.dtype) for i, column in columns)

    def switched(self, step: Step, is_on: bool) -> "LinkSteps":
        """These steps with one more, or one fewer."""
        source, target, cost, traits = step
        first, last = self.source.searchsorted(np.array([source, source + 1], np.int32))
        others = zip(
            *(column[first:last].tolist() for column in (self.target, self.cost, self.traits)), strict=True
        )
        place = first + sum(other < (target, cost, traits) for other in others)
        parts = list[tuple[Records, object]](zip(self, step, strict=True))
        if is_on:
            return LinkSteps._make(
                np.concatenate([old[:place], np.array([new], old.dtype), old[place:]]) for old, new in parts
            )
        return LinkSteps._make(np.concatenate([old[:place], old[place + 1 :]]) for old, _ in parts)

    def joined(self, other: "LinkSteps") -> "LinkSteps":
        source, target, cost, traits = map(
            np.concatenate, zip(list[Records](self), list[Records](other), strict=True)
        )
        order = np.lexsort((traits["id"], cost, target, source))
        return LinkSteps(source[order], target[order], cost[order], LinkTraits.table(traits[order]))

    def widened(self, is_wide: Bools, size: int, stride: int, rows: int) -> "LinkSteps":
        """Some steps now also join the footprints that have their ends at a corner or a side."""
        chosen = self.only(is_wide)
        reach = np.unique([-(size // 2), 0, (size - 1) // 2])
        across, down = (each.ravel() for each in np.meshgrid(reach, reach))
        sources, targets = (
            (nodes // stride + down).clip(1, rows - 2) * stride
            + (nodes % stride + across).clip(1, stride - 2)
            for nodes in (chosen.source[:, None], chosen.target[:, None])
        )
        row, source, target = np.indices((len(sources), len(across), len(across))).reshape(3, -1)
        ends = sources[row, source].astype(np.int32), targets[row, target].astype(np.int32)
        _, firsts = np.unique(np.stack([*ends, chosen.traits["id"][row]]), axis=1, return_index=True)
        wide = LinkSteps(*ends, chosen.cost[row], LinkTraits.table(chosen.traits[row]))
        return self.only(~is_wide).joined(wide.only(firsts))

    def without(self, link_ids: Sequence[int]) -> "LinkSteps":
        """These steps, less those of some links."""
        return self.only(~np.isin(self.traits["id"], link_ids)) if link_ids else self

    def only(self, is_kept: Bools | Longs) -> "LinkSteps":
        return LinkSteps._make(column[is_kept] for column in list[Records](self))


NO_LINKS = LinkSteps(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0), LinkTraits.zeros(0))
