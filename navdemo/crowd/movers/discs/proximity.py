"""The proximity grid, made afresh in every step: who is where, and whether a link's exit has room."""

import math
from typing import Annotated, NamedTuple

from navdemo._kernel import Ints, Record, Table, kernel, subkernel, subroutine
from navdemo._kernel.vectors import Vector, norm, unit
from navdemo.crowd.agents.bins import Binned, Bins, bin_at, clear, count_in, put_in, sum_up
from navdemo.crowd.agents.fields import ShortVector, Single
from navdemo.crowd.agents.filters import keeps_clear
from navdemo.crowd.agents.profile_data import dearest_from
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.agents.tuning import BIN, TOUCHING
from navdemo.crowd.following.corridor import link_between, makes_for_link, point_of
from navdemo.crowd.following.links import is_on_link
from navdemo.crowd.following.records import Trip
from navdemo.crowd.movers.discs import tuning
from navdemo.crowd.movers.discs.records import ON_LINK, Avoider, Presence, gives_way
from navdemo.grid.walls.sweep import can_pass, cell_under

_GOLDEN_TURN = complex(-0.737369, 0.67549)  # Turning by it again and again fills a disc evenly.


class Traffic(Record):
    """Sums over one bin."""

    directions: ShortVector  # Of its walkers.
    axes: ShortVector  # Of the squares of those, in which opposite streams do not cancel.
    cluster: Single  # The squared radii of those, wherever they stand, who have stopped for a goal in it.
    layers: Annotated[int, "u4"]  # Of its walkers, in a crowd that has filters.


class ProximityGrid(NamedTuple):
    bins: Bins
    traffic: Table[Traffic]
    largest_radius: float = 0.0  # Of those that are in one bin only.
    highest_speed: float = 0.0
    bin_capacity: int = 1  # More than this are in a bin only if they were put on top of each other.
    has_wide: bool = False  # Whether anyone is in several bins.


def filled(
    bins: Bins, traffic: Table[Traffic], agents: Agents[Avoider], slots: Ints
) -> tuple[ProximityGrid, int]:
    """Also returns how many are awake. Wide agents may need more room than `bins` have."""
    awake, extremes = _count(ProximityGrid(bins, traffic), agents, slots)
    if (size := bins.starts.item(-1)) > len(bins.members):
        bins = bins._replace(members=Binned.zeros(2 * size))
    grid = ProximityGrid(bins, traffic, *extremes)
    _enter(grid, agents, slots)
    return grid, awake


@kernel
def is_anyone_awake(agents: Agents[Avoider], slots: Ints) -> bool:
    index = 0
    while index < len(slots) and not agents[slots[index]].presence.awake:
        index += 1
    return index < len(slots)


@subkernel
def _bins_under(grid: ProximityGrid, presence: Presence) -> tuple[int, int]:
    """The first of the square of bins that an agent is in, and how many are to a side."""
    if presence.radius <= tuning.WIDE:
        return bin_at(grid.bins, presence.position), 1
    corner = presence.position - complex(presence.radius, presence.radius)
    return bin_at(grid.bins, corner), min(math.ceil(2 * presence.radius / BIN) + 1, grid.bins.columns // 2)


@subkernel
def _bin_beside(grid: ProximityGrid, first: int, side: int, index: int) -> int:
    return (first + index // side * grid.bins.columns + index % side) & grid.bins.mask


@kernel
def _count(
    grid: ProximityGrid, agents: Agents[Avoider], slots: Ints
) -> tuple[int, tuple[float, float, int, bool]]:
    """Returns how many are awake, and the grid's last four fields."""
    awake = 0
    smallest = math.inf
    largest = 0.0
    fastest = 0.0
    has_wide = False
    clear(grid.bins)
    for traffic in grid.traffic:
        traffic.directions = traffic.axes = traffic.cluster = 0.0
        traffic.layers = 0
    for slot in slots:
        presence = agents[slot].presence
        awake += presence.awake
        if presence.state == ON_LINK:
            continue
        first, side = _bins_under(grid, presence)
        count_in(grid.bins, first)
        for i in range(1, side * side):
            count_in(grid.bins, _bin_beside(grid, first, side, i))
        if presence.walking and not gives_way(presence):
            traffic = grid.traffic[bin_at(grid.bins, presence.position)]
            traffic.directions += presence.direction
            traffic.axes += presence.direction * presence.direction
            if agents.profile.has_filters:
                traffic.layers |= agents[slot].traits.layers
        elif presence.state >= Trip.ARRIVED:
            grid.traffic[bin_at(grid.bins, agents[slot].destination.point)].cluster += presence.radius**2
        smallest = min(smallest, presence.radius)
        largest = max(largest, presence.radius * (side == 1))
        fastest = max(fastest, presence.speed)
        has_wide |= side > 1
    sum_up(grid.bins)
    return awake, (
        largest,
        fastest,
        int(tuning.BIN_CAPACITY * (BIN / smallest + 2) ** 2) + 1,
        has_wide,
    )


@kernel
def _enter(grid: ProximityGrid, agents: Agents[Avoider], slots: Ints) -> None:
    for slot in slots:
        presence = agents[slot].presence
        if presence.state != ON_LINK:
            first, side = _bins_under(grid, presence)
            put_in(grid.bins, first, slot, presence.position, presence.radius)
            for i in range(1, side * side):
                put_in(grid.bins, _bin_beside(grid, first, side, i), slot, presence.position, presence.radius)


@subroutine
def _overlap_at(
    grid: ProximityGrid, agents: Agents[Avoider], slot: int, point: Vector, radius: float
) -> float:
    """The deepest that a disc at `point` would overlap anybody that this agent keeps clear of, or 0."""
    reach = min(math.ceil((radius + grid.largest_radius) / BIN), grid.bins.columns // 4)
    deepest = 0.0
    for row in range(-reach, reach + 1):
        for column in range(-reach, reach + 1):
            home = bin_at(grid.bins, point + complex(column, row) * BIN)
            first = grid.bins.starts[home]
            for i in range(first, min(grid.bins.starts[home + 1], first + grid.bin_capacity)):
                member = grid.bins.members[i]
                depth = radius + member.radius - norm(member.position - point)
                is_deeper = member.slot != slot and depth > deepest
                if is_deeper and keeps_clear(agents[slot].traits, agents[member.slot].traits):
                    deepest = depth
    return deepest


@subroutine
def _room_round(
    grid: ProximityGrid, agents: Agents[Avoider], slot: int, end: Vector, onward: Vector, dt: float
) -> Vector:
    agent = agents[slot]
    ground = agents.profile.ground
    radius = agent.traits.radius
    dearest = dearest_from(ground.floor[cell_under(ground, end)])
    offset = 0j
    way = unit(onward - end + 1e-6)
    best = 0j
    least = math.inf
    for i in range(tuning.LANDING_PLACES):
        fits = i == 0 or can_pass(ground, end, end + offset, agent.traits.clearance, dearest)
        margin = agent.intent.speed * dt if i == 0 else TOUCHING  # Others move in this step too.
        overlap = _overlap_at(grid, agents, slot, end + offset, radius + margin) if fits else math.inf
        if overlap == 0:
            return offset
        best, least = (offset, overlap) if overlap < least else (best, least)
        offset = way * (radius * (2 + i / tuning.LANDING_DENSITY))
        way = way * _GOLDEN_TURN
    return best


@subkernel
def landing_of(grid: ProximityGrid, agents: Agents[Avoider], slot: int, dt: float) -> Vector:
    """As it comes out, the offset from the exit to a place with room, or else to the least crowded."""
    agent = agents[slot]
    profile = agent.profile
    intent = agent.intent
    here = agent.body.position
    last = agent.corridor.last
    if is_on_link(agent):
        onward = point_of(agent, min(intent.corner + 1, last)) if intent.walking else here
        return (
            _room_round(grid, agents, slot, here, onward, dt) if agent.crossing.time_left <= dt + 1e-9 else 0j
        )
    if not (
        intent.walking
        and intent.to_corner <= intent.speed * dt + agent.traits.radius
        and makes_for_link(agent)
    ):
        return 0j
    link = link_between(
        profile.moves, profile.nodes[intent.corner].node, profile.nodes[intent.corner + 1].node
    )
    if link < 0 or profile.moves.link_traits[link].duration > dt:
        return 0j
    return _room_round(
        grid,
        agents,
        slot,
        point_of(agent, intent.corner + 1),
        point_of(agent, min(intent.corner + 2, last)),
        dt,
    )
