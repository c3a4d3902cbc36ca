import runpy
from types import SimpleNamespace

import pytest

from tests.support import ROOT

STEP = 1 / 30


class Player:
    """Plays an example in its own window, in place of pyglet's main loop. `game` holds its globals."""

    def __init__(self, game, update):
        self.game, self._update = game, update

    def frames(self, seconds):
        for frame in range(round(seconds / STEP)):
            self._update(STEP)
            yield frame

    def wait(self, seconds):
        for _ in self.frames(seconds):
            pass

    def wait_until(self, condition, *, seconds):
        assert any(condition() for _ in self.frames(seconds)), f"not within {seconds} s of game time"

    def send(self, event, *arguments):
        self.game.window.dispatch_event(event, *arguments)
        self.game.window.dispatch_events()

    def click(self, point):
        self.send("on_mouse_press", *point, 1, 0)

    def screen(self):
        """A freshly drawn frame, as RGB indexed [y, x] in world coordinates."""
        from tests.render.pixels import capture

        self.game.window.switch_to()
        self.game.on_draw()
        return capture(self.game.window)[::-1, :, :3]


@pytest.fixture
def play(display, fresh_world, monkeypatch):
    """Starts the example of a given name, and returns its `Player`."""
    import pyglet.app

    scheduled = []
    monkeypatch.setattr(pyglet.app, "run", lambda *interval: None)
    monkeypatch.setattr(pyglet.clock, "schedule_interval", lambda update, _: scheduled.append(update))
    windows = []

    def start(name):
        game = SimpleNamespace(**runpy.run_path(str(ROOT / "examples" / f"{name}.py")))
        windows.append(game.window)
        game.window.dispatch_events()
        return Player(game, scheduled.pop())

    yield start
    for window in windows:
        window.close()
