"""Tiled files to a `Level`.

`document` reads the files into one flat map. `survey` applies the rules to it: `marking` says which things
are walls, `blocking` which cells they block, `void` which empty cells do, `ground` what the rest cost,
`passages` where doors and links lead, and `doubts` whether that looks right. `level` builds the grid, with
the doors, links and zones of `fixtures` and the edges of `sides`.

`world` reads several maps so, and pastes them into one grid where `packing` puts them, with their `exits`.
"""

from navdemo.tiled.errors import LevelError
from navdemo.tiled.level import Level, load_level
from navdemo.tiled.level_map import LevelMap
from navdemo.tiled.rules import Rules
from navdemo.tiled.world import load_world

__all__ = ["Level", "LevelError", "LevelMap", "Rules", "load_level", "load_world"]
