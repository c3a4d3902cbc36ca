"""An order's list of points, packed. A game may give the same thousands again in every frame."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from navdemo import _checks


class PointList(NamedTuple):
    packed: bytes = b""  # Pairs of float64.
    pairs: list[Any] | None = None  # The same, in the form that is quickest to compare with the game's.

    def updated(self, points: Iterable[_checks.Point]) -> "PointList":
        """This very list if `points` equal it, and otherwise a new one."""
        if isinstance(points, np.ndarray):
            is_alike = points.shape[1:] == (2,) and points.dtype.kind in "iuf"
            if is_alike and points.astype(np.float64, copy=False).tobytes() == self.packed:
                return self
            return PointList(_checks.points(points, "points").tobytes())
        pairs: Any = list(points) if type(points) is not list and isinstance(points, Iterable) else points
        try:
            if pairs == self.pairs is not None:
                return self
        except ValueError:  # They are rows of an array, which compare number by number.
            pass
        array = _checks.points(pairs, "points")
        is_frozen = all(issubclass(kind, tuple) for kind in set(map(type, pairs)))
        return PointList(array.tobytes(), pairs.copy() if is_frozen else array.tolist())
