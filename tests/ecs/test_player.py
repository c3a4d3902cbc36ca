"""`steer`, `walk`, and the other things that a game does to its player."""

import math

import esper
import numpy as np
import pytest

import navdemo
from navdemo import Grid, Status
from tests.game import DT, Game, Position, count_reversals, length_of, open_grid, wall_depth
from tests.modes import MOVERS, RATES


def door_grid():
    blocked = np.zeros((9, 12), bool)
    blocked[:, 6] = True
    blocked[4, 6] = False
    return Grid(blocked)


@pytest.mark.parametrize(
    ("direction", "velocity"), [((1, 0), (4, 0)), ((0, -0.5), (0, -2)), ((3, 4), (2.4, 3.2))]
)
def test_steering_answers_in_the_same_frame(avoidance, direction, velocity):
    game = Game(open_grid(20, 20), avoidance=avoidance)
    player = game.spawn((10, 10))
    game.run(1)
    for sign in 1, -1:
        before = player.position
        player.steer(np.multiply(direction, sign))
        game.step()
        assert np.subtract(player.position, before) / DT == pytest.approx(
            np.multiply(velocity, sign), abs=1e-5
        )
        assert player.velocity == pytest.approx(np.multiply(velocity, sign), abs=1e-5)
        assert (player.status, player.order, player.goal, player.path) == (Status.MOVING, "steer", None, None)
        assert (player.remaining, len(player.waypoints)) == (math.inf, 0)
    player.steer((0, 0))
    assert length_of(game.trail(player, 0.5)) == 0
    assert (player.status, game.arrived, game.failed) == (Status.IDLE, [], [])


@RATES
@pytest.mark.parametrize("degrees", [0, 3, 20, 45, 62, 85])
def test_it_slides_along_a_wall_at_any_angle(avoidance, degrees, hz):
    game = Game(open_grid(4, 40), avoidance=avoidance)
    player = game.spawn((3.7, 2.5))
    angle = math.radians(degrees)
    player.steer((math.cos(angle), math.sin(angle)))
    trail = game.trail(player, 3, 1 / hz)
    assert trail[-1] == pytest.approx((3.7, 2.5 + 12 * math.sin(angle)), abs=0.05 if degrees > 5 else 0.7)
    assert count_reversals(trail) == 0
    assert degrees or player.status == Status.BLOCKED


@RATES
@pytest.mark.parametrize("off", [-0.6, -0.45, -0.25, 0.3, 0.5, 0.6])
@pytest.mark.parametrize("radius", [0.3, 0.45])
def test_it_slips_through_a_door_that_it_is_a_little_off(avoidance, off, radius, hz):
    game = Game(grid := door_grid(), avoidance=avoidance)
    player = game.spawn((3.5, 4.5 + off * (0.7 if radius > 0.3 else 1)), radius=radius)
    player.steer((1, 0))
    trail = game.trail(player, 1.5, 1 / hz)
    assert trail[-1, 0] > 8.9
    assert count_reversals(trail) == 0
    assert wall_depth(grid.blocked, trail, radius) < 1e-5


@MOVERS
def test_steering_at_a_wall_turns_it_to_that(mover):
    game = Game(Grid([[0, 0, 0], [1, 1, 1]]), avoidance=mover)
    hero = game.spawn((0, 0))
    for direction in (1, 0), (0, 1), (0, 0):
        hero.steer(direction)
        game.run(0.4)
    assert hero.heading == (0, 1)


@MOVERS
def test_steering_into_a_wall_from_the_start_leaves_it_where_it_is(mover):
    game = Game(open_grid(1, 1), avoidance=mover)
    player = game.spawn((0, 0), radius=0.5)
    for direction in (1, 0), (0, 0):
        player.steer(direction)
        game.run(0.2)
        assert player.position == pytest.approx((0.5, 0.5))


def test_a_door_far_off_or_too_narrow_does_not_draw_it(avoidance):
    game = Game(door_grid(), avoidance=avoidance)
    far, wide = game.spawn((3.5, 7.5)), game.spawn((3.5, 4.3), radius=0.6)
    for player in far, wide:
        player.steer((1, 0))
    game.run(3)
    assert far.position == pytest.approx((5.7, 7.5))
    assert length_of(game.trail(wide, 1)) < 1e-3


@RATES
@pytest.mark.parametrize("traits", [{"speed": 0}, {"mass": math.inf}, {"team": 2}], ids=str)
def test_bodies_that_will_not_make_way_stop_it_without_shaking(traits, hz):
    game = Game(open_grid(12, 9))
    bodies = [game.spawn((6.5, y), **traits) for y in (4.1, 4.9)]
    player = game.spawn((3.5, 4.45), team=1)
    player.steer((1, 0))
    assert count_reversals(game.trail(player, 3, 1 / hz)) == 0
    assert length_of(game.trail(player, 1, 1 / hz)) < 1e-3
    assert 5.9 < player.position[0] < 6.2
    assert player.status == Status.BLOCKED
    assert [body.position for body in bodies] == [(6.5, 4.1), (6.5, 4.9)]


@pytest.mark.parametrize("mover", [True, "tiles"])
def test_idlers_make_way_for_it(mover):
    game = Game(open_grid(20, 9), avoidance=mover)
    for x in 5, 7, 9:
        game.spawn((x, 4))
    player = game.spawn((1, 4))
    player.steer((1, 0))
    game.run(4)
    assert player.position[0] > 13
    assert abs(player.position[1] - 4.5) < 0.6


@RATES
@pytest.mark.parametrize(
    ("mover", "diagonals"), [("tiles", "both_free"), ("tiles", "never"), (False, "never")]
)
def test_on_tiles_a_held_key_walks_on_and_a_tap_is_one_step(mover, diagonals, hz):
    game = Game(open_grid(80, 3, diagonals=diagonals), avoidance=mover)
    player = game.spawn((0, 1), speed=7)
    player.steer((1, 0))
    steps = np.diff(game.trail(player, 10, 1 / hz), axis=0)
    assert steps == pytest.approx(np.tile((7 / hz, 0), (10 * hz, 1)), abs=1e-5)
    game.run(4, 1 / hz)
    assert (player.position, player.status) == ((79.5, 1.5), Status.BLOCKED)
    player.steer((-1, 0))
    game.step(1 / hz)
    player.steer((0, 0))
    game.run(1, 1 / hz)
    assert player.position == (78.5, 1.5)
    player.steer((-1, 1))
    game.run(1, 1 / hz)
    assert player.position[1] == 2.5
    assert player.position[0] < 73


def test_it_steers_the_game_s_own_physics():
    game = Game(door_grid(), move=False, position_component=Position)
    player = game.spawn((3.5, 4.9), body := Position(3.5, 4.9))
    for _ in game.frames(2):
        player.steer((1, 0))
        body.x += player.velocity[0] * DT
        body.y += player.velocity[1] * DT
    assert body.x > 10


def test_a_vehicle_gathers_speed_and_turns_under_steering(avoidance):
    game = Game(open_grid(40, 40), avoidance=avoidance)
    player = game.spawn((5, 5), acceleration=8)
    player.steer((1, 0))
    game.run(0.25)
    assert player.velocity == pytest.approx((2, 0), abs=0.1)
    player.steer((0, 1))
    game.run(2)
    assert player.velocity == pytest.approx((0, 4), abs=0.05)


RAIL = [(1.5, 1.5), (7.5, 1.5), (7.5, 5.5), (2.5, 5.5)]


def off_rail(point):
    x, y = point
    return min(abs(y - 1.5), abs(x - 7.5), abs(y - 5.5))


@MOVERS
@RATES
def test_a_walk_keeps_to_its_lines_and_reports_once(mover, hz):
    game = Game(open_grid(10, 8), avoidance=mover)
    walker = game.spawn(RAIL[0], speed=3)
    walker.walk(RAIL)
    times = []
    for frame in game.frames(7, 1 / hz):
        walker.walk(RAIL)
        assert off_rail(walker.position) < 1e-6
        times += [(frame + 1) / hz] * len(game.crowd.arrived)
    assert times == [pytest.approx(5, abs=2.5 / hz)]
    assert (walker.position, walker.status, walker.order) == (RAIL[-1], Status.ARRIVED, "walk")


@MOVERS
def test_a_loop_never_reports(mover):
    game = Game(open_grid(10, 8), avoidance=mover)
    walker = game.spawn((1, 1))
    walker.walk([(1.5, 1.5), (7.5, 1.5)], loop=True)
    assert length_of(game.trail(walker, 9)) == pytest.approx(36, abs=0.5)
    assert not game.arrived


@pytest.mark.parametrize("mover", [True, "tiles"])
def test_others_make_way_for_a_walk(mover):
    game = Game(open_grid(10, 8), avoidance=mover)
    for cell in (4, 1), (7, 1), (7, 3), (2, 5):
        game.spawn(cell, goal=cell)
    game.spawn((7, 5), goal=(1, 1))
    walker = game.spawn(RAIL[0], speed=3)
    walker.walk(RAIL)
    assert max(map(off_rail, game.trail(walker, 9))) < 1e-5
    assert game.arrived.count(game.entity[walker]) == 1


@MOVERS
@pytest.mark.parametrize("what", ["door", "statue"])
def test_a_walk_waits_for_what_does_not(mover, what):
    game = Game(open_grid(10, 8), avoidance=mover)
    is_door = what == "door" or not mover
    barrier = game.grid.add_obstacle((5, 1)) if is_door else game.spawn((5.5, 1.6), speed=0)
    walker = game.spawn(RAIL[0])
    walker.walk(RAIL)
    assert max(map(off_rail, game.trail(walker, 4))) < 1e-5
    assert walker.status == Status.BLOCKED
    assert 4.4 < walker.position[0] < 5
    barrier.remove() if is_door else esper.delete_entity(game.entity[barrier])
    game.run(4)
    assert walker.position == RAIL[-1]


@MOVERS
def test_a_pause_keeps_the_order_and_the_place_in_it(mover):
    game = Game(open_grid(10, 8), avoidance=mover)
    guard = game.spawn(RAIL[0])
    guard.patrol(RAIL)
    game.run(2)
    guard.paused = True
    assert (guard.status, guard.velocity, guard.order) == (Status.PAUSED, (0, 0), "patrol")
    guard.face((0, guard.position[1]))
    assert length_of(game.trail(guard, 3)) == 0
    assert (game.crowd.statuses.tolist(), guard.heading) == ([Status.PAUSED], pytest.approx((-1, 0)))
    guard.paused = False
    game.step()
    assert (guard.status, guard.goal) == (Status.MOVING, RAIL[2])


@MOVERS
@RATES
def test_a_patrol_rests_at_each_stop(mover, hz):
    game = Game(open_grid(10, 3), avoidance=mover)
    guard = game.spawn((1, 1), speed=3.7)
    guard.patrol([(7.5, 1.5), (1.5, 1.5)], pause=0.75)
    frames = [(frame, guard.status, bool(game.crowd.arrived)) for frame in game.frames(26, 1 / hz)]
    times = [(frame + 1) / hz for frame, _, has_arrived in frames if has_arrived]
    assert times == pytest.approx(6 / 3.7 + np.arange(11) * (6 / 3.7 + 0.75), abs=2 / hz)
    assert sum(status == Status.ARRIVED for _, status, _ in frames) / hz == pytest.approx(8.2, abs=1.2)


def test_a_pause_holds_a_rest():
    game = Game(open_grid(10, 3))
    guard = game.spawn((1, 1))
    guard.patrol([(1.5, 1.5), (7.5, 1.5)], pause=2)
    game.run(1)
    guard.paused = True
    game.run(5)
    guard.paused = False
    assert length_of(game.trail(guard, 0.9)) == 0
    assert length_of(game.trail(guard, 0.3)) > 0


def test_strollers_rest_for_one_to_three_seconds():
    game = Game(open_grid(12, 12))
    stroller = game.spawn((6, 6))
    stroller.wander(distance=4)
    is_resting = np.array([0, *(stroller.status == Status.ARRIVED for _ in game.frames(90)), 0])
    rests = np.diff(np.flatnonzero(np.diff(is_resting)))[::2][:-1] * DT
    assert 0.95 < rests.min() < 1.4 < 2.6 < rests.max() < 3.05


@MOVERS
def test_it_looks_at_an_entity_or_a_point_whichever_way_it_walks(mover):
    game = Game(open_grid(12, 12), avoidance=mover)
    archer, foe = game.spawn((1, 1), goal=(10, 1)), game.spawn((5, 9), speed=0)
    archer.look_at = game.entity[foe]
    for _ in game.frames(3):
        offset = np.subtract(foe.position, archer.position)
        assert archer.heading == pytest.approx(offset / math.hypot(*offset), abs=1e-5)
        assert archer.facing == 1
    assert archer.position == (10.5, 1.5)
    heading = archer.heading
    esper.delete_entity(game.entity[foe])
    game.run(1)
    assert (archer.look_at, archer.heading) == (None, pytest.approx(heading))
    archer.look_at = (20, 1.5)
    game.step()
    assert (archer.look_at, archer.heading, archer.facing) == ((20, 1.5), (1, 0), 0)


def test_a_look_turns_at_its_turn_rate_while_it_walks_on():
    game = Game(open_grid(12, 12))
    tank = game.spawn((1, 1), goal=(10, 1), turn_rate=1)
    tank.look_at = (1.5, 1000)
    game.run(1)
    assert tank.heading == pytest.approx((math.cos(1), math.sin(1)), abs=0.01)
    assert tank.position == pytest.approx((5.5, 1.5), abs=0.1)


@MOVERS
def test_one_that_the_game_moves_shows_that_movement_but_not_a_push(mover):
    game = Game(open_grid(12, 12), avoidance=mover, position_component=Position)
    player = game.spawn((1.5, 1.5), body := Position(1.5, 1.5), speed=0)
    for _ in game.frames(1):
        body.y += 3 * DT
    assert (player.velocity, player.heading, player.facing) == (pytest.approx((0, 3)), (0, 1), 1)
    game.run(0.1)
    player.push((1, 0))
    game.step()
    assert (player.velocity, player.heading, body.x) == ((0, 0), (0, 1), pytest.approx(2.5))


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda agent: agent.steer((math.nan, 0)), "direction"),
        (lambda agent: agent.walk([]), "points"),
        (lambda agent: agent.patrol([(1, 1)], pause=(2, 1)), "pause"),
        (lambda agent: agent.wander(distance=2, pause=-1), "pause"),
        (lambda agent: agent.follow(9, distance=1, min_distance=2), "min_distance"),
        (lambda agent: agent.push((1, 0), duration=-1), "duration"),
        (lambda agent: agent.sees("player"), "target"),
        (lambda agent: agent.sees((1, 1), angle=-1), "angle"),
        (lambda agent: setattr(agent, "look_at", 1.5), "look_at"),
        (lambda agent: setattr(agent, "paused", "yes"), "paused"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(call, name):
    agent = navdemo.Agent((0, 0), speed=1, goal=(3, 3))
    with pytest.raises((TypeError, ValueError), match=name):
        call(agent)
    assert (agent.order, agent.goal, agent.status, agent.look_at) == ("go_to", (3, 3), Status.WAITING, None)


@MOVERS
@pytest.mark.parametrize("diagonals", ["both_free", "never"])
def test_a_walk_goes_on_from_where_it_is_knocked_to(mover, diagonals):
    game = Game(open_grid(20, 12, diagonals=diagonals), avoidance=mover)
    walker = game.spawn((2, 5))
    walker.walk([(15.5, 5.5)])
    game.run(0.5)
    walker.push((0, 2))
    game.run(6)
    assert walker.position == (15.5, 5.5)


@RATES
@pytest.mark.parametrize("degrees", [30, 90, 135, -90])
@pytest.mark.parametrize("lead", [0, 0.2, -0.5])
def test_where_rails_cross_one_waits_for_the_other(degrees, lead, hz):
    game = Game(open_grid(20, 20))
    way = np.array([math.cos(math.radians(degrees)), math.sin(math.radians(degrees))])
    one, other = game.spawn((4.0, 10.0)), game.spawn(tuple(10 - (6 + lead) * way))
    one.walk([(16, 10)])
    other.walk([10 + 6 * way])
    game.run(6, 1 / hz)
    assert len(game.arrived) == 2


@MOVERS
@RATES
def test_a_walk_is_not_blocked_at_a_corner_that_a_frame_ends_on(mover, hz):
    game = Game(open_grid(12, 12), avoidance=mover)
    agent = game.spawn((1, 1), speed=5)
    agent.walk([(1.5, 1.5), (6.5, 1.5), (6.5, 9.5)])
    assert {agent.status for _ in game.frames(3, 1 / hz)} == {Status.MOVING, Status.ARRIVED}


@RATES
def test_with_acceleration_it_reverses_on_its_line(avoidance, hz):
    game = Game(open_grid(20, 9), avoidance=avoidance)
    agent = game.spawn((8, 4), speed=5, acceleration=12)
    for way in 1, -1, 1:
        agent.steer((way, 0))
        assert game.trail(agent, 1, 1 / hz)[:, 1] == pytest.approx(4.5)
        assert agent.velocity == pytest.approx((5 * way, 0), abs=0.01)
