"""Playing a game through the public API, and keeping a record."""

import dataclasses
import math

import esper
import numpy as np

import navdemo
from navdemo import Status
from navdemo.grid.access import geometry_of
from tests.promises.games import DRIFT_TIME, on_ground, profile_of

BUSY = Status.WAITING, Status.MOVING, Status.BLOCKED
LEGS = 3  # After which the game stops a patrol.
STROLL = 3  # Seconds after which it stops a wanderer, or one that it steers.
PATIENCE = 15  # Seconds in which nobody gets anywhere new, after which the game is given up.
LONGEST = 120
STILL = 0.05  # Tiles.
LENGTHS = "within", "distance", "min_distance", "radius", "acceleration"


@dataclasses.dataclass
class Body:
    x: float
    y: float


@dataclasses.dataclass
class Record:
    """The arrays are by frame and agent."""

    grid: navdemo.Grid
    points: np.ndarray  # In the world.
    places: np.ndarray  # On the ground.
    statuses: np.ndarray
    links: np.ndarray  # The index of the link that it is on or has just crossed, or -1.
    futile: np.ndarray  # Frames for which it has said MOVING on old ground.
    arrivals: list  # Frames, by agent, like the next.
    failures: list
    goals: list
    seconds: float  # Until all was still, or inf.


class Play:
    def __init__(self, game):
        self.game, self.grid = game, game.new_grid()
        self.tile = geometry_of(self.grid).tile
        self.options = {"position_component": Body if game.is_rounded else None}
        navigation = navdemo.NavigationSystem(self.grid, budget_ms=0.05 if game.mode.has_tight_budget else 2)
        self.crowd = navdemo.install(
            navigation, avoidance=game.mode.avoidance, seed=game.seed, **self.options
        )
        self.agents = [self.agent_for(npc) for npc in game.npcs]
        self.bodies = [Body(*agent.position) for agent in self.agents]
        self.entities = list(map(esper.create_entity, self.agents, self.bodies))
        self.crossed = {}

    def in_world(self, values):
        return {
            name: value * self.tile if name in LENGTHS and value else value for name, value in values.items()
        }

    def agent_for(self, npc):
        traits = self.in_world(npc.traits)
        return navdemo.Agent(
            self.grid.center_of(npc.start), speed=npc.speed * self.tile, profile=profile_of(npc), **traits
        )

    def give_orders(self, is_first, time):
        group, at = {}, self.grid.center_of
        for npc, agent, entity in zip(self.game.npcs, self.agents, self.entities, strict=True):
            options = self.in_world(npc.options)
            if npc.order == "move_group":
                group[entity] = npc
            elif npc.order == "queue":
                for cell in npc.target if is_first else ():
                    agent.go_to(at(cell), queue=True)
            elif npc.order == "idle" or not (is_first or agent.order):
                continue
            elif npc.order in ("wander", "follow", "steer"):
                getattr(agent, npc.order)(*self.entities[: npc.order == "follow"], **options)
            else:
                target = list(map(at, npc.target)) if isinstance(npc.target, list) else at(npc.target)
                if self.game.drift and npc.order in ("go_to", "flee"):
                    target = tuple(target + np.multiply(self.game.drift, min(time - DRIFT_TIME, 0)))
                getattr(agent, npc.order)(target, **options)
        if group:
            first = group[min(group)]
            self.crowd.move_group(list(group), at(first.target), **first.options)

    def happen(self, kind, *arguments):
        if kind == "wall":
            self.grid.block(*arguments)
        elif kind == "knock" and self.agents[arguments[0]].speed:
            self.agents[arguments[0]].push(arguments[1], duration=sum(arguments[2:]))
        elif kind == "pause":
            self.agents[arguments[0]].paused = arguments[1]
        elif kind == "save":
            data, same = self.crowd.save(), {entity: entity for entity in self.entities}
            self.crowd.uninstall()
            self.crowd = navdemo.restore(data, grid=self.grid, entities=same, **self.options)

    def on_link(self, entity, link):
        self.crossed[entity] = self.grid.links.index(link)

    def frame(self, number):
        """Returns where everyone is, the statuses, and the links."""
        game = self.game
        for time, *incident in game.incidents:
            if round(time * game.hz) == number:
                self.happen(*incident)
        if game.is_repeated or not number:
            self.give_orders(not number, number / game.hz)
        self.crossed = {}
        esper.process(1 / game.hz)
        for body in self.bodies if game.is_rounded else ():
            body.x, body.y = round(body.x), round(body.y)
        links = [
            self.grid.links.index(agent.link) if agent.link else self.crossed.get(entity, -1)
            for agent, entity in zip(self.agents, self.entities, strict=True)
        ]
        return [agent.position for agent in self.agents], [agent.status for agent in self.agents], links

    def run(self, rest):
        game, count = self.game, len(self.agents)
        frames, arrivals, failures = [], [[] for _ in range(count)], [[] for _ in range(count)]
        visited, futile, anchor, seconds = set(), [0] * count, math.inf, math.inf
        stirred = gained = max((round(time * game.hz) for time, *_ in game.incidents), default=0)
        for number in range(LONGEST * game.hz):
            points, statuses, links = self.frame(number)
            places = on_ground(self.grid, points)
            for told, entities in (arrivals, self.crowd.arrived), (failures, self.crowd.failed):
                for entity in entities:
                    index = self.entities.index(entity)
                    is_drifting = game.drift and game.npcs[index].order in ("go_to", "flee")
                    told[index] += [] if is_drifting and number < DRIFT_TIME * game.hz else [number]
            squares = (places * 2 // 1).tolist()
            past = sum(round(time * game.hz) <= number for time, kind, *_ in game.incidents if kind != "save")
            for index, npc in enumerate(game.npcs):
                legs = len(arrivals[index] + failures[index])
                key = index, min(legs, LEGS), past, *squares[index], *squares[0] * (npc.order == "follow")
                futile[index] = futile[index] + (statuses[index] == Status.MOVING) if key in visited else 0
                gained = gained if key in visited else max(gained, number)
                visited.add(key)
                is_done = legs >= LEGS if npc.order == "patrol" else number == STROLL * game.hz
                if is_done and npc.order in ("patrol", "wander", "steer"):
                    self.agents[index].stop()
            frames.append((points, places, statuses, links, futile.copy()))
            pairs = zip(game.npcs, statuses, strict=True)
            is_resting = any("pause" in npc.options and status == Status.ARRIVED for npc, status in pairs)
            if (
                is_resting
                or any(status in BUSY for status in statuses)
                or (rest and np.abs(places - anchor).max() > STILL)
            ):
                anchor, stirred = places, max(stirred, number + 1)
            elif number - stirred >= rest * game.hz:
                seconds = (stirred + 1) / game.hz
            if seconds < math.inf or number - gained > PATIENCE * game.hz:
                break
        goals = [agent.goal for agent in self.agents]
        return Record(
            self.grid, *map(np.array, zip(*frames, strict=True)), arrivals, failures, goals, seconds
        )


def play(game, rest=1.5):
    """Until every order has ended, and everyone has been still for `rest` seconds."""
    home = esper.current_world
    esper.switch_world("a tiny game")
    try:
        playing = Play(game)
        for event in "on_link_entered", "on_link_left":
            esper.set_handler(event, playing.on_link)
        return playing.run(rest)
    finally:
        esper.switch_world(home)
        esper.delete_world("a tiny game")
