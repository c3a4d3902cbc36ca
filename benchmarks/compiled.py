"""A wheel's kernels, beside those compiled just in time for this very processor.

python -m benchmarks compiled        (in an editable install with the `test` extra)

Both sets of kernels run in one process, on the same arrays, and take turns.
"""

import os
import pathlib
import statistics
import sys
import tempfile

import esper
import numpy as np

import navdemo
from benchmarks.support import maps
from benchmarks.support.timing import milliseconds
from navdemo._compiler import build, extension
from navdemo._compiler.platforms import PLATFORMS, this_platform
from navdemo._compiler.registry import KERNELS

ROUNDS = 30
AGENTS = 10_000


def use(just_in_time):
    os.environ["NAVDEMO_JIT"] = str(int(just_in_time))
    for kernel in KERNELS.values():
        kernel.is_loaded = False
    navdemo.warm_up()


def compare(name, action):
    times = {False: [], True: []}
    for turn in range(2 * ROUNDS):
        just_in_time = turn % 4 in (1, 2)  # Each goes first in every other round.
        use(just_in_time)
        action()  # Fills the processor's caches.
        times[just_in_time].append(milliseconds(action))
    low, ratio, high = statistics.quantiles(np.divide(times[False], times[True]), n=4)
    wheel, jit = map(statistics.median, times.values())
    print(f"{name}: wheel {wheel:.2f} ms, just in time {jit:.2f} ms: {ratio:.2f} ({low:.2f} to {high:.2f})")


def paths(level, costs):
    navigation = navdemo.NavigationSystem(navdemo.Grid(level.blocked, costs=costs), cache_size=0)
    navigation.prepare()
    return lambda: [navigation.find_path(*trip) for trip in level.trips]


def frames(level, avoidance):
    esper.switch_world(f"avoidance={avoidance}")
    navigation = navdemo.NavigationSystem(navdemo.Grid(level.blocked), budget_ms=None, max_queries=None)
    navdemo.install(navigation, avoidance=avoidance)
    for start, goal in (level.free_cells(2 * AGENTS).reshape(-1, 2, 2) + 0.5).tolist():
        esper.create_entity(navdemo.Agent(start, speed=3, goal=goal))
    for _ in range(60):
        esper.process(1 / 60)
    return lambda: esper.process(1 / 60)


def main():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as site:
        folder = pathlib.Path(site, "navdemo")
        folder.mkdir()
        built = build.build(folder, PLATFORMS[this_platform()])
        sys.path.insert(0, site)
        assert built.samefile(extension.module().__file__)
        print("The ratio is wheel to just in time, with its quartiles.")
        caves, scatter = maps.generate("caves", 512), maps.generate("scatter", 256)
        compare(f"{len(caves.trips)} paths, uniform", paths(caves, None))
        compare(f"{len(caves.trips)} paths, weighted", paths(caves, caves.weights()))
        compare(f"a frame of {AGENTS:,}, avoiding", frames(scatter, True))
        compare(f"a frame of {AGENTS:,}, not avoiding", frames(scatter, False))
