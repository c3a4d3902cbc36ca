"""The move table of one body with gravity."""

import math
from typing import NamedTuple

import numpy as np

from navdemo._kernel import Bytes, Floats, Ints, Table, kernel, subkernel, subroutine
from navdemo.grid.derived_links import DerivedLink, DerivedLinks, list_all
from navdemo.grid.geometry import Geometry
from navdemo.grid.journal import (
    CHUNK,
    Changes,
    Draft,
    drafted,
    kind_of,
    note,
    note_box,
    note_boxes,
    note_sides,
    set_sides,
)
from navdemo.grid.links import LinkSteps
from navdemo.grid.moves import NEVER, Moves, find_steps
from navdemo.grid.pages import untouched_zeros
from navdemo.grid.platforms.leaps import cost_of_leap, list_targets
from navdemo.grid.platforms.reach import Reach, new_reach
from navdemo.grid.platforms.scene import (
    NO_SCENE,
    Foothold,
    Physics,
    Scene,
    Wall,
    column_at,
    feet_cell_of,
    is_open,
    lattice_cell,
    row_at,
)
from navdemo.grid.platforms.stands import find_stand, floor_under_cell, join_stand
from navdemo.grid.profile import Body, Profile, body_of
from navdemo.grid.walls.ground import Shapes
from navdemo.grid.walls.sweep import PLAY

_PRICE, _STAND, _JOIN, _STEP, _LEAP = range(5)  # The passes that build it.
_MOST_WALLS = 4096  # That one query tells apart.
_ANY_READS = 1e18
_JOIN_REACH = 3  # Cells from the body of a changed stand within which others may end, or lead on, elsewhere.


class _Platforms(NamedTuple):
    moves: Moves
    scene: Scene
    reach: Reach
    floor: Floats


class PlatformTable(DerivedLinks):
    """A node is open where the body can stand or hold a ladder.

    To searches it is a map with no diagonals and many thin walls, whose leaps and slopes are links.
    """

    passes = 5
    has_gravity = True

    def __init__(self, geometry: Geometry, links: LinkSteps, profile: Profile) -> None:
        super().__init__(geometry, NEVER, links, 1, None)
        count = geometry.node_count
        self.moves = self.moves._replace(edges=untouched_zeros(count, np.uint8))
        self.floor = untouched_zeros(count, np.float64)
        self.ground = self.ground._replace(floor=self.floor)
        self.scene = scene_for(geometry, profile)._replace(
            kinds=untouched_zeros(count, np.uint8),
            costs=self.moves.cost,
            stands=untouched_zeros(count, Foothold.dtype),
            walls=Wall.zeros(_MOST_WALLS),
            tally=np.zeros(1),
        )
        self.flights = new_reach(_MOST_WALLS)
        scene = self.scene
        self.reach = math.ceil(max(scene.half_width / scene.cell_width, scene.height / scene.cell_height))

    @property
    def has_footing(self) -> bool:
        return self._built_nodes >= _LEAP * len(self.floor)

    def take_walls(self, edges: Bytes, thin_walls: Bytes, shapes: Shapes) -> None:
        self.ground = self.ground._replace(edges=edges, shapes=shapes)
        self.scene = self.scene._replace(edges=edges, shapes=shapes)

    def set_floor(self, nodes: Ints, costs: Floats) -> Changes:
        kinds = self._kinds_of(nodes, costs)
        changed = nodes[(kinds != self.scene.kinds[nodes]) | (costs != self.floor[nodes])]
        self.floor[nodes] = costs
        self.scene.kinds[nodes] = kinds
        self._widen_bounds(costs)
        self.base_cost = min(self.base_cost, self.least_cost)
        return self._repair(changed)

    def follow_shapes(self, opened: Ints, closed: Ints) -> Changes:
        return self._repair(np.append(opened, closed))

    def follow_edges(self, nodes: Ints, old_sides: Bytes) -> Changes:
        return self._repair(nodes)

    def node_for_cell(self, node: int) -> int:
        self.build()
        return floor_under_cell(self.scene, node)

    def _kinds_of(self, nodes: Ints, costs: Floats) -> Bytes:
        raise NotImplementedError

    def _platforms(self) -> _Platforms:
        return _Platforms(self.moves, self.scene, self.flights, self.floor)

    def _own_steps(self) -> LinkSteps:
        """A link's ends are on the floors below its cells."""
        links = self._own_links
        ends = (
            np.array([floor_under_cell(self.scene, node) for node in each.tolist()], np.int32)
            for each in links[:2]
        )
        return LinkSteps(next(ends), next(ends), links.cost, links.traits)

    def _repair(self, cells: Ints) -> Changes:
        edits = self.journal.draft(len(cells), 0)
        note_boxes(edits, cells)
        boxes = drafted(edits)
        draft = self.journal.draft(len(boxes) * (4 * (self.reach + 4) // CHUNK + 3) ** 2, self.version + 1)
        _repair(self._platforms(), draft, boxes, self.reach)
        changes = self._commit(draft)
        if len(boxes) and self.has_footing:
            sources = list_all(np.int32, _list_sources, self.scene, boxes, self.reach)
            closed = self._derived["source"][self.moves.cost[self._derived["source"]] == math.inf]
            self._replace_links(
                np.append(sources, closed),
                list_all(DerivedLink.dtype, _list_links, self._platforms(), sources),
            )
        return changes

    def _build_nodes(self, stage: int, first: int, last: int, most: int) -> tuple[int, int]:
        tally = self.scene.tally
        tally[0] = 0
        if stage == _PRICE:
            super()._build_nodes(stage, first, last, most)
            self.scene.kinds[first:last] = self._kinds_of(
                np.arange(first, last, dtype=np.int32), self.floor[first:last]
            )
        elif stage == _STEP:
            find_steps(self.moves, first, last)
        elif stage == _LEAP:
            found = DerivedLink.zeros(4 * len(self.flights.targets))
            last, count = _build_links(self._platforms(), (first, last), float(most), found)
            self._replace_links(np.arange(first, last, dtype=np.int32), found[:count])
        else:
            last = _build(self._platforms(), self.journal.draft(0, 0), stage, (first, last), float(most))
        return last, int(tally.item())

    def _visits_each(self, stage: int) -> int:
        return 12 if stage in (_PRICE, _STAND) else 1


def scene_for(geometry: Geometry, profile: Profile) -> Scene:
    """With no arrays."""
    plane = geometry.plane
    tile = geometry.tile
    assert profile.gravity
    body = body_of(profile) or Body(0.0, profile.size * plane.cell_width, profile.size * plane.cell_height)
    lengths = (
        abs(profile.gravity[1]),
        profile.jump_height,
        profile.air_speed or 0.0,
        profile.fall_speed,
        profile.max_fall,
    )
    gravity, jump_height, air_speed, fall_speed, max_fall = (length / tile for length in lengths)
    jump_height = min(jump_height, plane.rows * plane.cell_height)
    return NO_SCENE._replace(
        stride=plane.stride,
        rows=plane.rows,
        cell_width=plane.cell_width,
        cell_height=plane.cell_height,
        is_flipped=(profile.gravity[1] > 0) != (plane.v_y > 0),
        half_width=body.width / 2 - PLAY,
        height=body.height - 2 * PLAY,
        lift=math.floor(body.height / 2 / plane.cell_height - PLAY),
        physics=Physics(
            gravity, jump_height, air_speed, fall_speed, max_fall, profile.climbs, profile.drops_through
        ),
    )


@subkernel
def _stand(platforms: _Platforms, draft: Draft, node: int) -> None:
    """It notes changes if `draft` has any room, like the next."""
    scene = platforms.scene
    old = platforms.moves.cost[node]
    was_at = scene.stands[node].feet if old < math.inf and len(draft.changes) else 0j
    column, row = feet_cell_of(scene, node)
    cost = platforms.floor[lattice_cell(scene, column, row)] if find_stand(scene, node) else math.inf
    platforms.moves.cost[node] = cost
    if len(draft.changes) and cost != old:
        note(draft, node, node + 1, kind_of(old, cost))
    elif len(draft.changes) and cost < math.inf and was_at != scene.stands[node].feet:
        note_sides(draft, node, 0, 1)


@subkernel
def _join(platforms: _Platforms, draft: Draft, node: int) -> None:
    sides = join_stand(platforms.scene, node) if is_open(platforms.scene, node) else 0
    set_sides(platforms.moves.edges, draft, node, sides)


@subroutine
def _pass_over(platforms: _Platforms, draft: Draft, stage: int, first: int, last: int, most: float) -> int:
    """Returns the node that it got to."""
    for node in range(first, last):
        if stage == _STAND:
            _stand(platforms, draft, node)
        else:
            _join(platforms, draft, node)
        if platforms.scene.tally[0] > most:
            return node + 1
    return last


@kernel
def _build(platforms: _Platforms, draft: Draft, stage: int, nodes: tuple[int, int], most: float) -> int:
    return _pass_over(platforms, draft, stage, nodes[0], nodes[1], most)


@kernel
def _repair(platforms: _Platforms, draft: Draft, boxes: Changes, reach: int) -> None:
    scene = platforms.scene
    for box in boxes:  # Even if no node changes, a leap that is planned may now meet a wall.
        note_box(draft, box)
    for stage in (_STAND, _JOIN):
        margin = reach + (1 if stage == _STAND else _JOIN_REACH)
        for box in boxes:
            left, right = max(box.left - margin, 1), min(box.right + margin + 1, scene.stride - 1)
            for row in range(max(box.top - margin, 1), min(box.bottom + margin + 1, scene.rows - 1)):
                _pass_over(
                    platforms, draft, stage, row * scene.stride + left, row * scene.stride + right, _ANY_READS
                )


@kernel
def _list_sources(scene: Scene, boxes: Changes, reach: int, found: Ints) -> int:
    """The open nodes whose leaps may differ after edits within some boxes."""
    count = 0
    margin = reach + _JOIN_REACH
    for node in range(len(scene.costs)):
        if not is_open(scene, node):
            continue
        stand = scene.stands[node]
        column, row = feet_cell_of(scene, node)
        left = min(column_at(scene, stand.seen_left), column) if stand.seen_right else column
        right = max(column_at(scene, stand.seen_right), column)
        top = min(row_at(scene, stand.seen_top), row) if stand.seen_right else row
        bottom = max(row_at(scene, stand.seen_bottom), row)
        top, bottom = (scene.rows - 1 - bottom, scene.rows - 1 - top) if scene.is_flipped else (top, bottom)
        for box in boxes:
            if (
                left - margin < box.right
                and right + margin > box.left
                and top - margin < box.bottom
                and bottom + margin > box.top
            ):
                if count < len(found):
                    found[count] = node
                count += 1
                break
    return count


@subkernel
def _put_links(platforms: _Platforms, node: int, found: Table[DerivedLink], count: int) -> int:
    for target in platforms.reach.targets[: list_targets(platforms.scene, platforms.reach, node)]:
        if count < len(found):
            found[count].source = node
            found[count].target = target
            found[count].cost = cost_of_leap(platforms.scene, node, target)
        count += 1
    return count


@kernel
def _list_links(platforms: _Platforms, sources: Ints, found: Table[DerivedLink]) -> int:
    count = 0
    for node in sources:
        count = _put_links(platforms, node + 0, found, count)
    return count


@kernel
def _build_links(
    platforms: _Platforms, nodes: tuple[int, int], most: float, found: Table[DerivedLink]
) -> tuple[int, int]:
    """Returns the node that it got to, and how many it listed."""
    count = 0
    for node in range(nodes[0], nodes[1]):
        if is_open(platforms.scene, node):
            count = _put_links(platforms, node, found, count)
            if platforms.scene.tally[0] > most or count + len(platforms.reach.targets) > len(found):
                return node + 1, count
    return nodes[1], count
