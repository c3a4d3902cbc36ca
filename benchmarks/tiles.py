"""One agent to a tile: whether everyone gets home, and what a frame costs beside free avoidance.

python -m benchmarks tiles [MAP.map]

The map is one of Moving AI's, such as 16room_000. The default is a generated one of rooms.
"""

import math
import pathlib
import sys

import esper
import numpy as np

import navdemo
from benchmarks import random_scenes
from benchmarks.support import maps, scenes
from benchmarks.support.timing import side_by_side

RULES = "never", "both_free"


def start(wall, trips, speeds, rule, avoidance):
    navigation = navdemo.NavigationSystem(navdemo.Grid(wall, diagonals=rule))
    navigation.prepare()
    crowd = navdemo.install(navigation, avoidance=avoidance)
    for (origin, goal), speed in zip(trips, np.resize(speeds, len(trips)), strict=True):
        esper.create_entity(navdemo.Agent(origin, speed=speed, goal=goal))
    return crowd


def seconds_until_home(crowd, goals, most):
    for frame in range(60 * most):
        scenes.frame()
        if frame % 10 == 0 and np.array_equal(crowd.positions, goals):
            return frame / 60
    return math.inf


def trips_on(wall, count, rng):
    return np.stack([scenes.scatter(rng, wall, count) // 1 + 0.5 for _ in range(2)], axis=1)


def large(wall):
    print(
        "| diagonals | all 2,000 home, s | frame, ms | with free avoidance | ratio |\n|---|--:|--:|--:|--:|"
    )
    trips = trips_on(wall, 2000, np.random.default_rng(0))
    for rule in RULES:
        crowds = {}
        for world, avoidance in ("free", True), ("tiles", "tiles"):
            esper.switch_world(world)
            crowds[world] = start(wall, trips, scenes.SPEED, rule, avoidance)
            for _ in range(600):
                scenes.frame()
        turns = [lambda world=world: (esper.switch_world(world), scenes.frame()) for world in crowds]
        free, tiles = side_by_side(*turns, rounds=30)
        seconds = 20 + seconds_until_home(crowds["tiles"], trips[:, 1], 600)
        print(f"| {rule} | {seconds:.0f} | {tiles:.2f} | {free:.2f} | {tiles / free:.2f} |", flush=True)
        for world, crowd in crowds.items():
            esper.switch_world(world)
            scenes.clear(crowd)


def small(seed):
    """A sixth of the free cells hold an agent."""
    rng, terrain = (
        np.random.default_rng(seed),
        (random_scenes.rubble, random_scenes.buildings, random_scenes.rooms),
    )
    wall = ~random_scenes.largest_region(~terrain[seed % 3](rng, rng.integers(14, 33, 2)))
    trips = trips_on(wall, (~wall).sum() // 6, rng)
    crowd = start(wall, trips, rng.uniform(2, 8, 3), RULES[seed % 2], "tiles")
    seconds = seconds_until_home(crowd, trips[:, 1], 120)
    scenes.clear(crowd)
    return seconds


def main():
    file = sys.argv[1] if sys.argv[1:] else None
    large(
        ~random_scenes.largest_region(
            ~(maps.read_map(pathlib.Path(file)) if file else maps.generate("rooms", 512)).blocked
        )
    )
    seconds = np.array([small(seed) for seed in range(5000, 5600)])
    share = np.isfinite(seconds).mean()
    print(f"\n600 small maps: all home in {share:.1%}, after a median {np.median(seconds):.0f} s")
