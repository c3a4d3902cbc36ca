"""Opening the window, or saying why there cannot be one."""

import pyglet

_SIZE = (1280, 800)
_LEAST_SIZE = (640, 400)


class NoDisplayError(Exception):
    """There is no screen, or none with OpenGL 3.3."""


def open_window() -> "pyglet.window.BaseWindow":
    """The viewer's window. Until it exists, pyglet's drawing modules may fail to import."""
    pyglet.options.debug_gl = False  # An error check after every GL call doubles the cost of drawing.
    pyglet.options.dpi_scaling = "stretch"  # Text and clicks in points, on screens of any density.
    try:
        window: pyglet.window.BaseWindow = pyglet.window.Window(*_SIZE, caption="navdemo", resizable=True)
    except Exception as error:  # Each platform and each missing library raises a type of its own.
        raise NoDisplayError(str(error) or type(error).__name__) from None
    window.set_minimum_size(*_LEAST_SIZE)
    return window
