"""All that a grid holds, as plain data, and the move tables that follow it."""

import dataclasses
import itertools
import math
import weakref
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from navdemo._archive import Archive
from navdemo._kernel import Bools, Bytes, Floats, Ints, Longs, kernel
from navdemo.grid.edges import NO_EDGES
from navdemo.grid.geometry import Geometry
from navdemo.grid.journal import Changes
from navdemo.grid.links import ANY_NUMBER, NO_LINKS, LinkSteps
from navdemo.grid.locks import Locks
from navdemo.grid.moves import HEXAGONS, MoveTable
from navdemo.grid.opacity import Opacity
from navdemo.grid.pages import untouched_zeros
from navdemo.grid.profile import Profile, resized, without_keys, without_speeds
from navdemo.grid.speeds import EVEN_SPEEDS, Speeds
from navdemo.grid.walls.rays import Solids
from navdemo.grid.walls.sweep import Ground
from navdemo.grid.zones import ZoneSets

MOST_IDS = 2**30  # Of obstacles, links and zones together. Kernels and saves keep an id in 32 bits.
_SPARE_TERRAINS = 256  # Names that may gather before the whole map is read to find those in use.


@dataclasses.dataclass
class ObstacleData:
    """What an `Obstacle` is a handle on."""

    cells: Longs
    key: str | None
    opaque: bool
    enabled: bool = False
    id: int = 0


@dataclasses.dataclass
class LinkData:
    """What a `Link` is a handle on. Its ends are nodes."""

    source: int
    target: int
    cost: float
    both_ways: bool
    duration: float
    capacity: int | None
    key: str | None
    enabled: bool = False
    id: int = 0


@dataclasses.dataclass
class ZoneData:
    """What a `Zone` is a handle on."""

    cells: Longs
    enabled: bool = False
    id: int = 0


SwitchData: TypeAlias = ObstacleData | LinkData | ZoneData


class Layers:
    """Arrays are indexed [y, x]. `cells` are distinct indices into them when flattened."""

    def __init__(self, geometry: Geometry, walls: Bools, costs: Floats, rule: int) -> None:
        self.geometry = geometry
        self.walls = walls
        self.costs = costs
        self.rule = HEXAGONS if geometry.plane.hexagonal else rule
        self.blocked = walls.copy()
        self.terrain = np.zeros(walls.shape, np.int32)
        self.terrain_ids: dict[str | None, int] = {None: 0}
        self._kept_terrains = 0  # How many were left when those on no cell were last forgotten.
        self._terrain_by_node: Ints | None = None  # Made for the first profile with speeds.
        # By id, oldest first. No id is used twice, so one stays good through copies and saves.
        self.obstacles: dict[int, ObstacleData] = {}
        self.links: dict[int, LinkData] = {}
        self.zones: dict[int, ZoneData] = {}
        self.zone_sets = ZoneSets(geometry.node_count)
        self.last_id = 0
        self.edits = 0  # It differs whenever a table or a zone may, so that readers can skip looking.
        self._obstacle_count = np.zeros(walls.shape, np.int32)
        self._locks = Locks()
        self._opacity: Opacity | None = None  # Made when first wanted, like the next.
        self._sight: Solids | None = None
        self._keyed_links: dict[int, LinkData] = {}  # Those that are enabled.
        self._link_steps = {False: NO_LINKS, True: NO_LINKS}  # By whether they are for relaxed tables.
        self.edges = {False: NO_EDGES, True: NO_EDGES}  # Likewise. A relaxed table has no ledges.
        self.__setstate__({})

    def __getstate__(self) -> dict[str, Any]:
        """Tables and handles belong to those who hold them, and a copied table attaches itself."""
        held = "_tables", "_retired", "handles"
        return {name: value for name, value in vars(self).items() if name not in held}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._tables = weakref.WeakValueDictionary[tuple[Profile, bool], "_LiveTable"]()
        self._retired = weakref.WeakSet["_LiveTable"]()  # From before a restore. They follow edits still.
        self.handles = weakref.WeakSet[Any]()  # Removed ones too, which a restore may bring back.

    def serialize(self, archive: Archive) -> None:
        """What the map has ever had, which decides what its readers look for."""
        if archive.flag(len(self.edges[False])) and not len(self.edges[False]):
            self._begin_edges()
        if archive.flag(self.zone_sets.version) and not self.zone_sets.version:
            self.zone_sets.switch(0, np.zeros(0, np.int32))
            self.edits += 1

    def clear(self) -> None:
        """Take away all switches and edges."""
        for switch_id in [*self.obstacles, *self.links, *self.zones]:
            self.remove_switch(switch_id)
        self.write_edges(*self.barred_sides(), False)

    def write_all(
        self, walls: Bools, costs: Floats, opacity: Bytes, terrain: Ints, terrain_names: list[str]
    ) -> None:
        self.walls[:] = walls
        self.costs[:] = costs
        self.terrain[:] = terrain
        self.terrain_ids = {name: number for number, name in enumerate([None, *terrain_names])}
        self._terrain_by_node = None
        self._refresh(cells := np.arange(walls.size), obstacles=0)
        self.opacity().set(cells, opacity)

    def take_readers_of(self, twin: "Layers") -> None:
        """Have the tables and zones of a map with the same content follow this one, in place of its own."""
        self._retired.update(self._tables.values())
        self._tables = twin._tables
        self.zone_sets = twin.zone_sets
        self._share_edges(twin.edges)
        for table in self._tables.values():
            table._layers = self

    def opacity(self) -> Opacity:
        if self._opacity is None:
            self._opacity = Opacity(self.geometry, self.walls)
            for data in self.obstacles.values():
                if data.enabled and data.opaque:
                    self._opacity.refresh(data.cells, 1)
        return self._opacity

    def sight(self) -> Solids:
        """What hides things. It is live until the map gets its first edge, and then replaced."""
        if self._sight is None or self._sight.ground.edges is not self.edges[True]:
            ground = Ground(
                self.geometry.plane, self.geometry.corners().ravel(), np.zeros(0), self.edges[True]
            )
            self._sight = Solids(ground, self.opacity().by_node)
        return self._sight

    def barred_sides(self) -> tuple[Ints, Ints]:
        """The node and the step of each."""
        nodes = np.flatnonzero(self.edges[False])
        places, steps = np.nonzero(self.edges[False][nodes, None] >> np.arange(8) & 1)
        return nodes[places].astype(np.int32), steps.astype(np.int32)

    def indices_of(self, pairs: Longs) -> Longs:
        """The `cells` of n x 2 pairs, in order, which is quickest to edit. One off the map raises."""
        try:
            cells = np.asarray(np.ravel_multi_index((pairs[:, 1], pairs[:, 0]), self.walls.shape), np.int64)
        except ValueError:
            x, y = next(cell for cell in pairs.tolist() if not self.geometry.contains(cell))
            height, width = self.walls.shape
            raise ValueError(f"cell ({x}, {y}) is off the {width} x {height} map") from None
        if len(cells) < 2:
            return cells
        cells.sort()  # With the next line, many times as fast as `np.unique`.
        return np.append(cells[:1], cells[1:][cells[1:] != cells[:-1]])

    def write_costs(self, costs: Floats) -> None:
        cells = (costs != self.costs).ravel().nonzero()[0]
        self.costs[:] = costs
        self._reprice(cells)

    def write(self, layer: NDArray[Any], cells: Longs, value: float) -> None:
        """Set cells of `walls`, `costs` or `terrain`."""
        layer.ravel()[cells] = value
        if self._opacity and layer is self.walls:
            self._opacity.refresh(cells)
        self._refresh(cells, obstacles=0)

    def write_terrain(self, cells: Longs, name: str | None) -> None:
        if len(self.terrain_ids) > 2 * self._kept_terrains + _SPARE_TERRAINS:
            self._forget_unused_terrains()
        number = self.terrain_ids.setdefault(name, len(self.terrain_ids))
        if self._terrain_by_node is not None:
            self._terrain_by_node[self.geometry.nodes_at(cells)] = number
        self.write(self.terrain, cells, number)

    def write_edges(self, nodes: Ints, steps: Ints, is_barred: bool) -> None:
        """Bar or clear the side that each step crosses, out of its node and into another cell of the map."""
        if not len(self.edges[False]):
            if not (is_barred and len(nodes)):
                return
            self._begin_edges()
        edges = self.edges[False]
        thin_walls = self.edges[True]
        offsets = self.geometry.step_offsets()
        beyond = nodes + offsets[steps]
        bits = (1 << steps).astype(np.uint8)
        touched = np.unique(np.append(nodes, beyond))
        old = {relaxed: array[touched] for relaxed, array in self.edges.items()}
        _write_bits(edges, nodes, bits, is_barred)
        is_thin = (edges[beyond] >> (steps ^ 2) & 1).astype(bool) | (not is_barred)
        _write_bits(thin_walls, nodes[is_thin], bits[is_thin], is_barred)
        _write_bits(thin_walls, beyond[is_thin], (1 << (steps[is_thin] ^ 2)).astype(np.uint8), is_barred)
        for profile, relaxed, table in self._followers():
            if table.narrow is None and not profile.flies:
                self._refit_on(table, table.follow_edges(touched, old[relaxed]))

    def add_switch(self, data: SwitchData) -> None:
        """Put an obstacle, link or zone on the map, enabled, and give it its id."""
        if self.last_id >= MOST_IDS:
            raise ValueError(
                f"a grid can be given {MOST_IDS} obstacles, links and zones, removed ones included"
            )
        data.id = self.last_id = self.last_id + 1
        if isinstance(data, ObstacleData):
            self.obstacles[self.last_id] = data
        elif isinstance(data, ZoneData):
            self.zones[self.last_id] = data
        else:
            self.links[self.last_id] = data
            self._switch_link(data, True, relaxed=True)
        self.set_enabled(data, True)

    def find_switch(self, switch_id: int) -> SwitchData | None:
        """The obstacle, link or zone, or None once it is removed."""
        return self.obstacles.get(switch_id) or self.links.get(switch_id) or self.zones.get(switch_id)

    def set_enabled(self, data: SwitchData, enabled: bool) -> None:
        """Switch an obstacle, link or zone."""
        if enabled == data.enabled:
            return
        data.enabled = enabled
        self.edits += 1
        if isinstance(data, ZoneData):
            self.zone_sets.switch(data.id, self.geometry.nodes_at(data.cells))
            return
        if isinstance(data, ObstacleData):
            if data.key:
                self._locks.switch(data.key, data.cells, enabled)
            if self._opacity and data.opaque:
                self._opacity.refresh(data.cells, 1 if enabled else -1)
            self._refresh(data.cells, obstacles=1 if enabled else -1)
        else:
            if data.key and enabled:
                self._keyed_links[data.id] = data
            elif data.key:
                del self._keyed_links[data.id]
            self._switch_link(data, enabled, relaxed=False)
        for profile, relaxed, table in self._followers() if data.key else ():
            if not (relaxed or profile.flies):
                table.switch_lock(self._nodes_of(data), enabled, is_counted=not profile.keys)

    def remove_switch(self, switch_id: int) -> None:
        """Take an obstacle, link or zone off the map, if it is still there."""
        if area := self.obstacles.pop(switch_id, None) or self.zones.pop(switch_id, None):
            self.set_enabled(area, False)
        elif link := self.links.pop(switch_id, None):
            self.set_enabled(link, False)
            self._switch_link(link, False, relaxed=True)

    def table(self, profile: Profile, relaxed: bool) -> MoveTable:
        """The one move table of this kind, begun if nobody holds it. Each call counts as one more user."""
        profile = without_speeds(without_keys(profile) if relaxed else profile)
        table = self._tables.get((profile, relaxed))
        if table is None:
            narrow = None
            if profile.size > 1:
                self._check_size(profile)
                narrow = self.table(resized(profile, 1), relaxed)
            table = self._tables[profile, relaxed] = _LiveTable(self, profile, relaxed, narrow)
            if not (relaxed or profile.flies or profile.keys):
                for data in list[ObstacleData | LinkData]([*self.obstacles.values(), *self.links.values()]):
                    if data.key and data.enabled:
                        table.switch_lock(self._nodes_of(data), True, is_counted=True)
        table.users += 1
        return table

    def release_table(self, table: MoveTable) -> None:
        """Undo one call of `table`. After the last it follows no edits, and the next call begins another.

        How far a table is built sways the budget, so that must not hang on when this one is collected.
        """
        assert isinstance(table, _LiveTable)
        table.users -= 1
        if table.users:
            return
        self._retired.discard(table)
        if self._tables.get(table._key) is table:
            del self._tables[table._key]
        if table.narrow:
            self.release_table(table.narrow)

    def speeds(self, profile: Profile) -> Speeds:
        """Good for as long as no terrain is written."""
        if not (factors := profile.speeds):
            return EVEN_SPEEDS
        if self._terrain_by_node is None:
            self._terrain_by_node = self.geometry.as_lattice(self.terrain, 0)
        by_terrain = [1.0 if name is None else factors.get(name, 1.0) for name in self.terrain_ids]
        return Speeds(self._terrain_by_node, np.array(by_terrain))

    def built_ground(self, profile: Profile) -> Ground | None:
        """The whole map as `profile` finds it, if some table has that already."""
        table = self._tables.get((without_speeds(profile), False))
        return table.ground if table and table.is_built else None

    def window(self, profile: Profile, columns: range, rows: range) -> Ground:
        """Part of the lattice as `profile` finds it, as a map of its own with a closed border."""
        self._check_size(profile)
        plane = self.geometry.plane
        nodes = np.zeros((len(rows), len(columns)), np.int32)
        nodes[1:-1, 1:-1] = np.array(rows[1:-1])[:, None] * plane.stride + np.array(columns[1:-1])
        self._write_floor(
            profile, False, self.geometry.indices_of(nodes.ravel()), floor := np.empty(nodes.size)
        )
        edges = self.edges[False][nodes.ravel()] if len(self.edges[False]) and not profile.flies else NO_EDGES
        origin_u, origin_v = plane.origin_u - columns.start, plane.origin_v - rows.start
        plane = plane._replace(stride=len(columns), rows=len(rows), origin_u=origin_u, origin_v=origin_v)
        return Ground(plane, self.geometry.corners().ravel(), floor, edges)

    def _followers(self) -> list[tuple[Profile, bool, MoveTable]]:
        """For an edit: every table that follows this map, after its profile and whether it is relaxed."""
        self.edits += 1
        tables = [*self._tables.values(), *(self._retired or ())]
        return [(table._key[0], table._key[1], table) for table in tables]

    def _forget_unused_terrains(self) -> None:
        is_used = np.zeros(len(self.terrain_ids), bool)
        is_used[self.terrain] = True
        is_used[0] = True  # None keeps its number.
        names = itertools.compress(self.terrain_ids, is_used)
        self.terrain_ids = {name: number for number, name in enumerate(names)}
        self.terrain[:] = (is_used.cumsum(dtype=np.int32) - 1)[self.terrain]
        self._terrain_by_node = None
        self._kept_terrains = len(self.terrain_ids)

    def _check_size(self, profile: Profile) -> None:
        if profile.size > 1 and self.rule == HEXAGONS:
            raise ValueError(f"agents on hexagons must be one cell wide, not size {profile.size}")

    def _nodes_of(self, data: ObstacleData | LinkData) -> Ints:
        if isinstance(data, ObstacleData):
            return self.geometry.nodes_at(data.cells)
        return np.array([data.source, data.target], np.int32)

    def _links_for(self, profile: Profile, relaxed: bool) -> LinkSteps:
        if profile.flies:
            return NO_LINKS
        keys = profile.keys
        keyed = () if relaxed else self._keyed_links.values()
        return self._link_steps[relaxed].without([link.id for link in keyed if link.key not in keys])

    def _write_floor(self, profile: Profile, relaxed: bool, cells: Longs, floor: Floats) -> None:
        """Write what `profile` pays for each of `cells`, where -1 is off the map."""
        if profile.flies:
            floor[:] = np.where(cells < 0, math.inf, 1.0)
            return
        by_terrain = np.zeros(len(self.terrain_ids))
        for name, cost in profile.terrain.items():
            if name in self.terrain_ids:
                by_terrain[self.terrain_ids[name]] = cost
        layers = self._flattened()
        elsewhere = profile.elsewhere or 0.0
        _price(layers, cells, by_terrain, elsewhere, relaxed, floor)
        if (keys := profile.keys) and self._locks.by_key:
            places = np.flatnonzero((layers.obstacle_count[cells] > 0) & (cells >= 0))
            places = places[
                self._locks.opened_by(keys, cells[places]) == layers.obstacle_count[cells[places]]
            ]
            _price(layers, cells[places], by_terrain, elsewhere, True, unlocked := np.empty(len(places)))
            floor[places] = unlocked

    def _flattened(self) -> "_Cells":
        return _Cells(
            self.walls.ravel(), self._obstacle_count.ravel(), self.costs.ravel(), self.terrain.ravel()
        )

    def _refresh(self, cells: Longs, *, obstacles: int) -> None:
        """Put `obstacles` more on each of `cells`, or with none, follow a write to them."""
        count = self._obstacle_count.ravel()[cells]
        if obstacles:
            self._obstacle_count.ravel()[cells] = count = count + obstacles
        self.blocked.ravel()[cells] = np.logical_or(self.walls.ravel()[cells], count)
        self._reprice(cells, only_obstacles=obstacles != 0)

    def _reprice(self, cells: Longs, *, only_obstacles: bool = False) -> None:
        if not (tables := self._followers()):
            return
        nodes = self.geometry.nodes_at(cells)
        floor = np.empty(len(cells))
        for profile, relaxed, table in tables:
            if table.narrow is None and not (relaxed and only_obstacles) and not profile.flies:
                self._write_floor(profile, relaxed, cells, floor)
                self._refit_on(table, table.set_floor(nodes, floor))

    def _refit_on(self, narrow: MoveTable, changes: Changes) -> None:
        """Pass a narrow table's changes on to the tables that stand on it."""
        for _, _, wide in self._followers() if narrow.is_built and len(changes) else ():
            if wide.narrow is narrow:
                wide.refit(changes)

    def _begin_edges(self) -> None:
        self._share_edges({each: untouched_zeros(self.geometry.node_count, np.uint8) for each in self.edges})

    def _share_edges(self, edges: dict[bool, Bytes]) -> None:
        self.edges = edges
        for profile, relaxed, table in self._followers():
            if len(edges[relaxed]) and not profile.flies:
                table.take_edges(edges[relaxed])

    def _switch_link(self, link: LinkData, is_on: bool, *, relaxed: bool) -> None:
        traits = link.id, link.capacity or ANY_NUMBER, link.duration
        steps = self._link_steps[relaxed].switched(link.source, link.target, link.cost, traits, is_on)
        if relaxed or link.both_ways:
            steps = steps.switched(link.target, link.source, link.cost, traits, is_on)
        self._link_steps[relaxed] = steps
        for profile, is_relaxed, table in self._followers():
            may_take = relaxed or not link.key or link.key in profile.keys
            if is_relaxed == relaxed and may_take and not profile.flies:
                table.switch_link(self._links_for(profile, relaxed), link.source, link.target, is_on)


class _LiveTable(MoveTable):
    """A move table that knows its layers, so that its copy follows their copy."""

    def __init__(self, layers: Layers, profile: Profile, relaxed: bool, narrow: MoveTable | None) -> None:
        links = layers._links_for(profile, relaxed)
        super().__init__(layers.geometry, layers.rule, links, profile.size, narrow)
        self._layers = layers
        self._key = (profile, relaxed)
        self.users = 0
        if not profile.flies:
            self.take_edges(layers.edges[relaxed])

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self.users and self._layers._tables.setdefault(self._key, self) is not self:
            self._layers._retired.add(self)  # A restore retired one of the two.

    def _price_nodes(self, first: int, last: int) -> None:
        cells = self.geometry.indices_between(first, last)
        self._layers._write_floor(*self._key, cells, self.floor[first:last])


def _write_bits(array: Bytes, nodes: Ints, bits: Bytes, is_set: bool) -> None:
    """A node may be listed more than once."""
    if is_set:
        np.bitwise_or.at(array, nodes, bits)
    else:
        np.bitwise_and.at(array, nodes, ~bits)


class _Cells(NamedTuple):
    walls: Bools
    obstacle_count: Ints
    costs: Floats
    terrain: Ints


@kernel
def _price(
    layers: _Cells, cells: Longs, by_terrain: Floats, elsewhere: float, relaxed: bool, floor: Floats
) -> None:
    """A price of 0 in `by_terrain` or `elsewhere` means that the profile names none."""
    has_terrain = len(by_terrain) > 1
    for i in range(len(cells)):
        cell = cells[i]
        if cell < 0 or (not relaxed and layers.obstacle_count[cell]):
            floor[i] = math.inf
        elif has_terrain and by_terrain[layers.terrain[cell]]:
            floor[i] = by_terrain[layers.terrain[cell]]
        else:
            floor[i] = math.inf if layers.walls[cell] else elsewhere if elsewhere else layers.costs[cell]
