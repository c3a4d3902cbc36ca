"""Agents with and without keys, at one door."""

import math

import pytest

from navdemo import Profile, Status
from tests.game import Game, wall_depth
from tests.support import draw

HOLDER = Profile(keys=["brass"])
GATE = """
    ....#....
    .a.....b.
    .........
    ....#....
"""
DOOR = [(4, 1), (4, 2)]


@pytest.mark.parametrize("radius", [0.3, 0.7])
def test_the_holder_passes_and_the_other_does_once_it_is_given_the_key(avoidance, radius):
    grid, at = draw(GATE)
    grid.add_obstacle(DOOR, key="brass")
    game = Game(grid, avoidance=avoidance)
    holder = game.spawn(at["a"], goal=at["b"], profile=HOLDER, radius=radius)
    other = game.spawn((1, 3), goal=(6, 3))
    game.run(3)
    assert (holder.status, other.status) == (Status.ARRIVED, Status.NO_PATH)
    other.profile = HOLDER
    game.run(3)
    assert other.status == Status.ARRIVED


@pytest.mark.parametrize("first", ["holder", "other"])
def test_each_of_two_who_collide_slides_along_its_own_walls(first):
    grid, _ = draw(GATE)
    grid.add_obstacle(DOOR, key="brass")
    game = Game(grid)
    places = {"holder": ((4.1, 2.0), HOLDER), "other": ((3.7, 2.0), None)}
    order = sorted(places, key=lambda name: name != first)
    agents = {name: game.spawn(places[name][0], profile=places[name][1]) for name in order}
    game.spawn((3.3, 2.0), speed=0)
    assert game.trail(agents["other"], 1)[:, 0].max() <= 3.7 + 1e-6
    assert math.dist(*(agent.position for agent in agents.values())) > 0.58


def test_a_stream_of_holders_sweeps_nobody_else_through():
    grid, _ = draw(GATE)
    grid.add_obstacle(DOOR, key="brass")
    game = Game(grid)
    other = game.spawn((3.6, 2.0))
    holders = [game.spawn((x, y), goal=(8 - x, y), profile=HOLDER) for x in range(3) for y in range(4)]
    assert wall_depth(grid.blocked, game.trail(other, 8), other.radius) < 1e-6
    assert all(holder.position[0] > 5 for holder in holders)


def test_locking_a_door_ahead_stops_only_those_without_the_key(avoidance):
    grid, _ = draw(GATE)
    game = Game(grid, avoidance=avoidance)
    agents = [game.spawn((0, y), goal=(8, y), profile=profile) for y, profile in ((1, HOLDER), (2, None))]
    game.run(0.3)
    grid.add_obstacle(DOOR, key="brass")
    game.run(3)
    assert [agent.status for agent in agents] == [Status.ARRIVED, Status.NO_PATH]


def test_only_the_holder_takes_a_keyed_link(avoidance):
    grid, at = draw("a..#..b c..#..d")
    grid.add_link((2, 0), (4, 0), cost=1, key="brass")
    game = Game(grid, avoidance=avoidance)
    agents = [game.spawn(at["a"], goal=at["b"], profile=HOLDER), game.spawn(at["c"], goal=at["d"])]
    game.run(3)
    assert [agent.status for agent in agents] == [Status.ARRIVED, Status.NO_PATH]
