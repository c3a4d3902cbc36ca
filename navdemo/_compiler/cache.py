"""Keeps what each step of compiling made, in the package's `__pycache__`."""

import contextlib
import functools
import hashlib
import importlib.metadata
import os
import sys
from collections.abc import Callable

from navdemo._compiler import sources
from navdemo._compiler.registry import Kernel

_FOLDER = sources.PACKAGE / "__pycache__" / "kernels"
_SEAL_BYTES = hashlib.sha256().digest_size


def cached(kernel: Kernel, variant: str, make: Callable[[], bytes]) -> bytes:
    """What `make` returns. A file that is stale, damaged or missing fails its seal and is made again."""
    digest = sources.digest(kernel.module)
    if digest is None:
        return make()
    file = _FOLDER / f"{kernel.name}.{variant}"
    key = f"{kernel.name} {variant} {digest} {_tools()}".encode()
    with contextlib.suppress(OSError):
        stored = file.read_bytes()
        if stored[:_SEAL_BYTES] == hashlib.sha256(key + stored[_SEAL_BYTES:]).digest():
            return stored[_SEAL_BYTES:]
    made = make()
    with contextlib.suppress(OSError):  # A read-only clone compiles in every run.
        os.makedirs(_FOLDER, exist_ok=True)
        file.write_bytes(hashlib.sha256(key + made).digest() + made)
    return made


@functools.cache
def _tools() -> list[str]:
    return [sys.implementation.cache_tag, *map(importlib.metadata.version, ("numba", "llvmlite", "numpy"))]
