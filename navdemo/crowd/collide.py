"""Stage: part the discs that overlap. In each pass all read the same positions, so order cannot matter."""

from navdemo._kernel import Ints, Record, kernel, subkernel
from navdemo.crowd import tuning
from navdemo.crowd.arrays import IMMOVABLE, Agent, Agents, Move
from navdemo.crowd.filters import is_firm
from navdemo.crowd.locate import slid
from navdemo.crowd.right_of_way import is_driven_back
from navdemo.crowd.vectors import Vector, dot, span, unit
from navdemo.search.intrinsics import prefetch, records_at


@subkernel
def place_on_course(agent: Agent, dt: float) -> None:
    """Where it ends this step if it cruises or sleeps."""
    disc, me = agent.disc, agent.presence
    disc.start, disc.position = me.position, me.position + agent.course.velocity * (dt * me.awake)
    disc.radius, disc.inverse_mass = me.radius, 1 / me.mass if me.movable else 0.0
    disc.group = agent.profile.group


@subkernel
def place_disc(agent: Agent, dt: float) -> None:
    """After `place_on_course`, for one that does neither."""
    disc, predicted = agent.disc, agent.predicted
    # Its neighbours were only looked at so far ahead, however long the frame was.
    time = min(dt, 1 / (span(predicted.velocity) + 1e-9)) if predicted.swerves else 0.0
    disc.position = slid(agent, predicted.position, predicted.velocity * time) if time else predicted.position
    disc.start = predicted.start
    firmness = tuning.BRACED_MASS if is_driven_back(agent) else 1.0
    disc.inverse_mass /= tuning.YIELDING_MASS if agent.steering.yielding else firmness
    if agent.presence.state == Move.ON_LINK:
        disc.position = disc.start = disc.radius = 0.0


@subkernel
def _overlaps(disc: Record, other: Record) -> bool:
    offset, radii = disc.position - other.position, disc.radius + other.radius
    return bool(dot(offset, offset) < (radii * (1 - tuning.TOLERATED_OVERLAP)) ** 2)


@subkernel
def _blame(step: Vector, other_step: Vector, was: Vector, radii: float) -> float:
    """Opponents each take back what they walked into the other. Two that began overlapping share it."""
    mine, theirs = max(-dot(step, was), 0.0), max(dot(other_step, was), 0.0)
    if span(was) < radii * (1 - tuning.STACKED_OVERLAP):
        return 0.5
    return mine / (mine + theirs) if mine else 0.0


@subkernel
def _shift_of(agents: Agents, slot: int, least_cut: float) -> Vector:
    """Its share of each overlap. With a `least_cut`, it takes back that much or more of a step instead."""
    agent, shift, cut = records_at(agents, slot), 0j, 0.0
    disc, boundary, back = agent.disc, agent.boundary, agent.disc.start - agent.disc.position
    for i in range(agent.neighbours.contacts):
        other_slot = agent.neighbours.slots[i]
        other = agents.disc[other_slot]
        offset, radii = disc.position - other.position, disc.radius + other.radius
        if not _overlaps(disc, other):
            continue
        was = disc.start - other.start
        distance, before = span(offset), span(was)
        if least_cut == 0:
            if distance < 1e-9:  # Spawned on one point: part each pair in a direction of its own.
                pair = slot * other_slot + slot + other_slot
                offset = complex(37 * pair % 64 - 31.5, 23 * pair % 62 - 30.5) * (slot - other_slot)
            share = disc.inverse_mass / (disc.inverse_mass + other.inverse_mass)
            if agent.neighbours.opposed >> i & 1:
                share = _blame(-back, other.position - other.start, was, radii)
            elif is_firm(agent.neighbours, i) and agent.params.mass < IMMOVABLE:
                share = 1.0
            shift += unit(offset) * ((radii - distance) * share) if share > 1e-6 else 0j
        elif distance < min(radii * (1 - tuning.MOST_OVERLAP), before - 1e-6):
            is_to_blame = dot(back, was) > 0 and before > radii * (1 - tuning.STACKED_OVERLAP)
            excess = radii * (1 - tuning.MOST_OVERLAP) - distance
            if is_to_blame:  # It gives up no more than it must, or one halt would stop a whole queue dead.
                cut = max(cut, excess / max(dot(back, unit(offset)), 1e-9) + least_cut)
    if cut >= 1:
        return complex(slid(agent, disc.start, 0j) - disc.position)
    for normal, gap in ((boundary.normal, boundary.gap), (boundary.other_normal, boundary.other_gap)):
        # Sliding alone would let it be jostled onto dear ground.
        shift += normal * max(-dot(disc.position + shift - disc.start, normal) - gap, 0.0) if shift else 0j
    shift += back * cut
    return slid(agent, disc.position, shift) - disc.position if shift else 0j


@subkernel
def _enlist(agents: Agents, slot: int, work: Ints, count: int, parts: bool) -> int:
    disc, neighbours = agents.disc[slot], agents.neighbours[slot]
    if disc.listed or not (neighbours.contacts and disc.inverse_mass):
        return count
    if not parts and neighbours.gaps[0] < -4 * tuning.MOST_OVERLAP * disc.radius:
        return count  # It was put on top of another, and must be free to spread.
    disc.listed, work[count] = True, slot
    return count + 1


@kernel
def _list_overlapping(agents: Agents, slots: Ints, work: Ints) -> int:
    """It seldom branches, so that the waits for many discs overlap."""
    touching = count = 0
    for slot in slots:
        work[touching] = slot
        touching += (agents.neighbours[slot].contacts > 0) & (agents.disc[slot].inverse_mass > 0)
    for place in range(touching):
        slot, is_overlapping = work[place], False
        disc, neighbours = agents.disc[slot], agents.neighbours[slot]
        prefetch(agents.disc, agents.neighbours[work[min(place + 8, touching - 1)]].slots[0])
        for i in range(neighbours.contacts):
            is_overlapping |= _overlaps(disc, agents.disc[neighbours.slots[i]])
        work[count], count = slot, count + is_overlapping
    return count


@kernel
def _find_shifts(agents: Agents, work: Ints, count: int, least_cut: float) -> None:
    """For those of this profile, since they slide along its walls."""
    for slot in work[:count]:
        disc = agents.disc[slot]
        if disc.group == agents.profile.group:
            disc.shift, disc.listed = _shift_of(agents, slot, least_cut), False


@kernel
def _apply_shifts(agents: Agents, work: Ints, count: int, shifted: Ints, parts: bool) -> int:
    """Lists in `work` those who moved, or whose contact moved. Returns how many."""
    moved = listed = 0
    for slot in work[:count]:
        shifted[moved], moved = slot, moved + (agents.disc[slot].shift != 0)
    for slot in shifted[:moved]:
        disc, neighbours = agents.disc[slot], agents.neighbours[slot]
        disc.position, listed = disc.position + disc.shift, _enlist(agents, slot, work, listed, parts)
        for other_slot in neighbours.slots[: neighbours.contacts]:
            listed = _enlist(agents, other_slot, work, listed, parts)
    return listed


def resolve_collisions(groups: list[Agents], slots: Ints, work: Ints, shifted: Ints) -> None:
    """The lists are scratch."""
    count, visits_left = _list_overlapping(groups[0], slots, work), tuning.COLLISION_VISITS + len(slots)
    extra = -tuning.COLLISION_PASSES
    while count:  # Cuts grow to the whole step, and nobody can lose that twice, so this ends.
        visits_left -= count
        parts = extra < -1 and count < visits_left  # Whether the next pass does.
        for agents in groups:
            _find_shifts(agents, work, count, max(extra + 1, 0) * tuning.LEAST_CUT)
        count = _apply_shifts(agents, work, count, shifted, parts)
        extra = extra + 1 if parts else max(extra + 1, 0)
