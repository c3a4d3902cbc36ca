"""`restore`. It builds and checks the whole crowd aside, and only then touches the world and the grid."""

import reprlib
from collections.abc import Mapping
from typing import Any

import esper
import numpy as np

from navdemo import _checks
from navdemo._archive import Reader, SaveError
from navdemo._collector import CollectorPaused
from navdemo._kernel import Ints, warm_up
from navdemo._kernel.vectors import NOWHERE
from navdemo.crowd.following.permits import keep_turns
from navdemo.crowd.following.records import LinkState
from navdemo.crowd.movers.mover import Mover
from navdemo.crowd.movers.workers import Workers
from navdemo.crowd.orders.target import Formation
from navdemo.crowd.state import CrowdState
from navdemo.ecs.agent import Agent, agent_with, handle_of
from navdemo.ecs.components import by_entity, kinds_of, queries_for
from navdemo.ecs.crowd import Crowd, check_room_for_crowd
from navdemo.ecs.front import Front
from navdemo.ecs.handle import Handle, seat
from navdemo.ecs.positions import points_in
from navdemo.ecs.processors import Binding, add_processors
from navdemo.ecs.registry import make_ready_to_join
from navdemo.ecs.saving.agent_tables import SavedAgents
from navdemo.ecs.saving.exact import NOT_JOINED, SlotTable, serialize_exact_part
from navdemo.grid import Grid, Obstacle, Profile
from navdemo.grid.blueprint import Blueprint
from navdemo.grid.grid import layers_of
from navdemo.grid.plane import ground_at
from navdemo.grid.rebuild import new_grid, rebuild
from navdemo.grid.switch_data import LinkData
from navdemo.navigation.system import NavigationSystem, blank_system, move_system
from navdemo.saves import container, migrations, schema
from navdemo.saves.maps import blueprint_in, check_fit
from navdemo.saves.relocation import relocated
from navdemo.saves.updates import Update, updated


@CollectorPaused()
def restore(
    data: bytes,
    *,
    grid: Grid | None = None,
    entities: Mapping[int, int] | None = None,
    position_component: type | None = None,
    threads: int = 1,
) -> Crowd:
    """Install the crowd that `Crowd.save` wrote in the current esper world. Bad data raises `SaveError`.

    On a level's `grid` it restores what the game changed, and the rest is the level as it is now. Any other
    must be of the same shape, and gets the whole saved map. By default a new one is made.
    `entities` maps saved entities to the game's own, which each get their `Agent`. The rest are created.
    `threads` is as for `install`. It suits a machine and not a game, so it is not saved.
    """
    if not isinstance(data, bytes | bytearray | memoryview):
        raise TypeError(f"data must be bytes, not {type(data).__name__}")
    if grid is not None and not isinstance(grid, Grid):
        raise TypeError(f"grid must be a Grid or None, not {type(grid).__name__}")
    check_room_for_crowd(position_component)
    mapping = _checked_entities(entities)
    existing = _agents_in_world()
    workers = Workers(threads)
    warm_up()

    durable, exact, version = container.unpack(memoryview(bytes(data)))
    save = migrations.opened(container.content_of(durable), version)
    if save.crowd.position_component and position_component is None:
        name = reprlib.repr(save.crowd.position_component)
        raise SaveError(f"the saved crowd had the position_component {name}: pass that to restore too")
    blueprint = blueprint_in(save.map)
    saved = SavedAgents(save, blueprint)
    if grid is not None and (update := _update_for(grid, save.map, blueprint)):
        blueprint, exact = update.new, None
        saved = SavedAgents(relocated(save, update), blueprint)
    switches = rebuild(own_grid := new_grid(blueprint), blueprint)
    state = _new_state(save, saved.mover, own_grid, is_blank=exact is not None)
    slot_table = _read_exact_part(exact, state, saved, blueprint) if exact else None

    _write_bodies(saved, slot_table, mapping, position_component)  # The game's own code, so it may raise.
    if grid is not None:
        switches = rebuild(grid, blueprint)
        move_system(state.navigation, grid)
        has_seen_opacity = state.opacity_seen == state.layers.opacity().version
        state.layers = layers_of(grid)
        state.opacity_seen = state.layers.opacity().version if has_seen_opacity else -1
    state.passages.entered = {
        each: handle for each, handle in switches.items() if not isinstance(handle, Obstacle)
    }
    state.queue.claim()
    binding = Binding(state, position_component, save.crowd.priority, workers)
    _populate(binding, saved, blueprint, slot_table, mapping, existing)
    add_processors(binding)
    return Crowd(binding, mapping)


def _update_for(grid: Grid, entry: schema.Map, saved: Blueprint) -> Update | None:
    layers = layers_of(grid)
    if layers.as_loaded:
        return updated(entry, saved, layers.as_loaded)
    check_fit(saved, Blueprint.of(layers))
    return None


def _checked_entities(entities: Any) -> dict[int, int]:
    if entities is not None and not isinstance(entities, Mapping):
        raise TypeError(f"entities must map saved entities to this world's, not {reprlib.repr(entities)}")
    limits = {"least": -(2**63), "most": 2**63 - 1}
    mapping = {
        _checks.integer(saved, "each key of entities", **limits): _checks.integer(
            own, "each value of entities", **limits
        )
        for saved, own in (entities or {}).items()
    }
    for entity in mapping.values():
        if not esper.entity_exists(entity):
            raise ValueError(f"entities maps to {entity}, which is not a living entity of this world")
    if len(set(mapping.values())) < len(mapping):
        raise ValueError(f"entities must not map two to one, as {reprlib.repr(mapping)} does")
    return mapping


def _agents_in_world() -> dict[int, Agent]:
    agents = {entity: agent for kind in kinds_of(Agent) for entity, agent in esper.get_component(kind)}
    for entity, agent in agents.items():
        if handle_of(agent).state is not None:
            raise ValueError(f"the Agent of entity {entity} is in another crowd; uninstall that one first")
    return agents


def _new_state(save: schema.Save, mover: type[Mover], grid: Grid, *, is_blank: bool) -> CrowdState:
    crowd = save.crowd
    options = {name: getattr(save.navigation, name) for name in save.navigation.__struct_fields__}
    navigation = (
        blank_system(grid, tuple(options.values())) if is_blank else NavigationSystem(grid, **options)
    )
    return CrowdState(
        navigation,
        mover,
        moves_bodies=crowd.move,
        seed=crowd.seed,
        congestion=crowd.congestion,
        facings=crowd.facings,
    )


def _read_exact_part(
    part: container.Part, state: CrowdState, saved: SavedAgents, blueprint: Blueprint
) -> SlotTable:
    schema.require(len(set(saved.profiles)) == len(saved.profiles), "one profile twice")
    interned: Any = {Profile: saved.profiles, Formation: saved.formations}
    reader = Reader(interned, container.Decompressor(part).read)
    slot_table = SlotTable.blank(saved.count)
    serialize_exact_part(reader, state, slot_table)
    reader.close()
    agents = state.agents
    has_joined = slot_table.slots != NOT_JOINED
    counts = agents.inbox["point_count"][slot_table.slots] == saved.point_counts()
    reader.require(counts[has_joined].all(), "an order that differs from the durable one")
    reader.require(
        agents.crossing["duration"][slot_table.slots[saved.table["link"] > 0]].all(), "a link of no length"
    )
    is_on_link = agents.crossing["state"][slot_table.slots] == LinkState.ON_LINK
    is_as_saved = is_on_link == (saved.table["link"] > 0)
    reader.require(is_as_saved[has_joined].all(), "a crossing that differs from the durable one")
    crossings = agents.crossing[state.slots]
    wanted = crossings["link"][crossings["state"] == LinkState.QUEUED]
    for link_id in set(wanted.tolist()) & blueprint.switches.keys():
        link = blueprint.switches[link_id]
        reader.require(isinstance(link, LinkData) and link.capacity, "a queue for what has none")
    reader.require(wanted.max(initial=0) <= blueprint.last_id, "a queue for a link from the future")
    gone = slot_table.gone_entities.tolist()
    reader.require(
        len({*gone, *saved.table["entity"][has_joined].tolist()}) == len(state.slots), "one entity twice"
    )
    return slot_table


def _bodies_of(component: type | None) -> dict[Any, Any]:
    return by_entity(queries_for(component)) if component else {}


def _write_bodies(
    saved: SavedAgents, slot_table: SlotTable | None, mapping: dict[int, int], component: type | None
) -> None:
    """Give the game's position components what they held."""
    points = saved.table["position"]
    points = np.where(np.isnan(slot_table.bodies), points, slot_table.bodies) if slot_table else points
    bodies = _bodies_of(component)
    for entity, point in zip(saved.table["entity"].tolist(), points.tolist(), strict=True) if bodies else ():
        if (body := bodies.get(mapping.get(entity))) is not None:
            body.x, body.y = point.real, point.imag


def _populate(
    binding: Binding,
    saved: SavedAgents,
    blueprint: Blueprint,
    slot_table: SlotTable | None,
    mapping: dict[int, int],
    existing: dict[int, Agent],
) -> None:
    """Give every agent its entity, and put it in the crowd. It completes `mapping`."""
    registry = binding.registry
    saved_entities = saved.table["entity"].tolist()
    for entity in sorted({*saved_entities, *saved.leaders.tolist()} - mapping.keys()):
        mapping[entity] = esper.create_entity()
    gone = slot_table.gone_entities.tolist() if slot_table else []
    every = {
        entity: _dead_entity() for entity in sorted({*saved.followed(), *gone} - mapping.keys())
    } | mapping
    entities = list(map(mapping.__getitem__, saved_entities))
    handles = saved.handles(every)
    agents = list(map(agent_with, handles, map(existing.get, entities)))
    for entity, agent in zip(entities, agents, strict=True):
        esper.add_component(entity, agent)
    registry.ranks = {entity: row - len(entities) for row, entity in enumerate(entities)}
    if slot_table:
        slots = _seat_as_saved(binding, saved, slot_table, dict(zip(entities, agents, strict=True)), every)
    else:
        front = _front_of(saved, binding, entities)
        make_ready_to_join(binding.state, front, entities, handles)
        slots = registry.admit(dict(zip(entities, agents, strict=True)), handles, front)
        _resume_motion(binding.state, saved, blueprint, slots)
    for row in np.flatnonzero(saved.table["look_entity"]).tolist():
        watched = every[saved.table["look_entity"].item(row)]
        handles[row].front.inbox["look_entity"][handles[row].slot] = watched
    _resume_passages(binding.state, saved, slots)
    binding.state.regroup()
    binding.state.renew_views()


def _front_of(saved: SavedAgents, binding: Binding, entities: list[int]) -> Front:
    """It knows the components as `restore` left them, so the game's next write to one moves its agent."""
    front = saved.front(binding.state.geometry)
    bodies = _bodies_of(binding.registry.position_component)
    rows = [row for row, entity in enumerate(entities) if entity in bodies]
    front.inbox["known"][rows] = points_in([bodies[entities[row]] for row in rows])
    return front


def _dead_entity() -> int:
    """A stand-in for one that was deleted, whose id nothing else in this world will have."""
    esper.delete_entity(entity := esper.create_entity(), immediate=True)
    return entity


def _seat_as_saved(
    binding: Binding,
    saved: SavedAgents,
    slot_table: SlotTable,
    agents: dict[int, Agent],
    every: dict[int, int],
) -> Ints:
    state = binding.state
    entities = list(agents)
    listed = list(agents.values())
    if len(newcomers := np.flatnonzero(slot_table.slots == NOT_JOINED)):
        rows = newcomers.tolist()
        seat([handle_of(listed[row]) for row in rows], _front_of(saved, binding, entities), rows)
    seats = zip(entities, listed, slot_table.slots.tolist(), strict=True)
    members = {slot: (entity, agent) for entity, agent, slot in seats if slot != NOT_JOINED}
    for slot, entity in zip(slot_table.gone_slots.tolist(), slot_table.gone_entities.tolist(), strict=True):
        members[slot] = every[entity], agent_with(Handle(Profile()))
    unresolved = set(state.unresolved)
    binding.registry.bind(dict(members.values()), np.array(list(members), np.int32))
    inbox = state.agents.inbox
    claims = state.planner.claims
    state.unresolved = unresolved
    inbox["entity"][list(members)] = [entity for entity, _ in members.values()]
    inbox["known"][slot_table.slots[np.isnan(slot_table.bodies) & (slot_table.slots != NOT_JOINED)]] = NOWHERE
    for slot, handle in binding.registry.handles.items():
        if handle.order.leader is not None:
            inbox["leader_entity"][slot] = handle.order.leader
        if handle.order.points or (slot in unresolved and (slot in claims.asked or slot in claims.held)):
            state.planner.points[slot] = handle.order.points
    told = np.flatnonzero(slot_table.endings).tolist()
    binding.events = (
        [entities[row] for row in told],
        slot_table.endings[told].tolist(),
        [listed[row] for row in told],
    )
    return slot_table.slots


def _resume_motion(state: CrowdState, saved: SavedAgents, blueprint: Blueprint, slots: Ints) -> None:
    """Without the exact part all join afresh, but as they were facing, rolling or gliding."""
    agents = state.agents
    table = saved.table
    plane = state.geometry.plane
    is_unit = (
        abs(table["heading"].real.astype(float) ** 2 + table["heading"].imag.astype(float) ** 2 - 1) < 0.1
    )
    agents.body["heading"][slots] = np.where(is_unit, table["heading"], 0)
    agents.body["velocity"][slots] = np.where(table["link"] > 0, 0, table["velocity"])
    keep_turns(state, slots, table["awaited_link"], table["turn"])
    if state.platform_mover:
        state.platform_mover.put_in_air(slots, table["falling"], table["landing"])
    for row in np.flatnonzero(table["link"]).tolist():
        slot = slots.item(row)
        link = blueprint.switches[table["link"].item(row)]
        assert isinstance(link, LinkData)
        start, end = (
            complex(*ground_at(plane, at.real, at.imag))
            for at in (table["link_start"].item(row), table["link_end"].item(row))
        )
        crossing = agents.crossing[slot]
        crossing["start"] = start
        crossing["duration"] = link.duration
        crossing["time_left"] = table["link_time"][row]
        agents.inbox["put_at"][slot] = table["link_end"][row]  # For all that plans, it is there already.
        state.mover.put_on_link(slot, start, end)


def _resume_passages(state: CrowdState, saved: SavedAgents, slots: Ints) -> None:
    """Nobody is reported to enter the zones or the link that it is in."""
    has_joined = slots != NOT_JOINED
    agents = state.agents
    in_use, places = np.unique(saved.table["zones"][has_joined], return_inverse=True)
    numbers = np.array([state.zones.number_of(saved.zone_sets[index]) for index in in_use], np.int32)[places]
    state.zones.hold(numbers)
    agents.announced["zones"][slots[has_joined]] = numbers
    is_on_link = has_joined & (saved.table["link"] > 0)
    gliders = slots[is_on_link]
    agents.announced["link"][gliders] = agents.crossing["link"][gliders] = saved.table["link"][is_on_link]
    agents.crossing["state"][gliders] = LinkState.ON_LINK
    state.has_links |= bool(len(gliders))
