"""On a screen of twice the density, everything looks and clicks as on an ordinary one."""

import contextlib
import shutil
import subprocess
import time

import esper
import numpy as np
import pytest

import navdemo
from tests.app.user import PATIENCE
from tests.conftest import HAS_XVFB
from tests.support import ROOT, require

EXAMPLES = sorted(
    file.stem for file in (ROOT / "examples").glob("*.py") if "import pyglet" in file.read_text("utf-8")
)


@pytest.fixture
def set_density(monkeypatch):
    """For the windows made after it, which start from pyglet's own default."""
    require(HAS_XVFB and shutil.which("xdotool"), "Xvfb and xdotool are needed to drive a window")
    import pyglet.display.xlib

    def set_density(density):
        monkeypatch.setattr(pyglet.display.xlib.XlibScreen, "get_dpi", lambda screen: 96 * density)
        monkeypatch.setattr(pyglet.options, "dpi_scaling", "platform")

    return set_density


def click(window, right, down):
    """By the X server, in the screen's pixels from the window's top left. Returns once it has been heard."""
    heard, deadline = [], time.monotonic() + PATIENCE
    window.push_handlers(on_mouse_release=lambda *event: heard.append(event))
    x, y = np.add(window.get_location(), (right, down))
    subprocess.run(["xdotool", "mousemove", str(x), str(y), "click", "1"], check=True)
    while not heard:
        assert time.monotonic() < deadline
        window.dispatch_events()


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_fills_its_window(name, set_density, play):
    pictures = []
    for density in 1, 2:
        set_density(density)
        player = play(name)
        pictures.append(player.screen().astype(float))
        if crowd := getattr(player.game, "crowd", None):
            crowd.uninstall()
        esper.clear_database()
    ordinary, dense = pictures
    height, width, _ = ordinary.shape
    assert dense.shape == (2 * height, 2 * width, 3)
    shrunk = dense.reshape(height, 2, width, 2, 3).mean(axis=(1, 3))
    assert (abs(shrunk - ordinary).max(axis=2) > 16).mean() < 0.1  # Text, and what is placed at random.


def test_a_click_sends_the_crowd_to_what_is_drawn_there(set_density, play):
    set_density(2)
    player = play("smallest")
    click(player.game.window, 2 * 512, 2 * (768 - 352))
    goals = [agent.goal for _, agent in esper.get_component(navdemo.Agent)]
    np.testing.assert_allclose(goals, [(512, 352)] * 100, atol=1)


def test_the_viewer_and_its_lines_are_as_large(set_density):
    from navdemo.app.display import open_window
    from navdemo.render.marks import Lines
    from tests.render.pixels import capture

    set_density(2)
    with contextlib.closing(open_window()) as window:
        window.clear()
        Lines().draw([np.array([(0, 100), (window.width, 100)])], (255, 0, 0, 255), width=4)
        is_red = capture(window)[::-1, :, 0] == 255
    assert is_red.shape == (1600, 2560)
    assert np.flatnonzero(is_red.all(axis=1)).tolist() == list(range(196, 204))
