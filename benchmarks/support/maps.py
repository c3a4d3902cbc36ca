"""Benchmark maps: read from a folder of Moving AI files, or generated."""

import dataclasses
import pathlib

import numpy as np
from scipy import ndimage


@dataclasses.dataclass(frozen=True)
class Map:
    """`trips` are (start, goal) cells; `lengths` are their published optimal lengths, where there are any."""

    name: str
    blocked: np.ndarray
    trips: list
    lengths: list | None = None

    def sample(self, count):
        """`count` trips spread evenly through the list, or all of them if it has fewer."""
        places = np.linspace(0, len(self.trips) - 1, min(count, len(self.trips)))
        return [self.trips[i] for i in places.astype(int)]

    def random_trips(self, count, seed=0):
        """For a benchmark that asks more than the list has."""
        return _trips_between(self.free_cells(2 * count, seed))

    def weights(self):
        """Blurred noise cut into ground of cost 1, 2, 3 and 6."""
        noise = ndimage.gaussian_filter(np.random.default_rng(0).standard_normal(self.blocked.shape), 6)
        return np.array([1.0, 2, 3, 6])[np.digitize(noise, np.quantile(noise, [0.35, 0.65, 0.85]))]

    def free_cells(self, count, seed=0):
        """Random cells of the largest region, as an n x 2 array."""
        return _free_cells(self.blocked, count, np.random.default_rng(seed))


def read_map(path):
    """A Moving AI `.map` file and the `.scen` file beside it."""
    rows = np.array([list(row) for row in path.read_text().splitlines()[4:]])
    lines = [line.split()[4:] for line in pathlib.Path(f"{path}.scen").read_text().splitlines()[1:] if line]
    trips = [((int(x), int(y)), (int(to_x), int(to_y))) for x, y, to_x, to_y, _ in lines]
    return Map(path.stem, ~np.isin(rows, list(".GS")), trips, [float(line[4]) for line in lines])


def load_maps(folder, smallest=100 * 100):
    """The maps in `folder` that have at least `smallest` cells, or generated ones for None."""
    if folder is None:
        return [generate(kind, 512) for kind in ("caves", "rooms", "scatter")]
    maps = [read_map(path) for path in sorted(pathlib.Path(folder).glob("*.map"))]
    if not maps:
        raise SystemExit(f"there are no .map files in {folder}")
    return [found for found in maps if found.blocked.size >= smallest]


def generate(kind, side):
    """A square map of "caves", "rooms" or a "scatter" of single blocks."""
    random = np.random.default_rng(1)
    if kind == "caves":
        noise = ndimage.gaussian_filter(random.standard_normal((side, side)), 7)
        blocked = noise > np.quantile(noise, 0.68)
    elif kind == "rooms":
        y, x = np.indices((side, side))
        is_door = random.random((side, side)) < 0.12
        blocked = ((x % 20 == 0) | (y % 20 == 0)) & ~is_door
    else:
        blocked = random.random((side, side)) < 0.2
    return Map(kind, blocked, _trips_between(_free_cells(blocked, 400, random)))


def _trips_between(cells):
    return [(tuple(start), tuple(goal)) for start, goal in cells.reshape(-1, 2, 2).tolist()]


def _free_cells(blocked, count, random):
    regions, _ = ndimage.label(~blocked)
    cells = np.argwhere(regions == np.bincount(regions[regions > 0]).argmax())[:, ::-1]
    return cells[random.choice(len(cells), count, replace=count > len(cells))]


def square(middle, side):
    return np.add(middle, np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * side / 2)


def add_posts(grid, share=0.1):
    """A post in that share of the free cells, in a corner, so that their middles stay free."""
    random = np.random.default_rng(0)
    free = np.argwhere(~grid.blocked)[:, ::-1]
    cells = random.permutation(free)[: int(share * len(free))]
    for middle in cells + 0.5 + random.choice([-0.4, 0.4], cells.shape):
        grid.add_shape(square(middle, 0.15))
