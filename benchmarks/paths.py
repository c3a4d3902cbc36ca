"""Single paths, beside four compiled packages.

python -m benchmarks paths [FOLDER] [--trips N] [--chart FILE] [--verify]

FOLDER holds Moving AI .map and .scen files; without one, maps are generated. Every finder gets its set-up
outside the timing, and then answers each trip once, as in a game. navdemo's cache is off. A weighted map has
blobs of cost 1, 2, 3 and 6. `--verify` instead checks every scenario's published length.
"""

import argparse
import math
import statistics
import sys

import matplotlib.pyplot as plt
import numpy as np

import navdemo
from benchmarks.support import peers
from benchmarks.support.maps import load_maps
from benchmarks.support.timing import time_trips
from navdemo.navigation.system import pathfinder_of
from navdemo.search.successors import packed

PYTHON_TRIPS = 4  # The pure Python package is there for scale, and takes up to seconds a path.
LEAST_TRIPS = 40  # That a patch must leave possible, for its time to mean anything.
EDGES = 8
PATCHES = ("one swamp", "four links", "thin walls", "ledges", "size 2")


def ours(navigation, profile=None):
    return lambda start, goal: navigation.find_path(start, goal, profile=profile).cells


def plain_astar(grid):
    """The same kernel with only sharp turns pruned, no jumps and no landmarks."""
    navigation = navdemo.NavigationSystem(grid, cache_size=0)
    jumps = pathfinder_of(navigation).jump_table.jumps
    every_step = np.array([sum(packed(step, mask) for step in range(8)) for mask in range(256)])
    jumps.nodes["onward"], jumps.nodes["turns"] = np.divmod(every_step[jumps.neighbour_mask], 2**32)
    jumps.nodes["jump_distances"], jumps.scan_through[:] = 0x01010101, 0
    return ours(navigation)


def faults(path, blocked, costs, optimum):
    """Whether a path cuts a corner, and whether it costs more than the cheapest that cuts none."""
    x, y = np.asarray(path).T
    cuts = (blocked[y[1:], x[:-1]] | blocked[y[:-1], x[1:]]).any()
    cost = (np.hypot(np.diff(x), np.diff(y)) * (costs[y[1:], x[1:]] + costs[y[:-1], x[:-1]]) / 2).sum()
    return bool(cuts), bool(cost > optimum * (1 + 1e-6))


def race(level, costs, trips, verdicts):
    """Microseconds a path for each finder on one map. Adds each one's faults to `verdicts`."""
    grid = navdemo.Grid(level.blocked, costs=costs)
    referee = navdemo.NavigationSystem(grid, cache_size=0)
    optima = [referee.find_path(*trip).cost for trip in trips]
    times, kind = {}, "uniform" if costs is None else "weighted"

    def enter(name, find, picked=slice(None)):
        times[name], paths = time_trips(find, trips[picked])
        for path, optimum in zip(paths, optima[picked], strict=True):
            verdicts.setdefault(f"{name}, {kind}", []).append(
                faults(path, level.blocked, grid.costs, optimum)
            )

    for name, make in peers.COMPILED.items():
        if find := make(level.blocked, costs):
            enter(name, find)
    if costs is None:
        stride = max(len(trips) // PYTHON_TRIPS, 1)
        enter("pathfinding", peers.pure_python(level.blocked, costs), slice(stride // 2, None, stride))
    enter("plain A*", plain_astar(grid))
    enter("no landmarks", ours(navdemo.NavigationSystem(grid, cache_size=0)))
    navigation = navdemo.NavigationSystem(grid, cache_size=0)
    navigation.prepare()
    enter("prepared", ours(navigation))
    return times


def sides_on_paths(grid, trips):
    """The straight step nearest to the middle of each of a few paths."""
    navigation = navdemo.NavigationSystem(grid)
    for trip in trips[len(trips) // 2 :: len(trips) // (2 * EDGES) or 1][:EDGES]:
        cells = navigation.find_path(*trip).cells
        straight = np.flatnonzero(abs(np.diff(cells, axis=0)).sum(axis=1) == 1)
        if len(straight):
            step = straight[abs(straight - len(cells) / 2).argmin()]
            yield cells[step : step + 2].tolist()


def patched(level, patch, trips):
    """Microseconds a path, prepared, on a uniform map with one irregularity."""
    grid, profile = navdemo.Grid(level.blocked), None
    if patch == "one swamp":
        y, x = np.indices(level.blocked.shape)
        middle_x, middle_y = min(
            level.free_cells(50).tolist(), key=lambda cell: math.dist(cell, (x.mean(), y.mean()))
        )
        grid.set_cost(np.argwhere(np.hypot(x - middle_x, y - middle_y) < grid.width / 16)[:, ::-1], 3)
    elif patch == "four links":
        for source, target in level.free_cells(8).reshape(4, 2, 2):
            grid.add_link(source, target, cost=5)
    elif patch in ("thin walls", "ledges"):
        for side in list(sides_on_paths(grid, trips)):
            grid.block_edge(*side, both_ways=patch == "thin walls")
    else:
        profile = navdemo.Profile(size=2)
    navigation = navdemo.NavigationSystem(grid, cache_size=0)
    navigation.prepare(profile=profile)
    possible = [trip for trip in trips if navigation.reachable(*trip, profile=profile)]
    return time_trips(ours(navigation, profile), possible)[0] if len(possible) >= LEAST_TRIPS else math.nan


def fastest_peer(times):
    return min(time for name, time in times.items() if name in peers.COMPILED)


def lead(results, name, rival=fastest_peer):
    """The geometric mean, and the least, of how many times faster `name` is than `rival`."""
    ratios = [rival(times) / times[name] for times in results.values()]
    return f"{statistics.geometric_mean(ratios):.1f}x (least {min(ratios):.1f}x)"


def print_table(title, results):
    names = list(next(iter(results.values())))
    print(f"\n{title}, microseconds a path\n\n| map | {' | '.join(names)} |\n|---|{'--:|' * len(names)}")
    for level, times in results.items():
        print(f"| {level} | {' | '.join('-' if math.isnan(t) else f'{t:,.0f}' for t in times.values())} |")


def draw_chart(tables, file):
    figure, axes = plt.subplots(1, len(tables), figsize=(11, 4), sharey=True, layout="constrained")
    styles = {name: ("0.45", mark) for name, mark in zip(peers.COMPILED, "s^vD", strict=True)}
    styles |= {"no landmarks": ("#8fc1e8", "o"), "prepared": ("#0b62b0", "o")}
    for axis, (title, results) in zip(axes, tables.items(), strict=True):
        for name, (colour, mark) in styles.items():
            if times := [row[name] for row in results.values() if name in row]:
                label = name if name in peers.COMPILED else f"navdemo, {name}"
                axis.scatter(times, list(results), color=colour, marker=mark, label=label, zorder=2)
        axis.set(xscale="log", xlabel="microseconds a path (less is better)", title=title)
        axis.grid(color="0.9")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False)
    figure.savefig(file, dpi=100)


def verify(levels):
    """Check every scenario against its published length, before and after `prepare`."""
    for level in levels:
        navigation = navdemo.NavigationSystem(navdemo.Grid(level.blocked), cache_size=0)
        for _ in range(2):
            costs = [navigation.find_path(*trip).cost for trip in level.trips]
            if not np.allclose(costs, level.lengths, rtol=1e-5, atol=0):
                sys.exit(f"{level.name}: a length differs from the published one")
            navigation.prepare()
        print(f"{level.name}: all {len(level.trips)} scenarios have their published length")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--trips", type=int, default=200, help="scenarios to time on each map")
    parser.add_argument("--chart", help="where to save a chart")
    parser.add_argument("--verify", action="store_true", help="check all published lengths, and time nothing")
    options = parser.parse_args()
    if options.verify and not options.folder:
        parser.error("--verify needs a folder of scenarios")
    levels = load_maps(options.folder, smallest=0 if options.verify else 100 * 100)
    if options.verify:
        return verify(levels)
    navdemo.warm_up()
    uniform, weighted, patchy, verdicts = {}, {}, {}, {}
    for level in levels:
        trips = level.sample(options.trips)
        uniform[level.name] = race(level, None, trips, verdicts)
        weighted[level.name] = race(level, level.weights(), trips, verdicts)
        patchy[level.name] = {
            "uniform": uniform[level.name]["prepared"],
            **{patch: patched(level, patch, trips) for patch in PATCHES},
            "weighted": weighted[level.name]["prepared"],
        }
    for title, results in ("Uniform", uniform), ("Weighted", weighted), ("With patches, prepared", patchy):
        print_table(title, results)
    print("\nAgainst the fastest peer on each map, geometric mean:")
    for title, results in ("uniform", uniform), ("weighted", weighted):
        print(
            f"  {title}: prepared {lead(results, 'prepared')}, no landmarks {lead(results, 'no landmarks')}"
        )
    print(f"Plain A* against tcod, uniform: {lead(uniform, 'plain A*', lambda times: times['tcod'])}\n")
    for name, verdict in sorted(verdicts.items()):
        cuts, dearer = np.sum(verdict, axis=0)
        print(f"{name}: of {len(verdict)} paths, {cuts} cut a corner and {dearer} cost more than the optimum")
    if options.chart:
        draw_chart({"Uniform": uniform, "Weighted": weighted}, options.chart)
