"""From what the game wrote to what each agent wants: positions and goals become nodes, orders become asks."""

import math

from navdemo._kernel import Floats, Ints, Record, kernel, subkernel
from navdemo.grid.plane import OFF_MAP, ground_at, ground_of, lattice_offset, node_at, node_at_world, world_of
from navdemo.grid.sight import ANY_COST, is_clear
from navdemo.motion import rows
from navdemo.motion.route import Track, cut_route, drop_route, span, stand_at
from navdemo.motion.rows import Rows
from navdemo.motion.walls import clear_of_walls, in_wall, nearest_open_node, off_edge, slide

DEFAULT_RADIUS = 0.3  # Tiles.
_LEAST_CLEARANCE = 0.05  # Tiles. Sliding takes strides shorter than the clearance.
_STANDSTILL = 1e-12  # Tiles a second. Dividing by less would overflow.
_NUDGE = 2.0  # Tiles. Moved further than this by the game, an agent needs a new route.
_PATIENCE = 2  # Searches that new orders may abandon in a row, before one is left to finish.
_DRIFT = 0.25  # The share of its distance by which a followed target moves before the follower replans.
_RESTLESS = 4  # Reasons to replan, in quick succession...
_COMMIT_FOR = 0.4  # ...after which it keeps to each route for this many seconds.
_RETURN_AFTER = 0.3  # Seconds of calm before an agent that made way goes back.
_MOST_OUSTINGS = 8
_RETURN_FROM = 0.15  # Tiles.


@subkernel
def _resize(track: Track, agent: Record, size: int) -> None:
    speed = agent.world_speed / track.tile
    agent.speed = speed if speed > _STANDSTILL else 0.0
    agent.radius = agent.clearance = max(agent.world_radius / track.tile, _LEAST_CLEARANCE)
    if size > 1:  # A thin agent with a wide profile must not be smoothed through gaps that it may not take.
        agent.clearance = max(agent.clearance, size / 2 - 0.45)
    agent.resized, agent.disturbed = False, True


@subkernel
def _take_move(track: Track, agent: Record, from_x: float, from_y: float) -> None:
    """The game has moved the agent."""
    plane, distance = track.ground.plane, span(agent.x - from_x, agent.y - from_y)
    changed_node = node_at(plane, agent.x, agent.y) != node_at(plane, from_x, from_y)
    agent.disturbed, agent.on_leg, agent.settled = True, False, agent.settled and not changed_node
    if track.moves_bodies:
        agent.look_in, agent.owns_goal = 0.0, False
    if distance > _NUDGE or (track.tile_by_tile and track.moves_bodies and changed_node):
        agent.displaced = True
        if agent.routed or agent.pending:
            drop_route(agent)
            agent.wants_route, agent.pending, agent.urgency = True, False, 0
    if changed_node and (agent.status == rows.NO_PATH or agent.status == rows.STOPPED_SHORT):
        agent.wants_route = True
    if agent.status == rows.ARRIVED and agent.order != rows.FOLLOW and distance > _NUDGE:
        agent.status, agent.wants_route = rows.IDLE, False
        drop_route(agent)


@subkernel
def _take_position(track: Track, agent: Record) -> None:
    plane, from_x, from_y = track.ground.plane, agent.x, agent.y
    agent.room = 0.0
    if agent.placed:
        x, y = ground_at(plane, agent.world_x, agent.world_y)
        agent.x, agent.y = off_edge(track.ground, x, y)
    if (agent.world_push_x or agent.world_push_y) and not in_wall(track.ground, agent.x, agent.y):
        by_u, by_v = lattice_offset(plane, agent.world_push_x, agent.world_push_y)
        by_x, by_y = ground_of(plane, by_u, by_v)
        slide(track.ground, agent, by_x, by_y)
        agent.world_x, agent.world_y = world_of(plane, agent.x, agent.y)
    agent.placed, agent.world_push_x, agent.world_push_y = False, 0.0, 0.0
    _take_move(track, agent, from_x, from_y)


@subkernel
def _is_on_map(track: Track, agent: Record) -> bool:
    plane = track.ground.plane
    node = node_at(plane, agent.x, agent.y)
    return 0 < node % plane.stride < plane.stride - 1 and 0 < node // plane.stride < plane.rows - 1


@subkernel
def _is_wedged(track: Track, agent: Record) -> bool:
    """Whether a wide disc stands in a gap that is too narrow for it."""
    return agent.clearance > 0.5 and not clear_of_walls(track.ground, agent.x, agent.y, agent.clearance)[2]


@subkernel
def _look_for_escape(track: Track, cost: Floats, agent: Record) -> None:
    escape, ground = OFF_MAP, track.ground
    is_walled_in = agent.escape != 0 or in_wall(ground, agent.x, agent.y)
    if _is_on_map(track, agent) and (is_walled_in or _is_wedged(track, agent)):
        escape = nearest_open_node(ground, cost, agent.x - track.inset_x, agent.y - track.inset_y)
        x, y = stand_at(track, escape)
        if not is_walled_in and not is_clear(ground, agent.x, agent.y, x, y, 0.0, ANY_COST):
            escape = OFF_MAP
    if escape != agent.escape and (agent.routed or agent.pending):
        drop_route(agent)
        agent.wants_route, agent.pending, agent.urgency = True, False, 0
    agent.escape, agent.awake = escape, True
    agent.calm = agent.room = agent.think_in = 0.0


@subkernel
def _start_node(track: Track, cost: Floats, agent: Record) -> int:
    if agent.escape:
        return int(agent.escape)
    if track.tile_by_tile and agent.routed and agent.walking:
        return int(track.steps[agent.aim].node)
    node = node_at(track.ground.plane, agent.x - track.inset_x, agent.y - track.inset_y)
    if cost[node] == math.inf and not in_wall(track.ground, agent.x, agent.y):
        # A wide disc can stand where its square footprint cannot.
        near = nearest_open_node(track.ground, cost, agent.x - track.inset_x, agent.y - track.inset_y)
        x, y = stand_at(track, near)
        close_by = span(x - agent.x, y - agent.y) <= 2 * agent.clearance + 1
        if close_by and is_clear(track.ground, agent.x, agent.y, x, y, 0.0, ANY_COST):
            return near
    return node


@subkernel
def _locate_goal(track: Track, agent: Record) -> None:
    plane = track.ground.plane
    agent.goal_x, agent.goal_y = ground_at(plane, agent.world_goal_x, agent.world_goal_y)
    agent.goal_node = node_at_world(
        plane, agent.world_goal_x, agent.world_goal_y, 0.5 if track.inset_y else 0.0
    )


@subkernel
def _question(agent: Record) -> int:
    has_one_goal = agent.order in (rows.PATROL, rows.FOLLOW) or (
        agent.order == rows.GO_TO and agent.reach == 0
    )
    return int(agent.goal_node * 2 + agent.closest) if has_one_goal else -1


@subkernel
def _is_restless(agent: Record, clock: float) -> bool:
    """Count a reason to replan, and say whether they now come too fast to act on each.

    Routes to neighbouring goals, or through a flapping door, can part at once. An agent that took each in
    turn would dither on the spot.
    """
    is_soon = clock - agent.prompted_at < _COMMIT_FOR / 4
    agent.restless, agent.prompted_at = min(agent.restless + 1, _RESTLESS) if is_soon else 0, clock
    return bool(agent.restless == _RESTLESS and agent.routed)


@subkernel
def _is_chasing(agent: Record, clock: float) -> bool:
    """Whether the game keeps nudging a far goal."""
    drift = span(agent.goal_x - agent.end_x, agent.goal_y - agent.end_y)
    return _is_restless(agent, clock) and agent.order == rows.GO_TO and drift < _DRIFT * agent.remaining


@subkernel
def _try_opening(agent: Record, clock: float) -> None:
    agent.tempted = False
    if _is_restless(agent, clock):
        agent.deferred = True
    elif not agent.wants_route:
        agent.wants_route, agent.urgency = True, rows.NOT_URGENT


@subkernel
def _begin_order(track: Track, agent: Record, slot: int, clock: float) -> None:
    agent.reordered = agent.final = agent.told_arrival = agent.told_failure = False
    agent.owns_goal = agent.settled = agent.settles = False
    agent.circling, agent.oustings = 0.0, 0
    agent.reach, agent.urgency, agent.awake = agent.world_reach / track.tile, 0, True
    # The oldest order has right of way, so nobody waits for ever. The golden ratio scatters the ties.
    agent.rank = -clock + 0.01 * (slot * 0.6180339887 - int(slot * 0.6180339887))
    agent.wants_route = agent.order != rows.NO_ORDER
    _locate_goal(track, agent)
    if not agent.routed:
        agent.held, agent.flow, agent.outcome, agent.length = 0.0, 1.0, rows.NO_OUTCOME, 0
    elif track.tile_by_tile:
        cut_route(track, agent, agent.aim)
    elif agent.order == rows.NO_ORDER:
        drop_route(agent)
    agent.walking = agent.routed
    agent.deferred = _is_chasing(agent, clock) and not track.tile_by_tile
    agent.wants_route &= not agent.deferred
    if agent.pending and agent.deferred:
        agent.outdated = True
    elif agent.pending and agent.wants_route:
        if agent.question == _question(agent) >= 0:
            agent.outdated = False
        elif agent.restarts < _PATIENCE:
            agent.pending, agent.restarts = False, agent.restarts + 1
        else:
            agent.outdated = True


@subkernel
def _pursue(track: Track, agents: Rows, agent: Record) -> None:
    """Pause while the target is in range and in sight, and replan when it has moved enough to matter."""
    if agent.leader != rows.NOBODY:
        agent.world_goal_x, agent.world_goal_y = agents[agent.leader].world_x, agents[agent.leader].world_y
    _locate_goal(track, agent)
    gap = span(agent.goal_x - agent.x, agent.goal_y - agent.y)
    drift = span(agent.goal_x - agent.asked_x, agent.goal_y - agent.asked_y)
    agent.settled &= drift <= _DRIFT * gap
    in_range = gap <= agent.reach
    if agent.settled or (
        in_range and is_clear(track.ground, agent.x, agent.y, agent.goal_x, agent.goal_y, 0.0, ANY_COST)
    ):
        agent.status, agent.wants_route, agent.held = rows.ARRIVED, False, 0.0
        if track.tile_by_tile and agent.routed:
            cut_route(track, agent, agent.aim)
        else:
            agent.walking = False
        return
    if agent.status == rows.ARRIVED:
        agent.status = rows.MOVING if agent.routed else rows.WAITING
    agent.walking = agent.routed
    agent.awake |= agent.routed
    if agent.status == rows.WAITING or drift > max(1.0, _DRIFT * (agent.remaining if agent.routed else gap)):
        agent.wants_route = True


@subkernel
def _should_return(agent: Record) -> bool:
    """Whether an agent that made way can now go back to the goal that it had reached."""
    if agent.routed or agent.calm < _RETURN_AFTER:
        return False
    return span(agent.spot_x - agent.x, agent.spot_y - agent.y) > _RETURN_FROM


@subkernel
def _go_back(agent: Record) -> None:
    """Two in one passage, in the wrong order for their goals, would oust each other for ever."""
    agent.oustings, agent.ousted = agent.oustings + 1 if agent.ousted else 0, False
    agent.owns_goal = agent.wants_route = agent.oustings < _MOST_OUSTINGS


@kernel
def locate(track: Track, cost: Floats, size: int, agents: Rows, slots: Ints, clock: float, asks: Ints) -> int:
    """Take in the game's writes. Lists in `asks` the slots whose request must change; returns how many.

    A listed agent is `pending` if it has a new request, and otherwise withdraws its old one.
    """
    count = 0
    for slot in slots:
        agent = agents[slot]
        was_pending = agent.pending
        if agent.resized:
            _resize(track, agent, size)
        if agent.placed or agent.world_push_x or agent.world_push_y:
            _take_position(track, agent)
        if agent.disturbed:
            _look_for_escape(track, cost, agent)
        if agent.tempted:
            _try_opening(agent, clock)
        if agent.reordered:
            _begin_order(track, agent, slot, clock)
        if agent.order == rows.FOLLOW:
            _pursue(track, agents, agent)
        elif agent.order == rows.NO_ORDER:
            agent.wants_route = agent.pending = False
        elif agent.owns_goal and not agent.pending and _should_return(agent):
            _go_back(agent)
        agent.wants_route |= agent.deferred and clock - agent.asked_at >= _COMMIT_FOR
        asks_now = agent.wants_route and not agent.pending
        if asks_now:
            agent.start, agent.question = _start_node(track, cost, agent), _question(agent)
            agent.asked_x, agent.asked_y = agent.goal_x, agent.goal_y
            agent.pending, agent.outdated, agent.deferred, agent.asked_at = True, False, False, clock
        agent.wants_route = False
        if asks_now or was_pending != agent.pending:
            asks[count] = slot
            count += 1
    return count


@kernel
def knock_back(track: Track, agents: Rows, slot: int) -> None:
    """Apply a push at once, so that the game can read where it ended."""
    _take_position(track, agents[slot])
