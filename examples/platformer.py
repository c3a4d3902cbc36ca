"""Platformer. The arrow keys run and climb, space jumps, and down drops through a plank."""

import math

import esper
import pyglet
from pyglet.window import key

import navdemo
from navdemo import Agent, Profile
from navdemo.render import CrowdRenderer, LevelRenderer

HERO, FOES = 1, 2  # As layers. Foes keep clear of each other, and not of the hero.
BOX = 10, 14
RUNNER = Profile(gravity=(0, -900), jump_height=56, air_speed=110, fall_speed=400, drops_through=True)
HEAVY = Profile(gravity=(0, -900), jump_height=52, air_speed=90, fall_speed=400, drops_through=True)

level = navdemo.load_level("cliffs", view="side")
crowd = navdemo.install(navdemo.NavigationSystem(level.grid))
hero = Agent(level.point("player"), speed=110, box=BOX, profile=RUNNER, layers=HERO, avoids=0)
player = esper.create_entity(hero)


def add_foe(point, color, **traits):
    foe = Agent(point, layers=FOES, avoids=FOES, **traits)
    people.set_look(esper.create_entity(foe), color=color)
    return foe


def update(dt):
    hero.steer((keys[key.RIGHT] - keys[key.LEFT], keys[key.UP] - keys[key.DOWN]))
    for entity in set(crowd.near(hero.position, 5, touching=True)) - {player}:
        away = hero.position[0] - esper.component_for_entity(entity, Agent).position[0]
        if hero.stance == "ground":
            hero.push((math.copysign(30, away), 30), duration=0.25)
    if level.grid.terrain_at(level.grid.cell_at(hero.position)) == "hazard":
        hero.position = level.point("player")
    esper.process(dt)


pyglet.options.dpi_scaling = "stretch"  # Or on a Retina screen the game would fill a quarter of its window.
window = pyglet.window.Window(1024, 384, caption="Platformer")
scenery, people = LevelRenderer(level), CrowdRenderer(crowd)
people.set_look(player, color=(90, 200, 255))
pacers = [
    add_foe(each.center, (120, 170, 70), speed=30, box=BOX, profile=HEAVY)
    for each in level.objects
    if each.name == "pacer"
]
for pacer in pacers:
    pacer.pace(pause=0.4)
chaser = add_foe(level.point("chaser"), (220, 60, 60), speed=60, box=BOX, profile=HEAVY)
bat = add_foe(
    level.point("bat"), (120, 70, 160), speed=35, radius=4
)  # With no gravity, it flies round walls.
for hunter in chaser, bat:
    hunter.follow(player, distance=0)


@window.event
def on_key_press(symbol, modifiers):
    if symbol == key.SPACE:
        hero.jump()


@window.event
def on_draw():
    window.clear()
    scenery.draw()
    people.draw()


window.push_handlers(keys := key.KeyStateHandler())
pyglet.clock.schedule_interval(update, 1 / 60)
pyglet.app.run()
