"""The one component that a game adds to its NPCs."""

import contextvars
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from navdemo import _checks
from navdemo._checks import Cell, Point
from navdemo._kernel import Floats, Record
from navdemo.grid import Profile
from navdemo.grid.geometry import Geometry
from navdemo.grid.profile import checked_profile
from navdemo.motion import rows
from navdemo.motion.journey import Journey
from navdemo.motion.rows import Status
from navdemo.motion.swarm import Swarm
from navdemo.paths import Path

IN_HANDLER = contextvars.ContextVar("navdemo_in_handler", default=False)
_NOWHERE = (math.nan, math.nan)


class Order(NamedTuple):
    """An order as the game gave it. Equal orders are repeats."""

    kind: int
    points: tuple[Point, ...] = ()
    reach: float = 0.0
    closest: bool = False
    target: int = 0


NO_ORDER = Order(rows.NO_ORDER)


class Seat(NamedTuple):
    """Where a crowd keeps its agents, and how they tell it of an order that it must act on."""

    swarm: Swarm
    new_follows: dict[int, Order]  # By slot.


class Agent:
    """An NPC that finds its own way. It is a handle on a row of its crowd's arrays.

    `speed` and `radius` are in world units; `radius` defaults to 0.3 tile. Without a `position`, it is taken
    from the crowd's `position_component`. An agent joins the crowd in the next `esper.process`, and keeps its
    last state once deleted. Repeating its current order does nothing, so that is safe in every frame.
    """

    __slots__ = ("__weakref__", "_geometry", "_last_journey", "_order", "_profile", "_row", "_seat", "_slot")

    def __init__(
        self,
        position: Point | None = None,
        *,
        speed: float,
        radius: float | None = None,
        goal: Point | None = None,
        profile: Profile | None = None,
        priority: int = 0,
    ) -> None:
        self._row: Record = rows.rows_from(rows.BLANK)[0]
        self._seat: Seat | None = None
        self._slot = rows.NOBODY
        self._geometry: Geometry | None = None
        self._last_journey: Journey | None = None
        self._order = NO_ORDER
        self._profile = checked_profile(profile)
        self.speed, self.priority = speed, priority
        if position is not None:
            self.position = position
        if radius is not None:
            self.radius = radius
        if goal is not None:
            self.go_to(goal)

    @property
    def position(self) -> Point:
        """Its centre in the world. Assigning teleports it."""
        return float(self._row["world_x"]), float(self._row["world_y"])

    @position.setter
    def position(self, position: Point) -> None:
        position = _checks.point(position, "position")
        if position != self.position:
            row = self._row
            row["world_x"], row["world_y"] = position
            row["placed"] = row["displaced"] = True

    @property
    def speed(self) -> float:
        """World units a second. Nothing in the library moves an agent of speed 0."""
        return float(self._row["world_speed"])

    @speed.setter
    def speed(self, speed: float) -> None:
        self._row["world_speed"] = _checks.number(speed, "speed", least=0)
        self._row["resized"] = True

    @property
    def radius(self) -> float | None:
        """World units. The default is None until the agent joins a crowd, which knows the tile size."""
        radius = float(self._row["world_radius"])
        return None if math.isnan(radius) else radius

    @radius.setter
    def radius(self, radius: float) -> None:
        radius = _checks.number(radius, "radius", least=0)
        if radius != self.radius:
            self._refit(self._profile, radius)

    @property
    def profile(self) -> Profile:
        """How it moves. Assigning replans; None means the default."""
        return self._profile

    @profile.setter
    def profile(self, profile: Profile | None) -> None:
        profile = checked_profile(profile)
        if profile != self._profile:
            self._refit(profile, self._row["world_radius"])

    @property
    def priority(self) -> int:
        """Higher gets its routes first."""
        return int(self._row["priority"])

    @priority.setter
    def priority(self, priority: int) -> None:
        self._row["priority"] = _checks.integer(priority, "priority", least=-(2**30), most=2**30)

    @property
    def status(self) -> Status:
        """What it is doing, or why it stands still."""
        return Status(self._row["status"])

    @property
    def goal(self) -> Point | None:
        """Where its order leads now; None without an order, or until the place is chosen."""
        x, y = float(self._row["world_goal_x"]), float(self._row["world_goal_y"])
        return None if math.isnan(x) else (x, y)

    @property
    def velocity(self) -> Point:
        """Its own walking, in world units a second. Pushes and jumps are not in it."""
        if self._geometry is None:
            return 0.0, 0.0
        x, y = self._geometry.world_offsets(self._row["vx"], self._row["vy"]).tolist()
        return x, y

    @property
    def heading(self) -> Point:
        """The unit vector in which it faces. It is kept at rest."""
        if self._geometry is None:
            return 1.0, 0.0
        x, y = self._geometry.world_offsets(self._row["heading_x"], self._row["heading_y"]).tolist()
        length = math.hypot(x, y)
        return x / length, y / length

    @property
    def remaining(self) -> float:
        """The distance left along its route: 0 once that is walked, and inf without one."""
        return float(self._row["remaining"]) * (self._geometry.tile if self._geometry else 1.0)

    @property
    def cell(self) -> Cell | None:
        """The cell under its centre; None until it joins a crowd."""
        return None if self._geometry is None else self._geometry.cell_at(self.position)

    @property
    def path(self) -> Path | None:
        """The last answer that it got for its order, or None."""
        journey = self._journey()
        return journey.path() if journey else None

    @property
    def waypoints(self) -> Floats:
        """The m x 2 smoothed world points that it has yet to pass."""
        journey = self._journey()
        return journey.waypoints() if journey else np.empty((0, 2))

    def push(self, offset: Point) -> None:
        """Knock it back by a world vector. Walls stop it."""
        x, y = _checks.point(offset, "offset")
        row = self._row
        if row["world_speed"] > 0 and (x or y):
            row["world_push_x"] += x
            row["world_push_y"] += y
            row["displaced"] = True
            if self._seat:
                self._seat.swarm.knock_back(self._slot)

    def go_to(self, point: Point, *, within: float = 0, closest: bool = False) -> None:
        """Walk to `point`, or to anywhere `within` that distance of it.

        With `closest`, a point that cannot be reached is approached as far as possible.
        """
        point, within = _checks.point(point, "point"), _checks.number(within, "within", least=0)
        self._give(Order(rows.GO_TO, (point,), within, bool(closest)), point)

    def go_to_nearest(self, points: Iterable[Point]) -> None:
        """Walk to whichever of `points` is cheapest to reach. `goal` becomes that point."""
        self._give(Order(rows.GO_TO_NEAREST, _some_points(points)))

    def flee(self, point: Point, *, distance: float) -> None:
        """Get `distance` away from `point`, as measured on foot."""
        threat = _checks.point(point, "point")
        self._give(Order(rows.FLEE, (threat,), _checks.number(distance, "distance", least=0)))

    def patrol(self, points: Iterable[Point]) -> None:
        """Walk to each of `points` in turn, and round again. A leg with no route is skipped."""
        stops = _some_points(points)
        self._give(Order(rows.PATROL, stops), stops[0])

    def follow(self, entity: int, *, distance: float) -> None:
        """Stay within `distance` and in sight of an entity that has an `Agent` or the position component."""
        entity = _checks.integer(entity, "entity", most=2**63 - 1)
        if self._seat and entity == self._row["entity"]:
            raise ValueError(f"entity {entity} cannot follow itself")
        self._give(Order(rows.FOLLOW, (), _checks.number(distance, "distance", least=0), True, entity))

    def wander(self, *, distance: float) -> None:
        """Stroll between random places within `distance` of where it is now."""
        order = Order(rows.WANDER, (), _checks.number(distance, "distance", least=0))
        self._give(order)

    def stop(self) -> None:
        """Drop the order and stand still."""
        if self._order != NO_ORDER:
            self._give(NO_ORDER)

    def _give(self, order: Order, goal: Point = _NOWHERE) -> None:
        row = self._row
        if order == self._order and not row["displaced"] and not IN_HANDLER.get():
            return
        self._order = order
        row["order"], row["world_reach"], row["closest"] = order.kind, order.reach, order.closest
        row["leg"] = row["failed_legs"] = row["displaced"] = 0
        row["leader"] = rows.NOBODY
        row["world_home_x"], row["world_home_y"] = row["world_x"], row["world_y"]
        self._set_off(goal)
        if order.kind == rows.NO_ORDER:
            row["status"], row["vx"], row["vy"], row["remaining"] = rows.IDLE, 0, 0, math.inf
        elif order.kind == rows.FOLLOW and self._seat:
            self._seat.new_follows[self._slot] = order

    def _set_off(self, goal: Point = _NOWHERE) -> None:
        """Begin the order, or its next leg."""
        row = self._row
        row["world_goal_x"], row["world_goal_y"] = goal
        row["reordered"], row["event"] = True, rows.NO_EVENT
        if not row["routed"]:
            row["status"], row["remaining"] = rows.WAITING, math.inf
        elif row["status"] != rows.BLOCKED:
            row["status"] = rows.MOVING

    def _journey(self) -> Journey | None:
        return self._seat.swarm.journey_of(self._slot) if self._seat else self._last_journey

    def _refit(self, profile: Profile, radius: float) -> None:
        if self._seat:
            swarm = self._seat.swarm
            swarm.transfer(self._slot, swarm.group_for(profile, radius))
        self._profile, self._row["world_radius"] = profile, radius

    @property
    def _hold_up(self) -> str:
        """Why it stands still, for the viewer."""
        row, status, path = self._row, self.status, self.path
        if status == Status.NO_PATH and path is not None:
            return f"No route: {path.outcome.name.lower().replace('_', ' ')}."
        if status == Status.STOPPED_SHORT:
            return "This is as near as it can get."
        if status == Status.WAITING:
            return "Its request is in the queue."
        if row["walking"] and row["world_speed"] == 0:
            return "Its speed is 0."
        if row["yielding"] > 0:
            return "It is giving way."
        return (
            "Others are in its way."
            if status == Status.BLOCKED or (row["walking"] and row["flow"] < 0.3)
            else ""
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.status.name} at {self.position}>"


def _some_points(points: Iterable[Point]) -> tuple[Point, ...]:
    checked = tuple((x, y) for x, y in _checks.points(points, "points").tolist())
    if not checked:
        raise ValueError("points must hold at least one point")
    return checked
