"""Cells, costs, edits, profiles, move tables, and world <-> cell geometry."""

from navdemo.grid.grid import Grid
from navdemo.grid.profile import Profile
from navdemo.grid.switches import Link, Obstacle, Zone

__all__ = ["Grid", "Link", "Obstacle", "Profile", "Zone"]
