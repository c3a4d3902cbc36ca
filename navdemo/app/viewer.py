"""The live viewer: it routes input to a mode, plays a frame, and draws it with the panel."""

import functools
import gc
import math
import pathlib
import time

import numpy as np
import pyglet
from PIL import Image
from pyglet import gl
from pyglet.math import Mat4
from pyglet.window import BaseWindow, key

from navdemo import Level, LevelError, Rules
from navdemo.app import hud
from navdemo.app.camera import Camera
from navdemo.app.crowd_mode import CrowdMode
from navdemo.app.mode import Control, Mode, next_after
from navdemo.app.pointer import Gesture
from navdemo.app.scene import OVERLAYS, Scene
from navdemo.app.search_mode import SearchMode
from navdemo.app.simulation import STEP, open_level
from navdemo.app.watcher import Watcher
from navdemo.tiled.bundled import bundled_levels
from navdemo.tiled.errors import printable
from navdemo.tiled.level import files_of, is_side_view, projection_of

_LONGEST_FRAME = 1 / 15  # Seconds. On a slower machine play slows down, rather than take ever longer steps.
# Times real time.
_SLOWEST = 0.125
_FASTEST = 8.0
_PANEL_SECONDS = 0.3  # Between new readings, and between looks at the level's files.
_PAN_SPEED = 700.0  # Pixels a second.
_ZOOM_PER_NOTCH = 1.25
_LEAST_TILE = 8.0  # Pixels, when a level opens.
_LONGEST_TITLE = 20  # Characters.


def run_viewer(
    window: BaseWindow,
    level: Level,
    npc_count: int | None,
    seed: int,
    *,
    rules: Rules,
    view: str | None,
    frames: int | None,
    screenshot: pathlib.Path | None,
) -> None:
    """Play until the window is closed, or for `frames` fixed steps."""
    viewer = Viewer(window, level, npc_count, seed, rules, view)
    gc.freeze()  # Or a full collection would walk all that was loaded, within some frame.

    def tick(dt: float) -> None:
        viewer.advance(STEP if frames else dt)
        window.draw(dt)
        if viewer.frames == frames:
            pyglet.app.exit()

    pyglet.clock.schedule_interval(tick, STEP)
    pyglet.app.run(None)
    pyglet.clock.unschedule(tick)
    if screenshot:
        viewer.refresh_text()
        viewer.on_draw()
        picture_of(window).save(screenshot)
    viewer.close()
    window.close()


def picture_of(window: BaseWindow) -> Image.Image:
    """What has been drawn since the last flip."""
    width, height = window.get_framebuffer_size()
    pixels = np.empty((height, width, 4), np.uint8)
    gl.glReadPixels(0, 0, width, height, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
    return Image.fromarray(pixels[::-1, :, :3])


class Viewer:
    """Handles a window's events. Call `advance` once a frame."""

    def __init__(
        self,
        window: BaseWindow,
        level: Level,
        npc_count: int | None,
        seed: int,
        rules: Rules | None = None,
        view: str | None = None,
    ) -> None:
        self._window = window
        self._seed = seed
        # They are not for the bundled levels.
        self._ways_to_load = {files_of(level)[0]: (rules, view)}
        self._panel = hud.Panel()
        self._notice = hud.Notice(is_alarm=False)
        self._alarm = hud.Notice(is_alarm=True)
        self._held = key.KeyStateHandler()
        self._pointer = 0.0, 0.0
        self._gesture: Gesture | None = None
        self._overlays: set[str] = {"jumps"} if is_side_view(level) else set()
        self._speed = 1.0
        self._is_paused = False
        self._has_panel = True
        self.frames = 0
        self._last_reading = -math.inf, 0  # Its time and its frame.
        self._readings: list[hud.Row] = []
        self._enter(level, npc_count)
        self._reset_camera()
        window.push_handlers(self._held)
        window.push_handlers(self)

    def advance(self, dt: float) -> None:
        dt = min(dt, _LONGEST_FRAME)
        held = self._held
        right = held[key.RIGHT] - held[key.LEFT]
        up = held[key.UP] - held[key.DOWN]
        self.camera.pan(-right * _PAN_SPEED * dt, -up * _PAN_SPEED * dt)
        self.mode.advance(0.0 if self._is_paused else dt * self._speed)
        self.frames += 1
        if time.perf_counter() - self._last_reading[0] > _PANEL_SECONDS:
            self._take_readings()
            if self._watcher.has_changed():
                self._reload()

    def refresh_text(self) -> None:
        rows = [
            hud.Row(control.keys, control.meaning, is_key=True, is_lit=control.is_on)
            for control in self._controls()
        ]
        self._panel.show([*self._readings, hud.heading("keys"), *rows], *self._window.get_size())
        self._notice.show(self.mode.notice(self.camera.world_at(*self._pointer)), *self._map_size())
        self._alarm.show(self.error, *self._map_size())

    def close(self) -> None:
        self._window.remove_handlers(self)
        self._window.remove_handlers(self._held)
        self.scene.close()

    def on_draw(self) -> None:
        red, green, blue = np.divide(hud.BACKDROP, 255)
        gl.glClearColor(red, green, blue, 1)
        self._window.clear()
        self._window.view = self.camera.view
        self.scene.draw(self.mode, self._overlays)
        if self._gesture:
            self._gesture.draw(self.scene, self.camera)
        self._window.view = Mat4()
        self._notice.draw()
        self._alarm.draw()
        if self._has_panel:
            self._panel.draw()

    def on_text(self, text: str) -> None:
        self._act_on(text.lower())

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        if key.F1 <= symbol <= key.F12:  # They type no text.
            self._act_on(key.symbol_string(symbol))

    def on_mouse_motion(self, x: int, y: int, dx: int, dy: int) -> None:
        self._pointer = x, y

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        selects = bool(modifiers & key.MOD_SHIFT)
        self._gesture = Gesture(x, y, button, selects=selects) if x < self._map_size()[0] else None

    def on_mouse_drag(self, x: int, y: int, dx: int, dy: int, buttons: int, modifiers: int) -> None:
        if self._gesture:
            self._gesture.move(x, y, self.scene, self.camera)

    def on_mouse_release(self, x: int, y: int, button: int, modifiers: int) -> None:
        if self._gesture:
            self._gesture.release(self.mode, self.camera)
        self._gesture = None

    def on_mouse_scroll(self, x: int, y: int, scroll_x: float, scroll_y: float) -> None:
        self.camera.zoom_at(x, y, _ZOOM_PER_NOTCH**scroll_y)

    def on_resize(self, width: int, height: int) -> None:
        self._reset_camera()
        self.refresh_text()

    def on_close(self) -> bool:
        pyglet.app.exit()
        return True  # The window stays open for the screenshot.

    def _act_on(self, name: str) -> None:
        for control in self._controls():
            if action := control.actions.get(name):
                action()
        self.refresh_text()

    def _controls(self) -> list[Control]:
        overlays = [
            Control(digit, name, {digit: functools.partial(self._toggle, name)}, name in self._overlays)
            for digit, name in zip("1234567", OVERLAYS, strict=True)
        ]
        speeds = {"[": lambda: self._scale_speed(0.5), "]": lambda: self._scale_speed(2)}
        doors_closed = any(door.enabled for door in self.scene.level.doors.values())
        return [
            *self.mode.controls(),
            Control("drag", "build or clear walls", {}),
            Control("right drag", "pan; so do the arrows", {}),
            Control("wheel, F", "zoom, fit", {"f": self._fit}),
            Control("space", "pause", {" ": self._pause}, self._is_paused),
            Control("period", "one step", {".": self._step}),
            Control("[  ]", f"speed {self._speed:g}x", speeds, self._speed != 1),
            Control("D", "close or open doors", {"d": self.scene.toggle_doors}, doors_closed),
            Control("L", "next level", {"l": self._next_level}),
            Control("T", "textbook searches", {"t": self._switch_mode}, isinstance(self.mode, SearchMode)),
            *overlays,
            Control("P, Esc", "hide panel, quit", {"p": self._toggle_panel}),
        ]

    def _take_readings(self) -> None:
        now = time.perf_counter()
        then, frames_then = self._last_reading
        rate = (self.frames - frames_then) / (now - then)
        title = hud.heading(printable(self._file.stem)[:_LONGEST_TITLE], f"{rate:.0f} fps")
        self._readings = [title, *self.mode.readings()]
        self._last_reading = (now, self.frames)
        self.refresh_text()

    def _enter(self, level: Level, npc_count: int | None) -> None:
        self.scene = Scene(level, npc_count, self._seed)
        self.mode: Mode = CrowdMode(self.scene)
        self.mode.advance(0.0)
        self.error = ""
        self._watcher = Watcher(files_of(level))
        self._file = files_of(level)[0]
        self._bounds = projection_of(level).bounds
        self._window.set_caption(f"navdemo: {printable(self._file.name)}")

    def _open(self, file: pathlib.Path, npc_count: int | None) -> bool:
        """Change to a level, unless it is broken."""
        try:
            level = open_level(file, *self._ways_to_load.get(file, (None, None)))
        except LevelError as error:
            self.error = f"Keeping the last good level. {printable(error)}"
            if file == self._file:
                self._watcher.watch_too(error.files)
            return False
        self.scene.close()
        self._enter(level, npc_count)
        return True

    def _reload(self) -> None:
        bounds = self._bounds
        if self._open(self._file, self.scene.simulation.npc_count) and self._bounds != bounds:
            self._reset_camera()

    def _next_level(self) -> None:
        levels = bundled_levels()
        if self._open(levels[next_after(self._file.stem, levels)], None):
            self._reset_camera()

    def _map_size(self) -> tuple[int, int]:
        return max(self._window.width - hud.PANEL_WIDTH * self._has_panel, 1), max(self._window.height, 1)

    def _fit(self) -> None:
        self.camera = Camera(self._bounds, self.scene.tile, *self._map_size())

    def _reset_camera(self) -> None:
        """Show the whole level, or its middle if NPCs would otherwise be specks."""
        self._fit()
        width, height = self._map_size()
        self.camera.zoom_at(width / 2, height / 2, max(_LEAST_TILE / (self.camera.zoom * self.scene.tile), 1))

    def _switch_mode(self) -> None:
        self.mode = CrowdMode(self.scene) if isinstance(self.mode, SearchMode) else SearchMode(self.scene)

    def _toggle(self, overlay: str) -> None:
        self._overlays ^= {overlay}

    def _toggle_panel(self) -> None:
        self._has_panel = not self._has_panel

    def _scale_speed(self, factor: float) -> None:
        self._speed = min(max(self._speed * factor, _SLOWEST), _FASTEST)

    def _pause(self) -> None:
        self._is_paused = not self._is_paused

    def _step(self) -> None:
        self._is_paused = True
        self.mode.step_once()
