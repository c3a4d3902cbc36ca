from pyglet import gl

KINDS = gl.glIsTexture, gl.glIsBuffer, gl.glIsVertexArray, gl.glIsProgram, gl.glIsShader


def living_objects(kinds=KINDS):
    """Some drivers reuse names. Others count on from window to window, so those of earlier tests add up."""
    texture, buffer, program = gl.GLuint(), gl.GLuint(), gl.glCreateProgram()
    gl.glGenTextures(1, texture)
    gl.glGenBuffers(1, buffer)
    gl.glDeleteTextures(1, texture)
    gl.glDeleteBuffers(1, buffer)
    gl.glDeleteProgram(program)
    names = range(1, max(texture.value, buffer.value, program) + 2000)
    return {(kind, name) for kind, exists in enumerate(kinds) for name in names if exists(name)}
