"""The functions that are marked for compiling, and how a kernel gets its machine code."""

import functools
import importlib
import importlib.util
import os
import threading
from collections.abc import Callable
from typing import Any, TypeAlias

from navdemo._compiler import extension
from navdemo._compiler.signature import Signature

Function: TypeAlias = Callable[..., Any]

LANES = 32  # Of 16 bits each, in the vectors of `widest_gap`: one cache line.

KERNELS: dict[str, "Kernel"] = {}
SUBKERNELS: dict[Function, bool] = {}  # Whether each is inlined.
INTRINSICS: list[Function] = []

_LOADING = threading.Lock()


class Kernel:
    """A function that Python calls through `call`, which loads the machine code the first time."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.module = function.__module__
        self.name = f"{self.module}.{function.__qualname__}"
        self._first_call = self._load_and_call  # Held here, because it is still running when `call` drops it.
        self.call = functools.update_wrapper(functools.partial(self._first_call), function)
        self.is_loaded = False

    @functools.cached_property
    def signature(self) -> Signature:
        return Signature(self.function)

    def load(self) -> None:
        with _LOADING:
            if not self.is_loaded:
                entry = self._machine_code()(self.signature.context())
                # Modules hold `call` already. Retargeting it leaves no Python between them and the entry.
                self.call.__setstate__((entry, (), None, vars(self.call)))  # type: ignore[attr-defined]
                self.is_loaded = True

    def _load_and_call(self, *arguments: Any) -> Any:
        self.load()
        return self.call(*arguments)

    def _machine_code(self) -> Function:
        """The function that binds this kernel's entry to a `Signature.context`."""
        can_compile = _has_numba()
        must_compile = can_compile and (is_switched_on("NAVDEMO_JIT") or is_switched_on("NUMBA_BOUNDSCHECK"))
        if not must_compile and (bind := extension.find(self.name, self.module)):
            return bind
        if not can_compile:
            raise ImportError(
                f"{self.name} is not compiled from its present source. In the navdemo clone, run "
                "'python -m pip install .' to compile it, or add -e to have edits compiled as they are run"
            )
        # By name, which keeps PyInstaller from following the import to numba.
        return importlib.import_module("navdemo._compiler.jit").link(self)  # type: ignore[no-any-return]


@functools.cache
def _has_numba() -> bool:
    return importlib.util.find_spec("numba") is not None


def is_switched_on(variable: str) -> bool:
    return os.environ.get(variable, "") not in ("", "0")
