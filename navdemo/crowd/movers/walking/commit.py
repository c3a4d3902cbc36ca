"""The end of a step."""

from navdemo._kernel import subkernel
from navdemo._kernel.vectors import Vector, dot, norm, unit
from navdemo.crowd.agents.profile_data import is_fitted
from navdemo.crowd.agents.records import UNLIMITED, Body
from navdemo.crowd.following.links import is_on_link
from navdemo.crowd.following.records import Conduct, Motion
from navdemo.crowd.following.zones import share_before_second_change
from navdemo.crowd.movers.turning import turn_body
from navdemo.crowd.movers.walking import tuning
from navdemo.crowd.movers.walking.physics import step_for_physics
from navdemo.crowd.movers.walking.records import Avoidance, Walking
from navdemo.crowd.movers.walking.walk import falls_unbidden, slid


@subkernel
def turn_with_swerve(body: Body, speed: float, dt: float) -> None:
    """Smoothly, and only as fast as it walks: a shuffle is no reason to spin."""
    rate = min(dt * (1 / tuning.TURN_TIME), 1.0) * min(norm(body.velocity), speed) / (speed * speed)
    heading = body.heading + body.velocity * rate
    body.heading = unit(heading) if heading else body.heading


@subkernel
def commit(agent: Walking, avoidance: Avoidance, shoved_to: Vector, dt: float) -> None:
    """Under the game's physics a step is only a forecast, which becomes the velocity to apply."""
    body = agent.body
    intent = agent.intent
    predicted = agent.predicted
    is_deflected = shoved_to != predicted.position
    point = (
        shoved_to
        if is_deflected and not falls_unbidden(agent, predicted.position, shoved_to)
        else predicted.position
    )
    predicted.on_segment &= agent.profile.moves_bodies and not is_deflected
    body.step = point - predicted.start
    body.velocity = predicted.velocity
    if is_on_link(agent):
        turn_body(agent, unit(point - agent.crossing.start), dt)
    elif predicted.heading:  # A wall takes the speed that it stops. In a press that would stall every queue.
        body.heading = predicted.heading
        speed = norm(body.velocity)
        made_good = max(dot(body.step, body.heading) / dt, 0.0)
        is_ramming = intent.conduct == Conduct.STEERED and agent.traits.turn_rate < UNLIMITED
        if made_good < tuning.UNCHECKED * speed and (
            is_ramming or not (is_deflected or agent.surroundings.contacts)
        ):
            # A share of its top speed: one of its present speed would compound with the frame rate.
            body.velocity = body.heading * min(speed, max(intent.speed, speed) * made_good / speed)
    elif intent.conduct and body.velocity and not (agent.traits.is_vehicle or agent.profile.tile_by_tile):
        body.heading = unit(body.velocity * 1.0)  # It faces the way that it means to go, whatever stops it.
        body.velocity = body.velocity if predicted.reached else body.step * (1 / dt)
    elif is_deflected and not agent.traits.is_vehicle:
        body.velocity = body.step * (1 / dt)
        turn_with_swerve(body, intent.speed, dt)
    elif body.velocity:
        body.heading = body.velocity * (1 / intent.speed)
        body.velocity *= 1 - predicted.time_left / dt * agent.destination.is_in_motion  # It is not halted.
    elif intent.gaze and not (intent.walking and intent.speed > 0):
        turn_body(agent, intent.gaze, dt)
    if len(agent.profile.zones) and (is_deflected or predicted.heading) and not predicted.jumped:
        share = share_before_second_change(agent, predicted.start, body.step)
        point = slid(agent, avoidance.room, predicted.start, body.step * share) if share < 1 else point
    if agent.profile.moves_bodies or predicted.jumped:
        body.position = point
    else:  # Physics would take a step out of a wall or a body for a speed.
        step = step_for_physics(agent, body.step * 1.0) if is_fitted(agent.profile) else body.step * 1.0
        body.velocity = unit(step) * min(norm(step) / dt, max(agent.traits.speed, intent.speed))


@subkernel
def motion_of(
    agent: Walking,
    made_good: float = 1.0,
    headway: float = 1.0,
    seeks_room: bool = False,
    has_settled: bool = False,
    is_evicted: bool = False,
    vacancy: Vector = 0j,
) -> Motion:
    """After `commit`. The defaults are for one that nobody hinders."""
    predicted = agent.predicted
    is_turning = predicted.heading != 0 and not agent.surroundings.contacts  # Or gathering speed.
    return Motion(
        predicted.reached,
        float(predicted.time_left),
        on_segment=predicted.on_segment or predicted.squeezing,
        may_stop=seeks_room,
        has_settled=has_settled,
        has_escaped=predicted.escaped,
        rejoins=0,
        steps_away=0,
        is_lost=False,
        made_good=made_good,
        headway=headway,
        vacancy=vacancy,
        squeezing=predicted.squeezing,
        is_manoeuvring=is_turning and agent.body.velocity == predicted.velocity,
        is_evicted=is_evicted,
    )
