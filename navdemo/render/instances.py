"""Many quads in one draw call, straight from a numpy record array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyglet import gl
from pyglet.graphics.vertexarray import VertexArray
from pyglet.graphics.vertexbuffer import BufferObject

from navdemo.render.graphics import blending, new_program

_QUAD_CORNER = "vec2 quad_corner() { return vec2(gl_VertexID & 1, gl_VertexID >> 1); }\n"
_GL_TYPES = {"float32": gl.GL_FLOAT, "uint8": gl.GL_UNSIGNED_BYTE}


class Instances:
    """One quad for each record. The vertex shader's inputs are its fields, by name; bytes become 0 to 1.

    The vertex shader may call `quad_corner()`, from (0, 0) to (1, 1). The rest is as for `new_program`.
    """

    def __init__(self, record: np.dtype[Any], vertex_source: str, fragment_source: str) -> None:
        assert record.fields
        self._program = new_program(_QUAD_CORNER + vertex_source, fragment_source)
        self._count = 0
        self._is_deleted = False
        self._buffer = BufferObject(record.itemsize)
        self._layout = VertexArray()
        self._layout.bind()
        self._buffer.bind()
        for name, attribute in self._program.attributes.items():
            if name.startswith("gl_"):  # Some drivers list gl_VertexID.
                continue
            field, offset, *_ = record.fields[name]
            location = attribute["location"]
            length = field.itemsize // field.base.itemsize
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
        with blending(), self._program, self._layout:
            for name, value in uniforms.items():
                self._program[name] = value
            gl.glDrawArraysInstanced(gl.GL_TRIANGLE_STRIP, 0, 4, self._count)

    def delete(self) -> None:
        if not self._is_deleted:
            self._is_deleted = True
            for resource in self._layout, self._buffer, self._program:
                resource.delete()

    def _check_alive(self) -> None:
        if self._is_deleted:
            raise ValueError("this renderer was deleted")
