"""Whether edits that made the map cheaper could give an agent a better path. Nothing here writes.

It needs only the move table, where `search/detours.py` needs the search's tables, which may be frames behind.
"""

import math
from typing import NamedTuple

from navdemo._kernel import subkernel, subroutine
from navdemo.crowd.agents.records import Relation
from navdemo.crowd.following.records import Follower, Trip
from navdemo.crowd.planning import tuning
from navdemo.crowd.planning.records import FOUND
from navdemo.grid.journal import Change, Changes
from navdemo.grid.moves import Moves
from navdemo.search.octile import box_of, octile_to_box


class Openings(NamedTuple):
    """The journal since the oldest check, and its table's lower bounds on the cost of a walk."""

    changes: Changes
    least_cost: float
    base_cost: float
    discount: float


@subkernel
def is_stranded(agent: Follower) -> bool:
    """Whether it has stopped with more to do, so that any new chance is worth a search."""
    return not agent.intent.routed and (agent.intent.state != Trip.ARRIVED or agent.target.goes_on)


@subkernel
def _least_walk(moves: Moves, node: int, other: int) -> float:
    v, u = divmod(other, moves.stride)
    return octile_to_box(moves.stride, node, (int(u), int(v), int(u), int(v)), moves.diagonal_length - 1)


@subkernel
def _least_walk_to(moves: Moves, node: int, box: Change) -> float:
    return octile_to_box(moves.stride, node, box_of(box), moves.diagonal_length - 1)


@subroutine
def _least_way_to(moves: Moves, node: int, box: Change) -> float:
    """A lower bound on the distance walked between a node and a box, either way, links and all."""
    to_link = from_link = math.inf
    for i in range(len(moves.link_source)):
        for end in (moves.link_source[i], moves.link_target[i]):
            to_link = min(to_link, _least_walk(moves, node, end))
            from_link = min(from_link, _least_walk_to(moves, end, box))
    return min(_least_walk_to(moves, node, box), to_link + from_link)


@subkernel
def _could_shorten(agent: Follower, openings: Openings, change: Change) -> bool:
    path = agent.path
    nodes = agent.profile.nodes
    moves = agent.profile.moves
    here = nodes[agent.intent.passed].node
    end = nodes[agent.corridor.last].node
    length = 0.0 if len(moves.link_source) else _least_walk(moves, nodes[path.first].node, here)
    length += _least_way_to(moves, here, change)
    length += _least_way_to(moves, end, change) if agent.target.relation == Relation.POINT else 0.0
    least = max(length * openings.least_cost, length * openings.base_cost - openings.discount)
    return bool(least < path.cost - 1e-9)


@subkernel
def may_gain(agent: Follower, openings: Openings, version: int) -> tuple[bool, int]:
    """Whether a change after `version` may give it a cheaper path, or a whole one; and the tests made."""
    # Any flight or stroll will do.
    is_bound = agent.intent.routed and agent.target.relation < Relation.AWAY_FROM
    lacks_way = is_stranded(agent) or (is_bound and agent.path.outcome != FOUND)
    tests = 0
    for i in range(len(openings.changes) - 1 if is_bound or lacks_way else -1, -1, -1):
        change = openings.changes[i]
        tests += 1
        if change.version <= version:
            break
        if change.cheaper:
            tests += 4 * is_bound * (1 + len(agent.profile.moves.link_source))
            if lacks_way and (change.opened or change.link):
                return True, tests
            if is_bound and (tests > tuning.MOST_OPENING_TESTS or _could_shorten(agent, openings, change)):
                return True, tests
    return False, tests
