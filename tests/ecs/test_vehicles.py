"""Limits on acceleration and turning, and facing a point."""

import dataclasses
import math

import esper
import numpy as np
import pytest

import navdemo
from navdemo import Status
from tests.game import DT, Game, open_grid, wall_depth
from tests.oracles import Oracle
from tests.support import draw

LIMITS = [{"acceleration": 3}, {"turn_rate": 1.5}, {"acceleration": 10, "turn_rate": 4}]


def drive(game, agent, seconds, dt=DT, meets_walls=False):
    """Run until it has stopped, holding it to its limits in every frame. Returns its trail."""
    trail, velocity, heading = [agent.position], complex(*agent.velocity), complex(*agent.heading)
    for _ in game.frames(seconds, dt):
        before, faced, velocity, heading = (
            velocity,
            heading,
            complex(*agent.velocity),
            complex(*agent.heading),
        )
        is_stopped = meets_walls and abs(velocity) < abs(before)
        assert abs(velocity - before) <= (agent.acceleration or math.inf) * dt or is_stopped
        assert abs(np.angle(heading / faced)) <= (agent.turn_rate or math.inf) * dt
        assert velocity == pytest.approx(heading * abs(velocity), abs=1e-5 * agent.speed)
        assert abs(velocity) <= agent.speed * (1 + 1e-6)
        trail.append(agent.position)
        if agent.status in (Status.ARRIVED, Status.IDLE) and not velocity:
            break
    return np.array(trail)


@pytest.mark.slow(cases=4)
@pytest.mark.parametrize("dt", [DT, 1 / 144, 0.1])
@pytest.mark.parametrize("tile", [1, 32])
def test_it_speeds_up_and_brakes_to_end_on_its_goal(avoidance, tile, dt):
    game = Game(open_grid(30, 5, tile_size=tile), avoidance=avoidance)
    agent = game.spawn((1, 2), goal=(21, 2), speed=4 * tile, acceleration=2 * tile)
    trail = drive(game, agent, 20, dt)
    assert agent.position == agent.goal
    assert np.diff(trail[:, 0]).min() >= 0
    assert 20 / 4 + 4 / 2 - dt <= len(trail) * dt < 7.6


@pytest.mark.slow(cases=2)
@pytest.mark.parametrize("limits", LIMITS, ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_new_orders_at_speed_keep_to_its_limits(avoidance, limits, seed):
    game, random = Game(open_grid(80, 80), avoidance=avoidance), np.random.default_rng(seed)
    agent = game.spawn((40, 40), **limits)
    for seconds in random.uniform(0.1, 3, 8):
        agent.go_to(np.add(agent.position, random.normal(0, random.choice([0.2, 5]), 2)))
        drive(game, agent, seconds)
    drive(game, agent, 20)
    assert agent.position == agent.goal


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize("limits", LIMITS, ids=str)
@pytest.mark.parametrize("rule", ["both_free", "one_free", "always", "never"])
def test_it_finds_its_way_among_walls_and_over_links(avoidance, rule, limits):
    random = np.random.default_rng(len(rule))
    grid = navdemo.Grid(random.random((20, 20)) < 0.25, diagonals=rule)
    cells = random.permutation(np.argwhere(~grid.blocked))[:, ::-1].tolist()
    grid.add_link(*cells[-2:], cost=1)
    game, oracle = Game(grid, avoidance=avoidance), Oracle.of(grid, diagonals=rule)
    agent = game.spawn(cells[-1], **limits)
    goals = [cell for cell in cells[-2::-1] if oracle.cost_between(tuple(cells[-1]), tuple(cell)) < math.inf]
    for goal in goals[:5]:
        agent.go_to(grid.center_of(goal))
        trail = drive(game, agent, 90, meets_walls=True)
        assert agent.position == agent.goal
        assert rule == "always" or wall_depth(grid.blocked, trail, 0.3) < 1e-6
        if rule == "never" and not avoidance:  # It keeps to the lines between centres.
            assert np.abs(trail % 1 - 0.5).min(axis=1).max() < 1e-3


def test_it_turns_on_the_spot_before_it_goes_back_and_is_not_blocked_meanwhile():
    game = Game(open_grid(20, 9))
    agent = game.spawn((15, 4), goal=(2, 4), turn_rate=0.5)
    drive(game, agent, 3)
    assert (agent.position, agent.status) == ((15.5, 4.5), Status.MOVING)
    assert np.abs(drive(game, agent, 20)[:, 1] - 4.5).max() < 1


def test_told_to_stop_it_rolls_to_a_halt(avoidance):
    game = Game(open_grid(30, 3), avoidance=avoidance)
    agent = game.spawn((1, 1), goal=(28, 1), acceleration=4)
    game.run(2)
    agent.stop()
    assert np.ptp(drive(game, agent, 3)[:, 0]) == pytest.approx(4**2 / (2 * 4), abs=0.05)
    assert agent.velocity == (0, 0)


@pytest.mark.parametrize("limits", LIMITS, ids=str)
def test_under_the_games_physics_its_velocity_keeps_to_its_limits(limits):
    body = dataclasses.make_dataclass("Body", ["x", "y"])(5.5, 5.5)
    game = Game(open_grid(20, 20), move=False, position_component=type(body))
    agent = game.spawn((5, 5), body, goal=(3, 14), **limits)
    for _ in range(600):
        drive(game, agent, DT)
        body.x, body.y = body.x + agent.velocity[0] * DT, body.y + agent.velocity[1] * DT
    assert agent.status == Status.ARRIVED
    assert math.dist((body.x, body.y), (3.5, 14.5)) <= 0.1


@pytest.mark.parametrize("speed", [0, 4])
def test_face_turns_one_that_stands_at_its_own_rate(avoidance, speed):
    game = Game(open_grid(9, 9), avoidance=avoidance)
    quick, slow = game.spawn((1, 1), speed=speed), game.spawn((5, 5), speed=speed, turn_rate=1)
    game.run(2)
    quick.face((1.5, 9))
    slow.face((0, 5.5))
    game.step()
    assert (quick.heading, quick.facing) == (pytest.approx((0, 1)), 1)
    game.run(1 - DT)
    assert slow.heading[0] == pytest.approx(math.cos(1), abs=0.01)
    game.run(2.5)
    assert (slow.heading, slow.facing, slow.position) == (pytest.approx((-1, 0)), 2, (5.5, 5.5))


def test_face_leaves_an_order_alone():
    game = Game(draw("........")[0])
    agent = game.spawn((0, 0), goal=(7, 0))
    game.run(0.5)
    agent.face((0, 0))
    game.run(2)
    assert agent.heading == pytest.approx((1, 0))
    agent.face((0, 0.5))
    game.run(1)
    assert (agent.heading, agent.status, agent.order) == (pytest.approx((-1, 0)), Status.ARRIVED, "go_to")
    assert game.arrived == [entity for entity, _ in esper.get_component(navdemo.Agent)]


def test_scraping_a_corner_costs_it_as_much_time_at_any_frame_rate():
    times = []
    for hz in 30, 60, 240:
        esper.switch_world(f"at {hz} Hz")
        game = Game(open_grid(8, 10, diagonals="never"))
        game.grid.block([(1, 7)])
        cart = game.spawn((0, 9), goal=(2, 6), speed=2, acceleration=8, turn_rate=2)
        times.append(next(frame for frame in game.frames(9, 1 / hz) if cart.status == Status.ARRIVED) / hz)
    assert max(times) < 1.1 * min(times)


@pytest.mark.parametrize("hz", [30, 144])
@pytest.mark.parametrize("limits", [{"acceleration": 12}, {"acceleration": 60, "turn_rate": 4}], ids=str)
def test_steered_at_a_slant_to_a_wall_it_slides_as_fast_as_a_walker(limits, hz, avoidance):
    game = Game(open_grid(20, 60), avoidance=avoidance)
    hero = game.spawn((19.0, 2.0), speed=5, **limits)
    hero.steer((1, 1))
    game.run(2, 1 / hz)
    trail = game.trail(hero, 1, 1 / hz)
    assert (*(trail[-1] - trail[0]), *hero.velocity) == pytest.approx((0, 5 / math.sqrt(2)) * 2, abs=0.05)


def test_a_charge_loses_its_speed_on_an_enemy():
    game = Game(open_grid(30, 20))
    game.spawn((15.0, 10.0), radius=0.35, team=0)
    boss = game.spawn((3.0, 10.1), speed=10, radius=0.8, acceleration=12, turn_rate=3, team=1)
    boss.steer((1, 0))
    game.run(1.7)
    assert boss.position[0] == pytest.approx(15 - 1.15, abs=0.05)
    assert math.hypot(*boss.velocity) < 1


@pytest.mark.parametrize("hz", [10, 60])
def test_a_far_shape_does_not_change_how_a_steered_vehicle_turns(hz):
    trails = []
    for has_shape in False, True:
        esper.switch_world(str(has_shape))
        game = Game(open_grid(40, 40))
        if has_shape:
            game.grid.add_shape([(0.1, 0.1), (0.3, 0.1), (0.3, 0.3)])
        boss = game.spawn((5, 20), speed=6, turn_rate=1.5)
        game.run(0.5, 1 / hz)
        boss.steer((0.94, 0.34))
        trails.append(game.trail(boss, 2, 1 / hz))
    assert trails[1] == pytest.approx(trails[0])


@pytest.mark.parametrize("hz", [10, 30, 60])
def test_an_idler_in_the_way_takes_no_speed_from_a_charge(hz):
    game = Game(open_grid(80, 30))
    boss = game.spawn((6.25, 15.0), speed=9.4, radius=0.8, mass=math.inf, acceleration=12.5)
    game.spawn((16.25, 15.2), speed=2.5, radius=0.375)
    boss.steer((1, 0))
    speeds = [math.hypot(*boss.velocity) for _ in game.frames(3, 1 / hz)]
    assert np.diff(speeds).min() > -12.5 / hz * 1.01
