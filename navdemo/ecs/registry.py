"""Which agents are in the crowd, and whom they follow. esper has no hooks, so this notices each change."""

import functools
import operator
from typing import Any

import esper
import numpy as np

from navdemo import _checks
from navdemo._kernel import Records
from navdemo.crowd import tuning
from navdemo.crowd.arrays import FIXED_LEADER, INBOX, LOST_LEADER, NO_LEADER, Query
from navdemo.crowd.orders import KIND_NUMBERS, go_to
from navdemo.crowd.state import CrowdState
from navdemo.crowd.vectors import NOWHERE
from navdemo.ecs.agent import Agent, handle_of
from navdemo.ecs.handle import Handle, last_inboxes


class AgentRegistry:
    """Keeps the crowd's slots in step with esper's `Agent` components."""

    def __init__(self, state: CrowdState, position_component: type | None) -> None:
        self.state, self.position_component = state, position_component
        self.agents: dict[int, Agent] = {}  # By entity.
        self.handles: dict[int, Handle] = {}  # By slot.
        self._queries: list[list[tuple[int, Agent]]] = []

    def refresh(self) -> None:
        """Let new agents in and deleted ones out. If a newcomer is refused, nothing changes."""
        # esper returns the very same list until some component is added or removed.
        queries, known = [esper.get_component(kind) for kind in kinds_of(Agent)], self.agents
        if len(queries) != len(self._queries) or not all(map(operator.is_, queries, self._queries)):
            new = [pair for query in queries for pair in query if known.get(pair[0]) is not pair[1]]
            new.sort(key=operator.itemgetter(0))
            gone = {entity for entity, _ in new if entity in known}
            if sum(map(len, queries)) - len(new) != len(known):
                gone |= known.keys() - {entity for query in queries for entity, _ in query}
            elif gone:
                raise ValueError(f"entity {min(gone)} has two kinds of Agent; remove one")
            inboxes = self._checked_inboxes(new, gone) if new else None
            self.release(sorted(gone))
            if inboxes is not None:
                self._admit(new, inboxes)
            self._queries = queries
        self._resolve_orders()

    def release(self, entities: list[int]) -> None:
        """Give each agent a copy of its last state, and free its slot. Those who followed it have lost it."""
        if handles := [handle_of(self.agents.pop(entity)) for entity in entities]:
            slots = np.array([handle.slot for handle in handles], np.int32)
            for handle, inbox in zip(handles, last_inboxes(self.state, slots), strict=True):
                handle.last = handle.path(), handle.waypoints()
                handle.inbox, handle.result, handle.state = inbox, inbox, None
                del self.handles[handle.slot]
            self.state.dismiss(slots)
            self._lose_leaders(np.flatnonzero(np.isin(self.state.agents.inbox["leader"], slots)))

    def _position_of(self, entity: int) -> complex:
        body: Any = self.position_component and esper.try_component(entity, self.position_component)
        name = f"the position of entity {entity}"
        return NOWHERE if body is None else complex(*_checks.point((body.x, body.y), name))

    def _checked_inboxes(self, new: list[tuple[int, Agent]], gone: set[int]) -> Records:
        """The newcomers' inboxes as they will be in this crowd."""
        state, data, entities = self.state, dict[Handle, bytes](), [entity for entity, _ in new]
        for index, (entity, agent) in enumerate(new):
            handle, whose = handle_of(agent), f"the Agent of entity {entity}"
            if index and entity == entities[index - 1]:
                raise ValueError(f"entity {entity} has two kinds of Agent; remove one")
            if handle in data or (handle.state is state and handle.inbox["entity"] not in gone):
                raise ValueError(f"{whose} is on another entity too; make one for each")
            if handle.state not in (None, state):
                raise ValueError(f"{whose} is in another crowd; uninstall that one first")
            data[handle] = (last_inboxes(state, [handle.slot]) if handle.state else handle.inbox).tobytes()
        inboxes = np.frombuffer(bytearray(b"".join(data.values())), INBOX)
        for index in np.flatnonzero(np.isnan(inboxes["position"])).tolist():
            inboxes["position"][index] = self._position_of(entities[index])
            if np.isnan(inboxes["position"][index]):
                whose = f"the Agent of entity {entities[index]}"
                raise ValueError(f"{whose} needs a position, or a position_component beside it")
        inboxes["entity"], inboxes["known"], inboxes["placed"], inboxes["ordered"] = entities, NOWHERE, 1, 1
        point, finished = inboxes["point"], inboxes["finished"]  # A finished order is only its goal now.
        point[:] = np.where(finished, inboxes["goal"], np.where(np.isnan(point), inboxes["position"], point))
        inboxes["kind"][finished], inboxes["query"][finished] = KIND_NUMBERS[go_to.__name__], Query.POINT
        inboxes["radius"][np.isnan(inboxes["radius"])] = tuning.DEFAULT_RADIUS * state.geometry.tile
        profiles = [handle.profile for handle in data]
        inboxes["point_count"], inboxes["leader"] = 0, NO_LEADER
        inboxes["group"] = list(map(functools.cache(state.group_for), profiles, inboxes["radius"].tolist()))
        return inboxes

    def _admit(self, new: list[tuple[int, Agent]], inboxes: Records) -> None:
        state, moved = self.state, self.handles.copy() if self.state.reserve(len(new)) else {}
        added = dict(zip(state.admit(inboxes).tolist(), (handle_of(agent) for _, agent in new), strict=True))
        for slot, handle in (moved | added).items():
            handle.inbox, handle.result = state.agents.inbox[slot], state.agents.result[slot]
            handle.state, handle.slot, handle.geometry = state, slot, state.geometry
        self.agents.update(new)
        self.handles |= added
        for handle, push in zip(added.values(), inboxes["push"].tolist(), strict=True):
            handle.resolve_soon()
            if push:
                handle.push(push)

    def _resolve_orders(self) -> None:
        """Complete the inbox with new orders' points and leaders, and with where other entities now are."""
        state, inbox = self.state, self.state.agents.inbox
        for slot in sorted(state.unresolved & self.handles.keys()):
            order = self.handles[slot].order
            state.store_points(slot, order.points)
            if order.leader is not None:
                agent = self.agents.get(order.leader)
                leader = FIXED_LEADER if agent is None else handle_of(agent).slot
                inbox["leader_entity"][slot], inbox["leader"][slot] = order.leader, leader
                if leader == slot or (leader == FIXED_LEADER and self.position_component is None):
                    self._lose_leaders(slot)
        state.unresolved.clear()
        if self.position_component is not None:
            followers = np.flatnonzero(inbox["leader"] == FIXED_LEADER)
            entities, which = np.unique(inbox["leader_entity"][followers], return_inverse=True)
            inbox["point"][followers] = np.array(list(map(self._position_of, entities.tolist())))[which]
            self._lose_leaders(followers[np.isnan(inbox["point"][followers])])

    def _lose_leaders(self, followers: Any) -> None:
        """The order is over, so giving it again is no repeat."""
        inbox = self.state.agents.inbox
        inbox["leader"][followers], inbox["displaced"][followers] = LOST_LEADER, True


def kinds_of(kind: type[Agent]) -> list[type[Agent]]:
    """A class and all that derive from it, since esper looks components up by exact type."""
    descendants = (each for child in kind.__subclasses__() for each in kinds_of(child))
    return list(dict.fromkeys([kind, *descendants]))
