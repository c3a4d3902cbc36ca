"""`install`, and the `Crowd` through which a game sees all its agents at once."""

import math
from collections.abc import Iterable
from typing import Any, Literal

import esper
import numpy as np
from numpy.typing import NDArray

from navdemo import _checks
from navdemo._checks import Point
from navdemo._kernel import Bytes, Floats, Longs, warm_up
from navdemo._kernel.vectors import pair
from navdemo.crowd import movers
from navdemo.crowd.agents.filters import ALL_LAYERS
from navdemo.crowd.agents.records import Status
from navdemo.crowd.following.advance import Ending
from navdemo.crowd.movers.mover import Mover
from navdemo.crowd.movers.workers import Workers
from navdemo.crowd.planning.congestion import list_delays
from navdemo.crowd.state import CrowdState
from navdemo.ecs import senses
from navdemo.ecs.fields import FIELDS
from navdemo.ecs.groups import order_group
from navdemo.ecs.processors import Binding, LocateProcessor, add_processors, remove_processors
from navdemo.ecs.whereabouts import cells_of, nearest_first, slots_inside, slots_near
from navdemo.grid import Hit, Profile, Zone
from navdemo.grid.access import handle_of
from navdemo.grid.arrays import read_only
from navdemo.grid.profile import body_of
from navdemo.grid.switches import id_of
from navdemo.navigation import NavigationSystem


def install(
    navigation: NavigationSystem,
    *,
    position_component: type | None = None,
    avoidance: bool | Literal["tiles"] = True,
    move: bool = True,
    seed: int = 0,
    priority: int = 100,
    congestion: bool = True,
    facings: int = 4,
    threads: int = 1,
) -> "Crowd":
    """Add the four processors to the current esper world, at `priority` and the three below it.

    `position_component` is the game's own class with `x` and `y`, which is read and written back. With
    `move=False` the game's physics moves the bodies, and each agent's `velocity` is the one to apply.
    With `avoidance="tiles"`, agents step from centre to centre and no two are in one cell.
    With `congestion`, agents take another way when a jam would cost them more. `facings` is how many
    directions `Agent.facing` chooses among. `threads` share each step of a large crowd, to the same bits.
    """
    if not isinstance(navigation, NavigationSystem):
        raise TypeError(f"navigation must be a NavigationSystem, not {navigation!r}")
    seed = _checks.integer(seed, "seed", least=-(2**63), most=2**64)
    priority = _checks.integer(priority, "priority")
    facings = _checks.integer(facings, "facings", least=1, most=256)
    workers = Workers(threads)
    mover = _mover_for(avoidance)
    mover.check("move", move)
    check_room_for_crowd(position_component)
    warm_up()
    state = CrowdState(
        navigation, mover, moves_bodies=bool(move), seed=seed, congestion=bool(congestion), facings=facings
    )
    state.queue.claim()
    add_processors(binding := Binding(state, position_component, priority, workers))
    return Crowd(binding, {})


def _mover_for(avoidance: Any) -> type[Mover]:
    choice = avoidance if isinstance(avoidance, str) and avoidance else bool(avoidance)
    for mover in movers.MOVERS:
        if mover.avoidance == choice:
            return mover
    raise ValueError(f'avoidance must be True, False or "tiles", not {avoidance!r}')


def check_room_for_crowd(position_component: type | None) -> None:
    if position_component is not None and not isinstance(position_component, type):
        raise TypeError(f"position_component must be a class, not {position_component!r}")
    if esper.get_processor(LocateProcessor):
        raise ValueError("this esper world already has a crowd; call its uninstall() first")


class Crowd:
    """The agents of one esper world. Its arrays are read-only, match row for row, and hold for one frame."""

    def __init__(self, binding: Binding, restored: dict[int, int]) -> None:
        self._binding = binding
        self._state = binding.state
        self._restored = restored

    @property
    def navigation(self) -> NavigationSystem:
        """The system that serves it."""
        return self._state.navigation

    @property
    def restored(self) -> dict[int, int]:
        """For each entity of the save that it came from, the one in this world. Empty after `install`."""
        return self._restored

    @property
    def arrived(self) -> list[int]:
        """The living entities that arrived in the last frame. It is safe to delete them while looping."""
        return self._binding.reported(Ending.ARRIVAL)

    @property
    def failed(self) -> list[int]:
        """The living entities whose orders failed in the last frame."""
        return self._binding.reported(Ending.FAILURE)

    @property
    def entities(self) -> Longs:
        """The entity of each row."""
        return self._array("entity")

    @property
    def positions(self) -> Floats:
        """n x 2 world points."""
        return self._array("position")

    @property
    def cells(self) -> Longs:
        """n x 2: the cell under each centre."""
        return self._array("cell")

    @property
    def velocities(self) -> Floats:
        """n x 2, in world units a second."""
        return self._array("velocity")

    @property
    def headings(self) -> Floats:
        """n x 2 unit vectors."""
        return self._array("heading")

    @property
    def facings(self) -> Bytes:
        """The index of the direction that each shows."""
        return self._array("facing")

    @property
    def remaining(self) -> Floats:
        """The world distance that each has left; inf without a route."""
        return self._array("remaining")

    @property
    def radii(self) -> Floats:
        """In world units."""
        return self._array("radius")

    @property
    def statuses(self) -> Bytes:
        """`Status` values, so that `crowd.statuses == Status.MOVING` is a mask."""
        return self._array("status")

    def near(self, point: Point, distance: float, *, touching: bool = False) -> list[int]:
        """The living entities whose centres are within `distance` of `point`, nearest first.

        With `touching`, any part of a body counts, as for a blast.
        """
        point = _checks.point(point, "point")
        distance = _checks.number(distance, "distance", least=0)
        slots, distances = slots_near(self._state, point, distance, bool(touching))
        return self._binding.living(nearest_first(self._state, slots, distances))

    def seeing(
        self, target: Point | int, *, distance: float = math.inf, angle: float = math.tau
    ) -> list[int]:
        """The living entities whose agents' `sees` holds for a point or an entity, nearest first."""
        target = _checks.point_or_entity(target, "target")
        cone = senses.checked_cone(distance, angle)
        point = pair(self._binding.registry.place_of(target)) if isinstance(target, int) else target
        if math.isnan(point[0]):
            return []
        seeing = self._binding.living(senses.slots_seeing(self._state, point, cone))
        return [entity for entity in seeing if entity != target]

    def raycast(
        self,
        from_point: Point,
        to_point: Point,
        *,
        layers: int = -1,
        ignore: Iterable[int] = (),
        profile: Profile | None = None,
    ) -> Hit | None:
        """Like `Grid.raycast`. Living bodies on any of `layers` stop it too, but for those to `ignore`."""
        start = _checks.point(from_point, "from_point")
        end = _checks.point(to_point, "to_point")
        layers = _checks.integer(layers, "layers", most=ALL_LAYERS) & ALL_LAYERS
        if not isinstance(ignore, Iterable):
            raise TypeError(f"ignore must hold entities, not be {ignore!r}")
        ignored = [_checks.integer(entity, "each of ignore", most=2**63 - 1) for entity in ignore]
        state = self._state
        wall = self.navigation.grid.raycast(start, end, profile=profile)
        end = wall.point if wall else end
        while body := senses.first_body(state, start, end, layers, np.array(ignored, np.int64)):
            assert body.entity
            if self._binding.has(body.entity, self._binding.registry.agents[body.entity]):
                return body
            ignored.append(body.entity)
        return wall

    def inside(self, zone: Zone) -> list[int]:
        """The living entities whose centres are in a zone, which is nobody while it is disabled."""
        if not isinstance(zone, Zone):
            raise TypeError(f"zone must be a Zone, not {zone!r}")
        if zone.enabled and handle_of(self.navigation.grid, id_of(zone)) is not zone:
            raise ValueError("this zone belongs to another grid")
        inside = self._binding.living(slots_inside(self._state, id_of(zone))) if zone.enabled else []
        return self._binding.registry.in_order(inside)

    def move_group(
        self,
        entities: Iterable[int],
        point: Point,
        *,
        formation: str | Iterable[Point] = "keep",
        facing: Point | None = None,
        together: bool = True,
        closest: bool = False,
        queue: bool = False,
    ) -> None:
        """Send each of `entities` to a place of its own round `point`, all by one route.

        `formation` is "keep", "box", "line", "wedge", or an offset for each with +x forward. `facing` is a
        vector, by default the direction of travel. With `together` they hold the shape on the way.
        With `closest`, a point that cannot be reached is approached as far as possible.
        """
        if self._binding.world != esper.current_world:
            raise ValueError("move_group needs a crowd that is installed in the current esper world")
        options = bool(together), bool(closest), bool(queue)
        order_group(self._binding.registry, entities, point, formation, facing, *options)

    def save(self) -> bytes:
        """The map, the options and every agent with its orders, for `restore`. It changes nothing.

        Call it between frames: in an event handler or between the crowd's processors it raises `SaveError`.
        """
        from navdemo.ecs.saving.save import save  # Like `restore`, it waits until it is wanted.

        return save(self._binding)

    def uninstall(self) -> None:
        """Remove the processors and free the navigation system. Agents keep their state and their orders."""
        remove_processors(self._binding)

    def _array(self, name: str) -> NDArray[Any]:
        arrays = self._binding.arrays
        state = self._state
        if name not in arrays:
            if name == "cell":
                values = cells_of(state)
            else:
                records = state.agents.shown if FIELDS[name].is_shown else state.agents.inbox
                values = records[name][state.slots]
            if name == "status":
                values[state.agents.shown["paused"][state.slots]] = Status.PAUSED
            arrays[name] = read_only(values.view(float).reshape(-1, 2) if values.dtype == complex else values)
        return arrays[name]


def delay_map_of(crowd: Crowd) -> Floats:
    """A [y, x] array of the delay that detours now reckon with in each cell."""
    state = crowd._state
    delays = np.empty(state.geometry.node_count)
    list_delays(state.detours.congestion(), delays)
    return state.geometry.as_map(delays)


def feet_in(crowd: Crowd) -> Floats:
    """`positions`, but for those with gravity the middles of their feet."""
    state = crowd._state
    if not state.side_groups:
        return crowd.positions
    points = crowd.positions.copy()
    entities = state.agents.inbox["entity"]
    for group in state.side_groups:
        gravity, body = group.profile.gravity, body_of(group.profile)
        if gravity and body:
            is_member = np.isin(crowd.entities, entities[group.slots])
            points[is_member, 1] += math.copysign(body.height * state.geometry.tile / 2, gravity[1])
    return points
