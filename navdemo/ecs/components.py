"""Finding components by a class and all that derive from it, since esper looks them up by exact type."""

import itertools
import operator
from typing import Any, TypeAlias, TypeVar

import esper

_Component = TypeVar("_Component")
Queries: TypeAlias = list[list[tuple[int, _Component]]]

POSITION_COMPONENTS: dict[str, type | None] = {}  # Of the crowd in each world.


def kinds_of(kind: type[_Component]) -> list[type[_Component]]:
    """The class itself comes first."""
    descendants = (each for child in type.__subclasses__(kind) for each in kinds_of(child))
    return list(dict.fromkeys([kind, *descendants]))


def queries_for(kind: type[_Component]) -> Queries[_Component]:
    if not type.__subclasses__(kind):
        return [esper.get_component(kind)]
    return list(map(esper.get_component, kinds_of(kind)))


def are_same(queries: Queries[Any], others: Queries[Any]) -> bool:
    """esper returns the very same lists until some component is added or removed."""
    return len(queries) == len(others) and all(map(operator.is_, queries, others))


def are_alike(queries: Queries[Any], others: Queries[Any]) -> bool:
    """Whether they list the very same components, as they do when only other kinds have come or gone."""
    if list(map(len, queries)) != list(map(len, others)):
        return False
    if all(inherits(type(query[0][1]), "__eq__") for query in queries if query):
        return queries == others
    # Equal components may be different ones, and comparing them may be slow.
    parts = (itertools.chain.from_iterable(itertools.chain(*each)) for each in (queries, others))
    return all(map(operator.is_, *parts))


def by_entity(queries: Queries[_Component]) -> dict[int, _Component]:
    """Of an entity's several, the one that `component_of` gives."""
    components: dict[int, _Component] = {}
    for query in reversed(queries):
        components.update(query)
    return components


def component_of(entity: int, kinds: list[type[_Component]]) -> _Component | None:
    for kind in kinds:
        if (component := esper.try_component(entity, kind)) is not None:
            return component
    return None


def living_component(entity: int, kinds: list[type[_Component]]) -> _Component | None:
    return component_of(entity, kinds) if esper.entity_exists(entity) else None


def position_beside(component: object) -> Any:
    """The position component of the entity that has this one, or None. esper can only be searched for it."""
    if kind := POSITION_COMPONENTS.get(esper.current_world):
        for entity, each in esper.get_component(type(component)):
            if each is component:
                return component_of(entity, kinds_of(kind))
    return None


def inherits(kind: type, method: str) -> bool:
    """Whether a class has left that method as `object` has it."""
    return getattr(kind, method) is getattr(object, method)
