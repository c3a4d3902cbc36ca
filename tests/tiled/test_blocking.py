"""What blocks, and what else markup puts in the grid."""

import math

import numpy as np
import pytest

import navdemo
from navdemo import Rules
from tests.tiled.maps import FLIPS, WALL, box, floor, group, objects, picture, props, tiles, tileset


def brick(**properties):
    return [tileset({"id": 2, "properties": props(**properties)})]


def test_a_wall_tile_blocks_in_all_eight_flips(load):
    assert picture(load(tiles([[1, *(WALL | flip for flip in FLIPS), WALL | 1 << 28]]))) == "." + "#" * 9


@pytest.mark.parametrize("name", ["collides", "Collide", "ge_collide", "COLLISION", "solid", "Blocked"])
@pytest.mark.parametrize("value", [True, "true", "True", 1])
def test_the_usual_properties_block_tiles_objects_and_layers(load, name, value):
    marked = props(**{name: value})
    layers = tiles("b...."), objects(box(16, 0, 16, 16, properties=marked)), tiles("  .  ", properties=marked)
    level = load(
        *layers, group(objects(box(48, 0, 16, 16)), properties=marked), tilesets=brick(**{name: value})
    )
    assert picture(level) == "####."


@pytest.mark.parametrize("value", [False, "false", "False", "0", 0, ""])
@pytest.mark.filterwarnings("ignore:.*may mean walls")
def test_collides_false_does_not_block(load, value):
    assert picture(load(tiles("b#"), tilesets=brick(collides=value))) == ".#"


def test_a_hidden_collision_layer_blocks(load):
    assert picture(load(tiles("..."), tiles(" b ", "Collision", visible=False))) == ".#."


@pytest.mark.parametrize(
    "name", ["Collisions", "water_blocking", "ObjectsOnCollide", "solid2", "map boundaries"]
)
def test_a_layer_blocks_by_a_whole_word_in_its_name_class_or_group(load, name):
    layers = (
        tiles("b   ", name),
        tiles(" b  ", **{"class": name}),
        group(objects(box(32, 0, 16, 16)), name=name),
    )
    assert picture(load(tiles("...."), *layers)) == "###."


@pytest.mark.parametrize(
    "name", ["water_nonblocking", "No Collision", "not-solid", "NonBlocking", "consolidated"]
)
def test_negations_and_parts_of_words_do_not_block(load, name):
    assert picture(load(tiles("#."), tiles(" b", name))) == "#."


@pytest.mark.filterwarnings("ignore:.*may mean walls")
def test_a_layer_named_walls_blocks_only_if_nothing_else_matched(load):
    assert picture(load(tiles("..."), tiles("b  ", "Walls"))) == "#.."
    assert picture(load(tiles("..#"), tiles("b  ", "Walls"))) == "..#"


def test_empty_cells_block_unless_asked_or_no_floor_would_be_left(load):
    assert picture(load(tiles(". #"))) == ".##"
    assert picture(load(tiles(". #"), rules=Rules(void_blocks=False))) == "..#"
    assert picture(load(tiles("  #"))) == "..#"


@pytest.mark.filterwarnings("ignore:.*may mean walls")
def test_naming_markup_replaces_the_automatic_rules(load):
    shaped = {"id": 3, "objectgroup": {"objects": [box(0, 0, 16, 16)]}}
    art = [tileset({"id": 2, "class": "Tree", "properties": props(c="")}, shaped)]
    layers = tiles("#b4..."), tiles("   .  ", "collision"), tiles("    . ", "Cliffs")
    for rules, expected in [
        (Rules(), "#.##.."),
        (Rules(layers=["cliffs"]), "....#."),
        (Rules(properties=["C"]), ".#...."),
        (Rules(classes="tree", tile_shapes=True), ".##..."),
        (Rules(tile_shapes=False), "#..#.."),
    ]:
        assert picture(load(*layers, tilesets=art, rules=rules)) == expected


def test_doubtful_levels_warn(load):
    with pytest.warns(UserWarning, match="map.tmj: nothing is marked as blocking"):
        load(tiles(".. "))
    with pytest.warns(UserWarning, match="no layer is named 'clifs'"):
        load(tiles(".#"), rules=Rules(layers=["clifs"], properties=["collides"]))
    with pytest.warns(UserWarning, match="if an image layer is the floor"):
        load(tiles(".# "), {"type": "imagelayer", "image": "painting.png"})


@pytest.mark.parametrize(
    "options", [{"layers": 3}, {"classes": [None]}, {"coverage": 0}, {"coverage": math.nan}]
)
def test_bad_rules_are_refused_at_the_call(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        Rules(**options)


def test_offsets_add_through_groups_and_move_tiles_to_the_nearest_cell(load):
    moved = group(tiles("#   |   #", offsetx=10, offsety=3), offsetx=20)
    assert picture(load(floor(4, 2), moved)) == "..#.|...."


def test_the_topmost_cost_and_terrain_fill_the_grid(load):
    road = objects(box(32, 0, 32, 16, properties=props(Cost="0.5")))
    sand = tiles("   .b", properties=props(cost=2, terrain="sand"))
    level = load(
        tiles(".bbb."), tiles(" .   ", "flowers"), road, sand, tilesets=brick(cost=4.0, terrain="mud")
    )
    assert level.grid.costs.tolist() == [[1, 4, 0.5, 2, 4]]
    wader = navdemo.Profile(terrain={"mud": 10, "sand": 100})
    assert navdemo.NavigationSystem(level.grid).find_path((0, 0), (3, 0), profile=wader).cost == 5.5 + 10 + 55


def test_a_door_is_an_obstacle_found_by_name(load):
    leaves = [box(16, y, 16, 16, name="gate", type="Door") for y in (0, 16)]
    ajar = box(48, 0, 2, 2, properties=props(open=True), **{"class": "door"})
    level = load(floor(4, 2), objects(*leaves, ajar, name="collision"))
    assert picture(level) == ".#..|.#.."
    level.doors["gate"].enabled, level.doors["#3"].enabled = False, True
    assert picture(level) == "...#|...."


def test_a_thin_door_between_two_rows_closes_the_way(load):
    level = load(tiles("#..#|#..#"), objects(box(16, 15, 32, 2, name="flap", type="door")))
    assert not navdemo.NavigationSystem(level.grid).reachable((1, 0), (2, 1))


@pytest.mark.parametrize("both_ways", [True, False])
def test_a_link_leads_to_the_object_that_it_refers_to(load, both_ways):
    marked = [{"name": "exit", "type": "object", "value": 2}, *props(cost=7, both_ways=both_ways)]
    pads = box(0, 0, 16, 16, name="pad", type="link", properties=marked), box(32, 0, 16, 16, type="link")
    level = load(tiles(".#."), objects(*pads))
    navigation = navdemo.NavigationSystem(level.grid)
    assert navigation.find_path((0, 0), (2, 0)).cost == 7
    assert navigation.reachable((2, 0), (0, 0)) == both_ways
    assert np.array_equal(level.grid.costs, [[1, 1, 1]])
    level.links["pad"].enabled = False
    assert not navigation.reachable((0, 0), (2, 0))
