"""A seeded game that does everything at random, against what must always hold."""

import math

import esper
import numpy as np
import pytest

import navdemo
from navdemo import Agent, Profile, Status
from navdemo.crowd.agents.records import Relation
from tests.game import wall_depth
from tests.modes import MODES, in_every_mode
from tests.oracles import Oracle

SIDE = 18
DTS = [0, 1e-6, 1 / 144, 1 / 60, 1 / 60, 1 / 60, 1 / 30, 0.1, 0.7, 5]
# The most arrivals and failures that one order may report.
ALLOWED = {
    "go_to": (1, 1),
    "go_to_nearest": (1, 1),
    "flee": (1, 1),
    "patrol": (math.inf, math.inf),
    "follow": (0, 1),
    "wander": (0, 0),
    "stop": (0, 0),
    "move_group": (1, 1),
    "queued": (math.inf, math.inf),
}


class Play:
    def __init__(self, mode, seed):
        self.rng = rng = np.random.default_rng([seed, MODES.index(mode)])
        self.rule = mode.diagonals
        self.on_tiles = mode.avoidance == "tiles"
        self.grid = navdemo.Grid(rng.random((SIDE, SIDE)) < 0.15, diagonals=self.rule)
        self.navigation = navdemo.NavigationSystem(self.grid, budget_ms=0.05 if mode.has_tight_budget else 2)
        self.crowd = navdemo.install(self.navigation, avoidance=mode.avoidance)
        self.agents, self.tallies, self.switches, self.links = {}, {}, [], []
        self.haunts = [self.point(), self.point()]

    def point(self):
        """Anywhere, but often exactly on the edge or the corner of a tile."""
        point = self.rng.uniform(-0.3, SIDE + 0.3, 2)
        return tuple(np.where(self.rng.random(2) < 0.3, point.round(), point))

    def cell(self):
        return tuple(self.rng.integers(0, SIDE, 2).tolist())

    def pick(self, options):
        return list(options)[self.rng.integers(len(options))]

    def spawn(self):
        radius, profile = self.pick(
            [(0.3, None)] * 4
            + [(0.1, None), (0.45, None), (0.7, None), (0.3, Profile(size=2)), (0.3, Profile(flies=True))]
        )
        if self.on_tiles or self.rng.random() < 0.2:
            radius, profile = 0.3, self.pick([None, Profile(keys=["key"]), Profile(speeds={"mud": 0.5})])
        agent = Agent(self.point(), speed=self.pick([0, 2, 4, 4, 30]), radius=radius, profile=profile)
        if self.rng.random() < 0.5:
            self.equip(agent)
        entity = esper.create_entity(agent)
        self.agents[entity], self.tallies[entity] = agent, ["stop", 0, 0]

    def equip(self, agent):
        agent.team, agent.mass = self.pick([None, 0, 1]), self.pick([None, None, 0.1, math.inf])
        if self.on_tiles:
            return
        agent.layers, agent.avoids = self.pick([0, 1, 2, 3]), self.pick([-1, -1, 0, 2])
        agent.acceleration, agent.turn_rate = self.pick([None, 3, 40]), self.pick([None, 2, 20])

    def delete(self, entity):
        esper.delete_entity(entity, immediate=self.rng.random() < 0.5)
        del self.agents[entity]

    def order(self, entity):
        name, reach = self.pick([*list(ALLOWED)[:-2], "go_to", "go_to", "go_to"]), self.rng.uniform(0, 6)
        within, flag, queue = self.pick([0, 0, reach]), self.rng.random() < 0.5, self.rng.random() < 0.2
        arguments, options = {
            "go_to": ([self.point()], {"within": within, "closest": reach < 2, "in_sight": flag}),
            "go_to_nearest": ([[self.point(), self.pick(self.haunts)]], {"within": within, "claim": flag}),
            "flee": ([self.point()], {"distance": reach}),
            "patrol": ([[self.point(), self.point(), self.point()]], {}),
            "follow": ([self.pick([0, *(self.agents.keys() - {entity})])], {"distance": reach}),
            "wander": ([], {"distance": reach}),
            "stop": ([], {}),
        }[name]
        getattr(self.agents[entity], name)(
            *arguments, **options, **{"queue": queue} if name != "stop" else {}
        )
        self.note_order(entity, name)

    def note_order(self, entity, name):
        self.tallies[entity] = ["queued" if self.agents[entity].queued else name, 0, 0]

    def order_group(self, entity):
        members = [each for each in self.agents if each == entity or self.rng.random() < 0.3]
        formation = self.pick(["keep", "box", "line", "wedge", self.rng.normal(0, 2, (len(members), 2))])
        options = {"together": self.rng.random() < 0.7, "queue": self.rng.random() < 0.2}
        self.crowd.move_group(members, self.point(), formation=formation, **options)
        for member in members:
            self.note_order(member, "move_group")

    def meddle(self, entity):
        agent, choice = self.agents[entity], self.rng.integers(6)
        if choice == 0:
            agent.position = self.point()
        elif choice == 1:
            agent.push(self.rng.normal(0, 2, 2))
        elif choice == 2:
            agent.speed = self.pick([0, 3, 10])
        elif choice == 3:
            agent.face(self.point())
        elif choice == 4:
            self.equip(agent)
        else:
            agent.radius = self.pick([0.2, 0.3, 0.5 if self.on_tiles else 0.6])

    def edit(self):
        grid, choice, cell, other = self.grid, self.rng.integers(9), self.cell(), self.cell()
        if choice < 3:
            [grid.block, grid.unblock, lambda cell: grid.set_cost(cell, self.pick([0.5, 1, 4]))][choice](cell)
        elif choice == 3:
            self.switches.append(grid.add_obstacle([cell, other], key=self.pick([None, "key"])))
        elif choice == 7:
            grid.set_terrain([cell, other], "mud")
        elif choice == 8:
            self.switches.append(grid.add_zone([(x, cell[1]) for x in range(cell[0] + 1)]))
        elif choice == 4 and cell != other and len(self.links) < 2:
            timing = {"duration": self.pick([0, 0.5]), "capacity": self.pick([None, 1])}
            self.switches.append(link := grid.add_link(cell, other, cost=2, **timing))
            self.links.append((link, cell, other))
        elif self.switches:
            switch = self.pick(self.switches)
            switch.enabled = not switch.enabled

    def act(self):
        choice = self.rng.random()
        if choice < 0.2 or len(self.agents) < 3:
            self.spawn()
        elif choice < 0.45:
            self.edit()
        else:
            action = self.delete if choice < 0.55 else self.meddle if choice < 0.65 else self.order
            (self.order_group if choice > 0.95 else action)(self.pick(self.agents))

    def read(self, agent, array):
        return getattr(self.crowd._state.agents, array)[agent._handle.slot]

    def wide_and_escaping(self):
        """One that is too wide for where it was put walks straight to where it fits, past any corner."""
        wide = [agent for agent in self.agents.values() if agent.profile.size > 1 and agent.cell]
        return [agent for agent in wide if self.read(agent, "intent")["escape"]]

    def frame(self, dt):
        blocked = self.grid.blocked
        before = {entity: agent.position for entity, agent in self.agents.items()}
        waiting = [
            agent for agent in self.agents.values() if agent.status == Status.WAITING and not agent.path
        ]
        pushed_newcomers = [entity for entity, agent in self.agents.items() if agent._handle.read("push")]
        escaping = self.wide_and_escaping()
        esper.process(dt)
        escaping += self.wide_and_escaping()
        assert sorted(self.crowd.entities) == sorted(self.agents)
        for array in self.crowd.positions, self.crowd.velocities, self.crowd.headings:
            assert np.isfinite(array).all()
        for entity, agent in self.agents.items():
            if (dt == 0 or agent.speed == 0) and entity not in pushed_newcomers:
                assert agent.position == before[entity]
            was_clear = wall_depth(blocked, before[entity], agent.radius) < 1e-6
            was_clear &= not (agent.link or agent.profile.keys or self.on_tiles)
            if (
                was_clear
                and self.rule != "always"
                and agent.radius < 0.5
                and agent not in escaping
                and not agent.profile.flies
            ):
                assert wall_depth(blocked, agent.position, agent.radius) < 1e-6
        for column, entities in enumerate([self.crowd.arrived, self.crowd.failed]):
            for entity in entities:
                tally = self.tallies[entity]
                tally[column + 1] += 1
                assert tally[column + 1] <= ALLOWED[tally[0]][column], tally
        for agent in waiting:
            self.check_path(agent)
        self.check_claims_and_nearness()
        if self.on_tiles and dt:
            seated = [
                agent for agent in self.agents.values() if self.read(agent, "tile")["node"] and not agent.link
            ]
            fixed = {agent.cell for agent in seated if not agent.speed}  # The game may put those anywhere.
            cells = [agent.cell for agent in seated if agent.cell not in fixed]
            assert len(set(cells)) == len(cells)

    def check_claims_and_nearness(self):
        agents, (point, distance) = self.agents, (self.haunts[0], 5)
        claimed = [agent.goal for agent in agents.values() if agent._handle.order.claims and agent.goal]
        assert len(set(claimed)) == len(claimed)
        near = {entity for entity, agent in agents.items() if math.dist(agent.position, point) <= distance}
        assert set(self.crowd.near(point, distance)) == near

    def check_path(self, agent):
        is_current = self.read(agent, "path")["target"] == self.read(agent, "target")["serial"]
        path = agent.path if is_current else None
        if (
            path
            and self.read(agent, "corridor")["final"]
            and agent.radius < 0.5
            and agent.profile == Profile()
        ):
            links = [
                (a, b, 2)
                for link, one, other in self.links
                if link.enabled
                for a, b in [(one, other), (other, one)]
            ]
            oracle = Oracle.of(self.grid, diagonals=self.rule, links=links)
            cheapest = oracle.cost_between(tuple(path.cells[0]), tuple(path.cells[-1]))
            if self.read(agent, "request")["relation"] in (Relation.AWAY_FROM, Relation.NEAR):
                assert path.cost >= cheapest - 1e-9  # These keep from a threat, or within a disc.
            else:
                assert path.cost == pytest.approx(cheapest)

    def check_that_orders_end(self):
        """Left in peace, everyone who was sent somewhere says how it went."""
        for agent in self.agents.values():
            agent.speed = agent.speed or 3  # Or it could bar a way for ever, as these could.
            agent.team, agent.mass, agent.layers, agent.avoids = None, None, 1, -1
        unended = [entity for entity in self.agents if ALLOWED[self.tallies[entity][0]] == (1, 1)]
        for _ in range(600):
            self.frame(0.1)
            if not (unended := [entity for entity in unended if self.tallies[entity][1:] == [0, 0]]):
                break
        assert [(self.tallies[entity], self.agents[entity]) for entity in unended] == []


@pytest.mark.slow(cases=1)
@in_every_mode
@pytest.mark.parametrize("seed", range(3))
def test_random_play_keeps_every_promise(mode, seed):
    play = Play(mode, seed)
    for _ in range(250):
        for _ in range(play.rng.integers(3)):
            play.act()
        play.frame(play.pick(DTS))
    play.check_that_orders_end()
