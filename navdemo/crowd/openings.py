"""Whether edits that made the map cheaper could give an agent a better path. Nothing here writes."""

import math
from typing import NamedTuple

from navdemo._kernel import Record, subkernel, subroutine
from navdemo.crowd import tuning
from navdemo.crowd.arrays import FOUND, Agent, Move, Query
from navdemo.grid.journal import Changes
from navdemo.grid.moves import Moves


class Openings(NamedTuple):
    """The journal since the oldest check, and its table's lower bounds on the cost of a walk."""

    changes: Changes
    least_cost: float
    base_cost: float
    discount: float


@subkernel
def is_stranded(agent: Agent) -> bool:
    """Whether it has stopped with more to do, so that any new chance is worth a search."""
    return not agent.move.routed and (agent.move.state != Move.ARRIVED or agent.target.goes_on)


@subkernel
def _octile(moves: Moves, across: int, down: int) -> float:
    return max(across, down) + (moves.diagonal_length - 1) * min(across, down)


@subkernel
def _least_walk(moves: Moves, node: int, other: int) -> float:
    (v, u), (to_v, to_u) = divmod(node, moves.stride), divmod(other, moves.stride)
    return _octile(moves, abs(u - to_u), abs(v - to_v))


@subkernel
def _least_walk_to(moves: Moves, node: int, box: Record) -> float:
    v, u = divmod(node, moves.stride)
    return _octile(moves, max(box.left - u, u - box.right, 0), max(box.top - v, v - box.bottom, 0))


@subroutine
def _least_way_to(moves: Moves, node: int, box: Record) -> float:
    """A lower bound on the distance walked between a node and a box, either way, links and all."""
    to_link = from_link = math.inf
    for i in range(len(moves.link_source)):
        for end in (moves.link_source[i], moves.link_target[i]):
            to_link = min(to_link, _least_walk(moves, node, end))
            from_link = min(from_link, _least_walk_to(moves, end, box))
    return min(_least_walk_to(moves, node, box), to_link + from_link)


@subkernel
def _could_shorten(agent: Agent, openings: Openings, change: Record) -> bool:
    path, nodes, moves = agent.path, agent.profile.nodes, agent.profile.moves
    here, end = nodes[agent.move.passed].node, nodes[agent.corners.last].node
    length = 0.0 if len(moves.link_source) else _least_walk(moves, nodes[path.first].node, here)
    length += _least_way_to(moves, here, change)
    length += _least_way_to(moves, end, change) if agent.target.query == Query.POINT else 0.0
    least = max(length * openings.least_cost, length * openings.base_cost - openings.discount)
    return bool(least < path.cost - 1e-9)


@subkernel
def may_gain(agent: Agent, openings: Openings, version: int) -> tuple[bool, int]:
    """Whether a change after `version` may give it a cheaper path, or a whole one; and the tests made."""
    is_bound = agent.move.routed and agent.target.query < Query.AWAY_FROM  # Any flight or stroll will do.
    lacks_way, tests = is_stranded(agent) or (is_bound and agent.path.outcome != FOUND), 0
    for i in range(len(openings.changes) - 1 if is_bound or lacks_way else -1, -1, -1):
        change, tests = openings.changes[i], tests + 1
        if change.version <= version:
            break
        if change.cheaper:
            tests += 4 * is_bound * (1 + len(agent.profile.moves.link_source))
            if lacks_way and (change.opened or change.link):
                return True, tests
            if is_bound and (tests > tuning.MOST_OPENING_TESTS or _could_shorten(agent, openings, change)):
                return True, tests
    return False, tests
