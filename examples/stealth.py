"""Stealth. Reach the teleporter with the arrow keys. Guards patrol, chase on sight, and go back."""

import math
from dataclasses import dataclass

import esper
import pyglet
from pyglet.window import key

import navdemo
from navdemo.render import CrowdRenderer, LevelRenderer, Overlays

PLAYER_SPEED, PATROL_SPEED, CHASE_SPEED = 90, 40, 75
VIEW, REACH = {"distance": 130, "angle": math.radians(100)}, 14
MEMORY = 2  # Seconds for which a guard chases someone that it cannot see.


@dataclass
class Position:
    x: float
    y: float


@dataclass
class Guard:
    route: tuple
    alert_for: float = 0


level = navdemo.load_level("dungeon")
crowd = navdemo.install(navdemo.NavigationSystem(level.grid), position_component=Position)
body = Position(*level.point("player"))
player = esper.create_entity(body, hero := navdemo.Agent(speed=PLAYER_SPEED))
for route in (entry.outline for entry in level.objects if entry.kind == "patrol"):
    esper.create_entity(Position(*route[2]), navdemo.Agent(speed=PATROL_SPEED), Guard(route))


def restart(message):
    label.text = message
    body.x, body.y = level.point("player")
    for _, (position, guard) in esper.get_components(Position, Guard):
        (position.x, position.y), guard.alert_for = guard.route[2], 0


def update(dt):
    hero.steer((keys[key.RIGHT] - keys[key.LEFT], keys[key.UP] - keys[key.DOWN]))
    for entity, (agent, guard) in esper.get_components(navdemo.Agent, Guard):
        guard.alert_for = MEMORY if agent.sees(player, **VIEW) else guard.alert_for - dt
        if guard.alert_for > 0:  # Repeating an order does nothing, so these may run in every frame.
            agent.speed = CHASE_SPEED
            agent.follow(player, distance=REACH - 2)
            if math.dist(agent.position, (body.x, body.y)) <= REACH:
                restart("Caught!")
        else:
            agent.speed = PATROL_SPEED
            agent.patrol(guard.route)
        people.set_look(entity, color=(255, 60, 50) if guard.alert_for > 0 else (70, 110, 255))
    if math.dist((body.x, body.y), level.point("teleporter")) <= REACH:
        restart("Escaped!")
    esper.process(dt)


pyglet.options.dpi_scaling = "stretch"  # Or on a Retina screen the game would fill a quarter of its window.
window = pyglet.window.Window(1024, 768, caption="Stealth")
window.push_handlers(keys := key.KeyStateHandler())
scenery, people, overlays = LevelRenderer(level), CrowdRenderer(crowd), Overlays(crowd.navigation)
people.set_look(player, color=(90, 255, 120))
label = pyglet.text.Label("Reach the teleporter to the east, with the arrow keys.", x=8, y=8)


@window.event
def on_draw():
    window.clear()
    scenery.draw()
    overlays.draw_cones([agent for _, (agent, _) in esper.get_components(navdemo.Agent, Guard)], **VIEW)
    people.draw()
    label.draw()


pyglet.clock.schedule_interval(update, 1 / 60)
pyglet.app.run()
