"""Stage: what each agent asks for, and what its answer leaves it. `planner.py` speaks to the path queue."""

import enum
import math

from navdemo._kernel import Floats, Ints, Records, Table, kernel, subkernel
from navdemo._kernel.vectors import Vector
from navdemo.crowd.agents.escape import has_dropped_from, node_slid_to
from navdemo.crowd.agents.profile_data import has_gravity, is_fitted, node_of, node_under, to_ground
from navdemo.crowd.agents.records import Agents, Arguments, Relation, Stance
from navdemo.crowd.following.corridor import held_node
from navdemo.crowd.following.ranges import has_range, meets_target
from navdemo.crowd.following.records import Follower, Trip
from navdemo.crowd.planning.records import FOUND, Request, RequestState
from navdemo.crowd.planning.true_ways import landing_for, node_for, node_for_world, place_in_range, share_lane
from navdemo.grid.plane import OFF_MAP
from navdemo.grid.platforms.scene import feet_of
from navdemo.grid.platforms.stands import node_of_body
from navdemo.grid.walls.ground import cell_under, distance_between
from navdemo.grid.walls.sweep import in_wall
from navdemo.navigation.path_queue import Asked
from navdemo.navigation.queries import Purpose
from navdemo.navigation.request_table import Answers


class Planned(Follower):
    """An agent as planning sees it."""

    order: Arguments
    request: Request


class Form(enum.IntEnum):
    """How a request goes to the path queue: in one of three kinds of batch, or on its own."""

    PLAIN, CLOSEST, NEARBY, SINGLE = range(4)


_FORMS = len(Form)


@subkernel
def start_node_of(agent: Planned) -> int:
    profile = agent.profile
    ground = profile.ground
    here = agent.body.position
    if agent.validity.escape:
        return int(agent.validity.escape)
    if held_node(agent):
        return held_node(agent)
    if has_gravity(profile):  # Its stand has only just opened, or else it must start from a closed node.
        is_closed = profile.moves.cost[node_under(profile, here)] == math.inf
        stand = node_of_body(profile.scene, feet_of(profile.scene, here))
        return stand or (node_under(profile, here) if is_closed else OFF_MAP)
    if profile.tile_by_tile and agent.intent.walking and not agent.validity.void:
        ahead = node_under(profile, agent.intent.steer_target)
        if profile.moves.cost[ahead] < math.inf:  # Or it has just been built over, and the step ends here.
            return ahead
    if is_fitted(profile):
        return node_for(profile, here)
    node = node_under(profile, here)
    is_open = profile.moves.cost[node] < math.inf and not has_dropped_from(profile, here, node)
    if is_open or in_wall(ground, here):
        return node
    # A disc is no square, so it may stand where its footprint cannot.
    return node_slid_to(profile, here, agent.traits.clearance) or node


@subkernel
def _may_choose_again(agent: Planned) -> bool:
    """Whether the one of its points that it had reached has been built over."""
    has_choice = agent.target.relation == Relation.ANY_OF and not has_range(agent.target)
    return has_choice and agent.profile.moves.cost[node_for(agent.profile, agent.path.goal)] == math.inf


@subkernel
def _goal_node_of(agent: Planned) -> int:
    """With `closest`, it is not that of the nearest place with room, which may lie beyond a wall."""
    profile = agent.profile
    request = agent.request
    is_measured_from = is_fitted(profile) and agent.target.closest and request.relation == Relation.POINT
    if is_measured_from and not landing_for(profile, to_ground(profile, request.world))[1]:
        return node_of(profile, request.world)
    return node_for_world(profile, request.world)


@subkernel
def _set_goal(agent: Planned, start: int) -> bool:
    """Write its request's relation, point and node. Returns whether it needs no node but `start`."""
    profile = agent.profile
    request = agent.request
    target = agent.target
    request.relation = target.relation
    request.world = target.world
    is_returning = agent.destination.target == target.serial and agent.intent.state == Trip.RETURNING
    if is_returning and target.relation != Relation.WITHIN and not _may_choose_again(agent):
        request.relation = Relation.WITHIN if has_range(target) else Relation.POINT
        request.world = agent.path.world_goal
    is_there = request.relation == Relation.WITHIN and meets_target(agent) and not agent.validity.escape
    is_there &= agent.surroundings.stance != Stance.AIR
    if is_fitted(profile) and request.relation <= Relation.WITHIN:
        is_there |= share_lane(profile, agent.body.position, to_ground(profile, request.world))
    request.node = start if is_there else _goal_node_of(agent)
    if is_returning and agent.destination.vacancy:
        request.relation = Relation.POINT
        request.node = node_for(profile, agent.destination.vacancy * 1.0)
    return is_there


@kernel
def fill_in(agents: Agents[Planned], slots: Ints, clock: float, asked: Table[Asked]) -> tuple[int, int, int]:
    """Say what each would ask for now, and in which batch. All but those of `Form.SINGLE` are then pending.

    Returns a bit for each batch of those, how many are single, and how many of the others are spare.
    """
    batches = singles = spare = 0
    for i in range(len(slots)):
        agent = agents[slots[i]]
        request = agent.request
        target = agent.target
        start = start_node_of(agent)
        request.target = target.serial
        is_there = _set_goal(agent, start)
        request.start = start
        request.closest = target.closest
        request.priority = agent.traits.priority
        request.origin = agent.body.position
        request.version = agents.profile.increases.version
        is_plain = is_there or (request.relation == Relation.POINT and request.node != OFF_MAP)
        form = Form.NEARBY if request.relation >= Relation.AWAY_FROM else Form.SINGLE
        if is_plain:
            form = Form.CLOSEST if request.closest else Form.PLAIN
        row = asked[i]
        row.key = slots[i]
        row.start = start
        row.goal = request.node
        row.priority = request.priority
        row.batch = request.purpose * _FORMS + form.value
        singles += form == Form.SINGLE
        if form != Form.SINGLE:
            batches |= 1 << int(row.batch)
            spare += request.purpose == Purpose.SPARE
            mark_pending(agents, slots[i], clock)
    return batches, singles, spare


@kernel
def mark_pending(agents: Agents[Planned], slot: int, clock: float) -> None:
    agents[slot].request.state = RequestState.PENDING
    agents[slot].request.asked_at = clock


@kernel
def list_points_met(agents: Agents[Planned], slot: int, points: Floats, node: int, met: Ints) -> int:
    """List the points that a path ending at a node leads to, and return how many."""
    profile = agents.profile
    request = agents[slot].request
    radius = agents[slot].target.radius
    count = 0
    clearance = agents[slot].traits.clearance
    here = agents[slot].body.position
    for i in range(len(points) // 2):
        world = complex(points[2 * i], points[2 * i + 1])
        is_met = node_for_world(profile, world) == node
        if radius > 0:
            point = to_ground(profile, world)
            is_met |= not math.isnan(place_in_range(profile, node, point, radius, clearance).real)
            is_met |= node == request.start and distance_between(profile.ground, point, here) <= radius
        met[count] = i
        count += is_met
    return count


def choose_point(agents: Agents[Planned], slot: int, world: Vector) -> None:
    """Say which of its points the answer leads to. `NOWHERE` voids the answer."""
    agents.request["world"][slot] = world


def ask_again(request: Records, slots: Ints, due: Floats | float) -> None:
    request["state"][slots] = RequestState.WANTED
    request["due"][slots] = due
    request["deadline"][slots] = due


@subkernel
def is_void(agent: Planned) -> bool:
    return bool(agent.request.relation == Relation.ANY_OF and math.isnan(agent.request.world.real))


@subkernel
def is_stale(agent: Planned, answers: Answers, index: int) -> bool:
    """A failure may be true only of where it stood when it asked, if a wall has gone up since."""
    request = agent.request
    ground = agent.profile.ground
    has_failed = not _length_of(answers, index)
    has_moved = cell_under(ground, request.origin) != cell_under(ground, agent.body.position)
    has_changed = agent.profile.increases.latest > request.version
    return bool(answers.stale[index] or is_void(agent) or (has_failed and has_moved and has_changed))


@subkernel
def _length_of(answers: Answers, index: int) -> int:
    return int(answers.offsets[index + 1] - answers.offsets[index])


@kernel
def mark_answered(agents: Agents[Planned], group: int, answers: Answers) -> bool:
    """Returns whether any agent of `group` must ask again."""
    any_wanted = False
    for i in range(len(answers.keys)):
        agent = agents[answers.keys[i]]
        request = agent.request
        path = agent.path
        if agent.traits.group != group:
            continue
        state = (
            RequestState.VALID
            if path.outcome == FOUND
            else RequestState.PARTIAL
            if path.last
            else RequestState.FAILED
        )
        request.state = state
        request.restarts = 0
        if is_stale(agent, answers, i) or request.target != request.seen:
            request.state = RequestState.WANTED
            any_wanted = True
            if path.target != request.seen:
                request.purpose = Purpose.FIRST
            elif _length_of(answers, i):
                request.purpose = Purpose.REPAIR if path.broken_at else Purpose.SPARE
    return any_wanted
