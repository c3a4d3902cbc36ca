"""Stage: part the discs that overlap. In each pass all read the same positions, so order cannot matter."""

from navdemo._kernel import Ints, kernel, subkernel
from navdemo._kernel.intrinsics import prefetch_record
from navdemo._kernel.vectors import Vector, dot, norm, unit
from navdemo.crowd.agents.records import IMMOVABLE, Agents
from navdemo.crowd.movers.discs import tuning
from navdemo.crowd.movers.discs.records import ON_LINK, Avoider, Disc, is_firm, room_of
from navdemo.crowd.movers.discs.right_of_way import is_driven_back
from navdemo.crowd.movers.walking.walk import slid


@subkernel
def place_on_course(agent: Avoider, dt: float) -> None:
    """Where it ends this step if it cruises or sleeps."""
    disc = agent.disc
    me = agent.presence
    disc.start = me.position
    disc.position = me.position + agent.course.velocity * (dt * me.awake)
    disc.radius = me.radius
    disc.inverse_mass = 1 / me.mass if me.movable else 0.0
    disc.group = agent.profile.group


@subkernel
def place_disc(agent: Avoider, dt: float) -> None:
    """After `place_on_course`, for one that does neither."""
    disc = agent.disc
    predicted = agent.predicted
    # Its neighbours were only looked at so far ahead, however long the frame was.
    time = min(dt, 1 / (norm(predicted.velocity) + 1e-9)) if predicted.swerves else 0.0
    disc.position = (
        slid(agent, room_of(agent.boundary), predicted.position, predicted.velocity * time)
        if time
        else predicted.position
    )
    disc.start = predicted.start
    firmness = tuning.BRACED_MASS if is_driven_back(agent) else 1.0
    disc.inverse_mass /= tuning.YIELDING_MASS if agent.steering.yield_time else firmness
    if agent.presence.state == ON_LINK:
        disc.position = disc.start = disc.radius = 0.0


@subkernel
def _overlaps(disc: Disc, other: Disc) -> bool:
    offset = disc.position - other.position
    radii = disc.radius + other.radius
    return bool(dot(offset, offset) < (radii * (1 - tuning.TOLERATED_OVERLAP)) ** 2)


@subkernel
def _blame(step: Vector, other_step: Vector, was: Vector, radii: float) -> float:
    """Opponents each take back what they walked into the other. Two that began overlapping share it."""
    mine = max(-dot(step, was), 0.0)
    theirs = max(dot(other_step, was), 0.0)
    if norm(was) < radii * (1 - tuning.STACKED_OVERLAP):
        return 0.5
    return mine / (mine + theirs) if mine else 0.0


@subkernel
def _shift_of(agents: Agents[Avoider], slot: int, least_cut: float) -> Vector:
    """Its share of each overlap. With a `least_cut`, it takes back that much or more of a step instead."""
    agent = agents[slot]
    shift = 0j
    cut = 0.0
    disc = agent.disc
    boundary = agent.boundary
    back = disc.start - disc.position
    for i in range(agent.neighbours.contacts):
        other_slot = agent.neighbours.slots[i]
        other = agents[other_slot].disc
        offset = disc.position - other.position
        radii = disc.radius + other.radius
        if not _overlaps(disc, other):
            continue
        was = disc.start - other.start
        distance = norm(offset)
        before = norm(was)
        if least_cut == 0:
            if distance < 1e-9:  # Spawned on one point: part each pair in a direction of its own.
                pair = slot * other_slot + slot + other_slot
                offset = complex(37 * pair % 64 - 31.5, 23 * pair % 62 - 30.5) * (slot - other_slot)
            share = disc.inverse_mass / (disc.inverse_mass + other.inverse_mass)
            if agent.neighbours.opposed >> i & 1:
                share = _blame(-back, other.position - other.start, was, radii)
            elif is_firm(agent.neighbours, i) and agent.traits.mass < IMMOVABLE:
                share = 1.0
            shift += unit(offset) * ((radii - distance) * share) if share > 1e-6 else 0j
        elif distance < min(radii * (1 - tuning.MOST_OVERLAP), before - 1e-6):
            is_to_blame = dot(back, was) > 0 and before > radii * (1 - tuning.STACKED_OVERLAP)
            excess = radii * (1 - tuning.MOST_OVERLAP) - distance
            if is_to_blame:  # It gives up no more than it must, or one halt would stop a whole queue dead.
                cut = max(cut, excess / max(dot(back, unit(offset)), 1e-9) + least_cut)
    if cut >= 1:
        return complex(slid(agent, room_of(boundary), disc.start, 0j) - disc.position)
    for normal, gap in ((boundary.normal, boundary.gap), (boundary.other_normal, boundary.other_gap)):
        # Sliding alone would let it be jostled onto dear ground.
        shift += normal * max(-dot(disc.position + shift - disc.start, normal) - gap, 0.0) if shift else 0j
    shift += back * cut
    return slid(agent, room_of(boundary), disc.position, shift) - disc.position if shift else 0j


@subkernel
def _enlist(agents: Agents[Avoider], slot: int, work: Ints, count: int, parts: bool) -> int:
    disc = agents[slot].disc
    neighbours = agents[slot].neighbours
    if disc.listed or not (neighbours.contacts and disc.inverse_mass):
        return count
    if not parts and neighbours.gaps[0] < -tuning.PILED * tuning.MOST_OVERLAP * disc.radius:
        return count  # It was put on top of another, and must be free to spread.
    disc.listed = True
    work[count] = slot
    return count + 1


@kernel
def _list_overlapping(agents: Agents[Avoider], slots: Ints, work: Ints) -> int:
    """It seldom branches, so that the waits for many discs overlap."""
    touching = count = 0
    for slot in slots:
        work[touching] = slot
        touching += (agents[slot].neighbours.contacts > 0) & (agents[slot].disc.inverse_mass > 0)
    for place in range(touching):
        slot = work[place]
        is_overlapping = False
        disc = agents[slot].disc
        neighbours = agents[slot].neighbours
        prefetch_record(
            agents[agents[work[min(place + tuning.PREFETCH_AHEAD, touching - 1)]].neighbours.slots[0]].disc
        )
        for i in range(neighbours.contacts):
            is_overlapping |= _overlaps(disc, agents[neighbours.slots[i]].disc)
        work[count] = slot
        count += is_overlapping
    return count


@kernel
def _find_shifts(agents: Agents[Avoider], work: Ints, count: int, least_cut: float) -> None:
    """For those of this profile, since they slide along its walls."""
    for slot in work[:count]:
        disc = agents[slot].disc
        if disc.group == agents.profile.group:
            disc.shift = _shift_of(agents, slot, least_cut)
            disc.listed = False


@kernel
def _apply_shifts(agents: Agents[Avoider], work: Ints, count: int, shifted: Ints, parts: bool) -> int:
    """Lists in `work` those who moved, or whose contact moved. Returns how many."""
    moved = listed = 0
    for slot in work[:count]:
        shifted[moved] = slot
        moved += agents[slot].disc.shift != 0
    for slot in shifted[:moved]:
        disc = agents[slot].disc
        neighbours = agents[slot].neighbours
        listed = _enlist(agents, slot, work, listed, parts)
        disc.position += disc.shift
        for other_slot in neighbours.slots[: neighbours.contacts]:
            listed = _enlist(agents, other_slot, work, listed, parts)
    return listed


def resolve_collisions(groups: list[Agents[Avoider]], slots: Ints, work: Ints, shifted: Ints) -> None:
    """The lists are scratch."""
    count = _list_overlapping(groups[0], slots, work)
    visits_left = tuning.COLLISION_VISITS + len(slots)
    extra = -tuning.COLLISION_PASSES
    while count:  # Cuts grow to the whole step, and nobody can lose that twice, so this ends.
        visits_left -= count
        parts = extra < -1 and count < visits_left  # Whether the next pass does.
        for agents in groups:
            _find_shifts(agents, work, count, max(extra + 1, 0) * tuning.LEAST_CUT)
        count = _apply_shifts(agents, work, count, shifted, parts)
        extra = extra + 1 if parts else max(extra + 1, 0)
