"""Which agent holds which point of `go_to_nearest`. A point is its world coordinates."""

import cmath

import numpy as np

from navdemo._archive import Archive, Range
from navdemo._kernel import Ints
from navdemo._kernel.vectors import Vector


class Claims:
    def __init__(self) -> None:
        self.holders: dict[Vector, int] = {}  # The slot that holds each point.
        self.held: dict[int, tuple[Vector, int]] = {}  # By slot: its point, and the order that took it.
        self.frees = 0  # How many points have been let go.
        self.asked: dict[int, int] = {}  # By slot: `frees` when it last asked.
        self.waiting: set[int] = set()  # Those who found nothing free.
        self.shunned: dict[int, list[Vector]] = {}  # By slot: the points that it could not get through to.
        self._is_due = False

    def point_of(self, slot: int, ordered: int) -> Vector | None:
        """What it holds for this very order. An earlier order's point is kept only until the next answer."""
        point, taken_for = self.held.get(slot, (None, 0))
        return point if taken_for == ordered else None

    def is_free_for(self, slot: int, point: Vector) -> bool:
        return self.holders.get(point, slot) == slot

    def take(self, slot: int, point: Vector, ordered: int) -> None:
        if self.holders.get(point) != slot:
            self.let_go(slot)
        self.holders[point] = slot
        self.held[slot] = (point, ordered)
        self.waiting.discard(slot)

    def renew(self, slot: int, goal: Vector, ordered: int) -> None:
        """Begin a claiming order. One that joins the crowd with a point already chosen has that still."""
        self.waiting.discard(slot)
        self.shunned.pop(slot, None)
        if not cmath.isnan(goal) and self.is_free_for(slot, goal):
            self.take(slot, goal, ordered)

    def fall_back(self, slot: int, points: bytes, ordered: int) -> bool:
        """Keep an earlier order's point for this one, if it is among its points. Returns whether it is."""
        point = self.held.get(slot, (None, 0))[0]
        if point is None or point not in np.frombuffer(points, np.complex128):
            return False
        self.take(slot, point, ordered)
        return True

    def track(self, slot: int, points: bytes, reach: float) -> None:
        """Move its claim to the one of its new points that is within reach of it: a coin may bob."""
        if slot in self.held:
            point, ordered = self.held[slot]
            listed = np.frombuffer(points, np.complex128)
            moved = listed.item(np.abs(listed - point).argmin())
            if abs(moved - point) < reach and moved not in self.holders:
                self.holders[moved] = self.holders.pop(point)
                self.held[slot] = (moved, ordered)

    def let_go(self, slot: int) -> None:
        if held := self.held.pop(slot, None):
            del self.holders[held[0]]
            self.frees = self.frees + 1
            self._is_due = True

    def give_up(self, slot: int) -> None:
        """It takes that point again only if nobody else wants it and no other is free."""
        shunned = self.shunned.setdefault(slot, [])
        if (point := self.held[slot][0]) in shunned:  # It has tried them all.
            shunned.clear()
        shunned.append(point)
        self.let_go(slot)

    def wait(self, slot: int) -> None:
        self.waiting.add(slot)
        self._is_due |= self.asked.get(slot) != self.frees

    def release(self, slots: Ints | list[int]) -> None:
        """Forget agents that claim no more."""
        for slot in map(int, slots if self.asked or self.held else ()):
            self.let_go(slot)
            self.waiting.discard(slot)
            self.asked.pop(slot, None)
            self.shunned.pop(slot, None)

    def take_due(self) -> list[int]:
        """Those who should ask again, because a point has been freed."""
        due = sorted(self.waiting) if self._is_due else []
        self._is_due = False
        self.waiting.difference_update(due)
        return due

    def serialize(self, archive: Archive, slots: Range) -> None:
        for slot, (point, ordered) in archive.each(self.held.items(), (0, (0j, 0))):
            slot = archive.integer(slot, slots)
            point = archive.vector(point)
            archive.require(slot not in self.held and point not in self.holders, "a point claimed twice")
            self.holders[point] = slot
            self.held[slot] = (point, archive.integer(ordered))
        asked = archive.each(self.asked.items(), (0, 0))
        self.asked = {archive.integer(slot, slots): archive.integer(frees) for slot, frees in asked}
        self.waiting = {archive.integer(slot, slots) for slot in archive.each(sorted(self.waiting), 0)}
        for slot, points in archive.each(self.shunned.items(), (0, [])):
            slot = archive.integer(slot, slots)
            self.shunned[slot] = [archive.vector(point) for point in archive.each(points, 0j)]
        self.frees = archive.integer(self.frees)
        self._is_due = archive.flag(self._is_due)
