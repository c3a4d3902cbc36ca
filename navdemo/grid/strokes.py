"""Lines that show a map's shapes, edges, links and zones, for the overlays and for `navdemo inspect`."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from navdemo._kernel import Bools, Floats, Ints, kernel
from navdemo._kernel.vectors import left_of, unit
from navdemo.grid.access import edges_of, geometry_of, walls_of, zone_sets_of
from navdemo.grid.edges import sides_of
from navdemo.grid.geometry import Geometry, centres_on_ground
from navdemo.grid.grid import Grid, layers_of
from navdemo.grid.profile import DEFAULT_PROFILE
from navdemo.grid.switches import Link
from navdemo.grid.walls.convex import corner_at
from navdemo.grid.walls.ground import (
    BEFORE_FRAGMENTS,
    MOST_CORNERS,
    Ground,
    convex_of,
    middle_of,
    side_of,
    wall_after,
)
from navdemo.grid.walls.sweep import in_wall

LOCKED = 235, 185, 20
_THIN_WALL = (235, 50, 60)
_LEDGE = (255, 130, 30)
_LINK = (30, 200, 220)
_ZONE = (220, 70, 230)
# Tiles.
_SEAM = 1e-4  # A side with walls this near on both hands is inside a shape.
_BARB = 0.25
_RUNG = 0.15
_RUNG_GAP = 0.3
_BOX = 0.35 * np.array([1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j, 1 + 1j])

_Points: TypeAlias = NDArray[np.complex128]  # On the ground.


class Strokes(NamedTuple):
    segments: Floats  # n x 2 x 2: the world points at the ends of each.
    color: tuple[int, int, int]


class _Sides(NamedTuple):
    start: _Points
    run: _Points


def edge_counts(grid: Grid) -> tuple[int, int]:
    """How many thin walls and how many ledges there are."""
    thin_walls, ledges = _edges(grid)
    return len(thin_walls.start), len(ledges.start)


def edge_strokes(grid: Grid) -> list[Strokes]:
    """A line on each. A ledge has an arrow too, which points the way that stays open."""
    geometry = geometry_of(grid)
    thin_walls, ledges = _edges(grid)
    tips = ledges.start + ledges.run / 2 + 1j * ledges.run / abs(ledges.run) * _BARB
    barbs = [(tips, ledges.start + ledges.run * share) for share in (0.3, 0.7)]
    return [
        _strokes(geometry, _THIN_WALL, (thin_walls.start, thin_walls.start + thin_walls.run)),
        _strokes(geometry, _LEDGE, (ledges.start, ledges.start + ledges.run), *barbs),
    ]


def shape_strokes(grid: Grid) -> list[Strokes]:
    """The outlines of the level's shapes and of enabled ones, where they border on open ground."""
    layers = layers_of(grid)
    if not layers.shapes:
        return []
    geometry = layers.geometry
    floor = geometry.as_lattice(np.where(filled_cells(grid), np.inf, 1.0), np.inf)
    shapes = layers.shapes.felt_by(DEFAULT_PROFILE)
    ends = np.empty((2, MOST_CORNERS * len(shapes.fragments)), np.complex128)
    count = _list_open_sides(Ground(geometry.plane, geometry.corners().ravel(), floor, shapes=shapes), *ends)
    return [_strokes(geometry, _THIN_WALL, (ends[0, :count], ends[1, :count]))]


def filled_cells(grid: Grid) -> Bools:
    """By [y, x], the blocked ones that are solid. Shapes block the rest to whole-tile searches only."""
    exact = layers_of(grid).exact
    return exact.walls | (exact.obstacles > 0).reshape(exact.walls.shape)


def zone_strokes(grid: Grid) -> list[Strokes]:
    """The outlines of those that are enabled."""
    geometry = geometry_of(grid)
    numbers = zone_sets_of(grid).by_node
    nodes = np.flatnonzero(numbers).astype(np.int32)
    chosen = {
        step: nodes[numbers[_beyond(geometry, nodes, step)] < numbers[nodes]] for step in sides_of(geometry)
    }
    sides = _sides(geometry, chosen)
    return [_strokes(geometry, _ZONE, (sides.start, sides.start + sides.run))]


def link_strokes(grid: Grid) -> list[Strokes]:
    """An arrow for each that is enabled: with rungs if it takes time, and boxes if it has a capacity."""
    geometry = geometry_of(grid)
    links = [link for link in grid.links if link.enabled]
    return [
        _strokes(
            geometry,
            color,
            *(part for link in links if bool(link.key) == is_locked for part in _arrow(geometry, link)),
        )
        for is_locked, color in ((False, _LINK), (True, LOCKED))
    ]


def locked_cells(grid: Grid) -> Bools:
    """By [y, x], those that are no wall and lie under an enabled obstacle with a key."""
    is_locked = np.zeros((grid.height, grid.width), bool)
    for obstacle in grid.obstacles:
        if obstacle.key and obstacle.enabled:
            x, y = np.array(obstacle.cells, np.int64).reshape(-1, 2).T
            is_locked[y, x] = True
    return is_locked & ~walls_of(grid)


@kernel
def _list_open_sides(ground: Ground, starts: _Points, ends: _Points) -> int:
    count = 0
    for node in range(len(ground.floor)):
        wall = wall_after(ground, node, BEFORE_FRAGMENTS) if ground.floor[node] < math.inf else 0
        while wall:
            convex = convex_of(ground, wall)
            for i in range(convex.size):
                starts[count] = start = middle_of(ground, node) + corner_at(convex, i)
                ends[count] = end = middle_of(ground, node) + corner_at(convex, i + 1)
                aside = left_of(unit(end - start)) * _SEAM
                middle = (start + end) * 0.5
                count += not (in_wall(ground, middle + aside) and in_wall(ground, middle - aside))
            wall = wall_after(ground, node, wall)
    return count


def _beyond(geometry: Geometry, nodes: Ints, step: int) -> Ints:
    return nodes + geometry.step_offsets().item(step)


def _sides(geometry: Geometry, nodes_by_step: dict[int, Ints]) -> _Sides:
    ground = Ground(geometry.plane, geometry.corners().ravel(), np.zeros(0))
    starts = []
    runs = []
    for step, nodes in nodes_by_step.items():
        x, y, run_x, run_y = side_of(ground, step)
        starts.append(centres_on_ground(geometry.plane, nodes) + complex(x, y))
        runs.append(np.full(len(nodes), complex(run_x, run_y)))
    return _Sides(np.concatenate(starts), np.concatenate(runs))


def _edges(grid: Grid) -> tuple[_Sides, _Sides]:
    """The thin walls, each once, and the ledges as seen from their feet."""
    geometry = geometry_of(grid)
    edges = edges_of(grid)
    thin_walls = {}
    ledges = {}
    barring = np.flatnonzero(edges).astype(np.int32)
    for step in sides_of(geometry):
        nodes = barring[edges[barring] >> step & 1 != 0]
        is_thin = edges[_beyond(geometry, nodes, step)] >> (step ^ 2) & 1 != 0
        thin_walls[step] = nodes[is_thin & (step < step ^ 2)]
        ledges[step] = nodes[~is_thin]
    return _sides(geometry, thin_walls), _sides(geometry, ledges)


def _arrow(geometry: Geometry, link: Link) -> list[tuple[_Points, _Points]]:
    start, end = centres_on_ground(
        geometry.plane, geometry.nodes_of(np.array([link.from_cell, link.to_cell]))
    )
    ahead = (end - start) / abs(end - start)
    parts = [(np.array([start]), np.array([end]))]
    for entrance, exit_, way in [(start, end, ahead), (end, start, -ahead)][: 1 + link.both_ways]:
        parts.append((np.full(2, exit_), exit_ - way * _BARB * np.array([1 + 0.7j, 1 - 0.7j])))
        if link.capacity:
            box = entrance + _BOX
            parts.append((box[:-1], box[1:]))
    if link.duration:
        middles = np.linspace(start, end, max(int(abs(end - start) / _RUNG_GAP), 2) + 1)[1:-1]
        parts.append((middles - 1j * ahead * _RUNG, middles + 1j * ahead * _RUNG))
    return parts


def _strokes(geometry: Geometry, color: tuple[int, int, int], *parts: tuple[_Points, _Points]) -> Strokes:
    """Each part is the starts and the ends of some segments, on the ground."""
    ends = np.concatenate([np.zeros((0, 2)), *(np.stack(part, axis=-1) for part in parts)])
    return Strokes(np.stack(geometry.world_at(ends.real, ends.imag), axis=-1), color)
