"""Exact, fast NPC navigation and crowds for esper and pyglet games, on Tiled levels."""

import importlib
from typing import TYPE_CHECKING

from navdemo._archive import SaveError
from navdemo._compiler.extension import build_digest, require_processor
from navdemo._kernel import warm_up
from navdemo._version import __version__
from navdemo.crowd.agents.records import Status
from navdemo.ecs.agent import Agent
from navdemo.ecs.crowd import Crowd, install
from navdemo.ecs.processors import LocateProcessor, MovementProcessor, PathProcessor, WaypointProcessor
from navdemo.grid import Grid, Hit, Link, Obstacle, Profile, Zone
from navdemo.navigation import NavigationSystem, PathRequest
from navdemo.paths import Outcome, Path

if TYPE_CHECKING:
    from navdemo.ecs.saving.restore import restore
    from navdemo.tiled import Level, LevelError, LevelMap, Rules, load_level, load_world
else:

    def __getattr__(name: str) -> object:
        """The loader and saves are a third of the time that importing takes, so they wait until wanted."""
        if name not in __all__:
            raise AttributeError(f"module 'navdemo' has no attribute {name!r}")
        module = "navdemo.ecs.saving.restore" if name == "restore" else "navdemo.tiled"
        return getattr(importlib.import_module(module), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


require_processor()

# It differs whenever positions could, so lockstep peers compare it. It is the same on every platform.
build_id = f"{__version__}+{build_digest()[:16]}"

__all__ = [
    "Agent",
    "Crowd",
    "Grid",
    "Hit",
    "Level",
    "LevelError",
    "LevelMap",
    "Link",
    "LocateProcessor",
    "MovementProcessor",
    "NavigationSystem",
    "Obstacle",
    "Outcome",
    "Path",
    "PathProcessor",
    "PathRequest",
    "Profile",
    "Rules",
    "SaveError",
    "Status",
    "WaypointProcessor",
    "Zone",
    "__version__",
    "build_id",
    "install",
    "load_level",
    "load_world",
    "restore",
    "warm_up",
]
