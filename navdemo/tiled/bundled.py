"""The levels that ship with the package."""

import pathlib

_PACKAGE = pathlib.Path(__file__).parent.parent


def bundled_levels() -> dict[str, pathlib.Path]:
    """Each level's file by name."""
    return {path.stem: path for path in sorted(_folder().glob("*.tmj"))}


def bundled_worlds() -> dict[str, pathlib.Path]:
    """Likewise. These names have their endings."""
    return {path.name: path for path in sorted(_folder().glob("*.world"))}


def _folder() -> pathlib.Path:
    """A wheel holds them in the package, and a checkout beside it."""
    return _PACKAGE / "levels" if (_PACKAGE / "levels").is_dir() else _PACKAGE.parent / "levels"
