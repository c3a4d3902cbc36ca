"""Crowd scenes, and a runner that measures them through the public API. Units are tiles and seconds."""

import gc
from dataclasses import dataclass, field

import esper
import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

import navdemo

RADIUS, SPEED, HOME, DT = 0.3, 4.0, 0.5, 1 / 60


@dataclass
class Scene:
    name: str
    wall: np.ndarray
    start: np.ndarray
    goal: np.ndarray
    radii: np.ndarray | float = RADIUS  # Like `speeds`, repeated if there are too few.
    speeds: np.ndarray | float = SPEED
    links: list = field(default_factory=list)


def from_rooms(name, size, rooms, trips, seed):
    """Carve `rooms` out of rock, and send each (count, from, to) of `trips`. Areas are numpy slices."""
    rng, wall = np.random.default_rng(seed), np.ones(size[::-1], bool)
    for room in rooms:
        wall[room] = False
    start = np.concatenate([scatter(rng, wall, count, area) for count, area, _ in trips])
    goal = np.concatenate([scatter(rng, wall, count, area) for count, _, area in trips])
    return Scene(name, wall, start, goal)


def scatter(rng, wall, count, area=np.s_[:, :]):
    """Points near the middles of distinct free tiles in an area."""
    allowed = np.zeros_like(wall)
    allowed[area] = ~wall[area]
    return rng.permutation(np.argwhere(allowed))[:count, ::-1] + rng.uniform(0.35, 0.65, (count, 2))


def doorway(seed=0, n=500):
    """A 30 x 40 room empties through a door two tiles wide."""
    left, right = np.s_[1:41, 1:31], np.s_[1:41, 32:72]
    return from_rooms("doorway", (73, 42), [left, right, np.s_[20:22, 31]], [(n, left, np.s_[:, 36:])], seed)


def corridor(name, seed, n, room, length, width):
    far, top = 1 + room + length, 1 + (room - width) // 2
    left, right = np.s_[1:-1, 1 : 1 + room], np.s_[1:-1, far:-1]
    trips = [(n, left, np.s_[:, far + 4 :]), (n, right, np.s_[:, : room - 3])]
    return from_rooms(
        name, (far + room + 1, room + 2), [left, right, np.s_[top : top + width, 1:-1]], trips, seed
    )


def counterflow(seed=0, n=150, width=6):
    """Two crowds change rooms through a corridor 40 tiles long."""
    return corridor("counterflow", seed, n, 24, 40, width)


def narrow(seed=0, n=10):
    """Two groups change rooms through a corridor too narrow to pass in."""
    return corridor("narrow", seed, n, 11, 20, 1)


def circle(seed=0, n=200):
    """Everyone on a circle of radius 30 goes to the opposite point."""
    angles = 2 * np.pi * np.arange(n) / n
    spokes = 30 * np.column_stack([np.cos(angles), np.sin(angles)])
    jitter = np.random.default_rng(seed).uniform(-0.01, 0.01, (n, 2))
    return Scene("circle", ~np.pad(np.ones((78, 78), bool), 1), 40 + spokes + jitter, 40 - spokes)


def gather(seed=0, n=1000):
    """Everyone on an open map goes to its middle."""
    scene = from_rooms("gather", (80, 80), [np.s_[1:-1, 1:-1]], [(n, np.s_[:, :], np.s_[:, :])], seed)
    scene.goal[:] = 40.5
    return scene


def blocks(rng, size, side=8, share=0.15):
    """Walls of square blocks at random, with all that they seal off filled in."""
    free = np.kron(rng.random((size // side,) * 2) >= share, np.ones((side, side), bool))
    labels, _ = ndimage.label(np.pad(free[1:-1, 1:-1], 1))
    return labels != np.bincount(labels[labels > 0]).argmax()


def open_map(seed=0, n=10_000, size=256):
    """Random trips among single blocks that cover a tenth of the map."""
    rng = np.random.default_rng(seed)
    wall = blocks(rng, size, side=1, share=0.1)
    return Scene("open_map", wall, scatter(rng, wall, n), scatter(rng, wall, n))


def crossroads(seed=0, n=60):
    """Four crowds cross where two streets, four tiles wide, meet."""
    ends = [np.s_[17:33, 1:13], np.s_[1:13, 17:33], np.s_[17:33, 37:49], np.s_[37:49, 17:33]]
    streets = [np.s_[23:27, 1:49], np.s_[1:49, 23:27]]
    return from_rooms(
        "crossroads", (50, 50), ends + streets, [(n, ends[i], ends[i - 2]) for i in range(4)], seed
    )


def dogleg(seed=0, n=8):
    """Two groups change rooms through a one-tile passage with two bends."""
    left, right = np.s_[1:12, 1:10], np.s_[1:12, 22:31]
    passage = [np.s_[3, 10:16], np.s_[3:10, 15], np.s_[9, 15:22]]
    return from_rooms("dogleg", (32, 13), [left, right, *passage], [(n, left, right), (n, right, left)], seed)


def two_way_door(seed=0, n=40):
    """Two crowds change rooms through one door, one tile wide."""
    left, right = np.s_[1:18, 1:16], np.s_[1:18, 17:32]
    trips = [(n, left, np.s_[:, 21:]), (n, right, np.s_[:, :12])]
    return from_rooms("two_way_door", (33, 19), [left, right, np.s_[9, 16]], trips, seed)


NAMED = doorway, counterflow, narrow, circle, gather, crossroads, dogleg, two_way_door, open_map


@dataclass
class Result:
    home_at: float = np.inf  # When `share` of the crowd was first home at once.
    still_at: float = np.inf  # When the last movement ended.
    home: float = 0.0  # The share that was home at the end.
    overlap: float = 0.0  # The worst, as a share of the summed radii.
    trails: list = field(default_factory=list)


def populate(scene, *, budget_ms=2, traits=(), **options):
    """Put a scene into the current esper world. Returns its crowd."""
    navigation = navdemo.NavigationSystem(navdemo.Grid(scene.wall), budget_ms=budget_ms)
    for ends in scene.links:
        navigation.grid.add_link(*map(tuple, ends), cost=1)
    navigation.prepare()
    crowd = navdemo.install(navigation, **options)
    radii, speeds = np.resize(scene.radii, len(scene.start)), np.resize(scene.speeds, len(scene.start))
    for start, goal, radius, speed in zip(scene.start, scene.goal, radii, speeds, strict=True):
        esper.create_entity(navdemo.Agent(start, speed=speed, radius=radius, goal=goal, **dict(traits)))
    return crowd


def on_their_way(scene, **options):
    """A crowd with every route delivered, one second into its walk."""
    crowd = populate(scene, **options)
    esper.process(0)
    while crowd.navigation.stats.pending:
        esper.process(0)
    for _ in range(60):
        esper.process(DT)
    gc.freeze()  # As a game should after loading: a full collection takes longer than many frames.
    return crowd


def frame():
    esper.process(DT)


def clear(crowd):
    crowd.uninstall()
    esper.clear_database()


def play(scene, seconds, *, dts=(1 / 60,), share=1.0, watch=lambda crowd: None, **options):
    """Run a scene until it is still or its time is up, cycling through the frame times in `dts`."""
    crowd, result, clock, frame, before = populate(scene, **options), Result(), 0.0, 0, scene.start
    # A crowd with one goal is home inside the disc that it would half fill.
    home = RADIUS * np.sqrt(2 * len(scene.goal)) if (scene.goal == scene.goal[0]).all() else HOME
    while clock < min(seconds, result.still_at + 3):
        esper.process(dt := dts[frame % len(dts)])
        clock, frame, order = clock + dt, frame + 1, np.argsort(crowd.entities)
        points, radii = crowd.positions[order], crowd.radii[order]
        result.home = np.mean(np.linalg.norm(points - scene.goal, axis=1) <= home)
        if result.home >= share:
            result.home_at = min(result.home_at, clock)
        result.still_at = min(result.still_at, clock) if np.array_equal(points, before) else np.inf
        result.overlap, before = max(result.overlap, worst_overlap(points, radii)), points
        if frame % 4 == 0:
            result.trails.append(points[:1000].astype(np.float32))
        watch(crowd)
    clear(crowd)
    return result


def worst_overlap(points, radii):
    one, other = KDTree(points, balanced_tree=False).query_pairs(2 * radii.max(), output_type="ndarray").T
    apart = np.linalg.norm(points[one] - points[other], axis=1)
    return float(np.max(1 - apart / (radii[one] + radii[other]), initial=0))
