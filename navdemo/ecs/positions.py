"""Copying positions to and from the game's own component."""

import itertools
import math
import operator
import warnings
from typing import Any

import numpy as np

from navdemo import _checks
from navdemo._kernel import Bools, Ints, Records
from navdemo.crowd.agents.tuning import ROUNDING, TELEPORT
from navdemo.ecs.components import Queries, are_same, by_entity, queries_for
from navdemo.ecs.handle import is_displacement, is_longer, shown
from navdemo.ecs.registry import AgentRegistry


class Positions:
    """The game's position components on the entities that are agents."""

    def __init__(self, registry: AgentRegistry, component: type) -> None:
        self._state = registry.state
        self._registry = registry
        self._component = component
        self._queries: Queries[Any] = []
        self._bodies = list[Any]()
        self._slots = np.empty(0, np.int32)

    def read(self) -> None:
        """Move the agents whose components the game has written to since `write`."""
        state = self._state
        inbox = self._state.agents.inbox
        queries: Queries[Any] = queries_for(self._component)
        if not are_same(queries, self._queries):  # They are new whenever any agent has come or gone, too.
            self._queries = queries
            bodies = by_entity(queries)
            slots = np.fromiter(map(self._registry.slots.get, bodies, itertools.repeat(-1)), np.int32)
            self._bodies = list(itertools.compress(bodies.values(), (slots >= 0).tolist()))
            self._slots = slots[slots >= 0]
        points = points_in(self._bodies)
        known = inbox["known"][self._slots]
        for axis, values in ("x", points.real), ("y", points.imag):
            for index in np.flatnonzero(~(np.abs(values) <= _checks.LARGEST)):
                entity = inbox["entity"][self._slots[index]]
                _checks.number(float(values[index]), f"{self._component.__name__}.{axis} of entity {entity}")
        written = (points != known) & ~np.isnan(known)  # A newcomer's own position counts.
        inbox["known"][self._slots] = points
        if state.moves_bodies and written.any():
            written[written] = ~self._are_rounded(self._slots[written], known[written], points[written])
        slots = self._slots[written]
        points = points[written]
        if len(slots):
            positions = shown(state, "position", slots)
            moved = is_far = is_longer(state.geometry, points - positions, TELEPORT)
            if state.moves_bodies:  # Otherwise the game's physics is only carrying them where they would go.
                moved = is_displacement(state.geometry, inbox["position"][slots], positions, points)
            elif state.has_links:
                self._warn_of_undone_jumps(slots, positions, points)
            inbox["displaced"][slots] |= moved & shown(state, "over", slots)
            inbox["position"][slots] = points
            inbox["placed"][slots] += 1
            state.written.update(slots.tolist())
            state.drift = math.inf
            for row in np.flatnonzero(moved & shown(state, "finished", slots)).tolist():
                self._registry.handles[slots[row]].drop_if_undone(is_far[row])

    def _warn_of_undone_jumps(self, slots: Ints, positions: Records, points: Records) -> None:
        """A game whose bodies never take up what is written to their components strands them at links."""
        state = self._state
        crossing = state.agents.crossing[slots]
        x, y = state.geometry.world_at(crossing["start"].real, crossing["start"].imag)
        is_at_entry = ~is_longer(state.geometry, points - (x + 1j * y), ROUNDING)
        is_put_back = (
            (crossing["count"] > 0)
            & is_at_entry
            & is_longer(state.geometry, points - positions, 2 * ROUNDING)
        )
        for entity in state.agents.inbox["entity"][slots[is_put_back]][:1]:
            warnings.warn(
                f"entity {entity} crossed a link and was put back at its entry. With move=False, copy "
                f"{self._component.__name__} back to the physics body after each esper.process",
                stacklevel=1,
            )

    def _are_rounded(self, slots: Ints, given: Records, points: Records) -> Bools:
        """Whether the game has only rounded where walkers got to, to whole pixels or to float32."""
        pairs = given.view(np.float64)
        roundings = np.rint(pairs), np.floor(pairs), np.trunc(pairs), pairs.astype(np.float32).astype(float)
        is_rounding = np.any([each.view(np.complex128) == points for each in roundings], axis=0)
        has_walked = shown(self._state, "position", slots) != self._state.agents.inbox["position"][slots]
        is_slight = ~is_longer(self._state.geometry, points - given, ROUNDING)
        return np.asarray(is_rounding & has_walked & is_slight)

    def are_untouched(self, slots: Ints) -> Bools:
        """Whether the game has left these agents' components as they were written."""
        rows = np.flatnonzero(np.isin(self._slots, slots))
        points = points_in([self._bodies[row] for row in rows.tolist()])
        touched = self._slots[rows][points != self._state.agents.inbox["known"][self._slots[rows]]]
        return ~np.isin(slots, touched)

    def write(self) -> None:
        """Give the components of the agents that moved their new positions."""
        known = self._state.agents.inbox["known"]
        points = shown(self._state, "position", self._slots)
        moved = np.flatnonzero(points != known[self._slots])
        bodies = [self._bodies[index] for index in moved.tolist()]
        for body, x, y in zip(bodies, points.real[moved].tolist(), points.imag[moved].tolist(), strict=True):
            body.x, body.y = x, y
        known[self._slots[moved]] = points_in(bodies)  # A component may round what it is given.


def points_in(bodies: list[Any]) -> Any:
    points = np.empty(len(bodies), np.complex128)
    points.real = np.fromiter(map(operator.attrgetter("x"), bodies), np.float64, len(bodies))
    points.imag = np.fromiter(map(operator.attrgetter("y"), bodies), np.float64, len(bodies))
    return points
