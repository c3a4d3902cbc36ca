"""The fragments that are on a map, in a list for each cell."""

from collections.abc import Iterable

import numpy as np

from navdemo._kernel import Ints, Longs, Table, kernel
from navdemo.grid.geometry import Geometry
from navdemo.grid.pages import untouched_zeros
from navdemo.grid.profile import HAZARD_TERRAIN, Profile
from navdemo.grid.walls.ground import HAZARD_LABEL, SEE_THROUGH, Fragment, Shapes, nodes_of_fragments

MOST_IN_CELL = 512
LEVEL = 0  # As an owner.


class ShapeStore:
    """A list is in order of owner, so that it does not tell in what order things were switched.

    The `next` of fragment 0 begins the list of those that are free.
    """

    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry
        self.first: Ints = untouched_zeros(geometry.node_count, np.int32)
        self.fragments = Fragment.zeros(1)
        self._free = 0
        self._labels: dict[tuple[str, str], int] = {("terrain", HAZARD_TERRAIN): HAZARD_LABEL}

    def label_of(self, kind: str, name: str | None) -> int:
        """The number of a "key" or a "terrain"."""
        return 0 if name is None else self._labels.setdefault((kind, name), len(self._labels) + 1)

    def felt_by(self, profile: Profile) -> Shapes:
        """Like the next, it is live until `fragments` is replaced."""
        passes = [self.label_of("key", key) for key in sorted(profile.keys)]
        passes += [self.label_of("terrain", name) for name in profile.terrain]
        return self._passing(passes)

    def seen(self) -> Shapes:
        return self._passing([SEE_THROUGH])

    def nodes_of(self, fragments: Table[Fragment]) -> Ints:
        return nodes_of_fragments(self._geometry.plane, fragments)

    def add(self, fragments: Table[Fragment]) -> bool:
        """Returns whether the array was replaced."""
        must_grow = len(fragments) > self._free
        if must_grow:
            old = self.fragments
            self.fragments = Fragment.table(
                np.concatenate([old, Fragment.zeros(len(fragments) + len(old) // 2 + 16)])
            )
            self.fragments["next"][len(old) :] = [*range(len(old) + 1, len(self.fragments)), old["next"][0]]
            self.fragments["next"][0] = len(old)
            self._free += len(self.fragments) - len(old)
        _add(self._passing([]), fragments, self.nodes_of(fragments))
        self._free -= len(fragments)
        return must_grow

    def remove(self, nodes: Ints, owner: int) -> None:
        self._free += _remove(self._passing([]), nodes, owner)

    def of_level(self, nodes: Ints) -> Ints:
        """The indices of its fragments in some nodes, in order."""
        indices = np.empty(_list_of_level(self._passing([]), nodes, nodes[:0]), np.int32)
        _list_of_level(self._passing([]), nodes, indices)
        return indices

    def _passing(self, labels: Iterable[int]) -> Shapes:
        return Shapes(self.first, self.fragments, np.array(labels, np.int32))


def check_room(geometry: Geometry, fragments: Table[Fragment], store: ShapeStore | None, owner: int) -> None:
    """For these in place of their owner's."""
    nodes, counts = np.unique(nodes_of_fragments(geometry.plane, fragments), return_counts=True)
    if store:
        _add_counts(store.seen(), nodes, owner, counts)
    if counts.max(initial=0) > MOST_IN_CELL:
        x, y = geometry.cells_of(nodes[counts.argmax()]).tolist()
        parts = f"{counts.max():,} convex parts, over the limit of {MOST_IN_CELL}"
        raise ValueError(f"the shapes in cell ({x}, {y}) have {parts}")


@kernel
def _add_counts(shapes: Shapes, nodes: Ints, owner: int, counts: Longs) -> None:
    for i in range(len(nodes)):
        index = shapes.first[nodes[i]]
        while index:
            counts[i] += shapes.fragments[index].owner != owner
            index = shapes.fragments[index].next


@kernel
def _add(shapes: Shapes, new: Table[Fragment], nodes: Ints) -> None:
    fragments = shapes.fragments
    for i in range(len(nodes)):
        index = fragments[0].next
        fragments[0].next = fragments[index].next
        fragments[index] = new[i]
        before = 0
        after = shapes.first[nodes[i]]
        while after and fragments[after].owner <= new[i].owner:
            before = after
            after = fragments[after].next
        fragments[index].next = after
        if before:
            fragments[before].next = index
        else:
            shapes.first[nodes[i]] = index


@kernel
def _remove(shapes: Shapes, nodes: Ints, owner: int) -> int:
    """Returns how many."""
    fragments = shapes.fragments
    count = 0
    for node in nodes:
        before = 0
        index = shapes.first[node]
        while index:
            after = fragments[index].next
            if fragments[index].owner != owner:
                before = index
            else:
                if before:
                    fragments[before].next = after
                else:
                    shapes.first[node] = after
                fragments[index].next = fragments[0].next
                fragments[0].next = index
                count += 1
            index = after
    return count


@kernel
def _list_of_level(shapes: Shapes, nodes: Ints, indices: Ints) -> int:
    """Returns how many there are. It writes as many as it has room for."""
    count = 0
    for node in nodes:
        index = shapes.first[node]
        while index and shapes.fragments[index].owner == LEVEL:
            if count < len(indices):
                indices[count] = index
            count += 1
            index = shapes.fragments[index].next
    return count
