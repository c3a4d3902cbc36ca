"""Where agents hold others up. Only detours read this: paths, the cache and flow fields never do."""

import math
from typing import Annotated, NamedTuple

from navdemo._kernel import Ints, Record, Records, kernel, subkernel
from navdemo.crowd import tuning
from navdemo.crowd.arrays import Agents, record
from navdemo.crowd.profile_data import cell_under
from navdemo.crowd.vectors import span
from navdemo.grid.plane import Plane, centre_of, lattice_of
from navdemo.grid.sight import lattice_reach
from navdemo.search.intrinsics import at

MARK = record("i4 jam body")  # The tick at which each has faded, so that nothing is ever cleared.
TICK = 1 / 32  # Seconds.


class CongestionMap(NamedTuple):
    marks: Annotated[Records, MARK]  # By node.
    now: int  # In ticks.
    sees_jams: bool


@subkernel
def has_body(congestion: CongestionMap, node: int) -> bool:
    return bool(at(congestion.marks, node).body > congestion.now)


@subkernel
def delay_at(congestion: CongestionMap, node: int) -> float:
    """The tiles that an agent could walk in the time that it loses on one tile here."""
    jam = max(at(congestion.marks, node).jam - congestion.now, 0) * (TICK * tuning.DELAY_FADES)
    return tuning.BODY_DELAY if has_body(congestion, node) else float(jam)


@subkernel
def _mark_body(congestion: CongestionMap, plane: Plane, body: Record) -> int:
    """Mark the nodes on which it leaves no room to stand."""
    until, radius = congestion.now + int(3 * tuning.MARK_EVERY / TICK), body.radius + tuning.DEFAULT_RADIUS
    u, v = lattice_of(plane, body.position.real, body.position.imag)
    reach_u, reach_v = lattice_reach(plane, radius)
    for row in range(int(max(v - reach_v, 0)), int(min(v + reach_v + 1, plane.rows))):
        for column in range(int(max(u - reach_u, 0)), int(min(u + reach_u + 1, plane.stride))):
            node = row * plane.stride + column
            if span(complex(*centre_of(plane, node)) - body.position) < radius:
                congestion.marks[node].body = until
    return until


@kernel
def mark(congestion: CongestionMap, agents: Agents, slots: Ints) -> int:
    """Note who will not make way, and who is held up in a press. Returns the tick when all that has faded."""
    ground, latest = agents.profile.ground, 0
    for slot in slots:
        me = at(agents.presence, slot)
        is_harried = at(agents.goal, slot).evictions >= tuning.MOST_RETRIES  # Making way has not helped.
        if me.speed == 0 or (not me.walking and (me.mass >= tuning.HEAVY or is_harried)):
            latest = max(latest, _mark_body(congestion, ground.plane, me))
        elif congestion.sees_jams and me.walking and at(agents.neighbours, slot).contacts > 1:
            headway = max(at(agents.move, slot).headway, 1 / (tuning.MOST_DELAY + 1))
            if headway < tuning.JAMMED:
                here = congestion.marks[cell_under(ground, me.position)]
                ticks = math.ceil((1 / headway - 1) / (TICK * tuning.DELAY_FADES))
                here.jam = max(here.jam, congestion.now + ticks)
                latest = max(latest, here.jam)
    return latest
