"""A crowd in the exact part, apart from what the game's components hold."""

import math

import numpy as np

from navdemo._archive import ANY, INT32, SIGNED, SIZE, Archive, Range, below
from navdemo._kernel import Ints
from navdemo.crowd.corridor import CUTS_CORNER
from navdemo.crowd.deliver import FREE_LISTS, SMALLEST_BLOCK
from navdemo.crowd.state import CrowdState, ProfileGroup
from navdemo.grid import Profile
from navdemo.grid.grid import zone_sets_of
from navdemo.saves.agent_records import check_records, serialize_records

_MOST_POOLED = 2**27  # Nodes.
_MOST_SLOTS = 2**22  # A crowd that has grown to more has too many agents for an exact part.


def serialize_crowd(archive: Archive, state: CrowdState) -> None:
    """After its navigation system."""
    capacity = archive.integer(len(state.agents.inbox), Range(len(state.agents.inbox), _MOST_SLOTS))
    if archive.is_loading:
        state.grow(capacity)
    state.clock, state.frame = archive.real(state.clock, SIZE), archive.integer(state.frame, Range(1, 2**30))
    state.admitted, state.turn = archive.integer(state.admitted), archive.integer(state.turn)
    state.has_links, state.has_filters = archive.flag(state.has_links), archive.flag(state.has_filters)
    state.has_vehicles = archive.flag(state.has_vehicles)
    version = zone_sets_of(state.navigation.grid).version  # Only whether it has seen the latest matters.
    state.zones_version = version if archive.flag(state.zones_version == version) else -1
    for profile in archive.each(state.groups):
        group = state.group_at(state.group_for(archive.interned(profile, Profile), 0.0))
        _serialize_group(archive, group)
    _serialize_pool(archive, state)
    serialize_records(archive, state)
    _serialize_free_blocks(archive, state)
    _serialize_congestion(archive, state)
    if state.exclusive:
        archive.fill(state.squares, {"holder leaver": below(capacity)})
    for slots in state.written, state.unresolved:
        slots.update(archive.array(np.array(sorted(slots), np.int32), below(capacity)).tolist())
    state.claims.serialize(archive, below(capacity))
    state.marches.serialize(archive, state.navigation, below(capacity))
    if archive.is_loading:
        state.find_vacant_slots()
        leads = {formation.profile for formation in state.marches.under_way}
        archive.require(leads <= state.groups.keys(), "a march with no profile")
        claimants = [*state.claims.held, *state.claims.waiting]
        archive.require(np.isin(claimants, state.slots).all(), "a claim for nobody")
        check_records(archive, state)


def _serialize_group(archive: Archive, group: ProfileGroup) -> None:
    raises, versions = group.raises, Range(0, group.table.version)
    for marks in raises.by_node, raises.by_block:
        archive.sparse(marks, marks != 0, versions)
    group.raises = raises._replace(
        latest=archive.integer(raises.latest, versions),
        oldest=archive.integer(raises.oldest, Range(-1, 2**30)),
        version=archive.integer(raises.version, versions),
    )
    group.has_held, group.has_wanted = archive.flag(group.has_held), archive.flag(group.has_wanted)
    group.turn, group.detour_turn, group.spare = map(
        archive.integer, (group.turn, group.detour_turn, group.spare)
    )
    group.detour_credit = archive.integer(group.detour_credit, SIGNED)


def _serialize_pool(archive: Archive, state: CrowdState) -> None:
    """All of it, since an agent on tiles may look at the path that its neighbour had a moment ago."""
    used = archive.integer(state.free_blocks.item(0), Range(1, _MOST_POOLED))
    if archive.is_loading and used > 1:
        state.reserve_nodes(used // 4 + 1)
        state.free_blocks[0] = used
    nodes = state.nodes[:used]
    archive.fill(steps := np.diff(nodes["node"], prepend=np.int32(0)), INT32)  # These compress far better.
    archive.fill(nodes, {"node": None, "onward": below(CUTS_CORNER), "run": ANY})
    archive.fill(state.leaps[:used], ANY)
    if archive.is_loading:
        nodes["node"] = steps.cumsum(out=steps)
        archive.require(steps.min() >= 0 and steps.max() < state.geometry.node_count, "a path off the map")


def _serialize_free_blocks(archive: Archive, state: CrowdState) -> None:
    free, path = state.free_blocks, state.agents.path
    used, is_owned = free.item(0), path["power"] > 0
    firsts, sizes = [path["first"][is_owned]], [1 << path["power"][is_owned].astype(np.int64)]
    for power in range(SMALLEST_BLOCK, FREE_LISTS):
        blocks = archive.array(_free_list(free, power), Range(1, used - 1))
        free[np.append(power, FREE_LISTS + (blocks >> SMALLEST_BLOCK))] = np.append(blocks, 0)
        firsts.append(blocks)
        sizes.append(np.full(len(blocks), 1 << power))
    if archive.is_loading:
        starts, lengths = np.concatenate(firsts), np.concatenate(sizes)
        is_tiled = np.array_equal(np.sort(np.append(starts, used)), np.sort(np.append(starts + lengths, 1)))
        archive.require(is_tiled and (lengths >= 1 << SMALLEST_BLOCK).all(), "paths that overlap")


def _free_list(free: Ints, power: int) -> Ints:
    blocks = [free.item(power)]
    while blocks[-1]:
        blocks.append(free.item(FREE_LISTS + (blocks[-1] >> SMALLEST_BLOCK)))
    return np.array(blocks[:-1], np.int32)


def _serialize_congestion(archive: Archive, state: CrowdState) -> None:
    marks, standers, ticks = state.congestion.marks, state.congestion.standers, below(2**31)
    state.marked_at = archive.real(state.marked_at, Range(-math.inf, SIZE.most))
    state.congested_until = archive.integer(state.congested_until)
    if state.congested_until:
        archive.sparse(marks, marks.view(np.int64) != 0, {"jam body": ticks})
    if state.congested_until and state.has_filters:
        archive.sparse(standers, standers["until"] != 0, {"team layers avoids": ANY, "until": ticks})
