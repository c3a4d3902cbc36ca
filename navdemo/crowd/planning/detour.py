"""Stage: another way past the bodies or the jam ahead, by a bounded A* that adds congestion to the ground.

A detour is a few waypoints that lead back to the corridor. The path itself stays the cheapest.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from navdemo._archive import SIZE, Archive, Range
from navdemo._kernel import Ints, kernel, subkernel, subroutine
from navdemo._kernel.vectors import Vector, norm, pair, unit
from navdemo.crowd.agents.filters import jitter_of
from navdemo.crowd.agents.population import Population, ProfileGroup
from navdemo.crowd.agents.profile_data import ProfileData, is_fitted, stand_at
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.agents.tuning import (
    DEFAULT_RADIUS,
    DETOUR_BACK_OFF,
    DETOUR_GREED,
    DETOUR_NODES,
    DETOUR_REACH,
)
from navdemo.crowd.following.corridor import LINK, leg_after, point_of, remaining_of, way_between
from navdemo.crowd.following.pulling import next_probe
from navdemo.crowd.following.records import Follower, Walker
from navdemo.crowd.following.tuning import BLOCKED_TIME
from navdemo.crowd.planning import tuning
from navdemo.crowd.planning.congestion import (
    CongestionMap,
    Mark,
    Stander,
    as_seen_by,
    delay_at,
    has_body,
    mark,
    ticks_at,
)
from navdemo.crowd.planning.records import MOST_WAYPOINTS
from navdemo.crowd.planning.true_ways import node_for, thread
from navdemo.grid.fitting.chart import settled
from navdemo.grid.pages import untouched_zeros
from navdemo.grid.plane import ALONG_U, NO_NODE
from navdemo.grid.walls.ground import cell_under
from navdemo.grid.walls.sweep import can_pass
from navdemo.search import local_search as local
from navdemo.search import prices

_STRAIGHT_STEPS = 0b1111


class Detours:
    """The map of congestion, and whose turn it is to look for a way round."""

    def __init__(self, population: Population, sees_jams: bool) -> None:
        self._population = population
        self.sees_jams = sees_jams
        self._marks = untouched_zeros(population.geometry.node_count, Mark.dtype)
        self._standers = untouched_zeros(population.geometry.node_count, Stander.dtype)
        self._marked_at = -math.inf
        self._congested_until = 0  # A tick.

    def congestion(self) -> CongestionMap:
        now = ticks_at(self._population.clock)
        return CongestionMap(self._marks, self._standers, now, self.sees_jams, self._population.has_filters)

    def find(self) -> Iterable[tuple[ProfileGroup, Ints]]:
        """The agents of each group that have a new one."""
        clock = self._population.clock
        is_due = clock >= self._marked_at + tuning.MARK_EVERY
        is_needed = is_due or ticks_at(clock) < self._congested_until
        return self._find(is_due) if is_needed and self._population.top_groups else ()

    def _find(self, is_due: bool) -> Iterator[tuple[ProfileGroup, Ints]]:
        population = self._population
        groups = population.top_groups
        congestion = self.congestion()
        if is_due:
            latest = mark(congestion, population.rows(Walker, groups[0]), population.top_slots)
            self._marked_at = population.clock
            self._congested_until = max(self._congested_until, latest)
        search = _DetourSearch(population.local_search, population.local_way)
        found = population.lists[0]
        for group in groups if congestion.now < self._congested_until else ():
            # A search cannot pause, so what it overspends is taken from the frames to come.
            share = population.queue.frame_budget // (tuning.DETOUR_SHARE * len(groups))
            allowance = min(group.detour_credit, 0) + share
            now = population.clock, group.detour_turn, allowance
            agents = population.rows(Follower, group)
            work, count, group.detour_turn = _find_detours(
                congestion, search, agents, group.slots, now, found
            )
            group.detour_credit = allowance - work
            population.queue.spend(work)
            if count:
                yield group, found[:count]

    def serialize(self, archive: Archive) -> None:
        self._marked_at = archive.real(self._marked_at, Range(-math.inf, SIZE.most))
        self._congested_until = archive.integer(self._congested_until)
        if self._congested_until:
            archive.sparse(self._marks, self._marks.view(np.int64) != 0, Mark.bounds)
        if self._congested_until and self._population.has_filters:
            archive.sparse(self._standers, self._standers["until"] != 0, Stander.bounds)


class _DetourSearch(NamedTuple):
    """Scratch. No search outlasts a call."""

    local: local.LocalSearch
    way: Ints  # The nodes that it found, and after them where to turn.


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
    congestion: CongestionMap, agent: Follower, start: Vector, end: Vector, so_far: _Survey
) -> _Survey:
    ground = agent.profile.ground
    masks = agent.profile.moves.neighbour_mask
    samples = int(2 * norm(end - start)) + 1
    cost, delay, jam, worst_jam, bottleneck, meets_body = so_far
    stride = (end - start) * (1 / samples)
    for i in range(samples):
        node = cell_under(ground, start + stride * (i + 0.5))
        cost = cost + ground.floor[node] * norm(stride)
        delay = delay + delay_at(congestion, node) * norm(stride)
        jam = max(jam + (delay_at(congestion, node) - tuning.JAM_ENDS) * norm(stride), 0.0)
        worst_jam = max(worst_jam, jam)
        if has_body(congestion, node):
            meets_body = True
        elif delay_at(congestion, node) > 0 and masks[node] & _STRAIGHT_STEPS != _STRAIGHT_STEPS:
            bottleneck = node
    return _Survey(cost, delay, jam, worst_jam, bottleneck, meets_body)


@subkernel
def _survey(congestion: CongestionMap, agent: Follower) -> tuple[_Survey, Vector, int, float]:
    """Follow its way as far as it sees. Also returns that point, the corner there or next, and the length."""
    start = complex(agent.body.position)
    end = complex(agent.intent.steer_target)
    index = int(agent.intent.waypoint)
    left = int(agent.intent.detour_left)
    sight = tuning.DETOUR_SIGHT
    survey = _no_survey()
    if agent.intent.stuck_time > BLOCKED_TIME:  # Its line may only clip the cell of the body that stops it.
        survey = _survey_line(
            congestion, agent, start, start + unit(end - start) * (2 * agent.traits.radius), survey
        )
    while True:
        length = norm(end - start)
        end = start + (end - start) * (sight / length) if length > sight else end
        survey = _survey_line(congestion, agent, start, end, survey)
        start = end
        sight -= length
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
def _search(
    congestion: CongestionMap,
    search: local.LocalSearch,
    agent: Follower,
    ends: tuple[int, int, int],
    terms: tuple[float, float, float],
) -> tuple[bool, int]:
    """Whether there is a way between two nodes that shuns a third, and how many nodes it took to tell.

    Its `terms` are the cost of usual ground, the weight of delay, and the most that the way may cost.
    """
    moves = agent.profile.moves
    start, goal, bottleneck = ends
    footing, weight, limit = terms
    local.set_out(search, moves, start, start, DETOUR_REACH)
    for expanded in range(DETOUR_NODES):
        node = local.pop(search, moves)
        if node in (goal, NO_NODE):
            return node == goal, expanded
        # Edging round a queue to the same gap only jumps the queue.
        from_head = local.cells_between(moves, node, bottleneck)
        is_queue = bottleneck != 0 and from_head <= tuning.BOTTLENECK
        may_leave = from_head >= max(local.cells_between(moves, start, bottleneck), 2)
        steps = local.steps_within(search, moves, node, start, DETOUR_REACH)
        while steps:
            step, end, steps = local.take_step(moves, node, steps)
            if way_between(moves, node, end) > LINK:  # Only a corridor knows how to cut a corner or squeeze.
                continue
            if is_queue and not (may_leave and local.cells_between(moves, end, bottleneck) > from_head):
                continue
            delay = _delay_of_step(congestion, node, end, step)
            if delay == tuning.BODY_DELAY and not (has_body(congestion, node) or has_body(congestion, goal)):
                continue
            rate = max(moves.cost[end] / footing, 1.0) + weight * delay
            price = int(local.step_length(moves, step) * min(rate, tuning.DEAREST_STEP))
            rest = local.length_between(moves, end, goal)
            if local.cost_to(search, moves, node) + price + rest < limit * local.UNIT:
                local.relax(search, moves, node, step, price, int(DETOUR_GREED * rest))
    return False, DETOUR_NODES


@subkernel
def _point_of_way(profile: ProfileData, way: Ints, index: int) -> Vector:
    return profile.finder.way[index].point if is_fitted(profile) else stand_at(profile, way[index])


@subkernel
def _threaded(agent: Follower, way: Ints, count: int, end: Vector) -> int:
    """Among true walls, put in the place of its nodes those of its waypoints. Returns how many, or 0."""
    profile = agent.profile
    here, fits = settled(profile.ground, agent.body.position)
    length, passed = thread(profile, way[:count], here, settled(profile.ground, end)[0]) if fits else (0, 0)
    if passed <= count or 2 * length > len(way):
        return 0
    for index in range(length):
        way[index] = profile.finder.way[index].node
    return length


@subkernel
def _is_no_worse(
    congestion: CongestionMap, agent: Follower, way: Ints, first: int, last: int, end: Vector
) -> bool:
    """Whether a straight line can stand in for the nodes from `first` to `last`."""
    start = _point_of_way(agent.profile, way, first) if first else complex(agent.body.position)
    delay = 0.0
    dearest = 0.0
    for node in way[first : last + 1]:
        delay += delay_at(congestion, node)
        dearest = max(dearest, agent.profile.ground.floor[node])
    if not can_pass(agent.profile.ground, start, end, agent.traits.clearance, dearest):
        return False
    return (
        _survey_line(congestion, agent, start, end, _no_survey()).delay <= tuning.STRAIGHT_DELAY * delay + 1
    )


@subkernel
def _pull_string(congestion: CongestionMap, agent: Follower, way: Ints, count: int, end: Vector) -> int:
    """Put after the `count` nodes of `way` the indices to turn at, the last first. Returns how many."""
    index = count - 1
    corners = 0
    while True:
        seen = 0  # Nodes back from `index`, like the next two.
        probe = min(2, index)
        hidden = index + 1
        while hidden - seen > 1:
            is_seen = _is_no_worse(congestion, agent, way, index - probe, index, end)
            seen, hidden = (probe, hidden) if is_seen else (seen, probe)
            probe = next_probe(0, seen, hidden, index)
        index -= max(seen, 1) if corners else seen
        if index == 0:
            return corners
        end = _point_of_way(agent.profile, way, index)
        way[count + corners] = index
        corners += 1


@subkernel
def _start_of(congestion: CongestionMap, agent: Follower) -> int:
    """In a body's own cell it starts from further back, or the search would step through the body."""
    profile = agent.profile
    here = complex(agent.body.position)
    stride = unit(here - agent.intent.steer_target) * (agent.traits.radius + DEFAULT_RADIUS)
    back = here
    for _ in range(2):
        is_beside_body = has_body(congestion, cell_under(profile.ground, back))
        back += stride * (is_beside_body and can_pass(profile.ground, here, back + stride))
    return node_for(profile, back)


@subkernel
def _look_for_detour(congestion: CongestionMap, search: _DetourSearch, agent: Follower) -> tuple[bool, int]:
    """Returns whether it has a new one, and the work."""
    profile = agent.profile
    detour = agent.detour
    survey, point, rejoin, length = _survey(congestion, agent)
    start = _start_of(congestion, agent)
    goal = node_for(profile, point)
    work = int(prices.CROWD_SURVEY_NS * (length + tuning.SURVEY_OVERHEAD))
    footing = min(profile.moves.cost[start], profile.moves.cost[goal])
    is_held_up = survey.meets_body or (survey.bottleneck != 0 and survey.worst_jam >= tuning.WORTH_A_SEARCH)
    if not is_held_up or survey.cost + profile.moves.cost[start] + profile.moves.cost[goal] == math.inf:
        detour.look_at += tuning.CLEAR_BACK_OFF * length
        return False, work
    weight = tuning.LEAST_WEIGHT + tuning.WEIGHT_SPREAD * jitter_of(agent)
    saving = tuning.LEAST_SAVING + tuning.SAVING_SHARE * min(weight * survey.delay, tuning.BODY_DELAY / 2)
    limit = survey.cost / footing + weight * survey.delay - saving
    ends = start, goal, 0 if survey.meets_body else survey.bottleneck
    is_found, expanded = _search(congestion, search.local, agent, ends, (footing, weight, limit))
    work += prices.LOCAL_NODE_NS * expanded
    if not is_found:
        detour.look_at += DETOUR_BACK_OFF * expanded
        return False, work
    count = local.write_path(search.local, profile.moves, goal, search.way)
    count = _threaded(agent, search.way, count, point) if is_fitted(profile) else count
    if not count:
        return False, work
    corners = _pull_string(congestion, agent, search.way, count, point_of(agent, rejoin))
    # One that has gained nothing by its last few would go round and round those who shut its goal in.
    is_repeat = (
        detour.target == agent.target.serial and abs(remaining_of(agent) - detour.left) < tuning.NO_GAIN
    )
    detour.repeats = min(detour.repeats + 1, tuning.MOST_REPEATS) if is_repeat and survey.meets_body else 0
    detour.look_at += tuning.DETOUR_EVERY * (detour.repeats > 1) * (1 << detour.repeats)
    detour.target = agent.target.serial
    detour.left = detour.left if detour.repeats else remaining_of(agent)
    # If cut short, it ends in a new path.
    detour.count = min(corners, MOST_WAYPOINTS)
    detour.rejoin = rejoin
    for i in range(detour.count):
        index = search.way[count + corners - detour.count + i]
        detour.waypoints[2 * i], detour.waypoints[2 * i + 1] = pair(_point_of_way(profile, search.way, index))
    return True, work + 4 * prices.CROWD_SEGMENT_NODE_NS * count


@kernel
def _find_detours(
    congestion: CongestionMap,
    search: _DetourSearch,
    agents: Agents[Follower],
    slots: Ints,
    now: tuple[float, int, int],
    found: Ints,
) -> tuple[int, int, int]:
    """`now` is the clock, the turn and the allowance. Returns the work, how many it listed, and the turn."""
    clock, turn, allowance = now
    work = 0
    count = 0
    for _ in range(len(slots) // tuning.DETOUR_FRAMES + 1):
        if work >= allowance:
            break
        turn = (turn + 1) % len(slots)
        agent = agents[slots[turn]]
        is_free = agent.intent.walking and not (agent.intent.squeezing or agent.path.straight)
        is_due = agent.detour.look_at <= clock and is_free and agent.traits.avoids != 0
        if is_due:
            agent.detour.look_at = clock + tuning.DETOUR_EVERY
            is_found, more = _look_for_detour(as_seen_by(congestion, agent.traits), search, agent)
            found[count] = slots[turn]
            count += is_found
            work += more
    return work, count, turn
