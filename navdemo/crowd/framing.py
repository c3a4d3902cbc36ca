"""The path queue's queries for the requests that are more than a goal node."""

import math
from typing import Annotated

import numpy as np

from navdemo._kernel import Floats, Ints, Records, kernel
from navdemo.crowd import tuning
from navdemo.crowd.arrays import Agents, Query
from navdemo.crowd.profile_data import node_of, stand_at
from navdemo.crowd.state import CrowdState
from navdemo.crowd.vectors import span
from navdemo.grid.plane import lattice_of
from navdemo.navigation import queries
from navdemo.navigation.cells import goal_query
from navdemo.navigation.path_queue import NEARBY_REQUEST
from navdemo.search import prices


def nearby_requests(agents: Agents, slots: Ints, seed: int) -> Records:
    """Flights and strolls. A stroll's draw rests on nothing that a restored game would lack."""
    _fill_nearby(agents, slots, rows := np.zeros(len(slots), NEARBY_REQUEST))
    rows["seed"] += np.uint64((seed * 1_000_003 << 24) % 2**64)
    return rows


@kernel
def _fill_nearby(agents: Agents, slots: Ints, rows: Annotated[Records, NEARBY_REQUEST]) -> None:
    plane = agents.profile.ground.plane
    for i in range(len(slots)):
        row, request, target = rows[i], agents.request[slots[i]], agents.target[slots[i]]
        row.key, row.start, row.priority = slots[i], request.start, request.priority
        row.distance, row.flees = target.radius, request.query == Query.AWAY_FROM
        row.seed = (agents.given[slots[i]].number << 24) + request.target
        goal, home = agents.goal[slots[i]], target.point
        if goal.backs_off and goal.target == target.serial:
            row.distance, home = tuning.BACK_OFF * goal.evictions, goal.point
            row.seed += np.uint64(goal.evictions << 16)
        u, v = lattice_of(plane, home.real, home.imag)
        column, line = int(min(max(u, 1), plane.stride - 2)), int(min(max(v, 1), plane.rows - 2))
        row.place = request.node if (column, line) == (int(u), int(v)) else line * plane.stride + column


class Framer:
    """Frames queries one by one, and counts the work."""

    def __init__(self, state: CrowdState, agents: Agents) -> None:
        self.agents, self.geometry, self.points, self.work = agents, state.geometry, state.points, 0
        self.rims: dict[tuple[complex, float], bytes] = {}

    def query_of(self, slot: int) -> queries.Query:
        agents, geometry, request = self.agents, self.geometry, self.agents.request[slot]
        query, closest, point = request["query"], bool(request["closest"]), complex(request["world"])
        self.work += prices.CROWD_QUERY_NS
        if query == Query.ANY_OF:
            points = np.frombuffer(bytearray(self.points[slot]))
            _list_nodes(agents, points, goals := np.empty(len(points) // 2, np.int32))
            self.work += prices.CROWD_POINT_NS * len(goals)
            return queries.Nearest(goals.tobytes())
        radius, (x, y) = float(agents.target[slot]["radius"]), geometry.cell_at((point.real, point.imag))
        if query == Query.WITHIN and (point, radius) not in self.rims:
            edge = min(max(x, 0), geometry.width - 1), min(max(y, 0), geometry.height - 1)
            plane = geometry.plane  # The rim is under twice the sides of a cell wide.
            area = 16 * (radius + 1) * (plane.cell_width + plane.cell_height)
            most = int(min(area, geometry.node_count)) + len(agents.profile.moves.link_target) + 1
            count, tested = _list_rim(agents, slot, (goals := np.empty(most + 1, np.int32))[1:])
            goals[0] = request["node"] if geometry.contains((x, y)) else geometry.node_of(edge)
            self.rims[point, radius] = goals[: count + 1].tobytes() if count else b""
            self.work += prices.CROWD_RIM_NODE_NS * tested
        if query == Query.WITHIN and (rim := self.rims[point, radius]):
            return queries.Nearest(rim, closest)
        return goal_query(geometry, (x, y), closest)


@kernel
def _list_nodes(agents: Agents, points: Floats, goals: Ints) -> None:
    for i in range(len(goals)):
        goals[i] = node_of(agents.profile, complex(points[2 * i], points[2 * i + 1]))


@kernel
def _list_rim(agents: Agents, slot: int, rim: Ints) -> tuple[int, int]:
    """The nodes by which a path can first come within a target's radius. Returns how many, of how many."""
    profile, plane, target, count = agents.profile, agents.profile.ground.plane, agents.target[slot], 0
    for node in profile.moves.link_target:
        rim[count] = node
        count += span(stand_at(profile, node) - target.point) <= target.radius
    inner, tested = target.radius - span(complex(plane.cell_width, plane.cell_height)) - 1e-6, count
    middle, reach = target.point.imag / plane.cell_height, target.radius / plane.cell_height + 2
    top, bottom = int(min(max(middle - reach, 0), plane.rows)), int(min(max(middle + reach, 0), plane.rows))
    for row in range(top, bottom):
        node = row * plane.stride
        while node < (row + 1) * plane.stride and count < len(rim):
            offset, tested = target.point - stand_at(profile, node), tested + 1
            rim[count] = node
            count += inner < span(offset) <= target.radius
            # Skip to just short of where the row next enters the rim: from outside, or from the hole.
            is_inside = span(offset) <= inner
            half_chord = math.sqrt(max((inner if is_inside else target.radius) ** 2 - offset.imag**2, 0.0))
            skip = offset.real + (half_chord if is_inside else -half_chord)
            skip = math.inf if offset.real < -half_chord - 1 and not is_inside else skip
            node += int(min(max(skip / plane.cell_width - 1, 1), plane.stride))
    return count, tested
