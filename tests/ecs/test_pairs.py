"""Features in pairs, on each lattice and under each way of moving. Every frame is checked."""

import collections
import dataclasses
import math

import esper
import numpy as np
import pytest
from scipy.spatial.distance import pdist

import navdemo
from navdemo import Profile, Status
from navdemo.crowd.movers import workers
from navdemo.grid.geometry import Geometry, StaggeredGeometry
from navdemo.grid.grid import shaped_grid
from tests.game import Game
from tests.support import draw

DT, TILE = 1 / 30, 32
HOLDER, BIRD = Profile(keys=["brass"]), Profile(flies=True)
EVENTS = "on_link_entered", "on_link_left", "on_zone_entered", "on_zone_left"
YARDS = """
    .......#.........
    ..aa...D.c.......
    ..aa...D.........
    ..aa..l#m....g...
    .......#.........
    .c.....o.c.......
    .c.....o.........
"""


@dataclasses.dataclass
class Body:
    x: float
    y: float


def geometry_for(lattice, width, height):
    if lattice == "hexagons":
        layout = {"axis": "y", "first_shifted": False, "hexagonal": True}
        return StaggeredGeometry(width, height, (16, 900), (TILE, -28), **layout)
    steps = ((TILE, 0), (0, TILE)) if lattice == "squares" else ((TILE, -16), (-TILE, -16))
    return Geometry(width, height, (9, 900), *steps, (TILE, TILE))


class Yards(Game):
    """Two yards, parted by the marks in `walls`. Speeds and distances are in tiles."""

    def __init__(self, lattice, mode, walls, **options):
        rows = np.array([list(row) for row in YARDS.split()])
        self.at = {mark: [(int(x), int(y)) for y, x in np.argwhere(rows == mark)] for mark in set(YARDS)}
        self.geometry, self.mode = geometry_for(lattice, *rows.shape[::-1]), mode
        modes = {"tiles": {"avoidance": "tiles"}, "physics": {"move": False, "position_component": Body}}
        grid = shaped_grid(self.geometry, np.isin(rows, list(walls)), None, "both_free")
        super().__init__(grid, **modes.get(mode, {}), **options)
        self.heard, self.columns = collections.Counter(), collections.defaultdict(list)
        self.handlers = [lambda entity, _, name=name: self.heard.update([(name, entity)]) for name in EVENTS]
        for name, handler in zip(EVENTS, self.handlers, strict=True):
            esper.set_handler(name, handler)

    def spawn(self, cell, *, speed=4, **options):
        limits = {"acceleration": 8 * TILE, "turn_rate": 3} if self.mode == "vehicles" else {}
        bodies = [Body(*self.point(cell))] if self.mode == "physics" else []
        return super().spawn(cell, *bodies, speed=speed * TILE, **limits, **options)

    def squad(self, *profiles, **options):
        """One on each `a`, with the profiles in turn, sent as a group to `g`."""
        agents = [self.spawn(a, profile=profiles[i % len(profiles)]) for i, a in enumerate(self.at["a"])]
        self.crowd.move_group([self.entity[agent] for agent in agents], self.point(*self.at["g"]), **options)
        return agents

    def add_ladder(self):
        self.grid.add_link(*self.at["l"], *self.at["m"], cost=3, duration=0.5, capacity=1)

    def add_ledge(self):
        """Nobody climbs from column 8 to column 7."""
        for foot, top in np.ndindex(self.grid.height, self.grid.height):
            if self.distance(self.point((8, foot)), self.point((7, top))) < 1.1:
                self.grid.block_edge((8, foot), (7, top), both_ways=False)

    def distance(self, point, other):
        return math.hypot(*self.geometry.ground_offsets(*np.subtract(point, other)))

    def step(self, dt=DT):
        super().step(dt)
        walkers = [agent for agent in self.entity if not agent.link]
        for agent in walkers:
            self.columns[agent].append(agent.cell[0])
        assert len(self.entity) - len(walkers) <= 1, "two on the ladder"
        assert all(self.grid.is_free(agent.position, profile=agent.profile) for agent in walkers), "in a wall"
        if self.mode == "tiles":
            assert len({agent.cell for agent in walkers}) == len(walkers), "two in one cell"
        elif len(walkers) > 1:
            ground = self.geometry.ground_offsets(*np.transpose([agent.position for agent in walkers]))
            assert pdist(np.transpose(ground)).min() > 0.5, "two overlap"
        for agent, entity in self.entity.items() if self.mode == "physics" else ():
            body, (x, y) = esper.component_for_entity(entity, Body), agent.velocity
            body.x, body.y = body.x + x * dt, body.y + y * dt

    def is_home(self, agent, within):
        has_ended = agent.status == Status.ARRIVED and not agent.queued
        return has_ended and self.distance(agent.position, agent.goal) <= within

    def bring_home(self, agents, *, within=0.35, arrivals=1):
        assert any(all(self.is_home(agent, within) for agent in agents) for _ in self.frames(40, DT)), agents
        self.run(0.5, DT)
        assert [self.arrived.count(self.entity[agent]) for agent in agents] == [arrivals] * len(agents)
        assert not set(self.failed) & {self.entity[agent] for agent in agents}

    def passages(self, kind, agent):
        """How often it has entered a link or a zone, and left one."""
        return tuple(self.heard[f"on_{kind}_{way}", self.entity[agent]] for way in ("entered", "left"))


@pytest.fixture(autouse=True)
def no_handlers_left(world):
    yield
    esper.event_registry.clear()  # esper would look for a dead handler in whichever world is current.


@pytest.fixture(params=["squares tiles", "diamonds vehicles", "hexagons physics", "hexagons tiles"])
def yards(request):
    return lambda walls: Yards(*request.param.split(), walls)


def test_a_group_climbs_a_ladder_one_at_a_time_while_its_flyers_fly_over(yards):
    game = yards("#Do")
    game.add_ladder()
    agents = game.squad(None, None, BIRD, formation="box")
    game.bring_home(agents)
    assert [game.passages("link", agent) for agent in agents] == [(1, 1), (1, 1), (0, 0)] * 2


def test_members_without_the_key_go_round_and_rejoin_their_group(yards):
    game = yards("#")
    game.grid.add_obstacle(game.at["D"], key="brass")
    game.grid.add_zone(game.at["D"])
    agents = game.squad(HOLDER, None)
    game.bring_home(agents)
    assert [game.passages("zone", agent) for agent in agents[1::2]] == [(0, 0)] * 3
    assert (1, 1) in [game.passages("zone", agent) for agent in agents[::2]]


@pytest.mark.slow(cases=1)
def test_members_who_are_locked_out_fail_once_and_come_when_given_the_key(yards):
    game = yards("#o")
    game.grid.add_obstacle(game.at["D"], key="brass")
    agents = game.squad(HOLDER, None)
    game.bring_home(agents[::2])
    assert all(agent.status == Status.NO_PATH for agent in agents[1::2])
    assert sorted(game.failed) == [game.entity[agent] for agent in agents[1::2]]
    game.failed.clear()
    for agent in agents:
        agent.profile = HOLDER
    game.bring_home(agents)


def test_a_group_drops_over_a_ledge_and_forms_again(yards):
    game = yards("")
    game.add_ledge()
    agents = game.squad(None, formation="wedge")
    game.bring_home(agents)
    assert min(agent.cell[0] for agent in agents) > 8


@pytest.mark.slow(cases=4)
@pytest.mark.parametrize("way", ["ladder", "ledge"])
def test_a_follower_goes_after_its_leader_over_a_ladder_or_a_ledge(yards, way):
    game = yards("#Do" if way == "ladder" else "")
    game.add_ladder() if way == "ladder" else game.add_ledge()
    leader, dog = game.spawn((5, 3), goal=(15, 3), speed=3), game.spawn((2, 3))
    dog.follow(game.entity[leader], distance=1.5 * TILE)
    game.bring_home([leader])
    game.run(2, DT)
    assert dog.status == Status.ARRIVED
    assert game.distance(dog.position, leader.position) < 1.6
    assert game.passages("link", dog) == ((1, 1) if way == "ladder" else (0, 0))
    assert (game.arrived, game.failed) == ([game.entity[leader]], [])


def test_each_claims_a_point_that_its_keys_let_it_reach(yards):
    game = yards("#o")
    game.grid.add_obstacle(game.at["D"], key="brass")
    agents = [game.spawn((6, y), profile=HOLDER if y < 3 else None) for y in (1, 2, 4, 5)]
    for agent in agents:
        agent.go_to_nearest([game.point(cell) for cell in game.at["c"]], claim=True)
    game.bring_home(agents)
    assert sorted(agent.cell for agent in agents) == sorted(game.at["c"])
    assert [agent.cell[0] > 7 for agent in agents] == [True, True, False, False]


def test_guards_hold_a_door_until_the_walker_joins_their_team(yards):
    game = yards("#o")
    guards = [game.spawn(cell, team=0, radius=0.4 * TILE) for cell in game.at["D"]]
    walker = game.spawn((4, 1), team=1, goal=game.at["g"][0])
    game.run(5, DT)
    assert walker.status == Status.BLOCKED
    posts = [game.point(cell) for cell in game.at["D"]]
    assert np.array([guard.position for guard in guards]) == pytest.approx(np.array(posts))
    walker.team = 0
    game.bring_home([walker])


def test_a_flyer_is_slowed_by_terrain_and_sets_off_a_zone_over_a_wall(yards):
    game = yards("#Do")
    game.grid.add_zone([(7, y) for y in range(7)])
    game.grid.set_terrain([(x, y) for x in range(5, 10) for y in range(7)], "storm")
    gull = game.spawn((2, 1), goal=(14, 1), profile=BIRD)
    moth = game.spawn((2, 5), goal=(14, 5), profile=Profile(flies=True, speeds={"storm": 0.25}))
    game.bring_home([gull])
    assert moth.cell[0] < 10
    game.bring_home([moth])
    assert game.passages("zone", gull) == game.passages("zone", moth) == (1, 1)


@pytest.mark.parametrize("profile", [BIRD, HOLDER], ids=["flyer", "holder"])
def test_what_an_agent_can_pass_through_still_hides_its_target(yards, profile):
    game = yards("#o")
    game.grid.add_obstacle(game.at["D"], key="brass")
    archer, target = game.spawn((1, 1), profile=profile), game.point((10, 1))
    archer.go_to(target, within=6 * TILE, in_sight=True)
    game.bring_home([archer], within=6.1)
    assert game.grid.line_of_sight(archer.position, target)


def test_profiles_with_different_walls_meet_in_one_gateway_and_keep_to_their_own(yards):
    game, duck = yards("#o"), Profile(terrain={"water": 1})
    game.grid.add_obstacle(game.at["D"], key="brass")
    game.grid.set_terrain(game.at["#"][1:], "water")
    trips = [((x, y), (goal, y)) for x, goal in [(4, 14), (10, 0)] for y in range(1, 5)]
    game.bring_home([game.spawn(a, goal=b, profile=[HOLDER, duck][sum(a) % 2]) for a, b in trips])


@pytest.mark.parametrize("radius", [0.8, 1.2])
def test_a_wide_agent_goes_round_a_fence_and_over_a_ledge(radius):
    game = Yards("diamonds", "discs", "")
    game.add_ledge()
    for y in range(4):
        game.grid.block_edge((4, y), (5, y))
    ogre = game.spawn((1, 1), goal=(14, 1), radius=radius * TILE)
    trail = game.trail(ogre, 7, DT)
    fence = [np.add(game.point((4, y)), game.point((5, y))) / 2 for y in range(4)]
    assert min(game.distance(point, post) for point in trail for post in fence) > radius - 1e-6
    game.bring_home([ogre])


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize("lattice", ["diamonds", "hexagons"])
@pytest.mark.parametrize("mode", ["tiles", "vehicles"])
def test_saves_in_mid_stride_and_threads_change_nothing_on_a_queued_errand(lattice, mode, monkeypatch):
    monkeypatch.setattr(workers, "LEAST_PER_THREAD", 1)
    stories = []
    for threads in 1, 2:
        game = Yards(lattice, mode, "#o", threads=threads)
        game.grid.add_obstacle(game.at["D"], key="brass")
        game.grid.add_zone([(x, y) for x in range(9, 17) for y in range(7)])
        agents = game.squad(HOLDER)
        game.crowd.move_group(list(game.entity.values()), game.point((3, 3)), queue=True)
        for frame in game.frames(8, DT):
            if threads == 2 and frame % 23 == 5:
                data, entities = game.crowd.save(), {entity: entity for entity in game.entity.values()}
                game.crowd.uninstall()
                game.crowd = navdemo.restore(data, grid=game.grid, entities=entities, threads=threads)
        game.bring_home(agents, arrivals=2)
        entries = [(np.diff(np.array(game.columns[agent]) // 9) > 0).sum() for agent in agents]
        assert [game.passages("zone", agent) for agent in agents] == [(count, count) for count in entries]
        assert min(entries) == 1
        stories.append((game.crowd.positions.tolist(), game.arrived))
        game.crowd.uninstall()
        esper.clear_database()
    assert stories[0] == stories[1]


def hexagonal_door():
    """The bundled level, with a wall down column 27 that has one cell open."""
    grid = navdemo.load_level("hexagonal").grid
    grid.block([(27, y) for y in range(grid.height) if y != 30])
    return Game(grid)


def test_a_vehicle_of_the_default_radius_gets_through_a_door_one_hexagon_wide():
    game = hexagonal_door()
    agent = game.spawn((23, 30), goal=(31, 30), speed=112, acceleration=224, turn_rate=3)
    game.run(15)
    assert agent.status == Status.ARRIVED


def test_walkers_of_the_default_radius_get_through_a_door_one_hexagon_wide():
    game = hexagonal_door()
    agents = [game.spawn((24, y), goal=(31, y), speed=112) for y in range(28, 33)]
    game.run(30)
    assert [agent.status for agent in agents] == [Status.ARRIVED] * 5


def test_two_vehicles_take_a_link_under_the_games_physics():
    grid, at = draw("...#... ...#... ..l#m.. ...#... ...#...")
    grid.add_link(at["l"], at["m"], cost=2, duration=0.5, capacity=1)
    game = Game(grid, position_component=Body, move=False)
    agents = [
        game.spawn(start, Body(*start), goal=goal, acceleration=8, turn_rate=3)
        for start, goal in [((2.5, 0.5), (6, 0)), ((2.5, 4.5), (6, 1))]
    ]
    for _ in game.frames(15, DT):
        for _, (body, agent) in esper.get_components(Body, navdemo.Agent):
            body.x, body.y = body.x + agent.velocity[0] * DT, body.y + agent.velocity[1] * DT
    assert [agent.status for agent in agents] == [Status.ARRIVED] * 2
