"""Drives the viewer's real window through the X server, by xdotool."""

import subprocess
import time

import numpy as np

from navdemo.app.simulation import STEP

PATIENCE = 30  # Seconds. Only a failing test waits this long.
ACCENT = 255, 206, 92


class User:
    """Presses keys, clicks, and looks at the screen. Frames pass only while it waits for something."""

    def __init__(self, window, viewer):
        self.window, self.viewer = window, viewer
        self.events = 0
        window.push_handlers(on_key_release=self._count, on_mouse_release=self._count)

    def _count(self, *event):
        self.events += 1

    def xdotool(self, *words, releases=0):
        expected = self.events + releases
        subprocess.run(["xdotool", *map(str, words)], check=True)
        self.wait_until(lambda: self.events >= expected, play=False)

    def wait_until(self, condition, *, play=True):
        deadline = time.monotonic() + PATIENCE
        while self.window.dispatch_events() or not condition():
            assert time.monotonic() < deadline
            if play:
                self.viewer.advance(STEP)

    def play(self, frames):
        for _ in range(frames):
            self.viewer.advance(STEP)

    def press(self, *keys):
        for key in keys:
            self.xdotool("key", key, releases=1)

    def pixel_of(self, point):
        x, y, *_ = np.array([*point, 0, 1]) @ np.reshape(self.viewer.camera.view, (4, 4))
        return int(x), int(self.window.height - y)

    def move_to(self, cell=None, *, point=None):
        pixel = self.pixel_of(point or self.grid.center_of(cell))
        return "mousemove", *np.add(pixel, self.window.get_location())

    def click(self, cell=None, *, point=None, button=1):
        self.xdotool(*self.move_to(cell, point=point), "click", button, releases=1)

    def drag(self, start, end, button=1):
        self.xdotool(
            *self.move_to(start), "mousedown", button, *self.move_to(end), "mouseup", button, releases=1
        )

    def screen(self):
        from tests.render.pixels import capture

        self.viewer.refresh_text()
        self.viewer.on_draw()
        return capture(self.window)[..., :3]

    def color_at(self, cell):
        x, y = self.pixel_of(self.grid.center_of(cell))
        return tuple(self.screen()[y, x].tolist())

    def accent_on_map(self):
        return (self.screen()[:, :1000] == ACCENT).all(axis=2).sum()

    @property
    def grid(self):
        return self.viewer.scene.grid

    @property
    def crowd(self):
        return self.viewer.scene.simulation.crowd
