"""Stay near to a leader and in sight of it, and fail when it is gone."""

from navdemo import _checks
from navdemo._kernel import Ints, kernel
from navdemo.crowd.arrays import FIXED_LEADER, LOST_LEADER, Agents, Query
from navdemo.crowd.orders.target import Order, emit, is_new
from navdemo.crowd.profile_data import to_ground
from navdemo.crowd.vectors import span
from navdemo.crowd.walls import can_pass
from navdemo.search.intrinsics import records_at


def order(entity: int, distance: float) -> Order:
    entity = _checks.integer(entity, "entity", most=2**63 - 1)
    distance = _checks.number(distance, "distance", least=0)
    return Order(__name__, Query.POINT, distance=distance, closest=True, leader=entity)


@kernel
def update(agents: Agents, slots: Ints) -> None:
    for slot in slots:
        agent = records_at(agents, slot)
        target, here, world, leader = agent.target, agent.body.position, agent.given.point, agent.given.leader
        if is_new(agent) or (leader == LOST_LEADER and target.moving):
            emit(agent, world, leader == LOST_LEADER)
        if leader == LOST_LEADER:
            target.query = Query.NONE
            continue
        if leader != FIXED_LEADER:
            result, given = agents.result[leader], agents.given[leader]
            world = result.position if result.placed == given.placed else given.position
        target.world, target.point, target.moving = world, to_ground(agent.profile, world), True
        in_range = span(target.point - here) <= target.radius and not agent.validity.held
        target.satisfied = in_range and can_pass(agent.profile.ground, here, target.point)
