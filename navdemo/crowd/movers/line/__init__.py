"""No avoidance: each agent walks the lines of its corridor as if it were alone."""

import math

from navdemo._kernel import Floats, Ints, kernel, subkernel, subroutine
from navdemo._kernel.vectors import norm
from navdemo.crowd.agents.population import ProfileGroup
from navdemo.crowd.agents.profile_data import Gait
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.following.advance import advance, coast
from navdemo.crowd.following.corridor import is_unchecked
from navdemo.crowd.following.records import Follower
from navdemo.crowd.movers.walking import WalkingMover
from navdemo.crowd.movers.walking.commit import commit, motion_of
from navdemo.crowd.movers.walking.cruise import cruise, set_course
from navdemo.crowd.movers.walking.records import Walking, alone
from navdemo.crowd.movers.walking.walk import integrate
from navdemo.crowd.movers.workers import Workers
from navdemo.grid.moves import NEVER


class LineMover(WalkingMover):
    avoidance = False
    name = "none"
    view = Walking

    @staticmethod
    def gait_on(diagonal_rule: int) -> Gait:
        """With no diagonals a game expects walks from centre to centre."""
        is_by_tiles = diagonal_rule == NEVER
        return Gait(tile_by_tile=is_by_tiles, must_finish_step=is_by_tiles)

    def take_up(self, group: ProfileGroup, slots: Ints) -> None:
        _drop_courses(self._population.rows(Walking, group), slots)

    def _needs_short_steps(self) -> bool:
        """At a steady speed, one step of any length is exact."""
        return self._population.has_vehicles or any(group.has_speeds for group in self._population.top_groups)

    def _step_alone(self, group: ProfileGroup, slots: Ints, times: Floats) -> None:
        population = self._population
        _step_alone(
            slots, times, population.rows(Walking, group), population.rows(Follower, group), population.frame
        )

    def _step(self, workers: Workers, clock: float, dt: float) -> None:
        population = self._population
        population.drift = math.inf
        for group in population.top_groups:
            arguments = (
                population.rows(Walking, group),
                population.rows(Follower, group),
                population.frame,
                dt,
            )
            workers.run(_step, group.slots, arguments)


@kernel
def _drop_courses(agents: Agents[Walking], slots: Ints) -> None:
    for slot in slots:
        agents[slot].course.time_left = 0.0


@subkernel
def _is_cruising(agent: Walking, dt: float) -> bool:
    if agent.course.time_left <= dt:
        return False
    return not is_unchecked(agent, agent.body.position, norm(agent.course.velocity * dt))


@subroutine
def _take_whole_step(agent: Walking, follower: Follower, frame: int, dt: float) -> None:
    integrate(agent, alone(), dt)
    commit(agent, alone(), agent.predicted.position, dt)
    advance(follower, motion_of(agent), frame, dt, 0.0)
    set_course(agent)


@kernel
def _step(slots: Ints, agents: Agents[Walking], followers: Agents[Follower], frame: int, dt: float) -> None:
    for slot in slots:
        agent = agents[slot]
        if _is_cruising(agent, dt):
            cruise(agent, dt)
            agent.body.heading = agent.course.velocity * (1 / agent.intent.speed)
            coast(followers[slot], frame)
        elif agent.intent.awake:
            _take_whole_step(agent, followers[slot], frame, dt)


@kernel
def _step_alone(
    slots: Ints, times: Floats, agents: Agents[Walking], followers: Agents[Follower], frame: int
) -> None:
    for i in range(len(slots)):
        _take_whole_step(agents[slots[i]], followers[slots[i]], frame, times[i])
