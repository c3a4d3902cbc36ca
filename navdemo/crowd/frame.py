"""One frame: the stages, in order. Planning is three phases, one for each of the first three processors."""

import numpy as np

from navdemo._kernel import Bools, Bytes, Floats, Ints, Records, Table, kernel
from navdemo.crowd import orders
from navdemo.crowd.agents.edits import with_new_edits
from navdemo.crowd.agents.intake import Intake, take_in
from navdemo.crowd.agents.placing import place
from navdemo.crowd.agents.population import ProfileGroup
from navdemo.crowd.following.intents import take_up
from navdemo.crowd.following.records import Follower, Visit
from navdemo.crowd.following.smooth import lay, smooth
from navdemo.crowd.following.tuning import SMOOTH_SHARE
from navdemo.crowd.following.waypoints import take_detours
from navdemo.crowd.movers.turning import Looker, turn_to_looks
from navdemo.crowd.movers.workers import Workers
from navdemo.crowd.orders.records import Target
from navdemo.crowd.orders.rests import note_time_left
from navdemo.crowd.orders.target import Moment, Ordered
from navdemo.crowd.planning.tuning import EARLY_SHARE
from navdemo.crowd.planning.validate import validate_against_edits, validate_moves
from navdemo.crowd.reporting.report import Reported, report, report_early_steps
from navdemo.crowd.state import CrowdState
from navdemo.grid.links import ANY_NUMBER
from navdemo.grid.moves import has_jumps

LOCATED = 1
PATHS_FOUND = 2
PLANNED = 3
_INSTANT = 1e-12  # Seconds. Dividing by less would overflow.
_NO_EVENTS = np.empty(0, np.int32), np.empty(0, np.uint8)


@kernel
def _mark_due(visits: Table[Visit], targets: Table[Target], clock: float, is_listed: Bools) -> bool:
    """Returns whether any is."""
    is_any = False
    for slot in range(len(is_listed)):
        is_listed[slot] = visits[slot].is_due or (visits[slot].is_timed and targets[slot].leaves_at <= clock)
        is_any |= is_listed[slot]
    return is_any


def _list_visits(state: CrowdState) -> None:
    """Planning visits only those with news, from the game or from the last frame."""
    is_listed = state.is_listed
    is_any_due = _mark_due(state.agents.visit, state.agents.target, state.clock + 1e-9, is_listed)
    has_news = is_any_due or state.written or state.marches.under_way
    if not (has_news or state.listed):
        return
    if state.written:
        is_listed[np.fromiter(state.written, np.intp, len(state.written))] = True
        state.written = set()
    for march in state.marches.under_way.values():
        is_listed[march.slots] = True
    state.listed = []
    for group in state.groups.values():
        group.listed = group.slots.compress(is_listed.take(group.slots))
        if len(group.listed):
            state.listed.append(group)


def _notice_edits(state: CrowdState) -> None:
    if state.opacity_seen != (version := state.layers.opacity().version):
        state.opacity_seen = version
        state.planner.look_again()
    for group in state.groups.values():
        table = group.table
        if group.increases.version != table.version:
            group.increases = with_new_edits(group.increases, table)
            state.renew_views()
        if group.moves is not table.moves:  # It has other links, as it may get just by being built.
            group.moves = table.moves
            group.has_capacities = bool((table.moves.link_traits["capacity"] != ANY_NUMBER).any())
            state.has_links = state.has_links or has_jumps(table.moves)
            state.renew_views()


def _update_orders(state: CrowdState, group: ProfileGroup, slots: Ints, clock: float, dt: float) -> bool:
    moment = Moment(clock, dt, state.planner.seed % 2**31)
    return orders.update(state.rows(Ordered, group), slots, state.planner.points, moment)


def _locate(state: CrowdState, dt: float) -> None:
    if state.must_regroup:
        state.regroup()
    state.passages.release_past_zones()
    _notice_edits(state)
    _list_visits(state)
    for group in state.listed:
        agents = state.rows(Intake, group)
        any_filtered, any_vehicle, group.has_looks = take_in(agents, group.listed)
        if any_filtered and not state.has_filters:
            state.has_filters = True
            state.renew_views()
        state.has_vehicles |= any_vehicle
        place(agents, group.listed, dt)
        state.passages.hold_zones_passed(group.listed)
        if state.platform_mover:
            state.platform_mover.locate(group, group.listed)
        validate_moves(state, group)
    if len(state.active) < len(state.groups):
        state.drop_empty_groups({formation.profile for formation in state.marches.under_way})
    validate_against_edits(state)
    for group in state.listed:  # An order may look at an agent of another group.
        group.has_guided = _update_orders(state, group, group.listed, state.clock, dt)
    if state.marches.under_way:
        state.marches.lead(dt)


def _find_paths(state: CrowdState, dt: float) -> None:
    state.planner.ask(dt)
    if state.has_links:
        state.link_queues.share_out(dt)
    state.navigation.update()
    state.planner.take_answers()


def _make_intents(state: CrowdState, dt: float) -> None:
    for group in state.listed:
        if state.marches.under_way or group.has_guided:
            state.planner.give_lines(group)
        agents = state.rows(Follower, group)
        lay(agents, group.listed)
        take_up(agents, group.listed, state.clock, state.frame)
        if not group.has_gravity:
            state.mover.take_up(group, group.listed)
            group.is_smoothed = False
    work = 0
    for group in state.top_groups:
        if not group.is_smoothed:
            allowance = state.queue.frame_budget // SMOOTH_SHARE - work
            spent, group.is_smoothed = smooth(state.rows(Follower, group), group.slots, dt, allowance)
            state.queue.spend(spent)
            work += spent
    for group, slots in state.detours.find() if state.mover.takes_detours else ():
        take_detours(state.rows(Follower, group), slots)
        state.mover.take_up(group, slots)


_PHASES = _locate, _find_paths, _make_intents


def plan_until(state: CrowdState, phase: int, dt: float) -> None:
    """Run the phases of this frame that have not run, so that no stage ever misses another's news."""
    while state.phase < phase:
        _PHASES[state.phase](state, dt)
        state.phase += 1


def _report(state: CrowdState, dt: float) -> tuple[Ints, Bytes]:
    slots, endings = _NO_EVENTS
    facings = state.facings
    scratch = state.lists
    for group in state.active:
        agents = state.rows(Reported, group)
        if count := report(agents, group.slots, facings, state.frame, state.clock, scratch[0]):
            ended = scratch[0][:count]
            slots = np.concatenate([slots, ended])
            endings = np.concatenate([endings, agents.result["event"][ended]])
            going_on = ended[agents.target["goes_on"][ended]]
            if len(going_on):  # They show their next target at once.
                note_time_left(agents.target, going_on, state.mover.time_left_of(going_on).clip(0, dt))
                _update_orders(state, group, going_on, state.clock + dt, dt)
                report(agents, going_on, facings, state.frame, state.clock, scratch[1])
                state.written.update(going_on.tolist())
    return slots, endings


def move(state: CrowdState, workers: Workers, dt: float) -> tuple[Ints, Bytes, Records]:
    """End the frame. Returns the slots whose target has ended, the `Ending` of each, and the passages."""
    if state.phase < PLANNED:
        plan_until(state, PLANNED, dt)
    if dt > _INSTANT and state.active:
        state.mover.move(workers, dt)
        if state.platform_mover and state.side_groups:
            state.platform_mover.move(workers, dt)
    for group in state.listed:
        if group.has_looks:
            turn_to_looks(state.rows(Looker, group), group.listed, dt)
    passages = state.passages.changes()
    slots, endings = _report(state, dt)
    state.clock += dt if dt > _INSTANT else 0.0
    state.frame = state.frame % 2**30 + 1
    state.phase = 0
    return slots, endings, passages


def go_on(state: CrowdState, slots: Ints, times: Floats, dt: float) -> Records:
    """After a frame, plan the next one early, and let these agents walk for the time that they had left.

    Only their new places are shown. Anything that ends is reported by the next frame. Returns the passages.
    """
    written = set(state.written)
    _locate(state, 0.0)
    state.planner.ask()
    state.queue.serve_early(state.queue.frame_budget // EARLY_SHARE)
    state.planner.take_answers()
    _make_intents(state, dt)
    state.written |= written  # Their results are still behind.
    may_walk = state.agents.intent["walking"][slots] & ~state.agents.traits["is_placed"][slots]
    for mover in filter(None, (state.mover, state.platform_mover)):
        mover.use_time_left(slots[may_walk], times[may_walk])
    for group in state.active:
        report_early_steps(state.rows(Reported, group), group.slots, state.facings, state.frame, state.clock)
    return state.passages.changes()
