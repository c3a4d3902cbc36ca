"""Which part of the world the window shows."""

from pyglet.math import Mat4, Vec3

from navdemo._checks import Point

_LEAST_FILL = 0.25  # Of the view, by the level, when zoomed right out.
_LARGEST_TILE = 160.0  # Pixels, when zoomed right in.


class Camera:
    """A world point is drawn at `point * zoom + offset` pixels. At first `bounds` just fits the view."""

    def __init__(
        self, bounds: tuple[float, float, float, float], tile: float, width: int, height: int
    ) -> None:
        left, bottom, right, top = bounds
        self.zoom = min(width / (right - left), height / (top - bottom))
        self._offset = (width - (left + right) * self.zoom) / 2, (height - (bottom + top) * self.zoom) / 2
        self._least_zoom = self.zoom * _LEAST_FILL
        self._most_zoom = max(_LARGEST_TILE / tile, self.zoom)

    @property
    def view(self) -> Mat4:
        x, y = self._offset
        return Mat4.from_translation(Vec3(round(x), round(y), 0)).scale(Vec3(self.zoom, self.zoom, 1))

    def world_at(self, x: float, y: float) -> Point:
        return (x - self._offset[0]) / self.zoom, (y - self._offset[1]) / self.zoom

    def pan(self, dx: float, dy: float) -> None:
        self._offset = self._offset[0] + dx, self._offset[1] + dy

    def zoom_at(self, x: float, y: float, factor: float) -> None:
        """Zoom while the world point under pixel (x, y) stays there."""
        world_x, world_y = self.world_at(x, y)
        self.zoom = min(max(self.zoom * factor, self._least_zoom), self._most_zoom)
        self._offset = x - world_x * self.zoom, y - world_y * self.zoom
