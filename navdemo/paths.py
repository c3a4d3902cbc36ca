"""The answer to a path query."""

import enum
from typing import Any

import numpy as np

from navdemo._kernel import Floats, Ints
from navdemo.grid.geometry import Geometry


class Outcome(enum.Enum):
    """How a query ended. Only `FOUND` and `PARTIAL` paths have cells."""

    FOUND = 0
    PARTIAL = 1
    UNREACHABLE = 2
    START_BLOCKED = 3
    GOAL_BLOCKED = 4
    OFF_MAP = 5


NO_CELLS: Ints = np.empty((0, 2), np.int32)
_CELL = np.dtype((np.int32, 2))
_POINT = np.dtype((np.float64, 2))


class Path:
    """An immutable route from cell to cell, or the reason that there is none. True when it has cells."""

    __slots__ = ("_cells", "_cost", "_geometry", "_inset", "_outcome", "_waypoints")

    def __init__(self, outcome: Outcome, cells: Ints, cost: float, geometry: Geometry, inset: float) -> None:
        # Arrays are kept as bytes, over which no array can be made writable.
        self._outcome = outcome
        self._cells = cells.tobytes()
        self._cost = cost
        self._geometry = geometry
        self._inset = inset
        self._waypoints: bytes | None = None

    @property
    def outcome(self) -> Outcome:
        """How the query ended."""
        return self._outcome

    @property
    def cells(self) -> Ints:
        """Every step as n x 2 cells, both ends included; empty without a route."""
        return np.frombuffer(self._cells, _CELL)

    @property
    def cost(self) -> float:
        """The sum of the steps' costs; inf without a route."""
        return self._cost

    @property
    def waypoints(self) -> Floats:
        """The m x 2 world points at the ends and the turns, unsmoothed."""
        if self._waypoints is None:
            cells = self.cells
            steps = np.diff(self._geometry.lattice_of(*cells.T), axis=1)
            is_link = (np.abs(steps) > 1).any(axis=0)
            is_turn = np.ones(len(cells), bool)
            is_turn[1:-1] = (steps[:, 1:] != steps[:, :-1]).any(axis=0) | is_link[1:]
            self._waypoints = self._geometry.centres_of(cells[is_turn], self._inset).tobytes()
        return np.frombuffer(self._waypoints, _POINT)

    def __reduce__(self) -> tuple[Any, ...]:
        return Path, (self._outcome, self.cells, self._cost, self._geometry, self._inset)

    def __bool__(self) -> bool:
        return len(self._cells) > 0

    def __repr__(self) -> str:
        return f"<Path {self._outcome.name}, {len(self.cells)} cells, cost {self._cost:g}>"
