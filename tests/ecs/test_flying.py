"""A profile that flies ignores all that is on the map, and stays over it."""

import math
import pickle

import numpy as np
import pytest

import navdemo
from navdemo import Outcome, Profile
from tests.game import Game, length_of
from tests.oracles import Oracle
from tests.support import draw

BIRD = Profile(flies=True)
WALLED = """
    ....#..9....
    .a..#..9..b.
    ....#..9....
    ....#..9....
"""


@pytest.mark.parametrize("diagonals", ["both_free", "never"])
@pytest.mark.parametrize("size", [1, 2])
def test_its_paths_are_those_of_an_empty_map_before_and_after_edits(diagonals, size):
    grid, at = draw(WALLED, diagonals=diagonals)
    grid.add_link(at["a"], at["b"], cost=0.5)
    navigation, bird = navdemo.NavigationSystem(grid), Profile(size=size, flies=True)
    empty = Oracle(np.ones((4, 12)), diagonals=diagonals, size=size)
    for _ in range(2):
        for goal in at["b"], (4, 2), (11, 3), (12, 0):
            empty.check(navigation.find_path(at["a"], goal, profile=bird), at["a"], goal)
        grid.add_obstacle([(2, y) for y in range(4)])
        grid.add_link(at["a"], (4, 2), cost=0.5)
        grid.set_cost((3, 1), 0.1)
        navigation.prepare()
    assert navigation.find_path(at["a"], (3, 3)).outcome is Outcome.UNREACHABLE


@pytest.mark.parametrize("radius", [0.3, 0.9])
def test_it_flies_straight_over_a_wall_that_stops_a_walker(avoidance, radius):
    grid, at = draw(WALLED)
    game = Game(grid, avoidance=avoidance)
    bird = game.spawn(at["a"], goal=at["b"], profile=BIRD, radius=radius)
    walker = game.spawn((1, 3), goal=(10, 3))
    trail = game.trail(bird, 4)
    assert length_of(trail) == pytest.approx(9, abs=0.1)
    assert (bird.status, walker.status) == (navdemo.Status.ARRIVED, navdemo.Status.NO_PATH)


def test_it_rests_over_a_wall_and_cannot_be_pushed_off_the_map():
    game = Game(draw(WALLED)[0])
    bird = game.spawn((4, 1), profile=BIRD, radius=0.3)
    game.run(1)
    assert bird.position == (4.5, 1.5)
    bird.push((0, -5))
    game.run(0.1)
    assert bird.position == pytest.approx((4.5, 0.3))


@pytest.mark.parametrize("prices", [{"terrain": {"water": 2}}, {"elsewhere": math.inf}, {"keys": ["red"]}])
def test_it_can_have_neither_prices_nor_keys(prices):
    with pytest.raises(ValueError, match=f"flies.*{next(iter(prices))}"):
        Profile(flies=True, **prices)


def test_flies_is_a_flag_that_tells_profiles_apart():
    assert pickle.loads(pickle.dumps(BIRD)) == BIRD != Profile()
    assert eval(repr(BIRD)).flies
    with pytest.raises(TypeError, match="flies"):
        Profile(flies="yes")


def test_a_profile_pickled_by_the_first_release_loads():
    released = (
        b"\x80\x02cnavdemo.grid.profile\nProfile\nq\x00)\x81q\x01K\x02X\x05\x00\x00\x00waterq\x02G?\xf0\x00\x00"
        b"\x00\x00\x00\x00\x86q\x03\x85q\x04G@\x08\x00\x00\x00\x00\x00\x00\x87q\x05b."
    )
    assert {pickle.loads(released)} == {Profile(size=2, terrain={"water": 1}, elsewhere=3)}
