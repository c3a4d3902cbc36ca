"""Who waits in the path queue, and the answers that wait for them."""

from typing import Any, NamedTuple

import numpy as np

from navdemo._archive import COUNT, SIGNED, SIZE_OR_INF, Archive, Range, below
from navdemo._kernel import Bools, Bytes, Floats, Ints, Longs, Records, kernel
from navdemo.navigation.queries import NO_NODES, OUTCOMES, PathResult, Stats
from navdemo.search import prices
from navdemo.search.work import Meter

_NOT_WAITING = 0
SERIALS = Range(1, COUNT.most)


class Answers(NamedTuple):
    """Finished requests. Answer i's nodes, ends included, are `nodes[offsets[i] : offsets[i + 1]]`."""

    keys: Ints
    outcomes: Bytes  # `Outcome` values.
    stale: Bools
    costs: Floats
    offsets: Ints
    nodes: Ints


class ResultBatch(NamedTuple):
    """Answers on their way out, with the serial of the request that each is for."""

    keys: Ints
    serials: Longs
    outcomes: Bytes
    stale: Bools
    costs: Floats
    lengths: Ints
    nodes: Ints


_DTYPES = np.int32, np.int64, np.uint8, np.bool_, np.float64, np.int32  # Of a batch's columns.
_NO_ANSWERS = Answers(
    NO_NODES, np.zeros(0, np.uint8), np.zeros(0, bool), np.zeros(0), np.zeros(1, np.int32), NO_NODES
)


class RequestTable:
    """Each key's latest request has a serial. Work or answers that carry another are for nobody."""

    def __init__(self, stats: Stats, meter: Meter) -> None:
        self._stats = stats
        self._meter = meter
        self._serials = np.zeros(0, np.int64)  # By key; negated once answered.
        self._last_serial = 0
        self._batches: list[ResultBatch] = []
        self._singles: list[tuple[int, int, int, bool, float, int, Ints]] = []

    def issue(self, keys: Ints) -> Longs:
        """New serials for `keys`. Of a repeated key, the last counts."""
        if (most := int(keys.max())) >= len(self._serials):
            self._serials = np.append(self._serials, np.zeros(most + 1, np.int64))
        serials = np.arange(self._last_serial + 1, self._last_serial + 1 + len(keys))
        self._last_serial += len(keys)
        were_idle = self._serials[keys] <= _NOT_WAITING
        self._serials[keys] = serials
        self._stats.pending += int(np.count_nonzero(were_idle & self.are_waiting(keys, serials)))
        return serials

    def issue_one(self, key: int) -> "RequestRef":
        """A new serial for one key."""
        if key >= len(self._serials):
            return RequestRef(self, key, self.issue(np.array([key], np.int32)).item())
        self._stats.pending += self._serials.item(key) <= _NOT_WAITING
        self._serials[key] = self._last_serial = self._last_serial + 1
        return RequestRef(self, key, self._last_serial)

    def withdraw(self, keys: Ints | None) -> None:
        """Void the serials of `keys`, or of all."""
        keys = np.arange(len(self._serials), dtype=np.int32) if keys is None else keys
        self._stats.pending -= _void(self._serials, keys)

    def is_waiting(self, key: int, serial: int) -> bool:
        """Whether this is the key's latest request, and unanswered."""
        return bool(self._serials.item(key) == serial)

    def are_waiting(self, keys: Ints, serials: Longs) -> Bools:
        """`is_waiting` for many."""
        waiting: Bools = self._serials[keys] == serials
        return waiting

    def complete_one(self, key: int, serial: int, result: PathResult, stale: bool) -> None:
        """Hand over an answer to a key that waits."""
        self._serials[key] = -serial
        self._stats.pending -= 1
        self._meter.left -= prices.DELIVER_SINGLE_NS + prices.DELIVER_NODE_NS * len(result.nodes)
        self._singles.append(
            (key, serial, OUTCOMES.index(result.outcome), stale, result.cost, len(result.nodes), result.nodes)
        )

    def complete(self, batch: ResultBatch) -> None:
        """Hand over answers to keys that wait. The caller has charged for them."""
        self._serials[batch.keys] = -batch.serials
        self._stats.pending -= len(batch.keys)
        self._batches.append(batch)

    def collect(self) -> Answers:
        """Take all answers that are still for someone."""
        if self._singles:
            self._batches.append(self._batch_of_singles())
            self._singles = []
        if not (batches := self._batches):
            return _NO_ANSWERS
        self._batches = []
        whole = (
            batches[0]
            if len(batches) == 1
            else ResultBatch._make(map(np.concatenate, zip(*batches, strict=True)))
        )
        offsets = np.empty(len(whole.keys) + 1, np.int32)
        if not _find_offsets(self._serials, whole.keys, whole.serials, whole.lengths, offsets):
            wanted = self._serials[whole.keys] == -whole.serials
            nodes = whole.nodes[np.repeat(wanted, whole.lengths)]
            self._batches = [ResultBatch._make([*(column[wanted] for column in whole[:-1]), nodes])]
            return self.collect()
        return Answers(whole.keys, whole.outcomes, whole.stale, whole.costs, offsets, whole.nodes)

    @property
    def keys(self) -> Range:
        """Those that it has room for."""
        return below(len(self._serials))

    def keys_in_use(self) -> Longs:
        return np.flatnonzero(self._serials)

    def serialize(self, archive: Archive, node_count: int) -> None:
        self._serials = archive.array(self._serials, SIGNED)
        self._last_serial = archive.integer(self._last_serial)
        blank = ResultBatch._make(np.zeros(0, dtype) for dtype in (*_DTYPES, np.int32))
        self._batches = [
            self._serialize_batch(archive, each, node_count) for each in archive.each(self._batches, blank)
        ]
        singles = self._serialize_batch(
            archive, self._batch_of_singles() if self._singles else blank, node_count
        )
        paths = np.split(singles.nodes, singles.lengths.cumsum())[:-1]
        self._singles = list(zip(*(column.tolist() for column in singles[:-1]), paths, strict=True))

    def _serialize_batch(self, archive: Archive, batch: ResultBatch, node_count: int) -> ResultBatch:
        bounds = (
            self.keys,
            SERIALS,
            below(len(OUTCOMES)),
            Range(0, 1),
            SIZE_OR_INF,
            below(node_count),
            below(node_count),
        )
        columns = list(map(archive.array, list[Records](batch), bounds))
        batch = ResultBatch._make(columns)
        are_even = len(set(map(len, columns[:-1]))) == 1
        is_whole = are_even and batch.lengths.sum(dtype=np.int64) == len(batch.nodes)
        archive.require(is_whole, "answers of the wrong length")
        return batch

    def _batch_of_singles(self) -> ResultBatch:
        *columns, paths = zip(*self._singles, strict=True)
        arrays: list[Any] = list(map(np.array, columns, _DTYPES))
        return ResultBatch._make([*arrays, np.concatenate(paths)])


@kernel
def _find_offsets(latest: Longs, keys: Ints, serials: Longs, lengths: Ints, offsets: Ints) -> bool:
    """Returns whether all these answers are still for someone."""
    are_wanted = True
    offsets[0] = 0
    for i in range(len(keys)):
        are_wanted &= latest[keys[i]] == -serials[i]
        offsets[i + 1] = offsets[i] + lengths[i]
    return are_wanted


@kernel
def _void(latest: Longs, keys: Ints) -> int:
    """Returns how many were waiting."""
    count = 0
    for key in keys:
        if key < len(latest):
            count += latest[key] > _NOT_WAITING
            latest[key] = _NOT_WAITING
    return count


class RequestRef(NamedTuple):
    """One key's request, as a waiter."""

    request_table: RequestTable
    key: int
    serial: int

    def is_waiting(self) -> bool:
        return self.request_table.is_waiting(self.key, self.serial)

    def receive(self, result: PathResult, stale: bool) -> None:
        self.request_table.complete_one(self.key, self.serial, result, stale)
