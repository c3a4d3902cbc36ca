"""Stage, a few times a second: those who have settled short of a goal look for a free place nearer to it.

The bodies round the goal are painted onto a small chart, and the best place is picked from what is left.
"""

import math
from typing import NamedTuple

import numpy as np

from navdemo._kernel import Bools, Ints, kernel, subkernel, subroutine
from navdemo._kernel.vectors import Vector, norm
from navdemo.crowd.agents.bins import Binned, Bins, bin_at
from navdemo.crowd.agents.filters import keeps_clear
from navdemo.crowd.agents.profile_data import dearest_from
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.agents.tuning import BIN
from navdemo.crowd.following.ranges import cells_from_goal, goal_of, would_do
from navdemo.crowd.following.records import Trip
from navdemo.crowd.following.tuning import RETURN_TIME
from navdemo.crowd.movers.discs import tuning
from navdemo.crowd.movers.discs.records import Avoider
from navdemo.grid.walls.sight import depth_in_wall, sees
from navdemo.grid.walls.slide import clear_of_walls
from navdemo.grid.walls.sweep import can_pass, cell_under, in_wall

_HALF = 28  # Places on each side of the chart's middle.
_SIDE = 2 * _HALF + 1
_MOST_MOVING_UP = 64  # At once.


class Scratch(NamedTuple):
    is_taken: Bools  # The chart.
    moving_up: Ints


def new_scratch() -> Scratch:
    return Scratch(np.zeros(_SIDE * _SIDE, bool), np.zeros(_MOST_MOVING_UP, np.int32))


class _Chart(NamedTuple):
    is_taken: Bools
    middle: Vector
    spacing: float
    half: int  # Of the places that are in use.


@subroutine
def _paint(chart: _Chart, centre: Vector, radius: float) -> None:
    at = (centre - chart.middle) * (1 / chart.spacing)
    reach = radius / chart.spacing
    for row in range(
        max(math.ceil(at.imag - reach), -chart.half), min(math.floor(at.imag + reach), chart.half) + 1
    ):
        chord = math.sqrt(max(reach * reach - (row - at.imag) ** 2, 0.0))
        first = max(math.ceil(at.real - chord), -chart.half)
        for column in range(first, min(math.floor(at.real + chord), chart.half) + 1):
            chart.is_taken[(row + _HALF) * _SIDE + column + _HALF] = True


@subkernel
def _paint_bodies(chart: _Chart, bins: Bins, agents: Agents[Avoider], slot: int) -> None:
    traits = agents[slot].traits
    reach = min(
        math.ceil((chart.half * chart.spacing + traits.radius + tuning.WIDE) / BIN), bins.columns // 4
    )
    for row in range(-reach, reach + 1):
        for column in range(-reach, reach + 1):
            home = bin_at(bins, chart.middle + complex(column, row) * BIN)
            for i in range(bins.starts[home], bins.starts[home + 1]):
                member: Binned = bins.members[i]
                if member.slot != slot and keeps_clear(traits, agents[member.slot].traits):
                    _paint(chart, member.position * 1.0, (member.radius + traits.radius) * tuning.ELBOW_ROOM)


@subkernel
def _rank_of(agent: Avoider, place: Vector) -> float:
    """The lower the better. Any place in range beats all others, and the nearest to the agent wins."""
    if would_do(agent, place):
        return -1 / (1 + norm(place - agent.body.position))
    return cells_from_goal(agent, place)


@subkernel
def _fitted(agent: Avoider, place: Vector, spacing: float) -> Vector:
    """Where it could stand for a place of the chart, on the goal's side of any wall. Or 0."""
    ground = agent.profile.ground
    goal = goal_of(agent)
    if in_wall(ground, place):
        return 0j
    clear, fits = clear_of_walls(ground, place, agent.traits.clearance)
    footing = min(
        ground.floor[cell_under(ground, goal)], ground.floor[cell_under(ground, agent.body.position)]
    )
    if not (
        fits and norm(clear - place) <= spacing and can_pass(ground, clear, clear, 0.0, dearest_from(footing))
    ):
        return 0j
    sight = agent.profile.sight
    return (
        clear if can_pass(ground, clear, goal) or sees(sight, clear, goal, depth_in_wall(sight, goal)) else 0j
    )


@subkernel
def _best_place(chart: _Chart, agent: Avoider, worst: float) -> Vector:
    """Of those that rank below `worst`, or 0."""
    best = 0j
    for row in range(-chart.half, chart.half + 1):
        for column in range(-chart.half, chart.half + 1):
            place = chart.middle + complex(column, row) * chart.spacing
            if chart.is_taken[(row + _HALF) * _SIDE + column + _HALF] or _rank_of(agent, place) >= worst:
                continue
            place = _fitted(agent, place, chart.spacing)
            if place and _rank_of(agent, place) < worst:
                best = place
                worst = _rank_of(agent, place)
    return best


@subkernel
def _is_kept_off(agent: Avoider) -> bool:
    destination = agent.destination
    intent = agent.intent
    if destination.keeps_place or intent.state != Trip.ARRIVED or intent.calm < RETURN_TIME:
        return False
    is_content = destination.satisfied or destination.is_in_motion or would_do(agent, agent.body.position)
    return bool(agent.traits.speed > 0 and not is_content)


@subkernel
def _may_try(agent: Avoider, cells: float) -> bool:
    """Two could push each other out for ever, so it tries only a few times unless that gets it nearer."""
    standing = agent.standing
    is_new = standing.target != agent.destination.target or cells > standing.nearest + tuning.NEW_CLUSTER
    if is_new or cells < standing.nearest - agent.traits.radius:
        standing.target = agent.destination.target
        standing.nearest = cells
        standing.tries = 0
    return bool(standing.tries < tuning.MOST_MOVES_UP)


@subkernel
def _vacancy_for(bins: Bins, agents: Agents[Avoider], slot: int, scratch: Scratch, rivals: int) -> Vector:
    agent = agents[slot]
    radius = agent.traits.radius
    plane = agent.profile.ground.plane
    cells = cells_from_goal(agent, agent.body.position)
    extent = max(
        cells * max(plane.cell_width, plane.cell_height), min(agent.destination.radius, tuning.MOVE_UP_SIGHT)
    )
    spacing = max(radius * tuning.CHART_SPACING, extent / _HALF)
    chart = _Chart(scratch.is_taken, goal_of(agent), spacing, min(int(extent / spacing) + 1, _HALF))
    for i in range(len(chart.is_taken)):
        chart.is_taken[i] = False
    _paint_bodies(chart, bins, agents, slot)
    for other_slot in scratch.moving_up[:rivals]:
        other = agents[other_slot]
        _paint(
            chart, (other.destination.vacancy or other.standing.vacancy) * 1.0, other.traits.radius + radius
        )
    gain = max(tuning.LEAST_GAIN * radius, (cells - tuning.SMALL_CLUSTER) * tuning.RAGGED_RIM)
    return _best_place(chart, agent, max(cells - gain, tuning.ON_GOAL * (cells > tuning.ON_GOAL)))


@kernel
def find_vacancies(
    bins: Bins, agents: Agents[Avoider], slots: Ints, everyone: Ints, turn: int, scratch: Scratch
) -> int:
    """For some of `slots`, from the one at `turn` on. Returns how many it has dealt with."""
    rivals = charts = 0
    for slot in everyone:
        agent = agents[slot]
        if agent.presence.walking and agent.destination.vacancy and rivals < _MOST_MOVING_UP:
            scratch.moving_up[rivals] = slot
            rivals += 1
    for count in range(len(slots)):
        slot = slots[(turn + count) % len(slots)]
        agent = agents[slot]
        if charts == tuning.MOST_CHARTS or rivals == _MOST_MOVING_UP:
            return count
        if not (agent.presence.has_stopped and _is_kept_off(agent)):
            continue
        cells = cells_from_goal(agent, agent.body.position)
        if cells <= tuning.MOVE_UP_SIGHT + agent.destination.radius and _may_try(agent, cells):
            charts += 1
            agent.standing.vacancy = _vacancy_for(bins, agents, slot, scratch, rivals)
            if agent.standing.vacancy:
                agent.standing.tries += 1
                agent.alarm.rings = True
                scratch.moving_up[rivals] = slot
                rivals += 1
    return len(slots)
