"""Taking the navigation system's answers in: each becomes a route, or a reason to stand still."""

import math
import mmap

import numpy as np

from navdemo._kernel import Bools, Bytes, Floats, Ints, Record, kernel, subkernel, subroutine
from navdemo.grid.moves import ONE_FREE, Moves
from navdemo.grid.plane import ground_at, node_at
from navdemo.motion import rows
from navdemo.motion.route import (
    CLOSED,
    JUMP,
    LONGEST_LEG,
    SQUEEZE,
    STEP,
    WALK,
    Steps,
    Track,
    cut_route,
    drop_route,
    span,
    stand_at,
)
from navdemo.motion.rows import Rows
from navdemo.motion.walls import clear_of_walls, off_edge
from navdemo.paths import Outcome

FOUND, PARTIAL = Outcome.FOUND.value, Outcome.PARTIAL.value
CUTS_CORNER = 4  # A diagonal with a wall on one side: never stored, since a step is added to go round.

_STEP_BIT = (64, 8, 128, 4, 0, 1, 32, 2, 16)  # By (dv + 1) * 3 + du + 1.
_SMALLEST_POWER = 3
_STEPS_EACH = 1024  # Address space set aside for each agent. Memory that no route has touched costs nothing.


class RoutePool:
    """Every agent's steps, in reusable blocks of power-of-two sizes. `steps` is replaced when it grows."""

    def __init__(self) -> None:
        self.steps: Steps = np.empty(1, STEP)
        # Entry p heads the list of free blocks of 2**p steps, and entry 0 is the first step never used.
        self.free: Ints = np.zeros(32, np.int32)
        self.free[0] = 1

    def reserve(self, agents: int, new_nodes: int) -> None:
        """Make sure that `deliver` has room for paths of `new_nodes` in all, in a swarm of this size."""
        used = int(self.free[0])
        needed = used + 4 * new_nodes + (agents << _SMALLEST_POWER)
        if needed > len(self.steps):
            # numpy would ask for huge pages, and first touching one of those costs milliseconds.
            size = max(2 * needed, agents * _STEPS_EACH) * STEP.itemsize
            steps = np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), STEP)
            steps.view(np.uint8)[: used * STEP.itemsize] = self.steps.view(np.uint8)[: used * STEP.itemsize]
            self.steps = steps


@subkernel
def _take_block(steps: Steps, free: Ints, agent: Record, size: int) -> None:
    power = _SMALLEST_POWER
    while 1 << power < size:
        power += 1
    if agent.block_power:
        steps[agent.block].node, free[agent.block_power] = free[agent.block_power], agent.block
    if free[power]:
        agent.block, free[power] = free[power], steps[free[power]].node
    else:
        agent.block, free[0] = free[0], free[0] + (1 << power)
    agent.block_power = power


@subkernel
def way_between(moves: Moves, node: int, next_node: int) -> int:
    """How the map now lets an agent go from one node of a path to the next."""
    rise = int(next_node - node > 1) - int(next_node - node < -1)
    shift = next_node - node - rise * moves.stride
    walks = abs(shift) <= 1 and moves.neighbour_mask[node] & _STEP_BIT[rise * 3 + shift + 4] != 0
    if len(moves.link_source) and moves.cost[node] + moves.cost[next_node] < math.inf:
        length = moves.diagonal_length if rise and shift else 1.0
        on_foot = length * (moves.cost[node] + moves.cost[next_node]) / 2 if walks else math.inf
        if _link_cost(moves.link_source, moves.link_target, moves.link_cost, node, next_node) < on_foot:
            return JUMP
    if not walks:
        return WALK if node == next_node and moves.cost[node] < math.inf else CLOSED
    if moves.rule < ONE_FREE or moves.diagonal_length == 1 or not (rise and shift):
        return WALK
    walls = int(moves.cost[node + shift] == math.inf) + int(moves.cost[next_node - shift] == math.inf)
    return (WALK, CUTS_CORNER, SQUEEZE)[walls]


@subroutine
def _link_cost(sources: Ints, targets: Ints, costs: Floats, source: int, target: int) -> float:
    low, high = 0, len(sources)
    while low < high:
        middle = (low + high) // 2
        if sources[middle] < source or (sources[middle] == source and targets[middle] < target):
            low = middle + 1
        else:
            high = middle
    return (
        float(costs[low])
        if low < len(sources) and sources[low] == source and targets[low] == target
        else math.inf
    )


@subkernel
def _put(steps: Steps, index: int, node: int, onward: int, added: bool) -> None:
    step = steps[index]
    step.node, step.onward, step.added, step.leap, step.run = node, onward, added, 0, 0


@subkernel
def _copy_path(track: Track, moves: Moves, agent: Record, path: Ints) -> int:
    """Store a path, and one more step for the exact end. Returns the first step with no way on, or -1."""
    steps, index, closed = track.steps, agent.block, -1
    for i in range(len(path)):
        node, next_node = path[i], path[min(i + 1, len(path) - 1)]
        onward = way_between(moves, node, next_node)
        if onward == CLOSED and closed < 0:
            closed = index
        _put(steps, index, node, WALK if onward == CUTS_CORNER else onward, False)
        index += 1
        if onward == CUTS_CORNER:
            rise = moves.stride if next_node > node else -moves.stride
            _put(
                steps,
                index,
                node + rise if moves.cost[node + rise] < math.inf else next_node - rise,
                WALK,
                True,
            )
            index += 1
    _put(steps, index, path[-1], WALK, True)
    agent.last, agent.length = index, index - agent.block
    for index in range(agent.last - 1, agent.block - 1, -1):
        step, following = steps[index], steps[index + 1]
        if step.onward == WALK and moves.cost[step.node] == moves.cost[following.node]:
            step.run = min(following.run + 1, LONGEST_LEG)
    return closed


@subkernel
def _place_end(track: Track, agent: Record, node: int) -> None:
    """End on the goal itself if the order asks for that and the disc fits, else in the node's middle."""
    x, y = stand_at(track, node)
    if agent.order >= rows.GO_TO_NEAREST:  # The goal has only now been chosen.
        agent.goal_x, agent.goal_y = ground_at(track.ground.plane, agent.world_goal_x, agent.world_goal_y)
    has_range = agent.order == rows.GO_TO and agent.reach > 0
    if has_range and span(agent.x - agent.goal_x, agent.y - agent.goal_y) <= agent.reach:
        if not track.tile_by_tile and not agent.escape:
            x, y = agent.x, agent.y
    elif has_range and span(x - agent.goal_x, y - agent.goal_y) <= agent.reach + 1e-9:
        pass
    elif node != agent.goal_node:
        agent.outcome = PARTIAL if agent.final else agent.outcome
    elif not track.tile_by_tile:
        goal_x, goal_y = off_edge(track.ground, agent.goal_x, agent.goal_y)
        clear_x, clear_y, fits = clear_of_walls(track.ground, goal_x, goal_y, agent.clearance)
        if fits:
            x, y = clear_x, clear_y
    agent.end_x, agent.end_y = x, y


@subkernel
def _find_place(track: Track, moves: Moves, agent: Record, stepping_to: int) -> None:
    """Say where on its new path the agent should look for its place."""
    agent.passed = agent.aim = agent.smoothed = agent.block
    here = node_at(track.ground.plane, agent.x - track.inset_x, agent.y - track.inset_y)
    if not track.tile_by_tile:
        if here != track.steps[agent.block].node:
            agent.aim = min(agent.block + LONGEST_LEG, agent.last)
        return
    node = agent.escape or stepping_to or (here if moves.cost[here] < math.inf else agent.start)
    while track.steps[agent.aim].node != node:
        if agent.aim == agent.last:
            drop_route(agent)
            agent.wants_route = True
            return
        agent.aim += 1


@subkernel
def _refuse(agent: Record) -> None:
    drop_route(agent)
    agent.length = 0
    if agent.status == rows.ARRIVED:  # It was only going back to its place.
        agent.owns_goal = False
        return
    agent.status = rows.NO_PATH
    if not agent.told_failure:
        agent.event, agent.told_failure = rows.FAILURE, True


@subkernel
def _leads_nearer(agent: Record) -> bool:
    """Whether the goal that it asked about is nearer to the present one than it is itself."""
    drift = span(agent.goal_x - agent.asked_x, agent.goal_y - agent.asked_y)
    return drift < span(agent.goal_x - agent.x, agent.goal_y - agent.y)


@kernel
def deliver(
    track: Track,
    moves: Moves,
    agents: Rows,
    free: Ints,
    group: int,
    version: int,
    answers: tuple[Ints, Bytes, Bools, Floats, Ints, Ints],
) -> None:
    """Apply those of `answers` that are for agents of `group`."""
    slots, outcomes, stale, costs, offsets, nodes = answers
    for i in range(len(slots)):
        agent, path = agents[slots[i]], nodes[offsets[i] : offsets[i + 1]]
        if agent.group != group:
            continue
        outdated = agent.outdated or agent.reordered
        agent.wants_route = outdated or stale[i]
        agent.pending, agent.outdated, agent.restarts = False, False, 0
        if agent.order == rows.NO_ORDER or (outdated and not _leads_nearer(agent)):
            continue
        if len(path) == 0:
            if not agent.wants_route:
                agent.outcome, agent.cost, agent.seen = outcomes[i], costs[i], version
                _refuse(agent)
            continue
        stepping_to = track.steps[agent.aim].node if agent.routed and agent.walking else 0
        _take_block(track.steps, free, agent, len(path) * (2 if moves.rule >= ONE_FREE else 1) + 1)
        closed = _copy_path(track, moves, agent, path)
        agent.outcome, agent.cost, agent.seen = outcomes[i], costs[i], version
        agent.routed = agent.walking = agent.must_join = agent.awake = True
        agent.final = not outdated and not stale[i]
        if agent.status not in (rows.BLOCKED, rows.ARRIVED):
            agent.status = rows.MOVING
        _place_end(track, agent, path[-1])
        _find_place(track, moves, agent, stepping_to)
        if closed >= 0:
            cut_route(track, agent, closed)
