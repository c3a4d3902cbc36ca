"""Build wheels into dist/, on any one machine: for every platform, or for those named.

python tools/build_wheels.py [PLATFORM ...]
"""

import os
import pathlib
import runpy
import subprocess
import sys
import tempfile
import tomllib
import venv

ROOT = pathlib.Path(__file__).resolve().parent.parent
PLATFORMS = runpy.run_path(ROOT / "navdemo" / "_compiler" / "platforms.py")["PLATFORMS"]


def main(names):
    if unknown := set(names) - set(PLATFORMS):
        sys.exit(f"unknown platform {', '.join(unknown)}: use {', '.join(PLATFORMS)}")
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    project, extras = settings["project"], settings["project"]["optional-dependencies"]
    requirements = (
        *settings["build-system"]["requires"],
        *project["dependencies"],
        *extras["jit"],
        *extras["linker"],
    )
    with tempfile.TemporaryDirectory() as folder:  # One build environment serves them all.
        venv.create(folder, with_pip=True)
        python = pathlib.Path(folder, "Scripts" if os.name == "nt" else "bin", "python")
        subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
        for name in names or PLATFORMS:
            command = [python, "-m", "hatchling", "build", "--target", "wheel"]
            subprocess.run(command, cwd=ROOT, env=os.environ | {"NAVDEMO_PLATFORM": name}, check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
