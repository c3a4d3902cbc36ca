"""Exact, fast NPC navigation and crowds for esper and pyglet games, on Tiled levels."""

from navdemo._kernel import warm_up
from navdemo._version import __version__
from navdemo.grid import Grid, Link, Obstacle, Profile
from navdemo.navigation import NavigationSystem, PathRequest
from navdemo.paths import Outcome, Path

__all__ = [
    "Grid",
    "Link",
    "NavigationSystem",
    "Obstacle",
    "Outcome",
    "Path",
    "PathRequest",
    "Profile",
    "__version__",
    "warm_up",
]
