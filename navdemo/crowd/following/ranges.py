"""Targets that any place within a distance of a point meets, perhaps only in sight of it. Nothing writes."""

from navdemo._kernel import subkernel
from navdemo._kernel.vectors import NOWHERE, Vector, norm
from navdemo.crowd.agents.profile_data import ProfileData
from navdemo.crowd.agents.records import Member, Relation
from navdemo.crowd.following.records import Follower, Trip, Walker
from navdemo.crowd.following.tuning import TARGET_DRIFT
from navdemo.crowd.orders.records import Guidance, Target
from navdemo.grid.walls.ground import are_apart, distance_between
from navdemo.grid.walls.sight import depth_in_wall, is_hidden, sees
from navdemo.grid.walls.sweep import can_pass

_ELSEWHERE = 1e6  # Cells to a goal in another realm: further than on any map.


@subkernel
def has_range(target: Target) -> bool:
    return target.relation == Relation.WITHIN or (target.relation == Relation.ANY_OF and target.radius > 0)


@subkernel
def goes_straight(agent: Follower) -> bool:
    """Whether its corridor is only the point that guides it. On tiles, a line is a path of whole steps."""
    guidance = agent.target.guidance
    return guidance == Guidance.STRAIGHT or (guidance > Guidance.STRAIGHT and not agent.profile.tile_by_tile)


@subkernel
def centre_of_target(agent: Follower) -> Vector:
    """Of several points it is the one that its path leads to, and so is `NOWHERE` until it has one."""
    if agent.target.relation != Relation.ANY_OF:
        return agent.target.point
    return agent.path.goal if agent.path.target == agent.target.serial else NOWHERE


@subkernel
def sees_centre(agent: Member, eye: Vector, centre: Vector) -> bool:
    return sees(agent.profile.sight, eye, centre, depth_in_wall(agent.profile.sight, centre))


@subkernel
def has_sight(agent: Follower, eye: Vector) -> bool:
    """Whether its target can be seen from there, if it must be."""
    return not agent.target.needs_sight or sees_centre(agent, eye, agent.target.point)


@subkernel
def meets_target(agent: Follower) -> bool:
    """`is_in_range`, for a target that following may not have taken up yet."""
    here = agent.body.position
    distance = distance_between(agent.profile.ground, centre_of_target(agent), here)
    return has_range(agent.target) and distance <= agent.target.radius and has_sight(agent, here)


@subkernel
def is_far_enough(agent: Follower) -> bool:
    """Whether it flees, and has its distance as the crow flies. On foot it is further still."""
    target = agent.target
    if target.relation != Relation.AWAY_FROM:
        return False
    return distance_between(agent.profile.ground, target.leader_at, agent.body.position) >= target.radius


@subkernel
def has_moved_on(agent: Follower) -> bool:
    """Whether its target has left the place for which it stopped."""
    target = agent.target
    drift = distance_between(agent.profile.ground, target.point, agent.destination.point)
    distance = norm(target.point - agent.body.position)
    distance *= not (agent.profile.tile_by_tile and target.moving)  # Any step may clear a link's exit.
    return not drift <= TARGET_DRIFT * distance


@subkernel
def is_in_view(profile: ProfileData, here: Vector, leader: Vector) -> bool:
    """Nothing sees a leader that is inside something opaque, so there a clear way to it must do."""
    is_beside = is_hidden(profile.sight, leader) and can_pass(profile.ground, here, leader)
    return is_beside or sees(profile.sight, here, leader, 0.0)


@subkernel
def is_with_leader(agent: Follower) -> bool:
    here = agent.body.position
    target = agent.target
    distance = distance_between(agent.profile.ground, target.leader_at, here)
    if distance < target.least:
        return False
    # Tile by tile, one that is content still finishes its step.
    return (target.satisfied and not agent.profile.tile_by_tile) or (
        distance <= target.reach and is_in_view(agent.profile, here, target.leader_at)
    )


@subkernel
def would_do(agent: Walker, place: Vector) -> bool:
    """Whether a place is in the range of its target or its leader, with sight if it needs that."""
    destination = agent.destination
    if not distance_between(agent.profile.ground, destination.centre, place) <= destination.radius:
        return False
    if destination.moving:
        return is_in_view(agent.profile, place, destination.centre)
    return agent.intent.has_range and (
        not destination.needs_sight or sees_centre(agent, place, destination.centre)
    )


@subkernel
def is_in_range(agent: Walker) -> bool:
    return agent.intent.has_range and would_do(agent, agent.body.position)


@subkernel
def goal_of(agent: Walker) -> Vector:
    """The point that it gathers round with others, or has stopped for."""
    destination = agent.destination
    if agent.intent.has_range or destination.moving:
        return complex(destination.centre)
    return complex(destination.point if agent.intent.state >= Trip.ARRIVED else agent.corridor.end)


@subkernel
def cells_from_goal(agent: Walker, place: Vector) -> float:
    """Like the cost of a route, this takes no account of a cell's shape."""
    offset = place - goal_of(agent)
    plane = agent.profile.ground.plane
    if are_apart(agent.profile.ground, place, goal_of(agent)):
        return _ELSEWHERE
    if plane.hexagonal:
        return norm(offset)
    return norm(complex(offset.real / plane.cell_width, offset.imag / plane.cell_height))
