"""Most steps only repeat the last. An agent then cruises: it skips the stages."""

from navdemo._kernel import subkernel
from navdemo._kernel.vectors import norm, unit
from navdemo.crowd.following.links import is_on_link
from navdemo.crowd.following.records import Footing
from navdemo.crowd.movers.walking.records import Walking


@subkernel
def only_walks(agent: Walking) -> bool:
    profile = agent.profile
    intent = agent.intent
    is_plain = profile.moves_bodies and not (len(profile.zones) or len(profile.speeds.factors))
    is_special = (
        intent.disturbed | agent.traits.is_vehicle | intent.squeezing | (intent.footing == Footing.ESCAPING)
    )
    is_closing = intent.corner == agent.corridor.last and agent.destination.moving
    return bool(
        is_plain
        and intent.walking
        and not (is_special | (intent.speed == 0) | is_closing | is_on_link(agent))
    )


@subkernel
def set_course(agent: Walking) -> None:
    """On a clear line it holds until the next corner."""
    intent = agent.intent
    course = agent.course
    course.velocity = 0j
    course.time_left = 0.0
    if intent.on_segment and only_walks(agent):
        ahead = intent.steer_target - agent.body.position
        course.velocity = unit(ahead) * intent.speed
        course.time_left = (norm(ahead) - 1e-6) / intent.speed


@subkernel
def cruise(agent: Walking, dt: float) -> None:
    """All that `integrate` and `commit` come to, apart from turning, for one that keeps to its course."""
    body = agent.body
    course = agent.course
    body.position += course.velocity * dt
    body.step = course.velocity * dt
    body.velocity = course.velocity
    course.time_left -= dt
