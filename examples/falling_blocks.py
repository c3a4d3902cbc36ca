"""Falling blocks that play themselves: pick a landing, plan a route to it, and race gravity along it."""

import random
from dataclasses import dataclass, field

import esper
import numpy as np
import pyglet
from pyglet import shapes

import navdemo
from navdemo.poses import Pose, Shape, plan_drop

WIDTH, HEIGHT, TILE = 10, 20, 30
MOVES_A_SECOND = 20
MOVES_PER_FALL = 3  # How many turns or sideways steps a piece gets before gravity takes it down a row.


def spun(cells, count):
    rotations = [cells]
    while len(rotations) < count:
        rotations.append([(-y, x) for x, y in rotations[-1]])
    return Shape(rotations)


KINDS = [
    (spun([(0, 0), (1, 0), (0, 1), (1, 1)], 1), (247, 209, 84)),
    (spun([(-1, 0), (0, 0), (1, 0), (2, 0)], 2), (63, 208, 240)),
    (spun([(0, 0), (1, 0), (-1, 1), (0, 1)], 2), (120, 210, 110)),
    (spun([(-1, 0), (0, 0), (0, 1), (1, 1)], 2), (232, 80, 74)),
    (spun([(-1, 0), (0, 0), (1, 0), (0, 1)], 4), (190, 120, 230)),
    (spun([(-1, 0), (0, 0), (1, 0), (1, 1)], 4), (74, 130, 234)),
    (spun([(-1, 0), (0, 0), (1, 0), (-1, 1)], 4), (245, 146, 60)),
]
START = Pose(WIDTH // 2 - 1, 1, 0)
board = np.zeros((HEIGHT, WIDTH, 3), np.uint8)  # The colour of each settled cell.


@dataclass
class Piece:
    shape: Shape
    color: tuple[int, int, int]
    pose: Pose = START
    waypoints: list[Pose] = field(default_factory=list)
    moves: int = 0

    def fits(self, pose):
        cells = self.shape.cells(pose)
        return all(0 <= x < WIDTH and 0 <= y < HEIGHT and not board[y, x].any() for x, y in cells)

    def rests_at(self, pose):
        return self.fits(pose) and not self.fits(pose._replace(y=pose.y + 1))


def badness(cells):
    """How ugly the stack would be with these cells filled: high, holed or ragged."""
    filled = board.any(axis=2)
    for x, y in cells:
        filled[y, x] = True
    filled = filled[~filled.all(axis=1)]
    heights = np.maximum.accumulate(filled).sum(axis=0)
    holes = heights.sum() - filled.sum()
    return 3 * filled.sum() + 12 * holes + np.abs(np.diff(heights)).sum() - sum(y for _, y in cells) / 2


class Planner(esper.Processor):
    """Plans for a new piece, and again whenever gravity has taken one past its next waypoint."""

    def process(self):
        for _, piece in esper.get_component(Piece):
            if not piece.waypoints or piece.pose.y > piece.waypoints[0].y:
                grid = navdemo.Grid(board.any(axis=2))
                poses = (Pose(*pose) for pose in np.ndindex(WIDTH, HEIGHT, len(piece.shape.rotations)))
                landings = sorted(
                    filter(piece.rests_at, poses), key=lambda at: badness(piece.shape.cells(at))
                )
                plans = (plan_drop(grid, piece.shape, piece.pose, landing) for landing in landings)
                piece.waypoints = next(filter(None, plans)).waypoints  # Straight down is always possible.


class Pilot(esper.Processor):
    """Makes the next turn or sideways step, once the piece has fallen to its row."""

    def process(self):
        for _, piece in esper.get_component(Piece):
            if piece.pose.y == piece.waypoints[0].y:
                piece.pose = piece.waypoints.pop(0)


class Gravity(esper.Processor):
    def process(self):
        for entity, piece in esper.get_component(Piece):
            piece.moves += 1
            if piece.moves % MOVES_PER_FALL:
                continue
            if piece.rests_at(piece.pose):
                settle(piece)
                esper.delete_entity(entity, immediate=True)
                spawn()
            else:
                piece.pose = piece.pose._replace(y=piece.pose.y + 1)


def settle(piece):
    for x, y in piece.shape.cells(piece.pose):
        board[y, x] = piece.color
    kept = board[~board.any(axis=2).all(axis=1)]
    board[:] = np.pad(kept, ((HEIGHT - len(kept), 0), (0, 0), (0, 0)))


def spawn():
    piece = Piece(*random.choice(KINDS))
    if not piece.fits(START):
        board[:] = 0
    esper.create_entity(piece)


def centre(x, y):
    return (x + 0.5) * TILE, (HEIGHT - y - 0.5) * TILE


def block(x, y, color, batch):
    return shapes.Rectangle(x * TILE, (HEIGHT - 1 - y) * TILE, TILE - 2, TILE - 2, color, batch=batch)


def draw():
    batch = pyglet.graphics.Batch()
    drawn = [block(x, y, tuple(board[y, x]), batch) for y, x in np.argwhere(board.any(axis=2))]
    for _, piece in esper.get_component(Piece):
        drawn += [block(x, y, piece.color, batch) for x, y in piece.shape.cells(piece.pose)]
        for landing in piece.waypoints[-1:]:
            drawn += [block(x, y, (*piece.color, 70), batch) for x, y in piece.shape.cells(landing)]
        for before, after in zip([piece.pose, *piece.waypoints], piece.waypoints, strict=False):
            corner = centre(before.x, after.y)  # It falls to a waypoint's row, then steps or turns.
            drawn += [shapes.Line(*centre(*end[:2]), *corner, 2, batch=batch) for end in (before, after)]
            drawn.append(shapes.Circle(*centre(after.x, after.y), 4, batch=batch))
    batch.draw()


for priority, processor in enumerate([Gravity(), Pilot(), Planner()]):
    esper.add_processor(processor, priority)
spawn()

pyglet.options.dpi_scaling = "stretch"  # Or on a Retina screen the game would fill a quarter of its window.
window = pyglet.window.Window(WIDTH * TILE, HEIGHT * TILE, caption="Falling blocks")


@window.event
def on_draw():
    window.clear()
    draw()


pyglet.clock.schedule_interval(lambda dt: esper.process(), 1 / MOVES_A_SECOND)
pyglet.app.run(1 / MOVES_A_SECOND)
