"""Hold the nominal budget against the clock, for each kind of work and for bursts of requests through esper.

python benchmarks/budget.py [FOLDER]

With a folder of Moving AI maps it uses den520d and Aftershock; without one, generated caves.
"""

import gc
import pathlib
import sys
import time

import esper
import numpy as np
from maps import generate, machine, read_map

import navdemo
from navdemo.grid.grid import geometry_of
from navdemo.navigation.queries import Flee, Nearest, Wander
from navdemo.navigation.system import path_queue_of, pathfinder_of

AGENTS = 10_000
BUDGET_MS = 2.0


def clocked(step, is_done):
    """The milliseconds that each call of `step` took."""
    times = []
    while not (times and is_done()):
        began = time.perf_counter()
        step()
        times.append((time.perf_counter() - began) * 1e3)
    return np.array(times)


def report(name, times):
    median, high = np.percentile(times, [50, 99])
    print(f"| {name} | {len(times)} | {median:.2f} | {high:.2f} | {times.max():.2f} |")


def prepared(level, costs=None):
    navigation = navdemo.NavigationSystem(navdemo.Grid(level.blocked, costs=costs), budget_ms=BUDGET_MS)
    navigation.prepare()
    return navigation


def drain(name, navigation):
    def frame():
        navigation.update()
        path_queue_of(navigation).collect()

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
    nodes = geometry_of(navigation.grid).nodes_of(cells).tolist()
    for name, query_for in {
        "flee 15 cells": lambda node: Flee(node + 1, 15.0),
        "wander 10 cells": lambda node: Wander(node, 10.0, node),
        "nearest of 20": lambda node: Nearest(np.array(nodes[node % 3000 :][:20], np.int32).tobytes()),
    }.items():
        for key, node in enumerate(nodes[:500]):
            path_queue_of(navigation).submit_query(key, node, query_for(node), 0, None)
        drain(name, navigation)
    for start, wall in zip(cells[:500], np.argwhere(level.blocked)[::97, ::-1], strict=False):
        navigation.request(start, wall, closest=True)
    drain("closest to a wall", navigation)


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


def main():
    if len(sys.argv) > 1:
        small, large = (
            read_map(pathlib.Path(sys.argv[1], f"{name}.map")) for name in ("den520d", "Aftershock")
        )
    else:
        small, large = generate("caves", 256), generate("caves", 512)
    navdemo.warm_up()
    print(
        f"{machine()}; budget {BUDGET_MS} ms\n"
        "\n| work | frames | median ms | 99th | worst |\n|---|--:|--:|--:|--:|"
    )
    kinds_of_work(large)
    burst(f"{AGENTS:,} goals on {small.name}", small, small.free_cells(AGENTS, seed=1))
    burst(f"one goal on {large.name}", large, large.free_cells(1, seed=1))


if __name__ == "__main__":
    main()
