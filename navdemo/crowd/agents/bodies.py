"""The body that walls meet, and so the profile whose table an agent needs."""

import math

from navdemo._archive import SIZE, Archive
from navdemo._kernel import subkernel
from navdemo._kernel.vectors import Vector, pair
from navdemo.crowd.agents import tuning
from navdemo.grid.fitting.hulls import box_body
from navdemo.grid.geometry import Geometry
from navdemo.grid.plane import Plane
from navdemo.grid.profile import ANY_BODY, PROFILE_PLAY, Body

_MOST_EXACT = 16  # Sizes of body. Each has tables, so any more are rounded up...
_FINEST_SHARE = 1 / 32  # ...to a power of two of world units that is at most this share of a tile.


@subkernel
def disc_for_walls(plane: Plane, size: int, radius: float) -> float:
    """A thin agent with a wide profile must not be smoothed through gaps that it may not take."""
    least = size / 2 - PROFILE_PLAY if size > 1 else tuning.LEAST_RADIUS
    return min(max(radius, least), tuning.HEXAGON_CLEARANCE if plane.hexagonal else math.inf)


class BodySizes:
    """A game may draw its radii at random, or animate them."""

    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry
        self._exact: list[Body] = []
        self._rung = math.ldexp(0.5, math.frexp(_FINEST_SHARE * geometry.tile)[1]) / geometry.tile

    def body_for(self, size: int, radius: float, box: Vector) -> Body:
        """`size` is that of its profile, and the rest are in the world."""
        geometry = self._geometry
        least = 2 * disc_for_walls(geometry.plane, size, 0.0)
        if box:
            _, width, height = box_body(geometry, pair(box))
            body = Body(0.0, max(width, least), max(height, least))
        else:
            body = Body(disc_for_walls(geometry.plane, size, radius / geometry.tile))
        rounded = Body(*(math.ceil(length / self._rung - 1e-9) * self._rung for length in body))
        if body not in self._exact and len(self._exact) < _MOST_EXACT and rounded != body:
            self._exact.append(body)
        return body if body in self._exact else rounded

    def serialize(self, archive: Archive) -> None:
        self._exact = [
            Body(*(archive.real(length, SIZE) for length in body))
            for body in archive.each(self._exact, ANY_BODY, _MOST_EXACT)
        ]
