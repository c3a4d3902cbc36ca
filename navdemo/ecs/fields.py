"""Single fields of an agent's two records. `struct` gets at one ten times as quickly as numpy does."""

import struct
from collections.abc import Callable
from typing import Any, NamedTuple

from navdemo._kernel import Record
from navdemo.crowd.agents.records import Inbox, Shown

_FORMATS = {"b1": "?", "u1": "B", "i4": "i", "i8": "q", "f8": "d", "c16": "2d"}


class Field(NamedTuple):
    is_shown: bool  # If not, it is in the inbox.
    is_vector: bool
    offset: int
    unpack: Callable[[Any, int], Any]  # From memory, and the offset of its record there.
    pack: Callable[..., None]  # Into memory, at its own offset.


def _fields_of(record: type[Record]) -> dict[str, Field]:
    fields = {}
    for name, (dtype, offset, *_) in (record.dtype.fields or {}).items():
        layout = _FORMATS[dtype.str[1:]]
        unpack = struct.Struct(f"={offset}x{layout}").unpack_from
        fields[name] = Field(
            record is Shown, dtype.kind == "c", offset, unpack, struct.Struct(layout).pack_into
        )
    return fields


FIELDS = _fields_of(Inbox) | _fields_of(Shown)
