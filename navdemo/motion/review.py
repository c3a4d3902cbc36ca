"""What an edit to the map means for each agent: nothing, new waypoints, or a new route."""

import math
from typing import Annotated, TypeAlias

import numpy as np

from navdemo._kernel import Ints, Longs, Record, Records, kernel, subkernel, subroutine
from navdemo.grid.moves import Change, Moves, MoveTable
from navdemo.grid.plane import node_at
from navdemo.grid.sight import ANY_COST, is_clear
from navdemo.motion import rows
from navdemo.motion.delivery import FOUND, way_between
from navdemo.motion.route import JUMP, WALK, Track, cut_route, drop_route, point_of
from navdemo.motion.rows import NOT_URGENT, Rows
from navdemo.search import prices

EDIT = np.dtype(
    [(side, "i8") for side in ("left", "top", "right", "bottom", "version")]
    + [("dearer", "?"), ("cheaper", "?")],
    align=True,
)
Edits: TypeAlias = Annotated[Records, EDIT]

_MOST_EDITS = 16  # More than this in the backlog are taken as one, so that a review stays cheap.


class Backlog:
    """The edits to one move table that some agent has not been checked against."""

    def __init__(self, table: MoveTable) -> None:
        self._table, self._version = table, table.version
        self._turn = 0
        self.edits: Edits = np.empty(0, EDIT)
        self._raised_in: Longs = np.zeros(
            len(table.floor), np.int64
        )  # The version in which a node got dearer.

    def review(self, track: Track, agents: Rows, slots: Ints, dt: float, allowance: int) -> int:
        """Check agents while `allowance` lasts, and always those close to an edit. Returns the work."""
        table = self._table
        if table.version != self._version:
            self._take_in(table.changes_since(self._version))
        if len(self.edits) == 0:
            return 0
        in_turn = np.roll(slots, -self._turn)
        work, checked, oldest = _review(
            track, table.moves, agents, in_turn, self.edits, self._raised_in, table.least_cost, dt, allowance
        )
        self._turn = (self._turn + checked) % max(len(slots), 1)
        self.edits = self.edits[self.edits["version"] > oldest]
        return work

    def _take_in(self, changes: list[Change] | None) -> None:
        self._version = version = self._table.version
        if changes is None:
            plane = self._table.geometry.plane
            everywhere = np.arange(len(self._raised_in), dtype=np.int32)
            changes = [Change(everywhere, (0, 0, plane.stride, plane.rows), True, True, False)]
        for change in changes:
            if change.dearer and not change.link:
                self._raised_in[change.nodes] = version
        new = np.array([(*change.box, version, change.dearer, change.cheaper) for change in changes], EDIT)
        edits = np.concatenate([self.edits, new])
        if len(edits) > _MOST_EDITS:
            merged = [
                edits[name].min() if name in ("left", "top") else edits[name].max()
                for name in EDIT.names or ()
            ]
            edits = np.array([tuple(merged)], EDIT)
        self.edits = edits.astype(EDIT)


@subkernel
def _gap(stride: int, node: int, edit: Record) -> tuple[int, int]:
    """Columns and rows from a node to an edit's box."""
    v = node // stride
    u = node - v * stride
    return max(edit.left - u, u - edit.right, 0), max(edit.top - v, v - edit.bottom, 0)


@subkernel
def _steps_to(stride: int, node: int, edit: Record) -> int:
    across, down = _gap(stride, node, edit)
    return max(across, down)


@subkernel
def _octile(moves: Moves, across: int, down: int) -> float:
    return max(across, down) + (moves.diagonal_length - 1) * min(across, down)


@subkernel
def _distance(moves: Moves, node: int, other: int) -> float:
    stride = moves.stride
    return _octile(moves, abs(node % stride - other % stride), abs(node // stride - other // stride))


@subroutine
def _least_distance_to(moves: Moves, node: int, edit: Record) -> float:
    """A lower bound on the distance walked between a node and an edit, either way."""
    direct, to_link, from_link = _octile(moves, *_gap(moves.stride, node, edit)), math.inf, math.inf
    for i in range(len(moves.link_source)):
        for end in (moves.link_source[i], moves.link_target[i]):
            to_link = min(to_link, _distance(moves, node, end))
            from_link = min(from_link, _octile(moves, *_gap(moves.stride, end, edit)))
    return min(direct, to_link + from_link)


@subkernel
def _may_gain(track: Track, moves: Moves, agent: Record, edit: Record, least_cost: float) -> bool:
    """Whether an opening could give the agent a cheaper route, or one at all."""
    if agent.status == rows.NO_PATH or agent.status == rows.STOPPED_SHORT:
        return True
    if not agent.routed or agent.order == rows.FLEE or agent.order == rows.WANDER:
        return False
    if agent.outcome != FOUND:
        return True
    here = track.steps[agent.passed].node
    by_edit = _least_distance_to(moves, here, edit)
    if agent.question >= 0:  # It has one goal, not a choice of them.
        by_edit += _least_distance_to(moves, track.steps[agent.last].node, edit)
    walked = 0.0 if len(moves.link_source) else _distance(moves, track.steps[agent.block].node, here)
    return bool((by_edit + walked) * least_cost < agent.cost - 1e-9)


@subkernel
def _ask_again(agent: Record, urgency: int) -> None:
    agent.urgency = min(agent.urgency, urgency) if agent.wants_route else urgency
    agent.wants_route = True


@subkernel
def _check_leg(track: Track, moves: Moves, agent: Record, index: int, end: int, raised_in: Longs) -> None:
    """Check the path's own steps, and then the straight line that stands in for them."""
    steps = track.steps
    for i in range(index, end):
        if way_between(moves, steps[i].node, steps[i + 1].node) != steps[i].onward:
            cut_route(track, agent, i)
        if i == agent.last or raised_in[steps[i + 1].node] > agent.seen:
            _ask_again(agent, i - agent.passed)
        if i == agent.last:
            return
    if steps[index].onward == WALK:
        x, y = (agent.x, agent.y) if index == agent.passed else point_of(track, agent, index)
        end_x, end_y = point_of(track, agent, end)
        dearest = min(max(moves.cost[steps[index].node], moves.cost[steps[end].node]), ANY_COST)
        if not is_clear(track.ground, x, y, end_x, end_y, agent.clearance, dearest):
            agent.must_join = True
            if end == agent.last:  # Its very end may be too near the new wall.
                cut_route(track, agent, end)
                _ask_again(agent, end - agent.passed)


@subkernel
def _check_route(track: Track, moves: Moves, agent: Record, edit: Record, raised_in: Longs) -> int:
    """Check the legs that come near an edit. Returns how many it passed over or checked."""
    steps, index, legs = track.steps, agent.passed, 0
    margin = 2 * int(agent.clearance) + 3
    while index < agent.last:
        end = agent.aim if index < agent.aim else min(index + max(steps[index].leap, 1), agent.last)
        there_and_back = _steps_to(moves.stride, steps[index].node, edit)
        there_and_back += _steps_to(moves.stride, steps[end].node, edit)
        if there_and_back <= end - index + margin or index == agent.passed or steps[index].onward == JUMP:
            _check_leg(track, moves, agent, index, end, raised_in)
            legs += end - index
        index, legs = end, legs + 1
    if agent.must_join and moves.cost[steps[agent.last].node] == math.inf:
        drop_route(agent)
    return legs


@kernel
def _review(
    track: Track,
    moves: Moves,
    agents: Rows,
    slots: Ints,
    edits: Edits,
    raised_in: Longs,
    least_cost: float,
    dt: float,
    allowance: int,
) -> tuple[int, int, int]:
    """Returns the work, how many slots the allowance covered, and the oldest version that an agent is at."""
    work, covered, oldest = 0, 0, edits[-1].version
    for slot in slots:
        agent = agents[slot]
        covered += work < allowance
        if agent.seen >= edits[-1].version:
            continue
        here = node_at(track.ground.plane, agent.x, agent.y)
        nearest = NOT_URGENT
        for edit in edits:
            if edit.version > agent.seen:
                nearest = min(nearest, _steps_to(moves.stride, here, edit))
        may_jump = len(moves.link_source) > 0 and agent.routed and _jumps_soon(track, agent, dt)
        if work >= allowance and nearest > agent.clearance + 2 * agent.speed * dt + 2 and not may_jump:
            oldest = min(oldest, agent.seen)
            continue
        agent.disturbed |= nearest <= agent.clearance + 1
        work += prices.CROWD_VALIDATE_AGENT_NS
        for edit in edits:
            if edit.version > agent.seen:
                if edit.dearer and agent.routed:
                    work += prices.CROWD_VALIDATE_NODE_NS * _check_route(track, moves, agent, edit, raised_in)
                if edit.cheaper and _may_gain(track, moves, agent, edit, least_cost):
                    agent.tempted = True
        agent.seen = edits[-1].version
    return work, covered, oldest


@subkernel
def _jumps_soon(track: Track, agent: Record, dt: float) -> bool:
    for index in range(agent.aim, min(agent.aim + int(min(2 * agent.speed * dt, 1e6)) + 2, agent.last)):
        if track.steps[index].onward == JUMP:
            return True
    return False
