"""Putting the requests that agents want to the path queue, in batches and within the budget."""

import itertools
import operator

import numpy as np

from navdemo._kernel import Floats, Ints, Longs
from navdemo.crowd.agents.population import Population, ProfileGroup, is_due
from navdemo.crowd.agents.records import Agents, Relation
from navdemo.crowd.agents.tuning import QUERY_SHARE
from navdemo.crowd.following.records import Trip
from navdemo.crowd.orders.claims import Claims
from navdemo.crowd.planning import replanning, requests, tuning
from navdemo.crowd.planning.deliver import deliver
from navdemo.crowd.planning.lines import deliver_lines
from navdemo.crowd.planning.point_choice import PointChooser
from navdemo.crowd.planning.pool import Pool
from navdemo.crowd.planning.queries import QueryMaker, nearby_requests
from navdemo.crowd.planning.records import RequestState
from navdemo.crowd.planning.requests import Form, Planned
from navdemo.grid.pages import untouched_zeros
from navdemo.navigation.path_queue import Asked
from navdemo.navigation.queries import Purpose
from navdemo.navigation.request_table import Answers
from navdemo.search import prices

_BATCHES = list(itertools.product(Purpose, Form))
_has_wanted = operator.attrgetter("has_wanted")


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
        for group in population.listed:
            void = population.lists[0]
            agents = population.rows(Planned, group)
            count, any_wanted = replanning.review(agents, group.listed, population.clock, void)
            if count:
                population.queue.withdraw(void[:count])
            group.has_wanted |= any_wanted
        if self.claims.held or self.claims.waiting:
            self._review_claims(dt)
        asking = list(filter(_has_wanted, population.groups.values()))
        for group in asking:
            allowance = population.queue.frame_budget // (QUERY_SHARE * len(asking))
            population.queue.spend(self._submit(group, allowance))

    def take_answers(self) -> None:
        """Deliver them, and have the rest of planning visit their agents."""
        population = self._population
        if len((answers := population.queue.collect()).keys):
            self.pool.reserve(len(answers.nodes))
            for group in population.active:
                self._deliver(group, answers)

    def divert(self, group: ProfileGroup, answers: Answers) -> None:
        """Give agents other paths to the goals that they have paths to."""
        population = self._population
        self.pool.reserve(len(answers.nodes))
        self._store(group, answers)
        population.visit(group, answers.keys)

    def give_lines(self, group: ProfileGroup) -> None:
        self.pool.reserve(tuning.LINE_NODES * len(group.listed) * group.gait.tile_by_tile)
        deliver_lines(self._population.rows(Planned, group), group.listed, self.pool.free_blocks)

    def look_again(self) -> None:
        """What is opaque has changed, so those who seek sight of a point may find it elsewhere."""
        agents = self._population.agents
        slots = self._population.slots[agents.target["needs_sight"][self._population.slots]]
        agents.path["version"][slots] = -1  # Older than any, so a repeat of its order looks again too.
        is_answered = agents.request["state"][slots] > RequestState.PENDING
        self._ask_again(slots[is_answered].tolist(), self._population.clock)

    def dismiss(self, slots: Ints) -> None:
        self._population.queue.withdraw(slots)
        for slot in self.points.keys() & slots.tolist():
            del self.points[slot]
        self.claims.release(slots)

    def _review_claims(self, dt: float) -> None:
        clock = self._population.clock
        if self.claims.held and is_due(tuning.REVIEW_CLAIMS_EVERY, clock, dt):
            self._give_up_blocked_claims()
        if due := self.claims.take_due():  # Those who have been blocked themselves let others go first.
            has_failed = np.array([slot in self.claims.shunned for slot in due])
            self._ask_again(due, clock + has_failed * (tuning.CLAIM_GRACE / 2))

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
        population = self._population
        agents = population.rows(Planned, group)
        slots = self._most_pressing(group, agents)
        most = max(allowance // prices.CROWD_REQUEST_NS, tuning.LEAST_BATCH)
        if len(slots) <= tuning.LEAST_BATCH:
            return self._submit_these(group, slots, allowance)
        # A few new orders go apart, or a backlog of old ones would keep them from their trials.
        is_new = agents.request["deadline"][slots] == population.clock
        is_new &= np.count_nonzero(is_new) <= tuning.FEW_ORDERS
        parts = slots[~is_new][:most], slots[is_new]
        return sum(self._submit_these(group, part, allowance) for part in parts)

    def _submit_these(self, group: ProfileGroup, slots: Ints, allowance: int) -> int:
        population = self._population
        agents = population.rows(Planned, group)
        asked = Asked.table(np.empty(len(slots), Asked.dtype))
        batches, singles, spare = requests.fill_in(agents, slots, population.clock, asked)
        group.spare += spare
        is_mixed = singles or batches & batches - 1
        while batches:
            batch = (batches & -batches).bit_length() - 1
            batches &= batches - 1
            members = asked[asked["batch"] == batch] if is_mixed else asked
            purpose, form = _BATCHES[batch]
            if form is Form.NEARBY:
                rows = nearby_requests(agents, members["key"].copy(), self.seed)
                population.queue.submit_nearby(rows, group.profile, purpose)
            else:
                population.queue.submit(members, group.profile, form is Form.CLOSEST, purpose)
        work = prices.CROWD_REQUEST_NS * (len(slots) - singles)
        if singles:
            work += self._submit_singly(group, slots[asked["batch"] % len(Form) == Form.SINGLE], allowance)
        return work

    def _submit_singly(self, group: ProfileGroup, slots: Ints, allowance: int) -> int:
        population = self._population
        agents = population.rows(Planned, group)
        maker = QueryMaker(agents, population.geometry, self.points, self.claims, self._node_flags)
        count = 0
        for slot in slots.tolist():
            query = maker.query_of(slot)
            asked = agents.request[slot]
            purpose = Purpose(asked["purpose"])
            population.queue.submit_query(
                slot, asked["start"], query, asked["priority"], group.profile, purpose
            )
            requests.mark_pending(agents, slot, population.clock)
            group.spare += purpose is Purpose.SPARE
            count += 1
            if maker.work + maker.searching >= allowance:  # Or a backlog would grow, and go stale.
                break
        return maker.work + prices.CROWD_REQUEST_NS * count

    def _most_pressing(self, group: ProfileGroup, agents: Agents[Planned]) -> Ints:
        """Those who ask in this frame: by priority, and then the earliest deadline first."""
        scratch = self._population.lists[0]
        count, wanted, under_way = replanning.list_wanted(
            agents, group.slots, self._population.clock, scratch
        )
        # Spare searches stay only two frames' worth ahead of their answers, so that their starts are fresh.
        room = max(tuning.LEAST_SPARE, 2 * (group.spare - under_way)) - under_way
        group.has_wanted = wanted > 0
        group.spare = under_way
        slots: Ints = scratch[:count]
        if count > 1 or room < 1:
            request = agents.request
            is_spare = request["purpose"][slots] == Purpose.SPARE
            spare = slots[is_spare]
            if len(spare) > room:
                spare = spare[_least(request["deadline"][spare], room)]
            slots = np.concatenate([slots[~is_spare], spare])
            slots = slots[np.lexsort((request["deadline"][slots], -agents.traits["priority"][slots]))]
        return slots

    def _deliver(self, group: ProfileGroup, answers: Answers) -> None:
        """Those of one group."""
        population = self._population
        beaten = self._choose_points(group, answers) if self.points else {}
        self._store(group, answers)
        group.has_wanted |= requests.mark_answered(population.rows(Planned, group), group.index, answers)
        if beaten:
            self._ask_again(list(beaten), np.array(list(beaten.values())))
        population.visit(group, answers.keys)

    def _store(self, group: ProfileGroup, answers: Answers) -> None:
        population = self._population
        tally = population.profile_of(group).finder.fitting.chart.tally
        if len(tally):
            self.pool.reserve_way(int(np.diff(answers.offsets).max()))
            tally["tests"] = 0
        done = 0
        while done < len(answers.keys):
            if len(tally):
                self.pool.reserve(len(population.way))
            agents = population.rows(Planned, group)
            done = deliver(agents, self.pool.free_blocks, group.index, group.table.version, answers, done)
        if len(tally):
            self.pool.reserve(len(answers.nodes))  # For the next group.
            population.queue.spend(prices.CHART_TEST_NS * tally["tests"].item())

    def _choose_points(self, group: ProfileGroup, answers: Answers) -> dict[int, float]:
        """Returns, by slot, when those who were beaten to a point may ask again."""
        population = self._population
        agents = population.rows(Planned, group)
        is_own = agents.traits["group"][answers.keys] == group.index
        has_choice = is_own & (agents.request["relation"][answers.keys] == Relation.ANY_OF)
        if not has_choice.any():
            return {}
        chooser = PointChooser(agents, self.points, self.claims, population.clock)
        chooser.choose(answers, np.flatnonzero(has_choice))
        population.queue.spend(chooser.work)
        return chooser.beaten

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
