"""Who follows whom."""

from dataclasses import dataclass, field
from typing import Any

import esper

from navdemo import _checks
from navdemo.ecs.agent import Agent, Order
from navdemo.ecs.roster import Roster
from navdemo.motion import rows
from navdemo.motion.swarm import Swarm


@dataclass
class _Target:
    component: Any  # Its Agent or its position. Entity numbers are reused, so this is what identifies it.
    followers: dict[int, tuple[Agent, Order]] = field(default_factory=dict)  # By slot.


class Pursuits:
    """Points each follower at its target, and ends the order when the target goes."""

    def __init__(self, swarm: Swarm, roster: Roster, position_component: type | None) -> None:
        self._swarm, self._roster, self._position_component = swarm, roster, position_component
        self._targets: dict[int, _Target] = {}
        self._bare_targets: list[int] = []  # Those that are no agents, so that kernels cannot see them.
        self._roster_version = -1

    def refresh(self) -> None:
        new_follows = self._roster.seat.new_follows
        if new_follows or self._roster_version != self._roster.version:
            self._roster_version = self._roster.version
            for entity in list(self._targets):
                self._check(entity)
            for slot, order in new_follows.items():
                self._begin(self._roster.by_slot[slot], order)
            new_follows.clear()
            self._bare_targets = [
                entity for entity, target in self._targets.items() if not isinstance(target.component, Agent)
            ]
        for entity in self._bare_targets:
            if entity in self._targets and self._check(entity):
                target, all_rows = self._targets[entity], self._swarm.rows
                slots = list(target.followers)
                point = _checks.point(
                    (target.component.x, target.component.y), f"the position of entity {entity}"
                )
                all_rows["world_goal_x"][slots], all_rows["world_goal_y"][slots] = point

    def _component_of(self, entity: int) -> Any:
        agent = self._roster.by_entity.get(entity)
        if agent is None and self._position_component is not None:
            return esper.try_component(entity, self._position_component)
        return agent

    def _begin(self, agent: Agent, order: Order) -> None:
        if agent._order is not order:
            return
        component = self._component_of(order.target)
        if component is None or component is agent:
            _abandon(agent)
            return
        self._targets.setdefault(order.target, _Target(component)).followers[agent._slot] = agent, order
        if isinstance(component, Agent):
            agent._row["leader"] = component._slot

    def _check(self, entity: int) -> bool:
        """Forget those who have stopped following this entity. Returns whether anyone still does."""
        target = self._targets[entity]
        target.followers = {
            slot: (agent, order)
            for slot, (agent, order) in target.followers.items()
            if agent._order is order and agent._seat is self._roster.seat and agent._slot == slot
        }
        component = self._component_of(entity)
        if (
            component is not None
            and not isinstance(component, Agent)
            and not isinstance(target.component, Agent)
        ):
            target.component = component  # Games replace position components freely.
        if component is not target.component:
            for agent, _ in target.followers.values():
                _abandon(agent)
            target.followers = {}
        if not target.followers:
            del self._targets[entity]
        return bool(target.followers)


def _abandon(agent: Agent) -> None:
    agent.stop()
    agent._row["event"] = rows.FAILURE
