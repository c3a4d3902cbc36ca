"""The screen that shows progress while kernels compile."""

import threading

import pyglet
from pyglet.shapes import Rectangle

import navdemo
from navdemo.app import hud

_BAR_SIZE = 420, 8
_REDRAW_SECONDS = 0.25  # Drawing takes the interpreter away from the compiler.
_EXPLAIN_AFTER = 6  # Redraws. Loading kernels from disk is over by then.


def warm_up_behind_screen(window: pyglet.window.BaseWindow) -> bool:
    """Run `warm_up` on a thread, and keep the window alive meanwhile. False if the user closed it."""
    shares = [0.0]
    # A daemon, so that closing the window need not wait. If it fails, `install` raises the same error.
    thread = threading.Thread(target=navdemo.warm_up, args=[shares.append], daemon=True)
    thread.start()
    redraws = 0
    while thread.is_alive():
        window.dispatch_events()
        if window.has_exit:
            return False
        note = "Compiling the search and crowd kernels. Only the first run does this."
        draw_progress(window, shares[-1], note if redraws >= _EXPLAIN_AFTER else "")
        window.flip()
        thread.join(_REDRAW_SECONDS)
        redraws += 1
    return True


def draw_progress(window: pyglet.window.BaseWindow, share: float, note: str) -> None:
    (width, height), x, y = _BAR_SIZE, window.width // 2, window.height // 2
    Rectangle(0, 0, window.width, window.height, hud.BACKDROP).draw()
    Rectangle(x - width / 2, y, width, height, (*hud.DIM, 60)).draw()
    Rectangle(x - width / 2, y, width * share, height, hud.ACCENT).draw()
    hud.label("navdemo", x=x, y=y + 36, anchor_x="center", font_size=26).draw()
    hud.label(note, x=x, y=y - 30, anchor_x="center", font_size=10, color=hud.DIM).draw()
