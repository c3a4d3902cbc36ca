import pytest

from tests.conftest import require_display


def pytest_pycollect_makemodule():
    require_display()  # Without one, these modules cannot even be imported.


@pytest.fixture
def window():
    """A real 320 x 240 window, current and cleared to opaque black. One world unit is one pixel."""
    import pyglet

    window = pyglet.window.Window(320, 240, visible=False, vsync=False)
    window.switch_to()
    pyglet.gl.glClearColor(0, 0, 0, 1)
    window.clear()
    yield window
    window.close()
