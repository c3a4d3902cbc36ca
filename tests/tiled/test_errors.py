"""A file that cannot be used is refused with its name, the place and the cause."""

import base64
import copy
import json
import random
import re
import shutil
import tracemalloc
import zlib

import pytest

import navdemo
from navdemo.tiled.bundled import bundled_levels
from navdemo.tiled.errors import TOTALS
from tests.tiled.maps import box, document, floor, group, line, objects, props, tiles, tileset, write


def packed(content, **fields):
    return tiles("..|..", data=base64.b64encode(content).decode(), **fields)


def nested(depth):
    return group(nested(depth - 1)) if depth else floor(1, 1)


def link(target, **fields):
    return (
        box(0, 0, 16, 16, type="link", properties=[{"name": "to", "type": "object", "value": target}])
        | fields
    )


def with_cost(cost):
    return document(
        tiles("b"), tilesets=[tileset({"id": 2, "properties": [{"name": "cost", "value": cost}]})]
    )


def far_chunks():
    return {"type": "tilelayer", "chunks": [box(at, at, 1, 1, data=[1]) for at in (-(10**8), 10**8)]}


MISTAKES = {
    r"line 1, column \d+: the JSON is broken or cut short": json.dumps(document(floor(4, 4)))[:-20],
    "line 1, column 1: the JSON is broken": "",
    "not a Tiled map": "[1, 2]",
    "missing required field `width`": {"name": "my-game", "version": "1.0"},
    "a Tiled tileset, where a map is needed": tileset(),
    "missing required field `height`": '<?xml version="1.0"?>\n<map width="1"></map>',
    "a Tiled project, where a map is needed": {"folders": ["."]},
    r"a Tiled world, .*: 'west.tmx', 'east.tmj', those that match 'cave.\*'": {
        "maps": [{"fileName": "west.tmx"}, {"fileName": "east.tmj"}],
        "patterns": [{"regexp": "cave.*"}],
    },
    "unknown orientation 'spherical'": document(floor(1, 1), orientation="spherical"),
    r"tileset .*gone\.tsj: cannot read": document(
        floor(1, 1), tilesets=[{"firstgid": 1, "source": "gone.tsj"}]
    ),
    "a Tiled map, where a tileset is needed": document(tilesets=[{"firstgid": 1, "source": "bad.tmj"}]),
    r"layer 'things': object 1: template .*gone\.tj: cannot read": document(objects({"template": "gone.tj"})),
    "layer 'ground': data: wrong length: 2 x 2 needs 4 tiles, and it has 3": document(
        tiles("..|..", data=[1] * 3)
    ),
    "layer 'ground': data: not valid zlib": document(packed(b"junk", compression="zlib")),
    "layer 'ground': data: not valid zstd": document(packed(b"junk and more", compression="zstd")),
    r"'lzma' - at `\$.layers\[0\].compression`": document(packed(b"junk", compression="lzma")),
    r"`\$.layers\[0\].data\[1\]`": document(tiles("..", data=[1, "wall"])),
    r"object 1: .*`\$.x`": document(objects({"x": float("nan")})),
    "layer 'ground': tile 2 of tileset 'art': cost must be .* not -1": with_cost(-1),
    "cost must be .* not 0": with_cost(0),
    "cost must be .* not 'slow'": with_cost("slow"),
    "cost must be .* not inf": with_cost(float("inf")),
    "cost must be .* not None": with_cost(None),
    "cost must be .* not True": with_cost(True),
    r"begins and ends in cell \(0, 0\)": document(objects(link(1))),
    "is off the map": document(objects(link(2), box(-99, 0, 1, 1))),
    "0 x 4 cells": document(width=0),
    "leaves the cells no area": document(orientation="oblique", skewx=16, skewy=16),
}
EXCESSES = {
    "4097 x 4096 cells, over the limit": document(width=4097, height=4096),
    "200000001 x 200000001 cells, over the limit": document(far_chunks(), infinite=True),
    "cells of layer data": document(*[tiles(".", width=4096, height=4096)] * 9),
    "over the limit of 64 deep": document(nested(65)),
    "nested too deep": "[" * 100_000,
    "4,096 layers": document(*[objects()] * 4097),
    "200,000 objects": document(objects() | {"objects": [{}] * 200_001}),
    "is too long": document(orientation="staggered", width=100_000, height=2),
    "it has more": document(packed(zlib.compress(bytes(50_000_000)), compression="zlib")),
    "points along shape outlines": document(
        objects(*[line(*[(0, 0), (9, 8000)] * 1000, kind="polygon")] * 5, name="solid"), height=500
    ),
    "4,098 vertices, over the limit of 4,096": document(
        objects(line(*[(0, 0), (9, 9)] * 2049, kind="polygon"), name="solid")
    ),
    "convex parts, over the limit of 512": document(
        objects(*[line((1, 1), (3, 2), (2, 2 + i / 100), kind="polygon") for i in range(600)], name="solid")
    ),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named(tmp_path, message):
    with pytest.raises(navdemo.LevelError, match=rf"^{re.escape(str(tmp_path))}.bad\.tmj: .*{message}"):
        navdemo.load_level(write(tmp_path / "bad.tmj", MISTAKES[message]))


@pytest.mark.parametrize("message", EXCESSES)
def test_input_past_a_limit_is_refused_before_it_is_allocated(tmp_path, message):
    path = write(tmp_path / "big.tmj", EXCESSES[message])
    tracemalloc.start()
    try:
        with pytest.raises(navdemo.LevelError, match=message):
            navdemo.load_level(path)
        assert tracemalloc.get_traced_memory()[1] < 48 * 2**20
    finally:
        tracemalloc.stop()


def test_what_is_not_a_level_file_is_refused(tmp_path):
    (tmp_path / "art.png").write_bytes(b"\x89PNG\r\n\x1a\n\xff\xfe")
    write(tmp_path / "map.tmx", "")
    for name, message in [
        ("nowhere", "cannot read"),
        ("", "not a file"),
        ("art.png", "not JSON"),
        ("map.tmx", "XML is broken"),
    ]:
        with pytest.raises(navdemo.LevelError, match=message):
            navdemo.load_level(tmp_path / name)


def test_a_large_template_used_many_times_counts_each_time(load, tmp_path, monkeypatch):
    monkeypatch.setitem(TOTALS, "properties and vertices, counted at each use", 5000)
    write(tmp_path / "coast.tj", {"object": line(*[(0, 0)] * 1000)})
    assert len(load(objects(*[{"template": "coast.tj"}] * 4)).objects) == 4
    with pytest.raises(navdemo.LevelError, match="object 5: the level is over the limit"):
        load(objects(*[{"template": "coast.tj"}] * 6))


def test_a_template_that_refers_to_itself_is_refused(load, tmp_path):
    write(tmp_path / "a.tj", {"object": {"template": "parts/b.tj"}})
    write(tmp_path / "parts/b.tj", {"object": {"template": "../a.tj"}})
    with pytest.raises(navdemo.LevelError, match=r"b\.tj: template .*a\.tj: the template refers to itself"):
        load(objects({"template": "a.tj"}))


def test_text_from_a_level_cannot_drive_the_terminal(load):
    hostile = "\x1b[2J{0}%s\n"
    for layers, fields in [
        ([tiles("..", hostile, data=[1])], {}),
        ([objects(box(0, 0, 9, 9, name=hostile, properties=props(cost=hostile)))], {}),
        ([floor(1, 1)], {"tilesets": [{"source": hostile}]}),
    ]:
        with pytest.raises(navdemo.LevelError) as caught:
            load(*layers, **fields)
        assert str(caught.value).isprintable()
        assert "{0}%s" in str(caught.value)


OTHER_VALUES = (
    None,
    True,
    "",
    "text",
    "\0",
    -1,
    0,
    0.5,
    3,
    70_000,
    2**31,
    2**64,
    1e300,
    [],
    [0],
    [{}],
    {},
    {"a": 1},
)


def fields_of(node):
    """Every (container, key) in a JSON tree, with only the first few items of each list."""
    keys = node if isinstance(node, dict) else range(min(len(node), 6)) if isinstance(node, list) else ()
    for key in keys:
        yield node, key
        yield from fields_of(node[key])


def mutate(content, chance):
    """Drop, retype or inflate one field."""
    node, key = chance.choice(list(fields_of(content)))
    match chance.choice(["drop", "retype", "retype", "inflate"]):
        case "drop":
            del node[key]
        case "inflate" if isinstance(node[key], int | float | str | list):
            node[key] *= chance.choice([2, 50] if isinstance(node[key], str | list) else [-1, 1000, 10**7])
        case _:
            node[key] = copy.deepcopy(chance.choice(OTHER_VALUES))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("name", ["town", "dungeon", "isometric", "hexagonal"])
def test_a_mutated_level_loads_or_raises_level_error(tmp_path, name):
    folder = shutil.copytree(bundled_levels()[name].parent, tmp_path / "levels")
    level = folder / f"{name}.tmj"
    files = level, folder / json.loads(level.read_text())["tilesets"][0]["source"]
    chance, outcomes = random.Random(name), set()
    for _ in range(100):
        file = chance.choices(files, (3, 1))[0]
        original = file.read_text()
        content = json.loads(original)
        mutate(content, chance)
        write(file, content)
        try:
            outcomes.add(type(navdemo.load_level(level)))
        except navdemo.LevelError as error:
            outcomes.add(type(error))
        file.write_text(original)
    assert outcomes == {navdemo.Level, navdemo.LevelError}
