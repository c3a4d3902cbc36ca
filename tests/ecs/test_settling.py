"""Where agents come to rest when others are there, and what their status then says."""

import math

import esper
import numpy as np
import pytest

from navdemo import Status
from tests.game import Game, open_grid

with_bodies = pytest.mark.parametrize("mover", [True, "tiles"], ids=["discs", "tiles"])
with_any_mover = pytest.mark.parametrize("mover", [True, False, "tiles"], ids=["discs", "lines", "tiles"])


@with_bodies
def test_a_queue_moves_up_as_the_one_on_the_goal_is_served(mover):
    game = Game(open_grid(12, 7), avoidance=mover)
    waiting = [game.spawn((x, 3), goal=(9, 3)) for x in range(5)]
    game.run(5)
    while waiting:
        served = min(waiting, key=lambda agent: math.dist(agent.position, (9.5, 3.5)))
        assert math.dist(served.position, (9.5, 3.5)) < 0.4
        waiting.remove(served)
        esper.delete_entity(game.entity[served])
        game.run(3)
    assert sorted(game.arrived) == sorted(game.entity.values())


def test_attackers_on_tiles_take_the_four_sides_of_their_target_and_rest():
    game = Game(open_grid(14, 5, diagonals="never"), avoidance="tiles")
    game.spawn((9, 2), speed=0)
    wolves = [game.spawn((x, 2)) for x in range(4)]
    for wolf in wolves:
        wolf.go_to((9.5, 2.5), within=1)
    game.run(8)
    assert {wolf.cell for wolf in wolves} == {(8, 2), (10, 2), (9, 1), (9, 3)}
    assert not any(game.crowd.velocities.any() for _ in game.frames(2))


@with_bodies
def test_a_follower_whose_range_is_full_is_blocked_until_there_is_room(mover):
    game = Game(open_grid(9, 1), avoidance=mover)
    player, first, second = game.spawn((8, 0), speed=0), game.spawn((3, 0)), game.spawn((0, 0))
    for follower in first, second:
        follower.follow(game.entity[player], distance=1 if mover == "tiles" else 0.7)
    game.run(9)
    assert (first.status, second.status) == (Status.ARRIVED, Status.BLOCKED)
    esper.delete_entity(game.entity[first])
    game.run(2)
    assert second.status == Status.ARRIVED


@with_bodies
def test_a_follower_that_touches_its_leader_is_as_near_as_it_can_be(mover):
    game = Game(open_grid(9, 5), avoidance=mover)
    player, dog = game.spawn((6, 2), speed=0), game.spawn((0, 2))
    dog.follow(game.entity[player], distance=0)
    game.run(6)
    assert dog.status == Status.ARRIVED


@with_bodies
def test_a_companion_gives_up_its_place_to_the_one_that_it_follows(mover):
    game = Game(open_grid(9, 5, diagonals="never"), avoidance=mover)
    player, dog = game.spawn((2, 2)), game.spawn((6, 2))
    dog.follow(game.entity[player], distance=1.4)
    game.run(2)
    player.go_to(goal := dog.position)
    game.run(3)
    assert player.position == pytest.approx(goal, abs=0.05)
    assert dog.status == Status.ARRIVED


@pytest.mark.parametrize("speed", [4.5, 7])
@pytest.mark.parametrize("mover", [False, "tiles"], ids=["lines", "tiles"])
def test_a_faster_follower_that_goes_tile_by_tile_matches_its_leaders_pace(mover, speed):
    game = Game(open_grid(70, 5, diagonals="never"), avoidance=mover)
    leader, dog = game.spawn((2, 2), goal=(68, 2)), game.spawn((1, 2), speed=speed)
    dog.follow(game.entity[leader], distance=1.5)
    game.run(3)
    steps = np.diff(game.trail(dog, 10), axis=0)
    assert steps[:, 0].min() > 0
    assert not steps[:, 1].any()


def test_a_heavy_follower_wades_through_a_horde():
    game = Game(open_grid(40, 30))
    leader = game.entity[player := game.spawn((25, 15), speed=0)]
    for x, y in np.ndindex(10, 10):
        game.spawn((21.2 + 0.75 * x, 11.2 + 0.75 * y), speed=3).follow(leader, distance=1)
    game.run(6)
    (boss := game.spawn((8, 15), speed=3, radius=1.2, mass=math.inf)).follow(leader, distance=2)
    game.run(20)
    assert boss.status == Status.ARRIVED
    assert math.dist(boss.position, player.position) <= 2


@with_any_mover
def test_a_sentry_that_is_knocked_away_goes_back_and_reports_nothing_more(mover):
    game = Game(open_grid(20, 5), avoidance=mover)
    sentry = game.spawn((5, 2), goal=(6, 2))
    game.run(1)
    sentry.push((5, 0))
    game.run(0.5)
    assert sentry.status == Status.MOVING
    game.run(2)
    assert (sentry.status, sentry.position, len(game.arrived)) == (Status.ARRIVED, (6.5, 2.5), 1)


def test_one_that_the_game_walks_off_its_goal_drops_the_order(avoidance):
    game = Game(open_grid(20, 5), avoidance=avoidance)
    player = game.spawn((5, 2), goal=(6, 2))
    game.run(1)
    for frame in game.frames(0.25):
        player.position = 6.5 + (frame + 1) / 15, 2.5
    game.run(2)
    assert (player.status, player.position) == (Status.IDLE, (7.5, 2.5))


def test_one_that_is_driven_to_and_fro_is_not_moving():
    game = Game(open_grid(30, 3), avoidance=False)
    walker = game.spawn((10, 1), goal=(28, 1))
    for frame in game.frames(4):
        walker.push((-2 * (frame % 30 == 29), 0))
    assert walker.status == Status.BLOCKED


def test_two_who_enter_a_gap_abreast_do_not_stay_wedged():
    game = Game(open_grid(9, 9))
    game.grid.block([(5, y) for y in range(9) if y != 4])
    pair = [game.spawn((2.5, 4.5 + side * 0.3), goal=(8.5, 4.5 - side)) for side in (-1, 1)]
    game.run(8)
    assert [agent.status for agent in pair] == [Status.ARRIVED] * 2


@pytest.mark.parametrize("depth", [2, 3, 4])
@pytest.mark.parametrize("radius", [0.3, 0.45])
def test_two_who_enter_a_dead_end_in_the_wrong_order_change_places(depth, radius):
    game = Game(open_grid(14, 11))
    game.grid.block([(x, y) for x in range(7, 8 + depth) for y in (4, 6)] + [(7 + depth, 5)])
    first = game.spawn((6, 5), goal=(7, 5), radius=radius)
    last = game.spawn((2, 5), goal=(6 + depth, 5), radius=radius)
    game.run(14)
    assert [first.cell, last.cell] == [(7, 5), (6 + depth, 5)]
    assert not any(game.crowd.velocities.any() for _ in game.frames(3))


def test_one_who_rests_on_a_link_in_a_corner_does_not_shut_it():
    game = Game(open_grid(9, 5))
    game.grid.block([(4, y) for y in range(5)])
    game.grid.add_link((0, 0), (6, 2), cost=1)
    game.spawn((0, 0), goal=(0, 0), radius=0.4)
    traveller = game.spawn((3, 3), goal=(8, 2), radius=0.4)
    game.run(8)
    assert traveller.cell == (8, 2)


@pytest.mark.parametrize(("count", "distance"), [(2, 2), (3, 1.5), (5, 2)])
def test_a_party_on_tiles_keeps_in_file_at_its_leaders_pace(count, distance):
    game = Game(open_grid(50, 11), avoidance="tiles")
    leader = game.spawn((8, 5), goal=(48, 5), speed=3)
    party = [game.spawn((6 - place, 5), speed=6) for place in range(count)]
    for member in party:
        member.follow(game.entity[leader], distance=distance)
    game.run(2)
    velocities = [member.velocity for _ in game.frames(8) for member in party]
    assert np.allclose(velocities, (3, 0), atol=0.5)
