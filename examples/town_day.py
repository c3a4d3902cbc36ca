"""A day in town. The arrow keys walk, and space takes the door or the stairs that you stand on."""

import esper
import pyglet
from pyglet.math import Mat4, Vec3
from pyglet.window import key

import navdemo
from navdemo import Agent
from navdemo.render import CrowdRenderer, LevelRenderer

HOUR, ZOOM, ROOM = 5, 3, 24  # Seconds; pixels to a pixel; and how near to a place will do.
BED, OVEN, COUNTER = ("cottage", "bed"), ("bakery", "oven"), ("bakery", "counter")
TAP, BAR, FIRESIDE, CASKS = ("inn", "tap"), ("inn", "bar"), ("inn", "fireside"), ("cellar", "casks")
WELL, GATE = ("town", "well"), ("town", "gate")
DAYS = {  # From each hour on, a map and a place on it.
    "baker": {4: OVEN, 13: WELL, 17: BAR, 21: BED},
    "landlord": {7: COUNTER, 10: CASKS, 13: TAP, 23: BED},
    "guard": {6: GATE, 12: COUNTER, 15: GATE, 19: FIRESIDE, 22: BED},
    "gossip": {8: WELL, 11: COUNTER, 14: WELL, 18: BAR, 22: BED},
    "child": {7: OVEN, 10: WELL, 14: CASKS, 17: FIRESIDE, 20: BED},
}

level = navdemo.load_world("town.world")
crowd = navdemo.install(navdemo.NavigationSystem(level.grid))
exits = {cell: link for link in level.links.values() for cell in link.from_cells}
beds = [entry.center for entry in level.maps["cottage"].objects if entry.name == "bed"]
villagers = {name: Agent(bed, speed=70) for name, bed in zip(DAYS, beds, strict=True)}
names = {esper.create_entity(agent): name for name, agent in villagers.items()}
player = esper.create_entity(hero := Agent(level.point("cottage door"), speed=90))
pet = esper.create_entity(cat := Agent(level.point("well"), speed=100, radius=3))
cat.follow(player, distance=ROOM)
clock = {"hours": 6.0}


def keep_to_schedule(name, agent, bed):
    """Giving the same order in every frame is giving it once."""
    day = DAYS[name]
    place = day[max((hour for hour in day if hour <= clock["hours"]), default=max(day))]
    if place == BED:
        agent.go_to(bed)
    else:
        agent.go_to(level.maps[place[0]].point(place[1]), within=ROOM, in_sight=True)


def update(dt):
    clock["hours"] = (clock["hours"] + dt / HOUR) % 24
    for (name, agent), bed in zip(villagers.items(), beds, strict=True):
        keep_to_schedule(name, agent, bed)
    hero.steer((keys[key.RIGHT] - keys[key.LEFT], keys[key.UP] - keys[key.DOWN]))
    esper.process(dt)


pyglet.options.dpi_scaling = "stretch"  # Or on a Retina screen the game would fill a quarter of its window.
window = pyglet.window.Window(1024, 768, caption="A day in town")
window.push_handlers(keys := key.KeyStateHandler())
scenery = {each: LevelRenderer(each, among=["things", "objects", "above"]) for each in level.maps.values()}
people = CrowdRenderer(crowd)
people.set_look([player, pet], color=[(90, 255, 120), (240, 150, 60)])
label, hint = pyglet.text.Label(x=8, y=30), pyglet.text.Label(__doc__.partition(". ")[2], x=8, y=8)


@window.event
def on_key_press(symbol, modifiers):
    if symbol == key.SPACE and (link := exits.get(hero.cell)):
        hero.position = level.grid.center_of(link.to_cell)


@window.event
def on_draw():
    here, (x, y) = level.map_at(hero.position), hero.position
    window.clear()
    middle = Mat4.from_translation(Vec3(window.width / 2, window.height / 2, 0))
    window.view = middle.scale(Vec3(ZOOM, ZOOM, 1)).translate(Vec3(-x, -y, 0))
    scenery[here].draw(people)
    window.view = Mat4()
    present = [names[entity] for entity in crowd.inside(here.zone) if entity in names]
    label.text = f"{int(clock['hours'])}:00, {here.name}: {', '.join(present) or 'nobody about'}"
    label.draw()
    hint.draw()


pyglet.clock.schedule_interval(update, 1 / 60)
pyglet.app.run()
