"""Stage: where each body is, after the game's moves and at the end of each step."""

from navdemo._checks import Point
from navdemo._kernel import Ints, Record, kernel, subkernel
from navdemo.crowd import tuning
from navdemo.crowd.arrays import Agent, Agents
from navdemo.crowd.edits import is_raised_near
from navdemo.crowd.latch import clearance_of
from navdemo.crowd.profile_data import ProfileData, cell_under, to_ground, to_world
from navdemo.crowd.transit import is_on_link
from navdemo.crowd.vectors import Vector, dot, pair, span, unit
from navdemo.crowd.vehicle import turned
from navdemo.crowd.walls import crosses_edge, in_wall, may_cross_edge, off_edge, slide
from navdemo.crowd.zones import share_before_second_change, zones_passed
from navdemo.grid.plane import ground_of, lattice_offset


@subkernel
def _ground_offset(profile: ProfileData, x: float, y: float) -> Vector:
    return complex(*ground_of(profile.ground.plane, *lattice_offset(profile.ground.plane, x, y)))


@kernel
def place(agents: Agents, slots: Ints) -> None:
    profile, ground = agents.profile, agents.profile.ground
    for slot in slots:
        body = agents.body[slot]
        body.teleported = body.changed_cell = False
        if agents.params[slot].is_placed:
            point = off_edge(ground, to_ground(profile, agents.given[slot].position))
            body.changed_cell = cell_under(ground, point) != cell_under(ground, body.position)
            left_its_line = profile.tile_by_tile and profile.moves_bodies and body.changed_cell
            body.teleported = left_its_line or span(point - body.position) > tuning.TELEPORT
            if len(profile.zones) and not (profile.moves_bodies or body.teleported):
                body.zones_passed = zones_passed(profile, body.position, point)
            body.position = body.placed_at = point
            body.heading = body.heading if body.heading else unit(_ground_offset(profile, profile.tile, 0.0))


@kernel
def pushed(profile: ProfileData, position: Point, by: Point, radius: float) -> Point:
    """Where a push would leave a disc, all in world units."""
    start = off_edge(profile.ground, to_ground(profile, complex(*position)))
    if in_wall(profile.ground, start):
        return position
    offset, clearance = _ground_offset(profile, *by), clearance_of(profile, radius)
    return pair(to_world(profile, slide(profile.ground, start, offset, clearance)))


@subkernel
def slid(agent: Agent, point: Vector, by: Vector) -> Vector:
    """`slide`, without reading the map where the local boundary shows that no wall is near."""
    profile, boundary = agent.profile, agent.boundary
    is_inside = span(point - boundary.centre) + span(by) < boundary.room
    is_inside &= not may_cross_edge(profile.ground, point, point + by)  # From above, a ledge is no boundary.
    if is_inside and not is_raised_near(profile.raises, profile.ground.plane, point, boundary.version):
        return point + by
    return slide(profile.ground, point, by, agent.params.clearance)


@subkernel
def _falls_unbidden(agent: Agent, point: Vector) -> bool:
    """Whether being jostled to a point takes it over a ledge that is not on its way."""
    ground, start, move = agent.profile.ground, agent.predicted.position, agent.move
    if not (may_cross_edge(ground, start, point) and crosses_edge(ground, point, start)):
        return False
    return not (move.walking and crosses_edge(ground, move.steer_target, start))


@subkernel
def _turn(agent: Agent, towards: Vector, dt: float) -> None:
    agent.body.heading = turned(unit(agent.body.heading), towards, agent.params.turn_rate * dt)


@subkernel
def _turn_with_swerve(body: Record, speed: float, dt: float) -> None:
    """Smoothly, and only as fast as it walks: a shuffle is no reason to spin."""
    rate = min(dt * (1 / tuning.TURN_TIME), 1.0) * min(span(body.velocity), speed) / (speed * speed)
    heading = body.heading + body.velocity * rate
    body.heading = unit(heading) if heading else body.heading


@subkernel
def cruise(agent: Agent, dt: float) -> None:
    """All that `integrate` and `commit` come to for one that `is_cruising`."""
    body, velocity = agent.body, agent.course.velocity
    body.position += velocity * dt
    body.step, body.velocity = velocity * dt, velocity
    if agent.profile.avoidance:
        _turn_with_swerve(body, agent.move.speed, dt)
    else:
        body.heading = velocity * (1 / agent.move.speed)


@subkernel
def commit_on_tiles(agent: Agent, dt: float) -> None:
    body, tile = agent.body, agent.tile
    body.position, body.step = tile.position, tile.position - body.position
    body.velocity = tile.heading * (tile.walked / dt)
    if is_on_link(agent):
        _turn(agent, unit(tile.position - agent.transit.start), dt)
    elif tile.walked or agent.move.gaze:
        _turn(agent, tile.heading if tile.walked else agent.move.gaze, dt)


@subkernel
def commit(agent: Agent, dt: float) -> None:
    """End the step. Under the game's physics it is only a forecast, which becomes the velocity to apply."""
    body, predicted, speed, point = agent.body, agent.predicted, agent.move.speed, agent.predicted.position
    has_disc = agent.profile.avoidance and agent.disc.radius > 0 and not predicted.squeezing
    body.deflected = has_disc and agent.disc.position != point
    if body.deflected and not _falls_unbidden(agent, agent.disc.position):
        point = agent.disc.position
    body.step, body.velocity = point - predicted.start, predicted.velocity
    if is_on_link(agent):
        _turn(agent, unit(point - agent.transit.start), dt)
    elif predicted.heading:  # A wall takes the speed that it stops. In a press that would stall every queue.
        body.heading = predicted.heading
        made_good = max(dot(body.step, body.heading) / dt, 0.0)
        is_stopped = made_good < 0.99 * span(body.velocity) and not agent.neighbours.contacts
        body.velocity = body.heading * made_good if is_stopped else body.velocity
    elif predicted.swerves:
        _turn_with_swerve(body, speed, dt)
    elif body.velocity:
        body.heading = body.velocity * (1 / speed)
    elif agent.move.gaze and not agent.move.walking:
        _turn(agent, agent.move.gaze, dt)
    if len(agent.profile.zones) and (body.deflected or predicted.heading) and not predicted.jumped:
        share = share_before_second_change(agent, predicted.start, body.step)
        point = slid(agent, predicted.start, body.step * share) if share < 1 else point
    if agent.profile.moves_bodies or predicted.jumped:
        body.position = point
    else:
        body.velocity = body.step * (1 / dt)
