"""A save of version 1 still opens, though some of its names now coincide."""

import math
from unittest import mock

import esper
import numpy as np
import pytest

import navdemo
from navdemo import Agent, Grid, Profile
from navdemo.saves import container
from tests.saves.forging import document_of, with_document
from tests.saves.village import SAMPLES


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
