"""Which point of its corridor an agent steers for, when others have pushed it off its line."""

import math

from navdemo._kernel import Ints, kernel, subkernel, subroutine
from navdemo._kernel.intrinsics import prefetch
from navdemo._kernel.vectors import dot, norm
from navdemo.crowd.agents.profile_data import has_gravity, is_fitted
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.agents.tuning import DEAR_GROUND
from navdemo.crowd.following import tuning
from navdemo.crowd.following.corridor import (
    LINK,
    WALK,
    cost_of,
    leg_after,
    nearest_node,
    point_of,
    remaining_of,
    waypoint_of,
)
from navdemo.crowd.following.pulling import furthest_in_sight
from navdemo.crowd.following.records import Follower, Footing, Walker
from navdemo.grid.walls.ground import cell_under
from navdemo.grid.walls.sweep import PLAY, can_get_by, can_pass


@subroutine
def steer_for(agent: Follower, index: int) -> None:
    """Make for a node, and pass the corners before it."""
    intent = agent.intent
    profile = agent.profile
    while intent.corner < index:
        intent.passed = intent.corner
        intent.corner += profile.segment_nodes[intent.corner]
        if profile.nodes[intent.passed].onward != LINK:
            intent.along += norm(point_of(agent, intent.corner) - point_of(agent, intent.passed))
    intent.steer_target = point_of(agent, index)
    intent.waypoint = index
    intent.detour_left = 0
    intent.waypoint_to_corner = norm(point_of(agent, intent.corner) - intent.steer_target)
    intent.path_cost = max(cost_of(agent, index), cost_of(agent, max(index - 1, agent.path.first)))


@subroutine
def _steer_round(agent: Follower, left: int) -> None:
    """Make for the waypoint of its detour from which `left` are left; with none, for the corridor again."""
    intent = agent.intent
    steer_for(agent, agent.detour.rejoin)
    for i in range(left):
        intent.waypoint_to_corner += norm(waypoint_of(agent, i) - intent.steer_target)
        intent.steer_target = waypoint_of(agent, i)
    intent.detour_left = left
    intent.on_segment = False


@subkernel
def _look_round(agent: Follower) -> None:
    """On a detour, pass a waypoint once it is beside it and sees the next."""
    intent = agent.intent
    ground = agent.profile.ground
    here = agent.body.position
    radius = agent.traits.clearance * tuning.SIGHT_CLEARANCE
    left = intent.detour_left
    after = leg_after(agent, agent.detour.rejoin, left)[0]
    distance = norm(intent.steer_target - here)
    is_past = dot(intent.steer_target - here, after - intent.steer_target) < 0
    intent.look_in = min(tuning.LOOK_EVERY, distance / (2 * intent.speed + 1e-9))
    is_beside = distance < agent.traits.radius
    if agent.surroundings.walkers:  # Among those who only stand, a short cut would lead back to them.
        is_beside |= is_past or (agent.surroundings.jostled and distance < tuning.CORNER_DISTANCE)
    # By one who is cornered.
    is_taken = intent.headway < tuning.STOPPED and distance < 2 * agent.traits.radius
    if distance < tuning.ON_POINT or (is_beside and can_get_by(ground, here, after, radius)):
        _steer_round(agent, left - 1)
    elif is_taken or (
        intent.headway < tuning.STALLED and not can_get_by(ground, here, intent.steer_target, radius)
    ):
        intent.lost = agent.visit.is_due = True  # Going back a waypoint would only repeat what deflected it.


@subkernel
def _slides_by(agent: Follower, radius: float, cost: float) -> bool:
    """Whether it only grazes a true wall, and is getting on. Turning back for that would be to and fro."""
    intent = agent.intent
    if not is_fitted(agent.profile) or intent.headway < tuning.STALLED:
        return False
    return can_pass(agent.profile.ground, agent.body.position, intent.steer_target, radius, cost)


@subroutine
def _look_ahead(agent: Follower) -> None:
    """Off its segment, an agent makes for the latest node that it can see. If it sees none it is lost."""
    intent = agent.intent
    nodes = agent.profile.nodes
    ground = agent.profile.ground
    here = agent.body.position
    radius = agent.traits.clearance * tuning.SIGHT_CLEARANCE
    horizon = intent.corner
    is_swerving = agent.surroundings.jostled or agent.traits.is_vehicle
    intent.look_in = tuning.LOOK_EVERY if is_swerving else tuning.LOOK_EVERY_ALONE
    underfoot = ground.floor[cell_under(ground, here)]
    is_near = norm(intent.steer_target - here) < tuning.CORNER_DISTANCE + agent.traits.radius
    if is_near and agent.traits.is_vehicle:  # A late turn costs it a swing.
        intent.look_in = tuning.LOOK_EVERY_TURNING
    if intent.waypoint == intent.corner < agent.corridor.smoothed and nodes[intent.corner].onward == WALK:
        horizon += agent.profile.segment_nodes[intent.corner] if is_near or agent.surroundings.jostled else 0
    cost = max(cost_of(agent, intent.waypoint), cost_of(agent, min(intent.waypoint + 1, horizon)), underfoot)
    berth = agent.traits.clearance if agent.traits.is_vehicle else radius  # A wall would take its speed.
    seen = furthest_in_sight(agent, here, intent.waypoint, horizon, berth, cost)
    # It turns back rather than cross dear ground, except for a last step that only grazes it.
    cost = math.inf if is_near else max(cost, cost_of(agent, intent.passed)) * DEAR_GROUND
    is_hidden = seen == intent.waypoint
    is_hidden = is_hidden and furthest_in_sight(agent, here, seen - 1, seen, radius, cost) < seen
    if is_hidden and not _slides_by(agent, radius, cost):
        first = intent.passed + (nodes[intent.passed].onward != WALK and intent.passed < intent.corner)
        earliest = max(agent.path.first, intent.passed - tuning.BACKTRACK)
        while first > earliest and nodes[first - 1].onward == WALK:
            first -= 1
        seen = nearest_node(agent, min(first, intent.waypoint), intent.waypoint)
        if not seen:
            intent.lost = agent.visit.is_due = True
            return
        is_on_node = norm(point_of(agent, seen) - here) < (
            PLAY if is_fitted(agent.profile) else tuning.ON_NODE
        )
        seen = min(seen + is_on_node, intent.waypoint)
        seen = furthest_in_sight(agent, here, seen, intent.waypoint, radius, cost)
        intent.passed = min(intent.passed, seen)
    steer_for(agent, seen)
    distance = norm(intent.steer_target - here)
    to_go = max(distance - tuning.CORNER_LOOK, distance / 2) if seen < agent.corridor.last else math.inf
    intent.look_in = min(intent.look_in, to_go / (intent.speed + 1e-9))


@subkernel
def prefetch_way(agent: Walker) -> None:
    """What `_look_ahead` reads first."""
    prefetch(agent.profile.nodes, agent.intent.waypoint)


@subkernel
def measure(agent: Follower) -> None:
    intent = agent.intent
    if intent.look_in <= 0 and not (
        intent.on_segment or agent.profile.tile_by_tile or intent.footing == Footing.ESCAPING
    ):
        if intent.detour_left:
            _look_round(agent)
        elif not (agent.path.straight or has_gravity(agent.profile)):
            _look_ahead(agent)
    intent.to_corner = norm(intent.steer_target - agent.body.position) + intent.waypoint_to_corner


@kernel
def take_detours(agents: Agents[Follower], slots: Ints) -> None:
    for slot in slots:
        agent = agents[slot]
        _steer_round(agent, agent.detour.count)
        agent.intent.look_in = tuning.LOOK_EVERY
        agent.intent.has_changed = True
        agent.intent.headway = 1.0  # Or it would blame the new way for its hold-up on the old.
        measure(agent)
        agent.intent.least_remaining = remaining_of(agent)
        agent.intent.gain = 0.0
