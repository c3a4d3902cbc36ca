"""Chasers that come right up to their quarry."""

import itertools
import math

import numpy as np
import pytest

from navdemo import Grid, Status
from tests.game import Game, open_grid

RATES = pytest.mark.parametrize("hz", [10, 30, 60, 144])
STARTS = np.linspace(6, 7, 5).tolist()


@RATES
@pytest.mark.parametrize("distance", [0, 0.3, 0.5, 0.62])
def test_a_follower_stops_at_its_leader_and_does_not_drive_it(distance, hz):
    game = Game(open_grid(20, 20))
    pairs = []
    for row, x in enumerate(STARTS):
        leader, follower = (game.spawn((each, 2.5 + 3 * row), speed=5) for each in (x, 2.5))
        follower.follow(game.entity[leader], distance=distance)
        pairs.append((leader.position, leader, follower))
    game.run(4, 1 / hz)
    for start, leader, follower in pairs:
        assert follower.status == Status.ARRIVED
        assert math.dist(leader.position, start) < 0.2
        assert math.dist(leader.position, follower.position) <= 0.701


def test_a_follower_that_ignores_its_leader_goes_right_onto_it():
    game = Game(open_grid(12, 6))
    leader = game.spawn((8, 2), layers=0, avoids=0)
    follower = game.spawn((2, 2))
    follower.follow(game.entity[leader], distance=0)
    game.run(4)
    assert follower.position == pytest.approx(leader.position)


@RATES
def test_going_to_an_idler_in_every_frame_does_not_drive_it_off(hz):
    game = Game(open_grid(30, 20))
    pairs = [
        [game.spawn((each, 2.5 + 3 * row), speed=5) for each in (x, 2.5)] for row, x in enumerate(STARTS)
    ]
    for _ in game.frames(5, 1 / hz):
        for idler, chaser in pairs:
            chaser.go_to(idler.position)
    for x, (idler, chaser) in zip(STARTS, pairs, strict=True):
        assert abs(idler.position[0] - x) < 0.2
        assert chaser.status == Status.ARRIVED


@pytest.mark.parametrize("least", [0, 1.5])
def test_a_follower_with_acceleration_brakes_for_its_range(avoidance, least):
    game = Game(open_grid(20, 6), avoidance=avoidance)
    leader = game.spawn((14, 2), speed=0)
    follower = game.spawn((2, 2), speed=5, acceleration=12)
    follower.follow(game.entity[leader], distance=2, min_distance=least)
    assert game.trail(follower, 5)[:, 0].max() == pytest.approx(12.5, abs=0.05)
    assert follower.status == Status.ARRIVED


@RATES
@pytest.mark.parametrize("distance", [1, 1.5])
def test_on_tiles_a_follower_keeps_a_steady_pace(distance, hz):
    game = Game(open_grid(70, 5), avoidance="tiles")
    leader = game.spawn((5, 2), goal=(69, 2), speed=3)
    follower = game.spawn((4, 2), speed=5)
    follower.follow(game.entity[leader], distance=distance)
    game.run(3, 1 / hz)
    assert np.diff(game.trail(follower, 15, 1 / hz)[:, 0]) * hz == pytest.approx(3, abs=0.1)


@RATES
def test_on_tiles_a_follower_backs_away_as_fast_as_its_leader_comes(hz):
    game = Game(open_grid(30, 1), avoidance="tiles")
    leader = game.spawn((25, 0), goal=(5, 0), speed=3)
    follower = game.spawn((24, 0), speed=4)
    follower.follow(game.entity[leader], distance=1.2)
    assert Status.BLOCKED not in {follower.status for _ in game.frames(5, 1 / hz)}
    assert leader.position[0] == pytest.approx(10.5, abs=0.4)


def test_on_tiles_followers_land_beside_a_leader_who_stands_on_an_exit():
    grid = Grid(np.tile(np.arange(13) == 6, (5, 1)))
    grid.add_link((4, 2), (9, 2), cost=1)
    game = Game(grid, avoidance="tiles")
    leader = game.spawn((9, 2))
    pets = [game.spawn((1, y)) for y in range(3)]
    for pet in pets:
        pet.follow(game.entity[leader], distance=1.5)
    for _ in game.frames(6):
        assert len({agent.cell for agent in game.entity}) == 4
    assert leader.cell == (9, 2)
    assert [(pet.status, pet.cell[0] > 6) for pet in pets] == [(Status.ARRIVED, True)] * 3


@RATES
def test_one_that_backs_off_from_a_pursuer_is_not_blocked(avoidance, hz):
    game = Game(open_grid(50, 9), avoidance=avoidance)
    player, archer = game.spawn((2, 4), speed=2), game.spawn((7, 4), speed=3)
    player.steer((1, 0))
    archer.follow(game.entity[player], distance=6, min_distance=4)
    assert Status.BLOCKED not in {archer.status for _ in game.frames(10, 1 / hz)}


@pytest.mark.parametrize(("mover", "order"), [(True, "surround"), (True, "go_to"), ("tiles", "go_to")])
def test_a_horde_does_not_carry_off_a_player_who_stands(mover, order):
    game = Game(open_grid(30, 21), avoidance=mover)
    player = game.spawn((10, 10))
    horde = [game.spawn((20 + index // 8, 6 + index % 8), speed=3) for index in range(20)]
    for _ in game.frames(15):
        for agent in horde:
            if order == "go_to":
                agent.go_to(player.position)
            else:
                agent.follow(game.entity[player], distance=0.8, surround=True)
    assert player.position == pytest.approx((10.5, 10.5), abs=0.1)


@RATES
@pytest.mark.parametrize("order", ["follow", "go_to"])
def test_a_horde_does_not_drive_a_player_along_a_corridor(order, hz):
    grid = open_grid(40, 7)
    grid.block([(x, y) for x in range(8, 40) for y in range(7) if y != 3])
    game = Game(grid)
    player = game.spawn((15, 3))
    horde = [game.spawn((2 + index // 6, index % 6), speed=3 + index % 3 / 2) for index in range(10)]
    for _ in game.frames(15, 1 / hz):
        for agent in horde:
            if order == "go_to":
                agent.go_to(player.position)
            else:
                agent.follow(game.entity[player], distance=0.8)
    assert player.position == pytest.approx((15.5, 3.5), abs=0.1)


def chain_of(game, cells):
    party = [game.spawn(cell) for cell in cells]
    for leader, follower in itertools.pairwise(party):
        follower.follow(game.entity[leader], distance=1)
    return party


@RATES
@pytest.mark.parametrize("mover", [True, "tiles"])
def test_a_chain_backs_out_of_a_corridor_before_its_hero(mover, hz):
    game = Game(open_grid(60, 1), avoidance=mover)
    hero, *_ = chain_of(game, [(50 - place, 0) for place in range(4)])
    game.run(1, 1 / hz)
    hero.steer((-1, 0))
    game.run(8, 1 / hz)
    assert hero.position[0] < 40


@RATES
@pytest.mark.parametrize("offset", [0.0, 0.1, 0.2])
def test_a_walker_gets_past_a_party_that_rests_in_a_street(offset, hz):
    grid = open_grid(30, 5)
    grid.block([(x, y) for x in range(8, 16) for y in (0, 1, 3, 4)])
    game = Game(grid)
    hero = game.spawn((13, 2))
    for x in 12.5, 11.5:
        game.spawn((x, 2.5 + offset * (x - 12))).follow(game.entity[hero], distance=1.5)
    walker = game.spawn((2, 2), goal=(27, 2))
    game.run(13, 1 / hz)
    assert walker.status == Status.ARRIVED


def test_on_tiles_a_follower_gives_its_leader_its_place_back():
    grid = open_grid(20, 9)
    grid.block([(10, y) for y in range(9) if y != 4])
    game = Game(grid, avoidance="tiles")
    hero = game.spawn((8, 4), goal=(10, 4))
    game.spawn((7, 4)).follow(game.entity[hero], distance=1)
    game.run(2)
    game.spawn((2, 4), goal=(18, 4))
    game.run(15)
    assert hero.cell == (10, 4)


@RATES
def test_on_tiles_a_chain_comes_through_an_exit_and_leaves_its_hero_on_it(hz):
    grid = Grid(np.tile(np.arange(13) == 6, (5, 1)))
    grid.add_link((4, 2), (9, 2), cost=1)
    game = Game(grid, avoidance="tiles")
    hero, *rest = chain_of(game, [(9, 2), (3, 2), (2, 2), (1, 2)])
    assert {hero.position for _ in game.frames(8, 1 / hz)} == {(9.5, 2.5)}
    assert all(agent.cell[0] > 6 for agent in rest)


def test_archers_in_a_door_are_no_cluster_to_one_with_a_shorter_reach():
    walls = np.zeros((9, 20))
    walls[:, 10] = 1
    walls[4, 10] = 0
    game = Game(Grid(walls))
    for x in range(6):
        game.spawn((8 - x, 4)).go_to((14.5, 4.5), within=4)
    zombie = game.spawn((0, 4), speed=2)
    zombie.go_to((14.5, 4.5), within=1)
    for _ in game.frames(25):
        assert zombie.status != Status.ARRIVED or math.dist(zombie.position, (14.5, 4.5)) <= 1.001
    assert zombie.status == Status.ARRIVED


def test_one_behind_a_player_who_walks_into_a_wall_stands_still():
    game = Game(open_grid(6, 7))
    game.spawn((5.7, 3.5), mass=math.inf).steer((1, 0))
    guard = game.spawn((1.5, 3.5), goal=(5.19, 3.5))
    game.run(4)
    assert np.ptp(game.trail(guard, 3), axis=0).max() < 0.01


def test_a_pet_overtakes_a_stroller_that_is_exactly_in_line():
    game = Game(open_grid(70, 9))
    game.spawn((8, 4), speed=2, goal=(69, 4))
    hero, pet = game.spawn((4, 4), goal=(68, 4)), game.spawn((2, 4), speed=5)
    pet.follow(game.entity[hero], distance=1.5)
    game.run(12)
    assert math.dist(pet.position, hero.position) < 2


@pytest.mark.parametrize("x", [10, 14.2])
@pytest.mark.parametrize("ys", [(15.0, 16.0), (15.1, 15.9)])
def test_two_who_are_paused_by_corners_of_cells_are_walked_round(x, ys):
    game = Game(open_grid(30, 30))
    for y in ys:
        game.spawn((15.0, y)).paused = True
    walker = game.spawn((float(x), 15.5), goal=(20.0, 15.5))
    game.run(8)
    assert walker.status == Status.ARRIVED


@pytest.mark.parametrize("hz", [30, 60])
@pytest.mark.parametrize("start", [(24, 18), (23, 22)])
def test_an_enemy_who_gets_ahead_does_not_herd_an_escort_about(start, hz):
    game = Game(open_grid(60, 40))
    hero, escort = game.spawn((40, 20), team=1, speed=0), game.spawn((20, 20), team=1, speed=3, radius=0.35)
    escort.follow(game.entity[hero], distance=1.5)
    enemy = game.spawn(start, team=2, speed=4.7, radius=0.35)
    enemy.follow(game.entity[escort], distance=0.75, surround=True)
    game.run(30, 1 / hz)
    assert escort.status == Status.ARRIVED


@pytest.mark.parametrize("teams", [(0, 1), (None, None)], ids=str)
@pytest.mark.parametrize("reaches", [(0.9, 0.9), (0.7, 1.0)], ids=str)
def test_a_duel_with_one_who_surrounds_stays_where_it_began(reaches, teams):
    game = Game(open_grid(60, 30))
    hero, monster = (
        game.spawn((28, 15), team=teams[0], speed=4.5),
        game.spawn((32, 15), team=teams[1], speed=3.2),
    )
    hero.follow(game.entity[monster], distance=reaches[0])
    monster.follow(game.entity[hero], distance=reaches[1], surround=True)
    game.run(1.5)
    assert math.dist(*game.trail(hero, 5)[[0, -1]]) < 0.3
    assert (hero.status, monster.status) == (Status.ARRIVED, Status.ARRIVED)


def test_an_enemy_who_surrounds_holds_a_corridor():
    game = Game(open_grid(30, 1))
    hero, monster = game.spawn((2, 0), goal=(28, 0), team=0), game.spawn((6, 0), team=1)
    monster.follow(game.entity[hero], distance=1, surround=True)
    game.run(6)
    assert (hero.status, monster.position[0] < 7) == (Status.BLOCKED, True)
