"""A small level from Tiled, an agent on it, and the checks that hold in every frame."""

import math
from typing import NamedTuple

import esper
import numpy as np

import navdemo
from navdemo import Status
from navdemo.grid.access import geometry_of
from tests.game import Position
from tests.promises.games import on_ground
from tests.tiled.maps import ORIENTATIONS
from tests.worlds.building import door, quietly, save_map

# It serves from above and from the side: agents go round the block, or jump it.
AIR, BLOCK, FLOOR = " " * 20, " " * 10 + "#" + " " * 9, "#" * 20
ROWS = "|".join([AIR] * 5 + [BLOCK, FLOOR])
LANE = 5  # The row that everyone starts in.


class Choice(NamedTuple):
    view: str
    maps: str
    walls: str
    crowd: str
    body: str
    order: str
    incident: str
    delay: float  # Seconds from the order to the incident.
    hz: int


class Errand:
    """Places are columns of the lane. Those from 10 on are on the second map, if there is one."""

    def __init__(self, choice, folder):
        self.choice, self.folder, self.dt = choice, folder, 1 / choice.hz
        self.has_gravity = choice.view == "side" and choice.body != "flyer"
        self.load()
        self.tile = geometry_of(self.grid).tile
        self.add_walls()
        self.options = {"position_component": Position} if choice.crowd in ("component", "physics") else {}
        self.install()
        self.entities, self.reports, self.trail, self.each_frame = {}, [], [], []
        self.agent = self.spawn(3, **self.traits())

    def install(self):
        avoidance = {"no avoidance": False, "tiles": "tiles"}.get(self.choice.crowd, True)
        navigation = navdemo.NavigationSystem(self.grid)
        self.crowd = navdemo.install(
            navigation, avoidance=avoidance, move=self.choice.crowd != "physics", **self.options
        )

    def load(self, is_updated=False):
        view, maps = self.choice.view, self.choice.maps
        rows = ROWS.replace(" ", "#", is_updated).replace(" ", " " if view == "side" else ".")
        header = ORIENTATIONS.get(view, {})
        options = {"view": "side" if view == "side" else "top", "y_up": maps != "y down"}
        if maps == "world":
            west = save_map(self.folder, "west", rows, door(18, LANE, "east", 3, LANE), **header)
            east = save_map(self.folder, "east", rows, door(1, LANE, "west", 16, LANE), **header)
            self.level = quietly(navdemo.load_world, [west, east], **options)
        else:
            self.level = quietly(navdemo.load_level, save_map(self.folder, "west", rows, **header), **options)
        self.grid = self.level.grid

    def add_walls(self):
        first = self.level.maps["west"]
        if self.choice.walls == "shape":  # A low wedge, past the block.
            corners = [first.center_of(cell) for cell in [(12, LANE + 1), (14, LANE + 1), (14, LANE)]]
            self.grid.add_shape(corners)
        elif self.choice.walls == "locked door":
            column = [self.grid.cell_at(first.center_of((12, y))) for y in range(LANE + 1)]
            self.grid.add_obstacle(column, key="brass", opaque=False)
        elif self.choice.walls == "slow ground":
            self.grid.set_terrain([self.grid.cell_at(self.point(x)) for x in range(4, 7)], "mud")

    def profile(self, **more):
        if self.choice.body == "flyer":
            return navdemo.Profile(flies=True, speeds={"mud": 0.5})
        if self.has_gravity:
            down = 1 if self.choice.maps == "y down" else -1
            more |= {"gravity": (0, down * 900), "jump_height": 40, "air_speed": 80}
        return navdemo.Profile(keys=["brass"], speeds={"mud": 0.5}, **more)

    def traits(self):
        tile = self.tile
        return {
            "box": {"box": (0.7 * tile, 0.5 * tile)},
            "wide": {"radius": 0.7 * tile},
            "vehicle": {"acceleration": 8 * tile, "turn_rate": 4},
            "immovable": {"mass": math.inf, "team": 1},
        }.get(self.choice.body, {})

    def point(self, column, row=LANE):
        maps = list(self.level.maps.values())
        return maps[-1 if column >= 10 else 0].center_of((column, row))

    def place(self, column):
        """Where the agent has room."""
        is_raised = self.choice.body == "wide" or self.choice.view not in ("top", "side")
        return self.point(column, LANE - (1 if self.choice.view == "side" else 2) * is_raised)

    def spawn(self, column, speed=4, **traits):
        point = self.place(column)
        agent = navdemo.Agent(point, speed=speed * self.tile, profile=self.profile(), **traits)
        self.entities[agent] = esper.create_entity(agent, Position(*point))
        return agent

    def distance(self, point, other):
        """In tiles."""
        return math.hypot(*on_ground(self.grid, np.subtract(point, other)))

    def distance_to(self, point):
        """With gravity, a point means the floor below it."""
        x, y = self.agent.position
        return self.distance((x, point[1] if self.has_gravity else y), point)

    def count(self, report):
        return self.reports.count((report, self.entities[self.agent]))

    def step(self, may_be_covered=False):
        for call in self.each_frame:
            call()
        esper.process(self.dt)
        self.reports += [("arrived", entity) for entity in self.crowd.arrived]
        self.reports += [("failed", entity) for entity in self.crowd.failed]
        for agent, entity in self.entities.items():
            body = esper.component_for_entity(entity, Position)
            if self.options:
                assert (body.x, body.y) == agent.position, "its component is elsewhere"
            assert (
                may_be_covered or agent.link or self.grid.is_free(agent.position, profile=self.walls_for)
            ), "in a wall"
            if self.choice.crowd == "physics" and not agent.link:
                body.x, body.y = np.add((body.x, body.y), np.multiply(agent.velocity, self.dt)).tolist()
        self.trail.append(self.agent.position)

    @property
    def walls_for(self):
        return self.profile() if self.choice.body == "flyer" else navdemo.Profile(keys=["brass"])

    def run(self, seconds, until=lambda: False):
        for _ in range(round(seconds / self.dt)):
            self.step()
            if until():
                return

    def come_to_rest(self):
        def have_ended():
            return all(each.status in (Status.ARRIVED, Status.IDLE) for each in self.entities)

        def are_still():
            return have_ended() and not any(any(each.velocity) or each.queued for each in self.entities)

        self.run(40, are_still)
        self.run(3)
        assert are_still(), [(each.status.name, each.cell, each.velocity) for each in self.entities]
        assert not self.count("failed"), "it reported a failure"
