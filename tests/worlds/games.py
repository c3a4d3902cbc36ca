"""Four real games of many maps, each with the `exits` function that its markup needs."""

import functools
import warnings

import navdemo
from tests.support import shared


@functools.cache
def alone(file):
    with warnings.catch_warnings(action="ignore"):
        return navdemo.load_level(file)


def tuxemon(_, entry):
    for action in map(str, entry.properties.values()):
        if action.startswith("transition_teleport "):
            name, x, y = action.split()[1].split(",")[:3]
            return name, (int(x), int(y))
    return None


def stolen_crown(name, entry):
    if entry.name != "portal":
        return None
    file = files_of("stolen-crown")[0].with_name(f"{entry.kind}.tmx")
    for start in alone(file).objects if file.exists() else ():
        if start.name == "start point" and start.properties.get("state") == name:
            return entry.kind, alone(file).grid.cell_at(start.center)
    return entry.kind, "start point"


def pydew(name, entry):
    return (entry.name.removeprefix("to "), f"from {name}") if entry.name.startswith("to ") else None


def community_rpg(_, entry):
    given = entry.properties
    return (
        (given["map_name"], (int(given["start_x"]), int(given["start_y"]))) if "map_name" in given else None
    )


GAMES = {
    "tuxemon": ("mods/tuxemon/maps/*.tmx", tuxemon),
    "stolen-crown": ("resources/tmx/*.tmx", stolen_crown),
    "pydew-uzh": ("data/maps/*.tmx", pydew),
    "community-rpg": ("resources/maps/*.json", community_rpg),
}


def files_of(game):
    return sorted((shared("worlds") / game).glob(GAMES[game][0]))


def load(game, **options):
    """The level, and what it warned of."""
    files = [*(shared("worlds") / game).rglob("*.world"), *files_of(game)]
    with warnings.catch_warnings(record=True, action="always") as warned:
        level = navdemo.load_world(files, **{"exits": GAMES[game][1]} | options)
    return level, [str(each.message) for each in warned]
