"""Where an agent comes out of a link, and who comes out next."""

import math

from navdemo._kernel import Ints, kernel, subkernel, subroutine
from navdemo._kernel.vectors import NOWHERE, Vector, norm, unit
from navdemo.crowd.agents.bins import bin_at
from navdemo.crowd.agents.filters import NO_TEAM, are_opposed, keeps_clear
from navdemo.crowd.agents.profile_data import dearest_from
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.agents.tuning import BIN
from navdemo.crowd.following.corridor import covers_steer_target, link_between, makes_for_link, point_of
from navdemo.crowd.following.links import is_on_link
from navdemo.crowd.movers.discs import tuning
from navdemo.crowd.movers.discs.proximity import ProximityGrid
from navdemo.crowd.movers.discs.records import Avoider
from navdemo.grid.walls.ground import cell_under
from navdemo.grid.walls.sweep import can_pass
from navdemo.search.wander import scrambled

_GOLDEN_TURN = complex(-0.737369, 0.67549)  # Turning by it again and again fills a disc evenly.


@subroutine
def _overlap_at(
    grid: ProximityGrid, agents: Agents[Avoider], slot: int, point: Vector, radius: float, of_guards: bool
) -> tuple[float, bool]:
    """The deepest that a disc at `point` would overlap any that it keeps clear of, and if that walks.

    A guard is one of another team that does not walk.
    """
    reach = min(math.ceil((radius + grid.largest_radius) / BIN), grid.bins.columns // 4)
    deepest = 0.0
    is_walker = False
    for row in range(-reach, reach + 1):
        for column in range(-reach, reach + 1):
            home = bin_at(grid.bins, point + complex(column, row) * BIN)
            first = grid.bins.starts[home]
            for i in range(first, grid.bins.starts[home + 1]):
                member = grid.bins.members[i]
                depth = radius + member.radius - norm(member.position - point)
                is_deeper = member.slot != slot and depth > deepest
                other = agents[member.slot]
                if is_deeper and keeps_clear(agents[slot].traits, other.traits):
                    is_foe = are_opposed(agents[slot].traits.team, other.traits.team)
                    if not of_guards or (is_foe and not other.presence.walking):
                        deepest = depth
                        is_walker = other.presence.walking
    return deepest, is_walker


@subroutine
def _meets_guard(
    grid: ProximityGrid, agents: Agents[Avoider], slot: int, end: Vector, offset: Vector
) -> bool:
    """Whether one stands on an exit, or on the line from there to a landing."""
    radius = agents[slot].traits.radius
    steps = int(norm(offset) / (radius + 0.01)) + 1 if agents[slot].traits.team != NO_TEAM else 0
    for step in range(steps):
        if _overlap_at(grid, agents, slot, end + offset * (step / steps), radius, True)[0] > 0:
            return True
    return False


@subkernel
def _leads_on(agent: Avoider, place: Vector, onward: Vector) -> bool:
    """Whether no wall stops its first steps from there."""
    stride = unit(onward - place) * min(norm(onward - place), tuning.LANDING_SIGHT)
    return can_pass(agent.profile.ground, place, place + stride, agent.traits.clearance / 2)


@subroutine
def _room_round(
    grid: ProximityGrid,
    agents: Agents[Avoider],
    slot: int,
    end: Vector,
    onward: Vector,
    may_wait: bool,
    dt: float,
) -> Vector:
    agent = agents[slot]
    ground = agents.profile.ground
    radius = agent.traits.radius
    dearest = dearest_from(ground.floor[cell_under(ground, end)])
    offset = 0j
    way = unit(onward - end + 1e-6)
    best = 0j
    least = math.inf
    margin = 2 * grid.highest_speed * dt  # Others take this step and the next before they see it.
    walkers = 0
    is_guarded = _meets_guard(grid, agents, slot, end, 0j)
    if is_guarded and not is_on_link(agent):
        return NOWHERE
    for i in range(tuning.FAR_LANDING_PLACES):
        # Only those who walk will make room. Among those who rest it must look further.
        if i == tuning.LANDING_PLACES and may_wait and least > margin and 2 * walkers > i:
            return NOWHERE
        is_open = i == 0 or can_pass(ground, end, end + offset, agent.traits.clearance, dearest)
        if is_open and (is_guarded or not _meets_guard(grid, agents, slot, end, offset)):
            overlap, is_walker = _overlap_at(grid, agents, slot, end + offset, radius + margin, False)
            if overlap == 0 and (i == 0 or _leads_on(agent, end + offset, onward)):
                return offset
            best, least = (offset, overlap) if overlap < least else (best, least)
            walkers += is_walker
        else:
            walkers += walkers > 0
        # It takes a nook only for want of another place: whoever is on the exit may shut it in.
        if i + 1 >= tuning.LANDING_PLACES and least <= (margin if i + 1 == tuning.LANDING_PLACES else 0.0):
            break
        offset = way * (radius * (2 + i / tuning.LANDING_DENSITY))
        way = way * _GOLDEN_TURN
    return best


@subkernel
def _is_next(agents: Agents[Avoider], slot: int) -> bool:
    """Two who took a link in one step would not see each other land."""
    intent = agents[slot].intent
    neighbours = agents[slot].neighbours
    for other_slot in neighbours.slots[: neighbours.count]:
        other = agents[other_slot].intent
        is_rival = other.walking and other.speed > 0 and other.steer_target == intent.steer_target
        is_rival &= not agents[other_slot].presence.gives_way  # It takes no link meanwhile.
        if (
            is_rival
            and (other.to_corner, other_slot) < (intent.to_corner, slot)
            and makes_for_link(agents[other_slot])
        ):
            return False
    return True


@subkernel
def _is_about_to_land(agent: Avoider, dt: float) -> bool:
    intent = agent.intent
    moves = agent.profile.moves
    nodes = agent.profile.nodes
    is_near = intent.to_corner <= intent.speed * dt + agent.traits.radius
    if not (intent.walking and makes_for_link(agent) and (is_near or covers_steer_target(agent))):
        return False
    link = link_between(moves, nodes[intent.corner].node, nodes[intent.corner + 1].node)
    return bool(link >= 0 and moves.link_traits[link].duration <= dt)


@subkernel
def _exit_of(agent: Avoider) -> int:
    return int(agent.profile.nodes[agent.intent.corner + 1].node)


@kernel
def list_landers(agents: Agents[Avoider], slots: Ints, dt: float, landers: Ints) -> int:
    """Those who are next at the entry of a link. Returns how many."""
    count = 0
    for slot in slots:
        agent = agents[slot]
        agent.steering.lets_other_land = False
        landers[count] = slot
        count += _is_about_to_land(agent, dt) and agent.intent.speed > 0 and _is_next(agents, slot)
    return count


@kernel
def choose_landers(agents: Agents[Avoider], landers: Ints, frame: int) -> None:
    """One to each exit, whichever entries they are at. They draw lots, so one who is stuck bars nobody."""
    for slot in landers:
        lot = scrambled(scrambled(frame) ^ agents[slot].traits.number), slot
        for other in landers:
            if _exit_of(agents[other]) == _exit_of(agents[slot]):
                is_beaten = (scrambled(scrambled(frame) ^ agents[other].traits.number), other) < lot
                agents[slot].steering.lets_other_land |= is_beaten


@subkernel
def landing_of(grid: ProximityGrid, agents: Agents[Avoider], slot: int, dt: float) -> Vector:
    """As it comes out, the offset from the exit to a place with room, or else to the least crowded.

    It is `NOWHERE` for one that had better wait before a link that takes no time.
    """
    agent = agents[slot]
    intent = agent.intent
    here = agent.body.position
    last = agent.corridor.last
    if is_on_link(agent):
        onward = point_of(agent, min(intent.corner + 1, last)) if intent.walking else here
        is_across = agent.crossing.time_left <= dt + 1e-9
        return _room_round(grid, agents, slot, here, onward, False, dt) if is_across else 0j
    if not _is_about_to_land(agent, dt):
        return 0j
    if agent.steering.lets_other_land or not _is_next(agents, slot):
        return NOWHERE
    end = point_of(agent, intent.corner + 1)
    onward = point_of(agent, min(intent.corner + 2, last))
    return _room_round(grid, agents, slot, end, onward, intent.futile_time < tuning.STUCK_PATIENCE, dt)
