"""Compiles every kernel into one extension, for any platform and on any platform.

python -m navdemo._compiler.build FOLDER PLATFORM
"""

import concurrent.futures
import importlib
import itertools
import multiprocessing
import os
import pathlib
import re
import subprocess
import sys
import tempfile

import llvmlite.binding as llvm

from navdemo._compiler import extension, sources
from navdemo._compiler.backend import MEMORY_FUNCTIONS, Machine, object_file
from navdemo._compiler.platforms import PLATFORMS, Platform
from navdemo._compiler.registry import KERNELS, Kernel

_MOST_WORKERS = 4  # Each translates the subkernels that it meets anew, so more gain little.
_KERNELS_A_TURN = 6  # Neighbours by name share most of theirs.

# The extension's PyMethodDef table and PyModuleDef, written out so that no platform's C headers are needed.
_MODULE = """
%Method = type {{ ptr, ptr, i32, ptr }}
{kernels}
@methods = internal global [{count} x %Method] [{methods}, %Method zeroinitializer]
@name = private constant {name}
@digest = private constant {digest}
@module = internal global {{ i64, [4 x ptr], ptr, ptr, i64, ptr, [4 x ptr] }} {{
    i64 1, [4 x ptr] zeroinitializer, ptr @name, ptr @digest, i64 0, ptr @methods, [4 x ptr] zeroinitializer
}}
@_fltused = hidden global i32 0  ; Windows code that uses floats refers to this, and its C runtime defines it.

declare ptr @PyModuleDef_Init(ptr)
define ptr @{init}() {{
    %module = call ptr @PyModuleDef_Init(ptr @module)
    ret ptr %module
}}
"""
_INIT = f"PyInit_{extension.NAME}"
_METH_O = 8


def build(folder: pathlib.Path, platform: Platform) -> pathlib.Path:
    """Write the extension into `folder`, and return its path."""
    machine = Machine(platform.tag, platform.triple, platform.cpu)
    kernels = all_kernels()
    workers = min(os.cpu_count() or 1, _MOST_WORKERS)
    spawn = multiprocessing.get_context("spawn")
    with concurrent.futures.ProcessPoolExecutor(workers, spawn, all_kernels) as pool:
        names = [kernel.name for kernel in kernels]
        objects = list(pool.map(_object_file, names, itertools.repeat(machine), chunksize=_KERNELS_A_TURN))
    objects.append(_module_object(kernels, machine))
    output = folder.resolve() / f"{extension.NAME}{platform.suffix}"
    with tempfile.TemporaryDirectory() as scratch:
        _link(objects, platform, output, pathlib.Path(scratch))
    return output


def all_kernels() -> list[Kernel]:
    for module, source in sources.SOURCES.items():
        if re.search(rb"^@kernel\b", source, re.MULTILINE):
            importlib.import_module(module)
    return [KERNELS[name] for name in sorted(KERNELS)]


def _object_file(name: str, machine: Machine) -> bytes:
    return object_file(KERNELS[name], machine)


def _module_object(kernels: list[Kernel], machine: Machine) -> bytes:
    """A module with a function for each kernel. Every docstring is the digest of the source behind it."""
    declarations = []
    methods = []
    for index, kernel in enumerate(kernels):
        declarations += [
            f'declare hidden ptr @"{kernel.name}"(ptr, ptr)',
            f"@name{index} = private constant {_text(kernel.name)}",
            f"@digest{index} = private constant {_text(str(sources.digest(kernel.module)))}",
        ]
        methods += [
            f'%Method {{ ptr @name{index}, ptr @"{kernel.name}", i32 {_METH_O}, ptr @digest{index} }}'
        ]
    code = _MODULE.format(
        kernels="\n".join(declarations),
        count=len(methods) + 1,
        methods=", ".join(methods),
        name=_text(f"navdemo.{extension.NAME}"),
        digest=_text(str(sources.core_digest())),
        init=_INIT,
    )
    module = llvm.parse_assembly(code)
    generator = machine.llvm()
    module.triple = machine.triple
    module.data_layout = str(generator.target_data)
    return bytes(generator.emit_object(module))


def _text(text: str) -> str:
    return f'[{len(text) + 1} x i8] c"{text}\\00"'


def _link(objects: list[bytes], platform: Platform, output: pathlib.Path, scratch: pathlib.Path) -> None:
    """With zig's linkers and no C runtime. Python's own process has all that the objects need."""

    def zig(*arguments: str) -> None:
        environment = os.environ | {"ZIG_GLOBAL_CACHE_DIR": str(scratch), "ZIG_LOCAL_CACHE_DIR": str(scratch)}
        subprocess.run(
            [sys.executable, "-m", "ziglang", *arguments], cwd=scratch, env=environment, check=True
        )

    files = [f"{index}.o" for index in range(len(objects))]
    for file, code in zip(files, objects, strict=True):
        (scratch / file).write_bytes(code)
    if platform.system == "linux":
        zig("ld.lld", "-shared", "--strip-all", "-z", "noexecstack", "-o", output.name, *files)
    elif platform.system == "darwin":
        target = platform.triple.replace("-apple-macos", "-macos.")
        options = "-dynamic", "-fstrip", "-fno-compiler-rt", "-fallow-shlib-undefined"
        zig("build-lib", *options, "-target", target, f"-femit-bin={output.name}", *files)
    else:  # Windows must be told which library each function is in.
        python = sorted({name.decode() for name in re.findall(rb"Py[A-Za-z]*_\w+", b"\0".join(objects))})
        libraries = {"python3": python, "vcruntime140": MEMORY_FUNCTIONS, "ntdll": ["__chkstk"]}
        for library, functions in libraries.items():
            (scratch / "imports.def").write_text("\n".join([f"LIBRARY {library}.dll", "EXPORTS", *functions]))
            zig("dlltool", "-m", "i386:x86-64", "-d", "imports.def", "-l", f"{library}.lib")
            files.append(f"{library}.lib")
        options = "/dll", "/noentry", "/nodefaultlib", "/Brepro"
        zig("lld-link", *options, f"/export:{_INIT}", f"/out:{output.name}", *files)
    output.write_bytes((scratch / output.name).read_bytes())


if __name__ == "__main__":
    build(pathlib.Path(sys.argv[1]), PLATFORMS[sys.argv[2]])
