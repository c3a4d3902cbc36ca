"""Agents with gravity who follow, meet and queue."""

import itertools
import math

import esper
import numpy as np
import pytest

from navdemo import Profile, Status
from tests.side_view.stage import BOX, FLOOR, LEDGE, Stage, at_each_rate


def test_pacers_turn_at_each_other():
    stage = Stage(FLOOR)
    left, right = stage.add("a"), stage.add("c", speed=3)
    left.pace()
    right.pace()
    assert min(right.position[0] - left.position[0] for _ in stage.frames(20)) == pytest.approx(0.6, abs=0.1)


def test_a_chaser_heads_for_the_floor_under_a_jumping_player():
    stage = Stage(FLOOR)
    player, chaser = stage.add("b"), stage.add("a")
    chaser.follow(stage.entity[player], distance=1)
    for _ in stage.frames(7):
        player.jump()
        assert chaser.stance == "ground"
        assert chaser.status != Status.BLOCKED
    assert 22 < chaser.position[0] < 23


def test_a_chaser_gets_to_a_player_who_hangs_over_a_brink():
    stage = Stage("......... ......... ...b..... ####..... ....#.... .....#..a #########")
    player, chaser = stage.add((4.2, 2.55), speed=0), stage.add("a")
    chaser.follow(stage.entity[player], distance=0.7)
    stage.run(4)
    assert (chaser.status, chaser.position[1]) == (Status.ARRIVED, pytest.approx(2.55))


def test_followers_keep_off_and_surround():
    stage = Stage(FLOOR)
    player = stage.add("c", speed=0)
    archer, *others = stage.add((10.5, 3.55), avoids=0), stage.add("a"), stage.add((2.5, 3.55))
    archer.follow(stage.entity[player], distance=6, min_distance=4)
    for each in others:
        each.follow(stage.entity[player], distance=2, surround=True)
    stage.run(8)
    assert 4 <= 11.5 - archer.position[0] <= 6
    assert sorted(round(each.position[0] > 11.5) for each in others) == [0, 1]
    assert {each.status for each in (archer, *others)} == {Status.ARRIVED}


def test_a_group_lines_up_along_the_floor():
    stage = Stage(FLOOR)
    agents = [stage.add((0.5 + index, 3.55)) for index in range(4)]
    stage.crowd.move_group(map(stage.entity.get, agents), (15, 1))
    stage.run(5)
    assert [each.position[0] for each in agents] == pytest.approx([13.95, 14.65, 15.35, 16.05])
    assert {(each.order, each.status) for each in agents} == {("move_group", Status.ARRIVED)}


@at_each_rate
@pytest.mark.parametrize("avoids", [-1, 0])
def test_walkers_queue_or_pass_as_their_layers_say(avoids, dt):
    stage = Stage(FLOOR)
    agents = [stage.add((0.5 + index, 3.55), "b", speed=6 - index, avoids=avoids) for index in range(4)]
    gaps = [np.diff([each.position[0] for each in agents]) for _ in stage.frames(9, dt)]
    assert {each.status for each in agents} == {Status.ARRIVED}
    assert gaps[-1] == pytest.approx([0.6 * bool(avoids)] * 3, abs=1e-3)
    assert (np.min(gaps) > 0.599) == bool(avoids)


def test_those_who_meet_on_a_ledge_pass_and_push_nobody_off():
    stage = Stage(LEDGE)
    idler = stage.add("a")
    agents = [stage.add((x, 2.55), (9 - x, 2.55)) for x in (1.2, 7.8)]
    stage.run(4)
    assert [each.position for each in (idler, *agents)] == pytest.approx(
        np.array([(3.5, 2.55), (7.8, 2.55), (1.2, 2.55)])
    )


def test_a_follower_steps_down_beside_its_leader():
    stage = Stage("........ ........ ..a..... ###b.... ########")
    follower, leader = (stage.add(mark, box=(0.875, 0.875)) for mark in "ab")
    follower.follow(stage.entity[leader], distance=1.125)
    stage.run(3)
    assert follower.status == Status.ARRIVED


@at_each_rate
def test_those_who_leap_to_one_goal_spread_along_the_floor(dt):
    stage = Stage("................ ................ ................ .........b...... ######...#######")
    agents = [stage.add((0.5 + 0.7 * index, 3.55), "b") for index in range(6)]
    stage.run(8, dt)
    assert np.diff(sorted(each.position[0] for each in agents)).min() > 0.54
    assert {(each.status, each.velocity) for each in agents} == {(Status.ARRIVED, (0, 0))}


def test_a_pacer_turns_at_a_player_whom_the_game_holds_just_off_the_floor():
    stage = Stage(FLOOR)
    stage.add((5.0, 3.5), speed=0)
    pacer = stage.add("a")
    pacer.pace()
    assert stage.trail(pacer, 4)[:, 0].max() == pytest.approx(4.4, abs=0.05)


@at_each_rate
def test_followers_pass_a_fellow_at_the_edge_of_a_range_that_has_room(dt):
    stage = Stage(FLOOR)
    leader = stage.add("b", speed=0)
    followers = [stage.add((x, 3.55)) for x in (0.5, 2.0, 3.5, 5.0)]
    for follower in followers:
        follower.follow(stage.entity[leader], distance=6)
    stage.trail(leader, 8, dt)
    assert {follower.status for follower in followers} == {Status.ARRIVED}
    assert np.diff(sorted(follower.position[0] for follower in followers)).min() > BOX[0] - 0.06


@at_each_rate
@pytest.mark.parametrize("x", [6.2, 7.1, 7.75, 8.4])
def test_followers_come_to_rest_on_a_slope(x, dt):
    stage = Stage(
        "............ ............ ......../### ......./#### ....../##### a..../###### ############"
    )
    leader = stage.add((x, 1.0))
    followers = [stage.add((start, 5.55), speed=4.4) for start in (0.5, 2.0, 3.5)]
    for follower in followers:
        follower.follow(stage.entity[leader], distance=1.5)
    stage.run(12, dt)
    assert not stage.crowd.velocities.any()


def test_one_who_surrounds_and_lands_on_its_leader_takes_one_side():
    for start in np.linspace(7, 10, 13).tolist():
        stage = Stage(FLOOR)
        leader, follower = stage.add("c"), stage.add((start, 3.55), speed=3.75)
        follower.follow(stage.entity[leader], distance=1.5, surround=True)
        stage.run(0.3, 0.1)
        follower.position = np.add(leader.position, ((start - 8.5) / 8, 0))
        stage.run(6, 0.1)
        assert (follower.status, follower.velocity) == (Status.ARRIVED, (0, 0))
        stage.crowd.uninstall(), esper.clear_database()


def test_a_leader_on_a_brink_by_a_hazard_is_not_on_the_floor_below():
    stage = Stage("............ ......^..... ......###### ......###### a.....###### ############")
    leader, follower = stage.add((5.8, 1.55)), stage.add("a")
    follower.follow(stage.entity[leader], distance=1.5)
    stage.run(8)
    assert leader.stance == "ground"
    assert follower.status in (Status.BLOCKED, Status.STOPPED_SHORT)


@pytest.mark.parametrize(
    ("traits", "is_passed"), [({}, True), ({"team": 2}, False), ({"mass": math.inf}, False)]
)
def test_one_that_is_steered_passes_those_who_would_make_way(traits, is_passed):
    stage = Stage(FLOOR)
    player, other = stage.add("a", team=1), stage.add("c", **traits)
    player.steer((1, 0))
    stage.run(4)
    assert (player.position[0] > other.position[0]) == is_passed


def test_pacers_that_begin_on_one_point_part():
    stage = Stage(FLOOR)
    pacers = [stage.add("c", speed=2) for _ in range(3)]
    for pacer in pacers:
        pacer.pace()
    stage.run(3)
    assert np.diff(sorted(pacer.position[0] for pacer in pacers)).min() > 0.55


@at_each_rate
def test_a_chain_of_followers_comes_to_rest(dt):
    stage = Stage(FLOOR)
    party = [stage.add((x, stage.at["a"][1]), speed=5.6) for x in (12.5, 6.25, 3.75, 16.25)]
    for leader, follower in itertools.pairwise(party):
        follower.follow(stage.entity[leader], distance=1.25)
    stage.run(8, dt)
    assert len({tuple(agent.position for agent in party) for _ in stage.frames(1, dt)}) == 1


@at_each_rate
@pytest.mark.parametrize("x", [12.7, 14, 3.5])
def test_followers_close_up_when_their_leader_has_moved_a_little(x, dt):
    stage = Stage(FLOOR)
    player = stage.add("c", layers=2, avoids=0)
    party = [stage.add((1 + 1.3 * i, 3.55), avoids=1) for i in range(3)]
    for each in party:
        each.follow(stage.entity[player], distance=3.8)
    stage.run(5, dt)
    player.go_to((x, 3.55))
    stage.run(6, dt)
    assert [each.status for each in party] == [Status.ARRIVED] * 3


@pytest.mark.parametrize("order", ["follow", "go_to"])
def test_a_queue_moves_up_when_its_first_has_gone(order):
    stage = Stage(FLOOR)
    player = stage.add("b", speed=0, layers=2, avoids=0)
    last, second, first = (stage.add((1.5 + 2 * i, 3.55), avoids=1) for i in range(3))
    for each in first, second, last:
        each.follow(stage.entity[player], distance=0.3) if order == "follow" else each.go_to(player.position)
    stage.run(6)
    places, reports = [first.position[0], second.position[0]], len(stage.arrived)
    esper.delete_entity(stage.entity[first])
    stage.run(2)
    assert [second.position[0], last.position[0]] == pytest.approx(places, abs=0.1)
    assert (second.status, second.velocity, len(stage.arrived)) == (Status.ARRIVED, (0, 0), reports)


@pytest.mark.parametrize("box", [(1, 2), (1.5, 3), (2, 2)])
def test_a_tall_chaser_has_arrived_when_it_is_beside_the_player(box):
    stage = Stage(FLOOR)
    player, boss = stage.add("c"), stage.add((2.5, 4 - box[1] / 2), box=box)
    boss.follow(stage.entity[player], distance=0)
    stage.run(6)
    assert boss.status == Status.ARRIVED
    assert player.position[0] - boss.position[0] == pytest.approx((box[0] + BOX[0]) / 2, abs=0.05)


@at_each_rate
@pytest.mark.parametrize("frames", range(5, 9))
def test_a_gate_that_shuts_on_a_walker_loses_it_no_order(frames, dt):
    stage = Stage(FLOOR)
    walker = stage.add("a", "c")
    walker.go_to(stage.at["b"], queue=True)
    stage.run(frames / 10, dt)
    stage.grid.add_obstacle(walker.cell)
    stage.run(8, dt)
    assert (stage.arrived, stage.failed) == ([stage.entity[walker]] * 2, [])


@at_each_rate
@pytest.mark.parametrize("team", [None, 2])
def test_a_chaser_passes_a_pet_that_rests_further_off(team, dt):
    stage = Stage(FLOOR)
    hero, pet, chaser = (
        stage.add("c", speed=0, team=1),
        stage.add((20.5, 3.55), team=1),
        stage.add("b", team=team),
    )
    pet.follow(stage.entity[hero], distance=4)
    stage.run(3, dt)
    chaser.follow(stage.entity[hero], distance=0.8)
    stage.run(5, dt)
    assert (chaser.status, chaser.position[0] - 11.5) == (Status.ARRIVED, pytest.approx(0.7, abs=0.11))


@at_each_rate
def test_those_who_are_sent_within_one_range_stand_apart_in_it(dt):
    stage = Stage(FLOOR)
    agents = [stage.add((0.5 + 2 * i, 3.55)) for i in range(3)]
    for each in agents:
        each.go_to(stage.at["b"], within=3)
    stage.run(8, dt)
    places = np.sort([each.position[0] for each in agents])
    assert np.diff(places).min() >= BOX[0] - 0.05
    assert places[0] >= 20.5 - 1e-6


@at_each_rate
def test_a_player_who_holds_a_key_against_a_step_holds_nobody_up(dt):
    stage = Stage("............ " * 3 + "...........b a......##### ############")
    player, thief = stage.add((6.7, 4.55)), stage.add("a", "b")
    player.steer((1, 0))
    stage.run(3, dt)
    assert thief.status == Status.ARRIVED


@at_each_rate
@pytest.mark.parametrize("start", np.arange(14.5, 20, 0.5))
def test_its_own_chaser_does_not_keep_it_from_its_goal(start, dt):
    stage = Stage(FLOOR)
    thief, guard = stage.add("a", "c", team=0), stage.add((start, 3.55), speed=3.3, team=1)
    guard.follow(stage.entity[thief], distance=0.5)
    stage.run(6, dt)
    assert thief.position == pytest.approx(stage.at["c"])


@at_each_rate
def test_thieves_pass_one_who_has_its_coin_while_another_coin_bobs(dt):
    stage = Stage(FLOOR)
    thieves = [stage.add((0.5 + i, 3.55)) for i in range(3)]
    for frame in stage.frames(6, dt):
        coins = [(10.5, 3.5), (13.5, 3.5), (16.5, 3.5), (23.5, 3 + 0.1 * math.sin(frame))]
        for each in thieves:
            each.go_to_nearest(coins, claim=True)
    assert sorted(each.position[0] for each in thieves) == pytest.approx([10.5, 13.5, 16.5])


@at_each_rate
def test_an_archer_backs_off_up_a_step(dt):
    stage = Stage(f"{'.' * 20} " * 4 + f"{'.' * 14}###### {'#' * 20}")
    player, archer = stage.add((10.5, 4.55)), stage.add((11.3, 4.55))
    archer.follow(stage.entity[player], distance=7, min_distance=4)
    stage.run(4, dt)
    assert (archer.status, archer.position[0] > 14.3) == (Status.ARRIVED, True)


@pytest.mark.parametrize("hz", [20, 30, 60])
def test_those_who_leave_a_lift_wait_for_nobody_who_is_still_on_it(hz):
    stage = Stage(f"{'.' * 30} " * 3 + f"{'#' * 30} " + f"{'.' * 30} " * 6 + "#" * 30)
    stage.grid.add_link((15, 9), (15, 2), cost=6, duration=2, capacity=1)
    riders = [stage.add((3.0 + i, 9.55), (25.5, 2.5), speed=3) for i in range(6)]
    at_top = np.zeros(6)
    for _ in stage.frames(22, 1 / hz):
        at_top += [not each.link and each.position[1] < 3 and each.position[0] < 16 for each in riders]
        assert not any(each.link and each.status == Status.BLOCKED for each in riders)
    assert at_top / hz == pytest.approx(np.full(6, 0.2), abs=0.1)


@pytest.mark.parametrize("hz", [30, 60])
@pytest.mark.parametrize("width", [0.5, 0.62, 0.75])
def test_a_sidekick_faces_onward_all_the_way_over_a_pit(width, hz):
    stage = Stage(f"{'.' * 34} " * 6 + f"{'#' * 8}...{'#' * 23}")
    leaper = Profile(gravity=(0, 39), jump_height=4, air_speed=6)
    player = stage.add((3.4, 5.55), speed=6, profile=leaper)
    sidekick = stage.add((2.0, 5.55), speed=6.3, box=(width, 0.9), profile=leaper)
    sidekick.follow(stage.entity[player], distance=1.5)
    player.steer((1, 0))
    for _ in stage.frames(3, 1 / hz):
        if 7.5 < player.position[0] < 8:
            player.jump()
        assert sidekick.heading == (1, 0)
    assert sidekick.position[0] > 12


@at_each_rate
@pytest.mark.parametrize("x", [8.4, 8.8, 9.4])
def test_a_follower_has_not_arrived_until_it_has_landed(x, dt):
    stage = Stage(f"{'.' * 14} " * 3 + f"{'.' * 8}###### " * 2 + "#" * 14)
    hero, sidekick = stage.add((x, 2.55)), stage.add((2.0, 4.55))
    sidekick.follow(stage.entity[hero], distance=1.5)
    seen = {(sidekick.stance, sidekick.status) for _ in stage.frames(4, dt)}
    assert {status for stance, status in seen if stance == "air"} == {Status.MOVING}
    assert sidekick.status == Status.ARRIVED


@pytest.mark.parametrize("point", [(14.7, 2.5), (7.0, 3.5), (0.2, 2.5)], ids=["brink", "ground", "wall"])
@pytest.mark.parametrize("start", [(1.5, 2.55), (20.5, 3.55)], ids=["on the ledge", "below"])
def test_a_group_has_a_place_each_by_any_point(start, point):
    stage = Stage(f"{'.' * 30} " * 3 + f"{'#' * 15}{'.' * 15} {'#' * 30}")
    squad = [stage.add((start[0] + i, start[1])) for i in range(6)]
    stage.crowd.move_group(map(stage.entity.get, squad), point)
    stage.run(10)
    assert {each.status for each in squad} == {Status.ARRIVED}
    assert np.diff(np.sort([each.position[0] for each in squad])).min() > BOX[0] - 0.05


@pytest.mark.parametrize("hz", [10, 12, 15])
@pytest.mark.parametrize("pace", [1.25, 2.8])
def test_a_quick_follower_keeps_a_slow_leaders_pace_at_a_low_frame_rate(pace, hz):
    stage = Stage(FLOOR)
    leader, follower = (stage.add((x, stage.at["a"][1]), speed=v) for x, v in ((2.9, pace), (1.5, 10.6)))
    leader.steer((1, 0))
    follower.follow(stage.entity[leader], distance=1.4)
    stage.run(2, 1 / hz)
    for _ in stage.frames(4, 1 / hz):
        assert (follower.status, follower.velocity[0]) == (Status.MOVING, pytest.approx(pace, rel=0.1))


@at_each_rate
def test_those_who_need_sight_do_not_queue_where_they_have_none(dt):
    stage = Stage(f"{'.' * 14} " * 2 + f"........a.b.c. ....f######### {'#' * 14}")
    fire = stage.at["f"]
    crew = [stage.add(place, box=(0.75, 0.9)) for place in "abc"]
    for each in crew:
        each.go_to(fire, within=2.5, in_sight=True)
    stage.run(5, dt)
    assert [(each.status, each.sees(fire)) for each in crew] == [(Status.ARRIVED, True)] * 3
    assert len({tuple(each.position for each in crew) for _ in stage.frames(1, dt)}) == 1


@pytest.mark.parametrize("hz", [10, 20, 60])
@pytest.mark.parametrize("x", [5.6, 5.7, 5.8, 5.9])
def test_one_that_queues_on_a_slope_comes_to_rest(x, hz):
    stage = Stage("......... ......... ......../ ......./# ....../## ...../### a.../#### #########")
    stage.add((x, 10.1 - x), box=(0.8, 0.9))
    walker = stage.add("a", (x + 0.1, 10 - x), box=(0.8, 0.9), speed=2.8)
    stage.run(6, 1 / hz)
    assert len({walker.position for _ in stage.frames(2, 1 / hz)}) == 1
    assert walker.status == Status.ARRIVED


@at_each_rate
@pytest.mark.parametrize("rows", [FLOOR, "....../ ...../# ..../## .../### ../#### ./##### #######"])
@pytest.mark.parametrize("side", [-1, 1])
def test_a_follower_comes_to_rest_at_its_leader_whatever_its_distance(side, rows, dt):
    stage = Stage(f"{'.' * len(rows.split()[0])} " * 2 + rows)
    leader = stage.add((4.0, 1.0), box=(0.8, 0.9))
    for distance in np.arange(0.4, 1.5, 0.07):
        follower = stage.add((4.0 + 2.6 * side, 1.0), box=(0.75, 1.25), speed=5.3)
        stage.run(1, dt)
        follower.follow(stage.entity[leader], distance=distance)
        stage.run(2, dt)
        assert len({(follower.position, follower.status) for _ in stage.frames(0.5, dt)}) == 1
        esper.delete_entity(stage.entity[follower])


def test_a_walker_does_not_wait_for_one_who_has_overtaken_it():
    stage = Stage(FLOOR)
    guard = stage.add((6.0, stage.at["a"][1]), "b", speed=2)
    for x in 1.0, 2.0, 3.0:
        stage.add((x, stage.at["a"][1]), "b", speed=4, layers=4, avoids=4)
    stage.run(0.2)
    assert min(guard.velocity[0] for _ in stage.frames(3)) == pytest.approx(2)


@at_each_rate
def test_those_who_find_the_rim_of_a_range_taken_hop_further_in(dt):
    stage = Stage(f"{'.' * 20} " * 3 + f"a.b.c.d...##....f... {'#' * 20}")
    children = [stage.add(mark) for mark in "abcd"]
    for child in children:
        child.go_to(stage.at["f"], within=7.1)
    stage.run(6, dt)
    assert max(math.dist(child.position, stage.at["f"]) for child in children) <= 7.1
    assert (
        min(math.dist(one.position, other.position) for one, other in itertools.combinations(children, 2))
        > 0.54
    )
    assert len(stage.arrived) == len(children)


@at_each_rate
def test_followers_queue_on_a_ledge_for_a_leader_on_the_ladder_beside_it(dt):
    stage = Stage("...H.... ...H.ab. ...H#### ...H#### ########")
    player = stage.add((3.5, 1.53), speed=0, profile=None, box=(0.53, 0.94))
    crew = [stage.add(mark, box=(0.53, 0.94), speed=2.8) for mark in "ab"]
    for each in crew:
        each.follow(stage.entity[player], distance=0.625)
    stage.run(4, dt)
    assert len({tuple(each.position for each in crew) for _ in stage.frames(1, dt)}) == 1
    assert crew[1].position[0] - crew[0].position[0] > 0.47


@at_each_rate
def test_a_herd_that_is_driven_along_a_floor_keeps_in_file(dt):
    stage = Stage(FLOOR)
    herd = [stage.add((x, stage.at["a"][1]), speed=2.6) for x in (7.8, 8.5)]
    for frame in stage.frames(8, dt):
        for rabbit in herd:
            rabbit.flee((3.1 + 0.8 * frame * dt, 3.5), distance=4.7)
        if frame * dt > 3:
            assert [rabbit.velocity[0] for rabbit in herd] == pytest.approx([0.8, 0.8], abs=0.1)
