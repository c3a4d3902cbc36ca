"""Each mover on its own: it is given intents once, and then nothing else runs."""

import math

import numpy as np
import pytest

from navdemo._kernel import records_of
from navdemo.crowd import movers
from navdemo.crowd.following.advance import advance
from navdemo.crowd.following.records import Follower, Trip, Walker
from navdemo.crowd.movers import MOVERS
from navdemo.crowd.movers.mover import Mover
from tests.crowd.bench import Bench, row_of
from tests.crowd.test_following import STILL
from tests.game import wall_depth

pytestmark = pytest.mark.usefixtures("fresh_world")

each_mover = pytest.mark.parametrize("mover", MOVERS, ids=lambda mover: mover.name)
HALL = ["." * 11] * 5


def crowd(avoidance, rows, *trips, **options):
    bench = Bench(*rows, avoidance=avoidance)
    for start, goal in trips:
        bench.game.spawn(start, goal=goal, **options)
    bench.plan()
    return bench


def have_arrived(bench):
    return (bench.arrays.intent["state"][bench.state.slots] == Trip.ARRIVED).all()


@each_mover
@pytest.mark.parametrize("dt", [1 / 10, 1 / 60, 1 / 240])
def test_it_walks_a_corridor_at_its_speed_and_clear_of_walls(mover, dt):
    bench = crowd(mover.avoidance, ["..#..", "..#..", "....."], ((0, 0), (4, 0)))
    trail = bench.move(3, dt)[:, 0]
    assert trail[-1] == 4.5 + 0.5j
    assert have_arrived(bench)
    assert abs(np.diff(trail)).max() == pytest.approx(4 * dt, rel=1e-3)
    assert wall_depth(bench.game.grid.blocked, np.c_[trail.real, trail.imag], 0.3) < 1e-6


@each_mover
def test_it_goes_by_the_intent_and_not_by_the_agent_s_own_speed(mover):
    bench = crowd(mover.avoidance, HALL, ((0, 2), (10, 2)))
    bench.arrays.intent["speed"][0] = 1
    bench.state.mover.take_up(*bench.state.active, bench.state.slots)
    assert bench.move(2)[-1, 0] == pytest.approx(2.5 + 2.5j)


@each_mover
def test_a_crowd_has_the_arrays_of_no_other_mover(mover):
    own = records_of(mover.view).keys()
    others = {name for each in MOVERS for name in records_of(each.view)} - own
    assert others
    assert not others & vars(crowd(mover.avoidance, HALL).arrays).keys()


def test_lines_pass_through_each_other():
    trail = crowd(False, HALL, ((0, 2), (10, 2)), ((10, 2), (0, 2))).move(3)
    assert (trail.imag == 2.5).all()
    assert abs(trail[:, 0] - trail[:, 1]).min() < 0.1


def test_discs_pass_without_touching():
    bench = crowd(True, HALL, ((0, 2), (10, 2)), ((10, 2), (0, 2)))
    trail = bench.move(3.5)
    assert abs(trail[:, 0] - trail[:, 1]).min() >= 0.6
    assert have_arrived(bench)


def test_a_disc_goes_round_one_that_cannot_be_moved():
    bench = crowd(True, HALL, ((0, 2), (10, 2)))
    bench.game.spawn((5, 2), mass=math.inf)
    bench.plan()
    trail = bench.move(4)
    assert (trail[:, 1] == 5.5 + 2.5j).all()
    assert abs(trail[:, 0] - trail[:, 1]).min() >= 0.6 - 1e-6
    assert trail[-1, 0] == 10.5 + 2.5j


def test_tiles_are_never_shared():
    bench = crowd("tiles", HALL, ((0, 2), (10, 2)), ((10, 2), (0, 2)), ((5, 0), (5, 4)), ((5, 4), (5, 0)))
    for _ in range(300):
        bench.move(1 / 60)
        assert len(set(bench.arrays.surroundings["node"][bench.state.slots])) == 4
    assert have_arrived(bench)


class Hopper(Mover):
    """The least that a mover can be: each frame puts an agent on its steer target."""

    avoidance = name = "hops"
    view = Walker

    def move(self, workers, dt):
        for group in self._population.active:
            for slot in group.slots:
                agent = row_of(self._population.rows(Follower, group), slot)
                if agent.intent.walking:
                    agent.body.position = agent.intent.steer_target
                    motion = STILL._replace(reached=agent.intent.waypoint, made_good=1.0, on_segment=True)
                    advance(agent, motion, self._population.frame, dt, 0.0)


def test_a_new_mover_needs_only_its_class_and_a_place_in_the_list(monkeypatch):
    monkeypatch.setattr(movers, "MOVERS", (*MOVERS, Hopper))
    game = Bench("..#..", "..#..", ".....", avoidance="hops").game
    agent = game.spawn((0, 0), goal=(4, 0))
    game.run(4 / 60)
    assert agent.position == (4.5, 0.5)
    assert game.arrived == [game.entity[agent]]
