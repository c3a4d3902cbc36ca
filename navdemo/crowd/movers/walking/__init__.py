"""What movers share that walk a corridor freely: its segments, its links, and the limits of vehicles."""

import math

from navdemo._kernel import Floats, Ints
from navdemo.crowd.agents.population import ProfileGroup
from navdemo.crowd.following.permits import give_permits
from navdemo.crowd.movers.mover import Mover
from navdemo.crowd.movers.walking import tuning
from navdemo.crowd.movers.workers import Workers


class WalkingMover(Mover):
    def move(self, workers: Workers, dt: float) -> None:
        population = self._population
        if population.has_links:
            give_permits(population)
        # Under the game's physics a step is only a forecast.
        if dt <= tuning.LONGEST_STEP or not (population.moves_bodies and self._needs_short_steps()):
            return self._step(workers, population.clock, dt)
        steps = min(math.ceil(dt / tuning.LONGEST_STEP), tuning.MOST_STEPS)
        for step in range(steps):
            self._step(workers, population.clock + dt * step / steps, dt / steps)

    def time_left_of(self, slots: Ints) -> Floats:
        coasted: Floats = self._population.agents.course["coasted"][slots]
        return super().time_left_of(slots) + coasted

    def use_time_left(self, slots: Ints, times: Floats) -> None:
        population = self._population
        population.drift = math.inf
        for group in population.top_groups:
            is_member = population.agents.traits["group"][slots] == group.index
            self._step_alone(group, slots[is_member], times[is_member])

    def _step_alone(self, group: ProfileGroup, slots: Ints, times: Floats) -> None:
        raise NotImplementedError

    def _needs_short_steps(self) -> bool:
        return True

    def _step(self, workers: Workers, clock: float, dt: float) -> None:
        raise NotImplementedError
