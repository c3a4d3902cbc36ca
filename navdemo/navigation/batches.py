"""Jobs that hold many agents' requests as arrays."""

import math
from typing import NamedTuple

import numpy as np

from navdemo._kernel import Floats, Ints, Records
from navdemo.navigation.fields import Field
from navdemo.navigation.queries import NO_NODES, Goal, Route
from navdemo.navigation.router import FEWEST_ASKERS, Router
from navdemo.navigation.scheduler import ANSWER_NS, Ask, Job, Scheduler, Search
from navdemo.navigation.tickets import LOAD_NODE_NS, LOAD_NS, Parcel, Ticket, Tickets
from navdemo.paths import Outcome
from navdemo.search.direct import direct
from navdemo.search.regions import CLOSED
from navdemo.search.trails import new_bundle, trace_many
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

    def queue(self, job: Job, priority: int) -> None:
        """Put a job for these orders in the queue."""
        self.scheduler.add(job, priority, self.arrived)

    def still_waiting(self, orders: Records) -> Records:
        """Those of `orders` that have not been replaced, withdrawn or answered."""
        self.scheduler.bench.meter.left -= 4 * NUMPY_NS + _ROW_NS * len(orders)
        waiting = self.tickets.are_waiting(orders["key"], orders["serial"])
        return orders if waiting.all() else orders[waiting]


class Procession(Job):
    """Orders that each need a search. It takes one turn for each, and identical ones go together."""

    def __init__(self, errand: Errand, orders: Records) -> None:
        trips = orders["start"].astype(np.int64) << 32 | orders["goal"]
        _, first, inverse = np.unique(trips, return_index=True, return_inverse=True)
        self._errand, self._orders, self._done = errand, orders[np.argsort(first[inverse], kind="stable")], 0
        errand.queue(self, orders["priority"].item(0))

    def is_wanted(self) -> bool:
        serial, key, *_ = self._orders.item(self._done)
        if not self._errand.tickets.is_waiting(key, serial):
            self._orders, self._done = self._errand.still_waiting(self._orders[self._done :]), 0
        return self._done < len(self._orders)

    def advance(self) -> Job | None:
        scheduler, tickets, router, closest, _ = self._errand
        start, goal, waiters = self._take_next()
        query = Goal(goal, closest)
        router.count_asker(query)
        ask = scheduler.asks.get((router, start, query))
        if ask is None:
            answer = router.answer(start, query, scheduler.bench)
            if isinstance(answer, Route):
                scheduler.bench.meter.left -= ANSWER_NS
                for _, key, serial in waiters:
                    tickets.post_one(key, serial, answer, False)
                return None
            ask = Ask(scheduler, router, start, query, answer)
        ask.waiters += waiters
        return ask

    def _take_next(self) -> tuple[int, int, list[Ticket]]:
        """The next start and goal, and who waits for them. Queues the rest for another turn."""
        tickets, waiters = self._errand.tickets, []
        trip = self._orders.item(self._done)[2:4]
        while self._done < len(self._orders):
            serial, key, start, goal, priority = self._orders.item(self._done)
            if (start, goal) != trip:
                self._errand.queue(self, priority)
                break
            if tickets.is_waiting(key, serial):
                waiters.append(Ticket(tickets, key, serial))
            self._done += 1
        return trip[0], trip[1], waiters


class Throng(Search):
    """Orders for one popular goal, read from its field."""

    can_stand_aside = True

    def __init__(self, errand: Errand, orders: Records) -> None:
        super().__init__(errand.router)
        self._errand, self._orders = errand, orders
        self._meter = errand.scheduler.bench.meter
        errand.queue(self, orders["priority"].item(0))

    def is_wanted(self) -> bool:
        self._orders = self._errand.still_waiting(self._orders)
        return len(self._orders) > 0

    def _attempt(self) -> Work[None]:
        router, meter = self._errand.router, self._meter
        yield from router.catch_up(meter)
        self._keep_largest_region()
        if not len(self._orders):
            return
        query = Goal(self._orders["goal"].item(0), self._errand.closest)
        outcome, goals = yield from router.destination(self._orders["start"].item(0), query, meter)
        field, lease = None, 0
        while len(self._orders):
            if meter.left <= 0:
                yield
            elif not len(goals):
                self._refuse(outcome)
            elif field is None or field.lease != lease:
                field = router.field_for(goals, self._version, meter)  # This may empty the meter.
                lease = field.lease
            else:
                self._read(field, outcome)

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

    def _refuse(self, outcome: Outcome) -> None:
        count = min(self._meter.left // LOAD_NS + 1, len(self._orders))
        self._meter.left -= count * LOAD_NS
        self._post(outcome, np.full(count, math.inf), np.zeros(count, np.int32), NO_NODES)

    def _read(self, field: Field, outcome: Outcome) -> None:
        meter, jumps = self._meter, self._errand.router.jump_table.jumps
        if not field.has_settled(self._orders["start"].item(0)):
            field.grow(jumps, meter)
            return
        starts = self._orders["start"][: meter.left // LOAD_NS + 1].copy()
        bundle = new_bundle(self._errand.scheduler.bench.searcher.trail, len(starts))
        prices = LOAD_NS, LOAD_NODE_NS
        count, spent = direct(trace_many)(
            field.searcher.scratch, jumps.stride, starts, bundle, prices, meter.left
        )
        meter.left -= spent
        lengths = bundle.ends[:count].copy()
        lengths[1:] -= bundle.ends[: count - 1]
        self._post(outcome, bundle.costs[:count], lengths, bundle.nodes[: bundle.ends[count - 1]].copy())

    def _post(self, outcome: Outcome, costs: Floats, lengths: Ints, nodes: Ints) -> None:
        served, self._orders = self._orders[: len(costs)], self._orders[len(costs) :]
        outcomes, stale = np.full(len(costs), outcome.value, np.uint8), np.full(len(costs), self._is_stale())
        if outcome in (Outcome.FOUND, Outcome.PARTIAL):
            outcomes[lengths == 0] = Outcome.UNREACHABLE.value  # Only if the map changed under the field.
        keys, serials = served["key"].copy(), served["serial"].copy()
        self._errand.tickets.post(Parcel(keys, serials, outcomes, stale, costs, lengths, nodes))
        self._meter.left -= 20 * NUMPY_NS
