"""Finds the kernels that were compiled when the wheel was built."""

import functools
import importlib.util
import os
import sys
from collections.abc import Callable
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any

import numpy as np

from navdemo._compiler import sources

NAME = "_compiled"
_X86_64_V2 = {"SSE3", "SSSE3", "SSE41", "SSE42", "POPCNT", "X86_V2"}  # As the versions of numpy name them.


def require_processor() -> None:
    """An instruction that the processor lacks would end the program with no word of why."""
    missing = _X86_64_V2.intersection(np.show_config("dicts").get("SIMD Extensions", {}).get("not found", ()))
    if missing:
        raise ImportError(
            f"navdemo needs a processor with SSE4.2, and this one lacks {', '.join(sorted(missing))}. "
            "In a virtual machine, choose the CPU type x86-64-v2 or host"
        )


@functools.cache
def module() -> ModuleType | None:
    # From a clone's root, Python imports the clone's own package, so look in the installed one as well.
    folders = [str(sources.PACKAGE), *(os.path.join(folder, "navdemo") for folder in sys.path)]
    spec = PathFinder.find_spec(f"navdemo.{NAME}", folders)
    if not (spec and spec.loader):
        return None
    extension = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(extension)
    return extension


def find(kernel_name: str, kernel_module: str) -> Callable[..., Any] | None:
    """The extension's function for a kernel, unless its docstring is the digest of some other source."""
    bind = getattr(module(), kernel_name, None)
    if bind is None or sources.core_digest() in (module().__doc__, None):
        return bind
    return bind if sources.digest(kernel_module) == bind.__doc__ else None


def build_digest() -> str:
    """Of all the source that a game's frames depend on. It is the same on every platform."""
    return sources.core_digest() or str(module().__doc__)
