"""Bodies that will not move, in a door or a gap."""

import math

import numpy as np
import pytest

from navdemo import Grid, Status
from tests.game import Game, length_of, open_grid
from tests.modes import RATES


def barred_door(**options):
    walls = np.zeros((15, 24))
    walls[:, 12] = 1
    walls[7, 12] = 0
    game = Game(Grid(walls), **options)
    return game, game.spawn((12, 7), speed=0, radius=0.375)


@RATES
@pytest.mark.parametrize("count", [2, 5])
def test_those_at_a_barricade_wait_without_milling_and_go_on_when_it_falls(count, hz):
    game, barricade = barred_door()
    hero = game.spawn((16, 7), speed=0)
    ghosts = [game.spawn((4.7 + 0.8 * i, 4.7), speed=1.7) for i in range(count)]
    for ghost in ghosts:
        ghost.follow(game.entity[hero], distance=1.5)
    game.run(15, 1 / hz)
    places = np.array([[ghost.position for ghost in ghosts] for _ in game.frames(10, 1 / hz)])
    assert max(length_of(places[:, i]) for i in range(count)) < 0.2 * 1.7 * 10
    assert {ghost.status for ghost in ghosts} == {Status.BLOCKED}

    barricade.position = 20.5, 1.5
    game.run(12, 1 / hz)
    assert {ghost.status for ghost in ghosts} == {Status.ARRIVED}


@RATES
def test_the_first_at_a_barricade_can_still_leave_through_those_who_wait(hz):
    game, _ = barred_door()
    crowd = [game.spawn((9 - i // 3, 6 + i % 3), goal=(20, 7), speed=2) for i in range(9)]
    game.run(10, 1 / hz)
    first = max(crowd, key=lambda agent: agent.position[0])
    first.go_to((2.5, 7.5))
    game.run(12, 1 / hz)
    assert first.status == Status.ARRIVED


@pytest.mark.parametrize("mover", [True, "tiles"])
@pytest.mark.parametrize("hz", [10, 60])
def test_a_wanderer_gives_up_a_stop_beyond_a_barricade(mover, hz):
    game, _ = barred_door(avoidance=mover)
    rats = [game.spawn((10, 5 + i), speed=2) for i in range(4)]
    for rat in rats:
        rat.wander(distance=5, pause=0.5)
    blocked = np.array([[rat.status == Status.BLOCKED for rat in rats] for _ in game.frames(90, 1 / hz)])
    assert blocked.any()
    assert not np.lib.stride_tricks.sliding_window_view(blocked, 3 * hz, axis=0).all(axis=-1).any()


@RATES
def test_enemies_who_meet_between_two_pillars_go_round(hz):
    game = Game(open_grid(16, 12))
    game.grid.block([(7, 4), (7, 6)])
    pair = [game.spawn((x, 5), goal=(14 - x, 5), speed=1.7, team=x) for x in (4, 10)]
    game.run(12, 1 / hz)
    assert [agent.status for agent in pair] == [Status.ARRIVED] * 2


@RATES
def test_a_crate_is_not_pushed_through_those_who_cannot_make_way(hz):
    game = Game(open_grid(30, 1))
    hero = game.spawn((1, 0), speed=0)
    crate = game.spawn((3, 0), speed=0, radius=0.375)
    ghosts = [game.spawn((7 + i, 0), speed=1.7) for i in range(4)]
    for ghost in ghosts:
        ghost.follow(game.entity[hero], distance=0.7)
    for _ in game.frames(10, 1 / hz):
        crate.push((1.6 / hz, 0))
        assert min(ghost.position[0] for ghost in ghosts) - crate.position[0] > 0.45


@RATES
def test_one_that_is_shoved_shows_no_more_than_its_speed(hz):
    game = Game(open_grid(20, 9))
    victim, bystander = game.spawn((4, 4), speed=1.7), game.spawn((5.4, 4.53), speed=1.7)
    game.step()
    victim.push((2.5, 0), duration=0.3)
    assert max(math.hypot(*bystander.velocity) for _ in game.frames(1, 1 / hz)) < 1.7 * 1.001
    assert math.dist(bystander.position, (5.4, 4.53)) > 0.05


@pytest.mark.parametrize("diagonals", ["both_free", "never"])
def test_on_tiles_those_at_a_door_that_a_firm_player_fills_stand_still(diagonals):
    walls = np.zeros((9, 14))
    walls[:4, 8] = walls[5:, 8] = 1
    game = Game(Grid(walls, diagonals=diagonals), avoidance="tiles")
    game.spawn((8, 4), mass=math.inf)
    guests = [game.spawn((3, y), goal=(12, y)) for y in (3, 4, 5)]
    game.run(10)
    assert len({tuple(guest.position for guest in guests) for _ in game.frames(5)}) == 1
