"""Reading one file, JSON or XML, into the schema."""

import json
import os
import pathlib
from typing import Any, TypeVar
from xml.etree import ElementTree

import msgspec

from navdemo.tiled.errors import MAX_FILE_BYTES, LevelError, printable

T = TypeVar("T")

XML_SUFFIXES = ".tsx", ".tx", ".xml"
EXPORT_ADVICE = (
    "this is a map in Tiled's XML format, and only JSON maps are read: in Tiled, use File > Export As and "
    "choose 'JSON map files', or run: tiled --export-map json map.tmx map.tmj"
)


def beside(file: pathlib.Path, reference: str) -> pathlib.Path:
    """The file that `file` refers to. Tiled on Windows may write backslashes."""
    return pathlib.Path(os.path.normpath(file.parent / reference.replace("\\", "/")))


def checked(raw: Any, kind: type[T]) -> T:
    """Raw data as a schema type. Numbers and flags may be text, as in XML and in old JSON."""
    try:
        return msgspec.convert(raw, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise LevelError(printable(error)) from None


def read(path: pathlib.Path, kind: str) -> dict[str, Any]:
    """The raw content of a file that should hold a "map", a "tileset" or a "template"."""
    content = _bytes_of(path)
    if kind == "map" and path.suffix.lower() == ".tmx" and not content.lstrip().startswith(b"{"):
        raise LevelError(EXPORT_ADVICE)
    raw = _from_xml(content) if path.suffix.lower() in XML_SUFFIXES else _from_json(content)
    if not isinstance(raw, dict):
        raise LevelError(f"this is not a Tiled {kind}: it does not hold a JSON object")
    found = _kind_of(raw)
    if found not in (kind, None):
        raise LevelError(f"this is a Tiled {found}, where a {kind} is needed")
    return raw


def _kind_of(raw: dict[str, Any]) -> str | None:
    """Old files do not state their type, so go by their keys."""
    if "layers" in raw or raw.get("type") == "map":
        return "map"
    if "object" in raw:
        return "template"
    return "tileset" if raw.keys() & {"tilecount", "tiles", "image"} or raw.get("type") == "tileset" else None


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
        if "<map " in error.doc[:200]:
            raise LevelError(EXPORT_ADVICE) from None
        place = f"line {error.lineno}, column {error.colno}"
        raise LevelError(f"{place}: the JSON is broken or cut short: {error.msg}") from None
    except ValueError as error:
        raise LevelError(f"this is not JSON text: {error}") from None


def _from_xml(content: bytes) -> dict[str, Any]:
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise LevelError(f"the XML is broken or cut short: {printable(error)}") from None
    if root.tag == "map":
        raise LevelError(EXPORT_ADVICE)
    return _as_json(root) | {"type": root.tag}


def _as_json(element: ElementTree.Element) -> dict[str, Any]:
    """An element of a tileset or template, laid out as the JSON format has it."""
    node: dict[str, Any] = dict(element.attrib)
    for child in element:
        match child.tag:
            case "properties":
                node["properties"] = [_property_as_json(entry) for entry in child]
            case "image":
                node["image"], node["transparentcolor"] = child.get("source", ""), child.get("trans", "")
                node["imagewidth"], node["imageheight"] = child.get("width", 0), child.get("height", 0)
            case "animation":
                node["animation"] = [frame.attrib for frame in child]
            case "point" | "ellipse" | "capsule":
                node[child.tag] = True
            case "polygon" | "polyline":
                pairs = (pair.partition(",") for pair in child.get("points", "").split())
                node[child.tag] = [{"x": x, "y": y} for x, _, y in pairs]
            case "tileoffset" | "grid" | "objectgroup" | "tileset":
                node[child.tag] = _as_json(child)
            case "object" if element.tag == "template":
                node["object"] = _as_json(child)
    for tag in "tile", "object":
        if element.tag != "template" and (children := element.findall(tag)):
            node[tag + "s"] = [_as_json(child) for child in children]
    return node


def _property_as_json(element: ElementTree.Element) -> dict[str, Any]:
    value: Any = element.get("value", element.text or "")
    if element.get("type") in ("class", "list"):
        value = [
            _property_as_json(part) for part in (*element.findall("properties/*"), *element.findall("item"))
        ]
    return element.attrib | {"value": value}
