"""A deleted agent keeps its path. Few are ever read, so none is copied until its slot is needed again."""

import weakref

import numpy as np

from navdemo._kernel import Ints, records_of, rows_class
from navdemo.crowd.agents.fields import Bound
from navdemo.crowd.agents.population import raw
from navdemo.crowd.agents.profile_data import PathNode
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.reporting.snapshot import Traced
from navdemo.crowd.state import CrowdState

_MOST_MEMBERS = 256  # So that needing one slot again copies little.
# The fields of each array that are indices of nodes.
_INDICES = {
    name: [field for field, bounds in record.bounds.items() if bounds is Bound.INDEX]
    for name, record in records_of(Traced).items()
}


class Departure:
    """Agents of one profile that left together, in order of slot. It lives as long as any of them."""

    def __init__(self, agents: Agents[Traced], slots: Ints) -> None:
        self._agents = agents
        self.slots = slots
        self._is_copied = False

    def records_of(self, slot: int) -> tuple[Agents[Traced], int]:
        """The arrays that hold the member who had this slot, and its place in them."""
        return self._agents, int(self.slots.searchsorted(slot)) if self._is_copied else slot

    def copy_out(self) -> None:
        agents = self._agents
        profile = agents.profile
        slots = self.slots
        firsts = agents.path["first"][slots]
        counts = np.maximum(agents.path["last"][slots] + 1 - firsts, 0)
        blocks = [slice(1), *map(slice, firsts.tolist(), (firsts + counts).tolist())]
        pool = profile.nodes, profile.segment_nodes, profile.offsets
        nodes, segment_nodes, offsets = (
            np.concatenate([*map(raw(old).__getitem__, blocks)]).view(old.dtype) for old in pool
        )
        shift = counts.cumsum() - counts + 1 - firsts
        arrays = []
        for name, indices in _INDICES.items():
            old = getattr(agents, name)
            arrays.append(new := raw(old)[slots].view(old.dtype) if len(old) else old)
            for field in indices if len(old) else ():
                new[field] += shift * (new[field] != 0)
        self._agents = rows_class(Traced)(
            profile._replace(nodes=PathNode.table(nodes), segment_nodes=segment_nodes, offsets=offsets),
            *arrays,
        )
        self._is_copied = True


class Departures:
    """Those that still read the crowd's own arrays."""

    def __init__(self, state: CrowdState) -> None:
        self._state = state
        self._uncopied = weakref.WeakSet[Departure]()

    def add(self, slots: Ints) -> dict[int, Departure]:
        """Returns the departure of each slot."""
        state = self._state
        slots = np.sort(slots)
        by_slot = dict[int, Departure]()
        indices = state.agents.traits["group"][slots]
        for index in np.flatnonzero(np.bincount(indices)).tolist():
            agents = state.rows(Traced, state.group_at(index))
            members = slots[indices == index]
            for first in range(0, len(members), _MOST_MEMBERS):
                self._uncopied.add(departure := Departure(agents, members[first : first + _MOST_MEMBERS]))
                by_slot |= dict.fromkeys(departure.slots.tolist(), departure)
        return by_slot

    def copy_out(self, last_slot: float) -> None:
        """Let go of the slots up to this one."""
        for departure in [each for each in self._uncopied or () if each.slots[0] <= last_slot]:
            departure.copy_out()
            self._uncopied.remove(departure)
