"""A level, drawn as Tiled draws it."""

import os
import pathlib
import time
import warnings
from collections.abc import Callable

import numpy as np

from navdemo import Level
from navdemo._kernel import Floats, Singles
from navdemo.render.level_atlas import Atlas
from navdemo.render.level_quads import Painter, Quads, current_view, longest_texture_side
from navdemo.render.level_scene import Scene, Sheet, Stamp
from navdemo.tiled.errors import printable
from navdemo.tiled.layers import Layer
from navdemo.tiled.level import document_of
from navdemo.tiled.projection import apply
from navdemo.tiled.rules import words_in

_ABOVE_WORDS = frozenset(["above", "foreground", "overhead"])


class LevelRenderer:
    """Draws a level in world coordinates, through the current window's own `projection` and `view`.

    To put NPCs between layers, call `draw_below`, draw them, and call `draw_above`. `above` names the first
    layer or group that goes over them; by default it is the first with "above", "foreground" or "overhead" in
    its name, if there is one. `images` is a folder in which to look for images first, by their file names. A
    missing image gives a warning and flat colours. `clock` gives the time of tile animations, in seconds.
    """

    def __init__(
        self,
        level: Level,
        *,
        above: str | None = None,
        images: str | os.PathLike[str] | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        if not isinstance(level, Level):
            raise TypeError(f"level must be the Level that load_level returned, not {level!r}")
        document = document_of(level)
        layers_below = set(document.layers[: _first_above(document.layers, above)])
        atlas = Atlas(None if images is None else pathlib.Path(images))
        scene = Scene(level, atlas)
        pixels, self._boxes = atlas.packed(longest_texture_side())
        for doubt in atlas.warnings:
            warnings.warn(printable(f"{document.path}: {doubt}"), stacklevel=2)
        self._clock, self._animations, self._doors = clock, scene.animations, scene.doors
        self._stamps, self._changes = scene.stamps, dict[int, Stamp]()
        self._table = self._rows(scene.stamps)
        self._painter: Painter | None = Painter(pixels, self._table)
        parallax_origin = document.header.parallaxoriginx, document.header.parallaxoriginy
        self._parallax_origin = apply(document.projection.screen_to_world, parallax_origin)
        self._below: list[tuple[Sheet, Quads]] = []
        self._above: list[tuple[Sheet, Quads]] = []
        reaches = _reaches(scene)
        for layer, sheet in scene.sheets.items():
            if len(sheet.quads):
                quads = Quads(sheet.quads, reaches[sheet.quads[:, 2].astype(np.int32)].max())
                side = self._below if layer in layers_below else self._above
                side.append((sheet._replace(quads=sheet.quads[:0].copy()), quads))

    def draw(self) -> None:
        """Draw every layer."""
        self._draw(self._below + self._above)

    def draw_below(self) -> None:
        """Draw the layers that lie under NPCs."""
        self._draw(self._below)

    def draw_above(self) -> None:
        """Draw the layers that lie over NPCs, if there are any."""
        self._draw(self._above)

    def delete(self) -> None:
        """Free its graphics memory now. A second call does nothing."""
        if self._painter:
            for _, quads in self._below + self._above:
                quads.delete()
            self._painter.delete()
            self._painter = None

    def _draw(self, sheets: list[tuple[Sheet, Quads]]) -> None:
        if not self._painter:
            raise ValueError("this LevelRenderer was deleted")
        self._update_stamps(self._painter)
        view = current_view()
        from_origin = (view.low + view.high) / 2 - self._parallax_origin if view else np.zeros(2)
        with self._painter as painter:
            for sheet, quads in sheets:
                shift = sheet.offset + from_origin * (1 - sheet.parallax)
                np.mod(shift, sheet.period, out=shift, where=sheet.period > 0)
                painter.draw(quads, shift, sheet.tint, view)

    def _update_stamps(self, painter: Painter) -> None:
        now = self._clock()
        changes = {number: self._stamps[number] for number in self._doors}
        changes |= {animation.stamp: animation.frame_at(now) for animation in self._animations}
        changes |= {number: self._stamps[0] for number, door in self._doors.items() if not door.enabled}
        if changes != self._changes:
            self._changes = changes
            self._table[list(changes)] = self._rows(list(changes.values()))
            painter.stamps.upload(self._table)

    def _rows(self, stamps: list[Stamp]) -> Singles:
        """Stamps as the shader reads them, each followed by its picture's box in the atlas."""
        pictures = [int(stamp.picture) for stamp in stamps]
        boxes = self._boxes[pictures] if len(self._boxes) else np.zeros((len(stamps), 4))
        return np.hstack([stamps, boxes]).astype(np.float32)


def _first_above(layers: list[Layer], name: str | None) -> int:
    for number, layer in enumerate(layers):
        names = [part.name for part in layer.lineage]
        if name in names or (name is None and any(words_in(part) & _ABOVE_WORDS for part in names)):
            return number
    if name is not None:
        raise ValueError(f"above must name one of {[layer.source.name for layer in layers]}, not {name!r}")
    return len(layers)


def _reaches(scene: Scene) -> Floats:
    """For each stamp, a bound on how far from its point it draws, in any frame."""
    reaches = np.abs(np.array(scene.stamps)[:, :6]).reshape(-1, 3, 2).sum(axis=1).max(axis=1)
    for animation in scene.animations:
        reaches[animation.stamp] = np.abs(np.array(animation.frames)[:, :6]).sum(axis=1).max()
    return np.asarray(reaches)
