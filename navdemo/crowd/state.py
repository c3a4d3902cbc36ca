"""A crowd: its population, and each package's own state."""

import math

from navdemo._kernel import Ints
from navdemo._kernel.vectors import Vector, pair
from navdemo.crowd.agents.bodies import BodySizes
from navdemo.crowd.agents.intake import Intake
from navdemo.crowd.agents.population import Population, ProfileGroup
from navdemo.crowd.agents.profile_data import Gait
from navdemo.crowd.formations.march import Marches
from navdemo.crowd.movers.mover import Mover
from navdemo.crowd.movers.platform import PlatformMover
from navdemo.crowd.planning.detour import Detours
from navdemo.crowd.planning.link_queues import LinkQueues
from navdemo.crowd.planning.planner import Planner
from navdemo.crowd.planning.requests import Planned
from navdemo.crowd.reporting.facing import new_facings
from navdemo.crowd.reporting.passages import Passages
from navdemo.crowd.reporting.report import Reported
from navdemo.grid import Profile
from navdemo.grid.profile import body_of, resized, with_body
from navdemo.navigation.system import NavigationSystem


class CrowdState(Population):
    """Everything that the next frame depends on, apart from the map and the path queue."""

    def __init__(
        self,
        navigation: NavigationSystem,
        mover: type[Mover],
        *,
        moves_bodies: bool = True,
        seed: int = 0,
        congestion: bool = True,
        facings: int = 4,
    ) -> None:
        super().__init__(navigation, moves_bodies)
        for view in Intake, Planned, Reported:
            self.allocate(view, without="" if mover.takes_detours else "detour")
        self.allocate(mover.view, without="detour")
        self.planner = Planner(self, seed)
        self.detours = Detours(self, congestion)
        self.link_queues = LinkQueues(self, self.planner, congestion, mover.most_on_link)
        self.marches = Marches(self)
        self.mover = mover(self)
        self.platform_mover: PlatformMover | None = None  # From the first group with gravity on.
        self.passages = Passages(self)
        self.facings = new_facings(facings, self.geometry)
        self.opacity_seen = self.layers.opacity().version
        self.body_sizes = BodySizes(self.geometry)
        self.has_shapes = self.layers.shapes is not None  # As far as its agents' groups know.
        self.has_pushes = False  # Whether any may be under way...
        self.has_looks = False  # ...and whether any agent may look at an entity.
        self.phase = 0  # Of the frame's planning.
        self.unresolved: set[int] = set()  # The slots whose new order has points, a leader or a group.
        self.queueing: set[int] = set()  # Those that may have orders waiting.

    def group_for(self, profile: Profile, world_radius: float, box: Vector = 0j) -> int:
        """The index of the group for an agent. Its profile is made wider if its body needs that."""
        is_by_tiles = self._gait_of(profile).tile_by_tile
        width = max(2 * world_radius, box.real * is_by_tiles, box.imag * is_by_tiles)
        size = max(math.ceil(width / self.geometry.tile - 1e-9), profile.size)
        try:
            wider = profile
            if size > profile.size:
                wider = resized(profile, size)
                self.mover.check("size", size)
        except ValueError as error:
            what = f"box {pair(box)}" if width > 2 * world_radius else f"radius {world_radius}"
            raise ValueError(f"{what} is too large: {error}") from None
        if profile.gravity and not box:
            side = max(2 * world_radius, (profile.size > 1) * profile.size * self.geometry.tile)
            box = complex(side, side)
        if not is_by_tiles and (box or (self.layers.shapes and not profile.flies)):
            wider = with_body(wider, self.body_sizes.body_for(profile.size, world_radius, box))
        return self.group_with(wider)

    def group_with(self, profile: Profile) -> int:
        """The index of the one for just this profile."""
        if profile not in self.groups:
            self.mover.check("size", profile.size)
            self.mover.check("gravity", profile.gravity)
            table = self.queue.hold_table(profile)
            self.groups[profile] = ProfileGroup(len(self.groups) + 1, profile, table, self._gait_of(profile))
            if profile.gravity:
                self.begin_side_view()
            elif body_of(profile):
                self.planner.pool.begin_offsets()
        return self.groups[profile].index

    def begin_side_view(self) -> PlatformMover:
        self.platform_mover = self.platform_mover or PlatformMover(self, self.mover)
        return self.platform_mover

    def _gait_of(self, profile: Profile) -> Gait:
        return Gait() if profile.gravity else self.mover.gait_on(self.layers.rule)

    def dismiss(self, slots: Ints) -> None:
        super().dismiss(slots)
        self.planner.dismiss(slots)
        self.mover.dismiss(slots)
        self.passages.dismiss(slots)
        self.queueing.difference_update(slots.tolist())
