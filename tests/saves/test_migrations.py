"""A save of version 1 still opens, though some of its names now coincide."""

import dataclasses
import json
import math
from unittest import mock

import esper
import numpy as np
import pytest

import navdemo
from navdemo import Agent, Grid, Profile
from navdemo.ecs.agent import handle_of
from navdemo.saves import container
from tests.saves.forging import document_of, with_document
from tests.saves.village import SAMPLES
from tests.support import shared


def as_version_1(data, document):
    with mock.patch.object(container, "VERSION", 1):
        return with_document(data, document, keeps_exact=False)


def test_names_that_now_coincide_are_merged():
    grid = Grid(np.zeros((1, 6)))
    grid.set_terrain((1, 0), "a")
    grid.set_terrain((2, 0), "b")
    grid.add_obstacle((3, 0), key="a")
    grid.add_obstacle((4, 0), key="b")
    crowd = navdemo.install(navdemo.NavigationSystem(grid))
    for key in "ab":
        esper.create_entity(Agent((0.5, 0.5), speed=1, profile=Profile(keys=[key])))
    esper.process(1 / 60)
    document = document_of(data := crowd.save())
    document["map"]["terrain_names"] = ["mud ", "mud"]
    for obstacle, key in zip(document["map"]["obstacles"], ["cle\u0301", " "], strict=True):
        obstacle["key"] = key
    for profile, key in zip(
        [each for each in document["profiles"] if each["keys"]], ["clé ", "clé"], strict=True
    ):
        profile |= {"keys": [key, " "], "terrain": {"mud": 3.0, "mud ": math.inf}}
    esper.switch_world("restored")
    crowd = navdemo.restore(as_version_1(data, document))
    one, other = (agent.profile for _, agent in esper.get_component(Agent))
    assert one == other
    assert crowd.navigation.find_path((0, 0), (5, 0), profile=one).cost == 9
    assert not crowd.navigation.reachable((0, 0), (5, 0), profile=Profile(keys=["clé"]))
    assert crowd.save()


@pytest.mark.parametrize("key", ["map", "profiles", "formations", "agents"])
@pytest.mark.parametrize("value", [None, 3, [[]], {"a": "b"}])
def test_a_damaged_one_is_refused(key, value):
    document = document_of(data := SAMPLES[0].read_bytes())
    with pytest.raises(navdemo.SaveError, match="damaged"):
        navdemo.restore(as_version_1(data, document | {key: value}))


@dataclasses.dataclass
class Body:
    x: float
    y: float


@pytest.mark.parametrize("name", ["arena", "army", "village"])
def test_saves_that_the_release_wrote_hold_what_they_did(name):
    known = json.loads((shared("saves") / f"{name}.json").read_text())
    holds = known["holds"]
    bodies = {int(entity): esper.create_entity(Body(*point)) for entity, point in known["bodies"].items()}
    data = (shared("saves") / f"{name}.sav").read_bytes()
    crowd = navdemo.restore(data, entities=bodies, position_component=Body if bodies else None)
    grid = crowd.navigation.grid

    def plain(value):
        return json.loads(
            json.dumps(value, default=lambda each: dict(each) if hasattr(each, "keys") else sorted(each))
        )

    def check(thing, expected, apart_from=()):
        for field in expected.keys() - set(apart_from):
            assert plain(getattr(thing, field)) == (
                math.inf if expected[field] == "inf" else expected[field]
            ), field

    assert ["".join(".#"[cell] for cell in row) for row in grid.blocked.tolist()] == holds["blocked"]
    assert np.allclose([grid.center_of(cell) for cell in ((0, 0), (1, 0), (0, 1))], holds["centres"])
    assert {str((x, y)): grid.costs[y, x] for y, x in np.argwhere(grid.costs != 1).tolist()} == holds["costs"]
    for terrain, cells in holds["terrain"].items():
        assert [
            list(cell) for cell in np.ndindex(*holds["size"]) if grid.terrain_at(cell) == terrain
        ] == sorted(cells)
    for ends in holds["no_single_step"]:
        assert len(crowd.navigation.find_path(*ends).cells) != 2
    for kind in "obstacles", "links", "zones":
        for handle, expected in zip(getattr(grid, kind), holds[kind], strict=True):
            check(handle, expected)
    for entity, expected in holds["agents"].items():
        agent = esper.component_for_entity(crowd.restored[int(entity)], Agent)
        measured = {"position", "goal", "radius", "heading"} & {
            field for field in expected if expected[field]
        }
        check(agent, expected, {"order", "profile", "link", "status", *measured})
        check(agent.profile, expected["profile"])
        for field in measured:
            assert getattr(agent, field) == pytest.approx(expected[field], abs=1e-4)
        assert expected["order"] in (None, handle_of(agent).order.kind.rpartition(".")[2])
        assert plain(agent.link and (agent.link.from_cell, agent.link.to_cell)) == expected["link"]
        assert agent.status.name == expected.get("status", agent.status.name)
