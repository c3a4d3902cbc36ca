"""Stage, in lanes: an agent lists its nearest neighbours, and chooses how to dodge them.

Those who lie side by side look together, and each candidate is shown to them all. What one finds does not
depend on who looks with it.
"""

import math
from typing import NamedTuple

from navdemo._kernel import Ints, kernel, subkernel
from navdemo._kernel.lanes import WIDTH, any_lane, clamp, highest_lane, lanes_from, new_list, where
from navdemo._kernel.vectors import Vector, norm, pair, unit
from navdemo.crowd.agents.bins import Binned, line_at
from navdemo.crowd.agents.filters import are_opposed, keeps_clear
from navdemo.crowd.agents.records import IMMOVABLE, Agents
from navdemo.crowd.agents.tuning import BIN, TOUCHING
from navdemo.crowd.movers.discs import tuning
from navdemo.crowd.movers.discs.gliding.dodge import distance_to_stop, dodge
from navdemo.crowd.movers.discs.proximity import ProximityGrid
from navdemo.crowd.movers.discs.records import FAR, MOST_NEIGHBOURS, Avoider, Presence, gap_between
from navdemo.grid.walls.ground import realm_at

_NOBODY = 2**31 - 1  # As a key, which is a neighbour's rank by its gap and, below that, its slot.
_LEAST_SLOTS = 2**22


class _Box(NamedTuple):
    """Bins, with both ends included."""

    left: int
    top: int
    right: int
    bottom: int


@subkernel
def _sight_of(me: Presence, dt: float) -> float:
    """The widest gap at which someone is a neighbour."""
    is_on_rails = me.is_driven & me.walking & (me.mass >= IMMOVABLE)  # It must see a junction in good time.
    least = where(is_on_rails, tuning.JUNCTION_SIGHT, tuning.NEIGHBOUR_DISTANCE)
    return clamp(me.speed * (2 * dt) + tuning.CONTACT_DISTANCE, least, tuning.LONGEST_SIGHT)


@subkernel
def _box_round(grid: ProximityGrid, me: Presence, dt: float) -> _Box:
    reach = me.radius + _sight_of(me, dt) + grid.largest_radius + tuning.BERTH
    x, y = pair(me.position)
    return _Box(line_at(x - reach), line_at(y - reach), line_at(x + reach), line_at(y + reach))


@subkernel
def _company_of(
    grid: ProximityGrid, agents: Agents[Avoider], slots: Ints, realm: int, dt: float
) -> tuple[int, _Box]:
    """How many of the first slots lie near enough to look together, and the bins that they can see."""
    box = _box_round(grid, agents[slots[0]].presence, dt)
    ground = agents.profile.ground
    count = 1
    while count < min(WIDTH, len(slots)):
        more = _box_round(grid, agents[slots[count]].presence, dt)
        both = _Box(
            min(box.left, more.left),
            min(box.top, more.top),
            max(box.right, more.right),
            max(box.bottom, more.bottom),
        )
        is_elsewhere = realm_at(ground, agents[slots[count]].presence.position * 1.0) != realm
        if is_elsewhere or (both.right - both.left + 1) * (both.bottom - both.top + 1) > tuning.MOST_BINS:
            break
        box = both
        count += 1
    return count, box


@subkernel
def _ring(agents: Agents[Avoider], slot: int, rings: bool) -> None:
    """Lanes that ring nobody repeat one that does."""
    if any_lane(rings):
        agents[where(rings, slot, highest_lane(where(rings, slot, 0)))].alarm.rings = True


@subkernel
def _heeds(agents: Agents[Avoider], slot: int, other_slot: int, gap: float) -> bool:
    """One that it ignores must be woken if that has to keep clear itself, or had to until now."""
    traits = agents[slot].traits
    other = agents[other_slot].traits
    me = agents[slot].presence
    is_concerned = (keeps_clear(other, traits) & (not me.calm)) | me.has_jumped
    if any_lane((gap <= tuning.NEIGHBOUR_DISTANCE) & is_concerned & (not keeps_clear(traits, other))):
        agents[other_slot].alarm.rings = True
    return keeps_clear(traits, other)


@subkernel
def _insert(nearest: list[int], key: int, may_be_listed: bool) -> None:
    for place in range(MOST_NEIGHBOURS if may_be_listed else 0):
        key = where(key == nearest[place], _NOBODY, key)
    for place in range(MOST_NEIGHBOURS):
        nearest[place], key = min(nearest[place], key), max(nearest[place], key)


@subkernel
def _find_neighbours(
    grid: ProximityGrid, agents: Agents[Avoider], slot: int, box: _Box, realm: int, dt: float
) -> tuple[int, Vector]:
    """Returns how many, and in a pile the way out. The nearest few would not show that."""
    bins = grid.bins
    me = agents[slot].presence
    here: Vector = me.position - 0j  # In 32 bits, as the bins have it.
    radius = me.radius
    sight = _sight_of(me, dt)
    slot_count = max(bins.mask + 1, _LEAST_SLOTS)
    last_rank = _NOBODY // slot_count - 1
    scale = last_rank / (sight + radius)
    nearest = new_list(_NOBODY)
    is_piled = agents[slot].neighbours.is_piled
    outward = 0j
    total = bins.starts[bins.mask + 1]
    for row in range(box.top, min(box.bottom + 1, box.top + (bins.mask + 1) // bins.columns)):
        first = (row * bins.columns + box.left) & bins.mask
        last = (first + min(box.right - box.left, bins.columns - 1)) & bins.mask
        for i in range(bins.starts[first], bins.starts[last + 1] + (total if last < first else 0)):
            member: Binned = bins.members[i if i < total else i - total]
            if realm_at(agents.profile.ground, member.position * 1.0) != realm:
                continue
            to_rim = norm(here - member.position) - member.radius
            is_seen = (to_rim - radius < sight) & (slot != member.slot)
            if agents.profile.has_filters:
                is_seen &= _heeds(agents, slot, member.slot, where(is_seen, to_rim - radius, FAR))
            if any_lane(is_piled):
                closeness = where(
                    is_seen & is_piled, 1 / (to_rim + member.radius + radius * tuning.TOLERATED_OVERLAP), 0.0
                )
                outward += (here - member.position) * (closeness * closeness)
            key = int(clamp(to_rim * scale, 0.0, last_rank)) * slot_count + member.slot
            _insert(nearest, where(is_seen, key, _NOBODY), member.radius > tuning.WIDE)
    neighbours = agents[slot].neighbours
    count = 0
    for place in range(MOST_NEIGHBOURS):
        is_found = nearest[place] != _NOBODY
        neighbours.slots[place] = where(is_found, nearest[place] & (slot_count - 1), slot)
        count += is_found
    neighbours.count = count
    return count, outward


@subkernel
def _is_quarry_of(agent: Avoider, chaser: Avoider, clock: float) -> bool:
    """Whether it stands just where the chaser is bound. If it gave ground, it would be driven for ever."""
    if agent.presence.walking or agent.presence.gives_way or agent.destination.moving:
        return False
    # Two who were only sent to one point may have to change places.
    is_tracked = chaser.destination.moving or clock - chaser.destination.since < tuning.TRACKING_TIME
    is_there = norm(chaser.signal.quarry - agent.presence.position) < TOUCHING
    return is_there and (is_tracked or not agent.destination.exists)


@subkernel
def _note_firm(agents: Agents[Avoider], agent: Avoider, clock: float) -> None:
    """For one lane, since a team has 64 bits."""
    neighbours = agent.neighbours
    neighbours.firm = neighbours.enemies = 0
    for i in range(neighbours.count * agents.profile.has_filters):
        other = agents[neighbours.slots[i]].traits
        neighbours.enemies |= are_opposed(agent.traits.team, other.team) << i
        neighbours.firm |= (not keeps_clear(other, agent.traits)) << i
    neighbours.opposed = neighbours.enemies
    is_landing = not agent.presence.walking or distance_to_stop(agent) < tuning.QUARRY_REACH
    for i in range(neighbours.count * is_landing):
        beside = agents[neighbours.slots[i]]
        neighbours.opposed |= (
            _is_quarry_of(agent, beside, clock) or _is_quarry_of(beside, agent, clock)
        ) << i
    neighbours.firm |= neighbours.opposed


@subkernel
def _time_to_turn(me: Presence, clock: float) -> float:
    """Rows of bins take turns, so that the work is spread over the steps and neighbours look together."""
    row = int(clamp((me.position - 0j).imag / BIN, 0.0, FAR))
    turns = clock / tuning.LOOK_EVERY + 0.5 / tuning.TURNS
    phase = (row & (tuning.TURNS - 1)) / tuning.TURNS + (turns - math.floor(turns)) + 0.5
    return (1.5 - (phase - int(phase))) * tuning.LOOK_EVERY


@subkernel
def _find_contacts(
    grid: ProximityGrid, agents: Agents[Avoider], slot: int, count: int, clock: float, dt: float
) -> None:
    """Note who may touch it before it looks again, and wake those of them who rest."""
    neighbours = agents[slot].neighbours
    me = agents[slot].presence
    closing = me.speed + (grid.highest_speed + 1e-9)
    time = _time_to_turn(me, clock)
    reach = max(closing * max(time, dt) + me.radius * tuning.COMFORT, closing * dt + tuning.CONTACT_DISTANCE)
    contacts = stacked = 0
    gap = 0.0
    for i in range(highest_lane(count)):
        other = agents[neighbours.slots[i]].presence
        gap = where(i < count, gap_between(me, other), FAR)
        contacts = where(gap <= reach, i + 1, contacts)
        is_leant_on = gap < (me.radius + other.radius) * -tuning.SQUASHED
        stacked += gap < (me.radius + other.radius) * -tuning.STACKED
        rouses = (gap <= me.speed * dt + tuning.CONTACT_DISTANCE) & (not other.walking)
        _ring(
            agents, neighbours.slots[i], rouses & (is_leant_on | (not me.calm)) | me.has_jumped & (i < count)
        )
    neighbours.contacts = min(contacts, count)
    neighbours.is_piled = stacked >= tuning.PILE
    is_full = count == MOST_NEIGHBOURS
    unseen = where(is_full, max(gap, 0.0) + me.radius * tuning.MOST_OVERLAP, _sight_of(me, dt))
    neighbours.longest_step = where(stacked >= tuning.PILE, FAR, unseen / 2)
    agents[slot].presence.has_jumped = False
    agents[slot].presence.look_in = min(time, unseen / closing)


@kernel
def look(slots: Ints, agents: Agents[Avoider], grid: ProximityGrid, clock: float, dt: float) -> None:
    first = 0
    while first < len(slots):
        realm = realm_at(agents.profile.ground, agents[slots[first]].presence.position * 1.0)
        size, box = _company_of(grid, agents, slots[first:], realm, dt)
        company = slots[first : first + size]
        slot = lanes_from(company, 0)
        count, outward = _find_neighbours(grid, agents, slot, box, realm, dt)
        for each in company:
            _note_firm(agents, agents[each], clock)
        _find_contacts(grid, agents, slot, count, clock, dt)
        neighbours = agents[slot].neighbours
        flight = unit(outward) * agents[slot].glide.top_speed
        neighbours.sideways = where(neighbours.is_piled, flight, dodge(agents, agents[slot], count))
        first += size
