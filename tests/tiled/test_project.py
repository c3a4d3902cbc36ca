"""Classes' defaults, from the project file."""

import pytest

import navdemo
from navdemo.tiled.level import document_of
from tests.tiled.maps import BRICK, box, document, floor, objects, picture, props, tiles, tileset, write


def project(folder, use_as=("tile", "object", "layer"), **classes):
    types = [
        {"name": name, "type": "class", "useAs": use_as, "members": props(**members)}
        for name, members in classes.items()
    ]
    enum = {"name": "Mood", "type": "enum", "values": ["calm"]}
    return write(folder / "game.tiled-project", {"folders": ["."], "propertyTypes": [enum, *types]})


def test_tiles_objects_and_layers_take_their_classes_defaults(load, tmp_path):
    file = project(tmp_path, Bog={"cost": 5.0}, Keep={"solid": True})
    art = [tileset({"id": 2, "type": "Bog"}, {"id": 3, "type": "Bog", "properties": props(cost=2)})]
    layers = tiles("b4..."), objects(box(32, 0, 16, 16, type="Keep")), tiles("   . ", **{"class": "Keep"})
    level = load(*layers, tilesets=art)
    assert (picture(level), level.grid.costs.tolist()) == ("..##.", [[5, 2, 1, 1, 1]])
    assert file in document_of(level).files


def test_a_tile_objects_own_class_replaces_its_tiles_and_yields_to_stated_values(load, tmp_path):
    project(tmp_path, Chest={"gold": 1, "locked": True}, Mimic={"gold": 9, "teeth": 32})
    art = [tileset({"id": 2, "type": "Chest", "properties": props(gold=5)})]
    level = load(floor(1, 1), objects({"gid": BRICK}, {"gid": BRICK, "type": "Mimic"}), tilesets=art)
    assert [entry.properties for entry in level.objects] == [
        {"gold": 5, "locked": True},
        {"gold": 5, "teeth": 32},
    ]


def test_the_nearest_project_above_the_map_counts(tmp_path, monkeypatch):
    project(tmp_path, Bog={"cost": 2.0})
    project(tmp_path / "game", Bog={"cost": 3.0})
    content = document(tiles("#b"), tilesets=[tileset({"id": 2, "type": "Bog"})])
    monkeypatch.chdir(write(tmp_path / "game/maps/caves/a.tmj", content).parent)
    assert navdemo.load_level("a.tmj").grid.costs[0, 1] == 3


def test_a_class_for_other_uses_and_members_left_empty_give_nothing(load, tmp_path):
    art = [tileset({"id": 2, "type": "Keep"})]
    project(tmp_path, ["property"], Keep={"solid": True})
    assert picture(load(tiles("#b"), tilesets=art)) == "#."
    project(tmp_path, Keep={"solid": ""})
    assert picture(load(tiles("#b"), tilesets=art)) == "#."


def test_a_project_cannot_keep_a_map_from_loading(load, tmp_path):
    art = [tileset({"id": 2, "type": "Bog"})]
    file = project(tmp_path, Bog={"cost": 0.0})
    with pytest.warns(UserWarning, match="ignored: cost 0.0 of tile 2"):
        assert load(tiles("#b"), tilesets=art).grid.costs[0, 1] == 1
    write(file, "{")
    with pytest.warns(UserWarning, match=r"class defaults are left out: .*game\.tiled-project: line 1"):
        assert picture(load(tiles("#b"), tilesets=art)) == "#."
