"""The proximity grid, made afresh in every step: who is where, and who is due to look round."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from navdemo._archive import ANY, SIZE
from navdemo._kernel import Bools, Ints, Record, Table, kernel, subkernel
from navdemo.crowd.agents.bins import Binned, Bins, bin_at, clear, count_in, put_in, sum_up
from navdemo.crowd.agents.fields import ShortVector
from navdemo.crowd.agents.filters import DEFAULT_LAYERS
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.agents.tuning import BIN
from navdemo.crowd.movers.discs import tuning
from navdemo.crowd.movers.discs.records import Avoider, Presence

_NO_BIN = -1


class Traffic(Record):
    """Sums over one bin. They change slowly, and are not made in every step."""

    directions: ShortVector  # Of its walkers.
    axes: ShortVector  # Of the squares of those, in which opposite streams do not cancel.
    cluster: Annotated[float, "f4", SIZE]  # The squared radii of all who have stopped for a goal in it.
    layers: Annotated[int, "u4", ANY]  # Of its walkers.


class ProximityGrid(NamedTuple):
    bins: Bins
    traffic: Table[Traffic]
    largest_radius: float = 0.0  # Of those that are in one bin only.
    highest_speed: float = 0.0
    is_plain: bool = True  # Each agent is in one bin, and no more.


class Sorting(NamedTuple):
    """Scratch, with room for every slot."""

    homes: Ints  # Each agent's first bin.
    is_due: Bools
    due: Ints  # Those who look round in this step, by bin.

    @classmethod
    def of(cls, capacity: int) -> "Sorting":
        return cls(np.zeros(capacity, np.int32), np.zeros(capacity, bool), np.zeros(capacity + 1, np.int32))


def filled(
    grid: ProximityGrid, sorting: Sorting, presences: Table[Presence], slots: Ints, dt: float
) -> tuple[ProximityGrid, Ints]:
    """Also returns those who are due. Wide agents may need more room than the bins have."""
    bins = grid.bins
    size, extremes = _count(bins, sorting, presences, slots, dt)
    if size > len(bins.members):
        bins = bins._replace(members=Binned.zeros(2 * size))
    due = sorting.due[: _enter(bins, sorting, presences, slots)]
    is_same = bins is grid.bins and extremes == grid[2:]
    return grid if is_same else ProximityGrid(bins, grid.traffic, *extremes), due


@kernel
def is_anyone_awake(presences: Table[Presence], slots: Ints) -> bool:
    index = 0
    while index < len(slots) and not presences[slots[index]].awake:
        index += 1
    return index < len(slots)


@subkernel
def _side_of(bins: Bins, presence: Presence) -> int:
    """Of the square of bins that a wide agent is in."""
    return min(math.ceil(2 * presence.radius / BIN) + 1, bins.columns // 2)


@subkernel
def _bin_beside(bins: Bins, first: int, side: int, index: int) -> int:
    return (first + index // side * bins.columns + index % side) & bins.mask


@kernel
def _count(
    bins: Bins, sorting: Sorting, presences: Table[Presence], slots: Ints, dt: float
) -> tuple[int, tuple[float, float, bool]]:
    """Returns how many members the bins will have, and the grid's last three fields."""
    largest = fastest = 0.0
    is_plain = True
    clear(bins)
    for slot in slots:
        presence = presences[slot]
        sorting.is_due[slot] = (
            presence.awake & ((presence.look_in < dt) | presence.has_jumped) & (not presence.is_absent)
        )
        fastest = max(fastest, presence.speed)
        home = bin_at(bins, presence.position)
        if presence.is_absent or bins.starts[home + 2] >= tuning.BIN_CAPACITY:
            home = _NO_BIN
            is_plain = False
        elif presence.radius > tuning.WIDE:
            home = bin_at(bins, presence.position - complex(presence.radius, presence.radius))
            side = _side_of(bins, presence)
            for i in range(side * side):
                count_in(bins, _bin_beside(bins, home, side, i))
            is_plain = False
        else:
            count_in(bins, home)
            largest = max(largest, presence.radius)
        sorting.homes[slot] = home
    sum_up(bins)
    return bins.starts[len(bins.starts) - 1], (largest, fastest, is_plain)


@kernel
def _enter(bins: Bins, sorting: Sorting, presences: Table[Presence], slots: Ints) -> int:
    """Returns how many are due."""
    count = 0
    for slot in slots:
        presence = presences[slot]
        home = sorting.homes[slot]
        if home == _NO_BIN:
            sorting.due[count] = slot
            count += sorting.is_due[slot]
        elif presence.radius > tuning.WIDE:
            side = _side_of(bins, presence)
            for i in range(side * side):
                put_in(bins, _bin_beside(bins, home, side, i), slot, presence.position, presence.radius)
        else:
            put_in(bins, home, slot, presence.position, presence.radius)
    for member in bins.members[: bins.starts[bins.mask + 1]]:
        sorting.due[count] = member.slot
        count += sorting.is_due[member.slot]
        sorting.is_due[member.slot] = False  # A wide one is met again.
    return count


@kernel
def count_traffic(grid: ProximityGrid, agents: Agents[Avoider], slots: Ints) -> None:
    for traffic in grid.traffic:
        traffic.directions = traffic.axes = traffic.cluster = 0.0
        traffic.layers = 0
    for slot in slots:
        presence = agents[slot].presence
        layers = agents[slot].traits.layers if agents.profile.has_filters else DEFAULT_LAYERS
        if presence.has_stopped:
            grid.traffic[bin_at(grid.bins, agents[slot].destination.point)].cluster += presence.radius**2
        elif presence.walking and layers and not (presence.gives_way or presence.is_absent):
            traffic = grid.traffic[bin_at(grid.bins, presence.position)]
            traffic.directions += presence.direction
            traffic.axes += presence.direction * presence.direction
            traffic.layers |= layers
