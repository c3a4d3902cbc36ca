"""String pulling: how far along a line of nodes a disc can go straight."""

from typing import NamedTuple

from navdemo._kernel import Table, subkernel, subroutine
from navdemo._kernel.vectors import Vector, norm, unit
from navdemo.crowd.agents.profile_data import PathNode, ProfileData, ShortVectors, is_fitted, point_among
from navdemo.crowd.following import tuning
from navdemo.crowd.following.corridor import WALK, cost_of, point_of
from navdemo.crowd.following.records import Routed
from navdemo.grid.walls.sweep import PLAY, can_get_by, can_pass


class Polyline(NamedTuple):
    """The centres of some nodes, but for one exact point."""

    nodes: Table[PathNode]
    offsets: ShortVectors  # As in `ProfileData`.
    last: int  # The index of...
    end: Vector  # ...this.


class Sweep(NamedTuple):
    """A disc that sets out from a point, and the dearest ground that it may cross."""

    start: Vector
    radius: float
    cost: float


@subkernel
def polyline_of(agent: Routed) -> Polyline:
    return Polyline(
        agent.profile.nodes, agent.profile.offsets, int(agent.corridor.last), complex(agent.corridor.end)
    )


@subkernel
def point_on(profile: ProfileData, line: Polyline, index: int) -> Vector:
    return line.end if index == line.last else point_among(profile, line.nodes, line.offsets, index)


@subkernel
def _reaches(profile: ProfileData, sweep: Sweep, point: Vector) -> bool:
    if is_fitted(profile) and sweep.radius < profile.ground.hull.radius - 2 * PLAY:
        return can_get_by(profile.ground, sweep.start, point, sweep.radius, sweep.cost)
    return can_pass(profile.ground, sweep.start, point, sweep.radius, sweep.cost)


@subkernel
def next_probe(first: int, seen: int, hidden: int, limit: int) -> int:
    """Double while all is in sight, so that no test is much longer than the segment, and then bisect."""
    return min(2 * seen - first, limit) if hidden > limit else (seen + hidden) // 2


@subkernel
def _last_in_sight(profile: ProfileData, line: Polyline, sweep: Sweep, seen: int, limit: int) -> int:
    first = seen
    probe = min(limit, seen + tuning.FIRST_PROBE)
    hidden = limit + 1
    while hidden - seen > 1:
        is_seen = _reaches(profile, sweep, point_on(profile, line, probe))
        seen, hidden = (probe, hidden) if is_seen else (seen, probe)
        probe = next_probe(first, seen, hidden, limit)
    return seen


@subroutine
def furthest_in_sight(agent: Routed, start: Vector, seen: int, limit: int, radius: float, cost: float) -> int:
    """A late index up to `limit` that a disc reaches from `start` over no more than `cost`, or `seen`."""
    return _last_in_sight(agent.profile, polyline_of(agent), Sweep(start, radius, cost), seen, limit)


@subkernel
def segment_end(profile: ProfileData, line: Polyline, sweep: Sweep, index: int, limit: int) -> int:
    """Where a straight walk from beside `index` should turn, up to `limit`. Or `index`, if it sees none."""
    end = _last_in_sight(profile, line, sweep, index, limit)
    if not index + tuning.SHORT_SEGMENT < end < limit:
        return end
    # The furthest node in sight can lie far past the wall that hides the next. Turn at that wall.
    hidden = point_on(profile, line, end + 1)
    blind = max(index, end - tuning.PULL_BACK)
    turn = end
    while turn - blind > 1:
        middle = (blind + turn) // 2
        sees = _reaches(profile, Sweep(point_on(profile, line, middle), sweep.radius, sweep.cost), hidden)
        blind, turn = (blind, middle) if sees else (middle, turn)
    early = point_on(profile, line, turn)
    late = point_on(profile, line, end)
    by_early = norm(early - sweep.start) + norm(hidden - early)
    by_late = norm(late - sweep.start) + norm(hidden - late)
    return turn if by_early < by_late - 1e-9 and _reaches(profile, sweep, early) else end


@subroutine
def next_corner(agent: Routed, start: Vector, index: int) -> int:
    """Where a segment of its corridor from `start`, beside `index`, can end, crossing no dearer ground."""
    here = agent.profile.nodes[index]
    if agent.profile.tile_by_tile or here.onward != WALK or index == agent.corridor.last:
        return index
    limit = min(index + max(here.run, 1), agent.corridor.last)
    limit += limit == agent.corridor.last_node < agent.corridor.last  # Its end lies in that cell.
    sweep = Sweep(start, float(agent.traits.clearance), max(cost_of(agent, index), cost_of(agent, limit)))
    return segment_end(agent.profile, polyline_of(agent), sweep, index, limit)


@subroutine
def taut_corner(agent: Routed, start: Vector, after: int, index: int) -> Vector:
    """Where a segment from `start`, at or beside `after`, turns at `index`.

    Among true walls that is by the wall itself: where the last line in sight from `start` first sees on.
    """
    profile = agent.profile
    nodes = profile.nodes
    corner = point_of(agent, index)
    if not is_fitted(profile) or agent.traits.is_vehicle or not after < index < agent.corridor.last:
        return corner
    if not (nodes[index].run and nodes[index - 1].run):
        return corner
    radius = float(agent.traits.clearance)
    cost = cost_of(agent, index)
    onward = point_of(agent, index + 1)
    seen = corner
    stride = onward - corner
    for _ in range(tuning.TAUT_HALVINGS):
        stride *= 0.5
        seen += stride * can_pass(profile.ground, start, seen + stride, radius + tuning.BERTH, cost)
    stride = unit(start - seen) * min(norm(start - seen), tuning.MOST_PULL)
    for _ in range(tuning.PULL_HALVINGS):
        stride *= 0.5
        seen += stride * can_pass(profile.ground, seen + stride, onward, radius + tuning.BERTH, cost)
    before = start if index - 1 == after else point_of(agent, index - 1)
    return seen if can_pass(profile.ground, before, seen, radius + PLAY / 8, cost) else corner
