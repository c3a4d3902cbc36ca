"""Cells, costs, edits, profiles, move tables, and world <-> cell geometry."""

from navdemo.grid.grid import Grid
from navdemo.grid.hits import Hit
from navdemo.grid.profile import Profile
from navdemo.grid.switches import Link, Obstacle, Zone

__all__ = ["Grid", "Hit", "Link", "Obstacle", "Profile", "Zone"]
