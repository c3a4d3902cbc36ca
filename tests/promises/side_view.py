"""The same for agents with gravity: `python -m tests.promises.side_view FIRST COUNT`."""

import math

import esper
import numpy as np

from navdemo import Status
from tests.game import Game
from tests.side_view.caves import SPOTS, random_cave, random_physics, reachable_from
from tests.side_view.trips import DEPTH
from tests.support import list_faults

SECONDS, LAST_PUSH = 40, 3
ENDLESS = "patrol", "wander", "pace"
AT_REST = Status.ARRIVED, Status.STOPPED_SHORT, Status.NO_PATH


class Npc:
    """Its start and its goal are spots of the oracle's. Its trail is of its feet."""

    def __init__(self, game, physics, rng, start, goal):
        self.game, self.start, self.goal = game, start, goal
        place, self.point = ((x / SPOTS, y - physics.height / 2) for x, y in (start, goal))
        box, speed = (physics.width, physics.height), rng.uniform(3, 7)
        self.agent = game.spawn(place, box=box, speed=speed, profile=physics.profile())
        self.order = rng.choice(["go_to"] * 3 + ["go_to_nearest", "flee", "follow", *ENDLESS])
        self.within, self.is_repeated = rng.choice([0, 0, 2.5]), rng.random() < 0.3
        self.is_pushed = rng.random() < 0.2
        self.trail = [place]

    def give_order(self, leader):
        agent, point = self.agent, self.point
        {
            "go_to": lambda: agent.go_to(point, within=self.within),
            "go_to_nearest": lambda: agent.go_to_nearest([point, (-5, -5)], within=self.within),
            "flee": lambda: agent.flee(point, distance=6),
            "follow": lambda: agent.follow(self.game.entity[leader.agent], distance=1 + self.within),
            "patrol": lambda: agent.patrol([point, self.trail[0]]),
            "wander": lambda: agent.wander(distance=5, pause=0),
            "pace": lambda: agent.pace(),
        }[self.order]()


def faults_of(npc, leader, cave, physics, ways, company):
    x, y = np.transpose(npc.trail) + np.array([[0], [physics.height / 2]])
    agent, arrivals = npc.agent, npc.game.arrived.count(npc.game.entity[npc.agent])
    if not np.isfinite([x, y]).all() or cave.in_solid(x, y, physics, DEPTH).any():
        yield "is in a solid"
    if cave.in_hazard(x, y, physics, DEPTH).any() and not npc.is_pushed:
        yield "enters a hazard"
    is_led_on = npc.order == "follow" and leader.order in (*ENDLESS, "follow")
    is_crowded_out = npc.order == "follow" and agent.status == Status.BLOCKED and company > 1
    if not (npc.order in ENDLESS or is_led_on or is_crowded_out or agent.status in AT_REST):
        yield f"is {agent.status.name} at the end"
    if npc.order.startswith("go_to") and not npc.is_pushed:
        if npc.goal in reachable_from(ways, npc.start) and (agent.status, arrivals) != (Status.ARRIVED, 1):
            yield f"is {agent.status.name}, and arrived {arrivals} times"
        room = npc.within + company * max(physics.width, physics.height) + 1e-3
        if agent.status == Status.ARRIVED and math.dist(agent.position, npc.point) > room:
            yield "has arrived far from its goal"
    if npc.order == "pace" and not npc.is_pushed and np.ptp(y) > 1e-3:
        yield "leaves its floor"


def broken_promises(seed):
    rng = np.random.default_rng(seed)
    cave = random_cave(rng, physics := random_physics(rng))
    spots = [spot for spot, is_on_floor in cave.spots(physics).items() if is_on_floor]
    if not spots:
        return []
    game, dt = Game(cave.grid(), avoidance=bool(seed % 4)), 1 / rng.choice([10, 30, 60]).item()
    ends = rng.choice(spots, (rng.integers(2, 6), 2)).tolist()
    npcs = [Npc(game, physics, rng, tuple(start), tuple(goal)) for start, goal in ends]
    pairs = list(zip(npcs, npcs[1:] + npcs[:1], strict=True))
    for frame in range(round(SECONDS / dt)):
        for npc, leader in pairs:
            if frame == 0 or npc.is_repeated:
                npc.give_order(leader)
            if npc.is_pushed and frame * dt < LAST_PUSH and rng.random() < dt:
                npc.agent.push(rng.uniform(-2, 2, 2), duration=rng.choice([0, 0.3]))
        game.step(dt)
        for npc in npcs:
            npc.trail.append(npc.agent.position)
    ways = cave.ways(physics)
    faults = [
        f"{index}, told to {npc.order}, {fault}: {npc.agent}"
        for index, (npc, leader) in enumerate(pairs)
        for fault in faults_of(npc, leader, cave, physics, ways, len(npcs) - 1)
    ]
    game.crowd.uninstall()
    esper.clear_database()
    return faults


if __name__ == "__main__":
    list_faults(broken_promises)
