"""Maps in Tiled's XML: the same levels as in JSON, within the same limits."""

import base64
import csv
import gzip
import random
import re
import shutil
import tracemalloc
import zlib

import numpy as np
import pytest

import navdemo
from navdemo.tiled.errors import TOTALS
from navdemo.tiled.level import document_of
from navdemo.tiled.tile_data import zstd
from tests.support import shared
from tests.tiled.maps import FLIPS, WALL, exported, picture, tiles, tileset, write

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CLASSES_OF_1_9 = "collision.json", "ultimate_test_v1.9.json"  # Tiled 1.8 drops them, so compare two exports.
ROWS = "#...|..#.|...#"
GIDS = [gid | FLIPS[7] if gid == WALL else gid for gid in tiles(ROWS)["data"]]
TILESET = """<tileset firstgid="1" name="art" tilewidth="16" tileheight="16" tilecount="4" columns="2">
 <image source="gone.png" width="32" height="32"/>
 <tile id="1"><properties><property name="collides" type="bool" value="true"/></properties></tile>
</tileset>"""
KEEP = """<layer name="ground" width="4" height="3"><data encoding="csv">
1,1,1,2,
1,1,1,1,
1,1,1,1
</data></layer>
<group name="yard" offsetx="16"><properties><property name="cost" type="float" value="2.5"/></properties>
 <objectgroup name="mud"><object id="1" name="Bühne &amp; co" width="16" height="16"/></objectgroup>
</group>
<imagelayer name="sky" visible="0"><image source="sky.png"/></imagelayer>
<objectgroup name="things">
 <object id="2" name="gate" type="door" x="48" y="16" width="16" height="16"/>
 <object id="3" name="pad" type="link" x="8" y="8"><point/>
  <properties><property name="to" type="object" value="4"/></properties></object>
 <object id="4" name="round" x="8" y="40" rotation="-90"><polyline points="0,0 4.5,1e1"/></object>
 <object id="5" gid="2" x="32" y="48"/>
 <object id="6" name="sign" x="1" y="2" width="30" height="9"><text wrap="1">Keep &lt;out&gt;</text></object>
</objectgroup>"""


def tmx(body, tilesets=TILESET, **fields):
    fields = {
        "orientation": "orthogonal",
        "width": 4,
        "height": 3,
        "tilewidth": 16,
        "tileheight": 16,
    } | fields
    header = " ".join(f'{name}="{value}"' for name, value in fields.items())
    return f"<map {header}>\n{tilesets}\n{body}\n</map>"


def layer(data, width=4, height=3):
    return f'<layer name="ground" width="{width}" height="{height}">{data}</layer>'


def encoded(gids, encoding):
    """The attributes and the content of a `data` element."""
    if encoding == "elements":
        return "", "\n".join(f'<tile gid="{gid}"/>' if gid else "<tile/>" for gid in gids)
    if encoding == "csv":
        return 'encoding="csv"', "\n" + ",\n".join(map(str, gids)) + "\n"
    pack = {"": bytes, "zlib": zlib.compress, "gzip": gzip.compress, "zstd": zstd.compress}[encoding]
    text = base64.b64encode(pack(np.array(gids, "<u4").tobytes())).decode()
    return f'encoding="base64" compression="{encoding}"', f"\n   {text}\n  "


def facts(level):
    """All that a game can see of a level, and the tiles that a renderer would draw."""
    grid, layers = level.grid, document_of(level).layers
    drawn = [
        np.array([use.tile.source.id | use.flags if use else -1 for use in part.palette])[
            part.indices
        ].tolist()
        for part in layers
        if part.palette
    ]
    return {
        "cells": (grid.blocked.tolist(), grid.costs.tolist(), grid.center_of((0, 0)), grid.center_of((1, 1))),
        "objects": [(entry.name, entry.kind, len(entry.outline)) for entry in level.objects],
        "switches": ({name: door.enabled for name, door in level.doors.items()}, list(level.links)),
        "layers": [(part.source.name, part.source.type, part.offset, part.is_visible) for part in layers],
        "tiles": drawn,
    }


def assert_twins(ours, theirs):
    assert facts(ours) == facts(theirs)
    for one, other in zip(ours.objects, theirs.objects, strict=True):
        assert np.allclose(one.outline, other.outline, rtol=0, atol=0.01)  # XML keeps six digits.
        assert one.properties.keys() == other.properties.keys()
        for name, value in one.properties.items():
            is_lost = other.properties[name] == "" and (
                isinstance(value, list) or value == {}
            )  # By Tiled 1.8.
            assert is_lost or other.properties[name] == value


@pytest.mark.parametrize("encoding", ["elements", "csv", "", "zlib", "gzip", "zstd"])
def test_every_encoding_reads_alike_whole_or_in_chunks(tmp_path, encoding):
    whole = layer("<data {}>{}</data>".format(*encoded(GIDS, encoding)))
    assert picture(navdemo.load_level(write(tmp_path / "a.tmx", tmx(whole)))) == ROWS
    chunks = "\n".join(
        f'<chunk x="-2" y="{row - 1}" width="4" height="1">{encoded(gids, encoding)[1]}</chunk>'
        for row, gids in enumerate(np.reshape(GIDS, (3, 4)).tolist())
    )
    body = layer(f"<data {encoded([], encoding)[0]}>{chunks}</data>", 1, 1) + layer('<data encoding="csv"/>')
    assert picture(navdemo.load_level(write(tmp_path / "b.tmx", tmx(body, infinite=1, width=1)))) == ROWS


def test_a_long_csv_layer_is_read_in_order(tmp_path):
    gids = np.random.default_rng(0).integers(1, 3, (300, 400))
    body = layer("<data {}>{},</data>".format(*encoded(gids.ravel().tolist(), "csv")), 400, 300)
    level = navdemo.load_level(write(tmp_path / "a.tmx", tmx(body, width=400, height=300)))
    assert np.array_equal(level.grid.blocked, gids == WALL)


def test_groups_objects_doors_and_links_are_read_and_match_tileds_export(tmp_path):
    path = write(tmp_path / "keep.tmx", tmx(KEEP))
    level = navdemo.load_level(path, y_up=False)
    assert picture(level) == "...#|...#|..#."
    assert level.grid.costs[0].tolist() == [1, 2.5, 1, 1]
    assert (level.point("Bühne & co"), level.objects[3].outline) == ((24, 8), ((8, 40), (18, 35.5)))
    assert (list(level.doors), list(level.links)) == (["gate"], ["pad"])
    assert_twins(level, navdemo.load_level(exported(path, tmp_path / "keep.tmj"), y_up=False))


def test_an_xml_map_takes_json_tilesets_and_templates(tmp_path):
    write(tmp_path / "sets/art.tsj", tileset())
    write(tmp_path / "post.tj", {"object": {"gid": 2}, "tileset": {"firstgid": 1, "source": "sets/art.tsj"}})
    body = layer('<data encoding="csv">2,1,1,1,1,1,1,1,1,1,1,1</data>')
    body += '<objectgroup><object template="post.tj" x="16" y="32"/></objectgroup>'
    path = write(tmp_path / "a.tmx", tmx(body, '<tileset firstgid="1" source="sets\\art.tsj"/>'))
    level = navdemo.load_level(path)
    assert picture(level) == "#...|.#..|...."
    assert document_of(level).files == [path, tmp_path / "sets/art.tsj", tmp_path / "post.tj"]


@pytest.mark.parametrize("name", ["a.tmx", "A.TMX", "a.xml", "a.json", "a"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "iso-8859-1"])
def test_names_encodings_line_ends_and_an_old_doctype_change_nothing(tmp_path, name, encoding):
    prolog = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>\n'
    text = prolog + '<!DOCTYPE map SYSTEM "map.dtd">\n<!-- a note -->\n' + tmx(KEEP)
    (tmp_path / name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert_twins(
        navdemo.load_level(tmp_path / name), navdemo.load_level(write(tmp_path / "b.tmx", tmx(KEEP)))
    )


def csv_map(text):
    return tmx(layer(f'<data encoding="csv">{text}</data>', 2, 2))


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
REFUSALS = {
    r"line \d+, column \d+: the XML is broken or cut short: no element": tmx(KEEP)[:-6],
    "line 6, .* mismatched tag": tmx("<layer></group>"),
    "unknown encoding": '<?xml version="1.0" encoding="runes"?>' + tmx(""),
    "not a Tiled file: its XML is a 'html'": "<html></html>",
    "a Tiled tileset, where a map is needed": TILESET,
    "line 1: .*declares an entity": f'<!DOCTYPE map [<!ENTITY e0 "ha">{LAUGHS}]>' + tmx("&e9;"),
    "entities are not expanded": '<!DOCTYPE map [<!ENTITY e SYSTEM "other.txt">]>' + tmx("&e;"),
    "undefined entity 'e'": '<!DOCTYPE map SYSTEM "map.dtd">' + tmx("&e;"),
    "layer 'ground': data: wrong length: 2 x 2 needs 4 tiles, and it has 3": csv_map("1,1,1"),
    "not valid CSV: .*'wall'": csv_map("1,wall,1,1"),
    "not valid CSV: .*''": csv_map("1,,1,1"),
    "not valid CSV: .*'1 1'": csv_map("1,1\n1,1,1"),
    "not valid CSV: .*'1.5'": csv_map("1,1.5,1,1"),
    "not valid CSV: .*'1e1'": csv_map("1,1,1,1e1"),
    "4294967296 is not a tile id": csv_map("1,4294967296,1,1"),
    "layer 'ground': a tile layer needs `data`": tmx(layer("")),
    "'rle' - at .*encoding": tmx(layer('<data encoding="rle">1</data>')),
    r"\$.width": tmx("", width="wide"),
    "4097 x 4096 cells, over the limit": tmx("", width=4097, height=4096),
    "more tiles than its size": tmx(layer(f"<data>{'<tile/>' * 500_000}</data>")),
    "than the limit of 16,777,216": tmx(layer("<data><tile/></data>", 10**5, 10**5)),
    "it has 1000001": csv_map("1," * 10**6 + "1"),
    "over the limit of 64 deep": tmx("<group>" * 66 + "</group>" * 66),
    "nested over the limit": tmx("<a>" * 10**6),
    "4,096 layers": tmx("<layer/>" * 10**6),
    "200,000 objects": tmx(f"<objectgroup>{'<object/>' * 10**6}</objectgroup>"),
}


@pytest.mark.slow(cases=8)
@pytest.mark.parametrize("message", REFUSALS)
def test_bad_xml_is_refused_with_its_cause_in_little_memory(tmp_path, message):
    path = write(tmp_path / "bad.tmx", REFUSALS[message])
    tracemalloc.start()
    try:
        with pytest.raises(navdemo.LevelError, match=rf"bad\.tmx: .*{message}"):
            navdemo.load_level(path)
        assert tracemalloc.get_traced_memory()[1] < 48 * 2**20
    finally:
        tracemalloc.stop()


def test_elements_that_mean_nothing_count_too(tmp_path, monkeypatch):
    monkeypatch.setitem(TOTALS, "XML elements in one file", 100)
    with pytest.raises(navdemo.LevelError, match="limit of 100 XML elements"):
        navdemo.load_level(write(tmp_path / "a.tmx", tmx("<a/>" * 100)))


@pytest.mark.slow
def test_a_mutated_map_loads_or_raises_level_error(tmp_path):
    text, chance, outcomes = tmx(KEEP), random.Random(0), set()
    parts = [found.span() for found in re.finditer(r'(?<==")[^"]*|(?<=<)\w+|\d+', text)]
    for _ in range(400):
        start, end = chance.choice(parts)
        other = chance.choice(
            ["", "-1", "0", "1e99", "9" * 5000, "nan", "²", "tile", "data", "object", "layer"]
        )
        try:
            outcomes.add(
                type(navdemo.load_level(write(tmp_path / "a.tmx", text[:start] + other + text[end:])))
            )
        except navdemo.LevelError as error:
            outcomes.add(type(error))
    assert outcomes == {navdemo.Level, navdemo.LevelError}


@pytest.mark.slow
@pytest.mark.parametrize(("corpus", "suffix", "count"), [("tmx", ".tmj", 26), ("tiled", ".tmx", 54)])
def test_real_maps_give_the_same_level_as_tileds_export(tmp_path, corpus, suffix, count):
    folder = shutil.copytree(shared(corpus), tmp_path / corpus)
    with (folder / "index.tsv").open(encoding="utf-8") as file:
        paths = [folder / row["path"] for row in csv.DictReader(file, delimiter="\t")]
    assert len(paths) == count
    for path in paths:
        twin = exported(path, path.with_name(f"twin{suffix}"))
        if path.name in CLASSES_OF_1_9:
            path = exported(path, path.with_name("twin.tmj"))
        assert_twins(navdemo.load_level(path), navdemo.load_level(twin))
