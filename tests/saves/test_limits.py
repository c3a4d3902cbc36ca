"""Whatever the calls that built a game allowed, it can be saved."""

import enum

import esper
import numpy as np
import pytest

import navdemo
from navdemo import Agent, Profile, Status
from navdemo.grid.access import geometry_of, move_table_of, terrain_of
from navdemo.grid.geometry import StaggeredGeometry
from navdemo.grid.grid import layers_of, shaped_grid
from navdemo.grid.switch_data import MOST_IDS
from navdemo.navigation.system import pathfinder_of
from navdemo.saves import container
from navdemo.saves.maps import blueprint_in, map_of
from tests.game import Game, open_grid


def restored(game):
    data = game.crowd.save()
    esper.switch_world("restored")
    return navdemo.restore(data)


def agents_of(crowd):
    return [esper.component_for_entity(entity, Agent) for entity in crowd.entities.tolist()]


def test_an_agent_in_ten_thousand_zones():
    game = Game(open_grid(3, 1))
    for _ in range(10_000):
        game.grid.add_zone((1, 0))
    game.spawn((1, 0))
    game.step()
    crowd = restored(game)
    zones = crowd.navigation.grid.zones
    assert len(zones) == 10_000
    assert crowd.inside(zones[-1]) == crowd.entities.tolist()


@pytest.mark.slow
def test_seventy_thousand_obstacles():
    grid = open_grid(3, 1)
    for _ in range(70_000):
        grid.add_obstacle((1, 0))
    assert len(restored(Game(grid)).navigation.grid.obstacles) == 70_000


def test_each_of_many_agents_with_a_profile_of_its_own():
    game = Game(open_grid(40, 30), avoidance=False)
    profiles = [Profile(speeds={"mud": 1 + number}) for number in range(1100)]
    for number, profile in enumerate(profiles):
        game.spawn(divmod(number, 30), profile=profile)
    game.step()
    assert [agent.profile for agent in agents_of(restored(game))] == profiles


def test_a_profile_with_seventy_thousand_keys_and_terrains():
    names = list(map(str, range(70_000)))
    game, profile = Game(open_grid(3, 1)), Profile(keys=names, terrain=dict.fromkeys(names, 2))
    game.spawn((0, 0), profile=profile)
    game.step()
    assert agents_of(restored(game))[0].profile == profile


@pytest.mark.long
def test_a_staggered_map_as_long_as_a_level_may_be():
    geometry = StaggeredGeometry(6000, 2, (0, 0), (8, 2), axis="y", first_shifted=False, hexagonal=False)
    grid = shaped_grid(geometry, np.zeros((2, 6000)), None, "both_free")
    assert blueprint_in(map_of(grid, [])).geometry.node_count == geometry_of(grid).node_count > 2**25


class Terrain(enum.StrEnum):
    MUD = "mud"


@pytest.mark.parametrize("name", [np.str_("mud"), Terrain.MUD])
def test_names_of_a_subclass_of_str(name):
    game = Game(open_grid(3, 1))
    game.grid.set_terrain((1, 0), name)
    game.spawn((0, 0), profile=Profile(terrain={name: 5}))
    game.step()
    crowd = restored(game)
    assert crowd.navigation.find_path((0, 0), (2, 0), profile=agents_of(crowd)[0].profile).cost == 6


def test_terrain_names_that_are_on_no_cell_are_forgotten():
    game, wader = Game(open_grid(5, 1)), Profile(terrain={"mud": 5}, speeds={"mud": 0.01})
    game.grid.set_terrain((0, 0), "doomed")
    game.grid.set_terrain((2, 0), "mud")
    agent = game.spawn((1, 0), goal=(4, 0), profile=wader)
    game.step()
    for number in range(1000):
        game.grid.set_terrain((0, 0), f"footprint {number}")
    names, terrain = terrain_of(game.grid)
    assert len(names) < 300
    assert [number and names[number - 1] for number in terrain[0]] == ["footprint 999", 0, "mud", 0, 0]
    game.run(2)
    assert agent.cell == (2, 0)
    assert restored(game).navigation.find_path((1, 0), (3, 0), profile=wader).cost == 6


def test_the_call_that_would_pass_the_last_id_is_refused_and_changes_nothing():
    game = Game(open_grid(3, 1))
    layers_of(game.grid).last_id = MOST_IDS - 1
    zone = game.grid.add_zone((0, 0))
    with pytest.raises(ValueError, match=f"{MOST_IDS} obstacles, links and zones"):
        game.grid.add_obstacle((1, 0))
    assert (game.grid.zones, game.grid.obstacles, game.grid.blocked.any()) == ((zone,), (), False)
    assert restored(game).navigation.grid.zones[0].cells == zone.cells


@pytest.mark.parametrize("cause", ["bytes", "count"])
def test_a_game_whose_exact_part_is_past_a_limit_is_saved_without_it(cause, monkeypatch):
    game = Game(open_grid(20, 20))
    game.spawn((0, 0), goal=(9, 9))
    game.run(0.5)
    if cause == "bytes":
        durable, exact, _ = container.unpack(memoryview(game.crowd.save()))
        monkeypatch.setattr(container, "MOST_BYTES", max(durable.size, exact.size - 1))
    else:
        move_table_of(game.grid).version = 2**30 + 1
    with pytest.warns(RuntimeWarning, match=f"exact part is left out.*{cause}"):
        crowd = restored(game)
    for _ in range(300):
        esper.process(1 / 60)
    assert crowd.statuses.tolist() == [Status.ARRIVED]


def test_a_name_that_is_not_unicode_is_named():
    game = Game(open_grid(3, 1))
    game.grid.set_terrain((1, 0), "mud\udcff")
    with pytest.raises(navdemo.SaveError, match=r"mud.*not valid Unicode"):
        game.crowd.save()


@pytest.mark.parametrize("profile", [None, Profile(size=2)])
def test_an_idle_map_is_saved_without_its_tables_and_gets_the_same_again(profile):
    rng = np.random.default_rng(0)
    grid = navdemo.Grid(
        np.kron(rng.random((32, 32)) < 0.3, np.ones((4, 4))), costs=rng.choice([1, 3], (128, 128))
    )
    grid.add_link((1, 1), (120, 120), cost=2, both_ways=False)
    door = grid.add_obstacle([(x, 64) for x in range(90)], key="gate")
    game = Game(grid)
    game.crowd.navigation.prepare(profile=profile)
    sizes, home = [], esper.current_world
    for change in lambda: setattr(door, "enabled", False), lambda: grid.unblock([(x, 9) for x in range(128)]):
        change()
        game.crowd.navigation.prepare(profile=profile)
        sizes.append(len(data := game.crowd.save()))
        esper.switch_world(f"restored {len(sizes)}")
        ours, theirs = (
            pathfinder_of(each.navigation, profile) for each in (game.crowd, navdemo.restore(data))
        )
        assert np.array_equal(ours.landmarks.distances.values, theirs.landmarks.distances.values)
        assert np.array_equal(ours.jump_table.jumps.nodes, theirs.jump_table.jumps.nodes)
        assert np.array_equal(ours.jump_table.jumps.scan_through, theirs.jump_table.jumps.scan_through)
        esper.switch_world(home)
    assert sizes[0] < ours.landmarks.distances.values.nbytes / 16 < sizes[1]
