"""No argument to a public call may crash the interpreter, hang it or corrupt state.

Each call either raises ValueError or TypeError and changes nothing, or works. Either way a known query gives
the right answer afterwards.
"""

import contextlib
import dataclasses
import itertools
import math
import reprlib
from fractions import Fraction

import esper
import numpy as np
import pytest

import navdemo
from navdemo import Agent, Grid, NavigationSystem, Outcome, Profile, Status
from navdemo._compiler import signature
from navdemo.grid.grid import edges_of
from tests.support import draw

pytestmark = [
    pytest.mark.usefixtures("fresh_world"),
    # Early releases of numpy 2 warn of a boolean index, where later ones raise TypeError.
    pytest.mark.filterwarnings("error", "ignore:In future, it will be an error for 'np.bool'"),
]

NAN, INF = math.nan, math.inf
JUNK = [
    None,
    "",
    "ab",
    b"ab",
    object(),
    {},
    [[]],
    [[1, 2], [3]],
    1j,
    np.zeros((2, 2, 2)),
    np.array(["1", "2"]),
]
NUMBERS = [
    *(NAN, INF, -INF, 0, -0.0, -1, 0.5, 2, True, 5e-324, 1e-15, 1e-7, 31, 1e9, 1e15, -1e15, 1e308),
    *(2**30, 2**31 - 1, -(2**31), 2**32 + 1, 2**63 - 1, 2**63, 2**64, -(2**63), 10**400, Fraction(3, 2)),
    *(
        np.float16(3),
        np.float16(INF),
        np.float32(NAN),
        np.float32(INF),
        np.int8(-128),
        np.uint8(255),
        np.uint64(2**64 - 1),
    ),
]


def frozen(array):
    array.flags.writeable = False
    return array


PAIRS = [
    *((number, 1) for number in NUMBERS),
    *((number, number) for number in (NAN, -1, 0, 1e15, -1e15, 2**31 - 1, 2**63 - 1, np.uint8(255))),
    *((), (1,), (1, 1, 1), ("1", "1"), (None, None), 1, NAN, np.array(1), range(2)),
    *(np.array([1, 2], kind) for kind in ("i1", "u8", ">i4", "f2", "f4", "?", "O", "c16")),
    np.arange(4)[::2],
    frozen(np.array([1, 2])),
]
MANY = [
    *PAIRS,
    *([], np.empty((0, 2)), np.empty((2, 0)), np.ones((2, 3), int), {(1, 1), (2, 2)}, [(1, 1)] * 500),
    *([(1, 1), (number, 1)] for number in (NAN, INF, -1, 99, 1e15, 2**63 - 1, 2**64, None)),
    np.array([[0, 1, 2], [2, 1, 0]]).T,
    np.array([[2, 1], [0, 0], [1, 2]], np.uint8)[::-2],
    np.broadcast_to(np.int16(2), (3, 2)),
]
FLAGS = [NAN, -1, 2**64, np.True_, np.ones(2)]
PROFILES = [1, Profile, Profile(size=2), Profile(size=64), Profile(elsewhere=INF), Profile(elsewhere=1e15)]

# Calls act on the left room. The right one, with a known path from S to G, must never notice.
ROOMS = """
    ......#S#G
    ..#...#.#.
    ..#.3.#.#.
    ......#...
"""
A, B = (0, 0), (5, 2)
TRAITS = "mass", "team", "layers", "avoids", "acceleration", "turn_rate"


@dataclasses.dataclass
class Position:
    x: float
    y: float


class Scene:
    """A running game: `agent` and `other` walk in the left room."""

    def __init__(self, *, grid=(), navigation=(), install=()):
        esper.clear_database()
        for kind in navdemo.ecs.processors.PROCESSORS:
            if esper.get_processor(kind):
                esper.remove_processor(kind)
        self.grid, self.marks = draw(ROOMS, **dict(grid))
        self.door, self.link = self.grid.add_obstacle((4, 0)), self.grid.add_link((0, 3), (5, 0), cost=9)
        self.navigation = NavigationSystem(self.grid, **dict(navigation))
        self.crowd = navdemo.install(self.navigation, **{"position_component": Position, **dict(install)})
        start, goal = self.grid.center_of(A), self.grid.center_of(B)
        self.tile = math.dist(self.grid.center_of((1, 1)), start)
        self.agent, self.other = Agent(start, speed=2, goal=goal), Agent(goal, speed=2, goal=start)
        self.body = Position(*start)
        self.entity, self.other_entity = esper.create_entity(self.agent, self.body), self.spawn(self.other)
        esper.process(0.05)

    def spawn(self, agent):
        return esper.create_entity(agent)

    def state(self):
        names = (
            "position",
            "speed",
            "radius",
            "profile",
            "priority",
            "status",
            "goal",
            "remaining",
            "queued",
            *TRAITS,
        )
        switches = self.door.enabled, self.link.enabled
        arrays = self.grid.blocked, self.grid.costs, edges_of(self.grid), self.crowd.positions
        agent = [getattr(self.agent, name) for name in names]
        return switches, [array.tolist() for array in arrays], agent, self.navigation.stats

    def check(self):
        """Play on for a while; then, with the stage cleared, ask and walk from S to G."""
        for _ in range(3):
            esper.process(0.1)
        assert_sound(self.crowd)
        for entity in self.crowd.entities.tolist():
            esper.delete_entity(entity)
        start, goal = self.marks["S"], self.marks["G"]
        request = self.navigation.request(start, goal)
        speed = min(40 * self.tile, 1e15)
        witness = Agent(self.grid.center_of(start), speed=speed, goal=self.grid.center_of(goal))
        self.spawn(witness)
        for _ in range(200):
            esper.process(0.1)
            if witness.status == Status.ARRIVED and request.done:
                break
        assert witness.cell == goal
        assert request.path.cost == self.navigation.find_path(start, goal).cost == 8


def assert_sound(crowd):
    assert np.isfinite([crowd.positions, crowd.velocities, crowd.headings]).all()
    assert (crowd.remaining >= 0).all()
    for _, agent in esper.get_component(Agent):
        assert np.isfinite([agent.position, agent.velocity, agent.heading, *agent.waypoints]).all()
        assert len(agent.cell) == 2


@pytest.fixture(autouse=True)
def _no_wrong_type_reaches_a_kernel(monkeypatch):
    """A kernel's own refusal is a TypeError too, but comes too late to count as the public call's."""
    monkeypatch.setattr(signature, "KernelArgumentError", AssertionError)


@contextlib.contextmanager
def naming(value):
    try:
        yield
    except Exception as error:
        error.add_note(f"The value was {reprlib.repr(value)}")
        raise


def setter(target, name):
    return lambda scene, value: setattr(getattr(scene, target), name, value)


def ask(scene, **options):
    return scene.navigation.find_path(A, B, **options), scene.navigation.request(B, A, **options)


def priced(scene, profile):
    scene.agent.profile = profile
    scene.grid.set_terrain([(1, 1), (2, 1)], "mud")
    ask(scene, profile=profile)


CALLS = {
    "cell_at": (PAIRS, lambda s, v: s.grid.cell_at(v)),
    "center_of": (PAIRS, lambda s, v: s.grid.center_of(v)),
    "line_of_sight from": (PAIRS, lambda s, v: s.grid.line_of_sight(v, B)),
    "line_of_sight to": (PAIRS, lambda s, v: s.grid.line_of_sight(B, v)),
    "is_free point": (PAIRS, lambda s, v: s.grid.is_free(v, radius=0.3)),
    "is_free radius": (NUMBERS, lambda s, v: s.grid.is_free((1, 1), radius=v)),
    "is_free profile": (PROFILES, lambda s, v: s.grid.is_free((1, 1), profile=v)),
    "nearest_free point": (PAIRS, lambda s, v: s.grid.nearest_free(v, radius=0.3)),
    "nearest_free radius": (NUMBERS, lambda s, v: s.grid.nearest_free((2, 1), radius=v)),
    "nearest_free profile": (PROFILES, lambda s, v: s.grid.nearest_free((2, 1), profile=v)),
    "block": (MANY, lambda s, v: s.grid.block(v)),
    "unblock": (MANY, lambda s, v: s.grid.unblock(v)),
    "block_edge from": (PAIRS, lambda s, v: s.grid.block_edge(v, (0, 1))),
    "block_edge to": (PAIRS, lambda s, v: s.grid.block_edge((0, 1), v, both_ways=False)),
    "block_edge both_ways": (FLAGS, lambda s, v: s.grid.block_edge(A, (0, 1), both_ways=v)),
    "unblock_edge": (PAIRS, lambda s, v: s.grid.unblock_edge(v, (0, 1))),
    "set_cost cells": (MANY, lambda s, v: s.grid.set_cost(v, 2)),
    "set_cost cost": (NUMBERS, lambda s, v: s.grid.set_cost([(3, y) for y in range(4)], v)),
    "set_terrain cells": (MANY, lambda s, v: s.grid.set_terrain(v, "mud")),
    "set_terrain name": (FLAGS, lambda s, v: s.grid.set_terrain(A, v)),
    "add_obstacle": (MANY, lambda s, v: s.grid.add_obstacle(v)),
    "add_obstacle key": (FLAGS, lambda s, v: s.grid.add_obstacle((1, 1), key=v)),
    "add_link key": (FLAGS, lambda s, v: s.grid.add_link(A, B, cost=1, key=v)),
    "add_link duration": (NUMBERS, lambda s, v: s.grid.add_link(A, B, cost=1, duration=v)),
    "add_link capacity": (NUMBERS, lambda s, v: s.grid.add_link(A, B, cost=1, capacity=v)),
    "add_zone": (MANY, lambda s, v: s.grid.add_zone(v)),
    "add_link from": (PAIRS, lambda s, v: s.grid.add_link(v, B, cost=1)),
    "add_link to": (PAIRS, lambda s, v: s.grid.add_link(A, v, cost=1)),
    "add_link cost": (NUMBERS, lambda s, v: s.grid.add_link(A, B, cost=v)),
    "add_link both_ways": (FLAGS, lambda s, v: s.grid.add_link(A, B, cost=1, both_ways=v)),
    "Obstacle.enabled": (FLAGS, setter("door", "enabled")),
    "Link.enabled": (FLAGS, setter("link", "enabled")),
    "Profile size": (NUMBERS, lambda s, v: priced(s, Profile(size=v))),
    "Profile terrain": (FLAGS, lambda s, v: priced(s, Profile(terrain=v))),
    "Profile terrain cost": (NUMBERS, lambda s, v: priced(s, Profile(terrain={"mud": v}))),
    "Profile flies": (FLAGS, lambda s, v: priced(s, Profile(flies=v))),
    "Profile keys": ([*FLAGS, ["a", "\ud800"], [""]], lambda s, v: priced(s, Profile(keys=v))),
    "Profile speeds": (NUMBERS, lambda s, v: priced(s, Profile(speeds={"mud": v}))),
    "Profile elsewhere": (NUMBERS, lambda s, v: priced(s, Profile(elsewhere=v))),
    "find_path start": (PAIRS, lambda s, v: s.navigation.find_path(v, B, closest=True).waypoints),
    "find_path goal": (PAIRS, lambda s, v: s.navigation.find_path(B, v).waypoints),
    "find_path closest goal": (PAIRS, lambda s, v: s.navigation.find_path(B, v, closest=True).waypoints),
    "request start": (PAIRS, lambda s, v: s.navigation.request(v, B)),
    "request goal": (PAIRS, lambda s, v: s.navigation.request(B, v, closest=True)),
    "request priority": (NUMBERS, lambda s, v: s.navigation.request(A, B, priority=v)),
    "query closest": (FLAGS, lambda s, v: ask(s, closest=v)),
    "query profile": (PROFILES, lambda s, v: ask(s, profile=v)),
    "prepare": (PROFILES, lambda s, v: s.navigation.prepare(profile=v)),
    "reachable start": (PAIRS, lambda s, v: s.navigation.reachable(v, B)),
    "reachable goal": (PAIRS, lambda s, v: s.navigation.reachable(B, v)),
    "reachable profile": (PROFILES, lambda s, v: s.navigation.reachable(A, B, profile=v)),
    "would_disconnect cells": (MANY, lambda s, v: s.navigation.would_disconnect(v, A, B)),
    "would_disconnect starts": (MANY, lambda s, v: s.navigation.would_disconnect(A, v, B)),
    "would_disconnect goal": (PAIRS, lambda s, v: s.navigation.would_disconnect(A, B, v)),
    "would_disconnect profile": (PROFILES, lambda s, v: s.navigation.would_disconnect(A, A, B, profile=v)),
    "distance_map cells": (MANY, lambda s, v: s.navigation.distance_map(v)),
    "distance_map max_cost": (NUMBERS, lambda s, v: s.navigation.distance_map(A, max_cost=v)),
    "distance_map profile": (PROFILES, lambda s, v: s.navigation.distance_map(A, profile=v)),
    "Agent position": (PAIRS, lambda s, v: s.spawn(Agent(A if v is None else v, speed=2, goal=B))),
    "Agent speed": (NUMBERS, lambda s, v: s.spawn(Agent(A, speed=v, goal=B))),
    "Agent goal": (PAIRS, lambda s, v: s.spawn(Agent(A, speed=2, goal=v))),
    "Agent.position": (PAIRS, setter("agent", "position")),
    "Agent.speed": (NUMBERS, setter("agent", "speed")),
    "Agent.radius": (NUMBERS, setter("agent", "radius")),
    "Agent.profile": (PROFILES, setter("agent", "profile")),
    "Agent.priority": (NUMBERS, setter("agent", "priority")),
    **{f"Agent.{name}": (NUMBERS, setter("agent", name)) for name in TRAITS},
    "face": (PAIRS, lambda s, v: s.agent.face(v)),
    "go_to in_sight": (FLAGS, lambda s, v: s.agent.go_to(B, within=2, in_sight=v)),
    "go_to in_sight point": (PAIRS, lambda s, v: s.agent.go_to(v, within=2, in_sight=True)),
    "go_to in_sight within": (NUMBERS, lambda s, v: s.agent.go_to(B, within=v, in_sight=True)),
    "go_to queue": (FLAGS, lambda s, v: s.agent.go_to(A, queue=v)),
    "go_to_nearest claimed": (MANY, lambda s, v: s.agent.go_to_nearest(v, within=1, claim=True)),
    "go_to_nearest within": (NUMBERS, lambda s, v: s.agent.go_to_nearest([A, B], within=v)),
    "near point": (PAIRS, lambda s, v: s.crowd.near(v, 3)),
    "near distance": (NUMBERS, lambda s, v: s.crowd.near(A, v)),
    "move_group entities": ([*PAIRS, [1, 2], [2]], lambda s, v: s.crowd.move_group(v, B)),
    "move_group point": (PAIRS, lambda s, v: s.crowd.move_group([1, 2], v, formation="line")),
    "move_group formation": ([*MANY, "box"], lambda s, v: s.crowd.move_group([1, 2], B, formation=v)),
    "move_group facing": (PAIRS, lambda s, v: s.crowd.move_group([1, 2], B, formation="box", facing=v)),
    "move_group together": (FLAGS, lambda s, v: s.crowd.move_group([1, 2], B, together=v)),
    "push": (PAIRS, lambda s, v: s.agent.push(v)),
    "go_to point": (PAIRS, lambda s, v: s.agent.go_to(v, closest=True)),
    "go_to within": (NUMBERS, lambda s, v: s.agent.go_to(B, within=v)),
    "go_to closest": (FLAGS, lambda s, v: s.agent.go_to(B, closest=v)),
    "go_to_nearest": (MANY, lambda s, v: s.agent.go_to_nearest(v)),
    "patrol": (MANY, lambda s, v: s.agent.patrol(v)),
    "flee point": (PAIRS, lambda s, v: s.agent.flee(v, distance=3)),
    "flee distance": (NUMBERS, lambda s, v: s.agent.flee(A, distance=v)),
    "follow entity": (NUMBERS, lambda s, v: s.agent.follow(v, distance=1)),
    "follow distance": (NUMBERS, lambda s, v: s.agent.follow(s.other_entity, distance=v)),
    "wander": (NUMBERS, lambda s, v: s.agent.wander(distance=v)),
    "process": (NUMBERS, lambda s, v: esper.process(v)),
}


@pytest.mark.parametrize(("values", "call"), CALLS.values(), ids=CALLS)
def test_a_call_works_or_is_refused_and_changes_nothing(values, call):
    scene, worked = Scene(), 0
    for value in [*JUNK, *values]:
        with naming(value):
            before = scene.state()
            try:
                call(scene, value)
            except (ValueError, TypeError):
                assert scene.state() == before
            else:
                scene.check()
                scene, worked = Scene(), worked + 1
    scene.check()
    assert worked, "every value was refused, so the call itself may be wrong"


SETTINGS = {
    ("navigation", "budget_ms"): NUMBERS,
    ("navigation", "max_queries"): NUMBERS,
    ("navigation", "cache_size"): NUMBERS,
    ("navigation", "memory_mb"): NUMBERS,
    ("install", "position_component"): [int, Position],
    ("install", "avoidance"): FLAGS,
    ("install", "seed"): NUMBERS,
    ("install", "priority"): NUMBERS,
    ("install", "threads"): NUMBERS,
    ("grid", "tile_size"): NUMBERS + PAIRS,
    ("grid", "origin"): PAIRS,
    ("grid", "diagonals"): ["never", "both_free", "BOTH_FREE", *FLAGS],
}


@pytest.mark.parametrize(("owner", "name"), SETTINGS)
def test_a_setting_works_or_is_refused(owner, name):
    worked = 0
    for value in [*JUNK, *SETTINGS[owner, name]]:
        with naming(value):
            try:
                scene = Scene(**{owner: {name: value}})
            except (ValueError, TypeError):
                continue
            scene.other.wander(distance=1)
            scene.check()
            worked += 1
    assert worked


@pytest.mark.parametrize(
    "value", [*JUNK, Grid([[0]]), NavigationSystem], ids=lambda value: type(value).__name__
)
def test_install_needs_a_navigation_system(value):
    with pytest.raises(TypeError, match="navigation"):
        navdemo.install(value)
    Scene().check()


@pytest.mark.parametrize("flag", ["avoidance", "move"])
def test_a_refused_install_leaves_the_navigation_system_free(flag):
    navigation = NavigationSystem(Grid([[0]]))
    with pytest.raises(ValueError, match="truth value"):
        navdemo.install(navigation, **{flag: np.ones(2)})
    assert navdemo.install(navigation).navigation is navigation


WALLS = np.array([[0, 1, 0], [0, 0, 0]])
LAYOUTS = {
    **{kind: lambda array, kind=kind: array.astype(kind) for kind in ("i1", "u8", ">i4", "f2", ">f8", "g")},
    "columns first": np.asfortranarray,
    "strided": lambda array: np.repeat(array, 2, axis=1)[:, ::2],
    "reversed": lambda array: array[::-1].copy()[::-1],
    "read-only": lambda array: frozen(array.copy()),
    "masked": np.ma.masked_array,
    "lists": np.ndarray.tolist,
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_a_grid_takes_any_layout_and_dtype(layout):
    grid = Grid(layout(WALLS), costs=layout(np.array([[1, 1, 1], [1, 5, 1]])))
    navigation = NavigationSystem(grid)
    assert navigation.find_path((0, 0), (2, 0)).cost == 8
    grid.unblock((1, 0))
    grid.set_cost((1, 0), 3)
    assert navigation.find_path((0, 0), (2, 0)).cost == 4


@pytest.mark.parametrize(
    "value",
    [
        *JUNK[1:],
        *(0, [0, 0], np.zeros((0, 3)), WALLS * NAN, WALLS * 1j, WALLS.astype(object)),
        np.broadcast_to(0, (2**20, 2**20)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_grid_refuses_what_is_no_map(value):
    with pytest.raises((ValueError, TypeError), match="blocked"):
        Grid(value)
    with pytest.raises((ValueError, TypeError), match="costs"):
        Grid(WALLS, costs=value)


@pytest.mark.parametrize("cost", [NAN, INF, -INF, 0, -1, 5e-324, 1e308])
def test_a_grid_refuses_one_bad_cost(cost):
    with pytest.raises(ValueError, match="costs"):
        Grid(WALLS, costs=[[1, 1, 1], [1, cost, 1]])


@pytest.mark.parametrize(("cheap", "dear"), [(1e-15, 1e-15), (1e-15, 1e15), (1e15, 1e15)])
def test_the_most_extreme_costs_give_the_right_sum(cheap, dear):
    navigation = NavigationSystem(Grid(WALLS, costs=[[cheap] * 3, [cheap, dear, cheap]]))
    navigation.prepare()
    expected = pytest.approx(3 * cheap + dear, rel=1e-9, abs=0)
    assert navigation.find_path((0, 0), (2, 0)).cost == expected
    assert navigation.distance_map((0, 0))[0, 2] == expected


def every_order(place, leader):
    return [
        lambda agent: agent.go_to(place),
        lambda agent: agent.go_to(place, closest=True),
        lambda agent: agent.go_to_nearest([place, (0.5, 0.5)]),
        lambda agent: agent.patrol([place, (0.5, 0.5)]),
        lambda agent: agent.flee(place, distance=1e15),
        lambda agent: agent.follow(leader, distance=0),
        lambda agent: agent.wander(distance=1e15),
        lambda agent: agent.push(place),
    ]


@pytest.mark.parametrize("blocked", [False, True], ids=["free", "blocked"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (70, 1), (5, 5)], ids=str)
def test_a_degenerate_grid_serves_every_query_and_order(shape, blocked):
    grid, last = Grid(np.full(shape, blocked)), (shape[1] - 1, shape[0] - 1)
    navigation = NavigationSystem(grid)
    crowd = navdemo.install(navigation)
    leader = esper.create_entity(Agent((0.5, 0.5), speed=1))
    for radius, order in itertools.product((0, 0.3, 3), every_order(grid.center_of(last), leader)):
        order(agent := Agent((0.5, 0.5), speed=5, radius=radius))
        esper.create_entity(agent)
    for _ in range(5):
        esper.process(0.1)
    navigation.prepare()
    assert_sound(crowd)
    path = navigation.find_path((0, 0), last, closest=True)
    assert path.outcome == (Outcome.START_BLOCKED if blocked else Outcome.FOUND)
    assert (
        navigation.reachable((0, 0), last) == navigation.would_disconnect(last, (0, 0), last) == (not blocked)
    )
    assert np.isinf(navigation.distance_map(last)).all() == blocked
    grid.unblock(np.argwhere(np.ones(shape))[:, ::-1])
    esper.process(0.1)
    assert len(navigation.find_path((0, 0), last).cells) == max(shape)


@pytest.mark.parametrize("options", [{}, {"avoidance": False}, {"move": False}], ids=str)
@pytest.mark.parametrize("tile_size", [1e-12, 1, 1e12, (1, 100)], ids=str)
def test_extremes_together_leave_the_crowd_sound(tile_size, options):
    scene = Scene(grid={"tile_size": tile_size}, install=options)
    places = [scene.grid.center_of(A), scene.grid.center_of((2, 1)), (1e15, -1e15)]
    for start, place, speed, radius in itertools.product(places, places, (0, 1e-300, 1e15), (0, None)):
        for order in every_order(place, scene.entity):
            order(agent := Agent(start, speed=speed, radius=radius))
            scene.spawn(agent)
    for dt in 0, 5e-324, 1e-15, 1 / 60, 1e15, 1 / 60:
        with naming(dt):
            esper.process(dt)
            assert_sound(scene.crowd)
    assert scene.navigation.find_path(scene.marks["S"], scene.marks["G"]).cost == 8


@pytest.mark.parametrize("name", ["hexagonal", "isometric"])
def test_far_places_are_off_the_map_on_slanted_lattices(name):
    grid = navdemo.load_level(name).grid
    navigation = NavigationSystem(grid)
    start, goal = np.argwhere(~grid.blocked)[:, ::-1][[400, 420]]
    cost, home = navigation.find_path(start, goal).cost, grid.center_of(start)
    crowd = navdemo.install(navigation)
    leader = esper.create_entity(Agent(home, speed=1e15, goal=grid.center_of(goal)))
    for far in itertools.product((-(10**15), -(2**32), 2**31), repeat=2):
        assert navigation.find_path(start, far).outcome == Outcome.OFF_MAP
        assert navigation.find_path(start, grid.cell_at(far), closest=True).outcome == Outcome.PARTIAL
        assert not grid.line_of_sight(home, far)
        for place, order in itertools.product((home, far), every_order(far, leader)):
            order(agent := Agent(place, speed=60))
            esper.create_entity(agent)
    for dt in 1 / 60, 1, 1e15:
        esper.process(dt)
        assert_sound(crowd)
    assert navigation.find_path(start, goal).cost == cost < INF


@pytest.mark.parametrize("value", [NAN, INF, 1e308, None, "ab", 1j, [1, 2]], ids=reprlib.repr)
def test_a_bad_position_component_is_refused_until_it_is_mended(value):
    scene = Scene()
    scene.body.x = value
    with pytest.raises((ValueError, TypeError)):
        esper.process(0.1)
    scene.body.x = 1.5
    scene.check()


@pytest.mark.parametrize("options", [{"radius": 1e15}, {"position": None}], ids=str)
def test_an_agent_that_cannot_join_is_refused_until_it_is_deleted(options):
    scene = Scene()
    entity = scene.spawn(Agent(**{"position": A, "speed": 1, **options}))
    with pytest.raises(ValueError, match=next(iter(options))):
        esper.process(0.1)
    esper.delete_entity(entity)
    scene.check()


@pytest.mark.parametrize(
    "name", ["entities", "positions", "velocities", "headings", "remaining", "radii", "statuses"]
)
def test_a_crowd_array_refuses_writes_and_outlives_its_crowd(name):
    scene = Scene()
    array = getattr(scene.crowd, name)
    before = array.copy()
    with pytest.raises(ValueError, match="read-only"):
        array[0] = 0
    scene.crowd.uninstall()
    scene.crowd.uninstall()
    assert len(getattr(scene.crowd, name)) == 0
    assert np.array_equal(array, before)
    scene.crowd = navdemo.install(scene.navigation)
    scene.check()
