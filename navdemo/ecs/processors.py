"""The four processors, which run a frame's stages and send its events."""

import inspect
import math
import traceback
import weakref
from typing import Any

import esper
import numpy as np

from navdemo import _checks
from navdemo._checks import LARGEST
from navdemo._collector import CollectorPaused
from navdemo._kernel import Bytes, Floats, Ints, Records
from navdemo.crowd import frame
from navdemo.crowd.agents.records import Relation
from navdemo.crowd.following.advance import Ending
from navdemo.crowd.following.records import Conduct
from navdemo.crowd.movers.platform.records import Happening
from navdemo.crowd.movers.workers import Workers
from navdemo.crowd.state import CrowdState
from navdemo.ecs.agent import Agent, handle_of
from navdemo.ecs.components import POSITION_COMPONENTS
from navdemo.ecs.events import Event, send
from navdemo.ecs.map_events import passages_of
from navdemo.ecs.positions import Positions
from navdemo.ecs.pushes import push_on
from navdemo.ecs.queues import begin_next_orders, note_onward
from navdemo.ecs.registry import AgentRegistry

_EVENT_NAMES = {Ending.ARRIVAL.value: "on_arrived", Ending.FAILURE.value: "on_path_failed"}
_HAPPENING_NAMES = {Happening.JUMPED.value: "on_jumped", Happening.LANDED.value: "on_landed"}
_INSTANT = 1e-6  # Seconds.
_LAST: Any = -math.inf  # The priority of processors that wait at the end of esper's list.
_Events = tuple[list[int], list[int], list[Agent]]  # The last frame's entities, `Ending`s and components.


class Binding:
    """One crowd in one esper world."""

    def __init__(
        self, state: CrowdState, position_component: type | None, priority: int, workers: Workers
    ) -> None:
        self._collector_paused = CollectorPaused()
        self.workers = workers
        self.state = state
        self.registry = AgentRegistry(state, position_component)
        self.priority = priority
        self.positions = None if position_component is None else Positions(self.registry, position_component)
        self.world: str | None = esper.current_world  # None once uninstalled.
        self.events: _Events = [], [], []
        self.arrays: dict[str, Records] = {}  # What `Crowd` has gathered since agents last changed.

    def take_in_game(self) -> None:
        """Notice what it has changed in esper, and not through an `Agent`."""
        self.arrays.clear()
        with self._collector_paused:  # When any entity comes or goes, esper makes a tuple for every agent.
            self.registry.refresh()
            if self.positions:
                self.positions.read()
        if self.state.queueing:
            note_onward(self.state, self.registry.handles)

    def note_events(self, slots: Ints, endings: Bytes) -> None:
        self.events = [], [], []
        if len(slots):
            inbox = self.state.agents.inbox
            result = self.state.agents.result
            # An order that was replaced in mid-frame says nothing.
            is_told = (endings != Ending.NONE) & (
                self.state.agents.shown["ordered"][slots] == result["ordered"][slots]
            )
            entities = inbox["entity"][slots[is_told]]
            order = np.argsort(self.registry.ranks_of(entities))
            told = entities[order].tolist()
            agents = self.registry.agents
            self.events = told, endings[is_told][order].tolist(), [agents[entity] for entity in told]

    def passages(self, changes: Records) -> list[Event]:
        """The events of links and zones that have a handler."""
        entities = self.state.agents.inbox["entity"]
        agents = self.registry.agents
        happened = passages_of(self.state, changes)
        heard = (
            (entities.item(slot), name, place)
            for slot, name, place in happened
            if esper.event_registry.get(name)
        )
        return [Event(name, entity, agents[entity], (place,)) for entity, name, place in heard]

    def happenings(self) -> list[Event]:
        """The jumps and landings since the last call that have a handler, the oldest agent's first."""
        mover = self.state.platform_mover
        happened = mover.take_happenings() if mover else []
        if not (happened and any(map(esper.event_registry.get, _HAPPENING_NAMES.values()))):
            return []
        inbox = self.state.agents.inbox
        happened.sort(key=lambda each: inbox["number"].item(each[0]))
        named = ((_HAPPENING_NAMES[kind], inbox["entity"].item(slot)) for slot, kind in happened)
        return [Event(name, entity, self.registry.agents[entity]) for name, entity in named]

    def reported(self, wanted: Ending) -> list[int]:
        events = zip(*self.events, strict=True)
        return [entity for entity, how, agent in events if how == wanted and self.has(entity, agent)]

    def living(self, slots: Ints) -> list[int]:
        entities = self.state.agents.inbox["entity"][slots].tolist()
        agents = self.registry.agents
        return [entity for entity in entities if self.has(entity, agents[entity])]

    def has(self, entity: int, agent: Agent) -> bool:
        if handle_of(agent).state is not self.state or esper.current_world != self.world:
            return handle_of(agent).state is self.state
        parts: tuple[object, ...] = esper.components_for_entity(entity) if esper.entity_exists(entity) else ()
        return id(agent) in map(id, parts)


class _Stage(esper.Processor):
    _phase = frame.PLANNED  # How far it takes the frame's planning.

    def __init__(self, binding: Binding) -> None:
        self._binding = binding

    def process(self, dt: float, *args: Any, **kwargs: Any) -> None:
        if type(dt) is not float or not 0 <= dt <= LARGEST:  # A call is a thirtieth of a small frame.
            dt = _checks.number(dt, "dt", least=0)
        binding = self._binding
        if binding.world == esper.current_world:  # An earlier processor may have switched it.
            self._run(binding, dt)

    def _run(self, binding: Binding, dt: float) -> None:
        frame.plan_until(binding.state, self._phase, dt)


class LocateProcessor(_Stage):
    """Notices agents added and removed, and turns world positions and goals into cells."""

    def _run(self, binding: Binding, dt: float) -> None:
        if binding.state.phase:  # The last frame was cut short.
            frame.plan_until(binding.state, frame.PLANNED, 0.0)
        binding.state.phase = 0
        binding.take_in_game()
        if binding.state.has_pushes:
            push_on(binding.state, dt)
        frame.plan_until(binding.state, frame.LOCATED, dt)


class PathProcessor(_Stage):
    """Asks the `NavigationSystem` for paths, and lets it spend this frame's budget."""

    _phase = frame.PATHS_FOUND


class WaypointProcessor(_Stage):
    """Turns cell paths into world waypoints, smoothed for each agent's radius."""


class MovementProcessor(_Stage):
    """Follows waypoints, avoids, writes positions and reports arrivals."""

    def _run(self, binding: Binding, dt: float) -> None:
        if self.priority == _LAST:
            _put_in_order(binding)
        slots, endings, changes = frame.move(binding.state, binding.workers, dt)
        events = binding.happenings() if binding.state.platform_mover else []
        events += binding.passages(changes) if len(changes) else ()
        if len(slots) or events or binding.events[0] or binding.state.queueing:
            return self._tell(binding, slots, endings, events, dt)
        if binding.positions:
            binding.positions.write()
        binding.arrays.clear()

    def _tell(self, binding: Binding, slots: Ints, endings: Bytes, events: list[Event], dt: float) -> None:
        binding.note_events(slots, endings)
        arrivals = slots[:0]
        if len(slots) and binding.state.moves_bodies:  # The points of a rail are passed in silence.
            is_on_rails = binding.state.agents.intent["conduct"][slots] >= Conduct.ON_RAILS
            arrivals = slots[(endings == Ending.ARRIVAL) | is_on_rails]
        times = binding.state.mover.time_left_of(arrivals) if len(arrivals) else None
        if binding.positions:
            binding.positions.write()
        binding.arrays.clear()
        if any(map(esper.event_registry.get, _EVENT_NAMES.values())):
            ends = zip(*binding.events, strict=True)
            events += [Event(_EVENT_NAMES[ending], entity, agent) for entity, ending, agent in ends]
        try:
            if events:
                send(events, binding.has)
        finally:
            if binding.state.queueing:  # After the handlers, which may want to read the order that has ended.
                begin_next_orders(binding.state, binding.registry.handles)
                binding.arrays.clear()
        if times is not None and binding.world == esper.current_world:
            _use_time_left(binding, arrivals, times, dt)


def _use_time_left(binding: Binding, slots: Ints, times: Floats, dt: float) -> None:
    """Those who have arrived and have more to do set off at once, so that no frame rate loses time."""
    state = binding.state
    agents = state.agents
    has_new_order = agents.shown["ordered"][slots] != agents.result["ordered"][slots]
    goes_on = np.where(
        has_new_order, agents.inbox["relation"][slots] != Relation.NONE, agents.target["goes_on"][slots]
    )
    # One that was there as soon as it was sent might report for ever.
    has_walked = (times < dt - _INSTANT) | (agents.destination["since"][slots] < state.clock - dt - _INSTANT)
    has_walked |= ~has_new_order & (agents.intent["conduct"][slots] == Conduct.ON_RAILS)
    goes_on &= has_walked & (times > _INSTANT)
    if binding.positions and goes_on.any():
        goes_on &= binding.positions.are_untouched(slots)
    if goes_on.any() and binding.registry.resolve_early():
        note_onward(state, binding.registry.handles)
        changes = frame.go_on(state, slots[goes_on], np.minimum(times[goes_on], dt), dt)
        events = binding.happenings() + (binding.passages(changes) if len(changes) else [])
        if binding.positions:
            binding.positions.write()
        binding.arrays.clear()
        if events:
            send(events, binding.has)


class _StandIn(esper.Processor):
    """esper loops over its live list of processors, and would skip the game's if that got shorter."""

    def process(self, *args: Any, **kwargs: Any) -> None:
        pass


# esper finds processors by exact type, so each needs a stand-in of its own.
PROCESSORS = LocateProcessor, PathProcessor, WaypointProcessor, MovementProcessor
_STAND_INS: dict[type, type] = {
    kind: type(f"Uninstalled{kind.__name__}", (_StandIn,), {}) for kind in PROCESSORS
}


def add_processors(binding: Binding) -> None:
    """Put ahead of a running processor, they would make esper run it again. So they go last for a frame."""
    POSITION_COMPONENTS[esper.current_world] = binding.registry.position_component
    running = _running_processor()
    stand_in = esper.get_processor(_STAND_INS[LocateProcessor])
    takes_old_place = running and stand_in and stand_in.priority > running.priority
    must_wait = running and running.priority < binding.priority and not takes_old_place
    for place, kind in enumerate(PROCESSORS):
        esper.remove_processor(_STAND_INS[kind])
        esper.add_processor(kind(binding), _LAST if must_wait else binding.priority - place)


def _put_in_order(binding: Binding) -> None:
    """For the last processor of all to call, since esper's loop has then nothing left to repeat or skip."""
    for place, kind in enumerate(PROCESSORS):
        if processor := esper.get_processor(kind):
            esper.remove_processor(kind)
            esper.add_processor(processor, binding.priority - place)


def _running_processor() -> esper.Processor | None:
    """The outermost in the current world. Only the call stack knows."""
    running = None
    for call, _ in traceback.walk_stack(inspect.currentframe()):
        is_called_by_esper = call.f_back and call.f_back.f_globals is vars(esper)
        is_process = (is_called_by_esper or call.f_code.co_name == "process") and call.f_code.co_argcount
        owner = call.f_locals.get(call.f_code.co_varnames[0]) if is_process else None
        if isinstance(owner, esper.Processor) and esper.get_processor(type(owner)):
            running = owner
    return running


def remove_processors(binding: Binding) -> None:
    if binding.world is None:
        return
    if binding.world in esper.list_worlds():
        current = esper.current_world
        esper.switch_world(binding.world)
        for kind in PROCESSORS:
            if isinstance(processor := esper.get_processor(kind), _Stage) and processor._binding is binding:
                POSITION_COMPONENTS.pop(binding.world, None)
                esper.remove_processor(kind)
                esper.add_processor(_STAND_INS[kind](), processor.priority)
        esper.switch_world(current)
    binding.world = None
    binding.workers.close()
    binding.registry.release(list(binding.registry.agents))
    binding.registry.departures.copy_out(math.inf)
    binding.state.regroup()
    binding.arrays.clear()
    for march in binding.state.marches.under_way.values():
        march.cancel()
    binding.state.queue.release()
    # Its parts refer to each other. Left to the garbage collector, its tables would go on following edits.
    weakref.finalize(binding, vars(binding.state).clear)
