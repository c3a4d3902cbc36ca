"""What thin walls and ledges add to the time of a path, and what a map with none pays for the feature.

python benchmarks/edges.py [FOLDER] [--against OTHER_CHECKOUT]

Edges are put across the very paths that are timed. Each case answers every trip once, in processor time. They
take turns, each at another part of the trips. The other checkout needs no `block_edge`: it finds paths on the
bare map, in its own process.
"""

import argparse
import os
import pathlib
import subprocess
import sys
import time

import numpy as np
from maps import load_maps, machine

import navdemo

TRIPS, ROUNDS, EDGES = 200, 5, 8


def prepared(level, sides=(), both_ways=True):
    grid = navdemo.Grid(level.blocked)
    for side in sides:
        grid.block_edge(*side, both_ways=both_ways)
    navigation = navdemo.NavigationSystem(grid, cache_size=0)
    navigation.prepare()
    return navigation


def microseconds(navigation, trips, turn):
    """Its share of the mean time of all `trips`, for the part that has this turn."""
    began = time.process_time()
    for start, goal in trips[turn % ROUNDS :: ROUNDS]:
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
    """For each turn and map's name on standard input, time that turn on the bare map."""
    levels, name = {level.name: level for level in load_maps(folder)}, None
    for line in sys.stdin:
        turn, asked = line.strip().split(maxsplit=1)
        if asked != name:
            name, level = asked, levels[asked]
            navigation, trips = prepared(level), level.sample(TRIPS)
        print(microseconds(navigation, trips, int(turn)), flush=True)


def worker_in(checkout, folder):
    command, pipe = [sys.executable, __file__, "--serve", *filter(None, [folder])], subprocess.PIPE
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    return subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, text=True)


def row_for(level, workers):
    trips = level.sample(TRIPS)
    sides = list(sides_on_paths(prepared(level), trips))
    cases = prepared(level), prepared(level, sides), prepared(level, sides, both_ways=False)
    means = np.zeros(len(cases) + len(workers))
    for first in range(ROUNDS):
        times = [microseconds(navigation, trips, turn) for turn, navigation in enumerate(cases, first)]
        for turn, worker in enumerate(workers, first + len(cases)):
            print(turn, level.name, file=worker.stdin, flush=True)
            times.append(float(worker.stdout.readline()))
        means += times
    ratios = [*means[1:3] / means[0], *means[3:4] / means[4:]]
    return f"| {level.name} | {means[0]:.1f} | {' | '.join(f'{ratio:.2f}x' for ratio in ratios)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--against")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    navdemo.warm_up()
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
