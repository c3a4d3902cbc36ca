"""The demo's game: NPCs that cross a level, each taking a new goal when it arrives."""

import collections
import copy
import os
import time
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import esper
import numpy as np

import navdemo
from navdemo import Agent, Level, NavigationSystem, Profile, Rules
from navdemo._checks import Point
from navdemo._kernel import Floats, Longs
from navdemo.ecs.processors import PROCESSORS
from navdemo.grid.access import geometry_of
from navdemo.grid.grid import layers_of
from navdemo.navigation.system import region_map_of
from navdemo.tiled.level import files_of, is_side_view
from navdemo.tiled.world_file import is_world

STEP = 1 / 60  # Seconds, wherever a run has to be repeatable.
MOST_NPCS = 100_000

_BUDGET_MS = 6.0  # This game does nothing else, and thousands may all want a route at once.
# The default crowd, and the free cells that it needs.
_USUAL_NPCS = 2000
_USUAL_CELLS = 8000
_CELLS_PER_NPC = 8  # The default on smaller levels, whose corridors would choke.
_SPEEDS = 2.2, 3.4  # Tiles a second.
_HAUNTS = 8  # Places that many NPCs make for, so that there are searches to share.
_HAUNT_SHARE = 0.25  # Of all trips.
_HAUNT_REACH = 4.0  # Tiles. Near enough, or everyone would queue for one cell.


def open_level(path: str | os.PathLike[str], rules: Rules | None = None, view: str | None = None) -> Level:
    """A level on which there is somewhere to stand."""
    load = navdemo.load_world if is_world(path) else navdemo.load_level
    level = load(path, rules=rules or Rules(), view=view)
    if level.grid.blocked.all():
        error = navdemo.LevelError(f"{path}: every cell is blocked; 'navdemo inspect' shows why")
        error.files = files_of(level)
        raise error
    return level


def _jumper_for(tile: float) -> Profile:
    return Profile(
        gravity=(0, -56 * tile),
        jump_height=3.5 * tile,
        air_speed=6 * tile,
        fall_speed=25 * tile,
        drops_through=True,
    )


def mainland(navigation: NavigationSystem, profile: Profile | None = None) -> Longs:
    """The n x 2 cells of the largest region, and of those that links join to it there and back."""
    regions = region_map_of(navigation, profile)
    cells = np.argwhere(regions >= 0)[:, ::-1]
    _, firsts, region_of, sizes = np.unique(
        regions[regions >= 0], return_index=True, return_inverse=True, return_counts=True
    )
    home = cells[firsts[sizes.argmax()]]
    is_joined = [
        navigation.reachable(home, cell, profile=profile)
        and navigation.reachable(cell, home, profile=profile)
        for cell in cells[firsts]
    ]
    return np.compress(np.take(is_joined, region_of), cells, axis=0)


def _standing_places(navigation: NavigationSystem, profile: Profile | None) -> Floats:
    """The middles of the mainland's cells. Those with any shape in them are left out, if others remain."""
    cells = mainland(navigation, profile)
    is_clear = ~np.broadcast_to(layers_of(navigation.grid).shaped_cells(), navigation.grid.blocked.shape)
    clear = cells[is_clear[cells[:, 1], cells[:, 0]]]
    return geometry_of(navigation.grid).centres_of(clear if len(clear) else cells)


class SavedGame(NamedTuple):
    """The crowd's save, and the demo's own state beside it."""

    crowd: bytes
    npcs: list[int]
    arrivals: int
    rally_point: Point | None
    random: np.random.Generator
    commanded: list[int]
    is_on_tiles: bool


class Simulation:
    """Fills the current esper world, until `close`."""

    def __init__(self, level: Level, npc_count: int | None, seed: int) -> None:
        self.level = level
        self.navigation = NavigationSystem(level.grid, budget_ms=_BUDGET_MS)
        self.navigation.prepare()
        self.crowd = navdemo.install(self.navigation, seed=seed)
        self._seed = seed
        self.is_on_tiles = False
        self.arrivals = 0
        self.rally_point: Point | None = None
        self.seconds_in: dict[str, float] = collections.defaultdict(float)  # By processor, in total.
        self._tile = geometry_of(level.grid).tile
        self._profile = _jumper_for(self._tile) if is_side_view(level) else None
        self.places = _standing_places(self.navigation, self._profile)
        self._random = np.random.default_rng(seed)
        self._haunts = self._random.choice(self.places, _HAUNTS)
        self._npcs: dict[int, Agent] = {}
        self._commanded: set[int] = set()  # Those that were sent as a group, and so do not roam.
        self._time_processors()
        if npc_count is None:
            is_roomy = len(self.places) >= _USUAL_CELLS
            npc_count = _USUAL_NPCS if is_roomy else len(self.places) // _CELLS_PER_NPC + 1
        self.set_npc_count(npc_count)

    @property
    def npc_count(self) -> int:
        return len(self._npcs)

    def set_npc_count(self, count: int) -> None:
        """Spawn NPCs on cells of their own, as far as those go round, or delete the newest."""
        while len(self._npcs) > count:
            esper.delete_entity(entity := self._npcs.popitem()[0])
            self._commanded.discard(entity)
        for place in np.resize(self._random.permutation(len(self.places)), count - len(self._npcs)):
            agent = Agent(
                self.places[place], speed=self._random.uniform(*_SPEEDS) * self._tile, profile=self._profile
            )
            self._npcs[esper.create_entity(agent)] = agent
            self._give_goals([agent])

    def step(self, dt: float) -> None:
        esper.process(dt)
        self.arrivals += len(self.crowd.arrived)
        if self.rally_point is None:
            ended = self.crowd.arrived + self.crowd.failed
            self._give_goals(self._npcs[entity] for entity in ended if entity not in self._commanded)

    def rally(self, point: Point | None) -> None:
        """Send everyone to a point and keep them there, or with None, let them roam again."""
        self.rally_point = point
        self._commanded = set()
        self._give_goals(self._npcs.values())

    def move_group(self, entities: list[int], point: Point, formation: str) -> None:
        self.crowd.move_group(entities, point, formation=formation)
        self._commanded.update(entities)

    def switch_avoidance(self) -> None:
        """Between discs and one NPC to a tile. It makes a new `crowd`, in which all keep their orders."""
        self.crowd.uninstall()
        self.is_on_tiles = not self.is_on_tiles
        avoidance: Literal["tiles", True] = "tiles" if self.is_on_tiles else True
        self.crowd = navdemo.install(self.navigation, seed=self._seed, avoidance=avoidance)
        self._time_processors()

    def save(self) -> SavedGame:
        own = list(self._npcs), self.arrivals, self.rally_point, copy.deepcopy(self._random)
        return SavedGame(self.crowd.save(), *own, sorted(self._commanded), self.is_on_tiles)

    def load(self, saved: SavedGame) -> None:
        """It makes a new `crowd` and `navigation`. Living NPCs keep their entities, and so their looks."""
        self.crowd.uninstall()
        for entity in self._npcs.keys() - set(saved.npcs):
            esper.delete_entity(entity, immediate=True)
        living = {entity: entity for entity in saved.npcs if entity in self._npcs}
        self.crowd = navdemo.restore(saved.crowd, grid=self.level.grid, entities=living)
        entities = map(self.crowd.restored.__getitem__, saved.npcs)
        self._npcs = {entity: esper.component_for_entity(entity, Agent) for entity in entities}
        self._random = copy.deepcopy(saved.random)
        self.navigation = self.crowd.navigation
        self.arrivals = saved.arrivals
        self.rally_point = saved.rally_point
        self._commanded = set(map(self.crowd.restored.__getitem__, saved.commanded))
        self.is_on_tiles = saved.is_on_tiles
        self._time_processors()

    def time_processor(self, processor: Any) -> None:
        """Count its time in `seconds_in`. `esper.timed_process` rounds to whole milliseconds."""
        process = processor.process
        name = type(processor).__name__.removesuffix("Processor").lower()

        def timed_process(dt: float) -> None:
            began = time.perf_counter()
            process(dt)
            self.seconds_in[name] += time.perf_counter() - began

        processor.process = timed_process

    def close(self) -> None:
        self.crowd.uninstall()
        esper.clear_database()

    def _time_processors(self) -> None:
        for kind in PROCESSORS:
            self.time_processor(esper.get_processor(kind))

    def _give_goals(self, agents: Iterable[Agent]) -> None:
        for agent in agents:
            if self.rally_point is None:
                self._roam(agent)
            else:
                agent.go_to(self.rally_point, closest=True)

    def _roam(self, agent: Agent) -> None:
        is_haunt = self._random.random() < _HAUNT_SHARE
        places, reach = (self._haunts, _HAUNT_REACH) if is_haunt else (self.places, 0)
        x, y = places[self._random.integers(len(places))]
        if (x, y) == agent.goal:
            agent.stop()  # Or the order would count as a repeat, and never be reported.
        agent.go_to((x, y), within=reach * self._tile)
