"""The map as the agents of one profile feel it, and the ways between world, ground and nodes."""

from typing import Annotated, NamedTuple

import numpy as np

from navdemo._kernel import Bytes, Ints, Records, subkernel
from navdemo.crowd.edits import Raises
from navdemo.crowd.vectors import Vector
from navdemo.grid import plane
from navdemo.grid.moves import Moves
from navdemo.grid.sight import Ground
from navdemo.grid.speeds import Speeds

# `run` nodes ahead are ground of the same cost. An `added` node is not in the path that a game reads.
PATH_NODE = np.dtype([("node", "i4"), ("onward", "u1"), ("run", "u1"), ("added", "?")], align=True)


class ProfileData(NamedTuple):
    ground: Ground
    sight: Ground  # What `Grid.line_of_sight` sees, whatever this profile can cross.
    moves: Moves
    speeds: Speeds
    zones: Ints  # As `ZoneSets.by_node`.
    raises: Raises
    nodes: Annotated[Records, PATH_NODE]  # deliver: all agents' paths. Index 0 stands for none.
    leaps: Bytes  # smooth: at a corner's index, the nodes to the next corner.
    inset: float  # Cells from a node's centre to its footprint's, on both axes.
    tile: float  # World units to a tile.
    size: int
    group: int  # The index that its agents have.
    avoidance: bool
    tile_by_tile: bool  # Agents go from centre to centre.
    exclusive: bool  # They do, and no two are in one cell.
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
def world_offset(profile: ProfileData, offset: Vector) -> Vector:
    lattice = profile.ground.plane
    u, v = plane.lattice_of(lattice, offset.real, offset.imag)
    return complex(u * lattice.u_x + v * lattice.v_x, u * lattice.u_y + v * lattice.v_y)


@subkernel
def inset_of(profile: ProfileData) -> Vector:
    return complex(*plane.ground_of(profile.ground.plane, profile.inset, profile.inset))


@subkernel
def stand_at(profile: ProfileData, node: int) -> Vector:
    return complex(*plane.centre_of(profile.ground.plane, node)) + inset_of(profile)


@subkernel
def cell_under(ground: Ground, point: Vector) -> int:
    return plane.node_at(ground.plane, point.real, point.imag)


@subkernel
def node_under(profile: ProfileData, point: Vector) -> int:
    """The node whose footprint is centred nearest to a ground point."""
    return cell_under(profile.ground, point - inset_of(profile))


@subkernel
def node_of(profile: ProfileData, world: Vector) -> int:
    """Likewise for a world point, exactly as `Grid.cell_at` would round it."""
    return plane.node_at_world(profile.ground.plane, world.real, world.imag, profile.inset)
