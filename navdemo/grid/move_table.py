"""The move table: it keeps `Moves` true to a grid and a profile, and journals each change."""

import math

import numpy as np

from navdemo._archive import SIZE, SIZE_OR_INF, Archive, Range
from navdemo._kernel import Bytes, Floats, Ints, kernel
from navdemo.grid.edges import NO_EDGES
from navdemo.grid.footprints import fit_footprints, refit_footprints
from navdemo.grid.geometry import Geometry
from navdemo.grid.journal import (
    CHUNK,
    Changes,
    Draft,
    Journal,
    drafted,
    kind_of,
    note,
    note_boxes,
    note_link,
    note_sides,
)
from navdemo.grid.links import LinkSteps
from navdemo.grid.moves import COSTS, HEXAGONS, Moves, find_steps
from navdemo.grid.pages import untouched_zeros
from navdemo.grid.walls.ground import Ground, Shapes

_SLICE = 1 << 14  # Nodes built at a time, so that temporary arrays stay in the processor's cache.


class MoveTable:
    """Keeps `moves` true to its grid, and a journal from which readers catch up when it suits them.

    It is built in two passes over the nodes, for their costs and then their steps, and takes edits meanwhile.
    A table for wide agents stands on the `narrow` one of the same prices, and shares its `floor`.
    """

    passes = 2
    has_gravity = False

    def __init__(
        self, geometry: Geometry, rule: int, links: LinkSteps, size: int, narrow: "MoveTable | None"
    ) -> None:
        self.geometry = geometry
        self.size = size
        self.reach = size  # No wall that is more cells from a node limits an agent there.
        self.narrow = narrow
        self.inset = 0.0 if size % 2 else 0.5  # From a node's centre to its footprint's, in cells.
        self.moves = Moves(
            geometry.plane.stride,
            rule,
            1.0 if rule == HEXAGONS else math.sqrt(2),
            untouched_zeros(geometry.node_count, np.uint8),
            untouched_zeros(geometry.node_count, np.float64),
            NO_EDGES,
            *links,
        )
        # The cost of each node alone; `moves.cost` also needs the footprint to fit.
        self.floor: Floats = narrow.floor if narrow else self.moves.cost
        self.ground = Ground(geometry.plane, geometry.corners().ravel(), self.floor)
        # By node: how many enabled locks its footprint meets, which is where keys can change the table.
        # Only a table for no keys counts them, from its first.
        self.locks: Ints = np.zeros(0, np.int32)
        # Of open nodes. Edits only widen these bounds.
        self.least_cost = math.inf
        self.greatest_cost = 0.0
        # No walk costs less than `base_cost` times its length, less `discount`. That bound is the better one
        # where only a few cells have become cheaper than any was at first.
        self.base_cost = 0.0
        self.discount = 0.0
        self.journal = Journal(geometry.plane)
        self.version = 0
        self.is_built = False  # Until it is, nothing above may be read.
        self._built_nodes = 0  # Over all passes.

    def build(self, most: int = 1 << 60) -> int:
        """Go on building, for about `most` visits to a node. Returns how many it made."""
        visits = self.narrow.build(most) if self.narrow else 0
        count = len(self.floor)
        while visits < most and not self.is_built:
            stage, first = divmod(self._built_nodes, count)
            nodes = min((most - visits) // self._visits_each(stage) + 1, _SLICE, count - first)
            visits += self._build_next(nodes, most - visits)
        return visits

    @property
    def has_footing(self) -> bool:
        """Whether enough is built for an agent that needs no search to move."""
        return self.is_built

    def build_ground(self) -> None:
        """As much as `ground` needs."""
        self.build()

    def serialize(self, archive: Archive) -> None:
        """The map gives the costs and the steps, so only the table's history is stored."""
        if not archive.is_new(self):
            return
        count = len(self.floor)
        if self.narrow:
            self.narrow.serialize(archive)
        may_have_begun = not self.narrow or self.narrow.is_built
        built = archive.integer(
            self._built_nodes, Range(self._built_nodes, self.passes * count * may_have_begun)
        )
        while self._built_nodes < built:
            self._build_next(
                min(built - self._built_nodes, count - self._built_nodes % count, _SLICE), 1 << 60
            )
        archive.fill(self.moves.cost[built:], SIZE_OR_INF)  # Edits have priced some of these.
        self.least_cost = archive.real(self.least_cost, Range(COSTS.least, self.least_cost))
        self.greatest_cost = archive.real(self.greatest_cost, Range(self.greatest_cost, COSTS.most))
        self.base_cost = archive.real(self.base_cost, COSTS if self.is_built else SIZE)
        self.discount = archive.real(self.discount, SIZE)
        self.version = archive.integer(self.version, Range(0, 2**30 * self.is_built))
        self.journal.serialize(archive, self.version)

    def changes_since(self, version: int) -> Changes:
        """The changes after `version`, oldest first."""
        return self.journal.since(version)

    def node_for_cell(self, node: int) -> int:
        """The one that a game means by a cell."""
        return node

    def nodes_covering(self, nodes: Ints) -> Ints:
        """The nodes whose footprint would cover any of `nodes`. Closed ones may be listed or left out."""
        reach = np.arange(-(self.size // 2), (self.size + 1) // 2)
        covering = np.unique(np.unique(nodes[:, None] + reach)[:, None] + reach * self.moves.stride)
        return covering[(covering >= 0) & (covering < len(self.floor))].astype(np.int32)

    def set_floor(self, nodes: Ints, costs: Floats) -> Changes:
        """Give nodes of a narrow table new costs. Returns the changes, for the tables that stand on it."""
        draft = self.journal.draft(len(nodes), self.version + 1)
        saving = _set_costs(self.moves, draft, nodes, costs, self.base_cost)
        self._widen_bounds(costs)
        self.discount = max(self.discount + saving * self.moves.diagonal_length, 0.0)
        return self._commit(draft)

    def follow_shapes(self, opened: Ints, closed: Ints) -> Changes:
        """Like `set_floor`, after fragments have left some nodes and come to others."""
        draft = self.journal.draft(len(opened) + len(closed), self.version + 1)
        _note_shapes(draft, opened, closed)
        return self._commit(draft)

    def take_realms(self, realms: Ints) -> None:
        self.moves = self.moves._replace(realms=realms)
        self.ground = self.ground._replace(realms=realms)

    def take_walls(self, edges: Bytes, thin_walls: Bytes, shapes: Shapes) -> None:
        """Follow these arrays from now on. They must show the same, unless building has yet to begin."""
        self.ground = self.ground._replace(edges=edges, shapes=shapes)
        if not (self.narrow and len(self.moves.edges)):
            own = untouched_zeros(len(edges), np.uint8) if self.narrow else edges
            self.moves = self.moves._replace(edges=own)

    def follow_edges(self, nodes: Ints, old_sides: Bytes) -> Changes:
        """Like `set_floor`, after a write to the array of edges."""
        draft = self.journal.draft(len(nodes), self.version + 1)
        _note_edges(self.moves, draft, nodes, old_sides)
        return self._commit(draft)

    def refit(self, floor_changes: Changes) -> None:
        """Follow the changes to the narrow table."""
        draft = self.journal.draft(len(floor_changes) * (self.size // CHUNK + 3) ** 2, self.version + 1)
        refit_footprints(self.moves, self.ground, self.size, draft, floor_changes)
        self._take_bounds()
        self._commit(draft)

    def switch_link(self, links: LinkSteps, switched: LinkSteps, is_on: bool) -> None:
        """Take `links`, which differ from the last by the `switched` steps and any that lead back."""
        self._take_links(links)
        draft = self.journal.draft(2 * len(switched.source), self.version + 1)
        for source, target in zip(switched.source.tolist(), switched.target.tolist(), strict=True):
            note_link(draft, source, target, is_on)
        self._commit(draft)

    def switch_lock(self, nodes: Ints, is_on: bool, *, is_counted: bool) -> None:
        """Note that something with a key was switched on these nodes, even if that changes no step here.

        So a table for keys has a new version whenever the table for none has, whose jumps it shares.
        """
        v, u = np.divmod(nodes := self.nodes_covering(nodes), self.moves.stride)
        nodes = nodes[(u > 0) & (u < self.moves.stride - 1) & (v > 0) & (v < self.geometry.plane.rows - 1)]
        if is_counted:
            self.locks = self.locks if len(self.locks) else untouched_zeros(len(self.floor), np.int32)
            self.locks[nodes] += 1 if is_on else -1
        if self.is_built:
            note_boxes(draft := self.journal.draft(len(nodes), self.version + 1), nodes)
            self._commit(draft)

    def _take_links(self, links: LinkSteps) -> None:
        self.moves = self.moves._replace(
            link_source=links.source, link_target=links.target, link_cost=links.cost, link_traits=links.traits
        )

    def _build_next(self, count: int, most: int) -> int:
        """The next nodes of this pass, or fewer if they take over `most` visits. Returns the visits."""
        stage, first = divmod(self._built_nodes, len(self.floor))
        last, extra = self._build_nodes(stage, first, first + count, most)
        self._built_nodes += last - first
        if self._built_nodes == self.passes * len(self.floor):
            self._finish_building()
        return (last - first) * self._visits_each(stage) + extra

    def _finish_building(self) -> None:
        self.is_built = True
        self.base_cost = self.least_cost if self.least_cost < math.inf else 1.0
        self._take_bounds()

    def _build_nodes(self, stage: int, first: int, last: int, most: int) -> tuple[int, int]:
        """Returns the node that it got to, and any visits beyond `_visits_each`."""
        if stage:
            find_steps(self.moves, first, last)
        elif self.narrow:
            fit_footprints(self.moves, self.ground, self.size, self.journal.draft(0, 0), first, last)
        else:
            self._price_nodes(first, last)
            self._widen_bounds(self.floor[first:last])
        return last, 0

    def _widen_bounds(self, costs: Floats) -> None:
        least, greatest = _extremes(costs)
        self.least_cost = min(self.least_cost, least)
        self.greatest_cost = max(self.greatest_cost, greatest)

    def _price_nodes(self, first: int, last: int) -> None:
        """Write `floor` from `first` up to `last`, as the map is now."""
        raise NotImplementedError

    def _visits_each(self, stage: int) -> int:
        """Pricing a node takes about as long as 8 visits, and fitting one looks at a column of them."""
        looks = 2 if len(self.moves.edges) else 1
        return looks if stage else looks * (3 + self.size // 2) if self.narrow else 8

    def _take_bounds(self) -> None:
        if narrow := self.narrow:
            self.least_cost = narrow.least_cost
            self.greatest_cost = narrow.greatest_cost
            self.base_cost = narrow.base_cost
            self.discount = narrow.discount

    def _commit(self, draft: Draft) -> Changes:
        changes = drafted(draft)
        if len(changes):
            _find_steps_round(self.moves, changes)
            if self.is_built:
                self.journal.commit(changes)
                self.version += 1
        return changes


@kernel
def _find_steps_round(moves: Moves, changes: Changes) -> None:
    for change in changes:
        for v in range(change.top, change.bottom + 1):
            find_steps(moves, v * moves.stride + change.left, v * moves.stride + change.right + 1)


@kernel
def _set_costs(moves: Moves, draft: Draft, nodes: Ints, costs: Floats, base: float) -> float:
    """Returns how much further the nodes now fall short of `base` in all."""
    saving = 0.0
    first = last = kind = 0  # A run of nodes that changed alike is noted as one.
    for i in range(len(nodes)):
        node = nodes[i]
        cost = costs[i]
        old = moves.cost[node]
        if cost != old:
            moves.cost[node] = cost
            if node != last or kind_of(old, cost) != kind:
                note(draft, first, last, kind)
                first = node
                kind = kind_of(old, cost)
            last = node + 1
            saving += min(old, base) - min(cost, base)
    note(draft, first, last, kind)
    return saving


@kernel
def _extremes(costs: Floats) -> tuple[float, float]:
    """The least and the greatest that are finite."""
    least = math.inf
    greatest = 0.0
    for cost in costs:
        least = min(least, cost)
        greatest = max(greatest, cost if cost < math.inf else 0.0)
    return least, greatest


@kernel
def _note_edges(moves: Moves, draft: Draft, nodes: Ints, old_sides: Bytes) -> None:
    for i in range(len(nodes)):
        note_sides(draft, nodes[i], old_sides[i], moves.edges[nodes[i]])


@kernel
def _note_shapes(draft: Draft, opened: Ints, closed: Ints) -> None:
    for node in opened:
        note_sides(draft, node, 1, 0)
    for node in closed:
        note_sides(draft, node, 0, 1)
