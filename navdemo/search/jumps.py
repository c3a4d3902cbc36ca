"""The jump table: all that a search reads about a node, in one record, and how far each step can run.

It is a copy, so a paused search goes on over one state of the map for as long as the table is left alone.
"""

import contextlib
import math
from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np

from navdemo._kernel import Bytes, Ints, Longs, Record, Records, kernel, subkernel
from navdemo.grid.moves import HEXAGONS, NEVER, Change, Moves, MoveTable
from navdemo.search.direct import direct
from navdemo.search.intrinsics import at, lowest_bit, signed
from navdemo.search.successors import ALONG_U, ALONG_V, offset_of, successors_of
from navdemo.search.upkeep import Follower, nodes_in
from navdemo.search.work import CALL_NS, NUMPY_NS

NO_STEP = 8  # How a search arrives at a goal, or over a link: nothing is pruned.

# A run is a byte: a length, and whether it ends at a wall with nowhere to turn on the way.
_LONGEST_RUN = 127  # Nodes. Also bounds how far an edit ripples.
_DEAD_END = 128
_LONGEST_SWEEP = 24  # Nodes. Beyond this the estimate gets a say, so that open ground is not swept in vain.

_SURVEY_NS, _PRUNE_NS, _RUN_NS = 25, 700, 12

SPOT = np.dtype(
    [
        ("cost", "f8"),
        ("successors", "i8"),  # A byte of steps for each step of arrival.
        ("runs", "u4"),  # A byte for each of the four straight steps.
        ("steps", "u1"),
        ("is_exit", "?"),  # A link ends here.
    ],
    align=True,
)
LINK = np.dtype([("source", "i4"), ("target", "i4"), ("cost", "f8")], align=True)
SHORTCUT = np.dtype(
    [("source_u", "i4"), ("source_v", "i4"), ("u", "i4"), ("v", "i4"), ("cost", "f8")], align=True
)


class Jumps(NamedTuple):
    """A map as searches read it."""

    stride: int
    runners: int  # A bit for each step that follows `runs`. The others sweep.
    diagonal_length: float
    least_cost: float
    # Going a by b cells, a >= b, takes a + bend * b of length. Hexagons tell rising from falling diagonals.
    rising_bend: float
    falling_bend: float
    spots: Annotated[Records, SPOT]
    passes: Bytes  # A bit for each sweep that goes straight through a node. Apart, so as to stay in cache.
    links: Annotated[Records, LINK]  # Sorted by target.
    shortcuts: Annotated[Records, SHORTCUT]  # The links that are cheaper than any walk could be.


class JumpTable(Follower):
    """Keeps `jumps` true to a move table."""

    def __init__(self, table: MoveTable) -> None:
        super().__init__(table)
        moves = table.moves
        bends = {NEVER: (1.0, 1.0), HEXAGONS: (1.0, 0.0)}.get(moves.rule, (math.sqrt(2) - 1,) * 2)
        runners = 0b0101 if moves.rule in (NEVER, HEXAGONS) else 0b1111
        count = len(moves.cost)
        arrays = np.zeros(count, SPOT), np.zeros(count, np.uint8), np.zeros(0, LINK), np.zeros(0, SHORTCUT)
        self.jumps = Jumps(moves.stride, runners, moves.diagonal_length, 1.0, bends[0], bends[1], *arrays)
        self._known = np.zeros(256, np.int64)
        self._around = np.append(ALONG_V * moves.stride + ALONG_U, 0).astype(np.int32)

    @contextlib.contextmanager
    def reversed(self) -> Iterator[Jumps]:
        """The map with every link turned round, for a flood that measures from its origins, not to them."""
        links, is_exit = self.jumps.links, self.jumps.spots["is_exit"]
        turned = links[np.argsort(links["source"], kind="stable")]
        turned["source"], turned["target"] = turned["target"].copy(), turned["source"].copy()
        is_exit[turned["target"]] = True
        try:
            yield self.jumps._replace(links=turned)
        finally:
            is_exit[turned["target"]] = False
            is_exit[links["target"]] = True

    def _rebuild(self) -> Iterator[int]:
        yield self._copy_links()
        count = len(self.jumps.spots)
        for first, last in self._slices(count, _PRUNE_NS):
            nodes = np.arange(first, last, dtype=np.int32)
            yield 2 * CALL_NS + direct(_survey)(self.jumps, self.table.moves, nodes, self._known)
        # A run is measured from the one ahead of it, so go against each step.
        for steps, flip in (0b1100, 0), (0b0011, count - 1):
            for first, last in self._slices(count, 2 * _RUN_NS):
                nodes = np.abs(flip - np.arange(first, last, dtype=np.int32))
                yield 3 * CALL_NS + direct(_measure)(self.jumps, nodes, steps, False)

    def _mend(self, changes: list[Change]) -> Iterator[int]:
        if self.table.least_cost < self.jumps.least_cost or any(change.link for change in changes):
            yield self._copy_links()
        changed = nodes_in(changes)
        for first, last in self._slices(len(changed), 40 * _PRUNE_NS):
            nodes = (changed[first:last, None] + self._around).ravel()
            spent = direct(_survey)(self.jumps, self.table.moves, nodes, self._known)
            yield 4 * CALL_NS + spent + direct(_measure)(self.jumps, nodes, 0b1111, True)

    def _copy_links(self) -> int:
        moves, jumps = self.table.moves, self.jumps
        least_cost = self.table.least_cost if self.table.least_cost < math.inf else 1.0
        links = np.zeros(len(moves.link_cost), LINK)
        links["source"], links["target"], links["cost"] = (
            moves.link_source,
            moves.link_target,
            moves.link_cost,
        )
        links = links[np.argsort(moves.link_target, kind="stable")]
        ways = np.zeros(len(links), SHORTCUT)
        ways["source_v"], ways["source_u"] = np.divmod(links["source"], moves.stride)
        ways["v"], ways["u"] = np.divmod(links["target"], moves.stride)
        ways["cost"] = links["cost"]
        du, dv = ways["u"] - ways["source_u"], ways["v"] - ways["source_v"]
        bend = np.where((du < 0) == (dv < 0), jumps.rising_bend, jumps.falling_bend)
        walk = np.maximum(abs(du), abs(dv)) + bend * np.minimum(abs(du), abs(dv))
        jumps.spots["is_exit"][jumps.links["target"]] = False
        jumps.spots["is_exit"][links["target"]] = True
        shortcuts = ways[ways["cost"] < walk * least_cost]
        self.jumps = jumps._replace(least_cost=least_cost, links=links, shortcuts=shortcuts)
        return 30 * NUMPY_NS + 150 * len(links)


@subkernel
def successors_after(spot: Record, step: int) -> int:
    """The steps worth taking from a spot that was reached by `step`."""
    return int(signed(spot.steps) if step == NO_STEP else spot.successors >> 8 * step & 255)


@subkernel
def jump(jumps: Jumps, node: int, step: int, to_u: int, to_v: int) -> tuple[int, int]:
    """How often to repeat `step` from `node` before there is a choice to make, or 0 if there never is.

    The search's target, (to_u, to_v) away, is never passed. All nodes before the last cost the same.
    Also returns the number of nodes read.
    """
    ahead_u, ahead_v = to_u * ALONG_U[step], to_v * ALONG_V[step]
    if jumps.runners >> step & 1:
        run = signed(at(jumps.spots, node).runs) >> 8 * step & 255
        is_in_line = to_u * ALONG_V[step] == to_v * ALONG_U[step]
        if is_in_line & (ahead_u + ahead_v > 0) & (ahead_u + ahead_v <= run & _LONGEST_RUN):
            return ahead_u + ahead_v, 0
        return (0 if run & _DEAD_END else run), 0
    limit = _LONGEST_SWEEP
    if (ahead_u >= 0) & (ahead_v >= 0):  # Stop in line with the target, from where a run may meet it.
        limit = min(limit, ahead_u if ahead_u else limit, ahead_v if ahead_v else limit)
    return _sweep(jumps, node, step, limit)


# The straight steps that branch off each sweeping step on open ground.
_SIDES = np.array([0, 0b0101, 0, 0b0101, 0b0011, 0b0110, 0b1100, 0b1001])
# For a set of straight steps, the _DEAD_END bits of their runs.
_DEAD_ENDS = np.array(
    [sum(_DEAD_END << 8 * step for step in range(4) if bits >> step & 1) for bits in range(16)]
)


@subkernel
def _sweep(jumps: Jumps, node: int, step: int, limit: int) -> tuple[int, int]:
    """Step on while there is nothing to turn for."""
    offset, length = offset_of(jumps.stride, step), 1
    while length < limit and at(jumps.passes, node + length * offset) >> step & 1:
        length += 1
    spot = at(jumps.spots, node + length * offset)
    leads_on = spot.successors >> 8 * step + step & 1
    return (length if length == limit or leads_on or _has_turn(jumps, spot, step) else 0), length


@subkernel
def _has_turn(jumps: Jumps, spot: Record, step: int) -> bool:
    """Whether a sweep that reaches `spot` could usefully do anything but go straight on."""
    turns = spot.successors >> 8 * step & 255 & ~(1 << step)
    is_unusual = turns & ~(_SIDES[step] & jumps.runners) != 0
    return bool(is_unusual | (_DEAD_ENDS[turns & 15] & ~signed(spot.runs) != 0) | spot.is_exit)


@subkernel
def _passes_at(jumps: Jumps, node: int) -> int:
    spot, passes = jumps.spots[node], 0
    sweeps = spot.steps & ~jumps.runners
    while sweeps:
        step = lowest_bit(sweeps)
        sweeps &= sweeps - 1
        is_level = jumps.spots[node - offset_of(jumps.stride, step)].cost == spot.cost
        leads_on = spot.successors >> 8 * step + step & 1
        passes |= (leads_on & is_level & (not _has_turn(jumps, spot, step))) << step
    return passes


@kernel
def _survey(jumps: Jumps, moves: Moves, nodes: Ints, known: Longs) -> int:
    """Copy `nodes` from `moves` and prune their steps. Returns the work done."""
    spent = 0
    for node in nodes:
        spot = jumps.spots[node]
        spot.cost, spot.steps = moves.cost[node], moves.steps[node]
        spot.successors, was_hard = successors_of(moves, node, known)
        spent += _PRUNE_NS if was_hard else _SURVEY_NS
    return spent


@kernel
def _measure(jumps: Jumps, nodes: Ints, steps: int, ripples: bool) -> int:
    """Measure the runs from `nodes` and, if it `ripples`, those that lead into them. Returns the work."""
    count = 0
    for first in nodes:
        remaining = steps & jumps.runners
        while remaining:
            step = lowest_bit(remaining)
            remaining &= remaining - 1
            node, offset = first, offset_of(jumps.stride, step)
            while True:
                spot = jumps.spots[node]
                difference = _run_from(jumps, node, step) ^ signed(spot.runs) >> 8 * step & 255
                spot.runs ^= difference << 8 * step
                count += 1
                if ripples and difference & _DEAD_END:
                    jumps.passes[node] = _passes_at(jumps, node)
                if not (ripples and (difference or node == first) and 0 <= node - offset < len(jumps.spots)):
                    break
                node -= offset
        jumps.passes[first] = _passes_at(jumps, first)
    return count * _RUN_NS


@subkernel
def _run_from(jumps: Jumps, node: int, step: int) -> int:
    spot = jumps.spots[node]
    if not spot.steps >> step & 1:
        return _DEAD_END
    ahead = jumps.spots[node + offset_of(jumps.stride, step)]
    onward = ahead.successors >> 8 * step & 255
    if ahead.is_exit or onward & ~(1 << step):
        return 1
    if not onward:
        return 1 | _DEAD_END
    if ahead.cost != spot.cost:
        return 1
    run = signed(ahead.runs) >> 8 * step & 255
    return _LONGEST_RUN if run & _LONGEST_RUN == _LONGEST_RUN else int(run + 1)
