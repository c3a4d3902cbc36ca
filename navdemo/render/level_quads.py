"""The GL side of drawing a level: one atlas, one table of stamps, and a table of quads for each layer."""

import ctypes
import math
from typing import NamedTuple

import numpy as np
import pyglet
from pyglet import gl
from pyglet.graphics.shader import Shader, ShaderProgram
from pyglet.graphics.vertexarray import VertexArray

from navdemo._kernel import Bytes, Floats, Singles
from navdemo.render.level_atlas import MIP_LEVELS
from navdemo.tiled.projection import apply, inverse

_RUN = 32  # Quads that are culled together. They are in the order of painting, so they lie side by side.
_ATLAS_UNIT, _STAMPS_UNIT, _QUADS_UNIT = range(3)
_TABLE_WIDTH = 4096  # Also in the shader. The largest layer then makes a square.
_FLAT = gl.GL_TEXTURE_2D

# Vertices fetch their own data: no instancing, which is slow for small quads, and any run can be drawn alone.
_VERTEX = """#version 330 core
uniform WindowBlock { mat4 projection; mat4 view; } window;
uniform sampler2D stamps, quads;
uniform vec2 shift;
out vec2 texel;
flat out vec4 limits;
flat out float opacity;

vec4 fetch(sampler2D table, int place) { return texelFetch(table, ivec2(place & 4095, place >> 12), 0); }

void main() {
    // Two triangles: bit i of each mask is a coordinate of vertex i.
    int vertex = gl_VertexID % 6;
    vec2 corner = vec2(0x16 >> vertex & 1, 0x34 >> vertex & 1);
    vec4 quad = fetch(quads, gl_VertexID / 6);
    int stamp = 3 * int(quad.z);
    vec4 sides = fetch(stamps, stamp), place = fetch(stamps, stamp + 1), box = fetch(stamps, stamp + 2);
    // These sums are of whole pixels and so exact: neighbours get the very same corners, and leave no gap.
    vec2 point = quad.xy + place.xy + corner.x * sides.xy + corner.y * sides.zw;
    gl_Position = window.projection * (window.view * vec4(point + shift, 0.0, 1.0));
    texel = box.xy + corner * box.zw;
    limits = vec4(box.xy + 0.5, box.xy + box.zw - 0.5);
    opacity = place.z;
}
"""
_FRAGMENT = """#version 330 core
in vec2 texel;
flat in vec4 limits;
flat in float opacity;
uniform sampler2D atlas;
uniform int mip_level;
uniform vec4 tint;
out vec4 pixel;

void main() {
    // The clamp keeps a pixel on a tile's very edge from showing the picture beside it in the atlas.
    ivec2 place = ivec2(clamp(texel, limits.xy, limits.zw));
    pixel = texelFetch(atlas, place >> mip_level, mip_level) * tint * opacity;
}
"""


class View(NamedTuple):
    """What the current window shows of the world."""

    low: Floats
    high: Floats
    mip_level: int


def current_view() -> View | None:
    """None under a camera that is not a flat view."""
    for window in pyglet.app.windows:
        if window.context is gl.current_context:
            to_clip = np.reshape(window.projection @ window.view, (4, 4)).T[np.ix_([0, 1, 3], [0, 1, 3])]
            viewport = (gl.GLint * 4)()
            gl.glGetIntegerv(gl.GL_VIEWPORT, viewport)
            magnification = abs(np.linalg.det(to_clip)) * viewport[2] * viewport[3] / 4  # Of areas.
            if tuple(to_clip[2]) == (0, 0, 1) and 0 < magnification < math.inf:
                corners = apply(inverse(to_clip), [(-1, -1), (1, -1), (1, 1), (-1, 1)])
                mip_level = min(max(round(-math.log2(magnification) / 2), 0), MIP_LEVELS)
                return View(corners.min(axis=0), corners.max(axis=0), mip_level)
    return None


def longest_texture_side() -> int:
    side = gl.GLint()
    gl.glGetIntegerv(gl.GL_MAX_TEXTURE_SIZE, side)
    return side.value


class Table:
    """Floats that a shader fetches four at a time, laid out in the rows of a texture."""

    def __init__(self, floats: Singles) -> None:
        self._texture = _new_texture(gl.GL_NEAREST)
        self.upload(floats)

    def upload(self, floats: Singles) -> None:
        width = min(floats.size // 4, _TABLE_WIDTH)
        rows = np.pad(floats.ravel(), (0, -floats.size % (4 * width)))
        height = rows.size // (4 * width)
        gl.glBindTexture(_FLAT, self._texture)
        gl.glTexImage2D(_FLAT, 0, gl.GL_RGBA32F, width, height, 0, gl.GL_RGBA, gl.GL_FLOAT, rows.ctypes.data)

    def bind(self, unit: int) -> None:
        gl.glActiveTexture(gl.GL_TEXTURE0 + unit)
        gl.glBindTexture(_FLAT, self._texture)

    def delete(self) -> None:
        gl.glDeleteTextures(1, self._texture)


class Quads(Table):
    """One layer's quads. `reach` is how far any stamp may extend from its point."""

    def __init__(self, quads: Singles, reach: float) -> None:
        super().__init__(quads)
        self._count = len(quads)
        starts = np.arange(0, len(quads), _RUN)
        self._low = np.minimum.reduceat(quads[:, :2], starts).T - reach
        self._high = np.maximum.reduceat(quads[:, :2], starts).T + reach

    def draw_within(self, low: Floats, high: Floats) -> None:
        """Draw the runs that reach into a box."""
        is_seen = ((self._low <= high[:, None]) & (self._high >= low[:, None])).all(axis=0)
        edges = np.flatnonzero(np.diff(is_seen, prepend=False, append=False))
        vertices = (6 * np.minimum(edges * _RUN, self._count)).astype(np.int32)
        firsts, counts = vertices[::2].copy(), vertices[1::2] - vertices[::2]
        first, count = (array.ctypes.data_as(ctypes.POINTER(gl.GLint)) for array in (firsts, counts))
        self.bind(_QUADS_UNIT)
        gl.glMultiDrawArrays(gl.GL_TRIANGLES, first, count, len(firsts))


class Painter:
    """The shader and what all layers share. Draw inside `with`, which leaves GL as pyglet expects it."""

    def __init__(self, atlas: Bytes, stamps: Singles) -> None:
        self._program = ShaderProgram(Shader(_VERTEX, "vertex"), Shader(_FRAGMENT, "fragment"))
        self._program["stamps"], self._program["quads"] = _STAMPS_UNIT, _QUADS_UNIT
        self._program.stop()
        self._no_attributes = VertexArray()
        self._atlas = _atlas_texture(atlas)
        self.stamps = Table(stamps)

    def __enter__(self) -> "Painter":
        self._program.use()
        self._no_attributes.bind()
        gl.glActiveTexture(gl.GL_TEXTURE0 + _ATLAS_UNIT)
        gl.glBindTexture(_FLAT, self._atlas)
        self.stamps.bind(_STAMPS_UNIT)
        gl.glEnable(gl.GL_BLEND)
        gl.glBlendFunc(gl.GL_ONE, gl.GL_ONE_MINUS_SRC_ALPHA)
        return self

    def __exit__(self, *_: object) -> None:
        gl.glBlendFunc(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA)
        gl.glDisable(gl.GL_BLEND)
        gl.glActiveTexture(gl.GL_TEXTURE0)
        self._no_attributes.unbind()
        self._program.stop()

    def draw(self, quads: Quads, shift: Floats, tint: Floats, view: View | None) -> None:
        low, high, mip_level = view or View(np.full(2, -np.inf), np.full(2, np.inf), 0)
        self._program["shift"], self._program["tint"] = shift.tolist(), tint.tolist()
        self._program["mip_level"] = mip_level
        quads.draw_within(low - shift, high - shift)

    def delete(self) -> None:
        gl.glDeleteTextures(1, self._atlas)
        self.stamps.delete()
        self._no_attributes.delete()
        self._program.delete()


def _atlas_texture(pixels: Bytes) -> gl.GLuint:
    """Sharp when magnified, and averaged when the view zooms out, so that it does not shimmer."""
    texture, (height, width, _) = _new_texture(gl.GL_NEAREST_MIPMAP_NEAREST), pixels.shape
    gl.glTexImage2D(
        _FLAT, 0, gl.GL_RGBA8, width, height, 0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data
    )
    gl.glTexParameteri(_FLAT, gl.GL_TEXTURE_MAX_LEVEL, MIP_LEVELS)
    gl.glGenerateMipmap(_FLAT)
    return texture


def _new_texture(shrinking: int) -> gl.GLuint:
    texture = gl.GLuint()
    gl.glGenTextures(1, texture)
    gl.glBindTexture(_FLAT, texture)
    gl.glTexParameteri(_FLAT, gl.GL_TEXTURE_MAG_FILTER, gl.GL_NEAREST)
    gl.glTexParameteri(_FLAT, gl.GL_TEXTURE_MIN_FILTER, shrinking)
    return texture
