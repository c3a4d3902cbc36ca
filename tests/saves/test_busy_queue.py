"""A save in any frame keeps what the path queue knows of its backlog, and of answers that it is revising."""

import esper
import numpy as np
import pytest

import navdemo

SIDE = 48


def move_the_wall(grid, frame):
    grid.unblock(np.argwhere(grid.blocked)[:, ::-1])
    grid.block([(10 + frame % 30, y) for y in range(frame % 2, SIDE - 1 + frame % 2)])


def play(goals, edit, *, restores):
    esper.clear_database()
    grid = navdemo.Grid(np.zeros((SIDE, SIDE)), costs=np.random.default_rng(0).uniform(1, 9, (SIDE, SIDE)))
    crowd = navdemo.install(navdemo.NavigationSystem(grid, budget_ms=0.15), avoidance=False)
    for number, goal in enumerate(goals):
        esper.create_entity(navdemo.Agent((0.5 + number // SIDE, 0.5 + number % SIDE), speed=1, goal=goal))
    seen = []
    for frame in range(70):
        edit(crowd.navigation.grid, frame)
        esper.process(1 / 30)
        seen.append((crowd.positions.tobytes(), crowd.navigation.stats))
        if restores:
            data = crowd.save()
            crowd.uninstall()
            esper.clear_database()
            crowd = navdemo.restore(data)
    crowd.uninstall()
    return seen


@pytest.mark.parametrize(
    ("goals", "edit"),
    [
        ([(47.5, 24.5)] * 2, move_the_wall),
        ([(47.5, 24.5)] * 20, move_the_wall),
        ([(x + 0.5, y + 0.5) for x in range(42, SIDE) for y in range(SIDE)], lambda grid, frame: None),
    ],
    ids=["searches", "a shared field", "a backlog"],
)
def test_a_game_restored_in_every_frame_equals_one_that_never_was(goals, edit, fresh_world):
    assert play(goals, edit, restores=True) == play(goals, edit, restores=False)


@pytest.mark.parametrize("budget_ms", [0.002, 0.005, 0.01])
def test_a_flight_on_a_tiny_map_goes_on_from_a_save_in_any_frame(budget_ms):
    def play(restores):
        crowd = navdemo.install(navdemo.NavigationSystem(navdemo.Grid(np.eye(9, 7, -3)), budget_ms=budget_ms))
        esper.create_entity(navdemo.Agent((4.5, 0.5), speed=6))
        esper.get_component(navdemo.Agent)[0][1].flee((2.5, 0.5), distance=5)
        trail = []
        for _ in range(150):
            esper.process(1 / 30)
            trail += crowd.positions.tolist()
            if restores:
                data = crowd.save()
                crowd.uninstall(), esper.clear_database()
                crowd = navdemo.restore(data)
        crowd.uninstall(), esper.clear_database()
        return trail

    trail = play(restores=False)
    assert trail[-1] != trail[0]
    assert play(restores=True) == trail
