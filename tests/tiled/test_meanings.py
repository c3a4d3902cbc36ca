"""Words in other languages, prices, props, and pictures of walls."""

import unicodedata

import pytest

from navdemo import NavigationSystem, Rules
from tests.tiled.maps import box, brick, floor, loader, objects, picture, props, tiles

pytestmark = pytest.mark.filterwarnings("error")

WALL_NAMES = [
    *("Colisión", "colisões", "Collisioni", "Kollisionen", "Kolizje", "Çarp\u0131şma", "Коллизии", "碰撞层"),
    *("当たり判定", "충돌", "Obstáculos", "Ostacoli", "Hindernisse", "Przeszkody", "препятствия", "障害物"),
    *("Paredes", "muros exteriores", "Murs du château", "capa de muros", "Wände", "HausWände", "Mauern"),
    *("Muren", "Ściany", "Стены", "墙壁", "外壁", "벽"),
]


@pytest.fixture
def load(tmp_path):
    return loader(tmp_path)


def at(x, **fields):
    return box(16 * x, 0, 16, 16, **fields)


@pytest.mark.parametrize("name", WALL_NAMES, ids=ascii)
def test_walls_in_other_languages_with_accents_or_without(load, name):
    apart = unicodedata.normalize("NFD", name)
    bare = "".join(mark for mark in apart if not "\u0300" <= mark <= "\u036f")
    for spelling in name, apart, bare, name.upper() if name.istitle() else name:
        assert picture(load(floor(2, 1), tiles("b ", spelling))) == "#."
        assert picture(load(floor(2, 1), objects(at(0, name=spelling)))) == "#."


@pytest.mark.parametrize(
    "name", ["sin colisión", "ohne Kollision", "无碰撞", "antorcha de pared", "壁紙", "magic wand", "Murmel"]
)
def test_words_that_only_resemble_them(load, name):
    assert picture(load(tiles("..#"), objects(at(0, name=name)))) == "..#"


def test_wand_is_a_wall_only_as_a_layer(load):
    assert picture(load(floor(3, 1), tiles("b  ", "Wand"), objects(at(2, name="wand")))) == "#.."


def test_a_property_in_another_language(load):
    assert picture(load(tiles("b."), tilesets=brick(properties=props(colisión=True)))) == "#."


@pytest.mark.parametrize(
    "layer",
    [
        objects(at(0, type="item", properties=props(cost=150))),
        objects(at(0, name="Fire Sword", properties=props(cost="ten gold"))),
        objects(box(0, 0, 32, 16, name="shop", properties=props(cost=0))),
        objects(at(0, name="Excalibur", properties=props(cost=150)), name="Pickups"),
        objects(box(0, 16, 16, 16, gid=3)),
        tiles("b  ", "art"),
    ],
)
def test_a_price_is_no_walking_cost(load, layer):
    level = load(tiles("..#"), layer, tilesets=brick(type="potion", properties=props(cost=20)))
    assert level.grid.costs.max() == 1


@pytest.mark.parametrize(
    "area",
    [
        at(0, properties=props(cost=5)),
        at(0, name="deep mud", properties=props(cost=5)),
        at(0, name="goo", type="terrain", properties=props(cost=5)),
        at(0, name="goo", properties=props(cost=5, terrain="goo")),
        box(0, 0, 32, 16, name="Sumpf", properties=props(cost=5)),
    ],
)
def test_an_areas_cost_is_a_walking_cost(load, area):
    assert load(tiles("..#"), objects(area)).grid.costs[0, 0] == 5


def test_a_small_unknown_thing_is_reported_unless_the_property_is_the_callers(load):
    things = objects(at(0, name="goo", properties=props(cost=5, effort=3)))
    with pytest.warns(UserWarning, match="may be a price.*cost 5 of object 1 'goo'"):
        assert load(tiles(".#"), things).grid.costs.max() == 1
    assert load(tiles(".#"), things, rules=Rules(cost_property="effort")).grid.costs.max() == 3


CHESTS = {
    "an object": (objects(at(0, name="chest", properties=props(solid=True))), {}),
    "a tile object": (objects(box(0, 16, 16, 16, gid=3)), {"objectgroup": objects(at(0))}),
    "a tile": (tiles("b   ", "things"), {"type": "chest", "properties": props(solid=True)}),
}


@pytest.mark.parametrize("chest", CHESTS)
def test_a_solid_chest_does_not_turn_walls_into_art(load, chest):
    layer, tile = CHESTS[chest]
    assert picture(load(floor(4, 1), tiles("  4 ", "Walls"), layer, tilesets=brick(**tile))) == "#.#."


@pytest.mark.parametrize("chest", CHESTS)
def test_a_solid_chest_does_not_hide_that_no_walls_were_found(load, chest):
    layer, tile = CHESTS[chest]
    with pytest.warns(UserWarning, match="nothing is marked as blocking but (object 1|tile 2)"):
        load(floor(4, 1), tiles("  4 ", "Layer 2"), layer, tilesets=brick(**tile))
    assert picture(load(floor(4, 1), layer, tilesets=brick(**tile))) == "#..."


def test_one_solid_tile_does_not_hide_it_either(load):
    with pytest.warns(UserWarning, match="nothing is marked as blocking but tile 1"):
        load(floor(12, 12), tiles("|".join(["#" + " " * 11] + ["     4      "] * 11), "Layer 2"))


@pytest.mark.parametrize("height", [1, 2, 3])
def test_thin_wall_objects_leave_an_arch_open_however_tall_the_picture(load, height):
    art = tiles("|".join([" " * 7] * (4 - height) + ["b" * 7] * height + [" " * 7]), "Walls")
    feet = objects(box(0, 58, 48, 4, name="wall"), box(64, 58, 48, 4, name="wall"))
    level = load(
        floor(7, 5), art, feet, rules=Rules(decide=lambda thing: None)
    )  # Silences advice on the art.
    assert picture(level) == ".......|.......|.......|###.###|......."
    assert NavigationSystem(level.grid).reachable((0, 0), (0, 4))


def test_pictures_block_aloud_where_shapes_mark_only_a_part_of_them(load):
    art = tiles("bbbbbbbbbb|          ", "Walls")
    with pytest.warns(UserWarning, match="layer 'Walls' holds pictures of walls, which blocked"):
        level = load(floor(10, 2), art, objects(box(0, 6, 32, 4, name="wall")))
    assert picture(level) == "##########|.........."
