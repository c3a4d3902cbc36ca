"""The proximity grid: who is where. It is made afresh in every step."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from navdemo._kernel import Ints, Record, Records, kernel, subkernel, subroutine
from navdemo.crowd import tuning
from navdemo.crowd.arrays import Agents, Move, record
from navdemo.crowd.filters import keeps_clear
from navdemo.crowd.vectors import Vector, span

_MEMBER = record("c8 position", "f4 radius", "i4 slot")
# Sums of a bin's walkers' directions, and of their squares, in which opposite streams do not cancel.
# `cluster` sums the squared radii of those, wherever they stand, who have stopped for a goal in this bin.
# `layers` are those of its walkers, in a crowd that has filters.
_TRAFFIC = record("c8 directions axes", "f4 cluster", "u4 layers")


class ProximityGrid(NamedTuple):
    """Square bins that wrap round both ways, so that their number follows the crowd and not the map."""

    columns: int  # A power of two, like the number of bins.
    starts: Ints  # Bin b holds members[starts[b]:starts[b + 1]].
    members: Annotated[Records, _MEMBER]
    traffic: Annotated[Records, _TRAFFIC]
    largest_radius: float = 0.0  # Of those that are in one bin only.
    highest_speed: float = 0.0
    bin_capacity: int = 1  # More than this are in a bin only if they were put on top of each other.
    has_wide: bool = False  # Whether anyone is in several bins.


def new_proximity_grid(capacity: int) -> ProximityGrid:
    power = (max(capacity, 4096) - 1).bit_length()
    starts, traffic = np.zeros((1 << power) + 2, np.int32), np.zeros(1 << power, _TRAFFIC)
    return ProximityGrid(1 << (power + 1) // 2, starts, np.zeros(capacity, _MEMBER), traffic)


@subkernel
def bin_at(grid: ProximityGrid, point: Vector) -> int:
    column, row = math.floor(point.real / tuning.BIN), math.floor(point.imag / tuning.BIN)
    return (row * grid.columns + column) & (len(grid.traffic) - 1)


def filled(grid: ProximityGrid, agents: Agents, slots: Ints) -> tuple[ProximityGrid, int]:
    """By a counting sort. Also returns how many are awake."""
    awake, extremes = _count(grid, agents, slots)
    size, members = grid.starts.item(-1), grid.members
    members = np.zeros(2 * size, _MEMBER) if size > len(members) else members
    _enter(grid := ProximityGrid(grid.columns, grid.starts, members, grid.traffic, *extremes), agents, slots)
    return grid, awake


@subkernel
def _bins_under(grid: ProximityGrid, presence: Record) -> tuple[int, int]:
    """The first of the square of bins that an agent is in, and how many are to a side."""
    if presence.radius <= tuning.WIDE:
        return bin_at(grid, presence.position), 1
    corner = presence.position - complex(presence.radius, presence.radius)
    return bin_at(grid, corner), min(math.ceil(2 * presence.radius / tuning.BIN) + 1, grid.columns // 2)


@subkernel
def _bin_beside(grid: ProximityGrid, first: int, side: int, index: int) -> int:
    return (first + index // side * grid.columns + index % side) & (len(grid.traffic) - 1)


@kernel
def _count(grid: ProximityGrid, agents: Agents, slots: Ints) -> tuple[int, tuple[float, float, int, bool]]:
    """Returns how many are awake, and the grid's last four fields."""
    starts, awake, smallest, largest, fastest, has_wide = grid.starts, 0, math.inf, 0.0, 0.0, False
    for i in range(len(starts)):
        starts[i] = 0
    for traffic in grid.traffic:
        traffic.directions = traffic.axes = traffic.cluster = 0.0
        traffic.layers = 0
    for slot in slots:
        presence = agents.presence[slot]
        awake += presence.awake
        if presence.state == Move.ON_LINK:
            continue
        first, side = _bins_under(grid, presence)
        starts[first + 2] += 1
        for i in range(1, side * side):
            starts[_bin_beside(grid, first, side, i) + 2] += 1
        if presence.walking and not presence.yielding:
            traffic = grid.traffic[bin_at(grid, presence.position)]
            traffic.directions += presence.direction
            traffic.axes += presence.direction * presence.direction
            if agents.profile.has_filters:
                traffic.layers |= agents.params[slot].layers
        elif presence.state >= Move.ARRIVED:
            grid.traffic[bin_at(grid, agents.goal[slot].point)].cluster += presence.radius**2
        smallest, largest = min(smallest, presence.radius), max(largest, presence.radius * (side == 1))
        fastest, has_wide = max(fastest, presence.speed), has_wide | (side > 1)
    total = 0
    for i in range(len(starts)):
        starts[i] = total = total + starts[i]
    return awake, (
        largest,
        fastest,
        int(tuning.BIN_CAPACITY * (tuning.BIN / smallest + 2) ** 2) + 1,
        has_wide,
    )


@subkernel
def _add_member(grid: ProximityGrid, home: int, presence: Record, slot: int) -> None:
    member = grid.members[grid.starts[home + 1]]
    member.position, member.radius, member.slot = presence.position, presence.radius, slot
    grid.starts[home + 1] += 1


@kernel
def _enter(grid: ProximityGrid, agents: Agents, slots: Ints) -> None:
    for slot in slots:
        presence = agents.presence[slot]
        if presence.state != Move.ON_LINK:
            first, side = _bins_under(grid, presence)
            _add_member(grid, first, presence, slot)
            for i in range(1, side * side):
                _add_member(grid, _bin_beside(grid, first, side, i), presence, slot)


@subroutine
def overlap_at(grid: ProximityGrid, agents: Agents, slot: int, point: Vector, radius: float) -> float:
    """The deepest that a disc at `point` would overlap anybody that this agent keeps clear of, or 0."""
    reach, deepest = min(math.ceil((radius + grid.largest_radius) / tuning.BIN), grid.columns // 4), 0.0
    for row in range(-reach, reach + 1):
        for column in range(-reach, reach + 1):
            home = bin_at(grid, point + complex(column, row) * tuning.BIN)
            for member in grid.members[grid.starts[home] : grid.starts[home + 1]][: grid.bin_capacity]:
                depth = radius + member.radius - span(member.position - point)
                is_deeper = member.slot != slot and depth > deepest
                if is_deeper and keeps_clear(agents.params[slot], agents.params[member.slot]):
                    deepest = depth
    return deepest
