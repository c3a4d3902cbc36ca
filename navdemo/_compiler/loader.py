"""Where a kernel gets its machine code: from the wheel's extension, or else just in time."""

import functools
import importlib
import importlib.util

from navdemo._compiler import extension
from navdemo._compiler.registry import Function, Kernel, is_switched_on


def machine_code(kernel: Kernel) -> Function:
    """The function that binds the kernel's entry to a `Signature.context`."""
    can_compile = _has_numba()
    must_compile = can_compile and (is_switched_on("NAVDEMO_JIT") or is_switched_on("NUMBA_BOUNDSCHECK"))
    if not must_compile and (bind := extension.find(kernel.name, kernel.module)):
        return bind
    if not can_compile:
        raise ImportError(
            f"{kernel.name} is not compiled from its present source. In the navdemo clone, run "
            "'python -m pip install .' to compile it, or add -e to have edits compiled as they are run"
        )
    # By name, which keeps PyInstaller from following the import to numba.
    return importlib.import_module("navdemo._compiler.jit").link(kernel)  # type: ignore[no-any-return]


@functools.cache
def _has_numba() -> bool:
    return importlib.util.find_spec("numba") is not None
