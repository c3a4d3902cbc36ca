"""Digests of the source behind each kernel, so that code compiled from any other source is never run."""

import functools
import hashlib
import pathlib
import re

PACKAGE = pathlib.Path(__file__).parent.parent

# ruff forbids relative imports, so these are all the ways to import from the package.
_IMPORT = re.compile(r"(?:from (navdemo[\w.]*) import (\([^)]*\)|.*)|import (navdemo[\w.]*))")


def _module_in(file: pathlib.Path) -> str:
    return ".".join(("navdemo", *file.relative_to(PACKAGE).with_suffix("").parts)).removesuffix(".__init__")


# By module, read as the package is imported: a later edit must not be taken for the code that is running.
# A frozen program has none.
SOURCES = {_module_in(file): file.read_text(encoding="utf-8") for file in PACKAGE.rglob("[!.]*.py")}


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
    return hashlib.sha256("\0".join(SOURCES[name] for name in sorted(found)).encode()).hexdigest()


@functools.cache
def _imports_of(module: str) -> set[str]:
    imported = set()
    for package, names, whole in _IMPORT.findall(SOURCES[module]):
        imported |= {package, whole, *(f"{package}.{name}" for name in re.findall(r"\w+", names))}
    # The package itself only gathers the public names, and with those all would depend on all.
    return (imported & SOURCES.keys()) - {"navdemo"}
