"""Where a crowd asks for paths: in arrays of nodes, under keys of its own choosing."""

from typing import Annotated, Any

import numpy as np

from navdemo._archive import Archive, below
from navdemo._kernel import Ints, Longs, Record, Records
from navdemo.grid import Profile
from navdemo.grid.move_table import MoveTable
from navdemo.navigation.batches import BatchContext, FlowFieldBatch, SearchBatch
from navdemo.navigation.budget import Budget
from navdemo.navigation.context import SharedState
from navdemo.navigation.grouping import RequestRow, by_priority, grouped
from navdemo.navigation.jobs import Job, SearchJob
from navdemo.navigation.nearby import NearbyBatch
from navdemo.navigation.pathfinder import Pathfinder
from navdemo.navigation.pathfinder_pool import PathfinderPool
from navdemo.navigation.queries import NO_GOAL, Goal, Purpose, Query, serialize_query
from navdemo.navigation.request_table import Answers, RequestTable
from navdemo.navigation.requests import PathRequest, serialize_request
from navdemo.navigation.scheduler import Scheduler
from navdemo.search import prices, tuning
from navdemo.search.nearby import NearbyRequest

__all__ = ["Answers", "Asked", "PathQueue", "Purpose"]


class Asked(Record):
    """A request for a path between two nodes."""

    key: Annotated[int, "i4"]
    start: Annotated[int, "i4"]
    goal: Annotated[int, "i4"]
    priority: Annotated[int, "i4"]
    batch: Annotated[int, "i4"]  # For the asker's own use.


class PathQueue:
    """Shares the queue, cache, fields, budget and stats of its system. It trusts nodes to be on the lattice.

    A key is a small non-negative integer. Submitting it again replaces its request, and the old answer is
    never delivered.
    """

    def __init__(
        self, pathfinders: PathfinderPool, scheduler: Scheduler, budget: Budget, shared: SharedState
    ) -> None:
        self._pathfinders = pathfinders
        self._scheduler = scheduler
        self._budget = budget
        self.frame_budget = budget.per_frame  # In nominal nanoseconds.
        self._has_fields = shared.fields.capacity > 0
        self._request_table = RequestTable(shared.stats, scheduler.context.meter)
        self._is_claimed = False
        self._held: dict[Profile, None] = {}  # For the crowd, oldest first.

    @property
    def spent(self) -> int:
        """What the last update used."""
        return self._budget.spent

    def spend(self, nanoseconds: int) -> None:
        """Charge work done elsewhere against the next update."""
        self._budget.owed += int(nanoseconds)

    def serve_early(self, nanoseconds: int) -> None:
        """Do up to so much of the next update's work now."""
        meter = self._scheduler.context.meter
        meter.left = nanoseconds
        self._scheduler.serve_more()
        self.spend(nanoseconds - meter.left)

    def claim(self) -> None:
        """Take the path queue for one crowd."""
        if self._is_claimed:
            raise ValueError(
                "this NavigationSystem already serves a crowd: uninstall it, or make another system"
            )
        self._is_claimed = True

    def release(self) -> None:
        """Withdraw everything and free the path queue."""
        self._request_table.withdraw(None)
        self._request_table.collect()
        for profile in list(self._held):
            self.let_go(profile)
        self._is_claimed = False

    def hold_table(self, profile: Profile) -> MoveTable:
        """A profile's move table, until `let_go` or `release`. Updates build it: see `is_built`."""
        table = self._pathfinders.hold(profile).table
        self._held[profile] = None
        return table

    def let_go(self, profile: Profile) -> None:
        del self._held[profile]
        self._pathfinders.let_go(profile)

    def submit(
        self, asked: Records, profile: Profile | None, closest: bool, purpose: Purpose = Purpose.REPAIR
    ) -> None:
        """Ask for the path of each `Asked`. Equal priorities go as given, but short new orders first."""
        pathfinder = self._pathfinders.get(profile)
        if len(asked) <= tuning.LARGEST_UNBATCHED:
            for key, start, goal, priority, _ in asked.tolist():
                request = self._request_table.issue_one(key)
                self._scheduler.offer((pathfinder, start, Goal(goal, closest), request, priority, purpose))
            return
        keys, starts, goals = (asked[name].copy() for name in ("key", "start", "goal"))
        requests = np.empty(len(keys), RequestRow.dtype)
        requests["key"] = keys
        requests["serial"] = self._request_table.issue(keys)
        requests["start"] = starts
        requests["goal"] = goals
        requests["priority"] = asked["priority"]
        stride = pathfinder.table.moves.stride
        distances = None
        if purpose is Purpose.FIRST:
            rise = goals // stride - starts // stride
            distances = np.maximum(abs(goals - starts - rise * stride), abs(rise))
        popular = pathfinder.requests_per_field if self._has_fields else len(keys) + 1
        context = self._context_for(pathfinder, closest, purpose, len(keys))
        SearchBatch(context, grouped(by_priority(requests, distances), popular)).enqueue()

    def submit_query(
        self,
        key: int,
        start: int,
        query: Query,
        priority: int,
        profile: Profile | None,
        purpose: Purpose = Purpose.REPAIR,
    ) -> None:
        """Ask for one key."""
        pathfinder = self._pathfinders.get(profile)
        request = self._request_table.issue_one(int(key))
        self._scheduler.submit(pathfinder, int(start), query, request, int(priority), purpose)

    def submit_nearby(
        self, requests: Records, profile: Profile | None, purpose: Purpose = Purpose.REPAIR
    ) -> None:
        """Ask for a flight or a stroll for each `NearbyRequest`. The queue keeps no hold on the array."""
        pathfinder = self._pathfinders.get(profile)
        if len(requests):
            requests = requests.copy()
            requests["serial"] = self._request_table.issue(requests["key"])
            NearbyBatch(
                self._context_for(pathfinder, True, purpose, len(requests)), by_priority(requests)
            ).enqueue()

    def withdraw(self, keys: Ints) -> None:
        """Forget the requests of `keys`. Work that nobody else waits for stops."""
        if len(keys):
            self._request_table.withdraw(keys)

    def collect(self) -> Answers:
        """All that has finished since the last call."""
        return self._request_table.collect()

    def keys_in_use(self) -> Longs:
        """Those that wait for an answer, or have had one."""
        return self._request_table.keys_in_use()

    def serialize(self, archive: Archive) -> None:
        """After the pathfinders and the fields."""
        pathfinders = list(self._pathfinders.by_profile.values())
        self._request_table.serialize(archive, len(pathfinders[0].table.floor))
        self._scheduler.serialize(
            archive, pathfinders, lambda job: self._serialize_job(archive, job, pathfinders)
        )

    def serialize_request(
        self, archive: Archive, request: PathRequest | None, profile: Profile
    ) -> PathRequest:
        """One that the crowd has made with `NavigationSystem.request`."""
        return serialize_request(archive, request, self._pathfinders.get(profile))

    def _serialize_job(self, archive: Archive, job: Any, pathfinders: list[Pathfinder]) -> Job:
        scheduler = self._scheduler
        kind = archive.choice(type(job), [SearchJob, SearchBatch, FlowFieldBatch, NearbyBatch])
        pathfinder = archive.choice(job and job.pathfinder, pathfinders)
        purpose = archive.choice(job and job.purpose, list(Purpose))
        node_count = len(pathfinder.table.floor)
        if kind is SearchJob:
            start, query = job.key[1:3] if job else (0, NO_GOAL)
            start = archive.integer(start, below(node_count))
            query = serialize_query(archive, query, node_count)
            key = (pathfinder, start, query, purpose is Purpose.SPARE)
            is_wanted = archive.flag(job and job.waiters)
            archive.require(not (is_wanted and key in scheduler.search_jobs), "one search twice")
            job = job or SearchJob(key, purpose, scheduler.search_jobs if is_wanted else {})
        else:
            closest = archive.flag(job and job.context.closest)
            arrived = archive.integer(job and job.context.arrived)
            context = BatchContext(scheduler, self._request_table, pathfinder, closest, purpose, arrived)
            job = job or kind(
                context, np.zeros(0, NearbyRequest.dtype if kind is NearbyBatch else RequestRow.dtype)
            )
        job.serialize(archive, scheduler.workspace_for(purpose), self._request_table)
        archive.require(kind is not SearchJob or is_wanted == bool(job.waiters), "a search for nobody")
        return job  # type: ignore[no-any-return]

    def _context_for(
        self, pathfinder: Pathfinder, closest: bool, purpose: Purpose, count: int
    ) -> BatchContext:
        """Also charges the next update for putting `count` requests in order."""
        self.spend(prices.SUBMIT_BATCH_NS + prices.SUBMIT_ROW_NS * count)
        scheduler = self._scheduler
        return BatchContext(scheduler, self._request_table, pathfinder, closest, purpose, scheduler.now)
