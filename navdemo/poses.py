"""A* over position and rotation, for a falling piece of several cells."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from navdemo import _checks
from navdemo._checks import Cell
from navdemo.grid import Grid
from navdemo.grid.access import edges_of, geometry_of
from navdemo.grid.edges import sides_of
from navdemo.grid.plane import STEP_U, STEP_V
from navdemo.textbook import search

__all__ = ["Plan", "Pose", "Shape", "plan_drop"]


class Pose(NamedTuple):
    """Where a piece is, and which of its rotations it lies in. Down is y + 1."""

    x: int
    y: int
    turn: int


class Shape:
    """A piece: for each of its 1, 2 or 4 rotations, the offsets of its cells from the pose's (x, y).

    >>> Shape([[(0, 0), (1, 0)], [(0, 0), (0, 1)]]).cells(Pose(4, 2, turn=1))
    [(4, 2), (4, 3)]
    """

    __slots__ = ("_rotations",)

    def __init__(self, rotations: Iterable[Iterable[Cell]]) -> None:
        self._rotations = tuple(
            tuple(_checks.cell(offset, "each offset in rotations") for offset in rotation)
            for rotation in rotations
        )
        if len(self._rotations) not in (1, 2, 4):
            raise ValueError(f"a shape has 1, 2 or 4 rotations, not {len(self._rotations)}")
        if not all(self._rotations):
            raise ValueError(f"rotation {self._rotations.index(())} has no cells")

    @property
    def rotations(self) -> tuple[tuple[Cell, ...], ...]:
        """The cell offsets of each rotation."""
        return self._rotations

    def cells(self, pose: Pose) -> list[Cell]:
        """The cells that the piece covers in a pose."""
        x, y, turn = _checked_pose(pose, self, "pose")
        return [(x + dx, y + dy) for dx, dy in self._rotations[turn]]

    def __repr__(self) -> str:
        return f"Shape({[list(rotation) for rotation in self._rotations]})"


@dataclass(frozen=True)
class Plan:
    """Every pose from start to goal, both included. Without a route it is false, and `cost` is inf."""

    poses: list[Pose]
    cost: float

    @property
    def waypoints(self) -> list[Pose]:
        """The poses at which the column or the rotation changed, and the last."""
        steps = itertools.pairwise(self.poses[:-1])
        return [pose for before, pose in steps if pose.y == before.y] + self.poses[-1:]

    def __bool__(self) -> bool:
        return bool(self.poses)


_State: TypeAlias = tuple[int, int, int, int]  # A pose, and the sideways steps since the last step down.


def plan_drop(
    grid: Grid,
    shape: Shape,
    start: Pose,
    goal: Pose,
    *,
    down_cost: float = 10,
    turn_cost: float = 15,
    side_cost: float = 10,
    run_cost: float = 5,
) -> Plan:
    """A cheapest way for a piece to fall from one pose to another, by steps down, steps sideways and turns.

    The n-th sideways step since the last step down costs `side_cost + run_cost * height * n`, for the piece's
    height as it then lies. That keeps it from long runs, during which gravity would carry it past a turn.

    No cell of the piece steps across a barred side, and no thin wall lies between two of them. It turns only
    where no edge lies within the box round both of its poses.

    >>> board = Grid([[0, 0, 0], [0, 0, 0], [1, 1, 0]])
    >>> domino = Shape([[(0, 0), (1, 0)], [(0, 0), (0, 1)]])
    >>> plan = plan_drop(board, domino, Pose(1, 0, 0), Pose(2, 1, 1))
    >>> plan.cost, plan.waypoints
    (45.0, [Pose(x=1, y=0, turn=1), Pose(x=2, y=0, turn=1), Pose(x=2, y=1, turn=1)])
    """
    for value, kind in (grid, Grid), (shape, Shape):
        if not isinstance(value, kind):
            raise TypeError(f"{kind.__name__.lower()} must be a {kind.__name__}, not {value!r}")
    start = _checked_pose(start, shape, "start")
    goal = _checked_pose(goal, shape, "goal")
    given = {"down_cost": down_cost, "turn_cost": turn_cost, "side_cost": side_cost, "run_cost": run_cost}
    costs = _Costs(*(_checks.number(cost, name, least=0) for name, cost in given.items()))
    drop = _Drop(grid, shape, goal, costs)
    if not (drop.fits(*goal) and drop.is_possible_from(start)):
        return Plan([], math.inf)
    result = search((*start, 0), drop.successors, lambda state: state[:3] == goal, heuristic=drop.estimate)
    return Plan([Pose(*state[:3]) for state in result.states], result.cost)


class _Costs(NamedTuple):
    down: float
    turn: float
    side: float
    run: float


class _Drop:
    """The state space of one call to `plan_drop`."""

    def __init__(self, grid: Grid, shape: Shape, goal: Pose, costs: _Costs) -> None:
        self._edges = _Edges(grid, shape)
        self.fits = _fit_test(grid, shape, self._edges)
        self._goal = goal
        self._costs = costs
        self._heights = [_height(rotation) for rotation in shape.rotations]
        self._shift_cost = functools.cache(self._least_shift_cost)
        self._shortest_run: dict[tuple[int, int, int], int] = {}

    def is_possible_from(self, start: Pose) -> bool:
        """Climb greedily from the goal, so that a sealed pocket is refused without trying all above it."""

        def earlier(pose: Pose) -> Iterator[tuple[Pose, float]]:
            x, y, turn = pose
            turned = ((x, y, (turn + way) % len(self._heights)) for way in (1, -1))
            for before in (x, y - 1, turn), (x - 1, y, turn), (x + 1, y, turn), *turned:
                if before[1] >= start.y and self.fits(*before) and self._edges.allow(before, pose):
                    yield Pose(*before), 0

        def nearness(pose: Pose) -> int:
            return sum((ours - theirs) ** 2 for ours, theirs in zip(pose, start, strict=True))

        return bool(search(self._goal, earlier, start.__eq__, strategy="best_first", heuristic=nearness))

    def successors(self, state: _State) -> Iterator[tuple[_State, float]]:
        x, y, turn, run = state
        if not self._is_worth_trying(x, y, turn, run):
            return
        self._shortest_run[x, y, turn] = run
        costs = self._costs
        turns = len(self._heights)
        allow = self._edges.allow
        pose = (x, y, turn)
        for turned in (turn + 1) % turns, (turn - 1) % turns:
            if self._is_worth_trying(x, y, turned, run) and allow(pose, (x, y, turned)):
                yield (x, y, turned, run), costs.turn
        for beside in x - 1, x + 1:
            if self._is_worth_trying(beside, y, turn, run + 1) and allow(pose, (beside, y, turn)):
                yield (beside, y, turn, run + 1), costs.side + costs.run * self._heights[turn] * (run + 1)
        if y < self._goal.y and self.fits(x, y + 1, turn) and allow(pose, (x, y + 1, turn)):
            yield (x, y + 1, turn, 0), costs.down

    def _is_worth_trying(self, x: int, y: int, turn: int, run: int) -> bool:
        # The estimate ignores the run, so A* comes to each pose in order of cost. Coming again, dearer, can
        # pay only with a shorter run. That spares trying every way of wiggling along a row.
        return run < self._shortest_run.get((x, y, turn), math.inf) and self.fits(x, y, turn)

    def estimate(self, state: _State) -> float:
        """The exact cost on an empty board where every sideways step is the first of its run."""
        x, y, turn, _ = state
        return abs(self._goal.y - y) * self._costs.down + self._shift_cost(abs(self._goal.x - x), turn)

    def _least_shift_cost(self, columns: int, turn: int) -> float:
        """Turn to whichever rotation pays best, cross the columns, and turn to the goal's."""
        costs = self._costs
        turns = len(self._heights)

        def turning(first: int, last: int) -> float:
            return costs.turn * min((last - first) % turns, (first - last) % turns)

        return min(
            turning(turn, via) + columns * (costs.side + costs.run * height) + turning(via, self._goal.turn)
            for via, height in enumerate(self._heights)
        )


class _Edges:
    """What thin walls and ledges forbid a piece."""

    def __init__(self, grid: Grid, shape: Shape) -> None:
        self._edges = edges_of(grid)
        self._geometry = geometry_of(grid)
        self._shape = shape

    def split(self, pose: tuple[int, int, int]) -> bool:
        """Whether a thin wall runs through a piece that is on the map."""
        cells = self._cells(pose) if len(self._edges) else []
        return any(b in cells and a in self._barred_from(b) for a in cells for b in self._barred_from(a))

    def allow(self, pose: tuple[int, int, int], next_pose: tuple[int, int, int]) -> bool:
        """Whether a piece may go from one pose that fits to the next."""
        if not len(self._edges):
            return True
        before = self._cells(pose)
        after = self._cells(next_pose)
        if pose[2] == next_pose[2]:
            return not any(b in self._barred_from(a) for a, b in zip(before, after, strict=True))
        box = set(
            itertools.product(
                *(range(min(axis), max(axis) + 1) for axis in zip(*before, *after, strict=True))
            )
        )
        return not any(other in box for x, y in box for other in self._barred_from((x, y)))

    def _cells(self, pose: tuple[int, int, int]) -> list[Cell]:
        return [(pose[0] + dx, pose[1] + dy) for dx, dy in self._shape.rotations[pose[2]]]

    def _barred_from(self, cell: Cell) -> list[Cell]:
        geometry = self._geometry
        u, v = geometry.lattice_of(*cell)
        sides = self._edges.item(geometry.node_of(cell))
        steps = (step for step in sides_of(geometry) if sides >> step & 1)
        return [geometry.cell_of(u + STEP_U[step], v + STEP_V[step]) for step in steps]


def _fit_test(grid: Grid, shape: Shape, edges: _Edges) -> Callable[[int, int, int], bool]:
    width = grid.width
    height = grid.height
    blocked = grid.blocked.data

    @functools.cache
    def fits(x: int, y: int, turn: int) -> bool:
        for dx, dy in shape.rotations[turn]:
            if not (0 <= x + dx < width and 0 <= y + dy < height) or blocked[y + dy, x + dx]:
                return False
        return not edges.split((x, y, turn))

    return fits


def _height(offsets: Iterable[Cell]) -> int:
    rows = [dy for _, dy in offsets]
    return max(rows) - min(rows) + 1


def _checked_pose(pose: Pose, shape: Shape, name: str) -> Pose:
    try:
        x, y, turn = pose
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} must be a Pose(x, y, turn), not {pose!r}") from None
    turn = _checks.integer(turn, f"{name}.turn", least=0, most=len(shape.rotations) - 1)
    return Pose(_checks.integer(x, f"{name}.x"), _checks.integer(y, f"{name}.y"), turn)
