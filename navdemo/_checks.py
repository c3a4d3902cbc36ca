"""Argument checks for the public boundary. Each returns the value in the one form that kernels accept."""

import math
import numbers
import operator
import reprlib
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Cell: TypeAlias = tuple[int, int]
Point: TypeAlias = tuple[float, float]

# Far beyond any game, and small enough that squares and sums stay finite.
LARGEST = 1e15
_PLAIN = frozenset((float, int))


def number(value: Any, name: str, *, least: float = -LARGEST) -> float:
    """A finite real of at least `least`."""
    if type(value) in _PLAIN and least <= value <= LARGEST:
        return value * 1.0  # type: ignore[no-any-return]
    real: Any = value.item() if isinstance(value, np.generic) else value  # LARGEST overflows a float16.
    if type(real) not in _PLAIN and not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {reprlib.repr(value)}")
    if not least <= real <= LARGEST:
        raise ValueError(f"{name} must be from {least:g} to {LARGEST:g}, not {reprlib.repr(value)}")
    return float(value)


def distance(value: Any, name: str) -> float:
    """From 0 up. Infinity becomes the largest number that is safe to reckon with."""
    return LARGEST if isinstance(value, float) and value == math.inf else number(value, name, least=0)


def positive(value: Any, name: str, *, or_inf: bool = False) -> float:
    """A real above 0, finite unless `or_inf`."""
    if or_inf and isinstance(value, numbers.Real) and value == math.inf:
        return math.inf
    return number(value, name, least=1 / LARGEST)


def integer(value: Any, name: str, *, least: int = -(2**31), most: int = 2**31 - 1) -> int:
    """A whole number from `least` to `most`."""
    try:
        whole = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {reprlib.repr(value)}") from None
    if not least <= whole <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {reprlib.repr(value)}")
    return whole


def is_many(value: Any) -> bool:
    return type(value) not in _PLAIN and np.ndim(value) > 0


def flag(value: Any, name: str) -> bool:
    """True or False."""
    if np.ndim(value) or value not in (True, False):
        raise TypeError(f"{name} must be True or False, not {reprlib.repr(value)}")
    return bool(value)


def text(value: Any, name: str) -> str:
    """A plain string, even from a subclass such as an enum."""
    if not isinstance(value, str):
        raise TypeError(f"{name} must be a string, not {reprlib.repr(value)}")
    return "".join(value)


def point(value: Any, name: str) -> Point:
    """Two finite numbers."""
    x, y = value if type(value) is tuple and len(value) == 2 else _pair(value, name)
    if type(x) is float is type(y) and -LARGEST <= x <= LARGEST and -LARGEST <= y <= LARGEST:
        return x, y
    return number(x, name), number(y, name)


def point_or_entity(value: Any, name: str) -> Point | int:
    if is_many(value):
        return point(value, name)
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a point or an entity, not {reprlib.repr(value)}")
    return integer(value, name, least=1, most=2**63 - 1)


def cell(value: Any, name: str) -> Cell:
    """Two integers, which may lie off the map."""
    x, y = _pair(value, name)
    try:
        return operator.index(x), operator.index(y)
    except TypeError:
        raise TypeError(f"{name} must be two integers, not {reprlib.repr(value)}") from None


def cells(value: Any, name: str) -> NDArray[np.int64]:
    """One cell or any iterable of cells, as an n x 2 array. They may lie off the map."""
    return _pairs(value, name, "iu", "integers").astype(np.int64)


def points(value: Any, name: str) -> NDArray[np.float64]:
    """One point or any iterable of points, as an n x 2 array."""
    array = _pairs(value, name, "iuf", "numbers").astype(np.float64)
    if not (np.abs(array) <= LARGEST).all():
        raise ValueError(f"{name} must be finite and within {LARGEST:g}, not {reprlib.repr(value)}")
    return array


def _pair(value: Any, name: str) -> tuple[Any, Any]:
    try:
        x, y = value
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} must be an (x, y) pair, not {reprlib.repr(value)}") from None
    return x, y


def _pairs(value: Any, name: str, kinds: str, noun: str) -> NDArray[Any]:
    def complaint() -> str:
        return f"{name} must be one (x, y) pair of {noun} or many, not {reprlib.repr(value)}"

    try:
        array = np.asarray(value if isinstance(value, np.ndarray) else list(value))
    except (TypeError, ValueError) as error:
        raise type(error)(complaint()) from None
    if array.shape in ((0,), (0, 2)):
        return np.empty((0, 2))
    if array.dtype.kind not in kinds:
        raise TypeError(complaint())
    if array.ndim not in (1, 2) or array.shape[-1] != 2:
        raise ValueError(complaint())
    return array.reshape(-1, 2)
