"""The game in each `version_*.sav`, with one agent in each state that the durable part has to hold.

`python -m tests.saves.village` writes the present version's. Never write one again.
"""

import math
import pathlib

import esper
import numpy as np

import navdemo
from navdemo import Agent, Profile
from navdemo.saves.container import VERSION

SAMPLES = [pathlib.Path(__file__).with_name(f"version_{each}.sav") for each in range(1, VERSION + 1)]
NAMES = [
    "arrived",
    "failed",
    "climber",
    "guard",
    "porter",
    "miner",
    "dog",
    "rabbit",
    "goat",
    "left",
    "right",
    "tank",
    "bird",
    "newcomer",
]
ENTITIES = {name: entity for entity, name in enumerate(NAMES, start=1)}  # In a new world.


def village():
    walls = np.zeros((16, 24), bool)
    walls[:, 12] = walls[12, :4] = walls[12:, 3] = True
    grid = navdemo.Grid(walls, tile_size=10, origin=(100, 0), diagonals="one_free")
    grid.unblock((12, 14))
    grid.set_cost([(5, 5), (6, 5)], 3)
    grid.set_terrain([(7, 7)], "marsh")
    grid.block_edge((20, 1), (21, 1))
    grid.block_edge((20, 3), (20, 4), both_ways=False)
    grid.add_obstacle((12, 14), key="brass")
    grid.add_obstacle([(9, 9), (10, 9)]).enabled = False
    grid.add_link((11, 2), (13, 2), cost=2, duration=4, capacity=1)
    grid.add_zone([(1, 1), (2, 1)])
    grid.add_shape([(251, 141), (253, 141), (252, 143)], opaque=False).move((20, 0))
    at = grid.center_of
    crowd = navdemo.install(
        navdemo.NavigationSystem(grid, budget_ms=3, cache_size=99), seed=5, facings=8, priority=50
    )

    def spawn(cell, speed=20, **options):
        esper.create_entity(agent := Agent(at(cell), speed=speed, **options))
        return agent

    spawn((1, 3), goal=at((1, 1)))
    spawn((5, 14), goal=at((1, 14)))
    spawn((10, 2), goal=at((15, 2)))
    spawn((15, 6), team=2, mass=math.inf).patrol([at((16, 6)), at((22, 6)), at((22, 9))])
    porter = spawn((6, 13), profile=Profile(keys=["brass"], speeds={"marsh": 0.5}), goal=at((14, 14)))
    porter.go_to(at((20, 14)), within=15, queue=True)
    spawn((5, 8), priority=3).go_to_nearest([at((5, 9)), at((1, 9))], claim=True)
    spawn((18, 8), radius=2).follow(ENTITIES["guard"], distance=20)
    spawn((8, 3), speed=5).flee(at((9, 3)), distance=50)
    spawn((3, 6), box=(6, 4)).wander(distance=15, pause=0)
    spawn((14, 11), speed=10), spawn((14, 12), speed=10)
    crowd.move_group([ENTITIES["left"], ENTITIES["right"]], at((21, 12)), formation="line")
    spawn((1, 10), acceleration=5, turn_rate=2, layers=3, avoids=2, goal=at((10, 11)))
    spawn((0, 0), profile=Profile(flies=True), goal=at((23, 0)))
    for _ in range(60):
        esper.process(1 / 30)
    spawn((8, 0), goal=at((6, 0)))
    return crowd


if __name__ == "__main__":
    with SAMPLES[-1].open("xb") as file:
        from tests.saves.forging import durable_only

        file.write(durable_only(village().save()))
