"""The outlines of Tiled's objects."""

import itertools
import math
from typing import NamedTuple

from navdemo._checks import Point
from navdemo.tiled import schema
from navdemo.tiled.affine import Affine, compose, direction, scale, shift, turn

UNIT_SQUARE = [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)]

# Four quarter arcs, ends included. Eight segments to each miss under 1% of a circle's area.
_ARCS = [[direction(90 * (quarter + eighth / 8)) for eighth in range(9)] for quarter in range(4)]
_ARC_SIDES = (1, 1), (-1, 1), (-1, -1), (1, -1)
_CIRCLE = [point for arc in _ARCS for point in arc[:-1]]


class Shape(NamedTuple):
    """A polygon, a line, or with one vertex a point."""

    vertices: list[Point]
    closed: bool

    def moved(self, matrix: Affine) -> "Shape":
        return Shape(matrix.of_points(self.vertices), self.closed)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """The least x and y, and the greatest."""
        xs, ys = zip(*self.vertices, strict=True)
        return min(xs), min(ys), max(xs), max(ys)

    @property
    def size(self) -> Point:
        left, top, right, bottom = self.bounds
        return right - left, bottom - top

    @property
    def centre(self) -> Point:
        """The middle of its bounds."""
        left, top, right, bottom = self.bounds
        return (left + right) / 2, (top + bottom) / 2

    @property
    def path(self) -> list[Point]:
        """Its vertices, and the first again if it is closed."""
        return self.vertices + self.vertices[: self.closed]

    @property
    def area(self) -> float:
        twice = math.fsum(x * to_y - y * to_x for (x, y), (to_x, to_y) in itertools.pairwise(self.path))
        return abs(twice) / 2 if self.closed else 0.0


def shape_of(source: schema.Object, to_screen: Affine) -> Shape:
    """The shape of any object but a tile object. Tiled projects first, then turns about the anchor."""
    anchor = to_screen.of_point((source.x, source.y))
    vertices = _vertices(source)
    shape = Shape(vertices, closed=len(vertices) > 2 and not source.polyline)
    if not source.rotation:
        return shape.moved(Affine(*to_screen[:4], *anchor))
    return shape.moved(compose(shift(*anchor), turn(source.rotation), to_screen.linear()))


def _vertices(source: schema.Object) -> list[Point]:
    width, height = source.width, source.height
    if corners := source.polygon or source.polyline:
        return [(corner.x, corner.y) for corner in corners]
    if source.point or not (width or height):
        return [(0.0, 0.0)]
    if source.ellipse:
        return Affine(width / 2, 0, 0, height / 2, width / 2, height / 2).of_points(_CIRCLE)
    if not source.capsule:
        return scale(width, height).of_points(UNIT_SQUARE)
    radius = min(abs(width), abs(height)) / 2
    vertices = []
    for arc, (across, down) in zip(_ARCS, _ARC_SIDES, strict=True):
        x = width / 2 + across * (abs(width) / 2 - radius)
        y = height / 2 + down * (abs(height) / 2 - radius)
        vertices += Affine(radius, 0, 0, radius, x, y).of_points(arc)
    return vertices
