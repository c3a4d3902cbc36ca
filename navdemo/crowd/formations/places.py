"""Fitting a formation to the map: each place is free, this side of walls and hazards, and clear of others."""

import math
from typing import NamedTuple

import numpy as np

from navdemo._kernel import Bools, Floats, Ints, kernel, subkernel, subroutine
from navdemo._kernel.vectors import Vector, norm, pair, unit
from navdemo.crowd.agents.profile_data import ProfileData, dearest_from, node_under, stand_at
from navdemo.crowd.agents.tuning import DETOUR_REACH, MOST_STRETCH
from navdemo.crowd.following.corridor import LINK, way_between
from navdemo.crowd.formations import tuning
from navdemo.crowd.formations.shapes import Vectors
from navdemo.crowd.planning.true_ways import node_for_pair
from navdemo.grid.pages import untouched_zeros
from navdemo.grid.walls.sweep import can_pass, in_wall
from navdemo.search import local_search as local


class _Site(NamedTuple):
    """The ground round a formation's middle, flooded on foot, and the places given out so far."""

    search: local.LocalSearch
    middle: int
    reach: int  # Cells on each side of the middle that the flood may cover.
    dearest: float
    latest: Ints  # By cell of the window: one more than the index of the last place put in it...
    earlier: Ints  # ...and by place, likewise for the one before.
    places: Vectors
    radii: Floats
    may_move: Bools


def fitted(
    profile: ProfileData,
    search: local.LocalSearch,
    point: Vector,
    places: Vectors,
    radii: Floats,
    may_move: Bools,
) -> Vectors:
    """`places` round a free `point`. Those that will not do, and may, move: to `point` if room runs out."""
    offsets = places - point
    largest = float(radii.max())
    extent = math.sqrt((offsets.real**2 + offsets.imag**2).max())
    enough = int(2 * len(places) * (2 * largest + 1) ** 2)
    reach = int(min(max(extent + tuning.NUDGE + 2, enough), DETOUR_REACH))
    area = local.window_area(profile.moves, reach)
    middle = node_for_pair(profile, pair(point))
    dearest = dearest_from(profile.moves.cost.item(middle))
    lists = untouched_zeros(area, np.int32), np.zeros(len(places), np.int32)
    site = _Site(search, middle, reach, dearest, *lists, places.copy(), radii, may_move)
    flooded = np.empty(area, np.int32)
    count = _flood(profile, site, MOST_STRETCH * extent + tuning.NUDGE + 2, enough, flooded)
    _fit(profile, site, pair(point), flooded[:count], np.zeros(len(places), np.int32))
    return site.places


@kernel
def first_free(
    profile: ProfileData, point: tuple[float, float], towards: tuple[float, float]
) -> tuple[float, float]:
    """A point if there is room to stand there, and otherwise the first such place on the way to another."""
    start = complex(*point)
    end = complex(*towards)
    plane = profile.ground.plane
    longest = 2 * (plane.stride * plane.cell_width + plane.rows * plane.cell_height)
    for halves in range(int(2 * min(norm(start - end), longest)), -2, -1):
        node = node_under(profile, start)
        if profile.moves.cost[node] < math.inf:
            return (
                pair(start)
                if start == complex(*point) and not in_wall(profile.ground, start)
                else pair(stand_at(profile, node))
            )
        start = end + unit(complex(*point) - end) * (max(halves, 0) / 2)
    return point


@kernel
def _flood(profile: ProfileData, site: _Site, distance: float, enough: int, flooded: Ints) -> int:
    """List nodes, nearest first, out to `distance` and until there are `enough`. Returns how many."""
    moves = profile.moves
    search = site.search
    count = 0
    local.set_out(search, moves, site.middle, site.middle, site.reach)
    while (count < enough or local.least_key(search) <= distance * local.UNIT) and search.window[0].size:
        node = local.pop(search, moves)
        if moves.cost[node] == math.inf:
            break
        flooded[count] = node
        count += 1
        steps = local.steps_within(search, moves, node, site.middle, site.reach)
        while steps:
            step, end, steps = local.take_step(moves, node, steps)
            is_safe = moves.cost[end] <= site.dearest and moves.neighbour_mask[end] >> (step ^ 2) & 1
            if is_safe and way_between(moves, node, end) <= LINK:
                local.relax(search, moves, node, step, local.step_length(moves, step), 0)
    return count


@subkernel
def _index_in_window(profile: ProfileData, site: _Site, u: int, v: int) -> int:
    """Or -1 outside it."""
    middle_u, middle_v = local.place_of(profile.moves, site.middle)
    plane = profile.ground.plane
    is_near = max(abs(u - middle_u), abs(v - middle_v)) <= site.reach
    is_inside = is_near and 0 <= u < plane.stride and 0 <= v < plane.rows
    return int(v * site.search.window[0].width + u - site.search.window[0].first) if is_inside else -1


@subkernel
def _is_on_near_side(profile: ProfileData, site: _Site, node: int) -> bool:
    """Whether the walk to a node is hardly longer than it would be with no walls."""
    u, v = local.place_of(profile.moves, node)
    middle_u, middle_v = local.place_of(profile.moves, site.middle)
    if _index_in_window(profile, site, u, v) < 0:
        return can_pass(
            profile.ground, stand_at(profile, site.middle), stand_at(profile, node), 0.0, site.dearest
        )
    cell = local.cell_at(site.search, u, v)
    direct = local.open_length(profile.moves, u - middle_u, v - middle_v)
    return bool(local.is_closed(site.search, cell) and cell.cost <= direct + tuning.WAY_ROUND * local.UNIT)


@subkernel
def _put(profile: ProfileData, site: _Site, index: int, point: Vector) -> None:
    u, v = local.place_of(profile.moves, node_under(profile, point))
    cell = _index_in_window(profile, site, u, v)
    site.places[index] = point
    if cell >= 0:
        site.earlier[index] = site.latest[cell]
        site.latest[cell] = index + 1


@subroutine
def _take(profile: ProfileData, site: _Site, index: int, point: Vector, widest: float, gap: float) -> bool:
    """Make `point` a member's place, if it has room there and a `gap` between rims."""
    node = node_under(profile, point)
    radius = site.radii[index]
    if profile.moves.cost[node] > site.dearest or not can_pass(profile.ground, point, point, radius):
        return False
    u, v = local.place_of(profile.moves, node)
    reach = int(MOST_STRETCH * (radius + widest + gap)) + 1
    for row in range(v - reach, v + reach + 1):
        for column in range(u - reach, u + reach + 1):
            cell = _index_in_window(profile, site, column, row)
            other = site.latest[cell] - 1 if cell >= 0 else -1
            while other >= 0:
                if norm(site.places[other] - point) < radius + site.radii[other] + gap:
                    return False
                other = site.earlier[other] - 1
    _put(profile, site, index, point)
    return True


@subkernel
def _take_nearby(profile: ProfileData, site: _Site, index: int, widest: float) -> bool:
    """Try the nodes round a place, in rings."""
    u, v = local.place_of(profile.moves, node_under(profile, site.places[index]))
    stride = profile.moves.stride
    for square in 0, 1, 2, 4, 5, 8, 9:
        for row in range(v - tuning.NUDGE, v + tuning.NUDGE + 1):
            for column in range(u - tuning.NUDGE, u + tuning.NUDGE + 1):
                is_in_ring = (row - v) ** 2 + (column - u) ** 2 == square
                if is_in_ring and _index_in_window(profile, site, column, row) >= 0:
                    node = row * stride + column
                    is_near = _is_on_near_side(profile, site, node)
                    if is_near and _take(
                        profile, site, index, stand_at(profile, node), widest, tuning.ELBOW_ROOM
                    ):
                        return True
    return False


@kernel
def _fit(profile: ProfileData, site: _Site, point: tuple[float, float], flooded: Ints, left: Ints) -> None:
    """Places that will do stay. Others move a little, or else to the free ground nearest the middle."""
    widest = 0.0
    count = 0
    for index in range(len(left)):
        widest = max(widest, site.radii[index])
        if not site.may_move[index]:
            _put(profile, site, index, site.places[index])
    for index in range(len(left)):
        if not site.may_move[index]:
            continue
        node = node_under(profile, site.places[index])
        place = stand_at(profile, node) if profile.tile_by_tile else site.places[index]
        is_near = _is_on_near_side(profile, site, node) and can_pass(
            profile.ground, stand_at(profile, node), place
        )
        stays = is_near and _take(profile, site, index, place, widest, -1e-9)
        left[count] = index
        count += not stays
    unplaced = left[:count]
    count = 0
    for index in unplaced:
        left[count] = index
        count += not _take_nearby(profile, site, index, widest)
    for is_choosy, gap in (True, tuning.ELBOW_ROOM), (False, tuning.ELBOW_ROOM), (False, -1e-9):
        for node in flooded:
            if count and (not is_choosy or _is_on_near_side(profile, site, node)):
                count -= _take(profile, site, left[count - 1], stand_at(profile, node), widest, gap)
    for index in left[:count]:
        site.places[index] = complex(*point)
