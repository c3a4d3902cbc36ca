"""Where an agent comes out of a link. Nothing here writes."""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo.crowd import tuning
from navdemo.crowd.arrays import Agents
from navdemo.crowd.corridor import link_between, makes_for_link, point_of
from navdemo.crowd.profile_data import cell_under
from navdemo.crowd.proximity import ProximityGrid, overlap_at
from navdemo.crowd.transit import is_on_link
from navdemo.crowd.vectors import Vector, unit
from navdemo.crowd.walls import can_pass, dearest_from
from navdemo.search.intrinsics import records_at

_GOLDEN_TURN = complex(-0.737369, 0.67549)  # Turning by it again and again fills a disc evenly.


@subroutine
def _room_round(
    grid: ProximityGrid, agents: Agents, slot: int, end: Vector, onward: Vector, dt: float
) -> Vector:
    agent, ground = records_at(agents, slot), agents.profile.ground
    radius, dearest = agent.params.radius, dearest_from(ground.floor[cell_under(ground, end)])
    offset, way, best, least = 0j, unit(onward - end + 1e-6), 0j, math.inf
    for i in range(tuning.LANDING_PLACES):
        fits = i == 0 or can_pass(ground, end, end + offset, agent.params.clearance, dearest)
        margin = agent.move.speed * dt if i == 0 else tuning.TOUCHING  # Others move in this step too.
        overlap = overlap_at(grid, agents, slot, end + offset, radius + margin) if fits else math.inf
        if overlap == 0:
            return offset
        best, least = (offset, overlap) if overlap < least else (best, least)
        offset, way = way * (radius * (2 + i / 6)), way * _GOLDEN_TURN
    return best


@subkernel
def landing_of(grid: ProximityGrid, agents: Agents, slot: int, dt: float) -> Vector:
    """As it comes out, the offset from the exit to a place with room, or else to the least crowded."""
    agent = records_at(agents, slot)
    profile, move, here, last = agent.profile, agent.move, agent.body.position, agent.corners.last
    if is_on_link(agent):
        onward = point_of(agent, min(move.aim + 1, last)) if move.walking else here
        return (
            _room_round(grid, agents, slot, here, onward, dt) if agent.transit.time_left <= dt + 1e-9 else 0j
        )
    if not (move.walking and move.to_aim <= move.speed * dt + agent.params.radius and makes_for_link(agent)):
        return 0j
    link = link_between(profile.moves, profile.nodes[move.aim].node, profile.nodes[move.aim + 1].node)
    if link < 0 or profile.moves.link_traits[link].duration > dt:
        return 0j
    return _room_round(
        grid, agents, slot, point_of(agent, move.aim + 1), point_of(agent, min(move.aim + 2, last)), dt
    )
