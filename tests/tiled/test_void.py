"""Cells with no tile block only where nothing says that they are walked on."""

import numpy as np
import pytest

import navdemo
from navdemo import Rules
from navdemo.grid.access import geometry_of
from navdemo.navigation.system import region_map_of
from navdemo.tiled.patches import Patches
from tests.tiled.maps import (
    ORIENTATIONS,
    box,
    brick,
    document,
    exported,
    floor,
    group,
    line,
    objects,
    picture,
    props,
    tiles,
    write,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ISLAND = tiles("..   |..   |..   ")
AS_DRAWN = "..###|..###|..###"
ALL_FREE = ".....|.....|....."


def at(x, y, **fields):
    return box(16 * x, 16 * y, 16, 16, **fields)


@pytest.mark.parametrize(
    "fields",
    [
        {"name": "portal", "type": "overworld"},
        {"type": "Exit"},
        {"name": "to town"},
        {"name": "cave", "properties": props(target_map="cave")},
        {"type": "door", "properties": props(open=True)},
        {"type": "event"},
        {"name": "coin"},
    ],
)
def test_a_place_beside_the_floor_opens_its_own_cell_and_no_more(load, fields):
    assert picture(load(ISLAND, objects(at(2, 1, **fields)))) == "..###|...##|..###"


def test_a_row_of_exits_wider_than_the_doorway_opens_no_more(load):
    room = tiles("#...#|##.##|     |     ")
    for exits in [at(x, 2, name="portal") for x in (1, 2, 3)], [box(16, 32, 48, 16, name="portal")]:
        assert picture(load(room, objects(*exits))) == "#...#|##.##|#...#|#####"


@pytest.mark.parametrize(
    "layer",
    [
        objects(at(2, 1, name="player")),
        objects(at(4, 1), name="NPCs"),
        objects(at(4, 1, name="exit")),
        objects({"name": "well", "x": 70, "y": 20, "point": True}),
        objects(line((8, 8), (70, 8), type="patrol")),
        objects(at(0, 0, type="link", properties=props(target="top")), at(4, 2, name="top")),
        {"type": "imagelayer", "name": "Ground", "image": "painting.png"},
    ],
)
def test_empty_cells_that_somebody_must_cross_are_floor(load, layer):
    assert picture(load(ISLAND, layer)) == ALL_FREE


@pytest.mark.parametrize(
    "layer",
    [
        objects(at(4, 1, name="play music", type="event")),
        objects(at(2, 1, name="exit sign")),
        objects(at(2, 1, name="cloud", gid=1)),
        objects({"name": "camera", "x": 70, "y": 20, "point": True}),
        objects(at(4, 1, name="player", text={"text": "starts left"})),
        objects(at(4, 1, name="enemy"), parallaxx=0.5),
    ],
)
def test_other_things_say_nothing(load, layer):
    assert picture(load(ISLAND, layer)) == AS_DRAWN


def test_a_tall_character_stands_where_its_feet_are(load):
    guard = box(0, 48, 16, 48, gid=1, name="npc")
    assert picture(load(tiles("  |  |.."), objects(guard))) == "##|##|.."


def test_a_spawn_opens_only_its_own_patch_unless_much_else_stands_on_no_tile(load):
    ground, player = tiles("  .  |  .  "), at(0, 0, name="player")
    assert picture(load(ground, objects(player))) == "...##|...##"
    flowers = [box(64, 16, 16, 16, gid=1)] * 10
    assert picture(load(ground, objects(*flowers))) == "##.##|##.##"
    assert picture(load(ground, objects(player, *flowers))) == ".....|....."


def test_an_area_that_says_it_is_floor_needs_no_tiles(load):
    bridge = box(32, 16, 48, 16)
    for layer, rules in [
        (objects(bridge | {"properties": props(walkable=True)}), Rules()),
        (objects(bridge, name="navmesh"), Rules()),
        (objects(bridge, name="planks"), Rules(walkable=["planks", "ground"])),
    ]:
        assert picture(load(ISLAND, layer, rules=rules)) == "..###|.....|..###"


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (
            "#########|#...#   #|#....   #|#...#   #|#########",
            "#########|#...#...#|#.......#|#...#...#|#########",
        ),
        (
            "#########|#...#   #|#...#   #|#...#   #|#########",
            "#########|#...#####|#...#####|#...#####|#########",
        ),
        ("########|#...   #|#...   #|#...   #|########", "########|#...####|#...####|#...####|########"),
        ("#####|#...#|#. .#|#...#|#####", "#####|#...#|#.#.#|#...#|#####"),
    ],
    ids=["a room", "solid rock", "a chasm", "a pit"],
)
def test_walled_patches(load, rows, expected):
    assert picture(load(tiles(rows))) == expected


def test_a_door_in_the_wall_makes_a_room_of_a_patch(load):
    door = objects(at(3, 1, name="gate", type="door", properties=props(open=True)))
    assert picture(load(tiles("#######|#..#  #|#..#  #|#######"), door)) == "#######|#.....#|#..#..#|#######"


def test_thin_walls_make_a_room_too(load):
    ring = line((24, 24), (104, 24), (104, 88), (24, 88), (24, 24))
    rug = np.zeros((7, 8), int)
    rug[3, 3] = 1
    grid = load(tiles(rug, "details"), objects(ring, name="collision")).grid
    assert np.array_equal(np.argwhere(~grid.blocked), np.argwhere(np.ones((3, 4))) + 2)


def test_a_field_that_the_game_paints_is_free_around_its_trees_and_flowers(load):
    field = tiles("  #    |.    . |   #   | .    #", "Tile Layer 1")
    assert picture(load(field)) == "..#....|.......|...#...|......#"


@pytest.mark.parametrize("is_infinite", [False, True])
@pytest.mark.parametrize("suffix", [".tmj", ".tmx"])
@pytest.mark.parametrize("name", ["orthogonal", "isometric", "staggered y odd", "hexagonal x even"])
def test_a_room_with_no_floor_on_any_kind_of_map(tmp_path, name, suffix, is_infinite):
    gids = np.pad(np.pad(np.zeros((6, 6), int), 2, constant_values=2), 3)
    gids[8, 8] = 1
    layer = tiles(gids, "art")
    if is_infinite:
        layer["chunks"] = [box(-16, -16, 16, 16, data=layer.pop("data"))]
    header = {"width": 16, "height": 16, "infinite": is_infinite} | ORIENTATIONS[name]
    path = write(tmp_path / "a.tmj", document(group(layer), **header))
    grid = navdemo.load_level(exported(path, tmp_path / f"b{suffix}")).grid
    assert np.array_equal(~grid.blocked, np.pad(np.ones((6, 6), bool), 5))


@pytest.mark.parametrize("density", [0.3, 0.55, 0.8])
@pytest.mark.parametrize("name", ORIENTATIONS)
def test_patches_are_the_regions_that_searches_find(load, name, density):
    is_free = np.random.default_rng(len(name)).random((23, 31)) < density
    grid = load(tiles(np.where(is_free, 1, 2)), **ORIENTATIONS[name]).grid
    geometry = geometry_of(grid)
    patches = Patches(geometry.as_lattice(is_free, False), geometry)
    ours = patches.at(geometry.nodes_at(np.flatnonzero(is_free))).tolist()
    regions = region_map_of(navdemo.NavigationSystem(grid))[is_free].tolist()
    assert len(set(zip(ours, regions, strict=True))) == len(set(regions)) == patches.count
    chosen = np.arange(patches.count) % 2 == 0
    assert np.array_equal(geometry.as_map(patches.nodes_in(chosen))[is_free], chosen[ours])


@pytest.mark.parametrize(
    "backdrop",
    [
        tiles("bbbbb|bbbbb|bbbbb", "sky", parallaxx=0.5),
        group(tiles("#####|#####|#####", "collision"), parallaxy=0),
        objects(box(0, 0, 32, 32, name="wall"), at(0, 2, name="mud", properties=props(cost=9)), parallaxx=2),
    ],
)
def test_a_parallax_layer_is_neither_ground_nor_walls(load, backdrop):
    art = brick(properties=props(cost=4, blocked_sides="left"), objectgroup=objects(box(0, 0, 16, 16)))
    level = load(ISLAND, backdrop, tilesets=art)
    assert picture(level) == AS_DRAWN
    assert navdemo.NavigationSystem(level.grid).find_path((0, 2), (1, 2)).cost == 1


def test_a_parallax_layer_blocks_if_it_is_named_or_its_factors_cancel(load):
    cliffs = tiles("# ", "cliffs", parallaxx=0.5)
    assert picture(load(floor(2, 1), cliffs, rules=Rules(properties=["collides"]))) == ".."
    assert picture(load(floor(2, 1), cliffs, rules=Rules(layers=["cliffs"]))) == "#."
    assert picture(load(floor(2, 1), group(cliffs, parallaxx=2))) == "#."


def test_a_hidden_layer_is_ground_only_if_it_says_so_or_all_are_hidden(load):
    with pytest.warns(UserWarning, match="hidden layer 'sketch'"):
        assert picture(load(tiles("#. "), tiles("...", "sketch", visible=False))) == "#.#"
    assert picture(load(tiles("#.  "), tiles("... ", "cellar floor", visible=False))) == "#..#"
    assert picture(load(tiles("#.. ", "art", visible=False))) == "#..#"
