"""What saving and restoring a crowd cost, in frames of that crowd.

python -m benchmarks saves [--agents 10000]

Agents run errands on the field level at 4 tiles a second, and are saved once 99% have their routes. Ten times
as many get that level tiled 3 x 3, each keeping to its own copy. A time is the least of five turns, and a
frame the median. Memory is the most that Python and numpy hold at once, beyond what they did.
"""

import argparse
import math
import statistics

import esper
import numpy as np

import navdemo
from benchmarks.support.timing import peak_megabytes, seconds
from navdemo.saves.container import unpack

DT, ROUNDS = 1 / 60, 5


def busy_crowd(count):
    """The crowd, and a function that plays one frame of it."""
    field, random = navdemo.load_level("field").grid, np.random.default_rng(0)
    copies = (round(math.sqrt(count / 10_000)) or 1,) * 2
    grid = navdemo.Grid(np.tile(field.blocked, copies), costs=np.tile(field.costs, copies))
    navigation, places = navdemo.NavigationSystem(grid), np.argwhere(~field.blocked)[:, ::-1] + 0.5
    navigation.prepare()
    crowd, homes = navdemo.install(navigation), {}
    for start, goal in random.choice(places, (count, 2)):
        home = random.integers(copies) * (field.width, field.height)
        homes[esper.create_entity(navdemo.Agent(home + start, speed=4, goal=home + goal))] = home

    def frame():
        esper.process(DT)
        for entity in crowd.arrived:
            esper.component_for_entity(entity, navdemo.Agent).go_to(homes[entity] + random.choice(places))

    frame()
    while (crowd.statuses == navdemo.Status.WAITING).mean() > 0.01:
        for _ in range(count // 1000):
            navigation.update()
        frame()
    return crowd, frame


def restore_aside(data):
    """Returns the seconds."""
    esper.switch_world("restored")
    crowds = []
    taken = seconds(lambda: crowds.append(navdemo.restore(data)))
    crowds.pop().uninstall()
    esper.switch_world("default")
    esper.delete_world("restored")
    return taken


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--agents", type=int, default=10_000)
    crowd, frame = busy_crowd(count := parser.parse_args().agents)
    frames, saves, restores = [], [], []
    for _ in range(ROUNDS):
        frames += [seconds(frame) for _ in range(20)]
        saves.append(seconds(crowd.save))
        restores.append(restore_aside(data := crowd.save()))
    unit = statistics.median(frames)
    durable, exact, _ = unpack(memoryview(data))
    print(f"{count:,} agents, {unit * 1e3:.1f} ms a frame")
    print(f"size: {len(durable.stored) / 2**20:.2f} MB durable and {len(exact.stored) / 2**20:.1f} MB exact")
    for name, times, action in (
        ("save", saves, crowd.save),
        ("restore", restores, lambda: restore_aside(data)),
    ):
        least = min(times)
        print(f"{name}: {least * 1e3:.0f} ms, {least / unit:.1f} frames, {peak_megabytes(action):.0f} MB")
