"""Exact, fast NPC navigation and crowds for esper and pyglet games, on Tiled levels."""

from navdemo._kernel import warm_up
from navdemo._version import __version__
from navdemo.grid import Grid, Link, Obstacle, Profile
from navdemo.paths import Outcome, Path

__all__ = ["Grid", "Link", "Obstacle", "Outcome", "Path", "Profile", "__version__", "warm_up"]
