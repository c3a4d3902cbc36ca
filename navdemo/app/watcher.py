"""Noticing that a level was saved."""

import os
import pathlib
from collections.abc import Iterable


class Watcher:
    """Polls files. A change counts once it has lasted two looks, so a half-written save is not read."""

    def __init__(self, files: Iterable[pathlib.Path]) -> None:
        self._files = list(dict.fromkeys(files))
        self._reported = self._last_seen = self._look()

    def watch_too(self, files: Iterable[pathlib.Path]) -> None:
        """A file that is new to it counts as changed, since it may have been finished meanwhile."""
        self._files = list(dict.fromkeys([*self._files, *files]))

    def has_changed(self) -> bool:
        """True once for each change."""
        before = self._last_seen
        self._last_seen = self._look()
        if self._last_seen != before or self._last_seen == self._reported:
            return False
        self._reported = self._last_seen
        return True

    def _look(self) -> list[tuple[int, int] | None]:
        return [_stamp(file) for file in self._files]


def _stamp(file: pathlib.Path) -> tuple[int, int] | None:
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
