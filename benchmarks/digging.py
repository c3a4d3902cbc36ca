"""Weighted paths beside other packages, while a wall is dug out in every frame.

python -m benchmarks digging [FOLDER] [--frames N] [--paths N]

A frame is one `unblock`, one `update()` at the default budget, and some calls of `find_path` with the cache
off, each for a new random trip. They are timed as they come, with whatever repairs the update left to them.
Each peer gets the map as it ends, with its set-up outside the timing, and one of each frame's trips, once.
"""

import argparse
import statistics
import sys

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

import navdemo
from benchmarks.support import peers
from benchmarks.support.maps import load_maps
from benchmarks.support.timing import milliseconds, time_trips

CHECKS = 8  # Frames on each map whose paths are held against SciPy's.


def walls_to_dig(level, count):
    """Random walls beside open ground, all over the map. Many are shortcuts."""
    faces = np.argwhere(level.blocked & ndimage.binary_dilation(~level.blocked))[:, ::-1]
    return np.random.default_rng(0).permutation(faces)[:count]


def true_costs(blocked, costs, trips):
    """By SciPy's Dijkstra, with no corner cut."""
    floor = np.pad(np.where(blocked, np.inf, costs), 1, constant_values=np.inf)
    width, floor = floor.shape[1], floor.ravel()
    nodes, edges = np.flatnonzero(floor < np.inf), []
    for dx, dy in (1, 0), (0, 1), (1, 1), (-1, 1):
        here = nodes[floor[nodes + dx] + floor[nodes + dy * width] + floor[nodes + dx + dy * width] < np.inf]
        there = here + dx + dy * width
        edges.append((np.hypot(dx, dy) * (floor[here] + floor[there]) / 2, here, there))
    weights, *ends = map(np.concatenate, zip(*edges, strict=True))
    graph = sparse.csr_array((weights, ends), shape=(len(floor),) * 2)
    starts, goals = ((np.array(trips) + 1) @ (1, width)).T
    return dijkstra(graph, directed=False, indices=starts)[range(len(trips)), goals]


def dig(level, trips_by_frame):
    """Microseconds a path before and while digging, each update's milliseconds, the map and some answers."""
    grid, frames = navdemo.Grid(level.blocked, costs=level.weights()), len(trips_by_frame)
    navigation = navdemo.NavigationSystem(grid, cache_size=0)
    navigation.prepare()
    still = time_trips(navigation.find_path, level.random_trips(frames, seed=1))[0]
    searching, updates, answers = [], [], []
    for frame, wall in enumerate(walls_to_dig(level, frames)):
        asked = trips_by_frame[frame]
        updates.append(milliseconds(grid.unblock, wall) + milliseconds(navigation.update))
        microseconds, paths = time_trips(navigation.find_path, asked)
        searching.append(microseconds)
        if (frame + 1) % (frames // CHECKS) == 0:
            answers.append((grid.blocked.copy(), asked[:2], [path.cost for path in paths[:2]]))
    return still, statistics.mean(searching), updates, grid, answers


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--frames", type=int, default=400)
    parser.add_argument("--paths", type=int, default=40, help="paths in each frame")
    options = parser.parse_args()
    navdemo.warm_up()
    print("Microseconds a path, and milliseconds for an `unblock` with its update\n")
    print("| map | fastest peer | its time | before digging | digging | lead | update, median | worst |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    still_leads, leads, checked = [], [], 0
    for level in load_maps(options.folder):
        asked = level.random_trips(options.frames * options.paths)
        by_frame = [asked[frame :: options.frames] for frame in range(options.frames)]
        still, ours, updates, grid, answers = dig(level, by_frame)
        finders = {name: make(grid.blocked, grid.costs) for name, make in peers.COMPILED.items()}
        best, peer = min(
            (time_trips(find, asked[: options.frames])[0], name) for name, find in finders.items() if find
        )
        for blocked, trips, costs in answers:
            if not np.allclose(costs, true_costs(blocked, grid.costs, trips), rtol=1e-9, atol=0):
                sys.exit(f"{level.name}: a cost differs from Dijkstra's")
            checked += len(costs)
        still_leads.append(best / still)
        leads.append(best / ours)
        times = f"{best:,.0f} | {still:,.0f} | {ours:,.0f} | {leads[-1]:.1f}x"
        print(f"| {level.name} | {peer} | {times} | {np.median(updates):.2f} | {max(updates):.2f} |")
    print()
    for name, ratios in ("Before digging", still_leads), ("Digging", leads):
        print(f"{name}: geometric mean {statistics.geometric_mean(ratios):.1f}x, least {min(ratios):.1f}x.")
    print(f"All {checked} costs that were checked equal Dijkstra's.")
