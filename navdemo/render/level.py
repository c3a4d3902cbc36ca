"""A level, drawn as Tiled draws it."""

import os
import pathlib
import time
import warnings
from collections.abc import Callable, Iterable

import numpy as np
from pyglet import gl

from navdemo import Level, LevelMap
from navdemo._checks import Point
from navdemo._kernel import Singles
from navdemo.render.crowd import CrowdRenderer, sprites_of
from navdemo.render.graphics import integer
from navdemo.render.level_atlas import Atlas
from navdemo.render.level_layers import check_names, listed_names, stacked
from navdemo.render.level_quads import Painter, Quads, View, current_view
from navdemo.render.level_scene import Scene, Sheet, Stamp, Stamps
from navdemo.render.level_sorting import SortedScenery
from navdemo.tiled.errors import printable
from navdemo.tiled.layers import Layer
from navdemo.tiled.level import document_of, files_of
from navdemo.tiled.level_map import area_of, documents_beside

_MOST_NAMED = 3  # Images that it cannot use.


class LevelRenderer:
    """Draws a level in world coordinates, through the current window's own `projection` and `view`.

    `among` names the layers or groups whose tiles and objects NPCs walk among: `draw(crowd_renderer)` sorts
    those and the crowd by their feet. `above` names the first layer or group that goes over NPCs; by default
    it is the first with "above", "foreground" or "overhead" in its name, or the first after all of `among`.
    `images` is a folder in which to look for images first, by their file names. A missing image gives a
    warning and flat colours. `clock` gives the time of tile animations, in seconds.
    Given one of a world's `maps`, it draws that alone, and only the NPCs on it.
    """

    def __init__(
        self,
        level: Level | LevelMap,
        *,
        among: str | Iterable[str] | None = None,
        above: str | None = None,
        images: str | os.PathLike[str] | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        if not isinstance(level, Level | LevelMap):
            raise TypeError(f"level must be the Level that load_level returned, not {level!r}")
        maps = list(level.maps.values()) if isinstance(level, Level) else [level]
        documents = documents_beside(maps[0])
        self._area = area_of(maps[0]) if len(maps) < len(documents) else None
        every_layer = [layer for each in documents for layer in each.layers]
        check_names(every_layer, among := listed_names(among), "among")
        check_names(every_layer, [] if above is None else [above], "above")
        layers = [document_of(each).layers for each in maps]
        self._layers = [layer for of_map in layers for layer in of_map]
        self._stack = stacked(layers, above, among)
        self._halves = stacked(layers, above, [])
        atlas = Atlas(None if images is None else pathlib.Path(images))
        stamps = Stamps()
        sheets: dict[Layer, Sheet] = {}
        for each in maps:
            sheets |= Scene(each, atlas, stamps, set(self._stack.among)).sheets
        pixels, self._boxes = atlas.packed(integer(gl.GL_MAX_TEXTURE_SIZE))
        file = files_of(level)[0] if isinstance(level, Level) else document_of(level).path
        unusable = atlas.unusable[:_MOST_NAMED]
        if len(atlas.unusable) > _MOST_NAMED:
            unusable.append(f"nor can it use {len(atlas.unusable) - _MOST_NAMED} more")
        for doubt in unusable + atlas.warnings:
            warnings.warn(printable(f"{file}: {doubt}"), stacklevel=2)
        self._clock = clock
        self._animations = stamps.animations
        self._doors = stamps.doors
        self._stamps = stamps.listed
        self._changes = dict[int, Stamp]()
        self._table = self._rows(stamps.listed)
        self._painter: Painter | None = Painter(pixels, self._table)
        reaches = stamps.reaches()
        self._sheets = {
            layer: (sheet._replace(quads=sheet.quads[:0].copy()), Quads(sheet.quads, reaches))
            for layer, sheet in sheets.items()
            if len(sheet.quads)
        }
        walked = [sheets[layer] for layer in self._stack.among if layer in sheets]
        self._scenery = SortedScenery(walked, reaches, up=1 if document_of(level).projection.y_up else -1)

    def draw(self, crowd_renderer: CrowdRenderer | None = None) -> None:
        """Draw every layer, and with them a crowd, if one is given."""
        if crowd_renderer is None:
            self._draw(self._layers, *self._begin())
        else:
            draw_with_crowd(self, crowd_renderer)

    def draw_below(self) -> None:
        """Draw the layers before `above`, for a game that draws its own NPCs next."""
        self._draw(self._halves.under, *self._begin())

    def draw_above(self) -> None:
        """Draw the rest of the layers, if there are any."""
        self._draw(self._halves.over, *self._begin())

    def delete(self) -> None:
        """Free its graphics memory now. A second call does nothing."""
        if self._painter:
            for _, quads in self._sheets.values():
                quads.delete()
            self._scenery.delete()
            self._painter.delete()
            self._painter = None

    def _begin(self) -> tuple[Painter, View]:
        if not self._painter:
            raise ValueError("this LevelRenderer was deleted")
        self._update_stamps(self._painter)
        return self._painter, current_view()

    def _draw(self, layers: list[Layer], painter: Painter, view: View) -> None:
        sheets = (self._sheets[layer] for layer in layers if layer in self._sheets)
        layers_seen = [
            (quads, self._shift(sheet, view), tuple(sheet.tint.tolist())) for sheet, quads in sheets
        ]
        painter.draw(layers_seen, view)

    def _shift(self, sheet: Sheet, view: View) -> Point:
        origin = sheet.parallax_origin.tolist()
        axes = (
            view.centre or origin,
            origin,
            sheet.offset.tolist(),
            sheet.parallax.tolist(),
            sheet.period.tolist(),
        )
        x, y = map(_shift_along, *axes)
        return x, y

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


def _shift_along(centre: float, origin: float, offset: float, parallax: float, period: float) -> float:
    shift = offset + (centre - origin) * (1 - parallax)
    return shift % period if period > 0 else shift


def draw_with_crowd(
    renderer: LevelRenderer, crowd_renderer: CrowdRenderer, on_ground: Callable[[], None] = lambda: None
) -> None:
    """`renderer.draw(crowd_renderer)`, calling `on_ground` to draw what the crowd walks over."""
    sprites = sprites_of(crowd_renderer, "crowd_renderer")
    painter, view = renderer._begin()
    renderer._scenery.upload(sprites, view, renderer._area)
    renderer._draw(renderer._stack.under, painter, view)
    on_ground()
    renderer._scenery.draw(sprites, painter, view)
    renderer._draw(renderer._stack.over, painter, view)
