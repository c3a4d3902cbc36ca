"""Which of its points an answer to `go_to_nearest` leads to, and who gets one that several claim."""

import collections

import numpy as np

from navdemo._kernel import Longs
from navdemo._kernel.vectors import NOWHERE, Vector, norm
from navdemo.crowd.agents.profile_data import stand_for, to_world
from navdemo.crowd.agents.records import Agents
from navdemo.crowd.orders.claims import Claims
from navdemo.crowd.planning import tuning
from navdemo.crowd.planning.requests import Planned, choose_point, list_points_met
from navdemo.navigation.request_table import Answers
from navdemo.search import prices


class PointChooser:
    """Serves one frame's answers, and counts the work."""

    def __init__(
        self, agents: Agents[Planned], points: dict[int, bytes], claims: Claims, clock: float
    ) -> None:
        self.agents = agents
        self._points = points
        self._claims = claims
        self._clock = clock
        self.work = 0
        self.beaten: dict[int, float] = {}  # By slot: when it may ask again.
        self._rivals = collections.Counter[int]()  # By the node that they were beaten to.

    def choose(self, answers: Answers, indices: Longs) -> None:
        for index in indices[np.argsort(answers.costs[indices], kind="stable")].tolist():  # The nearest wins.
            slot = answers.keys.item(index)
            first = answers.offsets.item(index)
            end = answers.offsets.item(index + 1)
            node = answers.nodes.item(end - 1) if end > first else None
            if self.agents.order[slot]["claims"]:
                self._claim(slot, node)
            elif node is not None:  # An answer for an earlier list of points may lead to none of these.
                end_point = to_world(self.agents.profile, stand_for(self.agents.profile, node))
                choose_point(self.agents, slot, next(iter(self._points_met(slot, node)), end_point))

    def _points_met(self, slot: int, node: int) -> list[Vector]:
        """With a range the nearest come first, and otherwise the first listed."""
        points = np.frombuffer(bytearray(self._points.get(slot, b"")))
        profile = self.agents.profile
        count = list_points_met(self.agents, slot, points, node, met := np.empty(len(points), np.int32))
        self.work += prices.CALL_NS + prices.CROWD_POINT_NS * len(points) // 2
        found: list[Vector] = points.view(np.complex128)[met[:count]].tolist()
        if count > 1 and self.agents.target[slot]["radius"]:
            end = to_world(profile, stand_for(profile, node))
            found.sort(key=lambda point: norm(point - end))
        return found

    def _claim(self, slot: int, node: int | None) -> None:
        claims = self._claims
        agents = self.agents
        ordered = int(self.agents.order[slot]["ordered"])
        held = claims.point_of(slot, ordered)
        is_current = agents.request[slot]["target"] == agents.target[slot]["serial"]
        if node is None:
            claims.let_go(slot)
            if held is None and is_current:
                claims.wait(slot)
            else:  # Its own point is out of reach now, and others may not be.
                self._void(slot, 0)
            return
        free = [point for point in self._points_met(slot, node) if claims.is_free_for(slot, point)]
        if free:
            claims.take(slot, point := held if held in free else free[0], ordered)
            choose_point(agents, slot, point)
        elif is_current and claims.fall_back(slot, self._points[slot], ordered):
            self._void(slot, 0)  # Or one new point would have them all change places.
        else:  # If all who were beaten asked again at once, all but one would be beaten again.
            self._void(slot, self._rivals[node])
            self._rivals[node] += 1

    def _void(self, slot: int, turn: int) -> None:
        choose_point(self.agents, slot, NOWHERE)
        self.beaten[slot] = self._clock + turn * tuning.CLAIM_TURN
