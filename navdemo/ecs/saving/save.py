"""`Crowd.save`. It only reads."""

import itertools
import operator
import warnings
from typing import Any

import esper
import numpy as np

from navdemo._archive import SaveError, Writer
from navdemo._kernel.vectors import NOWHERE
from navdemo.crowd.agents.population import raw
from navdemo.crowd.following.permits import turns_in_queues
from navdemo.crowd.orders.target import Formation
from navdemo.crowd.state import CrowdState
from navdemo.ecs.agent import Agent, handle_of
from navdemo.ecs.components import by_entity, queries_for
from navdemo.ecs.front import Front, copy_of
from navdemo.ecs.handle import IN_HANDLER, Handle, front_for
from navdemo.ecs.positions import points_in
from navdemo.ecs.processors import Binding
from navdemo.ecs.saving import agent_tables
from navdemo.ecs.saving.agent_tables import Interned, SavedAgents
from navdemo.ecs.saving.exact import NOT_JOINED, SlotTable, serialize_exact_part
from navdemo.grid import Profile
from navdemo.grid.grid import layers_of
from navdemo.navigation.system import options_of
from navdemo.saves import container, schema
from navdemo.saves.maps import blueprint_in, map_of

_QUICK_LEVEL = -8  # Of compression. It takes 40% less time than level 1, for a quarter more bytes.


def save(binding: Binding) -> bytes:
    if binding.world != esper.current_world:
        raise SaveError("save needs a crowd that is installed in the current esper world")
    if IN_HANDLER.get():
        raise SaveError("a crowd cannot be saved in one of its event handlers: save after esper.process")
    if binding.state.phase:
        raise SaveError("a crowd cannot be saved between its processors: save after esper.process")
    agents = binding.registry.present()
    slot_table = _slot_table_of(binding, agents)
    interned = Interned({Profile: {}, Formation: {}})
    exact = _exact_part(binding.state, slot_table, interned)
    document = schema.encode(_durable_part(binding, agents, slot_table, interned))
    read_back = schema.decode(document)  # A game that cannot be restored must hear so now.
    SavedAgents(read_back, blueprint_in(read_back.map))
    return container.pack(container.compressed(document), *exact)


def _exact_part(state: CrowdState, slot_table: SlotTable, interned: Interned) -> list[container.Part]:
    """Its pieces. No one call makes it too large, and a game is better saved without it than not at all."""
    arrays = container.Compressor(_QUICK_LEVEL)
    writer = Writer(interned, arrays.write)
    try:
        serialize_exact_part(writer, state, slot_table)
        writer.check_limits()
        pieces = [container.compressed(writer.numbers()), arrays.close()]
        container.checked_total(*pieces)
    except SaveError as error:
        message = f"the exact part is left out, so the restored game will plan its routes again: {error}"
        warnings.warn(message, RuntimeWarning, stacklevel=4)
        return []
    return pieces


def _slot_table_of(binding: Binding, agents: dict[int, Agent]) -> SlotTable:
    registry = binding.registry
    slot_table = SlotTable.blank(len(agents))
    has_joined = map(operator.is_, map(registry.agents.get, agents), agents.values())
    slots = np.fromiter(map(registry.slots.get, agents, itertools.repeat(0)), np.int32, len(agents))
    slot_table.slots = np.where(np.fromiter(has_joined, bool, len(agents)), slots, np.int32(NOT_JOINED))
    endings = {
        entity: how for entity, how, agent in zip(*binding.events, strict=True) if agents.get(entity) is agent
    }
    slot_table.endings[:] = list(map(endings.get, agents, itertools.repeat(0)))
    slot_table.bodies[:] = NOWHERE
    if registry.position_component is not None:
        bodies = list(map(by_entity(queries_for(registry.position_component)).get, agents))
        has_body = np.array([body is not None for body in bodies], bool)
        slot_table.bodies[has_body] = points_in([body for body in bodies if body is not None])
    slot_table.gone_slots = np.setdiff1d(np.fromiter(registry.handles, np.int32), slot_table.slots)
    slot_table.gone_entities = binding.state.agents.inbox["entity"][slot_table.gone_slots]
    return slot_table


def _durable_part(
    binding: Binding, agents: dict[int, Agent], slot_table: SlotTable, interned: Interned
) -> schema.Save:
    state = binding.state
    handles = list(map(handle_of, agents.values()))
    point_lists = dict[bytes, int]()
    front = _front_of(state, list(agents), handles, slot_table)
    table: dict[str, Any] = agent_tables.front_columns(front, state.geometry)
    table |= _passage_columns(state, slot_table)
    table["profile"] = agent_tables.indices_in(
        interned[Profile], map(operator.attrgetter("profile"), handles)
    )
    table["queued"] = [len(handle.queue or ()) for handle in handles]
    numbers = dict[int, int]()  # In the order of the agents, since the numbers themselves mean nothing.
    table["zones"] = [numbers.setdefault(number, len(numbers)) for number in table["zones"].tolist()]
    zone_sets = list(map(state.zones.members, numbers))
    orders = agent_tables.order_columns(handles, interned, point_lists)
    formations = [agent_tables.entry_for_formation(each, interned[Profile]) for each in interned[Formation]]
    grid = state.navigation.grid
    places = {*itertools.chain(*zone_sets), *table["link"].tolist()} - {0}
    removed = [
        state.passages.entered[each] for each in sorted(places) if not layers_of(grid).find_switch(each)
    ]
    named = {*orders["leader"], *table["look_entity"].tolist()}
    leaders = list(filter(esper.entity_exists, sorted(named - agents.keys())))
    return schema.Save(
        map_of(grid, removed),
        schema.Navigation(*options_of(state.navigation)),
        _entry_for_crowd(binding),
        list(map(agent_tables.entry_for_profile, interned[Profile])),
        formations,
        list(point_lists),
        zone_sets,
        np.array(leaders, "<i8").tobytes(),
        schema.pack_table(table, schema.AGENTS),
        schema.pack_table(orders, schema.ORDERS),
    )


def _entry_for_crowd(binding: Binding) -> schema.Crowd:
    state = binding.state
    component = binding.registry.position_component
    return schema.Crowd(
        avoidance=state.mover.name,
        move=state.moves_bodies,
        seed=state.planner.seed % 2**64,
        priority=binding.priority,
        congestion=state.detours.sees_jams,
        facings=len(state.facings.directions) // 2,
        position_component=component.__name__ if component else None,
    )


def _front_of(state: CrowdState, entities: list[int], handles: list[Handle], slot_table: SlotTable) -> Front:
    """All that the game sees of each, with the moves that it has made through their components."""
    inboxes, shown = front = copy_of(state, slot_table.slots)
    slots = slot_table.slots
    result = state.agents.result
    is_new = slots == NOT_JOINED
    has_reported = result["ordered"][slots] == shown["ordered"]
    inboxes["told"] = np.where(has_reported, result["told"][slots], inboxes["told"])
    newcomers = front_for([handles[row] for row in np.flatnonzero(is_new).tolist()])
    for records, new in zip(front, newcomers, strict=True):
        raw(records)[is_new] = raw(new)
    was_moved = (
        ~is_new
        & ~np.isnan(inboxes["known"])
        & ~np.isnan(slot_table.bodies)
        & (slot_table.bodies != inboxes["known"])
    )
    by_component = was_moved | np.isnan(shown["position"])
    inboxes["entity"] = entities
    shown["position"][by_component] = slot_table.bodies[by_component]
    for entity in inboxes["entity"][np.isnan(shown["position"])].tolist():
        raise SaveError(f"the Agent of entity {entity} needs a position, or a position_component beside it")
    return front


def _passage_columns(state: CrowdState, slot_table: SlotTable) -> schema.Table:
    """The zones and the link that each was last reported to be in."""
    agents = state.agents
    slots = slot_table.slots
    has_joined = slots != NOT_JOINED
    table = {name: agents.announced[name][slots] * has_joined for name in ("zones", "link")}
    is_on_link = table["link"] > 0
    table["link_time"] = np.where(is_on_link, agents.crossing["time_left"][slots], 0.0)
    for name, points in ("link_start", agents.crossing["start"]), ("link_end", agents.body["position"]):
        table[name] = np.zeros(len(slots), np.complex128)
        ground = points[slots[is_on_link]]
        world = state.geometry.world_at(ground.real, ground.imag)
        table[name].real[is_on_link], table[name].imag[is_on_link] = world
    table["awaited_link"], table["turn"] = turns_in_queues(state, slots)
    table["falling"], table["landing"] = np.zeros(len(slots)), np.full(len(slots), np.nan)
    if state.platform_mover:
        flights = state.platform_mover.flights_of(slots[has_joined])
        table["falling"][has_joined], table["landing"][has_joined] = flights
    return table
