"""A crowd as sprites: a record for each agent, and the shader functions that draw one."""

from typing import Any

import numpy as np
import pyglet
from numpy.typing import NDArray

from navdemo import Crowd
from navdemo._checks import Point
from navdemo.ecs.crowd import feet_in
from navdemo.grid.realms import Area
from navdemo.render import characters
from navdemo.render.looks import Looks

# A piece of scenery fits the same record, so that the two can be sorted together: see `level_sorting`.
SPRITE = np.dtype(
    [
        ("point", "f4", 2),
        ("size", "f4"),
        ("frame", "f4"),
        ("color", "u1", 4),
        ("skin", "u1", 4),
        ("hair", "u1", 4),
        ("stamp", "f4"),  # 0 for an agent.
    ]
)
SPRITE_VERTEX = """
in vec2 point;
in float size, frame;
in vec4 color, skin, hair;
uniform vec2 sheet, anchor;
uniform vec4 region;  // The image within its texture: left, bottom, right, top.
uniform float aspect;  // A frame's height over its width. Negative where the world's y points down.
uniform bool is_character;
out vec2 sheet_point;
flat out vec4 red, green, blue;  // What each channel of the image is dyed.

void place_sprite(vec2 corner) {
    gl_Position = project(point + (corner - anchor) * size * vec2(1.0, aspect));
    int row = int(frame) / int(sheet.x);
    vec2 place = vec2(frame - row * sheet.x, sheet.y - 1.0 - row);
    // A hair's breadth inside the frame, or its edge would show the next one.
    sheet_point = mix(region.xy, region.zw, (place + mix(vec2(0.001), vec2(0.999), corner)) / sheet);
    red = is_character ? color : color * vec4(1, 0, 0, 1);
    green = is_character ? skin : color * vec4(0, 1, 0, 1);
    blue = is_character ? hair : color * vec4(0, 0, 1, 1);
}
"""
SPRITE_FRAGMENT = """
in vec2 sheet_point;
flat in vec4 red, green, blue;
uniform sampler2D image;

vec4 sprite_pixel() {
    vec4 ink = texture(image, sheet_point);
    return premultiplied(vec4(ink.r * red.rgb + ink.g * green.rgb + ink.b * blue.rgb, ink.a * red.a));
}
"""


class Sprites:
    """`up` is the sign of the world's y towards the top of the screen."""

    def __init__(
        self,
        crowd: Crowd,
        looks: Looks,
        image: pyglet.image.AbstractImage | None,
        sheet: tuple[int, int],
        anchor: Point,
        sort_by_y: bool,
    ) -> None:
        columns, rows = sheet
        self._crowd = crowd
        self._sort_by_y = sort_by_y
        self._is_character = image is None
        self._texture = characters.texture() if image is None else image.get_texture()
        self._frame_width = self._texture.width / columns
        self._aspect = self._texture.height / rows / self._frame_width
        corners = self._texture.tex_coords
        self._uniforms = {
            "sheet": sheet,
            "anchor": anchor,
            "region": (*corners[0:2], *corners[6:8]),
            "is_character": self._is_character,
        }
        self._looks = looks
        self._asked: tuple[int, Area | None] = 1, None
        self._is_deleted = False
        self._prepared: NDArray[Any] | None = None

    def prepare(self) -> None:
        """Make the records ahead of the next `records`, as the last asked for them."""
        self._prepared = self._gathered(*self._asked)

    def invalidate(self) -> None:
        """Drop what was prepared."""
        self._prepared = None

    def records(self, up: int, area: Area | None = None) -> NDArray[Any]:
        """Every agent, or those in an area, as it now is, in the order of painting."""
        if self._is_deleted:
            raise ValueError("this CrowdRenderer was deleted")
        prepared = self._prepared if (up, area) == self._asked else None
        self._prepared = None
        self._asked = up, area
        return self._gathered(up, area) if prepared is None else prepared

    def bind(self, up: int) -> dict[str, Any]:
        """Put the image on the first texture unit, and return the shader's uniforms."""
        self._texture.bind()
        return self._uniforms | {"aspect": up * self._aspect}

    def delete(self) -> None:
        if self._is_character and not self._is_deleted:
            self._texture.delete()
        self._is_deleted = True

    def _gathered(self, up: int, area: Area | None) -> NDArray[Any]:
        records = self._defaults(up)
        self._looks.apply(self._crowd.entities, records)
        if area:
            x, y = (self._crowd.cells - (area.x, area.y)).T
            records = records.compress((x >= 0) & (x < area.width) & (y >= 0) & (y < area.height))
        return records.take(np.argsort(depths_of(records, up))) if self._sort_by_y else records

    def _defaults(self, up: int) -> NDArray[Any]:
        crowd = self._crowd
        records = np.zeros(len(crowd.entities), SPRITE)
        records["point"] = feet_in(crowd) if self._is_character else crowd.positions
        if not self._is_character:
            records["size"] = self._frame_width
            records["color"] = 255
            return records
        records["size"] = crowd.radii * characters.SIZE_IN_RADII
        records["frame"] = characters.frames_of(
            crowd.headings * (1, up), crowd.velocities, crowd.remaining, crowd.radii
        )
        for part, palette in (
            ("color", characters.CLOTHES),
            ("skin", characters.SKINS),
            ("hair", characters.HAIRS),
        ):
            records[part] = palette.take(crowd.entities % len(palette), axis=0)
        return records


def depths_of(records: NDArray[Any], up: int) -> NDArray[Any]:
    """How far down the screen each agent's feet are. Greater is nearer, and is painted later."""
    return np.asarray(-up * records["point"][:, 1])
