"""Which machines can build, and what the others are told."""

import pytest
from packaging.tags import mac_platforms

from navdemo._compiler.platforms import require_tools

TOOLS = "numba", "ziglang"


def glibc(minor, processor="x86_64"):
    return {f"manylinux_2_{older}_{processor}" for older in range(5, minor + 1)}


def macos(major, processor):
    return set(mac_platforms((major, 0), processor))


@pytest.mark.parametrize("tags", [glibc(27), glibc(39, "aarch64"), macos(13, "arm64"), {"win_amd64"}])
def test_the_usual_machines_build(tags):
    assert require_tools(TOOLS, tags) is None


@pytest.mark.parametrize(
    ("tags", "message"),
    [
        (macos(15, "x86_64"), r"no wheel of numba\. .*build_wheels.py macos-x86_64"),
        (macos(12, "arm64"), r"no wheel of ziglang\. .*build_wheels.py macos-arm64"),
        (macos(11, "arm64"), r"no wheel of numba or ziglang\. .*build_wheels.py macos-arm64"),
        (glibc(26), r"no wheel of numba\. .*build_wheels.py linux-x86_64"),
        ({"musllinux_1_1_x86_64", "musllinux_1_2_x86_64"}, r"no wheel of numba\. .*in place of Alpine"),
        ({"win32"}, "64-bit Python"),
    ],
)
def test_the_others_are_told_what_is_missing_and_the_way_out(tags, message):
    with pytest.raises(RuntimeError, match=message):
        require_tools(TOOLS, tags)


def test_an_editable_install_needs_no_linker():
    assert require_tools(["numba"], macos(12, "arm64")) is None
