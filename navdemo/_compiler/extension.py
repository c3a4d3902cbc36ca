"""Finds the kernels that were compiled when the wheel was built."""

import functools
import importlib.util
import os
import sys
from collections.abc import Callable
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any

from navdemo._compiler import sources

NAME = "_compiled"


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
    return bind if bind and sources.digest(kernel_module) in (bind.__doc__, None) else None


def build_digest() -> str:
    """Of all the source that a game's frames depend on. It is the same on every platform."""
    return sources.digest("navdemo") or str(module().__doc__)
