"""Stroll between random places near where the order was given."""

import math

from navdemo import _checks
from navdemo._kernel import Ints, kernel, subkernel
from navdemo._kernel.vectors import NOWHERE, WHOLE_TURN, Vector, along_bearing, norm
from navdemo.crowd.agents.profile_data import has_gravity, to_ground, to_world
from navdemo.crowd.agents.records import Agents, Relation, Stance
from navdemo.crowd.following.advance import Ending, ending_of
from navdemo.crowd.following.records import Trip
from navdemo.crowd.orders import tuning
from navdemo.crowd.orders.rests import checked_pause, draw, keep_time, takes_rest
from navdemo.crowd.orders.target import Moment, Order, Ordered, emit, is_new
from navdemo.grid.walls.ground import cell_under
from navdemo.grid.walls.sweep import can_pass, crosses_edge

RELATION = Relation.NEAR
REFERS_TO = None
GUIDES = False


def order(distance: float, pause: float | tuple[float, float]) -> Order:
    distance = _checks.number(distance, "distance", least=0)
    return Order(__name__, RELATION, distance=distance, pause=checked_pause(pause))


@subkernel
def _is_shut_in(agent: Ordered) -> bool:
    """Whether its last stroll found nowhere to go, and nothing has opened since."""
    has_stayed = agent.path.last - agent.path.first <= 1 and not agent.path.cost
    return has_stayed and not (agent.validity.opened or agent.target.rests)


@subkernel
def _is_shut_out(agent: Ordered) -> bool:
    """Whether it is as near to its home as it can get. It takes one stroll from there, and tries again."""
    return bool(
        agent.intent.state == Trip.SHORT
        and ending_of(agent) == Ending.FAILURE
        and agent.target.world == agent.order.point
    )


@subkernel
def _spot_near_home(agent: Ordered, seed: int) -> Vector:
    """For a disc too small to hold a second cell, which a search would need. For any other, `NOWHERE`."""
    profile = agent.profile
    here = agent.body.position
    home = to_ground(profile, agent.order.point)
    radius = agent.order.distance / profile.tile
    if profile.tile_by_tile or has_gravity(profile) or not 0 < radius < 1 or norm(here - home) > radius + 1:
        return NOWHERE
    cost = profile.ground.floor[cell_under(profile.ground, here)]
    for attempt in range(0, 2 * tuning.SPOT_DRAWS, 2):
        way = along_bearing(WHOLE_TURN * draw(agent, seed + attempt))
        spot = home + way * (radius * math.sqrt(draw(agent, seed + attempt + 1)))
        is_open = can_pass(profile.ground, here, spot, agent.traits.clearance, cost)
        if is_open and norm(spot - here) > radius / 2 and not crosses_edge(profile.ground, spot, here):
            return spot
    return complex(here)


@subkernel
def _set_out(agent: Ordered, seed: int) -> None:
    target = agent.target
    spot = _spot_near_home(agent, seed)
    if math.isnan(spot.real):
        emit(agent, agent.order.point, False)
    else:
        emit(agent, to_world(agent.profile, spot), False)
        target.relation = Relation.POINT
        target.radius = 0.0
    target.goes_on = True


@kernel
def update(agents: Agents[Ordered], slots: Ints, moment: Moment) -> None:
    for slot in slots:
        agent = agents[slot]
        keep_time(agent, moment)
        if agent.target.relation == Relation.POINT:
            has_arrived = ending_of(agent) != Ending.NONE
        else:
            has_arrived = ending_of(agent) == Ending.ARRIVAL and not _is_shut_in(agent)
        is_on_ladder = agent.surroundings.stance == Stance.LADDER  # That is no place to rest.
        if is_new(agent) or (has_arrived and (is_on_ladder or not takes_rest(agent, moment))):
            _set_out(agent, moment.seed)
        elif _is_shut_out(agent):
            emit(agent, to_world(agents.profile, agent.body.position), False)
            agent.target.goes_on = True
