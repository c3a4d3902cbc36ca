"""All that a grid holds, as plain data, and what that means to a profile or to an eye."""

import math
from typing import NamedTuple

import numpy as np

from navdemo._kernel import Bools, Bytes, Floats, Ints, Longs, kernel
from navdemo.grid.blockers import Blockers
from navdemo.grid.edges import NO_EDGES
from navdemo.grid.geometry import Geometry
from navdemo.grid.links import NO_LINKS, LinkSteps, steps_of
from navdemo.grid.moves import HEXAGONS
from navdemo.grid.opacity import Opacity
from navdemo.grid.platforms.scene import AIR, HAZARD, LADDER, SOLID
from navdemo.grid.profile import ANY_BODY, HAZARD_TERRAIN, LADDER_TERRAIN, Profile, body_of, with_body
from navdemo.grid.realms import Area, areas_by_cell, realms_by_node
from navdemo.grid.shapes.store import ShapeStore
from navdemo.grid.speeds import EVEN_SPEEDS, Speeds
from navdemo.grid.switch_data import LinkData, ObstacleData, SwitchData, ZoneData
from navdemo.grid.walls.ground import NO_SHAPES, Ground, Shapes
from navdemo.grid.walls.rays import Solids
from navdemo.grid.zones import ZoneSets


class Contents:
    """Arrays are indexed [y, x]. `cells` are distinct indices into them when flattened.

    Some things are kept twice once the map has shapes: with those `rounded` to whole cells, and `exact`, with
    only the cells that are filled. Until then the two are one.
    """

    def __init__(
        self, geometry: Geometry, walls: Bools, costs: Floats, rule: int, areas: tuple[Area, ...]
    ) -> None:
        self.geometry = geometry
        self.areas = areas  # Only a level has any.
        self.area_by_cell = areas_by_cell(geometry, areas)
        self.realms = realms_by_node(geometry, areas, self.area_by_cell)
        self.walls = walls
        self.costs = costs
        self.rule = HEXAGONS if geometry.plane.hexagonal else rule
        self.blocked = walls.copy()
        self.rounded = self.exact = Blockers(walls)
        self.shapes: ShapeStore | None = None
        self.terrain = np.zeros(walls.shape, np.int32)
        self.terrain_ids: dict[str | None, int] = {None: 0}
        self._terrain_by_node: Ints | None = None  # Made for the first profile with speeds.
        # By id, oldest first. No id is used twice, so one stays good through copies and saves.
        self.obstacles: dict[int, ObstacleData] = {}
        self.links: dict[int, LinkData] = {}
        self.zones: dict[int, ZoneData] = {}
        self.zone_sets = ZoneSets(geometry.node_count)
        self.last_id = 0
        self._opacities: list[Opacity] = []  # Rounded, and then exact. Made when first wanted, like the next.
        self._sight: Solids | None = None
        self._ways: dict[tuple[int, int], int] = {}  # How many links join each two nodes...
        self._exits: dict[int, int] = {}  # ...and end in each.
        self._keyed_links: dict[int, LinkData] = {}  # Those that are enabled.
        self.edges = {False: NO_EDGES, True: NO_EDGES}  # By whether for relaxed tables, which have no ledges.
        self._link_steps = {False: NO_LINKS, True: NO_LINKS}  # Likewise. With no table, an edit drops them.

    @property
    def has_opacity(self) -> bool:
        """If not, it all goes by the walls."""
        return bool(self._opacities)

    def has_shared_exits(self) -> bool:
        """Whether links lead to one cell from several."""
        return len(self._ways) > len(self._exits)

    def find_switch(self, switch_id: int) -> SwitchData | None:
        """The obstacle, link or zone, or None once it is removed."""
        return self.obstacles.get(switch_id) or self.links.get(switch_id) or self.zones.get(switch_id)

    def opacity(self) -> Opacity:
        if not self._opacities:
            self._opacities.append(self._new_opacity(is_exact=False))
        if self.shapes and len(self._opacities) == 1:
            self._opacities.append(exact := self._new_opacity(is_exact=True))
            cells = np.flatnonzero(self._opacities[0].settings)
            exact.set(cells, self._opacities[0].settings[cells])
        return self._opacities[0]

    def sight(self) -> Solids:
        """What hides things. It is live until the map gets a new array of edges or shapes."""
        if self._sight is None:
            rounded = self.opacity().by_node
            shapes = self.shapes.seen() if self.shapes else NO_SHAPES
            ground = Ground(
                self.geometry.plane, self.geometry.corners().ravel(), np.zeros(0), self.edges[True], shapes
            )._replace(realms=self.realms)
            self._sight = Solids(ground, self._opacities[-1].by_node, rounded)
        return self._sight

    def shaped_cells(self) -> Bools | bool:
        """By [y, x], those that any fragment lies in."""
        return self.geometry.as_map(self.shapes.first != 0) if self.shapes else False

    def indices_of(self, pairs: Longs) -> Longs:
        """The `cells` of n x 2 pairs, in order, which is quickest to edit.

        One off the grid raises, and those in the void are left out.
        """
        try:
            cells = np.asarray(np.ravel_multi_index((pairs[:, 1], pairs[:, 0]), self.walls.shape), np.int64)
        except ValueError:
            x, y = next(cell for cell in pairs.tolist() if not self.geometry.contains(cell))
            height, width = self.walls.shape
            raise ValueError(f"cell ({x}, {y}) is off the {width} x {height} map") from None
        if len(self.area_by_cell):
            cells = cells[self.area_by_cell[cells] >= 0]
        if len(cells) < 2:
            return cells
        cells.sort()  # With the next line, many times as fast as `np.unique`.
        return np.append(cells[:1], cells[1:][cells[1:] != cells[:-1]])

    def speeds(self, profile: Profile) -> Speeds:
        """Good for as long as no terrain is written."""
        if not (factors := profile.speeds):
            return EVEN_SPEEDS
        if self._terrain_by_node is None:
            self._terrain_by_node = self.geometry.as_lattice(self.terrain, 0)
        by_terrain = [1.0 if name is None else factors.get(name, 1.0) for name in self.terrain_ids]
        return Speeds(self._terrain_by_node, np.array(by_terrain))

    def among_shapes(self, profile: Profile) -> Profile:
        """The one whose floor has true walls."""
        return with_body(profile, ANY_BODY) if self.shapes else profile

    def walls_for(self, profile: Profile, relaxed: bool) -> tuple[Bytes, Bytes, Shapes]:
        """Its edges, those of them that are thin walls, and its shapes."""
        if profile.flies:
            return NO_EDGES, NO_EDGES, NO_SHAPES
        shapes = self.shapes.felt_by(profile) if self.shapes and body_of(profile) else NO_SHAPES
        return self.edges[relaxed], self.edges[True], shapes

    def links_for(self, profile: Profile, relaxed: bool) -> LinkSteps:
        """A flyer takes only those that lead out of its realm."""
        if profile.flies and not len(self.realms):
            return NO_LINKS
        if relaxed not in self._link_steps:
            self._link_steps[relaxed] = LinkSteps.of(
                step
                for link in self.links.values()
                if relaxed or link.enabled
                for step in steps_of(link, relaxed)
            )
        keys = profile.keys
        keyed = () if relaxed else self._keyed_links.values()
        steps = self._link_steps[relaxed].without([link.id for link in keyed if link.key not in keys])
        return self.steps_for(profile, steps)

    def steps_for(self, profile: Profile, steps: LinkSteps) -> LinkSteps:
        """Exits lie at walls and edges, where no wide footprint is centred. So it need only cover them."""
        if not len(self.realms):
            return steps
        if profile.flies:
            steps = steps.only(self.realms[steps.source] != self.realms[steps.target])
        if profile.size == 1 or profile.gravity:
            return steps
        plane = self.geometry.plane
        is_exit = (self.realms[steps.source] != self.realms[steps.target]) & (steps.traits["duration"] == 0)
        return steps.widened(is_exit, profile.size, plane.stride, plane.rows)

    def write_floor(self, profile: Profile, relaxed: bool, cells: Longs, floor: Floats) -> None:
        """Write what `profile` pays for each of `cells`, where -1 is off the map."""
        if len(self.area_by_cell):
            cells = np.where(self.area_by_cell[cells] < 0, -1, cells)
        if profile.flies:
            floor[:] = np.where(cells < 0, math.inf, 1.0)
            return
        by_terrain = np.zeros(len(self.terrain_ids))
        for name, cost in profile.terrain.items():
            if name in self.terrain_ids:
                by_terrain[self.terrain_ids[name]] = cost
        blockers = self._blockers_for(profile)
        layers = _Cells(blockers.walls.ravel(), blockers.obstacles, self.costs.ravel(), self.terrain.ravel())
        elsewhere = profile.elsewhere or 0.0
        _price(layers, cells, by_terrain, elsewhere, relaxed, floor)
        if blockers.locked and (keys := profile.keys):
            places = blockers.opened_by(keys, cells)
            _price(layers, cells[places], by_terrain, elsewhere, True, unlocked := np.empty(len(places)))
            floor[places] = unlocked

    def kinds_for(self, profile: Profile, cells: Longs, floor: Floats) -> Bytes:
        """What each of `cells` is to a profile with gravity, which pays `floor` for it."""
        blockers = self._blockers_for(profile)
        by_terrain = np.full(len(self.terrain_ids), AIR, np.uint8)
        for name, kind in (LADDER_TERRAIN, LADDER), (HAZARD_TERRAIN, HAZARD):
            if name in self.terrain_ids:
                by_terrain[self.terrain_ids[name]] = kind
        kinds = by_terrain[self.terrain.ravel()[cells]]
        if HAZARD_TERRAIN in profile.terrain:
            kinds[(kinds == HAZARD) & (floor < math.inf)] = AIR
        is_wall = (blockers.walls.ravel()[cells] & (kinds != HAZARD)) | (blockers.obstacles[cells] > 0)
        return np.where(floor < math.inf, kinds, np.where(is_wall, SOLID, HAZARD)).astype(np.uint8)

    def window(self, profile: Profile, columns: range, rows: range) -> Ground:
        """Part of the lattice as `profile` finds it, as a map of its own with a closed border."""
        self.check_profile(profile)
        profile = self.among_shapes(profile)
        plane = self.geometry.plane
        lattice = np.zeros((len(rows), len(columns)), np.int32)
        whole = np.array(rows)[:, None] * plane.stride + np.array(columns)
        lattice[1:-1, 1:-1] = whole[1:-1, 1:-1]
        nodes = lattice.ravel()
        self.write_floor(profile, False, self.geometry.indices_of(nodes), floor := np.empty(nodes.size))
        edges, _, shapes = self.walls_for(profile, False)
        edges = edges[nodes] if len(edges) else edges
        shapes = shapes._replace(first=shapes.first[nodes]) if len(shapes.first) else shapes
        origin_u, origin_v = plane.origin_u - columns.start, plane.origin_v - rows.start
        plane = plane._replace(stride=len(columns), rows=len(rows), origin_u=origin_u, origin_v=origin_v)
        realms = self.realms[whole.ravel()] if len(self.realms) else self.realms
        return Ground(plane, self.geometry.corners().ravel(), floor, edges, shapes, realms=realms)

    def check_profile(self, profile: Profile) -> None:
        if profile.size > 1 and self.rule == HEXAGONS:
            raise ValueError(f"agents on hexagons must be one cell wide, not size {profile.size}")
        if profile.gravity and not self.geometry.is_upright:
            raise ValueError(
                "a profile with gravity needs an orthogonal map, and this one is seen from above"
            )

    def _blockers_for(self, profile: Profile) -> Blockers:
        return self.exact if self.shapes and body_of(profile) else self.rounded

    def _new_opacity(self, *, is_exact: bool) -> Opacity:
        opacity = Opacity(self.geometry, (self.exact if is_exact else self.rounded).walls)
        for data in self.obstacles.values():
            if data.enabled and data.opaque:
                opacity.refresh(data.placement.filled if is_exact else data.cells, 1)
        for zone in self.zones.values():
            if zone.enabled and zone.opaque:
                opacity.refresh(zone.cells, 1)
        return opacity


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
