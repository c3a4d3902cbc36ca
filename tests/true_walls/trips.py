"""`python -m tests.true_walls.trips FIRST COUNT` lists the random yards in which a trip goes wrong."""

import esper
import numpy as np
import shapely

import navdemo
from navdemo import Status
from tests.support import list_faults
from tests.true_walls.yards import Yard, part_holding

DOUBT = 0.002  # Tiles. A gap that is this near to a body's width may count as open or as shut.
TRIPS = 8
SPEED = 6  # Tiles a second.
MOVERS = {"avoidance": True}, {"avoidance": False}, {"avoidance": True, "move": False}


def slid(room, point, motion):
    """A game's own physics: along x and then along y, each time as far as walls allow."""
    for step in motion:
        for share in [1] if shapely.intersects_xy(room, *point + step) else 0.5 ** np.arange(1, 12):
            if shapely.intersects_xy(room, *point + share * step):
                point = point + share * step
    return point


def walk(yard, agent, hz, room=None, seconds=40):
    """Its trail on the ground. With a `room`, the game moves it."""
    entity = esper.create_entity(agent)
    trail = [yard.on_ground(agent.position)]
    while len(trail) < seconds * hz and agent.status in (Status.WAITING, Status.MOVING, Status.BLOCKED):
        esper.process(1 / hz)
        if room and any(agent.velocity):
            steps = yard.on_ground(np.diag(agent.velocity) / hz) - yard.on_ground((0, 0))
            agent.position = tuple(yard.in_world(slid(room, trail[-1], steps)))
        trail.append(yard.on_ground(agent.position))
    esper.delete_entity(entity, immediate=True)
    return np.array(trail)


def faults_in(seed, trails=None):
    yard = Yard(seed)
    body, options, hz = yard.body(), MOVERS[seed % len(MOVERS)], yard.rng.choice([10, 60, 60])
    sure, possible = yard.room(body, DOUBT), yard.room(body, -DOUBT)
    if sure.is_empty:
        return []
    shapely.prepare(possible)
    crowd = navdemo.install(navdemo.NavigationSystem(yard.new_grid()), **options)
    handling = {"acceleration": 20 * yard.tile, "turn_rate": 4} if seed % 4 == 3 else {}
    faults = []
    for start, goal in yard.points_in(sure, 2 * TRIPS).reshape(-1, 2, 2):
        ends = map(tuple, yard.in_world([start, goal]))
        agent = navdemo.Agent(next(ends), speed=SPEED * yard.tile, goal=next(ends), **body, **handling)
        trail = walk(yard, agent, hz, None if options.get("move", True) else possible)
        is_joined, may_be_joined = (
            part_holding(room, start) == part_holding(room, goal) for room in (sure, possible)
        )
        is_there = agent.status == Status.ARRIVED and np.hypot(*trail[-1] - goal) < 0.101
        trip = (
            f"{yard.lattice}, {body}, {options | handling}, {hz} Hz, from {start.round(3)} to {goal.round(3)}"
        )
        if not shapely.intersects_xy(possible, trail).all():
            faults.append(f"{trip}: it enters a wall")
        elif (is_joined and not is_there) or not (may_be_joined or agent.status == Status.NO_PATH):
            faults.append(f"{trip}: it is {agent.status.name} at {trail[-1].round(3)}")
        else:
            continue
        if trails is not None:
            trails.append((trail, goal))
    crowd.uninstall()
    return faults


if __name__ == "__main__":
    list_faults(faults_in)
