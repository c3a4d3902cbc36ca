"""What it costs to sort 10,000 NPCs among scenery, beside drawing them between two layers.

python -m benchmarks drawing        (needs a display; on a server, put xvfb-run in front)
"""

import functools
import sys
from unittest import mock

import esper
import numpy as np
import pyglet
from pyglet import gl
from pyglet.math import Mat4

import navdemo
from benchmarks.support.timing import side_by_side
from navdemo.render import CrowdRenderer, LevelRenderer

NPCS = 10_000
WINDOW = 1280, 800
DRAW_CALLS = "glDrawArraysInstanced", "glMultiDrawArrays"


def crowd_on(level):
    crowd = navdemo.install(navdemo.NavigationSystem(level.grid), avoidance=False)
    random = np.random.default_rng(0)
    for y, x in random.choice(np.argwhere(~level.grid.blocked), NPCS).tolist():
        esper.create_entity(navdemo.Agent(level.grid.center_of((x, y)) + random.uniform(-3, 3, 2), speed=60))
    esper.process(0)
    return crowd


def in_three_calls(scenery, people):
    scenery.draw_below()
    people.draw()
    scenery.draw_above()
    gl.glFinish()


def together(scenery, people):
    scenery.draw(people)
    gl.glFinish()


def report(title, ways):
    whole = side_by_side(*ways.values(), frames=4)
    with mock.patch.dict(vars(sys.modules["pyglet.gl"]), dict.fromkeys(DRAW_CALLS, lambda *_: None)):
        python = side_by_side(*ways.values())
    print(title)
    for part, times in ("whole frame", whole), ("without the draw calls", python):
        print(
            f"  {part}:", ", ".join(f"{way} {taken:.2f} ms" for way, taken in zip(ways, times, strict=True))
        )


def main():
    window = pyglet.window.Window(*WINDOW, visible=False, vsync=False)
    print(gl.gl_info.get_renderer())
    for name in "field", "town", "isometric":
        level = navdemo.load_level(name)
        crowd = crowd_on(level)
        plain, sorting = LevelRenderer(level), LevelRenderer(level, among=["things", "above"])
        people = CrowdRenderer(crowd)
        (left, bottom), (right, top) = crowd.positions.min(axis=0), crowd.positions.max(axis=0)
        window.projection = Mat4.orthogonal_projection(left, right, bottom, top, -1, 1)
        ways = {
            "three calls": functools.partial(in_three_calls, plain, people),
            "no among": functools.partial(together, plain, people),
            "sorted": functools.partial(together, sorting, people),
        }
        report(name, ways)
        crowd.uninstall()
        esper.clear_database()
