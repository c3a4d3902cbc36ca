"""A group on the move: its one route, and the point on that which its formation is centred on."""

import math

import numpy as np

from navdemo._archive import SIZE, SIZE_OR_INF, Archive, Range, below
from navdemo._kernel import Ints
from navdemo.crowd import tuning
from navdemo.crowd.arrays import Agents
from navdemo.crowd.orders.stations import MarchStep, keep_members, keep_stations
from navdemo.crowd.orders.target import Formation
from navdemo.crowd.places import first_free
from navdemo.crowd.profile_data import node_under, to_ground
from navdemo.crowd.route import VERTEX, is_broken, route_along
from navdemo.crowd.shapes import mean_of
from navdemo.crowd.vectors import pair
from navdemo.grid.grid import geometry_of
from navdemo.grid.sight import ANY_COST, is_clear
from navdemo.navigation import NavigationSystem, PathRequest
from navdemo.navigation.system import path_queue_of
from navdemo.search import prices

_NO_ROUTE = np.zeros(0, VERTEX)


class March:
    def __init__(self, formation: Formation, number: int) -> None:
        self.formation, self.number = formation, number
        self.slots: Ints = np.empty(0, np.int32)
        self.request: PathRequest | None = None
        self.start, self.nodes = 0j, self.slots
        self.version = 0  # Of the map, when `nodes` were last checked.
        self.route, self.serial = _NO_ROUTE, 0
        self.middle = self.slowest = self.pace = 0.0  # `pace` is the share of `slowest` that it goes at.

    def has_members(self, agents: Agents) -> bool:
        """Let go of those who have left, or are at rest in their places."""
        count, slowest = keep_members(agents, self.slots, self.number)
        self.slots, self.slowest = self.slots[:count], slowest if self.formation.together else math.inf
        return count > 0

    def cancel(self) -> None:
        if self.request:
            self.request.cancel()

    def plan(self, navigation: NavigationSystem, agents: Agents) -> int:
        """Ask for a route, take it, or ask again if the map has closed it. Returns the work."""
        profile = agents.profile
        if self.request and (path := self.request.path) is not None:
            self.nodes = geometry_of(navigation.grid).nodes_of(path.cells.astype(np.int64))
            self.request = None
            self.serial, self.version, self.middle, self.route = self.serial + 1, -1, 0.0, _NO_ROUTE
            if path:
                end, offsets = to_ground(profile, self.formation.point), agents.given["offset"][self.slots]
                extent = math.sqrt((offsets.real**2 + offsets.imag**2).max())
                radii = min(agents.params["clearance"][self.slots].max(), profile.size / 2), extent
                self.route = route_along(profile, self.nodes, self.start, end, radii)
            pulling = prices.CROWD_SEGMENT_NODE_NS * len(self.nodes) + prices.CROWD_SEGMENT_NS * len(
                self.route
            )
            return prices.CROWD_ROUTE_NS + pulling
        if self.request or profile.tile_by_tile or (self.serial and self.version == profile.raises.version):
            return 0
        self.version = profile.raises.version
        if must_ask := not self.serial or is_broken(profile.moves, self.nodes):
            self._ask(navigation, agents)
        return prices.CROWD_VALIDATE_NODE_NS * len(self.nodes) + prices.CROWD_ROUTE_NS * must_ask

    def _ask(self, navigation: NavigationSystem, agents: Agents) -> None:
        profile = agents.profile
        geometry = geometry_of(navigation.grid)
        positions = agents.body["position"][self.slots]
        middle = mean_of(positions - agents.given["offset"][self.slots])
        central = complex(
            positions[np.argmin((positions - middle).real ** 2 + (positions - middle).imag ** 2)]
        )
        end = to_ground(profile, self.formation.point)
        start = middle if is_clear(profile.ground, *pair(central), *pair(middle), 0.0, ANY_COST) else central
        self.start = complex(*first_free(profile, pair(start), pair(end if start == central else central)))
        cells = (
            geometry.cell_of(*geometry.lattice_of_node(node_under(profile, at))) for at in (self.start, end)
        )
        priority = int(agents.given["priority"][self.slots].max())
        self.request = navigation.request(*cells, priority=priority, profile=self.formation.profile)

    def lead(self, groups: list[tuple[int, Agents]], clock: float, dt: float) -> int:
        """Guide the members, and move on as fast as the hindmost allow. Returns the work."""
        speed = self.pace * self.slowest if self.slowest < math.inf else 0.0
        facing = pair(self.formation.facing)
        step = MarchStep(self.route, self.serial, self.middle, speed, self.slowest, facing, clock, dt)
        lags, squeezed, looks = zip(
            *(keep_stations(agents, self.slots, index, step) for index, agents in groups), strict=True
        )
        # It must not wait in a gap, where those who wait would block those waited for.
        least = tuning.SQUEEZED_PACE if any(squeezed) else tuning.WAITING_PACE
        self.pace = min(max(1 - (max(lags) - tuning.SLACK_IN_RANK) / tuning.LAG_TO_WAIT, least), 1.0)
        self.middle += speed * dt if len(self.route) else 0.0
        return prices.CROWD_MARCH_NS + prices.CROWD_STATION_NS * int(sum(looks))

    def serialize(self, archive: Archive, navigation: NavigationSystem, slots: Range) -> None:
        self.number = archive.integer(self.number, Range(1, 2**30))
        self.slots = archive.array(self.slots, slots)
        if archive.flag(self.request):
            self.request = path_queue_of(navigation).serialize_request(
                archive, self.request, self.formation.profile
            )
        self.start = archive.vector(self.start)
        self.nodes = archive.array(self.nodes, below(geometry_of(navigation.grid).node_count))
        self.version = archive.integer(self.version, Range(-1, 2**30))
        self.serial = archive.integer(self.serial)
        self.route = archive.array(self.route, {"at first last": SIZE, "cost": SIZE_OR_INF})
        self.middle, self.pace = archive.real(self.middle, SIZE), archive.real(self.pace, Range(0, 1))


class Marches:
    def __init__(self) -> None:
        self.under_way: dict[Formation, March] = {}
        self._begun = 0

    def join(self, formation: Formation, slots: list[int]) -> int:
        """Returns the number of the march."""
        if formation not in self.under_way:
            self._begun = self._begun % 2**30 + 1
            self.under_way[formation] = March(formation, self._begun)
        march = self.under_way[formation]
        march.slots = np.union1d(march.slots, slots).astype(np.int32)
        return march.number

    def serialize(self, archive: Archive, navigation: NavigationSystem, slots: Range) -> None:
        self._begun = archive.integer(self._begun, Range(0, 2**30))
        for each in archive.each(self.under_way):
            formation = archive.interned(each, Formation)
            self.under_way.setdefault(formation, March(formation, 0)).serialize(archive, navigation, slots)
