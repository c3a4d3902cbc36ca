"""All that a grid holds, as plain data, and the move tables that follow it. Nothing here checks arguments."""

import dataclasses
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navdemo._kernel import Bools, Floats, Longs
from navdemo.grid.geometry import Geometry
from navdemo.grid.moves import HEXAGONS, MoveTable
from navdemo.grid.profile import Profile


@dataclasses.dataclass
class ObstacleData:
    """What an `Obstacle` is a handle on."""

    cells: Longs
    enabled: bool = False


@dataclasses.dataclass
class LinkData:
    """What a `Link` is a handle on. Its ends are nodes."""

    source: int
    target: int
    cost: float
    both_ways: bool
    enabled: bool = False


class Layers:
    """Arrays are indexed [y, x]. `cells` are distinct indices into them when flattened."""

    def __init__(self, geometry: Geometry, walls: Bools, costs: Floats, rule: int) -> None:
        self.geometry, self.walls, self.costs = geometry, walls, costs
        self.rule = HEXAGONS if geometry.plane.hexagonal else rule
        self.blocked = walls.copy()
        self.terrain = np.zeros(walls.shape, np.int32)
        self.terrain_ids: dict[str | None, int] = {None: 0}
        # By id, oldest first. No id is used twice, so one stays good through copies and saves.
        self.obstacles: dict[int, ObstacleData] = {}
        self.links: dict[int, LinkData] = {}
        self._last_id = 0
        self._obstacle_count = np.zeros(walls.shape, np.int32)
        self._tables = weakref.WeakValueDictionary[tuple[Profile, bool], "_LiveTable"]()

    def __getstate__(self) -> dict[str, Any]:
        """Tables belong to their readers, and a copied one attaches itself."""
        return {name: value for name, value in vars(self).items() if name != "_tables"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _tables=weakref.WeakValueDictionary())

    def write(self, layer: NDArray[Any], cells: Longs, value: float) -> None:
        """Set cells of `walls`, `costs` or `terrain`."""
        layer.ravel()[cells] = value
        self._refresh(cells)

    def add_switch(self, data: ObstacleData | LinkData) -> int:
        """Put an obstacle or link on the map, enabled. Returns its id."""
        self._last_id += 1
        if isinstance(data, ObstacleData):
            self.obstacles[self._last_id] = data
        else:
            self.links[self._last_id] = data
        self.set_enabled(data, True)
        return self._last_id

    def find_switch(self, switch_id: int) -> ObstacleData | LinkData | None:
        """The obstacle or link, or None once it is removed."""
        return self.obstacles.get(switch_id) or self.links.get(switch_id)

    def set_enabled(self, data: ObstacleData | LinkData, enabled: bool) -> None:
        """Switch an obstacle or link."""
        if enabled == data.enabled:
            return
        data.enabled = enabled
        if isinstance(data, ObstacleData):
            self._obstacle_count.ravel()[data.cells] += 1 if enabled else -1
            self._refresh(data.cells)
        else:
            self._refresh_links()

    def remove_switch(self, switch_id: int) -> None:
        """Take an obstacle or link off the map, if it is still there."""
        if obstacle := self.obstacles.pop(switch_id, None):
            self.set_enabled(obstacle, False)
        elif self.links.pop(switch_id, None):
            self._refresh_links()

    def table(self, profile: Profile, relaxed: bool) -> MoveTable:
        """The one move table of this kind, made if nobody holds it."""
        table = self._tables.get((profile, relaxed))
        if table is None:
            if profile.size > 1 and self.rule == HEXAGONS:
                raise ValueError(f"agents on hexagons must be one cell wide, not size {profile.size}")
            floor = self._floor(profile, relaxed, slice(None)).reshape(self.walls.shape)
            table = _LiveTable(self, profile, relaxed, self.geometry.as_lattice(floor, np.inf))
            table.set_links(self._link_steps(relaxed))
            self._tables[profile, relaxed] = table
        return table

    def _floor(self, profile: Profile, relaxed: bool, cells: Longs | slice) -> Floats:
        free_cost = self.costs.ravel()[cells] if profile.elsewhere is None else profile.elsewhere
        floor = np.where(self.walls.ravel()[cells], np.inf, free_cost)
        for name, cost in profile.terrain.items():
            floor[self.terrain.ravel()[cells] == self.terrain_ids.get(name, -1)] = cost
        if not relaxed:
            floor[self._obstacle_count.ravel()[cells] > 0] = np.inf
        return floor

    def _link_steps(self, relaxed: bool) -> list[tuple[int, int, float]]:
        links = [link for link in self.links.values() if relaxed or link.enabled]
        forward = [(link.source, link.target, link.cost) for link in links]
        return forward + [
            (link.target, link.source, link.cost) for link in links if relaxed or link.both_ways
        ]

    def _refresh(self, cells: Longs) -> None:
        self.blocked.ravel()[cells] = self.walls.ravel()[cells] | (self._obstacle_count.ravel()[cells] > 0)
        if self._tables:
            y, x = np.divmod(cells, self.geometry.width)
            u, v = self.geometry.lattice_of(x, y)
            nodes = (v * self.geometry.plane.stride + u).astype(np.int32)
            for (profile, relaxed), table in list(self._tables.items()):
                table.set_floor(nodes, self._floor(profile, relaxed, cells))

    def _refresh_links(self) -> None:
        for (_, relaxed), table in list(self._tables.items()):
            table.set_links(self._link_steps(relaxed))


class _LiveTable(MoveTable):
    """A move table that knows its layers, so that its copy follows their copy."""

    def __init__(self, layers: Layers, profile: Profile, relaxed: bool, floor: Floats) -> None:
        super().__init__(layers.geometry, floor, profile.size, layers.rule)
        self._layers, self._key = layers, (profile, relaxed)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._layers._tables[self._key] = self
