"""Doors on walls, doors to other maps, and where links lead."""

import numpy as np
import pytest

from navdemo import NavigationSystem, Profile, Rules
from tests.tiled.maps import ORIENTATIONS, box, floor, line, objects, picture, props, surveyed, tiles

pytestmark = pytest.mark.filterwarnings("error")

HALL = tiles(".#.")


def at(x, **fields):
    return box(16 * x, 0, 16, 16, **fields)


@pytest.mark.parametrize(
    "walls",
    [
        tiles("     |     |#####|     |     "),
        tiles("     |     |bbbbb|     |     ", "Walls"),
        objects(box(0, 32, 80, 16), name="collision"),
        objects(box(0, 38, 80, 3), name="collision"),
        objects(box(0, 29, 80, 5), name="collision"),
        objects(line((0, 48), (80, 48)), name="collision"),
    ],
    ids=["tiles", "pictures", "a box", "a thin box", "a box between two rows", "a line"],
)
@pytest.mark.parametrize("door", [box(16, 32, 32, 16), box(16, 38, 32, 3)], ids=["thick", "thin"])
def test_a_door_on_an_unbroken_wall_opens_and_shuts(load, tmp_path, walls, door):
    level = load(
        floor(5, 5), walls, objects(door | {"name": "gate", "type": "door", "properties": props(key="k")})
    )
    navigation = NavigationSystem(level.grid)
    assert not navigation.reachable((0, 0), (0, 4))
    assert navigation.reachable((0, 0), (0, 4), profile=Profile(keys=["k"]))
    level.doors["gate"].enabled = False
    assert navigation.reachable((0, 0), (0, 4))
    assert not level.grid.blocked[2, 1:3].any()
    assert surveyed(tmp_path / "map.tmj").walls.counts.total() == level.grid.blocked.sum()
    opened = load(floor(5, 5), walls).grid.blocked & ~level.grid.blocked
    assert not opened[:, [0, 3, 4]].any()


@pytest.mark.parametrize("inset", [0, 3, 6, 12])
@pytest.mark.parametrize("is_upright", [False, True])
def test_a_thin_door_is_the_wall_cell_that_it_lies_in(load, inset, is_upright):
    walls = tiles(" # | # | # " if is_upright else "   |###|   ")
    door = box(16 + inset, 16, 4, 16) if is_upright else box(16, 16 + inset, 16, 4)
    level = load(floor(3, 3), walls, objects(door | {"name": "gate", "type": "door"}))
    assert level.doors["gate"].cells == ((1, 1),)
    level.doors["gate"].enabled = False
    assert NavigationSystem(level.grid).reachable((0, 0), (2, 2))


@pytest.mark.parametrize("name", [name for name in ORIENTATIONS if name not in ("isometric", "oblique")])
def test_a_door_opens_just_its_own_cell_under_any_rules(load, name):
    gids = np.pad(np.full((3, 3), 2), 1, constant_values=1)
    x, y = load(tiles(gids), **ORIENTATIONS[name]).grid.center_of((2, 1))
    door = objects({"type": "door", "x": x, "y": y, "point": True, "properties": props(open=True)})
    level = load(tiles(gids), door, rules=Rules(properties=["collides"]), **ORIENTATIONS[name])
    assert picture(level) == ".....|.#.#.|.###.|.###.|....."


@pytest.mark.parametrize(
    ("properties", "is_open"),
    [
        ({"target_map": "street"}, True),
        ({"mapName": "street"}, True),
        ({"destination": "street"}, True),
        ({"next_level": 2}, True),
        ({"file": "../street.TMX"}, True),
        ({"map": "street", "open": False}, False),
        ({"map": "street", "locked": True}, False),
        ({"map": "street", "key": "iron"}, False),
        ({"targetLevel": "", "targetRoomId": 5}, False),
        ({"level": 3}, False),
        ({"target": "lever"}, False),
        ({"map_icon": "door"}, False),
    ],
)
def test_a_door_to_another_map_starts_open_unless_it_says_otherwise(load, properties, is_open):
    things = objects(at(1, name="front", type="door", properties=props(**properties)), at(0, name="lever"))
    assert load(tiles("..#"), things).doors["front"].enabled != is_open


@pytest.mark.parametrize(
    "properties", [{"target": 2}, {"Target": "2"}, {"to": "#2"}, {"destination": "loft "}, {"targetId": 2}]
)
def test_a_link_finds_its_target_by_id_or_by_name(load, properties):
    things = objects(at(0, name="ladder", type="link", properties=props(**properties)), at(2, name="loft"))
    ladder = load(HALL, things).links["ladder"]
    assert (ladder.from_cell, ladder.to_cell) == ((0, 0), (2, 0))


def test_a_link_may_lead_to_its_namesake(load):
    ends = at(0, name="pad", type="link", properties=props(to="pad")), at(2, name="pad", type="link")
    assert load(HALL, objects(*ends)).links["pad"].to_cell == (2, 0)


@pytest.mark.parametrize(
    ("properties", "cause"),
    [
        ([], "object 1 'ladder' has no target"),
        (props(capacity=2), "has no target"),
        ([{"name": "target", "type": "object", "value": 0}], "has no target"),
        (props(target="attic"), "'attic' of object 1 'ladder' means no other objects"),
        ([{"name": "target", "type": "object", "value": 9}], "names object 9, which does not exist"),
        (props(target=9), "'9' .* means no other objects"),
        (props(target="loft"), "'loft' .* means 2 other objects"),
    ],
)
def test_a_link_that_leads_nowhere_is_reported_with_the_cause(load, properties, cause):
    ladder = at(0, name="ladder", type="link", properties=properties)
    with pytest.warns(UserWarning, match=f"a link leads nowhere: .*{cause}"):
        assert not load(HALL, objects(ladder, at(2, name="loft"), at(2, name="loft"))).links


def test_a_link_into_a_wall_is_reported(load):
    with pytest.warns(UserWarning, match=r"a link ends in a wall.*object 1 at cell \(1, 0\)"):
        load(HALL, objects(at(0, type="link", properties=props(target=2)), at(1)))


def test_a_link_to_another_map_is_left_to_the_game(load):
    stairs = at(0, type="link", properties=props(map="cellar", target="foot"))
    assert not load(HALL, objects(stairs, at(2, name="foot"))).links
