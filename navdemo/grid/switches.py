"""The parts of a map that a game switches on and off."""

from collections.abc import Callable


class _Switch:
    def __init__(self, apply: Callable[[bool], None], forget: Callable[[], None] = lambda: None) -> None:
        self._apply, self._forget = apply, forget
        self._enabled = True
        self._removed = False

    @property
    def enabled(self) -> bool:
        """Whether it acts on the map now. Assign to switch it."""
        return self._enabled

    @enabled.setter
    def enabled(self, enabled: bool) -> None:
        if enabled not in (True, False):
            raise TypeError(f"enabled must be True or False, not {enabled!r}")
        if enabled and self._removed:
            raise ValueError(f"this {type(self).__name__} was removed and cannot be enabled")
        if enabled != self._enabled:
            self._enabled = bool(enabled)
            self._apply(self._enabled)

    def remove(self) -> None:
        """Take it off the map for good. A second call does nothing."""
        if not self._removed:
            self.enabled = False
            self._removed = True
            self._forget()


class Obstacle(_Switch):
    """Cells that are blocked while `enabled`: a door, a tower. Made by `Grid.add_obstacle`."""


class Link(_Switch):
    """A jump between two cells while `enabled`: stairs, a teleporter. Made by `Grid.add_link`."""
