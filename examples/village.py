"""A village, tile by tile. Climb the wall, fetch the key and leave by the gate. The arrow keys walk."""

import esper
import pyglet
from pyglet import shapes
from pyglet.math import Mat4, Vec3
from pyglet.window import key

import navdemo
from navdemo import Agent, Profile
from navdemo.render import CrowdRenderer, LevelRenderer

SPEED, TRAPPED_FOR, ZOOM, CORNER = 80, 1.5, 2, (592, 176)  # The last is the world point at the bottom left.
START, KEY, GOLD, WOOD = (42, 78), (56, 66), (255, 205, 60), (110, 70, 30)

level = navdemo.load_level("town", diagonals="never")
grid = level.grid
gate = grid.add_obstacle([(x, 71) for x in range(47, 53)], key="gate")
ladder = grid.add_link((40, 72), (40, 69), cost=4, duration=1.5, capacity=1)
ledge = [(x, 75) for x in range(30, 75) if not 47 <= x < 53]  # Its foot. Only the road leads up.
for x, y in ledge:
    grid.block_edge((x, y), (x, y - 1), both_ways=False)
trap, key_place = grid.add_zone([(45, 67), (54, 67)]), grid.add_zone(KEY)
outside = grid.add_zone([(x, 72) for x in range(47, 53)])

crowd = navdemo.install(navdemo.NavigationSystem(grid), avoidance="tiles")
hero = Agent(grid.center_of(START), speed=SPEED, mass=float("inf"))  # Villagers make way, and never shove.
player, trapped = esper.create_entity(hero), {}
for index in range(24):  # Guards hold the key, and the others take the ladder.
    villager = Agent(grid.center_of((42 + index % 12, 67 + index // 12 * 10)), speed=30 + index % 3 * 12)
    villager.profile = Profile(keys=["gate"] * (index % 4 == 0))
    villager.patrol(map(grid.center_of, [(39 + index, 80), (39 + index, 68), (48 + index % 4, 62)]))
    esper.create_entity(villager)


def on_zone_entered(entity, zone):
    agent = esper.component_for_entity(entity, Agent)
    if zone is trap:
        trapped[agent], agent.paused = TRAPPED_FOR, True
    elif agent is hero and zone is key_place:
        hero.profile, label.text = Profile(keys=["gate"]), "You have the key. Leave by the gate."
        key_place.remove()
    elif agent is hero and zone is outside and hero.profile.keys:
        label.text = "You are out!"


def update(dt):
    across, up = keys[key.RIGHT] - keys[key.LEFT], keys[key.UP] - keys[key.DOWN]
    if other_end := {(ladder.from_cell, 1): ladder.to_cell, (ladder.to_cell, -1): ladder.from_cell}.get(
        (hero.cell, up)
    ):
        hero.go_to(grid.center_of(other_end))
    elif not hero.link:
        hero.steer((across, up))
    for agent in list(trapped):
        trapped[agent] -= dt
        if trapped[agent] <= 0:
            agent.paused = False
            del trapped[agent]
    esper.process(dt)


pyglet.options.dpi_scaling = "stretch"  # Or on a Retina screen the game would fill a quarter of its window.
window = pyglet.window.Window(1024, 768, caption="Village")
window.push_handlers(keys := key.KeyStateHandler())
scenery, people = LevelRenderer(level, among=["things", "objects", "above"]), CrowdRenderer(crowd)
people.set_look(player, color=(90, 255, 120))
label = pyglet.text.Label(__doc__.partition(". ")[2], x=8, y=8)


def draw_box(cell, left, bottom, width, height, color):
    x, y = grid.center_of(cell)
    shapes.Rectangle(x + left, y + bottom, width, height, color).draw()


@window.event
def on_draw():
    window.clear()
    window.view = Mat4.from_scale(Vec3(ZOOM, ZOOM, 1)).translate(Vec3(-CORNER[0], -CORNER[1], 0))
    scenery.draw(people)
    for cell in ledge:
        draw_box(cell, -8, 6, 16, 3, WOOD)
    for cell in gate.cells:
        for bar in -6, -1, 4:
            draw_box(cell, bar, -8, 2, 16, (60, 60, 70))
    for rail in -5, 4:
        draw_box(ladder.from_cell, rail, 4, 1, 40, WOOD)
    for rung in range(7, 44, 5):
        draw_box(ladder.from_cell, -5, rung, 10, 1, WOOD)
    for cell in trap.cells:
        shapes.Star(*grid.center_of(cell), 7, 3, 8, color=(150, 30, 30, 170)).draw()
    if key_place.enabled:
        shapes.Star(*grid.center_of(KEY), 6, 3, 4, color=GOLD).draw()
    window.view = Mat4()
    label.draw()


esper.set_handler("on_zone_entered", on_zone_entered)
pyglet.clock.schedule_interval(update, 1 / 60)
pyglet.app.run()
