"""Draw levels, crowds and overlays into a game's own pyglet window. Importing this needs a display."""
