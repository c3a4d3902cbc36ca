"""Installing as a user does, and the time from launch to the first frame, frozen too.

python -m benchmarks startup [install] [launch] [freeze] [frozen]

Each part needs those before it, and leaves its work in build/startup. `launch` and `frozen` need a display:
on a server, put xvfb-run in front.
"""

import os
import pathlib
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import venv

from benchmarks.support.timing import run_parts

ROOT = pathlib.Path(__file__).resolve().parent.parent
WORK = ROOT / "build" / "startup"
PYTHON = WORK / "venv" / ("Scripts" if os.name == "nt" else "bin") / "python"
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
ROUNDS = 7

# Ends a program, with an empty line, once a window has shown a frame.
WATCH = """
import os, pyglet
def run(*interval, run=pyglet.app.run):
    for window in pyglet.app.windows:
        window.flip = lambda flip=window.flip: (flip(), pyglet.gl.glFinish(), print(flush=True), os._exit(0))
    run(*interval)
pyglet.app.run = run
"""
MAIN = "from navdemo.app.cli import main\n"
PROGRAMS = {
    "headless, 2,000 agents": MAIN + "main(['run', '--headless', '--frames', '1'])",
    "the viewer, 2,000 agents": WATCH + MAIN + "main([])",
}


def run(*command):
    subprocess.run(command, cwd=WORK, env=ENVIRONMENT, check=True)


def seconds_to_first_line(command, home, variables):
    environment = ENVIRONMENT | {"HOME": home, "XDG_CACHE_HOME": home} | variables
    began = time.perf_counter()
    with subprocess.Popen(command, cwd=home, env=environment, stdout=subprocess.PIPE) as process:
        line, elapsed = process.stdout.readline(), time.perf_counter() - began
        process.communicate()
    if process.returncode or not line:
        sys.exit(f"{command[0]} did not reach a frame")
    return elapsed


def summary(seconds):
    return f"{statistics.median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f})"


def time_launches(name, *command, **variables):
    first, second = [], []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as home:  # A new player has no caches, of shaders or fonts either.
            first.append(seconds_to_first_line(command, home, variables))
            second.append(seconds_to_first_line(command, home, variables))
    print(f"{name}: first launch {summary(first)}, second {summary(second)}", flush=True)


def install():
    shutil.rmtree(WORK, ignore_errors=True)
    venv.create(WORK / "venv", with_pip=True)
    shutil.copytree(ROOT, WORK / "clone", ignore=shutil.ignore_patterns(".*", "__pycache__", "build", "dist"))
    began = time.perf_counter()
    run(PYTHON, "-m", "pip", "install", "--quiet", WORK / "clone")
    print(f"pip install: {time.perf_counter() - began:.0f} s", flush=True)


def launch():
    for name, program in PROGRAMS.items():
        time_launches(name, PYTHON, "-c", program)


def freeze():
    run(PYTHON, "-m", "pip", "install", "--quiet", "pyinstaller")
    (WORK / "smallest.py").write_text(WATCH + (ROOT / "examples" / "smallest.py").read_text())
    shutil.copy(ROOT / "examples" / "smallest.spec", WORK)
    run(PYTHON, "-m", "PyInstaller", "--noconfirm", "--log-level=ERROR", "smallest.spec")


def frozen():
    folder = WORK / "dist" / "smallest"
    size = sum(file.lstat().st_size for file in folder.rglob("*") if not file.is_dir())
    time_launches(f"the smallest game, frozen into {size / 1e6:.0f} MB", folder / "smallest")
    time_launches("the same, with no shader cache", folder / "smallest", MESA_SHADER_CACHE_DISABLE="true")


def main():
    run_parts(install, launch, freeze, frozen)
