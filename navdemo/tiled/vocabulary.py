"""What names in a level usually mean. `languages` and `side_words` have more words."""

import functools
import itertools
import re
import unicodedata

from navdemo._names import normalized
from navdemo.tiled import languages

_UNACCENTED = str.maketrans("\u0131\u0142\u00f8", "ilo")  # Unicode does not take these letters apart.


def _unaccented(text: str) -> str:
    """Only the accents of alphabets go. In Japanese, a mark makes another word."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))
    return normalized(bare).translate(_UNACCENTED)


def _words(text: str) -> frozenset[str]:
    return frozenset(_unaccented(text).split())


def nouns(text: str) -> frozenset[str]:
    """Each word and its plurals, right or wrong."""
    return frozenset(
        form for word in text.split() for form in (word, word + "s", word + "es", word[:-1] + "ies")
    )


_COLLISION = nouns("collision collide collider collidable collideable colliding") | _words(
    languages.COLLISION
)
# Words that say that a thing blocks, or that it does not.
_BLOCKING = (
    _COLLISION
    | nouns("solid obstacle obstruction blocker")
    | _words(languages.OBSTACLES)
    | _words("blocking blocked boundaries impassable impassible unpassable unwalkable nonwalkable nowalk")
)
_PASSABLE = _words("walkable passable traversable navigable walk pass")
_NEGATIONS = _words("no non not cannot cant dont") | _words(languages.NEGATIONS)

# Nouns for things that block. A wall may be only a picture of one, with its real shape marked elsewhere.
_LEADING_WALLS = _words(languages.LEADING_WALLS)
_WALLS = nouns("wall block") | _words(languages.WALLS) | _LEADING_WALLS
_BARRIERS = nouns("barrier border boundary hitbox")
_SCENERY = nouns(
    "tree bush hedge forest rock stone boulder cliff mountain hill water river lake sea ocean lava pit hole "
    "fence building house tower castle structure pillar column statue fountain platform bounds "
    "furniture table desk bed chair counter shelf bookshelf crate barrel"
)

# Nouns for objects that only mark a place.
_ACTORS = nouns("spawn spawner spawnpoint start player hero npc enemy monster mob")
_EVENTS = nouns("spawn spawner trigger teleport teleporter warp portal camera enter")
_PLACES = (
    _ACTORS | _EVENTS | nouns("item pickup coin loot event entrance transition checkpoint waypoint patrol")
)
_WAYS_OUT = nouns("exit entrance portal teleport teleporter warp transition door doorway stair staircase")
_ITEMS = nouns(
    "item pickup powerup collectible collectable coin gem loot treasure chest key weapon sword axe bow gun "
    "ammo armor armour shield helmet ring potion scroll food equipment upgrade goods merchandise"
)
_TRADE = nouns("shop store merchant vendor sale")
_SENSORS = nouns("sensor trigger hurtbox interact interaction interactable detector detection")
_EFFECTS = nouns("light lamp torch camera sound audio particle effect label sign decoration")
_FLOORS = nouns("floor ground") | _words(languages.FLOORS)
_EMPTY = _words("void empty none blank air free floor ground") | _PASSABLE
_DECOR = nouns("scenery decor deco decoration prop object detail furniture shadow")
# Nouns for ground that has a walking cost.
_TERRAINS = _FLOORS | nouns(
    "terrain zone area region cost slow rough difficult road path trail bridge grass dirt sand gravel mud "
    "swamp bog marsh puddle water river ford lava snow ice forest bush hill rubble web fire trap spike "
    "hazard danger door gate stair ladder"
)
# Nouns for what may block walking and lies too low to hide anything.
_LOW = nouns("water river lake sea ocean pond pool stream moat lava magma acid pit hole chasm abyss")
_SIGHT = _words("sight vision view visibility los fov")
_OVERHEAD = _words("above over overhead foreground top roof")

# Words for properties that say where something leads.
_HEADINGS = _words("target destination dest to goto next leads link exit warp teleport transition")
_MAPS = _words("map level scene world stage")
_HANDLES = _words("is name id file path object point room")

# Words that add nothing to a name. `ge` is the prefix of the Grid Engine library.
_FILLER = _words("is can has ge tile tiles object objects layer map world level invisible movement") | _words(
    languages.FILLER
)
_QUALIFIERS = _FILLER | nouns(
    "box rect rectangle shape polygon line area zone point position location "
    "north south east west left right top bottom upper lower front back inner outer"
)

_PREPOSITIONS = _words(languages.PREPOSITIONS)

# Chinese, Japanese and Korean may write words with nothing between them. The longest is tried first.
_FIRST_UNSPACED = "\u3040"
_UNSPACED = re.compile(
    "|".join(
        sorted(
            (word for word in _BLOCKING | _WALLS | _FLOORS | _NEGATIONS | _FILLER if word >= _FIRST_UNSPACED),
            key=lambda word: (-len(word), word),
        )
    )
)

_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")  # But "NPCs" is one word.
_WORD = re.compile(r"[^\W\d_]+")

_remembered = functools.lru_cache(16384)  # A level asks about a few names many times.


@_remembered
def folded(name: str) -> str:
    """For comparing names, whatever their letter case, spaces and Unicode form."""
    return normalized(name).casefold()


def words_in(name: str) -> set[str]:
    """The words of a name, whether spaces, punctuation, digits or capitals part them.

    >>> sorted(words_in("NPCCollision_2 non-solid"))
    ['collision', 'non', 'npc', 'solid']
    """
    return set(_in_order(name))


@_remembered
def _in_order(name: str) -> tuple[str, ...]:
    if not name.isascii():
        name = _UNSPACED.sub(r" \g<0> ", _unaccented(name))
    return tuple(_WORD.findall(_CAPITAL.sub(" ", name).casefold()))


@_remembered
def _subject(name: str) -> str:
    """The word that says what a thing is: "wall" in "house wall left", but "torch" in "wall torch"."""
    words = [word for word in _in_order(name) if word not in _QUALIFIERS]
    if not words or not _NEGATIONS.isdisjoint(words):
        return ""
    if words[0] in _LEADING_WALLS:
        return words[0]
    return next((word for word, after in itertools.pairwise(words) if after in _PREPOSITIONS), words[-1])


def _has(name: str, words: frozenset[str]) -> bool:
    return not words.isdisjoint(_in_order(name))


def layer_blocks(name: str) -> bool | None:
    """What a layer's name says outright, if anything."""
    if _has(name, _BLOCKING):
        return not _has(name, _NEGATIONS)
    return True if _has(name, _PASSABLE) and _has(name, _NEGATIONS) else None


@_remembered
def property_blocks(name: str) -> bool | None:
    """What a property says by being true: `isSolid` that its owner blocks, `can_walk` that it does not."""
    words = words_in(name) - _FILLER
    meant = words - _NEGATIONS
    if len(meant) != 1 or not meant <= _BLOCKING | _WALLS | _PASSABLE | {"barrier"}:
        return None
    return meant.isdisjoint(_PASSABLE) == (meant == words)


@_remembered
def property_hides(name: str) -> bool | None:
    """What a property says by being true: `opaque` that its owner hides, `see_through` that it does not."""
    words = words_in(name) - _FILLER - {"line", "of"}
    meant = words - _NEGATIONS
    is_opaque = meant == {"opaque"} or (
        _has(name, _SIGHT) and meant - _SIGHT != set() and meant - _SIGHT <= _BLOCKING | {"block", "blocks"}
    )
    is_clear = meant in ({"transparent"}, {"see", "through"}, {"seethrough"})
    return is_opaque == (meant == words) if is_opaque or is_clear else None


@_remembered
def is_low(name: str) -> bool | None:
    """True for water, a pit or the like, False for other scenery, and None if it does not say."""
    words = [word for word in _in_order(name) if word not in _BLOCKING | {"deep", "shallow", "edge"}]
    subject = _subject(" ".join(words))
    return subject in _LOW if subject in _LOW | _SCENERY | _WALLS else None


@_remembered
def mentions_blocking(name: str) -> bool:
    return _has(name, _BLOCKING | {"block", "blocks"}) and not _has(name, _NEGATIONS | _SIGHT)


@_remembered
def is_blocker(name: str) -> bool:
    """Whether an object's or a tile's name or class says that it is there to block."""
    if _has(name, _COLLISION) and not (_has(name, _NEGATIONS) or is_place(name)):
        return True
    return _subject(name) in _BLOCKING or is_barrier(name)


def is_barrier(name: str) -> bool:
    """The whole name counts, because a "grass border" and a "camera boundary" stop nobody."""
    words = words_in(name) - _QUALIFIERS
    return bool(words) and words <= _BARRIERS


def is_wall(name: str) -> bool:
    return _subject(name) in _WALLS


def is_wall_layer(name: str) -> bool:
    """The German for one wall is also a wizard's stick, which has no layer to itself."""
    return is_wall(name) or words_in(name) - _QUALIFIERS == {"wand"}


@_remembered
def is_scenery(name: str) -> bool:
    """Whether it names something that would block in most games."""
    return _subject(name) in _SCENERY | _WALLS | _BARRIERS and not is_place(name)


def is_props(name: str) -> bool:
    return _in_order(name) in (("objects",), ("props",))


def is_ability(name: str) -> bool:
    """Whether a property may be about who can cross, as `swimmable` and `can_fly` are."""
    return any(word == "can" or word.endswith("able") for word in _in_order(name))


def is_floor_property(name: str) -> bool:
    """Whether it is one like `walkable`, which marks a wall by being false."""
    return property_blocks(name) is False and is_walkable(name)


def is_overhead(name: str) -> bool:
    return _has(name, _OVERHEAD)


@_remembered
def is_place(name: str) -> bool:
    """Whether it names a spawn, an item, a portal or the like. A "blocked zone" is none."""
    return _subject(name) in _PLACES or folded(name) == "zone" or (_has(name, _EVENTS) and not is_wall(name))


def is_sensor(name: str) -> bool:
    """Whether it names a shape that notices bodies and does not stop them."""
    return _has(name, _SENSORS) and not _has(name, _NEGATIONS)


def is_trigger(name: str) -> bool:
    """Whether a tile's shape of this name is there for something other than blocking."""
    is_event = is_place(name) and not is_spawn(name)  # A shape named "enemy" may be a body.
    return is_event or is_sensor(name) or layer_blocks(name) is False


def is_spawn(name: str) -> bool:
    return _subject(name) in _ACTORS


def is_way_out(name: str) -> bool:
    """Whether it names an exit, as "portal" and "to town" do."""
    return _has(name, _WAYS_OUT) or _in_order(name)[:1] in (("to",), ("goto",))


def is_item(name: str) -> bool:
    return _subject(name) in _ITEMS


def is_for_sale(name: str) -> bool:
    """Whether the `cost` of something so named is a price."""
    return is_item(name) or is_spawn(name) or (_has(name, _TRADE) and not is_terrain(name))


def is_terrain(name: str) -> bool:
    """Whether the `cost` of something so named is that of walking over it."""
    return _has(name, _TERRAINS)


def is_heading(name: str) -> bool:
    """Whether a property says where its owner leads, as `target` and `next_level` do."""
    return _has(name, _HEADINGS) and words_in(name) <= _HEADINGS | _MAPS | _HANDLES


def is_map(name: str) -> bool:
    """Whether a property holds a map, as `map_name` and `next_level` do."""
    return _has(name, _MAPS) and words_in(name) <= _HEADINGS | _MAPS | _HANDLES


@_remembered
def is_floor(name: str) -> bool:
    return (_subject(name) in _FLOORS or is_walkable(name)) and not is_overhead(name)


def is_decor(name: str) -> bool:
    """Whether a layer is drawn on a floor and is none itself."""
    return _has(name, _DECOR) or is_wall_layer(name) or is_overhead(name)


def is_effect(name: str) -> bool:
    """Whether it names something that may well sit in a wall, such as a light."""
    return _has(name, _EFFECTS)


def is_empty(name: str) -> bool:
    return _subject(name) in _EMPTY


def is_walkable(name: str) -> bool:
    return _has(name, _PASSABLE | {"navmesh"}) and not _has(name, _NEGATIONS)
