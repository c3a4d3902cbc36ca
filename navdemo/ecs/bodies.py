"""Copying positions to and from the game's own component."""

import operator
from typing import Any

import esper
import numpy as np

from navdemo import _checks
from navdemo._kernel import Floats, Ints
from navdemo.ecs.roster import Roster
from navdemo.motion.swarm import Swarm


class Bodies:
    """The game's position components on the entities that are agents."""

    def __init__(self, swarm: Swarm, roster: Roster, component: type) -> None:
        self._swarm, self._roster, self._component = swarm, roster, component
        self._query: list[tuple[int, Any]] | None = None
        self._roster_version = -1
        self._bodies: list[Any] = []
        self._slots: Ints = np.empty(0, np.int32)

    def read(self) -> None:
        """Move the agents whose components the game has written to since `write`."""
        self._match()
        rows, slots = self._swarm.rows, self._slots
        x, y = self._coordinates("x"), self._coordinates("y")
        known_x, known_y = rows["world_known_x"][slots], rows["world_known_y"][slots]
        # Where the game gave a new agent a position of its own, that one counts.
        written = ((x != known_x) | (y != known_y)) & ~np.isnan(known_x)
        rows["world_known_x"][slots], rows["world_known_y"][slots] = x, y
        moved = slots[written]
        rows["world_x"][moved], rows["world_y"][moved], rows["placed"][moved] = x[written], y[written], True
        if self._swarm.move:
            rows["displaced"][moved] = True

    def write(self) -> None:
        """Give the components of the agents that moved their new positions."""
        rows, slots = self._swarm.rows, self._slots
        x, y = rows["world_x"][slots], rows["world_y"][slots]
        moved = np.flatnonzero((x != rows["world_known_x"][slots]) | (y != rows["world_known_y"][slots]))
        bodies = [self._bodies[index] for index in moved.tolist()]
        for body, body_x, body_y in zip(bodies, x[moved].tolist(), y[moved].tolist(), strict=True):
            body.x, body.y = body_x, body_y
        # A component may round what it is given, and that is no write by the game.
        rows["world_known_x"][slots[moved]] = [body.x for body in bodies]
        rows["world_known_y"][slots[moved]] = [body.y for body in bodies]

    def _match(self) -> None:
        query: list[tuple[int, Any]] = esper.get_component(self._component)
        if query is not self._query or self._roster_version != self._roster.version:
            agents = self._roster.by_entity
            pairs = [(agents[entity]._slot, body) for entity, body in query if entity in agents]
            self._slots = np.array([slot for slot, _ in pairs], np.int32)
            self._bodies = [body for _, body in pairs]
            self._query, self._roster_version = query, self._roster.version

    def _coordinates(self, axis: str) -> Floats:
        values = np.fromiter(map(operator.attrgetter(axis), self._bodies), np.float64, len(self._bodies))
        for index in np.flatnonzero(~(np.abs(values) <= _checks.LARGEST)):
            entity = self._swarm.rows["entity"][self._slots[index]]
            _checks.number(float(values[index]), f"{self._component.__name__}.{axis} of entity {entity}")
        return values
