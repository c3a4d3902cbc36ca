"""The levels that ship with the package."""

import pathlib

_PACKAGE = pathlib.Path(__file__).parent.parent


def bundled_levels() -> dict[str, pathlib.Path]:
    """Each level's file by name. A wheel holds them in the package, and a checkout beside it."""
    folder = _PACKAGE / "levels" if (_PACKAGE / "levels").is_dir() else _PACKAGE.parent / "levels"
    return {path.stem: path for path in sorted(folder.glob("*.tmj"))}
