"""Stage: one that would wait for a link goes over to another nearby, if that gets it on sooner.

It waits at the back of a queue, or for one who stands on an end of the link or before it. From that it
may also walk.
"""

import collections
import math
from typing import Annotated, NamedTuple, cast

import numpy as np

from navdemo._kernel import Ints, Record, Table, kernel, subkernel
from navdemo.crowd.agents.filters import NO_TEAM
from navdemo.crowd.agents.population import Population, ProfileGroup, is_due
from navdemo.crowd.agents.records import IMMOVABLE, Agents
from navdemo.crowd.agents.tuning import DETOUR_REACH
from navdemo.crowd.following.corridor import BY_DERIVED_LINK, LINK, NO_LINK, link_between, way_between
from navdemo.crowd.following.links import is_on_link
from navdemo.crowd.following.records import Trip
from navdemo.crowd.following.tuning import BLOCKED_TIME
from navdemo.crowd.planning import tuning
from navdemo.crowd.planning.planner import Planner
from navdemo.crowd.planning.records import RequestState
from navdemo.crowd.planning.requests import Planned, start_node_of
from navdemo.grid.links import ANY_NUMBER, DERIVED
from navdemo.grid.moves import Moves
from navdemo.grid.plane import NO_NODE
from navdemo.grid.walls.ground import cell_under
from navdemo.navigation.request_table import Answers
from navdemo.search import local_search as local
from navdemo.search import prices
from navdemo.search.nearby import cells_apart


class _User(Record):
    """An agent that is on a link, or will soon want one."""

    slot: Annotated[int, "i4"]
    link: Annotated[int, "i4"]  # Its id.
    step: Annotated[
        int, "i4"
    ]  # Its index in the agent's move table, or `NO_LINK` if it is too late to change.
    start: Annotated[int, "i4"]  # The agent's node.
    passed: Annotated[int, "i4"]  # An index of its path, like the next two.
    entry: Annotated[int, "i4"]
    rejoin: Annotated[int, "i4"]
    distance: float  # To the entry.
    stuck_time: float


_UserRow = collections.namedtuple("_UserRow", _User.dtype.names or ())  # type: ignore[misc]


class _Way(NamedTuple):
    seconds: float
    link: int
    nodes: Ints  # Up to where it rejoins.


class LinkQueues:
    def __init__(self, population: Population, planner: Planner, is_on: bool, most_on_link: int) -> None:
        self._population = population
        self._planner = planner
        self._is_on = is_on
        self._most_on_link = most_on_link
        self._work_left = 0
        self._stood_on: set[int] = set()

    def share_out(self, dt: float) -> None:
        population = self._population
        if not (population.has_links and is_due(tuning.SHARE_OUT_EVERY, population.clock, dt)):
            return
        self._stood_on = self._nodes_stood_on()
        users = {group: self._users_in(group) for group in population.active if self._may_wait(group)}
        lengths = collections.Counter(user.link for each in users.values() for user in each)
        ahead = lengths.copy()
        allowance = self._work_left = population.queue.frame_budget // tuning.DETOUR_SHARE
        for group, each in users.items():
            paths = {}
            for user in each:
                ahead[user.link] -= 1
                may_change = user.step != NO_LINK and self._work_left > 0
                if may_change and (way := self._better_way(group, user, ahead[user.link], lengths)):
                    lengths[user.link] -= 1
                    lengths[way.link] += 1
                    paths[user.slot] = self._whole_path(user, way)
            if paths:
                self._planner.divert(group, self._answers(group, paths))
        population.queue.spend(allowance - self._work_left)

    def _nodes_stood_on(self) -> set[int]:
        """By those who may bar a link. They matter only while someone is stuck."""
        population = self._population
        stood_on: set[int] = set()
        if (population.agents.intent["stuck_time"][population.slots] > tuning.STUCK_AT_LINK).any():
            for group in population.groups.values():
                nodes = np.empty(len(group.slots), np.int32)
                count = _list_stood_on(population.rows(Planned, group), group.slots, nodes)
                stood_on.update(nodes[:count].tolist())
        return stood_on

    def _is_stood_on(self, group: ProfileGroup, step: int) -> bool:
        """A disc takes a link from beside one who stands on its entry."""
        moves = group.table.moves
        is_entry_taken = group.gait.tile_by_tile and moves.link_source.item(step) in self._stood_on
        return is_entry_taken or moves.link_target.item(step) in self._stood_on

    def _barred_on_way(self, user: _User) -> set[int]:
        """The nodes before its link that others stand on, once it has had time to find a way round them."""
        nodes = self._population.nodes["node"][user.passed : user.entry]
        return (
            self._stood_on.intersection(nodes.tolist()) - {user.start}
            if user.stuck_time > BLOCKED_TIME
            else set()
        )

    def _may_wait(self, group: ProfileGroup) -> bool:
        links = group.table.moves.link_traits
        is_limited = np.minimum(links["capacity"], self._most_on_link) != ANY_NUMBER
        may_queue = self._is_on and bool((is_limited & (links["duration"] > 0)).any())
        return group.table.is_built and (may_queue or bool(self._stood_on))

    def _users_in(self, group: ProfileGroup) -> list[_User]:
        """The hindmost first."""
        users = _User.zeros(len(group.slots))
        users = users[: _list_users(self._population.rows(Planned, group), group.slots, users)]
        rows = users[np.argsort(-users["distance"], kind="stable")].tolist()
        return cast(list[_User], list(map(_UserRow._make, rows)))

    def _wait_at(self, moves: Moves, step: int, ahead: int) -> float:
        links = moves.link_traits
        return float(ahead // min(links["capacity"][step], self._most_on_link) * links["duration"][step])

    def _better_way(
        self, group: ProfileGroup, user: _User, ahead: int, lengths: collections.Counter[int]
    ) -> _Way | None:
        population = self._population
        moves = group.table.moves
        own = user.step
        speed = float(population.agents.traits["speed"][user.slot])
        barred = self._barred_on_way(user)
        is_shut_out = user.stuck_time > tuning.STUCK_AT_LINK and bool(barred or self._is_stood_on(group, own))
        wait = tuning.SHUT_OUT_WAIT if is_shut_out else self._wait_at(moves, own, ahead) * self._is_on
        if wait <= user.distance / speed + tuning.WORTH_A_CHANGE:
            return None
        onward = (user.rejoin - user.entry - 1) / speed
        best = _Way(
            wait + _crossing_time(moves, own, speed) + onward - tuning.WORTH_A_CHANGE,
            0,
            np.empty(0, np.int32),
        )
        rejoin = int(population.nodes["node"][user.rejoin])
        apart = (
            cells_apart(moves, moves.link_source, user.start),
            cells_apart(moves, moves.link_target, rejoin),
        )
        least = (apart[0] + apart[1]) / speed
        self._work_left -= prices.CROWD_QUERY_NS
        for step in np.argsort(least, kind="stable")[: np.count_nonzero(least < best.seconds)].tolist():
            link = int(moves.link_traits["id"][step])
            wait = self._wait_at(moves, step, lengths[link])
            crossing = _crossing_time(moves, step, speed)
            is_no_better = self._is_stood_on(group, step) if is_shut_out else link == user.link
            if (
                is_no_better
                or link == DERIVED
                or max(wait, apart[0][step] / speed) + crossing >= best.seconds
            ):
                continue
            most = (best.seconds - crossing) * speed
            before, length = self._walk(moves, user.start, moves.link_source.item(step), most)
            if not barred.isdisjoint(before.tolist()):
                continue
            seconds = max(wait, length / speed) + crossing
            after, length = self._walk(
                moves, moves.link_target.item(step), rejoin, (best.seconds - seconds) * speed
            )
            if seconds + length / speed < best.seconds:
                best = _Way(seconds + length / speed, link, np.concatenate([before, after]))
        if is_shut_out:
            nodes, length = self._walk(moves, user.start, rejoin, best.seconds * speed)
            is_better = length / speed < best.seconds and barred.isdisjoint(nodes.tolist())
            best = _Way(length / speed, 0, nodes) if is_better else best
        return best if len(best.nodes) else None

    def _walk(self, moves: Moves, start: int, goal: int, most: float) -> tuple[Ints, float]:
        """Its nodes and its length, which is infinite if it would be over `most`."""
        population = self._population
        most = most if self._work_left > 0 else -1.0
        count, length, tried = _find_walk(
            population.local_search, moves, start, goal, most, population.local_way
        )
        self._work_left -= prices.CROWD_QUERY_NS + prices.LOCAL_NODE_NS * tried
        return population.local_way[:count].copy(), length

    def _whole_path(self, user: _User, way: _Way) -> Ints:
        population = self._population
        rest = population.nodes[user.rejoin + 1 : population.agents.path["last"][user.slot]]
        return np.concatenate([way.nodes, rest["node"][~rest["added"]]])

    def _answers(self, group: ProfileGroup, paths: dict[int, Ints]) -> Answers:
        slots = np.array(list(paths), np.int32)
        return Answers(
            keys=slots,
            outcomes=self._population.agents.path["outcome"][slots],
            costs=np.array([_cost_of(group.table.moves, nodes) for nodes in paths.values()]),
            stale=np.zeros(len(slots), bool),
            offsets=np.cumsum([0, *map(len, paths.values())], dtype=np.int32),
            nodes=np.concatenate(list(paths.values())),
        )


def _crossing_time(moves: Moves, step: int, speed: float) -> float:
    """A cost above that says that the link is worse than it is slow."""
    return float(max(moves.link_traits["duration"][step], moves.link_cost[step] / speed))


@subkernel
def _next_link(agent: Planned, first: int, most: int) -> int:
    """The index of its entry, or else of the last node that was looked at."""
    last = min(first + most, agent.corridor.last_node)
    index = first
    while index < last and agent.profile.nodes[index].onward != LINK:
        index += 1
    return index


@kernel
def _list_stood_on(agents: Agents[Planned], slots: Ints, nodes: Ints) -> int:
    """Returns how many. A disc bars the way only to enemies, unless nothing moves it."""
    count = 0
    for slot in slots:
        agent = agents[slot]
        is_fixed = agent.traits.speed == 0 or agent.traits.mass == IMMOVABLE
        may_bar = agents.profile.tile_by_tile or is_fixed or agent.traits.team != NO_TEAM
        nodes[count] = cell_under(agents.profile.ground, agent.body.position)
        count += may_bar and not (agent.intent.walking and agent.intent.speed > 0)
    return count


@kernel
def _list_users(agents: Agents[Planned], slots: Ints, users: Table[_User]) -> int:
    """Returns how many."""
    nodes = agents.profile.nodes
    moves = agents.profile.moves
    count = 0
    for slot in slots:
        agent = agents[slot]
        intent = agent.intent
        user = users[count]
        user.slot = slot
        user.step = NO_LINK
        user.distance = 0.0
        user.stuck_time = intent.stuck_time
        if is_on_link(agent):
            user.link = agent.crossing.link
            count += 1
            continue
        if not (
            intent.walking
            and intent.to_corner < tuning.QUEUE_SIGHT
            and agent.corridor.path == agent.path.serial
        ):
            continue
        entry = _next_link(agent, intent.corner, tuning.QUEUE_SIGHT)
        if entry >= agent.corridor.last_node or nodes[entry].onward != LINK:
            continue
        step = link_between(moves, nodes[entry].node, nodes[entry + 1].node)
        if step == NO_LINK:
            continue
        count += 1
        user.link = moves.link_traits[step].id
        user.distance = intent.to_corner + entry - intent.corner
        user.start = start_node_of(agent)
        user.passed = intent.passed
        user.entry = entry
        user.rejoin = _next_link(agent, entry + 1, tuning.REJOIN_NODES)
        user.rejoin -= nodes[user.rejoin].added
        is_settled = (
            agent.request.state in (RequestState.VALID.value, RequestState.PARTIAL.value)
            and agent.corridor.final
        )
        is_free = intent.state == Trip.WALKING and agent.traits.speed > 0 and not agent.validity.has_news
        user.step = (
            step if is_settled and is_free and agent.request.target == agent.target.serial else NO_LINK
        )
    return count


@kernel
def _find_walk(
    search: local.LocalSearch, moves: Moves, start: int, goal: int, most: float, way: Ints
) -> tuple[int, float, int]:
    """With no link. Returns how many nodes it wrote to `way`, its length or inf, and the nodes tried."""
    footing = max(min(moves.cost[start], moves.cost[goal]), 1.0)
    if not (most >= 0 and moves.cost[start] + moves.cost[goal] < math.inf):
        return 0, math.inf, 0
    local.set_out(search, moves, start, start, DETOUR_REACH)
    for tried in range(tuning.LINK_SEARCH_NODES):
        node = local.pop(search, moves)
        if node == NO_NODE:
            return 0, math.inf, tried
        if node == goal:
            return (
                local.write_path(search, moves, goal, way),
                local.cost_to(search, moves, goal) / local.UNIT,
                tried,
            )
        steps = local.steps_within(search, moves, node, start, DETOUR_REACH)
        while steps:
            step, end, steps = local.take_step(moves, node, steps)
            price = local.step_price(moves, end, step, footing)
            rest = local.length_between(moves, end, goal)
            if local.cost_to(search, moves, node) + price + rest <= min(most, DETOUR_REACH) * local.UNIT:
                local.relax(search, moves, node, step, price, rest)
    return 0, math.inf, tuning.LINK_SEARCH_NODES


@kernel
def _cost_of(moves: Moves, nodes: Ints) -> float:
    total = 0.0
    for i in range(len(nodes) - 1):
        if way_between(moves, nodes[i], nodes[i + 1]) in (LINK, BY_DERIVED_LINK):
            total += moves.link_cost[link_between(moves, nodes[i], nodes[i + 1])]
        elif local.cells_between(moves, nodes[i], nodes[i + 1]) == 1:
            total += local.cost_along(moves, nodes[i:], 2)
    return total
