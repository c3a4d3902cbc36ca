"""Who keeps clear of whom: teams, layers and masks."""

import math

import numpy as np
import pytest

from navdemo import Status
from tests.game import Game, open_grid

GATE = """
    .......#.......
    .aaa...#...bbb.
    .aaa...x...bbb.
    .aaa...x...bbb.
    .......#.......
"""


@pytest.mark.slow(cases=4)
@pytest.mark.parametrize(("team", "holds"), [(2, True), (1, False), (None, False)])
def test_guards_hold_a_gate_against_another_team_only(turned, team, holds):
    game, at, tile = turned(GATE)
    guards = [game.spawn(cell, team=1, radius=0.4 * tile, speed=4 * tile) for cell in at["x"]]
    posts = [guard.position for guard in guards]
    trips = zip(at["a"], at["b"], strict=True)
    walkers = [game.spawn(start, goal=goal, team=team, speed=4 * tile, mass=9) for start, goal in trips]
    game.run(15)
    assert [walker.status == Status.ARRIVED for walker in walkers] == [not holds] * 9
    assert ([guard.position for guard in guards] == posts) == holds


def test_two_teams_that_meet_in_a_passage_neither_give_ground_nor_pass(turned):
    game, at, tile = turned("aaa.......bbb")
    ends = at["a"][1], at["b"][1]
    sides = [
        game.spawn(cell, goal=ends[1 - team], team=team, speed=(2 + 3 * team) * tile, mass=1 + 50 * team)
        for team, mark in enumerate("ab")
        for cell in at[mark]
    ]
    game.run(4)
    met = game.crowd.positions
    game.run(8)
    assert np.abs(game.crowd.positions - met).sum(axis=1).max() < 0.6 * tile
    assert Status.ARRIVED not in [agent.status for agent in sides]


@pytest.mark.parametrize("guard", [{"team": 1}, {"avoids": 0}, {"speed": 0, "layers": 2}], ids=str)
def test_a_walker_goes_round_a_line_that_will_not_part_for_it(turned, guard):
    game, at, tile = turned(
        "............... ......xxx...... ........x...... a.......x.....b ........x...... ......xxx......"
    )
    line = [game.spawn(cell, **{"radius": 0.4 * tile, "speed": tile} | guard) for cell in at["x"]]
    walker = game.spawn(*at["a"], goal=at["b"][0], speed=4 * tile, team=2)
    game.run(9)
    assert walker.status == Status.ARRIVED
    assert [each.position for each in line] == [game.grid.center_of(cell) for cell in at["x"]]


def test_those_on_other_layers_walk_as_if_alone():
    game = Game(open_grid(40, 9))
    for x in range(15, 25):
        for y in range(9):
            game.spawn((x, y), goal=(x - 14, y), avoids=1, speed=(x + y) % 2 * 3)
    bird = game.spawn((1, 4), goal=(38, 4), layers=2, avoids=2, priority=1)  # So it has its path at once.
    trail = game.trail(bird, 9)
    assert np.abs(trail - np.linspace((1.5, 4.5), (37.5, 4.5), len(trail))).max() < 1e-6


def test_ignored_neighbours_do_not_hide_one_that_matters():
    game = Game(open_grid(12, 7))
    for _ in range(20):
        game.spawn((5.2, 3.5), layers=2, avoids=0)
    post, walker = game.spawn((5, 3), speed=0), game.spawn((1, 3), goal=(10, 3), avoids=1)
    assert np.linalg.norm(game.trail(walker, 4) - post.position, axis=1).min() > 0.57
    assert walker.status == Status.ARRIVED


def test_one_that_is_ignored_still_keeps_clear_even_asleep():
    game = Game(open_grid(20, 7))
    mouse, bull = game.spawn((12.5, 3.55)), game.spawn((1, 3), goal=(18, 3), avoids=0)
    for _ in game.frames(5):
        assert math.dist(mouse.position, bull.position) > 0.5
        assert bull.position[1] == 3.5


def test_a_change_of_team_acts_at_once_on_one_at_rest(turned):
    game, at, tile = turned("##.#### a..x..b #######")
    guard = game.spawn(*at["x"], team=1, speed=4 * tile)
    walker = game.spawn(*at["a"], goal=at["b"][0], team=2, speed=4 * tile)
    game.run(5)
    assert walker.status == Status.BLOCKED
    guard.team = None
    game.run(8)
    assert walker.status == Status.ARRIVED


def test_traits_read_back_as_given():
    traits = {"team": -7, "layers": 2**32 - 1, "avoids": -2, "acceleration": 3.5, "turn_rate": 0.25}
    game = Game(open_grid(4, 4))
    plain, agent = game.spawn((0, 0)), game.spawn((2, 2), **traits)
    game.step()
    assert {name: getattr(agent, name) for name in traits} == traits
    assert [getattr(plain, name) for name in traits] == [None, 1, -1, None, None]


@pytest.mark.parametrize(
    ("mover", "has_other_link", "seconds"), [(True, False, 11), (True, True, 6), ("tiles", False, 11)]
)
def test_one_whose_exit_an_enemy_bars_takes_another_link_or_walks(mover, has_other_link, seconds):
    game = Game(open_grid(40, 21), avoidance=mover)
    for row in (10, 13) if has_other_link else (10,):
        game.grid.add_link((8, row), (31, row), cost=1)
    game.spawn((31, 10), team=1)
    runner = game.spawn((3, 10), goal=(36, 8), team=0)
    game.run(seconds)
    assert runner.status == Status.ARRIVED


@pytest.mark.parametrize("hz", [10, 60])
@pytest.mark.parametrize("mass", [20, math.inf])
def test_an_idler_dead_ahead_of_a_heavy_walker_steps_aside(mass, hz):
    game = Game(open_grid(30, 9))
    idler = game.spawn((8, 4), speed=1.2)
    giant = game.spawn((4, 4), goal=(28, 4), speed=1.7, mass=mass)
    game.run(16, 1 / hz)
    assert giant.status == Status.ARRIVED
    assert math.dist(idler.position, (8.5, 4.5)) < 1.5
