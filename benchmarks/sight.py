"""Views, rays and cones, beside what a game would use in their place.

python -m benchmarks sight

Times are microseconds a call, as in `calls`. tcod's views do not agree exactly with its lines.
"""

import math

import esper
import numpy as np
import tcod.constants
import tcod.map

import navdemo
from benchmarks.support.scenes import DT
from benchmarks.support.timing import CALLS_HEADER, compare
from navdemo import Agent, Grid

random = np.random.default_rng(0)
ALGORITHMS = {
    name: getattr(tcod.constants, f"FOV_{name.upper()}") for name in ("basic", "shadow", "restrictive")
}


def views(name, blocked):
    grid, is_clear, free = Grid(blocked), ~blocked, np.argwhere(~blocked)
    for radius in 8, 20, 60:
        peers = {
            f"tcod_{kind}": lambda cell, radius=radius, number=number: tcod.map.compute_fov(
                is_clear, cell, radius, algorithm=number
            )
            for kind, number in ALGORITHMS.items()
        }
        compare(
            f"`field_of_view` to {radius} on {name}",
            lambda: list(map(tuple, random.choice(free, 30).tolist())),
            lambda cell, radius=radius: grid.field_of_view((cell[1] + 0.5, cell[0] + 0.5), radius),
            **peers,
        )


def crowd_of(count):
    """At one to eight cells, in a world of its own."""
    side = math.ceil(math.sqrt(8 * count))
    esper.switch_world(str(count))
    crowd = navdemo.install(navdemo.NavigationSystem(Grid(random.random((side, side)) < 0.03)))
    for point in random.uniform(0, side, (count, 2)).tolist():
        esper.create_entity(Agent(point, speed=3))
    for _ in range(3):
        esper.process(DT)
    return crowd, side


def rays():
    for count in 100, 100_000:
        crowd, side = crowd_of(count)

        def shots(side=side):
            starts = random.uniform(0, side, (300, 2))
            return list(
                zip(starts.tolist(), (starts + random.uniform(-10, 10, (300, 2))).tolist(), strict=True)
            )

        compare(f"`crowd.raycast` among {count:,}", shots, lambda ends, crowd=crowd: crowd.raycast(*ends))


def guards():
    crowd, side = crowd_of(1000)
    agents = esper.get_component(Agent)
    for distance in 12, math.inf:
        cone = {"distance": distance, "angle": 2}
        compare(
            f"`seeing` for 1,000 guards, to {distance}",
            lambda: random.uniform(0, side, (20, 2)).tolist(),
            lambda point, cone=cone: crowd.seeing(point, **cone),
            a_loop_of_sees=lambda point, cone=cone: [
                entity for entity, agent in agents if agent.sees(point, **cone)
            ],
        )


def main():
    print(CALLS_HEADER)
    for level in "dungeon", "town":
        views(level, np.array(navdemo.load_level(level).grid.opaque))
    views("an open 80 x 50", random.random((50, 80)) < 0.03)
    views("a 512 x 512 forest", random.random((512, 512)) < 0.2)
    rays()
    guards()
