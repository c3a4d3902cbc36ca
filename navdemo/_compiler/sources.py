"""Digests of the source behind each kernel, so that code compiled from any other source is never run."""

import functools
import hashlib
import os
import pathlib
import re
from collections.abc import Iterable, Iterator

PACKAGE = pathlib.Path(__file__).parent.parent
_OUTSIDE_CORE = "navdemo.app", "navdemo.render", "navdemo.textbook", "navdemo.poses"

# ruff forbids relative imports, so these are all the ways to import from the package.
_IMPORT = re.compile(r"(?:from (navdemo[\w.]*) import (\([^)]*\)|.*)|import (navdemo[\w.]*))")


def _read_sources() -> Iterator[tuple[str, bytes]]:
    for folder, _, files in os.walk(PACKAGE):
        package = "navdemo" + folder.removeprefix(str(PACKAGE)).replace(os.sep, ".")
        for name in files:
            if name.endswith(".py") and not name.startswith("."):
                with open(os.path.join(folder, name), "rb", buffering=0) as file:
                    source = file.readall().replace(b"\r\n", b"\n")
                yield f"{package}.{name[:-3]}".removesuffix(".__init__"), source


# By module, read as the package is imported: a later edit must not be taken for the code that is running.
# A frozen program has none.
SOURCES = dict(_read_sources())


def _digest_of(modules: Iterable[str]) -> str:
    return hashlib.sha256(b"\0".join(SOURCES[name] for name in sorted(modules))).hexdigest()


@functools.cache
def core_digest() -> str | None:
    """Of all that a game's frames depend on, which holds every kernel. None if there is no source."""
    return _digest_of(name for name in SOURCES if not name.startswith(_OUTSIDE_CORE)) if SOURCES else None


@functools.cache
def digest(module: str) -> str | None:
    """Of `module`, all that it imports from the package, and the compiler. None if there is no source."""
    if module not in SOURCES:
        return None
    found = {module} | {name for name in SOURCES if name.startswith(__package__)}
    waiting = list(found)
    while waiting:
        imported = _imports_of(waiting.pop()) - found
        found |= imported
        waiting += imported
    return _digest_of(found)


@functools.cache
def _imports_of(module: str) -> set[str]:
    imported = set()
    for package, names, whole in _IMPORT.findall(SOURCES[module].decode()):
        imported |= {package, whole, *(f"{package}.{name}" for name in re.findall(r"\w+", names))}
    # The package itself only gathers the public names, and with those all would depend on all.
    return (imported & SOURCES.keys()) - {"navdemo"}
