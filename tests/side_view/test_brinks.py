"""Where agents stand when the floor ends."""

import numpy as np
import pytest

from navdemo import Status
from tests.game import DT, count_reversals
from tests.side_view.stage import LEDGE, Stage, at_each_rate

CHASM = f"{'.' * 24} " * 4 + "..a...................b. ######..............####"


@at_each_rate
@pytest.mark.parametrize("width", [0.6, 3])
@pytest.mark.parametrize("order", ["follow", "closest", "flee"])
def test_one_that_stops_short_has_floor_under_all_of_it(order, width, dt):
    stage = Stage(CHASM)
    agent, leader = stage.add("a", box=(width, 0.9)), stage.add("b")
    if order == "follow":
        agent.follow(stage.entity[leader], distance=1)
    elif order == "closest":
        agent.go_to(leader.position, closest=True)
    else:
        agent.flee((1.5, 4.5), distance=30)
    x = stage.trail(agent, 3, dt)[:, 0]
    assert agent.status == Status.STOPPED_SHORT
    assert 5.7 < x[-1] + width / 2 <= x.max() + width / 2 < 6.001


@at_each_rate
@pytest.mark.parametrize(("width", "statuses"), [(2, {"BLOCKED"}), (1.4, {"MOVING", "ARRIVED"})])
def test_a_pacer_with_little_room_does_not_shake(width, statuses, dt):
    stage = Stage("........ ........ ...a.... ...##... ........")
    agent = stage.add((4.0, 2.55), box=(width, 0.9))
    agent.pace()
    stage.run(1, dt)
    facings, seen = zip(*((agent.facing, agent.status.name) for _ in stage.frames(10, dt)), strict=True)
    assert np.count_nonzero(np.diff(facings)) <= 10
    assert set(seen) == statuses


def test_a_wide_wanderer_on_a_short_ledge_strolls_on():
    stage = Stage("........ ........ ...a.... ..###... ........")
    agent = stage.add("a", box=(1.6, 0.9))
    agent.wander(distance=4, pause=0.1)
    x = stage.trail(agent, 30)[-300:, 0]
    assert 2.799 < x.min() < x.max() - 1 < x.max() < 4.201


def test_physics_that_rounds_a_body_back_onto_a_corner_does_not_hold_it_there():
    stage = Stage(LEDGE, move=False)
    agent = stage.add("a", goal=(7.5, 6.55))
    for _ in stage.frames(2):
        x, y = np.add(agent.position, np.multiply(agent.velocity, DT))
        is_on_ledge = min(x, agent.position[0]) < 8.305 and agent.position[1] < 2.56
        agent.position = x, min(y, 2.55 if is_on_ledge else 6.55)
    assert agent.status == Status.ARRIVED


@at_each_rate
def test_a_follower_does_not_dive_into_the_gap_that_its_leader_clears(dt):
    stage = Stage("............ " * 3 + "..c.a.....b. #####..##### " + "#####..##### " * 4 + "############")
    leader, follower = stage.add("a", goal="b"), stage.add((3.8, 3.55), speed=7)
    follower.follow(stage.entity[leader], distance=0.7)
    assert stage.trail(follower, 4, dt)[:, 1].max() < 3.6
    assert follower.status == Status.ARRIVED


@at_each_rate
@pytest.mark.parametrize("width", [0.3, 0.55, 0.7, 0.9])
def test_it_gets_out_of_the_notch_between_a_slope_and_a_wall(width, dt):
    stage = Stage("........ ........ ........ a......b ###\\#### ########")
    agent = stage.add("a", goal="b", box=(width, 0.9))
    stage.run(4, dt)
    assert agent.status == Status.ARRIVED


def test_one_that_is_told_to_flee_as_it_falls_is_safe_where_it_lands():
    stage = Stage("............ " * 9 + "............ ############")
    agent = stage.add((7.5, 1.0))
    stage.step()
    agent.flee((9.5, 9.55), distance=4)
    stage.run(3)
    assert agent.status == Status.ARRIVED
    assert abs(agent.position[0] - 9.5) > 3.999


SHELF = """
    ..................
    ..................
    ..................
    ..................
    ......a...........
    ...#######........
    ............####..
    ............####..
    ##################
"""


@pytest.mark.parametrize("hz", [30, 60])
@pytest.mark.parametrize("distance", [2.04, 2.17])
def test_one_that_flees_to_the_end_of_a_shelf_does_not_shake_there(distance, hz):
    stage = Stage(SHELF)
    x, y = stage.at["a"]
    runner = stage.add("a", speed=6)
    trail = []
    for frame in stage.frames(7, 1 / hz):
        runner.flee((x - 2 + 0.6 * frame / hz, y), distance=distance)
        trail.append((runner.position[0], 0))
    assert count_reversals(trail) <= 4
    assert runner.position[0] > x + 3


@pytest.mark.parametrize("dt", [0.1, 1 / 60])
def test_a_pacer_that_is_knocked_off_its_floor_paces_where_it_lands(dt):
    stage = Stage("............ ...a........ #####....... #####....... ############")
    guard = stage.add("a", speed=2)
    guard.pace(distance=1.5)
    stage.run(0.2, dt)
    guard.push((5.6 - guard.position[0], 0))
    stage.run(3, dt)
    assert np.ptp(stage.trail(guard, 5, dt)[:, 0]) > 1.4
