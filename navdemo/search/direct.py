"""Calling kernels without numba's dispatch, which takes longer over a NamedTuple than a short search does."""

from collections.abc import Callable
from typing import Any, TypeVar

from navdemo._kernel import _compile

_Function = TypeVar("_Function", bound=Callable[..., Any])

# By kernel. The tests put the kernels themselves here, so that numba checks the type of every argument.
ENTRY_POINTS: dict[Any, Any] = {}


def direct(kernel: _Function) -> _Function:
    """The machine code of `kernel`. Nothing checks its arguments: pass only the library's own arrays."""
    try:
        entry_point: _Function = ENTRY_POINTS[kernel]
    except KeyError:
        _compile(kernel)
        compiled = next(iter(kernel.overloads.values()))  # type: ignore[attr-defined]
        entry_point = ENTRY_POINTS[kernel] = compiled.entry_point
    return entry_point
