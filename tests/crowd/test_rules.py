"""The rules that keep the core plain: one writer an array, no order among agents, and no hidden state."""

import ast
import copy
import pickle
import re

import esper
import numpy as np
import pytest

from navdemo import Agent
from navdemo._kernel import records_of
from navdemo.crowd import frame
from navdemo.crowd.agents.intake import Intake
from navdemo.crowd.formations.records import Marcher
from navdemo.crowd.movers import MOVERS
from navdemo.crowd.movers.discs import conclude, look, predict
from navdemo.crowd.movers.platform import PlatformMover
from navdemo.crowd.movers.workers import Workers
from navdemo.crowd.planning.requests import Planned
from navdemo.crowd.reporting.report import Reported
from navdemo.ecs.agent import handle_of
from tests.ecs.test_random_play import DTS, Play
from tests.modes import MODES, in_every_mode, with_each_mover
from tests.support import ROOT

CROWD = ROOT / "navdemo" / "crowd"
VIEWS = Intake, Planned, Reported, Marcher, *(mover.view for mover in (*MOVERS, PlatformMover))
# An array is written by the package that declares it, but for these.
WRITERS = {
    name: {record.__module__.split(".")[2]} for view in VIEWS for name, record in records_of(view).items()
}
WRITERS |= {
    "inbox": set(),  # The game's.
    "body": {"agents", "movers"},
    "surroundings": {"movers"},
    "leap": set(),  # The grid's `plan_leap` fills it in.
    "target": {"orders", "formations"},
    "announced": {"reporting"},
    "result": {"reporting"},
    "shown": {"reporting"},
    "nodes": {"planning"},
    "segment_nodes": {"following"},
}


def named_in(node):
    """The arrays that an expression names. By convention a record's variable has its array's name."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        yield getattr(node, "attr", None)
        node = node.value
    yield getattr(node, "id", None)


def writes(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
            yield next((name for name in named_in(node.value) if name in WRITERS), ast.unparse(node))


def test_each_array_is_written_by_its_own_package_alone():
    found = {}
    for file in set(CROWD.rglob("*.py")) - {CROWD / "agents" / "population.py"}:  # That only clears slots.
        for name in writes(file):
            found.setdefault(name, set()).add(file.relative_to(CROWD))
    assert {name: {file.parts[0] for file in found.pop(name, ())} for name in WRITERS} == WRITERS
    aliases = (by for name, by in found.items() if re.match(r"(me|other|seen|agents?|leader)\b", name))
    assert {file.stem for file in set().union(*aliases)} == {"pibt"}  # There one agent pushes another.


@pytest.mark.parametrize(
    ("pattern", "packages"),
    [
        (r"\binbox\b", {"agents"}),
        (r"\.status\b", {"reporting"}),
        (r'\.kind\b|"kind"', {"agents", "orders"}),
    ],
    ids=["the inbox", "a status", "an order's kind"],
)
def test_what_only_some_packages_may_read(pattern, packages):
    readers = (file for file in CROWD.rglob("*.py") if re.search(pattern, file.read_text(encoding="utf-8")))
    assert {file.relative_to(CROWD).parts[0] for file in readers} == packages


def history(mode, seed, after_each=lambda play: None):
    """All that a game can see of some random play."""
    esper.switch_world("default")
    esper.delete_world("one test")
    esper.switch_world("one test")
    play, seen = Play(mode, seed), []
    for _ in range(25):
        play.spawn()
    for _ in range(250):
        play.act()
        after_each(play)
        esper.process(play.pick(DTS))
        crowd = play.crowd
        seen.append(
            (
                crowd.positions.tobytes(),
                crowd.velocities.tobytes(),
                crowd.statuses.tobytes(),
                crowd.arrived,
                crowd.failed,
            )
        )
    return seen


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize("seed", range(4))
def test_a_step_may_take_the_agents_in_any_order_and_in_parts(seed, fresh_world, monkeypatch):
    mode = MODES[seed]
    expected, rng = history(mode, seed), np.random.default_rng(seed)

    def in_parts(stage):
        return lambda slots, *rest: max(
            [stage(part, *rest) or 0 for part in np.array_split(rng.permutation(slots), 2)]
        )

    monkeypatch.setattr(predict, "predict", in_parts(predict.predict))
    monkeypatch.setattr(conclude, "conclude", in_parts(conclude.conclude))
    monkeypatch.setattr(look, "look", in_parts(look.look))
    assert history(mode, seed) == expected


@pytest.mark.slow
@in_every_mode
@pytest.mark.parametrize("seed", [0])
def test_reading_copying_and_writing_the_same_values_change_nothing(mode, seed, fresh_world):
    def look_at_everything(play):
        for agent in play.agents.values():
            _ = agent.path, agent.waypoints, agent.remaining, agent.goal, copy.copy(agent)
            agent.speed, agent.priority, agent.profile = agent.speed, agent.priority, agent.profile
            agent.radius, agent.position = agent.radius, agent.position
            agent.team, agent.layers, agent.turn_rate = agent.team, agent.layers, agent.turn_rate
            _ = play.crowd.near(agent.position, 3), play.crowd.cells

    assert history(mode, seed, look_at_everything) == history(mode, seed)


@pytest.mark.slow(cases=1)
@with_each_mover
@pytest.mark.parametrize("seed", range(2))
def test_the_state_is_plain_data_from_which_a_copy_goes_on_alike(mode, seed, fresh_world):
    play = Play(mode, seed)
    for _ in range(150):
        play.act()
        esper.process(1 / 60)
    for entity in list(play.agents)[:5]:
        play.order_group(entity)
    esper.process(1 / 60)
    state = handle_of(esper.get_component(Agent)[0][1]).state
    twin, before = pickle.loads(pickle.dumps(state)), state.agents.body["position"].copy()
    for _ in range(200):
        assert all(map(np.array_equal, *(frame.move(each, Workers(1), 1 / 30) for each in (twin, state))))
    assert np.array_equal(twin.agents.body["position"], state.agents.body["position"])
    assert not np.array_equal(state.agents.body["position"], before)
