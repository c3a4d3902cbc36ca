"""The maps on which random games are played and saved."""

import itertools
import random

import numpy as np

from navdemo.grid.blueprint import Blueprint, Identity
from navdemo.grid.geometry import Geometry, StaggeredGeometry
from navdemo.grid.grid import layers_of, shaped_grid
from navdemo.grid.realms import Area
from navdemo.grid.rebuild import new_grid, rebuild
from navdemo.grid.switch_data import LinkData, ZoneData
from tests.game import Position


class Setting:
    """All that a mode and a seed decide before play begins."""

    def __init__(self, mode, seed):
        choose = random.Random(f"setting {mode} {seed}").choice
        self.seed = choose(range(2**16))
        self.side = choose([16, 24, 24, 40, 110])
        self.shape = choose(["square"] * 3 + ["isometric", "staggered", "hexagonal"])
        self.rule = mode.diagonals
        self.avoidance = mode.avoidance
        self.component = choose([None, Position])
        self.move = self.avoidance == "tiles" or not self.component or choose([True, False])
        budget = choose([0.01, 0.03, 0.1]) if mode.has_tight_budget else 2
        self.navigation = {"budget_ms": budget, "cache_size": choose([0, 50, 4096])}
        self.navigation |= {"max_queries": choose([None, 3, 256]), "memory_mb": choose([0, 1, 256, 256])}
        self.has_shapes = choose([False, False, True])
        self.has_vehicles = self.avoidance != "tiles"
        self.has_wide = self.avoidance != "tiles" and self.shape != "hexagonal"

    def grid(self):
        side, draw = self.side, random.Random(f"map {self.seed}").random
        walls = [[draw() < 0.15 for _ in range(side)] for _ in range(side)]
        if self.shape in ("square", "isometric"):
            steps = ((8, 0), (0, -8)) if self.shape == "square" else ((6, 3), (-6, 3))
            geometry = Geometry(side, side, (5, -3), *steps, (8, 8))
        else:
            kind = {
                "axis": "xy"[self.seed % 2],
                "first_shifted": True,
                "hexagonal": self.shape == "hexagonal",
            }
            geometry = StaggeredGeometry(side, side, (4, 4), (9, 8), **kind)
        grid = shaped_grid(geometry, walls, None, self.rule)
        grid.add_obstacle([(3, 3), (4, 3)])
        return grid


class SideSetting(Setting):
    def __init__(self, mode, seed):
        super().__init__(mode, seed)
        self.shape, self.side = "square", min(self.side, 40)
        self.has_vehicles = self.has_wide = False

    def grid(self):
        grid, draw = super().grid(), random.Random(f"ladders {self.seed}").randrange
        grid.block([(x, self.side - 1) for x in range(3, self.side)])
        for terrain, height in [("ladder", 5), ("ladder", 3), ("hazard", 1)] * (self.side // 8):
            x, y = draw(self.side), draw(self.side - height)
            grid.set_terrain([(x, y + down) for down in range(height)], terrain)
        return grid


class WorldSetting(Setting):
    """Four maps with a cross of void between them, and exits. An `update` changes their walls and order."""

    def __init__(self, mode, seed):
        super().__init__(mode, seed)
        self.side = min(self.side, 40)
        self.gutter = range(self.side // 2 - 2, self.side // 2 + 2)

    def grid(self, update=0):
        whole = Blueprint.of(layers_of(super().grid()))
        geometry, draw = whole.geometry, random.Random(f"exits {self.seed} {update}")
        corners = list(itertools.product((0, self.gutter.stop), repeat=2))
        size = self.gutter.start
        areas = tuple(
            Area("abcde"[index + update], *corner, size, size, (0, 0), index)
            for index, corner in enumerate(corners)
        )
        plan = Blueprint.void(geometry, whole.rule, areas)
        for area in areas:
            plan.walls[area.cells(geometry)] = plan.filled[area.cells(geometry)] = whole.walls[
                area.cells(geometry)
            ]
            plan.add(ZoneData(area.cells(geometry), True), Identity(area.name, "map", "", 0, (0, 0)))
        for number, (here, there) in enumerate(itertools.permutations(areas, 2)):
            *sources, target = geometry.nodes_at(
                np.array(
                    [*sorted(draw.sample(list(here.cells(geometry)), 2)), draw.choice(there.cells(geometry))]
                )
            ).tolist()
            link = LinkData(tuple(sources), target, 1.0, False, 0.0, None, None, True)
            plan.add(link, Identity(here.name, "exit", "", number + 1, (0, 0)))
        rebuild(grid := new_grid(plan), plan)
        layers_of(grid).as_loaded = plan.kept()
        return grid
