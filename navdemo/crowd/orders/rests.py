"""Pauses at the stops of a patrol or a stroll."""

from typing import Any

from navdemo import _checks
from navdemo._kernel import Floats, Ints, Records, subkernel
from navdemo.crowd.orders import tuning
from navdemo.crowd.orders.target import Moment, Ordered

_BITS = 2**31 - 1
_INSTANT = 1e-9  # Seconds.


def checked_pause(pause: Any) -> tuple[float, float]:
    """The least and the most seconds."""
    ends = _checks.point(pause, "pause") if _checks.is_many(pause) else (pause, pause)
    least = _checks.number(ends[0], "pause", least=0)
    if (most := _checks.number(ends[1], "pause", least=0)) < least:
        raise ValueError(f"pause must be seconds, or the least and then the most, not {pause!r}")
    return least, most


def note_time_left(targets: Records, slots: Ints, seconds: Floats) -> None:
    """Of the frame in which these agents have reached a stop. Their rests began that long ago."""
    targets["time_left"][slots] = seconds


@subkernel
def draw(agent: Ordered, seed: int) -> float:
    """From 0 up to 1. It rests on nothing that a restored game would lack."""
    bits = seed
    for part in agent.traits.number, agent.target.serial, agent.traits.number:
        bits = ((bits ^ part) & _BITS) * 0x2C1B3C6D >> 7 & _BITS
        bits ^= bits >> 15
    return bits / (_BITS + 1)


@subkernel
def keep_time(agent: Ordered, moment: Moment) -> None:
    """A rest does not run out while the game has paused the agent."""
    target = agent.target
    if target.rests and agent.traits.is_paused != target.is_frozen:
        target.leaves_at += -moment.clock if agent.traits.is_paused else moment.clock
        target.is_frozen = agent.traits.is_paused


@subkernel
def takes_rest(agent: Ordered, moment: Moment, least: float = 0.0) -> bool:
    """For one that is at a stop. It leaves as a frame begins, so its next rest makes up for being late."""
    target = agent.target
    pause = agent.order.pause
    if not (pause or least):
        return False
    if not target.rests:
        seconds = max(pause.real + (pause.imag - pause.real) * draw(agent, moment.seed), least)
        target.leaves_at = moment.clock - target.time_left - target.lateness + seconds
        target.rests = True
        target.is_frozen = False
        keep_time(agent, moment)
    if target.is_frozen or target.leaves_at > moment.clock + _INSTANT:
        return True
    target.lateness = min(max(moment.clock - target.leaves_at, 0.0), tuning.MOST_LATENESS)
    return False
