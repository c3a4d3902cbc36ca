"""The handle on a queued path."""

from navdemo._archive import Archive
from navdemo.navigation.pathfinder import Pathfinder
from navdemo.navigation.queries import NO_RESULT, PathResult, Stats, serialize_result
from navdemo.paths import Path


class PathRequest:
    """A path that `NavigationSystem.update` will find. Made by `NavigationSystem.request`."""

    __slots__ = ("_path", "_pathfinder", "_result", "_stale", "_stats")

    def __init__(self, pathfinder: Pathfinder, stats: Stats) -> None:
        self._pathfinder = pathfinder
        self._stats: Stats | None = stats  # Held only while it counts as pending.
        self._result: PathResult | None = None
        self._path: Path | None = None
        self._stale = False
        stats.pending += 1

    @property
    def done(self) -> bool:
        """Whether `path` has arrived. A cancelled request is never done."""
        return self._result is not None

    @property
    def path(self) -> Path | None:
        """The answer, right for the map as it was when delivered; None until then."""
        if self._path is None and self._result is not None:
            self._path = self._pathfinder.path_of(self._result)
        return self._path

    @property
    def stale(self) -> bool:
        """Whether the map kept changing under the search, so that `path` may not be the cheapest."""
        return self._stale

    def cancel(self) -> None:
        """Give up waiting. The work stops, unless another request shares it. Does nothing once done."""
        if self._stats is not None:
            self._stats.pending -= 1
            self._stats = None

    def __repr__(self) -> str:
        return f"<PathRequest {self.path if self.done else 'pending' if self._stats else 'cancelled'}>"


class RequestWaiter:
    """The scheduler's side of a `PathRequest`."""

    __slots__ = ("request",)

    def __init__(self, request: PathRequest) -> None:
        self.request = request

    def is_waiting(self) -> bool:
        return self.request._stats is not None

    def receive(self, result: PathResult, stale: bool) -> None:
        self.request._result = result
        self.request._stale = stale
        self.request.cancel()


def serialize_request(archive: Archive, request: PathRequest | None, pathfinder: Pathfinder) -> PathRequest:
    """Both its job and whoever made it may refer to it."""

    def serialize(request: PathRequest | None) -> PathRequest:
        request = request or PathRequest(pathfinder, Stats())
        request._stats = pathfinder.stats if archive.flag(request._stats) else None
        if archive.flag(request.done):
            request._result = serialize_result(
                archive, request._result or NO_RESULT, len(pathfinder.table.floor)
            )
            request._stale = archive.flag(request._stale)
        return request

    return archive.shared(request, PathRequest, serialize)
