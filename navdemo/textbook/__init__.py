"""The classic searches in plain Python, to read, to watch and to compare."""

from navdemo.textbook.grids import Exploration, explore
from navdemo.textbook.loop import Node, Result, Step, search

__all__ = ["Exploration", "Node", "Result", "Step", "explore", "search"]
