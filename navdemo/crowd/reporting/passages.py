"""Stage: whose zones or links have changed since the game was last told."""

from typing import Annotated, Any

import numpy as np

from navdemo._archive import Archive
from navdemo._kernel import Ints, Record, Records, Table, kernel
from navdemo.crowd.agents.population import Population
from navdemo.crowd.agents.profile_data import zones_at
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.following.links import link_of
from navdemo.crowd.following.records import Walker


class Passage(Record):
    """How things were with such an agent."""

    slot: Annotated[int, "i4"]
    zones: Annotated[int, "i4"]
    between: Annotated[int, "i4"]  # Any zones that it has passed right through, or else the same.
    link: Annotated[int, "i4"]
    crossings: Annotated[int, "i8"]


_NO_PASSAGES = np.empty(0, Passage.dtype)


class Passages:
    """It holds each agent's announced set of zones, so that the set's number keeps its meaning."""

    def __init__(self, population: Population) -> None:
        self._population = population
        self._zones_version = 0  # At which everyone's zones were last reported.
        self._past_zones: list[Ints] = []  # Those left or passed, which it holds until the next frame.
        self.entered: dict[int, Any] = {}  # By id: the links and zones that agents may have yet to leave.

    def changes(self) -> Records:
        population = self._population
        zones = population.zones
        if not (population.has_links or zones.version):
            return _NO_PASSAGES
        frame = population.frame if self._zones_version == zones.version else 0
        self._zones_version = zones.version
        changes = Passage.table(np.empty(len(population.slots), Passage.dtype))
        count = 0
        for group in population.active:
            count += _list_changes(population.rows(Walker, group), group.slots, frame, changes[count:])
        changes = changes[:count]
        if count:
            zones.hold(population.agents.announced["zones"][changes["slot"]])
            self._past_zones.append(changes["zones"].copy())
        return changes

    def hold_zones_passed(self, slots: Ints) -> None:
        """The game may switch a zone before the end of the frame reports those that its physics passed."""
        population = self._population
        if population.zones.version and not population.moves_bodies:
            body = population.agents.body
            was_carried = body["changed_cell"][slots] & ~body["teleported"][slots]
            passed = body["zones_passed"][slots[was_carried]]
            population.zones.hold(passed)
            self._past_zones.append(passed)

    def release_past_zones(self) -> None:
        while self._past_zones:
            self._population.zones.release(self._past_zones.pop())

    def dismiss(self, slots: Ints) -> None:
        if self._population.zones.version:
            self._past_zones.append(self._population.agents.announced["zones"][slots])
            self.release_past_zones()

    def serialize(self, archive: Archive) -> None:
        """Only whether it has seen the latest zones matters. The durable part has the rest."""
        version = self._population.zones.version
        self._zones_version = version if archive.flag(self._zones_version == version) else -1


@kernel
def _list_changes(agents: Agents[Walker], slots: Ints, frame: int, changes: Table[Passage]) -> int:
    """Among those that moved in `frame`, or all for 0. Returns how many."""
    count = 0
    for slot in slots:
        agent = agents[slot]
        if frame and agent.intent.planned_in != frame and agent.intent.stepped_in != frame:
            continue
        announced = agent.announced
        body = agent.body
        link = link_of(agent.crossing)
        zones = 0 if link else zones_at(agent.profile, body.position)
        was_carried = body.changed_cell and not (agent.profile.moves_bodies or body.teleported)
        between = body.zones_passed if was_carried and body.zones_passed else announced.zones
        has_other_zones = zones != announced.zones or between != announced.zones
        if has_other_zones or link != announced.link or agent.crossing.count != announced.crossings:
            change = changes[count]
            count += 1
            change.slot = slot
            change.zones = announced.zones
            change.between = between
            change.link = announced.link
            change.crossings = announced.crossings
            announced.zones = zones
            announced.link = link
            announced.crossings = agent.crossing.count
    return count
