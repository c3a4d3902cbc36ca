"""The decorators that mark code for compiling, and the types that such code takes.

`@kernel` marks a function that Python calls, and `@subkernel` or `@subroutine` one that only kernels call.
None may allocate: callers pass workspaces in. In return they run without reference counting or the GIL.

A kernel's annotations are its one signature, and every call is checked against them. They may be `int`,
`float`, `bool`, the flat contiguous arrays named below, a `Table` of records, the `Rows` of a view, and
tuples or NamedTuples of those. Python passes them by position, and gets back nothing, numbers or plain
tuples. Kernels read a NamedTuple that they were given by attribute, and cannot unpack it. An index is never
negative: see `_compiler/memory.py`.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from navdemo._compiler.loader import machine_code
from navdemo._compiler.records import Record as Record
from navdemo._compiler.records import Rows as Rows
from navdemo._compiler.records import Table as Table
from navdemo._compiler.records import View as View
from navdemo._compiler.records import records_of as records_of
from navdemo._compiler.records import rows_class as rows_class
from navdemo._compiler.registry import INTRINSICS, KERNELS, SUBKERNELS, Kernel

Bools: TypeAlias = NDArray[np.bool_]
Bytes: TypeAlias = NDArray[np.uint8]
Ints: TypeAlias = NDArray[np.int32]
Longs: TypeAlias = NDArray[np.int64]
Words: TypeAlias = NDArray[np.uint64]
Singles: TypeAlias = NDArray[np.float32]
Floats: TypeAlias = NDArray[np.float64]
Records: TypeAlias = NDArray[Any]  # A structured array, as Python sees it.

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Replace `function` with its machine code."""
    marked = Kernel(function, machine_code)
    KERNELS[marked.name] = marked
    return cast(_Function, marked.call)


def subkernel(function: _Function) -> _Function:
    """Compile `function` into the kernels that call it. To Python it stays a plain function."""
    SUBKERNELS[function] = True
    return function


def subroutine(function: _Function) -> _Function:
    """Like `subkernel`, but called and not copied: for long functions with several callers."""
    SUBKERNELS[function] = False
    return function


def intrinsic(function: _Function) -> _Function:
    """In kernels, `function` is the instructions of the same name in `_compiler/instructions.py`."""
    INTRINSICS.append(function)
    return function


def warm_up(progress: Callable[[float], object] | None = None) -> None:
    """Return at once, except in an editable install, where this compiles the kernels that have changed.

    `progress` is called with the share done, from 0.0 to 1.0. Any thread may call this.
    """
    report = progress or (lambda share: None)
    report(0.0)
    kernels = list(KERNELS.values())
    for done, each in enumerate(kernels, start=1):
        each.load()
        report(done / len(kernels))
