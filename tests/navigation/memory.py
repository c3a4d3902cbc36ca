"""What an object holds in arrays. tracemalloc would miss those on pages of their own."""

import gc
import types

import numpy as np


def array_bytes(root):
    """The bytes of all arrays that `root` reaches, touched or not, each counted once."""
    seen, waiting, total = set(), [root], 0
    while waiting:
        value = waiting.pop()
        if isinstance(value, np.ndarray) and isinstance(value.base, np.ndarray):
            value = value.base
        if id(value) not in seen and not isinstance(value, type | types.FunctionType | types.ModuleType):
            seen.add(id(value))
            total += value.nbytes if isinstance(value, np.ndarray) else 0
            waiting += gc.get_referents(value)
    return total
