"""Kernels that keep connected regions labelled while nodes open and close, one node at a time.

A label of 0 means closed, so the labels are their own copy of the map. Labels that meet are merged in a
union-find forest. When a closing node may have cut its region, a flood starts from each side, all in step,
and stops as soon as one group is left running: the cost is that of the way round or of the smaller part.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from navdemo._kernel import Floats, Ints, Longs, Records, kernel, subkernel

_OPEN_NS, _FLOOD_NS, _PAINT_NS = 14, 25, 4

CUT = np.dtype(
    [
        ("labels_used", "i8"),
        ("region", "i8"),  # The label of the region that is being checked, or 0.
        ("head", "i8"),
        ("tail", "i8"),
        ("running", "i8"),  # Groups of floods that can still grow.
    ],
    align=True,
)
SIDE = np.dtype([("group", "i8"), ("queued", "i8"), ("label", "i8")], align=True)


class Labels(NamedTuple):
    """The regions of one map."""

    of_node: Ints  # During a check, -1 - side on flooded nodes.
    parent: Ints  # By label.
    neighbours: Longs  # The offsets of the nodes that a node joins.
    queue: Ints
    cut: Annotated[Records, CUT]  # One record.
    sides: Annotated[Records, SIDE]  # One for each neighbour.


@subkernel
def root_of(labels: Labels, label: int) -> int:
    """The label that stands for all that were merged with this one."""
    parent = labels.parent
    while parent[label] != label:
        parent[label] = parent[parent[label]]
        label = parent[label]
    return label


@kernel
def open_nodes(labels: Labels, cost: Floats, nodes: Ints) -> int:
    """Label those of `nodes` that have opened. Returns the work done."""
    for node in nodes:
        if labels.of_node[node] or cost[node] == math.inf:
            continue
        own = 0
        for offset in labels.neighbours:
            label = labels.of_node[node + offset]
            if label and label != own:
                label = root_of(labels, label)
                if own:
                    labels.parent[max(own, label)] = min(own, label)
                own = min(own, label) if own else label
        labels.of_node[node] = own if own else _new_label(labels)
    return len(nodes) * _OPEN_NS


@kernel
def close_nodes(labels: Labels, nodes: Ints, allowance: int) -> tuple[int, int]:
    """Close `nodes` until `allowance` is spent. Returns how many are done with, and the work done."""
    cut, done, spent = labels.cut[0], 0, 0
    while done < len(nodes) and spent < allowance:
        if not cut.region:
            _begin_check(labels, nodes[done])
            spent += 4 * _FLOOD_NS
        elif cut.running > 1:
            _flood_one(labels)
            spent += _FLOOD_NS
        elif cut.tail:
            _paint_one(labels)
            spent += _PAINT_NS
        else:
            cut.region = 0
        done += not cut.region
    return done, spent


@subkernel
def _new_label(labels: Labels) -> int:
    cut = labels.cut[0]
    cut.labels_used += 1
    labels.parent[cut.labels_used] = cut.labels_used
    return int(cut.labels_used)


@subkernel
def _begin_check(labels: Labels, node: int) -> None:
    cut = labels.cut[0]
    cut.region, labels.of_node[node] = labels.of_node[node], 0
    cut.head = cut.tail = cut.running = 0
    if cut.region:
        for index in range(len(labels.neighbours)):
            side, neighbour = labels.sides[index], node + labels.neighbours[index]
            side.group, side.queued, side.label = index, 0, 0
            if labels.of_node[neighbour]:
                _enqueue(labels, neighbour, index)
                cut.running += 1


@subkernel
def _enqueue(labels: Labels, node: int, group: int) -> None:
    cut = labels.cut[0]
    labels.of_node[node], labels.queue[cut.tail] = -1 - group, node
    cut.tail += 1
    labels.sides[group].queued += 1


@subkernel
def _flood_one(labels: Labels) -> None:
    cut, sides = labels.cut[0], labels.sides
    node = labels.queue[cut.head]
    cut.head += 1
    group = sides[-1 - labels.of_node[node]].group
    for offset in labels.neighbours:
        label = labels.of_node[node + offset]
        if label > 0:
            _enqueue(labels, node + offset, group)
        elif label < 0 and sides[-1 - label].group != group:
            other = sides[-1 - label].group
            sides[group].queued += sides[other].queued
            cut.running -= 1
            for side in sides:
                if side.group == other:
                    side.group = group
    sides[group].queued -= 1
    if sides[group].queued == 0 and cut.running > 1:  # Walled in: a region of its own.
        cut.running -= 1
        sides[group].label = _new_label(labels)


@subkernel
def _paint_one(labels: Labels) -> None:
    cut = labels.cut[0]
    cut.tail -= 1
    node = labels.queue[cut.tail]
    label = labels.sides[labels.sides[-1 - labels.of_node[node]].group].label
    labels.of_node[node] = label if label else cut.region
