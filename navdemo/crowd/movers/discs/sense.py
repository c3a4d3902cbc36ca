"""Stage: who and what is near each agent. It looks only as often as it must."""

import math

from navdemo._kernel import Ints, subkernel
from navdemo._kernel.intrinsics import prefetch, prefetch_record
from navdemo._kernel.vectors import dot
from navdemo.crowd.agents.bins import Binned, bin_at
from navdemo.crowd.agents.filters import are_opposed, keeps_clear
from navdemo.crowd.agents.profile_data import dearest_from
from navdemo.crowd.agents.records import Agents, Traits
from navdemo.crowd.agents.tuning import BIN, TOUCHING
from navdemo.crowd.movers.discs import tuning
from navdemo.crowd.movers.discs.proximity import ProximityGrid
from navdemo.crowd.movers.discs.records import MOST_NEIGHBOURS, ON_LINK, Avoider, Neighbours, gives_way
from navdemo.grid.walls.nearest import NO_WALL, SLACK, nearest_wall
from navdemo.grid.walls.sweep import cell_under


@subkernel
def _ignores(agents: Agents[Avoider], slot: int, other_slot: int, gap: float) -> bool:
    """One that is ignored may still have to keep clear itself, and so must be woken."""
    traits = agents[slot].traits
    other = agents[other_slot].traits
    if keeps_clear(traits, other):
        return False
    if gap <= tuning.CONTACT_DISTANCE and keeps_clear(other, traits) and not agents[slot].presence.calm:
        agents[other_slot].alarm.rings = True
    return True


@subkernel
def _note_firm(agents: Agents[Avoider], neighbours: Neighbours, traits: Traits) -> None:
    neighbours.firm = neighbours.opposed = 0
    for i in range(neighbours.count):
        other = agents[neighbours.slots[i]].traits
        neighbours.opposed |= are_opposed(traits.team, other.team) << i
        neighbours.firm |= neighbours.opposed | (not keeps_clear(other, traits)) << i


@subkernel
def _is_among(slot: int, slots: Ints, count: int) -> bool:
    is_found = False
    for i in range(count):
        is_found |= slots[i] == slot
    return is_found


@subkernel
def _find_neighbours(grid: ProximityGrid, agents: Agents[Avoider], slot: int, dt: float) -> int:
    neighbours = agents[slot].neighbours
    me = agents[slot].presence
    here = me.position
    radius = me.radius
    widest = max(tuning.NEIGHBOUR_DISTANCE, 2 * me.speed * dt + tuning.CONTACT_DISTANCE)
    slots = neighbours.slots
    gaps = neighbours.gaps
    mask = grid.bins.mask
    count = 0
    if neighbours.count == MOST_NEIGHBOURS:  # In a press, those that it had are still about as near.
        widest = min(widest, max(gaps[MOST_NEIGHBOURS - 1], 0.0) + 2 * grid.highest_speed * dt)
    reach = min((radius + widest + grid.largest_radius) / BIN, grid.bins.columns // 4 - 1)
    x = here.real / BIN
    y = here.imag / BIN
    total = grid.bins.starts[mask + 1]
    left, right = math.floor(x - reach), math.floor(x + reach)
    for row in range(math.floor(y - reach), math.floor(y + reach) + 1):
        first = (row * grid.bins.columns + left) & mask
        last = (row * grid.bins.columns + right) & mask
        begin = grid.bins.starts[first]
        end = grid.bins.starts[last + 1] + (total if last < first else 0)
        most = (right - left + 1) * grid.bin_capacity
        stride = 1 if end - begin <= most else (end - begin) // most + 1  # A pile is only sampled.
        i = begin - stride + (slot % stride if stride > 1 else 0)
        while i + stride < end:
            i += stride
            member: Binned = grid.bins.members[i if i < total else i - total]
            square = dot(member.position - here, member.position - here)
            radii = radius + member.radius
            if square >= max(radii + widest, 0.0) ** 2 or member.slot == slot:
                continue
            gap = math.sqrt(square) - radii
            place = min(count, MOST_NEIGHBOURS - 1)
            if member.radius > tuning.WIDE and _is_among(member.slot, slots, count):
                continue
            if agents.profile.has_filters and _ignores(agents, slot, member.slot, gap):
                continue
            while place > 0 and gaps[place - 1] > gap:
                slots[place] = slots[place - 1]
                gaps[place] = gaps[place - 1]
                place -= 1
            slots[place] = member.slot
            gaps[place] = gap
            count = min(count + 1, MOST_NEIGHBOURS)
            widest = gaps[count - 1] if count == MOST_NEIGHBOURS else widest
    return count


@subkernel
def dearest_ground(agent: Avoider) -> float:
    """Ground far dearer than both its own and its path's is a wall to steering, though not to sliding."""
    ground = agent.profile.ground
    intent = agent.intent
    cost = max(
        ground.floor[cell_under(ground, agent.body.position)], intent.path_cost if intent.walking else 0.0
    )
    return dearest_from(cost)


@subkernel
def find_boundary(agent: Avoider) -> None:
    """Note the two nearest faces, so that later stages can respect walls without reading the map."""
    boundary = agent.boundary
    ground = agent.profile.ground
    here = agent.body.position
    clearance = agent.traits.clearance
    reach = tuning.WALL_DISTANCE
    dear = dearest_ground(agent), max(clearance - tuning.DEAR_MARGIN, 0.0)
    first = nearest_wall(ground, here, clearance + reach, NO_WALL, dear, clearance)
    second = nearest_wall(ground, here, clearance + reach, first, dear, clearance) if first[0] else NO_WALL
    boundary.normal = first[0]
    boundary.gap = first[1] - clearance
    boundary.other_normal = second[0]
    boundary.other_gap = second[1] - clearance
    agent.surroundings.is_by_wall = boundary.gap < tuning.BY_WALL
    boundary.version = agent.profile.increases.version
    boundary.centre = here
    boundary.room = min(first[1] - clearance, reach) - 10 * SLACK
    boundary.narrow = (
        dot(first[0], second[0]) < tuning.FACING_WALLS and first[1] + second[1] < 4 * agent.traits.radius
    )


@subkernel
def grow_older(agent: Avoider, dt: float) -> None:
    """Decide whether it looks round in this step. It does if what it last saw would not hold to the end."""
    neighbours = agent.neighbours
    me = agent.presence
    neighbours.age = dt + neighbours.age * (not neighbours.fresh)
    is_due = (neighbours.age + dt > neighbours.lifetime) | gives_way(me) | me.has_changed
    neighbours.fresh = is_due & me.awake & (me.state != ON_LINK)


@subkernel
def prefetch_surroundings(grid: ProximityGrid, agents: Agents[Avoider], slot: int) -> None:
    """The three rows of bins and of cells that it is about to read."""
    ground = agents.profile.ground
    here = agents[slot].presence.position
    home = bin_at(grid.bins, here) - 1
    cell = cell_under(ground, here)
    for row in range(-1, 2):
        prefetch(grid.bins.members, grid.bins.starts[(home + row * grid.bins.columns) & grid.bins.mask])
        prefetch(ground.floor, cell + row * ground.plane.stride - 1)
        prefetch(ground.floor, cell + row * ground.plane.stride + 1)


@subkernel
def look_round(grid: ProximityGrid, agents: Agents[Avoider], slot: int, dt: float) -> None:
    """Find its neighbours, and begin to fetch the nearest."""
    neighbours = agents[slot].neighbours
    neighbours.count = _find_neighbours(grid, agents, slot, dt)
    for i in range(tuning.PREFETCHED):
        prefetch_record(agents[neighbours.slots[i]].presence)


@subkernel
def find_contacts(grid: ProximityGrid, agents: Agents[Avoider], slot: int, dt: float) -> None:
    """Note who may touch it before it looks again, and wake those of them who rest."""
    neighbours = agents[slot].neighbours
    me = agents[slot].presence
    if agents.profile.has_filters:
        _note_firm(agents, neighbours, agents[slot].traits)
    spare = (neighbours.gaps[0] if neighbours.count else tuning.NEIGHBOUR_DISTANCE) - TOUCHING
    surroundings = agents[slot].surroundings
    surroundings.jostled = spare < 0
    neighbours.contacts = 0
    hold = tuning.JOSTLED_HOLD if spare < 0 else tuning.NEAR_HOLD if neighbours.count else tuning.LONE_HOLD
    if me.has_changed:  # Those who are ordered together must not all look in the same steps from then on.
        hold *= (1 + slot % tuning.STAGGER) / tuning.STAGGER
    for i in range(neighbours.count):
        other = agents[neighbours.slots[i]].presence
        gap = neighbours.gaps[i]
        is_contact = gap <= tuning.CONTACT_DISTANCE + (me.speed + other.speed) * dt
        neighbours.contacts = i + 1 if is_contact else neighbours.contacts
        is_leant_on = gap < -2 * tuning.TOLERATED_OVERLAP * me.radius
        if is_contact & (not other.walking) & (is_leant_on | (not me.calm)):
            agents[neighbours.slots[i]].alarm.rings = True
    surroundings.contacts = neighbours.contacts
    surroundings.walkers = 0
    for i in range(neighbours.contacts):
        surroundings.walkers += agents[neighbours.slots[i]].presence.walking
    # Nobody who is not a contact may reach it meanwhile.
    closing = me.speed + grid.highest_speed + 1e-9
    unseen = tuning.NEIGHBOUR_DISTANCE
    unseen = neighbours.gaps[MOST_NEIGHBOURS - 1] if neighbours.count == MOST_NEIGHBOURS else unseen
    clear = neighbours.gaps[neighbours.contacts] if neighbours.contacts < neighbours.count else unseen
    neighbours.lifetime = min(max(clear / closing, tuning.CONTACT_DISTANCE / closing + dt), hold)


@subkernel
def silence_alarm(agent: Avoider) -> None:
    agent.alarm.rings = False
