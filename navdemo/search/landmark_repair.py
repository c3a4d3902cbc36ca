"""Keeping landmark bounds true when the map gets cheaper, by lowering the distances in place.

The bounds hold if no two neighbours' distances differ by more than the step between them, in whole units
rounded down. So a node whose distances fall passes that on to its neighbours, for all landmarks in one vector
operation, until nothing more falls. It is all integers, so no error builds up from one repair to the next.

Nodes are taken in sweeps down and up the map, as in the fast sweeping method: that suits all landmarks at
once, whichever way their distances grow, and reads memory in order.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from navdemo._kernel import Bools, Records, kernel, subkernel
from navdemo.grid.journal import CHUNK, Changes
from navdemo.grid.moves import Moves, MoveTable
from navdemo.grid.pages import untouched_zeros
from navdemo.search import prices
from navdemo.search.heuristics import FARTHEST, LandmarkDistances
from navdemo.search.intrinsics import at, lowest_bit, narrow_gaps, signed
from navdemo.search.successors import ROUNDING, offset_of
from navdemo.search.work import DONE, Meter, SlicedTask

_BLOCK = 64  # Nodes that a sweep can pass over at once.
_SWEEP = np.dtype([("block", "i8"), ("direction", "i8"), ("has_worked", "i8")], align=True)

_MARK_CHUNK_NS = prices.LANDMARK_MARK_NS * (CHUNK + 2) ** 2

_MARK_ALL, _MARK_CHEAPER, _SPREAD = range(1, 4)


class Marks(NamedTuple):
    """The nodes whose neighbours may be too far above them."""

    nodes: Bools
    blocks: Bools
    sweep: Annotated[Records, _SWEEP]  # One record.


class LandmarkRepair(SlicedTask):
    """Keeps `distances`, measured at `version` of a relaxed table, true to it. They are while it is done."""

    def __init__(self, table: MoveTable, distances: LandmarkDistances, version: int) -> None:
        self.distances, self.phase = distances, DONE
        self._table, self._version = table, version
        blocks = len(table.floor) // _BLOCK + 1
        sweep = np.array([(0, 1, 0)], _SWEEP)
        self._marks = Marks(untouched_zeros(blocks * _BLOCK, np.bool_), np.zeros(blocks, np.bool_), sweep)
        self._changes = table.changes_since(table.version)  # Those that are being marked.
        # Exact steps give tighter bounds, so they are measured so. The first repair then checks every node.
        self._is_rounded = False

    def review(self) -> None:
        """Take up the changes so far, unless it is still marking those before."""
        if self.phase in (_MARK_ALL, _MARK_CHEAPER) or self._version == self._table.version:
            return
        changes, self._version = self._table.changes_since(self._version), self._table.version
        if changes["cheaper"].any():
            self._changes, self.phase = changes, _MARK_CHEAPER if self._is_rounded else _MARK_ALL
            self._is_rounded = True

    def _step(self, meter: Meter) -> None:
        marks = self._marks
        marks.sweep["has_worked"] |= self.phase != _SPREAD  # The marks may lie behind the sweep.
        if self.phase == _MARK_ALL:
            first, last = self._next_slice(len(marks.blocks), _BLOCK, meter, then=_SPREAD)
            marks.blocks[first:last] = marks.nodes[first * _BLOCK : last * _BLOCK] = True
            meter.left -= 3 * prices.NUMPY_NS + _BLOCK * (last - first)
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
def _mark(marks: Marks, node: int, is_wanted: bool) -> None:
    """It has no branch, which the processor could not predict."""
    marks.nodes[np.uint64(node)] |= is_wanted
    marks.blocks[np.uint64(node) // np.uint64(_BLOCK)] |= is_wanted


@kernel
def _mark_cheaper(marks: Marks, stride: int, changes: Changes) -> int:
    """Mark the boxes of those that made anything cheaper. Returns how many nodes and changes it met."""
    count = len(changes)
    for change in changes:
        for v in range(change.top, change.bottom + 1 if change.cheaper else 0):
            for u in range(change.left, change.right + 1):
                _mark(marks, v * stride + u, True)
                count += 1
    return count


@kernel
def _spread(distances: LandmarkDistances, moves: Moves, marks: Marks, allowance: int) -> tuple[bool, int]:
    """Sweep until a whole sweep is idle or `allowance` is spent. Returns which, and the work done."""
    sweep, spent = marks.sweep[0], 0
    while spent < allowance:
        if marks.blocks[sweep.block]:
            spent += _sweep_block(distances, moves, marks, sweep.block, sweep.direction)
            sweep.has_worked = True
        spent += prices.LANDMARK_SKIP_BLOCK_NS
        if 0 <= sweep.block + sweep.direction < len(marks.blocks):
            sweep.block += sweep.direction
            continue
        spent += len(moves.link_cost) * prices.RELAX_JUMP_NS
        if not (_follow_links(distances, moves, marks) or sweep.has_worked):
            return True, spent
        sweep.direction, sweep.has_worked = -sweep.direction, False
    return False, spent


@subkernel
def _sweep_block(distances: LandmarkDistances, moves: Moves, marks: Marks, block: int, direction: int) -> int:
    marks.blocks[block], spent = False, prices.LANDMARK_BLOCK_NS
    first = block * _BLOCK + (0 if direction > 0 else _BLOCK - 1)
    for i in range(_BLOCK):
        node = first + i * direction
        if not at(marks.nodes, node):
            continue
        marks.nodes[node] = False
        steps = signed(moves.neighbour_mask[node]) if node < len(moves.cost) else 0
        while steps:
            step = lowest_bit(steps)
            steps &= steps - 1
            end = node + offset_of(moves.stride, step)
            half = 0.5 + (step >> 2) * (moves.diagonal_length - 1.0) * 0.5
            _pass_on(distances, marks, node, end, (at(moves.cost, node) + at(moves.cost, end)) * half)
            spent += prices.LANDMARK_LOWER_NS
    return spent


@subkernel
def _follow_links(distances: LandmarkDistances, moves: Moves, marks: Marks) -> bool:
    has_lowered = False
    for i in range(len(moves.link_cost)):
        source, target = moves.link_source[i], moves.link_target[i]
        if max(moves.cost[source], moves.cost[target]) < math.inf:
            has_lowered |= _pass_on(distances, marks, source, target, moves.link_cost[i])
    return has_lowered


@subkernel
def _pass_on(distances: LandmarkDistances, marks: Marks, node: int, end: int, cost: float) -> bool:
    pitch, units = distances.pitch, int(min(cost * ((1 + ROUNDING / 100) / distances.unit), FARTHEST))
    has_fallen = narrow_gaps(distances.values, node * pitch, end * pitch, pitch, units)
    _mark(marks, end, has_fallen)
    return has_fallen
