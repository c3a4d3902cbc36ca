"""Reading one file, JSON or XML, into the schema."""

import contextlib
import json
import os
import pathlib
import re
from typing import Any, TypeAlias, TypeVar

import msgspec

from navdemo.tiled import schema
from navdemo.tiled.errors import MAX_FILE_BYTES, LevelError, listed, printable, quoted
from navdemo.tiled.xml_format import from_xml

T = TypeVar("T")
Files: TypeAlias = dict[pathlib.Path, None]  # An ordered set.

_XML_SUFFIXES = ".tmx", ".tsx", ".tx", ".xml"
_LEAD_IN = b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"  # Byte-order marks and white space, in any Unicode encoding.
_MAPS_NAMED = 12
_ABSOLUTE = re.compile(r"\w*:|[/\\]")  # A drive, a URL, one of Tiled's own resources, or the root.


def beside(file: pathlib.Path, reference: str) -> pathlib.Path:
    """The file that `file` refers to. Tiled on Windows may write backslashes."""
    return pathlib.Path(os.path.normpath(file.parent / reference.replace("\\", "/")))


def seen_from(map_file: pathlib.Path, file: pathlib.Path, reference: str) -> str:
    """How the map would spell a reference that `file` makes."""
    if file.parent == map_file.parent or not reference or _ABSOLUTE.match(reference):
        return reference
    target = beside(file, reference)
    with contextlib.suppress(ValueError):  # On Windows, nothing relative leads to another drive.
        target = pathlib.Path(os.path.relpath(target, map_file.parent))
    return target.as_posix()


def checked(raw: Any, kind: type[T]) -> T:
    """Raw data as a schema type. Numbers and flags may be text, as in XML and in old JSON."""
    try:
        return msgspec.convert(raw, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise LevelError(printable(error)) from None


def read(path: pathlib.Path, kind: str) -> dict[str, Any]:
    """The raw content of a file that should hold a "map", "tileset", "template", "project" or "world"."""
    content = _bytes_of(path)
    first = content[:1024].lstrip(_LEAD_IN)[:1]
    is_xml = first == b"<" or (first != b"{" and path.suffix.lower() in _XML_SUFFIXES)
    raw = from_xml(content) if is_xml else _from_json(content)
    if not isinstance(raw, dict):
        raise LevelError(f"this is not a Tiled {kind}: it does not hold a JSON object")
    found = _kind_of(raw)
    if found == "world" and kind == "map":
        raise LevelError(f"this is a Tiled world, which load_world reads. Its maps: {_maps_in(raw)}")
    if found is None and kind == "tileset" and "tilewidth" not in raw:
        raise LevelError("this is not a Tiled tileset: it has no `tilewidth`")
    if found not in (kind, None):
        raise LevelError(f"this is a Tiled {found}, where a {kind} is needed")
    return raw


def _kind_of(raw: dict[str, Any]) -> str | None:
    """Old files do not state their type, so go by their keys."""
    if "layers" in raw or raw.get("type") == "map":
        return "map"
    if "object" in raw:
        return "template"
    if raw.keys() & {"maps", "patterns"} or raw.get("type") == "world":
        return "world"
    if raw.keys() & {"folders", "propertyTypes"}:
        return "project"
    is_tileset = raw.keys() & {"tilecount", "tiles", "image"} or raw.get("type") == "tileset"
    return "tileset" if is_tileset else None


def _maps_in(raw: dict[str, Any]) -> str:
    world = checked(raw, schema.World)
    names = [quoted(entry.file_name) for entry in world.maps]
    names += [f"those that match {quoted(entry.regexp)}" for entry in world.patterns]
    return listed(names, _MAPS_NAMED) or "none"


def _bytes_of(path: pathlib.Path) -> bytes:
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise LevelError("this is not a file")
        if size > MAX_FILE_BYTES:
            raise LevelError(f"the file is over the limit of {MAX_FILE_BYTES // 2**20} MiB")
        return path.read_bytes()
    except (OSError, ValueError) as error:
        raise LevelError(f"cannot read the file: {getattr(error, 'strerror', None) or error}") from None


def _from_json(content: bytes) -> Any:
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise LevelError(f"{place}: the JSON is broken or cut short: {error.msg}") from None
    except ValueError as error:
        raise LevelError(f"this is not JSON text: {error}") from None
