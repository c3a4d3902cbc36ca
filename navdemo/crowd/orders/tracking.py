"""An order that the game gives in every frame, for a point that moves.

Each is a new order. At its full speed the agent would meet one, stand, and set off for the next.
"""

from navdemo._kernel import Ints, kernel, subkernel
from navdemo._kernel.vectors import Vector, dot, norm, unit
from navdemo.crowd.agents.profile_data import has_gravity, to_ground
from navdemo.crowd.agents.records import Agents, Relation
from navdemo.crowd.agents.tuning import LEAST_PACE, TELEPORT
from navdemo.crowd.following.ranges import has_sight
from navdemo.crowd.orders import tuning
from navdemo.crowd.orders.records import Guidance
from navdemo.crowd.orders.target import Moment, Ordered, is_new, keep_one_target
from navdemo.grid.walls.ground import cell_under, distance_between
from navdemo.grid.walls.sweep import can_pass, crosses_edge


@subkernel
def _drift_of(agent: Ordered, moment: Moment) -> Vector:
    """From the point of its last order to that of a new one, if they seem to be the same thing. Or 0."""
    target = agent.target
    if not is_new(agent) or agent.profile.tile_by_tile or agent.traits.is_vehicle:
        return 0j
    is_soon = moment.dt > 0 and moment.clock - agent.destination.since < moment.dt + tuning.TRACKING_GAP
    is_alike = target.relation == agent.order.relation and not (target.moving or target.goes_on)
    drift = to_ground(agent.profile, agent.order.point) - target.point
    return drift if is_soon and is_alike and norm(drift) < TELEPORT and agent.traits.speed > 0 else 0j


@subkernel
def _has_clear_way(agent: Ordered, end: Vector) -> bool:
    """If so it goes straight. A path would have it zigzag between the middles of cells."""
    ground = agent.profile.ground
    here = agent.body.position
    if has_gravity(agent.profile) or agent.validity.is_held or agent.validity.escape:
        return False
    dearest = ground.floor[cell_under(ground, here)]
    return can_pass(ground, here, end, agent.traits.clearance, dearest) and not crosses_edge(
        ground, end, here
    )


@subkernel
def _chase(agent: Ordered, excess: float, dt: float) -> float:
    """Returns the speed that just gets it there in this frame."""
    target = agent.target
    here = agent.body.position
    if excess <= 0 or not has_sight(agent, here):
        return float(agent.traits.speed)
    edge = here + unit(target.point - here) * excess
    if target.radius and excess < tuning.TRACKING_SIGHT and _has_clear_way(agent, edge):
        target.guidance = Guidance.STRAIGHT
        target.guide_point = target.point
    return excess * tuning.INTO_RANGE / dt


@subkernel
def _keep_ahead(agent: Ordered, excess: float, velocity: Vector) -> float:
    """Returns the speed that holds its lead."""
    target = agent.target
    here = agent.body.position
    away = unit(here - target.point)
    closing = dot(velocity, away)
    target.satisfied |= excess >= 0  # On foot it is further still.
    if closing <= 0 or not -tuning.TRACKING_SIGHT < excess < 0:
        return float(agent.traits.speed)
    end = here + away * tuning.TRACKING_SIGHT
    if _has_clear_way(agent, end) and can_pass(agent.profile.ground, target.point, here):
        target.guidance = Guidance.STRAIGHT
        target.guide_point = end
    return max(closing + agent.traits.speed * (-excess - tuning.FLIGHT_SLACK), closing / 2)


@subkernel
def _track(agent: Ordered, drift: Vector, dt: float) -> None:
    target = agent.target
    excess = distance_between(agent.profile.ground, target.point, agent.body.position) - target.radius
    is_fleeing = target.relation == Relation.AWAY_FROM
    speed = _keep_ahead(agent, excess, drift * (1 / dt)) if is_fleeing else _chase(agent, excess, dt)
    target.pace = min(max(speed / agent.traits.speed, LEAST_PACE), 1.0)


@kernel
def update(agents: Agents[Ordered], slots: Ints, moment: Moment) -> None:
    for slot in slots:
        agent = agents[slot]
        target = agent.target
        drift = _drift_of(agent, moment)
        keep_one_target(agent)
        target.is_tracking = drift != 0
        target.guidance = Guidance.SEARCH
        target.pace = 1.0
        if drift:
            _track(agent, drift, moment.dt)
