"""A running game to make calls on, which can check that they did it no harm."""

import dataclasses
import math

import esper
import numpy as np

import navdemo
from navdemo import Agent, NavigationSystem, Status
from navdemo.grid.access import edges_of
from tests.support import draw

# Calls act on the left room. The right one, with a known path from S to G, must never notice.
ROOMS = """
    ......#S#G
    ..#...#.#.
    ..#.3.#.#.
    ......#...
"""
A, B = (0, 0), (5, 2)
TRAITS = "mass", "team", "layers", "avoids", "acceleration", "turn_rate"


@dataclasses.dataclass
class Position:
    x: float
    y: float


class Scene:
    """A running game: `agent` and `other` walk in the left room."""

    def __init__(self, *, grid=(), navigation=(), install=()):
        esper.clear_database()
        for kind in navdemo.ecs.processors.PROCESSORS:
            if esper.get_processor(kind):
                esper.remove_processor(kind)
        self.grid, self.marks = draw(ROOMS, **dict(grid))
        self.door, self.link = self.grid.add_obstacle((4, 0)), self.grid.add_link((0, 3), (5, 0), cost=9)
        self.navigation = NavigationSystem(self.grid, **dict(navigation))
        self.crowd = navdemo.install(self.navigation, **{"position_component": Position, **dict(install)})
        start, goal = self.grid.center_of(A), self.grid.center_of(B)
        self.tile = math.dist(self.grid.center_of((1, 1)), start)
        self.agent, self.other = Agent(start, speed=2, goal=goal), Agent(goal, speed=2, goal=start)
        self.body = Position(*start)
        self.entity, self.other_entity = esper.create_entity(self.agent, self.body), self.spawn(self.other)
        esper.process(0.05)

    def spawn(self, agent):
        return esper.create_entity(agent)

    def state(self):
        names = (
            "position",
            "speed",
            "radius",
            "profile",
            "priority",
            "status",
            "goal",
            "remaining",
            "queued",
            *TRAITS,
        )
        switches = self.door.enabled, self.link.enabled
        arrays = self.grid.blocked, self.grid.costs, edges_of(self.grid), self.crowd.positions
        agent = [getattr(self.agent, name) for name in names]
        return switches, [array.tolist() for array in arrays], agent, self.navigation.stats

    def check(self):
        """Play on for a while; then, with the stage cleared, ask and walk from S to G."""
        for _ in range(3):
            esper.process(0.1)
        assert_sound(self.crowd)
        for entity in self.crowd.entities.tolist():
            esper.delete_entity(entity)
        start, goal = self.marks["S"], self.marks["G"]
        request = self.navigation.request(start, goal)
        speed = min(40 * self.tile, 1e15)
        witness = Agent(self.grid.center_of(start), speed=speed, goal=self.grid.center_of(goal))
        self.spawn(witness)
        for _ in range(200):
            esper.process(0.1)
            if witness.status == Status.ARRIVED and request.done:
                break
        assert witness.cell == goal
        assert request.path.cost == self.navigation.find_path(start, goal).cost == 8


def assert_sound(crowd):
    assert np.isfinite([crowd.positions, crowd.velocities, crowd.headings]).all()
    assert (crowd.remaining >= 0).all()
    for _, agent in esper.get_component(Agent):
        assert np.isfinite([agent.position, agent.velocity, agent.heading, *agent.waypoints]).all()
        assert len(agent.cell) == 2
