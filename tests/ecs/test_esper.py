"""Living in a game's own esper world, beside its own components."""

import dataclasses
import gc
import os
import subprocess
import sys
import tracemalloc
import weakref

import esper
import numpy as np
import pymunk
import pytest

import navdemo
from navdemo import Agent, Status
from tests.game import DT, Game, open_grid
from tests.support import ROOT, draw


@dataclasses.dataclass
class Position:
    x: float
    y: float


@dataclasses.dataclass(slots=True)
class SlimPosition:
    x: float
    y: float


def test_a_patrol_driven_from_the_handler_gives_one_event_a_leg(avoidance):
    game = Game(open_grid(5, 5), avoidance=avoidance)
    agent = game.spawn((0, 0), goal=(4, 0), speed=1000)
    legs, visited = [(4.5, 0.5), (4.5, 4.5), (0.5, 0.5), (4.5, 0.5)] * 25, []

    def on_arrived(entity):
        visited.append(agent.position)
        if len(visited) < 100:
            agent.go_to(legs[len(visited) - 1])

    esper.set_handler("on_arrived", on_arrived)
    assert [len(visited) for _ in game.frames(2)][:100] == list(range(1, 101))
    assert (visited[1:], len(game.arrived)) == (legs[:99], 100)


def test_a_handler_may_delete_spawn_and_edit():
    game = Game(open_grid(5, 5), avoidance=False)
    for y in range(3):
        game.spawn((0, y), goal=(1, y))
    heard = []

    def on_arrived(entity):
        heard.append(entity)
        esper.delete_entity(entity)
        esper.delete_entity(entity + 1, immediate=True) if entity == 1 else None
        game.spawn((4, entity))
        game.grid.block((2, entity))

    esper.set_handler("on_arrived", on_arrived)
    game.run(1)
    assert (heard, game.arrived, sorted(game.crowd.entities)) == ([1, 3], [], [4, 5])


def test_failures_are_events_too():
    grid, at = draw("a#b")
    game, heard = Game(grid), []

    def on_failed(entity):
        heard.append((entity, agent.status))

    esper.set_handler("on_path_failed", on_failed)
    agent = game.spawn(at["a"], goal=at["b"])
    game.run(0.2)
    assert heard == [(1, Status.NO_PATH)]


@pytest.mark.parametrize(
    "remove",
    [
        esper.delete_entity,
        lambda entity: esper.delete_entity(entity, immediate=True),
        lambda entity: esper.remove_component(entity, Agent),
        lambda entity: esper.add_component(entity, Agent((0.5, 0.5), speed=4)),
        lambda entity: esper.clear_database(),
    ],
)
def test_a_removed_agent_leaves_no_ghost_and_keeps_its_last_state(remove):
    game = Game(open_grid(9, 1))
    ghost = game.spawn((4, 0), goal=(8, 0), speed=0)
    game.step()
    remove(game.entity[ghost])
    walker = game.spawn((2, 0), goal=(8, 0))
    game.run(1.6)
    assert walker.status == Status.ARRIVED
    assert [4.5, 0.5] not in game.crowd.positions.tolist()
    assert (ghost.position, ghost.status, ghost.remaining) == ((4.5, 0.5), Status.MOVING, 4)
    assert (ghost.waypoints.tolist(), len(ghost.path.cells)) == ([[8.5, 0.5]], 5)


def test_crowd_arrays_match_the_agents_row_for_row():
    game = Game(open_grid(30, 30, tile_size=8))
    agents = [game.spawn((i % 30, i // 30), goal=(i * 7 % 30, 29), speed=20) for i in range(150)]
    game.run(0.2)
    for agent in agents[::3]:
        esper.delete_entity(game.entity[agent])
    game.run(0.2)
    crowd, alive = game.crowd, [esper.component_for_entity(entity, Agent) for entity in game.crowd.entities]
    assert len(alive) == 100
    for array, name in [
        (crowd.positions, "position"),
        (crowd.velocities, "velocity"),
        (crowd.headings, "heading"),
        (crowd.remaining, "remaining"),
        (crowd.radii, "radius"),
        (crowd.statuses, "status"),
    ]:
        assert np.allclose(array, [getattr(agent, name) for agent in alive])
        assert not array.flags.writeable


def test_two_worlds_do_not_disturb_each_other():
    games = {}
    for name, goal in [("one", (8, 0)), ("two", (0, 8))]:
        esper.switch_world(name)
        games[name] = Game(open_grid(9, 9))
        games[name].spawn((0, 0), goal=goal)
    for _ in range(130):
        for name, game in games.items():
            esper.switch_world(name)
            game.step()
    assert [game.crowd.positions.tolist() for game in games.values()] == [[[8.5, 0.5]], [[0.5, 8.5]]]
    games["one"].crowd.uninstall()
    assert esper.get_processor(navdemo.PathProcessor)
    esper.switch_world("one")
    assert not esper.get_processor(navdemo.PathProcessor)


def test_a_change_of_level_leaves_nothing_behind_and_orders_carry_on():
    game = Game(open_grid(9, 9))
    agent = game.spawn((0, 0), goal=(8, 0))
    game.run(0.5)
    with pytest.raises(ValueError, match="uninstall"):
        Game(open_grid(9, 9))
    old_grid = weakref.ref(game.grid)
    game.crowd.uninstall()
    game = Game(draw(".....#... .........")[0])
    gc.collect()
    assert old_grid() is None
    assert game.trail(agent, 2)[:, 1].max() > 1
    assert agent.position == (8.5, 0.5)


def test_one_navigation_system_serves_one_crowd():
    game = Game(open_grid(3, 3))
    esper.switch_world("other")
    with pytest.raises(ValueError, match="crowd"):
        navdemo.install(game.navigation)
    game.crowd.uninstall()
    assert navdemo.install(game.navigation).navigation is game.navigation


def test_subclasses_work_or_say_what_to_do():
    class Guard(Agent):
        pass

    class Careless(Agent):
        def __init__(self):
            pass

    game = Game(open_grid(3, 1))
    esper.create_entity(Guard((0.5, 0.5), speed=4, goal=(2.5, 0.5)))
    game.run(0.6)
    assert game.arrived == [1]
    esper.create_entity(Careless())
    with pytest.raises(TypeError, match=r"super\(\).__init__"):
        game.step()


@pytest.mark.parametrize(
    ("spawn", "message"),
    [
        (lambda agent: esper.create_entity(agent), "another entity"),
        (lambda agent: esper.create_entity(Agent(speed=1)), "needs a position"),
    ],
)
def test_a_bad_newcomer_is_refused_until_it_is_removed(spawn, message):
    game = Game(open_grid(3, 1))
    agent = game.spawn((0, 0), goal=(2, 0))
    game.step()
    entity = spawn(agent)
    with pytest.raises(ValueError, match=message):
        game.step()
    esper.delete_entity(entity)
    game.run(0.6)
    assert game.arrived == [1]


@pytest.mark.parametrize("kind", [Position, SlimPosition])
def test_the_games_own_position_is_read_and_written(kind, avoidance):
    game = Game(open_grid(40, 9), position_component=kind, avoidance=avoidance)
    body, agent = kind(0.5, 0.5), Agent(speed=4, goal=(39.5, 0.5))
    entity = esper.create_entity(body, agent)
    game.run(1)
    assert (body.x, body.y) == agent.position == pytest.approx((4.5, 0.5))
    body.x = 30.5
    game.run(1)
    assert body.x == pytest.approx(34.5)
    agent.position = (10.5, 0.5)
    game.run(1)
    assert body.x == pytest.approx(14.5)
    esper.add_component(entity, kind(38.5, 0.5))
    game.run(0.3)
    assert game.arrived == [entity]


@pytest.mark.parametrize("snap", [round, int, lambda x: float(np.float32(x))], ids=["round", "int", "f32"])
@pytest.mark.parametrize(("speed", "rate"), [(90, 60), (64, 10), (25, 60)])
def test_a_game_that_rounds_positions_after_each_frame_stops_nobody(avoidance, snap, speed, rate):
    grid = open_grid(14, 10, tile_size=16)
    grid.block([(6, y) for y in range(7)])
    game = Game(grid, avoidance=avoidance, position_component=Position)
    places = Position(24, 24), Position(24, 56)
    for place in places:
        esper.create_entity(place, Agent(speed=speed, goal=(180.4, 50.3)))
    for _ in game.frames(2 + 330 / speed, 1 / rate):
        for place in places:
            place.x, place.y = snap(place.x), snap(place.y)
    assert len(set(game.arrived)) == len(game.arrived) == 2


def test_an_entity_with_only_a_position_can_be_followed():
    game = Game(open_grid(20, 20), position_component=Position)
    target = esper.create_entity(body := Position(10.5, 0.5))
    follower = game.spawn((0, 0))
    follower.follow(target, distance=1)
    for _ in game.frames(6):
        body.y = min(body.y + 0.05, 12.5)
    assert follower.status == Status.ARRIVED
    assert np.hypot(*np.subtract(follower.position, (10.5, 12.5))) <= 1
    esper.delete_entity(target)
    game.step()
    assert (game.failed, follower.status) == ([game.entity[follower]], Status.IDLE)


def test_the_games_physics_can_move_the_bodies(avoidance):
    grid, at = draw("a....#.... .....#.... .....#.... c......... .....#..db")
    game = Game(grid, position_component=Position, move=False, avoidance=avoidance)
    space, npcs = pymunk.Space(), []
    for y, x in np.argwhere(grid.blocked).tolist():
        space.add(pymunk.Poly(space.static_body, [(x, y), (x + 1, y), (x + 1, y + 1), (x, y + 1)]))
    for start, goal in ["ab", "cd"]:
        body = pymunk.Body(1, float("inf"))
        body.position = grid.center_of(at[start])
        space.add(body, pymunk.Circle(body, 0.3))
        position = Position(*body.position)
        npcs.append((body, position, game.spawn(at[start], position, goal=at[goal])))
    game.run(0.5)
    assert [agent.cell for _, _, agent in npcs] == [at["a"], at["c"]]
    for _ in game.frames(6):
        for body, _, agent in npcs:
            body.velocity = agent.velocity
        space.step(DT)
        for body, position, _ in npcs:
            position.x, position.y = body.position
    assert sorted(game.arrived) == [1, 2]
    assert [grid.cell_at(body.position) for body, _, _ in npcs] == [at["b"], at["d"]]


@pytest.mark.long
def test_an_hour_of_spawning_deleting_and_editing_holds_memory_flat():
    rng, grid = np.random.default_rng(0), open_grid(24, 24)
    navigation = navdemo.NavigationSystem(grid, cache_size=64)
    crowd, living, sizes = navdemo.install(navigation), [], []
    for second in range(3600):
        if second == 1200:
            tracemalloc.start()
        start, goal = rng.uniform(1, 23, (2, 2))
        living.append(esper.create_entity(agent := Agent(start, speed=2, goal=goal)))
        if second % 3 == 0:
            agent.follow(living[0] if len(living) > 1 else 0, distance=2)
        if len(living) > 30:
            esper.delete_entity(living.pop(0))
        tower = grid.add_obstacle(rng.integers(0, 24, 2))
        esper.process(1)
        tower.remove()
        if second in (2400, 3599):
            gc.collect()
            sys._clear_type_cache()
            sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert len(crowd.entities) == 30
    assert sizes[1] - sizes[0] < 30_000


SCRIPT = """
import hashlib, sys, time
import esper, numpy as np, navdemo
rng = np.random.default_rng(0)
grid = navdemo.Grid(rng.random((40, 40)) < 0.1)
grid.set_terrain([(x, 20) for x in range(40)], "water")
crowd = navdemo.install(navdemo.NavigationSystem(grid, budget_ms=0.2))
kinds = [None, navdemo.Profile(terrain={"water": 9, "lava": 2})]
for frame in range(1000):
    if frame < 200:
        start, goal = rng.uniform(1, 39, (2, 2))
        agent = navdemo.Agent(start, speed=4, goal=goal, profile=kinds[frame % 2])
        if frame % 3 == 1:
            agent.wander(distance=8) if frame % 2 else agent.follow(1, distance=2)
        esper.create_entity(agent)
    if frame % 20 == 0:
        grid.block(rng.integers(0, 40, 2))
        time.sleep(float(sys.argv[1]))
    esper.process(1 / 60)
    for entity in crowd.arrived:
        esper.component_for_entity(entity, navdemo.Agent).go_to(rng.uniform(1, 39, 2))
print(len(crowd.positions), hashlib.sha256(crowd.positions.tobytes()).hexdigest(), "pyglet" in sys.modules)
"""


@pytest.mark.slow
def test_runs_are_identical_whatever_the_hash_seed_or_the_clock():
    navdemo.warm_up()
    outputs = [
        subprocess.check_output(
            [sys.executable, "-c", SCRIPT, pause],
            env=os.environ | {"PYTHONHASHSEED": seed},
            cwd=ROOT,
            text=True,
        )
        for seed, pause in [("1", "0"), ("2", "0.01")]
    ]
    assert outputs[0] == outputs[1]
    assert outputs[0].split()[::2] == ["200", "False"]


@pytest.mark.parametrize(
    "name", ["entities", "positions", "velocities", "headings", "remaining", "radii", "statuses"]
)
def test_a_crowd_array_refuses_writes_and_outlives_its_crowd(name):
    game = Game(open_grid(6, 4))
    agent = game.spawn((0, 0), goal=(5, 2))
    game.step()
    array = getattr(game.crowd, name)
    before = array.copy()
    with pytest.raises(ValueError, match="read-only"):
        array[0] = 0
    game.crowd.uninstall()
    game.crowd.uninstall()
    assert len(getattr(game.crowd, name)) == 0
    Game(game.grid, navigation=game.navigation).run(2)
    assert agent.cell == (5, 2)
    assert np.array_equal(array, before)


def test_a_newcomer_is_where_its_component_is():
    game = Game(open_grid(5, 5), position_component=Position)
    esper.create_entity(place := Position(1.5, 2.5), agent := Agent(speed=1))
    assert agent.position == (1.5, 2.5)
    place.x = 3.5
    game.step()
    assert agent.position == (3.5, 2.5)


def test_an_uninstalled_crowd_is_freed_without_the_garbage_collector():
    gc.disable()
    try:
        game = Game(open_grid(9, 9))
        agent, navigation = game.spawn((0, 0), goal=(8, 8)), weakref.ref(game.navigation)
        game.run(0.5)
        game.crowd.uninstall()
        del game
        assert navigation() is None
    finally:
        gc.enable()
    assert (agent.status, len(agent.path.cells), agent.cell) == (Status.MOVING, 9, (1, 1))
