"""The phases of a step that look at other agents: choose velocities, part overlaps, and obey walls last."""

from navdemo._kernel import Bytes, Floats, Ints, Record, kernel, subkernel
from navdemo.motion.manners import (
    ARMS_LENGTH,
    age_claim,
    along_wall,
    meet,
    share_of_avoiding,
    veer_from_traffic,
)
from navdemo.motion.neighbours import Bins, find_neighbours, sort_into_bins
from navdemo.motion.orca import best_velocity, limit_from, put_limit, unit
from navdemo.motion.route import Track, span
from navdemo.motion.rows import ROW, Rows
from navdemo.motion.walking import is_squeezing
from navdemo.motion.walls import feel_walls, slide
from navdemo.search.intrinsics import prefetch

_NOTICE = 1.2  # Tiles between rims at which agents begin to avoid each other.
_HORIZON = 0.4  # Seconds ahead for which a chosen velocity is safe from others...
_QUEUE_HORIZON = 0.07  # ...from those going the same way...
_WALL_HORIZON = 0.05  # ...and from walls.
_CRAWL = 0.6  # The share of its speed at which a stalled agent shuffles in a press...
_PICK_UP = 1.5  # ...and what each share of `flow` adds to that.
_YIELDING_GIVE = 3.0  # One that is giving way takes most of a contact.
_TOUCHING = 0.05  # Tiles between rims.
_TOLERATED = (
    0.01  # Overlap, as a share of the summed radii, that is left alone, so that huddles come to rest.
)
_SQUEEZED = 0.035  # The overlap that a step may never take a pair past.
_STACKED = 0.2  # Overlap past which two were put on top of each other, and must be free to spread.
_MOST_PASSES = 12
_FLOW_MEMORY = 0.15  # Seconds.
_TURN_TIME = 0.08  # Seconds in which a heading catches up with a swerve.
_SLEEP_AFTER = 0.5  # Seconds of calm.
_DOZE = 0.35  # The calm to which a passer-by rouses a sleeper.
_THINK_EVERY = 0.03  # Seconds. With nobody close, choosing more often than this changes nothing.
_FETCH_AHEAD = 16  # Agents. The processor cannot guess whose row comes next.
_FETCHED_BYTES = 320  # The start of a row, which is all that choosing a velocity reads in the open.
_ROW_BYTES = ROW.itemsize
_VEER_EVERY = 8  # Choices of velocity.


@subkernel
def _wish_of(bins: Bins, agent: Record) -> tuple[float, float]:
    if not agent.walking:
        return 0.0, 0.0
    x, y = unit(agent.aim_x - agent.x, agent.aim_y - agent.y)
    agent.thoughts += 1
    if agent.thoughts % _VEER_EVERY == 0:
        agent.veer = veer_from_traffic(bins, agent, x, y)
    if agent.veer:
        x, y = unit(x - y * agent.veer, y + x * agent.veer)
    return along_wall(agent, x, y)


@subkernel
def _choose(bins: Bins, agents: Rows, agent: Record, count: int, limits: Floats, dt: float) -> None:
    """Take the velocity nearest to the agent's drive that meets neither walls nor neighbours."""
    speed = agent.speed
    if agent.yielding == 0 and agent.via == agent.last:
        speed = min(speed, span(agent.aim_x - agent.x, agent.aim_y - agent.y) / dt)
    if agent.jostled and agent.yielding == 0:
        speed = min(speed, agent.speed * (_CRAWL + _PICK_UP * max(agent.flow, 0.0)))
    wish_x, wish_y = agent.drive_x * speed, agent.drive_y * speed
    used, conflict = 2, agent.yielding > 0 or agent.veer != 0 or agent.jostled
    for i in range(count):
        other = agents[bins.near[i]]
        share = share_of_avoiding(agent, other)
        if share > 0:
            in_queue = agent.drive_x * other.drive_x + agent.drive_y * other.drive_y > 0
            horizon = _QUEUE_HORIZON if in_queue or agent.yielding > 0 or not other.walking else _HORIZON
            x, y, least = limit_from(agent, other, share, max(horizon, dt))
            put_limit(limits, used, x, y, least)
            used, conflict = used + 1, conflict or wish_x * x + wish_y * y < least
    agent.swerves = conflict
    if conflict:
        horizon = max(_WALL_HORIZON, dt)
        put_limit(limits, 0, agent.wall_x, agent.wall_y, -max(agent.wall_gap, 0.0) / horizon)
        put_limit(
            limits, 1, agent.other_wall_x, agent.other_wall_y, -max(agent.other_wall_gap, 0.0) / horizon
        )
        agent.next_vx, agent.next_vy = best_velocity(
            limits, used, wish_x, wish_y, speed if agent.jostled else agent.speed
        )


@subkernel
def _touch(agent: Record, other: Record, gap: float) -> None:
    """Rouse a sleeper that is about to be walked into, or is being leant on."""
    if not other.walking and (agent.calm == 0 or gap < -2 * _TOLERATED * agent.radius):
        other.awake, other.calm, other.think_in = True, min(other.calm, _DOZE), 0.0


@kernel
def avoid(
    bins: Bins, agents: Rows, raw: Bytes, slots: Ints, limits: Floats, contacts: Ints, dt: float
) -> int:
    """Choose each waking agent's velocity, and list the pairs that may touch. Returns the list's length.

    `raw` is `agents` as bytes.
    """
    (largest, fastest), listed = sort_into_bins(bins, agents, slots), 0
    for place in range(len(slots)):  # In order of place, so that neighbours are still in the cache.
        slot, coming = bins.members[place].slot, bins.members[min(place + _FETCH_AHEAD, len(slots) - 1)].slot
        for offset in range(0, _FETCHED_BYTES, 64):
            prefetch(raw, coming * _ROW_BYTES + offset)
        agent = agents[slot]
        if not agent.awake:
            continue
        age_claim(agent, dt)
        agent.think_in -= dt
        if agent.think_in > 0 and agent.yielding == 0:
            continue
        wish_x, wish_y = _wish_of(bins, agent)
        if agent.yielding == 0:
            agent.drive_x, agent.drive_y = wish_x, wish_y
        count = find_neighbours(bins, agent, slot, _NOTICE, largest)
        nearest = bins.gaps[0] if count else _NOTICE
        agent.jostled = nearest < _TOUCHING
        agent.think_in = min((nearest - _TOUCHING) / (agent.speed + fastest + 1e-9) - dt, _THINK_EVERY)
        for i in range(count):
            other, gap = agents[bins.near[i]], bins.gaps[i]
            if gap > ARMS_LENGTH + (agent.speed + other.speed) * dt:
                continue
            _touch(agent, other, gap)
            if agent.speed > 0:
                meet(bins, agent, other, gap, wish_x, wish_y, dt)
            # The smaller of two lists the pair, since the larger may have more neighbours than it can count.
            if (other.radius, bins.near[i]) > (agent.radius, slot) or other.give == 0:
                contacts[listed], contacts[listed + 1] = slot, bins.near[i]
                listed += 2
        agent.give = (
            0.0 if agent.speed == 0 or agent.escape else _YIELDING_GIVE if agent.yielding > 0 else 1.0
        )
        agent.swerves = False
        if agent.give and (agent.walking or agent.yielding > 0):
            _choose(bins, agents, agent, count, limits, dt)
    return listed


@subkernel
def _stay_off(agent: Record, normal_x: float, normal_y: float, gap: float) -> None:
    x, y = agent.x + agent.shove_x - agent.from_x, agent.y + agent.shove_y - agent.from_y
    depth = -(x * normal_x + y * normal_y + gap)
    if depth > 0:
        agent.shove_x += normal_x * depth
        agent.shove_y += normal_y * depth


@subkernel
def _shove(agent: Record, x: float, y: float) -> None:
    if agent.give:
        agent.shove_x += x * agent.give
        agent.shove_y += y * agent.give
        _stay_off(agent, agent.wall_x, agent.wall_y, agent.wall_gap)
        _stay_off(agent, agent.other_wall_x, agent.other_wall_y, agent.other_wall_gap)


@subkernel
def _shorten_step(agent: Record, share: float) -> None:
    agent.shove_x = agent.from_x + (agent.x + agent.shove_x - agent.from_x) * share - agent.x
    agent.shove_y = agent.from_y + (agent.y + agent.shove_y - agent.from_y) * share - agent.y


@subkernel
def _hold_back(agents: Rows, contacts: Ints, listed: int, share: float) -> bool:
    """Cut to `share` the steps that would squeeze a pair too hard. Returns whether there were any."""
    found = False
    for i in range(0, listed, 2):
        agent, other = agents[contacts[i]], agents[contacts[i + 1]]
        x, y = _offset_after_shoves(agent, other)
        before = span(agent.from_x - other.from_x, agent.from_y - other.from_y)
        radii = agent.radius + other.radius
        if span(x, y) < min(radii * (1 - _SQUEEZED), before - 1e-6) and before > radii * (1 - _STACKED):
            found = True
            _shorten_step(agent, share if agent.give else 1.0)
            _shorten_step(other, share if other.give else 1.0)
    return found


@subkernel
def _offset_after_shoves(agent: Record, other: Record) -> tuple[float, float]:
    return (
        agent.x + agent.shove_x - other.x - other.shove_x,
        agent.y + agent.shove_y - other.y - other.shove_y,
    )


@kernel
def separate(agents: Rows, contacts: Ints, listed: int) -> None:
    """Shove overlapping pairs apart, again and again until none is left."""
    for _ in range(_MOST_PASSES):
        shoved = False
        for i in range(0, listed, 2):
            agent, other = agents[contacts[i]], agents[contacts[i + 1]]
            x, y = _offset_after_shoves(agent, other)
            radii, give = agent.radius + other.radius, agent.give + other.give
            if x * x + y * y >= (radii * (1 - _TOLERATED)) ** 2 or give == 0:
                continue
            distance = span(x, y)
            if distance < 1e-9:  # Spawned on one point: part them in a direction of their own.
                x = (contacts[i] * 37 + contacts[i + 1] * 11) % 64 - 31.5
                y = (contacts[i] * 23 + contacts[i + 1] * 41) % 62 - 30.5
            x, y = unit(x, y)
            depth, shoved = (radii - distance) / give, True
            _shove(agent, x * depth, y * depth)
            _shove(other, -x * depth, -y * depth)
        if not shoved:
            return
    for tries in range(4 * _MOST_PASSES):
        if not _hold_back(agents, contacts, listed, 0.5 if tries < 3 else 0.0):
            return


@subkernel
def _turn_to_swerve(agent: Record, dt: float) -> None:
    """Turn smoothly, and only as fast as it walks: shuffling in a queue is no reason to spin."""
    rate = min(dt / _TURN_TIME, 1.0) / agent.speed * min(span(agent.vx, agent.vy) / agent.speed, 1.0)
    x, y = agent.heading_x + agent.vx * rate, agent.heading_y + agent.vy * rate
    if x or y:
        agent.heading_x, agent.heading_y = unit(x, y)


@kernel
def confine(track: Track, agents: Rows, slots: Ints, dt: float) -> None:
    """Apply swerves and shoves as far as walls allow, and let those whom nothing moved fall asleep."""
    for slot in slots:
        agent = agents[slot]
        if not agent.awake:
            continue
        if (agent.shove_x or agent.shove_y) and not is_squeezing(track, agent):
            slide(track.ground, agent, agent.shove_x, agent.shove_y)
            agent.on_leg = False
        agent.shove_x = agent.shove_y = 0.0
        moved_x, moved_y = agent.x - agent.from_x, agent.y - agent.from_y
        if agent.speed > 0:
            made_good = (moved_x * agent.drive_x + moved_y * agent.drive_y) / (agent.speed * dt)
            driven = agent.drive_x != 0 or agent.drive_y != 0
            agent.flow += ((made_good if driven else 1.0) - agent.flow) * min(dt / _FLOW_MEMORY, 1.0)
            if agent.swerves:
                _turn_to_swerve(agent, dt)
        if agent.think_in <= dt or not agent.walking:  # Otherwise nothing reads them in the next step.
            feel_walls(track.ground, agent)
        agent.calm = 0.0 if moved_x or moved_y or agent.walking or agent.yielding > 0 else agent.calm + dt
        if agent.calm > _SLEEP_AFTER + dt:
            agent.awake, agent.give, agent.vx, agent.vy = False, 0.0, 0.0, 0.0
