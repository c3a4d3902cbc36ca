"""The one component that a game adds to its NPCs."""

import copy
import math
import weakref
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import esper

from navdemo import _checks
from navdemo._checks import Cell, Point
from navdemo._kernel import Floats
from navdemo._kernel.vectors import pair
from navdemo.crowd import orders
from navdemo.crowd.agents.filters import ALL_LAYERS, NO_TEAM
from navdemo.crowd.agents.records import Stance, Status
from navdemo.ecs import senses
from navdemo.ecs.components import kinds_of, living_component, position_beside
from navdemo.ecs.fields import FIELDS
from navdemo.ecs.front import default_radius
from navdemo.ecs.handle import Followed, Handle
from navdemo.grid import Link, Profile
from navdemo.grid.fitting.hulls import checked_box
from navdemo.grid.profile import checked_profile
from navdemo.paths import Path

Pause: TypeAlias = float | tuple[float, float]

_STATUSES = tuple(Status)
_STANCES = tuple(stance.name.lower() for stance in Stance)
# A game reads these of every agent in every frame, so they go straight to its memory.
_Reader: TypeAlias = Callable[[Any, int], Point]
_POSITION: _Reader = FIELDS["position"].unpack
_VELOCITY: _Reader = FIELDS["velocity"].unpack
_HEADING: _Reader = FIELDS["heading"].unpack
_GOAL: _Reader = FIELDS["goal"].unpack
_REMAINING: _Reader = FIELDS["remaining"].unpack
_STATUS = FIELDS["status"].offset
_PAUSED = FIELDS["paused"].offset
_FACING = FIELDS["facing"].offset


class Agent:
    """An NPC that finds its own way.

    `speed` and `radius` are in world units; `radius` defaults to 0.3 tile. Without a `position`, it is taken
    from the crowd's `position_component`. An agent joins the crowd in the next `esper.process`, and keeps its
    last state once deleted. Repeating its current order does nothing, so that is safe in every frame.
    An order with `queue=True` waits until those before it have ended. A plain one clears the queue.
    """

    __slots__ = ("__weakref__", "_handle")

    def __init__(
        self,
        position: Point | None = None,
        *,
        speed: float,
        radius: float | None = None,
        box: Point | None = None,
        goal: Point | None = None,
        profile: Profile | None = None,
        priority: int = 0,
        mass: float | None = None,
        team: int | None = None,
        layers: int = 1,
        avoids: int = -1,
        acceleration: float | None = None,
        turn_rate: float | None = None,
    ) -> None:
        self._handle = Handle(checked_profile(profile))
        self.speed = speed
        if position is not None:
            self.position = position
        if radius is not None:
            self.radius = radius
        if box is not None:
            self.box = box
        if mass is not None:
            self.mass = mass
        if (priority, layers, avoids) != (0, 1, -1):
            self.priority = priority
            self.layers = layers
            self.avoids = avoids
        if team is not None:
            self.team = team
        if acceleration is not None or turn_rate is not None:
            self.acceleration = acceleration
            self.turn_rate = turn_rate
        if goal is not None:
            self.go_to(goal)

    @property
    def position(self) -> Point:
        """Its centre in the world. Assigning teleports it."""
        handle = self._handle
        point = _POSITION(handle.shown, handle.shown_at)
        if handle.state is None and math.isnan(point[0]) and (body := position_beside(self)) is not None:
            return float(body.x), float(body.y)  # It will take that when it joins.
        return point

    @position.setter
    def position(self, position: Point) -> None:
        handle = self._handle
        if (point := _checks.point(position, "position")) != _POSITION(handle.shown, handle.shown_at):
            handle.teleport(point)

    @property
    def speed(self) -> float:
        """World units a second. Only the game and its pushes move an agent of speed 0."""
        return float(self._handle.read("speed"))

    @speed.setter
    def speed(self, speed: float) -> None:
        self._handle.change("speed", _checks.number(speed, "speed", least=0))

    @property
    def radius(self) -> float | None:
        """World units. The default is None until the agent joins a crowd, which knows the tile size."""
        return self._optional("radius")

    @radius.setter
    def radius(self, radius: float) -> None:
        self._handle.refit(self.profile, _checks.number(radius, "radius", least=0), self._handle.read("box"))
        self._handle.change("has_default_radius", False)

    @property
    def box(self) -> Point | None:
        """The width and the height of an upright box about its position, which walls meet in place of a disc.

        Among agents it is still a disc, whose `radius` is by default half the shorter side.
        """
        return pair(box) if (box := self._handle.read("box")) else None

    @box.setter
    def box(self, box: Point | None) -> None:
        handle = self._handle
        sides = 0j if box is None else complex(*checked_box(box))
        radius = handle.read("radius")
        if handle.read("has_default_radius"):
            radius = default_radius(sides, handle.geometry.tile if handle.geometry else math.nan)
        handle.refit(self.profile, radius, sides)

    @property
    def mass(self) -> float | None:
        """The lighter of two gives way. None goes by its area, with 1 for the default radius."""
        return self._optional("mass")

    @mass.setter
    def mass(self, mass: float | None) -> None:
        self._set_optional("mass", mass)

    @property
    def team(self) -> int | None:
        """Agents of two teams never push or step aside for each other. None is everyone's friend."""
        team = self._handle.read("team")
        return None if team == NO_TEAM else team

    @team.setter
    def team(self, team: int | None) -> None:
        checked = (
            NO_TEAM if team is None else _checks.integer(team, "team", least=NO_TEAM + 1, most=2**63 - 1)
        )
        self._handle.change("team", checked)

    @property
    def layers(self) -> int:
        """A 32-bit mask: `a` keeps clear of `b` when `a.avoids & b.layers`."""
        return int(self._handle.read("layers"))

    @layers.setter
    def layers(self, layers: int) -> None:
        self._handle.change("layers", _checks.integer(layers, "layers", most=ALL_LAYERS))

    @property
    def avoids(self) -> int:
        """A 32-bit mask of the `layers` that it keeps clear of."""
        return int(self._handle.read("avoids"))

    @avoids.setter
    def avoids(self, avoids: int) -> None:
        self._handle.change("avoids", _checks.integer(avoids, "avoids", most=ALL_LAYERS))

    @property
    def acceleration(self) -> float | None:
        """The most that `velocity` changes in a second, unless a wall or a body stops it."""
        return self._optional("acceleration")

    @acceleration.setter
    def acceleration(self, acceleration: float | None) -> None:
        _check_handling(self.profile, acceleration)
        self._set_optional("acceleration", acceleration)

    @property
    def turn_rate(self) -> float | None:
        """The most radians that `heading` turns in a second. It walks where it faces. None is no limit."""
        return self._optional("turn_rate")

    @turn_rate.setter
    def turn_rate(self, turn_rate: float | None) -> None:
        _check_handling(self.profile, turn_rate)
        self._set_optional("turn_rate", turn_rate)

    @property
    def profile(self) -> Profile:
        """How it moves. Assigning replans; None means the default."""
        return self._handle.profile

    @profile.setter
    def profile(self, profile: Profile | None) -> None:
        profile = checked_profile(profile)
        _check_handling(profile, self.acceleration or self.turn_rate)
        self._handle.refit(profile, self._handle.read("radius"), self._handle.read("box"))

    @property
    def priority(self) -> int:
        """Higher gets its routes first."""
        return int(self._handle.read("priority"))

    @priority.setter
    def priority(self, priority: int) -> None:
        self._handle.change("priority", _checks.integer(priority, "priority", least=-(2**30), most=2**30))

    @property
    def status(self) -> Status:
        """What it is doing, or why it stands still."""
        handle = self._handle
        shown = handle.shown
        return _STATUSES[-1 if shown[handle.shown_at + _PAUSED] else shown[handle.shown_at + _STATUS]]

    @property
    def paused(self) -> bool:
        """If so it stands, and keeps its order and its place in that. It can still face and be pushed."""
        return bool(self._handle.read("paused"))

    @paused.setter
    def paused(self, paused: bool) -> None:
        if _checks.flag(paused, "paused") != self.paused:
            self._handle.write("paused", paused)
            self._handle.write("velocity", 0j)

    @property
    def look_at(self) -> Point | int | None:
        """A point or an entity that `heading` and `facing` keep to, whichever way it walks. Or None."""
        handle = self._handle
        return (handle.read("look_entity") or pair(handle.read("look"))) if handle.read("looks") else None

    @look_at.setter
    def look_at(self, target: Point | int | None) -> None:
        handle = self._handle
        checked = None if target is None else _checks.point_or_entity(target, "look_at")
        if not isinstance(checked, int):
            handle.look_at(checked and complex(*checked))
        elif checked != handle.read("look_entity"):
            handle.look_at(0j, checked)
            note_leader(handle, checked)

    @property
    def order(self) -> str | None:
        """The name of the method that gave its order, which it keeps once that has ended. None when idle."""
        return self._handle.order.kind.rpartition(".")[2] if self._handle.read("status") else None

    @property
    def queued(self) -> int:
        """How many orders wait behind that."""
        return len(self._handle.queue or ())

    @property
    def link(self) -> Link | None:
        """The one that it is crossing, if that takes time."""
        return self._handle.link()

    @property
    def goal(self) -> Point | None:
        """Where its order leads now; None without an order, or until the place is chosen."""
        goal = _GOAL(self._handle.shown, self._handle.shown_at)
        return None if math.isnan(goal[0]) else goal

    @property
    def velocity(self) -> Point:
        """Its walking, or at speed 0 the game's moves, in world units a second. Pushes are not in it."""
        handle = self._handle
        return _VELOCITY(handle.shown, handle.shown_at)

    @property
    def heading(self) -> Point:
        """The unit vector in which it faces. It is kept at rest."""
        handle = self._handle
        return _HEADING(handle.shown, handle.shown_at)

    @property
    def facing(self) -> int:
        """Which of the crowd's directions it shows, from 0 at +x towards +y. It does not flicker."""
        handle = self._handle
        return handle.shown[handle.shown_at + _FACING]

    @property
    def stance(self) -> str | None:
        """What holds it up: "ground", "air" or "ladder". None if its profile has no gravity."""
        return _STANCES[self._handle.read("stance")] if self._handle.profile.gravity else None

    @property
    def remaining(self) -> float:
        """The distance left along its route: 0 once that is walked, and inf without one."""
        handle = self._handle
        return _REMAINING(handle.shown, handle.shown_at)[0]

    @property
    def cell(self) -> Cell | None:
        """The cell under its centre; None until it joins a crowd."""
        return None if self._handle.geometry is None else self._handle.geometry.cell_at(self.position)

    @property
    def path(self) -> Path | None:
        """The last answer that it got for its order, or None."""
        snapshot = self._handle.path()
        geometry = self._handle.geometry
        return snapshot.path(geometry) if snapshot and geometry else None

    @property
    def waypoints(self) -> Floats:
        """The m x 2 smoothed world points that it has yet to pass."""
        return self._handle.waypoints()

    def push(self, offset: Point, *, duration: float = 0) -> None:
        """Knock it back by a world vector: at once, or over `duration` seconds in which it does not walk.

        Walls and bodies that cannot be moved stop it. On a link it holds on.
        """
        by = complex(*_checks.point(offset, "offset"))
        duration = _checks.number(duration, "duration", least=0)
        if by and not self.link:
            self._handle.push(by, duration)

    def sees(self, target: Point | int, *, distance: float = math.inf, angle: float = math.tau) -> bool:
        """Whether a point or another entity is that near, in sight, and in a cone of that whole angle ahead.

        It sees nothing until it has joined a crowd.
        """
        handle = self._handle
        target = _checks.point_or_entity(target, "target")
        cone = senses.checked_cone(distance, angle)
        if handle.state is None or target == handle.read("entity"):
            return False
        point = pair(handle.registry.place_of(target)) if isinstance(target, int) else target
        return not math.isnan(point[0]) and senses.sees(handle.state, handle.slot, point, cone)

    def face(self, point: Point) -> None:
        """Turn a standing agent towards `point`, from the next frame. Its order is left alone."""
        gaze = complex(*_checks.point(point, "point"))
        self._handle.write("gaze", gaze)
        self._handle.write("faced", self._handle.read("faced") + 1)

    def go_to(
        self,
        point: Point,
        *,
        within: float = 0,
        closest: bool = False,
        in_sight: bool = False,
        queue: bool = False,
    ) -> None:
        """Walk to `point`, or to anywhere `within` that distance of it.

        With `closest`, a point that cannot be reached is approached as far as possible. With `in_sight`, it
        ends where it can also see the point.
        """
        self._handle.obey(orders.go_to.order(point, within, closest, in_sight), queue)

    def go_to_nearest(
        self, points: Iterable[Point], *, within: float = 0, claim: bool = False, queue: bool = False
    ) -> None:
        """Walk to whichever of `points` is cheapest to reach, or to get `within` reach of. `goal` becomes it.

        No two agents that `claim` hold one point. A claim lasts until the agent's next order or its deletion.
        """
        self._handle.obey(orders.go_to_nearest.order(self._packed(points), within, claim), queue)

    def flee(self, point: Point, *, distance: float, queue: bool = False) -> None:
        """Get `distance` away from `point`, as measured on foot."""
        self._handle.obey(orders.flee.order(point, distance), queue)

    def patrol(self, points: Iterable[Point], *, pause: Pause = 0, queue: bool = False) -> None:
        """Walk to each of `points` in turn, and round again. A leg with no route is skipped.

        `pause` is the seconds of rest at each: a number, or the least and the most to draw from.
        """
        self._handle.obey(orders.patrol.order(self._packed(points), pause), queue)

    def steer(self, direction: Point) -> None:
        """Walk that way until the next order, sliding along walls. It is for keys and sticks.

        A `direction` shorter than 1 gives that share of `speed`, and (0, 0) stands.
        With gravity, x runs and y climbs.
        """
        self._handle.obey(orders.steer.order(direction))

    def walk(self, points: Iterable[Point], *, loop: bool = False, queue: bool = False) -> None:
        """Walk exactly along the lines to each of `points`. It waits for whatever does not make way."""
        self._handle.obey(orders.walk.order(self._packed(points), loop), queue)

    def follow(
        self,
        entity: int,
        *,
        distance: float,
        min_distance: float = 0,
        surround: bool = False,
        queue: bool = False,
    ) -> None:
        """Stay within `distance` and in sight of an entity that has an `Agent` or the position component.

        It backs off from nearer than `min_distance`. Those who `surround` one leader spread round it.
        """
        order = orders.follow.order(entity, distance, min_distance, surround)
        if self._handle.state and order.leader == self._handle.read("entity"):
            raise ValueError(f"entity {entity} cannot follow itself")
        is_repeat = order == self._handle.order and self._handle.state and not queue
        self._handle.obey(order, queue)
        if not is_repeat or self._handle.registry.world != esper.current_world:
            note_leader(self._handle, int(entity))

    def wander(self, *, distance: float, pause: Pause = (1, 3), queue: bool = False) -> None:
        """Stroll between random places within `distance` of where it is now. `pause` is as for `patrol`."""
        self._handle.obey(orders.wander.order(distance, pause), queue)

    def pace(self, *, distance: float = math.inf, pause: Pause = 0, queue: bool = False) -> None:
        """Walk to and fro, turning at a wall, a drop, a body, dear ground, or that far from its start."""
        self._check_gravity("pace")
        self._handle.obey(orders.pace.order(distance, pause), queue)

    def jump(self) -> None:
        """Jump as high as it can in the next frame, if it is on the ground or a ladder. Its order goes on."""
        self._check_gravity("jump")
        self._handle.write("jumped", self._handle.read("jumped") + 1)

    def stop(self) -> None:
        """Drop the order and those queued, and stand still."""
        self._handle.obey(orders.stop.ORDER)

    def _check_gravity(self, name: str) -> None:
        if not self._handle.profile.gravity:
            raise ValueError(f"to {name}, an agent needs a profile with gravity")

    def _packed(self, points: Iterable[Point]) -> bytes:
        self._handle.points = self._handle.points.updated(points)
        return self._handle.points.packed

    def _optional(self, name: str) -> float | None:
        value = self._handle.read(name)
        return None if math.isnan(value) else value

    def _set_optional(self, name: str, value: float | None) -> None:
        if value is not None:
            self._handle.change(name, _checks.positive(value, name, or_inf=True))
        elif self._optional(name) is not None:
            self._handle.write(name, math.nan)

    def __getstate__(self) -> tuple[Any, dict[str, Any]]:
        """Even a shallow copy gets a handle of its own."""
        state: Any = super().__getstate__()
        return state[0], state[1] | {"_handle": copy.copy(self._handle)}

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.status.name} at {self.position}>"


def _check_handling(profile: Profile, limit: float | None) -> None:
    if profile.gravity and limit is not None:
        raise ValueError("an agent whose profile has gravity can have no acceleration or turn_rate")


def note_leader(handle: Handle, entity: int) -> None:
    """Remember whom an entity of the current world means."""
    agent = living_component(entity, kinds_of(Agent))
    named = {order.leader for order in (handle.order, *(handle.queue or ()))} | {handle.read("look_entity")}
    handle.followed = {each: whom for each, whom in (handle.followed or {}).items() if each in named}
    is_here = handle.state is not None and handle.registry.world == esper.current_world
    follower = handle.read("entity") * is_here
    handle.followed[entity] = Followed(
        esper.current_world, follower, None if agent is None else weakref.ref(agent)
    )


def agent_with(handle: Handle, agent: Agent | None = None) -> Agent:
    """That agent or a new one, which is now the front of `handle`."""
    agent = Agent.__new__(Agent) if agent is None else agent
    agent._handle = handle
    return agent


def handle_of(agent: Agent) -> Handle:
    try:
        return agent._handle
    except AttributeError:
        name = type(agent).__name__
        raise TypeError(f"{name}.__init__ must call super().__init__(position, speed=...)") from None
