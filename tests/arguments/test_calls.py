"""No argument to a public call may crash the interpreter, hang it or corrupt state.

Each call either raises ValueError or TypeError and changes nothing, or works. Either way a known query gives
the right answer afterwards.
"""

import reprlib

import esper
import numpy as np
import pytest

import navdemo
from navdemo import Agent, Grid, NavigationSystem, Profile
from tests.arguments.scene import TRAITS, A, B, Position, Scene
from tests.arguments.values import FLAGS, INF, JUNK, MANY, NAN, NUMBERS, PAIRS, PROFILES, naming

pytestmark = [
    pytest.mark.usefixtures("fresh_world"),
    # Early releases of numpy 2 warn of a boolean index, where later ones raise TypeError.
    pytest.mark.filterwarnings("error", "ignore:In future, it will be an error for 'np.bool'"),
]


def setter(target, name):
    return lambda scene, value: setattr(getattr(scene, target), name, value)


def ask(scene, **options):
    return scene.navigation.find_path(A, B, **options), scene.navigation.request(B, A, **options)


def priced(scene, profile):
    scene.agent.profile = profile
    scene.grid.set_terrain([(1, 1), (2, 1)], "mud")
    ask(scene, profile=profile)


def shaped(scene, points):
    """A shape may reach into the right room, which must be as it was once that is gone."""
    shape = scene.grid.add_shape(points)
    esper.process(0.1)
    shape.remove()


def jumper(scene, **changes):
    """It takes the agent for a while, as a player and as a walker."""
    agent = scene.agent
    agent.profile = Profile(**{"gravity": (0, 30), "jump_height": 2, "air_speed": 4} | changes)
    for order in agent.jump, lambda: agent.steer((1, 0)), lambda: agent.go_to(scene.grid.center_of(B)):
        order()
        esper.process(0.2)
    return agent


CALLS = {
    "Profile gravity": (PAIRS, lambda s, v: jumper(s, gravity=v)),
    "Profile gravity's size": (NUMBERS, lambda s, v: jumper(s, gravity=(0, v))),
    **{
        f"Profile {name}": (NUMBERS, lambda s, v, name=name: jumper(s, **{name: v}))
        for name in ("jump_height", "air_speed", "fall_speed", "max_fall")
    },
    "Profile climbs": (FLAGS, lambda s, v: jumper(s, climbs=v, drops_through=v)),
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
    "terrain_at": (PAIRS, lambda s, v: s.grid.terrain_at(v)),
    "set_cost cost": (NUMBERS, lambda s, v: s.grid.set_cost([(3, y) for y in range(4)], v)),
    "set_terrain cells": (MANY, lambda s, v: s.grid.set_terrain(v, "mud")),
    "set_terrain name": (FLAGS, lambda s, v: s.grid.set_terrain(A, v)),
    "is_free box": (PAIRS, lambda s, v: s.grid.is_free((1, 1), box=v)),
    "nearest_free box": (PAIRS, lambda s, v: s.grid.nearest_free((2, 1), box=v)),
    "add_shape": (MANY, shaped),
    "add_shape point": (PAIRS, lambda s, v: shaped(s, [(0.2, 0.2), (0.4, 0.2), v])),
    "add_shape key": (FLAGS, lambda s, v: s.grid.add_shape([(0.2, 0.2), (0.4, 0.2)], key=v)),
    "Obstacle.move": (PAIRS, lambda s, v: s.grid.add_shape([(0.1, 0.1), (0.2, 0.1)]).move(v)),
    "Agent.box": (PAIRS, setter("agent", "box")),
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
    "wander pause": ([*NUMBERS, *PAIRS], lambda s, v: s.agent.wander(distance=2, pause=v)),
    "follow min_distance": (
        NUMBERS,
        lambda s, v: s.agent.follow(s.other_entity, distance=1e15, min_distance=v),
    ),
    "surround distance": (NUMBERS, lambda s, v: s.agent.follow(s.other_entity, distance=v, surround=True)),
    "steer": (PAIRS, lambda s, v: s.agent.steer(v)),
    "walk": (MANY, lambda s, v: s.agent.walk(v)),
    "push duration": (NUMBERS, lambda s, v: s.agent.push((1, 1), duration=v)),
    "slow push": (PAIRS, lambda s, v: s.agent.push(v, duration=0.01)),
    "Agent.paused": (FLAGS, setter("agent", "paused")),
    "Agent.look_at": ([*NUMBERS, *PAIRS], setter("agent", "look_at")),
    "sees": ([*NUMBERS, *PAIRS], lambda s, v: s.agent.sees(v)),
    "seeing": ([*NUMBERS, *PAIRS], lambda s, v: s.crowd.seeing(v)),
    "seeing cone": (NUMBERS, lambda s, v: s.crowd.seeing(A, distance=v, angle=v)),
    "Crowd.raycast from": (PAIRS, lambda s, v: s.crowd.raycast(v, B)),
    "Crowd.raycast to": (PAIRS, lambda s, v: s.crowd.raycast(A, v)),
    "Crowd.raycast layers": (NUMBERS, lambda s, v: s.crowd.raycast(A, B, layers=v)),
    "Crowd.raycast ignore": ([*PAIRS, [1, 2]], lambda s, v: s.crowd.raycast(A, B, ignore=v)),
    "raycast for a profile": (PAIRS, lambda s, v: s.grid.raycast(A, v, profile=navdemo.Profile(keys=["a"]))),
    "field_of_view point": (PAIRS, lambda s, v: s.grid.field_of_view(v, 5)),
    "field_of_view distance": (NUMBERS, lambda s, v: s.grid.field_of_view(A, v)),
    "set_opaque": (FLAGS, lambda s, v: s.grid.set_opaque((1, 1), v)),
    "process": (NUMBERS, lambda s, v: esper.process(v)),
}


@pytest.mark.slow(cases=2)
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


@pytest.mark.slow(cases=4)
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
