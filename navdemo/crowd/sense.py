"""Stage: who and what is near each agent. The proximity grid is made afresh in every step."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from navdemo._kernel import Ints, Record, Records, kernel, subkernel, subroutine
from navdemo.crowd import tuning
from navdemo.crowd.arrays import MOST_NEIGHBOURS, Agent, Agents, Move, record
from navdemo.crowd.filters import are_opposed, keeps_clear
from navdemo.crowd.profile_data import cell_under
from navdemo.crowd.vectors import Vector, dot, span
from navdemo.crowd.walls import NO_WALL, SLACK, nearest_wall
from navdemo.grid.sight import ANY_COST
from navdemo.search.intrinsics import at, prefetch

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
    largest_radius: float = 0.0
    highest_speed: float = 0.0
    bin_capacity: int = 1  # More than this are in a bin only if they were put on top of each other.


def new_proximity_grid(capacity: int) -> ProximityGrid:
    power = (max(capacity, 4096) - 1).bit_length()
    starts, traffic = np.zeros((1 << power) + 2, np.int32), np.zeros(1 << power, _TRAFFIC)
    return ProximityGrid(1 << (power + 1) // 2, starts, np.zeros(capacity, _MEMBER), traffic)


@subkernel
def bin_at(grid: ProximityGrid, point: Vector) -> int:
    column, row = math.floor(point.real / tuning.BIN), math.floor(point.imag / tuning.BIN)
    return (row * grid.columns + column) & (len(grid.traffic) - 1)


@kernel
def sort_into_bins(grid: ProximityGrid, agents: Agents, slots: Ints) -> tuple[float, float, int]:
    """A counting sort. Returns the grid's last three fields."""
    starts, smallest, largest, fastest = grid.starts, math.inf, 0.0, 0.0
    for i in range(len(starts)):
        starts[i] = 0
    for traffic in grid.traffic:
        traffic.directions = traffic.axes = traffic.cluster = 0.0
        traffic.layers = 0
    for slot in slots:
        presence, alarm = at(agents.presence, slot), at(agents.alarm, slot)
        home, alarm.rings = bin_at(grid, presence.position), False
        if presence.state == Move.ON_LINK:
            continue
        starts[home + 2] += 1
        if presence.walking and not presence.yielding:
            grid.traffic[home].directions += presence.direction
            grid.traffic[home].axes += presence.direction * presence.direction
            if agents.profile.has_filters:
                grid.traffic[home].layers |= agents.params[slot].layers
        elif presence.state >= Move.ARRIVED:
            grid.traffic[bin_at(grid, agents.goal[slot].point)].cluster += presence.radius**2
        smallest, largest = min(smallest, presence.radius), max(largest, presence.radius)
        fastest = max(fastest, presence.speed)
    for i in range(2, len(starts)):
        starts[i] += starts[i - 1]
    for slot in slots:
        presence = at(agents.presence, slot)
        if presence.state == Move.ON_LINK:
            continue
        home = bin_at(grid, presence.position)
        member = at(grid.members, at(starts, home + 1))
        member.position, member.radius, member.slot = presence.position, presence.radius, slot
        starts[home + 1] += 1
    return largest, fastest, int(tuning.BIN_CAPACITY * (tuning.BIN / smallest + 2) ** 2) + 1


@subkernel
def _ignores(agents: Agents, slot: int, other_slot: int, gap: float) -> bool:
    """One that is ignored may still have to keep clear itself, and so must be woken."""
    params, other = agents.params[slot], agents.params[other_slot]
    if keeps_clear(params, other):
        return False
    if gap <= tuning.CONTACT_DISTANCE and keeps_clear(other, params) and not agents.presence[slot].calm:
        agents.alarm[other_slot].rings = True
    return True


@subkernel
def _note_firm(agents: Agents, neighbours: Record, params: Record) -> None:
    neighbours.firm = neighbours.opposed = 0
    for i in range(neighbours.count):
        other = agents.params[neighbours.slots[i]]
        neighbours.opposed |= are_opposed(params.team, other.team) << i
        neighbours.firm |= neighbours.opposed | (not keeps_clear(other, params)) << i


@subkernel
def _find_neighbours(grid: ProximityGrid, agents: Agents, slot: int, dt: float) -> int:
    neighbours, me = at(agents.neighbours, slot), at(agents.presence, slot)
    here, radius = me.position, me.radius
    widest = max(tuning.NEIGHBOUR_DISTANCE, 2 * me.speed * dt + tuning.CONTACT_DISTANCE)
    slots, gaps, mask, count = neighbours.slots, neighbours.gaps, len(grid.traffic) - 1, 0
    if neighbours.count == MOST_NEIGHBOURS:  # In a press, those that it had are still about as near.
        widest = min(widest, max(gaps[MOST_NEIGHBOURS - 1], 0.0) + 2 * grid.highest_speed * dt)
    reach = min((radius + widest + grid.largest_radius) / tuning.BIN, grid.columns // 4 - 1)
    x, y, total = here.real / tuning.BIN, here.imag / tuning.BIN, at(grid.starts, mask + 1)
    left, right = math.floor(x - reach), math.floor(x + reach)
    for row in range(math.floor(y - reach), math.floor(y + reach) + 1):
        first, last = (row * grid.columns + left) & mask, (row * grid.columns + right) & mask
        begin, end = at(grid.starts, first), at(grid.starts, last + 1) + (total if last < first else 0)
        most = (right - left + 1) * grid.bin_capacity
        stride = 1 if end - begin <= most else (end - begin) // most + 1  # A pile is only sampled.
        i = begin - stride + (slot % stride if stride > 1 else 0)
        while i + stride < end:
            i += stride
            member = at(grid.members, i if i < total else i - total)
            square, radii = dot(member.position - here, member.position - here), radius + member.radius
            if square >= max(radii + widest, 0.0) ** 2 or member.slot == slot:
                continue
            gap, place = math.sqrt(square) - radii, min(count, MOST_NEIGHBOURS - 1)
            if agents.profile.has_filters and _ignores(agents, slot, member.slot, gap):
                continue
            while place > 0 and gaps[place - 1] > gap:
                slots[place], gaps[place], place = slots[place - 1], gaps[place - 1], place - 1
            slots[place], gaps[place], count = member.slot, gap, min(count + 1, MOST_NEIGHBOURS)
            widest = gaps[count - 1] if count == MOST_NEIGHBOURS else widest
    return count


@subroutine
def has_room(grid: ProximityGrid, agents: Agents, slot: int, point: Vector, radius: float) -> bool:
    """Whether a disc at `point` would touch nobody that this agent keeps clear of."""
    reach = min(math.ceil((radius + grid.largest_radius) / tuning.BIN), grid.columns // 4)
    for row in range(-reach, reach + 1):
        for column in range(-reach, reach + 1):
            home = bin_at(grid, point + complex(column, row) * tuning.BIN)
            for member in grid.members[grid.starts[home] : grid.starts[home + 1]][: grid.bin_capacity]:
                is_touched = member.slot != slot and span(member.position - point) < radius + member.radius
                if is_touched and keeps_clear(agents.params[slot], agents.params[member.slot]):
                    return False
    return True


@subkernel
def dearest_ground(agent: Agent) -> float:
    """Ground far dearer than both its own and its path's is a wall to steering, though not to sliding."""
    ground, move = agent.profile.ground, agent.move
    cost = max(ground.floor[cell_under(ground, agent.body.position)], move.path_cost if move.walking else 0.0)
    return float(min(max(cost, 1.0) * tuning.DEAR_GROUND, ANY_COST))


@subkernel
def find_boundary(agent: Agent) -> None:
    """Note the two nearest faces, so that later stages can respect walls without reading the map."""
    boundary, ground, here = agent.boundary, agent.profile.ground, agent.body.position
    matters = agent.neighbours.contacts > 0 or agent.chosen.swerves or boundary.narrow  # Else it walks on.
    clearance, reach = agent.params.clearance, tuning.WALL_DISTANCE * matters
    dear = dearest_ground(agent) if matters else 0.0, max(clearance - tuning.DEAR_MARGIN, 0.0)
    first = nearest_wall(ground, here, clearance + reach, NO_WALL, dear, clearance) if matters else NO_WALL
    second = nearest_wall(ground, here, clearance + reach, first, dear, clearance) if first[0] else NO_WALL
    boundary.normal, boundary.gap = first[0], first[1] - clearance
    boundary.other_normal, boundary.other_gap = second[0], second[1] - clearance
    boundary.version = agent.profile.raises.version
    boundary.centre, boundary.room = here, min(first[1] - clearance, reach) - 10 * SLACK
    boundary.narrow = dot(first[0], second[0]) < -0.5 and first[1] + second[1] < 4 * agent.params.radius


@subkernel
def fetch_surroundings(agents: Agents, slot: int) -> None:
    """The processor cannot guess which neighbours and walls an agent is about to read."""
    neighbours, ground = at(agents.neighbours, slot), agents.profile.ground
    if neighbours.fresh:
        here = cell_under(ground, at(agents.presence, slot).position)
        for i in range(3):
            prefetch(agents.presence, neighbours.slots[i])
            prefetch(ground.floor, here + (i - 1) * ground.plane.stride)


@kernel
def sense(grid: ProximityGrid, agents: Agents, first: int, last: int, dt: float) -> None:
    """Look round, unless nobody can have come close. Going in order of place keeps the bins cached."""
    last = min(last, grid.starts[len(grid.traffic)])
    for place in range(first, last):
        slot, coming = at(grid.members, place).slot, at(grid.members, min(place + 8, last - 1)).slot
        prefetch(agents.presence, coming)
        prefetch(agents.neighbours, coming)
        neighbours, me = at(agents.neighbours, slot), at(agents.presence, slot)
        neighbours.sense_in, neighbours.contacts = neighbours.sense_in - dt, 0
        neighbours.fresh = me.awake and (neighbours.sense_in <= 0 or me.yielding or me.must_sense)
        if not neighbours.fresh:
            continue
        neighbours.count = _find_neighbours(grid, agents, slot, dt)
        if agents.profile.has_filters:
            _note_firm(agents, neighbours, agents.params[slot])
        spare = (neighbours.gaps[0] if neighbours.count else tuning.NEIGHBOUR_DISTANCE) - tuning.TOUCHING
        neighbours.sense_in = min(spare / (me.speed + grid.highest_speed + 1e-9) - dt, tuning.SENSE_EVERY)
        neighbours.jostled = spare < 0
        for i in range(neighbours.count):
            other, gap = at(agents.presence, neighbours.slots[i]), neighbours.gaps[i]
            if gap <= tuning.CONTACT_DISTANCE + (me.speed + other.speed) * dt:
                neighbours.contacts, is_leant_on = i + 1, gap < -2 * tuning.TOLERATED_OVERLAP * me.radius
                if not other.walking and (is_leant_on or not me.calm):
                    agents.alarm[neighbours.slots[i]].rings = True
