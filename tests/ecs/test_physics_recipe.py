"""The guide's recipe for pymunk, run as it is printed."""

import math

import esper
import pymunk
import pytest

from navdemo import Agent, Status
from tests.support import ROOT
from tests.test_docs import FENCE, text_of


def run_recipe(link_options, avoidance):
    [code] = [
        code for _, code in FENCE.findall(text_of(ROOT / "docs" / "guide.md")) if "pymunk.Space" in code
    ]
    for printed, other in (
        ("duration=1", link_options),
        ("move=False", f"move=False, avoidance={avoidance!r}"),
    ):
        assert code.count(printed) == 1
        code = code.replace(printed, other)
    names = {"__name__": "__main__"}
    exec(code, names)
    return names


@pytest.mark.parametrize("link_options", ["duration=0", "duration=1", "duration=0.5, capacity=1"])
def test_bodies_cross_a_link_both_ways_and_end_on_their_goals(link_options, avoidance):
    game = run_recipe(link_options, avoidance)
    trips = {(0.5, 0.5): (6.5, 0.5), (0.5, 2.5): (5.5, 2.5), (5.5, 0.5): (0.5, 1.5)}
    for start, goal in trips.items():
        game["spawn"](start, goal)
    for _ in range(900):
        game["update"](1 / 60)
    npcs = sorted(esper.get_components(pymunk.Circle, Agent))[1:]
    for (_, (disc, agent)), goal in zip(npcs, trips.values(), strict=True):
        assert agent.status == Status.ARRIVED
        assert math.dist(disc.body.position, goal) < 0.3
        assert not disc.sensor
