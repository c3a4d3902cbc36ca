"""Stealth. Reach the teleporter with the arrow keys. Guards patrol, chase on sight, and go back."""

import math
from dataclasses import dataclass

import esper
import pyglet
from pyglet import shapes
from pyglet.window import key

import navdemo
from navdemo.render import CrowdRenderer, LevelRenderer

PLAYER_SPEED, PATROL_SPEED, CHASE_SPEED = 90, 40, 75
SIGHT, HALF_VIEW, REACH = 130, math.radians(50), 14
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
# The game moves the player. Being an agent of speed 0 makes NPCs walk around it.
body = Position(*level.point("player"))
player = esper.create_entity(body, navdemo.Agent(speed=0))
for route in (entry.outline for entry in level.objects if entry.kind == "patrol"):
    esper.create_entity(Position(*route[2]), navdemo.Agent(speed=PATROL_SPEED), Guard(route))


def move_player(dt):
    dx, dy = keys[key.RIGHT] - keys[key.LEFT], keys[key.UP] - keys[key.DOWN]
    stride = PLAYER_SPEED * dt / (math.hypot(dx, dy) or 1)
    for step_x, step_y in (dx * stride, 0), (0, dy * stride):  # One axis at a time slides along walls.
        if level.grid.line_of_sight((body.x, body.y), (body.x + step_x, body.y + step_y)):
            body.x, body.y = body.x + step_x, body.y + step_y


def sees(agent, point):
    (x, y), (ahead_x, ahead_y) = agent.position, agent.heading
    distance = math.dist((x, y), point)
    in_front = (point[0] - x) * ahead_x + (point[1] - y) * ahead_y >= distance * math.cos(HALF_VIEW)
    return distance <= SIGHT and in_front and level.grid.line_of_sight((x, y), point)


def restart(message):
    label.text = message
    body.x, body.y = level.point("player")
    for _, (position, guard) in esper.get_components(Position, Guard):
        (position.x, position.y), guard.alert_for = guard.route[2], 0


def update(dt):
    move_player(dt)
    for entity, (agent, guard) in esper.get_components(navdemo.Agent, Guard):
        guard.alert_for = MEMORY if sees(agent, (body.x, body.y)) else guard.alert_for - dt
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
scenery, people = LevelRenderer(level), CrowdRenderer(crowd)
people.set_look(player, color=(90, 255, 120))
label = pyglet.text.Label("Reach the teleporter to the east, with the arrow keys.", x=8, y=8)


@window.event
def on_draw():
    window.clear()
    scenery.draw()
    view = math.degrees(2 * HALF_VIEW)
    for _, (agent, _) in esper.get_components(navdemo.Agent, Guard):
        edge = math.degrees(math.atan2(*agent.heading[::-1]) - HALF_VIEW)
        shapes.Sector(*agent.position, SIGHT, angle=view, start_angle=edge, color=(255, 240, 150, 50)).draw()
    people.draw()
    label.draw()


pyglet.clock.schedule_interval(update, 1 / 60)
pyglet.app.run()
