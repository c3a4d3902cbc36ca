"""The flights that are worth trying from a stand.

No planned jump hits a ceiling: one that only just rises to it has more time at every height.
"""

from navdemo._kernel import subkernel, subroutine
from navdemo.grid.platforms.ballistics import launch_velocity, time_to_drop
from navdemo.grid.platforms.contact import gather
from navdemo.grid.platforms.reach import GRIP, Launch
from navdemo.grid.platforms.scene import (
    HAIR,
    HAZARD,
    ONE_WAY,
    SOLID,
    Foothold,
    Scene,
    Wall,
    column_at,
    kind_at,
    row_at,
)
from navdemo.grid.platforms.walking import FINEST_STRIDE

PARTS = 3  # Of a stand on a slope: its ends and its middle, each at a height of its own.
_PAST_BRINK = 3 * FINEST_STRIDE


@subkernel
def part_count(stand: Foothold) -> int:
    return 1 if stand.left.imag == stand.feet.imag == stand.right.imag else PARTS


@subkernel
def launch_from(stand: Foothold, part: int, apex: float) -> Launch:
    point = stand.feet if part == 0 else stand.left if part == 1 else stand.right
    left, right = (stand.left.real, stand.right.real) if part_count(stand) == 1 else (point.real, point.real)
    return Launch(left, right, point.imag, apex, False)


@subkernel
def fall_from(scene: Scene, stand: Foothold, part: int) -> Launch:
    """Just past any brink, and through a one-way platform if it may."""
    left, right, y, _, _ = launch_from(stand, part, 0.0)
    past = _PAST_BRINK * stand.is_on_floor
    return Launch(left - past, right + past, y, 0.0, scene.physics.drops_through)


@subkernel
def _has_underside(scene: Scene, wall: Wall) -> bool:
    row = row_at(scene, wall.bottom + HAIR)
    if wall.bottom - wall.top < scene.cell_height - HAIR or wall.fragment:
        return True
    for column in range(column_at(scene, wall.left + HAIR), column_at(scene, wall.right - HAIR) + 1):
        below = kind_at(scene, column, row)
        if below != SOLID and below != HAZARD:
            return True
    return False


@subkernel
def jump_length(scene: Scene, apex: float) -> float:
    """Back to the height at which it began."""
    return scene.physics.air_speed * time_to_drop(scene.physics, launch_velocity(scene.physics, apex), 0.0)


@subroutine
def apex_below(scene: Scene, launch: Launch) -> float:
    """The next, at which its head would just touch a ceiling in range, or its feet miss a platform. Or 0."""
    head = launch.y - scene.height
    aside = jump_length(scene, launch.apex) + scene.half_width
    best = 0.0
    count = gather(
        scene, complex(launch.left - aside, head - launch.apex), complex(launch.right + aside, launch.y)
    )
    for wall in scene.walls[:count]:
        apex = launch.y - wall.top - GRIP if wall.kind == ONE_WAY else head - wall.bottom
        if max(best, 10 * HAIR) < apex < launch.apex - 10 * HAIR:
            best = apex if _has_underside(scene, wall) else best
    return best


@subkernel
def launch_after(scene: Scene, stand: Foothold, part: int, last: float) -> Launch:
    """The falls have an apex of 0 and come first, after a `last` of -1. After the lowest jump it is -1."""
    if last < 0:
        return fall_from(scene, stand, part)
    apex = apex_below(scene, launch_from(stand, part, last)) if last else scene.physics.jump_height
    return launch_from(stand, part, apex or -1.0)
