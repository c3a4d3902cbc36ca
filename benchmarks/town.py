"""Endless errands for 2,000 in the bundled town: how many end, and how large a clump gets.

python -m benchmarks town [--minutes 5] [--no-congestion] [--picture FILE]
"""

import argparse
import pathlib

import esper
import numpy as np
from PIL import Image, ImageDraw
from scipy.sparse import csgraph
from scipy.spatial import KDTree

import navdemo
from navdemo.app.simulation import mainland

AGENTS, SPEED, CLUMP = 2000, 4, 0.75  # Tiles a second; tiles between centres that join a clump.


def largest_clump(points):
    pairs = KDTree(points).sparse_distance_matrix(KDTree(points), CLUMP)
    return np.bincount(csgraph.connected_components(pairs)[1]).max()


def draw(grid, cells, velocities, path, zoom=8):
    """Each agent is a dot, the redder the slower."""
    image = Image.fromarray(np.kron(np.where(grid.blocked, 60, 255), np.ones((zoom, zoom))).astype(np.uint8))
    pen = ImageDraw.Draw(image := image.convert("RGB"))
    for point, pace in zip(cells * zoom, np.linalg.norm(velocities, axis=1) / SPEED, strict=True):
        pen.circle(point.tolist(), 0.3 * zoom, (int(255 * (1 - pace)), int(150 * pace), 0))
    image.save(path)


def play(minutes, picture=None, seed=0, **options):
    """Yields the errands that end in each minute, and the largest clump in it."""
    grid = navdemo.load_level("town").grid
    navigation, random = navdemo.NavigationSystem(grid), np.random.default_rng(seed)
    tile = grid.center_of((1, 0))[0] - grid.center_of((0, 0))[0]
    navigation.prepare()
    crowd, places = (
        navdemo.install(navigation, **options),
        [*map(grid.center_of, mainland(navigation).tolist())],
    )
    agents = [navdemo.Agent(places[i], speed=SPEED * tile) for i in random.permutation(len(places))[:AGENTS]]
    agents = {esper.create_entity(agent): agent for agent in agents}
    idle = list(agents)
    for _ in range(minutes):
        errands = clump = 0
        for frame in range(3600):
            for entity in idle:
                agents[entity].stop()  # Or the same place again would be a repeat.
                agents[entity].go_to(places[random.integers(len(places))])
            esper.process(1 / 60)
            idle, errands = crowd.arrived + crowd.failed, errands + len(crowd.arrived)
            clump = max(clump, largest_clump(crowd.positions / tile)) if frame % 300 == 299 else clump
        if picture:
            draw(
                grid, (crowd.positions / tile) * (1, -1) + (0, grid.height), crowd.velocities / tile, picture
            )
        yield errands, clump
    crowd.uninstall()
    esper.clear_database()


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--minutes", type=int, default=5)
    parser.add_argument("--no-congestion", action="store_true")
    parser.add_argument("--picture", type=pathlib.Path, help="where to draw the last frame")
    options = parser.parse_args()
    print("| minute | errands | largest clump |\n|--:|--:|--:|")
    results = play(options.minutes, options.picture, congestion=not options.no_congestion)
    for minute, (errands, clump) in enumerate(results, start=1):
        print(f"| {minute} | {errands} | {clump} |", flush=True)
