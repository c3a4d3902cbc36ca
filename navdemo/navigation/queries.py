"""What can be asked from a start node, and what comes back."""

import dataclasses
import enum
import math
from typing import NamedTuple, TypeAlias

import numpy as np

from navdemo._archive import INT32, SIZE_OR_INF, Archive, Range, below
from navdemo._kernel import Ints
from navdemo.paths import Outcome

NO_NODES: Ints = np.empty(0, np.int32)


class Purpose(enum.IntEnum):
    """Why a path is asked for, which decides how long it may wait."""

    FIRST = 0  # An agent has no route for a new order.
    REPAIR = 1  # A route must be replaced, or the game called `request`.
    SPARE = 2  # It only improves a valid route.


class Goal(NamedTuple):
    """The cheapest path to one node; with `closest`, to the nearest place if it cannot be reached."""

    node: int
    closest: bool = False
    beyond: tuple[int, int] | None = None  # Where on the lattice a goal that is `OFF_MAP` would lie.


class Nearest(NamedTuple):
    """The cheapest path to any of `goals`; with `closest`, towards the first if none can be reached."""

    goals: bytes  # Packed int32 nodes, so that thousands are quick to hash and compare.
    closest: bool = False

    @property
    def nodes(self) -> Ints:
        """The goals, as a read-only array."""
        return np.frombuffer(self.goals, np.int32)


Query: TypeAlias = Goal | Nearest


class Destination(NamedTuple):
    """How a query from some region must end, and the nodes to search from if it ends in a path."""

    outcome: Outcome
    goals: Ints = NO_NODES


class PathResult(NamedTuple):
    """An answer in nodes."""

    outcome: Outcome
    nodes: Ints = NO_NODES
    cost: float = math.inf

    @property
    def has_path(self) -> bool:
        return len(self.nodes) > 0


OUTCOMES = tuple(Outcome)  # By value.
NO_GOAL = Goal(0)
NO_DESTINATION = Destination(Outcome.UNREACHABLE)
NO_RESULT = PathResult(Outcome.UNREACHABLE)


@dataclasses.dataclass(slots=True)
class Stats:
    """Totals of `searches` begun (a flow field is one) and `cache_hits`, and the requests now `pending`."""

    searches: int = 0
    cache_hits: int = 0
    pending: int = 0


def serialize_query(archive: Archive, query: Goal | Nearest, node_count: int) -> Goal | Nearest:
    closest = archive.flag(query.closest)
    if archive.flag(isinstance(query, Nearest)):
        nodes = query.nodes if isinstance(query, Nearest) else NO_NODES
        return Nearest(
            archive.array(nodes, below(node_count), Range(1, 2 * node_count + 2**18)).tobytes(), closest
        )
    node, _, beyond = query if isinstance(query, Goal) else NO_GOAL
    node = archive.integer(node, below(node_count))
    u, v = beyond or (0, 0)
    is_beyond = archive.flag(beyond)
    return Goal(node, closest, (archive.integer(u, INT32), archive.integer(v, INT32)) if is_beyond else None)


def serialize_destination(archive: Archive, destination: Destination, node_count: int) -> Destination:
    outcome, goals = destination
    return Destination(archive.choice(outcome, OUTCOMES), archive.array(goals, below(node_count)))


def serialize_result(archive: Archive, result: PathResult, node_count: int) -> PathResult:
    outcome, nodes = serialize_destination(archive, Destination(*result[:2]), node_count)
    return PathResult(outcome, nodes, archive.real(result.cost, SIZE_OR_INF))
