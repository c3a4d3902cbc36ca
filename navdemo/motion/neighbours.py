"""Who is near whom: agents sorted into square bins, afresh in every step."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from navdemo._kernel import Floats, Ints, Record, Records, subkernel
from navdemo.motion.rows import ARRIVED, STOPPED_SHORT, Rows

MOST_NEIGHBOURS = 8
BIN = 2.0  # Tiles.
_FEWEST_BINS = 4096

_MEMBER = np.dtype([("x", "f4"), ("y", "f4"), ("radius", "f4"), ("slot", "i4")], align=True)
# Sums of a bin's walkers' directions, and of their doubled angles, in which opposite streams do not cancel.
# `huddle` sums the squared radii of those, wherever they stand, who have stopped for a goal in this bin.
_SUMMARY = np.dtype([(name, "f4") for name in ("cos", "sin", "cos2", "sin2", "huddle")], align=True)


class Bins(NamedTuple):
    """Bins wrap round in both directions, so their number follows the crowd's size and not the map's."""

    columns: int  # A power of two, like the number of bins.
    starts: Ints  # Bin b holds members[starts[b]:starts[b + 1]].
    members: Annotated[Records, _MEMBER]
    summaries: Annotated[Records, _SUMMARY]
    near: Ints  # The last result of `find_neighbours`: slots, nearest first...
    gaps: Floats  # ...and the distance from each one's rim to the agent's.


def make_bins(capacity: int) -> Bins:
    power = (max(capacity, _FEWEST_BINS) - 1).bit_length()
    return Bins(
        1 << (power + 1) // 2,
        np.zeros((1 << power) + 2, np.int32),
        np.zeros(capacity, _MEMBER),
        np.zeros(1 << power, _SUMMARY),
        np.zeros(MOST_NEIGHBOURS + 1, np.int32),
        np.zeros(MOST_NEIGHBOURS + 1),
    )


@subkernel
def bin_at(bins: Bins, x: float, y: float) -> int:
    return (math.floor(y / BIN) * bins.columns + math.floor(x / BIN)) & (len(bins.starts) - 3)


@subkernel
def sort_into_bins(bins: Bins, agents: Rows, slots: Ints) -> tuple[float, float]:
    """A counting sort. Returns the largest radius and the highest speed."""
    starts, largest, fastest = bins.starts, 0.0, 0.0
    for i in range(len(starts)):
        starts[i] = 0
    for summary in bins.summaries:
        summary.cos = summary.sin = summary.cos2 = summary.sin2 = summary.huddle = 0.0
    for slot in slots:
        agent = agents[slot]
        home = bin_at(bins, agent.x, agent.y)
        starts[home + 2] += 1
        if agent.walking:
            summary, x, y = bins.summaries[home], agent.drive_x, agent.drive_y
            summary.cos, summary.sin = summary.cos + x, summary.sin + y
            summary.cos2, summary.sin2 = summary.cos2 + x * x - y * y, summary.sin2 + 2 * x * y
        elif agent.status == ARRIVED or agent.status == STOPPED_SHORT:
            bins.summaries[bin_at(bins, agent.end_x, agent.end_y)].huddle += agent.radius**2
        largest, fastest = max(largest, agent.radius), max(fastest, agent.speed)
    for i in range(2, len(starts)):
        starts[i] += starts[i - 1]
    for slot in slots:
        agent = agents[slot]
        home = bin_at(bins, agent.x, agent.y)
        member = bins.members[starts[home + 1]]
        member.x, member.y, member.radius, member.slot = agent.x, agent.y, agent.radius, slot
        starts[home + 1] += 1
    return largest, fastest


@subkernel
def find_neighbours(bins: Bins, agent: Record, slot: int, widest_gap: float, largest_radius: float) -> int:
    """Fill `near` and `gaps` with the agents whose rims are within `widest_gap`. Returns how many."""
    x, y, count, mask = agent.x, agent.y, 0, len(bins.starts) - 3
    reach = min(agent.radius + widest_gap + largest_radius, BIN * (bins.columns // 4 - 1))
    left, right = math.floor((x - reach) / BIN), math.floor((x + reach) / BIN)
    for row in range(math.floor((y - reach) / BIN), math.floor((y + reach) / BIN) + 1):
        first, last = (row * bins.columns + left) & mask, (row * bins.columns + right) & mask
        total = bins.starts[mask + 1]
        for i in range(bins.starts[first], bins.starts[last + 1] + (total if last < first else 0)):
            member = bins.members[i if i < total else i - total]
            square, radii = (member.x - x) ** 2 + (member.y - y) ** 2, agent.radius + member.radius
            if square >= max(radii + widest_gap, 0.0) ** 2 or member.slot == slot:
                continue
            gap, place = math.sqrt(square) - radii, count
            while place > 0 and bins.gaps[place - 1] > gap:
                bins.near[place], bins.gaps[place] = bins.near[place - 1], bins.gaps[place - 1]
                place -= 1
            bins.near[place], bins.gaps[place] = member.slot, gap
            count = min(count + 1, MOST_NEIGHBOURS)
            if count == MOST_NEIGHBOURS:
                widest_gap = bins.gaps[count - 1]
    return count
