"""One open level: its crowd, its pictures, and the changes that the user has made to it."""

import math
from collections.abc import Callable

import esper
import numpy as np

from navdemo import Agent, Level
from navdemo._checks import Cell, Point
from navdemo._kernel import Floats
from navdemo.app.mode import Mode
from navdemo.app.scenery import scenery_layers
from navdemo.app.simulation import SavedGame, Simulation
from navdemo.crowd.planning.tuning import MOST_DELAY
from navdemo.ecs.crowd import delay_map_of
from navdemo.grid.access import geometry_of, walls_of
from navdemo.render import CrowdRenderer, LevelRenderer, Overlays, RenderProcessor
from navdemo.render.level import draw_with_crowd
from navdemo.render.marks import CellColors, Lines
from navdemo.tiled.level import is_side_view

OVERLAYS: dict[str, Callable[["Scene"], None]] = {
    "blocked cells": lambda scene: scene.overlays.draw_blocked(),
    "costs": lambda scene: scene.overlays.draw_costs(),
    "regions": lambda scene: scene.overlays.draw_regions(),
    "shared fields": lambda scene: scene.overlays.draw_fields(),
    "routes": lambda scene: scene.overlays.draw_routes(),
    "congestion": lambda scene: scene.draw_congestion(),
    "jumps": lambda scene: scene.draw_jumps(),
}
_OVER_SCENERY = {"blocked cells", "congestion", "jumps"}  # On the ground, what they mark would hide them.

_BUILT = (62, 66, 88, 255)
_CLEARED = (206, 186, 142, 235)
_CLOSED_DOOR = (150, 70, 20, 130)
_GAP = *_CLEARED[:3], 90  # Over everything, since a cleared hedge is still drawn, and hides the ground.
_RING = np.array([(math.cos(angle), math.sin(angle)) for angle in np.linspace(0, math.tau, 25)])
_RING_EDGE = 15, 15, 25, 200
# From the least delay to the most.
_JAM = (255, 30, 60)
_JAM_OPACITY = (90, 230)


class Scene:
    """Fills the current esper world, until `close`."""

    def __init__(self, level: Level, npc_count: int | None, seed: int) -> None:
        self.level = level
        self.grid = level.grid
        self.tile = geometry_of(level.grid).tile
        self.simulation = Simulation(level, npc_count, seed)
        self._scenery = LevelRenderer(level, among=scenery_layers(level))
        self.saved: SavedGame | None = None
        self._lines = Lines()
        self.search_cells = CellColors(geometry_of(self.grid))
        self.edits = 0
        self._walls_as_loaded = walls_of(self.grid).copy()
        self._changes = CellColors(geometry_of(self.grid))
        self._gaps = CellColors(geometry_of(self.grid))
        self._jams = CellColors(geometry_of(self.grid))
        self._paint_changes()
        self._show_crowd()

    def quick_save(self) -> None:
        self.saved = self.simulation.save()

    def quick_load(self) -> None:
        if self.saved:
            self._drop_crowd_pictures()
            self.simulation.load(self.saved)
            self._paint_changes()
            self._show_crowd()

    def switch_avoidance(self) -> None:
        if is_side_view(self.level):
            return
        self._drop_crowd_pictures()
        self.simulation.switch_avoidance()
        self._show_crowd()

    def cell_at(self, point: Point) -> Cell | None:
        cell = self.grid.cell_at(point)
        return cell if geometry_of(self.grid).contains(cell) else None

    def is_wall(self, point: Point) -> bool:
        cell = self.cell_at(point)
        return cell is not None and bool(walls_of(self.grid)[cell[::-1]])

    def set_walls(self, start: Point, end: Point, *, build: bool) -> None:
        """Build or clear walls on every cell along a line."""
        samples = np.linspace(start, end, 2 + int(4 * math.dist(start, end) / self.tile))
        cells = [cell for point in samples if (cell := self.cell_at(point))]
        (self.grid.block if build else self.grid.unblock)(cells)
        self._paint_changes()

    def toggle_doors(self) -> None:
        """Close all the doors, or open them all if any is closed."""
        close = not any(door.enabled for door in self.level.doors.values())
        for door in self.level.doors.values():
            door.enabled = close
        self._paint_changes()

    def draw(self, mode: Mode, overlays: set[str]) -> None:
        def draw_on_ground() -> None:
            self._changes.draw()
            self._draw_overlays(overlays - _OVER_SCENERY)

        if mode.shows_crowd:
            draw_with_crowd(self._scenery, self.people, draw_on_ground)
        else:
            self._scenery.draw()
            draw_on_ground()
        self._gaps.draw()
        self._draw_overlays(overlays & _OVER_SCENERY)
        mode.draw_on_top()

    def draw_jumps(self) -> None:
        for _, agent in esper.get_component(Agent)[:1]:
            self.overlays.draw_jumps(agent)

    def draw_congestion(self) -> None:
        delays = delay_map_of(self.simulation.crowd)
        colors = np.zeros((*delays.shape, 4), np.uint8)
        is_marked = delays > 0
        colors[is_marked] = *_JAM, 0
        colors[is_marked, 3] = np.interp(delays[is_marked], (0, MOST_DELAY), _JAM_OPACITY)
        self._jams.paint(colors)
        self._jams.draw()

    def draw_marked(self, lines: list[Floats], color: tuple[int, int, int]) -> None:
        """Lines that stand out on any ground."""
        self._lines.draw(lines, _RING_EDGE, width=5)
        self._lines.draw(lines, (*color, 255), width=3)

    def ring(self, centre: Point, radius: float) -> Floats:
        """A circle, with its radius in tiles, for `draw_marked`."""
        return np.asarray(_RING * radius * self.tile + centre)

    def close(self) -> None:
        self._drop_crowd_pictures()
        self.simulation.close()
        for picture in self._scenery, self._lines, self.search_cells, self._changes, self._gaps, self._jams:
            picture.delete()

    def _show_crowd(self) -> None:
        self.people = CrowdRenderer(self.simulation.crowd)
        self.overlays: Overlays = Overlays(self.simulation.navigation)
        processor = RenderProcessor(self.people)
        self.simulation.time_processor(processor)
        esper.add_processor(processor)

    def _drop_crowd_pictures(self) -> None:
        esper.remove_processor(RenderProcessor)
        self.people.delete()
        self.overlays.delete()

    def _draw_overlays(self, names: set[str]) -> None:
        for name, draw in OVERLAYS.items():
            if name in names:
                draw(self)

    def _paint_changes(self) -> None:
        walls = walls_of(self.grid)
        colors = np.zeros((*walls.shape, 4), np.uint8)
        is_cleared = self._walls_as_loaded & ~walls
        colors[is_cleared] = _GAP
        self._gaps.paint(colors)
        colors[is_cleared] = _CLEARED
        colors[walls & ~self._walls_as_loaded] = _BUILT
        colors[self.grid.blocked & ~walls] = _CLOSED_DOOR
        self._changes.paint(colors)
        self.edits += 1
