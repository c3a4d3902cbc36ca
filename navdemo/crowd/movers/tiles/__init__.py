"""One agent to a tile.

`seat` gives everyone a cell. Then, in rounds, `prefer` ranks each one's next steps, `pibt` grants them, and
`stride` carries them out, until nobody ends a step with time to spare.
"""

import math
from typing import Any

import numpy as np

from navdemo._archive import SIZE, Archive, below
from navdemo._kernel import Floats, Ints
from navdemo._kernel.vectors import Vector
from navdemo.crowd.agents.filters import DEFAULT_LAYERS
from navdemo.crowd.agents.population import Population, ProfileGroup
from navdemo.crowd.agents.profile_data import Gait
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.following.records import Follower
from navdemo.crowd.movers.mover import Mover
from navdemo.crowd.movers.tiles import pibt, prefer, seat, stride, tuning
from navdemo.crowd.movers.tiles.board import Board, Square
from navdemo.crowd.movers.tiles.records import TileWalker
from navdemo.crowd.movers.workers import Workers
from navdemo.grid.pages import untouched_zeros
from navdemo.grid.plane import NO_NODE, node_at


class TileMover(Mover):
    avoidance = "tiles"
    name = "tiles"
    view = TileWalker
    most_on_link = 1

    def __init__(self, population: Population) -> None:
        super().__init__(population)
        self._squares = untouched_zeros(population.geometry.node_count, Square.dtype)
        self._turn = 0  # The rounds so far.
        self._stirred_at = 0.0  # When anyone last moved or left.

    @classmethod
    def check(cls, name: str, values: Any) -> None:
        if name == "move" and not values:
            raise ValueError('avoidance="tiles" moves the agents itself, so it cannot go with move=False')
        if name == "gravity" and values:
            raise ValueError('with avoidance="tiles" agents step from cell to cell, and can have no gravity')
        if name == "size" and values > 1:
            raise ValueError(f'with avoidance="tiles" an agent must fit one cell, not size {values}')
        if name in ("acceleration", "turn_rate") and np.isfinite(values).any():
            raise ValueError(f'with avoidance="tiles" agents step from cell to cell, and can have no {name}')
        if name in ("layers", "avoids") and not np.all(values & DEFAULT_LAYERS):
            raise ValueError(f'with avoidance="tiles" all agents avoid each other, so {name} must include 1')

    @staticmethod
    def gait_on(diagonal_rule: int) -> Gait:
        """It finishes each step itself."""
        return Gait(tile_by_tile=True)

    def move(self, workers: Workers, dt: float) -> None:
        """Steps are granted in one sequence, so it has no use for threads."""
        self._move(dt, self._population.slots[:0], np.empty(0))

    def use_time_left(self, slots: Ints, times: Floats) -> None:
        self._move(0.0, slots, times)

    def _move(self, dt: float, slots: Ints, times: Floats) -> None:
        """Everyone has `dt`, but for those with `times` of their own."""
        population = self._population
        board = Board(self._squares, population.local_search, population.local_way, *population.lists)
        groups = [(group, population.rows(TileWalker, group)) for group in population.active]
        for group, agents in groups:
            seat.seat_fixed(board, agents, group.slots)
        for group, agents in groups:
            seat.seat_others(board, agents, group.slots, dt)
        if len(slots):
            population.agents.tile["time"][slots] = times * (population.agents.intent["speed"][slots] > 0)
        self._take_rounds(board, groups)
        for group, agents in groups:
            if stride.conclude(agents, population.rows(Follower, group), group.slots, population.frame, dt):
                self._stirred_at = population.clock + dt
        population.drift = math.inf

    def _take_rounds(self, board: Board, groups: list[tuple[ProfileGroup, Agents[TileWalker]]]) -> None:
        population = self._population
        everyone = groups[-1][1]
        times = population.clock, self._stirred_at
        nodes_left = tuning.TILE_SEARCH_NODES
        for _ in range(tuning.MOST_ROUNDS):
            self._turn += 1
            count = 0
            for group, agents in groups:
                count, nodes_left = prefer.prefer(board, agents, group.slots, times, count, nodes_left)
            pibt.grant_steps(board, everyone, count, self._turn, population.clock)
            has_time = False
            for group, agents in groups if population.has_links else ():
                has_time |= stride.cross_links(board, agents, group.slots)
            if not (stride.stride(board, everyone, population.slots) or has_time):
                break

    def dismiss(self, slots: Ints) -> None:
        tile = self._population.agents.tile
        tile["node"][slots] = tile["origin"][slots] = NO_NODE
        self._stirred_at = self._population.clock

    def put_on_link(self, slot: int, start: Vector, end: Vector) -> None:
        plane = self._population.geometry.plane
        entry = node_at(plane, start.real, start.imag)
        exit = node_at(plane, end.real, end.imag)
        tile = self._population.agents.tile[slot]
        tile["origin"] = entry
        tile["node"] = tile["home"] = tile["followed"] = exit
        tile["next_index"] = 1
        tile["position"] = end
        tile["by_link"] = True
        self._squares["leaver"][entry] = self._squares["holder"][exit] = slot

    def serialize(self, archive: Archive) -> None:
        population = self._population
        self._turn = archive.integer(self._turn)
        self._stirred_at = archive.real(self._stirred_at, SIZE)
        archive.fill(self._squares, {"holder leaver": below(population.capacity)})
        if archive.is_loading:
            tile = population.agents.tile
            is_live = population.are_live()
            is_seated = (tile["node"] | tile["origin"]) != NO_NODE
            archive.require((is_live | ~is_seated).all(), "an agent that is gone still in play")
            row = population.geometry.plane.stride
            is_inner = (row < tile["ranked"]) & (tile["ranked"] < population.geometry.node_count - row - 1)
            has_steps = is_live & ((tile["allowed"] | tile["onward"]) != 0)
            archive.require((is_inner | ~has_steps).all(), "a step off the map")
