"""What queries work with, besides a profile's tables."""

import dataclasses
import functools

import numpy as np

from navdemo.navigation.cache import PathCache
from navdemo.navigation.flow_fields import FlowFieldPool
from navdemo.navigation.queries import Stats
from navdemo.search.searcher import Searcher
from navdemo.search.work import Meter


@dataclasses.dataclass(frozen=True, slots=True)
class SharedState:
    """What the pathfinders of one system share."""

    stats: Stats
    cache: PathCache
    fields: FlowFieldPool


class QueryContext:
    """The memory and the meter for one query at a time. The queue and `find_path` each have their own."""

    def __init__(self, node_count: int, meter: Meter, *, uses_fields: bool) -> None:
        self._node_count = node_count
        self.meter = meter
        self.uses_fields = uses_fields
        self.waits_for_tables = True  # If not, a query gives up unless plain A* answers it at once.
        self.goal = np.zeros(1, np.int32)

    @functools.cached_property
    def searcher(self) -> Searcher:
        """Unless it is given one first."""
        return Searcher(self._node_count)
