"""`NavigationSystem`: the request queue, the budget, the cache and the choice of search."""

from navdemo.navigation.requests import PathRequest
from navdemo.navigation.system import NavigationSystem

__all__ = ["NavigationSystem", "PathRequest"]
