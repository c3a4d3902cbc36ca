"""What every renderer needs of GL: programs, textures that free themselves, and a known state to draw in."""

import contextlib
from collections.abc import Iterator

import pyglet
from pyglet import gl
from pyglet.graphics.shader import Shader, ShaderProgram

_VERSION = "#version 330 core\n"
_VERTEX_PRELUDE = """
uniform WindowBlock { mat4 projection; mat4 view; } window;
vec4 project(vec2 point) { return window.projection * (window.view * vec4(point, 0.0, 1.0)); }
"""
_FRAGMENT_PRELUDE = """
out vec4 pixel;
vec4 premultiplied(vec4 color) { return vec4(color.rgb * color.a, color.a); }
"""
# Flips and y-down cameras turn quads over, and all lie at one depth, so neither test may run.
_SWITCHES = {gl.GL_BLEND: True, gl.GL_CULL_FACE: False, gl.GL_DEPTH_TEST: False}
_BLEND_FACTORS = gl.GL_BLEND_SRC_RGB, gl.GL_BLEND_DST_RGB, gl.GL_BLEND_SRC_ALPHA, gl.GL_BLEND_DST_ALPHA
_BLEND_EQUATIONS = gl.GL_BLEND_EQUATION_RGB, gl.GL_BLEND_EQUATION_ALPHA


def new_program(vertex_source: str, fragment_source: str) -> ShaderProgram:
    """The vertex shader may call `project(world_point)`. The fragment shader sets `pixel`, premultiplied."""
    return ShaderProgram(
        Shader(_VERSION + _VERTEX_PRELUDE + vertex_source, "vertex"),
        Shader(_VERSION + _FRAGMENT_PRELUDE + fragment_source, "fragment"),
    )


def new_texture(width: int, height: int, min_filter: int = gl.GL_NEAREST) -> pyglet.image.Texture:
    """A bound texture with no storage yet. pyglet frees it safely if it is dropped, on any thread."""
    return pyglet.image.Texture.create(
        width, height, internalformat=None, min_filter=min_filter, mag_filter=gl.GL_NEAREST
    )


def integer(name: int) -> int:
    """One number of GL's state."""
    value = gl.GLint()
    gl.glGetIntegerv(name, value)
    return value.value


def current_window() -> pyglet.window.BaseWindow | None:
    """The one that is being drawn in."""
    return next((window for window in pyglet.app.windows if window.context is gl.current_context), None)


def pixel_density() -> float:
    """The screen's pixels to one of the window's own: 2 on a Retina screen that pyglet stretches it over."""
    window = current_window()
    return max(window.get_framebuffer_size()[0], 1) / max(window.width, 1) if window else 1.0


def viewport_size() -> tuple[int, int]:
    viewport = (gl.GLint * 4)()
    gl.glGetIntegerv(gl.GL_VIEWPORT, viewport)
    return viewport[2], viewport[3]


@contextlib.contextmanager
def blending() -> Iterator[None]:
    """Paint premultiplied colours over the window in order, and then put back the game's own state.

    Scissor and stencil tests are left on: with those a game means to clip.
    """
    switches = {switch: bool(gl.glIsEnabled(switch)) for switch in _SWITCHES}
    factors, equations = (list(map(integer, names)) for names in (_BLEND_FACTORS, _BLEND_EQUATIONS))
    _set(_SWITCHES)
    gl.glBlendFunc(gl.GL_ONE, gl.GL_ONE_MINUS_SRC_ALPHA)
    gl.glBlendEquation(gl.GL_FUNC_ADD)
    try:
        yield
    finally:
        _set(switches)
        gl.glBlendFuncSeparate(*factors)
        gl.glBlendEquationSeparate(*equations)
        gl.glActiveTexture(gl.GL_TEXTURE0)  # pyglet takes this for granted.


def _set(switches: dict[int, bool]) -> None:
    for switch, is_on in switches.items():
        (gl.glEnable if is_on else gl.glDisable)(switch)
