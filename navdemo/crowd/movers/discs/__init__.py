"""Agents are discs, which avoid each other by ORCA and are parted when they overlap."""

import math

from navdemo._archive import Archive
from navdemo._kernel import Ints
from navdemo.crowd.agents.population import Population, ProfileGroup, raw
from navdemo.crowd.agents.tuning import LEAST_RADIUS
from navdemo.crowd.following.records import Follower
from navdemo.crowd.movers.discs import collide, proximity, step
from navdemo.crowd.movers.discs.records import Avoider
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
        self._scratch: dict[int, step.Scratch] = {}  # By thread.

    def take_up(self, group: ProfileGroup, slots: Ints) -> None:
        step.show_intents(self._population.rows(Avoider, group), slots)

    def dismiss(self, slots: Ints) -> None:
        disc = self._population.agents.disc
        raw(disc)[slots] = bytes(disc.itemsize)

    def serialize(self, archive: Archive) -> None:
        if archive.is_loading:
            agents = self._population.agents
            is_live = self._population.are_live()
            is_taken_in = is_live.copy()
            is_taken_in[list(self._population.written)] = False
            radii = agents.presence["radius"][is_taken_in]
            archive.require((radii > LEAST_RADIUS / 2).all(), "an agent of no size")
            neighbours = agents.neighbours[is_live]
            archive.require(
                (neighbours["contacts"] <= neighbours["count"]).all(), "a contact that is no neighbour"
            )
            is_astray = is_live & agents.presence["walking"] & ~agents.intent["routed"]
            archive.require(not is_astray.any(), "an agent that walks with no route")

    def _step(self, workers: Workers, dt: float) -> None:
        population = self._population
        groups = population.active()
        views = [population.rows(Avoider, group) for group in groups]
        are_bins_current = population.drift == 0 and not population.unbinned
        if are_bins_current and not proximity.is_anyone_awake(views[0], population.slots):
            return
        if len(self._traffic) <= population.bins.mask:
            self._traffic = proximity.Traffic.zeros(population.bins.mask + 1)
        grid, awake = proximity.filled(population.bins, self._traffic, views[0], population.slots)
        population.bins = grid.bins
        population.drift = math.inf if grid.has_wide else 0.0
        population.unbinned &= population.written
        if not awake:
            return
        for group, agents in zip(groups, views, strict=True):
            workers.run(step.predict, group.slots, agents, grid, dt, scratch=self._scratch_for)
        collide.resolve_collisions(views, population.slots, *population.lists)
        for group, agents in zip(groups, views, strict=True):
            arguments = agents, population.rows(Follower, group), population.frame, dt
            longest = workers.run(step.conclude, group.slots, *arguments, scratch=self._scratch_for)
            population.drift = max(population.drift, *longest)

    def _scratch_for(self, thread: int) -> step.Scratch:
        if thread not in self._scratch:
            self._scratch[thread] = step.new_scratch()
        return self._scratch[thread]
