"""One loop for six searches. They differ only in which open state they take next."""

import heapq
import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

State = TypeVar("State", bound=Hashable)
Option = TypeVar("Option")

# A share of a cost: above the rounding error in a sum of steps, and below any difference that matters.
ROUNDING = 1e-11


@dataclass(slots=True, eq=False)
class Node(Generic[State]):
    """One way of reaching a state: `g` is its cost so far, and `h` the estimate of the cost left."""

    state: State
    g: float
    h: float
    parent: "Node[State] | None" = field(repr=False)

    @property
    def f(self) -> float:
        """The estimate of the whole route's cost."""
        return self.g + self.h

    def route(self) -> list[State]:
        """The states from the start to this one."""
        node = self
        states = [self.state]
        while node.parent is not None:
            node = node.parent
            states.append(node.state)
        return states[::-1]


class Step(NamedTuple, Generic[State]):
    """One turn of the loop: the node moved to the closed list, and those that it put on the open list."""

    closed: Node[State]
    opened: list[Node[State]]


@dataclass(frozen=True)
class Result(Generic[State]):
    """What `search` found and how. Without a route it is false, `states` is empty and `cost` is inf."""

    states: list[State]  # Both ends included.
    cost: float
    steps: list[Step[State]] = field(repr=False)

    def __bool__(self) -> bool:
        return bool(self.states)


class Strategy(NamedTuple):
    rank: Callable[[Node[Any], int], float]  # Of a node and its serial number. The least is taken next.
    weighs_costs: bool = True  # If not, the first route to a state is kept.
    keeps_one: bool = False  # Of each state's neighbours.


STRATEGIES = {
    "depth_first": Strategy(lambda node, serial: -serial, weighs_costs=False),
    "breadth_first": Strategy(lambda node, serial: serial, weighs_costs=False),
    "hill_climb": Strategy(lambda node, serial: node.h, keeps_one=True),
    "best_first": Strategy(lambda node, serial: node.h),
    "dijkstra": Strategy(lambda node, serial: node.g),
    # The nudge settles ties in F for the node nearest the goal.
    "astar": Strategy(lambda node, serial: node.g + node.h * (1 + ROUNDING)),
}


def search(
    start: State,
    successors: Callable[[State], Iterable[tuple[State, float]]],
    is_goal: Callable[[State], bool],
    *,
    strategy: str = "astar",
    heuristic: Callable[[State], float] = lambda state: 0.0,
    reopen: bool = True,
) -> Result[State]:
    """Find a route through any hashable states. `successors` gives (state, cost) pairs, costs 0 or more.

    "dijkstra" finds a cheapest route, and so does "astar" if `heuristic` never overestimates. With `reopen`,
    a closed state that is reached more cheaply is opened again; without it, A* is cheapest only if no step
    lowers the heuristic by more than it costs. "depth_first" and "breadth_first" ignore costs, so they never
    reopen. In an endless state space, a search for a goal that cannot be reached does not return.

    >>> search(1, lambda n: [(n + 1, 1), (n * 2, 1)], lambda n: n == 21)
    Result(states=[1, 2, 4, 5, 10, 20, 21], cost=6.0)
    >>> search("a", lambda letter: [], lambda letter: letter == "b")
    Result(states=[], cost=inf)
    """
    rank, weighs_costs, keeps_one = choose(STRATEGIES, strategy, "strategy")
    serials = itertools.count(1)
    best = {start: Node(start, 0.0, heuristic(start), None)}
    open_list = [(0.0, 0, best[start])]
    closed: set[State] = set()
    steps: list[Step[State]] = []

    def is_worth_opening(state: State, g: float) -> bool:
        if state not in best:
            return True
        return weighs_costs and g < best[state].g * (1 - ROUNDING) and (reopen or state not in closed)

    while open_list:
        _, _, node = heapq.heappop(open_list)
        if node is not best[node.state]:
            continue  # A cheaper route to this state was found while it waited.
        closed.add(node.state)
        if is_goal(node.state):
            return Result(node.route(), node.g, [*steps, Step(node, [])])

        children: dict[State, Node[State]] = {}
        for state, cost in successors(node.state):
            if not 0 <= cost < math.inf:
                raise ValueError(f"a step's cost must be finite and 0 or more, not {cost!r} to {state!r}")
            g = node.g + cost
            if is_worth_opening(state, g) and (state not in children or g < children[state].g):
                children[state] = Node(state, g, heuristic(state), node)
        opened = list(children.values())
        if keeps_one:
            opened = heapq.nsmallest(1, opened, key=lambda child: child.h)

        for child, serial in zip(opened, serials, strict=False):
            best[child.state] = child
            heapq.heappush(open_list, (rank(child, serial), serial, child))
        steps.append(Step(node, opened))
    return Result([], math.inf, steps)


def choose(options: Mapping[str, Option], name: str, what: str) -> Option:
    """The option called `name`, or an error that lists them all."""
    if not isinstance(name, str) or name not in options:
        raise ValueError(f"{what} must be one of {', '.join(options)}, not {name!r}")
    return options[name]
