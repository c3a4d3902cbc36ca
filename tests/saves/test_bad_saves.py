"""A bad save raises `SaveError` with its cause and changes nothing. One that is accepted is safe to play."""

import pickle
import random
import struct
import tracemalloc

import esper
import numpy as np
import pytest

import navdemo
from navdemo.saves import container
from tests.modes import in_every_mode
from tests.saves.forging import NO_PART, document_of, fuzz, with_document
from tests.saves.village import village


@pytest.fixture
def data():
    data = village().save()
    esper.switch_world("restored")
    return data


def refusal_of(data):
    grid = navdemo.Grid(np.zeros((16, 24)), tile_size=10, origin=(100, 0), diagonals="one_free")
    door, entity = grid.add_obstacle((1, 1)), esper.create_entity()
    with pytest.raises(navdemo.SaveError) as refusal:
        navdemo.restore(data, grid=grid, entities={1: entity})
    assert (grid.obstacles, door.enabled, grid.blocked.sum(), grid.links) == ((door,), True, 1, ())
    assert (esper.components_for_entity(entity), esper.create_entity()) == ((), entity + 1)
    assert esper.get_processor(navdemo.LocateProcessor) is None
    return str(refusal.value)


def test_a_save_error_is_a_value_error():
    assert issubclass(navdemo.SaveError, ValueError)


def test_a_save_cut_anywhere_is_truncated(data):
    for length in [*range(80), *range(80, len(data), 997), len(data) - 1]:
        assert "truncated" in refusal_of(data[:length])


def test_any_flipped_bit_is_noticed(data):
    for place in [*range(64), *random.Random(0).sample(range(len(data)), 100)]:
        damaged = bytearray(data)
        damaged[place] ^= 1 << place % 8
        cause = refusal_of(damaged)
        assert "damaged" in cause or place < 48


def test_other_files_and_later_versions_say_what_they_are(data):
    for foreign in b"\x89PNG\r\n\x1a\n" + bytes(99), b"{}", pickle.dumps(data):
        assert "not a navdemo save" in refusal_of(foreign)
    assert "newer navdemo: its format is version 3" in refusal_of(data[:8] + struct.pack("<I", 3) + data[12:])
    assert "damaged" in refusal_of(data + b"\0")


def edited(data, *path, to):
    holder = document = document_of(data)
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = to(holder[path[-1]]) if callable(to) else to
    return with_document(data, document)


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (("map", "width"), 25, "wrong number of bytes for walls"),
        (("map", "width"), 2**24, "too large"),
        (("map", "costs"), lambda old: bytes(8) + old[8:], "a value of costs outside"),
        (("map", "lattice", "u_step"), [0, 0], "stretched"),
        (("map", "links", 0, "to_cell"), 384, "does not join two cells"),
        (("map", "edges"), struct.pack("<2i", 0, 5), "share no side"),
        (("crowd", "facings"), 0, "facings"),
        (("profiles", 0, "terrain"), {"mud": -1.0}, "mud"),
        (("agents", "position"), lambda old: b"\xff" * 8 + old[8:], "a value of position outside"),
        (("agents", "entity"), lambda old: old[8:16] + old[8:], "one entity twice"),
        (("agents", "queued"), lambda old: struct.pack("<i", 2**30) + old[4:], "too large"),
        (("point_lists",), [], "no points"),
    ],
)
def test_a_wrong_value_under_a_right_checksum_is_named(data, path, value, cause):
    assert cause in refusal_of(edited(data, *path, to=value))


def test_sizes_past_the_limits_are_refused_before_anything_is_allocated(data):
    (zeros := container.Compressor()).write(bytes(2**25))
    bomb = zeros.close()
    forgeries = [
        (container.pack(bomb._replace(size=2**31 + 1), NO_PART), "too large"),
        (container.pack(bomb._replace(size=100), NO_PART), "damaged"),
        (container.pack(container.compressed(b"\x91" * 100_000), NO_PART), "damaged"),
        (container.pack(container.unpack(memoryview(data))[0], bomb), "damaged"),
        (edited(data, "map", "height", to=2**22), "too large"),
    ]
    tracemalloc.start()
    for forged, cause in forgeries:
        assert cause in refusal_of(forged)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**23


@pytest.mark.slow(cases=1)
@in_every_mode
@pytest.mark.parametrize("seed", range(4))
def test_a_forged_save_is_refused_or_safe_to_play(mode, seed):
    assert 0 < fuzz(mode, seed, 30) < 30
