"""Compiles a kernel for this very processor, and links it into the running process."""

import ctypes
import functools
import zlib
from typing import Any

import llvmlite.binding as llvm

from navdemo._compiler.backend import Machine, object_file
from navdemo._compiler.registry import Function, Kernel, is_switched_on

_BIND = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object)

_engines: list[Any] = []  # Each owns the memory of one kernel's code.


def link(kernel: Kernel) -> Function:
    if is_switched_on("NUMBA_DISABLE_JIT"):
        raise RuntimeError("navdemo's kernels cannot run as plain Python: unset NUMBA_DISABLE_JIT")
    machine = _this_machine()
    code = object_file(kernel, machine)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine.llvm())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    _engines.append(engine)
    return functools.partial(_BIND(engine.get_function_address(kernel.name)), None)


@functools.cache
def _this_machine() -> Machine:
    triple = llvm.get_process_triple()
    cpu = llvm.get_host_cpu_name()
    features = llvm.get_host_cpu_features().flatten()
    return Machine(
        f"{cpu}-{zlib.crc32((triple + features).encode()):x}", triple, cpu, features, in_memory=True
    )
