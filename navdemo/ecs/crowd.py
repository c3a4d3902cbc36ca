"""`install`, and the `Crowd` through which a game sees all its agents at once."""

from collections.abc import Callable
from typing import Any

import esper
import numpy as np
from numpy.typing import NDArray

from navdemo import _checks
from navdemo._kernel import Bytes, Floats, Longs, warm_up
from navdemo.ecs.processors import PROCESSORS, LocateProcessor, Stages
from navdemo.grid.grid import read_only
from navdemo.motion import rows
from navdemo.navigation import NavigationSystem
from navdemo.navigation.system import path_queue_of


def install(
    navigation: NavigationSystem,
    *,
    position_component: type | None = None,
    avoidance: bool = True,
    move: bool = True,
    seed: int = 0,
    priority: int = 100,
) -> "Crowd":
    """Add the four processors to the current esper world, at `priority` and the three below it.

    `position_component` is the game's own class with `x` and `y`, which is read and written back. With
    `move=False` the game's physics moves the bodies, and each agent's `velocity` is the one to apply.
    """
    if not isinstance(navigation, NavigationSystem):
        raise TypeError(f"navigation must be a NavigationSystem, not {navigation!r}")
    if position_component is not None and not isinstance(position_component, type):
        raise TypeError(f"position_component must be a class, not {position_component!r}")
    seed = _checks.integer(seed, "seed", least=-(2**63), most=2**64)
    priority = _checks.integer(priority, "priority")
    if esper.get_processor(LocateProcessor):
        raise ValueError("this esper world already has a crowd; call its uninstall() first")
    avoidance, move = bool(avoidance), bool(move)
    warm_up()
    path_queue_of(navigation).claim()
    stages = Stages(navigation, position_component, avoidance, move, seed)
    for place, processor in enumerate(PROCESSORS):
        esper.add_processor(processor(stages), priority - place)
    return Crowd(stages)


class Crowd:
    """The agents of one esper world. Its arrays are read-only, match row for row, and hold for one frame."""

    def __init__(self, stages: Stages) -> None:
        self._stages, self._swarm = stages, stages.swarm
        self._world: str | None = esper.current_world

    @property
    def navigation(self) -> NavigationSystem:
        """The system that serves it."""
        return self._stages.navigation

    @property
    def arrived(self) -> list[int]:
        """The living entities that arrived in the last frame. It is safe to delete them while looping."""
        return self._stages.reports.entities(rows.ARRIVAL)

    @property
    def failed(self) -> list[int]:
        """The living entities whose orders failed in the last frame."""
        return self._stages.reports.entities(rows.FAILURE)

    @property
    def entities(self) -> Longs:
        """The entity of each row."""
        return self._array("entities", lambda: self._column("entity"))

    @property
    def positions(self) -> Floats:
        """n x 2 world points."""
        return self._array(
            "positions", lambda: np.stack([self._column("world_x"), self._column("world_y")], 1)
        )

    @property
    def velocities(self) -> Floats:
        """n x 2, in world units a second."""
        return self._array("velocities", lambda: self._vectors("vx", "vy"))

    @property
    def headings(self) -> Floats:
        """n x 2 unit vectors."""

        def gather() -> Floats:
            vectors = self._vectors("heading_x", "heading_y")
            return np.asarray(vectors / np.hypot(vectors[:, :1], vectors[:, 1:]))

        return self._array("headings", gather)

    @property
    def remaining(self) -> Floats:
        """The world distance that each has left; inf without a route."""
        return self._array("remaining", lambda: self._column("remaining") * self._swarm.geometry.tile)

    @property
    def radii(self) -> Floats:
        """In world units."""
        return self._array("radii", lambda: self._column("world_radius"))

    @property
    def statuses(self) -> Bytes:
        """`Status` values, so that `crowd.statuses == Status.MOVING` is a mask."""
        return self._array("statuses", lambda: self._column("status"))

    def uninstall(self) -> None:
        """Remove the processors and free the navigation system. Agents keep their state and their orders."""
        if self._world is None:
            return
        current = esper.current_world
        if self._world in esper.list_worlds():
            esper.switch_world(self._world)
            for kind in PROCESSORS:
                if getattr(esper.get_processor(kind), "_stages", None) is self._stages:
                    esper.remove_processor(kind)
            esper.switch_world(current)
        self._world = None
        self._stages.roster.release(list(self._stages.roster.by_entity))
        self._stages.arrays.clear()
        self._swarm.desk.release()

    def _array(self, name: str, gather: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        arrays: dict[str, NDArray[Any]] = self._stages.arrays
        if name not in arrays:
            self._swarm.active_groups()
            arrays[name] = read_only(gather())
        return arrays[name]

    def _column(self, name: str) -> NDArray[Any]:
        return self._swarm.rows[name][self._swarm.slots]

    def _vectors(self, x: str, y: str) -> Floats:
        return self._swarm.geometry.world_offsets(self._column(x), self._column(y))
