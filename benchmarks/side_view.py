"""Agents with gravity: finding the jumps, repairing them, and chasers beside as many avoiding discs.

python -m benchmarks side_view
"""

import time

import esper
import numpy as np

import navdemo
from benchmarks.support import scenes
from benchmarks.support.timing import milliseconds
from navdemo import Agent, Profile, Status

DT, FRAMES, RUNS, BUDGET_MS = 1 / 60, 600, 3, 2
WIDTH, HEIGHT, BOX = 300, 40, (0.6, 0.9)
JUMPER = Profile(gravity=(0, 50), jump_height=4.2, air_speed=7)


def new_level(seed):
    """A floor with ledges, planks and ladders above it."""
    random = np.random.default_rng(seed)
    grid = navdemo.Grid(np.zeros((HEIGHT, WIDTH)))
    grid.block([(x, HEIGHT - 1) for x in range(WIDTH)])
    for x, y, length in random.integers([0, 6, 2], [WIDTH - 9, HEIGHT - 3, 9], (260, 3)).tolist():
        cells = [(x + step, y) for step in range(length)]
        if length % 3:
            grid.block(cells)
        else:
            for cell in cells:
                grid.block_edge((cell[0], y - 1), cell, both_ways=False)
        if length == 8:
            grid.set_terrain([(x + length, row) for row in range(y, min(y + 8, HEIGHT - 1))], "ladder")
    return grid


def get_ready_and_edit(seed):
    """The frames until a first agent moves, their time, and the mean time of an edit of one cell."""
    crowd = navdemo.install(navdemo.NavigationSystem(grid := new_level(seed), budget_ms=BUDGET_MS))
    start, goal = (0.5, HEIGHT - 1.5), (WIDTH - 0.5, HEIGHT - 1.5)
    esper.create_entity(agent := Agent(start, speed=5, box=BOX, profile=JUMPER, goal=goal))
    times = []
    while agent.status == Status.WAITING:
        times.append(milliseconds(scenes.frame))
    cells = np.random.default_rng(seed).integers((WIDTH, HEIGHT - 4), size=(100, 2)).tolist()
    began = time.perf_counter()
    for cell in cells:
        grid.block(cell)
        esper.process(DT)
    edit = 1000 * (time.perf_counter() - began) / len(cells)
    scenes.clear(crowd)
    return len(times), sum(times) / BUDGET_MS, max(times) / BUDGET_MS, edit


def chase(count, profile):
    """Each frame's time, while they follow a player who runs along the floor and jumps."""
    crowd = navdemo.install(navigation := navdemo.NavigationSystem(new_level(0)))
    body = {"box": BOX, "profile": profile} if profile else {}
    player = esper.create_entity(hero := Agent((100.5, HEIGHT - 1.5), speed=6, avoids=0, **body))
    hero.steer((1, 0))
    for x in np.linspace(1, WIDTH - 1, count):
        esper.create_entity(chaser := Agent((x, HEIGHT - 1.5), speed=5, **body))
        chaser.follow(player, distance=1)
    esper.process(0)
    navigation.prepare()
    navigation.prepare(profile=profile)
    for _ in range(60):
        esper.process(0)
    times = []
    for _ in range(FRAMES):
        if profile:
            hero.jump()
        times.append(milliseconds(scenes.frame))
    scenes.clear(crowd)
    return times


def main():
    print(f"Levels of {WIDTH} x {HEIGHT}, and a budget of {BUDGET_MS} ms.\n")
    frames, budgets, worst, edit = np.median([get_ready_and_edit(seed) for seed in range(5)], axis=0)
    print(f"Ready in {frames:.0f} frames and {budgets:.1f} budgets, of which the worst frame is {worst:.1f}.")
    print(f"An edit of one cell and the frame after it: {edit:.2f} ms.\n")
    print("| chasers | discs, ms | with gravity, ms | ratio |\n|--:|--:|--:|--:|")
    for count in 10, 200, 2000:
        discs, jumpers = (
            np.min([chase(count, profile) for _ in range(RUNS)], axis=0).mean() for profile in (None, JUMPER)
        )
        print(f"| {count:,} | {discs:.3f} | {jumpers:.3f} | {jumpers / discs:.2f} |", flush=True)
