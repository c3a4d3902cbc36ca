"""hatchling, with the kernels compiled into a wheel. An editable install gets numba instead."""

import importlib.util
import os
import pathlib
import runpy
import subprocess
import sys
import tempfile
from typing import Any

import hatchling.build
import packaging.tags
from hatchling.build import build_editable, build_sdist, build_wheel
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# hatchling's shortcut to the metadata is left out, since it would miss the dependency that the hook adds.
__all__ = ["build_editable", "build_sdist", "build_wheel"]

_PLATFORMS = runpy.run_path(str(pathlib.Path(__file__).parent / "navdemo" / "_compiler" / "platforms.py"))


def _require(*tools: str) -> None:
    """Stop before the installer fetches anything, unless each tool is here already or can be had."""
    absent = [tool for tool in tools if importlib.util.find_spec(tool) is None]
    try:
        _PLATFORMS["require_tools"](absent, set(packaging.tags.platform_tags()))
    except RuntimeError as error:
        sys.exit(str(error))


def get_requires_for_build_wheel(config_settings: Any = None) -> list[str]:
    _require("numba", "ziglang")
    return hatchling.build.get_requires_for_build_wheel(config_settings)


def get_requires_for_build_editable(config_settings: Any = None) -> list[str]:
    """Not hatchling's list, which has all that the hook needs to compile."""
    _require("numba")
    return ["editables"]


class KernelsHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        if version == "editable":
            build_data["dependencies"] += self.metadata.core.optional_dependencies["jit"]
            return
        name = os.environ.get("NAVDEMO_PLATFORM") or _PLATFORMS["this_platform"]()
        # Settings for debugging, such as bounds checks, must not reach a wheel.
        environment = {key: value for key, value in os.environ.items() if not key.startswith("NUMBA_")}
        command = [sys.executable, "-m", "navdemo._compiler.build", self._scratch.name, name]
        subprocess.run(command, cwd=self.root, env=environment, check=True)
        (extension,) = pathlib.Path(self._scratch.name).iterdir()
        build_data["force_include"][str(extension)] = f"navdemo/{extension.name}"
        build_data.update(pure_python=False, tag=f"cp311-abi3-{_PLATFORMS['PLATFORMS'][name].tag}")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
