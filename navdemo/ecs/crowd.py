"""`install`, and the `Crowd` through which a game sees all its agents at once."""

from typing import Any

import esper
import numpy as np
from numpy.typing import NDArray

from navdemo import _checks
from navdemo._kernel import Bytes, Floats, Longs, warm_up
from navdemo.crowd.orders.target import Ending
from navdemo.crowd.state import CrowdState
from navdemo.ecs.handle import shown
from navdemo.ecs.processors import Binding, LocateProcessor, add_processors, remove_processors
from navdemo.grid.grid import read_only
from navdemo.navigation import NavigationSystem


def install(
    navigation: NavigationSystem,
    *,
    position_component: type | None = None,
    avoidance: bool = True,
    move: bool = True,
    seed: int = 0,
    priority: int = 100,
    congestion: bool = True,
    facings: int = 4,
) -> "Crowd":
    """Add the four processors to the current esper world, at `priority` and the three below it.

    `position_component` is the game's own class with `x` and `y`, which is read and written back. With
    `move=False` the game's physics moves the bodies, and each agent's `velocity` is the one to apply.
    With `congestion`, agents take another way when a jam would cost them more. `facings` is how many
    directions `Agent.facing` chooses among.
    """
    if not isinstance(navigation, NavigationSystem):
        raise TypeError(f"navigation must be a NavigationSystem, not {navigation!r}")
    if position_component is not None and not isinstance(position_component, type):
        raise TypeError(f"position_component must be a class, not {position_component!r}")
    seed = _checks.integer(seed, "seed", least=-(2**63), most=2**64)
    priority = _checks.integer(priority, "priority")
    facings = _checks.integer(facings, "facings", least=1, most=256)
    if esper.get_processor(LocateProcessor):
        raise ValueError("this esper world already has a crowd; call its uninstall() first")
    warm_up()
    state = CrowdState(navigation, bool(avoidance), bool(move), seed, bool(congestion), facings)
    state.queue.claim()
    add_processors(binding := Binding(state, position_component), priority)
    return Crowd(binding)


class Crowd:
    """The agents of one esper world. Its arrays are read-only, match row for row, and hold for one frame."""

    def __init__(self, binding: Binding) -> None:
        self._binding, self._state = binding, binding.state

    @property
    def navigation(self) -> NavigationSystem:
        """The system that serves it."""
        return self._state.navigation

    @property
    def arrived(self) -> list[int]:
        """The living entities that arrived in the last frame. It is safe to delete them while looping."""
        return self._binding.reported(Ending.ARRIVAL)

    @property
    def failed(self) -> list[int]:
        """The living entities whose orders failed in the last frame."""
        return self._binding.reported(Ending.FAILURE)

    @property
    def entities(self) -> Longs:
        """The entity of each row."""
        return self._array("entity")

    @property
    def positions(self) -> Floats:
        """n x 2 world points."""
        return self._array("position")

    @property
    def velocities(self) -> Floats:
        """n x 2, in world units a second."""
        return self._array("velocity")

    @property
    def headings(self) -> Floats:
        """n x 2 unit vectors."""
        return self._array("heading")

    @property
    def facings(self) -> Bytes:
        """The index of the direction that each shows."""
        return self._array("facing")

    @property
    def remaining(self) -> Floats:
        """The world distance that each has left; inf without a route."""
        return self._array("remaining")

    @property
    def radii(self) -> Floats:
        """In world units."""
        return self._array("radius")

    @property
    def statuses(self) -> Bytes:
        """`Status` values, so that `crowd.statuses == Status.MOVING` is a mask."""
        return self._array("status")

    def uninstall(self) -> None:
        """Remove the processors and free the navigation system. Agents keep their state and their orders."""
        remove_processors(self._binding)

    def _array(self, name: str) -> NDArray[Any]:
        arrays, state = self._binding.arrays, self._state
        if name not in arrays:
            values = shown(state, name, state.slots)
            if name == "position":
                values = values.view(np.float64).reshape(-1, 2)
            elif name in ("velocity", "heading"):
                values = state.geometry.world_offsets(values.real, values.imag)
                values /= np.sqrt(values[:, :1] ** 2 + values[:, 1:] ** 2) if name == "heading" else 1
            arrays[name] = read_only(values * state.geometry.tile if name == "remaining" else values)
        return arrays[name]
