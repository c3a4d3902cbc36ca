"""Every agent of a crowd, in one instanced draw."""

from typing import Any

import esper
import pyglet
from numpy.typing import ArrayLike

from navdemo import Crowd, _checks
from navdemo._checks import Point
from navdemo.render import characters
from navdemo.render.instances import Instances
from navdemo.render.looks import Looks
from navdemo.render.sprites import SPRITE, SPRITE_FRAGMENT, SPRITE_VERTEX, Sprites

_VERTEX = SPRITE_VERTEX + "void main() { place_sprite(quad_corner()); }"
_FRAGMENT = SPRITE_FRAGMENT + "void main() { pixel = sprite_pixel(); }"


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
            columns, rows = characters.SHEET
            anchor = characters.ANCHOR
        self._looks = Looks(columns * rows)
        self._sprites = Sprites(crowd, self._looks, image, (columns, rows), anchor, sort_by_y)
        self._instances = Instances(SPRITE, _VERTEX, _FRAGMENT)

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
        self._sprites.invalidate()

    def draw(self) -> None:
        """Draw every agent where it now is."""
        self._instances.upload(self._sprites.records(up=1))
        self._instances.draw(**self._sprites.bind(up=1))

    def delete(self) -> None:
        """Free its graphics memory now. A game's own image is left alone."""
        self._instances.delete()
        self._sprites.delete()


def sprites_of(renderer: CrowdRenderer, name: str) -> Sprites:
    """What a renderer draws. `name` is the argument that it was passed as."""
    if not isinstance(renderer, CrowdRenderer):
        raise TypeError(f"{name} must be a CrowdRenderer, not {renderer!r}")
    return renderer._sprites


class RenderProcessor(esper.Processor):
    """The last stage of a frame: makes a crowd's sprites and sorts them, so that `draw` only draws.

    Add it below the priority given to `install`, as esper's default of 0 is.
    """

    def __init__(self, renderer: CrowdRenderer) -> None:
        self._sprites = sprites_of(renderer, "renderer")

    def process(self, *args: Any, **kwargs: Any) -> None:
        self._sprites.prepare()
