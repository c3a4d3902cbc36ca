"""A jump that the game asks for. One that was walking goes on as far as it would have on foot."""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo.crowd.following.records import Conduct
from navdemo.crowd.movers.platform import tuning
from navdemo.crowd.movers.platform.footing import begin_fall
from navdemo.crowd.movers.platform.guided import turning_point
from navdemo.crowd.movers.platform.records import Jumper, Phase
from navdemo.grid.platforms.ballistics import launch_velocity, time_to_drop
from navdemo.grid.platforms.walking import walk


@subkernel
def _end_of_walk(agent: Jumper) -> float:
    """The x at which its path leaves the floor or ends, unless that is far off."""
    stands = agent.profile.scene.stands
    node = agent.surroundings.node + 0
    first = agent.intent.waypoint + 0
    for index in range(first, min(agent.corridor.last, first + tuning.LONGEST_HOP)):
        onward = agent.profile.nodes[index].node + 0
        if onward != node and onward != stands[node].to_left and onward != stands[node].to_right:
            return float(stands[node].feet.real)
        node = onward
    is_last = node == agent.profile.nodes[agent.corridor.last].node
    return float(agent.corridor.end.real if is_last else stands[node].feet.real)


@subroutine
def is_busy(agent: Jumper) -> bool:
    """Whether its route is on a ladder, or about to leave the floor or end. Hops would stall it."""
    intent = agent.intent
    if not intent.walking or intent.is_guided:
        return False
    if agent.jumping.is_astray or agent.jumping.phase == Phase.CLIMBING:
        return True
    return abs(_end_of_walk(agent) - agent.jumping.feet.real) < tuning.LEAST_HOP


@subroutine
def jump(agent: Jumper) -> None:
    scene = agent.profile.scene
    jumping = agent.jumping
    intent = agent.intent
    velocity = launch_velocity(scene.physics, scene.physics.jump_height)
    is_on_its_way = intent.walking and jumping.phase == Phase.STANDING and not jumping.is_astray
    if intent.walking and (intent.is_guided or is_on_its_way) and intent.conduct != Conduct.STEERED:
        x = jumping.feet.real
        offset = (intent.steer_target.real if intent.is_guided else _end_of_walk(agent)) - x
        way = int(math.copysign(1.0, offset))
        length = min(abs(offset), intent.speed * time_to_drop(scene.physics, velocity, 0.0))
        if intent.conduct == Conduct.PACING:
            length = min(length, max((turning_point(agent, way, length) - x) * way, 0.0))
        jumping.aim = walk(scene, jumping.feet, x + way * length, True)[0]
        jumping.is_hopping = True
    begin_fall(agent, velocity)
