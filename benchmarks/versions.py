"""This checkout's frames beside another's, such as the last release. The two take turns, a process each.

python benchmarks/versions.py OTHER_CHECKOUT [CASE ...]
"""

import os
import pathlib
import subprocess
import sys

import frames
import numpy as np
import scenes

ROUNDS = 12


def walking(**options):
    return frames.on_their_way(scenes.open_map(), **options), frames.frame


def few(count=100):
    return frames.on_their_way(scenes.open_map(n=count, size=256)), frames.frame


def jammed():
    crowd = frames.on_their_way(scenes.doorway())
    for _ in range(600):
        frames.frame()
    return crowd, frames.frame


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
        print(frames.side_by_side(frame, rounds=1)[0], flush=True)


def main(other, *names):
    def start(checkout):
        environment, pipe = os.environ | {"PYTHONPATH": str(checkout)}, subprocess.PIPE
        command = [sys.executable, __file__, "--serve"]
        return subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, text=True)

    def measure(worker, name):
        print(name, file=worker.stdin, flush=True)
        return float(worker.stdout.readline())

    with start(pathlib.Path(__file__).parent.parent.resolve()) as ours, start(other) as theirs:
        print("| frame | this, ms | other, ms | other over this |\n|---|--:|--:|--:|")
        for name in names or CASES:
            times = np.array([[measure(ours, name), measure(theirs, name)] for _ in range(ROUNDS)])
            (this, that), ratio = np.median(times, axis=0), np.median(times[:, 1] / times[:, 0])
            print(f"| {name} | {this:.3f} | {that:.3f} | {ratio:.2f}x |", flush=True)


if __name__ == "__main__":
    serve() if sys.argv[1] == "--serve" else main(*sys.argv[1:])
