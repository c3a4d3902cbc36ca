"""Flights and strolls for a body with gravity. They take leaps too, but none from which there is no way back.

Floors have few nodes, so these simply list all that are near.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from navdemo._checks import LARGEST
from navdemo._kernel import Ints, Record, Table, subkernel, subroutine
from navdemo.grid.links import DERIVED
from navdemo.grid.moves import Moves
from navdemo.grid.pages import untouched_zeros
from navdemo.search import prices, tuning
from navdemo.search.local_search import cells_between
from navdemo.search.plain import first_link_from
from navdemo.search.successors import offset_of
from navdemo.search.wander import scrambled

MOST_MEMBERS = 1024
_LEAP = 0.25  # Cells that one adds to a way, so that walking comes first.
_LEAST_LOOK = 16  # Cells beyond the distance that it wants, within which it looks for a way there and back.


class Neighbour(Record):
    node: Annotated[int, "i4"]
    parent: Annotated[int, "i4"]  # Its place in the list.
    length: float  # In columns and rows.
    is_closed: bool
    leads_back: bool


class Neighbourhood(NamedTuple):
    """The nodes that can be reached from the first."""

    members: Table[Neighbour]
    places: Ints  # By node: where it is in those, if the member there agrees. So it is never cleared.
    size: Ints  # One number.


def new_neighbourhood(node_count: int) -> Neighbourhood:
    return Neighbourhood(
        Neighbour.zeros(MOST_MEMBERS), untouched_zeros(node_count, np.int32), np.zeros(1, np.int32)
    )


@subkernel
def _place_of(near: Neighbourhood, node: int) -> int:
    """Or -1."""
    place = near.places[node] + 0
    return place if place < near.size[0] and near.members[place].node == node else -1


@subkernel
def _apart(moves: Moves, node: int, other: int) -> float:
    """A body rises or falls as it runs, so only the longer of the two counts."""
    return float(cells_between(moves, node, other))


@subkernel
def _way_out(moves: Moves, node: int, first_link: int, turn: int) -> int:
    """Its four steps, and then its leaps. 0 is a step that is barred, and -1 the end."""
    if turn < 4:
        return int((node + offset_of(moves.stride, turn)) * (moves.neighbour_mask[node] >> turn & 1))
    link = first_link + turn - 4
    if link == len(moves.link_source) or moves.link_source[link] != node:
        return -1
    return int(moves.link_target[link] * (moves.link_traits[link].id == DERIVED))


@subkernel
def _safety_of(threat: Neighbourhood, moves: Moves, place: int, node: int) -> float:
    """How far it is on foot from a threat at `place`, or as the crow flies if nobody can stand there."""
    if moves.cost[place] == math.inf:
        return _apart(moves, place, node)
    index = _place_of(threat, node)
    return threat.members[index].length if index >= 0 else math.inf


@subroutine
def _explore(
    near: Neighbourhood,
    moves: Moves,
    start: int,
    limits: tuple[float, float],
    threat: Neighbourhood,
    place: int,
) -> None:
    """`limits` are of length and of a node's cost. With a `place`, it gives the threat there a berth."""
    members = near.members
    near.size[0] = 0
    _reach(near, start, 0, 0.0)
    head_start = _safety_of(threat, moves, place, start) if place else 0.0
    first = 0
    while first < near.size[0]:
        best = first
        for index in range(first, near.size[0]):
            best = (
                index
                if not members[index].is_closed and members[index].length < members[best].length
                else best
            )
        members[best].is_closed = True
        while first < near.size[0] and members[first].is_closed:
            first += 1
        node = members[best].node + 0
        safety = _safety_of(threat, moves, place, node) if place else 0.0
        berth = max(head_start / 2, min(tuning.FLEE_LEAST_BERTH, safety + 1))
        link = first_link_from(moves, node)
        turn = 0
        while members[best].length < limits[0] and _way_out(moves, node, link, turn) >= 0:
            end = _way_out(moves, node, link, turn)
            if moves.cost[end] <= limits[1] and not (place and _safety_of(threat, moves, place, end) < berth):
                _reach(near, end, best, members[best].length + _apart(moves, node, end) + _LEAP * (turn >= 4))
            turn += 1


@subkernel
def _reach(near: Neighbourhood, node: int, parent: int, length: float) -> None:
    place = _place_of(near, node)
    if place < 0 and near.size[0] < len(near.members):
        place = near.places[node] = near.size[0] + 0
        near.size[0] += 1
        near.members[place].node = node
        near.members[place].length = math.inf
        near.members[place].is_closed = False
        near.members[place].leads_back = place == 0
    if place >= 0 and length < near.members[place].length:
        near.members[place].length = length
        near.members[place].parent = parent


@subroutine
def _find_ways_back(near: Neighbourhood, moves: Moves) -> int:
    """Returns the work."""
    passes = 0
    has_changed = True
    while has_changed:
        has_changed = False
        passes += 1
        for member in near.members[: near.size[0]]:
            link = first_link_from(moves, member.node)
            turn = 0
            while not member.leads_back and _way_out(moves, member.node + 0, link, turn) >= 0:
                place = _place_of(near, _way_out(moves, member.node + 0, link, turn))
                member.leads_back = place >= 0 and near.members[place].leads_back
                has_changed |= member.leads_back
                turn += 1
    return int((passes + 2) * near.size[0] * prices.LOCAL_NODE_NS)


@subkernel
def _write_way(near: Neighbourhood, place: int, path: Ints) -> int:
    count = 1
    index = place
    while index:
        index = near.members[index].parent + 0
        count += 1
    for turn in range(count):
        path[count - 1 - turn] = near.members[place].node
        place = near.members[place].parent + 0
    return count


@subroutine
def flee_on_floors(
    nears: tuple[Neighbourhood, Neighbourhood],
    moves: Moves,
    start: int,
    place: int,
    distance: float,
    path: Ints,
) -> tuple[int, bool, int]:
    """Write the shortest way to safety, or to the safest place. Returns its length, which, and the work."""
    near, threat = nears
    threat.size[0] = 0
    if moves.cost[place] < math.inf:
        _explore(threat, moves, place, (distance, LARGEST), threat, 0)
    dearest = tuning.DEADLY_GROUND * moves.cost[start]
    _explore(near, moves, start, (2 * distance + _LEAST_LOOK, dearest), threat, place)
    work = _find_ways_back(near, moves) + threat.size[0] * prices.LOCAL_NODE_NS
    best = 0
    merit = -1.0, 0.0
    for index in range(near.size[0]):
        member = near.members[index]
        own = min(_safety_of(threat, moves, place, member.node + 0), distance), -member.length
        if member.leads_back and own > merit:
            best, merit = index, own
    return _write_way(near, best, path), merit[0] >= distance, work


@subroutine
def stroll_on_floors(
    near: Neighbourhood, moves: Moves, start: int, home: int, distance: float, seed: int, path: Ints
) -> tuple[int, int]:
    """Returns as `stroll` does."""
    length = 2 * min(distance, tuning.WANDER_FARTHEST) + _LEAST_LOOK
    _explore(near, moves, start, (length, tuning.DEAR_GROUND * moves.cost[start]), near, 0)
    work = _find_ways_back(near, moves)
    best = -1
    most = -1
    for index in range(near.size[0]):
        node = near.members[index].node + 0
        across, down = node % moves.stride - home % moves.stride, node // moves.stride - home // moves.stride
        luck = scrambled(scrambled(scrambled(seed >> 32) ^ seed) ^ node) + 1 if index else 0
        if (
            near.members[index].leads_back
            and across * across + down * down <= distance * distance
            and luck > most
        ):
            best, most = index, luck
    return _write_way(near, best, path) if best >= 0 else 0, work
