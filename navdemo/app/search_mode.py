"""The viewer's second mode: watch a textbook search fill its open and closed lists."""

import numpy as np

from navdemo._checks import Point
from navdemo.app.hud import ACCENT, Row, heading
from navdemo.app.mode import Control, next_after
from navdemo.app.scene import Scene
from navdemo.grid.access import geometry_of
from navdemo.textbook import explore
from navdemo.textbook.grids import HEURISTICS
from navdemo.textbook.loop import STRATEGIES

_OPEN = (60, 255, 170, 235)
_CLOSED_NEAR = (40, 80, 230, 175)
_CLOSED_FAR = (220, 70, 200, 175)
_START = (255, 255, 255)
_GOAL = (255, 80, 80)
_PLAY_SECONDS = 6.0  # A long search is sped up to take this long.
_LEAST_STEPS_A_SECOND = 20.0


class SearchMode:
    shows_crowd = False

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._cells = scene.search_cells
        places = scene.simulation.places
        across = places[np.argsort(places.sum(axis=1))]
        self._start, self._goal = (scene.grid.cell_at(across[len(across) * part // 8]) for part in (1, 7))
        self._strategy = "astar"
        self._heuristic = "octile"
        self._reopen = True
        self._search()

    def advance(self, dt: float) -> None:
        if self._edits != self._scene.edits:
            self._search()
        pace = max(len(self._exploration.steps) / _PLAY_SECONDS, _LEAST_STEPS_A_SECOND)
        self._wind(dt * pace)

    def step_once(self) -> None:
        self._wind(1)

    def click(self, point: Point, *, is_right: bool) -> None:
        if cell := self._scene.cell_at(point):
            self._start, self._goal = (self._start, cell) if is_right else (cell, self._goal)
            self._search()

    def select(self, corner: Point, other: Point) -> None:
        self.click(corner, is_right=False)
        self.click(other, is_right=True)

    def draw_on_top(self) -> None:
        scene = self._scene
        self._cells.draw()
        if self._shown:
            route = self._exploration.steps[self._shown - 1].closed.route()
            scene.draw_marked([geometry_of(scene.grid).centres_of(np.array(route))], ACCENT)
        for cell, color in (self._start, _START), (self._goal, _GOAL):
            scene.draw_marked([scene.ring(scene.grid.center_of(cell), 0.7)], color)

    def controls(self) -> list[Control]:
        return [
            Control("click", "place the start", {}),
            Control("right click", "place the goal", {}),
            Control("comma", "step back", {",": lambda: self._wind(-1)}),
            Control("S", "next strategy", {"s": self._next_strategy}),
            Control("H", "next heuristic", {"h": self._next_heuristic}),
            Control("O", "reopen closed cells", {"o": self._toggle_reopening}, is_on=self._reopen),
            Control("R", "replay", {"r": lambda: self._wind(-self._playhead)}),
        ]

    def readings(self) -> list[Row]:
        path = self._exploration.path
        total = len(self._exploration.steps)
        result = f"cost {path.cost:.1f}" if path else path.outcome.name.lower().replace("_", " ")
        return [
            heading("search", self._strategy),
            Row("heuristic", self._heuristic),
            Row("step", f"{self._shown:,} of {total:,}", bar=self._shown / max(total, 1)),
            Row("open / closed", f"{len(self._open):,} / {len(self._closed):,}"),
            Row("result", result if self._shown == total else "..."),
            Row("cheapest", f"cost {self._optimum.cost:.1f}" if self._optimum else "no route"),
        ]

    def notice(self, pointer: Point) -> str:
        cell = self._scene.grid.cell_at(pointer)
        for name, nodes in ("open", self._open), ("closed", self._closed):
            if node := nodes.get(cell):
                return f"Cell {cell} is {name}:   G {node.g:.1f}  +  H {node.h:.1f}  =  F {node.f:.1f}"
        return "Green cells are open; blue to pink are closed, by G. Point at one for its G, H and F."

    def _next_strategy(self) -> None:
        self._strategy = next_after(self._strategy, STRATEGIES)
        self._search()

    def _next_heuristic(self) -> None:
        self._heuristic = next_after(self._heuristic, HEURISTICS)
        self._search()

    def _toggle_reopening(self) -> None:
        self._reopen = not self._reopen
        self._search()

    def _search(self) -> None:
        ends = (self._start, self._goal)
        grid = self._scene.grid
        self._exploration = explore(
            grid, *ends, strategy=self._strategy, heuristic=self._heuristic, reopen=self._reopen
        )
        self._optimum = self._scene.simulation.navigation.find_path(*ends)
        self._greatest_g = max((step.closed.g for step in self._exploration.steps), default=0) or 1
        self._edits = self._scene.edits
        self._playhead = 0.0
        self._show(0)

    def _wind(self, steps: float) -> None:
        self._playhead = min(max(self._playhead + steps, 0), len(self._exploration.steps))
        if int(self._playhead) != self._shown:
            self._show(int(self._playhead))

    def _show(self, step_count: int) -> None:
        self._shown = step_count
        self._open, self._closed = self._exploration.lists_after(step_count)
        depths = np.array([node.g for node in self._closed.values()]).reshape(-1, 1) / self._greatest_g
        shades = (1 - depths) * _CLOSED_NEAR + depths * _CLOSED_FAR
        colors = np.zeros((*self._scene.grid.blocked.shape, 4), np.uint8)
        for nodes, color in (self._open, _OPEN), (self._closed, shades):
            x, y = np.array(list(nodes), int).reshape(-1, 2).T
            colors[y, x] = color
        self._cells.paint(colors)
