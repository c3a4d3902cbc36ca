"""What true walls cost: the same crowd on a map of whole tiles, and with a post in a tenth of its tiles.

python benchmarks/shapes.py
"""

import time

import esper
import maps
import numpy as np

import navdemo
from navdemo import Agent, Status

DT, FRAMES, RUNS = 1 / 60, 300, 3


def play(side, count, has_posts, avoidance):
    """Each frame's seconds. Whoever arrives gets a new goal."""
    level, random = maps.generate("rooms", side), np.random.default_rng(0)
    grid = navdemo.Grid(level.blocked)
    if has_posts:
        maps.add_posts(grid)
    crowd = navdemo.install(navigation := navdemo.NavigationSystem(grid), avoidance=avoidance)
    places = level.free_cells(100_000) + 0.5
    agents = [Agent(start, speed=4, goal=goal) for start, goal in random.choice(places, (count, 2))]
    for agent in agents:
        esper.create_entity(agent)
    esper.process(0)
    navigation.prepare()
    while Status.WAITING in crowd.statuses:
        esper.process(0)
    times = []
    for _ in range(FRAMES):
        for index in np.flatnonzero(crowd.statuses == Status.ARRIVED):
            agents[index].go_to(random.choice(places))
        start = time.perf_counter()
        esper.process(DT)
        times.append(time.perf_counter() - start)
    crowd.uninstall()
    esper.clear_database()
    return times


def frame_ms(*game):
    return 1000 * np.min([play(*game) for _ in range(RUNS)], axis=0).mean()


def main():
    print(f"{maps.machine()}. The mean frame, in milliseconds.\n")
    print("| map | agents | avoidance | whole tiles | posts | ratio |\n|---|--:|---|--:|--:|--:|")
    for side, count in (64, 10), (64, 200), (256, 2000), (512, 10_000):
        for avoidance in True, False:
            plain, posts = (frame_ms(side, count, has_posts, avoidance) for has_posts in (False, True))
            figures = f"{plain:.3f} | {posts:.3f} | {posts / plain:.2f}"
            print(f"| {side} x {side} | {count:,} | {avoidance} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
