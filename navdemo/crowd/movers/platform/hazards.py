"""Getting out of a hazard with no route, which could not begin there or would have no reason to."""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo._kernel.vectors import NOWHERE, Vector
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.following.records import Trip
from navdemo.crowd.movers.platform import tuning
from navdemo.crowd.movers.platform.footing import begin_fall, find_node, note_happening
from navdemo.crowd.movers.platform.records import Company, Happening, Jumper, Phase
from navdemo.crowd.movers.platform.strides import step_off, walk_to
from navdemo.grid.platforms.ballistics import launch_velocity
from navdemo.grid.platforms.contact import fits, room_aside
from navdemo.grid.platforms.scene import Scene
from navdemo.grid.platforms.stands import node_below
from navdemo.grid.platforms.walking import AT_BRINK, AT_WALL, HAZARD_SIGHT, walk


@subkernel
def stands_in_hazard(agent: Jumper) -> bool:
    """With an order that has ended or failed. An idler is the game's to move."""
    intent = agent.intent
    is_over = agent.destination.has_no_path or intent.state >= Trip.ARRIVED
    is_free = is_over and intent.speed > 0 and not (intent.walking or intent.conduct)
    is_standing = agent.jumping.phase == Phase.STANDING
    return is_free and is_standing and not fits(agent.profile.scene, agent.jumping.feet, True)


@subkernel
def _rim_of_pit(scene: Scene, feet: Vector) -> Vector:
    """The nearest stand that is higher, and within a jump. Or `NOWHERE`."""
    highest = feet.imag - scene.physics.jump_height
    for turn in range(2, 2 * int(HAZARD_SIGHT) + 2):
        x = feet.real + turn // 2 * (1 if turn & 1 else -1) * scene.cell_width
        node = node_below(scene, complex(x, highest - scene.height / 2))
        if node and highest <= scene.stands[node].feet.imag < feet.imag:
            return complex(scene.stands[node].feet)
    return NOWHERE


@subroutine
def leave_hazard(agents: Agents[Jumper], company: Company, slot: int, time: float) -> None:
    """By the nearest side, even over a brink, or else by a jump. Once out, it looks for a route again."""
    agent = agents[slot]
    jumping = agent.jumping
    scene = agent.profile.scene
    feet = complex(jumping.feet)
    x = room_aside(scene, feet, HAZARD_SIGHT, True)
    x += math.copysign(tuning.SNAP, x - feet.real)
    if x < math.inf and walk(scene, feet, x, False)[1] != AT_WALL:
        if walk_to(agents, company, slot, x, time)[1] == AT_BRINK:
            step_off(agent)
        elif fits(scene, jumping.feet, True):
            jumping.is_astray = True
            find_node(agent)
        return
    rim = _rim_of_pit(scene, feet)
    if not math.isnan(rim.real):
        begin_fall(agent, launch_velocity(scene.physics, scene.physics.jump_height))
        jumping.aim = rim
        note_happening(company, slot, Happening.JUMPED.value)
