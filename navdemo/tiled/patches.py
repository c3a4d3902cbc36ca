"""The connected patches of some nodes of a lattice, in numpy alone, so that loading compiles nothing."""

import numpy as np

from navdemo._kernel import Bools, Bytes, Longs
from navdemo.grid.edges import sides_of
from navdemo.grid.geometry import Geometry


class Patches:
    """Nodes that share a side are in one patch. Patches are numbered below `count`.

    The work is on runs of nodes along the lattice's rows, which its border keeps apart.
    """

    def __init__(self, members: Bools, geometry: Geometry) -> None:
        self._members = members
        self._offsets = side_offsets(geometry)
        self._changes = np.flatnonzero(members[1:] != members[:-1]) + 1
        self._starts = self._changes[::2].copy()
        roots = _roots(len(self._starts), *self._touching_runs())
        is_root = roots == np.arange(len(roots))
        self._of_run = (np.cumsum(is_root) - 1)[roots]
        self.count = int(np.count_nonzero(is_root))

    def at(self, nodes: Longs) -> Longs:
        """The patch of each of some members."""
        return np.asarray(self._of_run.take(self._run_at(nodes)))

    def sides_by_kind(self, kinds: Bytes, kind_count: int) -> Longs:
        """By [kind, patch], how many of the patch's outer sides face a node of that kind."""
        sides = np.zeros(kind_count * self.count, np.int64)
        for offset in self._offsets:
            nodes, patches = self._facing_out(offset)
            faced = kinds.take(nodes + offset).astype(np.int64)
            sides += np.bincount(faced * self.count + patches, minlength=len(sides))
        return sides.reshape(kind_count, self.count)

    def nodes_in(self, chosen: Bools) -> Bools:
        """By node, whether it is in one of the chosen patches."""
        if not chosen.any():
            return np.zeros_like(self._members)
        spans = np.zeros(len(self._changes) + 1, bool)  # Gaps and runs, in turn.
        spans[1::2] = chosen[self._of_run]
        return np.repeat(spans, np.diff(self._changes, prepend=0, append=len(self._members)))

    def _facing_out(self, offset: int) -> tuple[Longs, Longs]:
        """The members from which `offset` leads to no member, and their patches."""
        if abs(offset) == 1:
            return self._starts if offset < 0 else self._changes[1::2] - 1, self._of_run
        nodes = np.flatnonzero(self._members & ~np.roll(self._members, -offset))
        return nodes, self.at(nodes)

    def _run_at(self, nodes: Longs) -> Longs:
        return np.searchsorted(self._starts, nodes, side="right") - 1

    def _touching_runs(self) -> tuple[Longs, Longs]:
        upper = []
        lower = []
        for offset in (offset for offset in self._offsets if offset > 1):
            touch = self._members[:-offset] & self._members[offset:]
            firsts = np.flatnonzero(touch[1:] & ~touch[:-1]) + 1
            upper.append(self._run_at(firsts))
            lower.append(self._run_at(firsts + offset))
        return np.concatenate(upper), np.concatenate(lower)


def side_offsets(geometry: Geometry) -> list[int]:
    """From a node to each that shares a side with it."""
    offsets = geometry.step_offsets()
    return [int(offsets[step]) for step in sides_of(geometry)]


def beside(cells: Bools) -> Bools:
    """By [y, x], the cells that are next to any of `cells` in their row or column."""
    padded = np.pad(cells, 1)
    return padded[:-2, 1:-1] | padded[2:, 1:-1] | padded[1:-1, :-2] | padded[1:-1, 2:]


def _roots(count: int, ones: Longs, others: Longs) -> Longs:
    """Union-find on all pairs at once: for each number below `count`, the least that it is joined to."""
    roots = np.arange(count)
    while len(ones):
        np.minimum.at(roots, np.maximum(ones, others), np.minimum(ones, others))
        while (roots != (above := roots[roots])).any():
            roots = above
        are_apart = roots[ones] != roots[others]
        ones = roots[ones[are_apart]]
        others = roots[others[are_apart]]
    return roots
