"""The shapes of formations, and which member takes which place. All is on the ground, in tiles."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from navdemo._kernel import Floats, Longs, kernel
from navdemo._kernel.vectors import Vector, dot
from navdemo.crowd.agents.tuning import TOUCHING
from navdemo.crowd.formations import tuning

Vectors: TypeAlias = NDArray[np.complex128]

_SAMPLE = 48  # Members whose nearest neighbours tell whether a group is scattered.


def vectors(x: Floats, y: Floats) -> Vectors:
    return np.stack([x, y], axis=-1).view(np.complex128).ravel()


def mean_of(vectors: Vectors) -> Vector:
    """Rounded alike on every platform."""
    return complex(math.fsum(vectors.real.tolist()), math.fsum(vectors.imag.tolist())) / len(vectors)


def nearest_of(points: Vectors, point: Vector) -> Vector:
    return complex(points[np.argmin((points - point).real ** 2 + (points - point).imag ** 2)])


def turned_to(offsets: Vectors, forward: Vector) -> Vectors:
    """numpy's product of complex numbers is fused on some processors, and so rounds differently."""
    x, y = offsets.real, offsets.imag
    return (x * forward.real - y * forward.imag) + 1j * (x * forward.imag + y * forward.real)


def spacing_for(radii: Floats) -> float:
    """Wide enough for most members to walk between two of the largest, so that stragglers can rejoin."""
    return float(2 * radii.max() + 2 * np.sort(radii)[len(radii) // 2] + TOUCHING)


def _ranks(widths: list[int], count: int) -> Vectors:
    """Ranks of these widths from the front, each centred, one apart."""
    places = list[Vectors]()
    for rank, widest in enumerate(widths):
        if (width := min(widest, count)) > 0:
            places.append(-rank + 1j * (np.arange(width) - (width - 1) / 2))
        count -= widest
    return np.concatenate(places)


def _box(count: int) -> Vectors:
    """Full ranks if that leaves it nearly square, as 8 by 6."""
    side = math.isqrt(count - 1) + 1
    width = next((width for width in range(side, side + side // 3 + 1) if count % width == 0), side)
    return _ranks([width] * side, count)


def _line(count: int) -> Vectors:
    ranks = (count - 1) // tuning.LONGEST_RANK + 1
    return _ranks([(count - 1) // ranks + 1] * ranks, count)


def _wedge(count: int) -> Vectors:
    return _ranks(list(range(1, math.isqrt(2 * count) + 2)), count)


SHAPES = {"box": _box, "line": _line, "wedge": _wedge}


def offsets_of(shape: str, count: int, spacing: float) -> Vectors:
    """With +x forward, and their mean at zero."""
    places = SHAPES[shape](count)
    places -= mean_of(places)
    places *= spacing
    return places


def kept(positions: Vectors, radii: Floats) -> Vectors | None:
    """An arrangement as offsets from its middle, or None for a pile.

    It is shrunk if it is sparse and eased out if it is a crush, and empty strips are taken out.
    """
    offsets = positions - mean_of(positions)
    spacing = spacing_for(radii)
    width = 2 * float(radii.min())
    if len(offsets) > 1:
        apart = offsets[:: len(offsets) // _SAMPLE + 1, None] - offsets
        nearest = np.partition(apart.real**2 + apart.imag**2, 1, axis=1)[:, 1]
        usual = math.sqrt(np.sort(nearest)[(len(nearest) - 1) // 2])
        if usual < width / 2:
            return None
        if not width + TOUCHING <= usual <= tuning.SCATTERED * spacing:
            offsets *= (spacing if usual > spacing else width + tuning.ELBOW_ROOM) / usual
    for values in offsets.real, offsets.imag:
        order = np.argsort(values, kind="stable")
        values[order[1:]] -= np.cumsum(np.maximum(np.diff(values[order]) - tuning.SCATTERED * spacing, 0.0))
    return offsets - mean_of(offsets)


def assignment(positions: Vectors, places: Vectors) -> Longs:
    """The index of each one's place. Where no swap lessens the squared distances, no two ways cross."""
    members = _in_strips(positions)
    picks = _in_strips(places)
    _swap_while_shorter(positions[members], places, picks)
    return picks[np.argsort(members)]


def _in_strips(points: Vectors) -> Longs:
    by_x = np.lexsort((points.imag, points.real))
    strips = np.arange(len(points)) // (math.isqrt(len(points) - 1) + 1)
    return by_x[np.lexsort((points.imag[by_x], strips))]


@kernel
def _swap_while_shorter(positions: Vectors, places: Vectors, picks: Longs) -> None:
    """Tries pairs at ever more distances in the list, so that a large group gets the best of bounded work."""
    count = len(picks)
    tests_left = tuning.MOST_SWAP_TESTS
    idle = 0
    apart = 1
    while tests_left > 0 and idle < count:
        idle += 1
        tests_left -= count
        for i in range(count):
            j = i + apart if i + apart < count else i + apart - count
            if dot(positions[i] - positions[j], places[picks[i]] - places[picks[j]]) < -1e-9:
                picks[i], picks[j] = picks[j], picks[i]
                idle = 0
        apart = (apart + 7919) % count if count % 7919 else (apart + 1) % count
