"""Every way that Tiled, or a person, saves the same level gives the same level."""

import base64
import gzip
import json
import subprocess
import sys
import zlib

import numpy as np
import pytest

import navdemo
from navdemo.tiled.level import document_of
from navdemo.tiled.tile_data import zstd
from tests.support import ROOT
from tests.tiled.maps import (
    FLOOR,
    WALL,
    box,
    document,
    floor,
    group,
    objects,
    picture,
    props,
    tiles,
    tileset,
    write,
)

ROWS = "#......|..##...|......#"

XML_TILESET = """<?xml version="1.0" encoding="UTF-8"?>
<tileset name="art" tilewidth="16" tileheight="16" tilecount="4" columns="2">
 <image source="gone.png" trans="ff00ff" width="32" height="32"/>
 <tile id="0"><properties><property name="collides" type="bool" value="false"/></properties></tile>
 <tile id="1" type="rock"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="2"><objectgroup><object id="1" x="0" y="0"><polygon points="0,0 16,0 16,16 0,14.5"/></object>
 </objectgroup></tile>
</tileset>"""


@pytest.mark.parametrize(
    ("compression", "pack"),
    [("", bytes), ("zlib", zlib.compress), ("gzip", gzip.compress), ("zstd", zstd.compress)],
)
def test_base64_data_reads_like_an_array(load, compression, pack):
    layer = tiles(ROWS, encoding="base64", compression=compression)
    layer["data"] = base64.b64encode(pack(np.array(layer["data"], "<u4").tobytes())).decode()
    assert picture(load(layer)) == ROWS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_encodings_line_ends_accents_and_backslashes_change_nothing(tmp_path, encoding):
    content = document(tiles(ROWS), objects(box(0, 16, 16, 16, name="Café ☕")))
    content["tilesets"] = [{"firstgid": 1, "source": "..\\décor\\art.tsj"}]
    for name, value in ("cartes/été.tmj", content), ("décor/art.tsj", tileset()):
        text = json.dumps(value, indent=1, ensure_ascii=False).replace("\n", "\r\n")
        write(tmp_path / name, "").write_bytes(text.encode(encoding))
    level = navdemo.load_level(tmp_path / "cartes/été.tmj")
    assert picture(level) == ROWS
    assert level.point("Café ☕") == (8, 24)


@pytest.mark.parametrize("name", ["art.tsx", "ART.XML"])
def test_an_xml_tileset_gives_properties_and_shapes(load, tmp_path, name):
    write(tmp_path / name, XML_TILESET)
    assert picture(load(tiles(".#b."), tilesets=[{"firstgid": 1, "source": name}])) == ".##."


def test_properties_as_tiled_1_0_wrote_them(load):
    old = tileset(
        tiles={"3": {"type": "mud"}}, tileproperties={"1": {"collides": "true"}, "2": {"solid": "false"}}
    )
    chest = box(0, 0, 16, 16, properties={"gold": 3, "label": "7"}, propertytypes={"gold": "int"})
    level = load(tiles(".#b4"), objects(chest), tilesets=[old], rules=navdemo.Rules())
    assert picture(level) == ".#.."
    assert level.objects[0].properties == {"gold": 3, "label": "7"}
    assert picture(load(tiles(".#b4"), tilesets=[old], rules=navdemo.Rules(classes="mud"))) == "...#"


def test_class_and_list_properties_read_alike_from_json_and_xml(load, tmp_path):
    template = """<template><object name="chest" class="loot"><properties>
      <property name="stats" type="class"><properties><property name="hp" type="int" value="4"/></properties>
      </property>
      <property name="drops" type="list"><item type="float" value="0.5"/><item value="key"/></property>
      <property name="note">two\nlines</property></properties></object></template>"""
    write(tmp_path / "chest.tx", template)
    listed = [
        {"name": "stats", "type": "class", "value": {"hp": 4}},
        {"name": "drops", "type": "list", "value": [{"type": "float", "value": 0.5}, {"value": "key"}]},
        *props(note="two\nlines"),
    ]
    level = load(floor(2, 2), objects({"template": "chest.tx"}, {"type": "loot", "properties": listed}))
    expected = "loot", {"stats": {"hp": 4}, "drops": [0.5, "key"], "note": "two\nlines"}
    assert [(entry.kind, entry.properties) for entry in level.objects] == [expected, expected]


def test_an_instance_overrides_its_template_which_overrides_its_tile(load, tmp_path):
    tile = {"id": 4, "type": "furniture", "properties": props(a="tile", b="tile", c="tile")}
    write(tmp_path / "sets/own.tsj", tileset(tile))
    base = box(0, 0, 32, 16, name="bench", gid=15, properties=props(a="template", b="template"))
    write(
        tmp_path / "parts/bench.tj",
        {"object": base, "tileset": {"firstgid": 11, "source": "../sets/own.tsj"}},
    )
    instance = box(16, 32, 0, 0, name="", template="parts/bench.tj", properties=props(a="instance"))
    level = load(floor(4, 4), objects(instance))
    (bench,) = level.objects
    assert (bench.name, bench.kind, bench.center) == ("bench", "furniture", (32, 24))
    assert bench.properties == {"a": "instance", "b": "template", "c": "tile"}
    assert document_of(level).files == [
        tmp_path / "map.tmj",
        tmp_path / "parts/bench.tj",
        tmp_path / "sets/own.tsj",
    ]


def test_a_tile_belongs_to_the_last_tileset_that_starts_at_or_before_it(load):
    collection = tileset(firstgid=100, tiles=[{"id": 900, "image": "a.png", "properties": props(solid=True)}])
    level = load(tiles([[WALL, 99, 101, 1000]]), tilesets=[collection, tileset()])
    assert picture(level) == "#..#"


def test_a_tile_with_no_tileset_warns_and_still_counts_on_a_collision_layer(load):
    with pytest.warns(UserWarning, match="tile id 1 belongs to no tileset"):
        assert picture(load(tiles("..."), tiles(" . ", "collision"), tilesets=[])) == ".#."


def test_an_infinite_maps_bounds_come_from_its_chunks(load):
    def chunked(*chunks):
        return {"type": "tilelayer", "name": "ground", "startx": -4, "starty": -2, "chunks": list(chunks)}

    west, east = box(-4, -2, 2, 2, data=[WALL, FLOOR, FLOOR, FLOOR]), box(0, 0, 2, 1, data=[FLOOR, WALL])
    spot = objects({"name": "spot", "x": -40, "y": -8, "point": True})
    for y_up in True, False:
        level = load(chunked(west), group(chunked(east)), chunked(), spot, infinite=True, width=50, y_up=y_up)
        assert picture(level) == "#.####|..####|####.#"
        assert level.grid.cell_at(level.point("spot")) == (1, 1)


def test_loading_needs_no_display_and_compiles_nothing():
    script = (
        "import sys, navdemo; from navdemo._compiler.registry import KERNELS\n"
        "navdemo.load_level('dungeon')\n"
        "print(sum(kernel.is_loaded for kernel in KERNELS.values()), 'pyglet' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split() == [
        "0",
        "False",
    ]
