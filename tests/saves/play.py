"""A seeded game with every feature, which can be saved and taken up again in another world or process.

It knows its agents by names of its own, so that what it does and sees is the same whatever their entities.
"""

import dataclasses
import hashlib
import itertools
import json
import math
import random

import esper
import numpy as np

import navdemo
from navdemo import Agent, Profile
from tests.game import Position
from tests.saves.settings import Setting, SideSetting, WorldSetting

FRAME_TIMES = 0, 1 / 144, 1 / 60, 1 / 60, 1 / 60, 1 / 30, 0.1
EVENTS = [
    "on_arrived",
    "on_path_failed",
    "on_link_entered",
    "on_link_left",
    "on_zone_entered",
    "on_zone_left",
    "on_jumped",
    "on_landed",
]
PROFILES = [None] * 4 + [Profile(keys=["key"]), Profile(speeds={"mud": 0.5}), Profile(terrain={"mud": 3})]
PROFILES += [Profile(flies=True), Profile(terrain={"mud": math.inf}, keys=["key"])]
_WORLDS = itertools.count()


class Play:
    """Each has an esper world of its own, which `close` deletes."""

    new_setting, profiles = Setting, PROFILES

    def __init__(self, mode, seed, saved=None, *, with_grid=False):
        """`saved` is what `save` returned."""
        self.setting = self.new_setting(mode, seed)
        self.random = random.Random(self.setting.seed)
        self.heard = []
        self.world = f"play {next(_WORLDS)}"
        esper.switch_world(self.world)
        self.handlers = [self.handler_for(name) for name in EVENTS]
        for name, handler in zip(EVENTS, self.handlers, strict=True):
            esper.set_handler(name, handler)
        if saved:
            self.load(*saved, self.setting.grid() if with_grid else None)
        else:
            self.begin()

    def begin(self):
        setting = self.setting
        navigation = navdemo.NavigationSystem(setting.grid(), **setting.navigation)
        options = {"avoidance": setting.avoidance, "move": setting.move, "seed": -setting.seed}
        self.crowd = navdemo.install(navigation, position_component=setting.component, facings=8, **options)
        self.entities, self.born = {"flag": esper.create_entity(Position(*self.point()))}, 0
        self.haunts = [self.point() for _ in range(3)]
        for _ in range(40):
            self.order(self.spawn())

    def save(self):
        """The crowd's save, and the game's own beside it."""
        esper.switch_world(self.world)
        bodies = [entity for entity in self.entities.values() if esper.has_component(entity, Position)]
        flag = dataclasses.astuple(esper.component_for_entity(self.entities["flag"], Position))
        own = [self.random.getstate(), self.entities, self.born, self.haunts, bodies, flag]
        return self.crowd.save(), json.dumps(own)

    def load(self, data, own, grid):
        state, entities, self.born, self.haunts, bodies, flag = json.loads(own)
        self.random.setstate((state[0], tuple(state[1]), state[2]))
        for _ in range(7):
            esper.create_entity()
        made = {saved: esper.create_entity(Position(*flag)) for saved in reversed(bodies)}
        self.crowd = navdemo.restore(
            data, grid=grid, entities=made, position_component=self.setting.component
        )
        self.entities = {name: self.crowd.restored.get(entity) for name, entity in entities.items()}

    def close(self):
        esper.switch_world(self.world)
        esper.event_registry.clear()  # esper would look for a dead handler in whichever world is current.
        esper.switch_world("default")
        esper.delete_world(self.world)

    @property
    def grid(self):
        return self.crowd.navigation.grid

    @property
    def names(self):
        return list(self.entities)[1:]

    def agent(self, name):
        return esper.component_for_entity(self.entities[name], Agent)

    def has_gravity(self, name):
        return self.agent(name).profile.gravity is not None

    def name_of(self, entity):
        return next((name for name, own in self.entities.items() if own == entity), None)

    def handler_for(self, event):
        def handler(entity, place=None):
            cells = place and (place.cells if "zone" in event else (place.from_cell, place.to_cell))
            self.heard.append((event, name := self.name_of(entity), cells))
            if self.random.random() < 0.3:
                (self.delete if self.random.random() < 0.05 else self.order)(name)

        return handler

    def cell(self):
        return self.random.randrange(self.setting.side), self.random.randrange(self.setting.side)

    def patch(self):
        (x, y), side, reach = self.cell(), self.setting.side, self.random.choice([1, 1, 2, 5, 40])
        across, down = self.random.sample([reach, self.random.choice([1, 3])], 2)
        return list(itertools.product(range(x, min(x + across, side)), range(y, min(y + down, side))))

    def point(self):
        cell = self.cell() if self.random.random() < 0.97 else (-3, 5)
        return [along + self.random.uniform(-2, 2) for along in self.grid.center_of(cell)]

    def spawn(self):
        choose, setting = self.random.choice, self.setting
        place, radius = self.point(), choose([None, None, 1, 3, 6 if setting.has_wide else 2])
        has_body = setting.component and (not setting.move or self.random.random() < 0.8)
        agent = Agent(
            None if has_body else place,
            speed=choose([0, 20, 30, 30, 150]),
            radius=radius,
            profile=choose(self.profiles),
        )
        name, self.born = f"agent {self.born}", self.born + 1
        self.entities[name] = esper.create_entity(agent, *[Position(*place)] if has_body else [])
        if self.random.random() < 0.3:
            self.equip(name)
        return name

    def equip(self, name):
        agent, choose = self.agent(name), self.random.choice
        agent.team, agent.mass, agent.priority = (
            choose([None, 0, 1]),
            choose([None, 0.1, math.inf]),
            choose([0, 5]),
        )
        if self.setting.has_shapes:
            agent.box = choose([None, (5, 3), (3, 6)])
        if self.setting.avoidance != "tiles":
            agent.layers, agent.avoids = choose([0, 1, 2, 3]), choose([-1, -1, 0, 2])
        if self.setting.has_vehicles:
            agent.acceleration, agent.turn_rate = choose([None, 30, 400]), choose([None, 2, 20])

    def delete(self, name):
        esper.delete_entity(self.entities.pop(name), immediate=self.random.random() < 0.5)

    def order(self, name):
        agent, choose, reach = self.agent(name), self.random.choice, self.random.uniform(0, 40)
        queue, flag, within = self.random.random() < 0.2, choose([True, False]), choose([0, 0, reach])
        leader = self.entities[choose([each for each in self.entities if each != name])]
        ends = [link.to_cell for link in self.grid.links] or [(1, 1)]
        orders = [
            lambda: agent.go_to(self.point(), within=within, closest=reach < 20, in_sight=flag, queue=queue),
            lambda: agent.go_to(choose(self.haunts), closest=flag),
            lambda: agent.go_to(self.grid.center_of(choose(ends)), queue=queue),
            lambda: agent.go_to_nearest([self.point(), *self.haunts], within=within, claim=flag, queue=queue),
            lambda: agent.flee(choose(self.haunts), distance=reach * choose([1, 10]), queue=queue),
            lambda: agent.patrol([self.point() for _ in range(3)], pause=choose([0, (0, 1)]), queue=queue),
            lambda: agent.walk([self.point() for _ in range(2)], loop=flag, queue=queue),
            lambda: agent.steer((self.random.uniform(-1, 1), choose([-1, 0, 0.5]))),
            lambda: agent.follow(leader, distance=reach, min_distance=within / 2, surround=flag),
            lambda: agent.follow(leader, distance=reach, queue=queue),
            lambda: agent.wander(distance=reach, queue=queue),
            agent.stop,
        ]
        choose(orders)()

    def order_many(self, name):
        members, choose = (
            [each for each in self.names if each == name or self.random.random() < 0.5],
            self.random.choice,
        )
        if self.random.random() < 0.5:
            goal, closest = choose([self.point(), self.haunts[0]]), choose([True, False])
            for member in members:
                self.agent(member).go_to(goal, closest=closest)
            return
        options = {"together": self.random.random() < 0.7, "queue": self.random.random() < 0.2}
        alike = [each for each in members if self.has_gravity(each) == self.has_gravity(name)]
        entities = [self.entities[member] for member in alike[:12]]
        self.crowd.move_group(entities, self.point(), formation=choose(["keep", "box", "wedge"]), **options)

    def meddle(self, name):
        agent, choose = self.agent(name), self.random.choice
        body = esper.try_component(self.entities[choose([name, "flag"])], Position)
        changes = [
            lambda: setattr(agent, "position", self.point()),
            lambda: agent.push((self.random.uniform(-9, 9), 3), duration=choose([0, 0.5])),
            lambda: setattr(agent, "paused", choose([True, False, False])),
            lambda: setattr(agent, "look_at", choose([None, self.point(), *self.entities.values()])),
            lambda: self.grid.set_opaque(self.patch(), choose([True, False, None])),
            lambda: setattr(agent, "speed", choose([0, 25, 80])),
            lambda: setattr(agent, "profile", choose(self.profiles)),
            lambda: setattr(agent, "radius", choose([2, 3, 5 if self.setting.has_wide else 1])),
            lambda: agent.face(self.point()),
            lambda: self.equip(name),
            lambda: body and setattr(body, "x", body.x + choose([1, 30])),
        ]
        choose(changes)()

    def edit(self, name):
        grid, choose, key = self.grid, self.random.choice, self.random.choice([None, None, "key"])
        switch = choose([None, *grid.obstacles, *grid.links, *grid.zones])
        timing = {
            "duration": choose([0, 0.5, 2]),
            "capacity": choose([None, 1]),
            "both_ways": choose([True, False]),
        }
        cell, other = self.cell(), self.cell()
        beside = (cell[0] - 1, cell[1]) if self.setting.seed % 2 == 0 else (cell[0], cell[1] - 1)
        has_side = min(beside) >= 0 and self.setting.shape != "staggered"
        crate = choose([None, *(each for each in grid.obstacles if each.outline)])
        outline = [np.add(grid.center_of(cell), (x * 5, choose([-7, -1, 3]))) for x in (-1, 0.2, 2)]
        with_shapes = [
            lambda: grid.add_shape(outline, key=key, opaque=choose([True, False])),
            lambda: crate and crate.move((choose([-3, 0.5]), 1)),
        ]
        edits = [
            *with_shapes * 4 * self.setting.has_shapes,
            lambda: grid.block(self.patch()),
            lambda: grid.unblock(self.patch()),
            lambda: grid.set_cost(self.patch(), choose([0.5, 1, 4])),
            lambda: grid.set_terrain(self.patch(), choose(["mud", "sand", None])),
            lambda: grid.add_obstacle(self.patch(), key=key),
            lambda: grid.add_zone(self.patch()),
            lambda: cell != other and grid.add_link(cell, other, cost=1, key=key, **timing),
            lambda: has_side and grid.block_edge(cell, beside, both_ways=timing["both_ways"]),
            lambda: switch and setattr(switch, "enabled", not switch.enabled),
            lambda: switch and switch.remove(),
        ]
        choose(edits)()

    def ask(self, name):
        navigation, ends, profile = (
            self.crowd.navigation,
            (self.cell(), self.cell()),
            self.random.choice(self.profiles),
        )
        questions = [
            lambda: self.heard.append(navigation.find_path(*ends, profile=profile).cells.tolist()),
            lambda: navigation.request(*ends, closest=True, profile=profile),
            navigation.update,
        ]
        self.random.choices(questions, [1, 4, 4])[0]()

    def track(self):
        """Two chase a point that drifts, and two flee from it."""
        point = self.haunts[2] = [along + self.random.uniform(0, 0.3) for along in self.haunts[2]]
        for name, within in zip(self.names, (0, 12), strict=False):
            self.agent(name).go_to(point, within=within)
        for name in self.names[2:4]:
            self.agent(name).flee(point, distance=50)

    def act(self):
        """Some frames are busy, and there are long lulls in which the tables catch up."""
        esper.switch_world(self.world)
        actions = {
            self.order: 8,
            self.order_many: 1,
            self.meddle: 3,
            self.edit: 3,
            self.ask: 1,
            self.delete: 1,
        }
        self.track()
        for _ in range(self.random.choice([0] * 5 + [1, 1, 4])):
            if len(self.names) < 5 or self.random.random() < 0.08:
                self.order(self.spawn())
            else:
                self.random.choices(list(actions), actions.values())[0](self.random.choice(self.names))

    def step(self):
        esper.switch_world(self.world)
        esper.process(dt := self.random.choice(FRAME_TIMES))
        for name in () if self.setting.move else self.names:
            body, (x, y) = (
                esper.component_for_entity(self.entities[name], Position),
                self.agent(name).velocity,
            )
            body.x, body.y = body.x + x * dt, body.y + y * dt

    def seen(self):
        """All that the game can read now, and what it has heard since it last asked."""
        esper.switch_world(self.world)
        crowd, names = self.crowd, {entity: name for name, entity in self.entities.items()}
        arrays = (
            crowd.positions,
            crowd.velocities,
            crowd.headings,
            crowd.facings,
            crowd.remaining,
            crowd.statuses,
        )
        lists = [
            list(map(names.get, each)) for each in (crowd.entities.tolist(), crowd.arrived, crowd.failed)
        ]
        heard, self.heard = self.heard, []
        return [array.tobytes() for array in arrays], lists, heard, crowd.navigation.stats

    def run(self, frames):
        """A digest of what it sees on the way."""
        digest = hashlib.sha256()
        for _ in range(frames):
            self.step()
            self.act()
            digest.update(repr(self.seen()).encode())
        return digest.hexdigest()


class SidePlay(Play):
    """Most of its agents have gravity."""

    new_setting = SideSetting
    profiles = (
        None,
        *[Profile(gravity=(0, -400), jump_height=20, air_speed=40)] * 3,
        Profile(
            gravity=(0, -300), jump_height=28, air_speed=30, fall_speed=90, drops_through=True, keys=["key"]
        ),
    )

    def order(self, name):
        agent, choose = self.agent(name), self.random.choice
        if not self.has_gravity(name) or choose(range(5)):
            super().order(name)
        elif choose([True, False]):
            agent.pace(
                distance=choose([12, math.inf]), pause=choose([0, (0, 1)]), queue=choose([True, False])
            )
        else:
            agent.steer((choose([-1, 0, 1]), 0))
            agent.jump()


class WorldPlay(Play):
    new_setting = WorldSetting

    def cell(self):
        """Neither it nor the cell before it is void."""
        gutter = self.setting.gutter
        lines = [line for line in range(self.setting.side) if not gutter.start <= line <= gutter.stop]
        return self.random.choice(lines), self.random.choice(lines)
