"""Where a follower would rather be: further from its leader, or at its own side of a ring round that."""

import math

import numpy as np

from navdemo._kernel import Floats, Ints, kernel, subkernel, subroutine
from navdemo._kernel.vectors import (
    NOWHERE,
    WHOLE_TURN,
    Vector,
    along_bearing,
    bearing_of,
    dot,
    least_turn,
    norm,
    unit,
)
from navdemo.crowd.agents.profile_data import dearest_from, has_gravity, node_under, stand_at
from navdemo.crowd.agents.records import FIXED_LEADER, Agents
from navdemo.crowd.following.ranges import is_in_view
from navdemo.crowd.following.tuning import SIGHT_CLEARANCE
from navdemo.crowd.orders import tuning
from navdemo.crowd.orders.target import Ordered
from navdemo.grid.platforms.scene import feet_of, middle_over
from navdemo.grid.platforms.stands import feet_near, node_below
from navdemo.grid.platforms.walking import WALKED, walk
from navdemo.grid.walls.ground import cell_under, distance_between
from navdemo.grid.walls.sweep import can_get_by, can_pass, crosses_edge

_KEYS = 4  # To sort by: a bearing, and then three that tell leaders apart.


def spread(agents: Agents[Ordered]) -> None:
    """Space the sides of each leader's followers evenly. They keep their order, so no two need to cross."""
    slots = agents.order["surround"].nonzero()[0].astype(np.int32)
    keys = np.empty(_KEYS * len(slots))
    count = _list_near(agents, slots, keys)
    rows = keys.reshape(-1, _KEYS)[:count]
    order = np.lexsort(rows.T)
    _give_sides(agents, slots[order], rows[order].ravel())


@kernel
def _list_near(agents: Agents[Ordered], slots: Ints, keys: Floats) -> int:
    count = 0
    for slot in slots:
        agent = agents[slot]
        order = agent.order
        offset = agent.body.position - agent.target.leader_at
        agent.target.side = 0j
        distance = distance_between(agents.profile.ground, agent.body.position, agent.target.leader_at)
        if agent.target.moving and distance < order.distance / agents.profile.tile + tuning.RING_REACH:
            point = order.point if order.leader == FIXED_LEADER else 0j
            slots[count] = slot
            keys[_KEYS * count] = bearing_of(offset)
            keys[_KEYS * count + 1] = point.real
            keys[_KEYS * count + 2] = point.imag
            keys[_KEYS * count + 3] = order.leader
            count += 1
    return count


@subkernel
def _leader_in(keys: Floats, row: int) -> tuple[float, float, float]:
    return keys[_KEYS * row + 1], keys[_KEYS * row + 2], keys[_KEYS * row + 3]


@kernel
def _give_sides(agents: Agents[Ordered], slots: Ints, keys: Floats) -> None:
    first = 0
    while first < len(slots):
        count = 0
        total = 0.0
        while first + count < len(slots) and _leader_in(keys, first + count) == _leader_in(keys, first):
            total += keys[_KEYS * (first + count)]
            count += 1
        for i in range(count):  # Turned so that on average nobody need move.
            agents[slots[first + i]].target.side = along_bearing(
                (total + (i - (count - 1) / 2) * WHOLE_TURN) / count
            )
        first += count


@subkernel
def ring_of(agent: Ordered) -> float:
    """The distance from its leader at which it takes a place."""
    least = agent.target.least
    most = agent.order.distance / agent.profile.tile
    if agent.order.surround:
        return max(tuning.RING_SHARE * most, (least + most) / 2, agent.target.contact)
    return min((least + most) / 2, least + tuning.BACK_OFF)


@subkernel
def _usable_on_floor(agent: Ordered, x: float, ring: float) -> Vector:
    """A ring is two places, one to each side."""
    scene = agent.profile.scene
    leader = agent.target.leader_at
    side = agent.target.side.real if agent.order.surround and agent.target.side else x - leader.real
    x = leader.real + math.copysign(ring, side)
    start = feet_of(scene, agent.body.position)
    feet, outcome = walk(scene, start, x, True)
    if outcome != WALKED:  # Another floor will do, if a jump would bring it back.
        highest = complex(x, start.imag - scene.physics.jump_height - scene.height / 2)
        node = node_below(scene, highest)
        feet = feet_near(scene, node, x) if node and scene.stands[node].is_on_floor else NOWHERE
    place = middle_over(scene, feet)
    is_there = (
        abs(feet.real - x) < tuning.ON_PLACE and abs(feet.imag - start.imag) <= scene.physics.jump_height
    )
    return place if (outcome == WALKED or is_there) and is_in_view(agent.profile, place, leader) else NOWHERE


@subroutine
def _usable(agent: Ordered, place: Vector, ring: float) -> Vector:
    """That place, or on tiles its cell's middle, if it can walk straight there and see its leader."""
    profile = agent.profile
    ground = profile.ground
    here = agent.body.position
    leader = agent.target.leader_at
    if has_gravity(profile):
        return _usable_on_floor(agent, place.real, ring)
    place = stand_at(profile, node_under(profile, place)) if profile.tile_by_tile else place
    radius = agent.traits.clearance
    dearest = dearest_from(ground.floor[cell_under(ground, here)])
    is_open = can_pass(ground, place, place, radius) and can_get_by(
        ground, here, place, radius * SIGHT_CLEARANCE, dearest
    )
    is_apart = (
        norm(place - leader) >= agent.target.least
        and cell_under(ground, place) != cell_under(ground, leader) * profile.tile_by_tile
    )
    is_good = (
        is_open and is_apart and not crosses_edge(ground, place, here) and is_in_view(profile, place, leader)
    )
    return place if is_good else NOWHERE


@subkernel
def place_on_ring(agent: Ordered) -> Vector:
    """The next on its way round to its side, or `NOWHERE`. It aims at where that soon will be."""
    target = agent.target
    # On a floor its side would change each time that it passed its leader, and on tiles with each step.
    is_under_way = agent.profile.tile_by_tile and norm(target.point - agent.body.position) > target.contact
    if (has_gravity(agent.profile) or is_under_way) and target.takes_place and not target.motion_left:
        return complex(target.point)
    own = bearing_of(agent.body.position - target.leader_at)
    turn = least_turn(bearing_of(target.side * 1.0) - own)
    ring = ring_of(agent)
    offset = along_bearing(own + min(max(turn, -tuning.WIDEST_CHORD), tuning.WIDEST_CHORD)) * ring
    centre = target.leader_at + target.leader_velocity * tuning.LEAD_TIME
    place = _usable(agent, centre + offset, ring)
    return _usable(agent, centre + offset * tuning.TIGHT_RING, ring) if math.isnan(place.real) else place


@subkernel
def place_further_off(agent: Ordered) -> Vector:
    """On its ring or, for want of room, just far enough. It is `NOWHERE` in a corner."""
    target = agent.target
    is_kept = target.takes_place and not target.motion_left
    if is_kept and norm(target.point - target.leader_at) >= target.least:
        return complex(target.point)  # Past a corner, the best of them may differ in every frame.
    place = _place_behind(agent, ring_of(agent))
    return _place_behind(agent, target.least + tuning.LEAST_BAND) if math.isnan(place.real) else place


@subroutine
def _place_behind(agent: Ordered, ring: float) -> Vector:
    """Straight back or else to one side, or `NOWHERE`."""
    target = agent.target
    offset = agent.body.position - target.leader_at
    away = unit(offset) if offset else agent.body.heading * -1.0
    distance = ring + max(dot(target.leader_velocity * 1.0, away), 0.0) * tuning.LEAD_TIME
    step = WHOLE_TURN / 4 / tuning.BACK_OFF_TURNS
    # It keeps to the side that it has taken, or it would dither where both are about as good.
    taken = least_turn(bearing_of(target.point - target.leader_at) - bearing_of(away)) * target.takes_place
    second_best = NOWHERE  # On tiles, the nearest middle may be out of range.
    for attempt in range(2 * tuning.BACK_OFF_TURNS + 1):
        if abs(taken) < step / 2:
            turn = (attempt + 1) // 2 * (step if attempt % 2 else -step)
        else:
            steps = attempt if attempt <= tuning.BACK_OFF_TURNS else tuning.BACK_OFF_TURNS - attempt
            turn = steps * math.copysign(step, taken)
        place = _usable(agent, target.leader_at + along_bearing(bearing_of(away) + turn) * distance, ring)
        if norm(place - target.leader_at) <= max(target.reach, distance + 1e-9):
            return place
        second_best = place if math.isnan(second_best.real) else second_best
    return second_best
