"""What the navigation system knows, drawn over the level."""

import itertools
import math
from collections.abc import Callable, Iterable

import esper
import numpy as np

from navdemo import Agent, Grid, NavigationSystem
from navdemo._kernel import Bytes, Floats
from navdemo.ecs.agent import handle_of
from navdemo.ecs.components import kinds_of
from navdemo.ecs.senses import checked_cone
from navdemo.grid.access import geometry_of, move_table_of, zone_sets_of
from navdemo.grid.grid import layers_of
from navdemo.grid.platforms.arcs import arcs_of
from navdemo.grid.platforms.table import PlatformTable
from navdemo.grid.strokes import (
    LOCKED,
    Strokes,
    edge_strokes,
    filled_cells,
    link_strokes,
    locked_cells,
    shape_strokes,
    zone_strokes,
)
from navdemo.navigation.system import flow_field_maps_of, region_map_of
from navdemo.render.cones import outline_of_view
from navdemo.render.marks import CellColors, Lines

_BLOCKED = 235, 50, 60, 150
_ROUNDED = 235, 50, 60, 50
_CHEAP = (60, 170, 255)
_DEAR = (255, 110, 0)
_ROUTE = (255, 245, 170, 235)
_ROUTE_EDGE = (20, 20, 30, 130)
_JUMP = (30, 40, 120, 150)
_CONE = (255, 225, 90, 220)
_HUES = np.array(
    [
        (70, 140, 255),
        (255, 90, 160),
        (255, 200, 40),
        (40, 220, 190),
        (170, 100, 255),
        (255, 120, 50),
        (150, 230, 60),
    ],
    np.uint8,
)
_DEFAULT_ROUTES = 100  # More hide the level, and each is fetched in Python.
_CONTOUR_COST = 6.0  # From one ring of a field to the next.
_DRAWS_PER_FIELD_REFRESH = 30  # Fields grow without any edit, and copying them takes milliseconds.


class Overlays:
    """Debug views for a game's own window, in world coordinates. They follow edits by themselves."""

    def __init__(self, navigation: NavigationSystem) -> None:
        if not isinstance(navigation, NavigationSystem):
            raise TypeError(f"navigation must be a NavigationSystem, not {navigation!r}")
        self._navigation = navigation
        self._grid = navigation.grid
        self._table = move_table_of(self._grid)
        self._layers: dict[str, tuple[int, CellColors]] = {}
        self._lines = Lines()
        self._strokes: dict[Callable[[Grid], list[Strokes]], tuple[int, list[Strokes]]] = {}
        self._arcs: tuple[PlatformTable | None, int, list[Floats]] = None, 0, []
        self._field_draws = itertools.count()

    def draw_blocked(self) -> None:
        """Walls, shapes and enabled obstacles in red, those with a key in gold, and ledges in orange.

        A cell that shapes block only to whole-tile searches is faint.
        """
        edits = layers_of(self._grid).edits
        self._draw_cells(self._blocked_colors, edits)
        self._draw_strokes(edge_strokes, edits)
        self._draw_strokes(shape_strokes, edits)

    def draw_costs(self) -> None:
        """Free cells that cost more than 1 in orange, and less in blue; the further from 1, the stronger."""
        self._draw_cells(self._cost_colors, self._table.version)

    def draw_regions(self) -> None:
        """Each connected part of the map, in its own colour, with links as arrows and zones in outline."""
        self._draw_cells(self._region_colors, self._table.version)
        self._draw_strokes(zone_strokes, zone_sets_of(self._grid).version)
        self._draw_strokes(link_strokes, self._table.version)

    def draw_fields(self) -> None:
        """Rings of equal cost around each goal that has a shared field. A cell shows its nearest goal."""
        self._draw_cells(self._field_colors, next(self._field_draws) // _DRAWS_PER_FIELD_REFRESH)

    def draw_routes(self, agents: Iterable[Agent] | None = None) -> None:
        """The waypoints left to each of `agents`, or to the first hundred in the current esper world."""
        wholes = (np.vstack([each.position, each.waypoints]) for each in _or_first(agents))
        routes = [part for whole in wholes for part in self._by_realm(whole) if len(part) > 1]
        self._lines.draw(routes, _ROUTE_EDGE, width=4)
        self._lines.draw(routes, _ROUTE, width=2)

    def _by_realm(self, route: Floats) -> list[Floats]:
        """A line through an exit would cross whatever lies between its two maps."""
        geometry, realms = geometry_of(self._grid), layers_of(self._grid).realms
        if not len(realms):
            return [route]
        nodes = [geometry.node_of(geometry.cell_at(point)) for point in route.tolist()]
        return np.split(route, np.flatnonzero(np.diff(realms[nodes])) + 1)

    def draw_jumps(self, agent: Agent) -> None:
        """The jumps and falls that are open to one with gravity, as the arcs of its feet. Or nothing."""
        handle = handle_of(agent)
        table = handle.state.group_at(handle.read("group")).table if handle.state else None
        if isinstance(table, PlatformTable) and table.is_built:
            if self._arcs[:2] != (table, table.version):
                self._arcs = table, table.version, list(arcs_of(table))
            self._lines.draw(self._arcs[2], _JUMP, width=1)

    def draw_cones(
        self, agents: Iterable[Agent] | None = None, *, distance: float, angle: float = math.tau
    ) -> None:
        """The outline of all that each `sees` with that `distance` and `angle`. `agents` is as for routes."""
        cone = checked_cone(distance, angle)
        outlines = [outline_of_view(self._grid, each, cone) for each in _or_first(agents) if each.cell]
        self._lines.draw(outlines, _ROUTE_EDGE, width=3)
        self._lines.draw(outlines, _CONE, width=1.5)

    def delete(self) -> None:
        """Free its graphics memory now."""
        self._lines.delete()
        for _, layer in self._layers.values():
            layer.delete()
        self._layers.clear()

    def _draw_cells(self, colors: Callable[[], Bytes], version: int) -> None:
        name = colors.__name__  # The bound method would be a cycle, and keep a dropped renderer's textures.
        painted_version, layer = self._layers.get(name) or (None, CellColors(geometry_of(self._grid)))
        if painted_version != version:
            layer.paint(colors())
            self._layers[name] = version, layer
        layer.draw()

    def _draw_strokes(self, strokes_of: Callable[[Grid], list[Strokes]], version: int) -> None:
        if strokes_of not in self._strokes or self._strokes[strokes_of][0] != version:
            self._strokes[strokes_of] = version, strokes_of(self._grid)
        for segments, color in self._strokes[strokes_of][1]:
            self._lines.draw_segments(segments, _ROUTE_EDGE, width=4)
            self._lines.draw_segments(segments, (*color, 255), width=2)

    def _blocked_colors(self) -> Bytes:
        colors = np.where(self._grid.blocked[..., None], _ROUNDED, 0).astype(np.uint8)
        colors[filled_cells(self._grid)] = _BLOCKED
        colors[locked_cells(self._grid)] = *LOCKED, 200
        return colors

    def _cost_colors(self) -> Bytes:
        doublings = np.where(self._grid.blocked, 0, np.log2(self._grid.costs))
        opacity = np.where(doublings == 0, 0, np.interp(np.abs(doublings), (0, 3), (70, 220)))
        return np.dstack([np.where(doublings[..., None] > 0, _DEAR, _CHEAP), opacity]).astype(np.uint8)

    def _region_colors(self) -> Bytes:
        regions = region_map_of(self._navigation)
        ranks = np.unique(regions, return_inverse=True)[1]
        return np.dstack([_HUES[ranks % len(_HUES)], np.where(regions < 0, 0, 140)]).astype(np.uint8)

    def _field_colors(self) -> Bytes:
        nearest = np.full(self._grid.blocked.shape, np.inf)
        owner = np.zeros(nearest.shape, int)
        for number, field in enumerate(flow_field_maps_of(self._navigation)):
            owner[field < nearest] = number
            np.minimum(nearest, field, out=nearest)
        is_reached = np.isfinite(nearest)
        into_ring = np.where(is_reached, nearest, 0) / _CONTOUR_COST % 1
        return np.dstack([_HUES[owner % len(_HUES)], is_reached * (200 - 130 * into_ring)]).astype(np.uint8)


def _or_first(agents: Iterable[Agent] | None) -> Iterable[Agent]:
    everyone = (agent for kind in kinds_of(Agent) for _, agent in esper.get_component(kind))
    return itertools.islice(everyone, _DEFAULT_ROUTES) if agents is None else agents
