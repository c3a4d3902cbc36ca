"""A game in miniature: real esper, the public API, and a record of what was reported."""

import dataclasses

import esper
import numpy as np

import navdemo

DT = 1 / 60


@dataclasses.dataclass
class Position:
    x: float
    y: float


class Game:
    def __init__(self, grid, *, navigation=None, **options):
        self.grid = grid
        self.navigation = navigation or navdemo.NavigationSystem(grid)
        self.crowd = navdemo.install(self.navigation, **options)
        self.arrived, self.failed = [], []
        self.entity = {}

    def spawn(self, place, *components, goal=None, speed=4, **options):
        """An agent at a point, or at the centre of a cell given as integers."""
        agent = navdemo.Agent(self.point(place), speed=speed, goal=goal and self.point(goal), **options)
        self.entity[agent] = esper.create_entity(agent, *components)
        return agent

    def point(self, place):
        return self.grid.center_of(place) if isinstance(place[0], int) else place

    def frames(self, seconds, dt=DT):
        """Run, yielding after each frame."""
        for frame in range(round(seconds / dt)):
            self.step(dt)
            yield frame

    def step(self, dt=DT):
        esper.process(dt)
        self.arrived += self.crowd.arrived
        self.failed += self.crowd.failed

    def run(self, seconds, dt=DT):
        for _ in self.frames(seconds, dt):
            pass

    def trail(self, agent, seconds, dt=DT):
        return np.array([agent.position, *(agent.position for _ in self.frames(seconds, dt))])


def wall_depth(blocked, points, radius):
    """How far the deepest disc reaches into a wall or over the edge, by brute force on unit tiles."""
    walls = np.argwhere(np.pad(blocked, 1, constant_values=True))[:, ::-1] - 0.5
    points = np.reshape(points, (-1, 1, 2))
    distance = np.linalg.norm(np.maximum(np.abs(points - walls) - 0.5, 0), axis=2).min(axis=1)
    return float((radius - distance).max())


def length_of(points):
    return float(np.linalg.norm(np.diff(points, axis=0), axis=1).sum())


def open_grid(width, height, **options):
    return navdemo.Grid(np.zeros((height, width)), **options)


def count_reversals(trail, least_step=1e-3):
    steps = np.diff(trail, axis=0)
    steps = steps[np.linalg.norm(steps, axis=1) > least_step]
    return int(((steps[1:] * steps[:-1]).sum(axis=1) < 0).sum())
