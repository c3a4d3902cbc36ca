"""Records and views, declared as classes so that the compiler and mypy read the same fields."""

import collections
import functools
import types
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, get_args, get_type_hints, overload

import numpy as np
from numpy.typing import NDArray

_PLAIN_TYPES = {bool: "?", float: "f8", complex: "c16"}


class Record:
    """One element of a structured array, whose fields kernels read as attributes.

    A field is a `bool`, a `float`, a `complex`, or `Annotated[type, numpy type]`, with its bounds for saves
    as a third item if it has any.
    """

    dtype: ClassVar[np.dtype[Any]]
    bounds: ClassVar[dict[str, Any]]

    def __init_subclass__(cls, *, is_packed: bool = False) -> None:
        hints = get_type_hints(cls, include_extras=True)
        notes = {name: get_args(hint)[1:] for name, hint in hints.items() if name not in ("dtype", "bounds")}
        layout = [(name, note[0] if note else _PLAIN_TYPES[hints[name]]) for name, note in notes.items()]
        cls.dtype = np.dtype(layout, align=not is_packed)
        cls.bounds = {name: note[1] for name, note in notes.items() if len(note) > 1}

    @classmethod
    def zeros(cls, count: int) -> "Table[Self]":
        return cls.table(np.zeros(count, cls.dtype))

    @classmethod
    def table(cls, array: NDArray[Any]) -> "Table[Self]":
        """The same memory, as records of this kind."""
        return array if array.dtype is cls.dtype else array.view(cls.dtype)  # type: ignore[return-value]


_Record_co = TypeVar("_Record_co", bound=Record, covariant=True)


class Table(np.ndarray[tuple[int], np.dtype[Any]], Generic[_Record_co]):
    """The annotation for a structured array. The arrays themselves are plain."""

    if TYPE_CHECKING:

        @overload  # type: ignore[override]
        def __getitem__(self, index: int, /) -> _Record_co: ...
        @overload
        def __getitem__(self, index: slice | NDArray[Any], /) -> Self: ...
        @overload
        def __getitem__(self, index: str | list[str], /) -> NDArray[Any]: ...
        def __getitem__(self, index: Any, /) -> Any: ...
        def __iter__(self) -> Iterator[_Record_co]: ...


class View:
    """One row of several arrays of records. Members that are no `Record` are shared by all rows.

    A kernel that is given `Rows` of a view is handed just these arrays, so it can read no other.
    """


_View_co = TypeVar("_View_co", bound=View, covariant=True)


class Rows(Generic[_View_co]):
    """The arrays of a view. Kernels index it for a row, and Python reads each whole array by name."""

    def __getitem__(self, index: int) -> _View_co:
        members = zip(self._fields, self, strict=True)  # type: ignore[call-overload]
        row = {
            name: item.view(np.recarray)[index] if isinstance(item, np.ndarray) else item
            for name, item in members
        }
        return types.SimpleNamespace(**row)  # type: ignore[return-value]

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> NDArray[Any]: ...


@functools.cache
def members_of(view: type) -> dict[str, Any]:
    """Each one's type, those of its bases first."""
    return get_type_hints(view)


def records_of(view: type) -> dict[str, type[Record]]:
    return {name: kind for name, kind in members_of(view).items() if issubclass(kind, Record)}


@functools.cache
def rows_class(view: type) -> Any:
    """The NamedTuple that holds the members of a view. Its last item is for `entry.py`, and starts empty."""
    members = collections.namedtuple(view.__name__, [*members_of(view), "laid_out"])  # type: ignore[misc]

    def new(cls: Any, *items: Any) -> Any:
        return tuple.__new__(cls, (*items, bytearray()))

    return type(view.__name__, (Rows, members), {"__new__": new})
