"""Who waits for whom on one floor. There is no way round, so those who meet head on pass each other."""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo._kernel.vectors import Vector, norm
from navdemo.crowd.agents.filters import are_opposed, keeps_clear
from navdemo.crowd.agents.records import IMMOVABLE, Agents
from navdemo.crowd.following.corridor import remaining_of
from navdemo.crowd.following.links import is_on_link
from navdemo.crowd.following.ranges import goal_of, would_do
from navdemo.crowd.following.records import Conduct, Trip
from navdemo.crowd.movers.platform import tuning
from navdemo.crowd.movers.platform.records import Company, Jumper, Phase
from navdemo.grid.platforms.scene import middle_over
from navdemo.grid.platforms.walking import WALKED, walk


@subkernel
def _range_of(agent: Jumper) -> float:
    return agent.destination.radius if agent.intent.has_range or agent.destination.moving else 0.0


@subkernel
def _is_fellow(agent: Jumper, other: Jumper) -> bool:
    """Whether a friend has stopped for its goal, and did not choose to stop further off than it would."""
    has_stopped = other.intent.state >= Trip.ARRIVED or other.destination.moving
    is_for_it = norm(goal_of(other) - goal_of(agent)) < agent.traits.radius + other.traits.radius
    is_as_near = _range_of(other) <= _range_of(agent) or would_do(agent, other.body.position)
    return has_stopped and is_for_it and is_as_near and not are_opposed(agent.traits.team, other.traits.team)


@subkernel
def _shares_goal(agent: Jumper, other: Jumper) -> bool:
    """With one that stands."""
    radii = agent.traits.radius + other.traits.radius
    is_direct = remaining_of(agent) < norm(agent.corridor.end - agent.body.position) + tuning.WAY_ROUND
    is_on_end = agent.corridor.final and is_direct and norm(other.body.position - agent.corridor.end) < radii
    # Each would stand only because the other does.
    is_behind_it = agent.destination.moving or norm(other.destination.centre - agent.body.position) < radii
    is_fellow = _is_fellow(agent, other) and not agent.destination.vacancy
    return is_fellow or (is_on_end and not (other.destination.moving and is_behind_it))


@subkernel
def _spacing(agent: Jumper, other: Jumper) -> float:
    """Along x, at which they touch. It is less on a slope, which the line between them stands for."""
    offset = other.jumping.feet - agent.jumping.feet
    run = max(abs(offset.real), abs(offset.imag), tuning.THERE)  # No floor is steeper than 45 degrees.
    return (agent.traits.radius + other.traits.radius) * run / norm(complex(run, offset.imag))


@subkernel
def _shares_floor(agent: Jumper, other: Jumper) -> bool:
    """With one that it keeps clear of."""
    offset = other.jumping.feet - agent.jumping.feet
    is_down = other.jumping.phase == Phase.STANDING or other.traits.speed == 0
    is_level = abs(offset.imag) <= abs(offset.real) + tuning.SAME_FLOOR
    return is_down and is_level and not is_on_link(other) and keeps_clear(agent.traits, other.traits)


@subkernel
def _past(agent: Jumper, other: Jumper, x: float, way: int) -> float:
    """`x`, or else the side of one who stands there."""
    spacing = _spacing(agent, other)
    is_there = abs(other.jumping.feet.real - x) < spacing - tuning.PASSING_BY and _shares_floor(agent, other)
    return other.jumping.feet.real + way * spacing if is_there else x


@subkernel
def _is_blind_spot(agent: Jumper, place: Vector) -> bool:
    """Whether a place is in its range, and lacks the sight that it needs. It would rather share another."""
    destination = agent.destination
    is_near = destination.needs_sight and norm(place - destination.centre) <= destination.radius
    return is_near and not would_do(agent, place)


@subroutine
def place_of_its_own(agents: Agents[Jumper], company: Company, slot: int) -> float:
    """The nearest x on its floor that is clear of all who stand, in its range if it can be. Or its own."""
    agent = agents[slot]
    feet = complex(agent.jumping.feet)
    best = True, math.inf, feet.real
    for way in (-1, 1):
        x = feet.real
        is_queued = False
        for look in range(-tuning.MOST_LOOKS, tuning.MOST_LOOKS):
            rank = company.ranks[slot] + way * look
            if not (look and 0 <= rank < len(company.line)):
                continue
            other = agents[company.line[rank]]
            past = x if other.intent.walking or other.body.velocity else _past(agent, other, x, way)
            is_queued = _shares_goal(agent, other) if past != x else is_queued
            x = past
        end, outcome = walk(agent.profile.scene, feet, x, True)
        is_in_range = would_do(agent, middle_over(agent.profile.scene, end))
        is_queued &= not _is_blind_spot(agent, middle_over(agent.profile.scene, end))
        would_stay = is_in_range or is_queued or x == feet.real  # From anywhere else it would come back.
        choice = not is_in_range, abs(x - feet.real), x
        best = choice if outcome == WALKED and would_stay and choice < best else best
    return best[2]


@subroutine
def _has_room_past(agents: Agents[Jumper], company: Company, slot: int, rank: int, way: int) -> bool:
    """For one that meets a fellow: whether its range has a place beyond those who stand."""
    agent = agents[slot]
    x = agents[company.line[rank]].jumping.feet.real
    for _ in range(tuning.MOST_LOOKS):
        if not 0 <= rank < len(company.line):
            break
        x = _past(agent, agents[company.line[rank]], x, way)
        rank += way
    end, outcome = walk(agent.profile.scene, complex(agent.jumping.feet), x, True)
    is_past_leader = agent.destination.moving and (agent.destination.centre.real - x) * way <= 0
    return outcome == WALKED and not is_past_leader and would_do(agent, middle_over(agent.profile.scene, end))


@subkernel
def _leads(other: Jumper, way: int) -> bool:
    """Whether it goes that way. Only one with a route to walk may stand meanwhile, as it does in a queue."""
    intent = other.intent
    is_queueing = intent.conduct == Conduct.FREE and remaining_of(other) > tuning.PASSING_BY
    is_going = intent.walking and intent.speed > 0 and (is_queueing or other.body.velocity != 0)
    is_going |= other.destination.is_tracking and other.body.velocity != 0  # It arrives in every frame.
    return is_going and other.jumping.way == way and intent.futile_time < tuning.QUEUE_PATIENCE


@subkernel
def _waits_for(agent: Jumper, other: Jumper, gap: float, is_leading: bool) -> bool:
    """Nobody can make way here, so one that is steered passes those who would."""
    if agent.intent.conduct == Conduct.FREE:
        is_pulling_away = other.body.velocity.real * other.jumping.way > tuning.FASTER * agent.intent.speed
        is_own_follower = norm(other.destination.quarry - agent.body.position) < agent.traits.radius
        return is_leading and not (is_pulling_away or (other.destination.moving and is_own_follower))
    if agent.intent.conduct == Conduct.STEERED:
        is_fixed = other.traits.speed == 0 or other.traits.mass >= IMMOVABLE
        return gap > -tuning.PASSING_BY and (is_fixed or are_opposed(agent.traits.team, other.traits.team))
    return gap > -tuning.PASSING_BY or is_leading


@subroutine
def room_ahead(
    agents: Agents[Jumper], company: Company, slot: int, way: int, most: float, is_bound: bool
) -> tuple[float, bool]:
    """How far it may walk, and whether the one that stops it stands on the goal for which it `is_bound`."""
    agent = agents[slot]
    feet = agent.jumping.feet
    is_free = agent.intent.conduct == Conduct.FREE
    is_taken = False
    reach = agent.traits.radius + company.widest + most + tuning.OUT_OF_ORDER
    # Those just behind it in the line may have passed it since.
    rank = company.ranks[slot] - way * tuning.LOOK_BEHIND
    for _ in range(tuning.MOST_LOOKS if agent.traits.avoids and len(company.line) > 1 else 0):
        rank += way
        if not 0 <= rank < len(company.line):
            if (rank < 0) == (way < 0):
                break
            continue
        other = agents[company.line[rank]]
        offset = other.jumping.feet - feet
        ahead = offset.real * way
        if ahead > reach:
            break
        gap = ahead - _spacing(agent, other)
        is_ahead = ahead > 0 or (ahead == 0 and other.traits.number < agent.traits.number)
        if not (is_ahead and gap < most and _shares_floor(agent, other)):
            continue
        has_its_place = is_free and is_bound and not other.intent.walking and _shares_goal(agent, other)
        if has_its_place and _range_of(agent) and not agent.destination.is_in_motion:
            has_its_place = not _has_room_past(agents, company, slot, rank, way)
            has_its_place &= not _is_blind_spot(agent, agent.body.position + way * max(gap, 0.0))
        if _waits_for(agent, other, gap, _leads(other, way)) or has_its_place:
            most = max(gap, 0.0)
            is_taken = has_its_place
    return most, is_taken
