"""Where each member of a new group is to stand. All is on the ground, in tiles."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from navdemo._checks import Cell, Point
from navdemo._kernel import Floats, Ints, Longs, kernel, subkernel
from navdemo._kernel.vectors import Vector, norm, pair, unit
from navdemo.crowd.agents.population import Population, ProfileGroup
from navdemo.crowd.agents.profile_data import inset_of, is_fitted, stand_for
from navdemo.crowd.formations import places, shapes, tuning
from navdemo.crowd.formations.shapes import Vectors, vectors
from navdemo.crowd.planning.true_ways import node_for_pair
from navdemo.grid import Profile
from navdemo.grid.geometry import Geometry
from navdemo.grid.platforms.scene import Scene, middle_over, mirrored
from navdemo.grid.platforms.stands import feet_near, node_below
from navdemo.grid.platforms.walking import AT_BRINK, walk
from navdemo.grid.walls.convex import reach_of
from navdemo.grid.walls.sweep import is_clear

_FARTHEST_CELL = 2**20


class Members(NamedTuple):
    starts: Vectors
    radii: Floats
    groups: Ints  # The index of each one's profile.


class Party(NamedTuple):
    """Members who can all stand at one `end`, and so go there by one route."""

    rows: Longs
    groups: list[ProfileGroup]
    lead: ProfileGroup  # It can go to the fewest places, so the route must suit it.
    end: Vector


class Layout(NamedTuple):
    facing: Vector
    offsets: Vectors  # Of the shape that they march in.
    places: Vectors  # That shape, fitted to the map round the end.


def parties_of(population: Population, members: Members, goal: Vector) -> Iterator[Party]:
    """Mostly there is one. Boats and walkers make two."""
    left = list(map(population.group_at, np.flatnonzero(np.bincount(members.groups)).tolist()))
    while left:
        lead = max(left, key=lambda group: (not group.profile.flies, _width_of(group), -group.index))
        end = _nearest_end(population, lead, members.starts[members.groups == lead.index], goal)
        groups = [
            group
            for group in left
            if not _walks_elsewhere(group.profile, lead.profile) or _can_stand(population, group, end)
        ]
        left = [group for group in left if group not in groups]
        yield Party(
            np.flatnonzero(np.isin(members.groups, [group.index for group in groups])), groups, lead, end
        )


def places_in_row(
    population: Population, members: Members, goal: Vector, offsets: Floats | None, forward: Vector | None
) -> Vectors:
    """For those with gravity: along the floor under a point. With no `offsets`, they keep their order."""
    positions, radii, indices = members
    if offsets is None:
        order = np.argsort(positions.real, kind="stable")
        widths = 2 * radii[order] + tuning.ROW_GAP
        aside = np.empty(len(order))
        aside[order] = widths.cumsum() - widths / 2 - widths.sum() / 2
    else:
        way = (forward or goal - positions.mean()).real
        aside = offsets / population.geometry.tile * math.copysign(1, way)
    places = []
    ends = float(aside.min()), float(aside.max())
    for index, x in zip(indices.tolist(), aside.tolist(), strict=True):
        (group := population.group_at(index)).table.build()
        places.append(complex(*_place_on_floor(population.profile_of(group).scene, pair(goal), x, ends)))
    return np.array(places)


@subkernel
def _along_floor(scene: Scene, feet: Vector, aside: float) -> Vector:
    """It stops with all of its width on the floor."""
    feet, outcome = walk(scene, feet, feet.real + aside, True)
    back = math.copysign(2 * scene.half_width, aside) * (outcome == AT_BRINK)
    return walk(scene, feet, feet.real - back, True)[0]


@kernel
def _place_on_floor(scene: Scene, goal: Point, aside: float, ends: tuple[float, float]) -> Point:
    """A row with those `ends` moves back from a wall or a brink. A point in the ground means its top."""
    node = rise = 0
    while not node and rise <= tuning.NUDGE:
        node = node_below(scene, mirrored(scene, complex(*goal)) - 1j * rise * scene.cell_height)
        rise += 1
    if not node:
        return goal
    feet = feet_near(scene, node, goal[0])
    if scene.stands[node].is_on_floor:
        shift = 0.0
        for end in ends:
            shift += _along_floor(scene, feet, end).real - feet.real - end
        feet = _along_floor(scene, feet, aside + shift)
    return pair(middle_over(scene, feet))


def laid_out(
    population: Population,
    members: Members,
    party: Party,
    shape: str | Floats,
    facing: Vector | None,
    heading: Vector,
) -> Layout:
    """By default it faces the way that it goes, or its `heading` if it is there already."""
    starts = members.starts[party.rows]
    radii = members.radii[party.rows]
    indices = members.groups[party.rows]
    way = party.end - shapes.mean_of(starts)
    facing = facing or (unit(way) if norm(way) > 1e-6 else heading)
    offsets = _offsets_for(population.geometry, shape, starts, radii, facing)
    fitted = party.end + offsets
    lead = party.lead
    for each in lead, *(group for group in party.groups if _walks_elsewhere(group.profile, lead.profile)):
        may_move = (indices == each.index) | (each is lead)
        profile = population.profile_of(each)
        fitted = places.fitted(profile, population.local_search, party.end, fitted, radii, may_move)
    return Layout(facing, offsets, fitted)


def _width_of(group: ProfileGroup) -> float:
    hull = group.table.ground.hull
    return 2 * reach_of(hull, hull.radius) or group.profile.size


def _can_stand(population: Population, group: ProfileGroup, point: Vector) -> bool:
    group.table.build()
    profile = population.profile_of(group)
    node = node_for_pair(profile, pair(point))
    is_in_shape = is_fitted(profile) and not is_clear(
        profile.ground, *pair(point), *pair(point), 0.0, math.inf
    )
    return bool(profile.moves.cost[node] < math.inf) and not is_in_shape


def _nearest_end(population: Population, group: ProfileGroup, starts: Vectors, goal: Vector) -> Vector:
    """The goal if they could stand there, and otherwise the nearest place that they can reach."""
    if _can_stand(population, group, goal):
        return goal
    geometry = population.geometry
    profile = population.profile_of(group)
    middle = shapes.mean_of(starts)
    start = complex(*places.first_free(profile, pair(shapes.nearest_of(starts, middle)), pair(goal)))
    cells = (_cell_under(geometry, point - inset_of(profile)) for point in (start, goal))
    path = population.navigation.find_path(*cells, closest=True, profile=group.profile)
    return stand_for(profile, geometry.nodes_of(path.cells[-1:].astype(np.int64)).item()) if path else goal


def _cell_under(geometry: Geometry, point: Vector) -> Cell:
    x, y = (
        min(max(each, -_FARTHEST_CELL), _FARTHEST_CELL)
        for each in geometry.cell_at(geometry.world_at(*pair(point)))
    )
    return x, y


def _walks_elsewhere(profile: Profile, lead: Profile) -> bool:
    """Whether it may be unable to stand where the lead can. Of keys and terrains, none is the strictest."""
    is_alike = (profile.keys, profile.terrain, profile.elsewhere) == (lead.keys, lead.terrain, lead.elsewhere)
    return not (profile.flies or is_alike)


def _offsets_for(
    geometry: Geometry, shape: str | Floats, starts: Vectors, radii: Floats, forward: Vector
) -> Vectors:
    """Each member's own, on the ground."""
    if isinstance(shape, str):
        if shape == "keep" and (kept := shapes.kept(starts, radii)) is not None:
            return kept
        offsets = shapes.offsets_of(
            "box" if shape == "keep" else shape, len(starts), shapes.spacing_for(radii)
        )
    else:
        plane = geometry.plane
        is_mirrored = plane.u_x * plane.v_y < plane.u_y * plane.v_x  # The ground, from the world.
        offsets = vectors(shape[:, 0], -shape[:, 1] if is_mirrored else shape[:, 1]) * (1 / geometry.tile)
    offsets = shapes.turned_to(offsets, forward)
    return offsets[shapes.assignment(starts, offsets)]
