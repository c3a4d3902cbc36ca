"""What names usually mean in a level that is seen from the side."""

from navdemo.tiled import vocabulary
from navdemo.tiled.vocabulary import nouns, words_in

ONE_WAY, LADDER, HAZARD = ROLES = "one_way", "ladder", "hazard"

_LADDERS = nouns("ladder climb climbable")
_HAZARDS = nouns(
    "hazard spike lava acid saw trap death deadly kill killzone deathzone damage danger hurt harmful"
)
_ONE_WAY = nouns("oneway semisolid jumpthrough jumpthru passthrough dropthrough")
_ONE_WAY_PAIRS = {"one", "way"}, {"semi", "solid"}, {"solid", "top"}, {"jump", "thru"}
_THROUGH = {"jump", "pass", "drop", "fall"}
_GROUNDS = nouns("terrain ground floor land level main world foundation")
_SOLIDS = nouns("crate barrel brick slope ramp")
_BACKDROPS = nouns(
    "bg background backdrop back behind sky parallax fake secret hint guide camera "
    "decor deco decoration foreground fg"
)
_MOVING = nouns("moving movable moveable dynamic")
_NEGATIONS = {"no", "not", "non", "don", "dont"}
_WAYS = {"top": (0, -1), "bottom": (0, 1), "left": (-1, 0), "right": (1, 0)}


def role_of(name: str) -> str | None:
    """One of `ROLES`, or "solid_" and the one side by which it is not entered."""
    words = words_in(name)
    if words & _NEGATIONS:
        return HAZARD if "touch" in words else None
    if (
        words & _ONE_WAY
        or any(pair <= words for pair in _ONE_WAY_PAIRS)
        or ("through" in words and words & _THROUGH)
    ):
        return ONE_WAY
    if "solid" in words and len(sides := words & _WAYS.keys()) == 1 == len(words) - 1:
        return f"solid_{sides.pop()}"
    return LADDER if words & _LADDERS else HAZARD if words & _HAZARDS else None


def way_of_slope(name: str) -> tuple[int, int] | None:
    """The way on the screen that one such as "slope_topleft" faces."""
    text = vocabulary.folded(name)
    ways = [way for word, way in _WAYS.items() if word in text]
    x, y = (sum(way[axis] for way in ways) for axis in range(2))
    return (x, y) if "slope" in text and x and y else None


def is_platforms(name: str) -> bool:
    return bool(words_in(name) & nouns("platform"))


def is_ground(name: str) -> bool:
    return bool(words_in(name) & _GROUNDS) or vocabulary.is_floor(name)


def is_solid(name: str) -> bool:
    """Of an object."""
    return bool(words_in(name) & _SOLIDS) and not is_backdrop(name)


def is_backdrop(name: str) -> bool:
    """Whether it names what bodies pass: scenery, things to pick up, other actors and notes."""
    return bool(words_in(name) & _BACKDROPS) or vocabulary.is_item(name) or vocabulary.is_spawn(name)


def is_moving(name: str) -> bool:
    return bool(words_in(name) & _MOVING)
