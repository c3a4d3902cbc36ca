"""Where numba puts the code of one marked function, and the linking of several into one module."""

import functools
from typing import Any

import llvmlite.binding as llvm
from numba.core import codegen

# numba calls the C library for these. The instruction gives the same answer, and never sets errno.
_SQUARE_ROOTS = """
define double @sqrt(double %x) { %root = call double @llvm.sqrt.f64(double %x)  ret double %root }
define float @sqrtf(float %x) { %root = call float @llvm.sqrt.f32(float %x)  ret float %root }
"""


class Library(codegen.CodeLibrary):  # type: ignore[misc]
    """Only collects a function's code. numba's own library would optimise it, for this processor alone."""

    def __init__(self, generator: Any, name: str) -> None:
        super().__init__(generator, name)
        self.code = ""
        self.callees = list[Any]()

    def add_ir_module(self, module: Any) -> None:
        self.code += str(module)

    def add_linking_library(self, library: Any) -> None:
        self.callees.append(library)

    def get_llvm_str(self) -> str:
        return self.code

    def finalize(self) -> None:
        pass

    get_function = get_asm_str = None  # There is no machine code to ask for.


def link_into(module: Any, library: Library) -> None:
    """Add the library's function, and all that it calls."""
    found = [library]
    for each in found:
        found += [callee for callee in dict.fromkeys(getattr(each, "callees", ())) if callee not in found]
    for part in (llvm.parse_assembly(_SQUARE_ROOTS), *map(_module_of, found)):
        module.link_in(part, preserve=True)


@functools.cache
def _module_of(library: Any) -> Any:
    """Most of numba's code only copies values about. That goes here, once, and not in every kernel."""
    module = llvm.parse_assembly(library.get_llvm_str())
    for function in module.functions:
        if not function.is_declaration and function.linkage == llvm.Linkage.external:
            function.linkage = "weak_odr"  # numba's own libraries each hold copies of their callees.
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_instruction_combine_pass()
    passes.add_simplify_cfg_pass()
    passes.run(module, llvm.create_pass_builder(_any_machine(), llvm.create_pipeline_tuning_options()))
    return module


@functools.cache
def _any_machine() -> Any:
    return llvm.Target.from_default_triple().create_target_machine()
