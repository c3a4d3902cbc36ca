"""Which agents are in the crowd: esper has no hooks, so this notices what came and went."""

import functools
import operator
from typing import Any

import esper
import numpy as np

from navdemo import _checks
from navdemo.ecs.agent import NO_ORDER, Agent, Seat
from navdemo.motion import rows
from navdemo.motion.group import Group
from navdemo.motion.intent import DEFAULT_RADIUS
from navdemo.motion.swarm import Swarm

# All else in a row belongs to the crowd that the agent was in.
_KEPT_ON_JOINING = [name for name in rows.ROW.names or () if name.startswith("world_")] + [
    "order",
    "closest",
    "leg",
    "priority",
]


class Roster:
    """Keeps the swarm's slots in step with esper's `Agent` components."""

    def __init__(self, swarm: Swarm, position_component: type | None) -> None:
        self.seat = Seat(swarm, {})
        self.by_entity: dict[int, Agent] = {}
        self.by_slot: dict[int, Agent] = {}
        self.version = 0  # Goes up whenever membership changes.
        self._swarm, self._position_component = swarm, position_component
        self._queries: list[list[tuple[int, Agent]]] = []

    def refresh(self) -> None:
        """Let new agents in and deleted ones out. If a newcomer is refused, nothing changes."""
        # esper returns the very same list until some component is added or removed.
        queries = [esper.get_component(kind) for kind in _kinds_of(Agent)]
        if len(queries) == len(self._queries) and all(map(operator.is_, queries, self._queries)):
            return
        known = self.by_entity
        new = [pair for query in queries for pair in query if known.get(pair[0]) is not pair[1]]
        gone = []
        if sum(map(len, queries)) - len(new) != len(known):
            present: dict[int, Agent] = {}
            for query in queries:
                present.update(query)
            gone = [*(known.keys() - present.keys()), *(entity for entity, _ in new if entity in known)]
        new.sort(key=operator.itemgetter(0))
        self._refuse_doubles(new, set(gone))
        fresh = self._fresh_rows(new)
        group_for = functools.cache(self._swarm.group_for)
        radii = fresh["world_radius"].tolist()
        groups = [group_for(agent._profile, radius) for (_, agent), radius in zip(new, radii, strict=True)]
        self.release(sorted(set(gone)))
        self._admit(new, fresh, groups)
        self._queries = queries

    def release(self, entities: list[int]) -> None:
        """Give each agent a copy of its last state, and free its slot."""
        if not entities:
            return
        agents = [self.by_entity.pop(entity) for entity in entities]
        slots = [agent._slot for agent in agents]
        for agent in agents:
            agent._last_journey = self._swarm.journey_of(agent._slot)
            del self.by_slot[agent._slot]
            self.seat.new_follows.pop(agent._slot, None)
            agent._row, agent._seat, agent._slot = agent._last_journey.row, None, rows.NOBODY
        self._swarm.dismiss(slots)
        self.version += 1

    def _refuse_doubles(self, new: list[tuple[int, Agent]], gone: set[int]) -> None:
        entities, agents = set(), set()
        for entity, agent in new:
            if not hasattr(agent, "_row"):
                raise TypeError(
                    f"{type(agent).__name__}.__init__ must call super().__init__(position, speed=...)"
                )
            if entity in entities or (entity in self.by_entity and entity not in gone):
                raise ValueError(f"entity {entity} has two kinds of Agent; remove one")
            if id(agent) in agents or (agent._seat is self.seat and agent._row["entity"] not in gone):
                raise ValueError(f"the Agent of entity {entity} is on another entity too; make one for each")
            if agent._seat is not None and agent._seat is not self.seat:
                raise ValueError(
                    f"the Agent of entity {entity} is in another crowd; uninstall that one first"
                )
            entities.add(entity)
            agents.add(id(agent))

    def _fresh_rows(self, new: list[tuple[int, Agent]]) -> rows.Rows:
        """The newcomers' rows as they will be in this crowd."""
        given = rows.rows_from(b"".join([agent._row.tobytes() for _, agent in new]))
        fresh, geometry = rows.rows_from(rows.BLANK * len(new)), self._swarm.geometry
        if not new:
            return fresh
        for name in _KEPT_ON_JOINING:
            fresh[name] = given[name]
        for index in np.flatnonzero(np.isnan(fresh["world_x"])).tolist():
            fresh["world_x"][index], fresh["world_y"][index] = self._body_position(new[index][0])
        fresh["entity"] = [entity for entity, _ in new]
        fresh["order"][(given["status"] == rows.ARRIVED) & (given["order"] != rows.FOLLOW)] = rows.NO_ORDER
        fresh["status"] = np.where(fresh["order"] == rows.NO_ORDER, rows.IDLE, rows.WAITING)
        fresh["world_radius"][np.isnan(fresh["world_radius"])] = DEFAULT_RADIUS * geometry.tile
        fresh["heading_x"], fresh["heading_y"] = geometry.ground_offsets(geometry.tile, 0.0)
        homeless = np.isnan(fresh["world_home_x"])
        for axis in "xy":
            fresh[f"world_home_{axis}"][homeless] = fresh[f"world_{axis}"][homeless]
            fresh[f"world_known_{axis}"] = np.nan
        return fresh

    def _body_position(self, entity: int) -> tuple[float, float]:
        body: Any = self._position_component and esper.try_component(entity, self._position_component)
        if body is None:
            raise ValueError(
                f"the Agent of entity {entity} needs a position, or a position_component beside it"
            )
        return _checks.point((body.x, body.y), f"the position of entity {entity}")

    def _admit(self, new: list[tuple[int, Agent]], fresh: rows.Rows, groups: list[Group]) -> None:
        if not new:
            return
        swarm = self._swarm
        if swarm.reserve(len(new)):
            for slot, agent in self.by_slot.items():
                agent._row = swarm.rows[slot]
        slots, kinds = swarm.admit(fresh, groups).tolist(), fresh["order"].tolist()
        for slot, kind, (entity, agent) in zip(slots, kinds, new, strict=True):
            agent._row, agent._seat, agent._slot = swarm.rows[slot], self.seat, slot
            agent._geometry, agent._last_journey = swarm.geometry, None
            self.by_entity[entity] = self.by_slot[slot] = agent
            if kind == rows.FOLLOW:
                self.seat.new_follows[slot] = agent._order
            elif kind == rows.NO_ORDER:
                agent._order = NO_ORDER
        self.version += 1


def _kinds_of(kind: type[Agent]) -> list[type[Agent]]:
    """A class and all that derive from it, since esper looks components up by exact type."""
    return list(
        dict.fromkeys([kind, *(each for child in kind.__subclasses__() for each in _kinds_of(child))])
    )
