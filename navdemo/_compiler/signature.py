"""What a kernel's annotations allow, and the errors for arguments that do not fit."""

import dataclasses
import functools
import inspect
import math
import operator
import pickle
import reprlib
from collections.abc import Callable, Iterator
from typing import Any, NoReturn, TypeAlias, get_args, get_origin

import numpy as np

from navdemo._compiler.records import Record, Rows, Table, View, members_of, rows_class

# Places in `Signature.context`.
REFUSE, RERAISE, NDARRAY, BYTEARRAY, FIRST_DTYPE = range(5)


class KernelArgumentError(TypeError):
    """A kernel was called with something that its annotations do not allow."""


@dataclasses.dataclass(frozen=True)
class Fields:
    """A tuple's items by name, or by index where `kind` is `tuple` itself."""

    kind: type
    items: dict[str, "Parameter"]

    @functools.cached_property
    def dtypes(self) -> list[np.dtype[Any]]:
        """Of each array, in the order that they are passed."""
        return [dtype for item in self.items.values() for dtype in _dtypes_in(item)]

    @property
    def is_view(self) -> bool:
        return issubclass(self.kind, View)


# `int`, `float` or `bool`; the dtype of a flat array; or a tuple.
Parameter: TypeAlias = type | np.dtype[Any] | Fields


class Signature:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.name = function.__qualname__
        self.parameters = Fields(tuple, _annotated_in(function))

    def context(self) -> tuple[Any, ...]:
        """The Python objects that the kernel's entry needs."""
        return self._refuse, self._reraise, np.ndarray, bytearray, *self.parameters.dtypes

    def _refuse(self, arguments: tuple[Any, ...]) -> NoReturn:
        """Called once the entry has found a fault, to say which."""
        raise KernelArgumentError("; ".join(_faults(self.parameters, arguments, self.name)))

    def _reraise(self, raised: bytes) -> NoReturn:
        """Called with the exception that numba pickled into the machine code, such as a bounds check's."""
        kind, arguments, _ = pickle.loads(raised)
        error = kind(*arguments or ())
        error.add_note(f"Raised in the kernel {self.name}")
        raise error


def _annotated_in(owner: Any) -> dict[str, Parameter]:
    hints = inspect.get_annotations(owner, eval_str=True)
    return {name: _parameter(hint) for name, hint in hints.items() if name != "return"}


@functools.cache
def _named_tuple(kind: type) -> Fields:
    return Fields(kind, _annotated_in(kind))


@functools.cache
def _view(view: type) -> Fields:
    members = members_of(view).items()
    return Fields(
        view, {name: kind.dtype if issubclass(kind, Record) else _parameter(kind) for name, kind in members}
    )


@functools.cache
def _parameter(hint: Any) -> Parameter:
    origin = get_origin(hint)
    arguments = get_args(hint)
    if origin is None:
        return hint if hint in (int, float, bool) else _named_tuple(hint)
    if origin is Table:
        record: type[Record] = arguments[0]
        return record.dtype
    if isinstance(origin, type) and issubclass(origin, Rows):
        return _view(arguments[0])
    if origin is tuple:
        return Fields(tuple, {str(index): _parameter(item) for index, item in enumerate(arguments)})
    # From numpy 2.5, `NDArray` is an alias that keeps its own name.
    element = get_args(arguments[1])[0] if origin is np.ndarray else arguments[0]
    dtype: np.dtype[Any] = np.dtype(element)
    return dtype


def _dtypes_in(parameter: Parameter) -> list[np.dtype[Any]]:
    if isinstance(parameter, Fields):
        return parameter.dtypes
    return [parameter] if isinstance(parameter, np.dtype) else []


def _faults(parameter: Parameter, value: Any, place: str) -> Iterator[str]:
    if isinstance(parameter, Fields):
        if parameter.is_view and type(value) is not rows_class(parameter.kind):
            yield f"{place} takes the rows of {parameter.kind.__name__}, not {reprlib.repr(value)}"
        elif issubclass(type(value), tuple) and len(value) == len(parameter.items) + parameter.is_view:
            for (name, item), given in zip(parameter.items.items(), value, strict=False):
                yield from _faults(item, given, f"{place}.{name}")
        else:
            yield f"{place} takes a tuple of {len(parameter.items)}, not {reprlib.repr(value)}"
    elif isinstance(parameter, np.dtype):
        if fault := _array_fault(parameter, value):
            yield f"{place} takes a flat array of {parameter}, not {fault}"
    elif not _converts(parameter, value):
        yield f"{place} takes {_SCALARS[parameter][0]}, not {reprlib.repr(value)}"


def _array_fault(dtype: np.dtype[Any], value: Any) -> str | None:
    if not issubclass(type(value), np.ndarray):
        return reprlib.repr(value)
    if value.dtype != dtype or value.ndim != 1:
        return f"one of {value.dtype} with shape {value.shape}"
    lacking = [flag for flag in ("contiguous", "aligned", "writeable") if not getattr(value.flags, flag)]
    return f"one that is not {' or '.join(lacking)}" if lacking else None


_SCALARS: dict[type, tuple[str, Callable[[Any], object]]] = {
    int: ("a 64-bit integer", lambda value: np.int64(operator.index(value))),
    float: ("a real number", math.isnan),
    bool: ("a truth value", bool),
}


def _converts(kind: type, value: Any) -> bool:
    try:
        _SCALARS[kind][1](value)
    except (TypeError, ValueError, OverflowError):
        return False
    return True
