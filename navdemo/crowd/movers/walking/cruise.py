"""Most steps only repeat the last. An agent then cruises: it skips the stages."""

from navdemo._kernel import subkernel
from navdemo.crowd.following.links import is_on_link
from navdemo.crowd.following.records import Footing
from navdemo.crowd.movers.walking import tuning
from navdemo.crowd.movers.walking.records import Walking


@subkernel
def only_walks(agent: Walking) -> bool:
    profile = agent.profile
    intent = agent.intent
    is_plain = profile.moves_bodies and not (len(profile.zones) or len(profile.speeds.factors))
    is_special = (
        intent.disturbed
        | agent.traits.is_vehicle
        | intent.looks_far
        | intent.squeezing
        | (intent.footing == Footing.ESCAPING)
    )
    is_held_up = (intent.stuck_time >= tuning.PATIENCE) | (intent.headway < 0) | (intent.speed == 0)
    is_closing = intent.corner == agent.corridor.last and agent.destination.moving
    return bool(
        is_plain and intent.walking and not (is_special | is_held_up | is_closing | is_on_link(agent))
    )


@subkernel
def cruise(agent: Walking, dt: float) -> None:
    """All that `integrate` and `commit` come to, apart from turning, for one that keeps to its course."""
    body = agent.body
    course = agent.course
    body.position += course.velocity * dt
    body.step = course.velocity * dt
    body.velocity = course.velocity
    course.time_left -= dt
