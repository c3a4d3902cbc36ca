"""This checkout's frames beside another's, such as the last release.

python -m benchmarks versions OTHER_CHECKOUT [CASE ...]

The two take turns, a process each.
"""

import pathlib
import subprocess
import sys

import numpy as np

from benchmarks import frames
from benchmarks.support import scenes
from benchmarks.support.timing import side_by_side

ROOT = pathlib.Path(__file__).resolve().parent.parent
ROUNDS = 12


def walking(**options):
    return scenes.on_their_way(scenes.open_map(), **options), scenes.frame


def few(count=100):
    return scenes.on_their_way(scenes.open_map(n=count, size=256)), scenes.frame


def jammed():
    crowd = scenes.on_their_way(scenes.doorway())
    for _ in range(600):
        scenes.frame()
    return crowd, scenes.frame


def resting():
    crowd, frame = walking()
    frames.bring_to_rest()
    return crowd, frame


def churning():
    crowd, _ = walking()
    return crowd, frames.churn(crowd, scenes.open_map())


CASES = {
    "avoiding": walking,
    "following": lambda: walking(avoidance=False),
    "tiles": lambda: walking(avoidance="tiles"),
    "resting": resting,
    "churning": churning,
    "jammed": jammed,
    "few": few,
    "a dozen": lambda: few(12),
}


def serve():
    """For each case's name on standard input, print the mean milliseconds of 20 more of its frames."""
    name, crowd, frame = None, None, None
    for line in sys.stdin:
        if line != name:
            if crowd:
                scenes.clear(crowd)
            name, (crowd, frame) = line, CASES[line.strip()]()
        print(side_by_side(frame, rounds=1)[0], flush=True)


def main():
    other, *names = sys.argv[1:]

    def start(checkout):
        # Its navdemo, and then these benchmarks.
        script = f"import navdemo, sys; sys.path[0] = {str(ROOT)!r}; "
        script += "from benchmarks.versions import serve; serve()"
        pipe = subprocess.PIPE
        return subprocess.Popen(
            [sys.executable, "-c", script], cwd=checkout, stdin=pipe, stdout=pipe, text=True
        )

    def measure(worker, name):
        print(name, file=worker.stdin, flush=True)
        return float(worker.stdout.readline())

    with start(ROOT) as ours, start(other) as theirs:
        print("| frame | this, ms | other, ms | other over this |\n|---|--:|--:|--:|")
        for name in names or CASES:
            times = np.array([[measure(ours, name), measure(theirs, name)] for _ in range(ROUNDS)])
            (this, that), ratio = np.median(times, axis=0), np.median(times[:, 1] / times[:, 0])
            print(f"| {name} | {this:.3f} | {that:.3f} | {ratio:.2f}x |", flush=True)
