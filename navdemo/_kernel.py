"""The one place that compiles.

`@kernel` marks a function that Python calls, and `@subkernel` or `@subroutine` one that only kernels call.
None may allocate: callers pass workspaces in. In return they run without reference counting.

A kernel's annotations are its signature, which is how `warm_up` compiles it before its first call. They may
be `int`, `float`, `bool`, the flat contiguous arrays named below, `Annotated[Records, dtype]`, and tuples or
NamedTuples of those.
"""

import contextlib
import functools
import hashlib
import os
import pathlib
import subprocess
import sys
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Annotated, Any, TypeAlias, TypeVar, cast, get_args, get_origin, get_type_hints

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.compiler import Compiler
from numpy.typing import NDArray

Bools: TypeAlias = NDArray[np.bool_]
Bytes: TypeAlias = NDArray[np.uint8]
Ints: TypeAlias = NDArray[np.int32]
Longs: TypeAlias = NDArray[np.int64]
Words: TypeAlias = NDArray[np.uint64]
Singles: TypeAlias = NDArray[np.float32]
Floats: TypeAlias = NDArray[np.float64]
Records: TypeAlias = NDArray[Any]
Record: TypeAlias = Any  # One element of `Records`; kernels read its fields as attributes.

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Packages that hold kernels, lowest first. A kernel may use code from its own package and those before it.
_PACKAGES = ("grid", "search", "navigation", "motion")
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_SCALARS = {int: numba.int64, float: numba.float64, bool: numba.boolean}

KERNELS: list[Any] = []


def kernel(function: _Function) -> _Function:
    """Compile `function` on first use or in `warm_up`, and keep the machine code on disk."""
    if getattr(sys, "frozen", False):
        # numba names the cache folder after this path, which PyInstaller leaves relative to the working one.
        source = pathlib.Path(sys.executable, *function.__module__.split("."))
        function.__code__ = function.__code__.replace(co_filename=f"{source}.py")
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # No folder is writable: go on uncached.
        dispatcher._cache = _SourcesCache(function)
    KERNELS.append(dispatcher)
    return cast(_Function, dispatcher)


def subkernel(function: _Function) -> _Function:
    """Compile `function` into the kernels that call it. Python cannot call it."""
    return _inner(function, forceinline=True)


def subroutine(function: _Function) -> _Function:
    """Like `subkernel`, but called and not copied: for long functions with several callers."""
    return _inner(function, forceinline=False)


def _inner(function: _Function, *, forceinline: bool) -> _Function:
    options = {**_OPTIONS, "no_cpython_wrapper": True, "pipeline_class": _LinkOnlyCompiler}
    dispatcher = numba.njit(forceinline=forceinline, **options)(function)
    # numba would compile it again for every literal and every width of number that it is called with.
    template_for = dispatcher.get_call_template
    dispatcher.get_call_template = lambda types, named: template_for(tuple(map(_widened, types)), named)
    return cast(_Function, dispatcher)


def _widened(kind: Any) -> Any:
    kind = numba.types.unliteral(kind)
    if isinstance(kind, numba.types.Integer) and kind.bitwidth < 64 and (kind.signed or kind.bitwidth < 32):
        return numba.int64
    return kind


class _LinkOnlyCompiler(Compiler):  # type: ignore[misc]
    """Leaves optimising and machine code to the kernel that links the function in, which does both anyway."""

    def define_pipelines(self) -> Any:
        library = self.state.library = self.state.targetctx.codegen().create_library(
            self.state.func_id.func_qualname
        )

        def finish() -> None:
            library._finalized = True
            # No machine code means no address at which to store its environment.
            library._codegen = SimpleNamespace(_engine=library._codegen._engine, set_env=lambda *_: None)

        library._optimize_final_module, library._finalize_final_module = lambda: None, finish
        return super().define_pipelines()


def warm_up(progress: Callable[[float], object] | None = None) -> None:
    """Compile every kernel now, or load it from disk, so that none is compiled in play.

    `progress` is called with the share done, from 0.0 to 1.0. Any thread may call this.
    """
    report = progress or (lambda share: None)
    report(0.0)
    with _second_core():
        for done, dispatcher in enumerate(KERNELS, start=1):
            _compile(dispatcher)
            report(done / len(KERNELS))


def compile_packages(*packages: str) -> None:
    """Do `warm_up`'s work for the named packages alone."""
    for dispatcher in KERNELS:
        if _package_of(dispatcher.py_func) in packages:
            _compile(dispatcher)


def _compile(dispatcher: Any) -> None:
    if not dispatcher.overloads:
        hints = get_type_hints(dispatcher.py_func, include_extras=True)
        dispatcher.compile(tuple(_numba_type(hint) for name, hint in hints.items() if name != "return"))


def _needs_compiling(dispatcher: Any) -> bool:
    cache = dispatcher._cache
    return not dispatcher.overloads and isinstance(cache, _SourcesCache) and cache.is_empty()


@contextlib.contextmanager
def _second_core() -> Iterator[None]:
    """numba compiles on one core, so another Python fills the disk cache from the end of the list."""
    is_python = pathlib.Path(sys.executable or "").name.startswith("python") and not hasattr(sys, "frozen")
    with contextlib.ExitStack() as cleanup:
        if is_python and (os.cpu_count() or 1) > 1 and sum(map(_needs_compiling, KERNELS)) > 1:
            script = "from navdemo._kernel import KERNELS, _compile; list(map(_compile, reversed(KERNELS)))"
            paths = map(os.path.abspath, sys.path)
            environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
            with contextlib.suppress(OSError):  # It only saves time.
                command = [sys.executable, "-P", "-c", script]
                helper = subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)
                cleanup.enter_context(helper)
                cleanup.callback(helper.kill)
        yield


def _numba_type(hint: Any) -> Any:
    if hint in _SCALARS:
        return _SCALARS[hint]
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return numba.from_dtype(arguments[1])[::1]
    if origin is tuple:
        return numba.types.BaseTuple.from_types([_numba_type(item) for item in arguments])
    if origin is None:
        fields = get_type_hints(hint, include_extras=True).values()
        return numba.types.BaseTuple.from_types([_numba_type(field) for field in fields], hint)
    element = get_args(arguments[1])[0] if origin is np.ndarray else arguments[0]
    return numba.from_dtype(np.dtype(element))[::1]


def _package_of(function: Callable[..., Any]) -> str:
    return function.__module__.split(".")[1]


@functools.cache
def _sources_digest(package: str) -> str:
    here = pathlib.Path(__file__)
    digest = hashlib.sha256(str(numba.config.BOUNDSCHECK).encode())
    sources = list(here.parent.glob(here.name))  # A frozen program has none; numba then stamps its binary.
    for below in _PACKAGES[: _PACKAGES.index(package) + 1]:
        sources += sorted((here.parent / below).glob("*.py"))
    for source in sources:
        digest.update(source.read_bytes())
    return digest.hexdigest()


class _SourcesCache(FunctionCache):  # type: ignore[misc]
    """numba's cache watches one file, and would serve old code after an edit to a helper elsewhere."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        index = self._cache_file
        index._source_stamp = (index._source_stamp, _sources_digest(_package_of(function)))

    def is_empty(self) -> bool:
        return not self._cache_file._load_index()
