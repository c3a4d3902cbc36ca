"""Keeping landmark bounds true when the map gets cheaper, by lowering the distances in place.

The bounds hold if no two neighbours' distances differ by more than the step between them, in whole units
rounded down. So a node whose distances fall passes that on to its neighbours, for all landmarks in one vector
operation, until nothing more falls. It is all integers, so no error builds up from one repair to the next.

Rows are taken in sweeps down and up the map, each row there and back, as in the fast sweeping method: that
suits all landmarks at once, whichever way their distances grow, and reads memory in order.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from navdemo._archive import Archive, Range, below
from navdemo._kernel import Bools, Ints, Record, Table, kernel, subkernel
from navdemo._kernel.intrinsics import narrow_gaps, signed
from navdemo.grid.journal import CHUNK, Changes
from navdemo.grid.move_table import MoveTable
from navdemo.grid.moves import Moves
from navdemo.grid.pages import untouched_zeros
from navdemo.search import prices
from navdemo.search.heuristics import FARTHEST, LandmarkDistances
from navdemo.search.successors import ROUNDING, offset_of
from navdemo.search.work import DONE, Meter, SlicedTask


class _Sweep(Record):
    row: Annotated[int, "i8"]
    direction: Annotated[int, "i8"]
    has_worked: Annotated[int, "i8"]


_NOWHERE = 2**31 - 1

_MARK_CHUNK_NS = prices.LANDMARK_MARK_NS * (CHUNK + 2) ** 2

_MARK_ALL, _MARK_CHEAPER, _SPREAD = range(1, 4)


class Marks(NamedTuple):
    """The nodes whose neighbours may be too far above them."""

    nodes: Bools
    first: Ints  # By row: the first column that may be marked, or _NOWHERE...
    last: Ints  # ...and the last.
    sweep: Table[_Sweep]  # One record.


class LandmarkRepair(SlicedTask):
    """Keeps `distances`, measured at `version` of a relaxed table, true to it. They are while it is done."""

    def __init__(self, table: MoveTable, distances: LandmarkDistances, version: int) -> None:
        self.distances = distances
        self.phase = DONE
        self._table = table
        self._version = version
        rows = table.geometry.plane.rows
        sweep = _Sweep.table(np.array([(0, 1, 0)], _Sweep.dtype))
        nodes = untouched_zeros(len(table.floor), np.bool_)
        self._marks = Marks(nodes, np.full(rows, _NOWHERE, np.int32), np.zeros(rows, np.int32), sweep)
        self._changes = table.changes_since(table.version)  # Those that are being marked.
        # Exact steps give tighter bounds, so they are measured so. The first repair then checks every node.
        self._is_rounded = False

    def review(self) -> None:
        """Take up the changes so far, unless it is still marking those before."""
        if self.phase in (_MARK_ALL, _MARK_CHEAPER) or self._version == self._table.version:
            return
        changes = self._table.changes_since(self._version)
        self._version = self._table.version
        if changes["cheaper"].any():
            self._changes = changes
            self.phase = _MARK_CHEAPER if self._is_rounded else _MARK_ALL
            self._is_rounded = True

    def serialize(self, archive: Archive) -> None:
        """All but the distances."""
        marks = self._marks
        table = self._table
        rows = len(self._marks.first)
        self._version = archive.integer(self._version, Range(0, table.version))
        self._changes = table.journal.serialize_changes(archive, self._changes, table.version)
        self._serialize_phase(
            archive, {DONE: 0, _MARK_ALL: rows, _MARK_CHEAPER: len(self._changes), _SPREAD: 0}
        )
        self._is_rounded = archive.flag(self._is_rounded)
        archive.fill(marks.nodes)
        self._marks = marks._replace(first=archive.array(marks.first, Range(0, _NOWHERE), Range(rows, rows)))
        archive.fill(marks.last, below(table.moves.stride))
        archive.fill(marks.sweep, {"row": below(rows), "direction": Range(-1, 1), "has_worked": Range(0, 1)})
        archive.require(marks.sweep["direction"].item(), "a sweep that goes nowhere")

    def _step(self, meter: Meter) -> None:
        marks = self._marks
        marks.sweep["has_worked"] |= self.phase != _SPREAD  # The marks may lie behind the sweep.
        if self.phase == _MARK_ALL:
            stride = self._table.moves.stride
            first, last = self._next_slice(len(marks.first), stride, meter, then=_SPREAD)
            marks.nodes[first * stride : last * stride] = True
            marks.first[first:last] = 0
            marks.last[first:last] = stride - 1
            meter.left -= 3 * prices.NUMPY_NS + stride * (last - first)
        elif self.phase == _MARK_CHEAPER:
            first, last = self._next_slice(len(self._changes), _MARK_CHUNK_NS, meter, then=_SPREAD)
            count = _mark_cheaper(marks, self._table.moves.stride, self._changes[first:last])
            meter.left -= prices.CALL_NS + prices.LANDMARK_MARK_NS * count
        elif self.phase == _SPREAD:
            is_done, spent = _spread(self.distances, self._table.moves, marks, meter.left)
            meter.left -= prices.CALL_NS + spent
            self.phase = DONE if is_done else _SPREAD
        self.review()


@subkernel
def _mark_row(marks: Marks, row: int, first: int, last: int) -> None:
    marks.first[row] = min(marks.first[row], first)
    marks.last[row] = max(marks.last[row], last)


@kernel
def _mark_cheaper(marks: Marks, stride: int, changes: Changes) -> int:
    """Mark the boxes of those that made anything cheaper. Returns how many nodes and changes it met."""
    count = len(changes)
    for change in changes:
        for v in range(change.top, change.bottom + 1 if change.cheaper else 0):
            _mark_row(marks, v, change.left, change.right)
            for u in range(change.left, change.right + 1):
                marks.nodes[v * stride + u] = True
                count += 1
    return count


@kernel
def _spread(distances: LandmarkDistances, moves: Moves, marks: Marks, allowance: int) -> tuple[bool, int]:
    """Sweep until a whole sweep is idle or `allowance` is spent. Returns which, and the work done."""
    sweep = marks.sweep[0]
    spent = 0
    while spent < allowance:
        if marks.first[sweep.row] != _NOWHERE:
            spent += _sweep_row(distances, moves, marks, sweep.row)
            sweep.has_worked = True
        spent += prices.LANDMARK_SKIP_NS
        if 0 <= sweep.row + sweep.direction < len(marks.first):
            sweep.row += sweep.direction
            continue
        spent += len(moves.link_cost) * prices.RELAX_JUMP_NS
        if not (_follow_links(distances, moves, marks) or sweep.has_worked):
            return True, spent
        sweep.direction = -sweep.direction
        sweep.has_worked = False
    return False, spent


@subkernel
def _sweep_row(distances: LandmarkDistances, moves: Moves, marks: Marks, row: int) -> int:
    first = signed(marks.first[row])
    last = signed(marks.last[row])
    origin = row * moves.stride
    marks.first[row] = _NOWHERE
    marks.last[row] = 0
    # The columns within which something fell.
    left = _NOWHERE
    right = 0
    spent = 0
    for direction in (1, -1):
        column = first if direction > 0 else last
        while first <= column <= last:
            if marks.nodes[origin + column]:
                spent += prices.LANDMARK_LOWER_NS
                if _pass_round(distances, moves, marks, origin + column):
                    left, right = min(left, column - 1), max(right, column + 1)
                    first = min(first, left)
                    last = max(last, right)
            column += direction
    if left != _NOWHERE:
        for near in range(row - 1, row + 2):
            _mark_row(marks, near, left, right)
    return int(spent + 2 * prices.LANDMARK_SKIP_NS * (last - first))


@subkernel
def _pass_round(distances: LandmarkDistances, moves: Moves, marks: Marks, node: int) -> bool:
    """Lower and mark the neighbours that are too far above a node. Returns whether there were any."""
    marks.nodes[node] = has_lowered = False
    steps = signed(moves.neighbour_mask[node])
    here = moves.cost[node]
    for step in range(8):
        if steps >> step & 1:
            end = node + offset_of(moves.stride, step)
            half = 0.5 * (moves.diagonal_length if step >= 4 else 1.0)
            has_lowered |= _pass_on(distances, marks, node, end, (here + moves.cost[end]) * half)
    return has_lowered


@subkernel
def _follow_links(distances: LandmarkDistances, moves: Moves, marks: Marks) -> bool:
    has_lowered = False
    for i in range(len(moves.link_cost)):
        source = moves.link_source[i]
        target = moves.link_target[i]
        is_open = max(moves.cost[source], moves.cost[target]) < math.inf
        if is_open and _pass_on(distances, marks, source, target, moves.link_cost[i]):
            row, column = divmod(target, moves.stride)
            _mark_row(marks, row, column, column)
            has_lowered = True
    return has_lowered


@subkernel
def _pass_on(distances: LandmarkDistances, marks: Marks, node: int, end: int, cost: float) -> bool:
    pitch = distances.pitch
    units = int(min(cost * ((1 + ROUNDING / 100) / distances.unit), FARTHEST))
    has_fallen = narrow_gaps(distances.values, node * pitch, end * pitch, pitch, units)
    marks.nodes[end] |= has_fallen  # No branch, which the processor could not predict.
    return has_fallen
