"""Fleeing and wandering for many at once."""

import numpy as np

# One row for each request. `place` is the threat or the home, only a stroll has a seed, and the queue sets
# the serial.
NEARBY_REQUEST = np.dtype(
    [
        ("serial", "i8"),
        ("key", "i4"),
        ("start", "i4"),
        ("place", "i4"),
        ("priority", "i4"),
        ("distance", "f8"),
        ("seed", "u8"),
        ("flees", "?"),
    ],
    align=True,
)
