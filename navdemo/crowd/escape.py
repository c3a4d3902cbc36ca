"""The way out for an agent that is in a wall. Nothing here writes."""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo.crowd import tuning
from navdemo.crowd.profile_data import ProfileData, cell_under, node_under, stand_at
from navdemo.crowd.vectors import Vector, span
from navdemo.grid.plane import OFF_MAP


@subkernel
def _meets_older_wall(profile: ProfileData, origin: int, end: Vector, version: int) -> tuple[bool, int]:
    """Whether a line meets a wall that stood before `version`, and the samples that it took to tell."""
    start = stand_at(profile, origin)
    samples = int(4 * span(end - start)) + 1
    for i in range(1, samples):
        node = cell_under(profile.ground, start + (end - start) * (i / samples))
        if profile.ground.floor[node] == math.inf and profile.raises.by_node[node] < version:
            return True, i
    return False, samples


@subroutine
def nearest_open_node(profile: ProfileData, point: Vector, rings: int, version: int) -> tuple[int, int]:
    """The nearest node with room to stand, or `OFF_MAP`, and how many cells it read.

    If it can, it takes one that no wall from before `version` hides.
    """
    plane, best, nearest, visited = profile.ground.plane, math.inf, OFF_MAP, 0
    row, column = divmod(node_under(profile, point), plane.stride)
    least, fallback = math.inf, OFF_MAP
    for ring in range(rings):
        is_choosy = version > 0 and visited < tuning.ESCAPE_PATIENCE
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
