"""Draw levels, crowds and overlays into a game's own pyglet window. Importing this needs a display."""

from navdemo.render.level import LevelRenderer

__all__ = ["LevelRenderer"]
