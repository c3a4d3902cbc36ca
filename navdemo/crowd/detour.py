"""Stage: another way past the bodies or the jam ahead, by a bounded A* that adds congestion to the ground.

A detour is a few waypoints that lead back to the corridor. The path itself stays the cheapest.
"""

import math
from typing import NamedTuple

import numpy as np

from navdemo._kernel import Ints, kernel, subkernel, subroutine
from navdemo.crowd import tuning
from navdemo.crowd.arrays import MOST_WAYPOINTS, Agent, Agents
from navdemo.crowd.congestion import CongestionMap, as_seen_by, delay_at, has_body
from navdemo.crowd.corridor import LINK, leg_after, point_of, way_between
from navdemo.crowd.jitter import jitter_of
from navdemo.crowd.profile_data import cell_under, node_under, stand_at
from navdemo.crowd.vectors import Vector, pair, span, unit
from navdemo.crowd.walls import can_pass
from navdemo.grid.moves import Moves
from navdemo.search import local_search as local
from navdemo.search import prices
from navdemo.search.intrinsics import lowest_bit, records_at
from navdemo.search.successors import ALONG_U, ALONG_V, offset_of

_STRAIGHT_STEPS = 0b1111


class DetourSearch(NamedTuple):
    """Scratch. No search outlasts a call."""

    local: local.LocalSearch
    way: Ints  # The nodes that it found, and after them those to turn at.


def new_detour_search() -> DetourSearch:
    area = (2 * tuning.DETOUR_REACH + 1) ** 2
    return DetourSearch(local.new_local_search(area), np.zeros(2 * tuning.DETOUR_NODES + 2, np.int32))


class _Survey(NamedTuple):
    """What a way costs, and what holds agents up on it."""

    cost: float
    delay: float
    jam: float  # The delay of the jam that it has come to...
    worst_jam: float  # ...and of the worst. Scattered hold-ups do not add up to one.
    bottleneck: int  # The last jammed node that lies by a wall, or 0.
    meets_body: bool


@subkernel
def _no_survey() -> _Survey:
    return _Survey(0.0, 0.0, 0.0, 0.0, 0, False)


@subroutine
def _survey_line(
    congestion: CongestionMap, agent: Agent, start: Vector, end: Vector, so_far: _Survey
) -> _Survey:
    ground = agent.profile.ground
    masks = agent.profile.moves.neighbour_mask
    samples = int(2 * span(end - start)) + 1
    (cost, delay, jam, worst_jam, bottleneck, meets_body), stride = so_far, (end - start) * (1 / samples)
    for i in range(samples):
        node = cell_under(ground, start + stride * (i + 0.5))
        cost = cost + ground.floor[node] * span(stride)
        delay = delay + delay_at(congestion, node) * span(stride)
        jam = max(jam + (delay_at(congestion, node) - tuning.JAM_ENDS) * span(stride), 0.0)
        worst_jam = max(worst_jam, jam)
        if has_body(congestion, node):
            meets_body = True
        elif delay_at(congestion, node) > 0 and masks[node] & _STRAIGHT_STEPS != _STRAIGHT_STEPS:
            bottleneck = node
    return _Survey(cost, delay, jam, worst_jam, bottleneck, meets_body)


@subkernel
def _survey(congestion: CongestionMap, agent: Agent) -> tuple[_Survey, Vector, int, float]:
    """Follow its way as far as it sees. Also returns that point, the corner there or next, and the length."""
    start, end = complex(agent.body.position), complex(agent.move.steer_target)
    index, left = int(agent.move.via), int(agent.move.detour_left)
    sight, survey = tuning.DETOUR_SIGHT, _no_survey()
    while True:
        length = span(end - start)
        end = start + (end - start) * (sight / length) if length > sight else end
        survey, start, sight = _survey_line(congestion, agent, start, end, survey), end, sight - length
        end, next_index, left = leg_after(agent, index, left)
        if sight <= 0 or not next_index:
            return survey, start, index, tuning.DETOUR_SIGHT - max(sight, 0.0)
        index = next_index


@subkernel
def _delay_of_step(congestion: CongestionMap, node: int, end: int, step: int) -> float:
    """A disc that cuts a corner meets what stands on it."""
    beside = delay_at(congestion, node + ALONG_U[step]) + delay_at(congestion, end - ALONG_U[step])
    return max(delay_at(congestion, end), beside / 2 if step >= 4 else 0.0)


@subkernel
def _cells_between(moves: Moves, u: int, v: int, node: int) -> int:
    other_u, other_v = local.place_of(moves, node)
    return max(abs(u - other_u), abs(v - other_v))


@subkernel
def _search(
    congestion: CongestionMap,
    search: local.LocalSearch,
    agent: Agent,
    ends: tuple[int, int, int],
    terms: tuple[float, float, float],
) -> tuple[bool, int]:
    """Whether there is a way between two nodes that shuns a third, and how many nodes it took to tell.

    Its `terms` are the cost of usual ground, the weight of delay, and the most that the way may cost.
    """
    moves, (start, goal, bottleneck), (footing, weight, limit) = agent.profile.moves, ends, terms
    goal_u, goal_v = local.place_of(moves, goal)
    local.set_out(search, moves, start, start, tuning.DETOUR_REACH)
    for expanded in range(tuning.DETOUR_NODES):
        node = local.pop(search, moves)
        if node == goal or node == local.NO_NODE:
            return node == goal, expanded
        u, v = local.place_of(moves, node)
        # Edging round a queue to the same gap only jumps the queue.
        is_queue = bottleneck != 0 and _cells_between(moves, u, v, bottleneck) <= tuning.BOTTLENECK
        is_open = not is_queue and _cells_between(moves, u, v, start) < tuning.DETOUR_REACH
        so_far = local.cell_at(search, u, v).cost
        steps = local.steps_to_try(search, moves, u, v) if is_open else 0
        while steps:
            step, steps = lowest_bit(steps), steps & steps - 1
            end, end_u, end_v = node + offset_of(moves.stride, step), u + ALONG_U[step], v + ALONG_V[step]
            if way_between(moves, node, end) > LINK:  # Only a corridor knows how to cut a corner or squeeze.
                continue
            delay = _delay_of_step(congestion, node, end, step)
            if delay == tuning.BODY_DELAY and not (has_body(congestion, node) or has_body(congestion, goal)):
                continue
            price = max(moves.cost[end] / footing, 1.0) + weight * delay
            cost = so_far + int(local.step_length(moves, step) * min(price, 1e4))
            rest = local.open_length(moves, goal_u - end_u, goal_v - end_v)
            cell = local.cell_at(search, end_u, end_v)
            if cost + rest < limit * local.UNIT and local.improves(search, cell, cost):
                local.reach_cell(search, cell, end, step, cost, cost + int(tuning.DETOUR_GREED * rest))
    return False, tuning.DETOUR_NODES


@subkernel
def _is_no_worse(
    congestion: CongestionMap, agent: Agent, way: Ints, first: int, last: int, end: Vector
) -> bool:
    """Whether a straight line can stand in for the nodes from `first` to `last`."""
    start = stand_at(agent.profile, way[first]) if first else complex(agent.body.position)
    delay, dearest = 0.0, 0.0
    for node in way[first : last + 1]:
        delay, dearest = delay + delay_at(congestion, node), max(dearest, agent.profile.ground.floor[node])
    if not can_pass(agent.profile.ground, start, end, agent.params.clearance, dearest):
        return False
    return _survey_line(congestion, agent, start, end, _no_survey()).delay <= 1.2 * delay + 1


@subkernel
def _pull_string(congestion: CongestionMap, agent: Agent, way: Ints, count: int, end: Vector) -> int:
    """Put after the `count` nodes of `way` those to turn at, from its far end back. Returns how many."""
    index, corners = count - 1, 0
    while True:
        seen, hidden = index, -1
        while seen - hidden > 1:
            middle = (seen + hidden) // 2 if hidden >= 0 else max(2 * seen - index - 2, 0)
            is_seen = _is_no_worse(congestion, agent, way, middle, index, end)
            seen, hidden = (middle, hidden) if is_seen else (seen, middle)
        index = seen if seen < index or not corners else index - 1
        if index == 0:
            return corners
        end, way[count + corners], corners = stand_at(agent.profile, way[index]), way[index], corners + 1


@subkernel
def _start_of(congestion: CongestionMap, agent: Agent) -> int:
    """In a body's own cell it starts from further back, or the search would step through the body."""
    profile, here = agent.profile, complex(agent.body.position)
    back = here - unit(agent.move.steer_target - here) * (agent.params.radius + tuning.DEFAULT_RADIUS)
    is_beside_body = has_body(congestion, cell_under(profile.ground, here))
    return node_under(profile, back if is_beside_body and can_pass(profile.ground, here, back) else here)


@subkernel
def _look_for_detour(congestion: CongestionMap, search: DetourSearch, agent: Agent) -> tuple[bool, int]:
    """Returns whether it has a new one, and the work."""
    profile, detour, (survey, point, rejoin, length) = agent.profile, agent.detour, _survey(congestion, agent)
    start, goal = _start_of(congestion, agent), node_under(profile, point)
    work = int(prices.CROWD_SURVEY_NS * (length + 8))
    footing = min(profile.moves.cost[start], profile.moves.cost[goal])
    is_held_up = survey.meets_body or (survey.bottleneck != 0 and survey.worst_jam >= tuning.WORTH_A_SEARCH)
    if not is_held_up or survey.cost + profile.moves.cost[start] + profile.moves.cost[goal] == math.inf:
        return False, work
    weight = tuning.LEAST_WEIGHT + tuning.WEIGHT_SPREAD * jitter_of(agent)
    saving = tuning.LEAST_SAVING + tuning.SAVING_SHARE * min(weight * survey.delay, tuning.BODY_DELAY / 2)
    limit = survey.cost / footing + weight * survey.delay - saving
    ends = start, goal, 0 if survey.meets_body else survey.bottleneck
    is_found, expanded = _search(congestion, search.local, agent, ends, (footing, weight, limit))
    work += prices.LOCAL_NODE_NS * expanded
    if not is_found:
        detour.look_at += tuning.DETOUR_BACK_OFF * expanded
        return False, work
    count = local.write_path(search.local, profile.moves, goal, search.way)
    corners = _pull_string(congestion, agent, search.way, count, point_of(agent, rejoin))
    detour.count, detour.rejoin = min(corners, MOST_WAYPOINTS), rejoin  # If cut short, it ends in a new path.
    for i in range(detour.count):
        node = search.way[count + corners - detour.count + i]
        detour.waypoints[2 * i], detour.waypoints[2 * i + 1] = pair(stand_at(profile, node))
    return True, work + 4 * prices.CROWD_SEGMENT_NODE_NS * count


@kernel
def find_detours(
    congestion: CongestionMap,
    search: DetourSearch,
    agents: Agents,
    slots: Ints,
    now: tuple[float, int, int],
    found: Ints,
) -> tuple[int, int, int]:
    """`now` is the clock, the turn and the allowance. Returns the work, how many it listed, and the turn."""
    (clock, turn, allowance), work, count = now, 0, 0
    for _ in range(len(slots) // tuning.DETOUR_FRAMES + 1):
        if work >= allowance:
            break
        turn = (turn + 1) % len(slots)
        agent = records_at(agents, slots[turn])
        is_free = agent.presence.walking and not (agent.move.squeezing or agent.path.straight)
        if agent.detour.look_at <= clock and is_free and agent.params.avoids:
            agent.detour.look_at = clock + tuning.DETOUR_EVERY
            is_found, more = _look_for_detour(as_seen_by(congestion, agent.params), search, agent)
            found[count], count, work = slots[turn], count + is_found, work + more
    return work, count, turn
