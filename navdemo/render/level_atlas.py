"""The pictures that a level uses, cut from its images and packed into one."""

import math
import pathlib
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from navdemo._checks import Point
from navdemo._kernel import Bytes, Floats, Longs
from navdemo.tiled.files import beside
from navdemo.tiled.tiles import Tile

# Pictures start on multiples of 2 ** MIP_LEVELS, so that no texel of any smaller copy mixes two of them.
MIP_LEVELS = 3
_ALIGNMENT = 2**MIP_LEVELS
_FLAT_SIDE = 32  # Pixels in the picture that stands in for a missing one.
_FORMATS = "PNG", "JPEG", "GIF", "BMP", "WEBP", "TGA", "TIFF"


class Picture(NamedTuple):
    number: int  # Its row in the boxes that `Atlas.packed` returns.
    size: Point
    inked: Floats  # The part that is kept: left, top, right and bottom, as shares of the whole.


class Flat(NamedTuple):
    """What stands in for a missing picture: one colour, inside an outline that lies in the unit square."""

    colour: tuple[int, int, int]
    outline: Floats
    size: Point


class Atlas:
    def __init__(self, folder: pathlib.Path | None) -> None:
        """Images are looked for in `folder`, by their file names, before the place that the level gives."""
        self.warnings: list[str] = []
        self.unusable: list[str] = []  # A warning for each image. An image collection may have hundreds.
        self._folder = folder
        self._images: dict[tuple[pathlib.Path, str], Image.Image | None] = {}
        self._pictures: dict[Hashable, Picture] = {}
        self._pieces: list[Image.Image] = []

    def whole(self, file: pathlib.Path, reference: str, colour_key: str) -> Picture | None:
        image = self._image(beside(file, reference), colour_key)
        return self._cut(image, 0, 0, *image.size) if image else None

    def of_tile(self, tile: Tile) -> Picture | None:
        """None if its image is missing, or has no such tile."""
        own = tile.source
        sheet = tile.tileset.source
        image = self._image_of(tile)
        if image is None:
            return None
        if own.image:
            return self._cut(image, own.x, own.y, own.width or image.width, own.height or image.height)
        width, height = tile.size
        row, column = divmod(own.id, _columns(tile, image))
        left = sheet.margin + column * (width + sheet.spacing)
        top = sheet.margin + row * (height + sheet.spacing)
        return self._cut(image, left, top, width, height)

    def tile_below(self, tile: Tile) -> Tile | None:
        """The one under it in its sheet, if the level uses that."""
        image = None if tile.source.image else self._image_of(tile)
        return tile.tileset.tiles.get(tile.source.id + _columns(tile, image)) if image else None

    def flat(self, flat: Flat) -> Picture:
        colour, outline, size = flat
        key = colour, outline.tobytes()
        if key not in self._pictures:
            piece = Image.new("RGBA", (_FLAT_SIDE, _FLAT_SIDE))
            corners = (outline * _FLAT_SIDE - 0.5).round().ravel().tolist()
            ImageDraw.Draw(piece).polygon(corners, fill=colour, outline=colour)
            self._add(key, piece)
        return self._pictures[key]._replace(size=size)

    def packed(self, longest_side: int) -> tuple[Bytes, Floats]:
        """The atlas as premultiplied RGBA, and each picture's left, top, width and height in it."""
        sizes = np.array([piece.size for piece in self._pieces], np.int64).reshape(-1, 2)
        shrink = 1
        while True:
            shrunk = -(-sizes // shrink)
            rooms = -(-shrunk // _ALIGNMENT) * _ALIGNMENT
            corners = _shelved(rooms)
            width, height = (corners + rooms).max(axis=0, initial=_ALIGNMENT)
            if max(width, height) <= longest_side or (shrunk == 1).all():
                break
            shrink *= 2
        if shrink > 1:
            self.warnings.append(f"the images do not fit one texture, and are drawn at 1/{shrink} resolution")
        pixels = np.zeros((height, width, 4), np.uint8)
        for piece, (left, top), (wide, high) in zip(self._pieces, corners, rooms, strict=True):
            content = np.asarray(piece.convert("RGBa").reduce(shrink))
            spare = (0, high - content.shape[0]), (0, wide - content.shape[1]), (0, 0)
            pixels[top : top + high, left : left + wide] = np.pad(content, spare, "edge")
        return pixels, np.hstack([corners, shrunk]).astype(np.float64)

    def _cut(self, image: Image.Image, left: int, top: int, width: int, height: int) -> Picture | None:
        if left + width > image.width or top + height > image.height:
            return None
        key = id(image), left, top, width, height
        if key not in self._pictures:
            self._add(key, image.crop((left, top, left + width, top + height)))
        return self._pictures[key]

    def _add(self, key: Hashable, piece: Image.Image) -> None:
        """Clear margins are cut off: on tall isometric tiles they are most of the pixels to blend."""
        inked = piece.getbbox() or (0, 0, 1, 1)
        self._pictures[key] = Picture(len(self._pieces), piece.size, np.divide(inked, piece.size * 2))
        self._pieces.append(piece.crop(inked))

    def _image_of(self, tile: Tile) -> Image.Image | None:
        sheet = tile.tileset.source
        reference = tile.source.image or sheet.image
        return (
            self._image(beside(tile.tileset.file, reference), sheet.transparentcolor) if reference else None
        )

    def _image(self, path: pathlib.Path, colour_key: str) -> Image.Image | None:
        if (path, colour_key) not in self._images:
            try:
                is_overridden = self._folder and (self._folder / path.name).is_file()
                folder = self._folder if self._folder and is_overridden else path.parent
                image = _opened(folder / path.name, colour_key)
            except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
                cause = getattr(error, "strerror", None) or error
                self.unusable.append(f"cannot use the image {path}, so its tiles are flat colours: {cause}")
                image = None
            self._images[path, colour_key] = image
        return self._images[path, colour_key]


def rgba_of(colour: str) -> tuple[int, int, int, int]:
    """Tiled's #RRGGBB or #AARRGGBB. No colour is white."""
    alpha, red, green, blue = bytes.fromhex(colour.lstrip("#").rjust(8, "f"))
    return red, green, blue, alpha


def _columns(tile: Tile, image: Image.Image) -> int:
    """Of the sheet that a tile is cut from. Tiled too counts them from the image."""
    sheet = tile.tileset.source
    return max((image.width - sheet.margin + sheet.spacing) // (tile.size[0] + sheet.spacing), 1)


def _opened(path: pathlib.Path, colour_key: str) -> Image.Image:
    if not path.is_file():
        raise OSError("there is no such file")
    with Image.open(path, formats=_FORMATS) as image:
        pixels = np.array(image.convert("RGBA"))
    if colour_key:
        pixels[(pixels[..., :3] == rgba_of(colour_key)[:3]).all(axis=-1)] = 0
    return Image.fromarray(pixels)


def _shelved(sizes: Longs) -> Longs:
    """The corners of boxes laid on shelves, tallest first, in about a square."""
    shelf_width = max(math.isqrt(int(sizes.prod(axis=1).sum())), sizes[:, 0].max(initial=0))
    corners = np.zeros_like(sizes)
    left = top = bottom = 0
    for number in np.argsort(-sizes[:, 1], kind="stable"):
        width, height = sizes[number]
        if left + width > shelf_width:
            left, top = 0, bottom
        corners[number] = left, top
        left = left + width
        bottom = max(bottom, top + height)
    return corners
