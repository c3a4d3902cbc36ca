import io
import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import navdemo
from navdemo.app.inspection import inspect_level
from navdemo.tiled.level import document_of
from tests.support import ROOT
from tests.tiled.maps import ORIENTATIONS, box, document, line, objects, props, tiles, write
from tests.worlds.building import door, save_map, save_world


@pytest.fixture
def level(tmp_path):
    things = objects(
        {"name": "stuck\x1b[2J", "x": 40, "y": 8, "point": True},
        {"name": "lost", "x": -8, "y": 8, "point": True},
        box(80, 16, 16, 16, name="hatch", type="door"),
        box(0, 0, 16, 32, properties=props(cost=3, terrain="mud")),
        line((8, 8), (40, 24), type="patrol"),
    )
    return write(
        tmp_path / "map.tmj", document(tiles("..#... |..b...."), tiles("       |  .    ", "solid"), things)
    )


def test_json_says_which_rule_blocked_what(level, capsys):
    inspect_level(level, as_json=True, png=None)
    facts = json.loads(capsys.readouterr().out)
    rules = {"property 'collides'": 1, "layer 'solid'": 1, "cells with no tile": 1, "closed doors": 1}
    assert (facts["blocked"], facts["blocked_by"]) == (4, rules)
    assert [region["cells"] for region in facts["regions"]] == [5, 4, 1]
    assert (facts["doors"], facts["terrains"]) == ({"hatch": "closed"}, {"mud": 2})
    assert facts["costs"] == [{"cost": 1, "cells": 8}, {"cost": 3, "cells": 2}]
    assert facts["cost_sources"] == [{"source": "object 4", "cost": 3, "cells": 2}]
    assert [facts["objects"][2][key] for key in ("name", "center", "cell")] == ["hatch", [88, 8], [5, 1]]
    assert [warning.split(" has a point ")[1] for warning in facts["warnings"]] == [
        "inside a wall, at cell (2, 0)",
        "off the map, at cell (-1, 0)",
        "inside a wall, at cell (2, 1)",
    ]


def test_the_report_has_the_same_facts_and_no_control_characters(level, capsys):
    inspect_level(level, as_json=False, png=None)
    report = capsys.readouterr().out
    for fact in (
        "Blocked: 4 of 14 cells",
        "1  layer 'solid'",
        "5  from cell (3, 0)",
        "hatch [door]",
        "2  cost 3 from object 4",
        "inside a wall",
    ):
        assert fact in report
    assert report.replace("\n", "").isprintable()


def test_unused_markup_is_listed_with_the_rules_to_try(tmp_path, capsys):
    path = write(
        tmp_path / "a.tmj", document(tiles("#...."), tiles("  bb ", "Fences"), tiles(" b   ", "rugs"))
    )
    inspect_level(path, as_json=False, png=None)
    lines = [" ".join(row.split()) for row in capsys.readouterr().out.splitlines()]
    assert "2 layer 'Fences' (likely) Rules(properties=['collides'], layers=['Fences'])" in lines
    assert "1 layer 'rugs' Rules(properties=['collides'], layers=['rugs'])" in lines
    inspect_level(path, as_json=True, png=None, rules=navdemo.Rules(layers=["fences"]))
    suggested = {
        entry["label"]: entry["rules"] for entry in json.loads(capsys.readouterr().out)["candidates"]
    }
    assert suggested["layer 'rugs'"] == "Rules(layers=['fences', 'rugs'])"
    assert suggested["property 'collides'"] == "Rules(layers=['fences'], properties=['collides'])"


def test_a_name_that_the_output_cannot_carry_is_spelled_out(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    inspect_level(write(tmp_path / "a.tmj", document(objects({"name": "é門"}))), as_json=False, png=None)
    assert b"\xe9\\u9580" in sys.stdout.buffer.getvalue()


def test_a_level_with_no_floor_or_no_walls_is_reported(tmp_path, capsys):
    inspect_level(write(tmp_path / "a.tmj", document(tiles("#"))), as_json=True, png=tmp_path / "a.png")
    assert json.loads(capsys.readouterr().out)["regions"] == []
    inspect_level(write(tmp_path / "b.tmj", document(tiles("."))), as_json=False, png=None)
    assert "nothing is marked as blocking" in capsys.readouterr().out


@pytest.mark.parametrize("name", ORIENTATIONS)
def test_the_picture_is_dark_exactly_where_the_grid_is_not_walkable(tmp_path, name):
    path = write(tmp_path / "map.tmj", document(tiles("#....|..#..|...##|....."), **ORIENTATIONS[name]))
    inspect_level(path, as_json=True, png=tmp_path / "grid.png")
    level, is_light = (
        navdemo.load_level(path),
        np.asarray(Image.open(tmp_path / "grid.png").convert("L")) > 128,
    )
    left, _, _, top = document_of(level).projection.bounds
    free = {(x, y) for y, x in np.argwhere(~level.grid.blocked).tolist()}
    scale = 12 / min(document_of(level).projection.tile_size)
    centres = ((left + (x + 0.5) / scale, top - (y + 0.5) / scale) for y, x in np.ndindex(is_light.shape))
    walkable = np.reshape([level.grid.cell_at(centre) in free for centre in centres], is_light.shape)
    assert (walkable != is_light).mean() < 0.02  # Pixels on a cell's very edge may fall either way.
    assert 0.3 < is_light.mean() < 0.9


def test_inspecting_imports_no_pyglet():
    script = "import sys, navdemo.app.inspection; print('pyglet' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).strip() == "False"


def test_edges_keys_links_and_zones_are_reported_and_drawn(tmp_path, capsys):
    dungeon = ROOT / "levels" / "dungeon.tmj"
    inspect_level(dungeon, as_json=True, png=tmp_path / "grid.png")
    facts = json.loads(capsys.readouterr().out)
    assert (facts["edges"], facts["zones"]) == ({"thin_walls": 6, "ledges": 3}, {"trap": 6})
    assert (facts["door_keys"], facts["link_details"]["hatch"]["key"]) == ({"crypt door": "iron"}, "iron")
    picture = Image.open(tmp_path / "grid.png")
    # The railing, the ledge, the locked door and the trap's outline. A cell is 12 pixels.
    colours = [picture.getpixel((12 * x, 12 * y)) for x, y in ((7, 20), (7, 24), (9, 31.5), (9, 37))]
    assert colours == [(235, 50, 60), (255, 130, 30), (235, 185, 20), (220, 70, 230)]
    inspect_level(dungeon, as_json=False, png=None)
    lines = {" ".join(row.split()) for row in capsys.readouterr().out.splitlines()}
    assert {"6 thin walls", "3 ledges", "closed crypt door, key 'iron'", "6 trap"} <= lines
    assert "ladder cell (7, 21) <-> (6, 21), cost 3, 1 s, 1 at once" in lines


def test_a_world_is_reported_with_its_dead_ends_and_the_maps_out_of_reach(tmp_path, capsys):
    save_map(
        tmp_path, "street", "#...", door(1, 0, "inn", 1, 0, key="brass"), door(3, 0, "attic", 0, 0, "hatch")
    )
    save_map(tmp_path, "road", "...#")
    save_map(tmp_path, "inn", "#...")
    save_map(tmp_path, "island", "#...", door(1, 0, "street", 2, 0))
    world = save_world(tmp_path, street=(0, 0), road=(64, 0), inn=(0, 99), island=(0, 999))
    inspect_level(world, as_json=True, png=tmp_path / "world.png")
    facts = json.loads(capsys.readouterr().out)
    assert [each["group"] for each in facts["maps"]] == [0, 0, 1, 2]
    assert [(each["map"], each["to_map"]) for each in facts["exits"]] == [
        ("street", "inn"),
        ("island", "street"),
    ]
    assert facts["unreachable_maps"] == ["island"]
    assert Image.open(tmp_path / "world.png").size == (12 * facts["width"], 12 * facts["height"])
    inspect_level(world, as_json=False, png=None)
    report = capsys.readouterr().out
    assert "Exits that lead nowhere\n  street: object 2 'hatch': no map is named 'attic'" in report
    assert "cannot be reached from street\n  island" in report


def test_walls_air_ladders_and_hazards_each_have_a_colour(tmp_path):
    layers = tiles("#   "), tiles("  b ", "Ladders"), tiles("   b", "Spikes")
    path = write(tmp_path / "a.tmj", document(*layers, properties=props(view="side")))
    inspect_level(path, as_json=True, png=tmp_path / "a.png")
    row = np.asarray(Image.open(tmp_path / "a.png"))[6, 6::12]
    assert len(np.unique(row, axis=0)) == 4
