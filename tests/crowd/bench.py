"""A crowd whose stages a test runs one at a time. To Python their subkernels are plain functions."""

import numpy as np

import navdemo
from navdemo.crowd.agents.profile_data import to_ground
from navdemo.crowd.movers.discs import DiscMover
from navdemo.crowd.movers.workers import Workers
from navdemo.crowd.state import CrowdState
from tests.game import DT, Game


class Bench:
    """Agents on a map drawn with `#` for walls. Points are complex, in tiles from the map's corner."""

    def __init__(self, *rows, diagonals="both_free", **options):
        walls = np.array([[cell == "#" for cell in row] for row in rows])
        self.game = Game(navdemo.Grid(walls, diagonals=diagonals), **options)
        self.state = self.game.crowd._state
        self.arrays = self.state.agents

    def plan(self):
        """A frame in which no time passes: all but the mover's part."""
        self.game.step(0)

    def move(self, seconds, dt=DT):
        """The mover's part alone. Returns where everyone is after each step."""
        trail = []
        for _ in range(round(seconds / dt)):
            self.state.mover.move(Workers(1), dt)
            self.state.clock += dt
            trail.append(self.point(self.arrays.body["position"][self.state.slots]))
        return np.array(trail)

    def rows(self, view):
        return self.state.rows(view, *self.state.active)

    def agent(self, view, slot=0):
        return row_of(self.rows(view), slot)

    def point(self, on_ground):
        return on_ground - self.on_ground(0j)

    def on_ground(self, point):
        return to_ground(self.state.profile_of(*self.state.active), point)


def row_of(rows, slot):
    """As a kernel sees it. An array that the crowd lacks is made up."""
    lacking = {name: np.zeros(slot + 1, each.dtype) for name, each in rows._asdict().items() if not len(each)}
    profile = rows.profile._replace(nodes=rows.profile.nodes.view(np.recarray))
    return rows._replace(profile=profile, **lacking)[slot]


def blank_crowd(grid):
    """With a group, and nobody in it."""
    state = CrowdState(navdemo.NavigationSystem(grid), DiscMover)
    return state, state.group_at(state.group_for(navdemo.Profile(), 0))


def write(agent, fields):
    """Set fields named like "intent.routed"."""
    for name, value in fields.items():
        array, field = name.split(".")
        getattr(agent, array)[field] = value
