"""What blocks sight, where that is not what blocks walking."""

import pytest

import navdemo
from navdemo.grid.access import terrain_of
from tests.tiled.maps import box, brick, loader, objects, props, tiles

pytestmark = pytest.mark.filterwarnings("error")
ROOM = tiles("...#")


def opaque(level):
    return "".join(".#"[cell] for cell in level.grid.opaque[0].tolist())


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"properties": props(collides=True)}, ".#.#"),
        ({"properties": props(collides=True, terrain="water")}, "...#"),
        ({"properties": props(collides=True), "type": "Deep Lava"}, "...#"),
        ({"properties": props(collides=True), "type": "water tower"}, ".#.#"),
        ({"properties": props(collides=True, terrain="water", opaque=True)}, ".#.#"),
        ({"properties": props(collides=True, transparent=True)}, "...#"),
        ({"properties": props(collides=True, blocksSight=False)}, "...#"),
        ({"properties": props(collides=True, see_through="")}, "...#"),
        ({"properties": props(blocks_line_of_sight=True)}, ".#.#"),
        ({"properties": props(sight=3)}, "...#"),
    ],
    ids=str,
)
def test_a_tile_says_whether_it_hides(tmp_path, fields, expected):
    assert opaque(loader(tmp_path)(tiles(".b.#"), tilesets=brick(**fields))) == expected


def test_water_under_a_collision_layer_is_clear_but_not_a_wall_that_stands_in_it(tmp_path):
    layers = tiles("...."), tiles("bbb ", "Water"), tiles(" bbb", "Collisions"), tiles("  # ", "decor")
    level = loader(tmp_path)(*layers)
    assert level.grid.blocked.tolist() == [[False, True, True, True]]
    assert opaque(level) == "..##"


def test_a_transparent_floor_makes_no_window_of_a_wall(tmp_path):
    level = loader(tmp_path)(tiles("....", properties=props(transparent=True)), tiles("   #", "decor"))
    level.grid.block((0, 0))
    assert opaque(level) == "#..#"


def test_objects_hide_and_doors_may_not(tmp_path):
    bush = box(0, 0, 16, 16, properties=props(opaque=True))
    bars = box(16, 0, 16, 16, name="bars", type="door", properties=props(opaque=False))
    level = loader(tmp_path)(ROOM, objects(bush, bars, box(32, 0, 16, 16, type="door")))
    assert opaque(level) == "#.##"
    assert level.grid.blocked.tolist() == [[False, True, True, True]]


@pytest.mark.parametrize("name", ["town", "field", "dungeon", "hexagonal", "isometric"])
def test_one_sees_over_the_water_of_the_bundled_levels(name):
    grid = navdemo.load_level(name).grid
    names, terrain = terrain_of(grid)
    assert grid.opaque[terrain == names.index("water") + 1].mean() < 0.1
