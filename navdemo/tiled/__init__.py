"""Tiled files to a `Level`.

`document` reads the files into one flat map. `blocking`, `ground` and `fixtures` each read one kind of markup
from it, and `level` puts them together. All of it is numpy, so loading compiles nothing.
"""

from navdemo.tiled.errors import LevelError
from navdemo.tiled.level import Level, load_level
from navdemo.tiled.rules import Rules

__all__ = ["Level", "LevelError", "Rules", "load_level"]
