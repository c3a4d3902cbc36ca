"""Stay near to a leader and in sight of it, and fail when it is gone.

Its target is the leader itself or, while it backs off or goes round, a place that moves with the leader.
"""

import math

from navdemo import _checks
from navdemo._kernel import Ints, kernel, subkernel
from navdemo._kernel.vectors import NOWHERE, Vector, dot, norm, unit
from navdemo.crowd.agents.filters import are_opposed, keeps_clear
from navdemo.crowd.agents.profile_data import has_gravity, to_ground, to_world
from navdemo.crowd.agents.records import FIXED_LEADER, Agents, Relation
from navdemo.crowd.agents.tuning import LEAST_PACE, TELEPORT, TOUCHING
from navdemo.crowd.following.advance import Ending, ending_of
from navdemo.crowd.following.corridor import remaining_of
from navdemo.crowd.following.ranges import is_in_view, is_with_leader
from navdemo.crowd.following.records import Trip
from navdemo.crowd.orders import tuning
from navdemo.crowd.orders.places import place_further_off, place_on_ring, ring_of, spread
from navdemo.crowd.orders.records import Guidance
from navdemo.crowd.orders.target import Moment, Order, Ordered, emit, is_new
from navdemo.grid.platforms.scene import mirrored
from navdemo.grid.platforms.stands import come_down
from navdemo.grid.walls.ground import are_apart, distance_between
from navdemo.paths import Outcome

RELATION = Relation.POINT
REFERS_TO = "leader"
GUIDES = True


def order(entity: int, distance: float, min_distance: float, surround: bool) -> Order:
    entity = _checks.integer(entity, "entity", most=2**63 - 1)
    distance = _checks.number(distance, "distance", least=0)
    if (least := _checks.number(min_distance, "min_distance", least=0)) > distance:
        raise ValueError(f"min_distance must be at most distance, {distance}, not {min_distance}")
    return Order(
        __name__,
        RELATION,
        distance=distance,
        closest=True,
        leader=entity,
        min_distance=least,
        surround=bool(surround),
    )


def update(agents: Agents[Ordered], slots: Ints, moment: Moment) -> None:
    if _update(agents, slots, moment):
        spread(agents)


@subkernel
def _on_floor(agent: Ordered, world: Vector, clock: float) -> Vector:
    """To a follower with gravity, a leader that jumps or flies is on the floor below it.

    Over a drop it may yet land beyond, so for a while it is still where it took off.
    """
    profile = agent.profile
    target = agent.target
    point = to_ground(profile, world)
    lowered = come_down(profile.scene, point)
    level = mirrored(profile.scene, target.leader_at).imag + tuning.LEAST_DROP
    is_over_drop = mirrored(profile.scene, point).imag < level < mirrored(profile.scene, lowered).imag
    if is_over_drop and target.moving and clock - target.sure_at < tuning.LONGEST_LEAP:
        return to_world(profile, target.leader_at)
    target.sure_at = clock
    return world if lowered == point else to_world(profile, lowered)


@subkernel
def _head_of_chain(agents: Agents[Ordered], slot: int) -> Vector:
    for _ in range(tuning.LONGEST_CHAIN):
        if agents[slot].order.leader < 0:
            break
        slot = agents[slot].order.leader
    return complex(agents[slot].body.position)


@subkernel
def _watch_leader(agents: Agents[Ordered], own_slot: int, world: Vector, dt: float) -> None:
    profile = agents.profile
    agent = agents[own_slot]
    target = agent.target
    slot = agent.order.leader
    contact = agent.traits.radius
    is_jostled = False  # Its followers would drive it before them, if they took that for walking.
    if slot != FIXED_LEADER:
        is_jostled = agents[slot].intent.state != Trip.WALKING and not agents[slot].traits.is_placed
        is_coming = agents[slot].order.leader == own_slot and not agents[slot].target.takes_place
        is_coming &= agents[slot].target.reach >= target.least  # Or it must keep backing off.
        is_jostled |= is_coming and is_with_leader(agent)  # Each would keep up with the other for ever.
        contact += agents[slot].traits.radius
    if has_gravity(profile):  # They meet side by side, though its middle may be over its leader's.
        rise = abs(to_ground(profile, world).imag - agent.body.position.imag)
        contact = norm(complex(contact, min(rise, profile.scene.height / 2)))
    plane = profile.ground.plane
    target.contact = max(plane.cell_width, plane.cell_height) if profile.tile_by_tile else contact
    step = (to_ground(profile, world) - target.leader_at) * (target.moving and not is_jostled)
    target.leader_at = to_ground(profile, world)
    target.head_at = target.leader_at if slot == FIXED_LEADER else _head_of_chain(agents, slot)
    target.motion_left = tuning.LEADER_FRAMES if step else max(target.motion_left - 1, 0)
    if not target.motion_left or norm(step) > TELEPORT:
        target.leader_velocity = 0j
    else:
        target.leader_velocity += (step - target.leader_velocity * dt) * (1 / max(dt, tuning.LEADER_MEMORY))
    target.tries *= not target.motion_left


@subkernel
def _would_shove(agents: Agents[Ordered], agent: Ordered) -> bool:
    """Whether its leader is a body to it. To press on would then be to drive that before it."""
    if not agents.profile.is_solid or agent.order.leader == FIXED_LEADER:
        return False
    return keeps_clear(agent.traits, agents[agent.order.leader].traits)


@subkernel
def _stands_its_ground(agents: Agents[Ordered], slot: int) -> bool:
    """Whether it has closed with its own chaser, or an enemy who walks. To keep ahead would be to retreat."""
    agent = agents[slot]
    target = agent.target
    if agent.order.leader == FIXED_LEADER or target.least:
        return False
    leader = agents[agent.order.leader]
    is_foe = leader.order.leader == slot or (
        target.motion_left > 0 and are_opposed(agent.traits.team, leader.traits.team)
    )
    return is_foe and norm(agent.body.position - target.leader_at) <= target.reach + tuning.CLOSED_IN


@subkernel
def _wants_further_off(agent: Ordered) -> bool:
    target = agent.target
    offset = agent.body.position - target.leader_at
    if norm(offset) < target.least:
        return True
    is_pursued = dot(target.leader_velocity * 1.0, offset) > 0
    return (
        target.takes_place
        and not agent.order.surround
        and norm(offset) < ring_of(agent) + tuning.ON_PLACE * (1 if is_pursued else -1)
    )


@subkernel
def _wants_side(agent: Ordered) -> bool:
    target = agent.target
    if not (agent.order.surround and target.side):
        return False
    ring = ring_of(agent)
    offset = agent.body.position - target.leader_at
    if target.motion_left:
        return True
    leeway = tuning.ON_PLACE if target.takes_place else tuning.OFF_SIDE * ring
    return norm(offset - target.side * (ring if target.takes_place else norm(offset))) > leeway


@subkernel
def _place_for(agent: Ordered) -> Vector:
    """Or `NOWHERE`. Round a leader that stands it tries only a few times, so that all come to rest."""
    target = agent.target
    if agent.validity.is_held or agent.validity.escape or agent.traits.speed == 0:
        return NOWHERE
    if are_apart(agent.profile.ground, agent.body.position, target.leader_at):
        return NOWHERE
    if target.takes_place:
        is_over = ending_of(agent) != Ending.NONE or agent.intent.futile_time > tuning.PLACE_PATIENCE
        if is_over and not target.motion_left:
            return NOWHERE
    elif target.tries >= tuning.MOST_TRIES:
        return NOWHERE
    place = place_on_ring(agent) if _wants_side(agent) else NOWHERE
    place = place_further_off(agent) if math.isnan(place.real) and _wants_further_off(agent) else place
    is_there = norm(place - agent.body.position) < tuning.ON_PLACE / 2 and not target.motion_left
    return NOWHERE if is_there else place


@subkernel
def _make_for_place(agent: Ordered, place: Vector) -> None:
    """Its pace settles at the leader's own."""
    target = agent.target
    target.point = target.guide_point = place
    target.world = to_world(agent.profile, place)
    target.radius = 0.0
    target.guidance = (
        Guidance.SEARCH if agent.profile.tile_by_tile or has_gravity(agent.profile) else Guidance.STRAIGHT
    )
    pace = norm(place - agent.body.position) / (tuning.LEAD_TIME * agent.traits.speed)
    is_free = target.motion_left > 0 and not agent.profile.tile_by_tile
    target.pace = min(max(pace, LEAST_PACE if is_free else tuning.PLACE_PACE), 1.0)


@subkernel
def _pace_in_band(agent: Ordered, depth: float, dt: float) -> float:
    """Between two distances, or with long steps, there is no room to find the leader's pace by depth."""
    target = agent.target
    receding = dot(target.leader_velocity * 1.0, unit(target.leader_at - agent.body.position))
    lag = tuning.TRAILING_DEPTH * (target.radius - target.least) - depth
    return min((receding + lag / max(2 * dt, tuning.LEADER_MEMORY)) / (agent.traits.speed + 1e-9), 1.0)


@subkernel
def _pace_when_cut_off(agent: Ordered) -> float:
    """1 if it has a route. One that stops short trails its moving end, or it would halt at every cell."""
    speed = agent.traits.speed
    if not (agent.intent.routed and agent.path.outcome != Outcome.FOUND.value):
        return 1.0
    drift = dot(agent.target.leader_velocity * 1.0, unit(agent.corridor.end - agent.body.position))
    if drift <= tuning.LEAST_DRIFT * speed:
        return 1.0
    lag = remaining_of(agent) / tuning.CUT_OFF_LAG
    return min(drift / (speed + 1e-9) * max(lag, tuning.LEAST_LAG) + max(lag - tuning.MOST_LAG, 0.0), 1.0)


@subkernel
def _make_for_leader(agent: Ordered, world: Vector, dt: float) -> None:
    target = agent.target
    here = agent.body.position
    target.point = target.leader_at
    target.world = world
    depth = target.radius - distance_between(agent.profile.ground, target.point, here)
    # In a press it goes a little deeper, or each nudge would have it set out again.
    is_pressing = agent.surroundings.contacts > 0 and not (target.satisfied or target.motion_left)
    is_pressing &= agent.intent.walking and agent.intent.futile_time < tuning.PLACE_PATIENCE
    margin = min(tuning.ON_PLACE, max(target.radius - max(target.contact, target.least), 0.0) / 2)
    is_deep = depth >= margin * (is_pressing and not agent.profile.tile_by_tile)
    is_near = is_deep and not agent.validity.is_held and is_in_view(agent.profile, here, target.point)
    # The deeper in range the slower it goes, which settles at the leader's own pace.
    waits = target.satisfied and not agent.surroundings.contacts  # In a party it would hold up the rest.
    # On tiles it would back away from its leader at that pace too.
    waits |= agent.profile.tile_by_tile and dot(target.leader_velocity * 1.0, here - target.point) > 0
    is_trailing = is_near and target.motion_left > 0 and not waits
    pace = 1 - depth / (tuning.TRAILING_DEPTH * target.radius + 1e-9) if is_trailing else 1.0 - is_near
    overshoots = agent.traits.speed * dt > tuning.TRAILING_DEPTH * target.radius
    is_narrow = target.least > 0 or (overshoots and not agent.profile.tile_by_tile)
    if is_narrow and target.motion_left and (is_near or -tuning.BACK_OFF < depth < 0):
        least_pace = 0.0 if is_near else tuning.PLACE_PACE if target.least else LEAST_PACE
        pace = max(_pace_in_band(agent, depth, dt), least_pace)
    target.satisfied = is_near and pace < LEAST_PACE
    target.pace = 1.0 if target.satisfied else min(pace, _pace_when_cut_off(agent))


@kernel
def _update(agents: Agents[Ordered], slots: Ints, moment: Moment) -> bool:
    """Returns whether any surrounds its leader."""
    tile = agents.profile.tile
    any_surrounds = False
    for slot in slots:
        agent = agents[slot]
        target = agent.target
        order = agent.order
        is_lost = order.leader < 0 and order.leader != FIXED_LEADER
        if is_new(agent) or is_lost == target.moving:  # It has lost or regained its leader.
            emit(agent, order.point, is_lost)
            target.side = 0j
        if is_lost:
            target.relation = Relation.NONE
            continue
        world = order.point if order.leader == FIXED_LEADER else agents[order.leader].shown.position
        if has_gravity(agents.profile) and not agent.validity.is_held:
            world = _on_floor(agent, world, moment.clock)
        _watch_leader(agents, slot, world, moment.dt)
        target.reach = max(order.distance / tile, target.contact + 2 * TOUCHING)
        target.least = max(min(order.min_distance / tile, order.distance / tile - tuning.LEAST_BAND), 0.0)
        has_place = (order.surround or target.least > 0) and not _stands_its_ground(agents, slot)
        place = _place_for(agent) if has_place else NOWHERE
        if target.takes_place == math.isnan(place.real):
            motion_left = target.motion_left
            emit(agent, world, False)
            target.motion_left = motion_left
            target.takes_place = not math.isnan(place.real)
            target.tries += target.takes_place
        target.moving = True
        if target.takes_place:
            _make_for_place(agent, place)
        else:
            target.radius = target.reach if _would_shove(agents, agent) else order.distance / tile
            _make_for_leader(agent, world, moment.dt)
        any_surrounds |= order.surround
    return any_surrounds
