"""Knock-back, and the game's other moves in the same frame."""

import math

import esper
import numpy as np
import pytest

from navdemo import Status
from tests.game import DT, Game, Position, open_grid
from tests.modes import MOVERS, RATES


@MOVERS
@RATES
def test_a_push_is_spread_over_its_time_and_then_it_walks_on(mover, hz):
    game = Game(open_grid(20, 5), avoidance=mover)
    victim = game.spawn((10, 2), goal=(10, 2))
    game.run(1, 1 / hz)
    victim.push((-3, 0), duration=0.5)
    trail = game.trail(victim, 0.5, 1 / hz)
    assert trail[:-1, 0] == pytest.approx(np.linspace(10.5, 7.5, len(trail))[:-1])
    game.run(2, 1 / hz)
    assert victim.position == (10.5, 2.5)


@pytest.mark.parametrize("duration", [0, 0.3])
@pytest.mark.parametrize(
    ("traits", "x"), [({"speed": 0}, 5.9), ({"mass": math.inf}, 5.9), ({"speed": 0, "layers": 2}, 9.7)]
)
def test_walls_and_bodies_that_cannot_be_moved_stop_a_push(duration, traits, x):
    game = Game(open_grid(10, 5))
    victim = game.spawn((2, 2), speed=0, avoids=1)
    game.spawn((6, 2), **traits)
    game.step()
    victim.push((20, 0), duration=duration)
    game.run(1)
    assert victim.position == pytest.approx((x, 2.5))


def test_on_tiles_a_slow_push_puts_no_two_in_one_cell():
    game = Game(open_grid(9, 9), avoidance="tiles")
    one, other = game.spawn((3, 3), speed=3), game.spawn((3, 2), speed=3)
    one.steer((0, -1))
    other.steer((1, 0))
    game.run(5 * DT)
    one.push((1, -2), duration=0.4)
    assert all(one.cell != other.cell for _ in game.frames(1))


def test_a_body_out_of_reach_does_not_change_a_push():
    ends = []
    for statues in [], [(7.9, 7.9)]:
        esper.switch_world(f"{len(statues)} statues")
        game = Game(open_grid(20, 20))
        victim = game.spawn((4.1, 4.3))
        for point in statues:
            game.spawn(point, speed=0)
        game.step()
        victim.push((1.7, -0.9))
        ends.append(victim.position)
    assert ends[0] == ends[1]


@pytest.mark.parametrize("move", [True, False])
@pytest.mark.parametrize("is_copied", [False, True], ids=["left to navdemo", "copied by the game"])
def test_a_step_of_the_component_and_a_push_add_up(move, is_copied):
    game = Game(open_grid(12, 12), position_component=Position, move=move)
    agent = game.spawn((2, 2), place := Position(2.5, 2.5), speed=0)
    game.step()
    agent.push((0, 3))
    if is_copied:
        place.x, place.y = agent.position
    place.x += 0.1
    game.step()
    assert (place.x, place.y) == pytest.approx(agent.position) == (2.6, 5.5)


def test_a_step_adds_to_several_pushes():
    game = Game(open_grid(12, 12), position_component=Position)
    agent = game.spawn((2, 2), place := Position(2.5, 2.5), speed=0)
    game.step()
    agent.push((1, 0))
    agent.push((1, 0))
    place.y += 0.1
    game.step()
    assert (place.x, place.y) == pytest.approx((4.5, 2.6))


@pytest.mark.parametrize("step", [(0.4, 0), (0, 0.4)])
def test_a_slight_push_that_the_game_has_copied_is_not_made_twice(step):
    game = Game(open_grid(12, 12), position_component=Position)
    agent = game.spawn((2, 2), place := Position(2.5, 2.5), speed=0)
    game.step()
    agent.push((0.3, 0))
    place.x, place.y = np.add(agent.position, step)
    game.step()
    assert agent.position == pytest.approx(np.add((2.8, 2.5), step))


@pytest.mark.parametrize("is_push", [True, False], ids=["push", "teleport"])
def test_rounding_the_component_undoes_no_move(is_push):
    game = Game(open_grid(40, 5, tile_size=16), position_component=Position)
    agent = game.spawn((10, 2), place := Position(168, 40), goal=(39, 2), speed=80)
    game.run(0.52)
    place.x = start = round(place.x)
    if is_push:
        agent.push((-40, 0))
    else:
        agent.position = start - 40, 40
    game.step()
    assert place.x == pytest.approx(start - 40 + 80 * DT, abs=0.5)


def test_on_tiles_a_slight_push_in_every_frame_holds_nobody_up():
    game = Game(open_grid(5, 12), avoidance="tiles")
    agent = game.spawn((2, 1), goal=(2, 9))
    for _ in game.frames(1.95):
        agent.push((0.02, 0))
    game.run(0.1)
    assert (agent.position, agent.status) == ((2.5, 9.5), Status.ARRIVED)


@RATES
@pytest.mark.parametrize("offset", [2.3, 3])
def test_on_tiles_settling_after_a_push_does_not_turn_it(offset, hz):
    game = Game(open_grid(12, 5), avoidance="tiles")
    agent = game.spawn((2, 2))
    agent.push((offset, 0), duration=0.3)
    game.run(1, 1 / hz)
    assert (agent.cell, agent.heading) == ((2 + round(offset), 2), (1, 0))


@pytest.mark.parametrize("traits", [{"mass": 5}, {"team": 2}, {"radius": 0.9}])
def test_a_dash_stops_at_a_body_that_it_could_not_shove(traits):
    game = Game(open_grid(12, 7))
    player, boss = game.spawn((2, 3), team=1), game.spawn((6, 3), **traits)
    game.step()
    player.push((4, 0), duration=0.2)
    game.run(1)
    assert boss.position == pytest.approx((6.5, 3.5), abs=0.01)
    assert player.position[0] == pytest.approx(6.2 - boss.radius, abs=0.05)


@MOVERS
def test_it_is_moving_as_it_walks_back_from_a_beating_and_blocked_in_a_gale(mover):
    game = Game(open_grid(40, 3), avoidance=mover)
    walker = game.spawn((20, 1), goal=(39, 1), speed=1.5)
    for _ in range(5):
        walker.push((-2, 0))
        game.run(0.5)
    game.run(0.5)
    assert {walker.status for _ in game.frames(4)} == {Status.MOVING}
    for _ in game.frames(3):
        walker.push((-2 * DT, 0))
    assert walker.status == Status.BLOCKED or mover == "tiles"  # There it finishes each step all the same.


@pytest.mark.parametrize("hz", [10, 30, 60])
def test_it_walks_in_no_frame_of_a_push_and_in_the_next(hz, avoidance):
    game = Game(open_grid(12, 10), avoidance=avoidance)
    hero = game.spawn((3.0, 5.0))
    hero.steer((0, 1))
    hero.push((2, 0), duration=0.2)
    game.run(0.2, 1 / hz)
    assert hero.position == pytest.approx((5, 5))
    game.step(1 / hz)
    assert hero.position[1] > 5


@pytest.mark.parametrize("hz", [30, 60, 144])
def test_a_dash_that_clears_its_masks_as_it_begins_moves_nobody(hz):
    game = Game(open_grid(12, 10))
    hero, enemy = game.spawn((3.0, 5.0), team=0), game.spawn((4.0, 5.0), team=1)
    game.run(6 / hz, 1 / hz)
    hero.layers = hero.avoids = 0
    hero.push((3, 0), duration=0.15)
    game.run(1, 1 / hz)
    assert (hero.position, enemy.position) == (pytest.approx((6, 5)), (4, 5))


@pytest.mark.parametrize("hz", [10, 60])
def test_one_that_is_held_up_stays_blocked_through_small_knocks(hz):
    game = Game(open_grid(12, 1))
    game.spawn((6.25, 0.5), radius=0.44, team=1)
    hero = game.spawn((5.3, 0.5), goal=(11, 0), team=0)
    game.run(3, 1 / hz)
    for frame in game.frames(9, 1 / hz):
        assert hero.status == Status.BLOCKED
        if frame % (1.5 * hz) == 0:
            hero.push((-0.3, 0), duration=0.2)
