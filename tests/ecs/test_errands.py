"""Links with queues, claims, patrols, strolls and vehicles, where the plain way is shut or slow."""

import dataclasses
import math

import esper
import numpy as np
import pytest

import navdemo
from navdemo import Status
from tests.game import Game, open_grid


@dataclasses.dataclass
class Position:
    x: float
    y: float


@pytest.mark.parametrize(("congestion", "ladders_used"), [(True, 2), (False, 1)])
@pytest.mark.parametrize("mover", [True, False, "tiles"], ids=["discs", "lines", "tiles"])
def test_a_queue_for_a_ladder_spills_over_to_a_free_one(mover, congestion, ladders_used):
    grid = open_grid(22, 10)
    grid.block([(x, y) for x in (9, 10) for y in range(10)])
    for y in 1, 8:
        grid.add_link((8, y), (11, y), cost=6, duration=1.5, capacity=1)
    game, used = Game(grid, avoidance=mover, congestion=congestion), set()
    climbers = [game.spawn((x, y), goal=(x + 16, y)) for x, y in np.ndindex(5, 2)]
    for _ in game.frames(30):
        used |= {climber.link for climber in climbers} - {None}
    assert (len(used), sorted(game.arrived), game.failed) == (ladders_used, list(range(1, 11)), [])
    assert all(climber.path.cells[-1].tolist() == list(grid.cell_at(climber.goal)) for climber in climbers)


def guarded_gate(mover):
    grid = open_grid(14, 5)
    grid.block([(4, y) for y in range(5) if y != 2])
    game = Game(grid, avoidance=mover)
    game.spawn((4, 2), speed=0, radius=0.45)
    return game


@pytest.mark.parametrize("mover", [True, "tiles"], ids=["discs", "tiles"])
def test_workers_that_cannot_get_through_leave_a_point_to_one_that_can(mover):
    game = guarded_gate(mover)
    for cell in (3, 2), (2, 2), (13, 0):
        (worker := game.spawn(cell)).go_to_nearest([(6.5, 2.5)], claim=True)
        game.run(0.2)
    game.run(25)
    assert (worker.position, game.arrived) == ((6.5, 2.5), [game.entity[worker]])
    assert np.count_nonzero(game.crowd.statuses == Status.NO_PATH) == 2


@pytest.mark.parametrize("mover", [True, "tiles"], ids=["discs", "tiles"])
def test_a_worker_that_cannot_get_through_takes_another_point(mover):
    game = guarded_gate(mover)
    (worker := game.spawn((3, 2))).go_to_nearest([(5.5, 2.5), (0.5, 0.5)], claim=True)
    game.run(15)
    assert (worker.position, worker.status) == ((0.5, 0.5), Status.ARRIVED)


@pytest.mark.parametrize("stops", [[1, 7], [7, 1], [1, 7, 8], [1, 7, 1]])
def test_a_patrol_with_one_stop_left_goes_quiet_until_the_way_opens(stops, avoidance):
    game = Game(open_grid(9, 1), avoidance=avoidance)
    door = game.grid.add_obstacle((4, 0))
    (guard := game.spawn((0, 0))).patrol([(x + 0.5, 0.5) for x in stops])
    game.run(2)
    reports = len(game.arrived + game.failed)
    for _ in range(6):
        game.grid.add_obstacle((8, 0)).remove()  # An opening that leads it nowhere.
        game.run(0.5)
    assert (len(game.arrived + game.failed), guard.position) == (reports, (1.5, 0.5))
    door.enabled = False
    assert game.trail(guard, 3)[:, 0].max() > 7


@pytest.mark.parametrize("duration", [0, 0.33])
@pytest.mark.parametrize("mover", [True, False, "tiles"], ids=["discs", "lines", "tiles"])
def test_a_patrol_over_a_link_reports_each_leg_at_any_frame_rate(mover, duration):
    counts = []
    for hz in 10, 120:
        esper.switch_world(f"at {hz}")
        game = Game(open_grid(6, 5, diagonals="never"), avoidance=mover)
        game.grid.block([(x, 2) for x in range(1, 6)])
        game.grid.add_link((5, 0), (5, 4), cost=1, duration=duration, both_ways=False)
        game.spawn((0, 0), speed=4.3).patrol([(5.5, 0.5), (5.5, 4.5), (0.5, 4.5), (0.5, 0.5)])
        game.run(round(6 * (14 / 4.3 + duration) + 0.9, 1), 1 / hz)
        counts.append(len(game.arrived))
    assert counts == [24, 24]


def test_wandering_vehicles_do_not_dodge_each_other_over_a_ledge():
    game = Game(open_grid(6, 6))
    for x in range(6):
        game.grid.block_edge((x, 3), (x, 2), both_ways=False)
    for x in range(3):
        game.spawn((x, 2), acceleration=3, turn_rate=2).wander(distance=3, pause=0)
    assert max(game.crowd.positions[:, 1].max() for _ in game.frames(40)) < 3


def test_a_wanderer_stays_on_top_of_a_ledge():
    game = Game(open_grid(12, 12))
    for x in range(12):
        game.grid.block_edge((x, 6), (x, 5), both_ways=False)
    (villager := game.spawn((6, 4))).wander(distance=3, pause=0)
    assert 5 < game.trail(villager, 30)[:, 1].max() < 6


@pytest.mark.parametrize("hazard", ["lava", "a ledge"])
def test_a_vehicle_that_is_called_back_keeps_to_the_road(hazard, avoidance):
    game = Game(open_grid(30, 7), avoidance=avoidance)
    for x, (road, verge) in ((x, side) for x in range(30) for side in ((2, 1), (4, 5))):
        if hazard == "lava":
            game.grid.set_cost((x, verge), 300)
        else:
            game.grid.block_edge((x, verge), (x, road), both_ways=False)
    truck = game.spawn((1, 3), goal=(28, 3), speed=5, acceleration=3, turn_rate=1.5)
    game.run(3.5)
    truck.go_to((1.5, 3.5))
    assert np.abs(game.trail(truck, 12)[:, 1] - 3.5).max() < 1.5
    assert truck.status == Status.ARRIVED


@pytest.mark.parametrize("spacing", [1, 5])
def test_a_vehicle_rolls_through_queued_points_in_line_and_stops_on_the_last(spacing, avoidance):
    game = Game(open_grid(44, 3), avoidance=avoidance)
    truck = game.spawn((1, 1), acceleration=2, turn_rate=2)
    for x in range(1 + spacing, 42, spacing):
        truck.go_to((x + 0.5, 1.5), queue=True)
    speeds = np.diff(game.trail(truck, 13)[:, 0]) * 60
    assert speeds[150:500].min() > 3.5
    assert (truck.position, truck.velocity, len(game.arrived)) == ((41.5, 1.5), (0, 0), 40 // spacing)


def test_a_vehicle_stops_on_its_point_once_its_queue_is_cleared():
    game = Game(open_grid(30, 3))
    truck = game.spawn((1, 1), goal=(12, 1), acceleration=2, turn_rate=2)
    truck.go_to((25.5, 1.5), queue=True)
    game.run(1)
    truck.go_to((12.5, 1.5))
    assert game.trail(truck, 8)[:, 0].max() == pytest.approx(12.5, abs=0.03)


def test_a_vehicle_rounds_dear_ground_on_oblong_tiles():
    game = Game(open_grid(5, 3, tile_size=(16, 24)))
    game.grid.set_cost((2, 1), 20)
    cart = game.spawn((0, 0), goal=(3, 1), speed=64, turn_rate=2)
    game.run(6)
    assert cart.status == Status.ARRIVED


def test_a_wide_agent_that_no_footprint_could_have_brought_there_says_so():
    game = Game(open_grid(8, 6, tile_size=(16, 24)))
    game.grid.block_edge((1, 4), (1, 5))
    ogre = game.spawn((11.3, 130.0), goal=(6, 1), speed=32, radius=11.2)
    game.run(10)
    assert ogre.status in (Status.ARRIVED, Status.NO_PATH)


def test_physics_that_undoes_a_jump_is_warned_of():
    game = Game(navdemo.Grid([[0, 0, 1, 0, 0]]), position_component=Position, move=False)
    game.grid.add_link((1, 0), (3, 0), cost=1)
    agent, x = game.spawn((0, 0), body := Position(0.5, 0.5), goal=(4, 0)), 0.5

    def play():
        nonlocal x
        for _ in game.frames(1):
            body.x = x = x + agent.velocity[0] / 60

    with pytest.warns(UserWarning, match="crossed a link and was put back"):
        play()


def test_physics_is_told_no_more_than_the_speed_in_a_pile():
    game = Game(open_grid(9, 9), position_component=Position, move=False)
    agents = [game.spawn(at, Position(*at), speed=1) for at in ((4.5 + 0.03 * i, 4.5) for i in range(6))]
    for _ in game.frames(0.5, 1 / 240):
        assert max(math.hypot(*agent.velocity) for agent in agents) <= 1.001
    assert game.crowd.velocities.any()
    game.grid.block((3, 4))
    assert max(np.hypot(*game.crowd.velocities.T).max() for _ in game.frames(0.1, 1 / 240)) <= 1.001


class TestAnotherWorld:
    def test_a_deleted_agent_joins_it_at_once(self):
        villager = (game := Game(open_grid(9, 9))).spawn((1, 1))
        game.step()
        esper.delete_entity(game.entity[villager])
        esper.switch_world("house")
        house = Game(open_grid(9, 9))
        esper.create_entity(villager)
        villager.go_to((5.5, 5.5))
        house.run(2)
        esper.switch_world("test")
        game.step()
        assert (villager.position, len(game.crowd.entities)) == ((5.5, 5.5), 0)

    @pytest.mark.parametrize("queue", [False, True])
    @pytest.mark.parametrize("leader_comes", [True, False])
    def test_a_follower_keeps_to_its_leader_or_fails(self, leader_comes, queue):
        game = Game(open_grid(30, 5))
        player, dog = game.spawn((6, 1), speed=0), game.spawn((1, 1), goal=(1, 2))
        dog.follow(game.entity[player], distance=1, queue=queue)
        game.step()
        esper.clear_database()
        esper.switch_world("house")
        house = Game(open_grid(30, 5))
        assert house.entity[house.spawn((28, 4), speed=0)] == game.entity[player]
        entity = esper.create_entity(dog)
        if leader_comes:
            esper.create_entity(player)
        house.run(4)
        assert dog.position[0] == pytest.approx(5.5 if leader_comes else 1.5, abs=0.1)
        assert house.failed == ([] if leader_comes else [entity])

    @pytest.mark.parametrize(("radius", "after"), [(None, 4.8), (19.2, 19.2)])
    def test_only_a_default_radius_follows_the_level(self, radius, after):
        hero = (game := Game(open_grid(9, 9, tile_size=64))).spawn((1, 1), radius=radius)
        game.step()
        game.crowd.uninstall()
        Game(open_grid(30, 30, tile_size=16)).step()
        assert hero.radius == pytest.approx(after)


def test_a_crowd_pours_through_a_link_whose_exit_is_its_goal():
    game = Game(open_grid(30, 12))
    game.grid.block([(15, y) for y in range(12)])
    game.grid.add_link((12, 6), (22, 6), cost=1)
    for x, y in np.ndindex(8, 10):
        game.spawn((x, y), goal=(22, 6))
    game.run(30)
    assert len(game.arrived) == 80


@pytest.mark.parametrize("hz", [10, 60])
def test_claims_stay_with_points_that_bob(hz, avoidance):
    game = Game(open_grid(20, 7), avoidance=avoidance)
    thieves = [game.spawn((1, 1 + 2 * i)) for i in range(3)]
    for frame in game.frames(8, 1 / hz):
        coins = [(x, 3.5 + 0.1 * math.sin(5 * frame / hz)) for x in (9.5, 12.5, 15.5)]
        for each in thieves:
            each.go_to_nearest(coins, claim=True)
    assert sorted(each.position[0] for each in thieves) == pytest.approx([9.5, 12.5, 15.5], abs=0.1)


@pytest.mark.parametrize("mover", [True, False, "tiles"], ids=["discs", "lines", "tiles"])
@pytest.mark.parametrize("claim", [True, False])
def test_one_whose_seat_is_built_over_takes_another(mover, claim):
    game = Game(open_grid(20, 10), avoidance=mover)
    guest = game.spawn((4, 5))
    guest.go_to_nearest([(10.5, 5.5), (14.5, 5.5)], claim=claim)
    game.run(3)
    game.grid.add_obstacle((10, 5))
    game.run(4)
    assert (guest.status, guest.position) == (Status.ARRIVED, (14.5, 5.5))
