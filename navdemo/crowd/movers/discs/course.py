"""What a whole step leaves for those that follow: its aim, what others see, and how long to coast."""

from navdemo._kernel import Ints, kernel, subkernel, subroutine
from navdemo._kernel.lanes import clamp
from navdemo._kernel.vectors import norm, unit
from navdemo.crowd.agents.placing import is_put_elsewhere
from navdemo.crowd.agents.records import IMMOVABLE, Agents
from navdemo.crowd.following.corridor import makes_for_link, remaining_of
from navdemo.crowd.following.links import is_on_link
from navdemo.crowd.following.records import Conduct, Footing, Trip
from navdemo.crowd.movers.discs import tuning
from navdemo.crowd.movers.discs.boundary import room_of
from navdemo.crowd.movers.discs.gliding.dodge import wish_of
from navdemo.crowd.movers.discs.gliding.glide import tempo_of
from navdemo.crowd.movers.discs.records import FAR, NO_PRIORITY, Avoider
from navdemo.crowd.movers.walking.cruise import only_walks, set_course
from navdemo.crowd.movers.walking.records import Avoidance


@subkernel
def _is_current(agent: Avoider) -> bool:
    """If not, it has started or stopped since it last steered."""
    return agent.intent.walking == agent.steering.walking


@subkernel
def gives_way(agent: Avoider) -> bool:
    return _is_current(agent) and agent.steering.yield_time > 0


@subkernel
def _distance_to_stop(agent: Avoider) -> float:
    """To where it must be whoever else is there: its goal, its range, or the mouth of a link."""
    if makes_for_link(agent):
        return agent.intent.to_corner
    is_ranged = agent.destination.moving and not agent.intent.has_range
    return remaining_of(agent) - agent.destination.radius * is_ranged


@subroutine
def aim(agent: Avoider) -> None:
    intent = agent.intent
    steering = agent.steering
    glide = agent.glide
    ahead = intent.steer_target - agent.body.position
    walks_on = intent.walking and not gives_way(agent) and intent.speed > 0
    if walks_on:
        ahead *= steering.bearing + 1
        steering.direction = unit(ahead)
    elif gives_way(agent):
        ahead = steering.direction * FAR
    elif intent.speed > 0:  # One that the game moves shows the way that it was moved.
        steering.direction = 0j
    glide.target = agent.body.position + ahead
    glide.beyond = _distance_to_stop(agent) - norm(ahead) if walks_on else FAR
    glide.pace = intent.speed * (walks_on or gives_way(agent))
    glide.top_speed = max(agent.traits.speed, intent.speed)
    glide.stuck_time = intent.stuck_time
    glide.patience = clamp(1 - 2 * intent.progress, 0.0, 1.0) * tuning.PATIENCE * intent.walking
    glide.must_stop = walks_on and not (agent.destination.is_in_motion or agent.traits.is_vehicle)
    glide.is_chasing = agent.destination.is_in_motion
    glide.dodges = walks_on and not (agent.boundary.narrow or intent.conduct or steering.barred)
    is_in_crowd = agent.surroundings.jostled and agent.surroundings.walkers > 0 and not steering.orbit
    glide.crawls = walks_on and is_in_crowd and not agent.traits.is_vehicle


@subroutine
def show(agent: Avoider) -> None:
    """Only while no neighbour reads."""
    aim(agent)
    presence = agent.presence
    intent = agent.intent
    steering = agent.steering
    is_rolling = intent.walking or (agent.traits.is_vehicle and agent.body.velocity != 0)
    is_parked = agent.traits.mass == IMMOVABLE and not is_rolling
    is_fixed = intent.speed == 0 or intent.footing != Footing.CLEAR or is_parked
    presence.look_in *= presence.awake
    presence.position = agent.body.position
    presence.velocity = agent.body.velocity * (agent.destination.is_in_motion or not intent.halted)
    presence.velocity += agent.body.driven
    presence.direction = steering.direction
    presence.radius = agent.traits.radius
    presence.speed = intent.speed
    mass = agent.traits.mass * (1.0 if intent.walking else tuning.RESTING_MASS)
    presence.mass = IMMOVABLE if is_fixed or intent.conduct == Conduct.ON_RAILS else mass
    presence.party = agent.destination.party
    presence.walking = intent.walking and intent.speed > 0
    presence.gives_way = gives_way(agent)
    presence.narrow = agent.boundary.narrow
    presence.awake = intent.awake
    presence.calm = intent.calm > 0
    presence.is_absent = is_on_link(agent)
    presence.movable = intent.awake and not (is_fixed or presence.is_absent)
    presence.has_stopped = intent.state >= Trip.ARRIVED and not (intent.walking or presence.is_absent)
    presence.is_guided = intent.is_guided
    presence.is_vehicle = agent.traits.is_vehicle
    presence.is_driven = (intent.speed == 0 or intent.conduct != Conduct.FREE) and steering.direction != 0
    agent.signal.priority = steering.priority if _is_current(agent) else NO_PRIORITY
    agent.signal.barred = steering.barred * _is_current(agent)
    agent.signal.priority_left = steering.priority_left
    agent.signal.swing = steering.swing
    agent.signal.quarry = steering.quarry if gives_way(agent) else agent.destination.quarry


@subkernel
def avoidance_of(agent: Avoider, swerves: bool) -> Avoidance:
    return Avoidance(
        swerves=swerves,
        velocity=wish_of(agent)[0] if agent.traits.is_vehicle else 0j,
        direction=1.0 * agent.steering.direction,
        gives_way=gives_way(agent),
        landing=agent.steering.landing * 1.0 if agent.glide.is_attended else 0j,
        room=room_of(agent.boundary, False),
    )


@subkernel
def hold_of(agent: Avoider) -> float:
    """The seconds for which it keeps to what steering chose."""
    is_hemmed_in = agent.boundary.narrow and agent.neighbours.count > 0
    is_hindered = agent.glide.is_held_up or agent.intent.progress < tuning.HELD_UP
    is_busy = is_hindered or is_hemmed_in or gives_way(agent) or agent.steering.orbit != 0
    hold = tuning.SWINGING_HOLD if agent.steering.room else tuning.FREE_HOLD
    hold = tuning.PRESSED_HOLD if is_busy else hold
    return hold / tempo_of(agent.glide.top_speed)


@subkernel
def _time_to_coast(agent: Avoider) -> float:
    """Until a corner needs its attention, or at rest until it may fall asleep."""
    intent = agent.intent
    glide = agent.glide
    body = agent.body
    if intent.walking and not glide.is_gliding:
        return agent.course.time_left
    if glide.is_free and only_walks(agent):
        to_corner = norm(intent.steer_target - body.position) - agent.traits.radius
        return min(to_corner / glide.top_speed, intent.look_in)
    is_moving = intent.walking or body.step != 0 or body.velocity != 0 or gives_way(agent)
    is_turning = intent.gaze != 0 and intent.gaze != body.heading
    is_unsafe = intent.disturbed or intent.footing != Footing.CLEAR or is_on_link(agent)
    return 0.0 if is_moving or is_turning or is_unsafe else tuning.RESTING_HOLD


@subkernel
def set_hold(agent: Avoider) -> None:
    set_course(agent)
    agent.glide.planned = agent.course.velocity
    agent.glide.is_guarded = agent.presence.movable and not agent.intent.squeezing
    time = min(_time_to_coast(agent), hold_of(agent) - agent.steering.age)
    agent.course.time_left = 0.0 if agent.intent.has_changed else time


@kernel
def show_intents(agents: Agents[Avoider], slots: Ints) -> None:
    for slot in slots:
        agent = agents[slot]
        traits = agent.traits
        presence = agent.presence
        if agent.intent.speed == 0:
            agent.steering.direction = (
                0j if agent.body.teleported else unit(agent.body.position - presence.position)
            )
        is_moved = is_put_elsewhere(agent)
        if is_moved:  # Its walls may be others.
            agent.steering.age = tuning.FREE_HOLD
        presence.has_jumped |= is_moved or traits.has_new_traits or traits.is_resized
        intent = agent.intent
        is_led = intent.is_guided or agent.destination.moving
        is_as_before = abs(intent.speed - presence.speed) < 1e-6 * intent.speed and not is_led
        if (
            intent.has_changed
            or traits.is_placed
            or traits.is_vehicle
            or not (is_as_before and intent.walking)
        ):
            agent.course.time_left = 0.0
        show(agent)
