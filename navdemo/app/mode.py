"""What the viewer asks of each of its two modes."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, Protocol

from navdemo._checks import Point
from navdemo.app.hud import Row


class Control(NamedTuple):
    """A line of the key list, and what its keys do, by the text that they type or else their names."""

    keys: str
    meaning: str
    actions: Mapping[str, Callable[[], object]]
    is_on: bool = False


class Mode(Protocol):
    shows_crowd: bool

    def advance(self, dt: float) -> None:
        """Play on by `dt` seconds, which is 0 while paused."""

    def step_once(self) -> None: ...

    def click(self, point: Point, *, is_right: bool) -> None: ...

    def select(self, corner: Point, other: Point) -> None:
        """The user has dragged out a box."""

    def draw_on_top(self) -> None: ...

    def controls(self) -> list[Control]: ...

    def readings(self) -> list[Row]:
        """Its part of the panel. Rates cover the time since the last call."""

    def notice(self, pointer: Point) -> str:
        """The line under the map."""


def next_after(name: str, names: Iterable[str]) -> str:
    """The name that follows `name`, going round; the first if it is not among them."""
    names = list(names)
    return names[(names.index(name) + 1) % len(names) if name in names else 0]
