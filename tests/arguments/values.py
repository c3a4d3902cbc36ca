"""Arguments that a careless caller might pass."""

import contextlib
import math
import reprlib
from fractions import Fraction

import numpy as np

from navdemo import Profile

NAN, INF = math.nan, math.inf
JUNK = [
    None,
    "",
    "ab",
    b"ab",
    object(),
    {},
    [[]],
    [[1, 2], [3]],
    1j,
    np.zeros((2, 2, 2)),
    np.array(["1", "2"]),
]
NUMBERS = [
    *(NAN, INF, -INF, 0, -0.0, -1, 0.5, 2, True, 5e-324, 1e-15, 1e-7, 31, 1e9, 1e15, -1e15, 1e308),
    *(2**30, 2**31 - 1, -(2**31), 2**32 + 1, 2**63 - 1, 2**63, 2**64, -(2**63), 10**400, Fraction(3, 2)),
    *(
        np.float16(3),
        np.float16(INF),
        np.float32(NAN),
        np.float32(INF),
        np.int8(-128),
        np.uint8(255),
        np.uint64(2**64 - 1),
    ),
]


def frozen(array):
    array.flags.writeable = False
    return array


PAIRS = [
    *((number, 1) for number in NUMBERS),
    *((number, number) for number in (NAN, -1, 0, 1e15, -1e15, 2**31 - 1, 2**63 - 1, np.uint8(255))),
    *((), (1,), (1, 1, 1), ("1", "1"), (None, None), 1, NAN, np.array(1), range(2)),
    *(np.array([1, 2], kind) for kind in ("i1", "u8", ">i4", "f2", "f4", "?", "O", "c16")),
    np.arange(4)[::2],
    frozen(np.array([1, 2])),
]
MANY = [
    *PAIRS,
    *([], np.empty((0, 2)), np.empty((2, 0)), np.ones((2, 3), int), {(1, 1), (2, 2)}, [(1, 1)] * 500),
    *([(1, 1), (number, 1)] for number in (NAN, INF, -1, 99, 1e15, 2**63 - 1, 2**64, None)),
    np.array([[0, 1, 2], [2, 1, 0]]).T,
    np.array([[2, 1], [0, 0], [1, 2]], np.uint8)[::-2],
    np.broadcast_to(np.int16(2), (3, 2)),
]
FLAGS = [NAN, -1, 2**64, np.True_, np.ones(2)]
PROFILES = [1, Profile, Profile(size=2), Profile(size=64), Profile(elsewhere=INF), Profile(elsewhere=1e15)]


@contextlib.contextmanager
def naming(value):
    try:
        yield
    except Exception as error:
        error.add_note(f"The value was {reprlib.repr(value)}")
        raise
