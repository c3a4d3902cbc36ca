"""Exact, fast NPC navigation and crowds for esper and pyglet games, on Tiled levels."""

from navdemo._kernel import warm_up
from navdemo._version import __version__
from navdemo.grid import Grid, Link, Obstacle, Profile
from navdemo.navigation import NavigationSystem, PathRequest
from navdemo.paths import Outcome, Path
from navdemo.tiled import Level, LevelError, Rules, load_level

__all__ = [
    "Grid",
    "Level",
    "LevelError",
    "Link",
    "NavigationSystem",
    "Obstacle",
    "Outcome",
    "Path",
    "PathRequest",
    "Profile",
    "Rules",
    "__version__",
    "load_level",
    "warm_up",
]
