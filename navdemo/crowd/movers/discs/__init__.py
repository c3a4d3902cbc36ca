"""Agents are discs, which dodge and cushion each other, and glide.

A step is three stages: those who are due `look` round, all `predict` their steps, and all `conclude` them. In
each an agent writes only its own records, and reads of others only what that stage does not write. So the
slots may be taken in any order, or split between threads.
"""

import collections
import math
from typing import Any

from navdemo._archive import Archive
from navdemo._kernel import Floats, Ints
from navdemo.crowd.agents.population import Population, ProfileGroup, is_due
from navdemo.crowd.agents.profile_data import Gait
from navdemo.crowd.agents.tuning import LEAST_RADIUS
from navdemo.crowd.following.records import Follower
from navdemo.crowd.movers.discs import conclude, course, look, predict, proximity, tuning, vacancies
from navdemo.crowd.movers.discs.records import Avoider
from navdemo.crowd.movers.discs.steering import landing
from navdemo.crowd.movers.walking import WalkingMover
from navdemo.crowd.movers.workers import Workers


class DiscMover(WalkingMover):
    avoidance = True
    name = "discs"
    view = Avoider
    takes_detours = True

    def __init__(self, population: Population) -> None:
        super().__init__(population)
        self._traffic = proximity.Traffic.zeros(0)
        self._sorting = proximity.Sorting.of(0)
        self._filled = self._grid()  # By the last step.
        self._scratch = collections.defaultdict[int, Any](predict.new_scratch)  # By thread.
        self._chart = vacancies.new_scratch()
        self._vacancy_turn = 0
        self._unasked = 0  # How many agents have not looked for a vacancy since anyone moved or left.

    @staticmethod
    def gait_on(diagonal_rule: int) -> Gait:
        return Gait(is_solid=True)

    def take_up(self, group: ProfileGroup, slots: Ints) -> None:
        course.show_intents(self._population.rows(Avoider, group), slots)

    def dismiss(self, slots: Ints) -> None:
        presence = self._population.agents.presence  # Their neighbours still list them.
        presence["is_absent"][slots] = True
        presence["walking"][slots] = False
        self._unasked = len(self._population.top_slots)

    def serialize(self, archive: Archive) -> None:
        self._vacancy_turn = archive.integer(self._vacancy_turn)
        self._unasked = archive.integer(self._unasked)
        traffic = self._grid().traffic
        archive.sparse(
            traffic, (traffic["layers"] != 0) | (traffic["cluster"] != 0), proximity.Traffic.bounds
        )
        if archive.is_loading:
            agents = self._population.agents
            is_live = self._population.are_live()
            is_taken_in = is_live.copy()
            is_taken_in[[*self._population.written, *self._population.side_slots]] = False
            radii = agents.presence["radius"][is_taken_in]
            archive.require((radii > LEAST_RADIUS / 2).all(), "an agent of no size")
            neighbours = agents.neighbours[is_live]
            archive.require(
                (neighbours["contacts"] <= neighbours["count"]).all(), "a contact that is no neighbour"
            )
            is_astray = is_live & agents.presence["walking"] & ~agents.intent["routed"]
            archive.require(not is_astray.any(), "an agent that walks with no route")

    def _step(self, workers: Workers, clock: float, dt: float) -> None:
        population = self._population
        presences = population.agents.presence
        slots = population.top_slots
        if not len(slots):
            return
        seeks_vacancies = is_due(tuning.VACANCY_EVERY, clock, dt)
        if proximity.is_anyone_awake(presences, slots):
            self._unasked = len(slots)
        elif not (seeks_vacancies and self._unasked):
            return
        groups = population.top_groups
        everyone = population.rows(Avoider, groups[0])
        grid = self._filled if self._filled.bins is population.bins else self._grid()
        if is_due(tuning.COUNT_EVERY, clock, dt):
            proximity.count_traffic(grid, everyone, slots)
        grid, due = proximity.filled(grid, self._sorting, presences, slots, dt)
        self._filled = grid
        population.bins = grid.bins
        population.drift = 0.0 if grid.is_plain else math.inf
        if population.unbinned:
            population.unbinned &= population.written
        if seeks_vacancies:
            self._find_vacancies()
        if len(due):
            workers.run(look.look, due, (everyone, grid, clock, dt))
        if population.has_links and population.layers.has_shared_exits():
            self._choose_landers(dt)
        for group in groups:
            arguments = population.rows(Avoider, group), grid, dt
            workers.run(predict.predict, group.slots, arguments, self._scratch)
        for group in groups:
            views = population.rows(Avoider, group), population.rows(Follower, group), population.frame, dt
            longest = workers.run(conclude.conclude, group.slots, views, self._scratch)
            if longest > population.drift:
                population.drift = longest

    def _step_alone(self, group: ProfileGroup, slots: Ints, times: Floats) -> None:
        population = self._population
        views = population.rows(Avoider, group), population.rows(Follower, group)
        conclude.step_alone(slots, times, *views, self._filled, population.frame)

    def _choose_landers(self, dt: float) -> None:
        population = self._population
        landers = population.lists[0]
        count = 0
        for group in population.top_groups:
            agents = population.rows(Avoider, group)
            count += landing.list_landers(agents, group.slots, dt, landers[count:])
        if count > 1:
            landing.choose_landers(agents, landers[:count], population.frame)

    def _find_vacancies(self) -> None:
        population = self._population
        unfinished = []
        for group in population.top_groups:
            agents = population.rows(Avoider, group)
            count = vacancies.find_vacancies(
                population.bins, agents, group.slots, self._vacancy_turn, self._chart
            )
            if count < len(group.slots):
                unfinished.append(count)
        dealt_with = min(unfinished, default=self._unasked)
        self._vacancy_turn = (self._vacancy_turn + dealt_with) % 2**30 if unfinished else 0
        self._unasked = max(self._unasked - dealt_with, 0)

    def _grid(self) -> proximity.ProximityGrid:
        """With room for the population as it is now."""
        population = self._population
        if len(self._sorting.homes) != population.capacity:
            self._sorting = proximity.Sorting.of(population.capacity)
            self._traffic = proximity.Traffic.zeros(population.bins.mask + 1)
        return proximity.ProximityGrid(population.bins, self._traffic)
