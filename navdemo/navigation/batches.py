"""Jobs that hold many agents' requests as arrays."""

import math
from typing import NamedTuple

import numpy as np

from navdemo._kernel import Floats, Ints, Longs
from navdemo.navigation.fields import Field
from navdemo.navigation.queries import NO_NODES, Goal
from navdemo.navigation.router import FEWEST_ASKERS, Destination, Router
from navdemo.navigation.scheduler import Job, Scheduler, persevere
from navdemo.navigation.tickets import LOAD_NODE_NS, LOAD_NS, Parcel, Ticket, Tickets
from navdemo.paths import Outcome
from navdemo.search.direct import direct
from navdemo.search.regions import CLOSED
from navdemo.search.trails import trace_many
from navdemo.search.work import NUMPY_NS, Work

# One row for each request.
ORDER = np.dtype([("serial", "i8"), ("key", "i4"), ("start", "i4"), ("goal", "i4"), ("priority", "i4")])

_ROW_NS = 12  # Each pass of numpy over a row.


class Errand(NamedTuple):
    """What the orders of one submission have in common."""

    scheduler: Scheduler
    tickets: Tickets
    router: Router
    closest: bool
    arrived: int

    def rank_of(self, priority: int) -> float:
        return self.scheduler.rank_for(priority, self.arrived)

    def still_waiting(self, orders: np.ndarray) -> np.ndarray:
        """Those of `orders` that have not been replaced, withdrawn or answered."""
        self.scheduler.bench.meter.left -= 4 * NUMPY_NS + _ROW_NS * len(orders)
        waiting = self.tickets.are_waiting(orders["key"], orders["serial"])
        return orders if waiting.all() else orders[waiting]


class Procession(Job):
    """Orders that each need a search. It takes one turn for each, and identical ones go together."""

    def __init__(self, errand: Errand, orders: np.ndarray) -> None:
        trips = orders["start"].astype(np.int64) << 32 | orders["goal"]
        _, first, inverse = np.unique(trips, return_index=True, return_inverse=True)
        self._errand, self._orders, self._done = errand, orders[np.argsort(first[inverse], kind="stable")], 0
        self._place = errand.scheduler.add(self, errand.rank_of(orders["priority"].item(0)))

    def is_wanted(self) -> bool:
        serial, key, *_ = self._orders.item(self._done)
        if not self._errand.tickets.is_waiting(key, serial):
            self._orders, self._done = self._errand.still_waiting(self._orders[self._done :]), 0
        return self._done < len(self._orders)

    def run(self) -> Work[None]:
        scheduler, tickets, router, closest, _ = self._errand
        trip = self._orders.item(self._done)[2:4]
        query, ask = Goal(trip[1], closest), None
        while self._done < len(self._orders):
            serial, key, start, goal, priority = self._orders.item(self._done)
            if (start, goal) != trip:
                scheduler.add(self, self._errand.rank_of(priority), self._place)
                break
            ask = scheduler.join(router, start, query, Ticket(tickets, key, serial))
            router.count_askers(query, 1)
            self._done += 1
        assert ask
        scheduler.run_next(ask)
        yield from ()


class Throng(Job):
    """Orders for one popular goal, read from its field."""

    can_stand_aside = True

    def __init__(self, errand: Errand, orders: np.ndarray) -> None:
        self._errand, self._orders = errand, orders
        self._meter = errand.scheduler.bench.meter
        errand.scheduler.add(self, errand.rank_of(orders["priority"].item(0)))

    def is_wanted(self) -> bool:
        self._orders = self._errand.still_waiting(self._orders)
        return len(self._orders) > 0

    def run(self) -> Work[None]:
        return persevere(self._errand.router.table, self._attempt)

    def _attempt(self) -> Work[None]:
        router, meter = self._errand.router, self._meter
        version = router.table.version
        yield from router.catch_up(meter)
        self._keep_largest_region()
        if not len(self._orders):
            return
        query = Goal(self._orders["goal"].item(0), self._errand.closest)
        destination = yield from router.destination(self._orders["start"].item(0), query, meter)
        field, lease = None, 0
        while len(self._orders):
            if meter.left <= 0:
                yield
            elif not len(destination.goals):
                self._refuse(destination.outcome, router.table.version != version)
            else:
                if field is None or field.lease != lease:
                    field = router.field_for(destination.goals, version, meter)
                    lease = field.lease
                self._read(field, destination, router.table.version != version)

    def _keep_largest_region(self) -> None:
        """Where a goal leads depends on the region, so the rest become a job of their own."""
        orders = self._orders
        regions = self._errand.router.regions.regions_of(orders["start"])
        self._meter.left -= 10 * NUMPY_NS + _ROW_NS * len(orders)
        if regions[0] != CLOSED and (regions == regions[0]).all():
            return
        found, counts = np.unique(regions, return_counts=True)
        counts[found == CLOSED] = 0
        stays = (regions == found[counts.argmax()]) & (counts.max() >= FEWEST_ASKERS)
        self._orders = orders[stays]
        (Throng if stays.any() else Procession)(self._errand, orders[~stays])
        self._meter.left -= 30 * NUMPY_NS + 8 * _ROW_NS * len(orders)

    def _refuse(self, outcome: Outcome, stale: bool) -> None:
        count = min(self._meter.left // LOAD_NS + 1, len(self._orders))
        self._meter.left -= count * LOAD_NS
        self._post(outcome, stale, np.full(count, math.inf), np.zeros(count, np.int32), NO_NODES)

    def _read(self, field: Field, destination: Destination, stale: bool) -> None:
        meter, jumps = self._meter, self._errand.router.jump_table.jumps
        starts = self._orders["start"][: meter.left // LOAD_NS + 1].copy()
        if not field.has_settled(starts.item(0)):
            field.grow(jumps, meter)
            return
        trail = self._errand.scheduler.bench.searcher.trail
        ends, costs = np.empty(len(starts), np.int32), np.empty(len(starts))
        prices = LOAD_NS, LOAD_NODE_NS
        count, spent = direct(trace_many)(
            field.searcher.scratch, jumps.stride, starts, (trail, ends, costs), prices, meter.left
        )
        meter.left -= spent
        lengths = ends[:count].copy()
        lengths[1:] -= ends[: count - 1]
        self._post(destination.outcome, stale, costs[:count], lengths, trail[: ends[count - 1]].copy())

    def _post(self, outcome: Outcome, stale: bool, costs: Floats, lengths: Ints, nodes: Ints) -> None:
        served, self._orders = self._orders[: len(costs)], self._orders[len(costs) :]
        outcomes = np.full(len(costs), outcome.value, np.uint8)
        if outcome in (Outcome.FOUND, Outcome.PARTIAL):
            outcomes[lengths == 0] = Outcome.UNREACHABLE.value  # Only if the map changed under the field.
        keys: Ints = served["key"].copy()
        serials: Longs = served["serial"].copy()
        self._errand.tickets.post(
            Parcel(keys, serials, outcomes, np.full(len(costs), stale), costs, lengths, nodes)
        )
        self._meter.left -= 20 * NUMPY_NS
