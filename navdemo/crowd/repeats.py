"""Whether an order that has ended is worth starting afresh, when the game gives it again."""

from navdemo._checks import Point
from navdemo._kernel import kernel
from navdemo.crowd import tuning
from navdemo.crowd.arrays import Agents, Move
from navdemo.crowd.profile_data import to_ground
from navdemo.crowd.ranges import centre_of_range, has_range, has_sight_from
from navdemo.crowd.vectors import span
from navdemo.search.intrinsics import records_at


@kernel
def outcome_holds(agents: Agents, slot: int, position: Point, is_displaced: bool, version: int) -> bool:
    """For an agent at a world `position`, to which the game has moved it if it `is_displaced`.

    `version` is that of its move table, which may have been edited since the last frame.
    """
    agent = records_at(agents, slot)
    here = to_ground(agents.profile, complex(*position))
    if agent.move.state < Move.ARRIVED:  # It has no route, and asks again by itself when it is moved.
        return True
    if has_range(agent) and span(centre_of_range(agent) - here) <= agent.target.radius:
        if has_sight_from(agent, here):
            return True
        if agent.move.state != Move.SHORT and agent.path.version != version:
            return False
    return not is_displaced or span(here - agent.goal.rest) <= tuning.RETURN_DISTANCE
