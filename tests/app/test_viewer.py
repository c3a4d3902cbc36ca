"""The viewer in a real window, with real keys and clicks."""

import json
import shutil
import subprocess
import sys

import esper
import numpy as np
import pytest

import navdemo
from navdemo.app.simulation import STEP, open_level
from navdemo.tiled.bundled import bundled_levels
from tests.app.user import ACCENT, PATIENCE, User
from tests.app.yard import GRASS, TILE, WALL, YARD, write_yard
from tests.conftest import HAS_XVFB
from tests.support import ROOT, require
from tests.tiled.maps import write


@pytest.fixture
def window():
    require(HAS_XVFB and shutil.which("xdotool"), "Xvfb and xdotool are needed to drive a window")
    import pyglet

    window = pyglet.window.Window(1280, 800, vsync=False)
    yield window
    window.close()


@pytest.fixture
def start(window, tmp_path, fresh_world):
    from navdemo.app.viewer import Viewer

    def start(npcs, file=None, rules=None):
        level = open_level(file or write_yard(tmp_path), rules)
        user = User(window, Viewer(window, level, npcs, seed=0, rules=rules))
        user.xdotool(*user.move_to((0, 0)), "windowfocus", window._window)
        return user

    return start


def test_a_click_gathers_the_crowd_until_it_may_roam(start):
    user = start(npcs=12)
    user.click((16, 9), button=3)
    point = user.grid.center_of((16, 9))
    user.wait_until(lambda: (user.crowd.statuses == navdemo.Status.ARRIVED).all())
    assert np.hypot(*(user.crowd.positions - point).T).max() < 3 * TILE
    assert user.color_at((16, 9)) != GRASS
    user.press("r")
    user.wait_until(lambda: user.crowd.positions[:, 0].min() < 10 * TILE)


def select_all(user):
    user.play(1)
    far_corner = user.move_to(point=(user.grid.width * TILE, user.grid.height * TILE))
    words = "keydown", "shift", "mousedown", 1, *far_corner, "mouseup", 1, "keyup", "shift"
    user.xdotool(*user.move_to(point=(1, 1)), *words, releases=2)


def test_a_dragged_box_selects_and_a_click_sends_them_in_formation_to_stay(start):
    user = start(npcs=5)
    walls = user.grid.blocked.copy()
    select_all(user)
    assert np.array_equal(user.grid.blocked, walls)
    assert user.accent_on_map() > 500
    user.press("g", "g")
    user.click((15, 5))
    user.wait_until(lambda: (user.crowd.statuses == navdemo.Status.ARRIVED).all())
    user.play(60)
    offsets = user.crowd.positions - user.grid.center_of((15, 5))
    length, width = np.linalg.svd(offsets, compute_uv=False) / TILE
    assert width < 0.1 < 2 < length  # A line through the point.
    user.press("r")
    assert not user.accent_on_map()
    user.wait_until(lambda: user.crowd.positions[:, 0].min() < 10 * TILE)


def test_tile_mode_gives_each_npc_a_cell_and_is_saved(start):
    user = start(npcs=40)

    def shares_a_cell():
        user.play(1)
        return len(np.unique(user.crowd.cells, axis=0)) < 40

    user.press("m")
    arrivals = user.viewer.scene.simulation.arrivals
    assert not any(shares_a_cell() for _ in range(300))
    assert user.viewer.scene.simulation.arrivals > arrivals
    user.press("F5", "m")
    user.wait_until(shares_a_cell)
    user.press("F9", "m")
    user.wait_until(shares_a_cell)


def test_the_congestion_overlay_marks_one_who_will_not_move(start):
    user = start(npcs=1)
    [(_, agent)] = esper.get_component(navdemo.Agent)
    agent.position, agent.speed, agent.radius = user.grid.center_of((14, 5)), 0, 0.1 * TILE
    user.play(20)
    plain = user.screen()[:700, :1000]
    user.press("6")
    rows, columns = np.nonzero((user.screen()[:700, :1000] != plain).any(axis=2))
    assert (columns.mean(), rows.mean()) == pytest.approx(user.pixel_of(agent.position), abs=2)


def test_a_drag_builds_a_wall_or_clears_one(start):
    user = start(npcs=0)
    user.drag((12, 2), (17, 2))
    assert np.flatnonzero(user.grid.blocked[2]).tolist() == [2, 3, 4, 5, 6, 10, *range(12, 18)]
    assert user.color_at((14, 2)) != GRASS
    user.drag((17, 2), (9, 2))
    assert not user.grid.blocked[2, 7:].any()
    assert user.color_at((14, 2)) == GRASS
    assert user.color_at((10, 2)) != WALL


def test_an_npc_walks_behind_a_tree_of_the_users_own_level(window, tmp_path, fresh_world):
    from navdemo.app.viewer import Viewer

    path = write_yard(tmp_path)
    yard = json.loads(path.read_text())
    yard["tilesets"].append(yard["tilesets"][0] | {"firstgid": 3, "tiles": []})  # With no walls.
    tree = {"id": 2, "gid": 4, "x": 14 * TILE, "y": 8 * TILE, "width": 3 * TILE, "height": 4 * TILE}
    yard["layers"][1]["objects"].append(tree)
    path.write_text(json.dumps(yard))
    user = User(window, Viewer(window, open_level(path), 1, seed=0))
    [(_, agent)] = esper.get_component(navdemo.Agent)
    chest = user.pixel_of((15.5 * TILE, 4.2 * TILE))[::-1]
    for height, is_hidden in (4.05, True), (3.95, False):
        agent.position = 15.5 * TILE, height * TILE
        user.viewer.mode.advance(0)
        assert (tuple(user.screen()[chest]) == WALL) == is_hidden


def test_pause_step_and_speed(start):
    user = start(npcs=1)
    user.play(10)

    def walked(action):
        before = user.crowd.positions.copy()
        action()
        return np.hypot(*(user.crowd.positions - before)[0])

    usual = walked(lambda: user.play(1))
    user.press("space")
    assert walked(lambda: user.play(5)) == 0 < usual
    assert walked(lambda: user.press("period")) == pytest.approx(usual, rel=0.1)
    user.press("space", "bracketright")
    assert walked(lambda: user.play(1)) == pytest.approx(2 * usual, rel=0.1)


def test_more_and_fewer_npcs_appear_on_screen(start):
    user = start(npcs=0)
    empty = user.screen()[:700, :1000]
    user.press("equal", "equal")
    user.play(1)
    assert len(user.crowd.entities) == 10
    assert (user.screen()[:700, :1000] != empty).any(axis=2).sum() > 5000
    user.press("minus", "minus")
    user.play(1)
    assert (user.screen()[:700, :1000] == empty).all()


def test_overlays_show_a_door_cutting_the_level_in_two(start):
    user = start(npcs=0)
    user.press("3")
    assert user.color_at((1, 1)) == user.color_at((15, 1)) != GRASS
    user.press("d")
    assert user.color_at((1, 1)) != user.color_at((15, 1))
    user.press("3", "1")
    assert user.color_at((1, 1)) == GRASS
    assert np.argmax(user.color_at((10, 4))) == 0


def test_a_clicked_npc_shows_its_route_and_why_it_waits(start):
    user = start(npcs=1)
    user.play(2)
    assert not user.accent_on_map()
    user.click(point=tuple(user.crowd.positions[0] + (0, 4)))
    assert user.accent_on_map() > 500
    assert "MOVING" in user.viewer.mode.notice((0, 0))
    [(_, agent)] = esper.get_component(navdemo.Agent)
    agent.speed = 0
    user.play(2)
    from navdemo.app.crowd_mode import hold_up  # It needs a display.

    assert hold_up(agent)
    assert hold_up(agent) in user.viewer.mode.notice((0, 0))


def test_the_wheel_zooms_at_the_pointer_and_a_right_drag_pans(start):
    user = start(npcs=0)
    fitted, zoom = user.screen()[:, :1000], user.viewer.camera.zoom
    point = user.grid.center_of((10, 2))
    pixel = user.pixel_of(point)
    user.xdotool(*user.move_to((10, 2)), "click", 4)
    user.wait_until(lambda: user.viewer.camera.zoom > zoom)
    assert user.pixel_of(point) == pytest.approx(pixel, abs=2)
    target = user.pixel_of(user.grid.center_of((13, 5)))
    user.drag((10, 2), (13, 5), button=3)
    assert user.pixel_of(point) == pytest.approx(target, abs=3)
    assert user.color_at((10, 2)) == WALL
    user.press("f")
    assert (user.screen()[:, :1000] == fitted).all()


def test_a_save_reloads_and_a_broken_save_keeps_the_old_level(start, tmp_path):
    user = start(npcs=3)
    user.press("space")
    (tmp_path / "yard.tmj").write_text("{ <b>")
    user.wait_until(lambda: user.viewer.error)
    assert "yard.tmj" in user.viewer.error
    red, green, _ = user.screen()[2, 2]
    assert red > 3 * green
    assert user.color_at((10, 1)) == WALL
    write_yard(tmp_path, YARD.replace(".", "#", 1))
    user.wait_until(lambda: not user.viewer.error)
    assert user.color_at((0, 0)) == WALL
    assert len(user.crowd.entities) == 3


def test_a_reload_keeps_the_view_that_was_asked_for(window, tmp_path, fresh_world):
    from navdemo.app.viewer import Viewer

    path = write_yard(tmp_path)
    user = User(window, Viewer(window, open_level(path, None, "top"), 1, seed=0, view="top"))
    before = user.grid
    side = {"properties": [{"name": "view", "type": "string", "value": "side"}]}
    path.write_text(json.dumps(json.loads(path.read_text()) | side))
    user.wait_until(lambda: user.grid is not before)
    [(_, agent)] = esper.get_component(navdemo.Agent)
    assert agent.stance is None


def test_an_xml_level_reloads_with_its_rules_when_its_tileset_is_saved(start, tmp_path):
    def save_tileset(tile):
        marked = f'<tile id="{tile}"><properties><property name="hard"/></properties></tile>'
        image = '<image source="tiles.png"/>'
        write(tmp_path / "art.tsx", f'<tileset tilewidth="16" tileheight="16">{image}{marked}</tileset>')

    write_yard(tmp_path)
    save_tileset(1)
    text = """<map width="4" height="3" tilewidth="16" tileheight="16"><tileset source="art.tsx"/>
        <layer><data encoding="csv">1,1,1,1, 1,2,2,1, 1,1,1,1</data></layer></map>"""
    file = write(tmp_path / "a.tmx", text)
    user = start(1, file, navdemo.Rules(properties="hard"))
    assert user.grid.blocked.sum() == 2
    save_tileset(0)
    user.wait_until(lambda: user.grid.blocked.sum() == 10)


def test_a_textbook_search_grows_step_by_step(start):
    user = start(npcs=0)
    user.press("t", "space")
    user.click((4, 4))
    user.click((15, 4), button=3)
    assert user.color_at((3, 4)) == GRASS
    user.press("period")
    opened = user.color_at((3, 4))
    assert opened[1] > 200
    assert "open:   G 1.0  +  H 12.0  =  F 13.0" in user.viewer.mode.notice(user.grid.center_of((3, 4)))
    user.press("comma")
    assert user.color_at((3, 4)) == GRASS
    user.press("space")
    user.wait_until(
        lambda: any(row.name == "result" and "cost" in row.value for row in user.viewer.mode.readings())
    )
    assert user.color_at((3, 4)) not in (GRASS, opened)
    assert user.color_at((12, 4)) == ACCENT
    user.press("s")
    assert user.viewer.mode.readings()[0].value == "depth_first"


@pytest.mark.slow
def test_every_bundled_level_opens_in_turn_with_all_overlays(start):
    user = start(npcs=0)
    user.press(*"123456")
    captions = set()
    for _ in bundled_levels():
        user.press("l")
        user.play(2)
        captions.add(user.window.caption)
        assert len(np.unique(user.screen()[::8, :1000:8].reshape(-1, 3), axis=0)) > 50
    assert captions == {f"navdemo: {file.name}" for file in bundled_levels().values()}


def test_the_panel_reports_each_processor_and_can_be_hidden(start):
    user = start(npcs=5)
    user.viewer.mode.advance(STEP)
    names = {row.name for row in user.viewer.mode.readings()}
    assert {
        "locate",
        "path",
        "waypoint",
        "movement",
        "render",
        "queue",
        "searches",
        "cache hit rate",
    } <= names
    assert (user.screen()[:, 1020:] > 180).all(axis=2).sum() > 500
    user.press("p")
    assert not (user.screen()[:, 1020:] > 180).all(axis=2).any()


@pytest.mark.slow
def test_escape_ends_the_program_and_saves_its_screenshot(window, tmp_path):
    picture = tmp_path / "last.png"
    command = [sys.executable, "-m", "navdemo", "run", write_yard(tmp_path), "--screenshot", picture]
    program = subprocess.Popen(command, cwd=ROOT)
    try:
        focus = ["xdotool", "search", "--sync", "--name", "yard.tmj", "windowfocus", "--sync"]
        subprocess.run(focus, check=True, timeout=2 * PATIENCE)
        subprocess.run(["xdotool", "key", "Escape"], check=True)
        assert program.wait(PATIENCE) == 0
    finally:
        program.kill()
    assert picture.exists()


def test_quick_load_goes_back_to_the_quick_save_and_plays_on_alike(start):
    user = start(10)
    user.press("F9")  # There is nothing to load yet.
    user.play(30)
    user.press("F5")
    walls = user.grid.blocked.copy()
    user.play(200)
    expected = user.crowd.positions
    for key in "minus", "plus":
        user.drag((2, 2), (2, 4))
        assert not np.array_equal(user.grid.blocked, walls)
        user.press(key)
        user.play(20)
        user.press("F9")
        assert np.array_equal(user.grid.blocked, walls)
        user.play(200)
        assert np.array_equal(user.crowd.positions, expected)
        assert user.screen().any()
