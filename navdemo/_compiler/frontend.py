"""A kernel as LLVM code that suits any 64-bit processor. This is all that numba is used for."""

import functools
import inspect
from typing import Any

import llvmlite.binding as llvm
import numba
from numba import types
from numba.core import compiler, registry, typed_passes, untyped_passes
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import PassManager
from numba.core.typing import templates
from numba.extending import lower_builtin

from navdemo._collector import CollectorPaused
from navdemo._compiler import instructions, memory, vectors
from navdemo._compiler.arguments import type_of
from navdemo._compiler.entry import entry_module
from navdemo._compiler.library import Library, link_into
from navdemo._compiler.registry import INTRINSICS, KERNELS, SUBKERNELS, Function, Kernel

_TYPING = registry.cpu_target.typing_context
_TARGET = registry.cpu_target.target_context
_DOUBLES = {types.float32: types.float64, types.complex64: types.complex128}
_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    vectors.ReplaceProducts,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.IRLegalization,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)


def translate(kernel: Kernel, bounds_checks: bool) -> bytes:
    """The bitcode of a kernel, its entry and all that it calls, not yet optimised as a whole."""
    with global_compiler_lock, CollectorPaused():  # Collecting would be a quarter of the time.
        _declare_marked_functions(bounds_checks)
        arguments = tuple(map(type_of, kernel.signature.parameters.items.values()))
        compiled = _compile(kernel.function, arguments, bounds_checks)
        module = llvm.parse_assembly(str(entry_module(_TARGET, kernel, compiled)))
        link_into(module, compiled.library)
    return bytes(module.as_bitcode())


@functools.cache
def _compile(function: Function, arguments: tuple[Any, ...], bounds_checks: bool) -> Any:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.nrt = False  # No reference counting, and so no allocating.
    flags.error_model = "numpy"  # Dividing by zero gives infinity.
    flags.boundscheck = bounds_checks
    flags.forceinline = SUBKERNELS.get(function, False)
    library = Library(_TARGET.codegen(), function.__qualname__)
    return compiler.compile_extra(_TYPING, _TARGET, function, arguments, None, flags, {}, library, _Compiler)


def _declare_marked_functions(bounds_checks: bool) -> None:
    for kernel in KERNELS.values():
        _declare(kernel.call, kernel.function, bounds_checks)
    for function in SUBKERNELS:
        _declare(function, function, bounds_checks)
    for function in INTRINSICS:
        instructions.declare(function)
    memory.declare(_TARGET)


@functools.cache
def _declare(callee: Function, function: Function, bounds_checks: bool) -> None:
    """Teach numba that a call of `callee` runs `function`, compiled for the types that it is given."""
    parameters = inspect.signature(function)

    class Call(templates.AbstractTemplate):  # type: ignore[misc]
        key = staticmethod(callee)

        def generic(self, positional: Any, named: Any) -> Any:
            given = parameters.bind(*positional, **named)
            given.apply_defaults()
            arguments = tuple(map(_widened, given.arguments.values()))
            result = _compile(function, arguments, bounds_checks).signature.return_type
            return templates.signature(result, *arguments).replace(pysig=parameters)

    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        compiled = _compile(function, signature.args, bounds_checks)
        context.add_linking_libs([compiled.library])
        return context.call_internal(builder, compiled.fndesc, compiled.signature, values)

    templates.infer_global(callee, types.Function(Call))
    lower_builtin(callee, types.VarArg(types.Any))(call)


def _widened(given: Any) -> Any:
    """An argument's type, such that a function is not compiled again for each literal and width of number."""
    kind = types.unliteral(given) if isinstance(given, types.Type) else numba.typeof(given)
    is_narrow = isinstance(kind, types.Integer) and kind.bitwidth < (64 if kind.signed else 32)
    return types.int64 if is_narrow else _DOUBLES.get(kind, kind)


class _PassManager(PassManager):  # type: ignore[misc]
    _ENFORCING = False  # It would analyse the whole function again after every pass.


class _Compiler(compiler.CompilerBase):  # type: ignore[misc]
    """numba's passes, less those for what no kernel has, such as closures and array expressions."""

    def define_pipelines(self) -> list[Any]:
        manager = _PassManager("kernel")
        for each in _PASSES:
            manager.add_pass(each)
        manager.finalize()
        return [manager]
