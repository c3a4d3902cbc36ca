"""What thin walls and ledges add to the time of a path, and what a map with none pays for the feature.

python benchmarks/edges.py [FOLDER] [--against OTHER_CHECKOUT]

Edges are put across the very paths that are timed. All cases take turns, and each one's best pass counts, in
processor time. The other checkout needs no `block_edge`: it finds paths on the bare map, in its own process.
"""

import argparse
import math
import os
import pathlib
import subprocess
import sys
import time

import numpy as np
from maps import load_maps, machine

import navdemo

TRIPS, ROUNDS, EDGES = 200, 25, 8


def prepared(level, sides=(), both_ways=True):
    grid = navdemo.Grid(level.blocked)
    for side in sides:
        grid.block_edge(*side, both_ways=both_ways)
    navigation = navdemo.NavigationSystem(grid, cache_size=0)
    navigation.prepare()
    return navigation


def microseconds(navigation, trips):
    began = time.process_time()
    for start, goal in trips:
        navigation.find_path(start, goal)
    return (time.process_time() - began) / len(trips) * 1e6


def sides_on_paths(navigation, trips):
    """The straight step nearest to the middle of each of a few paths."""
    for trip in trips[len(trips) // 2 :: len(trips) // (2 * EDGES)][:EDGES]:
        cells = navigation.find_path(*trip).cells
        straight = np.flatnonzero(abs(np.diff(cells, axis=0)).sum(axis=1) == 1)
        if len(straight):
            step = straight[abs(straight - len(cells) / 2).argmin()]
            yield cells[step : step + 2].tolist()


def serve(folder):
    """For each map's name on standard input, time one pass over the bare map."""
    levels, name = {level.name: level for level in load_maps(folder)}, None
    for line in sys.stdin:
        if line != name:
            name, level = line, levels[line.strip()]
            navigation, trips = prepared(level), level.sample(TRIPS)
        print(microseconds(navigation, trips), flush=True)


def worker_in(checkout, folder):
    command, pipe = [sys.executable, __file__, "--serve", *filter(None, [folder])], subprocess.PIPE
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    return subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, text=True)


def row_for(level, workers):
    trips, bare = level.sample(TRIPS), prepared(level)
    sides = list(sides_on_paths(bare, trips))
    cases = bare, prepared(level, sides), prepared(level, sides, both_ways=False)
    best = np.full(len(cases) + len(workers), math.inf)
    for _ in range(ROUNDS):
        times = [microseconds(navigation, trips) for navigation in cases]
        for worker in workers:
            print(level.name, file=worker.stdin, flush=True)
            times.append(float(worker.stdout.readline()))
        best = np.minimum(best, times)
    ratios = [*best[1:3] / best[0], *best[3:4] / best[4:]]
    return f"| {level.name} | {best[0]:.1f} | {' | '.join(f'{ratio:.2f}x' for ratio in ratios)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--against")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        serve(options.folder)
        return
    checkouts = [pathlib.Path(__file__).parent.parent.resolve(), options.against] if options.against else []
    workers = [worker_in(checkout, options.folder) for checkout in checkouts]
    titles = ["no edges, microseconds", f"{EDGES} thin walls", f"{EDGES} ledges"]
    titles += ["no edges, over the other checkout"] * bool(workers)
    print(f"{machine()}\n\n| map | {' | '.join(titles)} |\n|---|{'--:|' * len(titles)}")
    for level in load_maps(options.folder):
        print(row_for(level, workers), flush=True)
    for worker in workers:
        worker.communicate()


if __name__ == "__main__":
    main()
