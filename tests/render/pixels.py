import numpy as np
from pyglet import gl


def capture(window):
    """What has been drawn since the last flip, as a [row, column] array of RGBA bytes, top row first."""
    window.switch_to()
    width, height = window.get_framebuffer_size()
    pixels = np.empty((height, width, 4), np.uint8)
    gl.glReadPixels(0, 0, width, height, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
    return pixels[::-1]
