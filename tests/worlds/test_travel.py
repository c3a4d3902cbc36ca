import itertools
import math

import esper
import numpy as np
import pytest

import navdemo
from navdemo import NavigationSystem, Profile, Status
from tests.modes import in_every_mode, with_each_mover
from tests.worlds.building import TILE, at, door, play, room, spawn, world_of

pytestmark = pytest.mark.usefixtures("fresh_world")


def street_and_inn(folder, **options):
    """Two doors join them, and each lands on the one that leads back."""
    level = world_of(
        folder,
        options,
        street=[room(24, 9), door(3, 0, "inn", 1, 8, "front"), door(20, 0, "inn", 10, 8, "back")],
        inn=[room(12, 9), door(1, 8, "street", 3, 0), door(10, 8, "street", 20, 0)],
    )
    return level, level.maps["street"], level.maps["inn"]


@pytest.fixture
def events():
    heard = []
    names = "on_link_entered", "on_zone_entered", "on_zone_left"
    handlers = [lambda *told, name=name: heard.append((name, *told)) for name in names]
    for name, handler in zip(names, handlers, strict=True):
        esper.set_handler(name, handler)
    yield heard  # Until then, this keeps the handlers alive.
    handlers.clear()


@in_every_mode
@pytest.mark.parametrize("hz", [10, 60])
def test_one_who_lands_on_an_exit_stays_and_the_zones_tell_of_it(tmp_path, events, mode, hz):
    level, street, inn = street_and_inn(tmp_path, diagonals=mode.diagonals)
    navigation = NavigationSystem(level.grid, budget_ms=0.05 if mode.has_tight_budget else 2)
    navdemo.install(navigation, avoidance=mode.avoidance)
    entity, agent = spawn(street.center_of((5, 5)))
    play(6, hz, lambda: agent.go_to(inn.center_of((1, 8))))
    assert (agent.status, agent.position) == (Status.ARRIVED, inn.center_of((1, 8)))
    assert [each for each in events if each[0] == "on_link_entered"] == [
        ("on_link_entered", entity, level.links["front"])
    ]
    zones = [(name, zone) for name, _, zone in events if name != "on_link_entered"]
    assert zones == [
        ("on_zone_entered", street.zone),
        ("on_zone_left", street.zone),
        ("on_zone_entered", inn.zone),
    ]


@pytest.mark.parametrize("avoidance", [True, "tiles"])
@pytest.mark.parametrize("hz", [10, 60])
def test_those_who_come_through_a_wide_exit_abreast_do_not_land_on_one_spot(tmp_path, avoidance, hz):
    level = world_of(tmp_path, yard=[room(9, 6), door(0, 0, "hall", 4, 4, width=9)], hall=[room(9, 9)])
    yard, hall = level.maps.values()
    crowd = navdemo.install(NavigationSystem(level.grid), avoidance=avoidance)
    for x, y in itertools.product(range(0, 9, 2), (3, 5)):
        spawn(yard.center_of((x, y)), goal=hall.center_of((x, 0 if y == 3 else 8)))
    gaps = []
    play(
        15,
        hz,
        lambda: gaps.append(min(itertools.starmap(math.dist, itertools.combinations(crowd.positions, 2)))),
    )
    assert (crowd.statuses == Status.ARRIVED).all()
    assert len(crowd.inside(hall.zone)) == 10
    assert (
        min(gaps) > (0.4 if avoidance == "tiles" else 0.55) * TILE
    )  # On tiles, one lands as the last is half out.


@with_each_mover
@pytest.mark.parametrize("hz", [10, 60])
def test_a_crowd_passes_both_ways_through_one_door(tmp_path, mode, hz):
    rows = room(9, 5) + "|####.####"
    level = world_of(tmp_path, a=[rows, door(4, 5, "b", 4, 5)], b=[rows, door(4, 5, "a", 4, 5)])
    crowd = navdemo.install(NavigationSystem(level.grid), avoidance=mode.avoidance)
    for (here, there), x in itertools.product(itertools.permutations(level.maps.values()), range(0, 9, 2)):
        spawn(here.center_of((x, 2)), goal=there.center_of((x, 0)))
    play(40, hz, lambda: (crowd.statuses == Status.ARRIVED).all())
    assert (crowd.statuses == Status.ARRIVED).all()


@with_each_mover
@pytest.mark.parametrize("lag", [2, 9])
@pytest.mark.parametrize("way", ["front", "back"])
def test_a_follower_takes_the_door_that_its_leader_took(tmp_path, events, mode, way, lag):
    level, street, inn = street_and_inn(tmp_path)
    navdemo.install(NavigationSystem(level.grid), avoidance=mode.avoidance)
    (first, leader), (second, dog) = spawn(street.center_of((12, 6))), spawn(street.center_of((12, 8)))
    leader.go_to(level.grid.center_of(level.links[way].from_cell))
    leader.go_to(inn.center_of((5, 2)), queue=True)
    dog.follow(first, distance=lag * TILE)
    play(15)
    taken = [each[1:] for each in events if each[0] == "on_link_entered"]
    assert taken == [(first, level.links[way]), (second, level.links[way])]
    assert dog.status == Status.ARRIVED


@with_each_mover
def test_a_follower_waits_while_the_exit_is_shut(tmp_path, mode):
    level = world_of(tmp_path, a=[room(6, 3), door(5, 1, "b", 0, 1, "way")], b=[room(6, 3)])
    navdemo.install(NavigationSystem(level.grid), avoidance=mode.avoidance)
    level.links["way"].enabled = False
    (leader, _), (_, dog) = (
        spawn(level.maps["b"].center_of((4, 1))),
        spawn(start := level.maps["a"].center_of((0, 0))),
    )
    dog.follow(leader, distance=9 * TILE)
    play(2)
    assert dog.position == start
    assert dog.status not in (Status.ARRIVED, Status.MOVING)
    level.links["way"].enabled = True
    play(4)
    assert (dog.status, level.map_at(dog.position).name) == (Status.ARRIVED, "b")


@with_each_mover
@pytest.mark.parametrize("is_split", [False, True])
def test_a_group_forms_again_beyond_a_door(tmp_path, mode, is_split):
    level, street, inn = street_and_inn(tmp_path)
    crowd = navdemo.install(NavigationSystem(level.grid), avoidance=mode.avoidance)
    members = [spawn((inn if is_split and x % 2 else street).center_of((x, 7)))[0] for x in range(5, 10)]
    crowd.move_group(
        members, inn.center_of((6, 3)), formation=[(0, y * TILE) for y in range(-2, 3)], facing=(1, 0)
    )
    play(20)
    assert (crowd.statuses == Status.ARRIVED).all()
    assert np.allclose(
        sorted(crowd.positions.tolist()), sorted(inn.center_of((6, y)) for y in range(1, 6)), atol=2
    )


def test_under_the_games_own_physics_an_agent_is_taken_through(tmp_path):
    level, street, inn = street_and_inn(tmp_path)
    navdemo.install(NavigationSystem(level.grid), move=False)
    _, agent = spawn(street.center_of((5, 5)), goal=inn.center_of((6, 2)))
    for _ in range(400):
        esper.process(1 / 60)
        agent.position = np.add(agent.position, np.divide(agent.velocity, 60))
    assert agent.status == Status.ARRIVED
    assert math.dist(agent.position, inn.center_of((6, 2))) < TILE / 2


def test_a_jumper_travels_between_side_views_and_finds_no_floor_in_the_void(tmp_path):
    rows = "|".join(["." * 14] * 5 + ["###..#########"])
    options = {"view": "side"}
    level = world_of(tmp_path, options, a=[rows, door(13, 3, "b", 0, 1)], b=[rows, at(12, 4, "flag")])
    profile = Profile(gravity=(0, -900), jump_height=2.5 * TILE, air_speed=6 * TILE)
    navigation = NavigationSystem(level.grid)
    navdemo.install(navigation)
    _, agent = spawn(level.maps["a"].center_of((0, 4)), profile=profile, goal=level.point("flag"))
    play(15)
    assert (agent.status, level.map_at(agent.position).name) == (Status.ARRIVED, "b")
    pit = level.grid.cell_at(level.maps["a"].center_of((3, 5)))
    assert not navigation.reachable(
        level.grid.cell_at(level.maps["a"].center_of((0, 4))), pit, profile=profile
    )


@with_each_mover
def test_nobody_arrives_at_the_wrong_end_of_an_exit_that_lands_in_range(tmp_path, mode):
    level, street, inn = street_and_inn(tmp_path)
    navdemo.install(NavigationSystem(level.grid), avoidance=mode.avoidance)
    agents = [spawn(street.center_of((x, 4)))[1] for x in range(8)]
    for agent in agents:
        agent.go_to(inn.center_of((3, 7)), within=3 * TILE)
    play(30)
    assert {(agent.status, level.map_at(agent.position)) for agent in agents} == {(Status.ARRIVED, inn)}


@with_each_mover
def test_a_pet_comes_through_once_its_leader_steps_off_the_landing(tmp_path, mode):
    level, street, inn = street_and_inn(tmp_path)
    navdemo.install(NavigationSystem(level.grid), avoidance=mode.avoidance)
    hero, player = spawn(inn.center_of((1, 8)))
    _, pet = spawn(street.center_of((3, 1)))
    pet.follow(hero, distance=1.5 * TILE)
    play(3)
    player.go_to(inn.center_of((2, 8)))
    play(5)
    assert (pet.status, level.map_at(pet.position)) == (Status.ARRIVED, inn)


@pytest.mark.parametrize("avoidance", [True, "tiles"])
@pytest.mark.parametrize("post", [0, 1])
def test_a_guard_holds_a_corridor_behind_an_exit(tmp_path, avoidance, post):
    level = world_of(tmp_path, yard=[room(9, 3), door(8, 1, "hall", 0, 0)], hall=[room(9, 1)])
    yard, hall = level.maps.values()
    navdemo.install(NavigationSystem(level.grid), avoidance=avoidance)
    guard, _ = spawn(hall.center_of((post, 0)), speed=0, team=1, radius=7)
    _, thief = spawn(yard.center_of((5, 1)), team=0, goal=hall.center_of((8, 0)))
    play(8)
    assert thief.status == Status.BLOCKED
    esper.delete_entity(guard)
    play(8)
    assert thief.status == Status.ARRIVED


@pytest.mark.parametrize("size", [2, 3])
@pytest.mark.parametrize("cell", [(0, 3), (8, 3), (4, 0), (4, 6)])
def test_a_wide_agent_takes_an_exit_at_any_edge(tmp_path, size, cell):
    level = world_of(tmp_path, yard=[room(9, 7), door(*cell, "hall", *cell, "gate")], hall=[room(9, 7)])
    yard, hall = level.maps.values()
    navdemo.install(NavigationSystem(level.grid))
    _, ogre = spawn(yard.center_of((4, 3)), radius=size * TILE / 2 - 1)
    for is_open, status in (False, Status.NO_PATH), (True, Status.ARRIVED):
        level.links["gate"].enabled = is_open
        play(6, until=lambda: ogre.go_to(hall.center_of((4, 3))))
        assert ogre.status == status


def test_nobody_turns_to_what_is_on_another_map(tmp_path):
    level, street, inn = street_and_inn(tmp_path)
    navdemo.install(NavigationSystem(level.grid))
    _, guard = spawn(street.center_of((12, 4)))
    guard.look_at = street.center_of((20, 4))
    play(0.2)
    guard.look_at = spawn(inn.center_of((1, 1)))[0]
    play(0.2)
    assert guard.heading == pytest.approx((1, 0))


def shop_with_a_door_in_a_nook(folder):
    level = world_of(
        folder,
        {"diagonals": "never"},
        street=["####.####|" + room(9, 4), door(4, 0, "shop", 4, 5)],
        shop=[room(9, 6), door(4, 5, "street", 4, 1)],
    )
    navdemo.install(NavigationSystem(level.grid), avoidance="tiles")
    return level, *level.maps.values()


@pytest.mark.parametrize("hz", [10, 60])
def test_on_tiles_one_that_the_player_presses_on_still_takes_its_exit(tmp_path, hz):
    _, street, shop = shop_with_a_door_in_a_nook(tmp_path)
    _, shopper = spawn(street.center_of((4, 0)), goal=shop.center_of((1, 1)))
    spawn(shop.center_of((4, 5)), goal=street.center_of((8, 4)))
    spawn(street.center_of((4, 1)))[1].steer((0, 1))
    play(8, hz)
    assert shopper.position == shop.center_of((1, 1))


@pytest.mark.parametrize(("guard_team", "let_in"), [(1, 9), (2, 0)], ids=["friend", "enemy"])
def test_on_tiles_nobody_settles_in_the_street_for_a_goal_indoors(tmp_path, guard_team, let_in):
    level, street, shop = shop_with_a_door_in_a_nook(tmp_path)
    guard, _ = spawn(shop.center_of((4, 5)), speed=0, team=guard_team)
    shoppers = [spawn(street.center_of((x, 3)), team=1)[1] for x in range(9)]
    spawn(shop.center_of((4, 3)), goal=shop.center_of((4, 3)))
    for shopper in shoppers:
        shopper.go_to(shop.center_of((4, 3)), within=2.5 * TILE)
    play(20)
    outcomes = [(each.status, level.map_at(each.position)) for each in shoppers]
    assert outcomes.count((Status.ARRIVED, shop)) == let_in
    assert outcomes.count((Status.BLOCKED, street)) == len(shoppers) - let_in
    esper.delete_entity(guard)
    play(20)
    assert {(each.status, level.map_at(each.position)) for each in shoppers} == {(Status.ARRIVED, shop)}


@pytest.mark.parametrize("congestion", [True, False])
@pytest.mark.parametrize("row", range(3))
def test_on_tiles_one_who_stands_on_a_cell_of_a_wide_exit_does_not_shut_it(tmp_path, row, congestion):
    level = world_of(tmp_path, {}, street=[room(6, 3), door(5, 0, "inn", 1, 1, height=3)], inn=[room(4, 3)])
    street, inn = level.maps["street"], level.maps["inn"]
    navdemo.install(NavigationSystem(level.grid), avoidance="tiles", congestion=congestion)
    esper.create_entity(navdemo.Agent(street.center_of((5, row)), speed=0))
    guest = navdemo.Agent(street.center_of((0, row)), speed=4 * TILE, goal=inn.center_of((3, 1)))
    esper.create_entity(guest)
    for _ in range(300):
        esper.process(1 / 60)
    assert guest.status == Status.ARRIVED


@pytest.mark.parametrize("delay", [0.5, 0.6, 0.7])
def test_on_tiles_a_follower_goes_in_after_someone_has_just_stepped_on_the_far_end(tmp_path, delay):
    level = world_of(tmp_path, {}, street=[room(6, 3), door(2, 0, "inn", 1, 2)], inn=[room(8, 3)])
    street, inn = level.maps["street"], level.maps["inn"]
    navdemo.install(NavigationSystem(level.grid), avoidance="tiles")
    _, parent = spawn(street.center_of((0, 0)), speed=3 * TILE)
    _, hero = spawn(inn.center_of((1, 1)), mass=math.inf)
    parent.follow(spawn(inn.center_of((7, 0)))[0], distance=1.5 * TILE)
    for seconds, cell in (delay, (1, 2)), (2, (0, 0)):
        play(seconds)
        hero.go_to(inn.center_of(cell))
    play(6)
    assert (parent.status, level.map_at(parent.position)) == (Status.ARRIVED, inn)


@pytest.mark.parametrize("mover", [True, "tiles"])
def test_one_who_stands_in_a_doorway_sends_others_out_by_the_next(tmp_path, mover):
    house = [
        "........|........|#.####.#|#.####.#|#.####.#",
        door(1, 4, "yard", 1, 0),
        door(6, 4, "yard", 6, 0),
    ]
    level = world_of(tmp_path, {}, house=house, yard=[room(8, 4)])
    inside, yard = level.maps["house"].center_of, level.maps["yard"].center_of
    navdemo.install(NavigationSystem(level.grid), avoidance=mover)
    spawn(inside((6, 3)), mass=math.inf)
    _, hand = spawn(inside((6, 0)), goal=yard((6, 2)))
    play(12)
    assert hand.status == Status.ARRIVED


@pytest.mark.parametrize("hz", [10, 60])
def test_nobody_lands_in_the_recess_behind_one_who_stands_on_the_doorstep(tmp_path, hz):
    street = "####.#######|" + room(12, 4)
    level = world_of(tmp_path, {}, shop=[room(3, 3), door(1, 2, "street", 4, 1)], street=[street])
    shop, street = level.maps["shop"].center_of, level.maps["street"].center_of
    navdemo.install(NavigationSystem(level.grid))
    for offset in itertools.product((-3, -1, 0, 2), repeat=2):
        spawn(tuple(np.add(street((4, 1)), offset)), mass=math.inf)
        _, customer = spawn(shop((1, 0)), speed=3 * TILE, goal=street((9, 2)))
        play(6, hz)
        assert customer.status == Status.ARRIVED, offset
        for entity, _ in esper.get_component(navdemo.Agent):
            esper.delete_entity(entity)
