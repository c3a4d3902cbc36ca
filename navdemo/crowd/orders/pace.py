"""Walk to and fro along a floor, with no search. The mover ends a leg at whatever stops it."""

from navdemo import _checks
from navdemo._kernel import Ints, kernel, subkernel
from navdemo._kernel.vectors import NOWHERE
from navdemo.crowd.agents.profile_data import has_gravity, to_ground, to_world
from navdemo.crowd.agents.records import Agents, Relation
from navdemo.crowd.following.advance import Ending, ending_of
from navdemo.crowd.following.tuning import ON_POINT
from navdemo.crowd.orders import tuning
from navdemo.crowd.orders.records import Guidance
from navdemo.crowd.orders.rests import checked_pause, keep_time, takes_rest
from navdemo.crowd.orders.target import Moment, Order, Ordered, emit, is_new

RELATION = Relation.ALONG
REFERS_TO = None
GUIDES = True


def order(distance: float, pause: float | tuple[float, float]) -> Order:
    return Order(
        __name__, RELATION, distance=_checks.distance(distance, "distance"), pause=checked_pause(pause)
    )


@subkernel
def _is_cut_short(agent: Ordered) -> bool:
    x = agent.body.position.real
    is_brief = abs(x - agent.target.origin.real) < tuning.SHORTEST_LEG * agent.traits.speed
    return bool(is_brief and abs(x - agent.target.point.real) > ON_POINT)


@kernel
def update(agents: Agents[Ordered], slots: Ints, moment: Moment) -> None:
    """`tries` is the way of its leg, at first the way that it faces. `failures` is 1 after a short one."""
    profile = agents.profile
    for slot in slots:
        agent = agents[slot]
        target = agent.target
        keep_time(agent, moment)
        is_cramped = not is_new(agent) and _is_cut_short(agent)
        rest = tuning.CRAMPED_REST * (is_cramped and target.failures > 0)
        if is_new(agent) or (ending_of(agent) == Ending.ARRIVAL and not takes_rest(agent, moment, rest)):
            way = (1 if agent.body.heading.real >= 0 else -1) if is_new(agent) else -target.tries
            middle = to_ground(profile, agent.order.point) if is_new(agent) else target.leader_at
            emit(agent, NOWHERE, False)
            length = min(target.radius, profile.ground.plane.stride * profile.ground.plane.cell_width)
            is_shut_out = is_cramped and abs(agent.body.position.real - middle.real) > length - ON_POINT
            target.leader_at = (
                agent.body.position if is_shut_out else middle
            )  # As after a knock off its floor.
            target.point = target.guide_point = target.leader_at + way * length
            target.world = to_world(profile, target.point) if length == target.radius else NOWHERE
            target.tries = way
            target.failures = is_cramped
            target.goes_on = True
        target.relation = Relation.ALONG if has_gravity(profile) else Relation.NONE
        is_ready = has_gravity(profile) and not agent.validity.is_held
        target.guidance = Guidance.PACING if is_ready else Guidance.WAIT
