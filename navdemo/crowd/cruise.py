"""Most steps only repeat the last. An agent then cruises: it skips the stages. Nothing here writes."""

from navdemo._kernel import subkernel
from navdemo.crowd import tuning
from navdemo.crowd.arrays import Agent
from navdemo.crowd.edits import is_raised_near
from navdemo.crowd.transit import is_on_link
from navdemo.crowd.validate import is_unchecked
from navdemo.crowd.vectors import Vector, span, unit
from navdemo.crowd.walls import may_cross_edge


@subkernel
def _only_walks(agent: Agent) -> bool:
    profile, move = agent.profile, agent.move
    is_plain = profile.moves_bodies and not (len(profile.zones) or len(profile.speeds.factors))
    is_special = move.disturbed | move.is_vehicle | move.looks_far | move.squeezing | (move.escape != 0)
    is_held_up = (move.stuck_time >= tuning.PATIENCE) | (move.headway < 0) | (move.speed == 0)
    is_closing = move.aim == agent.corners.last and agent.target.moving
    return bool(is_plain and move.walking and not (is_special | is_held_up | is_closing | is_on_link(agent)))


@subkernel
def course_of(agent: Agent) -> tuple[Vector, float]:
    """Its velocity from here on, and the seconds until a wall or a corner may need its attention."""
    if not _only_walks(agent):
        return 0j, 0.0
    move, boundary, here = agent.move, agent.boundary, agent.body.position
    velocity, distance = unit(move.steer_target - here) * move.speed, span(move.steer_target - here)
    if not agent.profile.avoidance:
        return velocity, (distance - 1e-6) / move.speed if move.on_segment else 0.0
    velocity = complex(agent.chosen.velocity) if agent.chosen.swerves else velocity
    room = min(boundary.room - span(here - boundary.centre), distance - agent.params.radius)
    return velocity, 0.0 if agent.chosen.swerves and move.on_segment else max(room, 0.0) / move.speed


@subkernel
def is_cruising(agent: Agent, dt: float) -> bool:
    profile, course, raises = agent.profile, agent.course, agent.profile.raises
    is_on_course = (course.time_left > dt) & (not (profile.avoidance and agent.neighbours.fresh))
    if not (raises.latest or len(profile.ground.edges)) or not is_on_course:
        return bool(is_on_course)
    here, step = agent.body.position, course.velocity * dt
    if not profile.avoidance:
        return not is_unchecked(agent, here, span(step))
    is_edited = is_raised_near(raises, profile.ground.plane, here, agent.boundary.version)
    return not (is_edited or may_cross_edge(profile.ground, here, here + step))
