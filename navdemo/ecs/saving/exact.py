"""What ties a save's agents to the slots of its exact part."""

import dataclasses

import numpy as np

from navdemo._archive import ANY, FINITE_OR_NAN, Archive, Range
from navdemo._kernel import Bytes, Ints, Longs, Records
from navdemo.crowd.following.advance import Ending
from navdemo.crowd.state import CrowdState
from navdemo.grid.grid import layers_of
from navdemo.navigation.system import serialize_system
from navdemo.saves.crowd_state import serialize_crowd

NOT_JOINED = -1


@dataclasses.dataclass
class SlotTable:
    """The first three have a row for each agent of the durable part."""

    slots: Ints  # Or `NOT_JOINED`, for one created since the last frame.
    endings: Bytes  # What the last frame reported of it.
    bodies: Records  # What its position component holds, or NaN.
    gone_slots: Ints  # Of agents deleted since the last frame, which hold them until the next...
    gone_entities: Longs  # ...and their entities.

    @classmethod
    def blank(cls, count: int) -> "SlotTable":
        rows = (np.zeros(count, dtype) for dtype in (np.int32, np.uint8, np.complex128))
        return cls(*rows, np.zeros(0, np.int32), np.zeros(0, np.int64))  # type: ignore[call-arg, arg-type]


def serialize_exact_part(archive: Archive, state: CrowdState, slot_table: SlotTable) -> None:
    layers_of(state.navigation.grid).serialize(archive)
    serialize_system(archive, state.navigation)
    serialize_crowd(archive, state)
    archive.fill(slot_table.slots, Range(NOT_JOINED, len(state.agents.inbox) - 1))
    archive.fill(slot_table.endings, Range(Ending.NONE, Ending.FAILURE))
    archive.fill(slot_table.bodies, FINITE_OR_NAN)
    slot_table.gone_slots = archive.array(slot_table.gone_slots, ANY)
    count = len(slot_table.gone_slots)
    slot_table.gone_entities = archive.array(slot_table.gone_entities, ANY, Range(count, count))
    if archive.is_loading:
        slots = np.append(slot_table.slots[slot_table.slots != NOT_JOINED], slot_table.gone_slots)
        archive.require(np.array_equal(np.sort(slots), state.slots), "slots that do not match the agents")
