"""Which zones cover each node. Zones may overlap, so a node holds the number of a set of them."""

import bisect
import struct
from collections.abc import Iterable

import numpy as np

from navdemo._kernel import Bools, Ints
from navdemo.grid.pages import untouched_zeros

_ID = struct.Struct("i")


class ZoneSets:
    """Two nodes have the same number just when the same enabled zones cover them, and 0 stands for none.

    A set lasts while it is on a node or someone holds it, and then its number is used again. So the sets on
    the map list no more ids than the enabled zones have cells.
    """

    def __init__(self, node_count: int) -> None:
        self._node_count = node_count
        self.by_node: Ints = np.zeros(0, np.int32)  # Empty until the first zone. Then it changes in place.
        self.version = 0  # Goes up at every switch.
        # By number: its sorted ids. As bytes, even a large set is copied and hashed in about a microsecond.
        self._packed = [b""]
        self._numbers = {b"": 0}
        self._holds = np.zeros(1, np.int64)  # By number. Each node counts as one.
        self._spare_numbers: list[int] = []

    def __len__(self) -> int:
        """How many sets there are, apart from the empty one."""
        return len(self._numbers) - 1

    def members(self, number: int) -> list[int]:
        """The ids of a set's zones, oldest first."""
        return memoryview(self._packed[number]).cast("i").tolist()

    def have_member(self, numbers: Ints, zone_id: int) -> Bools:
        """Whether each of these sets has the zone."""
        distinct, places = np.unique(numbers, return_inverse=True)
        has_zone = [_find(self._packed[number], zone_id)[1] for number in distinct.tolist()]
        return np.array(has_zone, bool)[places]

    def switch(self, zone_id: int, nodes: Ints) -> None:
        """Add a zone to its nodes, or take it from them if it is there."""
        if not len(self.by_node):
            self.by_node = untouched_zeros(self._node_count, np.int32)
        old = self.by_node[nodes]
        distinct, places = np.unique(old, return_inverse=True)
        switched = [self._number_for(_switched(self._packed[each], zone_id)) for each in distinct.tolist()]
        new = np.array(switched, np.int32)[places]
        self.by_node[nodes] = new
        self.hold(new)
        self.release(old)
        self.version += 1

    def number_of(self, zone_ids: Iterable[int]) -> int:
        """The caller must hold it."""
        return self._number_for(b"".join(map(_ID.pack, sorted(set(zone_ids)))))

    def hold(self, numbers: Ints) -> None:
        """Keep the meaning of these numbers, until each is released as often as it was held."""
        np.add.at(self._holds, numbers, 1)

    def release(self, numbers: Ints) -> None:
        numbers = numbers[numbers != 0]
        np.subtract.at(self._holds, numbers, 1)
        for number in sorted(set(numbers[self._holds[numbers] == 0].tolist())):
            del self._numbers[self._packed[number]]
            self._packed[number] = b""
            self._spare_numbers.append(number)

    def _number_for(self, packed: bytes) -> int:
        number = self._numbers.get(packed)
        if number is None:
            number = self._spare_numbers.pop() if self._spare_numbers else self._new_number()
            self._packed[number] = packed
            self._numbers[packed] = number
        return number

    def _new_number(self) -> int:
        if len(self._packed) == len(self._holds):
            self._holds = np.append(self._holds, np.zeros_like(self._holds))
        self._packed.append(b"")
        return len(self._packed) - 1


def _find(packed: bytes, zone_id: int) -> tuple[int, bool]:
    """The byte at which an id belongs in a set, and whether it is there."""
    ids = memoryview(packed).cast("i")
    place = bisect.bisect_left(ids, zone_id)
    return place * _ID.size, place < len(ids) and ids[place] == zone_id


def _switched(packed: bytes, zone_id: int) -> bytes:
    start, is_there = _find(packed, zone_id)
    if is_there:
        return packed[:start] + packed[start + _ID.size :]
    return packed[:start] + _ID.pack(zone_id) + packed[start:]
