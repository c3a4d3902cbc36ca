"""Transforms of the plane, as plain numbers: a level has thousands, each for a few points.

The arithmetic is written out, so that a level loads to the same bits everywhere. numpy's `@` and the maths
library's sine round differently from one machine to another.
"""

import functools
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from navdemo._checks import Point
from navdemo._kernel import Floats


class Affine(NamedTuple):
    """Takes (u, v) to `(x, y) + u * (u_x, u_y) + v * (v_x, v_y)`."""

    u_x: float = 1.0
    u_y: float = 0.0
    v_x: float = 0.0
    v_y: float = 1.0
    x: float = 0.0
    y: float = 0.0

    def of_point(self, point: Point) -> Point:
        return self.of_points([point])[0]

    def of_points(self, points: Iterable[Point]) -> list[Point]:
        u_x, u_y, v_x, v_y, x, y = self
        return [(u * u_x + v * v_x + x, u * u_y + v * v_y + y) for u, v in points]

    def of_array(self, points: Any) -> Floats:
        """With the two coordinates along the last axis."""
        points = np.asarray(points, np.float64)
        return np.asarray(points[..., :1] * self[:2] + points[..., 1:] * self[2:4] + self[4:])

    def linear(self) -> "Affine":
        """The same for offsets."""
        return Affine(*self[:4])

    def inverse(self) -> "Affine":
        u_x, u_y, v_x, v_y, x, y = self
        area = u_x * v_y - u_y * v_x
        return compose(Affine(v_y / area, -u_y / area, -v_x / area, u_x / area), shift(-x, -y))


def shift(x: float, y: float) -> Affine:
    return Affine(1.0, 0.0, 0.0, 1.0, x, y)


def scale(x: float, y: float) -> Affine:
    return Affine(x, 0.0, 0.0, y)


def turn(degrees: float) -> Affine:
    """A clockwise turn on the screen. Quarter turns are exact."""
    cos, sin = direction(degrees)
    return Affine(cos, sin, -sin, cos)


@functools.lru_cache
def direction(degrees: float) -> Point:
    """The cosine and sine, to 15 places, by their power series."""
    quarters, rest = divmod(degrees, 90)
    angle = math.radians(rest)
    cos = 1.0
    sin = 0.0
    for term in range(24, 0, -1):
        cos, sin = 1 - sin * angle / term, cos * angle / term
    for _ in range(int(quarters) % 4):
        cos, sin = -sin, cos
    return round(cos, 15), round(sin, 15)


def compose(outer: Affine, *inner: Affine) -> Affine:
    """Their product: the last is applied first."""
    a, b, c, d, e, f = outer
    for u_x, u_y, v_x, v_y, x, y in inner:
        a, c, e = a * u_x + c * u_y, a * v_x + c * v_y, a * x + c * y + e
        b, d, f = b * u_x + d * u_y, b * v_x + d * v_y, b * x + d * y + f
    return Affine(a, b, c, d, e, f)
