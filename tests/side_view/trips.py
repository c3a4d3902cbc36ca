"""`python -m tests.side_view.trips FIRST COUNT` lists the random caves in which a trip goes wrong."""

import esper
import numpy as np

import navdemo
from navdemo import Status
from tests.side_view.caves import SPOTS, random_cave, random_physics, reachable_from
from tests.support import list_faults

TRIPS = 8
DEPTH = 2e-4  # Tiles of overlap that count as none.


class Trip:
    """One agent's, with its trail as the places of its feet."""

    def __init__(self, cave, physics, start, goal, hz, tile=1, down=1, is_repeated=False):
        def in_world(x, y):
            middle = y - physics.height / 2
            return x * tile, (middle if down > 0 else cave.height - middle) * tile

        box = physics.width * tile, physics.height * tile
        self.agent = agent = navdemo.Agent(
            in_world(*start),
            speed=6 * tile,
            box=box,
            profile=physics.profile(tile, down),
            goal=in_world(*goal),
        )
        entity = esper.create_entity(agent)
        points, self.stances = [], []
        while len(points) < 60 * hz and agent.status in (Status.WAITING, Status.MOVING, Status.BLOCKED):
            if is_repeated:
                agent.go_to(in_world(*goal))
            esper.process(1 / hz)
            points.append(agent.position)
            self.stances.append(agent.stance)
        esper.delete_entity(entity, immediate=True)
        self.x, y = np.transpose(points) / tile
        self.y = (y if down > 0 else cave.height - y) + physics.height / 2


def breaks_gravity(trip, physics, hz):
    """Whether any three frames running in the air show another acceleration, or too much speed."""
    in_air = np.array(trip.stances) == "air"
    is_flight = in_air[:-2] & in_air[1:-1] & in_air[2:]
    speeds = np.diff(trip.y) * hz
    gains = np.diff(speeds) * hz
    is_falling_freely = np.abs(gains - physics.gravity) < 0.01
    is_at_limit = (speeds[1:] > physics.fall_speed - physics.gravity / hz) & (gains > -0.01)
    # It may land and leave again within a frame.
    has_touched = (
        np.ceil(np.minimum(trip.y[:-2], trip.y[1:-1])) - trip.y[1:-1]
        < (np.abs(speeds[:-1]) + physics.gravity / hz) / hz
    )
    has_touched |= np.ceil(trip.y[:-2]) - trip.y[:-2] < (np.abs(speeds[:-1]) + physics.gravity / hz + 30) / hz
    is_too_fast = np.abs(np.diff(trip.x))[1:] * hz > max(physics.air_speed, 6) + 0.05
    return (
        is_flight
        & (is_too_fast | ~(is_falling_freely | is_at_limit | (has_touched & (gains < physics.gravity))))
    ).any()


def faults_in(seed, trips=None):
    rng = np.random.default_rng(seed)
    physics = random_physics(rng)
    cave = random_cave(rng, physics)
    hz, tile, down = (
        rng.choice([10, 30, 60, 144]).item(),
        rng.choice([1, 16, 20]).item(),
        rng.choice([1, -1]).item(),
    )
    ways = cave.ways(physics)
    spots = [spot for spot, is_on_floor in cave.spots(physics).items() if is_on_floor]
    crowd = navdemo.install(navdemo.NavigationSystem(cave.grid(tile, down)), avoidance=bool(seed % 2))
    faults = []
    for _ in range(TRIPS if spots else 0):
        start = spots[rng.integers(len(spots))]
        reachable = reachable_from(ways, start)
        goals = sorted(reachable.intersection(spots)) if rng.random() < 0.7 else spots
        goal = goals[rng.integers(len(goals))]
        ends = [(x / SPOTS, y) for x, y in (start, goal)]
        trip = Trip(cave, physics, *ends, hz, tile, down, is_repeated=seed % 3 == 0)
        status = trip.agent.status
        is_there = (
            status == Status.ARRIVED and np.hypot(trip.x[-1] - ends[1][0], trip.y[-1] - ends[1][1]) < 1e-3
        )
        if cave.in_solid(trip.x, trip.y, physics, DEPTH).any():
            fault = "it enters a solid"
        elif cave.in_hazard(trip.x, trip.y, physics, DEPTH).any():
            fault = "it enters a hazard"
        elif breaks_gravity(trip, physics, hz):
            fault = "it breaks its gravity"
        elif not is_there and (goal in reachable or status != Status.NO_PATH):
            fault = f"it is {status.name} at ({trip.x[-1]:.3f}, {trip.y[-1]:.3f})"
        else:
            continue
        faults.append(f"{physics}, {hz} Hz, from {ends[0]} to {ends[1]}: {fault}")
        if trips is not None:
            trips.append((cave, physics, trip, ends))
    crowd.uninstall()
    return faults


if __name__ == "__main__":
    list_faults(faults_in)
