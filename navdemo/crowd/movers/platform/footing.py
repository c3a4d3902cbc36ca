"""What holds a body up, after the game has moved it or the map has changed."""

import math

from navdemo._kernel import subkernel, subroutine
from navdemo._kernel.vectors import NOWHERE, Vector, norm
from navdemo.crowd.agents.records import Stance
from navdemo.crowd.following.links import is_on_link
from navdemo.crowd.movers.platform import tuning
from navdemo.crowd.movers.platform.records import Company, Jumper, Jumping, Phase
from navdemo.grid.platforms.ballistics import velocity_after
from navdemo.grid.platforms.contact import fits, floor_near, headroom, room_aside
from navdemo.grid.platforms.scene import (
    HAIR,
    Scene,
    column_at,
    feet_of,
    feet_row,
    has_fallen_out,
    is_open,
    node_for_feet,
    turned_over,
)
from navdemo.grid.platforms.stands import node_of_body
from navdemo.grid.platforms.walking import STEEPEST, STEP_HEIGHT, is_at_ladder, is_on_floor


@subkernel
def note_happening(company: Company, slot: int, happening: int) -> None:
    happenings = company.happenings
    if 2 * happenings[0] + 2 < len(happenings):
        happenings[2 * happenings[0] + 1] = slot
        happenings[2 * happenings[0] + 2] = happening
        happenings[0] += 1


@subkernel
def is_airborne(jumping: Jumping) -> bool:
    return bool(jumping.phase >= Phase.LEAPING)


@subkernel
def is_flying(jumping: Jumping) -> bool:
    """Airborne, and not in a wall."""
    return jumping.phase == Phase.LEAPING or jumping.phase == Phase.FALLING


@subkernel
def begin_fall(agent: Jumper, velocity: float) -> None:
    jumping = agent.jumping
    jumping.phase = Phase.FALLING
    jumping.velocity = velocity
    jumping.is_astray = True
    agent.surroundings.node = 0


@subkernel
def come_to_rest(agent: Jumper, feet: Vector, phase: int) -> None:
    jumping = agent.jumping
    jumping.feet = feet
    jumping.phase = phase
    jumping.velocity = 0.0
    jumping.aim = NOWHERE
    jumping.dropped_from = -math.inf
    jumping.is_hopping = False


@subkernel
def hold_or_stand(agent: Jumper, feet: Vector) -> None:
    is_standing = is_on_floor(agent.profile.scene, feet)
    come_to_rest(agent, feet, Phase.STANDING.value if is_standing else Phase.CLIMBING.value)


@subkernel
def _floor_for(agent: Jumper, feet: Vector, snap: float) -> float:
    """One that is within `snap` of its feet, or that they have sunk into. Or inf."""
    scene = agent.profile.scene
    jumping = agent.jumping
    is_leaving = jumping.velocity < 0 or (jumping.phase == Phase.CLIMBING and is_at_ladder(scene, feet))
    snap = 10 * HAIR if is_leaving else snap
    floor, slope = floor_near(scene, feet - complex(0.0, snap), STEP_HEIGHT, 2 * snap)
    is_passed = abs(floor - jumping.dropped_from) < HAIR or (
        jumping.velocity < 0 and floor >= feet.imag - snap
    )
    is_too_steep = abs(slope) > STEEPEST and jumping.phase != Phase.STANDING
    return math.inf if is_passed or is_too_steep else floor


@subkernel
def _with_room(scene: Scene, feet: Vector) -> Vector:
    """The same feet if it fits there, or else a little to one side, or lifted onto a floor. Or `NOWHERE`."""
    if fits(scene, feet, False):
        return feet
    for rise in (STEP_HEIGHT, scene.height):
        floor = floor_near(scene, feet, rise, 0.0)[0]
        if floor < math.inf and fits(scene, complex(feet.real, floor), False):
            return complex(feet.real, floor)
        x = room_aside(scene, feet, max(rise / 2, STEP_HEIGHT), False)
        if x < math.inf:
            return complex(x, feet.imag)
    lowered = feet + complex(0.0, STEP_HEIGHT)
    if fits(scene, lowered, False):
        return lowered - complex(0.0, headroom(scene, lowered, STEP_HEIGHT, False))
    return NOWHERE


@subkernel
def _nearest_foothold(scene: Scene, feet: Vector) -> Vector:
    column, row = column_at(scene, feet.real), feet_row(scene, feet.imag)
    best = NOWHERE
    for ring in range(tuning.FURTHEST_WAY_OUT):
        if norm(best - feet) < ring - 1:
            break
        for v in range(row - ring, row + ring + 1):
            for u in range(column - ring, column + ring + 1, 1 if abs(v - row) == ring else 2 * ring):
                node = node_for_feet(scene, u, v)
                if is_open(scene, node) and not norm(best - feet) <= norm(scene.stands[node].feet - feet):
                    best = scene.stands[node].feet
    return best


@subkernel
def _descent_of(agent: Jumper) -> float:
    """Of its last step on a slope. Physics that moves it down and then along leaves it that far above."""
    step = turned_over(agent.profile.scene, agent.body.step * 1.0)
    return min(max(step.imag, 0.0), abs(step.real) * STEEPEST) * (agent.jumping.phase == Phase.STANDING)


@subroutine
def settle(agent: Jumper, feet: Vector) -> bool:
    """Take up a place. Returns whether that is a landing."""
    scene = agent.profile.scene
    jumping = agent.jumping
    was_in_air = is_flying(jumping)
    jumping.feet = feet
    if jumping.phase == Phase.LEAPING:
        jumping.velocity = velocity_after(scene.physics, agent.leap.velocity, jumping.time)
    if has_fallen_out(scene, feet):
        begin_fall(agent, jumping.velocity)
        return False
    room = _with_room(scene, feet)
    if math.isnan(room.real):
        begin_fall(agent, 0.0)
        jumping.phase = Phase.BURIED
        jumping.aim = _nearest_foothold(scene, feet)
        return False
    is_exact = agent.profile.moves_bodies or jumping.is_lifted
    floor = _floor_for(agent, room, tuning.SNAP if is_exact else tuning.PHYSICS_SNAP + _descent_of(agent))
    if floor < math.inf and fits(scene, complex(room.real, floor), False):
        come_to_rest(agent, complex(room.real, floor), Phase.STANDING.value)
    elif is_at_ladder(scene, room) and not was_in_air:
        come_to_rest(agent, room, Phase.CLIMBING.value)
    else:
        jumping.feet = room
        jumping.aim = NOWHERE if jumping.phase == Phase.BURIED else jumping.aim
        begin_fall(agent, jumping.velocity)
        return False
    find_node(agent)
    return was_in_air


@subkernel
def feet_on_new_map(agent: Jumper) -> Vector:
    """One that stands goes down with a floor that has sunk a little."""
    feet = complex(agent.jumping.feet)
    if agent.jumping.phase != Phase.STANDING:
        return feet
    floor = floor_near(agent.profile.scene, feet, 10 * HAIR, STEP_HEIGHT)[0]
    return complex(feet.real, floor) if feet.imag + tuning.SNAP < floor < math.inf else feet


@subkernel
def find_node(agent: Jumper) -> None:
    """It keeps the one that it has while it is still by that."""
    scene = agent.profile.scene
    feet = agent.jumping.feet
    stand = scene.stands[agent.surroundings.node]
    is_by = stand.left.real - tuning.NODE_LEEWAY <= feet.real <= stand.right.real + tuning.NODE_LEEWAY
    is_by &= abs(stand.feet.imag - feet.imag) <= abs(stand.feet.real - feet.real) + tuning.NODE_LEEWAY or (
        agent.jumping.phase == Phase.CLIMBING and abs(stand.feet.imag - feet.imag) <= scene.cell_height
    )
    if not (is_by and is_open(scene, agent.surroundings.node)):
        agent.surroundings.node = node_of_body(scene, feet)


@subkernel
def take_game_place(agent: Jumper) -> bool:
    """Under the game's physics, a leap goes on for as long as the body keeps up. Returns as `settle`."""
    jumping = agent.jumping
    feet = feet_of(agent.profile.scene, agent.body.position)
    is_pushed = agent.settings.is_pushed and agent.traits.is_placed
    is_held_up = agent.traits.is_paused and (agent.profile.moves_bodies or is_pushed)
    jumping.is_lifted |= is_held_up and feet.imag < jumping.feet.imag - HAIR
    is_keeping_up = jumping.phase == Phase.LEAPING and norm(feet - jumping.feet) < tuning.LOST_LEAP
    if is_keeping_up and not (agent.profile.moves_bodies or agent.traits.is_regrouped or is_pushed):
        return False
    return settle(agent, feet)


@subkernel
def show_footing(agent: Jumper) -> None:
    phase = Phase.FALLING.value if is_on_link(agent) else agent.jumping.phase
    agent.surroundings.left_at = agent.body.position
    agent.surroundings.stance = (
        Stance.GROUND if phase == Phase.STANDING else Stance.LADDER if phase == Phase.CLIMBING else Stance.AIR
    )
