"""Where an agent comes out of a link. Nothing here writes."""

from navdemo._kernel import subkernel
from navdemo.crowd import tuning
from navdemo.crowd.arrays import Agents
from navdemo.crowd.corridor import cost_of, makes_for_link, point_of
from navdemo.crowd.sense import ProximityGrid, has_room
from navdemo.crowd.vectors import Vector, unit
from navdemo.crowd.walls import can_pass
from navdemo.search.intrinsics import records_at

_GOLDEN_TURN = complex(-0.737369, 0.67549)  # Turning by it again and again fills a disc evenly.


@subkernel
def landing_of(grid: ProximityGrid, agents: Agents, slot: int, dt: float) -> Vector:
    """Before a link, the offset from its exit to a place with room. If there is none it crowds in."""
    agent = records_at(agents, slot)
    profile, move, radius = agent.profile, agent.move, agent.params.radius
    if not (move.walking and move.to_aim <= move.speed * dt + radius and makes_for_link(agent)):
        return 0j
    end, offset = point_of(agent, move.aim + 1), 0j
    dearest = max(cost_of(agent, move.aim + 1), 1.0) * tuning.DEAR_GROUND
    way = unit(point_of(agent, min(move.aim + 2, agent.corners.last)) - end + 1e-6)
    for i in range(tuning.LANDING_PLACES):
        fits = i == 0 or can_pass(profile.ground, end, end + offset, agent.params.clearance, dearest)
        margin = move.speed * dt if i == 0 else tuning.TOUCHING  # Others move in this step too.
        if fits and has_room(grid, agents, slot, end + offset, radius + margin):
            return offset
        offset, way = way * (radius * (2 + i / 6)), way * _GOLDEN_TURN
    return 0j
