"""The path queue's queries for the requests that are more than a goal node."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from navdemo._checks import Point
from navdemo._kernel import Bools, Floats, Ints, Records, Table, kernel, subkernel
from navdemo._kernel.vectors import NOWHERE, Vector, norm, pair, unit
from navdemo.crowd.agents.profile_data import ProfileData, has_gravity, is_fitted, stand_at, to_ground
from navdemo.crowd.agents.records import Agents, Relation
from navdemo.crowd.following.tuning import ON_POINT
from navdemo.crowd.orders.claims import Claims
from navdemo.crowd.planning.requests import Planned, list_points_met
from navdemo.crowd.planning.true_ways import APPROACH, is_approached, node_for_world, place_in_range
from navdemo.grid.geometry import Geometry
from navdemo.grid.plane import OFF_MAP, lattice_of
from navdemo.grid.realms import realm_of
from navdemo.grid.walls.ground import box_round, distance_between, realm_at
from navdemo.grid.walls.shadows import mark_view, new_beams
from navdemo.grid.walls.sight import depth_in_wall, sees
from navdemo.grid.walls.sweep import in_wall
from navdemo.navigation import queries
from navdemo.navigation.cells import goal_query
from navdemo.search import prices
from navdemo.search.nearby import NearbyRequest


class Reach(NamedTuple):
    radius: float  # Of a range.
    clearance: float  # Of the body that must get into it.


def nearby_requests(agents: Agents[Planned], slots: Ints, seed: int) -> Records:
    """Flights and strolls. A stroll's draw rests on nothing that a restored game would lack."""
    _fill_nearby(agents, slots, rows := NearbyRequest.zeros(len(slots)))
    rows["seed"] += np.uint64((seed * 1_000_003 << 24) % 2**64)
    return rows


@subkernel
def _threat_for(agent: Planned) -> Vector:
    """One in the agent's own cell counts as in the next on that side. A search knows nothing finer."""
    threat = agent.target.point
    side = threat - agent.body.position
    side = complex(side.real) if has_gravity(agent.profile) else side
    if agent.request.node != agent.request.start or norm(side) < ON_POINT:
        return complex(threat)
    return stand_at(agent.profile, agent.request.start + 0) + unit(side)


@kernel
def _fill_nearby(agents: Agents[Planned], slots: Ints, rows: Table[NearbyRequest]) -> None:
    plane = agents.profile.ground.plane
    for i in range(len(slots)):
        row = rows[i]
        request = agents[slots[i]].request
        target = agents[slots[i]].target
        row.key = slots[i]
        row.start = request.start
        row.priority = request.priority
        row.flees = request.relation == Relation.AWAY_FROM
        row.seed = (agents[slots[i]].traits.number << 24) + request.target
        point = _threat_for(agents[slots[i]]) if row.flees else target.point
        u, v = lattice_of(plane, point.real, point.imag)
        column = int(min(max(u, 1), plane.stride - 2))
        line = int(min(max(v, 1), plane.rows - 2))
        is_on_map = 1 <= u < plane.stride - 1 and 1 <= v < plane.rows - 1
        row.place = request.node if is_on_map and point == target.point else line * plane.stride + column
        # A flight is measured from the middle of the threat's cell, and the threat may be nearer.
        off_centre = min(norm(target.point - stand_at(agents.profile, row.place + 0)), 1.0)
        row.distance = target.radius + off_centre * (row.flees and target.radius > 0)


class QueryMaker:
    """Makes queries one by one, and counts the work."""

    def __init__(
        self,
        agents: Agents[Planned],
        geometry: Geometry,
        points: dict[int, bytes],
        claims: Claims,
        node_flags: Bools,
    ) -> None:
        self.agents = agents
        self.geometry = geometry
        self._points = points
        self._claims = claims
        self._node_flags = node_flags
        self.work = 0
        self.searching = 0  # The least work that its queries will be for the path queue.
        self._goals: dict[tuple[complex | bytes, Reach, bool], bytes] = {}  # Many ask the same.
        self._free: dict[bytes, bytes] = {}  # The unclaimed of each list of points.

    def query_of(self, slot: int) -> queries.Query:
        agents = self.agents
        geometry = self.geometry
        request = self.agents.request[slot]
        relation = request["relation"]
        closest = bool(request["closest"])
        point = complex(request["world"])
        point = 0j if cmath.isnan(point) else point
        self.work = self.work + prices.CROWD_QUERY_NS
        reach = Reach(float(agents.target[slot]["radius"]), float(agents.traits[slot]["clearance"]))
        x, y = geometry.cell_at((point.real, point.imag))
        if relation == Relation.ANY_OF:
            goals = self._any_of(slot, reach)
            self.searching += prices.PUSH_GOAL_NS * len(goals) // 4
            return queries.Nearest(goals)
        in_sight = bool(agents.target[slot]["needs_sight"])
        if relation == Relation.WITHIN and (point, reach, in_sight) not in self._goals:
            edge = min(max(x, 0), geometry.width - 1), min(max(y, 0), geometry.height - 1)
            own = request["node"] if geometry.contains((x, y)) else geometry.node_of(edge)
            goals = self._in_sight(point, reach) if in_sight else self._rim(point, reach)
            self._goals[point, reach, in_sight] = goals and np.int32(own).tobytes() + goals
        if relation == Relation.WITHIN and (goals := self._goals[point, reach, in_sight]):
            return queries.Nearest(goals, closest)
        is_exact = is_fitted(agents.profile) or has_gravity(agents.profile)
        if is_exact and geometry.contains((x, y)):
            return queries.Goal(int(request["node"]), closest)
        return goal_query(geometry, (x, y), closest)

    def _room_for_rim(self, radius: float) -> int:
        plane = self.geometry.plane  # The rim is under twice the sides of a cell wide.
        area = 16 * (radius + 1) * (plane.cell_width + plane.cell_height)
        return int(min(area, self.geometry.node_count)) + len(self.agents.profile.moves.link_target) + 2

    def _rim(self, world: Vector, reach: Reach) -> bytes:
        rim = np.empty(self._room_for_rim(reach.radius), np.int32)
        count, tested = _list_rim(self.agents.profile, pair(world), *reach, rim)
        self.work += prices.CROWD_RIM_NODE_NS * tested
        return rim[:count].tobytes()

    def _in_sight(self, world: Vector, reach: Reach) -> bytes:
        profile = self.agents.profile
        radius = reach.radius
        nodes = np.empty(min(int(2 * radius + 4) ** 2 * 3, self.geometry.node_count), np.int32)
        mark_view(profile.sight, new_beams(), pair(world), radius, self._node_flags)
        count, tested, rays = _list_in_sight(profile, pair(world), *reach, self._node_flags, nodes)
        self.work += prices.CROWD_RIM_NODE_NS * tested + prices.CROWD_SIGHT_NS * rays
        return nodes[:count].tobytes()

    def _any_of(self, slot: int, reach: Reach) -> bytes:
        agents = self.agents
        radius = reach.radius
        packed = self._points_for(slot)
        points = np.frombuffer(bytearray(packed))
        if (packed, reach, False) not in self._goals:
            rim = np.empty(self._room_for_rim(radius), np.int32)
            count = len(points) // 2
            goals = np.empty(
                min(count * len(rim) if radius else count, self.geometry.node_count) + 1, np.int32
            )
            count, tested = _list_goals(agents.profile, points, *reach, rim, self._node_flags, goals)
            self._goals[packed, reach, False] = goals[:count].tobytes() or np.int32(OFF_MAP).tobytes()
            self.work += prices.CROWD_RIM_NODE_NS * tested
        self.work += prices.CROWD_POINT_NS * len(points) // 2
        start = int(agents.request[slot]["start"])
        is_there = radius > 0 and list_points_met(
            agents, slot, points, start, np.empty(len(points), np.int32)
        )
        return np.int32(start).tobytes() if is_there else self._goals[packed, reach, False]

    def _points_for(self, slot: int) -> bytes:
        """Those of its points that it may go to."""
        claims = self._claims
        packed = self._points.get(slot, b"")
        order = self.agents.order[slot]
        if not order["claims"]:
            return packed
        claims.asked[slot] = claims.frees
        points = np.frombuffer(packed, np.complex128)
        if (held := claims.point_of(slot, order["ordered"])) is not None:
            return np.complex128(held).tobytes()
        if packed not in self._free:
            is_taken = np.fromiter(map(claims.holders.__contains__, points.tolist()), bool, len(points))
            self._free[packed] = points[~is_taken].tobytes()
            self.work += prices.CROWD_CLAIM_NS * len(points)
        own = points[points == claims.held[slot][0]].tobytes() if slot in claims.held else b""
        if slot in claims.shunned:
            free = np.frombuffer(self._free[packed], np.complex128)
            return free[~np.isin(free, claims.shunned[slot])].tobytes() or self._free[packed]
        return self._free[packed] + own


@kernel
def _list_goals(
    profile: ProfileData,
    points: Floats,
    radius: float,
    clearance: float,
    rim: Ints,
    is_listed: Bools,
    goals: Ints,
) -> tuple[int, int]:
    """The nodes of points and of the rims round them, once each. Returns how many, of how many."""
    count = tested = 0
    for i in range(0, len(points), 2):
        world = points[i], points[i + 1]
        found, more = _list_rim(profile, world, radius, clearance, rim[1:]) if radius else (0, 0)
        rim[0] = node_for_world(profile, complex(*world))
        tested += more
        for node in rim[: found + 1]:
            goals[count] = node
            count += not is_listed[node]
            is_listed[node] = True
    for node in goals[:count]:
        is_listed[node] = False
    return count, tested


@kernel
def _list_in_sight(
    profile: ProfileData, world: Point, radius: float, clearance: float, is_seen: Bools, goals: Ints
) -> tuple[int, int, int]:
    """The open nodes within a radius of a point that see it. Returns how many, of how many, and the rays.

    `is_seen` is the view from the point, which it clears. That will not do for one inside a building, nor for
    agents that stand off centre.
    """
    plane = profile.ground.plane
    point = to_ground(profile, complex(*world))
    count = rays = 0
    depth = depth_in_wall(profile.sight, point)
    may_approach = is_approached(profile, point)
    is_off_centre = profile.inset != 0 or has_gravity(profile)
    is_inside = depth > 0 or (may_approach and in_wall(profile.ground, point))
    left, top, right, bottom = box_round(plane, point, radius + 1.001)
    for row in range(top, bottom):
        for node in range(row * plane.stride + left, row * plane.stride + right):
            is_by_shape = is_fitted(profile) and profile.finder.fitting.stands[node].is_charted
            needs_rays = is_off_centre or is_inside or is_by_shape
            needs_rays |= may_approach and norm(stand_at(profile, node) - point) > radius
            is_goal = profile.moves.cost[node] < math.inf and (
                needs_rays or is_seen[node] > profile.sight.cells[node]
            )
            is_seen[node] = False
            eye = place_in_range(profile, node, point, radius, clearance) if is_goal else NOWHERE
            if not math.isnan(eye.real):
                goals[count] = node
                count += not needs_rays or sees(profile.sight, eye, point, depth)
                rays += needs_rays or plane.hexagonal
    return count, (right - left) * (bottom - top), rays


@kernel
def _list_rim(
    profile: ProfileData, world: Point, radius: float, clearance: float, rim: Ints
) -> tuple[int, int]:
    """The nodes by which a path can first come within a radius of a point. Returns how many, of how many."""
    plane = profile.ground.plane
    point = to_ground(profile, complex(*world))
    count = 0
    for node in profile.moves.link_target:
        rim[count] = node
        count += distance_between(profile.ground, stand_at(profile, node), point) <= radius
    realm = realm_at(profile.ground, point)
    inner = radius - norm(complex(plane.cell_width, plane.cell_height)) - 1e-6
    outer = radius + APPROACH * is_approached(profile, point)
    tested = count
    corner = stand_at(profile, 0)
    width = plane.cell_width
    middle = (point - corner).imag / plane.cell_height
    reach = outer / plane.cell_height + 1e-6
    top = int(min(max(middle - reach, 0), plane.rows))
    bottom = int(min(max(middle + reach + 1, 0), plane.rows))
    for row in range(top, bottom):
        offset = point - corner - complex(row * plane.shear, row * plane.cell_height)
        chord = math.sqrt(max(outer**2 - offset.imag**2, 0.0)) + 1e-6
        hole = math.sqrt(max(max(inner, 0.0) ** 2 - offset.imag**2, 0.0))
        column = math.ceil(min(max((offset.real - chord) / width, 0), plane.stride))
        while column < plane.stride and column * width <= offset.real + chord and count < len(rim):
            rim[count] = row * plane.stride + column
            tested += 1
            distance = norm(point - stand_at(profile, rim[count]))
            is_on_rim = inner < distance <= radius
            if radius < distance <= outer:
                is_on_rim = not math.isnan(place_in_range(profile, rim[count], point, radius, clearance).real)
            count += is_on_rim and realm_of(profile.ground.realms, rim[count]) == realm
            past_hole = int(min((offset.real + hole) / width, plane.stride)) if distance <= inner else 0
            column = max(column + 1, past_hole)
    return count, tested
