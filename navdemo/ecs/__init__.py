"""The `Agent` component, the four processors, and `install`."""

from navdemo.ecs.agent import Agent
from navdemo.ecs.crowd import Crowd, install
from navdemo.ecs.processors import LocateProcessor, MovementProcessor, PathProcessor, WaypointProcessor
from navdemo.motion.rows import Status

__all__ = [
    "Agent",
    "Crowd",
    "LocateProcessor",
    "MovementProcessor",
    "PathProcessor",
    "Status",
    "WaypointProcessor",
    "install",
]
