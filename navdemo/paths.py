"""The answer to a path query."""

import enum
from typing import Any

import numpy as np

from navdemo._kernel import Floats, Ints, kernel
from navdemo.grid.geometry import Geometry
from navdemo.grid.plane import Plane, world_of_lattice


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
            columns, rows = self._geometry.lattice_of(cells[:, 0], cells[:, 1])
            points = np.empty(cells.size)
            count = _list_turns(self._geometry.plane, columns, rows, self._inset, points)
            self._waypoints = points[: 2 * count].tobytes()
        return np.frombuffer(self._waypoints, _POINT)

    def __reduce__(self) -> tuple[Any, ...]:
        return Path, (self._outcome, self.cells, self._cost, self._geometry, self._inset)

    def __bool__(self) -> bool:
        return len(self._cells) > 0

    def __repr__(self) -> str:
        return f"<Path {self._outcome.name}, {len(self.cells)} cells, cost {self._cost:g}>"


@kernel
def _list_turns(plane: Plane, columns: Ints, rows: Ints, inset: float, points: Floats) -> int:
    """Write the x and y of the path's ends, its turns and the ends of its links. Returns how many."""
    count = 0
    for i in range(len(columns)):
        if 0 < i < len(columns) - 1:
            du, dv = columns[i + 1] - columns[i], rows[i + 1] - rows[i]
            is_straight = du == columns[i] - columns[i - 1] and dv == rows[i] - rows[i - 1]
            if is_straight and max(abs(du), abs(dv)) <= 1:
                continue
        x, y = world_of_lattice(plane, columns[i] + 0.5 + inset, rows[i] + 0.5 + inset)
        points[2 * count] = x
        points[2 * count + 1] = y
        count += 1
    return count
