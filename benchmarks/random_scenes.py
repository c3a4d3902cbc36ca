"""Small scenes at random: in what share of them everyone gets home.

python -m benchmarks random_scenes [--runs 1000] [--first-seed 0]

The steering is tuned against these, on seeds under 20,000.
"""

import argparse

import esper
import numpy as np
from scipy import ndimage

from benchmarks.support import scenes

SECONDS = 90


def largest_region(free):
    labels, _ = ndimage.label(free)
    return labels == np.bincount(labels[labels > 0]).argmax()


def rubble(rng, shape):
    return rng.random(shape) < rng.uniform(0, 0.2)


def buildings(rng, shape):
    wall = np.zeros(shape, bool)
    for (y, x), (height, width) in zip(
        rng.integers(shape, size=(8, 2)), rng.integers(1, 7, (8, 2)), strict=True
    ):
        wall[y : y + height, x : x + width] = True
    return wall


def rooms(rng, shape):
    """Two crossing walls, each of whose four arms has a door one to three tiles wide."""
    wall, (row, column) = np.zeros(shape, bool), rng.integers(5, np.subtract(shape, 5))
    wall[row], wall[:, column] = True, True
    for arm in wall[row, :column], wall[row, column + 1 :], wall[:row, column], wall[row + 1 :, column]:
        arm[(start := rng.integers(len(arm) - 2)) : start + rng.integers(1, 4)] = False
    return wall


def mixed(seed):
    """Any map, with agents of several sizes and speeds, some who stand for ever, and perhaps links."""
    rng = np.random.default_rng(seed)
    wall = ~largest_region(~(rubble, buildings, rooms)[seed % 3](rng, rng.integers(14, 33, 2)))
    standing = scenes.scatter(rng, wall, rng.integers(6)) // 1 + 0.5
    free = ~wall
    free[*standing.astype(int).T[::-1]] = False
    closed, count = ~largest_region(free), rng.integers(4, min(free.sum() // 12, 50) + 1)
    start, goal = (scenes.scatter(rng, closed, count) // 1 + 0.5 for _ in range(2))
    radii = rng.choice(rng.uniform(0.15, 0.5, 2), count + len(standing))
    speeds = np.append(rng.choice(rng.uniform(2, 8, 2), count), np.zeros(len(standing)))
    links = scenes.scatter(rng, closed, 2 * rng.choice([0, 0, 1, 2])).astype(int).reshape(-1, 2, 2).tolist()
    start, goal = np.vstack([start, standing]), np.vstack([goal, standing])
    return scenes.Scene("mixed", wall, start, goal, radii, speeds, links)


def forty(seed, radius, speed=scenes.SPEED):
    """40 agents on 32 x 32 with 15% blocks."""
    rng = np.random.default_rng(seed)
    wall = ~largest_region(rng.random((32, 32)) >= 0.15)
    start, goal = (scenes.scatter(rng, wall, 40) // 1 + 0.5 for _ in range(2))
    return scenes.Scene("forty", wall, start, goal, radius, speed)


KINDS = {
    "mixed": mixed,
    "forty of radius 0.3": lambda seed: forty(seed, 0.3),
    "forty of radius 0.4": lambda seed: forty(seed, 0.4),
    "forty of radius 0.45": lambda seed: forty(seed, 0.45),
    "forty of radius 0.5": lambda seed: forty(seed, 0.5),
    "forty at 40 tiles a second": lambda seed: forty(seed, 0.3, 40),
}


def play(scene):
    """The seconds until everyone is home at once, or infinity, and the worst overlap."""
    crowd, home_at, overlap = scenes.populate(scene), np.inf, 0.0
    for frame in range(1, 60 * SECONDS):
        esper.process(1 / 60)
        if frame % 5 == 0:
            order = np.argsort(crowd.entities)
            points, radii = crowd.positions[order], crowd.radii[order]
            overlap = max(overlap, scenes.worst_overlap(points, radii))
            if (np.linalg.norm(points - scene.goal, axis=1) <= scenes.HOME).all():
                home_at = frame / 60
                break
    scenes.clear(crowd)
    return home_at, overlap


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--runs", type=int, default=1000, help="of mixed scenes; the others get a tenth each")
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    print("| scenes | runs | everyone home | median, s | worst overlap |\n|---|--:|--:|--:|--:|")
    for name, make in KINDS.items():
        runs = options.runs if make is mixed else options.runs // 10
        times, overlaps = np.array([play(make(options.first_seed + i)) for i in range(runs)]).T
        figures = f"{np.isfinite(times).mean():.1%} | {np.median(times):.1f} | {overlaps.max():.1%}"
        print(f"| {name} | {runs} | {figures} |", flush=True)
