"""The targets of `go_to` and `flee`, which a game may give in every frame for a point that moves.

Each is then a new order. At its full speed the agent would meet one, stand, and set off for the next.
"""

import math

from navdemo._kernel import Ints, kernel, subkernel, subroutine
from navdemo._kernel.vectors import Vector, along_bearing, dot, norm, unit
from navdemo.crowd.agents.profile_data import has_gravity, to_ground
from navdemo.crowd.agents.records import Agents, Relation, Stance
from navdemo.crowd.agents.tuning import LEAST_PACE, TELEPORT
from navdemo.crowd.following.ranges import has_sight, is_far_enough, sees_centre
from navdemo.crowd.orders import tuning
from navdemo.crowd.orders.records import Guidance
from navdemo.crowd.orders.target import Moment, Ordered, emit, is_new, is_told, keep_one_target
from navdemo.grid.platforms.scene import feet_of
from navdemo.grid.platforms.walking import WALKED, walk
from navdemo.grid.walls.ground import cell_under, distance_between
from navdemo.grid.walls.sweep import can_pass, crosses_edge, in_wall
from navdemo.paths import Outcome


@subkernel
def _is_recent(agent: Ordered, moment: Moment) -> bool:
    return bool(moment.clock - agent.target.sure_at < tuning.TRACKING_GAP)


@subkernel
def _is_same_errand(agent: Ordered, point: Vector, moment: Moment) -> bool:
    """Whether a new order is its last one, for a point that has moved a little."""
    target = agent.target
    if agent.profile.tile_by_tile or agent.traits.is_vehicle or not (agent.traits.speed and moment.dt):
        return False
    is_alike = target.relation == agent.order.relation and not (target.moving or target.goes_on)
    return is_alike and _is_recent(agent, moment) and 0 < norm(point - target.leader_at) < TELEPORT


@subkernel
def _has_clear_way(agent: Ordered, end: Vector) -> bool:
    """If so it goes straight. A path would have it zigzag between the middles of cells."""
    ground = agent.profile.ground
    here = agent.body.position
    if has_gravity(agent.profile) or agent.validity.is_held or agent.validity.escape:
        return False
    dearest = ground.floor[cell_under(ground, here)]
    is_open = can_pass(ground, here, end, agent.traits.clearance, dearest)
    return is_open and not crosses_edge(ground, end, here)


@subkernel
def _is_clear_along(agent: Ordered, way: Vector) -> bool:
    return _has_clear_way(agent, agent.body.position + way * tuning.TRACKING_SIGHT)


@subkernel
def _may_stay(agent: Ordered) -> bool:
    is_settled = not (agent.validity.is_held or agent.profile.tile_by_tile)
    is_settled &= agent.surroundings.stance != Stance.AIR
    return is_settled and not in_wall(agent.profile.ground, agent.body.position)


@subkernel
def _set_pace(agent: Ordered, speed: float) -> None:
    agent.target.pace = min(max(speed / agent.traits.speed, LEAST_PACE), 1.0)


@subkernel
def _go_straight(agent: Ordered, point: Vector) -> None:
    agent.target.guidance = Guidance.STRAIGHT
    agent.target.guide_point = point


@subkernel
def _keeps_from_shadow(agent: Ordered, dt: float) -> bool:
    """Whether it walks on, since it is about to lose sight again. The sooner that is, the faster it goes."""
    target = agent.target
    if not (target.needs_sight and agent.body.velocity and _is_clear_along(agent, agent.body.heading * 1.0)):
        return False
    drift = (target.point - target.leader_at) * (tuning.SIGHT_LEAD / (dt * tuning.SIGHT_LOOKS))
    for look in range(tuning.SIGHT_LOOKS):
        if not sees_centre(agent, agent.body.position, target.point + drift * (look + 1)):
            _set_pace(agent, agent.traits.speed * (1 - look / tuning.SIGHT_LOOKS))
            return True
    return False


@subkernel
def _chase(agent: Ordered, dt: float) -> None:
    """It goes just fast enough to get there in this frame."""
    target = agent.target
    here = agent.body.position
    keep_one_target(agent)
    if not has_sight(agent, here):
        return
    excess = distance_between(agent.profile.ground, target.point, here) - target.radius
    if excess <= 0 and _keeps_from_shadow(agent, dt):
        _go_straight(agent, here + agent.body.heading * tuning.TRACKING_SIGHT)
    elif excess <= 0:
        target.satisfied |= target.radius > 0 and _may_stay(agent)
    else:
        _set_pace(agent, excess * tuning.INTO_RANGE / dt)
        edge = here + unit(target.point - here) * excess
        if target.radius and excess < tuning.TRACKING_SIGHT and _has_clear_way(agent, edge):
            _go_straight(agent, target.point)


@subkernel
def _flight_will_do(agent: Ordered, threat: Vector, radius: float) -> bool:
    """Whether its last one, from where the threat was, still leads to safety or as near as it can get."""
    target = agent.target
    path = agent.path
    if target.satisfied or path.straight or radius != target.radius:
        return False
    lead = min(norm(path.end - target.point) - tuning.FLIGHT_SLACK, radius)
    was_safe = path.target == target.serial and path.outcome == Outcome.FOUND.value
    is_unsafe = was_safe and norm(path.end - threat) < lead
    return norm(threat - target.point) < tuning.SAME_THREAT and not is_unsafe


@subkernel
def _clear_way_near(agent: Ordered, away: Vector) -> Vector:
    """Any that still leads away, or 0. Its heading comes first, so that it keeps to one side of a wall."""
    heading = agent.body.heading * 1.0
    if dot(heading, away) > tuning.LEAST_AWAY and _is_clear_along(agent, heading):
        return heading
    for attempt in range(2 * tuning.FLIGHT_TURNS):
        turn = (attempt // 2 + 1) / (tuning.FLIGHT_TURNS + 1) * (1 if attempt % 2 else -1)
        way = away * along_bearing(turn)
        if dot(way, away) > tuning.LEAST_AWAY and _is_clear_along(agent, way):
            return way
    return 0j


@subkernel
def _way_along_floor(agent: Ordered, away: Vector) -> Vector:
    """Or 0, if it will soon need a jump or a ladder."""
    if agent.surroundings.stance != Stance.GROUND or agent.validity.is_held or agent.validity.escape:
        return 0j
    scene = agent.profile.scene
    feet = feet_of(scene, agent.body.position)
    way = math.copysign(1.0, away.real)
    outcome = walk(scene, feet, feet.real + way * tuning.TRACKING_SIGHT, True)[1]
    return complex(way) if outcome == WALKED and abs(away.real) > tuning.LEAST_AWAY else 0j


@subroutine
def _way_to_flee(agent: Ordered, away: Vector) -> Vector:
    """Straight away, or as nearly as a wall allows. It is 0 in a corner."""
    if has_gravity(agent.profile):
        return _way_along_floor(agent, away)
    if _is_clear_along(agent, away):
        return away
    way = _clear_way_near(agent, away)
    for _ in range(tuning.FLIGHT_HALVINGS if way else 0):
        between = unit(way + away)
        way, away = (between, away) if _is_clear_along(agent, between) else (way, between)
    return way


@subkernel
def _would_turn_back(agent: Ordered, way: Vector) -> bool:
    """From a route that leads out of a corner, or to the run-up for a jump. It would only get there again."""
    ahead = unit(agent.intent.steer_target - agent.body.position)
    return agent.intent.walking and (dot(way, ahead) < tuning.LEAST_AWAY or dot(way, agent.body.step) < 0)


@subkernel
def _flee(agent: Ordered, threat: Vector, dt: float) -> None:
    """At its distance it holds its lead. Nearer in, it keeps to its last flight while that will do."""
    target = agent.target
    ground = agent.profile.ground
    here = agent.body.position
    away = unit(here - threat)
    radius = agent.order.distance / agent.profile.tile
    shortfall = radius - distance_between(ground, threat, here)
    closing = dot(threat - target.leader_at, away) / dt
    holds_lead = closing > 0 and 0 < shortfall < tuning.TRACKING_SIGHT
    # Once it runs, a tree that comes between them is no reason to stop.
    is_running = agent.body.velocity != 0 and (agent.path.straight or agent.path.cost > 0)
    way = _way_to_flee(agent, away) if holds_lead and (is_running or can_pass(ground, threat, here)) else 0j
    has_route = agent.intent.walking and not agent.path.straight and not has_gravity(agent.profile)
    goes_straight = way != 0 and not (_would_turn_back(agent, way) or (has_route and way != away))
    if shortfall > 0 and not goes_straight and _flight_will_do(agent, threat, radius):
        target.ordered = agent.order.ordered
    keep_one_target(agent)
    if goes_straight:
        _go_straight(agent, here + way * tuning.TRACKING_SIGHT)
        _set_pace(agent, shortfall * tuning.INTO_RANGE / (dt * dot(way, away)))
    elif holds_lead:
        haste = (shortfall - tuning.FLIGHT_SLACK) / max(2 * dt, tuning.FLIGHT_TIME)
        _set_pace(agent, max(closing + haste, closing / 2))


@subkernel
def _needs_search_after_all(agent: Ordered, is_tracking: bool) -> bool:
    """Whether it has done without one, and then a wall has covered it or its point has stopped."""
    target = agent.target
    has_stayed = target.satisfied and target.relation != Relation.POINT
    if has_stayed and agent.validity.escape:
        return True
    is_stale = target.world != agent.order.point or (has_stayed and target.relation == Relation.WITHIN)
    return target.is_tracking and not is_tracking and is_stale


@kernel
def update(agents: Agents[Ordered], slots: Ints, moment: Moment) -> None:
    for slot in slots:
        agent = agents[slot]
        target = agent.target
        point = to_ground(agents.profile, agent.order.point)
        is_given = is_new(agent)
        is_tracking = (
            _is_same_errand(agent, point, moment)
            if is_given
            else target.is_tracking and _is_recent(agent, moment)
        )
        target.guidance = Guidance.SEARCH
        target.pace = 1.0
        if is_given and is_tracking and target.relation == Relation.AWAY_FROM:
            _flee(agent, point, moment.dt)
        elif is_given and is_tracking:
            _chase(agent, moment.dt)
        elif not is_given and _needs_search_after_all(agent, is_tracking):
            emit(agent, agent.order.point, not is_told(agent))
            target.satisfied = False
        else:
            keep_one_target(agent)
        target.leader_at = point
        target.satisfied |= is_given and is_far_enough(agent) and _may_stay(agent)
        target.is_tracking = is_tracking
        target.sure_at = moment.clock + moment.dt if is_given else target.sure_at
