"""Memory for arrays as large as the map, which must cost nothing until work that is counted touches it."""

import mmap
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_FEW_BYTES = 1 << 17  # Quicker to clear than to map.


def untouched_zeros(count: int, dtype: DTypeLike) -> Any:
    """Zeros on small pages of their own. numpy may clear them all at once, or a huge page at a time."""
    size = count * np.dtype(dtype).itemsize
    if size <= _FEW_BYTES:
        return np.zeros(count, dtype)
    return np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), dtype)


def give_back(array: NDArray[Any]) -> None:
    """Free the pages under part of an array that will never be read again, where the system allows."""
    whole = array.base if isinstance(array.base, np.ndarray) else array
    pages = getattr(whole.base, "obj", None)
    if isinstance(pages, mmap.mmap) and hasattr(pages, "madvise"):
        offset = array.ctypes.data - whole.ctypes.data
        skip = -offset % mmap.PAGESIZE
        if skip < array.nbytes:
            pages.madvise(vars(mmap)["MADV_DONTNEED"], offset + skip, array.nbytes - skip)
