"""Time that is left when one order ends goes to the next."""

import dataclasses

import esper
import pytest

from navdemo import NavigationSystem, Status
from tests.game import Game, open_grid

SPEED = 4.4
pytestmark = pytest.mark.parametrize("mover", [True, False, "tiles"], ids=["discs", "lines", "tiles"])


@dataclasses.dataclass
class Position:
    x: float
    y: float


@pytest.mark.parametrize("hz", [10, 24, 120])
@pytest.mark.parametrize("by", ["a queue", "a patrol", "a handler"])
def test_a_string_of_steps_is_walked_as_one(mover, by, hz):
    def order_next(entity):
        walker.go_to((walker.goal[0] + 1, 0.5))

    game = Game(open_grid(30, 1), avoidance=mover)
    walker, points = game.spawn((0, 0), speed=SPEED), [(x + 0.5, 0.5) for x in range(1, 30)]
    if by == "a patrol":
        walker.patrol(points)
    for point in {"a queue": points, "a handler": points[:1]}.get(by, ()):
        walker.go_to(point, queue=True)
    if by == "a handler":
        esper.set_handler("on_arrived", order_next)
    for frame in game.frames(4, 1 / hz):
        assert walker.position[0] == pytest.approx(0.5 + SPEED * (frame + 1) / hz, abs=1e-4)
    assert (len(game.arrived), walker.status) == (17, Status.MOVING)


def test_a_handler_finds_it_on_its_goal_and_may_move_it(mover):
    def teleport(entity):
        seen.append((body.x, walker.goal))
        body.x = 20.5

    game, seen = Game(open_grid(30, 1), avoidance=mover, position_component=Position), []
    walker = game.spawn((0, 0), body := Position(0.5, 0.5), goal=(1, 0), speed=SPEED)
    walker.go_to((28.5, 0.5), queue=True)
    esper.set_handler("on_arrived", teleport)
    game.run(0.3, 0.1)
    assert (seen, body.x) == ([(1.5, (1.5, 0.5))], 20.5)


def test_nobody_reports_twice_in_a_frame(mover):
    game = Game(open_grid(30, 1), avoidance=mover)
    walker = game.spawn((0, 0), speed=35)
    for x in range(1, 11):
        walker.go_to((x + 0.5, 0.5), queue=True)
    assert max(len(game.crowd.arrived) for _ in game.frames(2, 0.1)) == 1
    assert (len(game.arrived), walker.position) == (10, (10.5, 0.5))


def test_it_makes_no_more_searches_in_a_frame_than_the_limit(mover):
    grid = open_grid(30, 6)
    game = Game(grid, navigation=NavigationSystem(grid, max_queries=2, cache_size=0), avoidance=mover)
    for y in range(6):
        game.spawn((0, y), speed=SPEED).patrol([(1.5, y + 0.5), (0.5, y + 0.5)])
    searches = 0
    for _ in game.frames(3, 0.1):
        assert game.navigation.stats.searches - searches <= 2
        searches = game.navigation.stats.searches
    assert searches > 30
