"""Sending a frame's events, so that no handler can keep another event from being heard."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import esper

from navdemo.ecs.agent import Agent
from navdemo.ecs.handle import IN_HANDLER


class Event(NamedTuple):
    name: str
    entity: int
    agent: Agent
    details: tuple[Any, ...] = ()  # The handler's arguments after the entity.


def send(events: Iterable[Event], is_alive: Callable[[int, Agent], bool]) -> None:
    """Call every handler in the current world, whatever the earlier ones did.

    After that the last switch of world takes effect, and the first exception is raised.
    """
    home = destination = esper.current_world
    errors: list[Exception] = []
    token = IN_HANDLER.set(True)
    try:
        for event in events:
            for handler in _handlers_of(event.name) if is_alive(event.entity, event.agent) else ():
                try:
                    handler(event.entity, *event.details)
                except Exception as error:
                    errors.append(error)
                if esper.current_world != home:
                    destination = esper.current_world
                    if home not in esper.list_worlds():
                        return
                    esper.switch_world(home)
    finally:
        IN_HANDLER.reset(token)
        if destination != esper.current_world:
            esper.switch_world(destination)
        _raise_first(errors)


def _handlers_of(name: str) -> Iterator[Callable[..., None]]:
    """`esper.dispatch_event` loops over the live set, which breaks if a handler comes or goes meanwhile."""
    for reference in list(esper.event_registry.get(name, ())):
        if reference in esper.event_registry.get(name, ()) and (handler := reference()) is not None:
            yield handler


def _raise_first(errors: list[Exception]) -> None:
    if len(errors) > 1:
        errors[0].add_note(f"{len(errors) - 1} later handler calls raised too, the last {errors[-1]!r}")
    if errors:
        raise errors[0]
