"""On foot and on ladders, towards one place."""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.following.records import Conduct
from navdemo.crowd.movers.platform import tuning
from navdemo.crowd.movers.platform.footing import begin_fall, hold_or_stand
from navdemo.crowd.movers.platform.queues import room_ahead
from navdemo.crowd.movers.platform.records import Company, Jumper, Stride
from navdemo.grid.platforms.contact import headroom, legroom, slid_along
from navdemo.grid.platforms.scene import HAIR, row_at
from navdemo.grid.platforms.walking import FINEST_STRIDE, WALKED, has_ladder, walk

AT_BODY, AT_TAKEN_GOAL = 3, 4  # More things that stop a walk.


@subkernel
def _after(agent: Jumper, time: float, gone: float, is_there: bool) -> Stride:
    return Stride(max(time - abs(gone) / agent.intent.speed, 0.0) if is_there else 0.0, is_there)


@subroutine
def walk_to(agents: Agents[Jumper], company: Company, slot: int, x: float, time: float) -> tuple[Stride, int]:
    """At its speed along x. Also returns what stopped it, or `WALKED`."""
    agent = agents[slot]
    jumping = agent.jumping
    start = complex(jumping.feet)
    if x == start.real:
        return Stride(time, True), WALKED
    jumping.way = way = 1 if x > start.real else -1
    wanted = min(abs(x - start.real), agent.intent.speed * time)
    room, is_taken = room_ahead(agents, company, slot, way, wanted, agent.intent.walking)
    end = x if room == abs(x - start.real) else start.real + way * room
    jumping.feet, outcome = walk(agent.profile.scene, start, end, agent.intent.conduct >= Conduct.ON_RAILS)
    outcome = outcome if outcome or room == wanted else AT_TAKEN_GOAL if is_taken else AT_BODY
    gone = abs(jumping.feet.real - start.real)
    return Stride(
        max(time - gone / agent.intent.speed, 0.0), abs(x - jumping.feet.real) < tuning.THERE
    ), outcome


@subkernel
def step_off(agent: Jumper) -> None:
    """From the brink that it has walked to."""
    jumping = agent.jumping
    x = slid_along(agent.profile.scene, jumping.feet, jumping.feet.real + jumping.way * FINEST_STRIDE, False)
    jumping.feet = complex(x, jumping.feet.imag)
    begin_fall(agent, 0.0)


@subroutine
def sidle_to(agent: Jumper, x: float, time: float) -> Stride:
    """At its height, on to a ladder or off one."""
    feet = complex(agent.jumping.feet)
    reach = agent.intent.speed * time
    end = x if abs(x - feet.real) <= reach else feet.real + math.copysign(reach, x - feet.real)
    end = slid_along(agent.profile.scene, feet, end, False)
    hold_or_stand(agent, complex(end, feet.imag))
    return _after(agent, time, end - feet.real, abs(x - end) < tuning.THERE)


@subroutine
def climb_to(agent: Jumper, y: float, time: float) -> Stride:
    """As far as there is ladder, and room."""
    scene = agent.profile.scene
    feet = complex(agent.jumping.feet)
    most = min(abs(y - feet.imag), agent.intent.speed * time)
    way = 1 if y > feet.imag else -1
    row = row_at(scene, feet.imag + way * 10 * HAIR)
    length = 0.0
    while length < most and has_ladder(scene, feet, (row + 0.5) * scene.cell_height):
        length = ((row + (way > 0)) * scene.cell_height - feet.imag) * way
        row += way
    most = min(most, length)
    most = legroom(scene, feet, most) if way > 0 else headroom(scene, feet, most, False)
    is_there = abs(y - feet.imag) - most < HAIR
    hold_or_stand(agent, complex(feet.real, y if is_there else feet.imag + way * most))
    return _after(agent, time, most, is_there)
