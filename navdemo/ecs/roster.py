"""Which agents are in the crowd: esper has no hooks, so this notices what came and went."""

import math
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
        groups = [self._group_of(entity, agent) for entity, agent in new]
        self.release(sorted(set(gone)))
        self._admit(new, groups)
        self._queries = queries

    def release(self, entities: list[int]) -> None:
        """Give each agent a copy of its last state, and free its slot."""
        if not entities:
            return
        agents = [self.by_entity.pop(entity) for entity in entities]
        slots = [agent._slot for agent in agents]
        for agent in agents:
            agent._last_route = agent.path, agent.waypoints
            del self.by_slot[agent._slot]
            self.seat.new_follows.pop(agent._slot, None)
            agent._row, agent._seat, agent._slot = agent._row.copy(), None, rows.NOBODY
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

    def _group_of(self, entity: int, agent: Agent) -> Group:
        self._position_of(entity, agent)
        return self._swarm.group_for(agent._profile, agent.radius or 0.0)

    def _position_of(self, entity: int, agent: Agent) -> tuple[float, float]:
        body: Any = self._position_component and esper.try_component(entity, self._position_component)
        if math.isnan(agent._row["world_x"]):
            if body is None:
                raise ValueError(
                    f"the Agent of entity {entity} needs a position, or a position_component beside it"
                )
            return _checks.point((body.x, body.y), f"the position of entity {entity}")
        return agent.position

    def _admit(self, new: list[tuple[int, Agent]], groups: list[Group]) -> None:
        if not new:
            return
        swarm = self._swarm
        if swarm.reserve(len(new)):
            for slot, agent in self.by_slot.items():
                agent._row = swarm.rows[slot]
        for entity, agent in new:
            if math.isnan(agent._row["world_x"]):
                agent._row["world_x"], agent._row["world_y"] = self._position_of(entity, agent)
        given = np.frombuffer(b"".join([agent._row.tobytes() for _, agent in new]), rows.ROW)
        fresh = _fresh_rows(given, DEFAULT_RADIUS * swarm.geometry.tile)
        fresh["entity"] = [entity for entity, _ in new]
        fresh["heading_x"], fresh["heading_y"] = swarm.geometry.ground_offsets(swarm.geometry.tile, 0.0)
        for slot, kind, (entity, agent) in zip(
            swarm.admit(fresh, groups).tolist(), fresh["order"].tolist(), new, strict=True
        ):
            agent._row, agent._seat, agent._slot = swarm.rows[slot], self.seat, slot
            agent._geometry, agent._last_route = swarm.geometry, None
            self.by_entity[entity] = self.by_slot[slot] = agent
            if kind == rows.FOLLOW:
                self.seat.new_follows[slot] = agent._order
            elif kind == rows.NO_ORDER:
                agent._order = NO_ORDER
        self.version += 1


def _fresh_rows(given: rows.Rows, default_radius: float) -> rows.Rows:
    fresh = rows.BLANK.repeat(len(given))
    for name in _KEPT_ON_JOINING:
        fresh[name] = given[name]
    done = (given["status"] == rows.ARRIVED) & (given["order"] != rows.FOLLOW)
    fresh["order"][done] = rows.NO_ORDER
    fresh["status"] = np.where(fresh["order"] == rows.NO_ORDER, rows.IDLE, rows.WAITING)
    fresh["world_radius"][np.isnan(fresh["world_radius"])] = default_radius
    homeless = np.isnan(fresh["world_home_x"])
    for axis in "xy":
        fresh[f"world_home_{axis}"][homeless] = fresh[f"world_{axis}"][homeless]
        fresh[f"world_known_{axis}"] = np.nan
    return fresh


def _kinds_of(kind: type[Agent]) -> list[type[Agent]]:
    """A class and all that derive from it, since esper looks components up by exact type."""
    return list(
        dict.fromkeys([kind, *(each for child in kind.__subclasses__() for each in _kinds_of(child))])
    )
