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
VIEWER = "-m", "navdemo", "run", "--frames", "1"
STAGES = {
    "import navdemo": ("-c", "import navdemo"),
    "... and warm_up()": ("-c", "import navdemo; navdemo.warm_up()"),
    "viewer, to first frame": VIEWER,
}


def seconds(arguments, cache):
    """The whole life of a new process, so its exit is counted too."""
    began = time.perf_counter()
    run = subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | {"NUMBA_CACHE_DIR": cache},
        capture_output=True,
        text=True,
    )
    if run.returncode or "no display" in run.stderr:
        sys.exit(run.stderr)
    return time.perf_counter() - began


def main():
    with tempfile.TemporaryDirectory() as cache:
        print(f"first run, compiling:    {seconds(VIEWER, cache):5.1f} s", flush=True)
        for name, arguments in STAGES.items():
            times = [seconds(arguments, cache) for _ in range(WARM_RUNS)]
            print(f"{name + ':':25}{statistics.median(times):5.2f} s  ({min(times):.2f} to {max(times):.2f})")


if __name__ == "__main__":
    main()
