"""A deleted agent keeps its path. Few are ever read, so none is copied until its slot is needed again."""

import weakref

import numpy as np

from navdemo._kernel import Ints
from navdemo.crowd.arrays import Agents
from navdemo.crowd.state import CrowdState, raw

_MOST_MEMBERS = 256  # So that needing one slot again copies little.
# The arrays that `snapshot.py` reads, each with its fields that are indices of nodes.
_KEPT = dict.fromkeys(["target", "params", "detour"], "")
_KEPT |= {"path": "first last", "corners": "smoothed last", "move": "via aim"}


class Departure:
    """Agents of one profile that left together, in order of slot. It lives as long as any of them."""

    def __init__(self, agents: Agents, slots: Ints) -> None:
        self._agents, self.slots, self._is_copied = agents, slots, False

    def records_of(self, slot: int) -> tuple[Agents, int]:
        """The arrays that hold the member who had this slot, and its place in them."""
        return self._agents, int(self.slots.searchsorted(slot)) if self._is_copied else slot

    def copy_out(self) -> None:
        agents, profile, slots = self._agents, self._agents.profile, self.slots
        firsts = agents.path["first"][slots]
        counts = np.maximum(agents.path["last"][slots] + 1 - firsts, 0)
        old_nodes = profile.nodes, profile.leaps
        blocks = [slice(1), *map(slice, firsts.tolist(), (firsts + counts).tolist())]
        nodes, leaps = (np.concatenate([*map(raw(old).__getitem__, blocks)]) for old in old_nodes)
        arrays, shift = {}, counts.cumsum() - counts + 1 - firsts
        for name, old in zip(Agents._fields, agents[:-1], strict=False):
            arrays[name] = raw(old)[slots if name in _KEPT else slots[:1]].view(old.dtype)
            for field in _KEPT.get(name, "").split():
                arrays[name][field] += shift * (arrays[name][field] != 0)
        profile = profile._replace(nodes=nodes.view(profile.nodes.dtype), leaps=leaps.view(np.uint8))
        self._agents, self._is_copied = Agents(**arrays, profile=profile), True


class Departures:
    """Those that still read the crowd's own arrays."""

    def __init__(self, state: CrowdState) -> None:
        self._state, self._uncopied = state, weakref.WeakSet[Departure]()

    def add(self, slots: Ints) -> dict[int, Departure]:
        """Returns the departure of each slot."""
        state, slots, by_slot = self._state, np.sort(slots), dict[int, Departure]()
        indices = state.agents.given["group"][slots]
        for index in np.flatnonzero(np.bincount(indices)).tolist():
            agents, members = state.agents_of(state.group_at(index)), slots[indices == index]
            for first in range(0, len(members), _MOST_MEMBERS):
                self._uncopied.add(departure := Departure(agents, members[first : first + _MOST_MEMBERS]))
                by_slot |= dict.fromkeys(departure.slots.tolist(), departure)
        return by_slot

    def copy_out(self, last_slot: float) -> None:
        """Let go of the slots up to this one."""
        for departure in [each for each in self._uncopied if each.slots[0] <= last_slot]:
            departure.copy_out()
            self._uncopied.remove(departure)
