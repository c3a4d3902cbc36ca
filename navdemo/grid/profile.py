"""How one kind of agent moves."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import TypeAlias

from navdemo import _checks

MAX_SIZE = 64  # Cells. An edit costs the fourth power of the size.

_Key: TypeAlias = tuple[int, tuple[tuple[str, float], ...], float | None]


class Profile:
    """How one kind of agent moves. Immutable and hashable.

    A size-n agent at (x, y) covers `x - (n-1)//2` to `x + n//2`, likewise y, and pays the cost at (x, y).
    `terrain` maps a name to this kind's cost there: a finite cost opens that terrain's blocked cells, and
    `math.inf` forbids it. `elsewhere` is the cost of all other free cells.

    >>> import math
    >>> Profile(terrain={"water": 1}, elsewhere=math.inf)
    Profile(size=1, terrain={'water': 1.0}, elsewhere=inf)
    """

    __slots__ = ("_hash", "_key")

    def __init__(
        self, *, size: int = 1, terrain: Mapping[str, float] | None = None, elsewhere: float | None = None
    ) -> None:
        terrain = {} if terrain is None else terrain
        if not isinstance(terrain, Mapping) or not all(isinstance(name, str) for name in terrain):
            raise TypeError(f"terrain must map names to costs, not {terrain!r}")
        key = (
            _checks.integer(size, "size", least=1, most=MAX_SIZE),
            tuple(
                (name, _checks.positive(terrain[name], f"terrain[{name!r}]", or_inf=True))
                for name in sorted(terrain)
            ),
            None if elsewhere is None else _checks.positive(elsewhere, "elsewhere", or_inf=True),
        )
        self.__setstate__(key)

    def __getstate__(self) -> _Key:
        return self._key

    def __setstate__(self, key: _Key) -> None:
        self._key = size, terrain, elsewhere = key
        # Numbers hash alike in every process. Strings and None do not.
        self._hash = hash((size, elsewhere or 0, *(cost for _, cost in terrain)))

    @property
    def size(self) -> int:
        """The side of the footprint, in cells."""
        return self._key[0]

    @property
    def terrain(self) -> Mapping[str, float]:
        """This kind's cost on each named terrain."""
        return MappingProxyType(dict(self._key[1]))

    @property
    def elsewhere(self) -> float | None:
        """The cost of all other free cells, or None for the grid's own."""
        return self._key[2]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Profile) and self._key == other._key

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        return f"Profile(size={self.size}, terrain={dict(self.terrain)}, elsewhere={self.elsewhere})"


DEFAULT_PROFILE = Profile()


def checked_profile(profile: object) -> Profile:
    """`profile`, or the default for None."""
    if profile is None:
        return DEFAULT_PROFILE
    if not isinstance(profile, Profile):
        raise TypeError(f"profile must be a Profile or None, not {profile!r}")
    return profile
