"""Turning orders into questions for the navigation system, and its answers into routes."""

import functools
import math

import numpy as np

from navdemo._checks import Point
from navdemo._kernel import Ints, Records
from navdemo.ecs.agent import Agent
from navdemo.ecs.roster import Roster
from navdemo.grid.geometry import Geometry
from navdemo.grid.plane import OFF_MAP
from navdemo.motion import intent, rows
from navdemo.motion.group import Group
from navdemo.motion.swarm import Swarm
from navdemo.navigation.path_queue import Answers
from navdemo.navigation.queries import Flee, Nearest, Wander
from navdemo.search import prices

_IMMINENT = 12  # Steps. An agent this near to a break in its route is served before its equals.
_REVIEW_SHARE = 4  # Checking routes against edits may take one part in this many of the frame's budget.
_QUESTION_SHARE = 2  # Likewise for framing the questions that are not just a goal.


class Planner:
    """Speaks to the navigation system for the whole crowd, in batches."""

    def __init__(self, swarm: Swarm, roster: Roster, seed: int) -> None:
        self._swarm, self._roster, self._seed = swarm, roster, seed
        self._wanders = self._last_asked = 0
        self._asks: list[tuple[Group, Ints]] = []
        self._nodes_at = functools.lru_cache(256)(functools.partial(_nodes_at, swarm.geometry))
        self._nodes_around = functools.lru_cache(256)(functools.partial(_nodes_around, swarm.geometry))

    def locate(self, dt: float) -> None:
        """Find each agent's cell and its goal's, and who needs a route."""
        swarm, desk = self._swarm, self._swarm.desk
        allowance = desk.frame_budget // _REVIEW_SHARE
        for group in swarm.active_groups():
            work = group.backlog.review(group.track, swarm.rows, group.slots, dt, allowance)
            desk.spend(work)
            allowance -= work
            table = group.table
            count = intent.locate(
                group.track, table.moves.cost, table.size, swarm.rows, group.slots, swarm.clock, swarm.listed
            )
            if count:
                self._asks.append((group, swarm.listed[:count].copy()))

    def ask(self) -> None:
        """Submit what `locate` found."""
        all_rows, desk = self._swarm.rows, self._swarm.desk
        asks, self._asks, allowance = self._asks, [], desk.frame_budget // _QUESTION_SHARE
        for group, slots in asks:
            pending = all_rows["pending"][slots]
            if not pending.all():
                desk.withdraw(slots[~pending])
                slots = slots[pending]
            urgency = all_rows["urgency"][slots]
            if urgency.any():
                slots = slots[np.argsort(urgency, kind="stable")]
            question = all_rows["question"][slots]
            for closest in (False, True):
                self._ask_for_goals(group, slots[(question >= 0) & (question % 2 == closest)], closest)
            allowance -= self._ask_one_by_one(group, slots[question < 0], allowance)

    def _ask_one_by_one(self, group: Group, slots: Ints, allowance: int) -> int:
        """Put the questions that Python must frame, and leave those past `allowance` to the next frame."""
        if len(slots) == 0:
            return 0
        all_rows, desk, work = self._swarm.rows, self._swarm.desk, 0
        # Taking turns means that a steady flood of orders starves nobody.
        slots = slots[np.lexsort((slots, slots <= self._last_asked, -all_rows["priority"][slots]))]
        for count, slot in enumerate(slots.tolist()):
            if count and work >= allowance:
                later = slots[count:]
                desk.withdraw(later)
                all_rows["pending"][later], all_rows["wants_route"][later] = False, True
                break
            agent, outlines = self._roster.by_slot[slot], self._nodes_around.cache_info().misses
            query = self._query_of(agent, group)
            desk.submit_query(slot, int(agent._row["start"]), query, agent.priority, group.profile)
            work += prices.CROWD_QUERY_NS + prices.CROWD_RIM_NS * (
                self._nodes_around.cache_info().misses - outlines
            )
            self._last_asked = slot
        desk.spend(work)
        return work

    def _ask_for_goals(self, group: Group, slots: Ints, closest: bool) -> None:
        if len(slots) == 0:
            return
        all_rows, geometry = self._swarm.rows, self._swarm.geometry
        goals = all_rows["goal_node"][slots]
        if closest:
            for index in np.flatnonzero(
                geometry.nodes_of(geometry.cells_of(goals).astype(np.int64)) == OFF_MAP
            ):
                row = all_rows[slots[index]]
                goals[index] = _nearest_node(geometry, (row["world_goal_x"], row["world_goal_y"]))
        urgency = all_rows["urgency"][slots]
        haste = ((urgency > 0) & (urgency <= _IMMINENT)).astype(np.int32) - (urgency == rows.NOT_URGENT)
        priorities = all_rows["priority"][slots] + haste
        self._swarm.desk.submit(slots, all_rows["start"][slots], goals, priorities, group.profile, closest)

    def _query_of(self, agent: Agent, group: Group) -> Nearest | Flee | Wander:
        order, row, geometry, inset = agent._order, agent._row, self._swarm.geometry, group.table.inset
        tiles = order.reach / geometry.tile
        if order.kind == rows.GO_TO_NEAREST:
            chosen = agent.goal if agent.status == rows.ARRIVED else None
            return Nearest(self._nodes_at((chosen,) if chosen else order.points, inset))
        if order.kind == rows.FLEE:
            return Flee(_nearest_node(geometry, order.points[0]), tiles)
        if order.kind == rows.WANDER:
            self._wanders += 1
            home = _nearest_node(geometry, (row["world_home_x"], row["world_home_y"]))
            return Wander(home, tiles, hash((self._seed, self._wanders)) % 2**31)
        if math.hypot(row["x"] - row["goal_x"], row["y"] - row["goal_y"]) <= tiles:
            return Nearest((int(row["start"]),))
        jumps = tuple(group.table.moves.link_target.tolist())
        return Nearest(self._nodes_around(order.points[0], tiles, inset, jumps), order.closest)

    def collect(self) -> None:
        """Hand out the answers that are ready."""
        answers = self._swarm.desk.collect()
        if len(answers.keys):
            self._choose_goals(answers)
            self._swarm.deliver(answers)

    def _choose_goals(self, answers: Answers) -> None:
        """For orders that leave the goal open, the end of the path says which it is."""
        all_rows: Records = self._swarm.rows
        slots, geometry = answers.keys, self._swarm.geometry
        is_open = (all_rows["order"][slots] >= rows.GO_TO_NEAREST) & ~all_rows["outdated"][slots]
        for index in np.flatnonzero(is_open & (np.diff(answers.offsets) > 0)).tolist():
            agent, end = (
                self._roster.by_slot[slots[index]],
                int(answers.nodes[answers.offsets[index + 1] - 1]),
            )
            row, points = agent._row, agent._order.points
            group = self._swarm.groups[row["group"]]
            if agent._order.kind == rows.GO_TO_NEAREST:
                goal = points[self._nodes_at(points, group.table.inset).index(end)]
            else:
                v, u = divmod(end, geometry.plane.stride)
                goal = geometry.world_of(u + 0.5 + group.table.inset, v + 0.5 + group.table.inset)
            row["world_goal_x"], row["world_goal_y"] = goal
            row["goal_node"] = end


def _nearest_node(geometry: Geometry, point: Point) -> int:
    x, y = geometry.cell_at(point)
    return geometry.node_of((min(max(x, 0), geometry.width - 1), min(max(y, 0), geometry.height - 1)))


def _anchor_of(geometry: Geometry, point: Point, inset: float) -> Point:
    """The point whose cell is the anchor of a footprint centred on `point`."""
    plane = geometry.plane
    return point[0] - inset * (plane.u_x + plane.v_x), point[1] - inset * (plane.u_y + plane.v_y)


def _nodes_at(geometry: Geometry, points: tuple[Point, ...], inset: float) -> tuple[int, ...]:
    return tuple(geometry.node_of(geometry.cell_at(_anchor_of(geometry, point, inset))) for point in points)


def _nodes_around(
    geometry: Geometry, point: Point, tiles: float, inset: float, jump_targets: tuple[int, ...]
) -> tuple[int, ...]:
    """The point's own node, then those by which a path from outside can first come within `tiles` of it."""
    plane = geometry.plane
    point = _anchor_of(geometry, point, inset)
    middle = _nearest_node(geometry, point)
    (v, u), reach = divmod(middle, plane.stride), int(min(1.5 * tiles + 2, plane.stride + plane.rows))
    lines = np.arange(max(v - reach, 0), min(v + reach + 1, plane.rows))
    box = (
        lines[:, None] * plane.stride + np.arange(max(u - reach, 0), min(u + reach + 1, plane.stride))
    ).ravel()
    x, y = geometry.world_of(box % plane.stride + 0.5, box // plane.stride + 0.5)
    distance = np.hypot(*geometry.ground_offsets(x - point[0], y - point[1]))
    on_rim = distance > tiles - math.hypot(plane.cell_width, plane.cell_height) - 1e-6
    return middle, *box[(distance <= tiles) & (on_rim | np.isin(box, jump_targets))].tolist()
