"""Small random maps strewn with shapes, and the truth about them by shapely. Lengths are tiles."""

import math

import numpy as np
import shapely

from navdemo.grid.geometry import Geometry, StaggeredGeometry
from navdemo.grid.grid import shaped_grid
from tests.support import direction

LATTICES = "squares", "squares", "oblongs", "diamonds", "hexagons"
HEXAGON_DISC = 0.28  # The most of a radius that walls meet there.


def geometry_for(lattice, width, height):
    if lattice == "hexagons":
        layout = {"axis": "y", "first_shifted": False, "hexagonal": True}
        return StaggeredGeometry(width, height, (16, 900), (32, -28), **layout)
    if lattice == "diamonds":
        return Geometry(width, height, (9, 900), (32, -16), (-32, -16), (32, 32))
    tall = 24 if lattice == "squares" else 36
    return Geometry(width, height, (0, 0), (24, 0), (0, tall), (24, tall))


def area_of(outline):
    """What it rings an odd number of times. Two points are a line."""
    if len(outline) == 2:
        return shapely.LineString(outline).buffer(1e-9, cap_style="flat")
    return shapely.make_valid(shapely.Polygon(outline)).buffer(1e-9, join_style="bevel")


class Yard:
    def __init__(self, seed, lattice=None, shapes=None):
        rng = self.rng = np.random.default_rng(seed)
        self.lattice = lattice or LATTICES[seed % len(LATTICES)]
        width, height = rng.integers(5, 12, 2).tolist()
        self.geometry = geometry_for(self.lattice, width, height)
        self.tile = self.geometry.tile
        self.walls = rng.random((height, width)) < rng.choice([0, 0.05, 0.15])
        cells = np.argwhere(~self.walls)[:, ::-1]
        self.centres = self.on_ground(self.geometry.centres_of(cells))
        cell = self.geometry.corners()
        self.floor = shapely.union_all(shapely.buffer(shapely.polygons(self.centres[:, None] + cell), 1e-9))
        count = max(rng.integers(len(cells) // rng.choice([2, 4, 10])), 1) if shapes is None else shapes
        self.outlines = [self.outline() for _ in range(count)]

    def on_ground(self, points):
        points = np.asarray(points, float)
        origin = self.geometry.world_at(0, 0)
        return np.stack(self.geometry.ground_offsets(*(points - origin).T), axis=-1)

    def in_world(self, points):
        return np.stack(self.geometry.world_at(*np.asarray(points, float).T), axis=-1)

    def new_grid(self, diagonals="both_free"):
        grid = shaped_grid(self.geometry, self.walls, None, diagonals)
        for outline in self.outlines:
            grid.add_shape(self.in_world(outline))
        return grid

    def outline(self):
        rng = self.rng
        kind = rng.choice(["post", "block", "block", "fence", "ellipse", "scrawl"])
        width, height = rng.uniform(0.02, 0.3, 2) if kind == "post" else rng.uniform(0.1, [3, 1])
        turns = np.linspace(0, math.tau, 24, endpoint=False)
        points = {
            "fence": np.array([(-1, 0), (1, 0)]),
            "ellipse": np.stack([np.cos(turns), np.sin(turns)], axis=-1) / 2,
            "scrawl": rng.uniform(-1, 1, (rng.integers(3, 8), 2)) * (0.5, 1),
        }.get(kind, np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2) * (width, height)
        centre = rng.choice(self.centres) + rng.uniform(-0.5, 0.5, 2)
        if rng.random() < 0.5:  # As on a pixel grid, where much lines up.
            points = points[:, ::-1] if rng.random() < 0.5 else points
            snapped = np.round((points + centre) * 8) / 8
            if kind != "ellipse" and len(np.unique(snapped, axis=0)) == len(snapped):
                return snapped if len(snapped) == 2 or area_of(snapped).area > 1e-3 else points + centre
        turned = (points @ [1, 1j]) * direction(rng.uniform(0, math.tau))
        return np.stack([turned.real, turned.imag], axis=-1) + centre

    def body(self):
        """The arguments of an `Agent`."""
        rng = self.rng
        if rng.random() < 0.5:
            most = HEXAGON_DISC if self.lattice == "hexagons" else rng.choice([0.25, 0.5, 0.9])
            return {"radius": rng.uniform(0.06, most) * self.tile}
        most = 0.9 if self.lattice == "hexagons" else rng.choice([0.5, 1, 1.8])
        return {"box": tuple(rng.uniform(0.15, most, 2) * self.tile)}

    def free(self):
        return self.floor.difference(shapely.union_all([area_of(each) for each in self.outlines]))

    def room(self, body, more=0.0):
        """Where the middle of a body can be, if that is `more` thicker on every side."""
        free = self.free()
        if "box" not in body:
            return free.buffer(-body["radius"] / self.tile - more, quad_segs=24)
        signs = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        box = shapely.Polygon(self.on_ground(signs * body["box"] / 2) - self.on_ground((0, 0)))
        corners = shapely.get_coordinates(box.buffer(more, join_style="mitre"))
        rings = map(shapely.get_coordinates, shapely.get_rings(shapely.get_parts(free)))
        sides = np.concatenate([np.stack([ring[:-1], ring[1:]], axis=1) for ring in rings])
        swept = shapely.convex_hull(
            shapely.multipoints((sides[:, :, None] + corners).reshape(len(sides), -1, 2))
        )
        return free.difference(shapely.union_all(swept))

    def points_in(self, area, count):
        """About one in three is on its edge."""
        points = self.rng.uniform(*np.reshape(area.bounds, (2, 2)), (400 * count, 2))
        inside = points[shapely.contains_xy(area, points)][:count]
        on_edge = shapely.line_interpolate_point(area.boundary, self.rng.random(count), normalized=True)
        points = shapely.get_coordinates(on_edge)
        is_inside = self.rng.random(len(inside)) < 2 / 3
        points[: len(inside)][is_inside] = inside[is_inside]
        return points


def part_holding(area, point):
    parts = shapely.get_parts(area)
    return int(shapely.distance(parts, shapely.Point(point)).argmin())
