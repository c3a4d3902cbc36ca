"""One frame: the stages, in order. Planning is three phases, one for each of the first three processors."""

import math
from typing import TypeAlias

import numpy as np

from navdemo._kernel import Bytes, Ints, Records, kernel
from navdemo.crowd import (
    advance,
    collide,
    congestion,
    locate,
    orders,
    plan,
    planner,
    proximity,
    smooth,
    step,
    transit,
    tuning,
    validate,
)
from navdemo.crowd.arrays import Agents
from navdemo.crowd.deliver import deliver_straight
from navdemo.crowd.detour import find_detours
from navdemo.crowd.edits import with_new_edits
from navdemo.crowd.latch import latch
from navdemo.crowd.openings import Openings
from navdemo.crowd.orders.target import look_up_points
from navdemo.crowd.report import PASSAGE, report, report_passages
from navdemo.crowd.reserve import reserve
from navdemo.crowd.state import CrowdState, ProfileGroup
from navdemo.crowd.tiles import pibt, prefer, seat, stride
from navdemo.crowd.tiles.board import Board
from navdemo.crowd.workers import Workers
from navdemo.grid.links import ANY_NUMBER
from navdemo.search.intrinsics import records_at

_INSTANT = 1e-12  # Seconds. Dividing by less would overflow.
_NO_EVENTS = np.empty(0, np.int32), np.empty(0, np.uint8)
_NO_PASSAGES = np.empty(0, PASSAGE)
_Active: TypeAlias = list[tuple[ProfileGroup, Agents]]
LOCATED, PATHS_FOUND, PLANNED = 1, 2, 3


def _locate(state: CrowdState, dt: float) -> None:
    state.regroup()
    state.release_past_zones()
    state.is_listed[:] = state.agents.planning["needed"]
    if state.written:
        state.is_listed[list(state.written)], state.written = True, set()
    for march in state.marches.under_way.values():
        state.is_listed[march.slots] = True
    for group in state.groups.values():
        if group.raises.version != group.table.version:
            group.raises = with_new_edits(group.raises, group.table)
        state.has_links |= len(group.table.moves.link_source) > 0
        group.listed = group.slots[state.is_listed[group.slots]]
    for group, agents in state.planning():
        any_filtered, any_vehicle = latch(agents, group.listed)
        state.has_filters |= any_filtered
        state.has_vehicles |= any_vehicle
        if state.has_links:
            transit.drop_placed(agents, group.listed)
        locate.place(agents, group.listed)
        if state.zones.version and not state.move:
            _hold_zones_passed(state, group.listed)
        any_held, any_resized = validate.validate(agents, group.listed, group.table.is_built)
        group.has_held |= any_held
        group.raises = group.raises._replace(oldest=validate.RESIZED) if any_resized else group.raises
    state.drop_empty_groups()
    behind = [group for group in state.groups.values() if group.is_behind()]
    for group in behind:
        _check_edits(state, group, state.queue.frame_budget // (tuning.VALIDATE_SHARE * len(behind)))
    for group, agents in state.planning():  # An order may look at an agent of another group.
        _update_orders(state, agents, group.listed)
    if state.marches.under_way:
        _lead_marches(state, dt)


def _hold_zones_passed(state: CrowdState, slots: Ints) -> None:
    """The game may switch a zone before the end of the frame reports these."""
    body = state.agents.body
    was_carried = body["changed_cell"][slots] & ~body["teleported"][slots]
    passed = body["zones_passed"][slots[was_carried]]
    state.zones.hold(passed)
    state.past_zones.append(passed)


def _lead_marches(state: CrowdState, dt: float) -> None:
    groups = {group.index: state.agents_of(group) for group in state.groups.values()}
    allowance = state.queue.frame_budget // tuning.FRAMING_SHARE  # The oldest groups plan first.
    for formation, march in list(state.marches.under_way.items()):
        if not march.has_members(groups[1]):
            state.marches.under_way.pop(formation).cancel()
            continue
        lead = state.groups[formation.profile]
        work = (
            march.plan(state.navigation, groups[lead.index]) if lead.table.is_built and allowance >= 0 else 0
        )
        allowance -= work
        indices = np.flatnonzero(np.bincount(state.agents.given["group"][march.slots])).tolist()
        state.queue.spend(work + march.lead([(index, groups[index]) for index in indices], state.clock, dt))


def _check_edits(state: CrowdState, group: ProfileGroup, allowance: int) -> None:
    table, agents, found = group.table, state.agents_of(group), state.lists[0]
    changes = table.changes_since(group.raises.oldest)
    openings = Openings(changes, table.least_cost, table.base_cost, table.discount)
    tally = validate.check_in_turn(agents, group.slots, openings, group.turn, allowance, found)
    work, count, group.turn, oldest, group.has_held = tally
    group.raises, found = group.raises._replace(oldest=oldest), found[:count]
    group.listed, state.is_listed[found] = np.append(group.listed, found[~state.is_listed[found]]), True
    state.queue.spend(work)


def _update_orders(state: CrowdState, agents: Agents, slots: Ints) -> None:
    kinds = agents.given["kind"][slots]
    for kind in np.flatnonzero(np.bincount(kinds)).tolist():
        orders.KINDS[kind].update(agents, slots[kinds == kind])
    if state.points:
        look_up_points(agents, slots, state.points)


def _find_paths(state: CrowdState, dt: float) -> None:
    for group, agents in state.planning():
        count, any_wanted = plan.review(agents, group.listed, state.clock, state.lists[0])
        state.queue.withdraw(state.lists[0, :count])
        group.has_wanted |= any_wanted
    if due := state.claims.take_due():
        planner.ask_again(state, due, state.clock)
    asking = [group for group in state.groups.values() if group.has_wanted]
    for group in asking:
        allowance = state.queue.frame_budget // (tuning.FRAMING_SHARE * len(asking))
        state.queue.spend(planner.submit(state, group, state.agents_of(group), allowance))
    state.navigation.update()
    if len((answers := state.queue.collect()).keys):
        state.reserve_nodes(len(answers.nodes))
        for group, agents in state.active():
            state.queue.spend(planner.take_answers(state, group, agents, answers))


def _lay_corners(state: CrowdState, dt: float) -> None:
    work, allowance = 0, state.queue.frame_budget // tuning.SMOOTH_SHARE
    if state.marches.under_way:
        state.reserve_nodes(0)
    for group, agents in state.planning():
        if state.marches.under_way:
            deliver_straight(agents, group.listed, state.free_blocks)
        smooth.lay(agents, group.listed)
        advance.take_up(agents, group.listed, state.clock, state.frame)
    for group, agents in (active := state.active()):
        work += smooth.smooth(agents, group.slots, dt, allowance - work)
    state.queue.spend(work)
    if state.avoidance and active:
        _find_detours(state, active)


def _find_detours(state: CrowdState, active: _Active) -> None:
    ticks, is_due = congestion.ticks_at(state.clock), state.clock >= state.marked_at + tuning.MARK_EVERY
    if not is_due and ticks >= state.congested_until:
        return
    jams = state.congestion._replace(now=ticks, has_filters=state.has_filters)
    if is_due:
        latest = congestion.mark(jams, active[0][1], state.slots)
        state.marked_at, state.congested_until = state.clock, max(state.congested_until, latest)
    for group, agents in active if jams.now < state.congested_until else ():
        # A search cannot pause, so what it overspends is taken from the frames to come.
        share = state.queue.frame_budget // (tuning.DETOUR_SHARE * len(active))
        now = state.clock, group.detour_turn, min(group.detour_credit, 0) + share
        work, count, group.detour_turn = find_detours(
            jams, state.detour_search, agents, group.slots, now, state.lists[0]
        )
        advance.take_detours(agents, state.lists[0, :count])
        group.detour_credit = now[2] - work
        state.queue.spend(work)


def plan_until(state: CrowdState, phase: int, dt: float) -> None:
    """Run the phases of this frame that have not run, so that no stage ever misses another's news."""
    while state.phase < phase:
        (_locate, _find_paths, _lay_corners)[state.phase](state, dt)
        state.phase += 1


def _walk(state: CrowdState, active: _Active, workers: Workers, dt: float) -> None:
    # With none of these, one step is exact, or is only a forecast.
    is_stepped = state.avoidance or state.has_vehicles or any(group.has_speeds for group, _ in active)
    steps = min(math.ceil(dt / tuning.LONGEST_STEP), tuning.MOST_STEPS if is_stepped and state.move else 1)
    if state.has_links and any(
        (each.profile.moves.link_traits["capacity"] != ANY_NUMBER).any() for _, each in active
    ):
        reserve(active[0][1], state.slots, state.navigation.grid, state.frame, state.lists[0])
    for _ in range(steps):
        _step(state, active, workers, dt / steps)


def _step(state: CrowdState, active: _Active, workers: Workers, dt: float) -> None:
    state.drift = math.inf
    if state.avoidance:
        state.proximity, awake = proximity.filled(state.proximity, active[0][1], state.slots)
        state.drift = math.inf if state.proximity.has_wide else 0.0
        state.unbinned &= state.written
        if not awake:
            return
        for group, agents in active:
            workers.run(step.predict, agents, group.slots, state.proximity, dt)
        collide.resolve_collisions([agents for _, agents in active], state.slots, *state.lists)
    for group, agents in active:
        state.drift = max(state.drift, *workers.run(step.conclude, agents, group.slots, state.frame, dt))


@kernel
def conclude_on_tiles(agents: Agents, slots: Ints, frame: int, dt: float) -> None:
    for slot in slots:
        agent = records_at(agents, slot)
        if agent.move.awake or agent.tile.walked or agent.tile.has_jumped:
            locate.commit_on_tiles(agent, dt)
            advance.advance_on_tiles(agent, frame, dt)


def _walk_on_tiles(state: CrowdState, active: _Active, dt: float) -> None:
    board, nodes_left = Board(state.squares, *state.detour_search, *state.lists), tuning.TILE_SEARCH_NODES
    for group, agents in active:
        seat.seat_fixed(board, agents, group.slots)
    for group, agents in active:
        seat.seat_others(board, agents, group.slots, dt)
    for _ in range(tuning.MOST_ROUNDS):
        count, state.turn = 0, state.turn + 1
        for group, agents in active:
            count, nodes_left = prefer.prefer(board, agents, group.slots, state.clock, count, nodes_left)
        pibt.grant_steps(board, agents, count, state.turn, state.clock)
        crossed = [
            stride.cross_links(board, agents, group.slots) for group, agents in active if state.has_links
        ]
        if not (stride.stride(board, agents, state.slots) or any(crossed)):
            break
    for group, agents in active:
        conclude_on_tiles(agents, group.slots, state.frame, dt)
    state.drift = math.inf


def _report_passages(state: CrowdState, active: _Active) -> Records:
    if not (state.has_links or state.zones.version):
        return _NO_PASSAGES
    frame = state.frame * (state.zones_version == state.zones.version)
    state.zones_version = state.zones.version
    changes, count = np.empty(len(state.slots), PASSAGE), 0
    for group, agents in active:
        count += report_passages(agents, group.slots, frame, changes[count:])
    changes = changes[:count]
    if count:
        state.zones.hold(state.agents.reported["zones"][changes["slot"]])
        state.past_zones.append(changes["zones"].copy())
    return changes


def move(state: CrowdState, workers: Workers, dt: float) -> tuple[Ints, Bytes, Records]:
    """End the frame. Returns the slots whose target has ended, the `Ending` of each, and the passages."""
    plan_until(state, PLANNED, dt)
    active, (slots, endings), dt = state.active(), _NO_EVENTS, dt if dt > _INSTANT else 0.0
    if active and dt and state.exclusive:
        _walk_on_tiles(state, active, dt)
    elif active and dt:
        _walk(state, active, workers, dt)
    passages = _report_passages(state, active)
    now = state.facings, state.frame, state.clock
    for group, agents in active:
        if len(ended := state.lists[0, : report(agents, group.slots, *now, state.lists[0])]):
            slots, endings = np.append(slots, ended), np.append(endings, agents.result["event"][ended])
            ended = ended[agents.target["goes_on"][ended]]  # These show their next target at once.
            _update_orders(state, agents, ended)
            report(agents, ended, *now, state.lists[1])
    state.clock, state.frame, state.phase = state.clock + dt, state.frame % 2**30 + 1, 0
    return slots, endings, passages
