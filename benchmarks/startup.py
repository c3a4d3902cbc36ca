"""Time the viewer from launch to its first frame: the first run ever, which compiles, and later ones.

python benchmarks/startup.py        (needs a display; on a server, put xvfb-run in front)
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

WARM_RUNS = 5
VIEWER = """
from navdemo.app import cli, display
open_window = display.open_window
def open_watched_window():
    window = open_window()
    window.push_handlers(on_refresh=lambda dt: print(flush=True))
    return window
display.open_window = open_watched_window
cli.main(["run", "--frames", "1"])
"""
STAGES = {
    "import navdemo": "import navdemo; print(flush=True)",
    "... and warm_up()": "import navdemo; navdemo.warm_up(); print(flush=True)",
    "viewer, to first frame": VIEWER,
}


def seconds(program, cache):
    """From launching a new Python to the empty line that `program` prints."""
    environment = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""}
    began = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-c", program], env=environment, stdout=subprocess.PIPE
    ) as process:
        line, elapsed = process.stdout.readline(), time.perf_counter() - began
        process.communicate()
    if process.returncode or line.strip():
        sys.exit("the viewer did not draw a frame")
    return elapsed


def main():
    with tempfile.TemporaryDirectory() as cache:
        print(f"first run, compiling:    {seconds(VIEWER, cache):5.1f} s", flush=True)
        for name, program in STAGES.items():
            times = [seconds(program, cache) for _ in range(WARM_RUNS)]
            print(f"{name + ':':25}{statistics.median(times):5.2f} s  ({min(times):.2f} to {max(times):.2f})")


if __name__ == "__main__":
    main()
