"""Where to back off to, so that two who rest in a passage in the wrong order can change places."""

from navdemo._kernel import subkernel, subroutine
from navdemo._kernel.intrinsics import lowest_bit
from navdemo._kernel.vectors import Vector, dot, unit
from navdemo.crowd.agents.profile_data import node_under, stand_at
from navdemo.crowd.movers.discs import tuning
from navdemo.crowd.movers.discs.records import Avoider
from navdemo.crowd.movers.passages import is_passage, safe_steps
from navdemo.grid.plane import NO_NODE
from navdemo.search.successors import offset_of


@subkernel
def step_towards(agent: Avoider, node: int, heading: Vector) -> int:
    """The neighbour that lies most nearly that way, and not behind. Or `NO_NODE`."""
    profile = agent.profile
    best = NO_NODE
    straightest = tuning.BEND
    steps = safe_steps(profile.moves, node)
    while steps:
        end = node + offset_of(profile.moves.stride, lowest_bit(steps))
        steps &= steps - 1
        cosine = dot(unit(stand_at(profile, end) - stand_at(profile, node)), heading)
        if cosine > straightest:
            best = end
            straightest = cosine
    return best


@subroutine
def lay_by_of(agent: Avoider) -> Vector:
    """A place past the passage's end, if it goes back to its own and walks on. Or 0, in a dead end.

    On its way there it drives out whoever belongs further in, and they are back before it is.
    """
    profile = agent.profile
    destination = agent.destination
    if not is_passage(profile.moves, node_under(profile, agent.body.position)):
        return 0j
    heading = unit(destination.point - agent.body.position)
    node = node_under(profile, destination.point)
    for _ in range(tuning.LONGEST_PASSAGE):
        if not is_passage(profile.moves, node):
            break
        end = step_towards(agent, node, heading)
        if end == NO_NODE:
            return 0j
        heading = unit(stand_at(profile, end) - stand_at(profile, node))
        node = end
    heading *= unit(complex(1.0, 1.5 if destination.evictions % 2 else -1.5))  # Off the others' way.
    for _ in range(min(tuning.LAY_BY + destination.evictions, tuning.FURTHEST_LAY_BY)):
        end = step_towards(agent, node, heading)
        if end == NO_NODE:
            break
        node = end
    return stand_at(profile, node)
