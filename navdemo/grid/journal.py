"""The journal of one move table: what each edit did to each chunk of the lattice that it touched.

No change is larger than a chunk. Old changes to one chunk are merged, so the journal is bounded and yet
reaches back to the beginning. A reader that is far behind may hear of a change twice, but misses none.
"""

import math
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from navdemo._archive import ANY, Archive, Range, below
from navdemo._kernel import Bools, Bytes, Floats, Ints, Record, Table, kernel, subkernel
from navdemo._kernel.intrinsics import Shorts
from navdemo.grid.plane import Plane

CHUNK = 16  # Nodes to a side: a row of them is one word of a change's `nodes`.
_UNMERGED = 512  # The latest changes, which are kept as they came.
_CLOSED, _DEARER, _CHEAPER, _OPENED = range(4)  # A barred side counts as closed.


class Change(Record):
    version: Annotated[int, "i8"]  # Of the table, once it was made.
    left: Annotated[int, "i4"]
    top: Annotated[int, "i4"]
    right: Annotated[int, "i4"]
    bottom: Annotated[int, "i4"]
    nodes: Annotated[Shorts, f"{CHUNK}u2"]  # A bit for each node of the chunk whose cost or edges changed.
    dearer: bool  # Something closed or went up in cost.
    closed: bool
    cheaper: bool  # Something opened or went down in cost.
    opened: bool
    link: bool  # The end of a link that was switched is in the box.


Changes: TypeAlias = Table[Change]

# numpy copies records field by field, which is far slower.
_BYTES = np.dtype((np.void, Change.dtype.itemsize))


class Draft(NamedTuple):
    """Changes that are being gathered, one for each chunk."""

    changes: Changes
    used: Ints  # One number: how many of them.
    places: Ints  # By chunk: where its change is, if the change there agrees. So it is never cleared.
    stride: int
    version: int


class Journal:
    """An edit takes a `draft`, has kernels `note` what they change, and then `commit`s it."""

    def __init__(self, plane: Plane) -> None:
        self._stride = plane.stride
        self._rows = plane.rows
        self._places = np.zeros((plane.stride // CHUNK + 1) * (plane.rows // CHUNK + 1), np.int32)
        self._log = Change.zeros(0)
        self._count = 0

    def since(self, version: int) -> Changes:
        """The changes after `version`, oldest first. Later edits leave the array as it is."""
        return self._log[_first_after(self._log, self._count, version) : self._count]

    def draft(self, most_chunks: int, version: int) -> Draft:
        """Room for the changes that make `version`."""
        changes = Change.zeros(min(most_chunks, len(self._places)))
        return Draft(changes, np.zeros(1, np.int32), self._places, self._stride, version)

    def commit(self, changes: Changes) -> None:
        """Append changes."""
        if self._count + len(changes) > len(self._log):
            self._make_room(len(changes))
        self._log.view(_BYTES)[self._count : self._count + len(changes)] = changes.view(_BYTES)
        self._count += len(changes)

    def merged(self, changes: Changes) -> Changes:
        """One change for each chunk, in the order of the latest to each."""
        draft = self.draft(len(changes), 0)
        _merge_newest_first(draft, changes)
        return picked(drafted(draft), slice(None, None, -1))

    def _make_room(self, count: int) -> None:
        old = max(self._count - _UNMERGED, 0)
        spare = Change.zeros(count + min(self._count, _UNMERGED))
        parts = self.merged(self._log[:old]), self._log[old : self._count], spare
        self._log = Change.table(np.concatenate([part.view(_BYTES) for part in parts]))
        self._count = len(self._log) - len(spare)

    def nodes_in(self, changes: Changes) -> Ints:
        """The nodes whose cost or edges changed, once for each change."""
        nodes = np.empty(node_count_of(changes), np.int32)
        _list_nodes(changes, self._stride, nodes)
        return nodes

    def serialize(self, archive: Archive, version: int) -> None:
        changes = self.serialize_changes(archive, self._log[: self._count], version)
        room = archive.integer(len(self._log) - self._count, Range(0, _UNMERGED + len(self._places)))
        if archive.is_loading:
            self._log = Change.table(np.append(changes, Change.zeros(room)))
            self._count = len(changes)

    def serialize_changes(self, archive: Archive, changes: Changes, version: int) -> Changes:
        """Some changes to this journal's map, up to `version`."""
        box = {"left right": below(self._stride), "top bottom": below(self._rows)}
        changes = archive.array(changes, {"version": Range(1, version), "nodes": ANY, **box})
        left, top, right, bottom = (changes[side][:, None] for side in ("left", "top", "right", "bottom"))
        for first, last in (left + 1, right - 1), (top + 1, bottom - 1):
            archive.require(((first <= last) & (first // CHUNK == last // CHUNK)).all(), "a change too large")
        rows = (top + 1) // CHUNK * CHUNK + np.arange(CHUNK)
        inside = ((2 << (right - 1) % CHUNK) - (1 << (left + 1) % CHUNK)) * ((top < rows) & (rows < bottom))
        archive.require(not (changes["nodes"] & ~inside).any(), "a change outside its box")
        return changes


def drafted(draft: Draft) -> Changes:
    """What has been noted."""
    return draft.changes[: draft.used.item()]


def picked(changes: Changes, which: Bools | slice) -> Changes:
    """Some of `changes`, as `changes[which]` but quickly."""
    return Change.table(np.ascontiguousarray(changes.view(_BYTES)[which]))


@kernel
def node_count_of(changes: Changes) -> int:
    """How many nodes changed cost, counted once for each change."""
    count = 0
    for change in changes:
        for row in range(CHUNK):
            bits = int(change.nodes[row]) & 0xFFFF
            bits -= bits >> 1 & 0x5555
            bits = (bits & 0x3333) + (bits >> 2 & 0x3333)
            count += (bits + (bits >> 4) & 0x0F0F) * 0x0101 >> 8 & 31
    return int(count)


@subkernel
def has_new_cost(change: Change, u: int, v: int) -> bool:
    """Whether a node is one of those whose cost or edges changed."""
    is_inside = change.left < u < change.right and change.top < v < change.bottom
    return bool(is_inside and change.nodes[v % CHUNK] >> u % CHUNK & 1)


@subkernel
def _change_round(draft: Draft, u: int, v: int) -> Change:
    """The change to the chunk of node (u, v), with its box widened round that node."""
    chunk = v // CHUNK * (draft.stride // CHUNK + 1) + u // CHUNK
    place: int = draft.places[chunk]
    if place >= draft.used[0] or not _is_to_chunk_of(draft.changes[place], u, v):
        place = draft.places[chunk] = int(draft.used[0])
        draft.used[0] += 1
        draft.changes[place].version = draft.version
        draft.changes[place].left = u
        draft.changes[place].top = v
    change = draft.changes[place]
    _widen(change, u - 1, v - 1, u + 1, v + 1)
    return change


@subkernel
def _is_to_chunk_of(change: Change, u: int, v: int) -> bool:
    return bool((change.left + 1) // CHUNK == u // CHUNK and (change.top + 1) // CHUNK == v // CHUNK)


@subkernel
def _widen(change: Change, left: int, top: int, right: int, bottom: int) -> None:
    change.left, change.top = min(change.left, left), min(change.top, top)
    change.right, change.bottom = max(change.right, right), max(change.bottom, bottom)


@subkernel
def kind_of(old_cost: float, cost: float) -> int:
    """How a node changed, for `note`. The costs must differ."""
    if cost > old_cost:
        return _CLOSED if cost == math.inf else _DEARER
    return _OPENED if old_cost == math.inf else _CHEAPER


@subkernel
def note(draft: Draft, first: int, last: int, kind: int) -> None:
    """Note that the nodes from `first` up to `last`, in one row, changed cost in this `kind` of way."""
    v = int(np.uint32(first) // np.uint32(draft.stride))
    u = first - v * draft.stride
    end = last - v * draft.stride
    while u < end:
        change = _change_round(draft, u, v)
        count = min(end - u, CHUNK - u % CHUNK)
        _widen(change, u, v, u + count, v)
        change.nodes[v % CHUNK] |= (1 << count) - 1 << u % CHUNK
        change.dearer |= kind <= _DEARER
        change.closed |= kind == _CLOSED
        change.cheaper |= kind >= _CHEAPER
        change.opened |= kind == _OPENED
        u += count


@subkernel
def note_sides(draft: Draft, node: int, old_sides: int, sides: int) -> None:
    """Note that other sides of an inner node are barred."""
    if sides & ~old_sides:
        note(draft, node, node + 1, _CLOSED)
    if old_sides & ~sides:
        note(draft, node, node + 1, _OPENED)


@kernel
def note_boxes(draft: Draft, nodes: Ints) -> None:
    """Note only that readers should look again round some inner nodes."""
    for node in nodes:
        _change_round(draft, node % draft.stride, node // draft.stride)


@kernel
def note_link(draft: Draft, source: int, target: int, is_on: bool) -> None:
    """Note that a link was switched."""
    for end in (source, target):
        change = _change_round(draft, end % draft.stride, end // draft.stride)
        change.link = True
        change.cheaper = is_on
        change.dearer = not is_on


@subkernel
def note_box(draft: Draft, other: Change) -> Change:
    """Note all of another change but its nodes. Returns the draft's."""
    change = _change_round(draft, other.left + 1, other.top + 1)
    _widen(change, other.left, other.top, other.right, other.bottom)
    change.dearer |= other.dearer
    change.closed |= other.closed
    change.cheaper |= other.cheaper
    change.opened |= other.opened
    change.link |= other.link
    return change


@kernel
def _merge_newest_first(draft: Draft, changes: Changes) -> None:
    for i in range(len(changes) - 1, -1, -1):
        change = note_box(draft, changes[i])
        change.version = max(change.version, changes[i].version)
        for row in range(CHUNK):
            change.nodes[row] |= changes[i].nodes[row]


@kernel
def _first_after(log: Changes, count: int, version: int) -> int:
    low, high = 0, count
    while low < high:
        middle = (low + high) >> 1
        if log[middle].version <= version:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _list_nodes(changes: Changes, stride: int, nodes: Ints) -> None:
    count = 0
    for change in changes:
        for v in range(change.top + 1, change.bottom):
            for u in range(change.left + 1, change.right):
                if has_new_cost(change, u, v):
                    nodes[count] = v * stride + u
                    count += 1


@subkernel
def set_cost(costs: Floats, draft: Draft, node: int, cost: float) -> None:
    """Like the next, it notes a change only if the draft has any room, which it lacks while building."""
    if len(draft.changes) and cost != costs[node]:
        note(draft, node, node + 1, kind_of(costs[node], cost))
    costs[node] = cost


@subkernel
def set_sides(edges: Bytes, draft: Draft, node: int, sides: int) -> None:
    if sides != edges[node]:
        if len(draft.changes):
            note_sides(draft, node, edges[node], sides)
        edges[node] = sides
