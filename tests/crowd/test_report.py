"""How a status follows from the state machines."""

import pytest

from navdemo import Status
from navdemo.crowd.agents.records import Relation
from navdemo.crowd.following.records import Trip
from navdemo.crowd.reporting.report import Reported, status_of
from tests.crowd.bench import blank_crowd, write
from tests.game import open_grid

ORDERED = {"target.serial": 2, "target.relation": Relation.POINT, "destination.target": 2}
WALKING = {"path.target": 2, "path.last": 9, "intent.state": Trip.WALKING, "intent.walking": True}
REFUSED = {"path.target": 2, "path.last": 0}

CASES = {
    "no order": ({"target.relation": Relation.NONE}, Status.IDLE),
    "no order, and a tile to finish": (WALKING | {"target.relation": Relation.NONE}, Status.IDLE),
    "no answer yet": ({}, Status.WAITING),
    "on its way": (WALKING | {"intent.stuck_time": 1.9}, Status.MOVING),
    "on the path of an earlier order": (WALKING | {"path.target": 1}, Status.MOVING),
    "stuck": (WALKING | {"intent.stuck_time": 2}, Status.BLOCKED),
    "refused": (REFUSED, Status.NO_PATH),
    "refused an earlier target": (REFUSED | {"path.target": 1}, Status.WAITING),
    "at the end of a partial path": (
        WALKING | {"intent.state": Trip.SHORT, "intent.walking": False},
        Status.STOPPED_SHORT,
    ),
    "there": ({"intent.state": Trip.ARRIVED}, Status.ARRIVED),
    "going back after making way": (WALKING | {"intent.state": Trip.RETURNING}, Status.ARRIVED),
    "unable to go back": (REFUSED | {"intent.state": Trip.ARRIVED}, Status.ARRIVED),
    "there, with its next leg just begun": (
        {"intent.state": Trip.ARRIVED, "target.serial": 3},
        Status.WAITING,
    ),
}


@pytest.mark.parametrize(("changes", "status"), CASES.values(), ids=CASES)
def test_the_status(changes, status):
    state, group = blank_crowd(open_grid(9, 9))
    agent = state.rows(Reported, group)[0]
    write(agent, ORDERED | changes)
    assert status_of(agent) == status
