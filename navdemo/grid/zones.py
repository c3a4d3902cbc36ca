"""Which zones cover each node. Zones may overlap, so a node holds the number of a set of them."""

from collections.abc import Iterable

import numpy as np

from navdemo._kernel import Ints
from navdemo.grid.pages import untouched_zeros


class ZoneSets:
    """Two nodes have the same number just when the same enabled zones cover them, and 0 stands for none.

    A number never changes its meaning, so one that was read long ago can still be looked up in `members`.
    """

    def __init__(self, node_count: int) -> None:
        self._node_count = node_count
        self.by_node: Ints = np.zeros(0, np.int32)  # Empty until the first zone. Then it changes in place.
        self.members: list[tuple[int, ...]] = [()]  # By number: the zones' ids, oldest first.
        self.version = 0  # Goes up at every switch.
        self._numbers = {self.members[0]: 0}

    def switch(self, zone_id: int, nodes: Ints) -> None:
        """Add a zone to its nodes, or take it from them if it is there."""
        if not len(self.by_node):
            self.by_node = untouched_zeros(self._node_count, np.int32)
        old, places = np.unique(self.by_node[nodes], return_inverse=True)
        new = [self.number_of({*self.members[number]} ^ {zone_id}) for number in old.tolist()]
        self.by_node[nodes], self.version = np.array(new, np.int32)[places], self.version + 1

    def number_of(self, zone_ids: Iterable[int]) -> int:
        members = tuple(sorted(zone_ids))
        if members not in self._numbers:
            self._numbers[members] = len(self.members)
            self.members.append(members)
        return self._numbers[members]
