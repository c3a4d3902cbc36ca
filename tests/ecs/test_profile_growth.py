"""Profiles come and go. What they leave behind is bounded, and freeing it is part of the simulation."""

import random
import weakref

import esper
import pytest

import navdemo
from navdemo import Profile, Status
from navdemo._collector import CollectorPaused
from navdemo.grid.access import geometry_of
from navdemo.navigation import profile_use
from navdemo.navigation.system import pathfinder_of
from tests.game import Game, open_grid
from tests.modes import with_each_mover
from tests.navigation.memory import array_bytes
from tests.saves import play
from tests.saves.forging import document_of

KINDS = {
    "speeds": lambda n: Profile(speeds={"mud": 1 + n / 1000}),
    "terrain": lambda n: Profile(terrain={"mud": 1 + n / 1000}),
    "keys": lambda n: Profile(keys=[f"key {n}"]),
    "all": lambda n: Profile(size=2, terrain={f"mud {n}": 2}, keys=["key"], speeds={"mud": 0.5}),
}
FLYER = Profile(flies=True)


@pytest.mark.parametrize("kind", KINDS)
def test_memory_and_saves_stay_as_they_were_while_profiles_come_and_go(kind):
    game = Game(open_grid(20, 20))
    hero, sizes = game.spawn((2, 2), goal=(17, 17), speed=0.5), []
    for number in range(200):
        hero.profile = KINDS[kind](number)
        game.step()
        if number in (19, 199):
            game.navigation.prepare()
            sizes.append((array_bytes(game.crowd), len(document_of(game.crowd.save())["profiles"])))
    (early_bytes, early_count), (late_bytes, late_count) = sizes
    assert late_bytes < 1.1 * early_bytes
    assert late_count == early_count
    hero.speed = 20
    game.run(3)
    assert hero.status is Status.ARRIVED


@pytest.mark.parametrize("way", ["find_path", "request", "agents", "groups"])
def test_unused_tables_are_freed_without_the_garbage_collector(way):
    game, tables = Game(open_grid(20, 20)), []
    with CollectorPaused():
        for profile in map(KINDS["terrain"], range(20)):
            tables.append(weakref.ref(pathfinder_of(game.navigation, profile).table))
            if way in ("find_path", "request"):
                getattr(game.navigation, way)((0, 0), (19, 7), profile=profile)
                continue
            agents = [game.spawn((x, 0), goal=(10, 19), profile=profile) for x in range(20)]
            entities = list(map(game.entity.pop, agents))
            if way == "groups":
                game.crowd.move_group(entities, (10, 15))
            game.run(0.1)
            for entity in entities:
                esper.delete_entity(entity)
        game.run(0.2)
        assert sum(table() is not None for table in tables) == profile_use.MOST_CASUALS


def test_a_request_keeps_its_profile_until_it_is_answered():
    navigation = navdemo.NavigationSystem(open_grid(9, 1))
    requests = [navigation.request((0, 0), (8, 0), profile=Profile(elsewhere=n)) for n in range(1, 20)]
    while navigation.stats.pending:
        navigation.update()
    navigation.update()
    assert [request.path.cost for request in requests] == [8 * n for n in range(1, 20)]


def test_flipping_between_two_profiles_and_two_radii_builds_their_tables_once():
    game = Game(open_grid(20, 20))
    hero, tables = game.spawn((5, 5), goal=(15, 15)), set()
    for turn in range(24):
        is_wide, cost = turn % 2, 2 + turn // 2 % 2
        hero.profile, hero.radius = Profile(elsewhere=cost), 0.9 if is_wide else 0.3
        game.run(0.1)
        tables.add(pathfinder_of(game.navigation, Profile(elsewhere=cost, size=1 + is_wide)).table)
    assert len(tables) == 4


def test_going_round_many_profiles_soon_builds_no_more_tables():
    navigation = navdemo.NavigationSystem(open_grid(9, 9))
    profiles = list(map(KINDS["terrain"], range(40)))
    rounds = [[pathfinder_of(navigation, profile) for profile in profiles] for _ in range(4)]
    assert rounds[2] == rounds[3]


def test_those_that_agents_have_or_that_were_prepared_outlast_any_number_of_others():
    game = Game(open_grid(9, 9))
    game.spawn((1, 1), profile=FLYER)
    game.step()
    game.navigation.prepare(profile=Profile(size=2))
    kept = {profile: pathfinder_of(game.navigation, profile) for profile in (None, FLYER, Profile(size=2))}
    for profile in map(KINDS["terrain"], range(100)):
        assert game.navigation.reachable((0, 0), (8, 8), profile=profile)
    assert kept == {profile: pathfinder_of(game.navigation, profile) for profile in kept}


def test_a_dropped_table_that_something_still_refers_to_is_not_taken_up_again():
    grid = open_grid(9, 1)
    navigation, wader = navdemo.NavigationSystem(grid), Profile(elsewhere=3)
    old = pathfinder_of(navigation, wader).table
    for profile in map(KINDS["terrain"], range(9)):
        pathfinder_of(navigation, profile)
    grid.block((4, 0))
    assert old.version == 0
    assert pathfinder_of(navigation, wader).table is not old
    assert not navigation.reachable((0, 0), (8, 0), profile=wader)


def test_one_system_does_not_drop_a_table_that_another_on_its_grid_has():
    grid, wide = open_grid(9, 2), Profile(size=2, elsewhere=3)
    first, second = navdemo.NavigationSystem(grid), navdemo.NavigationSystem(grid)
    assert all(each.reachable((0, 0), (7, 0), profile=wide) for each in (first, second))
    for profile in map(KINDS["terrain"], range(9)):
        pathfinder_of(first, profile)
    grid.block((4, 0))
    assert not second.reachable((0, 0), (7, 0), profile=wide)


def test_the_room_of_dropped_landmarks_goes_to_a_profile_that_found_none():
    grid = open_grid(60, 60)
    navigation = navdemo.NavigationSystem(grid, memory_mb=240 * geometry_of(grid).node_count / 2**20)
    counts = [pathfinder_of(navigation, Profile(elsewhere=cost)).landmarks.count for cost in (2, 3)]
    assert counts[0] > counts[1] == 0
    for size in 1, 2, 3:
        pathfinder_of(navigation, Profile(flies=True, size=size))
    navigation.update()
    assert pathfinder_of(navigation, Profile(elsewhere=3)).landmarks.count == counts[0]


@pytest.mark.slow(cases=1)
@with_each_mover
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("has_many_prices", [True, False])
def test_a_game_of_many_profiles_goes_on_alike_through_restores(mode, seed, has_many_prices, monkeypatch):
    if has_many_prices:
        many = [Profile(terrain={"mud": 2 + n // 2}, keys=["key"] * (n % 2)) for n in range(10)]
        monkeypatch.setattr(play.Play, "profiles", [*many, FLYER, Profile(speeds={"mud": 0.5})])
    monkeypatch.setattr(profile_use, "MOST_CASUALS", 1)
    monkeypatch.setattr(profile_use, "MOST_REGULARS", 2)
    games, choose = [play.Play(mode, seed), play.Play(mode, seed)], random.Random(seed).choice
    with CollectorPaused():  # So the game that is never restored has all its garbage still.
        for frame in range(120):
            if not choose(range(10)):
                games.append(play.Play(mode, seed, games[1].save(), with_grid=choose([True, False])))
                games.pop(1).close()
            for game in games:
                game.step()
                game.act()
                if frame % 4 == 0:
                    profile = game.random.choice(play.PROFILES)
                    for name in game.names[frame % 8 :]:
                        game.agent(name).profile = profile
            assert games[0].seen() == games[1].seen()
    for game in games:
        game.close()


def test_jumpers_that_differ_only_in_their_leaps_are_not_taken_for_regulars():
    navigation = navdemo.NavigationSystem(open_grid(9, 9))
    jumpers = (Profile(gravity=(0, 50), jump_height=1 + n / 100, air_speed=5) for n in range(40))
    tables = [weakref.ref(pathfinder_of(navigation, jumper)) for jumper in jumpers]
    assert sum(table() is not None for table in tables) < 10
