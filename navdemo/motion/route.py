"""Routes: cell paths in a shared pool, and the straight legs that smoothing lays over them."""

import math
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from navdemo._kernel import Ints, Record, Records, kernel, subkernel, subroutine
from navdemo.grid.plane import centre_of
from navdemo.grid.sight import ANY_COST, Ground, is_clear
from navdemo.motion.rows import BLOCKED, MOVING, WAITING, Rows
from navdemo.search import prices

# How a step leads on to the next. A squeeze passes between two walls that touch at a corner.
WALK, JUMP, SQUEEZE, CLOSED = range(4)
LONGEST_LEG = 255  # Steps; it fits a byte.

STEP = np.dtype(
    [
        ("node", "i4"),
        ("leap", "u1"),  # Steps to the next waypoint, or 0 if smoothing has not been here.
        ("run", "u1"),  # Steps ahead that are walked on ground of this same cost.
        ("onward", "u1"),
        ("added", "?"),  # Not in the path: it takes a disc round a corner that the path cuts.
    ],
    align=True,
)
Steps: TypeAlias = Annotated[Records, STEP]

_FIRST_PROBE = 12  # Steps.
_PULL_BACK = 16  # The most steps by which a waypoint is moved back to its corner.


class Track(NamedTuple):
    """What the agents of one profile need to follow their routes."""

    ground: Ground
    steps: Steps
    inset_x: float  # From a node's centre to its footprint's, on the ground.
    inset_y: float
    tile: float  # World units to a tile.
    tile_by_tile: bool  # Agents go from centre to centre.
    moves_bodies: bool  # If not, the game's physics does.


@subkernel
def span(x: float, y: float) -> float:
    """`math.hypot` without its costly care for overflow."""
    return math.sqrt(x * x + y * y)


@subkernel
def stand_at(track: Track, node: int) -> tuple[float, float]:
    x, y = centre_of(track.ground.plane, node)
    return x + track.inset_x, y + track.inset_y


@subkernel
def point_of(track: Track, agent: Record, index: int) -> tuple[float, float]:
    if index == agent.last:
        return agent.end_x, agent.end_y
    return stand_at(track, track.steps[index].node)


@subkernel
def steer_via(track: Track, agent: Record, index: int) -> None:
    agent.via = index
    agent.aim_x, agent.aim_y = point_of(track, agent, index)


@subkernel
def drop_route(agent: Record) -> None:
    agent.routed = agent.walking = agent.must_join = agent.final = False
    agent.remaining = math.inf
    if agent.status in (MOVING, BLOCKED):
        agent.status = WAITING


@subkernel
def cut_route(track: Track, agent: Record, index: int) -> None:
    """End the route at a step, short of its goal."""
    agent.end_x, agent.end_y = stand_at(track, track.steps[index].node)
    agent.last, agent.aim, agent.passed = index, min(agent.aim, index), min(agent.passed, index)
    agent.final, agent.must_join = False, True


@subroutine
def length_between(track: Track, agent: Record, index: int, until: int) -> float:
    """The distance walked from one step to a later one, over the legs smoothed so far."""
    total = 0.0
    plane, steps = track.ground.plane, track.steps
    width, height, shear = plane.cell_width, plane.cell_height, plane.shear
    # By the difference between two nodes, less `stride - 1`. Single steps are most of a fresh route.
    across_rows = span(shear - width, height), span(shear, height), span(shear + width, height)
    while index < until:
        step = steps[index]
        following = index + max(step.leap, 1)
        if step.onward == JUMP or step.onward == CLOSED:
            pass
        elif step.leap <= 1 and following < agent.last:
            difference = abs(steps[following].node - step.node)
            total += width if difference == 1 else across_rows[difference - plane.stride + 1]
        else:
            x, y = point_of(track, agent, index)
            next_x, next_y = point_of(track, agent, following)
            total += span(next_x - x, next_y - y)
        index = following
    return total


@subroutine
def furthest_in_sight(
    track: Track, agent: Record, x: float, y: float, seen: int, limit: int, radius: float, dearest: float
) -> int:
    """A late step up to `limit` that a disc can slide to from (x, y), or `seen` if there is none after it."""
    first, probe, hidden = seen, min(limit, seen + _FIRST_PROBE), limit + 1
    while hidden - seen > 1:
        to_x, to_y = point_of(track, agent, probe)
        if is_clear(track.ground, x, y, to_x, to_y, radius, dearest):
            seen = probe
        else:
            hidden = probe
        # Double while all is in sight, so that no test is much longer than the leg, and then bisect.
        probe = min(2 * seen - first, limit) if hidden > limit else (seen + hidden) // 2
    return seen


@subkernel
def _pull_back(track: Track, agent: Record, x: float, y: float, index: int, end: int, dearest: float) -> int:
    """The furthest step in sight can lie far past the corner that hides the next. Turn at that corner."""
    next_x, next_y = point_of(track, agent, end + 1)
    blind, seeing = max(index, end - _PULL_BACK), end
    while seeing - blind > 1:
        middle = (blind + seeing) // 2
        if (
            furthest_in_sight(track, agent, next_x, next_y, middle - 1, middle, agent.clearance, dearest)
            == middle
        ):
            seeing = middle
        else:
            blind = middle
    turn_x, turn_y = point_of(track, agent, seeing)
    end_x, end_y = point_of(track, agent, end)
    early = span(turn_x - x, turn_y - y) + span(next_x - turn_x, next_y - turn_y)
    if early >= span(end_x - x, end_y - y) + span(next_x - end_x, next_y - end_y) - 1e-9:
        return end
    return seeing if is_clear(track.ground, x, y, turn_x, turn_y, agent.clearance, dearest) else end


@subroutine
def _leg_end(track: Track, agent: Record, x: float, y: float, index: int) -> int:
    """Where a leg from (x, y), beside step `index`, can end without crossing dearer ground."""
    step, floor = track.steps[index], track.ground.floor
    if track.tile_by_tile or step.onward != WALK or index == agent.last:
        return index
    limit = min(index + max(step.run, 1), agent.last)
    dearest = min(max(floor[step.node], floor[track.steps[limit].node]), ANY_COST)
    end = furthest_in_sight(track, agent, x, y, index, limit, agent.clearance, dearest)
    return _pull_back(track, agent, x, y, index, end, dearest) if index + 3 < end < limit else end


@subroutine
def smooth_leg(track: Track, agent: Record) -> int:
    """Find one more waypoint. Returns the work done."""
    index = agent.smoothed
    x, y = point_of(track, agent, index)
    end = max(_leg_end(track, agent, x, y, index), index + 1)
    if end > index + 1:
        end_x, end_y = point_of(track, agent, end)
        agent.beyond += span(end_x - x, end_y - y) - length_between(track, agent, index, end)
    track.steps[index].leap, agent.smoothed = end - index, end
    return int(prices.CROWD_SEGMENT_NS + prices.CROWD_SEGMENT_NODE_NS * (end - index))


@subroutine
def nearest_step(track: Track, agent: Record, first: int, last: int) -> int:
    """The step nearest to the agent, up to the first jump, or -1 if a wall hides it."""
    best, best_index, best_x, best_y = math.inf, first, 0.0, 0.0
    for index in range(first, last + 1):
        x, y = stand_at(track, track.steps[index].node)
        square = (x - agent.x) ** 2 + (y - agent.y) ** 2
        if square < best:
            best, best_index, best_x, best_y = square, index, x, y
        if track.steps[index].onward == JUMP:
            break
    return best_index if is_clear(track.ground, agent.x, agent.y, best_x, best_y, 0.0, ANY_COST) else -1


@subkernel
def measure_remaining(track: Track, agent: Record) -> None:
    agent.remaining = span(agent.aim_x - agent.x, agent.aim_y - agent.y) + max(agent.beyond, 0.0)
    if agent.via != agent.aim:
        x, y = point_of(track, agent, agent.aim)
        agent.remaining += span(x - agent.aim_x, y - agent.aim_y)


@subkernel
def _join(track: Track, agent: Record) -> None:
    """Lay the first leg from where the agent now stands, which may be some way along a late path."""
    x, y, index = agent.x, agent.y, agent.aim
    if agent.escape:
        x, y = stand_at(track, agent.escape)
        index = agent.passed
    elif not track.tile_by_tile:
        index = nearest_step(track, agent, agent.passed, agent.aim)
    if index < 0:
        drop_route(agent)
        agent.wants_route = True
        return
    for later in range(index, min(agent.smoothed, agent.last) + 1):
        track.steps[later].leap = 0
    aim = _leg_end(track, agent, x, y, index)
    if aim == index < agent.last and track.steps[index].onward == WALK and not track.tile_by_tile:
        # Clipping the corner of a dearer cell is better than turning back to the middle of this one.
        aim = furthest_in_sight(track, agent, x, y, index, index + 1, agent.clearance, ANY_COST)
    agent.passed = max(index - 1, agent.passed) if track.tile_by_tile else index
    agent.aim = agent.smoothed = aim
    steer_via(track, agent, aim)
    agent.on_leg = aim > index or track.tile_by_tile
    agent.beyond = length_between(track, agent, aim, agent.last)
    agent.must_join = False
    measure_remaining(track, agent)
    agent.least_remaining = agent.remaining


@kernel
def lay_waypoints(track: Track, agents: Rows, slots: Ints, allowance: int) -> int:
    """Give every new route its first leg, and smooth the rest until `allowance` is spent. Returns the work.

    An agent that outwalks this finds its next waypoint for itself, and finds the same one.
    """
    work = 0
    for slot in slots:
        agent = agents[slot]
        if agent.routed and agent.must_join:
            _join(track, agent)
        while agent.routed and agent.smoothed < agent.last and work < allowance:
            work += smooth_leg(track, agent)
            measure_remaining(track, agent)
    return work
