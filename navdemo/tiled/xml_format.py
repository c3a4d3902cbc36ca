"""Tiled's XML, laid out as its JSON, so that one schema and one set of limits serve both."""

import io
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from navdemo.tiled.errors import MAX_CELLS, MAX_GROUP_DEPTH, Allowance, LevelError, printable, quoted

_LAYER_TYPES = {
    "layer": "tilelayer",
    "objectgroup": "objectgroup",
    "imagelayer": "imagelayer",
    "group": "group",
}
_MAX_DEPTH = 3 * MAX_GROUP_DEPTH  # Room for the deepest groups, and for properties within properties.
_ELEMENTS = "XML elements in one file"
_LIMITED = {"object": "objects"} | dict.fromkeys(_LAYER_TYPES.keys() - {"objectgroup"}, "layers")


def from_xml(content: bytes) -> dict[str, Any]:
    """A map, a tileset or a template."""
    # Counting marks is far quicker than parsing up to the limit. Cells have a limit of their own.
    Allowance().spend(content.count(b"<") - content.count(b"</") - content.count(b"<tile"), _ELEMENTS)
    root = _Parser().parse(content)
    if root.tag not in ("map", "tileset", "template"):
        raise LevelError(f"this is not a Tiled file: its XML is a {quoted(root.tag)}")
    return _as_json(root) | {"type": root.tag}


class _Parser:
    """Builds the tree, and stops at the first element that is past a limit."""

    def __init__(self) -> None:
        self._builder = TreeBuilder()
        self._allowance = Allowance()
        self._open: list[Element | None] = []
        self._text = io.StringIO()  # Since the last tag. The builder would keep each piece apart.
        self._cells_left = 0

    def parse(self, content: bytes) -> Element:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text.write
        parser.StartDoctypeDeclHandler = _check_doctype
        parser.SkippedEntityHandler = _refuse_entity
        try:
            parser.Parse(content, True)
        except expat.ExpatError as error:
            place = f"line {error.lineno}, column {error.offset + 1}"
            raise LevelError(
                f"{place}: the XML is broken or cut short: {expat.ErrorString(error.code)}"
            ) from None
        except (LevelError, LookupError, ValueError) as error:  # The others are for an unknown encoding.
            raise LevelError(f"line {parser.CurrentLineNumber}: {printable(error)}") from None
        return self._builder.close()

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        parent = self._open[-1] if self._open else None
        if tag == "tile" and parent is not None and parent.tag in ("data", "chunk"):
            self._add_cell(attributes.get("gid", "0"))
            return
        if len(self._open) > _MAX_DEPTH:
            raise LevelError(f"the XML is nested over the limit of {_MAX_DEPTH} deep")
        self._allowance.spend(1, _ELEMENTS)
        if tag in _LIMITED:
            self._allowance.spend(1, _LIMITED[tag])
        if tag in ("map", "layer", "chunk") and attributes.keys() >= {"width", "height"}:
            self._cells_left = _area(attributes)
        self._flush_text()
        self._open.append(self._builder.start(tag, attributes))

    def _add_cell(self, gid: str) -> None:
        """The oldest encoding has an element for each cell. As CSV, they take a fraction of the memory."""
        if not 0 < self._cells_left <= MAX_CELLS:
            raise LevelError(f"a layer has more tiles than its size, or than the limit of {MAX_CELLS:,}")
        self._cells_left -= 1
        self._text.write(gid + ",")
        self._open.append(None)

    def _end(self, tag: str) -> None:
        if self._open.pop() is not None:
            self._flush_text()
            self._builder.end(tag)

    def _flush_text(self) -> None:
        if self._text.tell():
            self._builder.data(self._text.getvalue())
            self._text.seek(0)
            self._text.truncate()


def _area(attributes: dict[str, str]) -> int:
    """A size that is no number is left for the schema to name."""
    width, height = attributes["width"], attributes["height"]
    return int(width) * int(height) if width.isdecimal() and height.isdecimal() else MAX_CELLS


def _check_doctype(name: str, system_id: str | None, public_id: str | None, has_declarations: int) -> None:
    """Early versions of Tiled name a DTD, which is never fetched. None declares anything itself."""
    if has_declarations:
        raise LevelError(
            "the XML's DOCTYPE declares an entity or other markup, and entities are not expanded"
        )


def _refuse_entity(name: str, is_parameter: int) -> None:
    raise LevelError(f"the XML uses the undefined entity {quoted(name)}")


def _as_json(element: Element) -> dict[str, Any]:
    node: dict[str, Any] = dict(element.attrib)
    if element.tag in ("map", "group"):
        layers = (child for child in element if child.tag in _LAYER_TYPES)
        node["layers"] = [_as_json(layer) | {"type": _LAYER_TYPES[layer.tag]} for layer in layers]
    elif element.tag == "imagelayer":  # Before offsets, an image had a position.
        node = {"offsetx": element.get("x", 0), "offsety": element.get("y", 0)} | node
    lists: dict[str, list[dict[str, Any]]] = {}
    for child in element:
        match element.tag, child.tag:
            case ("map", "tileset") | ("tileset", "tile") | ("objectgroup", "object"):
                lists.setdefault(child.tag + "s", []).append(_as_json(child))
            case ("template", _) | ("tileset", "tileoffset" | "grid") | ("tile", "objectgroup"):
                node[child.tag] = _as_json(child)
            case _, "properties":
                lists.setdefault("properties", []).extend(map(_property_as_json, child))
            case _, "image":
                node["image"] = child.get("source", "")
                node["transparentcolor"] = child.get("trans", "")
                node["imagewidth"], node["imageheight"] = child.get("width", 0), child.get("height", 0)
            case "layer", "data":
                node |= _data_as_json(child)
            case "tile", "animation":
                node["animation"] = [frame.attrib for frame in child]
            case "object", "point" | "ellipse" | "capsule":
                node[child.tag] = True
            case "object", "text":
                node["text"] = {"text": child.text or ""}
            case "object", "polygon" | "polyline":
                node[child.tag] = _vertices_as_json(child.get("points", ""))
    return node | lists


def _data_as_json(data: Element) -> dict[str, Any]:
    """The text stays as it is, until the limits have been checked."""
    node: dict[str, Any] = {"encoding": data.get("encoding") or "csv", "compression": data.get("compression")}
    if chunks := data.findall("chunk"):
        return node | {"chunks": [chunk.attrib | {"data": chunk.text or ""} for chunk in chunks]}
    return node | ({"data": data.text} if data.text and not data.text.isspace() else {})


def _vertices_as_json(points: str) -> list[dict[str, str]]:
    Allowance().spend(points.count(","), "properties and vertices, counted at each use")
    return [{"x": x, "y": y} for x, _, y in (pair.partition(",") for pair in points.split())]


def _property_as_json(element: Element) -> dict[str, Any]:
    value: Any = element.get("value", element.text or "")
    if element.get("type") in ("class", "list"):
        value = [
            _property_as_json(part) for part in (*element.findall("properties/*"), *element.findall("item"))
        ]
    return element.attrib | {"value": value}
