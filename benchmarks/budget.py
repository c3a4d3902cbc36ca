"""The nominal budget against the clock, for each kind of work and for bursts of orders.

python -m benchmarks budget [FOLDER]

With a folder of Moving AI maps it uses den520d and Aftershock; without one, generated caves.
Every run does the same work in each frame, so each frame's least time over a few runs counts.
"""

import functools
import gc
import pathlib
import sys

import esper
import numpy as np

import navdemo
from benchmarks.support.maps import generate, read_map
from benchmarks.support.timing import milliseconds
from navdemo.grid.access import geometry_of
from navdemo.navigation.path_queue import Asked
from navdemo.navigation.queries import Nearest, Purpose
from navdemo.navigation.system import path_queue_of, pathfinder_of
from navdemo.search.nearby import NearbyRequest

AGENTS = 10_000
BUDGET_MS = 2.0
RUNS = 4

LEAST_TIMES = {}  # By row.


def clocked(step, is_done):
    """The milliseconds that each call of `step` took."""
    times = []
    while not (times and is_done()):
        times.append(milliseconds(step))
    return np.array(times)


def report(name, times):
    LEAST_TIMES[name] = np.minimum(times, LEAST_TIMES.get(name, times))


def prepared(level, costs=None):
    navigation = navdemo.NavigationSystem(navdemo.Grid(level.blocked, costs=costs), budget_ms=BUDGET_MS)
    navigation.prepare()
    return navigation


def drain(name, navigation, first=None):
    calls = [first] if first else []

    def frame():
        while calls:
            calls.pop()()
        navigation.update()
        path_queue_of(navigation).collect()

    gc.collect()  # Of the set-up's garbage.
    report(name, clocked(frame, lambda: not navigation.stats.pending))


def kinds_of_work(level):
    cells = level.free_cells(4000)
    for name, costs in ("uniform", None), ("weighted", level.weights()):
        navigation = navdemo.NavigationSystem(navdemo.Grid(level.blocked, costs=costs), budget_ms=BUDGET_MS)
        for stage in "no landmarks", "prepared":
            for start, goal in cells[: 200 if stage == "no landmarks" else 2000].reshape(-1, 2, 2):
                navigation.request(start, goal)
            drain(f"requests, {name}, {stage}", navigation)
            if stage == "no landmarks":
                landmarks = pathfinder_of(navigation).landmarks
                report(
                    f"landmarks, {name}",
                    clocked(navigation.update, lambda built=landmarks: built.is_complete),
                )
        navigation.request(*cells[:2], profile=navdemo.Profile(size=2))
        drain(f"tables for a new profile, {name}", navigation)
    navigation = prepared(level)
    queue, nodes = path_queue_of(navigation), geometry_of(navigation.grid).nodes_of(level.free_cells(100_000))
    for name, count, distance, flees in (
        ("1,000 flee 30 cells", 1000, 30, True),
        ("5 flee as far as they can", 5, 1e9, True),
        ("5,000 wander 10 cells", 5000, 10, False),
    ):
        requests = NearbyRequest.zeros(count)
        requests["key"] = requests["seed"] = range(count)
        requests["start"], requests["place"] = nodes[:count], nodes[:count] + flees
        requests["distance"], requests["flees"] = distance, flees
        queue.submit_nearby(requests, None, Purpose.FIRST)
        drain(name, navigation)
    for count, goals in (500, 20), (200, 1000), (5, 50_000):
        for key in range(count):
            query = Nearest(nodes[1000 + key :][:goals].tobytes())
            queue.submit_query(key, nodes[key], query, 0, None, Purpose.FIRST)
        drain(f"{count} to the nearest of {goals:,}", navigation)
    for start, wall in zip(cells[:500], np.argwhere(level.blocked)[::97, ::-1], strict=False):
        navigation.request(start, wall, closest=True)
    drain("closest to a wall", navigation)


def crowded_queue(level):
    """The first frame of each includes the call that submits or withdraws."""
    navigation = prepared(level)
    queue, keys = path_queue_of(navigation), np.arange(AGENTS, dtype=np.int32)
    starts, goals = geometry_of(navigation.grid).nodes_of(level.free_cells(2 * AGENTS)).reshape(2, -1)

    def submit(ends, purpose):
        queue.submit(
            np.rec.fromarrays([keys, starts, ends, keys * 0, keys * 0], Asked.dtype), None, False, purpose
        )

    for name, ends, purpose in (
        ("10,000 new orders", goals, Purpose.FIRST),
        ("10,000 spare replans", goals[::-1], Purpose.SPARE),
        ("10,000 new orders for one goal", goals[keys * 0], Purpose.FIRST),
        ("10,000 new orders for 50 goals", goals[keys % 50], Purpose.FIRST),
    ):
        drain(name, navigation, functools.partial(submit, ends, purpose))
    submit(goals, Purpose.FIRST)
    drain("10,000 withdrawn", navigation, lambda: queue.withdraw(keys[:-1]))
    cells = level.free_cells(AGENTS + 1).tolist()
    for request in [navigation.request(cell, cells[0]) for cell in cells][:-1]:
        request.cancel()
    drain("10,000 requests cancelled", navigation)
    for _ in range(AGENTS):
        navigation.request(*cells[:2])
    drain("10,000 identical requests", navigation)


def burst(name, level, goals):
    esper.switch_world(name)
    navigation = prepared(level)
    navdemo.install(navigation, avoidance=False)
    agents = [navdemo.Agent(cell + 0.5, speed=4) for cell in level.free_cells(AGENTS)]
    for agent in agents:
        esper.create_entity(agent)
    esper.process(1 / 60)
    for agent, goal in zip(agents, np.broadcast_to(goals, (AGENTS, 2)) + 0.5, strict=True):
        agent.go_to(goal)
    gc.collect()  # Of the set-up's garbage.
    times = clocked(lambda: esper.process(1 / 60), lambda: not navigation.stats.pending)
    assert not any(agent.status is navdemo.Status.WAITING for agent in agents)
    report(f"{name}: the frame that takes the requests", times[:1])
    report(f"{name}: the rest", times[1:])
    esper.switch_world("default")
    esper.delete_world(name)


def main():
    if len(sys.argv) > 1:
        small, large = (
            read_map(pathlib.Path(sys.argv[1], f"{name}.map")) for name in ("den520d", "Aftershock")
        )
    else:
        small, large = generate("caves", 256), generate("caves", 512)
    navdemo.warm_up()
    print(f"The budget is {BUDGET_MS} ms.\n")
    print("| work | frames | median ms | 99th | worst |\n|---|--:|--:|--:|--:|")
    for _ in range(RUNS):
        kinds_of_work(large)
        crowded_queue(large)
        burst(f"{AGENTS:,} goals on {small.name}", small, small.free_cells(AGENTS, seed=1))
        burst(f"one goal on {large.name}", large, large.free_cells(1, seed=1))
    for name, times in LEAST_TIMES.items():
        median, high = np.percentile(times, [50, 99])
        print(f"| {name} | {len(times)} | {median:.2f} | {high:.2f} | {times.max():.2f} |")
