"""Noticing the player, hitting it, and closing in."""

import math

import esper
import numpy as np
import pytest

from navdemo import Grid, Profile, Status
from tests.game import Game, count_reversals, length_of, open_grid
from tests.modes import MOVERS


def scattered(seed, count=40):
    random = np.random.default_rng(seed)
    game = Game(Grid(random.random((20, 24)) < 0.08, tile_size=8), avoidance=bool(seed % 2))
    for _ in range(count):
        point = game.grid.nearest_free(random.uniform(0, 160, 2), radius=3)
        traits = {"radius": random.uniform(1, 7), "layers": int(random.integers(1, 4))}
        game.spawn(point, speed=20, **traits).wander(distance=40, pause=0)
    game.run(0.5)
    return game, random


@pytest.mark.parametrize("seed", range(6))
def test_a_ray_meets_the_first_body_or_wall(seed):
    game, random = scattered(seed)
    agents = list(game.entity)
    esper.delete_entity(game.entity[agents.pop()])
    agents[0].position = (80, 80)
    for _ in range(60):
        start, end = (complex(*random.uniform(0, 160, 2)) for _ in range(2))
        ends, way = ((start.real, start.imag), (end.real, end.imag)), (end - start) / abs(end - start)
        layers, ignored = int(random.choice([-1, 1, 2])), game.entity[agents[1]]
        wall = game.grid.raycast(*ends)
        hits = []
        for agent in agents:
            centre = (complex(*agent.position) - start) / way
            if agent.layers & layers and game.entity[agent] != ignored and abs(centre.imag) <= agent.radius:
                half = math.sqrt(agent.radius**2 - centre.imag**2)
                if centre.real + half >= 0 and centre.real - half <= (
                    wall.distance if wall else abs(end - start)
                ):
                    hits.append((max(centre.real - half, 0), game.entity[agent], agent))
        hit = game.crowd.raycast(*ends, layers=layers, ignore=[ignored])
        if hits:
            distance, entity, agent = min(hits)
            assert (hit.distance, hit.entity, hit.cell) == (pytest.approx(distance), entity, None)
            outward = np.subtract(hit.point, agent.position)
            assert hit.normal == pytest.approx(outward / math.hypot(*outward))
        else:
            assert hit == wall


@pytest.mark.parametrize("seed", range(4))
def test_seeing_is_those_who_see(seed):
    game, random = scattered(seed)
    for target, entity in list(game.entity.items())[:10]:
        cone = {"distance": random.choice([40, 90, math.inf]), "angle": random.choice([1, 4, math.tau])}
        expected = []
        for agent, own in game.entity.items():
            offset = complex(*target.position) - complex(*agent.position)
            is_in_cone = (
                abs(offset) <= cone["distance"]
                and abs(np.angle(offset / complex(*agent.heading))) <= cone["angle"] / 2
            )
            sees = own != entity and is_in_cone and game.grid.line_of_sight(agent.position, target.position)
            assert agent.sees(entity, **cone) == sees
            expected += [(abs(offset), own)] if sees else []
        assert game.crowd.seeing(entity, **cone) == [own for _, own in sorted(expected)]
    esper.delete_entity(entity)
    assert (game.crowd.seeing(entity), agent.sees(entity)) == ([], False)


def test_a_blast_reaches_any_part_of_a_body():
    game = Game(open_grid(30, 30))
    giant, rat = game.spawn((10.0, 10.0), radius=4), game.spawn((17.5, 10.0))
    game.step()
    assert game.crowd.near((16, 10), 2.1) == [game.entity[rat]]
    assert game.crowd.near((16, 10), 2.1, touching=True) == [game.entity[rat], game.entity[giant]]


@MOVERS
@pytest.mark.parametrize("width", [6, 50])
def test_an_archer_shoots_over_water_of_any_width(mover, width):
    grid = open_grid(width + 12, 9)
    water = [(x + 8, y) for x in range(width) for y in range(9)]
    grid.block(water)
    grid.set_opaque(water, False)
    grid.set_opaque([(9, y) for y in range(2, 9)], True)
    game = Game(grid, avoidance=mover)
    archer, foe = game.spawn((1, 7)), (width + 10.5, 1.5)
    archer.go_to(foe, within=width + 5, in_sight=True)
    game.run(5)
    assert archer.status == Status.ARRIVED
    assert archer.sees(foe, distance=width + 5)


def test_an_archer_minds_smoke():
    game = Game(open_grid(12, 9))
    game.grid.block([(6, y) for y in range(9)])
    archer, foe = game.spawn((4, 4)), (8.5, 4.5)
    for cell, opaque in ((6, 4), None), ((6, 4), False), ((6, 3), False), ((6, 4), True):
        game.grid.set_opaque(cell, opaque)
        for _ in game.frames(3):
            archer.go_to(foe, within=7, in_sight=True)
        assert (archer.status == Status.ARRIVED) == archer.sees(foe) == (opaque is not None)


def test_a_flyer_follows_until_it_sees():
    game = Game(Grid([[0, 0, 0, 0, 1, 0, 0]] * 4))
    leader, bat = game.spawn((5, 1), speed=0), game.spawn((0, 1), profile=Profile(flies=True))
    bat.follow(game.entity[leader], distance=3)
    game.run(4)
    assert bat.status == Status.ARRIVED
    assert bat.sees(game.entity[leader])


def widest_gap(leader, followers):
    angles = np.sort([np.angle(complex(*each.position) - complex(*leader.position)) for each in followers])
    return math.degrees(np.diff(angles, append=angles[0] + math.tau).max())


@MOVERS
@pytest.mark.parametrize("hz", [10, 60])
@pytest.mark.parametrize("distance", [1.5, 4])
def test_a_horde_surrounds_a_leader_on_the_move_and_comes_to_rest(mover, hz, distance):
    game = Game(open_grid(70, 30), avoidance=mover)
    leader = game.spawn((14, 15), speed=2, mass=math.inf, goal=(54, 15))
    horde = [game.spawn((2 + index // 6, 12 + index % 6)) for index in range(24)]
    for each in horde:
        each.follow(game.entity[leader], distance=distance, surround=True)
    game.run(12, 1 / hz)
    assert np.median([widest_gap(leader, horde) for _ in game.frames(6, 1 / hz)]) < 90
    game.run(30, 1 / hz)
    assert widest_gap(leader, horde) < 90
    before = game.crowd.positions
    game.run(2, 1 / hz)
    assert (game.crowd.positions == before).all()


@MOVERS
@pytest.mark.parametrize("count", [2, 3, 5])
def test_a_few_spread_evenly(mover, count):
    game = Game(open_grid(20, 20), avoidance=mover)
    leader = game.spawn((12, 10), speed=0)
    pack = [game.spawn((1, 8 + index), profile=Profile(keys=[str(index % 2)])) for index in range(count)]
    for each in pack:
        each.follow(game.entity[leader], distance=3, surround=True)
    game.run(10)
    assert widest_gap(leader, pack) < 360 / count + 40
    assert {each.status for each in pack} == {Status.ARRIVED}


@MOVERS
@pytest.mark.parametrize("hz", [10, 60])
def test_an_archer_keeps_its_distance(mover, hz):
    game = Game(open_grid(50, 21), avoidance=mover)
    player, archer = game.spawn((2, 10), speed=2, goal=(22, 10)), game.spawn((8, 10))
    archer.follow(game.entity[player], distance=6, min_distance=4)
    gaps = [(math.dist(player.position, archer.position), *archer.position) for _ in game.frames(12, 1 / hz)]
    assert min(gaps)[0] > 3
    assert count_reversals(np.array(gaps)[:, 1:]) <= 1
    assert 4 <= gaps[-1][0] <= 6
    assert archer.status == Status.ARRIVED
    assert length_of(game.trail(archer, 2)) == 0


@MOVERS
def test_a_cornered_archer_is_blocked(mover):
    game = Game(open_grid(8, 1), avoidance=mover)
    player, archer = game.spawn((2, 0), speed=0), game.spawn((0, 0))
    archer.follow(game.entity[player], distance=6, min_distance=4)
    game.run(3)
    assert archer.status == Status.BLOCKED


def test_a_far_follower_heads_for_where_its_leader_is():
    game = Game(open_grid(200, 200))
    leader, chaser = game.spawn((180, 20), goal=(180, 190)), game.spawn((5, 100), speed=2)
    chaser.follow(game.entity[leader], distance=1)
    game.step()
    assert max(math.dist(chaser.waypoints[-1], leader.position) for _ in game.frames(20)) < 3


@pytest.mark.parametrize("hz", [10, 60])
@pytest.mark.parametrize(("least", "most"), [(3.5, 4), (1.8, 2)])
def test_in_a_narrow_band_a_follower_keeps_its_leader_s_pace(avoidance, least, most, hz):
    game = Game(open_grid(60, 5), avoidance=avoidance)
    leader, follower = game.spawn((8, 2), speed=1.5, goal=(58, 2)), game.spawn((1, 2))
    follower.follow(game.entity[leader], distance=most, min_distance=least)
    game.run(5, 1 / hz)
    speeds = np.diff(game.trail(follower, 5, 1 / hz)[:, 0]) * hz
    assert 1.3 < speeds.min() <= speeds.max() < 1.7


@pytest.mark.parametrize(("least", "most"), [(3.5, 4), (1.8, 2)])
def test_on_tiles_a_follower_finds_a_cell_in_a_narrow_band(least, most):
    game = Game(open_grid(20, 20), avoidance="tiles")
    leader, follower = game.spawn((10, 10), speed=0), game.spawn((4, 4))
    follower.follow(game.entity[leader], distance=most, min_distance=least)
    game.run(6)
    assert least <= math.dist(leader.position, follower.position) <= most
    assert follower.status == Status.ARRIVED


@pytest.mark.parametrize("dt", [1 / 60, 1 / 144])
def test_an_archer_with_its_back_to_a_wall_keeps_to_one_side(dt):
    for seed in range(12):
        random = np.random.default_rng(seed)
        game = Game(Grid(np.pad(np.zeros((20, 10)), 1, constant_values=1)))
        game.grid.add_shape(np.add([(0, 0), (1, 0), (1, 1), (0, 1)], random.uniform((1, 11), (3, 13))))
        player = game.spawn((4.4, 10.0), speed=0)
        archer = game.spawn((3.0, 10 + random.uniform(-0.3, 0.3)), speed=2.5)
        archer.follow(game.entity[player], distance=5, min_distance=3)
        assert count_reversals(game.trail(archer, 4, dt)) <= 1
        game.crowd.uninstall(), esper.clear_database()


def test_a_flight_is_measured_from_the_threat_and_not_from_its_cell():
    game = Game(open_grid(20, 3))
    runner = game.spawn((7.2, 1.5))
    runner.flee((6.9, 1.5), distance=4)
    game.run(3)
    assert runner.status == Status.ARRIVED
    assert 4 <= runner.position[0] - 6.9 < 5


@MOVERS
@pytest.mark.parametrize(("height", "start"), [(1, (5, 0)), (3, (4, 2))], ids=["passage", "room"])
def test_an_archer_takes_what_room_there_is(mover, height, start):
    game = Game(open_grid(9, height), avoidance=mover)
    player, archer = game.spawn((4, height // 2)), game.spawn(start)
    archer.follow(game.entity[player], distance=7, min_distance=4)
    game.run(4)
    assert archer.status == Status.ARRIVED
    assert math.dist(archer.position, player.position) >= 4


@MOVERS
@pytest.mark.parametrize("order", ["go_to", "patrol"])
@pytest.mark.parametrize("way", [(0, -1), (-1, 0)], ids=str)
def test_a_sentry_that_is_sent_to_where_it_stands_keeps_its_gaze(mover, order, way):
    game = Game(open_grid(5, 5), avoidance=mover)
    sentry = game.spawn((3, 2))
    sentry.face((3.5 + way[0], 2.5 + way[1]))
    for _ in range(60):
        sentry.go_to((3.5, 2.5)) if order == "go_to" else sentry.patrol([(3.5, 2.5)])
        game.step()
    assert sentry.heading == pytest.approx(way)


@pytest.mark.parametrize("hz", [10, 30, 60])
def test_it_backs_off_steadily_from_its_own_chaser(hz):
    game = Game(open_grid(60, 20))
    zombie, ally = game.spawn((10.0, 10.0), speed=1), game.spawn((14.0, 10.2), speed=3)
    zombie.follow(game.entity[ally], distance=0.5)
    ally.follow(game.entity[zombie], distance=6, min_distance=3)
    game.run(3, 1 / hz)
    for _ in game.frames(8, 1 / hz):
        assert (ally.status, math.hypot(*ally.velocity)) == (Status.MOVING, pytest.approx(1, abs=0.25))
