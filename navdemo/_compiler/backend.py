"""A kernel as an object file for one kind of machine."""

import importlib
import re
import sys
from typing import Any, NamedTuple

import llvmlite.binding as llvm

from navdemo._compiler.cache import cached
from navdemo._compiler.registry import Kernel, is_switched_on

_OBJECT_HEADER_BYTES = 16  # Each kernel's entry reads the fields of an array from there on.

# All that a kernel may take from outside, beside Python's functions. Maths libraries differ in their last
# bits, so of their functions only those are allowed that have one right answer, and are one instruction.
MEMORY_FUNCTIONS = ("memcpy", "memmove", "memset")
_EXACT = "sqrt|fabs|copysign|floor|ceil|trunc|rint|round|roundeven|minnum|maxnum|minimum|maximum|is.fpclass"
_NEVER_ROUNDS = rf"(?!.*f(32|64))|({_EXACT}|masked|fpto.i.sat)\."
_SUM = r"vector\.reduce\.fadd\."  # Without the flags below, it adds in the order that was written.
_ALLOWED = re.compile(rf"Py|({'|'.join(MEMORY_FUNCTIONS)})$|llvm\.({_NEVER_ROUNDS}|{_SUM})")
# A remainder of floats calls the maths library, the flags allow other arithmetic than was written, and a
# dynamic global is an address in the compiling process.
_FORBIDDEN = re.compile(
    r"= frem |(?:= f\w+|call) (?:fast|reassoc|contract|arcp|afn) |numba\.dynamic\.globals"
)


class Machine(NamedTuple):
    name: str  # Names its files in the cache.
    triple: str
    cpu: str
    features: str = ""
    in_memory: bool = False

    def llvm(self) -> Any:
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
        target = llvm.Target.from_triple(self.triple)
        options = {"jit": True} if self.in_memory else {"reloc": "pic", "codemodel": "small"}
        return target.create_target_machine(self.cpu, self.features, opt=3, **options)


def object_file(kernel: Kernel, machine: Machine) -> bytes:
    if object.__basicsize__ != _OBJECT_HEADER_BYTES:
        raise RuntimeError("navdemo needs a 64-bit CPython that is not free-threaded")
    bounds_checks = is_switched_on("NUMBA_BOUNDSCHECK")
    variant = "checked" if bounds_checks else "fast"

    def translate() -> bytes:
        frontend = importlib.import_module("navdemo._compiler.frontend")  # numba takes long to import.
        return frontend.translate(kernel, bounds_checks)  # type: ignore[no-any-return]

    def generate() -> bytes:
        if sys.stderr and sys.stderr.isatty():
            print(f"navdemo: compiling {kernel.name}", file=sys.stderr)
        module = llvm.parse_bitcode(cached(kernel, f"{variant}.bc", translate))
        generator = machine.llvm()
        _optimise(module, generator, kernel.name)
        require_portable(module, kernel.name)
        return bytes(generator.emit_object(module))

    return cached(kernel, f"{variant}.{machine.name}.o", generate)


def _optimise(module: Any, generator: Any, public_name: str) -> None:
    module.triple = generator.triple
    module.data_layout = str(generator.target_data)
    for symbol in (*module.functions, *module.global_variables):
        if not symbol.is_declaration and symbol.name != public_name:
            symbol.linkage = "internal"
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.slp_vectorization = False
    passes = llvm.create_pass_builder(generator, tuning)
    passes.getModulePassManager().run(module, passes)
    module.verify()


def require_portable(module: Any, name: str) -> None:
    outside = [each.name for each in (*module.functions, *module.global_variables) if each.is_declaration]
    faults = {symbol for symbol in outside if not _ALLOWED.match(symbol)}
    faults |= {found.strip("= ") for found in _FORBIDDEN.findall(str(module))}
    if faults:
        raise ValueError(
            f"{name} needs {', '.join(sorted(faults))}, which would not be the same on every platform. "
            "Of the maths library a kernel may use only sqrt; frem is % or // on floats"
        )
