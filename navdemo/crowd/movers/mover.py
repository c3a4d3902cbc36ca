"""What the crowd asks of a way of moving."""

from typing import Any, ClassVar

import numpy as np

from navdemo._archive import Archive
from navdemo._kernel import Floats, Ints
from navdemo._kernel.vectors import Vector
from navdemo.crowd.agents.population import Population, ProfileGroup
from navdemo.crowd.agents.profile_data import Gait
from navdemo.crowd.following.records import Walker
from navdemo.crowd.movers.workers import Workers
from navdemo.grid.links import ANY_NUMBER

CHECKED_TRAITS = "acceleration", "turn_rate", "layers", "avoids"  # Those that a mover may refuse.


class Mover:
    """It takes each agent's `Intent`, moves its body, and gives following the `Motion` that came of that."""

    avoidance: ClassVar[bool | str]  # That chooses it in `install`.
    name: ClassVar[str]  # In saves.
    view: ClassVar[type[Walker]]  # With its own arrays.
    takes_detours: ClassVar[bool] = False
    most_on_link: ClassVar[int] = ANY_NUMBER  # At once, whatever its capacity.

    def __init__(self, population: Population) -> None:
        self._population = population

    @classmethod
    def check(cls, name: str, values: Any) -> None:
        """Raise if it cannot honour `move`, a profile's `size` or `gravity`, or the traits of some agents."""

    @staticmethod
    def gait_on(diagonal_rule: int) -> Gait:
        return Gait()

    def take_up(self, group: ProfileGroup, slots: Ints) -> None:
        """These agents' intents may have changed since their last step."""

    def move(self, workers: Workers, dt: float) -> None:
        """Move everyone through a frame, and call `advance` or `coast` for each who is awake."""
        raise NotImplementedError

    def time_left_of(self, slots: Ints) -> Floats:
        """Of this frame, for agents who have got to the end of their corridors in it."""
        return np.asarray(self._population.agents.intent["calm"][slots], float)

    def use_time_left(self, slots: Ints, times: Floats) -> None:
        """Move these agents alone, along the new corridors that they have since been given."""

    def dismiss(self, slots: Ints) -> None:
        """These agents are gone."""

    def put_on_link(self, slot: int, start: Vector, end: Vector) -> None:
        """A newcomer from a save is part of the way between two points on the ground."""

    def serialize(self, archive: Archive) -> None:
        """All but its agents' arrays, which come first. While loading, it checks what must hold of those."""
