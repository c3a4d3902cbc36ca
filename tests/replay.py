"""A busy game with every kind of order and edit, which prints digests of the crowd's state as it goes.

python -m tests.replay

Two builds or platforms agree bit for bit if they print the same. It uses only the public API, and chooses
with `random.Random`, whose numbers are the same everywhere.
"""

import hashlib
import json
import math
import pathlib
import random
import tempfile

import esper
import numpy as np

import navdemo
from navdemo import Agent, Profile

AGENTS, FRAMES, FRAMES_A_LINE = 400, 900, 100
FRAME_TIMES = 1 / 60, 1 / 60, 1 / 144, 0.05


def awkward_level():
    """Turned shapes on tiles of an odd size, so that loading it rounds at every step."""
    between = random.Random(0).uniform
    walls = [
        {"x": between(0, 900), "y": between(0, 900), "width": between(9, 90), "height": between(9, 90)}
        | {"id": index, "rotation": between(-360, 360), "ellipse": index % 2 == 0}
        for index in range(1, 61)
    ]
    layer = {"type": "objectgroup", "name": "walls", "offsetx": 0.1, "objects": walls}
    size = {"width": 50, "height": 50, "tilewidth": 37, "tileheight": 19}
    with tempfile.TemporaryDirectory() as folder:
        file = pathlib.Path(folder, "awkward.tmj")
        file.write_text(json.dumps({"orientation": "isometric", "layers": [layer], "tilesets": [], **size}))
        return navdemo.load_level(file, rules=navdemo.Rules(layers=["walls"], void_blocks=False))


class Replay:
    def __init__(self, grid, seed, avoidance):
        self.grid, self.random, self.on_tiles = grid, random.Random(seed), avoidance == "tiles"
        self.cells = np.argwhere(~self.grid.blocked)[:, ::-1].tolist()
        across = np.subtract(self.grid.center_of((1, 0)), self.grid.center_of((0, 0)))
        self.tile = float(np.abs(across).sum())
        self.profiles = [None, None, Profile(terrain={"mud": 4.5}), Profile(terrain={"mud": math.inf})]
        self.profiles += [Profile(keys=["key"], speeds={"mud": 0.6})]
        self.haunts = [self.point() for _ in range(4)]  # Where crushes form.
        self.switches, self.crates, self.agents = [], [], {}
        self.crowd = navdemo.install(navdemo.NavigationSystem(self.grid), seed=7, avoidance=avoidance)
        for _ in range(AGENTS):
            self.spawn()

    def cell(self):
        return tuple(self.random.choice(self.cells))

    def tiles(self, least, most):
        return self.random.uniform(least, most) * self.tile

    def point(self):
        return tuple(along + self.tiles(-0.15, 0.15) for along in self.grid.center_of(self.cell()))

    def spawn(self):
        place = self.random.choice(self.haunts) if self.random.random() < 0.1 else self.point()
        profile = self.random.choice(self.profiles)
        agent = Agent(place, speed=self.tiles(2, 6), radius=self.tiles(0.12, 0.3), profile=profile)
        if self.random.random() < 0.3 and not self.on_tiles:
            agent.team, agent.layers = self.random.choice([None, 0, 1]), self.random.choice([1, 1, 2])
            agent.box = self.random.choice([None, None, (0.5 * self.tile, 0.3 * self.tile)])
            agent.avoids = self.random.choice([-1, 1])
            agent.acceleration = self.random.choice([None, self.tiles(4, 20)])
            agent.turn_rate = self.random.choice([None, self.random.uniform(2, 8)])
        self.agents[esper.create_entity(agent)] = agent
        self.order(agent)

    def delete(self):
        entity = self.random.choice(list(self.agents))
        del self.agents[entity]
        esper.delete_entity(entity)

    def order(self, agent):
        others = [entity for entity, other in self.agents.items() if other is not agent]
        orders = [
            lambda: agent.go_to(self.point()),
            lambda: agent.go_to(self.random.choice(self.haunts)),
            lambda: agent.go_to(self.point(), within=self.tiles(0.5, 4), closest=True),
            lambda: agent.go_to_nearest([self.point() for _ in range(3)]),
            lambda: agent.flee(self.random.choice(self.haunts), distance=self.tiles(5, 20)),
            lambda: agent.patrol([self.point() for _ in range(3)]),
            lambda: others and agent.follow(self.random.choice(others), distance=self.tiles(1, 3)),
            lambda: agent.wander(distance=self.tiles(2, 8)),
            lambda: agent.push((self.tiles(-2, 2), self.tiles(-2, 2))),
            lambda: setattr(agent, "position", self.point()),
            agent.stop,
            lambda: agent.go_to(self.point(), within=self.tiles(2, 6), in_sight=True, queue=True),
            lambda: agent.go_to_nearest(self.haunts, within=self.tiles(1, 2), claim=True),
            lambda: agent.face(self.point()),
            lambda: agent.steer((self.random.uniform(-1, 1), self.random.uniform(-1, 1))),
            lambda: agent.walk([self.point() for _ in range(2)]),
            lambda: (
                others
                and agent.follow(
                    others[0], distance=self.tiles(2, 4), min_distance=self.tiles(0, 2), surround=True
                )
            ),
            lambda: agent.push((self.tiles(-2, 2), self.tiles(-2, 2)), duration=0.4),
            lambda: setattr(agent, "look_at", self.point()),
        ]
        self.random.choice(orders)()

    def order_group(self):
        members = self.crowd.near(self.point(), self.tiles(3, 15))
        formation = self.random.choice(["keep", "box", "line", "wedge"])
        self.crowd.move_group(members, self.point(), formation=formation, queue=self.random.random() < 0.2)

    def edit(self):
        grid, cells = self.grid, [self.cell() for _ in range(3)]
        edits = [
            lambda: grid.block(cells),
            lambda: grid.unblock(cells),
            lambda: grid.set_cost(cells, self.random.uniform(1, 5)),
            lambda: grid.set_terrain(cells, "mud"),
            lambda: self.switches.append(grid.add_obstacle(cells)),
            lambda: self.switches.append(grid.add_link(*cells[:2], cost=self.random.uniform(1, 30))),
            lambda: self.switches.append(grid.add_obstacle(cells, key="key")),
            lambda: self.switches.append(grid.add_link(*cells[:2], cost=2, duration=0.7, capacity=2)),
            lambda: self.switches.append(grid.add_zone(cells)),
            lambda: self.crates.append(grid.add_shape(self.triangle())),
            lambda: self.crates and self.random.choice(self.crates).move((self.tiles(-1, 1), 0)),
            lambda: self.switches and self.flip(self.random.choice(self.switches)),
        ]
        self.random.choice(edits)()

    def triangle(self):
        return np.add(self.point(), [(self.tiles(-1, 1), self.tiles(-1, 1)) for _ in range(3)])

    def flip(self, switch):
        switch.enabled = not switch.enabled

    def frame(self):
        for _ in range(3):
            self.order(self.random.choice(list(self.agents.values())))
        for chance, act in (0.1, self.edit), (0.1, self.spawn), (0.1, self.delete), (0.03, self.order_group):
            if self.random.random() < chance:
                act()
        esper.process(self.random.choice(FRAME_TIMES))

    def state(self):
        crowd = self.crowd
        arrays = (
            crowd.entities,
            crowd.positions,
            crowd.velocities,
            crowd.headings,
            crowd.remaining,
            crowd.statuses,
        )
        return b"".join(array.tobytes() for array in arrays) + repr((crowd.arrived, crowd.failed)).encode()


class SideReplay(Replay):
    def spawn(self):
        jump = self.random.choice([40, 56])
        profile = Profile(gravity=(0, -900), jump_height=jump, air_speed=100, drops_through=jump > 40)
        agent = Agent(self.point(), speed=self.tiles(2, 6), box=(10, 14), profile=profile)
        self.agents[esper.create_entity(agent)] = agent
        self.random.choice([agent.pace, agent.jump, lambda: self.order(agent)])()


def main():
    levels = {name: navdemo.load_level(name) for name in ("town", "dungeon", "hexagonal", "cliffs")}
    for name, level in (levels | {"awkward": awkward_level(), "tiles": navdemo.load_level("town")}).items():
        places = np.array([point for each in level.objects for point in (each.center, *each.outline)])
        digest = hashlib.sha256(places.tobytes() + level.grid.blocked.tobytes() + level.grid.costs.tobytes())
        print(f"{name} as loaded: {level.grid.blocked.sum()} blocked, {digest.hexdigest()[:32]}")
        esper.switch_world(name)
        new_replay = SideReplay if name == "cliffs" else Replay
        replay, arrivals = new_replay(level.grid, name, "tiles" if name == "tiles" else True), 0
        for frame in range(1, FRAMES + 1):
            replay.frame()
            digest.update(replay.state())
            arrivals += len(replay.crowd.arrived)
            if frame % FRAMES_A_LINE == 0:
                print(f"{name} frame {frame}: {arrivals} arrivals, {digest.hexdigest()[:32]}")


if __name__ == "__main__":
    main()
