"""One agent's frame, which goes from phase to phase until its time is spent."""

import math

from navdemo._kernel import Floats, Ints, kernel, subkernel, subroutine
from navdemo._kernel.vectors import NOWHERE, norm
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.following.advance import advance
from navdemo.crowd.following.links import glide, is_on_link, leave_queue
from navdemo.crowd.following.records import Conduct, Follower, Motion, Trip
from navdemo.crowd.following.tuning import ON_POINT, STOPPED
from navdemo.crowd.movers.platform import tuning
from navdemo.crowd.movers.platform.flight import fly, leap_on, leave_wall, off_corner
from navdemo.crowd.movers.platform.footing import (
    come_to_rest,
    feet_on_new_map,
    find_node,
    is_airborne,
    is_flying,
    note_happening,
    settle,
    show_footing,
    take_game_place,
)
from navdemo.crowd.movers.platform.guided import finds_ladder, pace, ride_rails, steer, stick_of
from navdemo.crowd.movers.platform.hazards import leave_hazard, stands_in_hazard
from navdemo.crowd.movers.platform.hops import is_busy, jump
from navdemo.crowd.movers.platform.records import Company, Happening, Jumper, Phase, Stride
from navdemo.crowd.movers.platform.routes import hop
from navdemo.crowd.movers.platform.settling import make_room, vacancy_for
from navdemo.crowd.movers.platform.strides import AT_TAKEN_GOAL
from navdemo.grid.platforms.ballistics import launch_velocity
from navdemo.grid.platforms.contact import fits
from navdemo.grid.platforms.scene import HAIR, feet_of, has_fallen_out, middle_over, turned_over
from navdemo.grid.platforms.walking import AT_BRINK, AT_WALL, WALKED


@kernel
def locate(agents: Agents[Jumper], company: Company, slots: Ints, newcomers: Ints) -> int:
    """Take up the game's moves. It lists those who have just got gravity, and returns how many."""
    count = 0
    for slot in slots:
        agent = agents[slot]
        jumping = agent.jumping
        is_new = jumping.phase == Phase.NONE
        newcomers[count] = slot
        count += is_new
        if is_new or (agent.body.teleported and agent.traits.is_placed):
            velocity, aim = jumping.velocity, jumping.aim if jumping.velocity else NOWHERE  # From a save.
            come_to_rest(
                agent, jumping.feet, Phase.FALLING.value if is_new and velocity else Phase.STANDING.value
            )
            jumping.velocity, jumping.aim = (velocity, aim) if is_new else (0.0, NOWHERE)
            agent.surroundings.node = 0
        if agent.traits.is_regrouped:
            agent.surroundings.node = jumping.source = 0
        if is_new or agent.traits.is_placed or agent.traits.is_regrouped:
            if take_game_place(agent):
                note_happening(company, slot, Happening.LANDED.value)
            jumping.version = agents.profile.increases.version
            show_footing(agent)
        elif not (agent.surroundings.node or is_airborne(jumping)):  # What closed its stand may have gone.
            find_node(agent)
    return count


@kernel
def release(agents: Agents[Jumper], slots: Ints) -> None:
    """Of agents with no gravity, those that had it."""
    for slot in slots:
        agent = agents[slot]
        if agent.jumping.phase != Phase.NONE:
            come_to_rest(agent, 0j, Phase.NONE.value)
            agent.surroundings.node = 0


@subkernel
def _jump_if_told(agent: Jumper, company: Company, slot: int) -> None:
    jumping = agent.jumping
    physics = agent.profile.scene.physics
    is_told = jumping.jumped != agent.settings.jumped
    jumping.jumped = agent.settings.jumped
    if (
        is_told
        and physics.jump_height
        and not (is_airborne(jumping) or is_on_link(agent) or agent.traits.is_paused or is_busy(agent))
    ):
        jump(agent)
        note_happening(company, slot, Happening.JUMPED.value)


@subkernel
def _in_air(agent: Jumper, company: Company, slot: int, time: float) -> float:
    """Returns the time that is left."""
    jumping = agent.jumping
    scene = agent.profile.scene
    stick = stick_of(agent)
    if jumping.phase == Phase.BURIED:
        stride = leave_wall(agent, time)
        if stride.is_there:
            settle(agent, jumping.feet)
        return stride.time_left
    if jumping.is_lifted:
        jumping.velocity = 0.0
        return 0.0
    is_slow = jumping.velocity > tuning.CATCHING * launch_velocity(scene.physics, scene.physics.jump_height)
    if jumping.phase == Phase.LEAPING:
        stride = leap_on(agent, time, agent.profile.increases.version)
    elif stick.imag < 0 and is_slow and finds_ladder(agent, stick):
        come_to_rest(agent, jumping.feet, Phase.CLIMBING.value)
        stride = Stride(time, True)
    else:
        pace = min(agent.intent.speed / (agent.traits.speed + 1e-12), 1.0)
        stride = fly(agent, time, stick.real * pace, stick != 0)
    if stride.is_there:
        note_happening(company, slot, Happening.LANDED.value)
    if stride.is_there and jumping.is_astray:
        find_node(agent)
    return stride.time_left


@subroutine
def _move(agents: Agents[Jumper], company: Company, slot: int, time: float) -> tuple[int, float, int]:
    """Returns the last index that it reached or 0, the time that is left, and what stopped it."""
    agent = agents[slot]
    jumping = agent.jumping
    intent = agent.intent
    index = intent.waypoint + 0
    reached = 0
    outcome = WALKED
    for _ in range(tuning.MOST_PHASES):
        if is_on_link(agent):
            time = max(glide(agent, time * (intent.speed > 0)), 0.0)
        elif is_airborne(jumping):
            time = _in_air(agent, company, slot, time)
        elif not (intent.walking and intent.speed > 0) or reached == agent.corridor.last:
            break
        elif intent.conduct == Conduct.STEERED:
            time = steer(agents, company, slot, time)
        elif intent.conduct or intent.is_guided:
            is_pacing = intent.conduct == Conduct.PACING
            stride = (
                pace(agents, company, slot, time) if is_pacing else ride_rails(agents, company, slot, time)
            )
            time = stride.time_left * stride.is_there
            reached = agent.corridor.last * stride.is_there
        elif jumping.is_astray:
            break
        else:
            stride, outcome = hop(agents, company, slot, index, time)
            time = stride.time_left * (stride.is_there or is_airborne(jumping))
            reached = index if stride.is_there else reached
            index += stride.is_there
            if jumping.phase == Phase.LEAPING and agent.leap.velocity < 0:
                note_happening(company, slot, Happening.JUMPED.value)
        if time <= 0 and not (is_on_link(agent) and agent.crossing.duration == 0):
            break
    jumping.is_lifted = False
    if intent.state == Trip.ARRIVED and jumping.phase == Phase.STANDING and agent.body.velocity:
        make_room(agents, company, slot, time)
    elif agent.destination.is_in_motion or not agent.body.velocity:
        jumping.room_turns = 0
    if stands_in_hazard(agent):
        leave_hazard(agents, company, slot, time)
    if (intent.conduct or intent.is_guided) and not is_airborne(jumping):
        find_node(agent)
    return reached, time, outcome


@subkernel
def _is_against_leap(agent: Jumper) -> bool:
    """Whether its step was back to its take-off, or a correction in the air. To turn would be a flicker."""
    jumping = agent.jumping
    leap = agent.leap
    is_next = jumping.source == agent.surroundings.node and agent.intent.routed
    is_next = is_next and jumping.target == agent.profile.nodes[agent.intent.waypoint].node
    is_close = is_next and abs(leap.start.real - jumping.feet.real) < tuning.RUN_UP
    is_against = agent.body.step.real * (leap.end - leap.start).real <= 0
    return is_against and (is_close or jumping.phase == Phase.LEAPING)


@subkernel
def _show_step(agent: Jumper, dt: float, has_crossed: bool) -> None:
    """Under the game's physics it is only a forecast, which becomes the velocity to apply."""
    body = agent.body
    jumping = agent.jumping
    scene = agent.profile.scene
    step = 0j if has_crossed else middle_over(scene, jumping.feet) - body.position
    is_idle = not (is_airborne(jumping) or agent.intent.walking)
    step = (
        0j
        if norm(step) < 10 * HAIR
        or (is_idle and norm(step) < tuning.PHYSICS_SNAP and not agent.profile.moves_bodies)
        else step
    )
    if is_flying(jumping) and not agent.profile.moves_bodies:
        step = off_corner(scene, feet_of(scene, body.position), step)
    body.step = step
    body.velocity = step * (1 / dt)
    if has_crossed or (step and agent.profile.moves_bodies):
        body.position = middle_over(scene, jumping.feet)
    if agent.profile.moves_bodies and is_flying(jumping) and agent.traits.speed + agent.traits.is_paused > 0:
        body.velocity = turned_over(scene, complex(step.real / dt, jumping.velocity))
    if abs(step.real) > tuning.TURNING_SPEED * dt and (agent.intent.walking or is_airborne(jumping)):
        body.heading = body.heading if _is_against_leap(agent) else math.copysign(1.0, step.real) + 0j
    elif agent.intent.gaze and not agent.intent.walking:
        body.heading = agent.intent.gaze
    show_footing(agent)


@subkernel
def _leaps_on(agent: Jumper) -> bool:
    """On a map that has changed. It looks ahead as it flies, but a new wall may be on it already."""
    return agent.jumping.phase == Phase.LEAPING and fits(agent.profile.scene, agent.jumping.feet, False)


@subroutine
def _step(
    agents: Agents[Jumper], follower: Follower, company: Company, slot: int, frame: int, dt: float
) -> None:
    agent = agents[slot]
    profile = agents.profile
    jumping = agent.jumping
    intent = agent.intent
    is_new_map = jumping.version != profile.increases.version
    jumping.version = profile.increases.version
    if not (profile.moves_bodies or is_on_link(agent)):
        has_landed = take_game_place(agent)
    else:
        has_landed = is_new_map and not _leaps_on(agent) and settle(agent, feet_on_new_map(agent))
    if has_landed:
        note_happening(company, slot, Happening.LANDED.value)
    if agent.traits.speed == 0 and not agent.traits.is_paused:  # Only the game moves it.
        jumping.feet = feet_of(profile.scene, agent.body.position)
        reached, time_left, outcome = 0, 0.0, WALKED
        has_crossed = False
    else:
        leave_queue(agent)
        _jump_if_told(agent, company, slot)
        crossings = agent.crossing.count + is_on_link(agent)
        reached, time_left, outcome = _move(agents, company, slot, dt)
        has_crossed = agent.crossing.count + is_on_link(agent) != crossings
    _show_step(agent, dt, has_crossed)
    is_forecast = not profile.moves_bodies and norm(agent.body.step * 1.0) > ON_POINT and not intent.conduct
    reached = intent.waypoint - 1 if reached == agent.corridor.last and is_forecast else reached
    is_down = not is_airborne(jumping)
    is_out = has_fallen_out(profile.scene, jumping.feet) and agent.body.step != 0
    is_lost = is_out or (is_down and (jumping.is_astray or outcome in (AT_WALL, AT_BRINK)))
    jumping.is_astray &= not is_down
    is_flown = profile.moves_bodies and agent.traits.speed > 0  # Or the game may be holding it up.
    if intent.walking or intent.state != Trip.ARRIVED:
        jumping.queue_way = jumping.way * (outcome == AT_TAKEN_GOAL)
    jumping.has_looked_further &= intent.state != Trip.WALKING
    vacancy = vacancy_for(agents, company, slot) if intent.state == Trip.ARRIVED and is_down else 0j
    is_in_flight = is_flown and not (is_down or has_fallen_out(profile.scene, jumping.feet))
    # A ladder or a slope may lead a pacer away from its point.
    is_pacing = intent.conduct == Conduct.PACING and (
        norm(agent.body.position - intent.measured_at) > STOPPED * intent.speed * dt
    )
    motion = Motion(
        reached if reached >= intent.waypoint else 0,
        time_left,
        on_segment=True,
        may_stop=is_down and not agent.destination.vacancy,
        has_settled=outcome == AT_TAKEN_GOAL,
        has_escaped=False,
        rejoins=0,
        steps_away=0,
        is_lost=is_lost,
        made_good=1.0,
        headway=1.0,
        vacancy=vacancy,
        squeezing=False,
        is_manoeuvring=is_in_flight or is_pacing,
        is_evicted=False,
    )
    advance(follower, motion, frame, dt, 0.0)


@kernel
def step_all(
    agents: Agents[Jumper], followers: Agents[Follower], company: Company, slots: Ints, frame: int, dt: float
) -> None:
    for slot in slots:
        agent = agents[slot]
        jumping = agent.jumping
        is_still = jumping.phase == Phase.STANDING and not (
            agent.intent.walking or agent.body.velocity or jumping.queue_way or is_on_link(agent)
        )
        has_news = agent.intent.planned_in == frame or jumping.version != agents.profile.increases.version
        if jumping.phase != Phase.NONE and (has_news or not is_still):
            _step(agents, followers[slot], company, slot, frame, dt)


@kernel
def step_alone(
    agents: Agents[Jumper],
    followers: Agents[Follower],
    company: Company,
    slots: Ints,
    frame: int,
    times: Floats,
) -> None:
    for i in range(len(slots)):
        _step(agents, followers[slots[i]], company, slots[i], frame, times[i])
