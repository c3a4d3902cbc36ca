"""The arrays that a game gives a map, and those that it gets back."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from navdemo import _checks
from navdemo._kernel import Bools, Floats

MAX_CELLS = 8192 * 8192  # Nodes must fit 32 bits, border included.


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A view of `array` that refuses writes."""
    view = array.view()
    view.flags.writeable = False
    return view


def _numeric_map(values: ArrayLike, name: str) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} must have rows of equal length") from None
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold numbers, not {array.dtype}")
    if array.ndim != 2 or not 0 < array.size <= MAX_CELLS:
        raise ValueError(f"{name} must be a 2D array of 1 to {MAX_CELLS} cells, not shape {array.shape}")
    return array


def checked_walls(blocked: ArrayLike) -> Bools:
    array = _numeric_map(blocked, "blocked")
    if array.dtype.kind == "f" and np.isnan(array).any():
        raise ValueError("blocked must not hold NaN")
    return np.ascontiguousarray(array != 0)


def checked_costs(costs: ArrayLike, shape: tuple[int, ...]) -> Floats:
    array = np.array(_numeric_map(costs, "costs"), np.float64, order="C")
    if array.shape != shape:
        raise ValueError(f"costs must have the shape of blocked, {shape}, not {array.shape}")
    for extreme in array.min(), array.max():
        _checks.positive(float(extreme), "costs")
    return array
