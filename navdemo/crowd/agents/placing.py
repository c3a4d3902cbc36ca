"""Stage: where the game's own moves leave a body."""

from navdemo._kernel import Ints, kernel, subkernel, subroutine
from navdemo._kernel.vectors import Vector, norm, samples_for, unit
from navdemo.crowd.agents import tuning
from navdemo.crowd.agents.intake import Intake
from navdemo.crowd.agents.profile_data import ProfileData, to_ground, zones_at
from navdemo.crowd.agents.records import Agents, Member
from navdemo.grid.plane import ground_offset
from navdemo.grid.walls.ground import cell_under
from navdemo.grid.walls.slide import off_edge

_INSTANT = 1e-9  # Seconds.


@subkernel
def _drive(agent: Intake, step: Vector, dt: float) -> None:
    """One that only the game moves shows that movement as its own."""
    is_newcomer = agent.body.heading == 0
    is_walk = 0 < norm(step) <= tuning.TELEPORT and agent.settings.placed != agent.inbox.pushed
    if agent.traits.speed == 0 and is_walk and not is_newcomer and dt > _INSTANT:
        agent.body.driven = step * (1 / dt)
        agent.body.heading = unit(step)


@subkernel
def is_put_elsewhere(agent: Member) -> bool:
    """Whether the game has moved it, other than by the step that its own physics takes for it."""
    return bool(agent.traits.is_placed and (agent.profile.moves_bodies or agent.body.teleported))


@kernel
def place(agents: Agents[Intake], slots: Ints, dt: float) -> None:
    profile = agents.profile
    ground = agents.profile.ground
    for slot in slots:
        body = agents[slot].body
        body.teleported = body.changed_cell = False
        body.driven = 0j
        if agents[slot].traits.is_placed:
            point = off_edge(ground, to_ground(profile, agents[slot].settings.position))
            body.changed_cell = cell_under(ground, point) != cell_under(ground, body.position)
            left_its_line = profile.tile_by_tile and profile.moves_bodies and body.changed_cell
            body.teleported = left_its_line or norm(point - body.position) > tuning.TELEPORT
            if len(profile.zones) and not (profile.moves_bodies or body.teleported):
                body.zones_passed = zones_passed(profile, body.position, point)
            _drive(agents[slot], point - body.position, dt)
            body.position = body.placed_at = point
            body.heading = (
                body.heading if body.heading else unit(ground_offset(ground.plane, profile.tile + 0j))
            )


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
