"""Text over the map. It is all plain labels, so nothing in a level or an error is read as markup."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pyglet
from pyglet.shapes import Rectangle
from pyglet.text import Label

BACKDROP = 17, 19, 27
ACCENT = 255, 206, 92
TEXT = 230, 233, 242
DIM = 150, 158, 180
FONT = "Segoe UI", "Helvetica Neue", "DejaVu Sans"

PANEL_WIDTH = 272
_PAPER = (27, 30, 42)
_ALARM = (150, 36, 44)
_BAR = (44, 58, 96)
# Pixels, and points for the font.
_MARGIN = 14
_ROW_HEIGHT = 19
_HEADING_GAP = 10
_FONT_SIZE = 9.5
_KEYS_WIDTH = 92
_LONGEST_NOTICE = 400  # Characters.


class Row(NamedTuple):
    name: str
    value: str = ""
    bar: float = 0.0  # The share of the row that a bar fills.
    is_heading: bool = False
    is_key: bool = False  # Its value explains its name, rather than the other way round.
    is_lit: bool = False


def heading(name: str, value: str = "") -> Row:
    return Row(name.upper(), value, is_heading=True)


def label(text: str = "", **style: Any) -> Label:
    style = {"font_name": FONT, "font_size": _FONT_SIZE, "color": TEXT, **style}
    return Label(text, **style)


class Panel:
    """A column of rows. Laying text out is slow, so only the rows that changed are done again."""

    def __init__(self) -> None:
        self._batch = pyglet.graphics.Batch()
        self._layers = [pyglet.graphics.Group(order) for order in range(3)]
        self._paper = Rectangle(0, 0, 0, 0, _PAPER, batch=self._batch, group=self._layers[0])
        self._shown: dict[tuple[Row, int, int], list[Any]] = {}

    def show(self, rows: Sequence[Row], right: int, top: int) -> None:
        left = right - PANEL_WIDTH
        y = top - _MARGIN // 2
        self._paper.x = left
        self._paper.width = PANEL_WIDTH
        self._paper.height = top
        before = self._shown
        self._shown = {}
        for row in rows:
            y -= _ROW_HEIGHT + _HEADING_GAP * row.is_heading
            self._shown[row, left, y] = before.pop((row, left, y), []) or self._lay_out(row, left, y)
        for parts in before.values():
            for part in parts:
                part.delete()

    def draw(self) -> None:
        self._batch.draw()

    def _lay_out(self, row: Row, left: int, y: int) -> list[Any]:
        left = left + _MARGIN
        width = PANEL_WIDTH - 2 * _MARGIN
        style = {"y": y, "batch": self._batch, "group": self._layers[2]}
        bright, dim = (ACCENT, ACCENT) if row.is_lit else (TEXT, DIM)
        if row.is_key:
            return [
                label(row.name, x=left, color=bright, **style),
                label(row.value, x=left + _KEYS_WIDTH, color=dim, **style),
            ]
        name_style = {"color": ACCENT, "weight": "bold"} if row.is_heading else {"color": DIM}
        bar = left - 4, y - 4, (width + 8) * min(row.bar, 1), _ROW_HEIGHT - 2
        return [
            label(row.name, x=left, **name_style, **style),
            label(row.value, x=left + width, anchor_x="right", **style),
            Rectangle(*bar, _BAR, batch=self._batch, group=self._layers[1]),
        ]


class Notice:
    """A strip of wrapped text along the top or the bottom of the map."""

    def __init__(self, *, is_alarm: bool) -> None:
        self._is_alarm = is_alarm
        self._paper = Rectangle(0, 0, 0, 0, (*(_ALARM if is_alarm else _PAPER), 235))
        self._label = label(x=_MARGIN, width=1, multiline=True, anchor_y="bottom", font_size=_FONT_SIZE + 1)

    def show(self, text: str, right: int, top: int) -> None:
        text = text[:_LONGEST_NOTICE]
        width = max(right - 2 * _MARGIN, 1)
        if (text, width) != (self._label.text, self._label.width):
            self._label.width = width
            self._label.text = text
        height = self._label.content_height + _MARGIN
        bottom = top - height if self._is_alarm else 0
        self._paper.y = bottom
        self._paper.width = right
        self._paper.height = height
        self._label.y = bottom + _MARGIN // 2

    def draw(self) -> None:
        if self._label.text:
            self._paper.draw()
            self._label.draw()
