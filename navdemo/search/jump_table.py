"""Building the jump table in slices, and repairing it round each edit."""

import math

import numpy as np

from navdemo._archive import ANY, INT32, SIZE, Archive, Range, below
from navdemo._kernel import Ints, Longs, Table, kernel, subkernel
from navdemo._kernel.intrinsics import lowest_bit, signed
from navdemo.grid.journal import Changes
from navdemo.grid.move_table import MoveTable
from navdemo.grid.moves import COSTS, HEXAGONS, NEVER, Moves
from navdemo.grid.pages import untouched_zeros
from navdemo.search import prices, tuning
from navdemo.search.derived_table import DerivedTable, build_within
from navdemo.search.jumps import (
    DEAD_END,
    JUNCTION,
    LINK_END,
    LONGEST_JUMP,
    JumpNode,
    Jumps,
    LinkStep,
    Shortcut,
    first_link_to,
    has_turn,
)
from navdemo.search.spans import Spans
from navdemo.search.successors import has_edge_in_ring, offset_of, successors_of
from navdemo.search.work import BEGIN, DONE, Meter

_DIAGONAL_EXTRA = math.sqrt(2) - 1
_PRUNE, _MEASURE_UPWARDS, _MEASURE_DOWNWARDS, _AWAIT_LENDER = range(1, 5)


class JumpTable(DerivedTable):
    """Keeps `jumps` true to a move table. A `snapshot` copies the costs too, so no edit shows in it."""

    def __init__(self, table: MoveTable, *, snapshot: bool = False) -> None:
        super().__init__(table)
        moves = table.moves
        extras = {NEVER: (1.0, 1.0), HEXAGONS: (1.0, 0.0)}.get(moves.rule, (_DIAGONAL_EXTRA, _DIAGONAL_EXTRA))
        precomputed_steps = 0b0101 if moves.rule in (NEVER, HEXAGONS) else 0b1111
        count = len(moves.cost)
        self.jumps = Jumps(
            moves.stride,
            False,
            precomputed_steps,
            moves.diagonal_length,
            1.0,
            1.0,
            0.0,
            0.0,
            *extras,
            untouched_zeros(count, np.float64) if snapshot else moves.cost,
            untouched_zeros(count, np.uint8) if snapshot else moves.neighbour_mask,
            untouched_zeros(count, JumpNode.dtype),
            untouched_zeros(count, np.uint8),
            LinkStep.zeros(0),
            LinkStep.zeros(0),
            Shortcut.zeros(0),
        )
        self._known = np.zeros(256, np.int64)
        self._dirty = Spans.below(count)

    def reversed(self) -> Jumps:
        """For a flood that measures from its origins."""
        return Jumps._make((self.jumps.stride, True, *self.jumps[2:]))

    def serialize(self, archive: Archive) -> None:
        if not archive.is_new(self):
            return
        jumps = self.jumps
        self._dirty.serialize(archive, len(jumps.nodes))
        passes = dict.fromkeys([_PRUNE, _MEASURE_UPWARDS, _MEASURE_DOWNWARDS], len(self._dirty))
        self._serialize_phase(archive, {DONE: 0, BEGIN: 0, **passes})
        self._serialize_bounds_and_links(archive)
        archive.fill(self._known, below(2**40))
        is_snapshot = jumps.cost is not self.table.moves.cost
        if self.phase == DONE and self.version == self.table.version and not is_snapshot:
            if archive.is_loading:
                self._derive_again()
            return
        archive.fill(jumps.nodes, {"jump_distances turns onward stops": ANY})
        archive.fill(jumps.scan_through, ANY)
        if is_snapshot:
            archive.fill(jumps.cost, Range(0, math.inf))
            archive.fill(jumps.neighbour_mask, ANY)
        if archive.is_loading:
            archive.require(_stays_on_map(jumps), "a jump off the map")

    def _derive_again(self) -> None:
        """One that is up to date follows from its move table, so a save leaves it out."""
        twin = JumpTable(self.table)
        twin.jumps = twin.jumps._replace(nodes=self.jumps.nodes, scan_through=self.jumps.scan_through)
        twin.catch_up(Meter())

    def _serialize_bounds_and_links(self, archive: Archive) -> None:
        jumps = self.jumps
        nodes = below(len(self.jumps.nodes))
        self._serialize_versions(archive)
        self.jumps = jumps._replace(
            least_cost=archive.real(jumps.least_cost, COSTS),
            base_cost=archive.real(jumps.base_cost, COSTS),
            discount=archive.real(jumps.discount, SIZE),
            greatest_cost=archive.real(jumps.greatest_cost, SIZE),
            links=archive.array(jumps.links, {"source target": nodes, "cost": COSTS}),
            shortcuts=archive.array(jumps.shortcuts, {"source_u source_v u v": INT32, "cost": COSTS}),
        )
        self.jumps = self.jumps._replace(turned_links=_turned(self.jumps.links))

    def _step(self, meter: Meter) -> None:
        if self.phase == BEGIN:
            self._begin(meter)
            return
        count = len(self._dirty)
        first = self._cursor
        last = min(first + min(meter.left // prices.PRUNE_KNOWN_NS + 1, tuning.JUMP_SLICE), count)
        # A jump is measured from the one ahead of it, so go through the nodes against its step.
        if self.phase == _MEASURE_DOWNWARDS:
            nodes = self._dirty.nodes(count - last, count - first)[::-1].copy()
            steps = 0b0011
        else:
            nodes = self._dirty.nodes(first, last)
            steps = 0b1100
        if self.phase == _PRUNE:
            moves = self.table.moves
            locks = self.table.locks
            done, spent = _prune_nodes(self.jumps, moves, locks, nodes, self._known, meter.left)
        else:
            done, spent = _measure_jumps(self.jumps, nodes, steps, count < len(self.jumps.nodes), meter.left)
        meter.left -= prices.JUMP_SLICE_NS + spent
        self._cursor = (first + done) % count
        if not self._cursor:
            self.phase = DONE if self.phase == _MEASURE_DOWNWARDS else self.phase + 1

    def _begin(self, meter: Meter) -> None:
        changes = self._take_bounds_and_links(meter)
        if changes is not None and not len(changes):
            self.phase = DONE
            return
        if changes is None or len(changes) > tuning.MOST_REPAIRED_CHUNKS:
            self._dirty = Spans.below(len(self.jumps.nodes))
        else:
            self._dirty = Spans.round(changes, self.jumps.stride)
            meter.left -= prices.SPANS_NS + prices.SPANS_CHANGE_NS * len(changes)
        self.phase = _PRUNE

    def _take_bounds_and_links(self, meter: Meter) -> Changes | None:
        """Returns the changes, as `_read_journal` does."""
        changes = self._read_journal(meter)
        table = self.table
        jumps = self.jumps
        bounds = min(table.least_cost, table.base_cost), table.base_cost, table.discount, table.greatest_cost
        if bounds != (jumps.least_cost, jumps.base_cost, jumps.discount, jumps.greatest_cost):
            least, base, discount, greatest = bounds
            self.jumps = jumps._replace(
                least_cost=least, base_cost=base, discount=discount, greatest_cost=greatest
            )
        if len(table.moves.link_cost) if changes is None else changes["link"].any():
            self._copy_links(meter)
        return changes

    def _copy_links(self, meter: Meter) -> None:
        moves = self.table.moves
        jumps = self.jumps
        links = LinkStep.zeros(len(moves.link_cost))
        links["source"] = moves.link_source
        links["target"] = moves.link_target
        links["cost"] = moves.link_cost
        links = links[np.argsort(moves.link_target, kind="stable")]
        candidates = Shortcut.zeros(len(links))
        candidates["source_v"], candidates["source_u"] = np.divmod(links["source"], moves.stride)
        candidates["v"], candidates["u"] = np.divmod(links["target"], moves.stride)
        candidates["cost"] = links["cost"]
        du, dv = candidates["u"] - candidates["source_u"], candidates["v"] - candidates["source_v"]
        extra = np.where((du < 0) == (dv < 0), jumps.rising_extra, jumps.falling_extra)
        walk = np.maximum(abs(du), abs(dv)) + extra * np.minimum(abs(du), abs(dv))
        for end in "source", "target":  # Pruning clears those that are no longer.
            jumps.nodes["stops"][links[end]] |= LINK_END
        shortcuts = candidates[candidates["cost"] < walk * jumps.base_cost]
        self.jumps = jumps._replace(links=links, turned_links=_turned(links), shortcuts=shortcuts)
        meter.left -= prices.COPY_LINKS_NS + prices.COPY_LINK_NS * len(links)


class BorrowedJumpTable(JumpTable):
    """For a profile with keys: its own costs, steps and links, and the jumps of the one with none."""

    def __init__(self, table: MoveTable, lender: JumpTable) -> None:
        DerivedTable.__init__(self, table)
        self._lender = lender
        self._awaited = -1
        self.jumps = lender.jumps._replace(cost=table.moves.cost, neighbour_mask=table.moves.neighbour_mask)

    def serialize(self, archive: Archive) -> None:
        """After its lender."""
        self._serialize_phase(archive, {DONE: 0, BEGIN: 0, _AWAIT_LENDER: 0})
        self._serialize_bounds_and_links(archive)
        lent = self._lender.table
        self._awaited = archive.integer(self._awaited, Range(-1, lent.version if lent.is_built else -1))

    def _step(self, meter: Meter) -> None:
        lender = self._lender
        if self.phase == BEGIN and build_within(lender.table, meter):
            self._take_bounds_and_links(meter)
            self.phase = _AWAIT_LENDER
            self._awaited = lender.table.version
        if self.phase == _AWAIT_LENDER:
            if lender.version < self._awaited:
                lender.catch_up(meter)
            self.phase = self.phase if lender.version < self._awaited else DONE


@kernel
def _stays_on_map(jumps: Jumps) -> bool:
    """Whether no step leads out of the first or the last row, and no jump beyond them."""
    count = len(jumps.nodes)
    stays = True
    for node in range(count):
        here: JumpNode = jumps.nodes[node]
        if not jumps.stride < node < count - jumps.stride - 1:
            stays &= not (here.turns or here.onward or here.stops & JUNCTION or jumps.scan_through[node])
            stays &= not jumps.neighbour_mask[node]
        for step in range(4):
            length = signed(here.jump_distances) >> 8 * step & LONGEST_JUMP
            stays &= 0 <= node + length * offset_of(jumps.stride, step) < count
    return stays


def _turned(links: Table[LinkStep]) -> Table[LinkStep]:
    order = np.argsort(links["source"], kind="stable")
    turned = LinkStep.zeros(len(links))
    for name, old in ("source", "target"), ("target", "source"), ("cost", "cost"):
        turned[name] = links[old][order]
    return turned


@subkernel
def _leads_to(links: Table[LinkStep], node: int) -> bool:
    index = first_link_to(links, node)
    return bool(index < len(links) and links[index].target == node)


@subkernel
def _scan_through_at(jumps: Jumps, node: int) -> int:
    here = jumps.nodes[node]
    scan_through = 0
    scans = jumps.neighbour_mask[node] & ~jumps.precomputed_steps
    while scans:
        step = lowest_bit(scans)
        scans &= scans - 1
        is_level = jumps.cost[node - offset_of(jumps.stride, step)] == jumps.cost[node]
        leads_on = here.onward >> step & 1
        scan_through |= (leads_on & is_level & (not has_turn(jumps, here, step))) << step
    return scan_through


@subkernel
def _is_by_lock(locks: Ints, stride: int, node: int) -> bool:
    if not stride < node < len(locks) - stride - 1:
        return False
    count = locks[node]
    for step in range(8):
        count |= locks[node + offset_of(stride, step)]
    return bool(count)


@kernel
def _prune_nodes(
    jumps: Jumps, moves: Moves, locks: Ints, nodes: Ints, known: Longs, allowance: int
) -> tuple[int, int]:
    """Prune the steps of `nodes`. Returns how many `allowance` covered, and the work."""
    done = spent = 0
    while done < len(nodes) and spent < allowance:
        node = nodes[done]
        done += 1
        jumps.cost[node] = moves.cost[node]
        jumps.neighbour_mask[node] = moves.neighbour_mask[node]
        here: JumpNode = jumps.nodes[node]
        is_by_edge = moves.cost[node] < math.inf and has_edge_in_ring(moves, node)
        is_link_end = here.stops & LINK_END != 0 and (
            _leads_to(jumps.links, node) or _leads_to(jumps.turned_links, node)
        )
        is_junction = is_by_edge or _is_by_lock(locks, moves.stride, node)
        here.stops = LINK_END * is_link_end | JUNCTION * is_junction
        successors, was_hard = (0, False) if is_junction else successors_of(moves, node, known)
        here.turns = successors & 0xFFFF_FFFF
        here.onward = successors >> 32
        spent += prices.PRUNE_NS if was_hard else prices.PRUNE_KNOWN_NS
    return done, spent


@kernel
def _measure_jumps(
    jumps: Jumps, nodes: Ints, steps: int, propagates: bool, allowance: int
) -> tuple[int, int]:
    """Measure the jumps from `nodes` and, if it `propagates`, into them. Returns how many, and the work."""
    done = spent = 0
    while done < len(nodes) and spent < allowance:
        first = nodes[done]
        done += 1
        remaining = steps & jumps.precomputed_steps
        while remaining:
            step = lowest_bit(remaining)
            remaining &= remaining - 1
            node = first
            offset = offset_of(jumps.stride, step)
            while True:
                here: JumpNode = jumps.nodes[node]
                difference = _jump_distance(jumps, node, step) ^ signed(here.jump_distances) >> 8 * step & 255
                here.jump_distances ^= difference << 8 * step
                spent += prices.JUMP_DISTANCE_NS
                if propagates and difference & DEAD_END:
                    jumps.scan_through[node] = _scan_through_at(jumps, node)
                affects_previous = propagates and (difference != 0 or node == first)
                if not (affects_previous and 0 <= node - offset < len(jumps.nodes)):
                    break
                node -= offset
        jumps.scan_through[first] = _scan_through_at(jumps, first)
    return done, spent


@subkernel
def _jump_distance(jumps: Jumps, node: int, step: int) -> int:
    if not jumps.neighbour_mask[node] >> step & 1:
        return DEAD_END
    end = node + offset_of(jumps.stride, step)
    ahead = jumps.nodes[end]
    if ahead.stops or ahead.turns >> 4 * step & 15:
        return 1
    if not ahead.onward >> step & 1:
        return 1 | DEAD_END
    if jumps.cost[end] != jumps.cost[node]:
        return 1
    distance = signed(ahead.jump_distances) >> 8 * step & 255
    return LONGEST_JUMP if distance & LONGEST_JUMP == LONGEST_JUMP else int(distance + 1)
