"""The two things that overlays are made of: coloured cells, and lines."""

from collections.abc import Iterable

import numpy as np
import pyglet
from numpy.typing import ArrayLike

from navdemo._kernel import Bytes, Floats
from navdemo.grid.geometry import Geometry
from navdemo.render.graphics import pixel_density, viewport_size
from navdemo.render.instances import Instances

_BOX = np.dtype([("least", "f4", 2), ("most", "f4", 2)])
_CELLS_VERTEX = """
in vec2 least, most;
uniform vec2 origin, u_step, v_step;
out vec2 lattice;

void main() {
    lattice = mix(least, most, quad_corner());
    gl_Position = project(origin + lattice.x * u_step + lattice.y * v_step);
}
"""
_CELLS_FRAGMENT = """
in vec2 lattice;
uniform sampler2D colors;
uniform vec3 ground;  // A cell's width, height and shear.

void main() {
    vec2 cell = floor(lattice);
    if (HEXAGONAL) {  // The nearest of the four centres around this point.
        float nearest = 1e9;
        for (int corner = 0; corner < 4; corner++) {
            vec2 candidate = floor(lattice - 0.5) + vec2(corner & 1, corner >> 1);
            vec2 offset = lattice - 0.5 - candidate;
            float gap = length(offset * ground.xy + vec2(offset.y * ground.z, 0.0));
            if (gap < nearest) { nearest = gap; cell = candidate; }
        }
    }
    pixel = premultiplied(texelFetch(colors, clamp(ivec2(cell), ivec2(0), textureSize(colors, 0) - 1), 0));
}
"""


class CellColors:
    """A colour for each cell of a map of any orientation. It is one texture and one quad, however many."""

    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry
        plane = geometry.plane
        self._texture = pyglet.image.Texture.create(plane.stride, plane.rows)
        fragment = _CELLS_FRAGMENT.replace("HEXAGONAL", str(plane.hexagonal).lower())
        self._quad = Instances(_BOX, _CELLS_VERTEX, fragment)
        self._uniforms: dict[str, tuple[float, ...]] = {
            "origin": geometry.world_of(0, 0),
            "u_step": (plane.u_x, plane.u_y),
            "v_step": (plane.v_x, plane.v_y),
        }
        if plane.hexagonal:
            self._uniforms["ground"] = plane.cell_width, plane.cell_height, plane.shear

    def paint(self, colors: Bytes) -> None:
        """Replace the colours with a [y, x] array of RGBA bytes."""
        plane = self._geometry.plane
        packed = np.ascontiguousarray(colors, np.uint8).view(np.uint32)[..., 0]
        lattice = self._geometry.as_lattice(packed, 0).reshape(plane.rows, plane.stride)
        self._texture.blit_into(
            pyglet.image.ImageData(plane.stride, plane.rows, "RGBA", lattice.tobytes()), 0, 0, 0
        )
        # The quad covers only what is painted, with a margin for the corners of hexagons.
        u, v = (np.flatnonzero(lattice.any(axis=axis)) for axis in (0, 1))
        self._quad.upload(np.array([((u[0] - 1, v[0] - 1), (u[-1] + 2, v[-1] + 2))] if len(u) else [], _BOX))

    def draw(self) -> None:
        self._texture.bind()
        self._quad.draw(**self._uniforms)

    def delete(self) -> None:
        self._quad.delete()
        self._texture.delete()


_SEGMENT = np.dtype([("start", "f4", 2), ("end", "f4", 2)])
_LINES_VERTEX = """
in vec2 start, end;
uniform vec2 viewport;
uniform float width;

void main() {
    vec2 corner = quad_corner();
    vec2 run = (project(end).xy - project(start).xy) * viewport;
    vec2 along = run / max(length(run), 1e-9), side = 2.0 * corner - 1.0;
    gl_Position = project(mix(start, end, corner.x));
    gl_Position.xy += (side.x * along * 0.5 + side.y * vec2(-along.y, along.x)) * width / viewport;
}
"""
_LINES_FRAGMENT = """
uniform vec4 color;

void main() { pixel = premultiplied(color); }
"""


class Lines:
    """Lines through world points, as wide on screen at any zoom and density."""

    def __init__(self) -> None:
        self._segments = Instances(_SEGMENT, _LINES_VERTEX, _LINES_FRAGMENT)

    def draw(self, lines: Iterable[Floats], color: ArrayLike, width: float) -> None:
        """Draw each n x 2 array as a line, in an RGBA colour, `width` pixels wide."""
        segments = [np.hstack([points[:-1], points[1:]]) for points in lines]
        if segments:
            self.draw_segments(np.concatenate(segments), color, width)

    def draw_segments(self, segments: Floats, color: ArrayLike, width: float) -> None:
        """Likewise for separate segments, each the x and y of one end and then of the other."""
        if len(segments):
            self._segments.upload(np.ascontiguousarray(segments, np.float32).reshape(-1, 4).view(_SEGMENT))
            width *= pixel_density()
            self._segments.draw(color=tuple(np.divide(color, 255)), width=width, viewport=viewport_size())

    def delete(self) -> None:
        self._segments.delete()
