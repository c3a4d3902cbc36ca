"""The ways in which games mark walls, each found with no rules given."""

import pytest

from tests.tiled.maps import box, brick, floor, objects, picture, props, tiles

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def row(*entries, name="things"):
    """An object on each cell from the left. A string is its name."""
    fields = [{"name": entry} if isinstance(entry, str) else entry for entry in entries]
    return objects(*(box(16 * x, 0, 16, 16) | entry for x, entry in enumerate(fields)), name=name)


@pytest.mark.parametrize("field", ["name", "type", "class"])
@pytest.mark.parametrize(
    "label",
    [
        "wall",
        "Wall 12",
        "north_wall",
        "WallLeft",
        "blocker",
        "npc blocker",
        "Obstacle",
        "collision_box",
        "barrier",
    ],
)
def test_an_object_that_calls_itself_a_wall_blocks(load, field, label):
    assert picture(load(floor(3, 1), row({field: label}, "chest"))) == "#.."


@pytest.mark.parametrize(
    "name",
    ["wall torch", "wallet", "no collision", "collision trigger", "camera boundary", "obstacle spawner"],
)
def test_an_object_that_only_mentions_walls_does_not(load, name):
    assert picture(load(floor(3, 1), row(name))) == "..."


def test_a_class_or_a_property_overrules_a_name(load):
    event, ghost = (
        {"name": "break the wall", "type": "event"},
        {"name": "wall", "properties": props(solid=False)},
    )
    assert picture(load(floor(4, 1), row(event, ghost, {"name": "player", "type": "wall"}))) == "..#."


def test_a_layer_that_denies_collisions_overrules_a_name(load):
    assert picture(load(floor(2, 1), row("wall", name="no collision"))) == ".."


def test_an_npc_that_cannot_walk_is_no_wall(load):
    still = props(can_walk=False)
    assert (
        picture(load(floor(3, 1), row({"type": "npc", "properties": still}, {"properties": still}))) == ".#."
    )


def test_a_frame_around_the_map_is_no_wall(load):
    assert picture(load(tiles(".#."), objects(box(0, 0, 48, 16, name="boundary")))) == ".#."


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        (["wall", "ghoul", "medkit", "", "oak tree"], "#..##."),
        ([{"type": "solid"}, {"type": "ghoul"}, {"properties": props(solid=True)}], "#.#..."),
        (["", "player start", {"type": "portal"}, "coin 3", "spawn_cellar"], "#....."),
        (["", {"name": "guard", "point": True}, {"properties": props(collides=False)}], "#....."),
        (["", "bed", "stove", "item shop"], "####.."),
    ],
)
def test_a_marked_layer_may_hold_more_than_walls(load, entries, expected):
    assert picture(load(floor(6, 1), row(*entries, name="Obstacles"))) == expected


def test_a_marked_layer_filled_to_its_edges_has_an_empty_tile(load):
    art = brick(type="Empty")
    assert picture(load(floor(4, 1), tiles("b4bb", "obstacles"), tilesets=art)) == ".#.."
    assert picture(load(floor(4, 1), tiles("b4  ", "obstacles"), tilesets=art)) == "##.."


def test_a_tile_that_says_it_is_free_is_free_among_others_on_a_marked_layer(load):
    art = brick(properties=props(walkable=True))
    assert picture(load(floor(3, 1), tiles("b4 ", "obstacles"), tilesets=art)) == ".#."
    assert picture(load(floor(3, 1), tiles("bb ", "obstacles"), tilesets=art)) == "##."


@pytest.mark.parametrize(
    ("name", "value", "blocks"),
    [
        *[(name, "", True) for name in ("solid", "Blocked", "wall", "impassable")],
        *[
            (name, True, True)
            for name in ("isSolid", "collidable", "is_wall", "blocks_movement", "unwalkable")
        ],
        *[(name, False, True) for name in ("passable", "Walkable", "can_walk", "isTraversable")],
        ("walkable", "false", True),
        ("passable", 0, True),
        ("not_walkable", True, True),
        ("blockers", "left,top", True),
        ("walkable", "", False),
        ("walkable", True, False),
        ("no_collision", True, False),
        ("no_collision", False, False),
        ("not_walkable", False, False),
        ("wall", "north", False),
        ("blocks_light", True, False),
        ("walk_speed", 0, False),
    ],
)
def test_properties_of_tiles_objects_and_layers(load, name, value, blocks):
    marked = props(**{name: value})
    layers = tiles("b..."), row({}, {"properties": marked}), tiles("  . ", properties=marked)
    assert picture(load(*layers, tilesets=brick(properties=marked))) == ("###." if blocks else "....")


@pytest.mark.parametrize("fields", [{"type": "Solid"}, {"class": "wall"}, {"properties": props(type="wall")}])
def test_a_tile_that_calls_itself_a_wall_blocks(load, fields):
    assert picture(load(tiles(".b."), tilesets=brick(**fields))) == ".#."


def test_a_wall_tiles_own_shapes_say_more_than_its_class(load):
    art = brick(type="obstacle", objectgroup={"objects": [box(16, 0, 16, 16)]})
    assert picture(load(tiles("b.."), tilesets=art)) == ".#."


@pytest.mark.parametrize(
    "name",
    [
        "Collidables",
        "impassable",
        "Not Walkable",
        "blockers",
        "Solids",
        "Map Border",
        "barriers",
        "Colisiones",
    ],
)
def test_more_layer_names_block_beside_other_markup(load, name):
    assert picture(load(tiles("#.."), tiles(" b ", name))) == "##."


@pytest.mark.parametrize("name", ["grass border", "wall shadows", "walkable", "Camera Bounds", "no walls"])
def test_other_layer_names_do_not(load, name):
    assert picture(load(floor(3, 1), tiles(" b ", name))) == "..."


@pytest.mark.parametrize("name", ["House_walls", "Wall Layer 2", "FloorBlocks"])
def test_pictures_of_walls_give_way_to_stated_markup(load, name):
    assert picture(load(tiles("..."), tiles("b  ", name))) == "#.."
    assert picture(load(tiles("..#"), tiles("b  ", name))) == "..#"


def test_pictures_of_walls_give_way_to_objects_only_if_those_cover_them(load):
    art = tiles("bbb   ", "walls")
    assert picture(load(floor(6, 1), art, row("wall", "wall"))) == "##...."
    assert picture(load(floor(6, 1), art, row(*"abcd", "blocker"))) == "###.#."


def test_shapes_on_a_layer_of_walls_are_no_pictures(load):
    assert picture(load(tiles("..#"), row("", name="Walls"))) == "#.#"
