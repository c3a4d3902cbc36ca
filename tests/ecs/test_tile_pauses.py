"""On tiles: pauses in mid-step, and orders that come a frame apart."""

import numpy as np
import pytest

from navdemo import Status
from tests.game import Game, open_grid


@pytest.mark.parametrize("diagonals", ["both_free", "never"])
@pytest.mark.parametrize("frames", range(32, 52, 3))
def test_it_goes_straight_on_after_a_pause_and_arrives_only_on_its_goal(frames, diagonals):
    game = Game(open_grid(6, 3, diagonals=diagonals), avoidance="tiles")
    walker = game.spawn((0, 1), goal=(3, 1), speed=3.4)
    game.run(frames / 60)
    walker.paused = True
    game.run(0.5)
    assert not game.arrived
    walker.paused = False
    trail = game.trail(walker, 1)
    assert np.diff(trail[:, 0]).min() >= 0
    assert (walker.position, len(game.arrived)) == ((3.5, 1.5), 1)


@pytest.mark.parametrize("diagonals", ["both_free", "never"])
def test_two_who_are_sent_to_each_others_cells_a_frame_apart_change_places(diagonals):
    game = Game(open_grid(9, 9, diagonals=diagonals), avoidance="tiles")
    pair = [game.spawn((4, y)) for y in (4, 5)]
    goals = [each.position for each in reversed(pair)]
    for agent, goal in zip(pair, goals, strict=True):
        agent.go_to(goal)
        game.step()
    game.run(5)
    assert [(each.position, each.status) for each in pair] == [(goal, Status.ARRIVED) for goal in goals]
