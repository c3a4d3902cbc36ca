"""Many quads in one draw call, straight from a numpy record array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyglet import gl
from pyglet.graphics.shader import Shader, ShaderProgram
from pyglet.graphics.vertexarray import VertexArray
from pyglet.graphics.vertexbuffer import BufferObject

_VERSION = "#version 330 core\n"
_VERTEX_PRELUDE = """
uniform WindowBlock { mat4 projection; mat4 view; } window;
vec4 project(vec2 point) { return window.projection * window.view * vec4(point, 0.0, 1.0); }
vec2 quad_corner() { return vec2(gl_VertexID & 1, gl_VertexID >> 1); }
"""
_GL_TYPES = {"float32": gl.GL_FLOAT, "uint8": gl.GL_UNSIGNED_BYTE}


class Instances:
    """One quad for each record. Each field feeds the vertex shader's input of that name; bytes become 0 to 1.

    The vertex shader may call `quad_corner()`, from (0, 0) to (1, 1), and `project(world_point)`.
    """

    def __init__(self, record: np.dtype[Any], vertex_source: str, fragment_source: str) -> None:
        self._program = ShaderProgram(
            Shader(_VERSION + _VERTEX_PRELUDE + vertex_source, "vertex"),
            Shader(_VERSION + fragment_source, "fragment"),
        )
        self._count, self._is_deleted = 0, False
        self._buffer, self._layout = BufferObject(record.itemsize), VertexArray()
        self._layout.bind()
        self._buffer.bind()
        for name, (field, offset, *_) in (record.fields or {}).items():
            location, length = (
                self._program.attributes[name]["location"],
                field.itemsize // field.base.itemsize,
            )
            gl.glEnableVertexAttribArray(location)
            gl.glVertexAttribPointer(
                location, length, _GL_TYPES[field.base.name], True, record.itemsize, offset
            )
            gl.glVertexAttribDivisor(location, 1)
        self._layout.unbind()

    def upload(self, records: NDArray[Any]) -> None:
        """Replace all the records with a contiguous array of them."""
        self._check_alive()
        self._buffer.bind()
        gl.glBufferData(gl.GL_ARRAY_BUFFER, records.nbytes, records.ctypes.data, gl.GL_STREAM_DRAW)
        self._count = len(records)

    def draw(self, **uniforms: Any) -> None:
        """Blend the quads over the window, in order."""
        self._check_alive()
        self._program.use()
        for name, value in uniforms.items():
            self._program[name] = value
        self._layout.bind()
        gl.glEnable(gl.GL_BLEND)
        gl.glBlendFuncSeparate(
            gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA, gl.GL_ONE, gl.GL_ONE_MINUS_SRC_ALPHA
        )
        gl.glDrawArraysInstanced(gl.GL_TRIANGLE_STRIP, 0, 4, self._count)
        gl.glDisable(gl.GL_BLEND)
        self._layout.unbind()
        self._program.stop()

    def delete(self) -> None:
        if not self._is_deleted:
            self._is_deleted = True
            for resource in self._layout, self._buffer, self._program:
                resource.delete()

    def _check_alive(self) -> None:
        if self._is_deleted:
            raise ValueError("this renderer was deleted")
