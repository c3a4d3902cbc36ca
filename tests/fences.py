"""Thin walls and ledges drawn as text, and what moving points do to them, by plain geometry in the world."""

import math

import numpy as np

import navdemo

_LEDGES = {"v": (0, -1), "^": (0, 1), ">": (-1, 0), "<": (1, 0)}  # The arrow is the way that stays open.


def draw_edges(text, **options):
    """A Grid, the cells of its capital letters and its barred steps.

    Cells are at even columns and rows of the text. Between them, | and - are thin walls, and arrows ledges.
    """
    rows = [row.strip() for row in text.strip().splitlines()]
    grid = navdemo.Grid([[mark == "#" for mark in row[::2]] for row in rows[::2]], **options)
    marks, barred = {}, set()
    for y, row in enumerate(rows):
        for x, mark in enumerate(row):
            a, b = (x // 2, y // 2), ((x + 1) // 2, (y + 1) // 2)
            if mark.isupper():
                marks[mark] = a
            elif mark in "|-":
                barred |= {(a, b), (b, a)}
            elif mark in _LEDGES:
                barred.add((a, b) if sum(_LEDGES[mark]) > 0 else (b, a))
    for a, b in barred:
        grid.block_edge(a, b, both_ways=False)
    return grid, marks, barred


class Fences:
    """The barred sides of a map of regular cells, as segments."""

    def __init__(self, grid, barred, *, hexagonal=False):
        barred = sorted(barred)
        centres = np.array([[complex(*grid.center_of(cell)) for cell in side] for side in barred]).reshape(
            -1, 2
        )
        self.is_thin = np.array([(b, a) in set(barred) for a, b in barred], bool)
        self._middles, across = centres.mean(axis=1), centres[:, 1] - centres[:, 0]
        self._across, self._half = across / abs(across), abs(across) / (2 * math.sqrt(3) if hexagonal else 2)

    def crossed(self, start, end):
        """For each side, whether a line crosses it in the barred direction."""
        a, b = self._seen_from_sides(start), self._seen_from_sides(end)
        crosses = (a.real < -1e-9) & (b.real > 1e-9)
        share = a.real / np.where(crosses, a.real - b.real, 1)
        return crosses & (abs(a.imag + (b.imag - a.imag) * share) < self._half)

    def clearance(self, point):
        """The distance to the nearest thin wall."""
        offset = self._seen_from_sides(point)
        gaps = np.hypot(offset.real, np.maximum(abs(offset.imag) - self._half, 0))
        return gaps[self.is_thin].min(initial=math.inf)

    def _seen_from_sides(self, point):
        return (complex(*point) - self._middles) / self._across
