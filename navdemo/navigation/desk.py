"""Where a crowd asks for paths: in arrays of nodes, under keys of its own choosing."""

from collections.abc import Callable

import numpy as np

from navdemo._kernel import Ints
from navdemo.grid import Profile
from navdemo.grid.moves import MoveTable
from navdemo.navigation.batches import ORDER, Errand, Procession, Throng
from navdemo.navigation.budget import Budget
from navdemo.navigation.queries import Flee, Goal, Nearest, Wander
from navdemo.navigation.router import Commons, Router
from navdemo.navigation.scheduler import Scheduler
from navdemo.navigation.tickets import Answers, Tickets

__all__ = ["Answers", "Desk", "Flee", "Nearest", "Wander"]

_FEW = 12  # Orders. Up to this many are quicker one by one than through numpy.


class Desk:
    """Shares the queue, cache, fields, budget and stats of its system. It trusts nodes to be on the lattice.

    A key is a small non-negative integer. Submitting it again replaces its request, and the old answer is
    never delivered.
    """

    def __init__(
        self,
        router_for: Callable[[Profile | None], Router],
        scheduler: Scheduler,
        budget: Budget,
        commons: Commons,
    ) -> None:
        self._router_for, self._scheduler, self._budget = router_for, scheduler, budget
        self._has_fields = commons.fields.capacity > 0
        self._tickets = Tickets(commons.stats, scheduler.bench.meter)
        self._is_claimed = False

    @property
    def frame_budget(self) -> int:
        """One update's budget in nominal nanoseconds."""
        return self._budget.per_frame

    @property
    def spent(self) -> int:
        """What the last update used."""
        return self._budget.spent

    def spend(self, nanoseconds: int) -> None:
        """Charge work done elsewhere against the next update."""
        self._budget.owed += int(nanoseconds)

    def claim(self) -> None:
        """Take the desk for one crowd."""
        if self._is_claimed:
            raise ValueError(
                "this NavigationSystem already serves a crowd: uninstall it, or make another system"
            )
        self._is_claimed = True

    def release(self) -> None:
        """Withdraw everything and free the desk."""
        self._tickets.withdraw(None)
        self._tickets.collect()
        self._is_claimed = False

    def table(self, profile: Profile | None) -> MoveTable:
        """The move table of a profile, which lives as long as the system."""
        return self._router_for(profile).table

    def submit(
        self, keys: Ints, starts: Ints, goals: Ints, priorities: Ints, profile: Profile | None, closest: bool
    ) -> None:
        """Ask for a path for each key. Equal priorities are served in the order given."""
        router, closest = self._router_for(profile), bool(closest)
        if len(keys) <= _FEW:
            rows = zip(keys.tolist(), starts.tolist(), goals.tolist(), priorities.tolist(), strict=True)
            for key, start, goal, priority in rows:
                self._scheduler.ask(
                    router, start, Goal(goal, closest), self._tickets.issue_one(key), priority
                )
            return
        orders = np.empty(len(keys), ORDER)
        orders["key"], orders["start"], orders["goal"], orders["priority"] = keys, starts, goals, priorities
        orders["serial"] = self._tickets.issue(keys)
        orders = orders.take(np.argsort(~orders["priority"], kind="stable"))
        errand = Errand(self._scheduler, self._tickets, router, closest, self._scheduler.now)
        _, inverse, counts = np.unique(orders["goal"], return_inverse=True, return_counts=True)
        is_popular = (counts >= router.popular) & self._has_fields
        if is_popular.any():
            groups = np.where(is_popular[inverse], inverse, len(counts))
            by_goal = orders.take(np.argsort(groups, kind="stable"))
            *throngs, orders = np.split(by_goal, np.cumsum(counts[is_popular]))
            for throng in throngs:
                Throng(errand, throng)
        if len(orders):
            Procession(errand, orders)

    def submit_query(
        self, key: int, start: int, query: Nearest | Flee | Wander, priority: int, profile: Profile | None
    ) -> None:
        """Ask one of the other kinds of question for one key."""
        router = self._router_for(profile)
        self._scheduler.ask(router, int(start), query, self._tickets.issue_one(int(key)), int(priority))

    def withdraw(self, keys: Ints) -> None:
        """Forget the requests of `keys`. Work that nobody else waits for stops."""
        if len(keys):
            self._tickets.withdraw(keys)

    def collect(self) -> Answers:
        """All that has finished since the last call."""
        return self._tickets.collect()
