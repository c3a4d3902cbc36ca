"""Outlines as convex parts. They may be concave and cross themselves, and what they ring an odd number of
times is inside. Where one goes out and back along a line, that is a wall too.
"""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

from navdemo._kernel import Floats
from navdemo._kernel.vectors import Vector
from navdemo.grid.geometry import Geometry
from navdemo.grid.plane import ground_at

MOST_VERTICES = 4096  # Of one outline.
_MOST_TRAPEZOIDS = 16 * MOST_VERTICES  # That one may fall into, and...
_MOST_CROSSINGS = 2_000_000  # ...how often lines through its vertices may cross it.
_FLAT = 1e-9  # Tiles.

_Edge: TypeAlias = tuple[float, float, float, float]  # Its top and bottom, its x at the top, and its slope.


class Outline(NamedTuple):
    """A polygon or a line on the ground."""

    points: list[Vector]
    is_closed: bool


def outline_on(geometry: Geometry, points: Floats, *, is_closed: bool) -> Outline:
    """That of n x 2 world points."""
    coordinates: Any = ground_at(geometry.plane, *points.T)
    return Outline(list(map(complex, *(each.tolist() for each in coordinates))), is_closed)


def convex_parts(outline: Outline) -> list[list[Vector]]:
    """Each turns the way that a cell's corners do, or is two points."""
    if len(outline.points) > MOST_VERTICES:
        raise ValueError(f"a shape has {len(outline.points):,} vertices, over the limit of {MOST_VERTICES:,}")
    points = [point for point, _ in itertools.groupby(outline.points)]
    if outline.is_closed and len(points) > 2:
        points = points[:-1] if points[0] == points[-1] else points
        return _as_convex(points) or [*_trapezoids(points), *_level_spikes(points)]
    return list(map(list, itertools.pairwise(points)))


def _as_convex(points: list[Vector]) -> list[list[Vector]]:
    sides = [end - start for start, end in itertools.pairwise([*points, points[0]])]
    turns = [
        one.real * other.imag - one.imag * other.real for one, other in itertools.pairwise([*sides, sides[0]])
    ]
    rises = [side.imag > 0 for side in sides if side.imag]
    goes_round_once = sum(one != other for one, other in itertools.pairwise([*rises, *rises[:1]])) == 2
    if not goes_round_once or not (min(turns) > _FLAT**2 or max(turns) < -(_FLAT**2)):
        return []
    return [points if turns[0] > 0 else points[::-1]]


def _trapezoids(points: list[Vector]) -> Iterator[list[Vector]]:
    """By a sweep down it. Each lasts for as long as the same two edges bound it."""
    waiting = sorted(
        filter(None, itertools.starmap(_edge, itertools.pairwise([*points, points[0]]))), reverse=True
    )
    active: list[_Edge] = []
    tops: dict[tuple[_Edge, _Edge], float] = {}
    crossings = count = 0
    y = waiting[-1][0] if waiting else 0.0
    while waiting or active:
        while waiting and waiting[-1][0] <= y:
            active.append(waiting.pop())
        active = [edge for edge in active if edge[1] > y]
        active.sort(key=lambda edge: (_x_at(edge, y + _FLAT), edge[3]))
        pairs = dict.fromkeys(zip(active[::2], active[1::2], strict=True))
        for ended in [each for each in tops if each not in pairs]:
            count += 1
            yield from _between(*ended, tops.pop(ended), y)
        tops |= {each: y for each in pairs if each not in tops}
        crossings += len(active)
        if crossings > _MOST_CROSSINGS or count > _MOST_TRAPEZOIDS:
            raise ValueError(f"a shape of {len(points):,} vertices winds to and fro too often")
        ends = [edge[1] for edge in active] + [edge[0] for edge in waiting[-1:]]
        y = min([*ends, *_meetings(active, y)], default=y)


def _level_spikes(points: list[Vector]) -> Iterator[list[Vector]]:
    """The stretches that two level edges share. A sweep does not see those."""
    edges = itertools.pairwise([*points, points[0]])
    level = sorted(
        (one.imag, *sorted((one.real, other.real))) for one, other in edges if one.imag == other.imag
    )
    line, reached = math.nan, 0.0
    for y, left, right in level:
        if y == line and left < reached:
            yield [complex(left, y), complex(min(right, reached), y)]
        line, reached = y, max(right, reached) if y == line else right


def _edge(start: Vector, end: Vector) -> _Edge | None:
    top, bottom = sorted((start, end), key=lambda point: point.imag)
    height = bottom.imag - top.imag
    return (top.imag, bottom.imag, top.real, (bottom.real - top.real) / height) if height else None


def _x_at(edge: _Edge, y: float) -> float:
    return edge[2] + (min(y, edge[1]) - edge[0]) * edge[3]


def _meetings(active: list[_Edge], y: float) -> Iterator[float]:
    """Where neighbours cross, further down."""
    for left, right in itertools.pairwise(active):
        if left[3] > right[3]:
            meeting = y + (_x_at(right, y) - _x_at(left, y)) / (left[3] - right[3])
            if meeting > y + _FLAT:
                yield meeting


def _between(left: _Edge, right: _Edge, top: float, bottom: float) -> Iterator[list[Vector]]:
    corners = [
        complex(_x_at(edge, y), y) for edge, y in ((left, top), (right, top), (right, bottom), (left, bottom))
    ]
    if corners[2].real - corners[3].real <= _FLAT:
        del corners[3]
    if corners[1].real - corners[0].real <= _FLAT:
        del corners[0]
    if bottom - top > _FLAT:
        yield corners
