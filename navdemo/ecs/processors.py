"""The four stages of a frame. `install` makes them; each takes `process(dt, *args, **kwargs)`."""

from typing import Any

import esper

from navdemo import _checks
from navdemo.ecs.bodies import Bodies
from navdemo.ecs.planner import Planner
from navdemo.ecs.pursuits import Pursuits
from navdemo.ecs.reports import Reports
from navdemo.ecs.roster import Roster
from navdemo.motion.swarm import Swarm
from navdemo.navigation import NavigationSystem

_SMOOTHING_SHARE = 5  # Smoothing ahead of need may take one part in this many of the frame's budget.


class Stages:
    """What the processors of one crowd share."""

    def __init__(
        self,
        navigation: NavigationSystem,
        position_component: type | None,
        avoidance: bool,
        move: bool,
        seed: int,
    ) -> None:
        self.navigation = navigation
        self.swarm = Swarm(navigation, avoidance=avoidance, move=move)
        self.roster = Roster(self.swarm, position_component)
        self.bodies = (
            None if position_component is None else Bodies(self.swarm, self.roster, position_component)
        )
        self.pursuits = Pursuits(self.swarm, self.roster, position_component)
        self.planner = Planner(self.swarm, self.roster, seed)
        self.reports = Reports(self.roster)
        self.arrays: dict[str, Any] = {}  # What `Crowd` has gathered since agents last changed.


class _Stage(esper.Processor):
    def __init__(self, stages: Stages) -> None:
        self._stages = stages


class LocateProcessor(_Stage):
    """Notices agents added and removed, and turns world positions and goals into cells."""

    def process(self, dt: float, *args: Any, **kwargs: Any) -> None:
        dt, stages = _checks.number(dt, "dt", least=0), self._stages
        stages.roster.refresh()
        stages.arrays.clear()
        if stages.bodies:
            stages.bodies.read()
        stages.pursuits.refresh()
        stages.planner.locate(dt)


class PathProcessor(_Stage):
    """Asks the `NavigationSystem` for paths, and lets it spend this frame's budget."""

    def process(self, dt: float, *args: Any, **kwargs: Any) -> None:
        stages = self._stages
        stages.planner.ask()
        stages.navigation.update()
        stages.planner.collect()


class WaypointProcessor(_Stage):
    """Turns cell paths into world waypoints, smoothed for each agent's radius."""

    def process(self, dt: float, *args: Any, **kwargs: Any) -> None:
        swarm = self._stages.swarm
        swarm.desk.spend(swarm.lay_waypoints(swarm.desk.frame_budget // _SMOOTHING_SHARE))


class MovementProcessor(_Stage):
    """Follows waypoints, avoids, writes positions and reports arrivals."""

    def process(self, dt: float, *args: Any, **kwargs: Any) -> None:
        stages = self._stages
        stages.reports.gather(stages.swarm.step(_checks.number(dt, "dt", least=0)))
        if stages.bodies:
            stages.bodies.write()
        stages.arrays.clear()
        stages.reports.dispatch()


PROCESSORS = LocateProcessor, PathProcessor, WaypointProcessor, MovementProcessor
