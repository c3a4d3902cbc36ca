"""A level whose walls look wrong says so, and one that looks right says nothing."""

import math
import re

import pytest

from navdemo import Profile, Rules
from tests.tiled.maps import box, brick, floor, group, loader, objects, picture, props, tiles

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def load(tmp_path):
    return loader(tmp_path)


def at(x, **fields):
    return box(16 * x, 0, 16, 16, **fields)


def point(x, **fields):
    return {"x": 16 * x + 8, "y": 8, "point": True} | fields


def test_no_floor_left_names_the_rule(load):
    with pytest.warns(UserWarning, match="no floor is left: 2 of 3 cells are blocked by layer 'solid'"):
        load(tiles("#.."), tiles("b4b", "solid"))
    with pytest.warns(UserWarning, match="almost no floor is left"):
        load(tiles("#" * 99 + "."))
    load(tiles("#." + " " * 99))


def test_a_misspelt_walkable_layer_is_named(load):
    with (
        pytest.warns(UserWarning, match="no floor"),
        pytest.warns(UserWarning, match="no layer is named 'raod'"),
    ):
        load(tiles("..", "road"), rules=Rules(walkable="raod"))


@pytest.mark.parametrize("entry", [point(0, name="gate"), point(0, type="guard"), at(0, name="Player Start")])
def test_a_spawn_in_a_wall_is_named(load, entry):
    with pytest.warns(UserWarning, match=r"object 1 .*inside a wall, at cell \(0, 0\)"):
        load(tiles("#.."), objects(entry))


def test_other_things_may_lie_in_walls(load):
    things = (
        point(0),
        point(0, name="torch"),
        at(0, name="painting"),
        point(1, name="player"),
        point(2, name="wall"),
    )
    assert picture(load(tiles("#.."), objects(*things))) == "#.#"


UNUSED = {
    "layer 'Fences'": ([tiles("#...."), tiles("  bb ", "Fences")], {}),
    "layer 'Walls'": ([tiles("#...."), tiles("  bb ", "Walls")], {}),
    "layer 'things'": ([tiles("#...."), objects(at(2), at(3), at(3))], {}),
    "layer 'Props'": ([tiles("#...."), objects(box(32, 16, 32, 16, gid=1), name="Props")], {}),
    "property 'x' with no value": ([tiles("#.bb.")], {"properties": props(x="")}),
    "property 'collides' with no value": ([tiles("#.bb.")], {"properties": props(collides="")}),
    "property 'collides_top'": ([tiles("#.bb.")], {"properties": props(collides_top=True)}),
    "property 'swimmable' being 0": ([tiles("#.bb.")], {"properties": props(swimmable=0)}),
    "class 'Cliff'": ([tiles("#.bb.")], {"type": "Cliff"}),
    "tiles without the property 'walkable'": ([tiles("#b..b")], {"properties": props(walkable=True)}),
    "objects named 'sofa'": (
        [floor(5, 1), objects(at(0, name="wall"), at(2, name="sofa"), at(3, name="sofa"), name="collision")],
        {},
    ),
}


@pytest.mark.parametrize("label", UNUSED)
def test_likely_markup_that_was_not_used_is_named_with_rules_that_use_it(load, label):
    layers, tile = UNUSED[label]
    with pytest.warns(UserWarning, match=f"{label} may mean walls") as caught:
        assert picture(load(*layers, tilesets=brick(**tile))) == "#...."
    rules = eval(re.search(r"try (Rules\(.*\))\.", str(caught[0].message))[1])
    assert picture(load(*layers, tilesets=brick(**tile), rules=rules)) == "#.##."


def test_an_unknown_name_among_bare_walls_and_spawns_blocks_aloud_until_it_is_decided(load):
    layers = floor(4, 1), objects(at(0), at(1, name="player"), at(2, name="ghoul"), name="obstacles")
    with pytest.warns(UserWarning, match="layer 'obstacles' holds spawns .* 'ghoul' may be either"):
        assert picture(load(*layers)) == "#.#."
    assert (
        picture(load(*layers, rules=Rules(decide=lambda thing: not (thing.is_tile or thing.name)))) == "#..."
    )


@pytest.mark.parametrize("marked", [props(walkable=True), props(walk_speed=2)])
def test_a_few_tiles_that_speak_of_walking_are_no_cause_for_doubt(load, marked):
    load(tiles("#b......"), tilesets=brick(properties=marked))


def test_one_marked_tile_does_not_excuse_a_layer_of_walls(load):
    with pytest.warns(UserWarning, match="layer 'walls' may mean walls"):
        load(floor(6, 2), tiles("#bbb  |      ", "walls"))
    assert picture(load(floor(6, 2), tiles("#bbbb |      ", "walls"))) == "#####.|......"
    load(floor(6, 2), tiles("###bb |      ", "walls"))


def test_a_layer_of_floor_is_suggested_where_nothing_is_marked(load):
    with pytest.warns(UserWarning, match=r"nothing is marked .* try Rules\(walkable=\['Walkable'\]\)"):
        load(floor(3, 1), tiles("bb ", "Walkable"))


def test_scenery_that_other_markup_covers_or_fences_off_is_no_cause_for_doubt(load):
    load(tiles("##..."), tiles("bb   ", "trees"), tiles("  bb ", "tree tops"), tiles("   bb", "flowers"))
    load(tiles("#...#.."), tiles(" bbb   ", "lake"))
    load(
        floor(4, 1), objects(at(0, name="wall"), at(1, name="player"), at(2, name="ghoul"), name="obstacles")
    )


def test_a_suggestion_keeps_the_other_arguments_and_the_levels_text_as_text(load):
    name = "'\"\\\x1b{0} fence"
    with pytest.warns(UserWarning, match="may mean walls") as caught:
        load(tiles("#.. "), tiles(" b  ", name), rules=Rules(void_blocks=False))
    assert str(caught[0].message).isprintable()
    rules = eval(re.search(r"try (Rules\(.*\))\.", str(caught[0].message))[1])
    assert rules == Rules(layers=[name], properties=["collides"], void_blocks=False)


@pytest.mark.parametrize("price", [0, -5, "ten gold"])
def test_a_price_that_is_no_walking_cost_is_ignored_aloud(load, price):
    shop = objects(at(1, name="relic", type="unique", properties=props(cost=price)))
    with pytest.warns(UserWarning, match="object 1 'relic'.*cost_property"):
        assert load(tiles("#."), shop).grid.costs.tolist() == [[1, 1]]
    load(tiles("#."), shop, rules=Rules(cost_property=None))


@pytest.mark.parametrize("marked_by", ["a tile with a shape", "a group"])
def test_the_advice_keeps_just_the_walls_that_there_were(load, marked_by):
    if marked_by == "a group":
        walls, art = tiles("b     ", "Tile Layer 1"), tiles(" b    ", "Tile Layer 1")
        layers, tile, expected = [floor(6, 1), group(walls, name="collision"), group(art)], {}, "#..##."
    else:
        tile = {"properties": props(collides=True), "objectgroup": objects(box(0, 0, 32, 16))}
        layers, expected = [tiles("b.....")], "##.##."
    layers.append(tiles("   44 ", "Fences"))
    with pytest.warns(UserWarning, match="may mean walls") as caught:
        load(*layers, tilesets=brick(**tile))
    rules = eval(re.search(r"try (Rules\(.*\))\.", str(caught[0].message))[1])
    assert picture(load(*layers, tilesets=brick(**tile), rules=rules)) == expected


def test_a_flag_called_terrain_names_none(load):
    grid = load(tiles("#b"), tilesets=brick(properties=props(terrain=True))).grid
    assert grid.is_free((24, 8), profile=Profile(terrain={"True": math.inf}))
