"""Every agent of a crowd, in one instanced draw."""

from typing import Any

import esper
import numpy as np
import pyglet
from numpy.typing import ArrayLike, NDArray

from navdemo import Crowd, _checks
from navdemo._checks import Point
from navdemo.render import characters
from navdemo.render.instances import Instances
from navdemo.render.looks import Looks

_SPRITE = np.dtype(
    [
        ("point", "f4", 2),
        ("size", "f4"),
        ("frame", "f4"),
        ("color", "u1", 4),
        ("skin", "u1", 4),
        ("hair", "u1", 4),
    ]
)
_VERTEX = """
in vec2 point;
in float size, frame;
in vec4 color, skin, hair;
uniform vec2 sheet, anchor;
uniform vec4 region;  // The image within its texture: left, bottom, right, top.
uniform float aspect;
uniform bool is_character;
out vec2 texel;
flat out vec4 red, green, blue;  // What each channel of the image is dyed.

void main() {
    vec2 corner = quad_corner();
    gl_Position = project(point + (corner - anchor) * size * vec2(1.0, aspect));
    int row = int(frame) / int(sheet.x);
    vec2 place = vec2(frame - row * sheet.x, sheet.y - 1.0 - row);
    // A hair's breadth inside the frame, or its edge would show the next one.
    texel = mix(region.xy, region.zw, (place + mix(vec2(0.001), vec2(0.999), corner)) / sheet);
    red = is_character ? color : color * vec4(1, 0, 0, 1);
    green = is_character ? skin : color * vec4(0, 1, 0, 1);
    blue = is_character ? hair : color * vec4(0, 0, 1, 1);
}
"""
_FRAGMENT = """
in vec2 texel;
flat in vec4 red, green, blue;
uniform sampler2D image;
out vec4 pixel;

void main() {
    vec4 ink = texture(image, texel);
    pixel = vec4(ink.r * red.rgb + ink.g * green.rgb + ink.b * blue.rgb, ink.a * red.a);
}
"""


class CrowdRenderer:
    """Draws a crowd in world coordinates, y up, through the window's own `projection` and `view`.

    Without an `image`, agents are little characters that face where they walk. `sheet` cuts the image into
    (columns, rows) of frames, numbered from the top left. `anchor` is the point of a frame that lies on the
    agent, in shares from the bottom left. With `sort_by_y`, agents lower on the screen are drawn in front.
    """

    def __init__(
        self,
        crowd: Crowd,
        image: pyglet.image.AbstractImage | None = None,
        *,
        sheet: tuple[int, int] = (1, 1),
        anchor: Point = (0.5, 0.5),
        sort_by_y: bool = True,
    ) -> None:
        if not isinstance(crowd, Crowd):
            raise TypeError(f"crowd must be the Crowd that install returned, not {crowd!r}")
        if not isinstance(image, pyglet.image.AbstractImage | None):
            raise TypeError(f"image must be a pyglet image or None, not {image!r}")
        columns, rows = (_checks.integer(side, "sheet", least=1) for side in _checks.cell(sheet, "sheet"))
        anchor = _checks.point(anchor, "anchor")
        if image is None:
            (columns, rows), anchor = characters.SHEET, characters.ANCHOR
        self._crowd, self._sort_by_y, self._is_character = crowd, sort_by_y, image is None
        self._texture = characters.texture() if image is None else image.get_texture()
        self._frame_width = self._texture.width / columns
        corners = self._texture.tex_coords
        self._uniforms = {
            "sheet": (columns, rows),
            "anchor": anchor,
            "region": (*corners[0:2], *corners[6:8]),
            "aspect": self._texture.height / rows / self._frame_width,
            "is_character": self._is_character,
        }
        self._looks = Looks(columns * rows)
        self._sprites = Instances(_SPRITE, _VERTEX, _FRAGMENT)
        self._is_uploaded = False

    def set_look(
        self,
        entities: ArrayLike,
        *,
        frame: ArrayLike | None = None,
        color: ArrayLike | None = None,
        size: ArrayLike | None = None,
    ) -> None:
        """Change how one entity or many look, until they are deleted. Give one value, or one for each.

        `color` is RGB or RGBA, 0 to 255, and tints an image or dyes a character's clothes. `size` is a
        frame's width in world units.
        """
        self._looks.set(entities, frame, color, size)
        self._is_uploaded = False

    def draw(self) -> None:
        """Draw every agent where it now is."""
        if not self._is_uploaded:
            self._upload()
        self._is_uploaded = False
        self._texture.bind()
        self._sprites.draw(**self._uniforms)

    def delete(self) -> None:
        """Free its graphics memory now. A game's own image is left alone."""
        self._sprites.delete()
        self._is_uploaded = False
        if self._is_character and self._texture.id:
            self._texture.delete()

    def _upload(self) -> None:
        sprites = self._default_sprites()
        self._looks.apply(self._crowd.entities, sprites)
        if self._sort_by_y:
            sprites = sprites.take(np.argsort(-sprites["point"][:, 1]))
        self._sprites.upload(sprites)
        self._is_uploaded = True

    def _default_sprites(self) -> NDArray[Any]:
        crowd = self._crowd
        sprites = np.zeros(len(crowd.entities), _SPRITE)
        sprites["point"] = crowd.positions
        if not self._is_character:
            sprites["size"], sprites["color"] = self._frame_width, 255
            return sprites
        sprites["size"] = crowd.radii * characters.SIZE_IN_RADII
        sprites["frame"] = characters.frames_of(
            crowd.headings, crowd.velocities, crowd.remaining, crowd.radii
        )
        for part, palette in (
            ("color", characters.CLOTHES),
            ("skin", characters.SKINS),
            ("hair", characters.HAIRS),
        ):
            sprites[part] = palette.take(crowd.entities % len(palette), axis=0)
        return sprites


class RenderProcessor(esper.Processor):
    """The last stage of a frame: sorts a crowd's sprites and hands them to pyglet, so `draw` only draws.

    Add it below the priority given to `install`, as esper's default of 0 is.
    """

    def __init__(self, renderer: CrowdRenderer) -> None:
        if not isinstance(renderer, CrowdRenderer):
            raise TypeError(f"renderer must be a CrowdRenderer, not {renderer!r}")
        self._renderer = renderer

    def process(self, *args: Any, **kwargs: Any) -> None:
        self._renderer._upload()
