"""The move table of one body among true walls."""

import math
from typing import NamedTuple

import numpy as np

from navdemo._kernel import Bytes, Ints, Table, kernel, subkernel, subroutine
from navdemo._kernel.intrinsics import signed
from navdemo.grid.derived_links import DerivedLink, DerivedLinks, list_all
from navdemo.grid.fitting.chart import new_chart
from navdemo.grid.fitting.hulls import hull_of
from navdemo.grid.fitting.lanes import LONGEST_LANE, Visit, explore, is_near_spares, is_two_steps_off
from navdemo.grid.fitting.stands import Fitting, Stand, bars_of, fit_tile, fits_cell, span_of_body
from navdemo.grid.geometry import Geometry
from navdemo.grid.journal import (
    CHUNK,
    Change,
    Changes,
    Draft,
    note_box,
    set_cost,
    set_sides,
)
from navdemo.grid.links import LinkSteps
from navdemo.grid.move_table import MoveTable
from navdemo.grid.moves import Moves, find_steps
from navdemo.grid.pages import untouched_zeros
from navdemo.grid.plane import Plane
from navdemo.grid.profile import Body
from navdemo.grid.walls.ground import (
    BEFORE_CELL,
    BEFORE_FRAGMENTS,
    Box,
    Ground,
    Shapes,
    has_edges,
    lattice_reach,
)

_FIT, _BAR, _STEP, _LINK = range(4)  # The passes that build it.
_TEST_VISITS = 25  # What a sweep costs.
_ANY_TESTS = 1 << 60
_BEYOND_REACH = 3  # Cells from a changed stand within which a lane may have become needless, or needed.


class _Fitted(NamedTuple):
    moves: Moves
    ground: Ground
    fitting: Fitting
    visits: Table[Visit]
    reach: int


class FittedTable(DerivedLinks):
    """It stands on a `narrow` table whose floor is closed only where a wall fills the cell.

    To searches it is a map with thin walls and links.
    """

    passes = 4

    def __init__(self, geometry: Geometry, links: LinkSteps, body: Body, narrow: MoveTable) -> None:
        super().__init__(geometry, narrow.moves.rule, links, 1, narrow)
        self.moves = self.moves._replace(edges=untouched_zeros(geometry.node_count, np.uint8))
        self.ground = self.ground._replace(hull=hull_of(geometry, body))
        self.fitting = Fitting(self.ground, untouched_zeros(geometry.node_count, Stand.dtype), new_chart())
        self.visits = Visit.zeros(LONGEST_LANE)
        self.reach = _reach_of(self.ground)

    def build_ground(self) -> None:
        assert self.narrow
        self.narrow.build()

    def take_walls(self, edges: Bytes, thin_walls: Bytes, shapes: Shapes) -> None:
        self.ground = self.ground._replace(edges=edges, shapes=shapes)
        self.fitting = self.fitting._replace(ground=self.ground._replace(edges=thin_walls))

    def refit(self, floor_changes: Changes) -> None:
        draft = self.journal.draft(len(floor_changes) * (2 * self.reach // CHUNK + 3) ** 2, self.version + 1)
        _refit(fitted := self._fitted(), draft, floor_changes)
        self._take_bounds()
        self._commit(draft)
        if self._built_nodes >= _LINK * len(self.floor):
            self._relink(list_all(np.int32, _list_sources, fitted, floor_changes, self._derived))

    def _fitted(self) -> _Fitted:
        return _Fitted(self.moves, self.ground, self.fitting, self.visits, self.reach)

    def _build_nodes(self, stage: int, first: int, last: int, most: int) -> tuple[int, int]:
        tally = self.fitting.chart.tally
        tally["tests"] = 0
        if stage == _STEP:
            find_steps(self.moves, first, last)
        elif stage == _LINK:
            self._relink(list_all(np.int32, _list_by_spares, self._fitted(), first, last))
        else:
            last = _build(
                self._fitted(), self.journal.draft(0, 0), stage, (first, last), most // _TEST_VISITS
            )
        return last, _TEST_VISITS * tally["tests"].item()

    def _visits_each(self, stage: int) -> int:
        return (2 * self.reach + 1) ** 2 if stage == _FIT else 4

    def _relink(self, sources: Ints) -> None:
        """Find afresh the lanes that lead from these nodes."""
        if not len(sources):
            return
        sources = np.unique(sources)
        self._replace_links(sources, list_all(DerivedLink.dtype, _list_lanes, self._fitted(), sources))


@kernel
def _reach_of(ground: Ground) -> int:
    """The most columns or rows between a tile and a wall that limits the body in it."""
    span = span_of_body(ground)
    across, down = lattice_reach(ground.plane, max(span.real, span.imag))
    return math.ceil(max(across, down) - 0.5)


@subroutine
def _fit(fitted: _Fitted, draft: Draft, first: int, last: int, most_tests: int) -> int:
    """Returns the node that it got to, like the next. It notes changes if `draft` has any room."""
    ground = fitted.fitting.ground
    costs = fitted.moves.cost
    span = span_of_body(ground)
    first_wall = BEFORE_FRAGMENTS if fits_cell(ground) else BEFORE_CELL
    for node in range(first, last):
        cost = ground.floor[node] if fit_tile(fitted.fitting, node, span, first_wall) else math.inf
        set_cost(costs, draft, node, cost)
        if fitted.fitting.chart.tally[0].tests > most_tests:
            return node + 1
    return last


@subroutine
def _bar(fitted: _Fitted, draft: Draft, first: int, last: int, most_tests: int) -> int:
    moves = fitted.moves
    for node in range(first, last):
        sides = signed(fitted.ground.edges[node]) if has_edges(fitted.ground) else 0
        sides |= bars_of(fitted.fitting, moves.cost, node) if fitted.ground.floor[node] < math.inf else 0
        set_sides(moves.edges, draft, node, sides)
        if fitted.fitting.chart.tally[0].tests > most_tests:
            return node + 1
    return last


@kernel
def _build(fitted: _Fitted, draft: Draft, stage: int, nodes: tuple[int, int], most_tests: int) -> int:
    if stage == _FIT:
        return _fit(fitted, draft, nodes[0], nodes[1], most_tests)
    return _bar(fitted, draft, nodes[0], nodes[1], most_tests)


@subkernel
def _inner_box(plane: Plane, change: Change, margin: int) -> Box:
    """Round the nodes that changed."""
    return Box(
        max(change.left + 1 - margin, 1),
        max(change.top + 1 - margin, 1),
        min(change.right + margin, plane.stride - 1),
        min(change.bottom + margin, plane.rows - 1),
    )


@kernel
def _refit(fitted: _Fitted, draft: Draft, floor_changes: Changes) -> None:
    plane = fitted.ground.plane
    costs = fitted.moves.cost
    for change in floor_changes:
        note_box(draft, change)
        is_reshaped = change.opened or change.closed
        left, top, right, bottom = _inner_box(plane, change, fitted.reach * is_reshaped)
        for row in range(top * plane.stride, bottom * plane.stride, plane.stride):
            if is_reshaped:
                _fit(fitted, draft, row + left, row + right, _ANY_TESTS)
            for node in range(row + left, row + right):
                set_cost(
                    costs, draft, node, fitted.ground.floor[node] if costs[node] < math.inf else math.inf
                )
    for change in floor_changes:
        left, top, right, bottom = _inner_box(plane, change, fitted.reach + 1)
        for row in range(top, bottom if change.opened or change.closed else top):
            _bar(fitted, draft, row * plane.stride + left, row * plane.stride + right, _ANY_TESTS)


@subkernel
def _put(found: Ints, count: int, node: int) -> int:
    if count < len(found):
        found[count] = node
    return count + 1


@kernel
def _list_by_spares(fitted: _Fitted, first: int, last: int, found: Ints) -> int:
    count = 0
    for node in range(first, last):
        if fitted.moves.cost[node] < math.inf and is_near_spares(
            fitted.ground.plane, fitted.fitting.stands, node
        ):
            count = _put(found, count, node)
    return count


@kernel
def _list_sources(fitted: _Fitted, changes: Changes, lanes: Table[DerivedLink], found: Ints) -> int:
    """The nodes whose lanes may differ after some changes. They may repeat."""
    plane = fitted.ground.plane
    stands = fitted.fitting.stands
    count = 0
    for change in changes:
        left, top, right, bottom = _inner_box(plane, change, fitted.reach + _BEYOND_REACH)
        for lane in lanes:
            if left <= lane.source % plane.stride < right and top <= lane.source // plane.stride < bottom:
                count = _put(found, count, lane.source)
        for row in range(top, bottom):
            for node in range(row * plane.stride + left, row * plane.stride + right):
                for piece in range(1, stands[node].spares + 1):
                    for visit in fitted.visits[: explore(fitted.ground, stands, fitted.visits, node, piece)]:
                        count = count if visit.piece else _put(found, count, visit.node)
    return count


@kernel
def _list_lanes(fitted: _Fitted, sources: Ints, found: Table[DerivedLink]) -> int:
    ground = fitted.ground
    count = 0
    for node in sources:
        visited = (
            explore(ground, fitted.fitting.stands, fitted.visits, node, 0)
            if fitted.moves.cost[node] < math.inf
            else 1
        )
        fitted.fitting.chart.tally[0].tests += visited
        for visit in fitted.visits[1:visited]:
            if not (
                visit.piece or is_two_steps_off(ground.plane, fitted.moves.neighbour_mask, node, visit.node)
            ):
                if count < len(found):
                    found[count].source = node
                    found[count].target = visit.node
                    found[count].cost = visit.cost
                count += 1
    return count
