"""When an agent needs a new search."""

import pytest

from navdemo.crowd.agents.records import Relation
from navdemo.crowd.following.records import Trip
from navdemo.crowd.planning.records import INTACT, RequestState
from navdemo.crowd.planning.replanning import Replan, should_replan
from navdemo.crowd.planning.requests import Planned
from tests.crowd.bench import blank_crowd, write
from tests.game import open_grid

WALKING = {
    "target.serial": 3,
    "target.relation": Relation.POINT,
    "request.seen": 3,
    "request.state": RequestState.VALID,
    "path.target": 3,
    "intent.routed": True,
    "intent.state": Trip.WALKING,
    "intent.to_corner": 20,
    "validity.urgency": INTACT,
}
PENDING = {
    "request.state": RequestState.PENDING,
    "path.target": 2,
    "intent.routed": False,
    "intent.state": Trip.RESTING,
}
FAILED = {"request.state": RequestState.FAILED, "intent.routed": False, "intent.state": Trip.RESTING}
SHORT = {"request.state": RequestState.PARTIAL, "intent.routed": False, "intent.state": Trip.SHORT}

CASES = {
    "all is well": ({}, Replan.NO),
    "a new target": ({"target.serial": 4}, Replan.NEW_TARGET),
    "a new target while it waits": (PENDING | {"target.serial": 4}, Replan.NEW_TARGET),
    "its answer was for an earlier target": ({"path.target": 2}, Replan.NEW_TARGET),
    "it waits for its answer": (PENDING, Replan.NO),
    "an opening while it waits": (PENDING | {"validity.opened": True}, Replan.NO),
    "a new priority while it waits": (PENDING | {"traits.priority": 1}, Replan.NEW_PRIORITY),
    "a new priority while it walks": ({"traits.priority": 1}, Replan.NO),
    "a teleport": ({"validity.void": True}, Replan.PATH_VOID),
    "a teleport while it waits": (PENDING | {"validity.void": True}, Replan.PATH_VOID),
    "a teleport with a new target": ({"validity.void": True, "target.serial": 4}, Replan.PATH_VOID),
    "it cannot see its path": ({"intent.lost": True}, Replan.OFF_PATH),
    "a cut path has run out": ({"intent.routed": False, "intent.state": Trip.RESTING}, Replan.OFF_PATH),
    "it must go back to its goal": (
        {"intent.routed": False, "intent.state": Trip.RETURNING},
        Replan.OFF_PATH,
    ),
    "a wall ahead": ({"validity.urgency": 7}, Replan.PATH_BROKEN),
    "a wall ahead and an opening": ({"validity.urgency": 7, "validity.opened": True}, Replan.PATH_BROKEN),
    "an opening": ({"validity.opened": True}, Replan.MAP_OPENED),
    "a failure, on a still map": (FAILED, Replan.NO),
    "a failure, and an opening": (FAILED | {"validity.opened": True}, Replan.MAP_OPENED),
    "stopped short, on a still map": (SHORT, Replan.NO),
    "stopped short, and an opening": (SHORT | {"validity.opened": True}, Replan.MAP_OPENED),
    "a far leader moves a little": (
        {"target.moving": True, "target.point": 1.5j, "target.motion_left": 1},
        Replan.NO,
    ),
    "it has stopped there": ({"target.moving": True, "target.point": 1.5j}, Replan.TARGET_DRIFTED),
    "a far leader moves further": ({"target.moving": True, "target.point": 4j}, Replan.TARGET_DRIFTED),
    "a far leader moves a lot": ({"target.moving": True, "target.point": 6j}, Replan.TARGET_MOVED),
    "a near leader moves a little": (
        {"target.moving": True, "target.point": 2j, "intent.to_corner": 2},
        Replan.TARGET_MOVED,
    ),
}


@pytest.mark.parametrize(("changes", "reason"), CASES.values(), ids=CASES)
def test_the_reason_to_replan(changes, reason):
    state, group = blank_crowd(open_grid(9, 9))
    agent = state.rows(Planned, group)[0]
    write(agent, WALKING | changes)
    before = [array.tobytes() for array in vars(state.agents).values()]
    assert should_replan(agent) == reason
    assert [array.tobytes() for array in vars(state.agents).values()] == before
