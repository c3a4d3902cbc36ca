"""The rules that keep the core plain: one writer an array, no order among agents, and no hidden state."""

import ast
import copy
import inspect
import pickle
import re

import esper
import numpy as np
import pytest

from navdemo import Agent
from navdemo.crowd import arrays, collide, frame, step
from navdemo.crowd.workers import Workers
from navdemo.ecs.agent import handle_of
from tests.ecs.test_random_play import DTS, Play
from tests.modes import MODES, in_every_mode, with_each_mover
from tests.support import ROOT

CROWD = ROOT / "navdemo" / "crowd"
WRITERS = dict(
    re.findall(r"^    (\w+): Annotated.*  # (the game|\w+)", inspect.getsource(arrays.Agents), re.MULTILINE)
)
WRITERS |= {"nodes": "deliver", "leaps": "smooth"}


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


def test_each_array_is_written_by_its_own_stage_alone():
    found = {}
    for file in set(CROWD.rglob("*.py")) - {CROWD / "state.py"}:  # That only makes room, and clears slots.
        for name in writes(file):
            found.setdefault(name, set()).add(file.stem if file.parent == CROWD else file.parent.name)
    assert {name: found.pop(name, {"the game"}) for name in WRITERS} == {
        name: {by} for name, by in WRITERS.items()
    }
    aliases = (by for name, by in found.items() if re.match(r"(me|other|seen|agents?|leader)\b", name))
    assert set().union(*aliases) == {"tiles"}  # There one agent pushes another.


@pytest.mark.parametrize(
    ("pattern", "files"),
    [
        (r"\binbox\b", {"latch", "state"}),
        (r"\.status\b", {"report"}),
        (r'\.kind\b|"kind"', {"frame"}),
    ],
    ids=["the inbox", "a status", "an order's kind"],
)
def test_what_the_stages_may_not_read(pattern, files):
    sources = {
        file.stem: file.read_text(encoding="utf-8") for file in CROWD.rglob("*.py") if file.stem != "arrays"
    }
    assert {name for name, source in sources.items() if re.search(pattern, source)} == files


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
    resolve = collide.resolve_collisions

    def in_parts(stage):
        return lambda agents, slots, *rest: max(
            [stage(agents, part, *rest) or 0 for part in np.array_split(rng.permutation(slots), 2)]
        )

    monkeypatch.setattr(step, "predict", in_parts(step.predict))
    monkeypatch.setattr(step, "conclude", in_parts(step.conclude))
    monkeypatch.setattr(
        collide,
        "resolve_collisions",
        lambda agents, slots, *lists: resolve(agents, rng.permutation(slots), *lists),
    )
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
