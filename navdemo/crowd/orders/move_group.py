"""Walk to a place in a formation. On the way, `stations.py` guides it along its group's route."""

from navdemo._kernel import Ints, kernel
from navdemo.crowd import tuning
from navdemo.crowd.arrays import Agents, Guidance, Query
from navdemo.crowd.orders.target import Formation, Order, emit, is_new
from navdemo.crowd.vectors import Vector
from navdemo.search.intrinsics import records_at


def orders(formation: Formation, places: list[Vector], offsets: list[Vector]) -> list[Order]:
    shared = Order(__name__, Query.POINT, formation=formation)[3:-1]
    pairs = zip(places, offsets, strict=True)
    return [Order._make((__name__, Query.POINT, place, *shared, offset)) for place, offset in pairs]


@kernel
def update(agents: Agents, slots: Ints) -> None:
    for slot in slots:
        agent = records_at(agents, slot)
        if is_new(agent):
            station = agent.station
            was_waiting = agent.target.facing != 0 and not station.route  # Only a group gives a facing.
            station.restarts = min(station.restarts + 1, tuning.MOST_RESTARTS) if was_waiting else 0
            emit(agent, agent.given.point, True)
            agent.target.guidance = Guidance.WAIT
            station.route, station.look_at, station.absence = 0, 0.0, tuning.LONG_PATIENCE
            station.in_file = station.squeezed = False
