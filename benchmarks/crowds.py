"""The named crowd scenes: how soon everyone is home, and the worst overlap on the way.

python -m benchmarks crowds [SCENE ...] [--seeds N] [--hz N] [--trails FOLDER]

Agents have radius 0.3 tile and speed 4. One is home within half a tile of its goal, or in `gather` within the
disc that the crowd would half fill. All must be home at once, or 99.9% on `open_map`. Times are simulated.
"""

import argparse
import colorsys
import functools
import pathlib

import numpy as np
from PIL import Image, ImageDraw

from benchmarks.support import scenes

SCENES = {make.__name__: make for make in scenes.NAMED}
SCENES["counterflow_3"] = functools.partial(scenes.counterflow, width=3)
SECONDS = 120


def draw_trails(scene, result, path):
    """Jitter, orbiting and shoving show here, and in no figure."""
    zoom, trails = max(4, 1200 // max(scene.wall.shape)), np.array(result.trails)
    floor = np.kron(np.where(scene.wall, 40, 255), np.ones((zoom, zoom))).astype(np.uint8)
    image = Image.fromarray(floor).convert("RGB")
    pen, count = ImageDraw.Draw(image), trails.shape[1]
    for agent in range(0, count, max(1, count // 60)):
        colour = tuple(int(200 * part) for part in colorsys.hsv_to_rgb(agent / count, 1, 1))
        pen.line((trails[:, agent] * zoom).ravel().tolist(), colour)
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", metavar="SCENE", help=", ".join(SCENES))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--hz", type=float, default=60)
    parser.add_argument("--trails", type=pathlib.Path, help="a folder for pictures of the first seed")
    options = parser.parse_args()
    print("| scene | home, s | still, s | home at the end | worst overlap |\n|---|--:|--:|--:|--:|")
    for name in options.names or SCENES:
        made, share = (
            [SCENES[name](seed) for seed in range(options.seeds)],
            0.999 if name == "open_map" else 1,
        )
        results = [scenes.play(scene, SECONDS, dts=(1 / options.hz,), share=share) for scene in made]
        home, still = [result.home_at for result in results], max(result.still_at for result in results)
        print(
            f"| {name} | {min(home):.0f} to {max(home):.0f} | {still:.0f} "
            f"| {min(result.home for result in results):.2%} "
            f"| {max(result.overlap for result in results):.1%} |",
            flush=True,
        )
        if options.trails:
            draw_trails(made[0], results[0], options.trails / f"{name}.png")
