"""The pool that holds every agent's path, in blocks whose sizes are powers of two."""

import numpy as np

from navdemo._archive import ANY, INT32, Archive, Range
from navdemo._kernel import Ints, subkernel
from navdemo.crowd.agents.population import Population, grown
from navdemo.crowd.following.corridor import BY_DERIVED_LINK
from navdemo.grid.fitting.ways import Waypoint
from navdemo.grid.pages import untouched_zeros

_SMALLEST_BLOCK = 3  # As a power of two.
_FREE_LISTS = 32
_NODES_EACH = 1024  # Address space set aside for each agent. Memory that no path has touched costs nothing.
_MOST_AT_FIRST = 2**25  # Nodes.
_WAYPOINTS_EACH = 16  # That a step may need among true walls, on average...
_SPARE_WAYPOINTS = 8192  # ...and that the lanes of a path may.
_OFFSETS = Range(-1e6, 1e6)
_MOST_SAVED = 2**27  # Nodes.


class Pool:
    """`free_blocks[0]` is the first node that no block has had, and `[p]` the first free block of 2**p nodes.

    The next after a block is at `[_FREE_LISTS + (block >> _SMALLEST_BLOCK)]`.
    """

    def __init__(self, population: Population) -> None:
        self._population = population
        self.free_blocks: Ints = np.array([1] + [0] * (_FREE_LISTS - 1), np.int32)

    @property
    def used(self) -> int:
        return self.free_blocks.item(0)

    def reserve(self, count: int) -> None:
        """Make sure that `deliver` has room for paths of `count` nodes in all."""
        population = self._population
        used = self.used
        needed = used + 4 * count + (population.capacity << _SMALLEST_BLOCK)
        if needed > len(population.nodes):
            size = max(2 * needed, min(population.capacity * _NODES_EACH, _MOST_AT_FIRST))
            population.nodes = grown(population.nodes, size, used)
            population.segment_nodes = grown(population.segment_nodes, size, used)
            if len(population.offsets):
                population.offsets = grown(population.offsets, size, used)
            population.renew_views()
            lists = _FREE_LISTS + (size >> _SMALLEST_BLOCK) + 1, _FREE_LISTS + (used >> _SMALLEST_BLOCK)
            self.free_blocks = grown(self.free_blocks, *lists)

    def begin_offsets(self) -> None:
        population = self._population
        if not len(population.offsets):
            population.offsets = untouched_zeros(len(population.nodes), np.complex64)
            self.reserve_way(0)

    def reserve_way(self, nodes: int) -> None:
        """Make sure that there is scratch in which to thread a path of so many."""
        population = self._population
        if len(population.way) < (size := _WAYPOINTS_EACH * nodes + _SPARE_WAYPOINTS):
            population.way = untouched_zeros(2 * size, Waypoint.dtype)
            population.renew_views()

    def serialize_nodes(self, archive: Archive) -> None:
        """All of them, since a mover may look at the path that a neighbour had a moment ago."""
        population = self._population
        # Differences compress far better. They come first, lest room be made for nodes that a save lacks.
        steps = np.diff(population.nodes["node"][: self.used], prepend=np.int32(0))
        steps = archive.array(steps, INT32, Range(1, _MOST_SAVED))
        used = len(steps)
        if archive.is_loading and used > 1:
            self.reserve(used // 4 + 1)
            self.free_blocks[0] = used
        nodes = population.nodes[:used]
        archive.fill(nodes, {"node": None, "onward": Range(0, BY_DERIVED_LINK), "run": ANY})
        archive.fill(population.segment_nodes[:used], ANY)
        if archive.flag(len(population.offsets)):
            self.begin_offsets()
            archive.fill(population.offsets[:used], _OFFSETS)
        if archive.is_loading:
            nodes["node"] = steps.cumsum(out=steps)
            is_on_map = steps.min() >= 0 and steps.max() < population.geometry.node_count
            archive.require(is_on_map, "a path off the map")

    def serialize_free_blocks(self, archive: Archive) -> None:
        """After the agents' arrays."""
        path = self._population.agents.path
        is_owned = path["power"] > 0
        firsts = [path["first"][is_owned]]
        sizes = [1 << path["power"][is_owned].astype(np.int64)]
        for power in range(_SMALLEST_BLOCK, _FREE_LISTS):
            blocks = archive.array(self._free_list(power), Range(1, self.used - 1))
            places = np.append(power, _FREE_LISTS + (blocks >> _SMALLEST_BLOCK))
            self.free_blocks[places] = np.append(blocks, 0)
            firsts.append(blocks)
            sizes.append(np.full(len(blocks), 1 << power))
        if archive.is_loading:
            starts = np.concatenate(firsts)
            lengths = np.concatenate(sizes)
            ends = np.append(starts + lengths, 1)
            is_tiled = np.array_equal(np.sort(np.append(starts, self.used)), np.sort(ends))
            archive.require(is_tiled and (lengths >= 1 << _SMALLEST_BLOCK).all(), "paths that overlap")

    def _free_list(self, power: int) -> Ints:
        blocks = [self.free_blocks.item(power)]
        while blocks[-1]:
            blocks.append(self.free_blocks.item(_FREE_LISTS + (blocks[-1] >> _SMALLEST_BLOCK)))
        return np.array(blocks[:-1], np.int32)


@subkernel
def take_block(free: Ints, old: int, old_power: int, size: int) -> tuple[int, int]:
    """Swap a block for one that holds `size`."""
    power = _SMALLEST_BLOCK
    while 1 << power < size:
        power += 1
    if old_power:
        free[_FREE_LISTS + (old >> _SMALLEST_BLOCK)] = free[old_power]
        free[old_power] = old
    first = free[power]
    if first:
        free[power] = free[_FREE_LISTS + (first >> _SMALLEST_BLOCK)]
    else:
        first = free[0]
        free[0] += 1 << power
    return first, power
