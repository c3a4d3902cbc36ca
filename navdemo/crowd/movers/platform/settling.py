"""What one that has arrived may still do: step off another, move up, or hop further into its range."""

from navdemo._kernel import subkernel, subroutine
from navdemo._kernel.vectors import Vector
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.following.links import is_on_link
from navdemo.crowd.following.ranges import would_do
from navdemo.crowd.movers.platform import tuning
from navdemo.crowd.movers.platform.footing import find_node
from navdemo.crowd.movers.platform.queues import place_of_its_own, room_ahead
from navdemo.crowd.movers.platform.records import Company, Jumper
from navdemo.crowd.movers.platform.strides import walk_to
from navdemo.grid.platforms.scene import middle_over
from navdemo.grid.platforms.stands import node_below
from navdemo.grid.platforms.walking import WALKED, walk


@subkernel
def make_room(agents: Agents[Jumper], company: Company, slot: int, time: float) -> None:
    """Those who leap to one goal land on each other there."""
    agent = agents[slot]
    is_free = agent.profile.moves_bodies and agent.intent.speed > 0 and not agent.intent.conduct
    if is_free and not (agent.destination.is_in_motion or agent.destination.is_tracking or is_on_link(agent)):
        x = place_of_its_own(agents, company, slot)
        agent.jumping.room_turns += (x - agent.jumping.feet.real) * agent.body.step.real < 0
        if agent.jumping.room_turns <= tuning.MOST_ROOM_TURNS:
            walk_to(agents, company, slot, x, time)
            find_node(agent)


@subroutine
def _floor_further_in(agent: Jumper, way: int) -> Vector:
    """A place in its range, a hop beyond the end of its own floor. Or 0."""
    scene = agent.profile.scene
    end, outcome = walk(scene, complex(agent.jumping.feet), agent.destination.centre.real, True)
    highest = end.imag - scene.physics.jump_height - scene.height / 2
    for column in range(1, tuning.FURTHEST_HOP + 1 if outcome != WALKED else 0):
        node = node_below(scene, complex(end.real + way * column * scene.cell_width, highest))
        stand = scene.stands[node]
        is_near = (
            node != 0 and stand.is_on_floor and abs(stand.feet.imag - end.imag) <= scene.physics.jump_height
        )
        is_beyond = (stand.feet.real - end.real) * way > 0
        if is_near and is_beyond and would_do(agent, middle_over(scene, stand.feet)):
            return middle_over(scene, stand.feet)
    return 0j


@subkernel
def vacancy_for(agents: Agents[Jumper], company: Company, slot: int) -> Vector:
    """For one that has stopped in a queue: the end of its route, another floor in its range, or 0."""
    agent = agents[slot]
    jumping = agent.jumping
    if not jumping.queue_way or agent.body.velocity or would_do(agent, agent.body.position):
        return 0j
    if not room_ahead(agents, company, slot, jumping.queue_way + 0, tuning.MOVE_UP_GAP, True)[1]:
        return complex(agent.corridor.end)
    if jumping.has_looked_further or not agent.intent.has_range:
        return 0j
    jumping.has_looked_further = True
    return _floor_further_in(agent, jumping.queue_way + 0)
