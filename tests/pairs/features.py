"""The lists of features. An order is a generator: it is given, yields to the incident, and is checked."""

import itertools
import math

import esper
import numpy as np

import navdemo
from navdemo import Status
from tests.pairs.errand import Choice, Errand

NEAR = 0.35  # Tiles.


def _arrives(game, point, within=0, reports=1):
    game.come_to_rest()
    assert game.distance_to(point) < within + NEAR, f"it is {game.distance_to(point):.2f} from its goal"
    assert reports in (None, game.count("arrived")), f"it arrived {game.count('arrived')} times"


def go_to(game):
    game.agent.go_to(game.place(16))
    yield
    _arrives(game, game.place(16))


def go_into_sight(game):
    game.agent.go_to(game.place(16), within=3 * game.tile, in_sight=True)
    yield
    _arrives(game, game.place(16), 3)
    assert game.agent.sees(game.place(16))


def claim(game):
    game.agent.go_to_nearest([game.place(19), game.place(16)], claim=True)
    yield
    _arrives(game, game.place(16))


def queue(game):
    for column in 7, 16:
        game.agent.go_to(game.place(column), queue=True)
    yield
    _arrives(game, game.place(16), reports=2)


def chase(game):
    quarry = game.spawn(7, speed=3)
    quarry.go_to(game.place(16))
    game.each_frame.append(lambda: game.agent.go_to(quarry.position, within=2 * game.tile))
    yield
    _arrives(game, game.place(16), 2 + NEAR, reports=None)


def flee(game):
    game.agent.flee(game.place(1), distance=12 * game.tile)
    yield
    game.come_to_rest()
    assert game.distance(game.agent.position, game.place(1)) > 9, "it is still near"
    assert game.count("arrived") == 1


def _follows(game, least, **options):
    leader = game.spawn(7, speed=3)
    leader.go_to(game.place(16))
    game.agent.follow(game.entities[leader], distance=3 * game.tile, **options)
    yield
    game.come_to_rest()
    assert least - NEAR < game.distance(game.agent.position, leader.position) < 3 + NEAR
    assert game.agent.sees(game.entities[leader])


def follow(game):
    return _follows(game, 0)


def keep_off(game):
    return _follows(game, 2, min_distance=2 * game.tile)


def surround(game):
    return _follows(game, 0, surround=True)


def group(game):
    members = [game.agent, game.spawn(5), game.spawn(7)]
    game.crowd.move_group([game.entities[each] for each in members], game.place(16), formation="box")
    yield
    _arrives(game, game.agent.goal)


def steer(game):
    way = np.subtract(game.place(8), game.place(2))
    game.each_frame.append(lambda: game.agent.steer(way / game.tile / 12))  # At about half its speed.
    yield
    game.run(10, lambda: game.distance(game.agent.position, game.place(3)) > 4)
    assert game.distance(game.agent.position, game.place(3)) > 4, "it has not gone far"
    game.each_frame.clear()
    game.agent.steer((0, 0))
    game.come_to_rest()


def walk(game):
    game.agent.walk([game.place(8), game.place(5)])
    yield
    _arrives(game, game.place(5))


def patrol(game):
    game.agent.patrol([game.place(16), game.place(6)], pause=0.3)
    yield
    game.run(60, lambda: game.count("arrived") == 3)
    assert (game.count("arrived"), game.count("failed")) == (3, 0)
    assert game.distance_to(game.place(16)) < NEAR


def wander(game):
    game.agent.wander(distance=4 * game.tile, pause=0.2)
    yield
    game.run(3)
    del game.trail[:]
    game.run(10)
    reaches = [game.distance(point, game.place(3)) for point in game.trail]
    assert max(reaches) < 5.5, "it has strayed"
    assert np.ptp(game.trail, axis=0).max() > game.tile, "it stands"


def pace(game):
    game.agent.pace(distance=2 * game.tile)
    yield
    del game.trail[:]
    game.run(10)
    steps = np.diff(np.array(game.trail)[:, 0])
    assert np.count_nonzero(np.diff(np.sign(steps[steps != 0]))) >= 3, "it does not turn"


def nothing(game):
    pass


def pause(game):
    game.agent.paused = True
    game.run(1)  # To land, or to roll to a halt.
    place = game.agent.position
    game.run(1)
    assert (game.agent.status, game.agent.position) == (Status.PAUSED, place)
    game.agent.paused = False


def _is_pushed(game, duration):
    back, before = np.subtract(game.place(0), game.place(2)), game.agent.position
    is_free = game.grid.raycast(before, before + back, profile=navdemo.Profile()) is None
    game.agent.push(back, duration=duration)
    game.run(duration)
    if is_free and len(game.entities) == 1 and game.trail:
        assert np.dot(np.subtract(game.agent.position, before), back) > 0, "it was not pushed back"


def push(game):
    _is_pushed(game, 0)


def timed_push(game):
    _is_pushed(game, 0.3)


def look_back(game):
    game.agent.look_at = behind = game.place(0)
    game.run(1)
    way = np.subtract(behind, game.agent.position)
    is_apart = game.level.map_at(game.agent.position) is not game.level.map_at(behind)
    assert is_apart or np.dot(game.agent.heading, way) > 0.9 * math.hypot(*way)


def teleport(game):
    game.agent.position = game.place(1)


def change_speed(game):
    speed, game.agent.speed = game.agent.speed, 0
    game.run(0.5)
    game.agent.speed = 1.5 * speed


def shove_crate(game):
    """From behind, and through where the agent was."""
    step, half = np.subtract(game.place(1), game.place(0)) * 8 * game.dt, 0.3 * game.tile
    start = np.subtract(game.agent.position, np.subtract(game.place(2), game.place(0)))
    crate = game.grid.add_shape(start + half * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]))
    for _ in range(round(0.4 / game.dt)):
        crate.move(step)
        game.step(may_be_covered=True)
    crate.remove()


def build_over(game):
    hut = game.grid.add_obstacle(game.grid.cell_at(game.agent.position))
    for _ in range(round(0.5 / game.dt)):
        game.step(may_be_covered=True)
    hut.remove()


def _restore(game, data):
    same = {entity: entity for entity in game.entities.values()}
    game.crowd = navdemo.restore(data, grid=game.grid, entities=same, **game.options)


def save(game):
    data = game.crowd.save()
    game.crowd.uninstall()
    _restore(game, data)


def save_and_update(game):
    """The level gains a wall out of the way, so everyone plans again."""
    data = game.crowd.save()
    game.crowd.uninstall()
    game.load(is_updated=True)
    _restore(game, data)


def reinstall(game):
    game.crowd.uninstall()
    game.install()


def _by_name(*functions):
    return {each.__name__: each for each in functions}


ORDERS = _by_name(go_to, go_into_sight, claim, queue, chase, flee, follow, keep_off, surround, group)
ORDERS |= _by_name(steer, walk, patrol, wander, pace)
INCIDENTS = _by_name(nothing, pause, push, timed_push, look_back, teleport, change_speed, shove_crate)
INCIDENTS |= _by_name(build_over, save, save_and_update, reinstall)

FEATURES = Choice(
    view=("top", "side", "isometric", "hexagonal x odd", "staggered y even"),
    maps=("one", "y down", "world"),
    walls=("plain", "shape", "locked door", "slow ground"),
    crowd=("discs", "no avoidance", "tiles", "component", "physics"),
    body=("disc", "box", "wide", "vehicle", "flyer", "immovable"),
    order=tuple(ORDERS),
    incident=tuple(INCIDENTS),
    delay=(0, 0.6, 1.7),
    hz=(10, 30, 144),
)


def is_refused(choice):
    """As the manual says."""
    has_gravity = choice.view == "side" and choice.body != "flyer"
    return (
        (choice.order == "pace" and not has_gravity)
        or (has_gravity and (choice.crowd == "tiles" or choice.body == "vehicle"))
        or (choice.crowd == "tiles" and choice.body in ("wide", "vehicle"))
        or (choice.body == "wide" and choice.view.startswith("hexagonal"))
    )


def play(choice, folder):
    home = esper.current_world
    esper.switch_world("an errand")
    try:
        game = Errand(choice, folder)
        script = ORDERS[choice.order](game)
        next(script)
        game.run(choice.delay)
        INCIDENTS[choice.incident](game)
        next(script, None)
    finally:
        esper.switch_world(home)
        esper.delete_world("an errand")


def draw_choice(dice, **given):
    """One that is not refused, or None if those that are `given` always are."""
    choices = (Choice(*map(dice.choice, FEATURES))._replace(**given) for _ in range(200))
    return next(itertools.filterfalse(is_refused, choices), None)
