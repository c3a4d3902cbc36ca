"""The durable part: one MessagePack document. A change here needs a step in `migrations`."""

import math
from typing import Annotated, Any, Literal, TypeAlias

import msgspec
import numpy as np
from msgspec import Meta, Struct
from numpy.typing import DTypeLike, NDArray

from navdemo._archive import (
    ANY,
    FINITE,
    FLAG,
    MOST_BYTES,
    SIZE_OR_INF,
    Range,
    SaveError,
    below,
    damaged,
    is_within,
)
from navdemo._checks import LARGEST
from navdemo.crowd.orders import KINDS
from navdemo.grid.arrays import MAX_CELLS
from navdemo.grid.profile import MAX_SIZE
from navdemo.grid.shapes.outlines import MOST_VERTICES
from navdemo.grid.switch_data import MOST_IDS

MOST_NODES = 4 * MAX_CELLS  # More than any grid has. With its border, one of a single row has three a cell.

Real: TypeAlias = Annotated[float, Meta(ge=-1e18, le=1e18)]
Positive: TypeAlias = Annotated[float, Meta(ge=1 / LARGEST, le=LARGEST)]
Pair: TypeAlias = tuple[Real, Real]
Index: TypeAlias = Annotated[int, Meta(ge=0, le=2**31 - 1)]
Whole: TypeAlias = Annotated[int, Meta(ge=-(2**31), le=2**31 - 1)]
Id: TypeAlias = Annotated[int, Meta(ge=1, le=MOST_IDS)]
_Tiles: TypeAlias = Annotated[float, Meta(ge=0, le=2 * MAX_SIZE)]
Key: TypeAlias = Annotated[str, Meta(min_length=1)]


class Lattice(Struct, tag="regular"):
    origin: Pair
    u_step: Pair
    v_step: Pair
    ground_size: tuple[Positive, Positive]


class StaggeredLattice(Struct, tag="staggered"):
    first_centre: Pair
    pitch: Pair
    axis: Literal["x", "y"]
    first_shifted: bool
    hexagonal: bool


class _Named(Struct, kw_only=True):
    name: str | None = None


class Switch(_Named):
    id: Id
    state: Literal["enabled", "disabled", "removed"]  # An agent has yet to leave one that is removed.
    cells: bytes


class Polygon(Struct):
    points: Annotated[bytes, Meta(max_length=16 * MOST_VERTICES)]
    closed: bool


class Obstacle(Switch):
    key: Key | None
    opaque: bool
    outlines: list[Polygon]
    is_shape: bool


class Shapes(Struct):
    filled: bytes
    cells: bytes
    homes: bytes
    sizes: bytes
    corners: bytes


class Zone(Switch):
    opaque: bool = False


class Link(Switch):
    to_cell: Index
    cost: Positive
    both_ways: bool
    duration: Annotated[float, Meta(ge=0, le=LARGEST)]
    capacity: Annotated[int, Meta(ge=1, le=2**31 - 1)] | None
    key: Key | None


class Area(Struct):
    name: str
    x: Index
    y: Index
    width: Id
    height: Id
    first_cell: tuple[Whole, Whole]
    realm: Index


class Fixture(Struct):
    id: Id
    enabled: bool  # As it was loaded.
    map: str
    kind: str
    name: str
    object: int
    cell: tuple[Whole, Whole]


class Level(Struct):
    digest: bytes
    changes: bytes
    fixtures: list[Fixture]


class Map(Struct):
    width: Id
    height: Id
    lattice: Lattice | StaggeredLattice
    diagonals: Literal["never", "both_free", "one_free", "always"]
    areas: list[Area]
    walls: bytes
    costs: bytes
    opacity: bytes | None
    terrain: bytes
    terrain_names: list[str]
    edges: bytes
    shapes: Shapes | None
    obstacles: list[Obstacle]
    links: list[Link]
    zones: list[Zone]
    last_id: Annotated[int, Meta(ge=0, le=MOST_IDS)]
    level: Level | None = None


class Navigation(Struct):
    budget_ms: Positive | None
    max_queries: Annotated[int, Meta(ge=1, le=2**31 - 1)] | None
    cache_size: Index
    memory_mb: Annotated[float, Meta(ge=0, le=LARGEST)]


class Crowd(Struct):
    avoidance: str  # The name of its mover.
    move: bool
    seed: Annotated[int, Meta(ge=0)]
    priority: Whole
    congestion: bool
    facings: Annotated[int, Meta(ge=1, le=256)]
    position_component: str | None = None  # The name of its class.


class Profile(Struct):
    size: Annotated[int, Meta(ge=1, le=MAX_SIZE)]
    terrain: dict[str, float]
    elsewhere: float | None
    keys: list[str]
    speeds: dict[str, float]
    flies: bool
    body: tuple[_Tiles, _Tiles, _Tiles] | None = None
    gravity: Pair | None = None
    jump_height: float = 0.0
    air_speed: float | None = None
    fall_speed: float = math.inf
    max_fall: float = math.inf
    climbs: bool = True
    drops_through: bool = False


class Formation(Struct):
    point: Pair
    facing: Pair
    profile: Index
    together: bool
    call: Annotated[bytes, Meta(max_length=8)]
    wheels: bool = False


class Save(Struct):
    map: Map
    navigation: Navigation
    crowd: Crowd
    profiles: list[Profile]
    formations: list[Formation]
    point_lists: list[bytes]
    zone_sets: list[list[Id]]
    leaders: bytes  # The living entities that are followed or looked at, and are no agents.
    agents: Annotated[dict[str, bytes], Meta(max_length=256)]
    orders: Annotated[dict[str, bytes], Meta(max_length=256)]


# A table is a column of little-endian values under each name. A complex number is x and then y.
Table: TypeAlias = dict[str, NDArray[Any]]
Columns: TypeAlias = dict[str, tuple[str, Range]]
WORLD = Range(-1e18, 1e18)
_WORLD_OR_NAN = WORLD._replace(allows_nan=True)
_LIMIT = Range(1 / LARGEST, math.inf, True)
_LENGTH = Range(0, LARGEST)
_MASK = Range(-(2**31), 2**32 - 1)
_INDEX = below(2**31)


def _columns(*lines: tuple[str, Range]) -> Columns:
    return {name: (line.split()[0], bounds) for line, bounds in lines for name in line.split()[1:]}


AGENTS = _columns(
    ("<i8 entity team look_entity", ANY),
    ("<c16 position push look link_start link_end", WORLD),
    ("<c16 box", _LENGTH),
    ("<c16 goal point gaze", _WORLD_OR_NAN),
    ("<c8 velocity heading", FINITE),
    ("<f8 speed link_time push_time", _LENGTH),
    ("<f8 radius", _LENGTH._replace(allows_nan=True)),
    ("<f8 mass acceleration turn_rate", _LIMIT),
    ("<f8 falling", WORLD),
    ("<f8 landing", _WORLD_OR_NAN),
    ("<f8 remaining", SIZE_OR_INF),
    ("<i8 layers avoids", _MASK),
    ("<i4 priority", Range(-(2**30), 2**30)),
    ("<i4 profile leg queued zones link awaited_link turn", _INDEX),
    ("u1 status", below(7)),
    ("u1 stance", below(3)),
    ("u1 told", below(4)),
    ("u1 facing", ANY),
    ("? finished over displaced paused looks jumped", FLAG),
)
ORDERS = _columns(
    ("u1 kind", below(len(KINDS))),
    ("<c16 point", _WORLD_OR_NAN),
    ("<c16 offset", FINITE),
    ("<c16 pause", _LENGTH),
    ("<f8 distance min_distance", _LENGTH),
    ("<i8 leader", ANY),
    ("<i4 points formation", _INDEX),
    ("? closest in_sight claims loop surround", FLAG),
)
# That a part holds.
MOST_ORDERS = MOST_BYTES // sum(np.dtype(dtype).itemsize for dtype, _ in ORDERS.values())


def require(holds: Any, what: str) -> None:
    """`what` is the thing that is wrong otherwise."""
    if not holds:
        raise damaged(f"it has {what}")


def require_at_most(count: int, most: int, things: str) -> None:
    if count > most:
        raise SaveError(f"the save is too large: it has {count} {things}, and the limit is {most}")


def encode(save: Save | list[Any]) -> bytes:
    try:
        # A name may be of a subclass of `str`, as numpy's are.
        return msgspec.msgpack.encode(save, enc_hook=str.__str__)
    except UnicodeEncodeError as error:
        raise SaveError(f"the name or key {error.object!r} is not valid Unicode") from None


def decode(data: bytes) -> Save:
    try:
        return msgspec.msgpack.decode(data, type=Save)
    except (ValueError, RecursionError) as error:
        raise damaged(error) from None


def array_of(
    data: bytes, dtype: DTypeLike, bounds: Range, name: str, count: int | None = None
) -> NDArray[Any]:
    """A checked, read-only array."""
    size = np.dtype(dtype).itemsize
    require(
        len(data) % size == 0 and count in (None, len(data) // size), f"the wrong number of bytes for {name}"
    )
    array = np.frombuffer(data, dtype)
    require(is_within(array, bounds), f"a value of {name} outside {bounds.least:g} to {bounds.most:g}")
    return array


def pack_table(table: dict[str, Any], columns: Columns) -> dict[str, bytes]:
    return {name: np.asarray(table[name], dtype).tobytes() for name, (dtype, _) in columns.items()}


def unpack_table(stored: dict[str, bytes], columns: Columns, count: int) -> Table:
    return {name: array_of(stored.get(name, b""), *column, name, count) for name, column in columns.items()}
