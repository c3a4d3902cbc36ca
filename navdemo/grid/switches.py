"""The parts of a map that a game switches on and off."""

import copy
from typing import Self

from navdemo.grid.layers import Layers


class _Switch:
    """A handle. Copied together with its grid, it belongs to the copy; copied alone, to a map of its own."""

    def __init__(self, layers: Layers, switch_id: int) -> None:
        self._layers, self._id = layers, switch_id

    @property
    def enabled(self) -> bool:
        """Whether it acts on the map now. Assign to switch it."""
        data = self._layers.find_switch(self._id)
        return data is not None and data.enabled

    @enabled.setter
    def enabled(self, enabled: bool) -> None:
        if enabled not in (True, False):
            raise TypeError(f"enabled must be True or False, not {enabled!r}")
        if data := self._layers.find_switch(self._id):
            self._layers.set_enabled(data, bool(enabled))
        elif enabled:
            raise ValueError(f"this {type(self).__name__} was removed and cannot be enabled")

    def remove(self) -> None:
        """Take it off the map for good. A second call does nothing."""
        self._layers.remove_switch(self._id)

    def __copy__(self) -> Self:
        return copy.deepcopy(self)


class Obstacle(_Switch):
    """Cells that are blocked while `enabled`: a door, a tower. Made by `Grid.add_obstacle`."""


class Link(_Switch):
    """A jump between two cells while `enabled`: stairs, a teleporter. Made by `Grid.add_link`."""
