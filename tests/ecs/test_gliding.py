"""How discs look in motion, and who moves whom."""

import math

import esper
import numpy as np
import pytest

from benchmarks import smoothness
from benchmarks.support import scenes
from navdemo import Grid, Status
from tests.game import DT, Game, count_reversals, open_grid, wall_depth

RATES = pytest.mark.parametrize("dt", [1 / 10, 1 / 60, 1 / 240], ids=["10 Hz", "60 Hz", "240 Hz"])


def test_flaws_are_counted_as_they_are_defined():
    paces = [1, 1, 1j, 1, -1 + 0.1j, -1, *[0] * 10, 1, *[0] * 40, 1, 0.1j, 1]
    assert smoothness.count_flaws(np.array(paces, complex)) == (3, 1, 2, 2, 9)


@pytest.mark.slow(cases=2)
@pytest.mark.parametrize(
    ("name", "most"),
    [
        ("horde", (5, 1, 10, 20)),
        ("party", (2, 1, 2, 2)),
        ("companion", (2, 1, 2, 2)),
        ("pillars", (5, 1, 10, 20)),
        ("boss", (5, 1, 10, 20)),
        ("doorway", (5, 1, 10, 20)),
    ],
)
def test_nobody_judders_overlaps_or_outruns_its_speed(name, most):
    flaws = smoothness.SCENES[name](7)
    assert all(np.less_equal(flaws[:4], most)), flaws
    assert flaws.overlap <= 0.035
    assert flaws.haste <= 1.0001


@RATES
def test_one_that_nobody_disturbs_walks_as_with_no_avoidance(dt):
    trails = []
    for avoidance in True, False:
        game = Game(Grid(scenes.open_map(n=1, size=40).wall), avoidance=avoidance)
        free = np.argwhere(~game.grid.blocked)[:, ::-1].tolist()
        trails.append(game.trail(game.spawn(tuple(free[0]), goal=tuple(free[-1])), 16, dt))
        assert len(game.arrived) == 1
        scenes.clear(game.crowd)
    assert np.abs(trails[0] - trails[1]).max() < 1e-9


@RATES
def test_a_cart_of_infinite_mass_keeps_its_line_through_a_crowd(dt):
    game = Game(open_grid(40, 15))
    cart = game.spawn((1, 7), goal=(38, 7), radius=0.5, speed=3, mass=math.inf)
    for x, y in np.ndindex(6, 5):
        game.spawn((x + 10, y + 5))
        game.spawn((x + 30, y + 5), goal=(x + 1, y + 5))
    for _ in game.frames(16, dt):
        assert cart.position[1] == pytest.approx(7.5, abs=1e-4)
        assert scenes.worst_overlap(game.crowd.positions, game.crowd.radii) <= 0.035
    assert cart.status == Status.ARRIVED


@RATES
def test_a_boss_wades_through_its_minions(dt):
    game = Game(open_grid(50, 24))
    boss = game.spawn((4, 12), goal=(44, 12), radius=1.5, speed=3)
    for x, y in np.ndindex(16, 16):
        game.spawn((14 + 0.75 * x, 6.5 + 0.75 * y))
    for _ in game.frames(1.6 * 40 / 3, dt):
        assert abs(boss.position[1] - 12.5) < 1.5
        assert scenes.worst_overlap(game.crowd.positions, game.crowd.radii) <= 0.035
    assert boss.status == Status.ARRIVED


@pytest.mark.parametrize("dt", [1 / 30, 1 / 60, 1 / 240])
@pytest.mark.parametrize("speed", [1, 3, 6])
def test_an_idler_steps_aside_for_the_player_and_is_not_driven_ahead(dt, speed):
    game = Game(open_grid(20, 9))
    player, idler = game.spawn((2, 4), speed=0), game.spawn((8, 4))
    game.run(1)
    for _ in game.frames(12 / speed, dt):
        assert math.dist(player.position, idler.position) >= 0.6 * (1 - 0.035)
        player.position = player.position[0] + speed * dt, 4.5
    assert idler.position[0] - 8.5 < 1.5
    assert math.dist(idler.position, (8.5, 4.5)) < 2


def test_overlap_is_as_small_far_from_the_origin():
    game, gaps = Game(open_grid(16_000, 8)), []
    for x, y in np.ndindex(6, 6):
        game.spawn((15_970 + x, y + 1), goal=(15_990, 4))
    for _ in game.frames(12):
        gaps.append(scenes.worst_overlap(game.crowd.positions, game.crowd.radii))
        assert wall_depth(np.zeros((8, 40)), game.crowd.positions - (15_960, 0), 0.3) < 1e-6
    assert 0 < max(gaps) <= 0.035
    assert len(game.arrived) == 36


def test_a_crowd_takes_a_link_one_at_a_time_and_lands_clear():
    grid = open_grid(21, 9)
    grid.block([(10, y) for y in range(9)])
    grid.add_link((8, 4), (12, 4), cost=1)
    game = Game(grid)
    for x, y in np.ndindex(4, 7):
        game.spawn((x + 1, y + 1), goal=(x + 16, y + 1), speed=6, radius=0.17)
    assert max(scenes.worst_overlap(game.crowd.positions, game.crowd.radii) for _ in game.frames(12)) <= 0.035
    assert len(game.arrived) == 28


def test_one_that_is_deleted_is_in_nobody_s_way():
    game = Game(open_grid(12, 1))
    post, walker = game.spawn((5, 0), speed=0), game.spawn((1, 0), goal=(10, 0))
    game.run(2)
    esper.delete_entity(game.entity[post])
    assert game.trail(walker, 3 * DT)[-1, 0] > 4.92


@pytest.mark.parametrize(("count", "most"), [(3, 1.5), (4, 2.0), (6, 3.5)])
def test_one_who_meets_a_few_steps_aside_and_takes_no_wide_arc(count, most):
    game = Game(open_grid(50, 30))
    walker = game.spawn((5, 15), goal=(45, 15))
    for i in range(count):
        game.spawn((40 + i, 15), goal=(2 + i, 15))
    assert np.abs(game.trail(walker, 13)[:, 1] - 15.5).max() < most
    assert walker.status == Status.ARRIVED


@pytest.mark.parametrize("rest", [0.2, 1])
@pytest.mark.parametrize("traits", [{"mass": math.inf}, {"radius": 0.8}, {}], ids=str)
def test_one_that_would_not_make_way_does_not_walk_round_where_it_stood(traits, rest):
    game = Game(open_grid(30, 20))
    agent = game.spawn((5, 10), **traits)
    agent.paused = not traits
    game.run(rest)
    agent.paused = False
    agent.go_to((20.5, 10.5))
    assert game.trail(agent, 2)[:, 1] == pytest.approx(10.5)


@pytest.mark.parametrize("x", [11.5, 12.0, 13.5, 14.1])
def test_a_walker_does_not_judder_against_a_row_of_paused_guests(x):
    game = Game(open_grid(30, 30))
    for seat in range(10, 18):
        game.spawn((seat, 10)).paused = True
    waiter = game.spawn((x, 9.5), goal=(x, 20.5))
    trail = game.trail(waiter, 8, 0.1)
    assert waiter.status == Status.ARRIVED
    assert count_reversals(trail, 0.04) <= 4
