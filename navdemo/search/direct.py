"""Every call of a kernel is direct."""

from collections.abc import Callable
from typing import Any, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])


def direct(kernel: _Function) -> _Function:
    return kernel
