"""Stay near to a leader and in sight of it, and fail when it is gone."""

from navdemo import _checks
from navdemo._kernel import Ints, kernel
from navdemo._kernel.vectors import norm
from navdemo.crowd.agents.profile_data import to_ground
from navdemo.crowd.agents.records import FIXED_LEADER, Agents, Relation
from navdemo.crowd.agents.tuning import LEAST_PACE, TOUCHING
from navdemo.crowd.following.ranges import is_in_view
from navdemo.crowd.following.records import Trip
from navdemo.crowd.orders import tuning
from navdemo.crowd.orders.target import Order, Ordered, emit, is_new

RELATION = Relation.POINT
REFERS_TO = "leader"


def order(entity: int, distance: float) -> Order:
    entity = _checks.integer(entity, "entity", most=2**63 - 1)
    distance = _checks.number(distance, "distance", least=0)
    return Order(__name__, RELATION, distance=distance, closest=True, leader=entity)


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
        contact = agent.traits.radius
        is_jostled = False  # Its followers would drive it before them, if they took that for walking.
        if leader != FIXED_LEADER:
            is_jostled = agents[leader].intent.state != Trip.WALKING and not agents[leader].traits.is_placed
            contact += agents[leader].traits.radius
            world = agents[leader].shown.position
        has_moved = target.moving and world != target.world and not is_jostled
        target.motion_left = tuning.LEADER_FRAMES if has_moved else max(target.motion_left - 1, 0)
        target.point = to_ground(profile, world)
        target.world = world
        target.moving = True
        plane = profile.ground.plane
        contact = max(plane.cell_width, plane.cell_height) if profile.tile_by_tile else contact
        target.reach = max(target.radius, contact + 2 * TOUCHING)
        depth = target.radius - norm(target.point - here)
        is_near = depth >= 0 and not agent.validity.is_held and is_in_view(profile, here, target.point)
        # The deeper in range the slower it goes, which settles at the leader's own pace.
        waits = target.satisfied and not agent.surroundings.contacts  # In a party it would hold up the rest.
        is_trailing = is_near and target.motion_left > 0 and not waits
        pace = 1 - depth / (tuning.TRAILING_DEPTH * target.radius + 1e-9) if is_trailing else 0.0
        target.satisfied = is_near and pace < LEAST_PACE
        target.pace = pace if is_near and not target.satisfied else 1.0
