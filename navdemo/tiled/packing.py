"""Where the maps of a world lie in its grid. Those that abut keep together, and the rest fill the gaps."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from navdemo._kernel import Bools, Longs

# Cells between realms: enough that no step, body or bin of the crowd spans them. A step of a staggered map
# can cross two lines.
GUTTER = 2
_ENDLESS = 2**40


class Box(NamedTuple):
    """Of cells. The right and the bottom are the first that are left out."""

    left: int
    top: int
    right: int
    bottom: int

    def moved(self, x: int, y: int) -> "Box":
        return Box(self.left + x, self.top + y, self.right + x, self.bottom + y)


def joined(boxes: Sequence[Box]) -> list[list[int]]:
    """The indices of each realm's. One that overlaps a member stays out, as another floor would."""
    table = np.array(boxes, np.int64)
    is_left = np.ones(len(boxes), bool)
    realms = []
    for first in range(len(boxes)):
        if not is_left[first]:
            continue
        is_left[first] = False
        realms.append(members := [first])
        for member in members:  # It grows meanwhile.
            for other in np.flatnonzero(is_left & _abut(table, boxes[member])).tolist():
                if not _overlap(table[members], boxes[other]).any():
                    is_left[other] = False
                    members.append(other)
    return realms


def slight_overlaps(boxes: Sequence[Box]) -> Iterator[tuple[int, int]]:
    """The pairs that were likely meant to abut, and not to be floors of one building."""
    table = np.array(boxes, np.int64)
    for index, box in enumerate(boxes):
        depths = np.minimum(*_shared(table[:index], box))
        yield from ((other, index) for other in np.flatnonzero((depths > 0) & (depths <= GUTTER)).tolist())


def _overlap(table: Longs, box: Box) -> Bools:
    across, down = _shared(table, box)
    return (across > 0) & (down > 0)


def _abut(table: Longs, box: Box) -> Bools:
    across, down = _shared(table, box)
    return np.asarray((np.minimum(across, down) == 0) & (np.maximum(across, down) > 0))


def _shared(table: Longs, box: Box) -> tuple[Longs, Longs]:
    """The columns and the rows that each has in common with a box. A gap is negative."""
    across, down = (np.minimum(table[:, 2:], box[2:]) - np.maximum(table[:, :2], box[:2])).T
    return across, down


def packed(realms: Sequence[Sequence[Box]], unit: int) -> list[list[Box]]:
    """Each moves as a whole, by a multiple of `unit`. The tallest go first, to the first gap that fits."""
    padded = [[_padded(box, unit) for box in boxes] for boxes in realms]
    bounds = [
        Box(*np.min(boxes, axis=0)[:2].tolist(), *np.max(boxes, axis=0)[2:].tolist()) for boxes in padded
    ]
    sizes = [(box.right - box.left, box.bottom - box.top) for box in bounds]
    area = sum((box.right - box.left) * (box.bottom - box.top) for boxes in padded for box in boxes)
    widths, heights = zip(*sizes, strict=True)
    gaps = [Box(0, 0, max(*widths, math.isqrt(area)), _ENDLESS)]
    least = min(widths), min(heights)
    moves = {}
    for index in sorted(range(len(realms)), key=lambda index: (-heights[index], -widths[index])):
        gap = min((gap for gap in gaps if _holds(gap, sizes[index])), key=lambda gap: (gap.top, gap.left))
        moves[index] = gap.left - bounds[index].left, gap.top - bounds[index].top
        for box in padded[index]:
            gaps = _gaps_round(box.moved(*moves[index]), gaps, least)
    return [
        [box.moved(moves[index][0] * unit, moves[index][1] * unit) for box in boxes]
        for index, boxes in enumerate(realms)
    ]


def _padded(box: Box, unit: int) -> Box:
    """In units, with the gutter to its right and below."""
    return Box(
        box.left // unit, box.top // unit, -(-box.right // unit) + GUTTER, -(-box.bottom // unit) + GUTTER
    )


def _holds(gap: Box, size: tuple[int, int]) -> bool:
    return gap.right - gap.left >= size[0] and gap.bottom - gap.top >= size[1]


def _gaps_round(box: Box, gaps: list[Box], least: tuple[int, int]) -> list[Box]:
    """Each is as large as it can be, so they may overlap: the method of maximal rectangles."""
    kept = [gap for gap in gaps if not _meet(gap, box)]
    parts = [
        part
        for gap in gaps
        if _meet(gap, box)
        for part in (
            gap._replace(bottom=box.top),
            gap._replace(top=box.bottom),
            gap._replace(right=box.left),
            gap._replace(left=box.right),
        )
        if _holds(part, least)
    ]
    for part in sorted(parts, key=lambda part: part.left + part.top - part.right - part.bottom):
        if not any(_contains(gap, part) for gap in kept):
            kept.append(part)
    return kept


def _meet(one: Box, other: Box) -> bool:
    return (
        one.left < other.right
        and other.left < one.right
        and one.top < other.bottom
        and other.top < one.bottom
    )


def _contains(outer: Box, inner: Box) -> bool:
    return (
        outer.left <= inner.left
        and outer.top <= inner.top
        and inner.right <= outer.right
        and inner.bottom <= outer.bottom
    )
