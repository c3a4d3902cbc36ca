"""A colony. Workers fetch the nearest gold. Click a door to open or close it, or the floor to drop gold."""

import math
from dataclasses import dataclass

import esper
import pyglet
from pyglet import shapes

import navdemo
from navdemo.render import CrowdRenderer, LevelRenderer

GOLD, PILE = (255, 205, 60), [(x, y) for x in (-6, -2, 2, 6) for y in (-4, 0, 4)]


@dataclass
class Worker:
    laden: bool = False
    delivered: int = 0


level = navdemo.load_level("dungeon")
crowd = navdemo.install(navdemo.NavigationSystem(level.grid))
home = (512, 352)
piles = (264, 392), (776, 456), (504, 648), (200, 120), (888, 72)
nuggets = [(x + dx, y + dy) for x, y in piles for dx, dy in PILE]
for _ in range(12):
    esper.create_entity(navdemo.Agent(home, speed=80), Worker())


def update(dt):
    for entity, (agent, worker) in esper.get_components(navdemo.Agent, Worker):
        # Repeating an order does nothing, and doors need no code: routes follow the map by themselves.
        if worker.laden:
            agent.go_to(home, within=24)
        elif nuggets:  # No two claim one nugget, so nobody walks there to find it gone.
            agent.go_to_nearest(nuggets, within=24, claim=True)
        else:
            agent.wander(distance=64)
        people.set_look(entity, color=GOLD if worker.laden else (90, 140, 220))
    esper.process(dt)
    for entity in crowd.arrived:
        agent, worker = esper.try_components(entity, navdemo.Agent, Worker)
        if worker.laden:
            worker.laden, worker.delivered = False, worker.delivered + 1
        else:
            worker.laden = True
            nuggets.remove(agent.goal)


pyglet.options.dpi_scaling = "stretch"  # Or on a Retina screen the game would fill a quarter of its window.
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
    if level.grid.is_free((x, y)):
        x, y = level.grid.center_of(level.grid.cell_at((x, y)))
        nuggets.extend((x + dx, y + dy) for dx, dy in PILE)


@window.event
def on_draw():
    window.clear()
    scenery.draw()
    shapes.Arc(*home, 24, thickness=2, color=GOLD).draw()
    for nugget in nuggets:
        shapes.Circle(*nugget, 3, color=GOLD).draw()
    people.draw()
    label.text = f"{sum(worker.delivered for _, worker in esper.get_component(Worker))} gold brought home"
    label.draw()


pyglet.clock.schedule_interval(update, 1 / 60)
pyglet.app.run()
