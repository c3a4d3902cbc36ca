"""Every order, for agents with gravity."""

import math

import esper
import numpy as np
import pytest

from navdemo import Agent, Profile, Status, restore
from tests.saves.forging import durable_only
from tests.side_view.stage import BOX, FLOOR, JUMPER, LEDGE, PHYSICS, Stage, at_each_rate


@at_each_rate
@pytest.mark.parametrize(
    ("rows", "options", "ends"),
    [
        (LEDGE, {}, (1.3, 7.7)),
        (LEDGE, {"distance": 1.5}, (2, 5)),
        ("#..a..^. ########", {}, (1.3, 5.7)),
        ("........ ....../# #.a../## ########", {}, (1.3, 7.7)),
    ],
)
def test_a_pacer_turns_at_a_drop_a_wall_a_hazard_or_its_distance(rows, options, ends, dt):
    stage = Stage(rows)
    agent = stage.add("a")
    agent.pace(pause=0.2, **options)
    x = stage.trail(agent, 8, dt)[:, 0]
    assert (x.min(), x.max()) == pytest.approx(ends, abs=1e-3)
    assert (agent.order, stage.events, stage.arrived) == ("pace", [], [])


def test_a_pacer_loses_no_time_at_any_rate_and_shuns_dear_ground():
    places = []
    for dt in 0.1, 1 / 60:
        stage = Stage(FLOOR)
        stage.grid.set_cost((6, 3), 9)
        agent = stage.add("a")
        agent.pace()
        for _ in stage.frames(7, dt):
            agent.pace()
            assert agent.position[0] < 5.701
        places.append(agent.position)
        agent.stop()
        stage.crowd.uninstall()
        agent.avoids = agent.layers = 0
    assert places[0] == pytest.approx(places[1], abs=1e-3)


@at_each_rate
def test_a_steered_player_runs_jumps_bumps_its_head_and_falls(dt):
    stage = Stage("......... ......### ......... ......... a........ #########")
    player = stage.add("a")
    stage.step(dt)
    player.jump()
    assert 4.55 - stage.trail(player, 1, dt)[:, 1].min() == pytest.approx(2.4, abs=0.07)
    player.steer((1, 1))
    assert stage.trail(player, 1, dt)[-1] == pytest.approx((5.5, 4.55))
    stage.run(1, dt)
    player.jump()
    assert 2.45 - 1e-3 <= stage.trail(player, 1, dt)[:, 1].min() < 2.7
    assert stage.events == ["jumped", "landed"] * 2


def test_a_steered_player_climbs_and_drops_through():
    stage = Stage("..... ==H== ..H.. ..H.. ..H.a #####")
    player = stage.add((2.3, 4.55), profile=Profile(**PHYSICS, drops_through=True))
    player.steer((0, -1))
    stage.run(0.3)
    assert player.stance == "ladder"
    player.steer((0, 0))
    assert np.ptp(stage.trail(player, 0.5), axis=0).max() == 0
    player.steer((0, -1))
    stage.run(1)
    assert (player.position, player.stance) == (pytest.approx((2.5, 0.55)), "ground")
    player.steer((1, 0))
    stage.run(1)
    player.steer((0, 1))
    stage.run(1)
    assert player.position == pytest.approx((4.7, 4.55), abs=1e-3)


@pytest.mark.parametrize("order", ["wander", "flee"])
def test_strolls_and_flights_take_no_drop_with_no_way_back(order):
    stage = Stage(LEDGE)
    agent = stage.add("a")
    agent.wander(distance=12, pause=0) if order == "wander" else agent.flee((2.5, 2.5), distance=9)
    trail = stage.trail(agent, 20)
    assert np.ptp(trail[:, 0]) > 3
    assert trail[:, 1].max() == pytest.approx(2.55)
    assert order == "wander" or agent.status == Status.STOPPED_SHORT


def test_a_fleer_jumps_what_it_can_come_back_over():
    stage = Stage("................ ................ ..a..#.......... ########..######")
    agent = stage.add("a")
    agent.flee((0.5, 2.5), distance=15)
    stage.run(5)
    assert agent.status == Status.ARRIVED
    assert agent.position[0] > 9


def test_patrols_ranges_choices_rails_and_queued_orders():
    stage = Stage(".............. ..........b... .........###.. a...c......... ##############")
    guard, archer, chooser, cart = (stage.add("a", avoids=0) for _ in range(4))
    guard.patrol([stage.at["a"], stage.at["b"]])
    archer.go_to(stage.at["b"], within=4, in_sight=True)
    chooser.go_to_nearest([stage.at["b"], (4.5, 0.5)])
    chooser.go_to(stage.at["b"], queue=True)
    cart.walk([(6, 0), (2, 9)])
    stage.run(12)
    counts = [stage.arrived.count(stage.entity[each]) for each in (archer, chooser, cart)]
    assert (counts, stage.failed) == ([1, 2, 1], [])
    assert stage.arrived.count(stage.entity[guard]) > 3
    assert math.dist(archer.position, stage.at["b"]) <= 4
    assert (chooser.position, cart.position) == (pytest.approx(stage.at["b"]), pytest.approx((2, 3.55)))


@at_each_rate
@pytest.mark.parametrize("duration", [0, 0.3])
def test_a_knock_back_flies_and_then_it_plans_again(duration, dt):
    stage = Stage(FLOOR)
    agent = stage.add("c", "c")
    stage.run(0.5, dt)
    agent.push((-4, -3), duration=duration)
    trail = stage.trail(agent, 3, dt)
    assert (trail[:, 0].min(), trail[:, 1].min() < 3) == (pytest.approx(7.5), True)
    assert (agent.position, agent.status) == (pytest.approx(stage.at["c"]), Status.ARRIVED)
    assert (stage.events, len(stage.arrived)) == (["landed"], 1)


def test_one_that_is_knocked_into_a_pit_falls_out_of_the_map_and_fails():
    stage = Stage("........ a......b ###...##")
    agent = stage.add("a", "b")
    stage.step()
    agent.push((4, 0))
    stage.run(3)
    assert (agent.position[1] > 3, agent.stance, agent.velocity) == (True, "air", (0, 0))
    assert (agent.status, len(stage.failed)) == (Status.NO_PATH, 1)


@pytest.mark.parametrize("avoidance", [True, False])
def test_a_bat_shares_the_crowd_and_may_lose_its_wings_and_get_them_back(avoidance):
    stage = Stage(LEDGE, avoidance=avoidance)
    walker, bat = stage.add("a", "b"), stage.add((11.5, 0.5), (9.5, 1.5), profile=None, box=None)
    stage.run(4)
    assert (walker.position, bat.position) == (pytest.approx(stage.at["b"]), pytest.approx((9.5, 1.5)))
    assert stage.crowd.near(stage.at["b"], 1) == [stage.entity[walker]]
    bat.profile = JUMPER
    stage.run(2)
    assert (bat.position, bat.stance) == (pytest.approx((9.5, 6.7)), "ground")
    bat.profile = None
    bat.go_to((11.5, 0.5))
    stage.run(3)
    assert bat.position == pytest.approx((11.5, 0.5))


def test_one_of_speed_0_is_the_games_to_move_and_a_paused_one_still_lands():
    stage = Stage(FLOOR)
    held, paused = stage.add((3.0, 1.0), speed=0), stage.add((6.0, 1.0), "b")
    paused.paused = True
    stage.run(1)
    assert (held.position, paused.position) == ((3, 1), pytest.approx((6, 3.55)))


@pytest.mark.parametrize("frames", range(12, 70, 8))
def test_another_build_takes_up_a_leap_and_a_pacer_from_a_save(frames):
    stage = Stage("............ ............ ............ a..........b ####...##### ####^^^#####")
    agents = stage.add("a", "b"), stage.add((9.0, 3.55), avoids=0, layers=0)
    agents[1].pace(distance=1)
    stage.run(frames / 60)
    data, before = durable_only(stage.crowd.save()), [(each.position, each.stance) for each in agents]
    esper.switch_world(f"restored after {frames}")
    leaper, pacer = (esper.component_for_entity(each, Agent) for each in restore(data).restored.values())
    assert [(each.position, each.stance) for each in (leaper, pacer)] == before
    trail = []
    for _ in range(240):
        esper.process(1 / 60)
        trail.append((leaper.position[1], pacer.position[0]))
    assert (leaper.status, leaper.position) == (Status.ARRIVED, pytest.approx(stage.at["b"]))
    assert np.max(trail, axis=0) == pytest.approx((3.55, 10), abs=0.09)


@at_each_rate
@pytest.mark.parametrize("order", ["go_to", "walk", "pace"])
def test_one_that_is_told_to_jump_hops_along_and_keeps_to_its_floor(order, dt):
    stage = Stage(LEDGE)
    agent, goal = stage.add("a"), (7.7, 2.55)
    {"go_to": lambda: agent.go_to(goal), "walk": lambda: agent.walk([goal]), "pace": agent.pace}[order]()
    trail = [agent.jump() or agent.position for _ in stage.frames(6, dt)]
    assert np.max(trail, axis=0) == pytest.approx(goal, abs=0.3)
    assert stage.events.count("jumped") > 6


@pytest.mark.parametrize("duration", [0.1, 0.5])
def test_a_slow_push_lifts_it_as_high_as_a_quick_one(duration):
    stage = Stage(FLOOR)
    agent = stage.add("c")
    stage.step()
    agent.push((2, -2), duration=duration)
    assert stage.trail(agent, 2)[:, 1].min() == pytest.approx(1.55, abs=0.01)
    assert stage.events == ["landed"]


def test_one_on_rails_that_has_fallen_out_is_blocked():
    stage = Stage("........ a......b ###...##")
    agent = stage.add("a")
    agent.walk([stage.at["b"]])
    stage.step()
    agent.push((4, 0))
    stage.run(4)
    assert (agent.status, agent.cell[1] > 2) == (Status.BLOCKED, True)


@at_each_rate
def test_a_jump_in_every_frame_stalls_no_trip(dt):
    stage = Stage("............ " * 4 + ".....##..... a....##....b ############")
    agent = stage.add("a", "b")
    for _ in range(round(10 / dt)):
        agent.jump()
        stage.trail(agent, dt, dt)
    assert stage.arrived == [stage.entity[agent]]


def test_a_hurdle_is_no_safety_to_one_who_flees():
    stage = Stage(f"{'.' * 24} " * 4 + f"....##{'.' * 18} .t.a##{'.' * 18} {'#' * 24}")
    agent = stage.add("a")
    agent.flee(stage.at["t"], distance=10)
    stage.trail(agent, 5, 1 / 60)
    assert (agent.status, agent.position[0] - stage.at["t"][0]) == (Status.ARRIVED, pytest.approx(10, abs=1))


def test_a_hop_under_the_games_physics_drops_no_finished_order():
    stage = Stage(FLOOR, move=False)
    agent = stage.add("c", "c")
    for frame in range(120):
        if frame == 10:
            agent.jump()
        esper.process(1 / 60)
        agent.position = np.add(agent.position, np.divide(agent.velocity, 60))
    assert (stage.events, agent.order, agent.status) == (["jumped", "landed"], "go_to", Status.ARRIVED)


@pytest.mark.parametrize(("x", "ends"), [(10.1, (0.3, 9.7)), (13.5, (14.3, 23.7))])
def test_a_pacer_leaves_a_hazard_by_the_nearer_side_and_keeps_out(x, ends):
    stage = Stage(FLOOR)
    stage.grid.set_terrain([(x, 3) for x in range(10, 14)], "hazard")
    pacer = stage.add((x, stage.at["c"][1]))
    pacer.pace()
    stage.run(1)
    xs = stage.trail(pacer, 6)[:, 0]
    assert (xs.min(), xs.max()) == pytest.approx(ends, abs=0.1)


def test_a_wanderer_that_cannot_get_back_up_strolls_below():
    stage = Stage(LEDGE)
    agent = stage.add("a")
    agent.wander(distance=2.5, pause=0.2)
    stage.run(0.2)
    agent.position = stage.at["b"]
    stage.run(5)
    assert np.ptp(stage.trail(agent, 10)[:, 0]) > 1.5


def test_on_a_link_it_is_in_the_air_and_cannot_jump():
    stage = Stage(LEDGE)
    stage.grid.add_link((10, 6), (6, 2), cost=1, duration=1)
    agent = stage.add("b", "a")
    stage.run(0.8)
    agent.jump()
    assert (agent.stance, agent.link is None) == ("air", False)
    stage.run(2)
    assert (stage.events, agent.status) == ([], Status.ARRIVED)


@pytest.mark.parametrize("move", [True, False])
def test_a_push_that_takes_time_ends_a_leap(move):
    stage = Stage(FLOOR, move=move)
    stage.grid.block((5, 3))
    agent = stage.add("a", "b")

    def step():
        stage.step()
        if not move:
            agent.position = np.add(agent.position, np.divide(agent.velocity, 60))

    while agent.stance != "air":
        step()
    start = agent.position
    agent.push((-1.2, -0.6), duration=0.3)
    for _ in range(17):
        step()
    assert np.subtract(agent.position, start) == pytest.approx((-1.13, -0.57), abs=0.03)


@at_each_rate
def test_it_rides_a_sinking_crate_with_no_landings(dt):
    stage = Stage(f"{'.' * 9} " * 9 + "#" * 9)
    crate = stage.grid.add_shape([(3, 3), (6, 3), (6, 4), (3, 4)])
    rider = stage.add((4.5, 3 - BOX[1] / 2))
    for _ in stage.frames(2, dt):
        crate.move((0, dt))
    stage.step(dt)
    assert (rider.stance, stage.events) == ("ground", [])
    assert rider.position[1] == pytest.approx(5 - BOX[1] / 2)


def test_those_who_need_no_search_move_long_before_the_jumps_are_found():
    rows = ["." * 200, "." * 200, "." * 200, "####...." * 25] * 20 + ["#" * 200]
    stage = Stage(" ".join(rows))
    hero, chaser = stage.add((1.5, 2.55)), stage.add((2.5, 6.55), goal=(90.5, 2.55))
    pacer = stage.add((9.5, 1.5), box=(0.5, 0.5))
    hero.steer((0.1, 0))
    pacer.pace()
    stage.run(0.25)
    assert hero.position[0] > 1.5
    assert pacer.position[1] > 1.5
    assert chaser.status == Status.WAITING
    stage.grid.unblock([(1, 3), (2, 3), (2, 7)])
    stage.run(0.1)
    assert (hero.stance, chaser.stance, chaser.status) == ("air", "air", Status.WAITING)


@at_each_rate
@pytest.mark.parametrize(
    ("place", "distance"), [((10.5, 0.55), math.inf), ((3.5, 1.0), 2)], ids=["ladder", "slope"]
)
def test_a_pacer_is_not_blocked_on_a_ladder_or_a_slope(place, distance, dt):
    stage = Stage("..........H. " * 3 + "...../#\\..H. ..../###\\.H. .../#####\\H. ############")
    pacer = stage.add(place, speed=1, profile=Profile(**PHYSICS, climbs=True))
    pacer.pace(distance=distance)
    assert {pacer.status for _ in stage.frames(20, dt)} == {Status.MOVING}


@at_each_rate
@pytest.mark.parametrize("way", [-1, 1])
def test_it_flees_along_a_floor_at_its_pursuers_pace(way, dt):
    stage = Stage(FLOOR)
    thief = stage.add((12.0 - 5 * way, 3.55))
    trail = []
    for frame in stage.frames(4, dt):
        thief.flee((12 + way * (3 * frame * dt - 8), 3.55), distance=4)
        trail.append(thief.position[0])
    assert np.diff(trail)[round(2.5 / dt) :] / dt == pytest.approx(3 * way, rel=0.1)


SHAFT = "....... ....... ###H### ###H### ###H... ###H### ###H### #######"
CLIMBER = {"profile": Profile(**PHYSICS, climbs=True), "box": (0.8, 0.9)}


@at_each_rate
@pytest.mark.parametrize("miss", [-0.4, -0.15, 0.15, 0.4])
def test_a_steered_player_slips_into_a_shaft_and_a_tunnel(miss, dt):
    stage = Stage(SHAFT)
    above, inside = stage.add((3.5 + miss, 1.55), **CLIMBER), stage.add((3.5, 4.55 + miss), **CLIMBER)
    above.steer((0, 1))
    inside.steer((1, 0))
    stage.run(2, dt)
    assert (*above.position, *inside.position) == pytest.approx((3.5, 6.55, 6.6, 4.55), abs=0.01)


def test_a_wanderer_rests_on_floors_and_not_on_a_ladder():
    stage = Stage(SHAFT)
    stroller = stage.add((2.5, 1.55), **CLIMBER)
    stroller.wander(distance=4, pause=0.5)
    seen = [(stroller.stance, any(stroller.velocity)) for _ in stage.frames(60, 0.05)]
    assert ("ladder", True) in seen
    assert seen.count(("ladder", False)) < seen.count(("ground", False)) / 10


@at_each_rate
def test_told_to_wander_over_a_pit_it_strolls_where_it_lands(dt):
    stage = Stage(f"{'.' * 24} " * 5 + f"{'#' * 10}..{'#' * 12} " * 6 + "#" * 24)
    agent = stage.add((5.5, 4.55), (20.5, 4.55))
    next(frame for frame in stage.frames(3, dt) if agent.position[0] > 10.8)
    assert agent.stance == "air"
    agent.wander(distance=3)
    assert stage.trail(agent, 20, dt)[:, 1].max() < 4.6


@pytest.mark.parametrize("within", [0.85, 1])
def test_it_gets_within_reach_of_a_vein_in_a_wall(within):
    stage = Stage("......# a.....# #######")
    miner = stage.add("a")
    miner.go_to_nearest([(6.5, 1.5)], within=within)
    stage.run(2)
    assert miner.status == Status.ARRIVED
    assert math.dist(miner.position, (6.5, 1.5)) <= within


@pytest.mark.parametrize("side", [-0.4, 0, 0.4])
def test_it_flees_away_from_a_threat_in_its_own_cell(side):
    stage = Stage(FLOOR)
    x, y = stage.at["c"]
    runner = stage.add("c")
    runner.flee((x + side, y + 0.3), distance=6)
    stage.run(3)
    assert runner.status == Status.ARRIVED
    assert (runner.position[0] - x) * side <= 0 < abs(runner.position[0] - x) - 5.5


@at_each_rate
def test_one_whose_floor_goes_has_not_arrived_while_it_falls(dt):
    stage = Stage(LEDGE)
    agent = stage.add("a")
    agent.go_to(stage.at["a"], within=1)
    stage.run(0.5, dt)
    assert agent.status == Status.ARRIVED
    stage.grid.unblock([(x, 3) for x in range(1, 8)])
    assert {agent.status for _ in stage.frames(1, dt) if agent.stance == "air"} == {Status.MOVING}


@pytest.mark.parametrize("width", [0.4, 0.6, 0.8, 1.4])
@pytest.mark.parametrize("height", [0.1, 0.5, 0.9, 1.5])
def test_every_point_over_a_long_slope_can_be_reached(height, width):
    stage = Stage("......... " * 4 + "......./# ....../## ...../### .a../#### #########")
    xs = np.arange(4.01, 8, 0.1)
    agents = [stage.add("a", (x, 12 - x - height), box=(width, 0.9), avoids=0) for x in xs]
    stage.run(4)
    assert {agent.status for agent in agents} == {Status.ARRIVED}
    assert [agent.position[0] for agent in agents] == pytest.approx(xs, abs=0.05)
