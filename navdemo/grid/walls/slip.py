"""How a disc that follows no route meets walls: it slips round their corners, or it stops short of them."""

from navdemo._kernel import subkernel, subroutine
from navdemo._kernel.vectors import Vector, dot, norm, samples_for, unit
from navdemo.grid.walls.ground import Ground
from navdemo.grid.walls.nearest import SLACK
from navdemo.grid.walls.slide import slide
from navdemo.grid.walls.sweep import can_pass

_STRIDE = 0.05  # Tiles.
SLIP_REACH = 0.45  # Tiles by which a body that fits one cell may miss a gap, and still slip into it.
_LOOKS = 9  # To each side.
_DEPTH = (
    2.0  # Reaches that must be clear ahead. So a flat wall, met more steeply than the next, hides no gap.
)
_HELD_UP = 0.75  # Of a stride, made good.
_BACKWARD = 0.1  # The most of a stride that slipping may lose.
_HALVINGS = 20


@subkernel
def _offset_to_gap(ground: Ground, point: Vector, way: Vector, radius: float) -> Vector:
    """The least step to one side after which the way ahead is clear, or 0."""
    reach = SLIP_REACH * max(2 * radius, 1.0)
    narrower = max(radius - 0.6 * reach / _LOOKS, radius / 2)  # So that no look misses a gap that just fits.
    for look in range(2, 2 * _LOOKS + 2):
        offset = way * 1j * (reach / _LOOKS * (look // 2) * (1 if look % 2 else -1))
        beside = point + offset
        is_open = can_pass(ground, beside, beside + way * (_DEPTH * reach), narrower)
        if is_open and can_pass(ground, point, beside):
            return offset
    return 0j


@subroutine
def slip(ground: Ground, point: Vector, by: Vector, radius: float) -> Vector:
    """Like `slide`, but it keeps its speed round a corner that it nearly clears."""
    strides = samples_for(norm(by) / _STRIDE)
    stride = by * (1 / strides)
    length = norm(stride)
    way = unit(by)
    for _ in range(strides):
        end = slide(ground, point, stride, radius)
        if dot(end - point, way) < _HELD_UP * length:
            offset = _offset_to_gap(ground, point, way, radius)
            along = unit(end - point - stride) * 1j
            along = along if dot(along, offset) > 0 else -along
            if offset and dot(along, way) > -_BACKWARD:
                further = slide(ground, end, along * (length - norm(end - point)), radius)
                end = further if dot(further - end, way) >= -_BACKWARD * norm(further - end) else end
        if end == point:
            break
        point = end
    return point


@subroutine
def stop_short(ground: Ground, point: Vector, by: Vector, radius: float) -> Vector:
    """Go straight until it touches a wall."""
    radius -= 2 * SLACK  # Sliding may have left it that far in.
    if can_pass(ground, point, point + by, radius):
        return point + by
    if not can_pass(ground, point, point + unit(by) * min(norm(by), _STRIDE**3), radius):
        return point
    for _ in range(_HALVINGS):
        by *= 0.5
        point += by * can_pass(ground, point, point + by, radius)
    return point
