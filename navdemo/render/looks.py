"""What a game has said about how each entity looks."""

import reprlib
from typing import Any

import esper
import numpy as np
from numpy.typing import ArrayLike, NDArray

from navdemo._checks import LARGEST

_LOOK = np.dtype([("frame", "f4"), ("size", "f4"), ("color", "f4", 4)])  # NaN where nothing was said.


class Looks:
    """Looks by entity, as sorted arrays, so that matching them to a crowd's rows is one search."""

    def __init__(self, frame_count: int) -> None:
        self._frame_count = frame_count
        self._entities = np.empty(0, np.int64)
        self._looks = np.empty(0, _LOOK)

    def set(self, entities: ArrayLike, frame: Any, color: Any, size: Any) -> None:
        """Change the parts that are not None."""
        ids = _checked(entities, "entities", "iu", 0, LARGEST).astype(np.int64).ravel()
        changes = {}
        if frame is not None:
            changes["frame"] = _spread(_checked(frame, "frame", "iu", 0, self._frame_count - 1), "frame", ids)
        if size is not None:
            changes["size"] = _spread(_checked(size, "size", "iuf", 0, LARGEST), "size", ids)
        if color is not None:
            changes["color"] = _spread(_with_alpha(_checked(color, "color", "iuf", 0, 255)), "color", ids, 4)
        is_new = self._entities.searchsorted(ids) == self._entities.searchsorted(ids, "right")
        if np.count_nonzero(is_new):
            places = self._entities.searchsorted(newcomers := np.unique(ids[is_new]))
            self._entities = np.insert(self._entities, places, newcomers)
            self._looks = np.insert(self._looks, places, np.full(1, np.nan, _LOOK))
        for name, values in changes.items():
            self._looks[name][self._entities.searchsorted(ids)] = values

    def apply(self, entities: NDArray[Any], sprites: NDArray[Any]) -> None:
        """Write what was said over the defaults in `sprites`, and forget entities that have been deleted."""
        if not len(self._entities):
            return
        places = np.searchsorted(self._entities, entities).clip(max=len(self._entities) - 1)
        rows = np.flatnonzero(self._entities[places] == entities)
        for name in "frame", "size", "color":
            said = self._looks[name][places[rows]]
            sprites[name][rows] = np.where(np.isnan(said), sprites[name][rows], said)
        # An entity outside the crowd may only be waiting for its first frame.
        absent = np.delete(np.arange(len(self._entities)), places[rows])
        if dead := [place for place in absent if not esper.entity_exists(int(self._entities[place]))]:
            self._entities = np.delete(self._entities, dead)
            self._looks = np.delete(self._looks, dead)


def _checked(values: ArrayLike, name: str, kinds: str, least: float, most: float) -> NDArray[Any]:
    array = np.asarray(values)
    if array.size and array.dtype.kind not in kinds:
        raise TypeError(
            f"{name} must hold {'numbers' if 'f' in kinds else 'integers'}, not {reprlib.repr(values)}"
        )
    if np.count_nonzero((least <= array) & (array <= most)) < array.size:
        raise ValueError(f"{name} must be from {least:g} to {most:g}, not {reprlib.repr(values)}")
    return array


def _with_alpha(colors: NDArray[Any]) -> NDArray[Any]:
    if colors.shape == (0,):
        return np.empty((0, 4))
    if colors.shape[-1:] not in ((3,), (4,)):
        raise ValueError(f"color must be RGB or RGBA, not {reprlib.repr(colors.tolist())}")
    opaque = np.full((*colors.shape[:-1], 4), 255.0)
    opaque[..., : colors.shape[-1]] = colors
    return opaque


def _spread(values: NDArray[Any], name: str, entities: NDArray[Any], *shape: int) -> NDArray[Any]:
    if values.shape not in (shape, (len(entities), *shape)):
        raise ValueError(f"{name} must be one value, or one for each of {len(entities)} entities")
    return values
