"""Side view: agents with gravity, who run, jump, fall and climb. It works beside the crowd's own mover."""

import math

import numpy as np

from navdemo._kernel import Floats, Ints, Table, kernel
from navdemo._kernel.vectors import NOWHERE
from navdemo.crowd.agents.population import Population, ProfileGroup
from navdemo.crowd.agents.records import Traits
from navdemo.crowd.following.records import Follower
from navdemo.crowd.movers.mover import Mover
from navdemo.crowd.movers.platform import step
from navdemo.crowd.movers.platform.records import Company, Jumper, Phase
from navdemo.crowd.movers.workers import Workers

_HAPPENINGS_EACH = 8  # In one frame.


class PlatformMover(Mover):
    """Each agent sees where those before it have got to, so it has no use for threads."""

    view = Jumper

    def __init__(self, population: Population, other: Mover) -> None:
        super().__init__(population)
        population.allocate(Jumper, without="detour")
        self._other = other
        self._company = self._new_company()

    def locate(self, group: ProfileGroup, slots: Ints) -> None:
        """Before planning, for those of any group that it visits."""
        agents = self._population.rows(Jumper, group)
        newcomers = self._population.lists[0]
        if not group.has_gravity:
            step.release(agents, slots)
        elif not group.table.has_footing:
            agents.jumping["phase"][slots] = Phase.NONE  # They hang where they are until it has.
            self._other.dismiss(slots)
        elif count := step.locate(agents, self._with_room(), slots, newcomers):
            self._other.dismiss(newcomers[:count])

    def move(self, workers: Workers, dt: float) -> None:
        population = self._population
        population.drift = math.inf
        company = self._lined_up()
        for group in population.side_groups:
            if group.table.has_footing:
                views = population.rows(Jumper, group), population.rows(Follower, group)
                step.step_all(*views, company, group.slots, population.frame, dt)
            if not group.table.is_built:  # It counts no edits yet, so any frame may bring one.
                population.agents.jumping["version"][group.slots] = -1

    def use_time_left(self, slots: Ints, times: Floats) -> None:
        population = self._population
        population.drift = math.inf
        company = self._lined_up()
        for group in population.side_groups:
            is_member = population.agents.traits["group"][slots] == group.index
            views = population.rows(Jumper, group), population.rows(Follower, group)
            step.step_alone(*views, company, slots[is_member], population.frame, times[is_member])

    def take_happenings(self) -> list[list[int]]:
        """The slot and the `Happening` of each since the last call, in order."""
        happenings = self._company.happenings
        count, happenings[0] = happenings.item(0), 0
        return happenings[1 : 2 * count + 1].reshape(-1, 2).tolist() if count else []

    def flights_of(self, slots: Ints) -> tuple[Floats, Floats]:
        """How fast each is falling, and the x on the ground at which it means to land, or NaN."""
        jumping = self._population.agents.jumping[slots]
        is_in_air = (jumping["phase"] == Phase.LEAPING) | (jumping["phase"] == Phase.FALLING)
        return jumping["velocity"] * is_in_air, np.where(is_in_air, jumping["aim"].real, math.nan)

    def put_in_air(self, slots: Ints, velocities: Floats, landings: Floats) -> None:
        """Newcomers from a save go on as `flights_of` said."""
        jumping = self._population.agents.jumping
        jumping["velocity"][slots] = velocities
        jumping["aim"][slots] = np.where(np.isnan(landings), NOWHERE, landings)

    def _new_company(self) -> Company:
        capacity = self._population.capacity
        happenings = np.zeros(2 * _HAPPENINGS_EACH * capacity + 1, np.int32)
        return Company(np.zeros(0, np.int32), np.zeros(capacity, np.int32), happenings, 0.0)

    def _with_room(self) -> Company:
        if len(self._company.ranks) != self._population.capacity:
            self._company = self._new_company()
        return self._company

    def _lined_up(self) -> Company:
        population = self._population
        company = self._with_room()
        if not self._other.avoidance:
            return company
        slots = population.side_slots
        line = slots[population.agents.jumping["feet"].real[slots].argsort(kind="stable")]
        widest = _rank(population.agents.traits, line, company.ranks)
        return Company(line, company.ranks, company.happenings, widest)


@kernel
def _rank(traits: Table[Traits], line: Ints, ranks: Ints) -> float:
    """Returns the largest radius."""
    widest = 0.0
    for rank in range(len(line)):
        ranks[line[rank]] = rank
        widest = max(widest, traits[line[rank]].radius)
    return widest
