"""Which agents are in the crowd, and whom they follow. esper has no hooks, so this notices each change."""

import cmath
import collections
import functools
import itertools
import operator
import weakref
from collections.abc import Iterable
from typing import Any

import esper
import numpy as np

from navdemo import _checks
from navdemo._kernel import Ints, Longs
from navdemo._kernel.vectors import NOWHERE
from navdemo.crowd.agents.records import FIXED_LEADER, LOST_LEADER
from navdemo.crowd.movers.mover import CHECKED_TRAITS
from navdemo.crowd.orders.target import Formation, Order
from navdemo.crowd.state import CrowdState
from navdemo.ecs.agent import Agent, handle_of, note_leader
from navdemo.ecs.components import (
    Queries,
    are_alike,
    are_same,
    by_entity,
    component_of,
    kinds_of,
    living_component,
    queries_for,
)
from navdemo.ecs.departures import Departures
from navdemo.ecs.front import Front, copy_of, front_of, make_ready, note_lost_leaders
from navdemo.ecs.handle import Handle, front_for, refers_to_more, seat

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
        self.turnover = 0  # It counts comings and goings.
        self._queries: Queries[Agent] = []
        self._may_have_fixed_leaders = position_component is not None

    def refresh(self) -> None:
        """Let new agents in and deleted ones out. If a newcomer is refused, nothing changes."""
        queries = queries_for(Agent)
        if not (are_same(queries, self._queries) or are_alike(queries, self._queries)):
            new, gone = self._changes_in(queries)
            handles = list(map(handle_of, new.values()))
            front = self._checked_front(new, handles, gone) if new else None
            self._queries = []  # So that agents whom the game has dropped are freed, and need no copy.
            self.release(sorted(gone))
            if front is not None:
                self.admit(new, handles, front)
        self._queries = queries
        if self.state.layers.shapes and not self.state.has_shapes:
            self.take_up_shapes()
        if self.state.unresolved:
            self._resolve_orders()
        if self._may_have_fixed_leaders:
            self._locate_leaders()
        if self.state.has_looks:
            self._locate_looks()

    def take_up_shapes(self) -> None:
        """The map has got its first, so every body needs a table that has it."""
        self.state.has_shapes = self.state.must_regroup = True
        group_for = functools.cache(self.state.group_for)
        for _, handle in sorted(self.handles.items()):
            handle.change("group", group_for(handle.profile, handle.read("radius"), handle.read("box")))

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
        if not entities:
            return
        self.turnover += 1
        slots = [self.slots.pop(entity) for entity in entities]
        references = [weakref.ref(self.agents.pop(entity)) for entity in entities]
        handles = [self.handles.pop(slot) for slot in slots]
        if kept := [handle for handle, agent in zip(handles, references, strict=True) if agent() is not None]:
            kept_slots = np.array([handle.slot for handle in kept], np.int32)
            departures = self.departures.add(kept_slots)
            for handle in kept:
                handle.state = handle.registry = None
                handle.departure = departures[handle.slot], handle.slot
            seat(kept, copy_of(self.state, kept_slots), range(len(kept)))
        self.state.dismiss(np.array(slots, np.int32))
        note_lost_leaders(self.state.agents.inbox)

    def place_of(self, entity: int) -> complex:
        """Where an entity is, by its `Agent` or else by the position component. Or `NOWHERE`."""
        if self.world != esper.current_world:
            return complex(*self.agents[entity].position) if entity in self.agents else NOWHERE
        if not esper.entity_exists(entity):
            return NOWHERE
        agent = self.agents.get(entity) or component_of(entity, kinds_of(Agent))
        point = NOWHERE if agent is None else handle_of(agent).read("position")
        return self._position_of(entity) if cmath.isnan(point) else point

    def _position_of(self, entity: int) -> complex:
        body: Any = self.position_component and component_of(entity, kinds_of(self.position_component))
        name = f"the position of entity {entity}"
        return NOWHERE if body is None else complex(*_checks.point((body.x, body.y), name))

    def _checked_front(self, new: dict[int, Agent], handles: list[Handle], gone: set[int]) -> Front:
        state = self.state
        entities = list(new)
        seen = set[Handle]()
        for entity, handle in zip(entities, handles, strict=True):
            if handle in seen or (handle.state is state and handle.read("entity") not in gone):
                raise ValueError(f"the Agent of entity {entity} is on another entity too; make one for each")
            self.take_over(entity, handle)
            seen.add(handle)
        return self.front_for(entities, handles)

    def take_over(self, entity: int, handle: Handle) -> None:
        """Have any other crowd let go of an agent. A world that is not processed never notices a deletion."""
        if (other := handle.registry) is not None and other is not self:
            old_entity = handle.read("entity")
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
        agent = living_component(entity, kinds_of(Agent))
        esper.switch_world(current)
        return agent is self.agents[entity]

    def front_for(self, entities: list[int], handles: list[Handle]) -> Front:
        """That of agents that are yet to join, as they will be in this crowd."""
        front = front_for(handles)
        positions = front.shown["position"]
        for row in np.isnan(positions).nonzero()[0].tolist():
            positions[row] = self._position_of(entities[row])
            if np.isnan(positions[row]):
                whose = f"the Agent of entity {entities[row]}"
                raise ValueError(f"{whose} needs a position, or a position_component beside it")
        make_ready_to_join(self.state, front, entities, handles)
        return front

    def admit(self, new: dict[int, Agent], handles: list[Handle], front: Front) -> Ints:
        """Returns their slots."""
        state = self.state
        has_grown = self.state.reserve(len(new))
        slots = state.take_slots(len(new))
        if len(slots):
            self.departures.copy_out(slots.item(-1))
        state.admit(slots, *front)
        self.bind(new, slots, has_grown)
        for row in front.inbox["push"].nonzero()[0].tolist():
            if not handles[row].read("push_time"):
                handles[row].write("push", 0j)
                handles[row].push(front.inbox["push"].item(row), 0.0)
        return slots

    def bind(self, new: dict[int, Agent], slots: Ints, has_grown: bool = False) -> None:
        """Have agents read and write the slots that hold them."""
        state = self.state
        added = dict(zip(slots.tolist(), map(handle_of, new.values()), strict=True))
        self.agents |= new
        self.slots.update(zip(new, added, strict=True))
        self.handles |= added
        self.turnover += 1
        state.has_pushes = state.has_looks = True  # The next look at them will tell.
        geometry = state.geometry
        moved = self.handles if has_grown else added
        seat(moved.values(), front_of(state), moved)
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
            if handle.order.leader is not None or handle.queue or handle.followed:
                self._keep_to_leaders(handle, entity)

    def _resolve_orders(self) -> None:
        """Complete the inbox with what new orders refer to."""
        state = self.state
        inbox, shown = front_of(state)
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
                state.planner.claims.track(slot, order.points, state.geometry.tile / 2)
                state.planner.claims.renew(slot, shown["goal"].item(slot), shown["ordered"].item(slot))
            # With gravity, each finds its own way to its place.
            if order.formation and not order.formation.profile.gravity:
                groups[order.formation].append(slot)
            if order.leader is not None:
                leader = self.slots.get(order.leader, FIXED_LEADER)
                inbox["leader_entity"][slot] = order.leader
                inbox["leader"][slot] = leader
                if leader == slot or (leader == FIXED_LEADER and self.position_component is None):
                    inbox["leader"][slot] = LOST_LEADER
                elif leader == FIXED_LEADER:
                    self._may_have_fixed_leaders = True
        state.unresolved.clear()
        for formation, members in groups.items():
            state.group_with(formation.profile)
            inbox["march"][members] = state.marches.join(formation, members)

    def _keep_to_leaders(self, handle: Handle, entity: int) -> None:
        """A follower that has come from elsewhere keeps to the same agents, or else to nobody."""

        def brought_over(other: int) -> int:
            followed = (handle.followed or {}).get(other)
            if followed is None:
                return other
            agent = followed.leader() if followed.leader else None
            if agent is not None and handle_of(agent).state is self.state:
                return int(handle_of(agent).read("entity"))
            has_stayed = followed.world == self.world and followed.follower in (0, entity)
            return other if has_stayed else _NO_ENTITY

        def renewed(order: Order) -> Order:
            return order if order.leader is None else order._replace(leader=brought_over(order.leader))

        handle.order = renewed(handle.order)
        handle.queue = handle.queue and collections.deque(map(renewed, handle.queue))
        if watched := handle.read("look_entity"):
            watched = brought_over(watched)
            handle.look_at(0j if watched else None, watched)
        handle.followed = None
        for other in (watched or None, *(order.leader for order in (handle.order, *(handle.queue or ())))):
            if other is not None:
                note_leader(handle, other)

    def _locate_looks(self) -> None:
        """One that looks at an entity that is gone looks at nothing."""
        inbox = self.state.agents.inbox
        lookers = inbox["look_entity"].nonzero()[0]
        self.state.has_looks = len(lookers) > 0
        if len(lookers):
            entities = inbox["look_entity"][lookers].tolist()
            points = {entity: self.place_of(entity) for entity in set(entities)}
            looks = np.array(list(map(points.__getitem__, entities)))
            inbox["look"][lookers] = np.nan_to_num(looks)
            for slot in lookers[np.isnan(looks)].tolist():
                self.handles[slot].look_at(None)

    def _locate_leaders(self) -> None:
        """Those that are no agents."""
        inbox = self.state.agents.inbox
        followers = (inbox["leader"] == FIXED_LEADER).nonzero()[0]
        leaders = inbox["leader_entity"][followers].tolist()
        points = {entity: self._position_of(entity) for entity in set(leaders)}
        inbox["point"][followers] = list(map(points.__getitem__, leaders))
        if any(map(cmath.isnan, points.values())):
            inbox["leader"][followers[np.isnan(inbox["point"][followers])]] = LOST_LEADER
        self._may_have_fixed_leaders = bool(leaders)


def make_ready_to_join(state: CrowdState, front: Front, entities: list[int], handles: list[Handle]) -> None:
    """Fill in what depends on the crowd. They must have their positions."""
    inboxes = front.inbox
    inboxes["entity"] = entities
    make_ready(front, state.geometry.tile)
    for name in CHECKED_TRAITS:
        state.mover.check(name, inboxes[name])
    profiles = [handle.profile for handle in handles]
    kinds = list(zip(profiles, inboxes["radius"].tolist(), inboxes["box"].tolist(), strict=True))
    groups = {kind: state.group_for(*kind) for kind in dict.fromkeys(kinds)}
    inboxes["group"] = list(map(groups.__getitem__, kinds))


def _agents_in(queries: Queries[Agent]) -> dict[int, Agent]:
    present = by_entity(queries)
    if len(present) < sum(map(len, queries)):
        counts = collections.Counter(entity for entity, _ in itertools.chain(*queries))
        raise ValueError(f"entity {counts.most_common()[0][0]} has two kinds of Agent; remove one")
    return present
