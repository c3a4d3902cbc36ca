"""Draw the tilesets and make the maps in levels/. Everything is seeded, so a second run changes nothing.

python tools/make_levels.py [FOLDER]
"""

import pathlib
import sys

from levels.writer import save, save_world

from levels import cliffs, dungeon, field, hexagonal, indoors, isometric, town


def main(folder: pathlib.Path) -> None:
    save(folder, "overworld", {"town": (town_map := town.build()), "field": field.build()})
    save(folder, "stonework", {"dungeon": dungeon.build()})
    save(folder, "strata", {"cliffs": cliffs.build()})
    save(folder, "blocks", {"isometric": isometric.build()})
    save(folder, "hexagons", {"hexagonal": hexagonal.build()})
    (folder / "indoors").mkdir(exist_ok=True)
    save(folder / "indoors", "furniture", rooms := indoors.build())
    save_world(folder / "town.world", {"town": town_map} | {f"indoors/{name}": rooms[name] for name in rooms})


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]) if sys.argv[1:] else pathlib.Path(__file__).parent.parent / "levels")
