"""`Crowd.near` and `Crowd.cells`, against each agent's own position."""

import math

import esper
import numpy as np
import pytest

import navdemo
from tests.game import Game, open_grid


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize("side", [40, 700])
def test_near_lists_the_living_nearest_first_whatever_has_moved_them(avoidance, side):
    game, random = Game(open_grid(side, side, tile_size=8), avoidance=avoidance), np.random.default_rng(0)
    game.grid.add_link((5, 5), (side - 5, side - 5), cost=1)
    trips = random.uniform(0, 8 * side, (300, 2, 2)).tolist()
    agents = [game.spawn(start, goal=goal, speed=random.choice([30, 300])) for start, goal in trips]
    assert game.crowd.near((0, 0), 1e9) == []
    for frame in range(60):
        game.step([1 / 60, 0, 0.2][frame % 3])
        for index in random.integers(len(agents), size=random.choice([0, 3, 100])):
            agents[index].position = random.uniform(0, 8 * side, 2)
        agents[0].push((9, 0))
        if frame % 7 == 0:
            esper.delete_entity(game.entity[agents.pop()], immediate=frame % 2)
        for distance in 0, 20, 100, 600, 1e6:
            point = agents[random.integers(len(agents))].position
            apart = sorted((math.dist(agent.position, point), game.entity[agent]) for agent in agents)
            assert game.crowd.near(point, distance) == [entity for gap, entity in apart if gap <= distance]


@pytest.mark.parametrize("name", ["dungeon", "isometric", "hexagonal"])
def test_cells_are_each_agents_own(name):
    game, random = Game(navdemo.load_level(name).grid), np.random.default_rng(0)
    assert game.crowd.cells.shape == (0, 2)
    agents = [
        game.spawn(start, goal=goal, speed=60)
        for start, goal in random.uniform(-100, 900, (200, 2, 2)).tolist()
    ]
    game.run(0.5)
    assert game.crowd.cells.tolist() == [list(agent.cell) for agent in agents]
