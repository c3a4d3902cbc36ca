"""Among true walls, the step to ask of a game's own physics. Nothing here writes.

Routes there brush past walls, and physics may round, move one axis at a time, or have a wider body.
"""

from navdemo._kernel import subkernel, subroutine
from navdemo._kernel.vectors import Vector, dot, left_of, norm, unit
from navdemo.crowd.movers.walking import tuning
from navdemo.crowd.movers.walking.records import Walking
from navdemo.grid.plane import ground_offset, world_offset
from navdemo.grid.walls.nearest import nearest_wall
from navdemo.grid.walls.sweep import can_get_by


@subkernel
def _eased_round(agent: Walking, step: Vector) -> Vector:
    """A short one, which bears away from the nearest wall if there is room."""
    ground = agent.profile.ground
    here = agent.body.position
    radius = agent.traits.clearance
    step = unit(step) * min(norm(step), tuning.CAUGHT_STRIDE)
    normal, _ = nearest_wall(ground, here, radius + tuning.CAUGHT_REACH)
    aside = left_of(step) * (1.0 if dot(left_of(step), normal) > 0 else -1.0)
    has_room = normal != 0 and can_get_by(ground, here, here + step + 2 * aside, radius)
    is_docking = agent.intent.to_corner < 2 * tuning.CAUGHT_STRIDE
    return unit(step + aside) * norm(step) if has_room and not is_docking else step


@subkernel
def _axes_blocked(agent: Walking, step: Vector) -> int:
    """How many of the world's two it cannot take first."""
    ground = agent.profile.ground
    along_x = ground_offset(ground.plane, complex(world_offset(ground.plane, step).real, 0.0))
    count = 0
    for first in along_x, step - along_x:
        corner = agent.body.position + first
        count += not can_get_by(ground, corner, corner, agent.traits.clearance)
    return count


@subroutine
def step_for_physics(agent: Walking, step: Vector) -> Vector:
    intent = agent.intent
    if not (step and intent.walking) or intent.conduct:
        return step
    is_caught = intent.futile_time > tuning.CAUGHT_TIME and not agent.surroundings.contacts
    eased = _eased_round(agent, step) if is_caught else step
    is_in_gap = is_caught and abs(dot(eased, left_of(step))) < 1e-12
    for _ in range(tuning.GAP_HALVINGS):
        if _axes_blocked(agent, eased) < 2 - is_in_gap:
            break
        eased *= 0.5
    return eased
