"""Which agents are in the crowd, and whom they follow. esper has no hooks, so this notices each change."""

import collections
import functools
import itertools
import operator
from collections.abc import Iterable
from typing import Any

import esper
import numpy as np

from navdemo import _checks
from navdemo._kernel import Ints, Longs, Records
from navdemo._kernel.vectors import NOWHERE
from navdemo.crowd.agents.records import FIXED_LEADER, LOST_LEADER, NO_LEADER, Inbox, Relation
from navdemo.crowd.agents.tuning import DEFAULT_RADIUS
from navdemo.crowd.movers.mover import CHECKED_TRAITS
from navdemo.crowd.orders import KIND_NUMBERS, go_to
from navdemo.crowd.orders.target import Formation, Order
from navdemo.crowd.state import CrowdState
from navdemo.ecs.agent import Agent, handle_of, note_leader
from navdemo.ecs.components import Queries, are_same, by_entity, component_of, kinds_of, queries_for
from navdemo.ecs.departures import Departures
from navdemo.ecs.handle import Handle, last_inboxes, refers_to_more

_NO_ENTITY = 0  # esper counts from 1.


class AgentRegistry:
    """Keeps the crowd's slots in step with esper's `Agent` components."""

    def __init__(self, state: CrowdState, position_component: type | None) -> None:
        self.state = state
        self.world = esper.current_world
        self.position_component = position_component
        self.agents: dict[int, Agent] = {}  # By entity.
        self.slots: dict[int, int] = {}  # By entity.
        self.handles: dict[int, Handle] = {}  # By slot.
        # Agents join and are reported in order of entity. Those from a save come first, in the order that
        # they had, whatever their entities are now.
        self.ranks: dict[int, int] = {}
        self.departures = Departures(state)
        self._queries: Queries[Agent] = []

    def refresh(self) -> None:
        """Let new agents in and deleted ones out. If a newcomer is refused, nothing changes."""
        queries = queries_for(Agent)
        if not are_same(queries, self._queries):
            new, gone = self._changes_in(queries)
            handles = list(map(handle_of, new.values()))
            inboxes = self._checked_inboxes(new, handles, gone) if new else None
            self.release(sorted(gone))
            if inboxes is not None:
                self.admit(new, handles, inboxes)
            self._queries = queries
        if self.state.unresolved:
            self._resolve_orders()
        if self.position_component is not None:
            self._locate_leaders()

    def resolve_early(self) -> bool:
        """Complete new orders between frames. It cannot if they may refer to agents that have yet to join."""
        if self.state.unresolved and are_same(queries_for(Agent), self._queries):
            self.refresh()
        return not self.state.unresolved

    def present(self) -> dict[int, Agent]:
        """The living agents of the world, in order, whether or not they have joined."""
        present = _agents_in(queries_for(Agent))
        return {entity: present[entity] for entity in self.in_order(filter(esper.entity_exists, present))}

    def in_order(self, entities: Iterable[int]) -> list[int]:
        return sorted(entities, key=(lambda entity: self.ranks.get(entity, entity)) if self.ranks else None)

    def ranks_of(self, entities: Longs) -> Longs:
        return (
            np.array(list(map(self.ranks.get, listed := entities.tolist(), listed)))
            if self.ranks
            else entities
        )

    def _changes_in(self, queries: Queries[Agent]) -> tuple[dict[int, Agent], set[int]]:
        """Who is new, by entity, and who is gone. This sees every agent, so it leaves the loops to C."""
        known = self.agents
        present = _agents_in(queries)
        now = list(map(present.pop, known, itertools.repeat(None)))  # That leaves the new entities.
        has_changed = map(operator.is_not, now, known.values())
        changed = dict(itertools.compress(zip(known, now, strict=True), has_changed))
        present |= {entity: agent for entity, agent in changed.items() if agent is not None}
        return {entity: present[entity] for entity in self.in_order(present)}, set(changed)

    def release(self, entities: list[int]) -> None:
        """Give each agent a copy of its last state, and free its slot. Those who followed it have lost it."""
        if handles := [handle_of(self.agents.pop(entity)) for entity in entities]:
            slots = np.array([self.slots.pop(entity) for entity in entities], np.int32)
            departures = self.departures.add(slots)
            for handle, inbox in zip(handles, last_inboxes(self.state, slots), strict=True):
                handle.inbox = inbox
                handle.result = inbox
                handle.state = handle.registry = None
                handle.departure = departures[handle.slot]
                del self.handles[handle.slot]
            self.state.dismiss(slots)
            leaders = self.state.agents.inbox["leader"]
            leaders[np.isin(leaders, slots)] = LOST_LEADER

    def _position_of(self, entity: int) -> complex:
        body: Any = self.position_component and component_of(entity, kinds_of(self.position_component))
        name = f"the position of entity {entity}"
        return NOWHERE if body is None else complex(*_checks.point((body.x, body.y), name))

    def _checked_inboxes(self, new: dict[int, Agent], handles: list[Handle], gone: set[int]) -> Records:
        state = self.state
        entities = list(new)
        seen = set[Handle]()
        for entity, handle in zip(entities, handles, strict=True):
            if handle in seen or (handle.state is state and handle.inbox["entity"] not in gone):
                raise ValueError(f"the Agent of entity {entity} is on another entity too; make one for each")
            self.take_over(entity, handle)
            seen.add(handle)
        return self.inboxes_for(entities, handles)

    def take_over(self, entity: int, handle: Handle) -> None:
        """Have any other crowd let go of an agent. A world that is not processed never notices a deletion."""
        if (other := handle.registry) is not None and other is not self:
            old_entity = int(handle.inbox["entity"])
            if other.world != self.world and other.still_has(old_entity):
                whose = f"the Agent of entity {entity}"
                raise ValueError(f"{whose} is in another crowd; delete it from world {other.world!r} first")
            other.release([old_entity])

    def still_has(self, entity: int) -> bool:
        """Whether its own world, which is not the current one, has that entity's agent."""
        if self.world not in esper.list_worlds():
            return False
        current = esper.current_world
        esper.switch_world(self.world)
        agent = component_of(entity, kinds_of(Agent)) if esper.entity_exists(entity) else None
        esper.switch_world(current)
        return agent is self.agents[entity]

    def inboxes_for(self, entities: list[int], handles: list[Handle]) -> Records:
        """Those of agents that are yet to join, as they will be in this crowd."""
        inboxes = np.frombuffer(bytearray().join(map(Handle.inbox_bytes, handles)), Inbox.dtype)
        for index in np.flatnonzero(np.isnan(inboxes["position"])).tolist():
            inboxes["position"][index] = self._position_of(entities[index])
            if np.isnan(inboxes["position"][index]):
                whose = f"the Agent of entity {entities[index]}"
                raise ValueError(f"{whose} needs a position, or a position_component beside it")
        make_ready_to_join(self.state, inboxes, entities, handles)
        return inboxes

    def admit(self, new: dict[int, Agent], handles: list[Handle], inboxes: Records) -> Ints:
        """Returns their slots."""
        state = self.state
        has_grown = self.state.reserve(len(new))
        slots = state.take_slots(len(new))
        self.departures.copy_out(slots.max(initial=-1))
        state.admit(slots, inboxes)
        self.bind(new, slots, has_grown)
        for index in np.flatnonzero(inboxes["push"]).tolist():
            handles[index].push(inboxes["push"].item(index))
        return slots

    def bind(self, new: dict[int, Agent], slots: Ints, has_grown: bool = False) -> None:
        """Have agents read and write the slots that hold them."""
        state = self.state
        added = dict(zip(slots.tolist(), map(handle_of, new.values()), strict=True))
        self.agents |= new
        self.slots.update(zip(new, added, strict=True))
        self.handles |= added
        inbox = state.agents.inbox
        result = state.agents.result
        geometry = state.geometry
        for slot, handle in (self.handles if has_grown else added).items():
            handle.inbox = inbox[slot]
            handle.result = result[slot]
            handle.slot = slot
        for slot, handle in added.items():
            handle.state = state
            handle.registry = self
            handle.geometry = geometry
            handle.departure = None
            if refers_to_more(handle.order):
                state.unresolved.add(slot)
            if handle.queue:
                state.queueing.add(slot)
        for entity, handle in zip(new, added.values(), strict=True):
            if handle.order.leader is not None or handle.queue:
                self._keep_to_leaders(handle, entity)

    def _resolve_orders(self) -> None:
        """Complete the inbox with what new orders refer to."""
        state = self.state
        inbox = self.state.agents.inbox
        groups = collections.defaultdict[Formation, list[int]](list)
        for slot in sorted(state.unresolved & self.handles.keys()):
            order = self.handles[slot].order
            if not order.claims and slot in state.planner.points:
                state.planner.claims.release([slot])
            if order.points:
                state.planner.points[slot] = order.points
            else:
                state.planner.points.pop(slot, None)
            if order.claims:
                state.planner.claims.renew(
                    slot, complex(inbox["goal"][slot]) if inbox["finished"][slot] else None
                )
            if order.formation:
                groups[order.formation].append(slot)
            if order.leader is not None:
                leader = self.slots.get(order.leader, FIXED_LEADER)
                inbox["leader_entity"][slot] = order.leader
                inbox["leader"][slot] = leader
                if leader == slot or (leader == FIXED_LEADER and self.position_component is None):
                    inbox["leader"][slot] = LOST_LEADER
        state.unresolved.clear()
        for formation, members in groups.items():
            state.group_for(formation.profile, 0.0)
            inbox["march"][members] = state.marches.join(formation, members)

    def _keep_to_leaders(self, handle: Handle, entity: int) -> None:
        """A follower that has come from elsewhere keeps to the same agents, or else to nobody."""

        def brought_over(order: Order) -> Order:
            followed = None if order.leader is None else (handle.followed or {}).get(order.leader)
            if followed is None:
                return order
            agent = followed.leader() if followed.leader else None
            if agent is not None and handle_of(agent).state is self.state:
                return order._replace(leader=int(handle_of(agent).inbox["entity"]))
            has_stayed = followed.world == self.world and followed.follower in (0, entity)
            return order if has_stayed else order._replace(leader=_NO_ENTITY)

        handle.order = brought_over(handle.order)
        handle.queue = handle.queue and collections.deque(map(brought_over, handle.queue))
        handle.followed = None
        for order in handle.order, *(handle.queue or ()):
            if order.leader is not None:
                note_leader(handle, order.leader)

    def _locate_leaders(self) -> None:
        """Those that are no agents."""
        inbox = self.state.agents.inbox
        followers = np.flatnonzero(inbox["leader"] == FIXED_LEADER)
        entities, which = np.unique(inbox["leader_entity"][followers], return_inverse=True)
        inbox["point"][followers] = np.array(list(map(self._position_of, entities.tolist())))[which]
        inbox["leader"][followers[np.isnan(inbox["point"][followers])]] = LOST_LEADER


def make_ready_to_join(
    state: CrowdState, inboxes: Records, entities: list[int], handles: list[Handle]
) -> None:
    """Fill in what depends on the crowd. They must have their positions."""
    inboxes["entity"] = entities
    inboxes["known"] = inboxes["onward"] = NOWHERE
    inboxes["placed"] = 1
    inboxes["ordered"] = 1
    # A finished order is only its goal now.
    point = inboxes["point"]
    finished = inboxes["finished"]
    point[:] = np.where(finished, inboxes["goal"], np.where(np.isnan(point), inboxes["position"], point))
    inboxes["kind"][finished] = KIND_NUMBERS[go_to.__name__]
    had_range = (inboxes["relation"] <= Relation.ANY_OF) & (inboxes["distance"] > 0)
    inboxes["relation"][finished] = np.where(had_range, Relation.WITHIN, Relation.POINT)[finished]
    inboxes["radius"][inboxes["has_default_radius"]] = DEFAULT_RADIUS * state.geometry.tile
    for name in CHECKED_TRAITS:
        state.mover.check(name, inboxes[name])
    inboxes["leader"] = NO_LEADER
    inboxes["march"] = 0
    profiles = [handle.profile for handle in handles]
    radii = inboxes["radius"].tolist()
    inboxes["group"] = list(map(functools.cache(state.group_for), profiles, radii))


def _agents_in(queries: Queries[Agent]) -> dict[int, Agent]:
    present = by_entity(queries)
    if len(present) < sum(map(len, queries)):
        counts = collections.Counter(entity for entity, _ in itertools.chain(*queries))
        raise ValueError(f"entity {counts.most_common()[0][0]} has two kinds of Agent; remove one")
    return present
