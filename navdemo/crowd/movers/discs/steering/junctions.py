"""Two on rails cannot dodge, so where their lines cross one must wait. Nothing here writes."""

from navdemo._kernel import subroutine
from navdemo._kernel.vectors import dot
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.agents.tuning import TOUCHING
from navdemo.crowd.following.records import Conduct
from navdemo.crowd.movers.discs import tuning
from navdemo.crowd.movers.discs.records import Avoider

_TIE = 1e-4  # Tiles.


@subroutine
def waits_at_junction(agents: Agents[Avoider], agent: Avoider, dt: float) -> bool:
    """Whether this step would take it into the lane of one that is nearer to its own."""
    me = agent.presence
    way = agent.steering.direction * 1.0
    for i in range(agent.neighbours.count):
        other = agents[agent.neighbours.slots[i]]
        seen = other.presence
        is_under_way = seen.walking and other.intent.stuck_time < tuning.STUCK_PATIENCE
        closing = dot(way, seen.direction * 1j)
        if other.intent.conduct != Conduct.ON_RAILS or not is_under_way or closing == 0:
            continue
        # Each one's distance from the other's line, which is negative once it has crossed that.
        across = (seen.position - me.position) * (1 if closing > 0 else -1)
        own = dot(across, seen.direction * 1j)
        theirs = dot(across, way * 1j)
        radii = me.radius + seen.radius
        is_later = own > theirs + _TIE or (own > theirs - _TIE and agent.traits.number > other.traits.number)
        if is_later and theirs > -radii and radii <= own < radii + TOUCHING + abs(closing) * me.speed * dt:
            return True
    return False
