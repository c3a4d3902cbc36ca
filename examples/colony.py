"""A colony. Workers fetch the nearest gold. Click a door to open or close it, or the floor to drop gold."""

import math
from collections import Counter
from dataclasses import dataclass

import esper
import pyglet
from pyglet import shapes

import navdemo
from navdemo.render import CrowdRenderer, LevelRenderer

GOLD, PILE = (255, 205, 60), 12


@dataclass
class Worker:
    laden: bool = False
    delivered: int = 0


level = navdemo.load_level("dungeon")
crowd = navdemo.install(navdemo.NavigationSystem(level.grid))
home = (512, 352)
piles = Counter(dict.fromkeys([(264, 392), (776, 456), (504, 648), (200, 120), (888, 72)], PILE))
for _ in range(12):
    esper.create_entity(navdemo.Agent(home, speed=80), Worker())


def update(dt):
    for entity, (agent, worker) in esper.get_components(navdemo.Agent, Worker):
        # Repeating an order does nothing, and doors need no code: routes follow the map by themselves.
        if worker.laden:
            agent.go_to(home, within=24)
        elif piles:
            agent.go_to_nearest(list(piles))
        else:
            agent.wander(distance=64)
        people.set_look(entity, color=GOLD if worker.laden else (90, 140, 220))
    esper.process(dt)
    for entity in crowd.arrived:
        agent, worker = esper.try_components(entity, navdemo.Agent, Worker)
        if worker.laden:
            worker.laden, worker.delivered = False, worker.delivered + 1
        elif agent.goal in piles:  # Another may have taken the last of it in this same frame.
            worker.laden = True
            piles[agent.goal] -= 1
            if not piles[agent.goal]:
                del piles[agent.goal]


window = pyglet.window.Window(1024, 768, caption="Colony")
scenery, people = LevelRenderer(level), CrowdRenderer(crowd)
label = pyglet.text.Label(x=8, y=8)


@window.event
def on_mouse_press(x, y, button, modifiers):
    for entry in level.objects:
        if entry.kind == "door" and math.dist(entry.center, (x, y)) < 16:
            door = level.doors[entry.name]
            door.enabled = not door.enabled  # An enabled obstacle is a closed door.
            return
    column, row = level.grid.cell_at((x, y))
    if not level.grid.blocked[row, column]:
        piles[level.grid.center_of((column, row))] += PILE


@window.event
def on_draw():
    window.clear()
    scenery.draw()
    shapes.Arc(*home, 24, thickness=2, color=GOLD).draw()
    for pile, amount in piles.items():
        shapes.Circle(*pile, 3 * math.sqrt(amount), color=GOLD).draw()
    people.draw()
    label.text = f"{sum(worker.delivered for _, worker in esper.get_component(Worker))} gold brought home"
    label.draw()


pyglet.clock.schedule_interval(update, 1 / 60)
pyglet.app.run()
