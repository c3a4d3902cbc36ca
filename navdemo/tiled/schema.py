"""Tiled's JSON format, from 1.0 on, as far as navigation and drawing need it. Unknown keys are ignored."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

# The bounds refuse NaN and infinity too, and keep later arithmetic well inside 64 bits.
Real = Annotated[float, Meta(ge=-1e9, le=1e9)]
Whole = Annotated[int, Meta(ge=-(10**9), le=10**9)]
Count = Annotated[int, Meta(ge=0, le=10**9)]
Pixels = Annotated[int, Meta(ge=0, le=2**16)]
TileSide = Annotated[int, Meta(ge=1, le=2**16)]
Gid = Annotated[int, Meta(ge=-(2**31), lt=2**32)]  # Some exporters write the flags as a sign.
Colour = Annotated[str, Meta(pattern=r"\A(#?([0-9a-fA-F]{2}){3,4})?\Z")]
Alignment = Literal[
    "unspecified",
    "topleft",
    "top",
    "topright",
    "left",
    "center",
    "right",
    "bottomleft",
    "bottom",
    "bottomright",
]


class Vertex(Struct):
    x: Real = 0
    y: Real = 0


class Property(Struct):
    name: str = ""
    type: str = "string"
    value: Any = ""


class Node(Struct, kw_only=True):
    """Anything with a class and properties. Before 1.2 those are a dictionary, with their types beside it."""

    name: str = ""
    type: str = ""
    class_: str = field(default="", name="class")
    properties: list[Property] | dict[str, Any] | None = None
    propertytypes: dict[str, str] = {}


class Object(Node):
    id: Count = 0
    x: Real = 0
    y: Real = 0
    width: Real = 0
    height: Real = 0
    rotation: Real = 0
    gid: Gid = 0
    visible: bool | None = None
    opacity: Real = 1
    point: bool = False
    ellipse: bool = False
    capsule: bool = False
    polygon: list[Vertex] | None = None
    polyline: list[Vertex] | None = None
    text: Any = None
    template: str = ""


class Chunk(Struct):
    x: Whole
    y: Whole
    width: Count
    height: Count
    data: list[Gid] | str


class Layer(Node, kw_only=True):
    type: Literal["tilelayer", "objectgroup", "imagelayer", "group"]
    visible: bool = True
    opacity: Real = 1
    tintcolor: Colour = ""
    offsetx: Real = 0
    offsety: Real = 0
    parallaxx: Real = 1
    parallaxy: Real = 1
    # Tile layers.
    width: Count | None = None
    height: Count | None = None
    startx: Whole = 0
    starty: Whole = 0
    data: list[Gid] | str | None = None
    chunks: list[Chunk] | None = None
    encoding: Literal["", "csv", "base64"] | None = None
    compression: Literal["", "zlib", "gzip", "zstd"] | None = None
    # Object layers. An object stays raw until it is known which of its template's fields it overrides.
    objects: list[dict[str, Any]] = []
    draworder: str = "topdown"
    # Image layers.
    image: str = ""
    transparentcolor: Colour = ""
    repeatx: bool = False
    repeaty: bool = False
    # Groups.
    layers: list["Layer"] = []


class Frame(Struct):
    tileid: Count
    duration: Count


class Shapes(Node):
    objects: list[dict[str, Any]] = []


class Tile(Node):
    id: Count = 0
    image: str = ""
    imagewidth: Pixels = 0
    imageheight: Pixels = 0
    x: Pixels = 0
    y: Pixels = 0
    width: Pixels = 0
    height: Pixels = 0
    objectgroup: Shapes | None = None
    animation: list[Frame] = []


class TileGrid(Struct):
    orientation: str = "orthogonal"
    width: Pixels = 0
    height: Pixels = 0


class Tileset(Node):
    firstgid: Count = 1
    source: str = ""
    tilewidth: Pixels = 0
    tileheight: Pixels = 0
    margin: Pixels = 0
    spacing: Pixels = 0
    image: str = ""
    transparentcolor: Colour = ""
    tileoffset: Vertex = field(default_factory=Vertex)
    grid: TileGrid = field(default_factory=TileGrid)
    objectalignment: Alignment = "unspecified"
    tilerendersize: Literal["tile", "grid"] = "tile"
    fillmode: Literal["stretch", "preserve-aspect-fit"] = "stretch"
    tiles: list[Tile] | dict[Count, Tile] = []
    tileproperties: dict[Count, dict[str, Any]] = {}
    tilepropertytypes: dict[Count, dict[str, str]] = {}


class Template(Struct):
    object: dict[str, Any]
    tileset: Tileset | None = None


class Map(Node, kw_only=True):
    width: Count
    height: Count
    tilewidth: TileSide
    tileheight: TileSide
    layers: list[Layer]
    tiledversion: str | float | None = None
    orientation: str = "orthogonal"
    infinite: bool = False
    tilesets: list[Tileset] = []
    renderorder: Literal["right-down", "right-up", "left-down", "left-up"] = "right-down"
    staggeraxis: Literal["x", "y"] = "y"
    staggerindex: Literal["odd", "even"] = "odd"
    hexsidelength: Pixels = 0
    skewx: Whole = 0
    skewy: Whole = 0
    parallaxoriginx: Real = 0
    parallaxoriginy: Real = 0


class PropertyType(Struct, rename="camel"):
    """A class, or an enum, which has no members."""

    name: str = ""
    members: list[Property] = []
    use_as: list[str] = field(default_factory=lambda: ["tile", "object", "layer", "map"])


class Project(Struct, rename="camel"):
    property_types: list[PropertyType] = []


class WorldEntry(Struct, rename="camel"):
    file_name: str = ""
    x: Real = 0
    y: Real = 0


class WorldPattern(Struct, rename="camel"):
    regexp: str = ""
    multiplier_x: Real = 1
    multiplier_y: Real = 1
    offset_x: Real = 0
    offset_y: Real = 0


class World(Struct):
    maps: list[WorldEntry] = []
    patterns: list[WorldPattern] = []
