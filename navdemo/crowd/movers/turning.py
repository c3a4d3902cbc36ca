"""Turning a heading at a limited rate."""

from navdemo._kernel import subkernel
from navdemo._kernel.vectors import Vector, dot, norm, unit
from navdemo.crowd.agents.records import Member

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
