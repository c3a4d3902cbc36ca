import json
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import navdemo
from navdemo.app.cli import main
from navdemo.tiled.blocking import UNWALKABLE
from tests.app.yard import write_yard
from tests.support import ROOT
from tests.tiled.maps import box, document, objects, tiles, write

pytestmark = pytest.mark.usefixtures("fresh_world")


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, env=os.environ | environment, capture_output=True, text=True)


def summary(text):
    return {name.strip(): value.strip() for name, value in (line.split(":") for line in text.splitlines())}


def test_a_headless_run_repeats_exactly_for_a_seed(capsys):
    def counts(seed):
        assert main(["run", "--headless", "--npcs", "200", "--frames", "600", "--seed", seed]) == 0
        printed = summary(capsys.readouterr().out)
        assert printed["npcs"] == "200"
        assert "ms" in printed["frame time"]
        return [int(printed[name]) for name in ("arrivals", "searches", "cache hits")]

    first = counts("1")
    assert first == counts("1") != counts("2")
    assert first[0] > 10


@pytest.mark.slow
def test_a_headless_run_never_imports_pyglet():
    run = python("-X", "importtime", "-m", "navdemo", "run", "--headless", "--frames", 2)
    assert run.returncode == 0
    assert "esper" in run.stderr
    assert "pyglet" not in run.stderr


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only X11 can be told that there is no display")
def test_without_a_display_it_says_so_and_runs_headless():
    run = python("-m", "navdemo", DISPLAY="")
    assert run.returncode == 0
    assert "no display" in run.stderr
    assert summary(run.stdout)["npcs"] == "2000"


@pytest.mark.slow
def test_a_screenshot_is_the_last_frame(display, tmp_path):
    level, picture = write_yard(tmp_path), tmp_path / "last.png"
    run = python("-m", "navdemo", "run", level, "--frames", 3, "--screenshot", picture)
    assert (run.returncode, run.stderr) == (0, "")
    pixels = np.asarray(Image.open(picture))
    assert (pixels == (40, 120, 40)).all(axis=2).mean() > 0.25


def test_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"navdemo {navdemo.__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run nowhere.tmj", "nowhere.tmj"),
        ("inspect nowhere.tmj", "nowhere.tmj"),
        ("compare nowhere\x1b[2J.tmj", r"nowhere\x1b[2J.tmj"),
        ("run --npcs -1", "--npcs"),
        ("run --frames soon", "soon"),
        ("run --headless --screenshot a.png", "not allowed"),
        ("run --screenshot no/such/folder.png", "folder that exists"),
        ("run --screenshot a.txt", ".png"),
        ("fly", "fly"),
    ],
)
def test_a_users_error_is_one_line_and_status_2(arguments, cause, capsys):
    with pytest.raises(SystemExit, match="2"):
        sys.exit(main(arguments.split()))
    printed = capsys.readouterr()
    [line] = printed.err.splitlines()
    assert cause in line
    assert not printed.out


@pytest.fixture
def marked_five_ways(tmp_path):
    things = objects(box(32, 0, 16, 16, name="old oak"), box(48, 0, 16, 16, type="ruin"))
    layers = tiles("#....."), tiles(" b    ", "moat"), things, tiles("..... ", "paths")
    return str(write(tmp_path / "a.tmj", document(*layers)))


@pytest.mark.parametrize(
    ("flags", "rules"),
    [
        (["--layers", "moat", "things"], ["layer 'moat'", "layer 'things'"]),
        (["--layers", "moat", "--layers", "things"], ["layer 'moat'", "layer 'things'"]),
        (["--objects", "old oak", "--classes", "ruin"], ["objects named 'old oak'", "class 'ruin'"]),
        (["--properties", "collides", "--walkable", "paths"], ["property 'collides'", UNWALKABLE]),
    ],
)
def test_inspect_takes_rules_as_flags(marked_five_ways, capsys, flags, rules):
    assert main(["inspect", marked_five_ways, "--json", *flags]) == 0
    assert list(json.loads(capsys.readouterr().out)["blocked_by"]) == rules


@pytest.mark.parametrize("command", [["run", "--headless"], ["compare"]])
def test_run_and_compare_take_rules_as_flags(marked_five_ways, capsys, command):
    assert main([*command, marked_five_ways, "--layers", "ground"]) == 2
    assert "every cell is blocked" in capsys.readouterr().err


def test_a_level_with_nowhere_to_stand_is_refused(tmp_path, capsys):
    assert main(["run", str(write_yard(tmp_path, "## ##")), "--headless"]) == 2
    assert "every cell is blocked" in capsys.readouterr().err


@pytest.mark.parametrize("command", [["run", "--headless", "--npcs", "3", "--frames", "5"], ["compare"]])
def test_a_level_of_one_free_cell_works(tmp_path, command):
    assert main([*command, str(write_yard(tmp_path, "#."))]) == 0


def test_compare_shows_which_searches_are_exact_and_what_each_expands(tmp_path, capsys):
    assert main(["compare", str(write_yard(tmp_path))]) == 0
    rows = {line[:36].strip(): line[36:].split() for line in capsys.readouterr().out.splitlines()[2:]}
    found, expanded, _, worst, _ = (
        dict(zip(rows, column, strict=True)) for column in zip(*rows.values(), strict=True)
    )
    assert list(rows)[-1] == "NavigationSystem.find_path"
    assert {name for name in rows if found[name] != "100%"} == {"hill_climb, octile"}
    assert worst["dijkstra"] == worst["astar, octile"] == worst["NavigationSystem.find_path"] == "0.0%"
    assert worst["astar, squared"] != "0.0%"
    assert int(expanded["astar, octile"]) < int(expanded["dijkstra"])


@pytest.mark.filterwarnings("error")
def test_a_world_runs(capsys):
    assert main(["run", "town.world", "--headless", "--npcs", "100", "--frames", "600"]) == 0
    assert int(summary(capsys.readouterr().out)["arrivals"]) > 5
