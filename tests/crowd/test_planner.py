"""Planning on its own: a target goes in and a path comes out."""

import math

import pytest

from navdemo.crowd.agents.profile_data import stand_at
from navdemo.crowd.agents.records import Relation
from navdemo.crowd.planning.records import RequestState
from navdemo.crowd.planning.requests import Planned
from navdemo.paths import Outcome
from tests.crowd.bench import Bench, write

pytestmark = pytest.mark.usefixtures("fresh_world")


def planned(*rows):
    bench = Bench(*rows, avoidance=False)
    bench.game.spawn((0, 0))
    bench.plan()
    return bench, bench.agent(Planned)


def aim(bench, agent, point, **more):
    target = {"serial": agent.target.serial + 1, "relation": Relation.POINT} | more
    target |= {"world": point, "point": bench.on_ground(point)}
    write(agent, {f"target.{name}": value for name, value in target.items()})


def answer(bench):
    """The cells of the path that it has after one round."""
    state = bench.state
    (group,) = state.active
    group.listed = group.slots
    state.is_listed[group.slots] = True
    state.planner.ask()
    state.navigation.update()
    state.planner.take_answers()
    agent = bench.agent(Planned)
    nodes = state.nodes["node"][agent.path.first : agent.path.last] if agent.path.last else []
    return [bench.point(stand_at(agent.profile, node)) - (0.5 + 0.5j) for node in nodes]


def test_a_point_gets_the_cheapest_path_and_its_exact_end():
    bench, agent = planned(".#.", ".#.", "...")
    aim(bench, agent, 2.4 + 0.6j)
    assert answer(bench) == [0, 1j, 2j, 1 + 2j, 2 + 2j, 2 + 1j, 2]
    assert bench.point(agent.path.end) == pytest.approx(2.4 + 0.6j)
    assert (agent.path.cost, agent.path.target) == (6, agent.target.serial)
    assert agent.request.state == RequestState.VALID


def test_a_range_gets_a_path_to_its_rim():
    bench, agent = planned("." * 12)
    aim(bench, agent, 11.5 + 0.5j, relation=Relation.WITHIN, radius=4.2)
    assert answer(bench)[-1] == 7


def test_what_is_walled_off_gets_no_path():
    bench, agent = planned("..#.")
    aim(bench, agent, 3.5 + 0.5j)
    assert answer(bench) == []
    assert (agent.request.state, agent.path.cost) == (RequestState.FAILED, math.inf)


def test_with_closest_it_gets_as_near_as_it_can():
    bench, agent = planned("..#.")
    aim(bench, agent, 3.5 + 0.5j, closest=True)
    assert answer(bench) == [0, 1]
    assert Outcome(agent.path.outcome) is Outcome.PARTIAL


def test_a_new_target_replaces_the_path():
    bench, agent = planned("....")
    aim(bench, agent, 3.5 + 0.5j)
    answer(bench)
    serial = agent.path.serial
    aim(bench, agent, 1.5 + 0.5j)
    assert answer(bench) == [0, 1]
    assert agent.path.serial == serial + 1
