"""A crowd in the exact part, apart from what the game's components hold."""

import numpy as np

from navdemo._archive import SIGNED, SIZE, Archive, Range, below
from navdemo.crowd.agents.population import ProfileGroup
from navdemo.crowd.state import CrowdState
from navdemo.grid import Profile
from navdemo.saves.agent_records import check_records, serialize_records

_MOST_SLOTS = 2**22  # A crowd that has grown to more has too many agents for an exact part.


def serialize_crowd(archive: Archive, state: CrowdState) -> None:
    """After its navigation system."""
    capacity = archive.integer(state.capacity, Range(state.capacity, _MOST_SLOTS))
    if archive.is_loading:
        state.grow(capacity)
    state.clock = archive.real(state.clock, SIZE)
    state.frame = archive.integer(state.frame, Range(1, 2**30))
    state.admitted = archive.integer(state.admitted)
    state.has_links = archive.flag(state.has_links)
    state.has_filters = archive.flag(state.has_filters)
    state.has_vehicles = archive.flag(state.has_vehicles)
    state.has_shapes = archive.flag(state.has_shapes)
    if archive.flag(state.platform_mover):
        state.begin_side_view()
    state.body_sizes.serialize(archive)
    version = state.layers.opacity().version
    state.opacity_seen = -1 if archive.flag(state.opacity_seen != version) else version
    for each in archive.each(state.groups):
        profile = archive.interned(each, Profile)
        _serialize_group(archive, state.group_at(state.group_with(profile)))
    for slots in state.written, state.unresolved:
        slots.update(archive.array(np.array(sorted(slots), np.int32), below(capacity)).tolist())

    planner = state.planner
    state.marches.serialize(archive)
    planner.pool.serialize_nodes(archive)
    serialize_records(archive, state)
    if archive.is_loading:
        state.find_vacant_slots()
    planner.pool.serialize_free_blocks(archive)
    planner.claims.serialize(archive, below(capacity))
    state.detours.serialize(archive)
    state.passages.serialize(archive)
    state.mover.serialize(archive)
    if archive.is_loading:
        state.renew_views()
        claimants = [*planner.claims.held, *planner.claims.waiting]
        archive.require(np.isin(claimants, state.slots).all(), "a claim for nobody")
        check_records(archive, state)


def _serialize_group(archive: Archive, group: ProfileGroup) -> None:
    increases = group.increases
    versions = Range(0, group.table.version)
    for marks in increases.by_node, increases.by_block:
        archive.sparse(marks, marks != 0, versions)
    group.increases = increases._replace(
        latest=archive.integer(increases.latest, versions),
        oldest=archive.integer(increases.oldest, Range(-1, 2**30)),
        version=archive.integer(increases.version, versions),
    )
    group.has_held = archive.flag(group.has_held)
    group.has_wanted = archive.flag(group.has_wanted)
    group.turn, group.detour_turn, group.spare = map(
        archive.integer, (group.turn, group.detour_turn, group.spare)
    )
    group.detour_credit = archive.integer(group.detour_credit, SIGNED)
