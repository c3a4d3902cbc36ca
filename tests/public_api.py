"""The public surface as text. At each release: python -m tests.public_api > tests/released_api.txt"""

import enum
import importlib
import inspect

MODULES = "navdemo", "navdemo.render", "navdemo.textbook", "navdemo.poses"
# The library makes these, so their constructors are its own.
MADE_FOR_YOU = "Crowd Level Link Obstacle Path PathRequest Zone"
MADE_FOR_YOU += " LocateProcessor PathProcessor WaypointProcessor MovementProcessor"


def parameters_of(function):
    parameters = inspect.signature(function).parameters.values()
    for place, each in enumerate(each for each in parameters if each.name != "self"):
        where = place if each.kind == each.POSITIONAL_OR_KEYWORD else each.kind.name.lower()
        default = "" if each.default is each.empty else f" = {default_of(each.default)}"
        is_needed = each.default is each.empty and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        yield f"({where}: {each.name}{default}){' needed' * is_needed}"


def default_of(value):
    if callable(value):
        return "a function"
    return f"{type(value).__name__}()" if type(value).__module__.startswith("navdemo") else repr(value)


def members_of(kind):
    if issubclass(kind, enum.Enum):
        yield from (f".{member.name} = {member.value}" for member in kind)
        return
    ours = [each for each in kind.__mro__ if each.__module__.startswith("navdemo")]
    for name in sorted({name for each in ours for name in [*vars(each), *inspect.get_annotations(each)]}):
        member = inspect.getattr_static(kind, name, None)
        if not name.startswith("_"):
            yield f".{name}"
            if inspect.isfunction(member):
                yield from (f".{name}{line}" for line in parameters_of(member))
            if isinstance(member, property) and member.fset:
                yield f".{name} can be assigned"


def describe(module_name):
    module = importlib.import_module(module_name)
    for name in module.__all__:
        subject, lines = getattr(module, name), [""]
        is_class = inspect.isclass(subject)
        is_plain = (
            is_class and not issubclass(subject, enum.Enum | Exception) and name not in MADE_FOR_YOU.split()
        )
        if is_plain or inspect.isfunction(subject):
            lines += parameters_of(subject)
        if is_class:
            lines += members_of(subject)
        yield from (f"{module_name} {name}{line}" for line in lines)


if __name__ == "__main__":
    print(*(line for module in MODULES for line in describe(module)), sep="\n")
