"""Stage: where the game's own moves leave a body."""

from navdemo._checks import Point
from navdemo._kernel import Ints, kernel, subkernel, subroutine
from navdemo._kernel.vectors import Vector, norm, pair, samples_for, unit
from navdemo.crowd.agents import tuning
from navdemo.crowd.agents.intake import Intake, clearance_of
from navdemo.crowd.agents.profile_data import ProfileData, to_ground, to_world, zones_at
from navdemo.crowd.agents.records import Agents
from navdemo.grid.plane import ground_of, lattice_offset
from navdemo.grid.walls.slide import off_edge, slide
from navdemo.grid.walls.sweep import cell_under, in_wall


@subkernel
def _ground_offset(profile: ProfileData, x: float, y: float) -> Vector:
    return complex(*ground_of(profile.ground.plane, *lattice_offset(profile.ground.plane, x, y)))


@kernel
def pushed(profile: ProfileData, position: Point, by: Point, radius: float) -> Point:
    """Where a push would leave a disc, all in world units."""
    start = off_edge(profile.ground, to_ground(profile, complex(*position)))
    if in_wall(profile.ground, start):
        return position
    offset = _ground_offset(profile, *by)
    clearance = clearance_of(profile, radius)
    return pair(to_world(profile, slide(profile.ground, start, offset, clearance)))


@kernel
def place(agents: Agents[Intake], slots: Ints) -> None:
    profile = agents.profile
    ground = agents.profile.ground
    for slot in slots:
        body = agents[slot].body
        body.teleported = body.changed_cell = False
        if agents[slot].traits.is_placed:
            point = off_edge(ground, to_ground(profile, agents[slot].settings.position))
            body.changed_cell = cell_under(ground, point) != cell_under(ground, body.position)
            left_its_line = profile.tile_by_tile and profile.moves_bodies and body.changed_cell
            body.teleported = left_its_line or norm(point - body.position) > tuning.TELEPORT
            if len(profile.zones) and not (profile.moves_bodies or body.teleported):
                body.zones_passed = zones_passed(profile, body.position, point)
            body.position = body.placed_at = point
            body.heading = body.heading if body.heading else unit(_ground_offset(profile, profile.tile, 0.0))


@subroutine
def zones_passed(profile: ProfileData, start: Vector, end: Vector) -> int:
    """The first set on a line that is neither end's, or 0."""
    first = zones_at(profile, start)
    last = zones_at(profile, end)
    samples = samples_for(norm(end - start) / tuning.ZONE_SAMPLE)
    for i in range(1, samples):
        zones = zones_at(profile, start + (end - start) * (i / samples))
        if zones and zones != first and zones != last:
            return zones
    return 0
