"""A game server's tick, with no window and no pyglet. It prints what it would send to clients."""

import json
import time

import esper
import numpy as np

import navdemo

TICK = 1 / 20  # A fixed step makes every run the same, however busy the machine is.

level = navdemo.load_level("town")
navigation = navdemo.NavigationSystem(level.grid, budget_ms=10)
navigation.prepare()
crowd = navdemo.install(navigation)

from_well = navigation.distance_map(level.grid.cell_at(level.point("well")))
places = [level.grid.center_of((x, y)) for y, x in np.argwhere(np.isfinite(from_well))]
rng = np.random.default_rng(0)


def somewhere():
    return places[rng.integers(len(places))]


def tick():
    esper.process(TICK)
    for entity in crowd.arrived:
        esper.component_for_entity(entity, navdemo.Agent).go_to(somewhere())
    return {
        "entities": crowd.entities.tolist(),
        "positions": crowd.positions.round(1).tolist(),
        "arrived": crowd.arrived,
    }


for _ in range(200):
    esper.create_entity(navdemo.Agent(somewhere(), speed=60, goal=somewhere()))

if __name__ == "__main__":
    due = time.monotonic()
    while True:
        print(json.dumps(tick()), flush=True)
        due += TICK
        time.sleep(max(0, due - time.monotonic()))
