"""The GL side of drawing a level: one atlas, one table of stamps, and a table of quads for each layer."""

import functools
import math
import operator
from typing import Any, NamedTuple

import numpy as np
import pyglet
from numpy.typing import NDArray
from pyglet import gl
from pyglet.graphics.vertexarray import VertexArray
from pyglet.math import Mat4

from navdemo._checks import Point
from navdemo._kernel import Bytes, Floats, Longs, Singles
from navdemo.render.graphics import blending, current_window, new_program, new_texture, viewport_size
from navdemo.render.level_atlas import MIP_LEVELS

_SPARE_VIEW = 0.05  # Of its size, on each side.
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


class Box(NamedTuple):
    low: Point
    high: Point

    def widened(self, share: float) -> "Box":
        (left, bottom), (right, top) = self
        x, y = (right - left) * share, (top - bottom) * share
        return Box((left - x, bottom - y), (right + x, top + y))

    def suits(self, inner: "Box") -> bool:
        """Whether it holds another, and not much more."""
        (left, bottom), (right, top) = self
        (x, y), (to_x, to_y) = inner
        return left <= x and bottom <= y and to_x <= right and to_y <= top and right - left <= 2 * (to_x - x)


class View(NamedTuple):
    """What the current window shows of the world."""

    low: Point
    high: Point
    mip_level: int
    centre: Point | None = None


_WHOLE_WORLD = View((-math.inf, -math.inf), (math.inf, math.inf), 0)


def current_view() -> View:
    """The whole world, under a camera that is not a flat view."""
    window = current_window()
    return _view_through(window.projection, window.view, viewport_size()) if window else _WHOLE_WORLD


@functools.lru_cache(4)
def _view_through(projection: Mat4, camera: Mat4, viewport: tuple[int, int]) -> View:
    a, d, _, g, b, e, _, h, *_, x, y, _, w = projection @ camera
    determinant = a * e - b * d
    magnification = abs(determinant) * math.prod(viewport) / 4  # Of areas.
    if (g, h, w) != (0, 0, 1) or not 0 < magnification < math.inf:
        return _WHOLE_WORLD
    x, y = (b * y - e * x) / determinant, (d * x - a * y) / determinant
    across, down = (abs(e) + abs(b)) / abs(determinant), (abs(d) + abs(a)) / abs(determinant)
    mip_level = min(max(round(-math.log2(magnification) / 2), 0), MIP_LEVELS)
    return View((x - across, y - down), (x + across, y + down), mip_level, (x, y))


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
        seen = np.zeros(self._low.shape[1] + 2, bool)
        seen[1:-1] = self._seen(low, high)
        return np.minimum(np.flatnonzero(seen[1:] != seen[:-1]) * _RUN, self._count)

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
        self._box = Box((0, 0), (-1, -1))  # For which it last listed...
        self._spans: tuple[Any, Any, int] = None, None, 0  # ...the first vertices, the counts, and how many.

    def draw_within(self, box: Box) -> None:
        """It lists a little more than is asked for, so that the list lasts while a camera drifts."""
        if not self._box.suits(box):
            self._box = box.widened(_SPARE_VIEW)
            vertices = (6 * self._runs.spans_within(*map(np.array, self._box))).tolist()
            counts = map(operator.sub, vertices[1::2], vertices[::2])
            numbers = gl.GLint * (len(vertices) // 2)
            self._spans = numbers(*vertices[::2]), numbers(*counts), len(vertices) // 2
        self._table.texture.bind(_QUADS_UNIT)
        gl.glMultiDrawArrays(gl.GL_TRIANGLES, *self._spans)

    def delete(self) -> None:
        self._table.texture.delete()


class Painter:
    """The shader and what all layers share."""

    def __init__(self, atlas: Bytes, stamps: Singles) -> None:
        self._program = new_program(STAMP_VERTEX + _VERTEX, STAMP_FRAGMENT + _FRAGMENT)
        self._uniforms: dict[str, Any] = {}
        self._no_attributes = VertexArray()
        self._atlas = _atlas_texture(atlas)
        self.stamps = Table(stamps)

    def bind(self, view: View) -> dict[str, int]:
        """Put the atlas and the stamps on their texture units, and return the uniforms that stamps need."""
        self._atlas.bind(_ATLAS_UNIT)
        self.stamps.texture.bind(_STAMPS_UNIT)
        return {"atlas": _ATLAS_UNIT, "stamps": _STAMPS_UNIT, "mip_level": view.mip_level}

    def draw(self, layers: list[tuple[Quads, Point, tuple[float, ...]]], view: View) -> None:
        """Draw each layer's quads with its shift and its tint."""
        if not layers:
            return
        (left, bottom), (right, top) = view.low, view.high
        with blending(), self._program, self._no_attributes:
            for name, value in (self.bind(view) | {"quads": _QUADS_UNIT}).items():
                self._set(name, value)
            for quads, (x, y), tint in layers:
                self._set("shift", (x, y))
                self._set("layer_tint", tint)
                quads.draw_within(Box((left - x, bottom - y), (right - x, top - y)))

    def _set(self, uniform: str, value: Any) -> None:
        if self._uniforms.get(uniform) != value:
            self._program[uniform] = self._uniforms[uniform] = value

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
