"""The GL side of drawing a level: one atlas, one table of stamps, and a table of quads for each layer."""

import ctypes
import math
from typing import NamedTuple

import numpy as np
import pyglet
from numpy.typing import NDArray
from pyglet import gl
from pyglet.graphics.vertexarray import VertexArray

from navdemo._kernel import Bytes, Floats, Longs, Singles
from navdemo.render.graphics import blending, current_window, new_program, new_texture, viewport_size
from navdemo.render.level_atlas import MIP_LEVELS
from navdemo.tiled.projection import apply, inverse

_RUN = 32  # Quads that are culled together. They are in the order of painting, so they lie side by side.
# The first is for a crowd's image.
_ATLAS_UNIT = 1
_STAMPS_UNIT = 2
_QUADS_UNIT = 3
_TABLE_WIDTH = 4096  # Also in the shader. The largest layer then makes a square.
_FLAT = gl.GL_TEXTURE_2D

STAMP_VERTEX = """
uniform sampler2D stamps;
uniform vec2 shift;
out vec2 texel;
flat out vec4 limits, dye;

vec4 fetch(sampler2D table, int place) { return texelFetch(table, ivec2(place & 4095, place >> 12), 0); }

void place_stamp(int stamp, vec2 anchor, vec2 corner, vec4 tint) {
    int row = 3 * stamp;
    vec4 sides = fetch(stamps, row), place = fetch(stamps, row + 1), box = fetch(stamps, row + 2);
    // These sums are of whole pixels and so exact: neighbours get the very same corners, and leave no gap.
    vec2 vertex = anchor + place.xy + corner.x * sides.xy + corner.y * sides.zw;
    gl_Position = project(vertex + shift);
    texel = box.xy + corner * box.zw;
    limits = vec4(box.xy + 0.5, box.xy + box.zw - 0.5);
    dye = vec4(tint.rgb, 1.0) * tint.a * place.z;
}
"""
STAMP_FRAGMENT = """
in vec2 texel;
flat in vec4 limits, dye;
uniform sampler2D atlas;
uniform int mip_level;

vec4 stamp_pixel() {
    // The clamp keeps a pixel on a tile's very edge from showing the picture beside it in the atlas.
    ivec2 place = ivec2(clamp(texel, limits.xy, limits.zw));
    return texelFetch(atlas, place >> mip_level, mip_level) * dye;
}
"""
# Vertices fetch their own data: no instancing, which is slow for small quads, and any run can be drawn alone.
_VERTEX = """
uniform sampler2D quads;
uniform vec4 layer_tint;

void main() {
    // Two triangles: bit i of each mask is a coordinate of vertex i.
    int vertex = gl_VertexID % 6;
    vec4 quad = fetch(quads, gl_VertexID / 6);
    place_stamp(int(quad.z), quad.xy, vec2(0x16 >> vertex & 1, 0x34 >> vertex & 1), layer_tint);
}
"""
_FRAGMENT = "void main() { pixel = stamp_pixel(); }"


class View(NamedTuple):
    """What the current window shows of the world."""

    low: Floats
    high: Floats
    mip_level: int

    @property
    def centre(self) -> Floats | None:
        return (self.low + self.high) / 2 if np.isfinite(self.low).all() else None


def current_view() -> View:
    """The whole world, under a camera that is not a flat view."""
    if window := current_window():
        to_clip = np.reshape(window.projection @ window.view, (4, 4)).T[np.ix_([0, 1, 3], [0, 1, 3])]
        magnification = abs(np.linalg.det(to_clip)) * math.prod(viewport_size()) / 4  # Of areas.
        if tuple(to_clip[2]) == (0, 0, 1) and 0 < magnification < math.inf:
            corners = apply(inverse(to_clip), [(-1, -1), (1, -1), (1, 1), (-1, 1)])
            mip_level = min(max(round(-math.log2(magnification) / 2), 0), MIP_LEVELS)
            return View(corners.min(axis=0), corners.max(axis=0), mip_level)
    return View(np.full(2, -np.inf), np.full(2, np.inf), 0)


class Runs:
    """Finds the quads that may show in a box. Each extends at most its reach from its point."""

    def __init__(self, points: Singles, reaches: Floats) -> None:
        self._count = len(points)
        starts = np.arange(0, len(points), _RUN)
        reach = np.maximum.reduceat(reaches, starts)
        self._low = np.minimum.reduceat(points, starts).T - reach
        self._high = np.maximum.reduceat(points, starts).T + reach

    def spans_within(self, low: Floats, high: Floats) -> Longs:
        """The first quad of each unbroken span and the one after its last, in turn."""
        edges = np.flatnonzero(np.diff(self._seen(low, high), prepend=False, append=False))
        return np.minimum(edges * _RUN, self._count)

    def quads_within(self, low: Floats, high: Floats) -> Longs:
        quads = (np.flatnonzero(self._seen(low, high))[:, None] * _RUN + np.arange(_RUN)).ravel()
        return quads[quads < self._count]

    def _seen(self, low: Floats, high: Floats) -> NDArray[np.bool_]:
        return np.asarray(((self._low <= high[:, None]) & (self._high >= low[:, None])).all(axis=0))


class Table:
    """Floats that a shader fetches four at a time, laid out in the rows of a texture."""

    def __init__(self, floats: Singles) -> None:
        self._width = min(floats.size // 4, _TABLE_WIDTH)
        self._height = math.ceil(floats.size / (4 * self._width))
        self.texture = new_texture(self._width, self._height)
        self.upload(floats)

    def upload(self, floats: Singles) -> None:
        """Replace them with as many others."""
        rows = np.pad(floats.ravel(), (0, -floats.size % (4 * self._width)))
        size = (self._width, self._height)
        self.texture.bind()
        gl.glTexImage2D(_FLAT, 0, gl.GL_RGBA32F, *size, 0, gl.GL_RGBA, gl.GL_FLOAT, rows.ctypes.data)


class Quads:
    """One layer's quads. `reaches` is by stamp."""

    def __init__(self, quads: Singles, reaches: Floats) -> None:
        self._table = Table(quads)
        self._runs = Runs(quads[:, :2], reaches[quads[:, 2].astype(np.int32)])

    def draw_within(self, low: Floats, high: Floats) -> None:
        vertices = (6 * self._runs.spans_within(low, high)).astype(np.int32)
        firsts = vertices[::2].copy()
        counts = vertices[1::2] - vertices[::2]
        first, count = (array.ctypes.data_as(ctypes.POINTER(gl.GLint)) for array in (firsts, counts))
        self._table.texture.bind(_QUADS_UNIT)
        gl.glMultiDrawArrays(gl.GL_TRIANGLES, first, count, len(firsts))

    def delete(self) -> None:
        self._table.texture.delete()


class Painter:
    """The shader and what all layers share."""

    def __init__(self, atlas: Bytes, stamps: Singles) -> None:
        self._program = new_program(STAMP_VERTEX + _VERTEX, STAMP_FRAGMENT + _FRAGMENT)
        self._no_attributes = VertexArray()
        self._atlas = _atlas_texture(atlas)
        self.stamps = Table(stamps)

    def bind(self, view: View) -> dict[str, int]:
        """Put the atlas and the stamps on their texture units, and return the uniforms that stamps need."""
        self._atlas.bind(_ATLAS_UNIT)
        self.stamps.texture.bind(_STAMPS_UNIT)
        return {"atlas": _ATLAS_UNIT, "stamps": _STAMPS_UNIT, "mip_level": view.mip_level}

    def draw(self, layers: list[tuple[Quads, Floats, Floats]], view: View) -> None:
        """Draw each layer's quads with its shift and its tint."""
        with blending(), self._program, self._no_attributes:
            for name, value in (self.bind(view) | {"quads": _QUADS_UNIT}).items():
                self._program[name] = value
            for quads, shift, tint in layers:
                self._program["shift"] = shift.tolist()
                self._program["layer_tint"] = tint.tolist()
                quads.draw_within(view.low - shift, view.high - shift)

    def delete(self) -> None:
        for resource in self._atlas, self.stamps.texture, self._no_attributes, self._program:
            resource.delete()


def _atlas_texture(pixels: Bytes) -> pyglet.image.Texture:
    """Sharp when magnified, and averaged when the view zooms out, so that it does not shimmer."""
    height, width, _ = pixels.shape
    texture = new_texture(width, height, gl.GL_NEAREST_MIPMAP_NEAREST)
    gl.glTexImage2D(
        _FLAT, 0, gl.GL_RGBA8, width, height, 0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data
    )
    gl.glTexParameteri(_FLAT, gl.GL_TEXTURE_MAX_LEVEL, MIP_LEVELS)
    gl.glGenerateMipmap(_FLAT)
    return texture
