"""Following a detour that the test lays itself."""

import math

import numpy as np

from navdemo.crowd.following.records import Follower
from navdemo.crowd.following.waypoints import take_detours
from tests.game import Game, open_grid


def test_a_waypoint_that_is_held_in_a_corner_is_given_up(fresh_world):
    grid = open_grid(8, 8)
    grid.block([(x, 3) for x in range(7)] + [(2, 0), (2, 1)])
    game = Game(grid)
    walker = game.spawn((1, 1), goal=(0, 7))
    game.spawn((0.3, 0.3), mass=math.inf)
    game.step()
    state = game.crowd._state
    agents = state.rows(Follower, *state.active)
    detour = agents.detour[0]
    detour["waypoints"][:2] = agents.body["position"][1].real + 0.2, agents.body["position"][1].imag + 0.2
    detour["count"], detour["rejoin"], detour["look_at"] = 1, agents.corridor["last"][0], math.inf
    take_detours(agents, state.slots[:1])
    state.mover.take_up(*state.active, state.slots[:1])
    trail = game.trail(walker, 10)
    assert np.linalg.norm(trail - 0.5, axis=1).min() < 0.4
    assert walker.position == (0.5, 7.5)
