"""How agents treat bodies, jams and dear ground in small scenes, in every direction and at two tile sizes."""

import cmath
import math

import esper
import numpy as np
import pytest

import navdemo
from navdemo import Status
from tests.game import DT, Game, open_grid
from tests.support import draw


def seconds_until_arrival(game, agent, most=30):
    return next((frame * DT for frame in game.frames(most) if agent.status == Status.ARRIVED), math.inf)


def test_a_fast_agent_overtakes_a_slow_one(turned):
    game, at, tile = turned(f"{'.' * 32} a..s{'.' * 26}bt {'.' * 32}")
    game.spawn(*at["s"], goal=at["t"][0], speed=tile)
    assert seconds_until_arrival(game, game.spawn(*at["a"], goal=at["b"][0], speed=6 * tile)) < 1.1 * 30 / 6


@pytest.mark.parametrize("congestion", [True, False])
@pytest.mark.parametrize(
    "text",
    [
        "............... ......xxx...... ........x...... a.......x.....b ........x...... ......xxx......",
        ".......#....... a......x......b .......#....... .......#....... ............... .......#.......",
    ],
    ids=["a pocket", "a plugged door"],
)
def test_a_walker_goes_round_those_who_will_not_move(turned, text, congestion):
    game, at, tile = turned(text, congestion=congestion)
    for cell in at["x"]:
        game.spawn(cell, speed=0, radius=0.45 * tile)
    walker = game.spawn(*at["a"], goal=at["b"][0], speed=4 * tile)
    game.run(0.5)
    assert walker.path.cost == 14  # The path stays the cheapest...
    assert len(walker.waypoints) > 1  # ...and the waypoints show the way that it will take.
    assert seconds_until_arrival(game, walker) < 5


@pytest.mark.slow(cases=1)
@pytest.mark.parametrize(("congestion", "least", "most"), [(True, 25, 70), (False, 10, 10)])
def test_a_crowd_shares_two_gates_unless_told_to_keep_to_the_cheapest(congestion, least, most):
    grid = open_grid(40, 24)
    grid.block([(20, y) for y in range(24) if y not in (8, 9, 16, 17)])
    game, beyond = Game(grid, congestion=congestion), set()
    for x, y in np.ndindex(10, 12):
        game.spawn((x + 2, y + 2), goal=(x + 28, y + 2))
    for _ in game.frames(25):
        x, y = game.crowd.positions.T
        beyond |= set(game.crowd.entities[(x // 1 == 20) & (y > 12)])
    assert least <= len(beyond) <= most
    assert len(game.arrived) == 120


@pytest.mark.parametrize("count", [40, 64])
def test_a_small_crowd_uses_a_free_gate_ten_tiles_off(count):
    grid = open_grid(40, 24)
    grid.block([(20, y) for y in range(24) if y not in (6, 16)])
    game, beyond = Game(grid), set()
    for x, y in np.ndindex(count // 8, 8):
        game.spawn((x + 8, y + 3), goal=(x + 28, y + 3))
    for _ in game.frames(20):
        x, y = game.crowd.positions.T
        beyond |= set(game.crowd.entities[(x // 1 == 20) & (y > 12)])
    assert count / 8 <= len(beyond) <= count * 0.55
    assert len(game.arrived) == count


@pytest.mark.parametrize(
    ("options", "least", "most"),
    [({"radius": 1.2}, 0, 0.3), ({"mass": 30}, 0, 0.3), ({"mass": math.inf}, 0, 0), ({"mass": 0.3}, 0.3, 30)],
)
def test_the_lighter_gives_way(options, least, most):
    game = Game(open_grid(40, 15))
    idler = game.spawn((15, 7), **options)
    for x, y in np.ndindex(6, 5):
        game.spawn((x + 1, y + 5), goal=(x + 30, y + 5))
    assert least <= np.linalg.norm(game.trail(idler, 14) - (15.5, 7.5), axis=1).max() <= most
    assert len(game.arrived) == 30


@pytest.mark.parametrize("heavy_first", [True, False])
def test_in_a_passage_the_lighter_backs_out(heavy_first):
    grid, at = draw("...######... a..........b ...######...")
    game, masses = Game(grid), [9, 1] if heavy_first else [1, 9]
    agents = [game.spawn(at[a], goal=at[b], mass=mass) for a, b, mass in zip("ab", "ba", masses, strict=True)]
    game.run(9)
    assert game.arrived == [game.entity[agent] for agent in sorted(agents, key=lambda agent: -agent.mass)]


def test_a_heavy_idler_in_a_door_makes_way_in_the_end_unless_it_holds_its_ground():
    grid, at = draw("...#... a..d..b ...#...")
    game = Game(grid)
    guard, walker = game.spawn(at["d"], mass=math.inf), game.spawn(at["a"], goal=at["b"])
    game.run(8)
    assert (guard.position, walker.status) == (grid.center_of(at["d"]), Status.BLOCKED)
    guard.mass = 50
    assert seconds_until_arrival(game, walker) < 8


@pytest.mark.parametrize("mass", [0, -1, math.nan, "heavy"])
def test_a_bad_mass_is_refused_and_changes_nothing(mass):
    agent = navdemo.Agent((0, 0), speed=1)
    with pytest.raises((ValueError, TypeError), match="mass"):
        agent.mass = mass
    assert agent.mass is None


@pytest.mark.parametrize("facings", [2, 4, 6, 8])
@pytest.mark.parametrize("level", ["squares", "isometric"])
def test_facing_counts_from_x_towards_y_in_the_world(facings, level):
    grid = open_grid(20, 20) if level == "squares" else navdemo.load_level(level).grid
    grid.unblock(everywhere := list(np.ndindex(grid.width, grid.height)))
    grid.set_cost(everywhere, 1)
    home = complex(*grid.center_of((10, 10)))
    step = abs(complex(*grid.center_of((11, 10))) - home)
    game = Game(grid, facings=facings)
    agent = game.spawn((10, 10), speed=4 * step)
    for index in np.random.default_rng(0).permutation(facings).tolist():
        goal = complex(*agent.position) + cmath.rect(step, 2 * np.pi * index / facings)
        agent.go_to((goal.real, goal.imag))
        game.run(1)
        assert agent.facing == game.crowd.facings[0] == index


def test_facing_flickers_neither_on_a_diagonal_nor_in_a_crush():
    game = Game(open_grid(30, 30))
    for x, y in np.ndindex(6, 6):
        game.spawn((x, y), goal=(20, 20))
    changes = (np.diff([game.crowd.facings for _ in game.frames(10)], axis=0) != 0).cumsum(axis=0)
    assert changes[-1].sum() > 0
    assert (changes[60:] - changes[:-60]).max() <= 4


@pytest.mark.parametrize(("pace", "distance"), [(0.5, 1), (1.5, 3), (3.5, 2)])
def test_a_follower_matches_its_leaders_pace_and_its_velocity_is_true(avoidance, pace, distance):
    game = Game(open_grid(60, 30), avoidance=avoidance)
    leader, follower = game.spawn((4, 4), goal=(58, 25), speed=pace), game.spawn((1, 3), speed=6)
    follower.follow(game.entity[leader], distance=distance)
    game.run(4)
    track = np.array([(follower.position, follower.velocity, leader.position) for _ in game.frames(5)])
    motion = np.diff(track[:, 0], axis=0) / DT
    assert np.linalg.norm(motion, axis=1) == pytest.approx(pace, rel=0.15)
    assert np.abs(motion - track[1:, 1]).mean() < 0.02 * pace
    assert np.linalg.norm(track[:, 0] - track[:, 2], axis=1).max() < distance + 0.1
    leader.stop()
    game.run(0.5)
    assert (follower.status, follower.velocity) == (Status.ARRIVED, (0, 0))


@pytest.mark.parametrize("speed", [0, 4])
def test_nobody_lands_on_one_who_stands_at_a_links_exit(turned, speed):
    game, at, tile = turned("....#...... a.i.#.o...b ....#......")
    game.grid.add_link(*at["i"], *at["o"], cost=1)
    stander = game.spawn(*at["o"], speed=speed * tile)
    walker = game.spawn(*at["a"], goal=at["b"][0], speed=4 * tile)
    assert min(math.dist(walker.position, stander.position) for _ in game.frames(3)) > 0.57 * tile
    assert walker.status == Status.ARRIVED


def test_where_an_exit_has_no_room_it_lands_in_a_hollow(turned):
    game, at, tile = turned("....#sssss " * 2 + "a.i.#ssoss " + "....#sssss " * 2)
    game.grid.add_link(*at["i"], *at["o"], cost=1)
    standers = [game.spawn(place, speed=0, radius=0.45 * tile).position for place in at["s"] + at["o"]]
    walker = game.spawn(*at["a"], goal=at["s"][-1], speed=4 * tile)
    landed = next(walker.position for _ in game.frames(2) if walker.cell in at["s"] + at["o"])
    assert min(math.dist(landed, each) for each in standers) > 0.55 * tile


def test_a_group_is_not_jostled_into_lava(turned):
    game, at, tile = turned("aaa.~~~~~~.bbb " * 2 + "aaa........bbb " * 2 + "aaa.~~~~~~.bbb " * 2)
    agents = [game.spawn(a, goal=b, speed=4 * tile) for a, b in zip(at["a"], at["b"], strict=True)]
    assert not {agent.cell for _ in game.frames(12) for agent in agents} & set(at["~"])
    assert len(game.arrived) == len(agents)


def test_one_that_is_built_upon_leaves_by_the_side_that_it_could_walk_to(turned):
    game, at, tile = turned(
        "..######... " + "..#xxxxx... " * 2 + "..#axxxx... " + "..#xxxxx... " * 2 + "..######..."
    )
    agent = game.spawn(*at["a"], speed=4 * tile)
    game.step()
    game.grid.add_obstacle(at["a"] + at["x"])
    assert not {agent.cell for _ in game.frames(2)} & set(at["#"])
    assert agent.cell in at["."]


def test_a_patrol_does_not_circle_a_point_that_is_taken(turned):
    game, at, tile = turned("............ .a........b. ............")
    game.spawn(*at["b"], speed=4 * tile)
    game.spawn(*at["a"], speed=4 * tile).patrol([game.point(*at["b"]), game.point(*at["a"])])
    game.run(9 / 4 + 0.1)
    assert len(game.arrived) == 1


def test_two_as_wide_as_a_tile_take_turns_at_a_gap_that_just_fits(turned):
    game, at, tile = turned("..b..a. ....... ....... ....... ....#.. ..#.... ....... ..AB...")
    for start in "ab":
        game.spawn(*at[start], goal=at[start.upper()][0], speed=4 * tile, radius=tile / 2)
    game.run(8)
    assert len(game.arrived) == 2


@pytest.mark.slow(cases=2)
@pytest.mark.parametrize("order", ["within", "follow"])
@pytest.mark.parametrize("reach", [3, 6])
def test_a_group_spreads_round_its_range(turned, order, reach):
    game, at, tile = turned(
        f"{'.' * 30} " * 5
        + f"aaaaa{'.' * 25} " * 2
        + f"aaaaa{'.' * 16}t{'.' * 8} "
        + f"aaaaa{'.' * 25} " * 3
        + f"{'.' * 30} " * 4
    )
    target = game.spawn(*at["t"], speed=0)
    agents = [game.spawn(cell, speed=4 * tile) for cell in at["a"]]
    for agent in agents:
        if order == "within":
            agent.go_to(target.position, within=reach * tile)
        else:
            agent.follow(game.entity[target], distance=reach * tile)
    game.run(15)
    assert {agent.status for agent in agents} == {Status.ARRIVED}
    assert max(math.dist(agent.position, target.position) for agent in agents) < (reach + 0.5) * tile


def test_a_group_too_large_for_the_rim_of_its_range_moves_up():
    game = Game(open_grid(30, 16))
    agents = [game.spawn((x, y + 4)) for x, y in np.ndindex(8, 6)]
    for agent in agents:
        agent.go_to((22, 12), within=3)
    game.run(20)
    assert max(math.dist(agent.position, (22, 12)) for agent in agents) < 3.5


def test_a_party_behind_a_slow_leader_keeps_walking():
    game = Game(open_grid(40, 20))
    leader, party = game.spawn((6, 10), goal=(38, 10), speed=1), [game.spawn((1, y + 8)) for y in range(5)]
    for agent in party:
        agent.follow(game.entity[leader], distance=2)
    game.run(4)
    assert np.mean([agent.status == Status.ARRIVED for _ in game.frames(15) for agent in party]) < 0.05


@pytest.mark.slow(cases=2)
@pytest.mark.parametrize(("passage", "radius"), [(3, 0.3), (7, 0.45), (10, 0.45), (11, 0.25)])
def test_groups_swap_floors_by_stairs_between_two_passages(turned, passage, radius):
    rock, way = "#" * (2 * passage + 1), "." * (passage - 1)
    game, at, tile = turned(f"aa...{rock}...bb " * 2 + f"aa...{way}i#o{way}...bb " + f"aa...{rock}...bb " * 2)
    game.grid.add_link(*at["i"], *at["o"], cost=1)
    for start, goal in zip(at["a"] + at["b"], at["b"] + at["a"], strict=True):
        game.spawn(start, goal=goal, speed=4 * tile, radius=radius * tile)
    assert any(len(game.arrived) == 20 for _ in game.frames(60))


def test_a_group_keeps_some_width_round_a_corner():
    grid = open_grid(36, 36)
    grid.block([(x, y + 16) for x, y in np.ndindex(18, 20)])
    game = Game(grid)
    for x, y in np.ndindex(8, 5):
        game.spawn((x + 1, y + 10), goal=(y + 19, x + 27))
    gaps = np.array([np.linalg.norm(game.crowd.positions - (18, 16), axis=1) for _ in game.frames(16)])
    assert len(game.arrived) == 40
    assert (gaps.min(axis=0) < 1.2).mean() < 0.7


@pytest.mark.parametrize(("side", "radius"), [(5, 0.45), (7, 0.4)])
def test_a_close_formation_fills_its_inner_places(side, radius):
    game, places = Game(open_grid(30, 16)), list(np.ndindex(side, side))
    for (x, y), (u, v) in zip(places, np.random.default_rng(side).permutation(places).tolist(), strict=True):
        game.spawn((x + 1, y + 4), goal=(u + 18, v + 4), radius=radius)
    game.run(30)
    assert max(math.dist(agent.position, agent.goal) for agent in game.entity) < 0.5


def test_a_stream_does_not_carry_off_one_who_walks_against_it(turned):
    street = "." * 30
    game, at, tile = turned(
        f"aaaaa.{'#' * 30}.bbbbb " * 3 + f"aaaaa.{street}.bbbbb " * 2 + f"aaaaa.{'#' * 30}.bbbbb " * 3
    )
    for start, goal in zip(at["a"], at["b"], strict=True):
        game.spawn(start, goal=goal, speed=4 * tile)
    game.run(2)
    middle = at["."][len(at["."]) // 2]
    wanderer = game.spawn(middle, speed=2 * tile)
    wanderer.wander(distance=2 * tile, pause=0)
    assert np.linalg.norm(game.trail(wanderer, 20) - game.point(middle), axis=1).max() < 7 * tile


def test_one_who_flees_from_a_corner_runs_along_the_wall(turned):
    game, at, tile = turned(f"{'.' * 16} .a{'.' * 14} {'.' * 16} ...t{'.' * 12} " + f"{'.' * 16} " * 12)
    agent = game.spawn(*at["a"], speed=4 * tile)
    agent.flee(game.point(*at["t"]), distance=9 * tile)
    game.run(5)
    assert agent.status == Status.ARRIVED
    assert math.dist(agent.position, game.point(*at["t"])) > 8.2 * tile


def test_a_sudden_halt_squeezes_nobody_in_a_long_file():
    game = Game(open_grid(400, 1))
    file = [game.spawn((0.5 + 0.582 * i, 0.5), goal=(i + 200, 0)) for i in range(200)]
    for frame, _ in enumerate(game.frames(1)):
        file[-1].speed = 4 if frame % 20 < 10 else 0
        assert np.diff(np.sort(game.crowd.positions[:, 0])).min() > 0.6 * (1 - 0.036)


@pytest.mark.slow(cases=4)
@pytest.mark.parametrize("radius", [0.4, 0.45])
@pytest.mark.parametrize("is_first", [True, False])
def test_one_who_is_backed_into_a_corner_gets_its_turn(turned, radius, is_first):
    game, cells, tile = turned("..A.... ....... ..#.... ...b#.. #######")
    (outside,), (corner,) = cells["A"], cells["b"]
    trips = [(outside, corner), (corner, outside)][:: 1 if is_first else -1]
    agents = [game.spawn(start, goal=goal, speed=4 * tile, radius=radius * tile) for start, goal in trips]
    game.run(15)
    for agent, (_, goal) in zip(agents, trips, strict=True):
        assert math.dist(agent.position, game.point(goal)) < 0.5 * tile


def test_the_four_ways_along_isometric_tiles_show_the_four_diagonal_facings():
    grid = navdemo.load_level("isometric").grid
    grid.unblock(everywhere := list(np.ndindex(grid.width, grid.height)))
    grid.set_cost(everywhere, 1)
    game, facings = Game(grid, facings=8), set()
    for goal in (14, 10), (10, 14), (6, 10), (10, 6):
        walker = game.spawn((10, 10), goal=goal, speed=60)
        game.run(0.5)
        facings.add(walker.facing)
        esper.delete_entity(game.entity[walker])
    assert facings == {1, 3, 5, 7}
