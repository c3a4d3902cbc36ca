"""`save` and `restore` as a game calls them: with its own grid, entities and components, at any moment."""

import copy
import dataclasses

import esper
import numpy as np
import pytest

import navdemo
from navdemo import Agent, SaveError
from tests.game import Game, Position, open_grid
from tests.saves.forging import durable_only

both_parts = pytest.mark.parametrize("kept", [bytes, durable_only], ids=["exact", "durable"])


def run(frames):
    for _ in range(frames):
        esper.process(1 / 30)


@both_parts
def test_a_freshly_loaded_level_is_brought_to_the_saved_state(kept):
    level = navdemo.load_level("dungeon")
    game, (name, door) = Game(level.grid), next(iter(level.doors.items()))
    door.enabled = not door.enabled
    level.grid.block(level.grid.cell_at(level.point("player")))
    data = kept(game.crowd.save())

    esper.switch_world("restored")
    fresh = navdemo.load_level("dungeon")
    view, crowd = fresh.grid.blocked, navdemo.restore(data, grid=fresh.grid)
    assert crowd.navigation.grid is fresh.grid
    assert np.array_equal(view, level.grid.blocked)
    assert fresh.doors[name] in fresh.grid.obstacles
    for is_closed in True, False:
        fresh.doors[name].enabled = is_closed
        assert crowd.navigation.reachable(door.cells[0], door.cells[0]) != is_closed


@both_parts
def test_quick_loading_undoes_every_edit_and_keeps_the_games_own_objects(kept):
    class Knight(Agent):
        pass

    game = Game(grid := open_grid(12, 3))
    door, stairs = grid.add_obstacle([(5, 0), (5, 1), (5, 2)]), grid.add_link((0, 0), (11, 0), cost=20)
    grid.block_edge((1, 1), (2, 1))
    entity = esper.create_entity(knight := Knight((0.5, 1.5), speed=4, goal=(4.5, 1.5)))
    game.run(0.2)
    data, position, costs = kept(game.crowd.save()), knight.position, game.navigation.distance_map((0, 1))

    door.remove(), stairs.remove(), grid.unblock_edge((1, 1), (2, 1)), grid.block_edge((8, 0), (9, 0))
    grid.set_cost((3, 1), 9), grid.block((7, 1)), grid.set_terrain((2, 2), "mud")
    towers = [grid.add_obstacle((x, 2)) for x in range(8)]
    game.run(2)
    assert grid.line_of_sight((4.5, 0.5), (6.5, 0.5))
    game.crowd.uninstall()
    crowd = navdemo.restore(data, grid=grid, entities={entity: entity})

    assert (grid.obstacles, grid.links, door.enabled, towers[0].enabled) == ((door,), (stairs,), True, False)
    assert not grid.line_of_sight((4.5, 0.5), (6.5, 0.5))
    assert (esper.component_for_entity(entity, Knight), knight.position) == (knight, position)
    new = grid.add_obstacle((10, 2))
    for tower in towers:  # One of these had the id that the new one has.
        tower.remove()
    assert grid.obstacles == (door, new)
    new.remove()
    for navigation in crowd.navigation, game.navigation:
        assert np.array_equal(navigation.distance_map((0, 1)), costs)
    grid.block_edge((0, 1), (1, 1))
    assert (
        crowd.navigation.find_path((0, 1), (1, 1)).cost == game.navigation.find_path((0, 1), (1, 1)).cost > 1
    )
    run(90)
    assert knight.position == (4.5, 1.5)


@both_parts
def test_components_get_their_places_and_followers_their_leaders(kept):
    game = Game(open_grid(20, 5), position_component=Position)
    player, other = esper.create_entity(Position(18.5, 2.5)), esper.create_entity()
    dog = esper.create_entity(body := Position(1.5, 2.5), agent := Agent(speed=4))
    agent.follow(player, distance=1)
    game.run(1)
    data = kept(game.crowd.save())

    esper.switch_world("restored")
    own = {dog: esper.create_entity(twin := Position(0, 0)), other: esper.create_entity()}
    crowd = navdemo.restore(data, entities=own, position_component=Position)
    assert (twin, crowd.restored, len(own)) == (body, {dog: 1, other: 2, player: 3}, 2)
    esper.add_component(crowd.restored[player], Position(10.5, 0.5))
    run(90)
    assert np.hypot(twin.x - 10.5, twin.y - 0.5) < 1.01


def test_an_empty_crowd_is_saved_and_restored():
    data = Game(navdemo.Grid([[1]])).crowd.save()
    for kept in bytes, durable_only, bytearray, memoryview:
        esper.switch_world(str(kept))
        crowd = navdemo.restore(kept(data))
        run(1)
        assert (crowd.restored, len(crowd.entities)) == ({}, 0)


def test_a_crowd_that_was_installed_has_nothing_restored():
    assert Game(open_grid(2, 2)).crowd.restored == {}


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize(
    ("priority", "works"), [(200, True), (99.5, False), (98.5, False), (97.5, False), (0, True)]
)
def test_a_processor_may_save_before_or_after_the_crowds_but_not_among_them(priority, works):
    class Saver(esper.Processor):
        def process(self, dt):
            if works:
                saves.append(game.crowd.save())
            else:
                with pytest.raises(SaveError, match="between its processors"):
                    game.crowd.save()

    game, saves = Game(open_grid(9, 3)), []
    agent = game.spawn((0, 1), goal=(8, 1))
    esper.add_processor(Saver(), priority)
    game.run(3)
    assert (agent.position, len(saves)) == ((8.5, 1.5), 180 * works)


def test_saving_in_a_handler_is_refused():
    def save(entity):
        with pytest.raises(SaveError, match="event handlers") as refusal:
            game.crowd.save()
        refusals.append(refusal)

    game, refusals = Game(open_grid(3, 1)), []
    game.spawn((0, 0), goal=(2, 0))
    esper.set_handler("on_arrived", save)
    game.run(1)
    assert len(refusals) == 1


def test_a_crowd_that_could_not_be_restored_is_not_saved():
    game = Game(open_grid(3, 3))
    entity = esper.create_entity(Agent(speed=1))
    with pytest.raises(SaveError, match=f"entity {entity} needs a position"):
        game.crowd.save()
    esper.delete_entity(entity)
    game.crowd.save()
    game.crowd.uninstall()
    with pytest.raises(SaveError, match="installed in the current esper world"):
        game.crowd.save()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"data": "game.sav"}, TypeError, "data must be bytes, not str"),
        ({"grid": np.zeros((3, 4))}, TypeError, "grid must be a Grid"),
        ({"grid": open_grid(3, 4)}, SaveError, "4 x 3 map, not 3 x 4"),
        ({"grid": open_grid(4, 3, tile_size=2)}, SaveError, "cells lie as"),
        ({"grid": open_grid(4, 3, diagonals="never")}, SaveError, "'both_free', not 'never'"),
        ({"entities": [1]}, TypeError, "entities must map"),
        ({"entities": {1: "a"}}, TypeError, "must be an integer"),
        ({"entities": {1: 5}}, ValueError, "5, which is not a living entity"),
        ({"entities": {1: 1, 2: 1}}, ValueError, "two to one"),
        ({"position_component": Position(0, 0)}, TypeError, "must be a class"),
    ],
)
def test_a_mistake_in_the_call_changes_nothing(options, error, message):
    (game := Game(open_grid(4, 3))).spawn((0, 0))
    data = game.crowd.save()
    esper.switch_world("restored")
    esper.create_entity()
    with pytest.raises(error, match=message):
        navdemo.restore(**{"data": data} | options)
    assert (
        esper.get_component(Agent),
        esper.get_processor(navdemo.PathProcessor),
        esper.create_entity(),
    ) == ([], None, 2)


def test_a_world_with_a_crowd_or_a_component_that_cannot_be_written_is_refused():
    @dataclasses.dataclass(frozen=True)
    class Fixed:
        x: float
        y: float

    (game := Game(grid := open_grid(4, 3))).spawn((0, 0))
    data = game.crowd.save()
    grid.block((2, 2))
    with pytest.raises(ValueError, match="already has a crowd"):
        navdemo.restore(data, grid=grid)
    esper.switch_world("restored")
    with pytest.raises(dataclasses.FrozenInstanceError):
        navdemo.restore(
            data, grid=grid, entities={1: esper.create_entity(Fixed(0, 0))}, position_component=Fixed
        )
    assert grid.blocked[2, 2]
    assert esper.get_component(Agent) == []


def test_a_copy_of_a_grid_that_was_restored_into_follows_its_own_edits():
    game, ends = Game(open_grid(5, 1)), ((0.5, 0.5), (4.5, 0.5))
    assert game.grid.line_of_sight(*ends)
    data = game.crowd.save()
    game.crowd.uninstall()
    twins = copy.deepcopy((navdemo.restore(data, grid=game.grid).navigation, game.navigation))
    twins[0].grid.block((2, 0))
    assert not twins[0].grid.line_of_sight(*ends)
    assert not any(twin.find_path((0, 0), (4, 0)) for twin in twins)


def test_a_forgotten_position_component_is_refused_by_name():
    game = Game(open_grid(20, 5), position_component=Position)
    entity = esper.create_entity(Position(1, 2), Agent(speed=4, goal=(15, 2)))
    data = game.crowd.save()
    game.crowd.uninstall()
    with pytest.raises(navdemo.SaveError, match="position_component 'Position'"):
        navdemo.restore(data, entities={entity: entity})
    navdemo.restore(data, entities={entity: entity}, position_component=Position)
    game.run(5)
    assert esper.component_for_entity(entity, Position).x == 15


@pytest.mark.parametrize("frames", [0, 1])
@both_parts
def test_the_first_write_to_a_restored_component_moves_its_agent(frames, kept):
    crowd = navdemo.install(navdemo.NavigationSystem(open_grid(9, 9)), position_component=Position)
    old = esper.create_entity(Position(2, 2), navdemo.Agent(speed=0))
    run(frames)
    data = kept(crowd.save())
    crowd.uninstall()
    esper.clear_database()
    entities = {old: esper.create_entity(place := Position(0, 0))}
    crowd = navdemo.restore(data, entities=entities, position_component=Position)
    place.x = 6
    esper.process(1 / 60)
    assert (crowd.positions.tolist(), place) == ([[6, 2]], Position(6, 2))


def add_named_things(grid):
    grid.add_obstacle((1, 1), name="gone").remove()
    grid.add_obstacle((2, 1), name="gate")
    grid.add_obstacle((3, 1))
    grid.add_shape([(40, 40), (50, 40), (50, 50)], name="cr\u00e8che")
    grid.add_link((1, 2), (5, 2), cost=1, name="rope")
    grid.add_zone((4, 4), name="gate")


def names_on(grid):
    return [[each.name for each in things] for things in (grid.obstacles, grid.links, grid.zones)]


@both_parts
@pytest.mark.parametrize("is_given_grid", [True, False])
@pytest.mark.parametrize(
    "new_grid",
    [
        lambda: navdemo.Grid(np.zeros((8, 8)), tile_size=16),
        lambda: navdemo.load_level("dungeon").grid,
        lambda: navdemo.load_world("town.world").grid,
    ],
    ids=["plain", "level", "world"],
)
def test_a_game_finds_its_own_things_by_name_after_a_restore(new_grid, is_given_grid, kept):
    levels_own = names_on(grid := new_grid())
    add_named_things(grid)
    data = kept(Game(grid).crowd.save())

    esper.switch_world("restored")
    restored = navdemo.restore(data, grid=new_grid() if is_given_grid else None).navigation.grid
    added = [["gate", None, "cr\u00e8che"], ["rope"], ["gate"]]
    assert names_on(restored) == [before + after for before, after in zip(levels_own, added, strict=True)]
    assert restored.obstacles[-3].cells == ((2, 1),)


def test_a_handle_is_not_reused_for_a_thing_of_another_name():
    first, second = open_grid(4, 4), open_grid(4, 4)
    first.add_obstacle((1, 1), name="tower")
    wall = second.add_obstacle((1, 1), name="wall")
    data = Game(first).crowd.save()

    esper.switch_world("restored")
    navdemo.restore(data, grid=second)
    assert (wall.name, names_on(second)[0]) == ("wall", ["tower"])


def test_the_things_of_a_level_know_their_names():
    world, dungeon = navdemo.load_world("town.world"), navdemo.load_level("dungeon")
    assert min(len(world.links), len(dungeon.doors)) > 0
    for level_map in *world.maps.values(), *dungeon.maps.values():
        assert level_map.zone.name == level_map.name
        for table in level_map.doors, level_map.links, level_map.zones:
            assert [each.name for each in table.values()] == list(table)


@pytest.mark.parametrize("name", [7, b"gate"])
def test_a_name_that_is_no_string_is_refused_at_the_call(name):
    grid = open_grid(4, 4)
    with pytest.raises(TypeError, match="name must be"):
        grid.add_obstacle((1, 1), name=name)
    assert not grid.obstacles
