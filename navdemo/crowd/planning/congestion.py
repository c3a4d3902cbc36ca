"""Where agents hold others up. Only detours read this: paths, the cache and flow fields never do."""

import math
from typing import Annotated, NamedTuple

from navdemo._archive import ANY, below
from navdemo._kernel import Floats, Ints, Record, Table, kernel, subkernel
from navdemo._kernel.intrinsics import signed
from navdemo._kernel.vectors import norm
from navdemo.crowd.agents.filters import ALL_LAYERS, DEFAULT_LAYERS, NO_TEAM, are_opposed, is_filtered
from navdemo.crowd.agents.records import Agents, Member, Traits
from navdemo.crowd.agents.tuning import DEFAULT_RADIUS, HEAVY
from navdemo.crowd.following.records import RightOfWay, Walker
from navdemo.crowd.following.tuning import MOST_RETRIES, STOPPED
from navdemo.crowd.planning import tuning
from navdemo.grid.plane import centre_of
from navdemo.grid.walls.ground import box_round, cell_under

TICK = 1 / 32  # Seconds.
_Tick = Annotated[int, "i4", below(2**31)]


class Mark(Record):
    """The tick at which each has faded, so that nothing is ever cleared."""

    jam: _Tick
    body: _Tick


class Stander(Record):
    """A body that is in the way of some agents only. It has no `avoids` if nobody moves it."""

    team: Annotated[int, "i8", ANY]
    layers: Annotated[int, "u4", ANY]
    avoids: Annotated[int, "u4", ANY]
    until: _Tick


class CongestionMap(NamedTuple):
    marks: Table[Mark]  # By node.
    standers: Table[Stander]  # By node, and untouched in a crowd with no filters.
    now: int  # In ticks.
    sees_jams: bool
    has_filters: bool
    viewer: tuple[int, int, int] = NO_TEAM, DEFAULT_LAYERS, ALL_LAYERS  # Its team, layers and avoids.


def ticks_at(clock: float) -> int:
    return int(min(clock / TICK, 2**30))


@subkernel
def as_seen_by(congestion: CongestionMap, traits: Traits) -> CongestionMap:
    marks = congestion.marks
    standers = congestion.standers
    now = congestion.now
    viewer = traits.team, signed(traits.layers), signed(traits.avoids)
    return CongestionMap(marks, standers, now, congestion.sees_jams, congestion.has_filters, viewer)


@subkernel
def has_body(congestion: CongestionMap, node: int) -> bool:
    team, layers, avoids = congestion.viewer
    if congestion.has_filters:
        stander = congestion.standers[node]
        is_firm = are_opposed(team, stander.team) or not stander.avoids & layers
        if stander.until > congestion.now and stander.layers & avoids and is_firm:
            return True
    return bool(congestion.marks[node].body > congestion.now and avoids & DEFAULT_LAYERS)


@subkernel
def delay_at(congestion: CongestionMap, node: int) -> float:
    """The tiles that an agent could walk in the time that it loses on one tile here."""
    jam = max(congestion.marks[node].jam - congestion.now, 0) * (TICK * tuning.DELAY_FADES)
    return tuning.BODY_DELAY if has_body(congestion, node) else float(jam)


@kernel
def list_delays(congestion: CongestionMap, delays: Floats) -> None:
    for node in range(len(delays)):
        delays[node] = delay_at(congestion, node)


@subkernel
def _mark_body(congestion: CongestionMap, agent: Member, is_fixed: bool) -> int:
    """Mark the nodes on which it leaves no room to stand."""
    plane = agent.profile.ground.plane
    body = agent.body
    traits = agent.traits
    until = congestion.now + int(tuning.MARKS_TO_FADE * tuning.MARK_EVERY / TICK)
    radius = max(traits.radius + DEFAULT_RADIUS, tuning.LEAST_MARK)
    left, top, right, bottom = box_round(plane, body.position, radius)
    for row in range(top, bottom):
        for column in range(left, right):
            node = row * plane.stride + column
            if norm(complex(*centre_of(plane, node)) - body.position) >= radius:
                continue
            if is_fixed and traits.layers == DEFAULT_LAYERS:
                congestion.marks[node].body = until
            elif traits.layers:
                stander = congestion.standers[node]
                stander.team = traits.team
                stander.layers = traits.layers
                stander.until = until
                stander.avoids = 0 if is_fixed else traits.avoids
    return until


@subkernel
def _will_not_move(agent: Walker) -> bool:
    intent = agent.intent
    if intent.conduct and intent.speed > 0:
        return intent.progress < STOPPED
    if intent.speed == 0 or intent.walking:
        return intent.speed == 0 and not agent.traits.is_placed  # A player on the move leaves no trail.
    surroundings = agent.surroundings
    is_cornered = surroundings.right_of_way == RightOfWay.GIVING_WAY and surroundings.is_by_wall
    is_harried = agent.destination.evictions >= MOST_RETRIES  # Making way has not helped.
    return agent.traits.mass >= HEAVY or is_harried or (is_cornered and intent.progress < STOPPED)


@subkernel
def _is_jammed(agent: Walker) -> bool:
    return agent.intent.walking and agent.intent.headway < tuning.JAMMED and agent.surroundings.contacts > 1


@kernel
def mark(congestion: CongestionMap, agents: Agents[Walker], slots: Ints) -> int:
    """Note who will not make way, and who is held up in a press. Returns the tick when all that has faded."""
    latest = 0
    for slot in slots:
        agent = agents[slot]
        intent = agent.intent
        is_fixed = _will_not_move(agent)
        if is_fixed or (congestion.has_filters and not intent.walking and is_filtered(agent.traits)):
            until = _mark_body(congestion, agent, is_fixed)
            agent.detour.look_at = (until + 1) * TICK  # Or it would go round the place where it was.
            latest = max(latest, until)
            continue
        if agent.traits.team != NO_TEAM and intent.stuck_time > tuning.STAND_OFF:  # With an enemy, perhaps.
            latest = max(latest, _mark_body(congestion, agent, False))
        if congestion.sees_jams and _is_jammed(agent):
            headway = max(intent.headway, 1 / (tuning.MOST_DELAY + 1))
            here = congestion.marks[cell_under(agent.profile.ground, agent.body.position)]
            ticks = math.ceil((1 / headway - 1) / (TICK * tuning.DELAY_FADES))
            here.jam = max(here.jam, congestion.now + ticks)
            latest = max(latest, here.jam)
    return latest
