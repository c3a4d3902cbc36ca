"""How one kind of agent moves."""

import json
import math
import zlib
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from navdemo import _checks
from navdemo._checks import Point
from navdemo._names import ByName, normalized

MAX_SIZE = 64  # Cells. An edit costs the fourth power of the size.
PROFILE_PLAY = 0.45  # Tiles by which the disc that walls meet may be less than half of a wide profile.
LADDER_TERRAIN = "ladder"
HAZARD_TERRAIN = "hazard"


class Body(NamedTuple):
    """What true walls meet, in tiles: a disc of `radius`, or else a box in the world."""

    radius: float = 0.0
    width: float = 0.0
    height: float = 0.0


ANY_BODY = Body()  # Its table is closed only where a wall fills the cell.


class _Traits(NamedTuple):
    """A pickle holds these as a plain tuple."""

    size: int
    terrain: tuple[tuple[str, float], ...]
    elsewhere: float | None
    flies: bool = False
    keys: tuple[str, ...] = ()
    speeds: tuple[tuple[str, float], ...] = ()
    body: tuple[float, ...] = ()  # With none, shapes are whole cells to it. Only the library gives it one.
    gravity: float = 0.0  # Along y.
    jump_height: float = 0.0
    air_speed: float | None = None
    fall_speed: float = math.inf
    max_fall: float = math.inf
    climbs: bool = True
    drops_through: bool = False


_OF_GRAVITY = _Traits._fields[_Traits._fields.index("jump_height") :]


class Profile:
    """How one kind of agent moves. Immutable and hashable.

    A size-n agent at (x, y) covers `x - (n-1)//2` to `x + n//2`, likewise y, and pays the cost at (x, y).
    `terrain` maps a name to this kind's cost there: a finite cost opens that terrain's blocked cells, and
    `math.inf` forbids it. `elsewhere` is the cost of all other free cells. `keys` open the obstacles and
    links that have them. `speeds` maps a terrain's name to a factor on an agent's speed there, which sways no
    route. To one that `flies`, every cell of the map is free and costs 1. Names and keys match whatever their
    stray spaces and Unicode form.

    With `gravity`, a vector along y, it sees the map from the side: it walks on what is solid, and jumps,
    falls and climbs by the remaining arguments, which are in world units and seconds.

    >>> import math
    >>> Profile(terrain={"water": 1}, elsewhere=math.inf)
    Profile(size=1, terrain={'water': 1.0}, elsewhere=inf)
    """

    __slots__ = ("_hash", "_traits", "_without_speeds")

    def __init__(
        self,
        *,
        size: int = 1,
        terrain: Mapping[str, float] | None = None,
        elsewhere: float | None = None,
        keys: Iterable[str] = (),
        speeds: Mapping[str, float] | None = None,
        flies: bool = False,
        gravity: Point | None = None,
        jump_height: float = 0,
        air_speed: float | None = None,
        fall_speed: float = math.inf,
        max_fall: float = math.inf,
        climbs: bool = True,
        drops_through: bool = False,
    ) -> None:
        traits = _Traits(
            _checked_size(size),
            _checked_by_terrain(terrain, "terrain", "costs", or_inf=True),
            None if elsewhere is None else _checks.positive(elsewhere, "elsewhere", or_inf=True),
            _checks.flag(flies, "flies"),
            _checked_keys(keys),
            _checked_by_terrain(speeds, "speeds", "factors", or_inf=False),
            (),
            _checked_gravity(gravity),
            _checks.number(jump_height, "jump_height", least=0),
            None if air_speed is None else _checks.positive(air_speed, "air_speed"),
            _checks.positive(fall_speed, "fall_speed", or_inf=True),
            math.inf if _checks.distance(max_fall, "max_fall") == _checks.LARGEST else float(max_fall),
            _checks.flag(climbs, "climbs"),
            _checks.flag(drops_through, "drops_through"),
        )
        if traits.gravity and air_speed is None:
            raise ValueError(
                "a profile with gravity needs an air_speed: the most that it moves sideways in the air"
            )
        for name in () if traits.gravity else _OF_GRAVITY:
            if getattr(traits, name) != _Traits._field_defaults[name]:
                raise ValueError(f"a profile needs gravity to have {name}")
        for name in "terrain", "elsewhere", "keys", "gravity":
            if traits.flies and getattr(traits, name):
                raise ValueError(
                    f"a profile that flies ignores all that is on the map, so it cannot have {name}"
                )
        self.__setstate__(traits)

    def __getstate__(self) -> tuple[Any, ...]:
        return tuple(self._traits)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        traits = self._traits = _Traits(*state)
        # Numbers hash alike in every process. Strings and None do not.
        costs = (cost for _, cost in traits.terrain + traits.speeds)
        keys = zlib.crc32(ascii(traits.keys).encode())
        jumping = (traits.gravity, traits.jump_height) if traits.gravity else ()
        self._hash = hash(
            (traits.size, traits.elsewhere or 0, traits.flies, keys, *costs, *traits.body, *jumping)
        )
        self._without_speeds = _with(self, speeds=()) if traits.speeds else None  # Every query asks for it.

    @property
    def size(self) -> int:
        """The side of the footprint, in cells."""
        return self._traits.size

    @property
    def terrain(self) -> Mapping[str, float]:
        """This kind's cost on each named terrain."""
        return MappingProxyType(ByName(self._traits.terrain))

    @property
    def elsewhere(self) -> float | None:
        """The cost of all other free cells, or None for the grid's own."""
        return self._traits.elsewhere

    @property
    def keys(self) -> frozenset[str]:
        """The keys that it holds."""
        return frozenset(self._traits.keys)

    @property
    def speeds(self) -> Mapping[str, float]:
        """The factor on an agent's speed on each named terrain."""
        return MappingProxyType(ByName(self._traits.speeds))

    @property
    def flies(self) -> bool:
        """Whether it ignores all that is on the map."""
        return self._traits.flies

    @property
    def gravity(self) -> Point | None:
        """In world units a second squared, or None for one that sees the map from above."""
        return (0.0, self._traits.gravity) if self._traits.gravity else None

    @property
    def jump_height(self) -> float:
        """The most that its feet rise in a jump."""
        return self._traits.jump_height

    @property
    def air_speed(self) -> float | None:
        """The most that it moves sideways in the air."""
        return self._traits.air_speed

    @property
    def fall_speed(self) -> float:
        """The fastest that it falls."""
        return self._traits.fall_speed

    @property
    def max_fall(self) -> float:
        """The deepest drop that it chooses."""
        return self._traits.max_fall

    @property
    def climbs(self) -> bool:
        """Whether it uses cells of the terrain "ladder"."""
        return self._traits.climbs

    @property
    def drops_through(self) -> bool:
        """Whether it may drop through a one-way platform."""
        return self._traits.drops_through

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Profile) and self._traits == other._traits

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        rest = f", keys={self._traits.keys}" * bool(self.keys)
        rest += f", speeds={dict(self.speeds)}" * bool(self.speeds) + ", flies=True" * self.flies
        for name in ("gravity", *_OF_GRAVITY) if self.gravity else ():
            rest += f", {name}={getattr(self, name)}"
        return f"Profile(size={self.size}, terrain={dict(self.terrain)}, elsewhere={self.elsewhere}{rest})"


def checked_profile(profile: object) -> Profile:
    """`profile`, or the default for None."""
    if profile is None:
        return DEFAULT_PROFILE
    if not isinstance(profile, Profile):
        raise TypeError(f"profile must be a Profile or None, not {profile!r}")
    return profile


def resized(profile: Profile, size: int) -> Profile:
    """The same profile with another size."""
    return _with(profile, size=_checked_size(size))


def body_of(profile: Profile) -> Body | None:
    return Body(*profile._traits.body) if profile._traits.body else None


def with_body(profile: Profile, body: Body | None) -> Profile:
    return _with(profile, body=tuple(body or ()))


def floor_profile(profile: Profile) -> Profile:
    """The one that has the prices of this one's cells, each taken alone."""
    traits = profile._traits
    if traits.gravity or (traits.size == 1 and not traits.body):  # With gravity, its table has its own.
        return profile
    return _with(profile, size=1, body=traits.body and tuple(ANY_BODY))


def without_speeds(profile: Profile) -> Profile:
    """The profile whose tables and paths this one shares."""
    return profile._without_speeds or profile


def without_keys(profile: Profile) -> Profile:
    return _with(profile, keys=()) if profile._traits.keys else profile


def without_gravity(profile: Profile) -> Profile:
    defaults = {name: _Traits._field_defaults[name] for name in ("gravity", *_OF_GRAVITY)}
    return _with(profile, **defaults) if profile._traits.gravity else profile


def landmark_profile(profile: Profile) -> Profile:
    """The one whose landmarks this one shares. No walk is shorter for this."""
    if profile._traits.gravity:  # Floors are few enough to search with none.
        return Profile(flies=True)
    return without_keys(floor_profile(profile) if profile._traits.body else profile)


def checksum_of(profile: Profile) -> int:
    """Alike in every process, whatever subclass of `str` the game names its terrains with."""
    return zlib.crc32(json.dumps(profile._traits).encode())


def checked_key(key: object, name: str = "key") -> str:
    if not (tidy := normalized(_checks.text(key, name))):
        raise ValueError(f"{name} must not be empty or only spaces")
    return tidy


def _with(profile: Profile, **changes: Any) -> Profile:
    changed = Profile.__new__(Profile)
    changed.__setstate__(profile._traits._replace(**changes))
    return changed


def _checked_gravity(gravity: object) -> float:
    if gravity is None:
        return 0.0
    x, y = _checks.point(gravity, "gravity")
    if x or not y:
        raise ValueError(f"gravity must be a vector along y, such as (0, -1200), not {gravity!r}")
    return math.copysign(_checks.positive(abs(y), "the strength of gravity"), y)


def _checked_size(size: object) -> int:
    return _checks.integer(size, "size", least=1, most=MAX_SIZE)


def _checked_by_terrain(
    values: object, name: str, noun: str, *, or_inf: bool
) -> tuple[tuple[str, float], ...]:
    values = {} if values is None else values
    if not isinstance(values, Mapping) or not all(isinstance(terrain, str) for terrain in values):
        raise TypeError(f"{name} must map names to {noun}, not {values!r}")
    checked: dict[str, float] = {}
    for spelling, value in values.items():
        terrain = normalized(spelling)
        number = _checks.positive(value, f"{name}[{spelling!r}]", or_inf=or_inf)
        if checked.setdefault(terrain, number) != number:
            raise ValueError(f"{name} spells {terrain!r} in two ways, with different {noun}: {values!r}")
    return tuple(sorted(checked.items()))


def _checked_keys(keys: object) -> tuple[str, ...]:
    if isinstance(keys, str | bytes) or not isinstance(keys, Iterable):
        raise TypeError(f"keys must be a collection of strings, such as ['red'], not {keys!r}")
    return tuple(sorted({checked_key(key, "each of keys") for key in keys}))


DEFAULT_PROFILE = Profile()
