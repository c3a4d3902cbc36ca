"""Stay near to a leader and in sight of it, and fail when it is gone."""

from navdemo import _checks
from navdemo._kernel import Ints, kernel, subkernel
from navdemo.crowd import tuning
from navdemo.crowd.arrays import FIXED_LEADER, LOST_LEADER, Agents, Query
from navdemo.crowd.orders.target import Order, emit, is_new
from navdemo.crowd.profile_data import ProfileData, to_ground
from navdemo.crowd.ranges import sees
from navdemo.crowd.vectors import Vector, span
from navdemo.crowd.walls import can_pass
from navdemo.search.intrinsics import records_at


def order(entity: int, distance: float) -> Order:
    entity = _checks.integer(entity, "entity", most=2**63 - 1)
    distance = _checks.number(distance, "distance", least=0)
    return Order(__name__, Query.POINT, distance=distance, closest=True, leader=entity)


@subkernel
def _is_in_view(profile: ProfileData, here: Vector, leader: Vector) -> bool:
    """What it can walk or fly through hides nothing, or two swimmers could never see each other."""
    return can_pass(profile.ground, here, leader) or sees(profile.sight, here, leader, 0.0)


@kernel
def update(agents: Agents, slots: Ints) -> None:
    profile = agents.profile
    for slot in slots:
        agent = records_at(agents, slot)
        target, here, world, leader = agent.target, agent.body.position, agent.given.point, agent.given.leader
        if is_new(agent) or (leader == LOST_LEADER) == target.moving:  # It has lost or regained its leader.
            emit(agent, world, leader == LOST_LEADER)
        if leader == LOST_LEADER:
            target.query = Query.NONE
            continue
        if leader != FIXED_LEADER:
            result, given = agents.result[leader], agents.given[leader]
            world = result.position if result.placed == given.placed else given.position
        has_moved = target.moving and world != target.world
        target.motion_left = tuning.LEADER_FRAMES if has_moved else max(target.motion_left - 1, 0)
        target.world, target.point, target.moving = world, to_ground(profile, world), True
        depth = target.radius - span(target.point - here)
        is_near = depth >= 0 and not agent.validity.held and _is_in_view(profile, here, target.point)
        # The deeper in range the slower it goes, which settles at the leader's own pace.
        waits = target.satisfied and not agent.neighbours.contacts  # In a party it would hold up the rest.
        is_trailing = is_near and target.motion_left > 0 and not (waits or profile.tile_by_tile)
        pace = 1 - depth / (tuning.TRAILING_DEPTH * target.radius + 1e-9) if is_trailing else 0.0
        target.satisfied = is_near and pace < tuning.LEAST_PACE
        target.pace = pace if is_near and not target.satisfied else 1.0
