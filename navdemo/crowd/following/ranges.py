"""Targets that any place within a distance of a point meets, perhaps only in sight of it. Nothing writes."""

from navdemo._kernel import subkernel
from navdemo._kernel.vectors import NOWHERE, Vector, norm
from navdemo.crowd.agents.records import Member, Relation
from navdemo.crowd.following.records import Follower, Walker
from navdemo.crowd.orders.records import Target
from navdemo.grid.walls.sight import depth_in_wall, sees


@subkernel
def has_range(target: Target) -> bool:
    return target.relation == Relation.WITHIN or (target.relation == Relation.ANY_OF and target.radius > 0)


@subkernel
def centre_of_target(agent: Follower) -> Vector:
    """Of several points it is the one that its path leads to, and so is `NOWHERE` until it has one."""
    if agent.target.relation != Relation.ANY_OF:
        return agent.target.point
    return agent.path.goal if agent.path.target == agent.target.serial else NOWHERE


@subkernel
def _sees_centre(agent: Member, eye: Vector, centre: Vector) -> bool:
    return sees(agent.profile.sight, eye, centre, depth_in_wall(agent.profile.sight, centre))


@subkernel
def has_sight(agent: Follower, eye: Vector) -> bool:
    """Whether its target can be seen from there, if it must be."""
    return not agent.target.needs_sight or _sees_centre(agent, eye, agent.target.point)


@subkernel
def meets_target(agent: Follower) -> bool:
    """`is_in_range`, for a target that following may not have taken up yet."""
    here = agent.body.position
    is_near = has_range(agent.target) and norm(centre_of_target(agent) - here) <= agent.target.radius
    return is_near and has_sight(agent, here)


@subkernel
def is_in_range(agent: Walker) -> bool:
    destination = agent.destination
    here = agent.body.position
    is_near = agent.intent.has_range and norm(destination.centre - here) <= destination.radius
    return is_near and (not destination.needs_sight or _sees_centre(agent, here, destination.centre))
