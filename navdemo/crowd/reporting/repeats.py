"""Whether an order that has ended is worth starting afresh, when the game gives it again."""

from navdemo._checks import Point
from navdemo._kernel import kernel
from navdemo._kernel.vectors import norm
from navdemo.crowd.agents.profile_data import to_ground
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.following.ranges import centre_of_target, has_range, has_sight
from navdemo.crowd.following.records import Follower, Trip
from navdemo.crowd.following.tuning import RETURN_DISTANCE
from navdemo.grid.walls.ground import distance_between


@kernel
def outcome_holds(
    agents: Agents[Follower], slot: int, position: Point, is_displaced: bool, version: int
) -> bool:
    """For an agent at a world `position`, to which the game has moved it if it `is_displaced`.

    `version` is that of its move table, which may have been edited since the last frame.
    """
    agent = agents[slot]
    here = to_ground(agents.profile, complex(*position))
    if agent.intent.state < Trip.ARRIVED:  # With no route, it asks again by itself when it is moved.
        return not (is_displaced and agent.path.last)
    if (
        has_range(agent.target)
        and distance_between(agents.profile.ground, centre_of_target(agent), here) <= agent.target.radius
    ):
        if has_sight(agent, here):
            return True
        if agent.intent.state != Trip.SHORT and agent.path.version != version:
            return False
    return not is_displaced or norm(here - agent.destination.rest) <= RETURN_DISTANCE
