"""Stage, a few times a second: those who have settled short of a goal look for a free place nearer to it.

The bodies round the goal are painted onto a small chart, and the best place is picked from what is left.
"""

import math
from typing import NamedTuple

import numpy as np

from navdemo._kernel import Bools, Ints, kernel, subkernel, subroutine
from navdemo._kernel.vectors import NOWHERE, Vector, norm
from navdemo.crowd.agents.bins import Binned, Bins, bin_at
from navdemo.crowd.agents.filters import keeps_clear
from navdemo.crowd.agents.profile_data import dearest_from
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.agents.tuning import BIN
from navdemo.crowd.following.corridor import remaining_of
from navdemo.crowd.following.ranges import cells_from_goal, goal_of, sees_centre, would_do
from navdemo.crowd.following.records import Trip
from navdemo.crowd.following.tuning import RETURN_TIME
from navdemo.crowd.movers.discs import tuning
from navdemo.crowd.movers.discs.records import Avoider
from navdemo.grid.walls.ground import cell_under
from navdemo.grid.walls.slide import clear_of_walls
from navdemo.grid.walls.sweep import can_pass, in_wall

_HALF = 28  # Places on each side of the chart's middle.
_SIDE = 2 * _HALF + 1
_MOST_BODIES = 4096


class Scratch(NamedTuple):
    is_taken: Bools  # For each place of the chart.
    bodies: Ints


def new_scratch() -> Scratch:
    return Scratch(np.zeros(_SIDE * _SIDE, bool), np.zeros(_MOST_BODIES, np.int32))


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
def _list_bodies(chart: _Chart, bins: Bins, agents: Agents[Avoider], slot: int, found: Ints) -> int:
    """Those on the chart that it keeps clear of, as far as `found` holds them. Returns how many."""
    traits = agents[slot].traits
    extent = chart.half * chart.spacing + traits.radius
    reach = min(math.ceil((extent + tuning.WIDE) / BIN), bins.columns // 4)
    count = 0
    for row in range(-reach, reach + 1):
        for column in range(-reach, reach + 1):
            home = bin_at(bins, chart.middle + complex(column, row) * BIN)
            for i in range(bins.starts[home], bins.starts[home + 1]):
                member: Binned = bins.members[i]
                is_near = norm(member.position - chart.middle) < extent + member.radius + tuning.WIDE
                if is_near and member.slot != slot and keeps_clear(traits, agents[member.slot].traits):
                    found[count] = member.slot
                    count += count < len(found) - 1
    return count


@subkernel
def _paint_bodies(chart: _Chart, agents: Agents[Avoider], agent: Avoider, bodies: Ints) -> None:
    """For one that has yet to settle, walkers take no place, and those who are making way take their own."""
    # To push into a large cluster would open as many hollows as it filled, so there it needs a wide one.
    spare = min(max(len(bodies) - tuning.FEW_BODIES, 0) * tuning.ROOM_EACH, tuning.MOST_ROOM)
    is_goal_taken = False
    for i in range(len(chart.is_taken)):
        chart.is_taken[i] = False
    for slot in bodies:
        other = agents[slot]
        if not (agent.presence.walking and other.presence.walking):
            is_away = agent.presence.walking and other.destination.keeps_place
            place = complex(other.destination.point if is_away else other.presence.position)
            radii = (other.traits.radius + agent.traits.radius) * (1 + spare)
            _paint(chart, place, radii * tuning.ELBOW_ROOM)
            is_goal_taken |= norm(place - chart.middle) < radii / tuning.ELBOW_ROOM
    chart.is_taken[_HALF * _SIDE + _HALF] = (
        is_goal_taken  # Goals may lie side by side, with no room to spare.
    )


@subkernel
def _rank_of(agent: Avoider, place: Vector, most_cells: float) -> float:
    """The lower the better, and infinite if it is neither in range nor within `most_cells` of the goal."""
    cells = 0.0 if would_do(agent, place) else cells_from_goal(agent, place)
    return cells + tuning.TRAVEL * norm(place - agent.body.position) if cells < most_cells else math.inf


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
    return clear if can_pass(ground, clear, goal) or sees_centre(agent, clear, goal) else 0j


@subkernel
def _best_place(chart: _Chart, agent: Avoider, most_cells: float) -> Vector:
    """Or 0."""
    best = 0j
    least = math.inf
    for row in range(-chart.half, chart.half + 1):
        for column in range(-chart.half, chart.half + 1):
            place = chart.middle + complex(column, row) * chart.spacing
            if (
                chart.is_taken[(row + _HALF) * _SIDE + column + _HALF]
                or _rank_of(agent, place, most_cells) >= least
            ):
                continue
            place = _fitted(agent, place, chart.spacing)
            if place and _rank_of(agent, place, most_cells) < least:
                best = place
                least = _rank_of(agent, place, most_cells)
    return best


@subkernel
def _is_kept_off(agent: Avoider) -> bool:
    destination = agent.destination
    intent = agent.intent
    if destination.keeps_place or intent.state != Trip.ARRIVED or intent.calm < RETURN_TIME:
        return False
    is_content = destination.satisfied or destination.is_in_motion or would_do(agent, agent.body.position)
    return (
        agent.traits.speed > 0
        and not is_content
        and cells_from_goal(agent, agent.body.position) > tuning.ON_GOAL
    )


@subkernel
def _is_shut_out(agent: Avoider) -> bool:
    """Whether it has long got no nearer to a goal that is close by, as behind those who will not make way."""
    intent = agent.intent
    if (
        intent.futile_time < tuning.SHUT_OUT_TIME
        or intent.state != Trip.WALKING
        or agent.destination.is_in_motion
        or math.isnan(goal_of(agent).real)  # It walks on, and has yet to choose among its new points.
    ):
        return False
    is_near = remaining_of(agent) < tuning.SHUT_OUT_REACH + agent.destination.radius
    return is_near and agent.corridor.final and _fitted(agent, agent.body.position, math.inf) != 0


@subkernel
def _may_try(agent: Avoider) -> bool:
    """Two could push each other out for ever, so it tries only a few times unless that gets it nearer."""
    standing = agent.standing
    cells = cells_from_goal(agent, agent.body.position)
    is_new = standing.target != agent.destination.target or cells > standing.nearest + tuning.NEW_CLUSTER
    if is_new or cells < standing.nearest - agent.traits.radius:
        standing.target = agent.destination.target
        standing.nearest = cells
        standing.tries = 0
    sight = tuning.MOVE_UP_SIGHT * (1 if agent.neighbours.count else tuning.LONE_SIGHT)
    return bool(standing.tries < tuning.MOST_MOVES_UP and cells <= sight + agent.destination.radius)


@subkernel
def _vacancy_for(bins: Bins, agents: Agents[Avoider], slot: int, scratch: Scratch) -> Vector:
    """Or 0 if there is none, or `NOWHERE` if it cannot tell yet."""
    agent = agents[slot]
    radius = agent.traits.radius
    plane = agent.profile.ground.plane
    cells = cells_from_goal(agent, agent.body.position)
    cells += 0.0 if _fitted(agent, agent.body.position, math.inf) else tuning.HIDDEN_CELLS
    extent = max(
        cells * max(plane.cell_width, plane.cell_height), min(agent.destination.radius, tuning.MOVE_UP_SIGHT)
    )
    spacing = max(radius * tuning.CHART_SPACING, extent / _HALF)
    chart = _Chart(scratch.is_taken, goal_of(agent), spacing, min(int(extent / spacing) + 1, _HALF))
    bodies = scratch.bodies[: _list_bodies(chart, bins, agents, slot, scratch.bodies)]
    for other in bodies:  # One at a time, or they would churn.
        if agents[other].intent.state == Trip.RETURNING or agents[other].standing.vacancy:
            return NOWHERE
    _paint_bodies(chart, agents, agent, bodies)
    gain = max(tuning.LEAST_GAIN * radius, (cells - tuning.SMALL_CLUSTER) * tuning.RAGGED_RIM)
    return _best_place(chart, agent, max(cells - gain, tuning.ON_GOAL / 2))


@kernel
def find_vacancies(bins: Bins, agents: Agents[Avoider], slots: Ints, turn: int, scratch: Scratch) -> int:
    """For some of `slots`, from the one at `turn` on. Returns how many it has dealt with."""
    charts = 0
    for count in range(len(slots)):
        slot = slots[(turn + count) % len(slots)]
        agent = agents[slot]
        standing = agent.standing
        if charts == tuning.MOST_CHARTS:
            return count
        if (
            agent.presence.walking
            and agent.glide.stuck_time > 0
            and not agent.intent.conduct
            and _is_shut_out(agent)
        ):
            charts += 1
            standing.settles = _vacancy_for(bins, agents, slot, scratch) == 0
        elif agent.presence.has_stopped and _is_kept_off(agent) and _may_try(agent):
            charts += 1
            vacancy = _vacancy_for(bins, agents, slot, scratch)
            if norm(vacancy) > 0:
                standing.vacancy = vacancy
                standing.tries += 1
                agent.alarm.rings = True
    return len(slots)
