"""Spellings that look alike name the same thing, in levels, in rules and in the API."""

import copy
import math
import pickle

import pytest

from navdemo import Grid, NavigationSystem, Profile, Rules
from tests.tiled.maps import box, brick, floor, objects, picture, props, tiles, write

pytestmark = pytest.mark.filterwarnings("error")

NAME = "clé dorée"
SPELLINGS = [
    " clé dorée\t",
    "clé  dorée",
    "clé\u00a0dorée\u00a0",
    "cle\u0301 dore\u0301e",
    "\ufeffclé dorée\u200b",
    "\uff43lé\u3000dorée",
]
spelled = pytest.mark.parametrize("spelling", SPELLINGS, ids=ascii)


@pytest.mark.parametrize(
    "mangle", [" {} ".format, "{}\u00a0".format, "\u200b{}".format, lambda word: word.replace("n", "\uff4e")]
)
def test_classes_and_the_names_of_properties(load, mangle):
    door = box(0, 0, 16, 16, name="gate", type=mangle("door"), properties=props(**{mangle("open"): True}))
    zone = box(16, 0, 16, 16, name="trap", **{"class": mangle("zone")})
    target = {"name": "to", "type": "object", "value": 1}
    link = box(32, 0, 16, 16, name="pad", type=mangle("link"), properties=[target])
    level = load(tiles("...#"), objects(door, zone, link))
    assert (list(level.doors), list(level.zones), list(level.links)) == (["gate"], ["trap"], ["pad"])
    assert picture(level) == "...#"
    assert level.objects[0].properties["open"] is level.objects[0].properties[mangle("open")] is True


@spelled
@pytest.mark.parametrize("is_the_level_tidy", [False, True])
def test_look_ups_find_any_spelling(load, spelling, is_the_level_tidy):
    drawn, asked = (NAME, spelling) if is_the_level_tidy else (spelling, NAME)
    things = objects(box(0, 0, 16, 16, name=drawn, type="door"), box(16, 0, 16, 16, name=drawn, type="zone"))
    loaded = load(tiles("..#"), things)
    for level in loaded, copy.deepcopy(loaded), pickle.loads(pickle.dumps(loaded)):
        assert level.point(asked) == (8, 8)
        assert asked in level.doors
        assert level.doors[asked] is level.doors.get(asked) is level.grid.obstacles[0]
        assert level.zones.pop(asked).cells == ((1, 0),)


def test_an_objects_name_loses_its_stray_spaces_and_keeps_its_look(load):
    level = load(tiles(".#"), objects(box(0, 0, 16, 16, name=" 宝箱\uff11", type="cafe\u0301 ")))
    assert (level.objects[0].name, level.objects[0].kind) == ("宝箱\uff11", "café")


@spelled
def test_two_spellings_are_one_door_with_one_key(load, spelling):
    leaves = [
        box(16, 16 * y, 16, 16, name=name, type="door", properties=props(key=name))
        for y, name in enumerate([NAME, spelling])
    ]
    (door,) = load(tiles("..#|..#"), objects(*leaves)).doors.values()
    assert (door.cells, door.key) == (((1, 0), (1, 1)), NAME)


@spelled
@pytest.mark.parametrize("argument", ["layers", "classes", "properties", "objects"])
def test_rules_match_any_spelling(load, spelling, argument):
    thing = box(0, 0, 16, 16, name=spelling, type=spelling, properties=props(**{spelling: True}))
    level = load(floor(2, 1), objects(thing, name=spelling), rules=Rules(**{argument: [NAME.upper()]}))
    assert picture(level) == "#."


@spelled
def test_a_class_finds_its_defaults_in_the_project(load, tmp_path, spelling):
    classes = [{"name": spelling, "members": props(solid=True)}]
    write(tmp_path / "game.tiled-project", {"propertyTypes": classes})
    assert picture(load(tiles("b."), tilesets=brick(type=NAME))) == "#."


@spelled
def test_a_levels_terrain_is_priced_under_any_spelling(load, spelling):
    grid = load(tiles("#b"), tilesets=brick(properties=props(terrain=spelling))).grid
    assert not grid.is_free((24, 8), profile=Profile(terrain={NAME: math.inf}))


@spelled
def test_the_api_takes_any_spelling(spelling):
    def profile(name):
        return Profile(terrain={name: 3}, speeds={name: 2}, keys=[name])

    assert profile(spelling) == profile(NAME)
    assert hash(profile(spelling)) == hash(profile(NAME))
    assert profile(NAME).terrain[spelling] == 3
    grid = Grid([[0, 0, 1, 0, 1, 0]])
    grid.add_obstacle((1, 0), key=spelling)
    grid.set_terrain((2, 0), spelling)
    grid.add_link((3, 0), (5, 0), cost=1, key=spelling)
    assert NavigationSystem(grid).find_path((0, 0), (5, 0), profile=profile(NAME)).cost == 6


def test_a_profile_refuses_two_prices_for_one_terrain_and_a_blank_key():
    assert Profile(terrain={"mud": 2, "mud ": 2}) == Profile(terrain={"mud": 2})
    with pytest.raises(ValueError, match="terrain spells 'mud' in two ways"):
        Profile(terrain={"mud": 2, "mud ": 3})
    with pytest.raises(ValueError, match="only spaces"):
        Profile(keys=["\u00a0"])
