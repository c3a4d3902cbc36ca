"""Stage: the velocity nearest to the preferred one that meets neither walls nor neighbours, by ORCA."""

from navdemo._kernel import Record, Records, subkernel
from navdemo.crowd import tuning
from navdemo.crowd.arrays import Agent, Agents
from navdemo.crowd.filters import is_firm
from navdemo.crowd.lanes import shoulders_past
from navdemo.crowd.orca import new_velocity, way_out
from navdemo.crowd.right_of_way import is_driven_back
from navdemo.crowd.vectors import dot


@subkernel
def _responsibility(agent: Agent, other: Record) -> tuple[float, float]:
    """How much of the work of missing each other falls to `agent`, and for how many seconds."""
    steering, direction = agent.steering, agent.steering.direction
    in_queue = dot(direction, other.direction) > 0
    is_brief = in_queue or steering.yielding > 0 or not other.walking
    horizon = tuning.QUEUE_HORIZON if is_brief else tuning.TIME_HORIZON
    if steering.yielding > 0 or other.yielding:
        return 1.0 if steering.priority < other.priority or not other.movable else 0.0, horizon
    if not other.walking or not other.movable:
        return 1.0, horizon
    if in_queue:  # It is for the one behind to keep its distance, so no pressure builds up.
        is_behind = dot(other.position - agent.body.position, direction + other.direction) > 0
        draws_away = other.progress > tuning.STALLED and other.speed >= agent.presence.speed
        return 1.0 if is_behind and not draws_away else 0.0, horizon
    return other.mass / (other.mass + agent.presence.mass), horizon


@subkernel
def avoid(agents: Agents, agent: Agent, planes: Records, dt: float) -> None:
    """`planes` is scratch, with room for two walls and all the neighbours."""
    steering, neighbours, boundary, me = agent.steering, agent.neighbours, agent.boundary, agent.presence
    agent.chosen.swerves = False
    if not me.movable or not (me.walking or steering.yielding > 0):
        return
    preferred, count = steering.direction * float(steering.speed), 2
    swerves = steering.yielding > 0 or steering.bias != 0 or steering.bears_off or neighbours.jostled
    for i in range(neighbours.count):
        other = agents.presence[neighbours.slots[i]]
        share, horizon = _responsibility(agent, other)
        share = 1.0 if is_firm(neighbours, i) and (share or other.yielding) else share
        if share and not shoulders_past(agents, agent, neighbours.slots[i]):
            offset, closing = other.position - me.position, me.velocity - other.velocity
            normal, depth = way_out(offset, closing, me.radius + other.radius, max(horizon, dt))
            planes[count].normal, planes[count].least = normal, dot(me.velocity, normal) + share * depth
            count, swerves = count + 1, swerves or dot(preferred, normal) < planes[count].least
    if swerves:
        horizon, speed = max(tuning.WALL_HORIZON, dt), steering.speed if neighbours.jostled else me.speed
        speed = min(speed, tuning.LONGEST_SWERVE / dt) if neighbours.contacts else speed
        preferred = steering.direction * min(float(steering.speed), speed)
        play = tuning.WALL_PLAY * (boundary.other_gap < tuning.WALL_PLAY and boundary.narrow)
        planes[0].normal, planes[0].least = boundary.normal, -max(boundary.gap, play) / horizon
        planes[1].normal, planes[1].least = boundary.other_normal, -max(boundary.other_gap, play) / horizon
        agent.chosen.swerves, agent.chosen.velocity = True, new_velocity(planes, count, preferred, speed)
        if is_driven_back(agent):
            agent.chosen.velocity -= steering.direction * min(
                dot(agent.chosen.velocity, steering.direction), 0.0
            )
