"""Following on its own: the intents that it makes of a path, and what it concludes from a motion."""

import pytest

from navdemo.crowd.following.advance import Ending, advance, ending_of
from navdemo.crowd.following.corridor import remaining_of
from navdemo.crowd.following.records import Follower, Motion, Trip
from tests.crowd.bench import Bench

pytestmark = pytest.mark.usefixtures("fresh_world")

STILL = Motion._make(kind() for kind in Motion.__annotations__.values())
ROUND_A_WALL = "....#....", "....#....", "....#....", "........."


def walker(rows=ROUND_A_WALL, goal=(8.5, 0.5), **options):
    bench = Bench(*rows, avoidance=False)
    bench.game.spawn((0, 0)).go_to(goal, **options)
    bench.plan()
    return bench, bench.agent(Follower)


def step(agent, seconds=1 / 60, **motion):
    advance(agent, STILL._replace(**motion), 1, seconds, 0.0)


def test_in_the_open_it_steers_straight_for_the_exact_goal():
    bench, agent = walker(["." * 9] * 4, (8.2, 3.1))
    assert bench.point(agent.intent.steer_target) == pytest.approx(8.2 + 3.1j)
    assert remaining_of(agent) == pytest.approx(abs(7.7 + 2.6j))
    assert (agent.intent.state, agent.intent.speed) == (Trip.WALKING, 4)


def test_each_corner_that_is_reached_gives_the_next_until_the_end():
    bench, agent = walker()
    targets = []
    while ending_of(agent) == Ending.NONE:
        targets.append(bench.point(agent.intent.steer_target))
        agent.body.position = agent.intent.steer_target
        step(agent, reached=agent.intent.waypoint)
    assert targets == [3.5 + 3.5j, 5.5 + 3.5j, 8.5 + 0.5j]
    assert ending_of(agent) == Ending.ARRIVAL
    assert not agent.intent.walking


def test_the_end_of_a_partial_path_is_a_failure():
    _, agent = walker(["....#...."] * 2, closest=True)
    step(agent, reached=agent.corridor.last)
    assert (agent.intent.state, ending_of(agent)) == (Trip.SHORT, Ending.FAILURE)


def test_one_that_has_settled_has_arrived_but_keeps_no_place():
    _, agent = walker()
    step(agent, has_settled=True)
    assert ending_of(agent) == Ending.ARRIVAL
    assert not agent.destination.keeps_place


@pytest.mark.parametrize(("place", "ending"), [(7.5 + 0.5j, Ending.ARRIVAL), (6 + 2j, Ending.NONE)])
def test_leave_to_stop_counts_only_within_range(place, ending):
    bench, agent = walker(within=1.5)
    agent.body.position = bench.on_ground(place)
    step(agent, may_stop=True)
    assert ending_of(agent) == ending


@pytest.mark.parametrize(("is_manoeuvring", "seconds"), [(False, 3), (True, 0)])
def test_time_without_headway_counts_as_stuck_unless_it_is_manoeuvring(is_manoeuvring, seconds):
    _, agent = walker()
    for _ in range(6):
        step(agent, 0.5, is_manoeuvring=is_manoeuvring)
    assert agent.intent.stuck_time == seconds


@pytest.mark.parametrize(("shove", "state"), [(0, Trip.ARRIVED), (-1, Trip.RETURNING)])
def test_one_that_was_shoved_off_its_goal_goes_back_and_has_still_arrived(shove, state):
    _, agent = walker()
    agent.body.position = agent.corridor.end
    step(agent, reached=agent.corridor.last)
    agent.body.position += shove
    step(agent, 0.4)
    assert (agent.intent.state, ending_of(agent)) == (state, Ending.ARRIVAL)


def test_a_mover_that_is_lost_has_planning_look_again():
    _, agent = walker()
    agent.visit.is_due = False
    step(agent, is_lost=True)
    assert agent.intent.lost
    assert agent.visit.is_due
