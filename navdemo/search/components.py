"""Kernels that keep connected regions labelled while nodes open and close, one node at a time.

A label of 0 means closed, so the labels are their own copy of the map. Labels that meet are merged in a
union-find forest. When a closing node may have cut its region, a flood starts from each side, all in step,
and stops as soon as one group is left running: the cost is that of the way round or of the smaller part.

Two nodes join unless an edge bars the step from either. A node's copy of its barred steps gains a bit only
while it is closed, so a new edge is taken in by closing its nodes and opening them again.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from navdemo._archive import ANY, Archive, Range, below
from navdemo._kernel import Bytes, Ints, Longs, Record, Table, kernel, subkernel
from navdemo.grid.edges import barred_steps, is_beside_ledge
from navdemo.grid.moves import HEXAGONS, Moves
from navdemo.grid.pages import untouched_zeros
from navdemo.search import prices


class SplitCheck(Record):
    labels_used: Annotated[int, "i8"]
    region: Annotated[int, "i8"]  # The label of the region that is being checked, or 0.
    head: Annotated[int, "i8"]
    tail: Annotated[int, "i8"]
    running: Annotated[int, "i8"]  # Groups of floods that can still grow.


class Side(Record):
    group: Annotated[int, "i8"]
    queued: Annotated[int, "i8"]
    label: Annotated[int, "i8"]


class Components(NamedTuple):
    """The regions of one map."""

    labels: Ints  # During a check, -1 - side on flooded nodes.
    parent: Ints  # By label.
    neighbours: Longs  # The offsets of the nodes that a node joins...
    steps: Longs  # ...and the steps to them.
    barred: Bytes  # By node: a bit for each step that an edge bars. Empty if there are none.
    queue: Ints  # Room for every node, while any are being closed.
    split: Table[SplitCheck]  # One record.
    sides: Table[Side]  # One for each neighbour.


def serialize_components(archive: Archive, components: Components, moves: Moves, is_void: bool) -> Components:
    """`is_void` says that the labels are about to be cleared, with any that a flood has left."""
    labels, _, _, _, barred, queue, split, sides = components
    count = len(labels)
    parent = archive.array(components.parent, below(2**31), Range(1, 4 * len(labels) + 2**20))
    archive.fill(labels, Range(-len(sides) if len(parent) > len(sides) else 0, len(parent) - 1))
    if archive.flag(len(barred)):
        archive.require(len(moves.edges), "edges that the map lacks")
        archive.fill(barred := barred if len(barred) else untouched_zeros(count, np.uint8), ANY)
    if archive.flag(len(queue)) and not len(queue):
        queue = untouched_zeros(count, np.int32)
    names = below(len(parent))
    flood = {"head tail": Range(0, count), "running": Range(0, len(sides))}
    archive.fill(split, {"labels_used region": names, **flood})
    _, region, head, tail, running = split.item()
    archive.require(not region or len(queue), "a flood with no queue")
    archive.fill(flooded := queue[: tail if region else 0], below(count))
    archive.fill(
        sides[: len(sides) if region else 0],
        {"group": below(len(sides)), "queued": below(count), "label": names},
    )
    if archive.is_loading:
        lattice = labels.reshape(-1, moves.stride)
        archive.require(not (lattice[[0, -1]].any() or lattice[:, [0, -1]].any()), "a region on the border")
        archive.require((parent <= np.arange(len(parent))).all(), "a cycle of regions")
        is_listed = np.array_equal(np.sort(flooded), np.flatnonzero(labels < 0))
        archive.require(is_listed or (is_void and not region), "a stray flood")
        if region and running > 1:
            queued = np.bincount(sides["group"][-1 - labels[flooded[head:]]], minlength=len(sides))
            is_root = sides["group"] == np.arange(len(sides))
            is_sound = is_root[sides["group"]].all() and (queued == sides["queued"])[is_root].all()
            archive.require(is_sound and running <= np.count_nonzero(queued), "a flood that cannot end")
    return components._replace(parent=parent, barred=barred, queue=queue)


@subkernel
def root_of(components: Components, label: int) -> int:
    """The label that stands for all that were merged with this one."""
    parent = components.parent
    while parent[label] != label:
        parent[label] = parent[parent[label]]
        label = parent[label]
    return label


@subkernel
def _label_beyond(components: Components, node: int, index: int) -> int:
    """The label of one of a node's neighbours, or 0 if an edge parts them."""
    neighbour = node + components.neighbours[index]
    barred = components.barred
    if len(barred):
        step = components.steps[index]
        if (barred[node] >> step | barred[neighbour] >> (step ^ 2)) & 1:
            return 0
    return int(components.labels[neighbour])


@subkernel
def _barred_at(moves: Moves, node: int) -> int:
    return barred_steps(moves.edges, moves.stride, moves.rule == HEXAGONS, node)


@subkernel
def _lift_bars(components: Components, moves: Moves, node: int) -> bool:
    """Take in as much of an open node's edges as needs no flood. Returns whether that changed anything."""
    if not len(components.barred):
        return False
    old = components.barred[node]
    barred = _barred_at(moves, node) & (old if components.labels[node] else 255)
    if barred != old:  # Most pages of the array are never touched.
        components.barred[node] = barred
    return bool(barred != old)


@kernel
def list_closures(components: Components, moves: Moves, nodes: Ints, found: Ints) -> int:
    """List those of `nodes` that have closed, or have a new edge. Returns how many."""
    count = 0
    for node in nodes:
        is_closure = moves.cost[node] == math.inf
        if len(components.barred) and components.labels[node] and not is_closure:
            is_closure = _barred_at(moves, node) & ~np.int64(components.barred[node]) != 0
        found[count] = node
        count += is_closure and components.labels[node] != 0
    return count


@kernel
def list_beside_ledges(moves: Moves, nodes: Ints, found: Ints) -> int:
    """List the open ones of `nodes` that are at the top or the foot of a ledge. Returns how many."""
    count = 0
    for node in nodes:
        found[count] = node
        count += moves.cost[node] < math.inf and is_beside_ledge(moves.edges, moves.stride, node)
    return count


@kernel
def open_nodes(components: Components, moves: Moves, nodes: Ints) -> int:
    """Label those of `nodes` that have opened, or lost an edge. Returns the work done."""
    for node in nodes:
        if moves.cost[node] == math.inf or (
            not _lift_bars(components, moves, node) and components.labels[node]
        ):
            continue
        own = root_of(components, components.labels[node]) if components.labels[node] else 0
        for index in range(len(components.neighbours)):
            label = _label_beyond(components, node, index)
            if label and label != own:
                label = root_of(components, label)
                if own:
                    components.parent[max(own, label)] = min(own, label)
                own = min(own, label) if own else label
        components.labels[node] = own if own else _new_label(components)
    return len(nodes) * prices.LABEL_NODE_NS * (2 if len(components.barred) else 1)


@kernel
def close_nodes(components: Components, nodes: Ints, allowance: int) -> tuple[int, int]:
    """Close `nodes` until `allowance` is spent. Returns how many are done with, and the work done."""
    split = components.split[0]
    done = 0
    spent = 0
    while done < len(nodes) and spent < allowance:
        if not split.region:
            _begin_check(components, nodes[done])
            spent += prices.SPLIT_BEGIN_NS
        elif split.running > 1:
            _flood_one(components)
            spent += prices.SPLIT_FLOOD_NODE_NS
        elif split.tail:
            _paint_one(components)
            spent += prices.RELABEL_NODE_NS
        else:
            split.region = 0
        done += not split.region
    return done, spent


@subkernel
def _new_label(components: Components) -> int:
    split = components.split[0]
    split.labels_used += 1
    components.parent[split.labels_used] = split.labels_used
    return int(split.labels_used)


@subkernel
def _begin_check(components: Components, node: int) -> None:
    split = components.split[0]
    split.region = components.labels[node]
    components.labels[node] = 0
    split.head = split.tail = split.running = 0
    if split.region:
        for index in range(len(components.neighbours)):
            side = components.sides[index]
            neighbour = node + components.neighbours[index]
            side.group = index
            side.queued = 0
            side.label = 0
            if _label_beyond(components, node, index):
                _enqueue(components, neighbour, index)
                split.running += 1


@subkernel
def _enqueue(components: Components, node: int, group: int) -> None:
    split = components.split[0]
    components.labels[node] = -1 - group
    components.queue[split.tail] = node
    split.tail += 1
    components.sides[group].queued += 1


@subkernel
def _side_at(components: Components, node: int) -> Side:
    """The one whose flood has reached a node."""
    label: int = components.labels[node]
    return components.sides[-1 - label]


@subkernel
def _flood_one(components: Components) -> None:
    split = components.split[0]
    sides = components.sides
    node = components.queue[split.head]
    split.head += 1
    group = _side_at(components, node).group
    for index in range(len(components.neighbours)):
        label = _label_beyond(components, node, index)
        if label > 0:
            _enqueue(components, node + components.neighbours[index], group)
        elif label < 0 and sides[-1 - label].group != group:
            other = sides[-1 - label].group
            sides[group].queued += sides[other].queued
            split.running -= 1
            for side in sides:
                if side.group == other:
                    side.group = group
    sides[group].queued -= 1
    if sides[group].queued == 0 and split.running > 1:  # Walled in: a region of its own.
        split.running -= 1
        sides[group].label = _new_label(components)


@subkernel
def _paint_one(components: Components) -> None:
    split = components.split[0]
    split.tail -= 1
    node = components.queue[split.tail]
    label = components.sides[_side_at(components, node).group].label
    components.labels[node] = label if label else split.region
