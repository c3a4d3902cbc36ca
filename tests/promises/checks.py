"""What a game's record must show. Each check yields what is wrong."""

import math

import numpy as np

import navdemo
from navdemo import Status
from navdemo.grid.access import geometry_of
from tests.promises.games import RADIUS, RATES, cells_of, on_ground, profile_of
from tests.promises.play import BUSY, LEGS, STILL, play

SLACK = 0.1  # Tiles.
NEARER = 0.75  # Tiles by which a free place must be, to count.
REPORTS = {"queue": 2, "patrol": LEGS, "follow": 0, "wander": 0, "steer": 0, "idle": 0}  # Others report once.


def length(vectors):
    return np.hypot(vectors[..., 0], vectors[..., 1])


class Ending:
    """How one agent's order stood when the game was over."""

    def __init__(self, game, record, index):
        self.game, self.record, self.index, self.npc = game, record, index, game.npcs[index]
        self.grid, self.profile = record.grid, profile_of(self.npc)
        self.tile = geometry_of(self.grid).tile
        self.point, self.here = record.points[-1, index], record.places[-1, index]
        self.status = Status(record.statuses[-1, index])
        self.reach = self.npc.options.get("within", self.npc.options.get("distance", 0))
        self.goal = tuple(record.points[-1, 0]) if self.npc.order == "follow" else record.goals[index]
        self.others = [other for other in range(len(game.npcs)) if other != index and game.mode.avoidance]

    def is_firm(self, other):
        """Whether another agent need not make way for this one, or may have no room to."""
        npc, own = self.game.npcs[other], self.npc
        teams = {npc.traits.get("team"), own.traits.get("team")}
        is_heavy = (npc.traits.get("mass") or 1) >= 4
        is_wide = max(npc.radius, own.radius) > RADIUS
        is_leader = own.order == "follow" and other == 0
        is_heavy |= npc.order == "walk" and self.record.statuses[-1, other] == Status.BLOCKED
        return npc.speed == 0 or is_leader or is_heavy or is_wide or teams == {0, 1}

    def can_reach(self, point, past_bodies=True):
        """On cheap ground, if it is not `past_bodies`."""
        grid = self.grid
        if past_bodies and self.game.shapes and self.game.mode[:2] == (True, "always"):
            grid = self.game.replace(mode=self.game.mode._replace(diagonals="one_free")).new_grid()
        if not past_bodies:
            mode = self.game.mode  # A corner cannot be cut past a body.
            mode = mode if mode.diagonals == "never" else mode._replace(diagonals="both_free")
            grid, cells = self.game.replace(mode=mode).new_grid(), cells_of(np.ones_like(grid.blocked))
            grid.block([cell for _, kind, *rest in self.game.incidents if kind == "wall" for cell in rest])
            centres = on_ground(grid, [grid.center_of(cell) for cell in cells])
            for other in filter(self.is_firm, self.others):
                room = (
                    self.game.npcs[other].radius + self.npc.radius + 0.5 * (self.game.mode.avoidance is True)
                )
                is_near = length(centres - self.record.places[-1, other]) < room
                grid.block([cells[index] for index in np.flatnonzero(is_near)])
            grid.block(cells_of(self.game.chars == "~"))
        ends = (grid.cell_at(tuple(each)) for each in (self.point, point))
        return navdemo.NavigationSystem(grid).reachable(*ends, profile=self.profile)

    def may_be_blocked(self):
        is_held = any(map(self.is_firm, self.others))
        if self.npc.order == "walk":
            return self.has_something_ahead()
        if math.dist(self.here, self.record.places[-1, 0]) < self.npc.options.get("min_distance", 0):
            return True  # It is cornered.
        if self.npc.order == "follow":
            return self.better_place() is None or (is_held and not self.can_reach(self.goal, False))
        return is_held and not (self.goal and self.can_reach(self.goal, False))

    def has_something_ahead(self):
        """A wall or a body, within a step of it."""
        is_tiled = self.game.mode.avoidance == "tiles" or self.game.mode[:2] == (False, "never")
        room = max(self.npc.radius, 1.6 * is_tiled) + SLACK
        gaps = [
            math.dist(self.here, self.record.places[-1, each]) - self.game.npcs[each].radius
            for each in self.others
        ]
        box = None if is_tiled else self.npc.traits.get("box")
        body = {"box": tuple(np.add(box, 2 * SLACK * self.tile))} if box else {"radius": room * self.tile}
        return min(gaps, default=math.inf) < room or not self.grid.is_free(tuple(self.point), **body)

    def better_place(self):
        """A free one in sight of the goal that it could get to: in range, or else well nearer."""
        grid, is_tiled = (
            self.grid,
            self.game.mode.avoidance == "tiles" or self.game.mode[:2] == (False, "never"),
        )
        centres = np.array([grid.center_of(cell) for cell in cells_of(self.game.chars == ".")])
        spread = np.random.default_rng(0).uniform(-16, 16, (0 if is_tiled else 24, 2))
        points = (centres[:, None] + [(0, 0), *spread]).reshape(-1, 2)
        places, goal = on_ground(grid, points), on_ground(grid, self.goal)
        cells = (1, 1.5) if self.game.lattice == "oblongs" else (1, 1)
        gains = length((self.here - goal) / cells) - length((places - goal) / cells)
        is_better = (length(places - goal) < self.reach - SLACK * (not is_tiled)) | (gains > NEARER)
        for other in self.others:
            room = self.npc.radius + self.game.npcs[other].radius + 1.5 * SLACK
            is_better &= length(places - self.record.places[-1, other]) > room
        for point in map(tuple, points[is_better]):
            fits = (
                grid.is_free(point, radius=self.npc.radius * self.tile)
                and grid.costs[grid.cell_at(point)[::-1]] == 1
            )
            if fits and grid.line_of_sight(point, self.goal) and self.can_reach(point, False):
                return point
        return None


def check_end(ending):
    """Every order that can end does, and a failure is one."""
    npc, status = ending.npc, ending.status
    if status in BUSY and not (status == Status.BLOCKED and ending.may_be_blocked()):
        yield f"is {status.name} at the end"
    is_plain = npc.order in ("go_to", "queue", "move_group") and ending.goal and npc.radius == RADIUS
    if status in (Status.NO_PATH, Status.STOPPED_SHORT) and is_plain and ending.can_reach(ending.goal):
        yield f"is {status.name}, though there is a way"


def check_arrival(ending):
    """ARRIVED is on the goal or in range, unless bodies take every nearer place."""
    npc, record = ending.npc, ending.record
    if ending.status != Status.ARRIVED or npc.order in ("flee", "wander") or record.seconds == math.inf:
        return
    distance = math.dist(ending.here, on_ground(ending.grid, ending.goal))
    is_off = distance > max(ending.reach + SLACK, npc.radius)
    needs_sight = npc.options.get("in_sight") or (npc.order == "follow" and not npc.has_key)
    is_hidden = needs_sight and not ending.grid.line_of_sight(tuple(ending.point), ending.goal)
    if npc.order == "follow":
        touch = npc.radius + ending.game.npcs[0].radius + 2 * SLACK
        is_close = distance < npc.options.get("min_distance", 0) - SLACK
        if (is_off and distance > touch) or is_hidden or is_close:
            yield f"is ARRIVED {distance:.2f} from its leader" + ", out of sight" * is_hidden
    elif (is_off or is_hidden) and npc.radius == RADIUS and (place := ending.better_place()):
        yield f"is ARRIVED {distance:.2f} from its goal, and {ending.grid.cell_at(place)} has room"


def check_reports(ending):
    """Each order reports once, and one that gains nothing is not MOVING."""
    game, record, index, npc = ending.game, ending.record, ending.index, ending.npc
    arrivals, failures = record.arrivals[index], record.failures[index]
    due = REPORTS.get(npc.order, 1)
    # A repeat starts afresh once the game has undone its outcome.
    may_restart = game.is_repeated and any(kind not in ("save", "halt") for _, kind, *_ in game.incidents)
    if max(len(arrivals), len(failures)) > due + may_restart:
        yield f"arrived in frames {arrivals[:5]}, and failed in {failures[:5]}"
    is_shut_in = npc.order == "patrol" and failures
    if len(arrivals + failures) < due and ending.status not in BUSY and not is_shut_in:
        yield f"made {len(arrivals + failures)} reports of {due}"
    if (is_futile := record.futile[:, index] > 5 * game.hz).any():
        yield f"said MOVING for 5 s on old ground, at {is_futile.argmax() / game.hz:.1f} s"


def check_body(ending):
    """Nobody is in a wall, in another, or faster than its speed."""
    game, record, index, npc, grid = ending.game, ending.record, ending.index, ending.npc, ending.grid
    trail, is_off_link = record.places[:, index], record.links[:, index] < 0
    time = np.arange(len(trail)) / game.hz
    is_calm = np.ones(len(trail), bool)
    for at, kind, *_ in game.incidents:
        is_calm &= (time < at - 0.1) | (time > at + {"knock": 1, "wall": 2}.get(kind, -1))
    rounding = 0.05 * game.is_rounded
    is_paused = (record.statuses[:, index] == Status.PAUSED) & is_calm & is_off_link
    if np.diff(trail, axis=0, prepend=trail[:1])[is_paused].any() and game.mode.avoidance != "tiles":
        yield "moves while it is paused"
    speeds = [
        each.speed
        for each in game.npcs
        if each is npc or each.traits.get("mass") == math.inf or each.order == "walk"
    ]
    is_fast = length(np.diff(trail, axis=0, prepend=trail[:1])) > 1.01 * sum(speeds) / game.hz + rounding
    is_whole = game.lattice != "hexagons" and game.mode.diagonals in ("both_free", "never")
    radius = (npc.radius - 0.01 - rounding) * ending.tile * (is_whole and game.mode.avoidance != "tiles")
    key = navdemo.Profile(keys=ending.profile.keys)
    looked = np.flatnonzero(np.diff(trail, axis=0, prepend=math.inf).any(axis=1) & is_off_link & is_calm)
    if game.incidents:  # The map is as it was at the end.
        looked = looked[time[looked] > max(at for at, *_ in game.incidents)]
    may_squeeze = game.mode.diagonals == "always"
    is_by_tiles = game.mode.avoidance == "tiles" or game.mode[:2] == (False, "never")
    may_clip = may_squeeze or (game.shapes and is_by_tiles)
    if not may_clip and not all(
        grid.is_free(tuple(record.points[each, index]), radius=radius, profile=key) for each in looked
    ):
        yield "is in a wall"
    if (is_fast := is_fast & is_off_link & is_calm).any() and (is_whole or game.mode.avoidance == "tiles"):
        yield f"is faster than its speed at {is_fast.argmax() / game.hz:.2f} s"
    for other in ending.others if not (game.links or may_squeeze) else ():
        apart = length(trail - record.places[:, other]) / (npc.radius + game.npcs[other].radius)
        least = 0.5 if game.mode.avoidance == "tiles" else 0.96 - 2 * rounding
        if other < index and (is_inside := is_calm & (apart < least)).any():
            yield f"overlaps agent {other} from {is_inside.argmax() / game.hz:.2f} s"


def check_game(game, record):
    """What holds of the game as a whole."""
    is_waiting = np.isin(record.statuses[-1], BUSY) & [npc.order != "follow" for npc in game.npcs]
    has_stirred = np.ptp(record.places[-game.hz :], axis=0).max(axis=1) > 2 * STILL
    if has_stirred.any() and not is_waiting.any():
        yield f"agent {has_stirred.argmax()} never comes to rest"
    for index, (*_, duration, capacity) in enumerate(game.links):
        is_on = (record.links[1:] == index) & (record.links[:-1] == index)
        if duration and capacity and (is_on[1:] & is_on[:-1]).sum(axis=1).max(initial=0) > capacity:
            yield f"link {index} has too many on it"


def check_variants(game, record):
    """Saving, repeating orders and the frame rate change nothing."""
    unsaved = [incident for incident in game.incidents if incident[1] != "save"]
    if unsaved != game.incidents:
        other = play(game.replace(incidents=unsaved)).points
        frames = min(len(other), len(record.points))
        if (differs := (other[:frames] != record.points[:frames]).any(axis=(1, 2))).any():
            yield f"goes another way after a save, from {differs.argmax() / game.hz:.2f} s"
    if game.is_repeated and not game.incidents:
        once = play(game.replace(is_repeated=False))
        if not np.array_equal(once.points, record.points):
            yield "goes another way when its orders are repeated"
    last = game.npcs[-1]
    if len(game.npcs) <= 3 and REPORTS.get(last.order, 1) and not game.mode.has_tight_budget:
        alone = game.replace(npcs=[last], is_repeated=False, is_rounded=False, incidents=[], drift=())
        times = [play(alone.replace(hz=hz), rest=0).seconds for hz in RATES]
        share = 0.1 if "turn_rate" in last.traits else 0
        if not np.isclose(times, times[-1], rtol=share, atol=3.01 / np.array(RATES) + 2 * share).all():
            yield f"the last agent, alone, takes {np.round(times, 2)} s at {RATES} Hz"


def broken_promises(game):
    record = play(game)
    faults = [*check_game(game, record), *check_variants(game, record)]
    for index in range(len(game.npcs)):
        ending = Ending(game, record, index)
        for check in check_end, check_arrival, check_reports, check_body:
            faults += [f"agent {index} ({ending.npc.order}) {fault}" for fault in check(ending)]
    return faults
