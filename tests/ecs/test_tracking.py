"""Orders that are given in every frame for a point that moves."""

import math

import numpy as np
import pytest

from navdemo import Status
from tests.game import Game, open_grid
from tests.modes import RATES

ORDERS = {
    "go_to": lambda agent, point: agent.go_to(point),
    "within": lambda agent, point: agent.go_to(point, within=2),
    "flee": lambda agent, point: agent.flee(point, distance=4),
}


@RATES
@pytest.mark.parametrize("pace", [1, 2, 3])
@pytest.mark.parametrize(("order", "lead"), [("go_to", 0), ("within", -2), ("flee", 4)])
def test_it_keeps_pace_with_the_point_and_stands_when_that_does(order, lead, pace, hz, avoidance):
    game = Game(open_grid(40, 30), avoidance=avoidance)
    agent = game.spawn((7 + 0.8 * lead, 4.5 + 0.6 * lead))
    steps, speeds = [], []
    point, way = (7, 4.5), np.array([0.8, 0.6])
    for _ in range(6 * hz):
        before = agent.position
        way = np.subtract(before, point) / math.dist(before, point) if order == "flee" else way
        point = tuple(point + way * pace / hz)
        ORDERS[order](agent, point)
        game.step(1 / hz)
        steps.append(math.dist(before, agent.position) * hz)
        speeds.append(math.hypot(*agent.velocity))
    assert np.abs(np.array([steps, speeds])[:, 3 * hz :] - pace).max() < 0.1 * pace
    assert math.dist(agent.position, point) == pytest.approx(
        abs(lead), abs=0.1 + 0.01 + (order == "flee") / hz * pace
    )
    for _ in game.frames(1, 1 / hz):
        ORDERS[order](agent, point)
    assert (agent.status, agent.velocity) == (Status.ARRIVED, (0, 0))


def test_one_that_is_held_up_meanwhile_goes_on_at_its_full_speed():
    game = Game(open_grid(20, 5), avoidance=False)
    agent = game.spawn((2.5, 2.5))
    for frame in game.frames(1):
        agent.go_to((2.5 + frame / 100, 2.5))
    agent.go_to((3.11, 2.5))
    agent.paused = True
    game.step()
    agent.push((4, 0))
    agent.paused = False
    game.run(1.2)
    assert agent.position == (3.11, 2.5)
