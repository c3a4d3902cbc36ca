"""Putting the requests that agents want to the path queue, in batches and within the budget."""

import numpy as np

from navdemo._kernel import Floats, Ints, Longs
from navdemo.crowd.agents.population import Population, ProfileGroup, is_due
from navdemo.crowd.agents.records import Agents, Relation
from navdemo.crowd.agents.tuning import QUERY_SHARE
from navdemo.crowd.following.records import Trip
from navdemo.crowd.orders.claims import Claims
from navdemo.crowd.planning import requests, tuning
from navdemo.crowd.planning.deliver import deliver, deliver_straight
from navdemo.crowd.planning.point_choice import PointChooser
from navdemo.crowd.planning.pool import Pool
from navdemo.crowd.planning.queries import QueryMaker, nearby_requests
from navdemo.crowd.planning.requests import Form, Planned
from navdemo.grid.pages import untouched_zeros
from navdemo.navigation.path_queue import Answers, Purpose
from navdemo.search import prices


class Planner:
    def __init__(self, population: Population, seed: int) -> None:
        self._population = population
        self.seed = seed
        self.pool = Pool(population)
        self.claims = Claims()
        self.points: dict[int, bytes] = {}  # By slot: the x and y of each of its order's points.
        self._node_flags = untouched_zeros(population.geometry.node_count, bool)  # Scratch, left clear.

    def ask(self, dt: float = 0.0) -> None:
        population = self._population
        scratch = population.lists[0]
        for group in population.listed():
            agents = population.rows(Planned, group)
            count, any_wanted = requests.review(agents, group.listed, population.clock, scratch)
            population.queue.withdraw(scratch[:count])
            group.has_wanted |= any_wanted
        if self.claims.held and is_due(tuning.REVIEW_CLAIMS_EVERY, population.clock, dt):
            self._give_up_blocked_claims()
        if due := self.claims.take_due():  # Those who have been blocked themselves let others go first.
            has_failed = np.array([slot in self.claims.shunned for slot in due])
            self._ask_again(due, population.clock + has_failed * (tuning.CLAIM_GRACE / 2))
        asking = [group for group in population.groups.values() if group.has_wanted]
        for group in asking:
            allowance = population.queue.frame_budget // (QUERY_SHARE * len(asking))
            population.queue.spend(self._submit(group, allowance))

    def take_answers(self) -> None:
        """Deliver them, and have the rest of planning visit their agents."""
        population = self._population
        if len((answers := population.queue.collect()).keys):
            self.pool.reserve(len(answers.nodes))
            for group in population.active():
                population.queue.spend(self._deliver(group, answers))

    def divert(self, group: ProfileGroup, answers: Answers) -> None:
        """Give agents other paths to the goals that they have paths to."""
        population = self._population
        self.pool.reserve(len(answers.nodes))
        deliver(
            population.rows(Planned, group), self.pool.free_blocks, group.index, group.table.version, answers
        )
        group.listed = np.concatenate([group.listed, answers.keys[~population.is_listed[answers.keys]]])

    def give_straight_paths(self, group: ProfileGroup) -> None:
        self.pool.reserve(0)
        deliver_straight(self._population.rows(Planned, group), group.listed, self.pool.free_blocks)

    def dismiss(self, slots: Ints) -> None:
        self._population.queue.withdraw(slots)
        for slot in self.points.keys() & slots.tolist():
            del self.points[slot]
        self.claims.release(slots)

    def _give_up_blocked_claims(self) -> None:
        agents = self._population.agents
        clock = self._population.clock
        slots = np.sort(np.fromiter(self.claims.held, np.int32))
        futile_time = np.minimum(
            agents.intent["futile_time"][slots], clock - agents.request["asked_at"][slots]
        )
        is_blocked = (agents.intent["state"][slots] == Trip.WALKING) & (futile_time > tuning.CLAIM_PATIENCE)
        if blocked := slots[is_blocked].tolist():
            for slot in blocked:
                self.claims.give_up(slot)
            agents.path["target"][blocked] = 0  # It must not arrive where it has no claim.
            self._ask_again(blocked, clock + tuning.CLAIM_GRACE)

    def _submit(self, group: ProfileGroup, allowance: int) -> int:
        """Returns the work, which stops at about `allowance`."""
        agents = self._population.rows(Planned, group)
        queue = self._population.queue
        request = agents.request
        slots = self._most_pressing(group, agents)
        slots = slots[: max(allowance // prices.CROWD_REQUEST_NS, tuning.LEAST_BATCH)]
        if not len(slots):
            return 0
        forms = np.empty(len(slots), np.uint8)
        requests.fill_in(agents, slots, forms)
        is_asked = forms != Form.SINGLE
        batches = request["purpose"][slots] * len(Form) + forms
        for batch in sorted(set(batches[is_asked].tolist())):
            members = slots[batches == batch]
            purpose = Purpose(batch // len(Form))
            form = batch % len(Form)
            if form == Form.NEARBY:
                queue.submit_nearby(nearby_requests(agents, members, self.seed), group.profile, purpose)
            else:
                starts, goals, priorities = (request[name][members] for name in ("start", "node", "priority"))
                queue.submit(members, starts, goals, priorities, group.profile, form == Form.CLOSEST, purpose)
        maker = QueryMaker(agents, self._population.geometry, self.points, self.claims, self._node_flags)
        for index in np.flatnonzero(~is_asked).tolist():
            slot = slots.item(index)
            query = maker.query_of(slot)
            asked = request[slot]
            queue.submit_query(
                slot, asked["start"], query, asked["priority"], group.profile, Purpose(asked["purpose"])
            )
            is_asked[index] = True
            if maker.work + maker.searching >= allowance:  # Or a backlog would grow, and go stale.
                break
        slots = slots[is_asked]
        requests.mark_pending(agents, slots, self._population.clock)
        group.spare += int(np.count_nonzero(request["purpose"][slots] == Purpose.SPARE))
        return maker.work + prices.CROWD_REQUEST_NS * len(slots)

    def _most_pressing(self, group: ProfileGroup, agents: Agents[Planned]) -> Ints:
        """Those who ask in this frame: by priority, and then the earliest deadline first."""
        scratch = self._population.lists[0]
        count, wanted, under_way = requests.list_wanted(agents, group.slots, self._population.clock, scratch)
        # Spare searches stay only two frames' worth ahead of their answers, so that their starts are fresh.
        room = max(tuning.LEAST_SPARE, 2 * (group.spare - under_way)) - under_way
        group.has_wanted = wanted > 0
        group.spare = under_way
        slots: Ints = scratch[:count].copy()
        if count > 1 or room < 1:
            request = agents.request
            is_spare = request["purpose"][slots] == Purpose.SPARE
            spare = slots[is_spare]
            if len(spare) > room:
                spare = spare[_least(request["deadline"][spare], room)]
            slots = np.concatenate([slots[~is_spare], spare])
            slots = slots[np.lexsort((request["deadline"][slots], -agents.traits["priority"][slots]))]
        return slots

    def _deliver(self, group: ProfileGroup, answers: Answers) -> int:
        """Those of one group. Returns the work."""
        population = self._population
        agents = population.rows(Planned, group)
        slots = answers.keys
        is_own = agents.traits["group"][slots] == group.index
        chooser = PointChooser(agents, self.points, self.claims, population.clock)
        if self.points:
            has_choice = is_own & (agents.request["relation"][slots] == Relation.ANY_OF)
            chooser.choose(answers, np.flatnonzero(has_choice))
        deliver(agents, self.pool.free_blocks, group.index, group.table.version, answers)
        group.has_wanted |= requests.mark_answered(agents, group.index, answers)
        if chooser.beaten:
            self._ask_again(list(chooser.beaten), np.array(list(chooser.beaten.values())))
        group.listed = np.concatenate([group.listed, slots[is_own & ~population.is_listed[slots]]])
        return chooser.work

    def _ask_again(self, slots: list[int], due: Floats | float) -> None:
        requests.ask_again(self._population.agents.request, np.array(slots, np.int32), due)
        for group in self._population.groups.values():
            group.has_wanted = True


def _least(values: Floats, count: int) -> Longs:
    """The indices of the least few, with ties settled alike on every platform."""
    if count < 1:
        return np.empty(0, np.int64)
    near = np.flatnonzero(values <= np.partition(values, count - 1)[count - 1])
    return near[np.argsort(values[near], kind="stable")[:count]]
