"""The outlines of Tiled's objects."""

import math
from typing import NamedTuple

import numpy as np

from navdemo._kernel import Floats
from navdemo.tiled import schema
from navdemo.tiled.projection import affine, apply, compose, direction, turn

UNIT_SQUARE = np.array([(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)])

# Four quarter arcs, ends included. Eight segments to each miss under 1% of a circle's area.
_ARCS = np.array([[direction(90 * (quarter + eighth / 8)) for eighth in range(9)] for quarter in range(4)])
_ARC_SIDES = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])[:, None]


class Shape(NamedTuple):
    """A polygon, a line, or with one vertex a point."""

    vertices: Floats
    closed: bool

    def moved(self, matrix: Floats) -> "Shape":
        return Shape(apply(matrix, self.vertices), self.closed)

    @property
    def centre(self) -> Floats:
        """The middle of its bounding box."""
        along_axes = self.vertices.T.tolist()  # For a few vertices, numpy's own least and most are slower.
        return np.array([(min(along) + max(along)) / 2 for along in along_axes])

    @property
    def area(self) -> float:
        x, y = self.vertices.T
        next_x, next_y = np.roll(self.vertices, -1, axis=0).T
        return abs(math.fsum(x * next_y - y * next_x)) / 2 if self.closed else 0.0


def shape_of(source: schema.Object, to_screen: Floats) -> Shape:
    """The shape of any object but a tile object. Tiled projects first, then turns about the anchor."""
    anchor = apply(to_screen, (source.x, source.y))
    vertices = _vertices(source)
    shape = Shape(vertices, closed=len(vertices) > 2 and not source.polyline)
    u_step, v_step, _ = to_screen[:2].T.tolist()
    if not source.rotation:
        return shape.moved(affine(u_step, v_step, anchor.tolist()))
    return shape.moved(compose(affine(origin=anchor), turn(source.rotation), affine(u_step, v_step)))


def _vertices(source: schema.Object) -> Floats:
    if corners := source.polygon or source.polyline:
        return np.array([(corner.x, corner.y) for corner in corners], np.float64)
    size = np.array([source.width, source.height], np.float64)
    if source.point or not (source.width or source.height):
        return np.zeros((1, 2))
    if source.ellipse:
        return apply(affine((size[0] / 2, 0), (0, size[1] / 2), size / 2), _ARCS[:, :-1].reshape(-1, 2))
    if source.capsule:
        radius = np.abs(size).min() / 2
        arcs = size / 2 + _ARC_SIDES * (np.abs(size) / 2 - radius) + _ARCS * radius
        return np.asarray(arcs.reshape(-1, 2))
    return np.asarray(UNIT_SQUARE * size)
