"""Stage: who and what is near each agent. It looks only as often as it must."""

import math

from navdemo._kernel import Ints, Record, subkernel
from navdemo.crowd import tuning
from navdemo.crowd.arrays import MOST_NEIGHBOURS, Agent, Agents, Move
from navdemo.crowd.filters import are_opposed, keeps_clear
from navdemo.crowd.profile_data import cell_under
from navdemo.crowd.proximity import ProximityGrid, bin_at
from navdemo.crowd.vectors import dot
from navdemo.crowd.walls import NO_WALL, SLACK, dearest_from, nearest_wall
from navdemo.search.intrinsics import prefetch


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
def _is_among(slot: int, slots: Ints, count: int) -> bool:
    is_found = False
    for i in range(count):
        is_found |= slots[i] == slot
    return is_found


@subkernel
def _find_neighbours(grid: ProximityGrid, agents: Agents, slot: int, dt: float) -> int:
    neighbours, me = agents.neighbours[slot], agents.presence[slot]
    here, radius = me.position, me.radius
    widest = max(tuning.NEIGHBOUR_DISTANCE, 2 * me.speed * dt + tuning.CONTACT_DISTANCE)
    slots, gaps, mask, count = neighbours.slots, neighbours.gaps, len(grid.traffic) - 1, 0
    if neighbours.count == MOST_NEIGHBOURS:  # In a press, those that it had are still about as near.
        widest = min(widest, max(gaps[MOST_NEIGHBOURS - 1], 0.0) + 2 * grid.highest_speed * dt)
    reach = min((radius + widest + grid.largest_radius) / tuning.BIN, grid.columns // 4 - 1)
    x, y, total = here.real / tuning.BIN, here.imag / tuning.BIN, grid.starts[mask + 1]
    left, right = math.floor(x - reach), math.floor(x + reach)
    for row in range(math.floor(y - reach), math.floor(y + reach) + 1):
        first, last = (row * grid.columns + left) & mask, (row * grid.columns + right) & mask
        begin, end = grid.starts[first], grid.starts[last + 1] + (total if last < first else 0)
        most = (right - left + 1) * grid.bin_capacity
        stride = 1 if end - begin <= most else (end - begin) // most + 1  # A pile is only sampled.
        i = begin - stride + (slot % stride if stride > 1 else 0)
        while i + stride < end:
            i += stride
            member = grid.members[i if i < total else i - total]
            square, radii = dot(member.position - here, member.position - here), radius + member.radius
            if square >= max(radii + widest, 0.0) ** 2 or member.slot == slot:
                continue
            gap, place = math.sqrt(square) - radii, min(count, MOST_NEIGHBOURS - 1)
            if member.radius > tuning.WIDE and _is_among(member.slot, slots, count):
                continue
            if agents.profile.has_filters and _ignores(agents, slot, member.slot, gap):
                continue
            while place > 0 and gaps[place - 1] > gap:
                slots[place], gaps[place], place = slots[place - 1], gaps[place - 1], place - 1
            slots[place], gaps[place], count = member.slot, gap, min(count + 1, MOST_NEIGHBOURS)
            widest = gaps[count - 1] if count == MOST_NEIGHBOURS else widest
    return count


@subkernel
def dearest_ground(agent: Agent) -> float:
    """Ground far dearer than both its own and its path's is a wall to steering, though not to sliding."""
    ground, move = agent.profile.ground, agent.move
    cost = max(ground.floor[cell_under(ground, agent.body.position)], move.path_cost if move.walking else 0.0)
    return dearest_from(cost)


@subkernel
def find_boundary(agent: Agent) -> None:
    """Note the two nearest faces, so that later stages can respect walls without reading the map."""
    boundary, ground, here = agent.boundary, agent.profile.ground, agent.body.position
    clearance, reach = agent.params.clearance, tuning.WALL_DISTANCE
    dear = dearest_ground(agent), max(clearance - tuning.DEAR_MARGIN, 0.0)
    first = nearest_wall(ground, here, clearance + reach, NO_WALL, dear, clearance)
    second = nearest_wall(ground, here, clearance + reach, first, dear, clearance) if first[0] else NO_WALL
    boundary.normal, boundary.gap = first[0], first[1] - clearance
    boundary.other_normal, boundary.other_gap = second[0], second[1] - clearance
    boundary.version = agent.profile.raises.version
    boundary.centre, boundary.room = here, min(first[1] - clearance, reach) - 10 * SLACK
    boundary.narrow = dot(first[0], second[0]) < -0.5 and first[1] + second[1] < 4 * agent.params.radius


@subkernel
def grow_older(agent: Agent, dt: float) -> None:
    """Decide whether it looks round in this step. It does if what it last saw would not hold to the end."""
    neighbours, me = agent.neighbours, agent.presence
    neighbours.age = dt + neighbours.age * (not neighbours.fresh)
    is_due = (neighbours.age + dt > neighbours.lifetime) | me.yielding | me.must_sense
    neighbours.fresh = is_due & me.awake & (me.state != Move.ON_LINK)


@subkernel
def prefetch_surroundings(grid: ProximityGrid, agents: Agents, slot: int) -> None:
    """The three rows of bins and of cells that it is about to read."""
    ground, here = agents.profile.ground, agents.presence[slot].position
    home, cell = bin_at(grid, here) - 1, cell_under(ground, here)
    for row in range(-1, 2):
        prefetch(grid.members, grid.starts[(home + row * grid.columns) & (len(grid.traffic) - 1)])
        prefetch(ground.floor, cell + row * ground.plane.stride - 1)
        prefetch(ground.floor, cell + row * ground.plane.stride + 1)


@subkernel
def look_round(grid: ProximityGrid, agents: Agents, slot: int, dt: float) -> None:
    """Find its neighbours, and begin to fetch the nearest."""
    neighbours = agents.neighbours[slot]
    neighbours.count = _find_neighbours(grid, agents, slot, dt)
    for i in range(4):
        prefetch(agents.presence, neighbours.slots[i])


@subkernel
def find_contacts(grid: ProximityGrid, agents: Agents, slot: int, dt: float) -> None:
    """Note who may touch it before it looks again, and wake those of them who rest."""
    neighbours, me = agents.neighbours[slot], agents.presence[slot]
    if agents.profile.has_filters:
        _note_firm(agents, neighbours, agents.params[slot])
    spare = (neighbours.gaps[0] if neighbours.count else tuning.NEIGHBOUR_DISTANCE) - tuning.TOUCHING
    neighbours.jostled, neighbours.contacts = spare < 0, 0
    hold = tuning.JOSTLED_HOLD if spare < 0 else tuning.NEAR_HOLD if neighbours.count else tuning.LONE_HOLD
    if me.must_sense:  # Those who are ordered together must not all look in the same steps from then on.
        hold *= (1 + (slot & 7)) / 8
    for i in range(neighbours.count):
        other, gap = agents.presence[neighbours.slots[i]], neighbours.gaps[i]
        is_contact = gap <= tuning.CONTACT_DISTANCE + (me.speed + other.speed) * dt
        neighbours.contacts = i + 1 if is_contact else neighbours.contacts
        is_leant_on = gap < -2 * tuning.TOLERATED_OVERLAP * me.radius
        if is_contact & (not other.walking) & (is_leant_on | (not me.calm)):
            agents.alarm[neighbours.slots[i]].rings = True
    # Nobody who is not a contact may reach it meanwhile.
    closing, unseen = me.speed + grid.highest_speed + 1e-9, tuning.NEIGHBOUR_DISTANCE
    unseen = neighbours.gaps[MOST_NEIGHBOURS - 1] if neighbours.count == MOST_NEIGHBOURS else unseen
    clear = neighbours.gaps[neighbours.contacts] if neighbours.contacts < neighbours.count else unseen
    neighbours.lifetime = min(max(clear / closing, tuning.CONTACT_DISTANCE / closing + dt), hold)


@subkernel
def silence_alarm(agent: Agent) -> None:
    agent.alarm.rings = False
