"""Draw levels, crowds and overlays into a game's own pyglet window. Importing this needs a display."""

from navdemo.render.crowd import CrowdRenderer, RenderProcessor
from navdemo.render.level import LevelRenderer
from navdemo.render.overlays import Overlays

__all__ = ["CrowdRenderer", "LevelRenderer", "Overlays", "RenderProcessor"]
