"""A hundred NPCs in a dungeon. Click to send them somewhere."""

import esper
import pyglet

import navdemo
from navdemo.render import CrowdRenderer, LevelRenderer

level = navdemo.load_level("dungeon")  # Or the path of your own Tiled map.
crowd = navdemo.install(navdemo.NavigationSystem(level.grid))
for _ in range(100):
    esper.create_entity(navdemo.Agent(level.point("player"), speed=60, goal=level.point("vault")))

pyglet.options.dpi_scaling = "stretch"  # Or on a Retina screen the game would fill a quarter of its window.
window = pyglet.window.Window(1024, 768)
scenery, people = LevelRenderer(level), CrowdRenderer(crowd)


@window.event
def on_mouse_press(x, y, button, modifiers):
    for _, agent in esper.get_component(navdemo.Agent):
        agent.go_to((x, y), closest=True)


@window.event
def on_draw():
    window.clear()
    scenery.draw(people)


pyglet.clock.schedule_interval(esper.process, 1 / 60)
pyglet.app.run()
