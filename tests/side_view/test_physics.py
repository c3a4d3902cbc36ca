"""With `move=False`, a game's own physics applies `velocity`."""

import esper
import numpy as np
import pymunk
import pytest

from navdemo import Status
from tests.side_view.caves import SPOTS, Physics, random_cave, reachable_from
from tests.side_view.stage import BOX, Stage

TILE = 32


class World:
    """pymunk, in pixels, with its own gravity. Each step comes after the frame that gave the velocity."""

    def __init__(self, cave, physics, agent):
        self.agent, self.space = agent, pymunk.Space()
        self.space.gravity = 0, physics.gravity * TILE
        rows = np.pad(cave.rows == "#", ((0, 0), (1, 1)), constant_values=True)
        for y, row in enumerate(rows):
            for left, right in np.flatnonzero(np.diff(row, prepend=False, append=False)).reshape(-1, 2) - 1:
                corners = np.multiply([(left, y), (right, y), (right, y + 1), (left, y + 1)], TILE).tolist()
                self.space.add(pymunk.Poly(self.space.static_body, corners))
        self.body = pymunk.Body(1, float("inf"))
        self.body.position = tuple(np.multiply(agent.position, TILE))
        size = physics.width * TILE - 2, physics.height * TILE - 2
        self.space.add(self.body, pymunk.Poly.create_box(self.body, size, radius=1))

    def step(self, dt):
        self.body.velocity = tuple(np.multiply(self.agent.velocity, TILE))
        self.space.step(dt)
        self.agent.position = tuple(self.body.position / TILE)


def failures_in(seed):
    rng = np.random.default_rng(seed)
    physics = Physics(
        0.6, rng.choice([0.8, 1.7]).item(), 50, *rng.uniform([1.5, 4], [4, 8]).tolist(), np.inf, np.inf, False
    )
    rows = random_cave(rng, physics).rows
    stage = Stage(np.where(rows == "=", "#", np.where(rows == "H", ".", rows)), move=False)
    cave, dt, failures = stage.cave, rng.choice([1 / 30, 1 / 60]), []
    ways = cave.ways(physics)
    inner = {(x, y) for x, y in ways if x % SPOTS == SPOTS // 2}
    for start in rng.permutation(sorted(inner))[:4].tolist():
        goal = rng.choice(sorted(reachable_from(ways, tuple(start)) & inner))
        ends = [(x / SPOTS, y - physics.height / 2) for x, y in (start, goal)]
        agent = stage.add(*ends, box=(physics.width, physics.height), profile=physics.profile(), avoids=0)
        world = World(cave, physics, agent)
        for _ in stage.frames(30, dt):
            world.step(dt)
            if agent.status == Status.ARRIVED:
                break
        if np.hypot(*np.subtract(agent.position, ends[1])) > 0.15:
            failures.append((seed, physics, dt, ends, agent.status, agent.position))
    stage.crowd.uninstall()
    esper.clear_database()
    return failures


@pytest.mark.parametrize("seed", range(20))
def test_pymunk_carries_it_wherever_a_weaker_jumper_gets(seed):
    assert failures_in(seed) == []


def test_a_plain_sum_of_velocities_climbs_drops_and_reports_each_leap_once():
    rows = "b......... H###...... H......... H......... H......... H.=....... H........a ####..####"
    stage = Stage(rows, move=False)
    agent = stage.add("a", "b")
    for _ in stage.frames(6):
        agent.position = tuple(np.add(agent.position, np.divide(agent.velocity, 60)))
    assert (agent.position, agent.status) == (pytest.approx(stage.at["b"], abs=0.1), Status.ARRIVED)
    assert agent.velocity == (0, 0)
    assert stage.events == ["jumped", "landed"] * (len(stage.events) // 2) != []


@pytest.mark.parametrize("hz", [30, 60])
def test_physics_that_moves_it_down_and_then_along_keeps_it_running_down_a_slope(hz):
    """That is how arcade does it."""
    slope = " ".join(("#" * (2 + row) + "\\").ljust(12, ".") for row in range(6))
    stage = Stage(f"{'.' * 12} {'.' * 12} {slope} {'#' * 12}", move=False)
    agent = stage.add((1.0, 1.55), (10.5, 7.55), speed=7)
    for _ in stage.frames(1.6, 1 / hz):
        (x, y), (across, down) = agent.position, np.divide(agent.velocity, hz)
        floor = np.clip(x - 0.3, 2, 8) - 0.45
        agent.position = x + across, min(y + down, floor)
        assert agent.stance == "ground"
    assert agent.status == Status.ARRIVED


@pytest.mark.parametrize("hz", [10, 30, 60])
def test_physics_that_stops_a_jump_at_the_least_overlap_gets_it_round_a_platform(hz):
    """So does arcade's. It too moves along y first."""
    stage = Stage("......... ....b.... ....#.... ....a.... #########", move=False)
    agent = stage.add("a", "b")
    body = Physics(*BOX, *[0] * 6)
    for _ in stage.frames(4, 1 / hz):
        for axis in np.eye(2)[::-1]:
            step = np.multiply(agent.velocity, axis) / hz
            for share in np.linspace(1, 0, 50):
                x, y = place = agent.position + step * share
                if not stage.cave.in_solid(x, y + BOX[1] / 2, body, 1e-9):
                    break
            agent.position = place
    assert (agent.status, stage.events.count("jumped")) == (Status.ARRIVED, 1)
