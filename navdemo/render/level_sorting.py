"""Scenery and a crowd in one draw call, from back to front.

A depth buffer would need no sorting, but it keeps one depth for each pixel, and so cannot show an NPC through
a soft edge, a shadow or glass. Instead the scenery is sorted once, and each frame merges the crowd into it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from navdemo._kernel import Floats
from navdemo.grid.realms import Area
from navdemo.render.instances import Instances
from navdemo.render.level_quads import STAMP_FRAGMENT, STAMP_VERTEX, Painter, Runs, View
from navdemo.render.level_scene import Sheet
from navdemo.render.sprites import SPRITE, SPRITE_FRAGMENT, SPRITE_VERTEX, Sprites, depths_of

_VERTEX = """
in float stamp;
flat out int is_scenery;

void main() {
    is_scenery = int(stamp > 0.0);
    if (stamp > 0.0) place_stamp(int(stamp), point, quad_corner(), color);
    else place_sprite(quad_corner());
}
"""
_FRAGMENT = """
flat in int is_scenery;

void main() {
    vec4 sprite = sprite_pixel();  // Outside any branch, where GL defines which mipmap is read.
    pixel = is_scenery != 0 ? stamp_pixel() : sprite;
}
"""
_BYTES = np.dtype((np.void, SPRITE.itemsize))  # numpy joins records field by field, and these whole.


class SortedScenery:
    """The layers that NPCs walk among. `reaches` is by stamp, and `up` is as for `Sprites`."""

    def __init__(self, sheets: list[Sheet], reaches: Floats, up: int) -> None:
        pieces = np.concatenate([np.empty(0, SPRITE), *map(_pieces_of, sheets)])
        depths = np.concatenate([np.empty(0, np.float32), *(sheet.quads[:, 3] for sheet in sheets)])
        order = np.argsort(depths, kind="stable")  # Level pieces keep Tiled's order.
        self._pieces = pieces.take(order)
        self._depths = depths[order]
        self._up = up
        self._runs = Runs(self._pieces["point"], reaches[self._pieces["stamp"].astype(np.int32)])
        self._instances = Instances(
            SPRITE, SPRITE_VERTEX + STAMP_VERTEX + _VERTEX, SPRITE_FRAGMENT + STAMP_FRAGMENT + _FRAGMENT
        )

    def upload(self, sprites: Sprites, view: View, area: Area | None) -> None:
        """Merge the crowd, or those of it in an area, with the scenery in view."""
        records = sprites.records(self._up, area)
        if len(seen := self._runs.quads_within(np.array(view.low), np.array(view.high))):
            # A stable sort merges two sorted runs in one pass, and lets an NPC win a tie.
            depths = np.concatenate([self._depths[seen], depths_of(records, self._up)])
            both = np.concatenate([self._pieces.view(_BYTES).take(seen), records.view(_BYTES)])
            records = both.take(np.argsort(depths, kind="stable"))
        self._instances.upload(records)

    def draw(self, sprites: Sprites, painter: Painter, view: View) -> None:
        self._instances.draw(**painter.bind(view), **sprites.bind(self._up))

    def delete(self) -> None:
        self._instances.delete()


def _pieces_of(sheet: Sheet) -> NDArray[Any]:
    pieces = np.zeros(len(sheet.quads), SPRITE)
    pieces["point"] = sheet.quads[:, :2] + sheet.offset
    pieces["stamp"] = sheet.quads[:, 2]
    pieces["color"] = np.rint(sheet.tint * 255)
    return pieces
