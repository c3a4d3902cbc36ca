"""What geometry alone does not settle: keeping right, right of way, and when to stop trying."""

from navdemo._kernel import Record, subkernel
from navdemo.motion import rows
from navdemo.motion.neighbours import BIN, Bins, bin_at
from navdemo.motion.orca import unit
from navdemo.motion.route import span

STALLED = 0.35  # A `flow` below this.
_SIGHT = 8  # Bins ahead in which oncoming traffic counts.
_STREAM = 2.0  # Oncoming agents, net, before it is a stream to keep right of.
_VEER_EACH = 0.08  # Tangent for each further one.
_MOST_VEER = 0.6
_ARMS_LENGTH = 0.3  # Tiles between rims, within which agents have to do with each other.
_CLAIM_LASTS = 1.0  # Seconds for which a claim is carried after its owner has gone.
_YIELD_FOR = 0.25  # Seconds.
_DEFERENCE = 1e-7  # A claim taken on by yielding is this much less than the original.
_DEAD_END = 2.0  # Seconds without progress after which a cornered agent stops yielding.


@subkernel
def veer_from_traffic(bins: Bins, agent: Record, x: float, y: float) -> float:
    """How far to bear right, for a stream coming the other way along the direction (x, y).

    Lanes must form long before the two sides meet. Near neighbours are too late for that.
    """
    distance, oncoming = span(agent.aim_x - agent.x, agent.aim_y - agent.y), 0.0
    for ahead in range(1, min(int(distance / BIN), _SIGHT) + 1):
        there = bin_at(bins, agent.x + x * ahead * BIN, agent.y + y * ahead * BIN)
        oncoming += max(-bins.traffic[2 * there] * x - bins.traffic[2 * there + 1] * y, 0.0)
    return min(max(oncoming - _STREAM, 0.0) * _VEER_EACH, _MOST_VEER)


@subkernel
def fills_goal_of(other: Record, agent: Record) -> bool:
    """Whether `other`, at rest, is on the goal of `agent`, or in a huddle that covers it."""
    radii = agent.radius + other.radius
    if other.walking or not (agent.final or agent.order == rows.FOLLOW):
        return False
    if span(other.x - agent.end_x, other.y - agent.end_y) < radii:
        return True
    if other.status != rows.ARRIVED and other.status != rows.STOPPED_SHORT:
        return False
    if agent.order == rows.FOLLOW and other.order == rows.FOLLOW:
        same_target = agent.goal_x == other.goal_x and agent.goal_y == other.goal_y
        return bool(same_target and span(other.x - agent.goal_x, other.y - agent.goal_y) < agent.remaining)
    huddle = span(other.x - other.end_x, other.y - other.end_y)
    return bool(span(other.end_x - agent.end_x, other.end_y - agent.end_y) < radii + huddle / 2)


@subkernel
def age_claim(agent: Record, dt: float) -> None:
    agent.claim_left -= dt
    agent.yielding = max(agent.yielding - dt, 0.0)
    if agent.yielding > 0 and agent.walking and agent.held > _DEAD_END and agent.flow < 0.05:
        agent.rank, agent.yielding, agent.held = max(agent.rank, agent.claim + 1), 0.0, agent.held
    if agent.yielding == 0 and (agent.claim_left <= 0 or agent.claim <= agent.rank or not agent.walking):
        agent.claim, agent.claim_left = (agent.rank if agent.walking else -1e18), _CLAIM_LASTS


@subkernel
def _yield_to(agent: Record, other: Record, away_x: float, away_y: float, dt: float) -> None:
    """Step out of the other's way. Where walls forbid that, what is left of the step is a retreat."""
    side = 1.0 if other.drive_x * away_y >= other.drive_y * away_x else -1.0
    if agent.wall_gap < 0.05 and (agent.wall_y * other.drive_x - agent.wall_x * other.drive_y) * side < -0.7:
        side = 0.0
    agent.drive_x, agent.drive_y = unit(away_x - side * other.drive_y, away_y + side * other.drive_x)
    agent.claim, agent.claim_left, agent.yielding = other.claim - _DEFERENCE, 0.0, _YIELD_FOR


@subkernel
def meet(agent: Record, other: Record, gap: float, wish_x: float, wish_y: float, dt: float) -> None:
    """Settle against a near neighbour, join its convoy, or give way to it."""
    if gap > _ARMS_LENGTH:
        return
    away_x, away_y = unit(agent.x - other.x, agent.y - other.y)
    if agent.walking and agent.flow < STALLED and fills_goal_of(other, agent):
        agent.settles = True
    if other.claim <= agent.claim or other.speed == 0:
        return
    agreement = wish_x * other.drive_x + wish_y * other.drive_y
    if agreement > 0.3 and other.yielding == 0 and other.walking:
        if other.claim_left > dt:
            agent.claim, agent.claim_left, agent.yielding = other.claim, other.claim_left - dt, 0.0
        return
    presses = away_x * other.drive_x + away_y * other.drive_y > 0.4
    insists = other.flow < STALLED or agent.narrow or other.narrow
    if presses and insists and not (other.walking and other.yielding == 0 and fills_goal_of(agent, other)):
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
