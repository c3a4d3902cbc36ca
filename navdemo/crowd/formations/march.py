"""A group on the move: its one route, and the point on that which its formation is centred on."""

import math

import numpy as np

from navdemo._archive import SIZE, Archive, Range, below
from navdemo._kernel import Ints
from navdemo._kernel.vectors import pair
from navdemo.crowd.agents.population import Population
from navdemo.crowd.agents.profile_data import is_fitted, stand_for, to_ground
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.agents.tuning import QUERY_SHARE
from navdemo.crowd.formations import tuning
from navdemo.crowd.formations.places import first_free
from navdemo.crowd.formations.records import Marcher
from navdemo.crowd.formations.route import Vertex, is_broken, route_along, turn_at
from navdemo.crowd.formations.shapes import mean_of, nearest_of
from navdemo.crowd.formations.stations import MarchStep, keep_members, keep_stations
from navdemo.crowd.orders.target import Formation
from navdemo.crowd.planning.true_ways import node_for_pair
from navdemo.grid.access import geometry_of
from navdemo.grid.walls.sweep import ANY_COST, PLAY, is_clear
from navdemo.navigation import NavigationSystem, PathRequest
from navdemo.navigation.system import path_queue_of
from navdemo.paths import Outcome
from navdemo.search import prices

_NO_ROUTE = Vertex.zeros(0)


class March:
    def __init__(self, formation: Formation, number: int) -> None:
        self.formation = formation
        self.number = number
        self.slots: Ints = np.empty(0, np.int32)
        self.request: PathRequest | None = None
        self.start = 0j
        self.nodes = self.slots
        self.version = 0  # Of the map, when `nodes` were last checked.
        self.route = _NO_ROUTE
        self.serial = 0
        self.extent = 0.0  # The radius of its shape.
        self.middle = self.slowest = self.pace = 0.0  # `pace` is the share of `slowest` that it goes at.

    def has_members(self, agents: Agents[Marcher]) -> bool:
        """Let go of those who have left, or are at rest in their places."""
        left = self.route["at"].item(-1) - self.middle if len(self.route) else 0.0
        count, slowest = keep_members(agents, self.slots, self.number, left)
        self.slots = self.slots[:count]
        self.slowest = slowest if self.formation.together else math.inf
        return count > 0

    def cancel(self) -> None:
        if self.request:
            self.request.cancel()

    def plan(self, navigation: NavigationSystem, agents: Agents[Marcher]) -> int:
        """Ask for a route, take it, or ask again if the map has closed it. Returns the work."""
        profile = agents.profile
        if self.request and (path := self.request.path) is not None:
            self.nodes = geometry_of(navigation.grid).nodes_of(path.cells.astype(np.int64))
            self.request = None
            self.serial = self.serial + 1
            self.version = -1
            self.middle = 0.0
            self.route = _NO_ROUTE
            if path:
                is_whole = path.outcome == Outcome.FOUND
                end = (
                    to_ground(profile, self.formation.point)
                    if is_whole
                    else stand_for(profile, self.nodes.item(-1))
                )
                offsets = agents.order["offset"][self.slots]
                self.extent = math.sqrt((offsets.real**2 + offsets.imag**2).max())
                clearance = min(agents.traits["clearance"][self.slots].max(), profile.size / 2)
                radii = profile.ground.hull.radius - PLAY if is_fitted(profile) else clearance, self.extent
                self.route = route_along(profile, self.nodes, self.start, end, radii)
            pulling = prices.CROWD_SEGMENT_NODE_NS * len(self.nodes)
            pulling += prices.CROWD_SEGMENT_NS * len(self.route)
            return prices.CROWD_ROUTE_NS + pulling
        if len(self.slots) == 1 and not (self.serial or self.request):  # One alone finds its own way.
            self.serial = 1
        is_current = self.serial and self.version == profile.increases.version
        if self.request or profile.tile_by_tile or is_current:
            return 0
        self.version = profile.increases.version
        if must_ask := not self.serial or is_broken(profile.moves, self.nodes):
            self._ask(navigation, agents)
        return prices.CROWD_VALIDATE_NODE_NS * len(self.nodes) + prices.CROWD_ROUTE_NS * must_ask

    def _ask(self, navigation: NavigationSystem, agents: Agents[Marcher]) -> None:
        profile = agents.profile
        geometry = geometry_of(navigation.grid)
        positions = agents.body["position"][self.slots]
        middle = mean_of(positions - agents.order["offset"][self.slots])
        central = nearest_of(positions, middle)
        end = to_ground(profile, self.formation.point)
        start = middle if is_clear(profile.ground, *pair(central), *pair(middle), 0.0, ANY_COST) else central
        self.start = complex(*first_free(profile, pair(start), pair(end if start == central else central)))
        cells = (
            geometry.cell_of(*geometry.lattice_of_node(node_for_pair(profile, pair(at))))
            for at in (self.start, end)
        )
        priority = int(agents.traits["priority"][self.slots].max())
        closest = bool(agents.order["closest"][self.slots[0]])
        self.request = navigation.request(
            *cells, priority=priority, closest=closest, profile=self.formation.profile
        )

    def lead(self, groups: list[tuple[int, Agents[Marcher]]], clock: float, dt: float) -> int:
        """Guide the members, and move on as fast as the hindmost allow. Returns the work."""
        speed = self.pace * self.slowest if self.slowest < math.inf else 0.0
        facing = pair(self.formation.facing)
        is_wheeling = self.formation.wheels and len(self.route)
        turn = turn_at(self.route, self.middle, self.extent) if is_wheeling else (1.0, 0.0)
        step = MarchStep(self.route, self.serial, self.middle, speed, self.slowest, facing, turn, clock, dt)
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
        self.route = archive.array(self.route, Vertex.bounds)
        self.middle = archive.real(self.middle, SIZE)
        self.extent = archive.real(self.extent, SIZE)
        self.pace = archive.real(self.pace, Range(0, 1))


class Marches:
    def __init__(self, population: Population) -> None:
        self._population = population
        self.under_way: dict[Formation, March] = {}
        self._begun = 0

    def join(self, formation: Formation, slots: list[int]) -> int:
        """Returns the number of the march."""
        if not self._begun:
            self._population.allocate(Marcher, without="detour")
        if formation not in self.under_way:
            self._begun = self._begun % 2**30 + 1
            self.under_way[formation] = March(formation, self._begun)
        march = self.under_way[formation]
        march.slots = np.union1d(march.slots, slots).astype(np.int32)
        return march.number

    def lead(self, dt: float) -> None:
        population = self._population
        groups = {group.index: population.rows(Marcher, group) for group in population.groups.values()}
        allowance = population.queue.frame_budget // QUERY_SHARE  # The oldest groups plan first.
        for formation, march in list(self.under_way.items()):
            if not march.has_members(groups[1]):
                self.under_way.pop(formation).cancel()
                continue
            lead = population.groups[formation.profile]
            may_plan = lead.table.is_built and allowance >= 0
            work = march.plan(population.navigation, groups[lead.index]) if may_plan else 0
            allowance -= work
            indices = np.flatnonzero(np.bincount(population.agents.traits["group"][march.slots])).tolist()
            work += march.lead([(index, groups[index]) for index in indices], population.clock, dt)
            population.queue.spend(work)

    def serialize(self, archive: Archive) -> None:
        """Before the agents' arrays."""
        navigation = self._population.navigation
        slots = below(self._population.capacity)
        self._begun = archive.integer(self._begun, Range(0, 2**30))
        if self._begun:
            self._population.allocate(Marcher, without="detour")
        for each in archive.each(self.under_way):
            formation = archive.interned(each, Formation)
            self.under_way.setdefault(formation, March(formation, 0)).serialize(archive, navigation, slots)
        leads = {formation.profile for formation in self.under_way}
        archive.require(leads <= self._population.groups.keys(), "a march with no profile")
        archive.require(self._begun or not self.under_way, "a march that never began")
