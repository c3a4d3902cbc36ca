"""Writing and reading the exact part of a save, with one `serialize` method a class for both directions.

`self.phase = archive.integer(self.phase, below(4))` records the value while saving, and gives it back. While
loading it ignores the value, and gives the stored one. Kernels index without checks, so every value comes
with the bounds within which they are safe, and `require` states what must hold between values.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

_T = TypeVar("_T")
_Array = TypeVar("_Array", bound=NDArray[Any])


class SaveError(ValueError):
    """A save cannot be written or read. Nothing has been changed."""


def damaged(cause: object) -> SaveError:
    return SaveError(f"the save is damaged: {cause}")


class Range(NamedTuple):
    least: float
    most: float
    allows_nan: bool = False


_HUGE = 1e36  # More than any argument can lead to, and it fits single precision.
FINITE = Range(-_HUGE, _HUGE)
FINITE_OR_NAN = Range(-_HUGE, _HUGE, True)
SIZE = Range(0, _HUGE)
SIZE_OR_INF = Range(0, math.inf)
ANY = Range(-math.inf, math.inf)
# Adding to these never overflows.
COUNT = Range(0, 2**61)
SIGNED = Range(-(2**61), 2**61)
INT32 = Range(-(2**31), 2**31 - 1)
FLAG = Range(0, 1)
MOST_ITEMS = 2**24  # In a list, and numbers outside arrays in all.
_LENGTHS = Range(0, MOST_ITEMS)
MOST_BYTES = 2**31  # In each part of a save, once it is unpacked.
_MOST_ARRAY_BYTES = 2 * MOST_BYTES  # Zeros take memory too, though they are not stored.

# For records: by field, or by several with spaces between, and None for scratch, which is not stored.
# A float that is left out is `FINITE`.
Bounds: TypeAlias = Range | Mapping[str, Range | None]


def below(count: int) -> Range:
    """The indices of that many things."""
    return Range(0, count - 1)


def is_within(values: NDArray[Any], bounds: Range) -> bool:
    if not values.size:
        return True
    if values.dtype.kind in "bc":
        values = np.ascontiguousarray(values).view(values.real.dtype if values.dtype.kind == "c" else "u1")
    lesser, greater = (np.fmin, np.fmax) if bounds.allows_nan else (np.minimum, np.maximum)
    least = lesser.reduce(values, None).item()
    most = greater.reduce(values, None).item()
    return bounds.allows_nan if least != least else bool(bounds.least <= least and most <= bounds.most)


class Archive:
    """What both directions share. `interned` lists, by type, the values that the durable part holds."""

    is_loading: bool

    def __init__(self, interned: dict[type, dict[Any, int]]) -> None:
        self._interned = interned
        self._places: dict[int, int] = {}  # By `id`, in `_objects`.
        self._objects: list[Any] = []

    def integer(self, value: int, bounds: Range = COUNT) -> int:
        raise NotImplementedError

    def real(self, value: float, bounds: Range = FINITE) -> float:
        raise NotImplementedError

    def _column(self, values: NDArray[Any], bounds: Range, name: str) -> None:
        raise NotImplementedError

    def require(self, holds: Any, what: str) -> None:
        """`what` is the thing that is wrong otherwise."""
        if self.is_loading and not holds:
            raise damaged(f"its exact part has {what}")

    def flag(self, value: Any) -> bool:
        return bool(self.integer(bool(value), FLAG))

    def vector(self, value: complex) -> complex:
        return complex(self.real(value.real), self.real(value.imag))

    def choice(self, value: Any, options: Sequence[_T]) -> _T:
        return options[self.integer(0 if self.is_loading else options.index(value), below(len(options)))]

    def interned(self, value: Hashable, kind: type[_T]) -> _T:
        """One of those that the durable part lists."""
        table = self._interned[kind]
        if self.is_loading:
            return self.choice(value, list[_T](table))
        self.integer(table.setdefault(value, len(table)))
        return value  # type: ignore[return-value]

    def fill(self, values: NDArray[Any], bounds: Bounds = FINITE) -> None:
        """An array whose length the reader knows, in place. While loading it must hold zeros."""
        if isinstance(bounds, Range):
            self._column(values, FLAG if values.dtype == bool else bounds, "an array")
            return
        by_field = {name: each for names, each in bounds.items() for name in names.split()}
        for name in values.dtype.names or ():
            kind = values.dtype[name].base.kind
            field = FLAG if kind == "b" else FINITE
            if stored := by_field[name] if kind in "iu" else by_field.get(name, field):
                self._column(values[name], stored, f"the field {name}")

    def array(self, values: _Array, bounds: Bounds = FINITE, lengths: Range = _LENGTHS) -> _Array:
        """A flat array of any length. While loading, `values` only gives the type."""
        length = self.integer(len(values), lengths)
        values = cast(_Array, np.zeros(length, values.dtype)) if self.is_loading else values
        self.fill(values, bounds)
        return values

    def sparse(self, values: NDArray[Any], is_used: NDArray[np.bool_], bounds: Bounds) -> NDArray[np.int64]:
        """Like `fill`, for the items that matter. Returns their indices."""
        bits = np.packbits(is_used) if not self.is_loading else np.zeros(-(-len(values) // 8), np.uint8)
        self.fill(bits, ANY)
        places = np.flatnonzero(np.unpackbits(bits, count=len(values)).view(bool))
        self.fill(items := values.take(places), bounds)
        if self.is_loading:
            values.put(places, items)
        return places

    def each(self, items: Iterable[_T], blank: Any = None, most: int = MOST_ITEMS) -> Iterator[_T]:
        """Yields the items, or while loading `blank` as many times as there were items."""
        listed = list(items)
        count = self.integer(len(listed), Range(0, most))
        return (blank for _ in range(count)) if self.is_loading else iter(listed)

    def shared(self, value: Any, kind: type[_T], serialize: Callable[[Any], _T]) -> _T:
        """An object to which several may refer. It is serialized the first time, from None while loading."""
        place = self.integer(self._places.get(id(value), -1), Range(-1, len(self._objects) - 1))
        if place < 0:
            value = serialize(None if self.is_loading else value)
            place = self._places[id(value)] = len(self._objects)
            self._objects.append(value)
        self.require(isinstance(self._objects[place], kind), "a reference to the wrong kind of thing")
        return self._objects[place]  # type: ignore[no-any-return]

    def is_new(self, value: object) -> bool:
        """Whether this is the first mention of an object that the reader has made for itself."""
        is_new = id(value) not in self._places
        self._places[id(value)] = -1
        return is_new


class Writer(Archive):
    """Passes arrays to `write` as they come. It keeps the other `numbers` until the end."""

    is_loading = False

    def __init__(self, interned: dict[type, dict[Any, int]], write: Callable[[Any], object]) -> None:
        super().__init__(interned)
        self._write = write
        self._integers = list[int]()
        self._reals = list[float]()
        self._array_bytes = 0
        self._excess = ""

    def check_limits(self) -> None:
        """Raise if it has been given more than a `Reader` takes."""
        if len(self._integers) + len(self._reals) > MOST_ITEMS:
            raise SaveError(f"it has more than {MOST_ITEMS} numbers")
        if self._array_bytes > _MOST_ARRAY_BYTES:
            raise SaveError(f"it has more than {_MOST_ARRAY_BYTES} bytes of arrays")
        if self._excess:
            raise SaveError(self._excess)

    def integer(self, value: int, bounds: Range = COUNT) -> int:
        if value > bounds.most:
            self._excess = f"it has a count of {value}, and the limit is {bounds.most}"
        self._integers.append(value)
        return value

    def real(self, value: float, bounds: Range = FINITE) -> float:
        self._reals.append(value)
        return value

    def _column(self, values: NDArray[Any], bounds: Range, name: str) -> None:
        data = np.ascontiguousarray(values).reshape(-1).view(np.uint8)
        self._array_bytes += len(data)
        if self.flag(np.count_nonzero(data)):  # A feature that is not in use leaves only zeros.
            self._write(data)

    def numbers(self) -> bytes:
        """How many integers and reals there are, and then those."""
        integers = np.array([len(self._integers), len(self._reals), *self._integers], np.int64)
        return integers.tobytes() + np.array(self._reals, np.float64).tobytes()


class Reader(Archive):
    """`read` gives the next bytes: what `Writer.numbers` returned, and then the arrays."""

    is_loading = True

    def __init__(self, interned: dict[type, dict[Any, int]], read: Callable[[int], bytes]) -> None:
        super().__init__(interned)
        self._read = read
        self._room = _MOST_ARRAY_BYTES
        integers, reals = np.frombuffer(read(16), np.uint64).tolist()
        self.require(integers + reals <= MOST_ITEMS, "more numbers than the limit")
        self._integers = iter(np.frombuffer(read(8 * integers), np.int64).tolist())
        self._reals = iter(np.frombuffer(read(8 * reals), np.float64).tolist())

    def integer(self, value: int, bounds: Range = COUNT) -> int:
        return self._next(self._integers, bounds)  # type: ignore[no-any-return]

    def real(self, value: float, bounds: Range = FINITE) -> float:
        return self._next(self._reals, bounds)  # type: ignore[no-any-return]

    def close(self) -> None:
        self.require(not [*self._integers, *self._reals], "numbers left over")

    def _next(self, numbers: Iterator[Any], bounds: Range) -> Any:
        number = next(numbers, math.nan)
        if not bounds.least <= number <= bounds.most:
            self.require(False, f"{number} where {bounds.least} to {bounds.most} belongs")
        return number

    def _column(self, values: NDArray[Any], bounds: Range, name: str) -> None:
        self._room = self._room - values.nbytes
        is_sound = bounds.least <= 0 <= bounds.most or not values.size
        self.require(self._room >= 0, "more arrays than the limit")
        if self.flag(False):
            stored = np.frombuffer(self._read(values.nbytes), values.dtype)
            values[...] = stored.reshape(values.shape)
            is_sound = is_within(stored, bounds)
        if not is_sound:
            self.require(False, f"a value in {name} outside {bounds.least} to {bounds.most}")
