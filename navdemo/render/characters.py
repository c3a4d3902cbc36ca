"""The little people that `CrowdRenderer` draws when a game gives it no image.

Their sheet holds no colours. Its red channel is light on clothes, green on skin and blue on hair, and the
shader dyes each, so one small sheet makes a varied crowd.
"""

from typing import Any

import numpy as np
import pyglet
from numpy.typing import NDArray
from pyglet import gl

from navdemo._kernel import Bytes, Floats
from navdemo.render.graphics import new_texture

SHEET = 3, 4  # Columns: standing, and each foot forward. Rows: facing right, away, left and the viewer.
ANCHOR = 0.5, 0.17  # Between the feet, as shares of a frame.
SIZE_IN_RADII = 1 / 0.3  # So that at the default radius a frame is one tile wide.

_FRAME_SIDE = 16  # Pixels. A power of two, so that mipmaps never mix frames.
_MIP_LEVELS = 3  # With more, distant characters fade away.
_GAIT = np.array([1, 0, 2, 0])
_RADII_PER_FRAME = 1.1  # Distance walked; about a leg's length, so that feet do not slide.
_STANDING_SPEED = 0.5  # Radii a second. Slower than this is jostling, not walking.

_INKS = {
    ".": (0, 0, 0, 0),
    ",": (0, 0, 0, 70),
    "#": (22, 14, 14, 255),
    "C": (255, 0, 0, 255),
    "c": (190, 0, 0, 255),
    "t": (70, 0, 40, 255),
    "S": (0, 255, 0, 255),
    "s": (0, 205, 0, 255),
    "H": (0, 0, 255, 255),
    "h": (0, 0, 190, 255),
}
# Facing right, away and the viewer.
_BODIES = """
    ...####...  ...####...  ...####...
    ..#HHHH#..  ..#HHHH#..  ..#HHHH#..
    .#HHHHHH#.  .#HHHHHH#.  .#HHHHHH#.
    .#HHHhSS#.  .#HHHHHH#.  .#HhSShH#.
    .#hHSS#S#.  .#hHHHHh#.  .#S#SS#S#.
    .#hhSSSS#.  .#shhhhs#.  .#sSSSSs#.
    ..##sss#..  ..#ssss#..  ..#ssss#..
    ..#CCCC#..  .#CCCCCC#.  .#CCCCCC#.
"""
# From the side, then from the front or back: standing, and each foot forward.
_STRIDES = """
    ..#CcCC#..  .#cCCCC#..  ..#CCcc#..  #cCCCCCCc#  #cCCCCCCS#  #SCCCCCCc#
    ..#CcCC#..  #SCCCCCS#.  .#sCCCCS#.  #SCCCCCCS#  #SCCCCCC#.  .#CCCCCCS#
    ..#cScc#..  .##cccc#..  ..#cccc#..  .#cccccc#.  .#cccccc#.  .#cccccc#.
    .,#tttt#,.  .#tt##tt#.  .,#tttt#,.  .#tt##tt#.  .#tt##tt#.  .#tt##tt#.
    ,,,#ttt#,,  ,#t#,,#tt#  ,#tt##t#,,  ,#tt##tt#,  ,#tt#,##,,  ,,##,#tt#,
    .,,,###,,.  .,#,,,,##.  .,##,,#,,.  .,##,,##,.  .,##,,,,,.  .,,,,,##,.
"""


def _palette(codes: str) -> Bytes:
    return np.array([list(bytes.fromhex(code + "ff")) for code in codes.split()], np.uint8)


# Their lengths share no factor, so consecutive entities run through every combination.
CLOTHES = _palette("e8504a f5923c f7d154 58c7b0 4a9bea 7a6ff0 d96ad0 f4f1e6 ff8fa3 3fd0f0 b5e05a")
SKINS = _palette("ffdcb8 f2c094 d9a070 b0764c 8a5a3a")
HAIRS = _palette("4a3024 2e2a33 e8c060 8a5028 c8582c d8d8e0 664028")


def frames_of(headings: Floats, velocities: Floats, remaining: Floats, radii: Floats) -> NDArray[Any]:
    """The frame for each agent. Legs keep time with the distance left to walk, so this needs no clock."""
    facing = np.rint(np.arctan2(headings[:, 1], headings[:, 0]) / (np.pi / 2)).astype(int) % 4
    is_walking = (np.hypot(*velocities.T) > _STANDING_SPEED * radii) & np.isfinite(remaining) & (radii > 0)
    beats = np.divide(remaining, _RADII_PER_FRAME * radii, out=np.zeros(len(radii)), where=is_walking)
    return np.asarray(facing * SHEET[0] + _GAIT[beats.astype(int) % len(_GAIT)] * is_walking)


def texture() -> pyglet.image.Texture:
    """A new texture of the sheet: crisp up close, and steady from afar."""
    pixels = _sheet()[::-1]
    height, width, _ = pixels.shape
    sheet = new_texture(width, height, gl.GL_NEAREST_MIPMAP_NEAREST)
    gl.glTexParameteri(sheet.target, gl.GL_TEXTURE_MAX_LEVEL, _MIP_LEVELS - 1)
    for level in range(_MIP_LEVELS):  # By hand, as glGenerateMipmap's first call can take 80 ms.
        wide, high = width >> level, height >> level
        shrunk = pixels.reshape(high, 1 << level, wide, 1 << level, 4).mean(axis=(1, 3)).astype(np.uint8)
        gl.glTexImage2D(
            sheet.target, level, gl.GL_RGBA8, wide, high, 0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, shrunk.tobytes()
        )
    return sheet


def _sheet() -> Bytes:
    side, back, front = _drawings(_BODIES)
    strides = _drawings(_STRIDES)
    right = [_frame(side, stride) for stride in strides[:3]]
    away, towards = ([_frame(body, stride) for stride in strides[3:]] for body in (back, front))
    left = [frame[:, ::-1] for frame in right]
    return np.vstack([np.hstack(row) for row in (right, away, left, towards)])


def _drawings(text: str) -> list[Bytes]:
    lines = [line.split() for line in text.strip().splitlines()]
    drawings = zip(*lines, strict=True)
    return [np.array([[_INKS[mark] for mark in row] for row in drawing], np.uint8) for drawing in drawings]


def _frame(body: Bytes, stride: Bytes) -> Bytes:
    figure = np.vstack([body, stride])
    above, beside = ((_FRAME_SIDE - extent) // 2 for extent in figure.shape[:2])
    return np.pad(figure, ((above, above), (beside, beside), (0, 0)))
