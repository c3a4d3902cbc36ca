"""Record the README's animation, docs/crowd.gif: the viewer's crowd in the town, and on the cliffs.

python tools/record_crowd.py        (needs a display; on a server, put xvfb-run in front)
"""

import pathlib

import numpy as np
import pyglet
from PIL import Image
from pyglet.math import Mat4, Vec3

from navdemo.app.simulation import STEP, Simulation, open_level
from navdemo.app.viewer import picture_of
from navdemo.render import CrowdRenderer, LevelRenderer

OUTPUT = pathlib.Path(__file__).parent.parent / "docs" / "crowd.gif"
SIZE = 440, 384  # Of each half.
GAP = 6
LEAD_IN = 420  # Steps before the first picture, for traffic to find the streets.
PICTURES, STEPS_PER_PICTURE = 66, 3
COLORS = 127  # One more index means "as in the last picture", which is what keeps the file small.


def film(window, level, npcs, middle, among=None):
    simulation = Simulation(level, npcs, seed=0)
    scenery = LevelRenderer(level, among=among, clock=lambda: 0)
    people = CrowdRenderer(simulation.crowd)
    x, y = np.subtract(SIZE, np.multiply(middle, 2)) // 2
    window.view = Mat4.from_translation(Vec3(x, y, 0))
    for step in range(-LEAD_IN, PICTURES * STEPS_PER_PICTURE):
        simulation.step(STEP)
        if step >= 0 and step % STEPS_PER_PICTURE == 0:
            window.clear()
            scenery.draw(people)
            yield picture_of(window)
    simulation.close()


def side_by_side(left, right):
    both = Image.new("RGB", (2 * SIZE[0] + GAP, SIZE[1]), "white")
    both.paste(left)
    both.paste(right, (SIZE[0] + GAP, 0))
    return both


def main():
    window = pyglet.window.Window(*SIZE, visible=False)
    town, cliffs = open_level("town"), open_level("cliffs", view="side")
    streets = list(film(window, town, 2000, town.point("well"), ["things", "above"]))
    ledges = list(film(window, cliffs, 50, (400, SIZE[1] / 2)))
    pictures = list(map(side_by_side, streets, ledges))
    palette = pictures[0].quantize(COLORS, Image.Quantize.MAXCOVERAGE)
    first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
    milliseconds = round(STEPS_PER_PICTURE * STEP * 1000)
    first.save(OUTPUT, save_all=True, append_images=rest, duration=milliseconds, loop=0, optimize=True)
    print(f"{OUTPUT.name}: {OUTPUT.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
