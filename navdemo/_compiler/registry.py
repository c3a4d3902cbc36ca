"""The functions that are marked for compiling."""

import functools
import os
import threading
from collections.abc import Callable
from typing import Any, TypeAlias

from navdemo._compiler.signature import Signature

Function: TypeAlias = Callable[..., Any]

LANES = 32  # Of 16 bits each, in the vectors of `widest_gap`: one cache line.
WIDTH = 8  # Lanes of 32 bits, each for one agent.
LIST_LENGTH = 10  # Of a list of those.

KERNELS: dict[str, "Kernel"] = {}
SUBKERNELS: dict[Function, bool] = {}  # Whether each is inlined.
INTRINSICS: list[Function] = []

_LOADING = threading.Lock()


class Kernel:
    """A function that Python calls through `call`, which loads the machine code the first time."""

    def __init__(self, function: Function, machine_code: Callable[["Kernel"], Function]) -> None:
        self._machine_code = machine_code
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
                entry = self._machine_code(self)(self.signature.context())
                # Modules hold `call` already. Retargeting it leaves no Python between them and the entry.
                self.call.__setstate__((entry, (), None, vars(self.call)))  # type: ignore[attr-defined]
                self.is_loaded = True

    def _load_and_call(self, *arguments: Any) -> Any:
        self.load()
        return self.call(*arguments)


def is_switched_on(variable: str) -> bool:
    return os.environ.get(variable, "") not in ("", "0")
