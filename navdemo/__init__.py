"""Exact, fast NPC navigation and crowds for esper and pyglet games, on Tiled levels."""

from navdemo._archive import SaveError
from navdemo._compiler.extension import build_digest, require_processor
from navdemo._kernel import warm_up
from navdemo._version import __version__
from navdemo.crowd.agents.records import Status
from navdemo.ecs.agent import Agent
from navdemo.ecs.crowd import Crowd, install
from navdemo.ecs.processors import LocateProcessor, MovementProcessor, PathProcessor, WaypointProcessor
from navdemo.ecs.saving.restore import restore
from navdemo.grid import Grid, Link, Obstacle, Profile, Zone
from navdemo.navigation import NavigationSystem, PathRequest
from navdemo.paths import Outcome, Path
from navdemo.tiled import Level, LevelError, Rules, load_level

require_processor()

# It differs whenever positions could, so lockstep peers compare it. It is the same on every platform.
build_id = f"{__version__}+{build_digest()[:16]}"

__all__ = [
    "Agent",
    "Crowd",
    "Grid",
    "Level",
    "LevelError",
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
    "restore",
    "warm_up",
]
