"""Stage: the velocity nearest to the preferred one that meets neither walls nor neighbours, by ORCA."""

from navdemo._kernel import subkernel
from navdemo._kernel.vectors import dot
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.following.tuning import STALLED
from navdemo.crowd.movers.discs import tuning
from navdemo.crowd.movers.discs.bearing import shoulders_past
from navdemo.crowd.movers.discs.orca import HalfPlanes, new_velocity, way_out
from navdemo.crowd.movers.discs.records import Avoider, Presence, gives_way, is_firm
from navdemo.crowd.movers.discs.right_of_way import is_driven_back


@subkernel
def _responsibility(agent: Avoider, other: Presence) -> tuple[float, float]:
    """How much of the work of missing each other falls to `agent`, and for how many seconds."""
    steering = agent.steering
    direction = steering.direction
    in_queue = dot(direction, other.direction) > 0
    is_brief = in_queue or steering.yield_time > 0 or not other.walking
    horizon = tuning.QUEUE_HORIZON if is_brief else tuning.TIME_HORIZON
    if steering.yield_time > 0 or gives_way(other):
        return 1.0 if steering.priority < other.priority or not other.movable else 0.0, horizon
    if not other.walking or not other.movable:
        return 1.0, horizon
    if in_queue:  # It is for the one behind to keep its distance, so no pressure builds up.
        is_behind = dot(other.position - agent.body.position, direction + other.direction) > 0
        draws_away = other.progress > STALLED and other.speed >= agent.presence.speed
        return 1.0 if is_behind and not draws_away else 0.0, horizon
    return other.mass / (other.mass + agent.presence.mass), horizon


@subkernel
def avoid(agents: Agents[Avoider], agent: Avoider, planes: HalfPlanes, dt: float) -> None:
    """`planes` is scratch, with room for two walls and all the neighbours."""
    steering = agent.steering
    neighbours = agent.neighbours
    boundary = agent.boundary
    me = agent.presence
    agent.chosen.swerves = False
    if not me.movable or not (me.walking or steering.yield_time > 0):
        return
    preferred = steering.direction * float(steering.speed)
    count = 2
    swerves = (
        steering.yield_time > 0 or steering.bias != 0 or steering.bears_off or agent.surroundings.jostled
    )
    for i in range(neighbours.count):
        other = agents[neighbours.slots[i]].presence
        share, horizon = _responsibility(agent, other)
        share = 1.0 if is_firm(neighbours, i) and (share or gives_way(other)) else share
        if share and not shoulders_past(agents, agent, neighbours.slots[i]):
            offset = other.position - me.position
            closing = me.velocity - other.velocity
            normal, depth = way_out(offset, closing, me.radius + other.radius, max(horizon, dt))
            planes[count].normal = normal
            planes[count].least = dot(me.velocity, normal) + share * depth
            swerves = swerves or dot(preferred, normal) < planes[count].least
            count += 1
    if swerves:
        horizon = max(tuning.WALL_HORIZON, dt)
        speed = steering.speed if agent.surroundings.jostled else me.speed
        speed = min(speed, tuning.LONGEST_SWERVE / dt) if neighbours.contacts else speed
        preferred = steering.direction * min(float(steering.speed), speed)
        play = tuning.WALL_PLAY * (boundary.other_gap < tuning.WALL_PLAY and boundary.narrow)
        planes[0].normal = boundary.normal
        planes[0].least = -max(boundary.gap, play) / horizon
        planes[1].normal = boundary.other_normal
        planes[1].least = -max(boundary.other_gap, play) / horizon
        agent.chosen.velocity = new_velocity(planes, count, preferred, speed)
        agent.chosen.swerves = True
        if is_driven_back(agent):
            agent.chosen.velocity -= steering.direction * min(
                dot(agent.chosen.velocity, steering.direction), 0.0
            )
