"""What geometry alone does not settle: keeping right, right of way, and when to stop trying."""

import math

from navdemo._kernel import Record, subkernel
from navdemo.motion import rows
from navdemo.motion.neighbours import BIN, Bins, bin_at
from navdemo.motion.orca import unit
from navdemo.motion.route import span

ARMS_LENGTH = 0.3  # Tiles between rims, within which agents have to do with each other.
_AGAINST_WALL = 0.02  # Tiles.
_STALLED = 0.35  # Below this `flow` an agent is being held up...
_STOPPED = 0.1  # ...and below this it is going nowhere.

_SIGHT = 8  # Bins ahead in which oncoming traffic counts.
_SIGHT_AT_CORNERS = 5
_STREAM = 0.5  # Oncoming agents before there is a stream to keep right of.
_VEER_EACH = 0.2  # Tangent for each further one.
_MOST_VEER = 1.5
_OWN_SIDE = 0.6  # How strongly one that yields prefers its own right, so that jams sort into lanes.

_PACKING = 0.7  # The share of a huddle's area that discs can be expected to cover.
_ROUND_HUDDLE = 3.0  # The veer, nearly a right angle, that takes an agent round a huddle.
_SEARCH_FOR = 3.0  # Seconds of circling after which any place in a huddle will do.

_ROUND_STATUE = 2.5  # The veer that takes it round an agent of speed 0.
_TRY_SIDE_FOR = 1.0  # Seconds.

_CLAIM_LASTS = (
    1.0  # Seconds. Each hand that it passes through takes a step off, so no claim outlives its owner.
)
_IN_PASSAGE = 10.0  # Seconds of seniority for being in a narrow passage: those inside are let out first.
_DEFERENCE = 1e-7  # A claim taken on by yielding is this much less than the original.
_RESTING_RETREAT = 0.2  # One at rest mostly steps aside: driven ahead, it would have to come back past.
_YIELD_FOR = 0.25  # Seconds.
_PATIENCE = 1.0  # Seconds for which a held agent waits before it insists on crossing another's way.
_DEAD_END = 2.0  # Seconds without room to yield, after which it is the other's turn.
_NO_CLAIM = -1e18


@subkernel
def along_wall(agent: Record, x: float, y: float) -> tuple[float, float]:
    """The direction in which an agent really goes when it heads (x, y) while touching a wall."""
    into = x * agent.wall_x + y * agent.wall_y
    if agent.wall_gap > _AGAINST_WALL or not -0.98 < into < 0:
        return x, y
    return unit(x - into * agent.wall_x, y - into * agent.wall_y)


@subkernel
def veer_from_traffic(bins: Bins, agent: Record, x: float, y: float) -> float:
    """How far to bear right, for a stream coming the other way along the direction (x, y).

    Lanes must form long before the two sides meet. Near neighbours are too late for that.
    """
    distance, oncoming = span(agent.aim_x - agent.x, agent.aim_y - agent.y), 0.0
    # Everyone's path hugs the same corners, so it matters most just before one.
    sight = max(min(int(distance / BIN), _SIGHT), _SIGHT_AT_CORNERS if agent.via < agent.last else 0)
    for ahead in range(1, sight + 1):
        there = bins.summaries[bin_at(bins, agent.x + x * ahead * BIN, agent.y + y * ahead * BIN)]
        against = -there.cos * x - there.sin * y
        in_line = there.cos2 * (x * x - y * y) + there.sin2 * 2 * x * y
        # The second term still sees them where they share a bin with its own stream.
        oncoming += max(against, (against + in_line) / 2, 0.0)
    return min(max(oncoming - _STREAM, 0.0) * _VEER_EACH, _MOST_VEER)


@subkernel
def _fills_goal_of(other: Record, agent: Record) -> bool:
    """Whether `other`, at rest, is on the goal of `agent`, or in a huddle that covers it."""
    radii = agent.radius + other.radius
    if other.walking or other.status == rows.WAITING or not (agent.final or agent.order == rows.FOLLOW):
        return False
    # One that has only stepped aside is judged by where it belongs.
    x, y = (other.end_x, other.end_y) if other.owns_goal else (other.x, other.y)
    if span(x - agent.end_x, y - agent.end_y) < radii:
        return True
    if other.status != rows.ARRIVED and other.status != rows.STOPPED_SHORT:
        return False
    if agent.order == rows.FOLLOW and other.order == rows.FOLLOW:
        same_target = agent.goal_x == other.goal_x and agent.goal_y == other.goal_y
        return bool(same_target and span(x - agent.goal_x, y - agent.goal_y) < agent.remaining)
    huddle = span(x - other.end_x, y - other.end_y)
    return bool(span(other.end_x - agent.end_x, other.end_y - agent.end_y) < radii + huddle / 2)


@subkernel
def _join_huddle(bins: Bins, agent: Record) -> None:
    """Settle if this is as near as the huddle's size allows. If not, there is a hollow further round."""
    area = bins.summaries[bin_at(bins, agent.end_x, agent.end_y)].huddle
    allowed = math.sqrt(area / _PACKING) + 2 * agent.radius
    has_tried = agent.circling > _SEARCH_FOR or (agent.held > _SEARCH_FOR and agent.wall_gap < math.inf)
    if span(agent.end_x - agent.x, agent.end_y - agent.y) < allowed or has_tried:
        agent.settles |= agent.flow < _STALLED or agent.veer == _ROUND_HUDDLE
    elif agent.flow < _STALLED or agent.held > _PATIENCE / 2:
        agent.veer = _ROUND_HUDDLE


@subkernel
def age_claim(agent: Record, dt: float) -> None:
    """Let carried claims and yielding run out. A convoy keeps its claim until it is through its passage."""
    if not (agent.narrow and agent.flow > _STALLED):
        agent.claim_left -= dt
    if 0 < agent.yielding <= dt:
        agent.claim_left = 0.0
    agent.yielding = max(agent.yielding - dt, 0.0)
    agent.circling += dt * (agent.veer == _ROUND_HUDDLE)
    is_cornered = agent.yielding > 0 and (agent.walking or agent.owns_goal) and agent.flow < _STOPPED
    agent.cornered = agent.cornered + dt if is_cornered else max(agent.cornered - 4 * dt, 0.0)
    if agent.cornered > _DEAD_END:
        agent.rank, agent.yielding, agent.cornered = agent.claim + 1, 0.0, 0.0
        agent.wants_route |= not agent.walking
    own = agent.rank + _IN_PASSAGE * agent.narrow if agent.walking else _NO_CLAIM
    if agent.yielding == 0 and (agent.claim_left <= 0 or agent.claim <= own or not agent.walking):
        agent.claim, agent.claim_left = own, _CLAIM_LASTS


@subkernel
def _is_in_way_of(agent: Record, other: Record, gap: float, bearing: float, agreement: float) -> bool:
    """Whether `other` cannot get on unless `agent` moves. `bearing` is 1 if it heads straight at it."""
    if other.yielding == 0 and other.remaining < gap:
        return False
    if other.flow >= _STALLED and not agent.narrow and not other.narrow:
        return False
    is_crossing = agent.walking and agreement > -0.3 and other.yielding == 0 and not agent.narrow
    if is_crossing and other.held < _PATIENCE:
        return False
    # One that has come to a dead stop may be wedged by those beside it, and not only by those ahead.
    return bool(bearing > (0.4 if other.flow >= _STOPPED else 0.05 if agent.walking else -0.1))


@subkernel
def _yield_to(agent: Record, other: Record, away_x: float, away_y: float, dt: float) -> None:
    """Step out of the other's way or, where there is no room, back away before it."""
    side = 1.0 if other.drive_x * away_y - other.drive_y * away_x >= _OWN_SIDE * agent.walking else -1.0
    if agent.oustings > 1:  # The natural side has not helped so far.
        side = 1.0 if agent.oustings % 2 else -1.0
    back = 1.0 if agent.walking or agent.narrow else _RESTING_RETREAT
    x, y = back * away_x - side * other.drive_y, back * away_y + side * other.drive_x
    if agent.narrow and agent.walking:  # A file of them backs out faster down the middle.
        x, y = away_x + other.drive_x, away_y + other.drive_y
        across = x * agent.wall_x + y * agent.wall_y
        x, y = x - across * agent.wall_x, y - across * agent.wall_y
    x, y = unit(x, y)
    agent.drive_x, agent.drive_y = along_wall(agent, x, y)
    agent.ousted = other.status == rows.ARRIVED
    agent.claim, agent.yielding = other.claim - _DEFERENCE, _YIELD_FOR
    agent.claim_left = other.claim_left - dt if other.yielding > 0 else _CLAIM_LASTS


@subkernel
def meet(
    bins: Bins, agent: Record, other: Record, gap: float, wish_x: float, wish_y: float, dt: float
) -> None:
    """Settle against a near neighbour, join its convoy, or give way to it."""
    if gap > ARMS_LENGTH:
        return
    if agent.walking and _fills_goal_of(other, agent):
        _join_huddle(bins, agent)
    elif other.speed == 0 and agent.held > _PATIENCE / 2 and not agent.narrow:
        # It will not move, and a wall may close the near side. Try each side in turn.
        agent.veer = _ROUND_STATUE if int(agent.held / _TRY_SIDE_FOR) % 2 else -_ROUND_STATUE
    if other.claim <= agent.claim or other.claim_left <= dt or other.speed == 0:
        return
    agreement = wish_x * other.drive_x + wish_y * other.drive_y
    if agreement > 0.5 and other.yielding == 0 and other.walking:
        if agent.narrow or other.narrow:  # In the open, whole crowds would take turns to back away.
            agent.claim, agent.claim_left, agent.yielding = other.claim, other.claim_left - dt, 0.0
        return
    away_x, away_y = unit(agent.x - other.x, agent.y - other.y)
    bearing = away_x * other.drive_x + away_y * other.drive_y
    if _is_in_way_of(agent, other, gap, bearing, agreement) and not (
        other.walking and _fills_goal_of(agent, other)
    ):
        _yield_to(agent, other, away_x, away_y, dt)


@subkernel
def share_of_avoiding(agent: Record, other: Record) -> float:
    """How much of the work of missing each other falls to `agent`."""
    if agent.yielding > 0 or other.yielding > 0:
        return 1.0 if agent.claim < other.claim or other.give == 0 else 0.0
    if not other.walking or other.give == 0:
        return 1.0
    if agent.drive_x * other.drive_x + agent.drive_y * other.drive_y > 0:
        # In a queue it is for the one behind to keep its distance, so no pressure builds up.
        ahead = (other.x - agent.x) * (agent.drive_x + other.drive_x)
        ahead += (other.y - agent.y) * (agent.drive_y + other.drive_y)
        return 1.0 if ahead > 0 else 0.0
    return 0.5
