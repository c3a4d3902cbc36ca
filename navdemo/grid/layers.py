"""Edits of a grid's contents, and passing them on to the move tables."""

import copy
import functools
import itertools
import weakref
from typing import Any

import numpy as np

from navdemo._archive import Archive
from navdemo._kernel import Bools, Bytes, Floats, Ints, Longs, Table
from navdemo.grid.blueprint import Blueprint
from navdemo.grid.contents import Contents
from navdemo.grid.geometry import Geometry
from navdemo.grid.links import LinkSteps, steps_of
from navdemo.grid.opacity import CLEAR
from navdemo.grid.pages import untouched_zeros
from navdemo.grid.profile import body_of
from navdemo.grid.realms import Area, are_nodes_apart
from navdemo.grid.shapes.outlines import Outline
from navdemo.grid.shapes.rounding import UNPLACED, Placement, placement_of
from navdemo.grid.shapes.store import LEVEL, ShapeStore, check_room
from navdemo.grid.switch_data import MOST_IDS, LinkData, ObstacleData, SwitchData, ZoneData
from navdemo.grid.tables import LiveTable, Tables, nodes_under
from navdemo.grid.walls.ground import Fragment

_SPARE_TERRAINS = 256  # Names that may gather before the whole map is read to find those in use.
_NO_NODES = np.zeros(0, np.int32)


class Layers(Contents):
    def __init__(
        self, geometry: Geometry, walls: Bools, costs: Floats, rule: int, areas: tuple[Area, ...] = ()
    ) -> None:
        super().__init__(geometry, walls, costs, rule, areas)
        self.as_loaded: Blueprint | None = None  # Of a level, so that a save can tell what the game changed.
        self._kept_terrains = 0  # How many were left when those on no cell were last forgotten.
        self.edits = 0  # It differs whenever a table or a zone may, so that readers can skip looking.
        self.tables = Tables(self)
        self.__setstate__({})

    def __getstate__(self) -> dict[str, Any]:
        """Handles belong to those who hold them."""
        return {name: value for name, value in vars(self).items() if name != "handles"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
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
        self.write_edges(*Blueprint.of(self).barred_sides(), False)

    def write_cells(self, blueprint: Blueprint) -> None:
        """All but its switches, on a map that is clear."""
        cells = np.flatnonzero(blueprint.differences(Blueprint.of(self)))
        self.walls.ravel()[cells] = blueprint.walls[cells]
        self.costs.ravel()[cells] = blueprint.costs[cells]
        if len(self.terrain_ids) > 1 or blueprint.terrain_names:
            self.terrain.ravel()[:] = blueprint.terrain
        self.terrain_ids = {name: number for number, name in enumerate([None, *blueprint.terrain_names])}
        self._terrain_by_node = None
        shaped = np.flatnonzero(self.shapes.first).astype(np.int32) if self.shapes else _NO_NODES
        cells = np.union1d(cells, self.geometry.indices_of(shaped)) if len(shaped) else cells
        self.shapes = None
        self.exact = self.rounded
        del self._opacities[1:]
        self._share_walls()
        self._refresh(cells)
        self.write_opacity(cells, blueprint.opacity[cells])
        self._follow_shapes(shaped, _NO_NODES)
        self.write_edges(*blueprint.barred_sides(), True)
        if blueprint.fragments is not None:
            self.write_shapes(blueprint.filled.reshape(self.walls.shape), blueprint.fragments)

    def write_shapes(self, filled: Bools, fragments: Table[Fragment]) -> None:
        """Give a map that has no shapes those of its level, which its walls are a rounding of."""
        shapes = self._begin_shapes()
        shapes.add(fragments)
        self._share_walls()
        cells = np.flatnonzero(self.walls != filled)
        self.exact.walls[:] = filled
        for opacity in self._opacities:
            opacity.refresh(cells)
        self._reprice(cells)
        self._label_shapes(self.geometry.indices_of(nodes := shapes.nodes_of(fragments)))
        self._follow_shapes(_NO_NODES, nodes)

    def take_readers_of(self, twin: "Layers") -> None:
        """Have the tables and zones of a map with the same content follow this one, in place of its own."""
        self.tables.take_over(twin.tables)
        self.zone_sets = twin.zone_sets
        self.edges = twin.edges
        self.shapes = twin.shapes
        self._share_walls()

    def write_costs(self, costs: Floats) -> None:
        cells = (costs != self.costs).ravel().nonzero()[0]
        self.costs[:] = costs
        self._reprice(cells)

    def write_cost(self, cells: Longs, cost: float) -> None:
        self.costs.ravel()[cells] = cost
        self._reprice(cells)

    def write_walls(self, cells: Longs, is_wall: bool) -> None:
        """Either way, the level's shapes there are gone."""
        self.walls.ravel()[cells] = is_wall
        if self.shapes:
            self.exact.walls.ravel()[cells] = is_wall
            nodes = self.geometry.nodes_at(cells)
            shaped = self.shapes.nodes_of(self.shapes.fragments[self.shapes.of_level(nodes)])
            self.shapes.remove(shaped, LEVEL)
            self._follow_shapes(shaped, _NO_NODES)
        for opacity in self._opacities:
            opacity.refresh(cells)
        self._refresh(cells)

    def write_terrain(self, cells: Longs, name: str | None) -> None:
        if len(self.terrain_ids) > 2 * self._kept_terrains + _SPARE_TERRAINS:
            self._forget_unused_terrains()
        number = self.terrain_ids.setdefault(name, len(self.terrain_ids))
        if self._terrain_by_node is not None:
            self._terrain_by_node[self.geometry.nodes_at(cells)] = number
        self.terrain.ravel()[cells] = number
        self._reprice(cells)
        self._label_shapes(cells)

    def write_opacity(self, cells: Longs, settings: Bytes | int) -> None:
        self.opacity()
        for opacity in self._opacities:
            opacity.set(cells, settings)
        self._label_shapes(cells)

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
        for table in self._followers():
            if table.is_floor:
                self.tables.refit_on(table, table.follow_edges(touched, old[table.is_relaxed]))

    def add_switch(self, data: SwitchData) -> None:
        """Put an obstacle, link or zone on the map, enabled, and give it its id."""
        if self.last_id >= MOST_IDS:
            raise ValueError(
                f"a grid can be given {MOST_IDS} obstacles, links and zones, removed ones included"
            )
        if isinstance(data, ObstacleData) and data.outlines:
            self._begin_shapes()
        data.id = self.last_id = self.last_id + 1
        if isinstance(data, ObstacleData):
            self.obstacles[self.last_id] = data
        elif isinstance(data, ZoneData):
            self.zones[self.last_id] = data
        else:
            self.links[self.last_id] = data
            self._switch_link(data, True, relaxed=True)
        self.set_enabled(data, True)

    def set_enabled(self, data: SwitchData, enabled: bool) -> None:
        """Switch an obstacle, link or zone."""
        if enabled == data.enabled:
            return
        self.edits += 1
        data.enabled = enabled
        if isinstance(data, ZoneData):
            self.zone_sets.switch(data.id, self.geometry.nodes_at(data.cells))
            for opacity in self._opacities * data.opaque:
                opacity.veil(data.cells, enabled)
        elif isinstance(data, ObstacleData):
            self._replace(data, *((UNPLACED, data.placement) if enabled else (data.placement, UNPLACED)))
        else:
            if data.key and enabled:
                self._keyed_links[data.id] = data
            elif data.key:
                del self._keyed_links[data.id]
            self._switch_link(data, enabled, relaxed=False)
            if data.key:
                self._switch_lock(nodes_under(self.geometry, data), enabled)

    def checked_placement(self, outlines: tuple[Outline, ...], owner: int) -> Placement:
        """For an obstacle's shape, in place of any that it has."""
        placement = placement_of(self.geometry, outlines)
        check_room(self.geometry, placement.fragments, self.shapes, owner)
        return placement

    def move_obstacle(self, data: ObstacleData, outlines: tuple[Outline, ...]) -> None:
        placement = self.checked_placement(outlines, data.id)
        if data.enabled:
            self._replace(data, data.placement, placement)
        data.outlines = outlines
        data.placement = placement

    def remove_switch(self, switch_id: int) -> None:
        """Take an obstacle, link or zone off the map, if it is still there."""
        if area := self.obstacles.pop(switch_id, None) or self.zones.pop(switch_id, None):
            self.set_enabled(area, False)
        elif link := self.links.pop(switch_id, None):
            self.set_enabled(link, False)
            self._switch_link(link, False, relaxed=True)

    def _followers(self) -> list[LiveTable]:
        """For an edit."""
        self.edits += 1
        return self.tables.listed()

    def _forget_unused_terrains(self) -> None:
        is_used = np.zeros(len(self.terrain_ids), bool)
        is_used[self.terrain] = True
        is_used[0] = True  # None keeps its number.
        names = itertools.compress(self.terrain_ids, is_used)
        self.terrain_ids = {name: number for number, name in enumerate(names)}
        self.terrain[:] = (is_used.cumsum(dtype=np.int32) - 1)[self.terrain]
        self._terrain_by_node = None
        self._kept_terrains = len(self.terrain_ids)

    def _replace(self, data: ObstacleData, old: Placement, new: Placement) -> None:
        """Take an obstacle from one place, and put it in another."""
        if len(old.fragments) or len(new.fragments):
            self._replace_fragments(data, old.fragments, new.fragments)
        if len(old.rounded) == len(new.rounded) and all(map(np.array_equal, old[1:], new[1:])):
            return
        switched = [(each, each is new) for each in (old, new) if len(each.rounded)]
        for placement, is_on in switched:
            self.rounded.switch(placement.rounded, data.key, is_on)
            if self.shapes:
                self.exact.switch(placement.filled, data.key, is_on)
            for opacity, cells in zip(
                self._opacities * data.opaque, (placement.rounded, placement.filled), strict=False
            ):
                opacity.refresh(cells, 1 if is_on else -1)
        self._refresh(
            functools.reduce(np.union1d, (each.rounded for each, _ in switched)), only_obstacles=True
        )
        for placement, is_on in switched if data.key else ():
            self._switch_lock(self.geometry.nodes_at(placement.rounded), is_on)

    def _replace_fragments(self, data: ObstacleData, old: Table[Fragment], new: Table[Fragment]) -> None:
        shapes = self._begin_shapes()
        new["owner"] = data.id
        new["label"] = shapes.label_of("key", data.key)
        new["is_opaque"] = data.opaque
        shapes.remove(left := shapes.nodes_of(old), data.id)
        if shapes.add(new):
            self._share_walls()
        self._follow_shapes(left, shapes.nodes_of(new))

    def _label_shapes(self, cells: Longs) -> None:
        """The level's go by the terrain and the opacity of their homes. These cells' have changed."""
        if not (shapes := self.shapes):
            return
        geometry = self.geometry
        near = np.unique(geometry.nodes_at(cells)[:, None] + np.append(geometry.step_offsets(), np.int32(0)))
        fragments = shapes.fragments
        indices = shapes.of_level(near)
        nodes = shapes.nodes_of(fragments[indices])
        own, homes = geometry.indices_of(nodes), geometry.indices_of(nodes + fragments["home"][indices])
        is_clear = self.opacity().settings[np.stack([own, homes])] == CLEAR
        fragments["is_opaque"][indices] = ~is_clear.any(axis=0)
        labels = np.array([shapes.label_of("terrain", name) for name in self.terrain_ids], np.int32)
        labels = labels[self.terrain.ravel()[homes]]
        changed = nodes[labels != fragments["label"][indices]]
        fragments["label"][indices] = labels
        self._follow_shapes(changed, changed)

    def _follow_shapes(self, opened: Ints, closed: Ints) -> None:
        for table in self._followers():
            if table.is_floor and body_of(table.profile) and not table.is_relaxed:
                self.tables.refit_on(table, table.follow_shapes(opened, closed))

    def _refresh(self, cells: Longs, *, only_obstacles: bool = False) -> None:
        """Follow a write to the walls or the obstacles of some cells."""
        self.blocked.ravel()[cells] = np.logical_or(self.walls.ravel()[cells], self.rounded.obstacles[cells])
        self._reprice(cells, only_obstacles=only_obstacles)

    def _reprice(self, cells: Longs, *, only_obstacles: bool = False) -> None:
        if not (tables := self._followers()):
            return
        nodes = self.geometry.nodes_at(cells)
        floor = np.empty(len(cells))
        for table in tables:
            if table.is_floor and not (table.is_relaxed and only_obstacles):
                self.write_floor(table.profile, table.is_relaxed, cells, floor)
                self.tables.refit_on(table, table.set_floor(nodes, floor))

    def _begin_edges(self) -> None:
        self.edges = {each: untouched_zeros(self.geometry.node_count, np.uint8) for each in self.edges}
        self._share_walls()

    def _begin_shapes(self) -> ShapeStore:
        if self.shapes is None:
            self.shapes = ShapeStore(self.geometry)
            self.exact = copy.deepcopy(self.rounded)
            if self._opacities:
                self.opacity()
            self._share_walls()
        return self.shapes

    def _share_walls(self) -> None:
        """For when an array of edges or shapes has been replaced."""
        self._sight = None
        for table in self._followers():
            table.take_walls(*self.walls_for(table.profile, table.is_relaxed))

    def _switch_lock(self, nodes: Ints, is_on: bool) -> None:
        for table in self._followers():
            if table.follows_locks:
                table.switch_lock(nodes, is_on, is_counted=not table.profile.keys)

    def _switch_link(self, link: LinkData, is_on: bool, *, relaxed: bool) -> None:
        for step in steps_of(link, False) if relaxed else ():
            _count(self._ways, (step.source, step.target), is_on)
            _count(self._exits, step.target, is_on)
        if not (tables := self._followers()):  # A world's thousands are sorted once, when first wanted.
            self._link_steps.pop(relaxed, None)
            return
        if relaxed in self._link_steps:
            for step in steps_of(link, relaxed):
                self._link_steps[relaxed] = self._link_steps[relaxed].switched(step, is_on)
        leaves_realm = are_nodes_apart(self.realms, link.sources[0], link.target)
        onward = LinkSteps.of(steps_of(link, False)[: len(link.sources)])
        for table in tables:
            may_take = relaxed or not link.key or link.key in table.profile.keys
            if table.is_relaxed == relaxed and may_take and (leaves_realm or not table.profile.flies):
                links = self.links_for(table.profile, relaxed)
                table.switch_link(links, self.steps_for(table.profile, onward), is_on)


def _count(counts: dict[Any, int], key: Any, is_added: bool) -> None:
    """No key is left with a count of 0."""
    if count := counts.pop(key, 0) + (1 if is_added else -1):
        counts[key] = count


def _write_bits(array: Bytes, nodes: Ints, bits: Bytes, is_set: bool) -> None:
    """A node may be listed more than once."""
    if is_set:
        np.bitwise_or.at(array, nodes, bits)
    else:
        np.bitwise_and.at(array, nodes, ~bits)
