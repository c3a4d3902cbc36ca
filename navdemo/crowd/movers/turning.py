"""Turning a heading at a limited rate."""

from navdemo._kernel import Ints, kernel, subkernel
from navdemo._kernel.vectors import Vector, dot, norm, unit
from navdemo.crowd.agents.profile_data import to_ground
from navdemo.crowd.agents.records import UNLIMITED, Agents, Member, Settings
from navdemo.grid.walls.ground import are_apart

_HALF_TURN = 3.3  # Radians asked of `turned` for which it gives just under pi.


@subkernel
def turned(heading: Vector, towards: Vector, angle: float) -> Vector:
    """Turn a unit vector by at most `angle`. `sin` and `cos` differ between platforms."""
    tangent = min(angle, _HALF_TURN) / 8
    turn = complex(1 - tangent * tangent, 2 * tangent) * (1 / (1 + tangent * tangent))
    turn = turn * turn * turn * turn
    if angle >= _HALF_TURN or norm(towards - heading) <= norm(turn - 1):
        return towards
    return unit(heading * (turn if dot(heading * 1j, towards) >= 0 else turn.conjugate()))


@subkernel
def turn_body(agent: Member, towards: Vector, dt: float) -> None:
    agent.body.heading = turned(unit(agent.body.heading), towards, agent.traits.turn_rate * dt)


class Looker(Member):
    settings: Settings


@kernel
def turn_to_looks(agents: Agents[Looker], slots: Ints, dt: float) -> None:
    """After the movers. One that stops looking goes on from that heading, unless it must roll on."""
    for slot in slots:
        agent = agents[slot]
        body = agent.body
        if agent.settings.look_rate:
            heading = unit((body.look if body.look else body.heading) * 1.0)
            point = to_ground(agents.profile, agent.settings.look)
            offset = 0j if are_apart(agents.profile.ground, point, body.position) else point - body.position
            body.look = turned(
                heading, unit(offset) if norm(offset) > 1e-9 else heading, agent.settings.look_rate * dt
            )
        elif body.look:
            if not (body.velocity or body.driven) or agent.traits.turn_rate < UNLIMITED:
                body.heading = body.look
            body.look = 0j
