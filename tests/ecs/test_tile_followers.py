"""Followers on tiles, where they meet at doors and nooks."""

import itertools

import pytest

from navdemo import Status
from tests.game import Game
from tests.support import draw


@pytest.mark.parametrize("hz", [10, 60])
@pytest.mark.parametrize("diagonals", ["both_free", "never"])
def test_followers_of_two_leaders_do_not_fight_for_the_one_cell_in_range(diagonals, hz):
    grid, at = draw(".##..##. a##..##. .....c.d b##..... .##.....", diagonals=diagonals)
    game = Game(grid, avoidance="tiles")
    children = [game.spawn(at[mark], speed=3.5) for mark in "cd"]
    for child, mark in zip(children, "ab", strict=True):
        child.follow(game.entity[game.spawn(at[mark])], distance=1.25)
    game.run(15, 1 / hz)
    assert len({tuple(child.position for child in children) for _ in game.frames(5, 1 / hz)}) == 1
    assert {child.status for child in children} == {Status.ARRIVED, Status.BLOCKED}


@pytest.mark.parametrize("first_to_be_told", range(4))
def test_a_line_whose_last_stands_on_the_exit_that_its_first_needs_gets_out(first_to_be_told):
    grid, at = draw("..c..#...... .b.d.#x....a ..e..#......")
    grid.add_link(at["e"], at["x"], cost=1, both_ways=False)
    game = Game(grid, avoidance="tiles")
    line = [game.spawn(at[mark]) for mark in "abcde"]
    pairs = list(itertools.pairwise(line))
    for leader, follower in pairs[first_to_be_told:] + pairs[:first_to_be_told]:
        follower.follow(game.entity[leader], distance=1.25)
    game.run(20)
    assert min(each.cell[0] for each in line) > 5
