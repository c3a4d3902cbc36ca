"""The platforms for which a wheel can be built, and the machines that can build one."""

import platform
import sys
import sysconfig
from collections.abc import Collection, Iterable
from typing import NamedTuple


class Platform(NamedTuple):
    system: str  # As in `sys.platform`.
    tag: str  # Of the wheel.
    triple: str
    cpu: str  # The oldest that runs it. x86-64-v2, from 2009, is the first with an instruction for `floor`.

    @property
    def suffix(self) -> str:
        return ".pyd" if self.system == "win32" else ".abi3.so"


PLATFORMS = {
    "linux-x86_64": Platform("linux", "manylinux_2_17_x86_64", "x86_64-unknown-linux-gnu", "x86-64-v2"),
    "linux-arm64": Platform("linux", "manylinux_2_17_aarch64", "aarch64-unknown-linux-gnu", "generic"),
    "windows-x86_64": Platform("win32", "win_amd64", "x86_64-pc-windows-msvc", "x86-64-v2"),
    "macos-arm64": Platform("darwin", "macosx_11_0_arm64", "aarch64-apple-macos11.0", "apple-m1"),
    "macos-x86_64": Platform("darwin", "macosx_11_0_x86_64", "x86_64-apple-macos11.0", "x86-64-v2"),
}

# The oldest systems for which the tools that pyproject.toml pins have wheels. Elsewhere pip would set out to
# compile numba and LLVM, or find no ziglang, and say nothing of the way out.
_TOOL_TAGS = {
    "numba": {"manylinux_2_27_x86_64", "manylinux_2_27_aarch64", "macosx_12_0_arm64", "win_amd64"},
    "ziglang": {
        "manylinux_2_17_x86_64",
        "manylinux_2_17_aarch64",
        "musllinux_1_1_x86_64",
        "macosx_13_0_arm64",
        "macosx_13_0_x86_64",
        "win_amd64",
    },
}
_BUILDERS = "Linux with glibc 2.27 or later, x86-64 Windows, or macOS 13 or later on Apple silicon"


def require_tools(tools: Iterable[str], tags: Collection[str]) -> None:
    """Raise unless pip can fetch `tools` on a machine that takes wheels with these platform `tags`."""
    missing = [tool for tool in tools if _TOOL_TAGS[tool].isdisjoint(tags)]
    if not missing:
        return
    runnable = [name for name, each in PLATFORMS.items() if each.tag in tags]
    if runnable:
        way_out = (
            f"It does run here. Build its wheel on {_BUILDERS}, with "
            f"`python tools/build_wheels.py {runnable[0]}`, and install that file here."
        )
    else:
        way_out = (
            "None of its wheels runs here either. Use a 64-bit Python on x86-64 Windows, on macOS 11 or "
            "later, or on Linux with glibc: in a container, a Debian image in place of Alpine."
        )
    names = " or ".join(missing)
    raise RuntimeError(f"navdemo cannot be built here, since there is no wheel of {names}. {way_out}")


def this_platform() -> str:
    if sys.platform == "win32":  # There, `machine` is the computer's and not that of an emulated Python.
        name = sysconfig.get_platform().replace("win-amd64", "windows-x86_64")
    else:
        name = f"{sys.platform.replace('darwin', 'macos')}-{platform.machine().replace('aarch64', 'arm64')}"
    if name not in PLATFORMS:
        raise RuntimeError(f"navdemo cannot be built for {name}, only for {', '.join(PLATFORMS)}")
    return name
