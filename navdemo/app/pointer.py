"""The mouse: telling clicks from drags, and what each does to the map and the camera."""

import math

import numpy as np
from pyglet.window import mouse

from navdemo.app.camera import Camera
from navdemo.app.hud import ACCENT
from navdemo.app.mode import Mode
from navdemo.app.scene import Scene

_DRAG_PIXELS = 5  # A hand moves less than this during a click.


class Gesture:
    """From the press of a button to its release. The left one edits walls or `selects`; the others pan."""

    def __init__(self, x: float, y: float, button: int, *, selects: bool) -> None:
        self._first = self._last = x, y
        self._button = button
        self._selects = selects and button == mouse.LEFT
        self._is_drag = self._builds = False

    def move(self, x: float, y: float, scene: Scene, camera: Camera) -> None:
        if not self._is_drag:
            if math.dist(self._last, (x, y)) < _DRAG_PIXELS:
                return
            self._builds = not scene.is_wall(camera.world_at(*self._last))
            self._is_drag = True
        if self._button != mouse.LEFT:
            camera.pan(x - self._last[0], y - self._last[1])
        elif not self._selects:
            scene.set_walls(camera.world_at(*self._last), camera.world_at(x, y), build=self._builds)
        self._last = x, y

    def draw(self, scene: Scene, camera: Camera) -> None:
        if self._selects and self._is_drag:
            left, bottom = camera.world_at(*self._first)
            right, top = camera.world_at(*self._last)
            corners = (left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)
            scene.draw_marked([np.array(corners)], ACCENT)

    def release(self, mode: Mode, camera: Camera) -> None:
        if self._selects:
            mode.select(camera.world_at(*self._first), camera.world_at(*self._last))
        elif not self._is_drag and self._button != mouse.MIDDLE:
            mode.click(camera.world_at(*self._last), is_right=self._button == mouse.RIGHT)
