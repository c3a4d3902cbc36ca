"""Tilesets, templates, files and objects that a map refers to, read as Tiled reads them."""

import json
import pickle

import pytest

import navdemo
from navdemo import LevelError, Rules
from tests.tiled.maps import (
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
    tileset,
    write,
)

pytestmark = pytest.mark.filterwarnings("error")

EMPTY_TILESETS = {
    "empty.tsx": '<tileset name="empty" tilewidth="0" tileheight="0" tilecount="0" columns="0"/>',
    "empty.tsj": {"name": "empty", "tilewidth": 0, "tileheight": 0, "tilecount": 0},
}
CORNERS = (0, 0), (32, 0), (32, 16)
FORMS = {
    "point": {"point": True},
    "ellipse": {"ellipse": True},
    "polygon": line(*CORNERS, kind="polygon"),
    "polyline": line(*CORNERS[::-1]),
}


def path_property(name, value):
    return {"name": name, "type": "file", "value": value}


@pytest.mark.parametrize("name", EMPTY_TILESETS)
def test_an_empty_tileset_loads(load, tmp_path, name):
    write(tmp_path / name, EMPTY_TILESETS[name])
    assert picture(load(tiles(".#"), tilesets=[{"firstgid": 1, "source": name}, tileset()])) == ".#"


def test_a_file_that_is_no_tileset_is_refused_even_if_unused(load, tmp_path):
    write(tmp_path / "settings.json", {"volume": 3})
    with pytest.raises(LevelError, match="not a Tiled tileset"):
        load(tiles(".#"), tilesets=[tileset(), {"firstgid": 9, "source": "settings.json"}])


@pytest.mark.parametrize("source", ["gone.tsj", "art/gone.tsx", ":/automap-tiles.tsx"])
def test_a_missing_tileset_matters_only_if_a_tile_of_it_is_used(load, source):
    art = [tileset(), {"firstgid": 4, "source": source}, tileset(firstgid=5)]
    assert picture(load(tiles(".#5"), tilesets=art)) == ".#."
    for user in tiles("  4"), objects(box(0, 16, 16, 16, gid=4)):
        with pytest.raises(LevelError, match=r"tileset .*\.ts[jx]: cannot read the file"):
            load(tiles(".#."), user, tilesets=art)


@pytest.mark.parametrize("own", FORMS)
@pytest.mark.parametrize("inherited", FORMS)
def test_an_instances_shape_replaces_its_templates(load, tmp_path, inherited, own):
    size = box(0, 0, 32, 16)
    write(tmp_path / "base.tj", {"type": "template", "object": size | FORMS[inherited]})
    level = load(tiles("..#"), objects(size | FORMS[own] | {"template": "base.tj"}, size | FORMS[own]))
    assert level.objects[0].outline == level.objects[1].outline


@pytest.mark.parametrize("suffix", [".tmj", ".tmx"])
@pytest.mark.parametrize("rules", [Rules(), Rules(layers=["collision"])])
def test_text_is_no_wall_and_no_ground(tmp_path, rules, suffix):
    note = box(16, 0, 32, 16, text={"text": "wall"}, properties=props(cost=3))
    path = write(
        tmp_path / "a.tmj", document(floor(3, 1), objects(box(0, 0, 16, 16), note, name="collision"))
    )
    level = navdemo.load_level(exported(path, tmp_path / f"b{suffix}"), rules=rules)
    assert (picture(level), level.grid.costs.max()) == ("#..", 1)


@pytest.mark.parametrize(
    ("fields", "blocks"),
    [
        ({"type": "Trigger"}, False),
        ({"class": "sensor"}, False),
        ({"name": "pickup area"}, False),
        ({"name": "no collision"}, False),
        ({"properties": props(solid=False)}, False),
        ({"properties": props(isSensor=True)}, False),
        ({"properties": props(walkable="true")}, False),
        ({"text": {"text": "a note"}}, False),
        ({"name": "trunk"}, True),
        ({"properties": props(is_trigger=False)}, True),
        ({"type": "trigger", "properties": props(solid=True)}, True),
    ],
)
def test_each_shape_of_a_tile_may_say_that_it_is_no_wall(load, fields, blocks):
    art = brick(objectgroup=objects(box(0, 0, 16, 16), box(16, 0, 16, 16, **fields)))
    level = load(tiles("b...."), objects({"gid": 3, "x": 48, "y": 16}), tilesets=art)
    assert picture(level) == ("##.##" if blocks else "#..#.")


def test_paths_in_properties_are_relative_to_the_map_as_in_tileds_export(tmp_path):
    tile = {"id": 2, "image": "b.png", "properties": [path_property("sound", "../sounds/step.ogg")]}
    write(tmp_path / "art/set.tsj", tileset(tile, type="tileset"))
    stated = [path_property("script", "ai/guard.lua"), path_property("unset", ""), *props(word="a/b")]
    write(tmp_path / "maps/kit/guard.tj", {"type": "template", "object": box(0, 0, 8, 8, properties=stated)})
    things = objects(
        {"template": "kit/guard.tj", "x": 0, "y": 0, "properties": [path_property("own", "notes.txt")]},
        box(0, 16, 16, 16, gid=3),
    )
    art = [{"firstgid": 1, "source": "../art/set.tsj"}]
    path = write(tmp_path / "maps/a.tmj", document(tiles(".#"), things, tilesets=art))
    ours = [entry.properties for entry in navdemo.load_level(path).objects]
    assert ours == [
        {"script": "kit/ai/guard.lua", "unset": "", "word": "a/b", "own": "notes.txt"},
        {"sound": "../sounds/step.ogg"},
    ]
    flat = exported(path, tmp_path / "maps/b.tmj", "--detach-templates", "--embed-tilesets")
    assert "template" not in json.loads(flat.read_text())["layers"][1]["objects"][0]
    assert ours == [entry.properties for entry in navdemo.load_level(flat).objects]


@pytest.mark.parametrize(
    ("stated", "expected"),
    [("ai\\a.lua", "../ai/a.lua"), ("/srv/a.lua", "/srv/a.lua"), ("C:/a.lua", "C:/a.lua")],
)
def test_a_classs_default_path_is_relative_to_its_project(tmp_path, stated, expected):
    classes = [{"name": "Guard", "members": [path_property("script", stated)]}]
    write(tmp_path / "game.tiled-project", {"propertyTypes": classes})
    path = write(tmp_path / "maps/a.tmj", document(tiles(".#"), objects(box(0, 0, 8, 8, type="Guard"))))
    assert navdemo.load_level(path).objects[0].properties == {"script": expected}


@pytest.mark.parametrize("suffix", [".tmj", ".tmx"])
def test_a_property_that_refers_to_an_object_can_be_followed(tmp_path, suffix):
    lever = box(0, 0, 8, 8, id=7, name="lever", properties=[{"name": "opens", "type": "object", "value": 3}])
    layers = objects(lever, name="switches"), group(objects(box(8, 0, 8, 8, id=3, name="vault"), name="loot"))
    path = write(tmp_path / "a.tmj", document(tiles(".#"), *layers, properties=props(music="cave", depth=2)))
    level = pickle.loads(pickle.dumps(navdemo.load_level(exported(path, tmp_path / f"b{suffix}"))))
    assert [(entry.id, entry.layer) for entry in level.objects] == [(7, "switches"), (3, "loot")]
    assert level.by_id[level.by_id[7].properties["opens"]] is level.objects[1]
    assert level.properties == {"music": "cave", "depth": 2}


def test_a_maps_class_gives_it_defaults_and_objects_without_ids_are_not_listed(load, tmp_path):
    classes = [{"name": "Cave", "useAs": ["map"], "members": props(dark=True, depth=1)}]
    write(tmp_path / "game.tiled-project", {"propertyTypes": classes})
    level = load(tiles(".#"), objects(box(0, 0, 8, 8, id=0)), properties=props(depth=4), **{"class": "Cave"})
    assert (level.properties, level.by_id) == ({"dark": True, "depth": 4}, {})
