"""No module reaches into another's private names."""

import ast

from tests.support import ROOT

# NamedTuple and numba document these.
LIBRARIES = {"_replace", "_make", "_asdict", "_fields", "_field_defaults", "_getvalue"}


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def trespasses(source):
    """The private names that some source imports, or reads from an object without defining them itself."""
    nodes = list(ast.walk(ast.parse(source)))
    attributes = [node for node in nodes if isinstance(node, ast.Attribute) and is_private(node.attr)]
    own = {node.attr for node in attributes if getattr(node.value, "id", None) in ("self", "cls")}
    own |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom) and node.module != "navdemo"]
    imported = {alias.name for node in imports for alias in node.names if is_private(alias.name)}
    return imported | {node.attr for node in attributes} - own - LIBRARIES


def test_the_check_sees_both_ways_of_trespassing():
    assert trespasses("from a.b import _c\ngrid._walls\nself._own = twin._own") == {"_c", "_walls"}


def test_every_module_keeps_to_its_own():
    found = {file.name: trespasses(file.read_text(encoding="utf-8")) for file in ROOT.glob("navdemo/**/*.py")}
    assert len(found) > 100
    assert {name: names for name, names in found.items() if names} == {}
