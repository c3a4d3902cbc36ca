"""The viewer's first mode: send all or some of it somewhere, and ask one NPC what it is doing."""

import functools
import math

import esper
import numpy as np

from navdemo import Agent, Status
from navdemo._checks import Point
from navdemo.app.hud import ACCENT, Row, heading
from navdemo.app.mode import Control, next_after
from navdemo.app.scene import Scene
from navdemo.app.simulation import MOST_NPCS, STEP
from navdemo.crowd.following.records import LinkState, RightOfWay
from navdemo.crowd.following.tuning import STALLED
from navdemo.ecs.agent import handle_of

_COUNTS = 0, 1, 10, 50, 100, 250, 500, 1000, 2000, 3000, 5000, 10_000, 20_000, 50_000, MOST_NPCS
_REASONS = {
    Status.STOPPED_SHORT: "This is as near as it can get.",
    Status.WAITING: "Its request is in the queue.",
}
# Tiles. People click on the body, and an agent's point is at its feet.
_CHEST_HEIGHT = 0.3
_PICK_REACH = 0.5
_RALLY = 255, 255, 255
_FORMATIONS = "box", "wedge", "line", "keep"


class CrowdMode:
    shows_crowd = True

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._simulation = scene.simulation
        self._chosen: int | None = None
        self._selected: list[int] = []
        self._formation = _FORMATIONS[0]
        self._steps = 0

    def advance(self, dt: float) -> None:
        self._simulation.step(dt)
        self._steps += 1

    def step_once(self) -> None:
        self.advance(STEP)

    def click(self, point: Point, *, is_right: bool) -> None:
        group = self._living_selected()
        self._chosen = None if is_right or group else self._entity_at(point)
        if self._chosen is not None or not self._scene.cell_at(point):
            return
        if group:
            self._simulation.move_group(group, point, self._formation)
        else:
            self._simulation.rally(point)

    def select(self, corner: Point, other: Point) -> None:
        crowd = self._simulation.crowd
        least = np.minimum(corner, other)
        most = np.maximum(corner, other)
        is_inside = ((least <= crowd.positions) & (crowd.positions <= most)).all(axis=1)
        self._selected = crowd.entities[is_inside].tolist()
        self._chosen = None

    def draw_on_top(self) -> None:
        scene = self._scene
        if rally_point := self._simulation.rally_point:
            scene.draw_marked([scene.ring(rally_point, 0.3), scene.ring(rally_point, 0.9)], _RALLY)
        crowd = self._simulation.crowd
        selected = crowd.positions[np.isin(crowd.entities, self._selected)]
        scene.draw_marked([scene.ring(point, 0.4) for point in selected], ACCENT)
        if agent := self._chosen_agent():
            route = np.vstack([agent.position, agent.waypoints])
            scene.draw_marked([route, scene.ring(agent.position, 0.8), scene.ring(route[-1], 0.25)], ACCENT)

    def controls(self) -> list[Control]:
        simulation = self._simulation
        fewer = max((count for count in _COUNTS if count < simulation.npc_count), default=0)
        more = min((count for count in _COUNTS if count > simulation.npc_count), default=MOST_NPCS)
        counts = {"-": fewer, "+": more, "=": more}
        resize = {key: functools.partial(simulation.set_npc_count, count) for key, count in counts.items()}
        saves = {"F5": self._scene.quick_save, "F9": self._scene.quick_load}
        return [
            Control("click", "ask an NPC, or send all", {}),
            Control("shift drag", "select, then click", {}),
            Control("G", f"formation: {self._formation}", {"g": self._next_formation}),
            Control("R", "roam again", {"r": self._roam}),
            Control("M", "one NPC to a tile", {"m": self._scene.switch_avoidance}, simulation.is_on_tiles),
            Control("-  +", "fewer, more NPCs", resize),
            Control("F5, F9", "save, load", saves, self._scene.saved is not None),
        ]

    def readings(self) -> list[Row]:
        simulation = self._simulation
        stats = simulation.navigation.stats
        statuses = np.bincount(simulation.crowd.statuses, minlength=len(Status))
        hit_rate = stats.cache_hits / max(stats.cache_hits + stats.searches, 1)
        steps = max(self._steps, 1)
        self._steps = 0
        times = {name: seconds / steps for name, seconds in simulation.seconds_in.items()}
        simulation.seconds_in.clear()
        return [
            heading("crowd", f"{simulation.npc_count:,} NPCs"),
            Row("waiting / blocked", f"{statuses[Status.WAITING]:,} / {statuses[Status.BLOCKED]:,}"),
            Row("arrivals", f"{simulation.arrivals:,}"),
            Row("queue", f"{stats.pending:,}"),
            Row("searches", f"{stats.searches:,}"),
            Row("cache hit rate", f"{hit_rate:.0%}"),
            heading("processors", f"{sum(times.values()) * 1000:.2f} ms"),
            *(Row(name, f"{seconds * 1000:.2f} ms", bar=seconds / STEP) for name, seconds in times.items()),
        ]

    def notice(self, pointer: Point) -> str:
        if agent := self._chosen_agent():
            facts = [f"NPC {self._chosen}: {agent.status.name}"]
            if 0 < agent.remaining < math.inf:
                facts.append(f"{agent.remaining / self._scene.tile:.0f} tiles to go")
            return "   ·   ".join(filter(None, [*facts, hold_up(agent)]))
        if group := self._living_selected():
            return f"{len(group):,} selected. Click to send them in formation, or press R to let them roam."
        return "The crowd is gathering. Press R to let it roam." if self._simulation.rally_point else ""

    def _next_formation(self) -> None:
        self._formation = next_after(self._formation, _FORMATIONS)

    def _roam(self) -> None:
        self._selected = []
        self._simulation.rally(None)

    def _living_selected(self) -> list[int]:
        return list(filter(esper.entity_exists, self._selected))

    def _chosen_agent(self) -> Agent | None:
        if self._chosen is None or not esper.entity_exists(self._chosen):
            return None
        return esper.component_for_entity(self._chosen, Agent)

    def _entity_at(self, point: Point) -> int | None:
        crowd = self._simulation.crowd
        tile = self._scene.tile
        gaps = np.hypot(*(crowd.positions - (point[0], point[1] - _CHEST_HEIGHT * tile)).T)
        return int(crowd.entities[gaps.argmin()]) if (gaps < _PICK_REACH * tile).any() else None


def hold_up(agent: Agent) -> str:
    """Why an agent stands still, if it does."""
    status = agent.status
    path = agent.path
    if status == Status.NO_PATH and path is not None:
        return f"No route: {path.outcome.name.lower().replace('_', ' ')}."
    if status not in (Status.MOVING, Status.BLOCKED) or (handle := handle_of(agent)).state is None:
        return _REASONS.get(status, "")
    if agent.speed == 0:
        return "Its speed is 0."
    agents = handle.state.agents
    if agents.crossing["state"][handle.slot] == LinkState.QUEUED:
        return "It is waiting for its turn on a link."
    if agents.surroundings["right_of_way"][handle.slot] == RightOfWay.GIVING_WAY:
        return "It is giving way."
    is_held_up = status == Status.BLOCKED or agents.intent["progress"][handle.slot] < STALLED
    return "Others are in its way." if is_held_up else ""
