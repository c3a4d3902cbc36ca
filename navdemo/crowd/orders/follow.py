"""Stay near to a leader and in sight of it, and fail when it is gone."""

from navdemo import _checks
from navdemo._kernel import Ints, kernel, subkernel
from navdemo._kernel.vectors import Vector, norm
from navdemo.crowd.agents.profile_data import ProfileData, to_ground
from navdemo.crowd.agents.records import FIXED_LEADER, Agents, Relation
from navdemo.crowd.agents.tuning import LEAST_PACE
from navdemo.crowd.orders import tuning
from navdemo.crowd.orders.target import Order, Ordered, emit, is_new
from navdemo.grid.walls.sight import sees
from navdemo.grid.walls.sweep import can_pass

RELATION = Relation.POINT
REFERS_TO = "leader"


def order(entity: int, distance: float) -> Order:
    entity = _checks.integer(entity, "entity", most=2**63 - 1)
    distance = _checks.number(distance, "distance", least=0)
    return Order(__name__, RELATION, distance=distance, closest=True, leader=entity)


@subkernel
def _is_in_view(profile: ProfileData, here: Vector, leader: Vector) -> bool:
    """What it can walk or fly through hides nothing, or two swimmers could never see each other."""
    return can_pass(profile.ground, here, leader) or sees(profile.sight, here, leader, 0.0)


@kernel
def update(agents: Agents[Ordered], slots: Ints) -> None:
    profile = agents.profile
    for slot in slots:
        agent = agents[slot]
        target = agent.target
        here = agent.body.position
        world = agent.order.point
        leader = agent.order.leader
        is_lost = leader < 0 and leader != FIXED_LEADER
        if is_new(agent) or is_lost == target.moving:  # It has lost or regained its leader.
            emit(agent, world, is_lost)
        if is_lost:
            target.relation = Relation.NONE
            continue
        if leader != FIXED_LEADER:
            result = agents[leader].result
            settings = agents[leader].settings
            world = result.position if result.placed == settings.placed else settings.position
        has_moved = target.moving and world != target.world
        target.motion_left = tuning.LEADER_FRAMES if has_moved else max(target.motion_left - 1, 0)
        target.point = to_ground(profile, world)
        target.world = world
        target.moving = True
        depth = target.radius - norm(target.point - here)
        is_near = depth >= 0 and not agent.validity.is_held and _is_in_view(profile, here, target.point)
        # The deeper in range the slower it goes, which settles at the leader's own pace.
        waits = target.satisfied and not agent.surroundings.contacts  # In a party it would hold up the rest.
        is_trailing = is_near and target.motion_left > 0 and not (waits or profile.tile_by_tile)
        pace = 1 - depth / (tuning.TRAILING_DEPTH * target.radius + 1e-9) if is_trailing else 0.0
        target.satisfied = is_near and pace < LEAST_PACE
        target.pace = pace if is_near and not target.satisfied else 1.0
