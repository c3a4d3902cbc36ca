"""The platforms for which a wheel can be built."""

import platform
import sys
import sysconfig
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


def this_platform() -> str:
    if sys.platform == "win32":  # There, `machine` is the computer's and not that of an emulated Python.
        name = sysconfig.get_platform().replace("win-amd64", "windows-x86_64")
    else:
        name = f"{sys.platform.replace('darwin', 'macos')}-{platform.machine().replace('aarch64', 'arm64')}"
    if name not in PLATFORMS:
        raise RuntimeError(f"navdemo cannot be built for {name}, only for {', '.join(PLATFORMS)}")
    return name
