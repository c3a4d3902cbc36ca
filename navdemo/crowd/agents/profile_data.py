"""The map as the agents of one profile feel it, and the ways between world, ground and nodes."""

from typing import Annotated, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from navdemo._kernel import Bytes, Ints, Record, Table, kernel, subkernel
from navdemo._kernel.vectors import Vector, pair
from navdemo.crowd.agents import tuning
from navdemo.crowd.agents.edits import CostIncreases
from navdemo.grid import plane
from navdemo.grid.fitting.stands import stand_of
from navdemo.grid.fitting.ways import Wayfinder
from navdemo.grid.moves import Moves
from navdemo.grid.platforms.reach import Reach
from navdemo.grid.platforms.scene import Scene, is_open, middle_over
from navdemo.grid.speeds import Speeds
from navdemo.grid.walls.ground import Ground, cell_under, middle_of
from navdemo.grid.walls.rays import Solids
from navdemo.grid.walls.sweep import ANY_COST

ShortVectors: TypeAlias = NDArray[np.complex64]


class PathNode(Record):
    node: Annotated[int, "i4"]
    onward: Annotated[int, "u1"]  # How it leads to the next, as `way_between` says.
    run: Annotated[int, "u1"]  # The nodes ahead that are ground of the same cost.
    added: bool  # It is not in the path that a game reads.


class Gait(NamedTuple):
    """What the mover asks of a corridor."""

    tile_by_tile: bool = False  # It must lead from centre to centre.
    must_finish_step: bool = False  # It must last to the next centre, whatever the order does.
    is_solid: bool = False  # Agents are discs, and one that walks into another shoves it.


class ProfileData(NamedTuple):
    ground: Ground
    sight: Solids  # What hides things, whatever this profile can cross.
    moves: Moves
    speeds: Speeds
    zones: Ints  # As `ZoneSets.by_node`.
    increases: CostIncreases
    nodes: Table[PathNode]  # The pool of all agents' paths. Index 0 stands for none.
    segment_nodes: Bytes  # At a corner's index, the nodes to the next corner.
    # Among true walls, these have how far each point of the pool is from its node's centre, and the rest.
    offsets: ShortVectors
    finder: Wayfinder
    scene: Scene  # Blank, like the next, unless it has gravity.
    flights: Reach
    inset: float  # Cells from a node's centre to its footprint's, on both axes.
    tile: float  # World units to a tile.
    size: int
    tile_by_tile: bool  # As in `Gait`, like the next two.
    must_finish_step: bool
    is_solid: bool
    moves_bodies: bool  # If not, the game's physics does.
    has_filters: bool  # Some agent has had a team or masks. Until then nobody pays for testing them.
    has_links: bool  # Likewise, the map has had one.


@subkernel
def to_ground(profile: ProfileData, world: Vector) -> Vector:
    return complex(*plane.ground_at(profile.ground.plane, world.real, world.imag))


@subkernel
def to_world(profile: ProfileData, point: Vector) -> Vector:
    return complex(*plane.world_of(profile.ground.plane, point.real, point.imag))


@subkernel
def inset_of(profile: ProfileData) -> Vector:
    return complex(*plane.ground_of(profile.ground.plane, profile.inset, profile.inset))


@subkernel
def is_fitted(profile: ProfileData) -> bool:
    """Whether its table is for one body among true walls."""
    return profile.ground.hull.radius > 0


@subkernel
def has_gravity(profile: ProfileData) -> bool:
    return profile.scene.physics.gravity > 0


@subkernel
def stand_at(profile: ProfileData, node: int) -> Vector:
    if has_gravity(profile) and is_open(profile.scene, node):
        return middle_over(profile.scene, profile.scene.stands[node].feet)
    if is_fitted(profile):
        return stand_of(profile.ground, profile.finder.fitting.stands, node)
    return complex(*plane.centre_of(profile.ground.plane, node)) + inset_of(profile)


@subkernel
def point_among(profile: ProfileData, nodes: Table[PathNode], offsets: ShortVectors, index: int) -> Vector:
    node = nodes[index].node
    return middle_of(profile.ground, node) + offsets[index] if is_fitted(profile) else stand_at(profile, node)


@subkernel
def point_in_pool(profile: ProfileData, index: int) -> Vector:
    return point_among(profile, profile.nodes, profile.offsets, index)


@subkernel
def node_under(profile: ProfileData, point: Vector) -> int:
    """The node whose footprint is centred nearest to a ground point."""
    return cell_under(profile.ground, point - inset_of(profile))


@subkernel
def node_of(profile: ProfileData, world: Vector) -> int:
    """Likewise for a world point, exactly as `Grid.cell_at` would round it."""
    return plane.node_at_world(profile.ground.plane, world.real, world.imag, profile.inset)


@subkernel
def dearest_from(cost: float) -> float:
    """The dearest ground that an agent on ground of this cost will stray onto."""
    return float(min(max(cost, 1.0) * tuning.DEAR_GROUND, ANY_COST))


@subkernel
def zones_at(profile: ProfileData, point: Vector) -> int:
    """The number of the set of zones that cover a point, or 0 for none."""
    return int(profile.zones[cell_under(profile.ground, point)]) if len(profile.zones) else 0


@kernel
def _stand_at(profile: ProfileData, node: int) -> tuple[float, float]:
    return pair(stand_at(profile, node))


def stand_for(profile: ProfileData, node: int) -> Vector:
    """`stand_at`, for Python."""
    return complex(*_stand_at(profile, node))
