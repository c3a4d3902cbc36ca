"""Putting the requests that `plan` wants to the path queue, in batches and within the budget."""

import numpy as np

from navdemo._kernel import Floats, Ints, Longs
from navdemo.crowd import framing, plan, tuning
from navdemo.crowd.arrays import Agents, Query
from navdemo.crowd.deliver import deliver
from navdemo.crowd.plan import Form
from navdemo.crowd.point_choice import PointChooser
from navdemo.crowd.state import CrowdState, ProfileGroup
from navdemo.navigation.path_queue import Answers, Lane
from navdemo.search import prices


def submit(state: CrowdState, group: ProfileGroup, agents: Agents, allowance: int) -> int:
    """Returns the work, which stops at about `allowance`."""
    request, queue, slots = agents.request, state.queue, _most_pressing(state, group, agents)
    slots = slots[: max(allowance // prices.CROWD_REQUEST_NS, tuning.LEAST_BATCH)]
    if not len(slots):
        return 0
    plan.fill_in(agents, slots, forms := np.empty(len(slots), np.uint8))
    is_asked, batches = forms != Form.FRAMED, request["lane"][slots] * len(Form) + forms
    for batch in sorted(set(batches[is_asked].tolist())):
        members, lane, form = slots[batches == batch], Lane(batch // len(Form)), batch % len(Form)
        if form == Form.NEARBY:
            queue.submit_nearby(framing.nearby_requests(agents, members, state.seed), group.profile, lane)
        else:
            starts, goals, priorities = (request[name][members] for name in ("start", "node", "priority"))
            queue.submit(members, starts, goals, priorities, group.profile, form == Form.CLOSEST, lane)
    framer = framing.Framer(state, agents)
    for index in np.flatnonzero(~is_asked).tolist():
        query, asked, is_asked[index] = framer.query_of(slot := slots.item(index)), request[slot], True
        queue.submit_query(slot, asked["start"], query, asked["priority"], group.profile, Lane(asked["lane"]))
        if framer.work + framer.searching >= allowance:  # Or a backlog would grow, and go stale.
            break
    plan.mark_pending(agents, slots := slots[is_asked], state.clock)
    group.spare += int(np.count_nonzero(request["lane"][slots] == Lane.SPARE))
    return framer.work + prices.CROWD_REQUEST_NS * len(slots)


def _most_pressing(state: CrowdState, group: ProfileGroup, agents: Agents) -> Ints:
    """Those who ask in this frame: by priority, and then the earliest deadline first."""
    count, wanted, under_way = plan.list_wanted(agents, group.slots, state.clock, state.lists[0])
    # Spare searches stay only two frames' worth ahead of their answers, so that their starts are fresh.
    room = max(tuning.LEAST_SPARE, 2 * (group.spare - under_way)) - under_way
    group.has_wanted, group.spare, slots = wanted > 0, under_way, state.lists[0, :count].copy()
    if count > 1 or room < 1:
        request = agents.request
        is_spare = request["lane"][slots] == Lane.SPARE
        spare, slots = slots[is_spare], slots[~is_spare]
        if len(spare) > room:
            spare = spare[_least(request["deadline"][spare], room)]
        slots = np.concatenate([slots, spare])
        slots = slots[np.lexsort((request["deadline"][slots], -agents.given["priority"][slots]))]
    return slots


def _least(values: Floats, count: int) -> Longs:
    """The indices of the least few, with ties settled alike on every platform."""
    if count < 1:
        return np.empty(0, np.int64)
    near = np.flatnonzero(values <= np.partition(values, count - 1)[count - 1])
    return near[np.argsort(values[near], kind="stable")[:count]]


def take_answers(state: CrowdState, group: ProfileGroup, agents: Agents, answers: Answers) -> int:
    """Deliver this group's answers, and have the rest of planning visit their agents. Returns the work."""
    slots, is_own = answers.keys, agents.given["group"][answers.keys] == group.index
    chooser = PointChooser(state, agents)
    if state.points:
        chooser.choose(answers, np.flatnonzero(is_own & (agents.request["query"][slots] == Query.ANY_OF)))
    deliver(agents, state.free_blocks, group.index, group.table.version, answers)
    group.has_wanted |= plan.mark_answered(agents, group.index, answers)
    if chooser.beaten:
        ask_again(state, list(chooser.beaten), np.array(list(chooser.beaten.values())))
    group.listed = np.concatenate([group.listed, slots[is_own & ~state.is_listed[slots]]])
    return chooser.work


def ask_again(state: CrowdState, slots: list[int], due: Floats | float) -> None:
    plan.ask_again(state.agents, np.array(slots, np.int32), due)
    for group in state.groups.values():
        group.has_wanted = True
