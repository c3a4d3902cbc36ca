"""Python's garbage collector scans new objects again and again while they are made by the thousand."""

import contextlib
import gc


class CollectorPaused(contextlib.ContextDecorator):
    def __enter__(self) -> None:
        self._was_enabled = gc.isenabled()
        gc.disable()

    def __exit__(self, *error: object) -> None:
        if self._was_enabled:
            gc.enable()
