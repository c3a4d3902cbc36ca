"""Groups whose members, or whose ground, are not all alike."""

import math

import numpy as np
import pytest

from navdemo import Profile, Status
from tests.game import Game, open_grid

BOAT = Profile(terrain={"water": 1}, elsewhere=math.inf)


def block_of(game, x, y, width=3, height=3, **options):
    return [game.spawn((x + i, y + j), **options) for i, j in np.ndindex(width, height)]


def send(game, agents, cell, **options):
    game.crowd.move_group([game.entity[agent] for agent in agents], game.point(cell), **options)


def seconds_until_home(game, agents, most=60):
    frames = (frame for frame in game.frames(most) if all(agent.status == Status.ARRIVED for agent in agents))
    return next(frames, math.inf) / 60


def lakeside(**options):
    """Land above row 5, and water from there on."""
    game = Game(open_grid(44, 12), **options)
    game.grid.block(lake := [(x, y) for x in range(44) for y in range(5, 12)])
    game.grid.set_terrain(lake, "water")
    return game


@pytest.mark.parametrize("index", range(0, 9, 2))
def test_the_rest_march_on_past_one_that_is_stunned(index):
    game = Game(open_grid(50, 11))
    send(game, squad := block_of(game, 1, 4), (45, 5))
    game.run(1)
    squad.pop(index).speed = 0
    assert seconds_until_home(game, squad) < 12  # Alone, each would take 10 s.


@pytest.mark.parametrize("speed", [0, 0.8, 4])
def test_one_that_starts_by_the_goal_neither_waits_nor_is_waited_for(speed):
    game = Game(open_grid(60, 9))
    riders, other = block_of(game, 1, 3), game.spawn((51, 0), speed=speed)
    send(game, [*riders, other], (54, 4), formation="box")
    took = seconds_until_home(game, [other]) if speed else 0
    assert took <= 8 / (speed or 1)
    assert took + seconds_until_home(game, riders) < 17  # Alone, they would take 13 s.


def test_a_file_that_becomes_a_line_loses_little_time():
    game = Game(open_grid(30, 52))
    send(game, file := block_of(game, 14, 0, 1, 20), (14, 48), formation="line")
    longest = max(math.dist(agent.position, agent.goal) for agent in file) / 4
    assert seconds_until_home(game, file) < 1.4 * longest


@pytest.mark.parametrize(("facing", "wheels"), [(None, True), ((1, 1), False)])
def test_a_line_wheels_with_its_route_unless_it_is_given_a_facing(facing, wheels):
    game = Game(open_grid(60, 60))
    game.grid.block([(x, y) for x in range(44) for y in range(16, 60)])
    send(game, line := block_of(game, 4, 5, 1, 5), (52, 55), formation="line", facing=facing)
    for x, y, across in (25, 0, (0, 1)), (0, 35, (1, 0)):
        assert any((game.crowd.positions.mean(axis=0) > (x, y)).all() for _ in game.frames(30))
        along = np.linalg.svd(game.crowd.positions - game.crowd.positions.mean(axis=0))[2][0]
        assert (abs(along @ across) > 0.93) == wheels
    assert seconds_until_home(game, line) < 15


@pytest.mark.parametrize("mover", [True, "tiles"])
def test_a_click_in_a_lake_ends_on_the_shore_beside_it(mover):
    game = lakeside(avoidance=mover)
    send(game, squad := block_of(game, 1, 1, 3, 2), (38, 9))
    assert seconds_until_home(game, squad) < 16
    assert np.abs(game.crowd.positions - (38.5, 4.5)).max() < 3


@pytest.mark.parametrize("y", [1, 9], ids=["on land", "in water"])
def test_boats_and_walkers_each_go_as_near_as_they_can_however_often_they_are_told(y):
    game = lakeside()
    walkers, boats = block_of(game, 1, 1, 2, 2), block_of(game, 1, 7, 2, 2, profile=BOAT)
    for _ in game.frames(14):
        send(game, walkers + boats, (32, y))
    for party, end in (walkers, min(y, 4)), (boats, max(y, 5)):
        assert max(math.dist(agent.position, (32.5, end + 0.5)) for agent in party) < 2.5
    assert (len(game.arrived), game.failed) == (8, [])


def test_no_place_lies_across_a_hazard():
    game = Game(open_grid(18, 38))
    game.grid.set_cost([(10, y) for y in range(36)], 500)
    send(game, squad := block_of(game, 3, 16, 4, 4), (9, 4), formation="box")
    assert max(agent.goal[0] for agent in squad) < 10


@pytest.mark.parametrize("mover", [True, False, "tiles"])
def test_with_closest_they_wait_by_a_shut_gate_and_go_on_when_it_opens(mover):
    game = Game(open_grid(40, 11), avoidance=mover)
    gate = game.grid.add_obstacle([(30, y) for y in range(11)])
    send(game, squad := block_of(game, 1, 4), (35, 5), formation="box", closest=True)
    game.run(16)
    assert {agent.status for agent in squad} == {Status.STOPPED_SHORT}
    assert game.crowd.positions[:, 0].min() > 26
    gate.enabled = False
    assert seconds_until_home(game, squad) < 10
    assert sorted(game.failed) == sorted(game.arrived) == list(range(1, 10))


def test_nobody_dithers_at_the_end_of_a_wall(avoidance):
    game = Game(open_grid(36, 20), avoidance=avoidance)
    game.grid.block([(15, y) for y in range(15)])
    shape = [(0, 0), (-1.5, 1.5), (-1.5, -1.5), (-3, 3), (-3, -3), (-4.5, 0)]
    send(game, block_of(game, 2, 8, 2, 3, speed=3), (30, 10), formation=shape)
    steps = np.diff([game.crowd.positions for _ in game.frames(18)], axis=0)
    assert ((steps[1:] * steps[:-1]).sum(axis=2) < -1e-9).sum() <= 2
