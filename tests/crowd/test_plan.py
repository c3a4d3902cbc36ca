"""When an agent needs a new search."""

import pytest

from navdemo.crowd.arrays import NEVER, Move, Query, Request
from navdemo.crowd.plan import Replan, should_replan
from tests.crowd.records import write

WALKING = {
    "target.serial": 3,
    "target.query": Query.POINT,
    "request.seen": 3,
    "request.state": Request.VALID,
    "path.target": 3,
    "move.routed": True,
    "move.state": Move.WALKING,
    "move.to_aim": 20,
    "validity.urgency": NEVER,
}
PENDING = {
    "request.state": Request.PENDING,
    "path.target": 2,
    "move.routed": False,
    "move.state": Move.RESTING,
}
FAILED = {"request.state": Request.FAILED, "move.routed": False, "move.state": Move.RESTING}
SHORT = {"request.state": Request.PARTIAL, "move.routed": False, "move.state": Move.SHORT}

CASES = {
    "all is well": ({}, Replan.NO),
    "a new target": ({"target.serial": 4}, Replan.NEW_TARGET),
    "a new target while it waits": (PENDING | {"target.serial": 4}, Replan.NEW_TARGET),
    "its answer was for an earlier target": ({"path.target": 2}, Replan.NEW_TARGET),
    "it waits for its answer": (PENDING, Replan.NO),
    "an opening while it waits": (PENDING | {"validity.opened": True}, Replan.NO),
    "a new priority while it waits": (PENDING | {"given.priority": 1}, Replan.NEW_PRIORITY),
    "a new priority while it walks": ({"given.priority": 1}, Replan.NO),
    "a teleport": ({"validity.void": True}, Replan.PATH_VOID),
    "a teleport while it waits": (PENDING | {"validity.void": True}, Replan.PATH_VOID),
    "a teleport with a new target": ({"validity.void": True, "target.serial": 4}, Replan.PATH_VOID),
    "it cannot see its path": ({"move.lost": True}, Replan.OFF_PATH),
    "a cut path has run out": ({"move.routed": False, "move.state": Move.RESTING}, Replan.OFF_PATH),
    "it must go back to its goal": ({"move.routed": False, "move.state": Move.RETURNING}, Replan.OFF_PATH),
    "a wall ahead": ({"validity.urgency": 7}, Replan.PATH_BROKEN),
    "a wall ahead and an opening": ({"validity.urgency": 7, "validity.opened": True}, Replan.PATH_BROKEN),
    "an opening": ({"validity.opened": True}, Replan.MAP_OPENED),
    "a failure, on a still map": (FAILED, Replan.NO),
    "a failure, and an opening": (FAILED | {"validity.opened": True}, Replan.MAP_OPENED),
    "stopped short, on a still map": (SHORT, Replan.NO),
    "stopped short, and an opening": (SHORT | {"validity.opened": True}, Replan.MAP_OPENED),
    "a far leader moves a little": ({"target.moving": True, "target.point": 4j}, Replan.NO),
    "a far leader moves a lot": ({"target.moving": True, "target.point": 6j}, Replan.TARGET_MOVED),
    "a near leader moves a little": (
        {"target.moving": True, "target.point": 2j, "move.to_aim": 2},
        Replan.TARGET_MOVED,
    ),
}


@pytest.mark.parametrize(("changes", "reason"), CASES.values(), ids=CASES)
def test_the_reason_to_replan(agent, changes, reason):
    write(agent, WALKING | changes)
    before = [record.tobytes() for record in agent[:-1]]
    assert should_replan(agent) == reason
    assert [record.tobytes() for record in agent[:-1]] == before
