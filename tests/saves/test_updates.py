"""A save on a level that the designer has changed since."""

import math

import esper
import numpy as np
import pytest

import navdemo
from navdemo import Agent, NavigationSystem, SaveError, Status
from tests.modes import MODES, with_each_mover
from tests.saves.forging import document_of, with_document
from tests.saves.patches import EDITS, Designer, contents, edit, handles_in, has_cell, reading
from tests.tiled.maps import ORIENTATIONS, document, tiles, write
from tests.worlds.building import (
    TILE,
    at,
    cell_in,
    door,
    own_cell,
    play,
    quietly,
    room,
    save_map,
    spawn,
    world_of,
)

pytestmark = pytest.mark.usefixtures("fresh_world")
YARD = "....#....|....#....|.........|....#....|....#...."
ENDED = Status.ARRIVED, Status.NO_PATH, Status.STOPPED_SHORT


def level_of(folder, rows, *entries, name="yard", **options):
    return quietly(navdemo.load_level, save_map(folder, name, rows, *entries), **options)


def start(level, **options):
    return navdemo.install(NavigationSystem(level.grid), **options)


def put_away(crowd):
    data = crowd.save()
    crowd.uninstall(), esper.clear_database()
    return data


def agents_of(crowd, entities):
    return [esper.component_for_entity(crowd.restored[entity], Agent) for entity in entities]


def change_cells(designer, level):
    """Returns the edits that made a difference. No two are of one cell."""
    made = []
    places = dict.fromkeys((each, designer.cell_of(each)) for each in list(designer.plans) * 6)
    for name, cell in places:
        kind = designer.pick(EDITS)
        if kind != "fence" or has_cell(designer.plans, name, (cell[0] + 1, cell[1])):
            before = reading(level, kind, name, cell)
            edit(level, kind, name, cell, value := designer.pick(EDITS[kind]))
            if kind == "fence" or reading(level, kind, name, cell) != before:
                made.append((kind, name, cell, value))
    return made


def add_own(level, plans, own):
    """The game's own obstacles, zones, shapes and links, so far as their maps are there."""
    grid = level.grid
    for name, cell, other, end in own:
        if has_cell(plans, name, cell):
            grid.add_zone(cell_in(level, name, cell))
            grid.add_obstacle(cell_in(level, name, cell), key="brass").enabled = cell[0] % 2 == 0
        if name in plans:
            x, y = level.maps[name].center_of((2, 3))
            grid.add_shape([(x - 3, y - 3), (x + 3, y - 3), (x, y + 3)])
        if has_cell(plans, name, cell) and has_cell(plans, other, end) and (name, cell) != (other, end):
            grid.add_link(cell_in(level, name, cell), cell_in(level, other, end), cost=2)


def switches_of(grid):
    areas = [(each.enabled, each.cells) for each in (*grid.obstacles, *grid.zones) if each.cells]
    return areas, [(each.enabled, each.from_cells, each.to_cell, each.duration) for each in grid.links]


@pytest.mark.parametrize("seed", range(120))
def test_the_games_changes_and_the_designers_both_hold(tmp_path, seed):
    designer = Designer(np.random.default_rng(seed), tmp_path, is_world=seed % 3 > 0)
    level, old_plans = designer.load(), designer.plans
    crowd = start(level, avoidance=(avoidance := MODES[seed % len(MODES)].avoidance))

    def place():
        return (name := designer.pick(designer.plans)), designer.cell_of(name)

    trips = {}
    for _ in range(4):
        (name, cell), goal = place(), place()
        entity, agent = spawn(level.maps[name].center_of(cell), 6 * TILE)
        agent.go_to(level.maps[goal[0]].center_of(goal[1]))
        trips[entity] = agent, goal
    edits = change_cells(designer, level)
    add_own(level, old_plans, own := [(*place(), *place()) for _ in range(2)])
    switched = {}
    for key, handle in handles_in(level, old_plans).items():
        if (action := designer.pick(["leave", "leave", "switch", "remove"])) == "switch":
            switched[key] = handle.enabled = not handle.enabled
        elif action == "remove":
            switched[key] = handle.remove()
    play(designer.pick([0, 0.3, 1]))
    places = {
        entity: (
            on.name,
            np.subtract(agent.position, on.center_of((0, 0))),
            own_cell(level, level.grid.cell_at(agent.position))[1],
        )
        for entity, (agent, _) in trips.items()
        if not agent.link and (on := level.map_at(agent.position))
    }
    data = put_away(crowd)

    designer.update()
    level, expected, plans = designer.load(), designer.load(), designer.plans
    for kind, name, (x, y), value in edits:
        if has_cell(plans, name, (x + (kind == "fence"), y)):
            edit(expected, kind, name, (x, y), value)
    add_own(expected, plans, own)
    for key, handle in handles_in(expected, plans).items():
        if key in switched:
            handle.remove() if switched[key] is None else setattr(handle, "enabled", switched[key])
    crowd = navdemo.restore(data, grid=level.grid)
    assert contents(level) == contents(expected)
    assert switches_of(level.grid) == switches_of(expected.grid)
    live = {*level.grid.obstacles, *level.grid.links, *level.grid.zones}
    for key, handle in handles_in(level, plans).items():
        assert (handle in live) == (switched.get(key, True) is not None)

    agents = dict(zip(trips, agents_of(crowd, trips), strict=True))
    for entity, (name, offset, cell) in places.items():
        if has_cell(plans, name, cell):
            assert agents[entity].position == pytest.approx(level.maps[name].center_of((0, 0)) + offset)
    play(30, until=lambda: all(agent.status in ENDED for agent in agents.values()))
    play(1)
    for entity, agent in agents.items():
        name, cell = trips[entity][1]
        assert agent.status in ENDED
        assert (
            not level.grid.blocked[agent.cell[::-1]]
            if avoidance == "tiles"
            else level.grid.is_free(agent.position)
        )
        if agent.status == Status.ARRIVED != trips[entity][0].status:
            assert has_cell(plans, name, cell)
            assert math.dist(agent.position, level.maps[name].center_of(cell)) < 2 * TILE

    again = put_away(crowd)
    navdemo.restore(again, grid=(level := designer.load()).grid)
    assert contents(level) == contents(expected)
    assert switches_of(level.grid) == switches_of(expected.grid)


@with_each_mover
def test_one_whose_place_has_become_a_wall_walks_out_and_on(tmp_path, mode):
    crowd = start(level := level_of(tmp_path, YARD), avoidance=mode.avoidance)
    walker, idler = (
        spawn(level.grid.center_of((1, 1)), goal=level.grid.center_of((8, 4))),
        spawn(level.grid.center_of((6, 0))),
    )
    play(0.05)
    data = put_away(crowd)
    level = level_of(tmp_path, "....#.#..|.#..#....|.........|....#....|....#....")
    walker, idler = agents_of(navdemo.restore(data, grid=level.grid), [walker[0], idler[0]])
    play(5)
    assert (walker.status, walker.cell) == (Status.ARRIVED, (8, 4))
    assert level.grid.is_free(idler.position)


def test_one_on_a_map_that_is_gone_comes_out_where_its_exit_led(tmp_path):
    maps = {
        "street": [room(9, 4)],
        "inn": [room(5, 5), door(1, 1, "street", 7, 2)],
        "cellar": [room(5, 5), door(1, 1, "inn", 3, 3)],
    }
    crowd = start(level := world_of(tmp_path, **maps))
    (cat, stroller), (thief, _) = (
        spawn(level.maps["cellar"].center_of((3, 3))),
        spawn(level.maps["street"].center_of((0, 0)), goal=level.maps["inn"].center_of((2, 2))),
    )
    stroller.wander(distance=TILE)
    play(0.1)
    data = put_away(crowd)
    level = world_of(tmp_path, park=[room(20, 20)], street=maps["street"])
    cat, thief = agents_of(navdemo.restore(data, grid=level.grid), [cat, thief])
    assert cat.position == level.maps["street"].center_of((7, 2))
    play(5)
    assert math.dist(cat.position, level.maps["street"].center_of((7, 2))) < 1.5 * TILE
    assert thief.status == Status.NO_PATH


def test_every_point_of_every_order_moves_with_its_map(tmp_path):
    crowd = start(level := world_of(tmp_path, hall=[room(12, 12)], hut=[room(3, 3)]))
    point = level.maps["hall"].center_of
    entities, agents = zip(*(spawn(point((2 * x, 0))) for x in range(6)), strict=True)
    agents[0].go_to(point((0, 5))), agents[0].go_to(point((0, 11)), queue=True)
    agents[1].walk([point((2, 4)), point((2, 9))])
    agents[2].go_to_nearest([point((4, 8)), point((4, 11))])
    agents[3].look_at = point((11, 0))
    crowd.move_group(entities[4:], point((9, 7)), formation=[(0, TILE), (0, -TILE)], facing=(0, -1))
    play(0.3)
    data = put_away(crowd)
    level = world_of(tmp_path, park=[room(30, 30)], hall=[room(12, 14)], hut=[room(3, 3)])
    agents = agents_of(navdemo.restore(data, grid=level.grid), entities)
    play(6)
    cells = [(0, 11), (2, 9), (4, 8), (6, 0), (8, 7), (10, 7)]
    assert [own_cell(level, agent.cell) for agent in agents] == [("hall", cell) for cell in cells]
    assert agents[3].look_at == level.maps["hall"].center_of((11, 0))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_a_map_that_has_grown_keeps_its_cells(tmp_path, orientation):
    def load(side):
        return navdemo.load_level(
            write(tmp_path / "map.tmj", document(tiles(room(side, side)), **ORIENTATIONS[orientation]))
        )

    crowd = start(level := load(6))
    level.grid.block((1, 4))
    entity, _ = spawn(level.grid.center_of((2, 3)), goal=level.grid.center_of((5, 5)))
    data = put_away(crowd)
    (agent,) = agents_of(navdemo.restore(data, grid=(grid := load(9).grid)), [entity])
    assert np.argwhere(grid.blocked).tolist() == [[4, 1]]
    assert [*agent.position, *agent.goal] == pytest.approx([*grid.center_of((2, 3)), *grid.center_of((5, 5))])


@pytest.mark.filterwarnings("ignore")
def test_so_does_an_infinite_one_that_has_grown_to_the_left(tmp_path):
    def load(*lefts):
        chunks = [{"x": left, "y": 0, "width": 16, "height": 16, "data": [1] * 256} for left in lefts]
        layer = {"type": "tilelayer", "name": "ground", "chunks": chunks}
        return navdemo.load_level(write(tmp_path / "map.tmj", document(layer, infinite=True)))

    crowd = start(level := load(0))
    level.grid.block((1, 4))
    entity, agent = spawn(place := level.grid.center_of((2, 3)))
    (agent,) = agents_of(navdemo.restore(put_away(crowd), grid=(grid := load(-16, 0).grid)), [entity])
    assert (np.argwhere(grid.blocked).tolist(), agent.cell, agent.position) == ([[4, 17]], (18, 3), place)


def test_a_door_that_was_deleted_and_drawn_again_is_known_by_its_name(tmp_path):
    crowd = start(level := level_of(tmp_path, YARD, at(4, 2, "vault", kind="door")))
    level.doors["vault"].enabled = False
    data = put_away(crowd)
    level = level_of(tmp_path, YARD, at(0, 0, "shed", kind="door"), at(5, 2, "vault", kind="door"))
    navdemo.restore(data, grid=level.grid)
    assert {name: each.enabled for name, each in level.doors.items()} == {"shed": True, "vault": False}


def test_an_update_of_the_art_alone_leaves_the_game_exact(tmp_path):
    crowd = start(level := level_of(tmp_path, YARD))
    _, agent = spawn(level.grid.center_of((0, 0)), goal=level.grid.center_of((8, 0)))
    play(0.5)
    data = crowd.save()
    play(0.5)
    crowd.uninstall(), esper.clear_database()
    crowd = navdemo.restore(data, grid=level_of(tmp_path, YARD.replace(".", "b"), at(1, 1, "sign")).grid)
    assert crowd.statuses.tolist() == [Status.MOVING]
    play(0.5)
    assert tuple(crowd.positions[0]) == agent.position


def test_a_quick_load_undoes_what_the_game_has_changed_since(tmp_path):
    crowd = start(level := level_of(tmp_path, YARD, at(4, 2, "vault", kind="door")))
    data = put_away(crowd)
    level = level_of(tmp_path, YARD.replace("#", ".", 1), at(4, 2, "vault", kind="door"))
    expected = contents(level)
    level.grid.block((0, 0)), level.grid.add_obstacle((1, 1)), level.doors["vault"].remove()
    navdemo.restore(data, grid=level.grid)
    assert contents(level) == expected
    assert level.grid.obstacles == (level.doors["vault"],)


def test_a_save_of_another_level_is_refused_and_changes_nothing(tmp_path):
    data = put_away(start(level_of(tmp_path, YARD)))
    other = level_of(tmp_path, YARD.replace("#", ".", 1), name="cave")
    before = contents(other)
    with pytest.raises(SaveError, match=r"another level: its maps are \['yard'\], not \['cave'\]"):
        navdemo.restore(data, grid=other.grid)
    with pytest.raises(SaveError, match="y_up"):
        navdemo.restore(data, grid=level_of(tmp_path, YARD, y_up=False).grid)
    assert contents(other) == before


def test_with_no_grid_a_world_comes_back_whole_and_apart(tmp_path):
    crowd = start(level := world_of(tmp_path, a=[room(9, 3), door(0, 0, "b", 1, 1, width=2)], b=[room(9, 3)]))
    here, there = level.maps["a"].center_of((4, 2)), level.maps["b"].center_of((4, 0))
    spawn(here), spawn(there), play(0.1)
    crowd = navdemo.restore(data := put_away(crowd))
    assert len(crowd.near(here, 99 * TILE)) == 1
    assert switches_of(crowd.navigation.grid) == switches_of(level.grid)
    navdemo.restore(put_away(crowd), grid=level.grid).uninstall()
    assert level.maps["a"].zone in level.grid.zones
    with pytest.raises(SaveError, match=r"origin|one world"):
        navdemo.restore(data, grid=navdemo.Grid(level.grid.blocked, tile_size=TILE))


def test_the_zone_of_a_single_map_is_found_again(tmp_path):
    crowd = start(level := level_of(tmp_path, YARD))
    assert level.maps["yard"].zone
    entity, _ = spawn(level.grid.center_of((1, 1)))
    play(0.1)
    data = put_away(crowd)
    level = level_of(tmp_path, YARD, at(4, 2, "vault", kind="door"))
    crowd = navdemo.restore(data, grid=level.grid)
    assert crowd.inside(level.maps["yard"].zone) == [crowd.restored[entity]]
    assert len(level.grid.zones) == 1


def test_version_1_takes_the_shapes_and_the_sight_that_it_lacked_from_its_level(tmp_path):
    crowd = start(level := navdemo.load_level("town"))
    level.grid.block((49, 60))
    expected = contents(level)
    saved = document_of(data := put_away(crowd))
    saved["map"] |= {"opacity": None, "shapes": None, "level": None, "areas": []}
    navdemo.restore(
        with_document(data, saved, keeps_exact=False), grid=(level := navdemo.load_level("town")).grid
    )
    assert contents(level) == expected


def test_a_save_that_does_not_know_its_level_finds_its_doors_by_their_cells(tmp_path):
    doors = [at(4, 2, "vault", kind="door"), at(8, 4, "gone", kind="door")]
    crowd = start(level := level_of(tmp_path, YARD, *doors))
    level.doors["vault"].enabled = False
    data = put_away(navdemo.restore(put_away(crowd)))
    level = level_of(tmp_path, YARD, at(0, 0, "shed", kind="door"), *doors)
    navdemo.restore(data, grid=level.grid)
    assert [each.enabled for each in level.doors.values()] == [True, False, True]
    assert level.grid.obstacles == tuple(level.doors.values())


def test_a_point_of_the_level_is_the_same_point_after_its_map_has_moved(tmp_path):
    home = [room(9, 7), at(4.3, 3.1, "bed", 0.37, 0.41)]
    level = world_of(tmp_path, shed=[room(5, 5)], home=home)
    crowd, (entity, sleeper) = start(level), spawn(level.maps["home"].center_of((1, 1)))
    sleeper.go_to_nearest([level.point("bed")], claim=True)
    play(3)
    level = world_of(tmp_path, shed=[room(70, 90)], home=home)
    (sleeper,) = agents_of(navdemo.restore(put_away(crowd), grid=level.grid), [entity])
    _, rival = spawn(level.maps["home"].center_of((1, 1)))
    rival.go_to_nearest([level.point("bed")], claim=True)
    play(3)
    assert (sleeper.goal, rival.status) == (level.point("bed"), Status.NO_PATH)


@pytest.mark.parametrize(
    ("portals", "enabled"), [({2: 5, 3: 7}, [True, True]), ({7: 5, 8: 1}, [True, False])]
)
def test_a_name_that_several_exits_share_tells_none_apart(tmp_path, portals, enabled):
    def world_with(columns_by_id):
        doors = [door(x, 1, "inn", x, 1, "portal") | {"id": each} for each, x in columns_by_id.items()]
        return world_of(tmp_path, yard=[room(9, 3), *doors], inn=[room(9, 3)])

    level = world_with({1: 1, 2: 5})
    level.grid.links[0].enabled = False
    data, level = put_away(start(level)), world_with(portals)
    navdemo.restore(data, grid=level.grid)
    assert [link.enabled for link in level.grid.links] == enabled


def test_a_walk_on_a_map_that_is_gone_fails_and_the_next_order_begins(tmp_path):
    level = world_of(tmp_path, yard=[room(9, 3)], inn=[room(9, 3)])
    crowd, (entity, actor) = start(level), spawn(level.maps["inn"].center_of((1, 1)))
    actor.walk([level.maps["inn"].center_of((7, 1))], loop=True)
    actor.go_to(level.maps["yard"].center_of((1, 1)), queue=True)
    play(0.1)
    level = world_of(tmp_path, yard=[room(9, 3)])
    crowd, failed = navdemo.restore(put_away(crowd), grid=level.grid), []
    play(3, until=lambda: failed.extend(crowd.failed))
    assert failed == [crowd.restored[entity]]
    assert agents_of(crowd, failed)[0].position == level.maps["yard"].center_of((1, 1))
