"""Telling the game who arrived and who failed, and starting the next leg of orders that go on."""

import esper

from navdemo._kernel import Ints
from navdemo.ecs.agent import IN_HANDLER, Agent
from navdemo.ecs.roster import Roster
from navdemo.motion import rows

_EVENT_NAMES = {rows.ARRIVAL: "on_arrived", rows.FAILURE: "on_path_failed"}


class Reports:
    """One frame's arrivals and failures."""

    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._world = esper.current_world
        self._events: list[tuple[int, int, Agent]] = []

    def gather(self, slots: Ints) -> None:
        self._events = []
        for slot in slots.tolist():
            agent = self._roster.by_slot[slot]
            row, kind = agent._row, agent._order.kind
            event, row["event"] = int(row["event"]), rows.NO_EVENT
            if kind == rows.PATROL:
                _next_patrol_leg(agent, event)
            elif kind == rows.WANDER and event == rows.ARRIVAL and row["length"] > 1:
                agent._set_off()
            if kind not in (rows.WANDER, rows.FOLLOW):
                self._events.append((int(row["entity"]), event, agent))
        self._events.sort(key=lambda report: report[0])

    def dispatch(self) -> None:
        token = IN_HANDLER.set(True)
        try:
            for entity, event, agent in self._events:
                if esper.current_world == self._world and self._is_alive(entity, agent):
                    esper.dispatch_event(_EVENT_NAMES[event], entity)
        finally:
            IN_HANDLER.reset(token)

    def entities(self, wanted: int) -> list[int]:
        return [
            entity
            for entity, event, agent in self._events
            if event == wanted and self._is_alive(entity, agent)
        ]

    def _is_alive(self, entity: int, agent: Agent) -> bool:
        if agent._seat is not self._roster.seat:
            return False
        if esper.current_world != self._world:
            return True
        parts: tuple[object, ...] = esper.components_for_entity(entity) if esper.entity_exists(entity) else ()
        return any(part is agent for part in parts)


def _next_patrol_leg(agent: Agent, event: int) -> None:
    row, stops = agent._row, agent._order.points
    row["failed_legs"] = row["failed_legs"] + 1 if event == rows.FAILURE else 0
    # With no leg open, or one stop alone, there is nowhere to go until the map changes.
    if row["failed_legs"] < len(stops) and len(stops) > 1:
        row["leg"] = (row["leg"] + 1) % len(stops)
        agent._set_off(stops[row["leg"]])
    elif event == rows.FAILURE:
        row["status"] = rows.NO_PATH
