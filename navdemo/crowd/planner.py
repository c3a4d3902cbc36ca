"""Putting the requests that `plan` wants to the path queue, in batches and within the budget."""

import numpy as np

from navdemo._kernel import Ints, kernel
from navdemo.crowd import plan, tuning
from navdemo.crowd.arrays import NEVER, Agents, Query
from navdemo.crowd.profile_data import node_of, stand_at
from navdemo.crowd.state import CrowdState, ProfileGroup
from navdemo.crowd.vectors import span
from navdemo.grid.plane import lattice_of
from navdemo.navigation import queries
from navdemo.navigation.cells import goal_query
from navdemo.search import prices


def submit(state: CrowdState, group: ProfileGroup, agents: Agents, allowance: int) -> int:
    """Returns the work of framing queries in Python, which stops at `allowance`."""
    request, queue, (ready, void) = agents.request, state.queue, state.lists
    asks, withdrawals, in_flight = plan.review(agents, group.listed, (state.clock, state.frame), ready, void)
    queue.withdraw(void[:withdrawals])
    # Optional searches stay only two frames' worth ahead of their answers, so that they delay nobody.
    room, group.optional = max(tuning.LEAST_OPTIONAL, 2 * (group.optional - in_flight)) - in_flight, in_flight
    if not asks:
        return 0
    slots, urgency = ready[:asks], request["urgency"][ready[:asks]]
    is_optional, is_imminent = urgency == NEVER, (urgency > 0) & (urgency <= tuning.IMMINENT)
    priority, start = request["priority"][slots] + is_imminent - is_optional, request["start"][slots]
    order = np.lexsort((request["wanted_in"][slots], urgency, -priority))
    order = order[~is_optional[order] | (is_optional[order].cumsum() <= room)]
    is_plain, is_closest = request["is_plain"][slots[order]], request["closest"][slots[order]]
    for closest in set(is_closest[is_plain].tolist()):
        batch = order[is_plain & (is_closest == closest)]
        goals = request["node"][slots[batch]]
        queue.submit(slots[batch], start[batch], goals, priority[batch], group.profile, closest)
    asked, framer = order[is_plain].tolist(), _Framer(state, agents)
    for index in order[~is_plain].tolist():
        query = framer.query_of(slots.item(index))
        queue.submit_query(slots[index], start[index], query, priority[index], group.profile)
        asked.append(index)
        if framer.work >= allowance:
            break
    plan.mark_pending(agents, slots[asked], state.clock)
    group.optional += int(np.count_nonzero(is_optional[asked]))
    return framer.work


class _Framer:
    """Frames the queries that are more than a goal node, and counts the work."""

    def __init__(self, state: CrowdState, agents: Agents) -> None:
        self.agents, self.geometry, self.seed, self.work = agents, state.geometry, state.seed, 0
        self.rims: dict[tuple[complex, float], tuple[int, ...]] = {}

    def query_of(self, slot: int) -> queries.Query:
        agents, geometry = self.agents, self.geometry
        request, given = agents.request[slot], agents.given[slot]
        query, closest, point = request["query"], bool(request["closest"]), complex(request["world"])
        self.work += prices.CROWD_QUERY_NS
        if query == Query.ANY_OF:
            _list_points(agents, slot, nodes := np.empty(given["point_count"], np.int32))
            return queries.Nearest(nodes.tobytes())
        radius, (x, y) = float(agents.target[slot]["radius"]), geometry.cell_at((point.real, point.imag))
        edge = geometry.node_of((min(max(x, 0), geometry.width - 1), min(max(y, 0), geometry.height - 1)))
        if query == Query.AWAY_FROM:
            return queries.Flee(edge, radius)
        if query == Query.NEAR:  # The draw rests on nothing that a restored game would lack.
            draw = (self.seed * 1_000_003 + int(given["number"]) << 24) + int(request["target"])
            return queries.Wander(edge, radius, draw)
        if query == Query.WITHIN and (point, radius) not in self.rims:
            nodes = np.empty(geometry.node_count + len(agents.profile.moves.link_target), np.int32)
            count, scanned = _list_rim(agents, slot, nodes)
            self.rims[point, radius] = tuple(nodes[:count].tolist())
            self.work += prices.CROWD_RIM_NODE_NS * scanned
        if query == Query.WITHIN and (rim := self.rims[point, radius]):
            middle = int(request["node"]) if geometry.contains((x, y)) else edge
            return queries.Nearest(np.array((middle, *rim), np.int32).tobytes(), closest)
        return goal_query(geometry, (x, y), closest)


@kernel
def _list_points(agents: Agents, slot: int, goals: Ints) -> None:
    for i in range(len(goals)):
        index = 2 * (agents.given[slot].first_point + i)
        goals[i] = node_of(agents.profile, complex(agents.points[index], agents.points[index + 1]))


@kernel
def _list_rim(agents: Agents, slot: int, rim: Ints) -> tuple[int, int]:
    """The nodes by which a path can first come within a target's radius. Returns how many, of how many."""
    plane, exits, target = agents.profile.ground.plane, agents.profile.moves.link_target, agents.target[slot]
    (u, v), reach, count = lattice_of(plane, target.point.real, target.point.imag), 1.5 * target.radius + 2, 0
    left, right = int(min(max(u - reach, 0), plane.stride)), int(min(max(u + reach, 0), plane.stride))
    top, bottom = int(min(max(v - reach, 0), plane.rows)), int(min(max(v + reach, 0), plane.rows))
    inner = target.radius - span(complex(plane.cell_width, plane.cell_height)) - 1e-6
    for i in range(-len(exits), (right - left) * (bottom - top)):
        node = exits[i] if i < 0 else (top + i // (right - left)) * plane.stride + left + i % (right - left)
        if (-1.0 if i < 0 else inner) < span(stand_at(agents.profile, node) - target.point) <= target.radius:
            rim[count], count = node, count + 1
    return count, (right - left) * (bottom - top)
