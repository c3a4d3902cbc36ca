"""The way out for an agent that is in a wall. Nothing here writes."""

import math

import numpy as np

from navdemo._kernel import subkernel, subroutine
from navdemo._kernel.vectors import Vector, dot, norm, unit
from navdemo.crowd.agents import tuning
from navdemo.crowd.agents.profile_data import ProfileData, is_fitted, node_under, stand_at
from navdemo.grid.plane import OFF_MAP
from navdemo.grid.realms import realm_of
from navdemo.grid.walls.ground import Ground, box_round, cell_under, has_edges, realm_at
from navdemo.grid.walls.nearest import SLACK
from navdemo.grid.walls.slide import off_edge, slide
from navdemo.grid.walls.sweep import can_pass, crosses_edge, fragment_at, in_wall

_WHOLE_CELLS, _NO_WALL = -1, -2  # As the owner of a wall.


@subroutine
def is_cut_off(profile: ProfileData, point: Vector, target: Vector) -> bool:
    """Whether an edge bars a disc's way to a point. Tile by tile, one may walk along a ledge, on it."""
    ground = profile.ground
    is_there = norm(target - point) < 100 * SLACK
    if not has_edges(ground) or (
        profile.tile_by_tile and (is_there or not crosses_edge(ground, point, target))
    ):
        return False
    return crosses_edge(ground, off_edge(ground, point), target)


@subkernel
def has_dropped_from(profile: ProfileData, point: Vector, node: int) -> bool:
    """Whether a disc has gone over a ledge that its node lies on, as the node of an even footprint may."""
    return profile.inset > 0 and is_cut_off(profile, point, stand_at(profile, node))


@subkernel
def _owner_at(ground: Ground, point: Vector) -> int:
    node = cell_under(ground, point)
    if ground.floor[node] == math.inf:
        return _WHOLE_CELLS
    fragment = fragment_at(ground, node, point)
    return int(np.int64(ground.shapes.fragments[fragment].owner)) if fragment else _NO_WALL


@subroutine
def _way_out_of_wall(ground: Ground, start: Vector, end: Vector) -> Vector:
    """Just past where a line leaves the one that it starts in. Another that touches that is not the same."""
    owner = _owner_at(ground, start)
    if owner == _NO_WALL:
        return start
    stride = unit(end - start) * (1 / tuning.ESCAPE_SAMPLES)
    while dot(end - start, stride) > 0 and _owner_at(ground, start + stride) == owner:
        start += stride
    while norm(stride) > SLACK:
        start += stride * (_owner_at(ground, start + stride) == owner)
        stride *= 0.5
    return start + stride * 4


@subkernel
def _meets_older_wall(profile: ProfileData, origin: int, end: Vector, version: int) -> tuple[bool, int]:
    """Whether a line from `end` meets an edge or a wall from before `version`, and the samples taken."""
    start = stand_at(profile, origin)
    samples = int(tuning.ESCAPE_SAMPLES * norm(end - start)) + 1
    if is_fitted(profile):  # A shape may be too thin for samples, so a line decides.
        if not can_pass(profile.ground, _way_out_of_wall(profile.ground, end, start), start):
            return True, samples
    elif is_cut_off(profile, end, start):
        return True, samples
    for i in range(1, samples):
        point = start + (end - start) * (i / samples)
        is_older = profile.increases.by_node[cell_under(profile.ground, point)] < version
        if is_older and in_wall(profile.ground, point):
            return True, i
    return False, samples


@subroutine
def nearest_open_node(profile: ProfileData, point: Vector, rings: int, version: int) -> tuple[int, int]:
    """The nearest node with room to stand, or `OFF_MAP`, and how many cells it read.

    If it can, it takes one that no edge, and no wall from before `version`, hides.
    """
    plane = profile.ground.plane
    best = math.inf
    nearest = OFF_MAP
    visited = 0
    row, column = divmod(node_under(profile, point), plane.stride)
    least = math.inf
    fallback = OFF_MAP
    realm = realm_at(profile.ground, point)
    for ring in range(rings):
        is_choosy = (
            version > 0 or has_edges(profile.ground) or is_fitted(profile)
        ) and visited < tuning.ESCAPE_PATIENCE
        nearest_in_ring = (ring - 1) * (tuning.HEXAGON_LEAN if plane.hexagonal else 1.0)
        if nearest_in_ring > (best if is_choosy else least):
            break
        visited += 8 * ring
        for v in range(max(row - ring, 0), min(row + ring + 1, plane.rows)):
            for u in range(column - ring, column + ring + 1, 1 if abs(v - row) == ring else 2 * ring):
                node = v * plane.stride + u
                is_open = 0 <= u < plane.stride and profile.moves.cost[node] < math.inf
                if is_open and realm_of(profile.ground.realms, node) == realm:
                    distance = norm(stand_at(profile, node) - point)
                    least, fallback = (distance, node) if distance < least else (least, fallback)
                    if is_choosy and distance < best:
                        is_hidden, samples = _meets_older_wall(profile, node, point, version)
                        best, nearest = (best, nearest) if is_hidden else (distance, node)
                        visited += tuning.SAMPLE_READS * samples
    return nearest or fallback, visited


@subroutine
def node_slid_to(profile: ProfileData, here: Vector, radius: float) -> int:
    """The nearest open node to which a disc gets by heading straight for it, along any wall. Or 0."""
    plane = profile.ground.plane
    least = 2 * radius + 1
    nearest = 0
    left, top, right, bottom = box_round(plane, here, least + profile.size)
    for row in range(top, bottom):
        for column in range(left, right):
            node = row * plane.stride + column
            there = stand_at(profile, node)
            if norm(there - here) > least or profile.moves.cost[node] == math.inf:
                continue
            end = here
            for _ in range(tuning.SLIDES):
                end = slide(profile.ground, end, there - end, radius)
            is_reached = norm(there - end) < radius / 2 and can_pass(profile.ground, here, there)
            if is_reached and not has_dropped_from(profile, here, node):
                nearest = node
                least = norm(there - here)
    return nearest
