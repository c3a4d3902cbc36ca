"""Puts the compiled kernels and the bundled levels into a frozen program."""

from navdemo._compiler import extension
from navdemo._compiler.registry import KERNELS
from navdemo.tiled.bundled import bundled_levels

_compiled = extension.module()
# A frozen program has no source to check its kernels against, so that is done now.
if not (_compiled and all(extension.find(kernel.name, kernel.module) for kernel in KERNELS.values())):
    raise SystemExit(
        "navdemo's kernels are not compiled from this source. Install it without -e to freeze it."
    )

binaries = [(_compiled.__file__, "navdemo")]
datas = [(str(bundled_levels()["town"].parent), "navdemo/levels")]
