"""How a status follows from the state machines."""

import pytest

from navdemo import Status
from navdemo.crowd.arrays import Move, Query
from navdemo.crowd.report import status_of
from tests.crowd.records import write

ORDERED = {"target.serial": 2, "target.query": Query.POINT, "goal.target": 2}
WALKING = {"path.target": 2, "path.last": 9, "move.state": Move.WALKING, "move.walking": True}
REFUSED = {"path.target": 2, "path.last": 0}

CASES = {
    "no order": ({"target.query": Query.NONE}, Status.IDLE),
    "no order, and a tile to finish": (WALKING | {"target.query": Query.NONE}, Status.IDLE),
    "no answer yet": ({}, Status.WAITING),
    "on its way": (WALKING | {"move.stuck_time": 1.9}, Status.MOVING),
    "on the path of an earlier order": (WALKING | {"path.target": 1}, Status.MOVING),
    "stuck": (WALKING | {"move.stuck_time": 2}, Status.BLOCKED),
    "refused": (REFUSED, Status.NO_PATH),
    "refused an earlier target": (REFUSED | {"path.target": 1}, Status.WAITING),
    "at the end of a partial path": (
        WALKING | {"move.state": Move.SHORT, "move.walking": False},
        Status.STOPPED_SHORT,
    ),
    "there": ({"move.state": Move.ARRIVED}, Status.ARRIVED),
    "going back after making way": (WALKING | {"move.state": Move.RETURNING}, Status.ARRIVED),
    "unable to go back": (REFUSED | {"move.state": Move.ARRIVED}, Status.ARRIVED),
    "there, with its next leg just begun": ({"move.state": Move.ARRIVED, "target.serial": 3}, Status.WAITING),
}


@pytest.mark.parametrize(("changes", "status"), CASES.values(), ids=CASES)
def test_the_status(agent, changes, status):
    write(agent, ORDERED | changes)
    assert status_of(agent) == status
