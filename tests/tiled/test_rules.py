"""`Rules` for the conventions that are not found unaided."""

import pytest

import navdemo
from navdemo import Rules
from tests.tiled.maps import BRICK, FLIPS, box, floor, group, line, objects, picture, props, tiles, tileset

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SHAPED = [tileset({"id": 2, "objectgroup": {"objects": [box(0, 0, 16, 16)]}})]


def test_named_objects_replace_the_automatic_rules(load):
    things = objects(box(16, 0, 16, 16, name="Stump"), box(32, 0, 16, 16, name="wall"))
    assert picture(load(tiles("#..."), things, rules=Rules(objects="stump"))) == ".#.."


def test_names_match_whatever_their_spaces(load):
    assert (
        picture(load(floor(2, 1), tiles("b ", "old\N{NO-BREAK SPACE}oaks "), rules=Rules("Old oaks"))) == "#."
    )


def test_a_named_layer_blocks_with_all_that_is_on_it(load):
    things = objects(box(0, 0, 16, 16, name="wall"), box(16, 0, 16, 16, name="player"))
    assert picture(load(floor(3, 1), things, rules=Rules(layers="things"))) == "##."


def test_what_no_walkable_layer_covers_blocks_as_well(load):
    decks = group(objects(box(48, 0, 16, 16), line((64, 8), (80, 8)), name="deck"), name="Boats")
    layers = tiles(".#...."), tiles("bb    ", "road"), decks
    assert picture(load(*layers, rules=Rules(walkable=["Road", "boats"]))) == ".##.##"


def test_decide_sees_each_object_and_each_distinct_tile_of_each_layer_once(load):
    seen, art = [], [tileset({"id": 2, "type": "mud", "properties": props(depth=2)})]
    things = objects(box(0, 16, 16, 16, name="pie", gid=BRICK), box(0, 0, 16, 16, name="gate", type="door"))
    layers = tiles([[BRICK, BRICK | FLIPS[4], BRICK]]), tiles("b  ", "top"), things
    load(*layers, tilesets=art, rules=Rules(decide=seen.append))
    assert [(thing.name, thing.kind, thing.properties, thing.layer, thing.is_tile) for thing in seen] == [
        ("", "mud", {"depth": 2}, "ground", True),
        ("", "mud", {"depth": 2}, "top", True),
        ("pie", "mud", {"depth": 2}, "things", False),
        ("gate", "door", {}, "things", False),
    ]


@pytest.mark.parametrize(("answer", "expected"), [(True, "#####."), (False, "......"), (None, "####..")])
def test_decide_overrules_every_other_rule_or_leaves_it_to_them(load, answer, expected):
    things = objects(box(48, 16, 16, 16, gid=BRICK), box(64, 0, 16, 16))
    layers = floor(6, 1), tiles("#b    ", "art"), tiles("  .   ", "collision"), things
    rules = Rules(decide=lambda thing: None if thing.layer == "ground" else answer)
    assert picture(load(*layers, tilesets=SHAPED, rules=rules)) == expected


def test_what_decide_blocks_does_not_displace_a_layer_of_walls(load):
    rules = Rules(decide=lambda thing: thing.layer == "pond" or None)
    assert picture(load(floor(3, 1), tiles("b  ", "walls"), tiles(" b ", "pond"), rules=rules)) == "##."


def test_decide_cannot_change_the_level_and_its_errors_are_its_own(load):
    things = objects(box(0, 0, 16, 16, properties=props(gold=3)))
    level = load(floor(2, 1), things, rules=Rules(decide=lambda thing: thing.properties.clear()))
    assert level.objects[0].properties == {"gold": 3}
    with pytest.raises(KeyError, match="gold"):
        load(floor(2, 1), things, rules=Rules(decide=lambda thing: thing.properties["gold"]))


@pytest.mark.parametrize(("name", "expected"), [("cost", [50, 1]), ("Effort", [1, 3]), (None, [1, 1])])
def test_cost_property_names_the_walking_cost_or_turns_it_off(load, name, expected):
    mud = objects(box(0, 0, 16, 16, name="mud", properties=props(cost=50)))
    art = [tileset({"id": 2, "properties": props(effort=3)})]
    level = load(tiles(".b"), mud, tilesets=art, rules=Rules(cost_property=name))
    assert level.grid.costs.tolist() == [expected]


def test_a_link_keeps_its_cost_when_prices_are_turned_off(load):
    marked = [{"name": "to", "type": "object", "value": 2}, *props(cost=7)]
    pads = objects(box(0, 0, 16, 16, type="link", properties=marked), box(32, 0, 16, 16))
    level = load(tiles(".#."), pads, rules=Rules(cost_property=None))
    assert navdemo.NavigationSystem(level.grid).find_path((0, 0), (2, 0)).cost == 7


@pytest.mark.parametrize(
    "options", [{"objects": 3}, {"walkable": [1]}, {"decide": "wall"}, {"cost_property": 1}]
)
def test_bad_arguments_are_refused_at_the_call(options):
    with pytest.raises(TypeError, match=next(iter(options))):
        Rules(**options)
