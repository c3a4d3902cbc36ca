"""Agents and their orders, to and from the tables of a save's durable part."""

import cmath
import itertools
import operator
from collections import deque
from typing import Any

import numpy as np

from navdemo._archive import damaged
from navdemo._kernel import Ints, Records
from navdemo._kernel.vectors import NOWHERE, pair
from navdemo.crowd import orders
from navdemo.crowd.agents.records import Inbox, Relation, Shown
from navdemo.crowd.agents.tuning import DEFAULT_RADIUS
from navdemo.crowd.formations.shapes import vectors
from navdemo.crowd.movers import MOVERS
from navdemo.crowd.movers.mover import CHECKED_TRAITS, Mover
from navdemo.crowd.orders.target import POINT_BYTES, Formation, Order, relation_for
from navdemo.ecs.front import Front, blank_front
from navdemo.ecs.handle import Handle
from navdemo.grid import Profile
from navdemo.grid.blueprint import Blueprint
from navdemo.grid.geometry import Geometry
from navdemo.grid.profile import MAX_SIZE, Body, body_of, with_body
from navdemo.grid.switch_data import LinkData, ZoneData
from navdemo.saves import schema
from navdemo.saves.schema import Table, require

Interned = dict[type, dict[Any, int]]

_IN_INBOX = [name for name in schema.AGENTS if name in (Inbox.dtype.names or ())]
_AS_STORED = "distance", "min_distance", "closest", "in_sight", "claims", "loop", "surround"  # Of an order...
_PAIRS = "offset", "pause"  # ...like these, which are stored as complex numbers.
_IN_SHOWN = [name for name in schema.AGENTS if name in (Shown.dtype.names or ())]


def front_columns(front: Front, geometry: Geometry) -> Table:
    """Those of the agents' table that a front holds. A save has motions on the ground."""
    inbox, shown = front
    table = {name: inbox[name] for name in _IN_INBOX} | {name: shown[name] for name in _IN_SHOWN}
    velocity, heading = (
        vectors(*geometry.ground_offsets(shown[name].real, shown[name].imag))
        for name in ("velocity", "heading")
    )
    return table | {
        "gaze": np.where(inbox["faced"], inbox["gaze"], NOWHERE),
        "velocity": velocity,
        "heading": _units(heading),
        "remaining": shown["remaining"] / geometry.tile,
    }


def _units(headings: Records) -> Records:
    return np.asarray(headings / np.sqrt(headings.real**2 + headings.imag**2))


def order_columns(handles: list[Handle], interned: Interned, point_lists: dict[bytes, int]) -> dict[str, Any]:
    """Each agent's present order, and after all of those each one's queue."""
    queued = itertools.chain.from_iterable(filter(None, map(operator.attrgetter("queue"), handles)))
    rows = [*map(operator.attrgetter("order"), handles), *queued]
    table: dict[str, Any] = dict(
        zip(Order._fields, zip(*rows, strict=True) if rows else itertools.repeat(()), strict=False)
    )
    return table | {
        "kind": list(map(orders.KIND_NUMBERS.__getitem__, table["kind"])),
        "point": [NOWHERE if point is None else complex(*point) for point in table["point"]],
        **{name: list(itertools.starmap(complex, table[name])) for name in _PAIRS},
        "points": [point_lists.setdefault(each, len(point_lists)) if each else 0 for each in table["points"]],
        "leader": [leader or 0 for leader in table["leader"]],
        "formation": indices_in(interned[Formation], table["formation"]),
    }


def indices_in(interned: dict[Any, int], values: Any) -> list[int]:
    """Where each is, once those that are new have been added. None is 0."""
    listed = list(values)  # Hashing a profile is slow, so each object is looked up once.
    distinct = dict(zip(map(id, listed), listed, strict=True))
    places = {key: interned.setdefault(each, len(interned)) if each else 0 for key, each in distinct.items()}
    return list(map(places.__getitem__, map(id, listed)))


def entry_for_formation(formation: Formation, profiles: dict[Profile, int]) -> schema.Formation:
    profile = profiles.setdefault(formation.profile, len(profiles))
    return schema.Formation(
        pair(formation.point),
        pair(formation.facing),
        profile,
        formation.together,
        formation.call,
        formation.wheels,
    )


def entry_for_profile(profile: Profile) -> schema.Profile:
    fields = {name: getattr(profile, name) for name in schema.Profile.__struct_fields__ if name != "body"}
    collections: dict[str, Any] = {
        "terrain": dict(profile.terrain),
        "speeds": dict(profile.speeds),
        "keys": sorted(profile.keys),
    }
    return schema.Profile(**fields | collections, body=body_of(profile))


class SavedAgents:
    """Agents that have been read and checked. They can all join a crowd on their map."""

    def __init__(self, save: schema.Save, blueprint: Blueprint) -> None:
        self.count = len(save.agents.get("entity", b"")) // 8
        self.table = table = schema.unpack_table(save.agents, schema.AGENTS, self.count)
        order_count = self.count + int(table["queued"].sum(dtype=np.int64))
        schema.require_at_most(order_count, schema.MOST_ORDERS, "orders")
        self._orders = schema.unpack_table(save.orders, schema.ORDERS, order_count)
        self.leaders = schema.array_of(save.leaders, "<i8", schema.AGENTS["entity"][1], "leaders")
        entities = np.sort(np.append(table["entity"], self.leaders))
        require((entities[1:] != entities[:-1]).all(), "one entity twice")
        self.profiles = list(map(_profile_for, save.profiles))
        self.formations = list(map(self._formation_for, save.formations))
        self._point_lists = save.point_lists
        self.zone_sets = save.zone_sets
        self.mover = _mover_named(save.crowd.avoidance)
        self._default_radius = DEFAULT_RADIUS * blueprint.geometry.tile
        self._check_orders()
        gait = self.mover.gait_on(blueprint.rule)
        self._check_traits(blueprint.geometry, save.crowd.move, gait.tile_by_tile)
        self._check_places(blueprint)

    def followed(self) -> list[int]:
        """The entities that any order follows or any agent looks at, living or not."""
        watched = set(self.table["look_entity"].tolist()) - {0}
        return sorted({*self._orders["leader"][self._refer_to("leader")].tolist(), *watched})

    def point_counts(self) -> Ints:
        """Of each agent's present order."""
        counts = np.array([len(points) // POINT_BYTES for points in self._point_lists] + [0], np.int32)
        return counts[np.where(self._refer_to("points"), self._orders["points"], -1)[: self.count]]

    def front(self, geometry: Geometry) -> Front:
        """As agents have it before they join a crowd."""
        inboxes, shown = front = blank_front(self.count)
        present = slice(self.count)
        for name in _IN_INBOX:
            inboxes[name] = self.table[name]
        for name in _IN_SHOWN:
            shown[name] = self.table[name]
        for name in "velocity", "heading":
            shown[name] = vectors(*geometry.world_offsets(shown[name].real, shown[name].imag).T)
        shown["heading"] = _units(np.where(shown["heading"], shown["heading"], 1))
        shown["remaining"] *= geometry.tile
        for name in *_AS_STORED, *_PAIRS:
            inboxes[name] = self._orders[name][present]
        inboxes["kind"] = self._orders["kind"][present]
        inboxes["relation"] = self._relations()[present]
        inboxes["point_count"] = self.point_counts()
        shorter = np.minimum(inboxes["box"].real, inboxes["box"].imag)
        default = np.where(inboxes["box"], shorter / 2, self._default_radius)
        inboxes["has_default_radius"] = np.isnan(inboxes["radius"]) | (inboxes["radius"] == default)
        inboxes["faced"] = ~np.isnan(inboxes["gaze"])
        inboxes["gaze"][inboxes["faced"] == 0] = 0
        return front

    def handles(self, entities: dict[int, int]) -> list[Handle]:
        """With their orders and profiles, but blank records."""
        columns = self._orders
        kinds = columns["kind"]

        def only(is_used: Any, name: str, look_up: Any, blank: Any) -> list[Any]:
            values = np.full(len(kinds), blank, object)
            values[is_used] = list(map(look_up, columns[name][is_used].tolist()))
            return values.tolist()  # type: ignore[no-any-return]

        fields = {name: columns[name].tolist() for name in _AS_STORED}
        fields |= {name: list(map(pair, columns[name].tolist())) for name in _PAIRS}
        fields["kind"] = [orders.KINDS[kind].__name__ for kind in kinds.tolist()]
        fields["relation"] = self._relations()
        fields["point"] = [None if cmath.isnan(point) else pair(point) for point in columns["point"].tolist()]
        fields["points"] = only(self._refer_to("points"), "points", self._point_lists.__getitem__, b"")
        fields["leader"] = only(self._refer_to("leader"), "leader", entities.__getitem__, None)
        fields["formation"] = only(
            self._refer_to("formation"), "formation", self.formations.__getitem__, None
        )
        rows = map(Order._make, zip(*(fields[name] for name in Order._fields), strict=True))
        handles = [Handle(self.profiles[index]) for index in self.table["profile"].tolist()]
        for handle in handles:
            handle.order = next(rows)
        for index in np.flatnonzero(self.table["queued"]).tolist():
            handles[index].queue = deque(itertools.islice(rows, self.table["queued"].item(index)))
        return handles

    def _refer_to(self, what: str) -> Any:
        """Whether each order does."""
        return np.array([what == kind.REFERS_TO for kind in orders.KINDS])[self._orders["kind"]]

    def _relations(self) -> list[Relation]:
        widest = [orders.KINDS[kind].RELATION for kind in self._orders["kind"].tolist()]
        return list(map(relation_for, widest, self._orders["distance"].tolist()))

    def _formation_for(self, entry: schema.Formation) -> Formation:
        require(entry.profile < len(self.profiles), "a formation with no profile")
        return Formation(
            complex(*entry.point),
            complex(*entry.facing),
            self.profiles[entry.profile],
            entry.together,
            entry.wheels,
            entry.call,
        )

    def _check_orders(self) -> None:
        columns = self._orders
        table = self.table
        for points in self._point_lists:
            require(len(schema.array_of(points, "<c16", schema.WORLD, "points")), "an order with no points")
        require(
            (columns["points"][self._refer_to("points")] < len(self._point_lists)).all(),
            "an order with no points",
        )
        require(
            (columns["formation"][self._refer_to("formation")] < len(self.formations)).all(),
            "a group with no formation",
        )
        require((columns["pause"].real <= columns["pause"].imag).all(), "a pause that ends before it begins")
        require((table["leg"] < np.maximum(self.point_counts(), 1)).all(), "a patrol past its last point")
        require(not np.isnan(table["goal"][table["finished"]]).any(), "an arrival at no goal")
        require(
            (np.array(self._relations())[columns["claims"]] == Relation.ANY_OF).all(), "a claim on no points"
        )

    def _check_traits(self, geometry: Geometry, moves_bodies: bool, is_by_tiles: bool) -> None:
        table = self.table
        profile_sizes = np.array([profile.size for profile in self.profiles], np.int64)
        require((table["profile"] < len(self.profiles)).all(), "an agent with no profile")
        require(
            all(body_of(self.profiles[each]) is None for each in set(table["profile"].tolist())),
            "an agent with a table's profile",
        )
        shorter, longer = np.sort([table["box"].real, table["box"].imag], axis=0) / geometry.tile
        require(
            ((shorter > 0) | (longer == 0)).all() and longer.max(initial=0) <= MAX_SIZE, "a box out of shape"
        )
        widths = np.where(np.isnan(table["radius"]), shorter, 2 * table["radius"] / geometry.tile)
        widths = np.maximum(widths, longer * is_by_tiles)
        sizes = np.maximum(np.ceil(widths - 1e-9), profile_sizes[table["profile"]])
        leads = [formation.profile.size for formation in self.formations]
        most = 1 if geometry.plane.hexagonal else MAX_SIZE
        largest = max([sizes.max(initial=1), *leads])
        require(largest <= most, f"an agent wider than {most} cells")
        require(not geometry.plane.hexagonal or (profile_sizes == 1).all(), "a wide profile on hexagons")
        has_gravity = np.array([bool(profile.gravity) for profile in self.profiles], bool)
        require(geometry.is_upright or not has_gravity.any(), "gravity on a map that is seen from above")
        is_vehicle = ~(np.isnan(table["acceleration"]) & np.isnan(table["turn_rate"]))
        require(not (has_gravity[table["profile"]] & is_vehicle).any(), "a vehicle with gravity")
        checked = {"move": moves_bodies, "size": largest, "gravity": has_gravity.any()} | {
            name: table[name] for name in CHECKED_TRAITS
        }
        try:
            for name, values in checked.items():
                self.mover.check(name, values)
        except ValueError as error:
            raise damaged(error) from None

    def _check_places(self, blueprint: Blueprint) -> None:
        switches = blueprint.switches
        table = self.table
        require((table["zones"] < len(self.zone_sets)).all(), "an agent in unknown zones")
        zones = set(itertools.chain.from_iterable(self.zone_sets))
        require(
            all(isinstance(switches.get(zone), ZoneData) for zone in zones), "an agent in an unknown zone"
        )
        require(
            table["awaited_link"].max(initial=0) <= blueprint.last_id, "a queue for a link from the future"
        )
        is_on_link = table["link"] > 0
        for link_id, time in zip(
            table["link"][is_on_link].tolist(), table["link_time"][is_on_link].tolist(), strict=True
        ):
            link = switches.get(link_id)
            require(isinstance(link, LinkData) and 0 < time <= link.duration, "an agent on an unknown link")


def _mover_named(name: str) -> type[Mover]:
    movers = {mover.name: mover for mover in MOVERS}
    require(name in movers, "an unknown way of moving")
    return movers[name]


def _profile_for(entry: schema.Profile) -> Profile:
    try:
        profile = Profile(
            **{name: getattr(entry, name) for name in entry.__struct_fields__ if name != "body"}
        )
        radius, width, height = entry.body or (1.0, 0.0, 0.0)
        require(
            (radius >= 0.01) != (min(width, height) >= 0.01) and not radius * (width + height),
            "a body out of shape",
        )
        return with_body(profile, entry.body and Body(*entry.body))
    except ValueError as error:
        raise damaged(error) from None
