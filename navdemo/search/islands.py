"""A still copy of a map, and its islands: the parts that no step or link joins. Landmarks need both."""

import numpy as np

from navdemo._archive import COUNT, Archive, Range, below
from navdemo._kernel import Records
from navdemo.grid.move_table import MoveTable
from navdemo.grid.pages import untouched_zeros
from navdemo.grid.plane import NO_NODE
from navdemo.search import prices, tuning
from navdemo.search.jump_table import JumpTable
from navdemo.search.regions import CLOSED, Regions
from navdemo.search.work import BEGIN, DONE, Meter, SlicedTask

NO_ISLAND = -1

_NUMBER = 1


class Islands(SlicedTask):
    """Finds the island `of_node`, and `seeds`: a node in each, or `NO_NODE` if it is too small to matter.

    `jump_table` shows the same state of the map. The table's links must all be two-way.
    """

    def __init__(self, table: MoveTable) -> None:
        self.jump_table = JumpTable(table, snapshot=True)
        self._regions = Regions(table)
        self.of_node = untouched_zeros(len(table.floor), np.int32)
        self.seeds: list[int] = []
        self._sizes: list[int] = []
        self._of_region = {CLOSED: NO_ISLAND}

    def arrays(self) -> list[Records]:
        """Those that are as large as the map."""
        jumps = self.jump_table.jumps
        labels = self._regions.components.labels
        return [jumps.cost, jumps.neighbour_mask, jumps.nodes, jumps.scan_through, labels, self.of_node]

    def serialize(self, archive: Archive) -> None:
        self.jump_table.serialize(archive)
        self._regions.serialize(archive)
        self._serialize_phase(archive, {BEGIN: 0, _NUMBER: len(self.of_node)})
        self.seeds = archive.array(np.array(self.seeds, np.int32), below(len(self.of_node))).tolist()
        count = len(self.seeds)
        self._sizes = archive.array(np.array(self._sizes, np.int64), COUNT, Range(count, count)).tolist()
        archive.fill(self.of_node[: self._cursor], Range(NO_ISLAND, count - 1))
        regions = archive.array(np.array(list(self._of_region)[1:], np.int32), Range(CLOSED + 1, 2**31))
        archive.fill(
            islands := np.array([self._of_region.get(each, 0) for each in regions.tolist()], np.int32),
            below(count),
        )
        self._of_region |= zip(regions.tolist(), islands.tolist(), strict=True)
        archive.require(self.phase == BEGIN or self._regions.phase == DONE, "islands of unfinished regions")

    def _step(self, meter: Meter) -> None:
        if self.phase == BEGIN:
            self._copy_map(meter)
        elif self.phase == _NUMBER:
            self._number(meter)

    def _copy_map(self, meter: Meter) -> None:
        version = self.jump_table.table.version
        (self._regions if self.jump_table.version == version else self.jump_table).catch_up(meter)
        if self.jump_table.version == self._regions.version == version:
            self.phase = _NUMBER

    def _number(self, meter: Meter) -> None:
        first, last = self._next_slice(len(self.of_node), prices.ISLAND_NODE_NS, meter, then=DONE)
        regions = self._regions.regions_of(slice(first, last))
        found, where, inverse, counts = np.unique(regions, True, True, True)
        for region, index, count in zip(found.tolist(), where.tolist(), counts.tolist(), strict=True):
            if region not in self._of_region:
                self._of_region |= dict.fromkeys(self._regions.reach_of(region), len(self.seeds))
                self.seeds.append(first + index)
                self._sizes.append(0)
            if region != CLOSED:
                self._sizes[self._of_region[region]] += count
        self.of_node[first:last] = np.array([self._of_region[region] for region in found.tolist()])[inverse]
        if self.phase == DONE:
            sizes = np.array(self._sizes, np.int64)
            matters = sizes * tuning.LEAST_ISLAND_SHARE >= sizes.max(initial=0)
            self.seeds = np.where(matters, self.seeds, NO_NODE).tolist()
        meter.left -= prices.ISLAND_SLICE_NS + prices.ISLAND_NODE_NS * len(regions)
        meter.left -= prices.ISLAND_REGION_NS * len(found)
