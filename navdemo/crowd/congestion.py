"""Where agents hold others up. Only detours read this: paths, the cache and flow fields never do."""

import math
from typing import Annotated, NamedTuple

from navdemo._kernel import Floats, Ints, Record, Records, kernel, subkernel
from navdemo.crowd import tuning
from navdemo.crowd.arrays import Agents, record
from navdemo.crowd.filters import ALL_LAYERS, DEFAULT_LAYERS, NO_TEAM, are_opposed, is_filtered
from navdemo.crowd.profile_data import cell_under
from navdemo.crowd.vectors import span
from navdemo.grid.plane import Plane, centre_of, lattice_of
from navdemo.grid.sight import lattice_reach
from navdemo.search.intrinsics import signed

MARK = record("i4 jam body")  # The tick at which each has faded, so that nothing is ever cleared.
# A body that is in the way of some agents only: as `Params` has it, or with no `avoids` if nobody moves it.
STANDER = record("i8 team", "u4 layers avoids", "i4 until")
TICK = 1 / 32  # Seconds.


class CongestionMap(NamedTuple):
    marks: Annotated[Records, MARK]  # By node.
    standers: Annotated[Records, STANDER]  # By node, and untouched in a crowd with no filters.
    now: int  # In ticks.
    sees_jams: bool
    has_filters: bool = False
    viewer: tuple[int, int, int] = NO_TEAM, DEFAULT_LAYERS, ALL_LAYERS  # Its team, layers and avoids.


def ticks_at(clock: float) -> int:
    return int(min(clock / TICK, 2**30))


@subkernel
def as_seen_by(congestion: CongestionMap, params: Record) -> CongestionMap:
    marks, standers, now = congestion.marks, congestion.standers, congestion.now
    viewer = params.team, signed(params.layers), signed(params.avoids)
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
def _mark_body(congestion: CongestionMap, plane: Plane, body: Record, params: Record, is_fixed: bool) -> int:
    """Mark the nodes on which it leaves no room to stand."""
    until, radius = congestion.now + int(3 * tuning.MARK_EVERY / TICK), body.radius + tuning.DEFAULT_RADIUS
    u, v = lattice_of(plane, body.position.real, body.position.imag)
    reach_u, reach_v = lattice_reach(plane, radius)
    for row in range(int(max(v - reach_v, 0)), int(min(v + reach_v + 1, plane.rows))):
        for column in range(int(max(u - reach_u, 0)), int(min(u + reach_u + 1, plane.stride))):
            node = row * plane.stride + column
            if span(complex(*centre_of(plane, node)) - body.position) >= radius:
                continue
            if is_fixed and params.layers == DEFAULT_LAYERS:
                congestion.marks[node].body = until
            elif params.layers:
                stander = congestion.standers[node]
                stander.team, stander.layers, stander.until = params.team, params.layers, until
                stander.avoids = 0 if is_fixed else params.avoids
    return until


@kernel
def mark(congestion: CongestionMap, agents: Agents, slots: Ints) -> int:
    """Note who will not make way, and who is held up in a press. Returns the tick when all that has faded."""
    ground, latest = agents.profile.ground, 0
    for slot in slots:
        me = agents.presence[slot]
        is_harried = agents.goal[slot].evictions >= tuning.MOST_RETRIES  # Making way has not helped.
        is_harried |= (
            me.yielding and me.progress < tuning.STOPPED and agents.boundary[slot].gap < tuning.BY_WALL
        )
        is_fixed = me.speed == 0 or (not me.walking and (me.mass >= tuning.HEAVY or is_harried))
        if is_fixed or (congestion.has_filters and not me.walking and is_filtered(agents.params[slot])):
            latest = max(latest, _mark_body(congestion, ground.plane, me, agents.params[slot], is_fixed))
        elif congestion.sees_jams and me.walking and agents.neighbours[slot].contacts > 1:
            headway = max(agents.move[slot].headway, 1 / (tuning.MOST_DELAY + 1))
            if headway < tuning.JAMMED:
                here = congestion.marks[cell_under(ground, me.position)]
                ticks = math.ceil((1 / headway - 1) / (TICK * tuning.DELAY_FADES))
                here.jam = max(here.jam, congestion.now + ticks)
                latest = max(latest, here.jam)
    return latest
