"""The way out for an agent that is in a wall. Nothing here writes."""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo.crowd import tuning
from navdemo.crowd.profile_data import ProfileData, cell_under, node_under, stand_at
from navdemo.crowd.vectors import Vector, span
from navdemo.crowd.walls import SLACK, crosses_edge, off_edge
from navdemo.grid.plane import OFF_MAP


@subroutine
def is_cut_off(profile: ProfileData, point: Vector, target: Vector) -> bool:
    """Whether an edge bars a disc's way to a point. Tile by tile, one may walk along a ledge, on it."""
    ground, is_there = profile.ground, span(target - point) < 100 * SLACK
    if not len(ground.edges) or (
        profile.tile_by_tile and (is_there or not crosses_edge(ground, point, target))
    ):
        return False
    return crosses_edge(ground, off_edge(ground, point), target)


@subkernel
def has_dropped_from(profile: ProfileData, point: Vector, node: int) -> bool:
    """Whether a disc has gone over a ledge that its node lies on, as the node of an even footprint may."""
    return profile.inset > 0 and is_cut_off(profile, point, stand_at(profile, node))


@subkernel
def _meets_older_wall(profile: ProfileData, origin: int, end: Vector, version: int) -> tuple[bool, int]:
    """Whether a line from `end` meets an edge or a wall from before `version`, and the samples taken."""
    start = stand_at(profile, origin)
    samples = int(4 * span(end - start)) + 1
    if is_cut_off(profile, end, start):
        return True, samples
    for i in range(1, samples):
        node = cell_under(profile.ground, start + (end - start) * (i / samples))
        if profile.ground.floor[node] == math.inf and profile.raises.by_node[node] < version:
            return True, i
    return False, samples


@subroutine
def nearest_open_node(profile: ProfileData, point: Vector, rings: int, version: int) -> tuple[int, int]:
    """The nearest node with room to stand, or `OFF_MAP`, and how many cells it read.

    If it can, it takes one that no edge, and no wall from before `version`, hides.
    """
    plane, best, nearest, visited = profile.ground.plane, math.inf, OFF_MAP, 0
    row, column = divmod(node_under(profile, point), plane.stride)
    least, fallback = math.inf, OFF_MAP
    for ring in range(rings):
        is_choosy = (version > 0 or len(profile.ground.edges) > 0) and visited < tuning.ESCAPE_PATIENCE
        if (ring - 1) * (0.7 if plane.hexagonal else 1.0) > (best if is_choosy else least):  # Hexagons lean.
            break
        visited += 8 * ring
        for v in range(max(row - ring, 0), min(row + ring + 1, plane.rows)):
            for u in range(column - ring, column + ring + 1, 1 if abs(v - row) == ring else 2 * ring):
                node = v * plane.stride + u
                if 0 <= u < plane.stride and profile.moves.cost[node] < math.inf:
                    distance = span(stand_at(profile, node) - point)
                    least, fallback = (distance, node) if distance < least else (least, fallback)
                    if is_choosy and distance < best:
                        is_hidden, samples = _meets_older_wall(profile, node, point, version)
                        best, nearest = (best, nearest) if is_hidden else (distance, node)
                        visited += 3 * samples
    return nearest or fallback, visited
