"""Tells PyInstaller, through an entry point, where this package's hook is."""

import pathlib


def hook_dirs() -> list[str]:
    return [str(pathlib.Path(__file__).parent)]
