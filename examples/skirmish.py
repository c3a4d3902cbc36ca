"""A skirmish. Drag selects, right click moves, shift queues, H holds, and 1 to 4 choose the formation."""

import math
from dataclasses import dataclass

import esper
import pyglet
from pyglet import shapes
from pyglet.window import key, mouse

import navdemo
from navdemo import Status
from navdemo.render import CrowdRenderer, LevelRenderer

BLUE, RED = 0, 1
COLORS, SELECTED = {BLUE: (70, 120, 255), RED: (235, 60, 50)}, (255, 230, 60)
FORMATIONS = {key._1: "box", key._2: "line", key._3: "wedge", key._4: "keep"}
NOTICE, RELOAD = 130, 0.6  # Pixels at which an idle unit takes on an enemy; seconds between shots.
GROUND, AIR = {"layers": 1, "avoids": 1}, {"layers": 2, "avoids": 2, "profile": navdemo.Profile(flies=True)}
KINDS = {  # Its reach, its health, and its Agent.
    "soldier": (22, 6, GROUND | {"speed": 55}),
    "archer": (95, 3, GROUND | {"speed": 50}),
    "tank": (70, 20, GROUND | {"speed": 45, "radius": 11, "acceleration": 70, "turn_rate": 2.5}),
    "flyer": (45, 4, AIR | {"speed": 90, "acceleration": 250}),
}


@dataclass
class Unit:
    kind: str
    reach: float
    health: int
    reload: float = 0
    holds: bool = False


level = navdemo.load_level("town")
crowd = navdemo.install(navdemo.NavigationSystem(level.grid))
pyglet.options.dpi_scaling = "stretch"  # Or on a Retina screen the game would fill a quarter of its window.
window = pyglet.window.Window(1024, 768, caption="Skirmish")
scenery, people, label = LevelRenderer(level), CrowdRenderer(crowd), pyglet.text.Label(x=8, y=8)
selection, drag, shots, chosen = set(), [], [], {"formation": "box"}


def raise_army(team, camp, post):
    army = []
    for kind, count in {"soldier": 20, "archer": 10, "tank": 2, "flyer": 4}.items():
        reach, health, options = KINDS[kind]
        for _ in range(count):
            place = camp[0] - 100 + len(army) % 9 * 25, camp[1] + len(army) // 9 * 24
            army.append(
                esper.create_entity(navdemo.Agent(place, team=team, **options), Unit(kind, reach, health))
            )
    crowd.move_group(army, post, formation="box")


def hold(entity, holds):
    agent, unit = esper.try_components(entity, navdemo.Agent, Unit)
    unit.holds, agent.mass = holds, math.inf if holds else None
    if holds:
        agent.stop()


def enemy_near(agent):
    nearby = (
        (each, esper.component_for_entity(each, navdemo.Agent)) for each in crowd.near(agent.position, NOTICE)
    )
    return next(((each, other) for each, other in nearby if other.team != agent.team), (None, None))


def fight(agent, unit):
    entity, enemy = enemy_near(agent)
    if enemy is None:
        return
    is_seen = unit.kind == "flyer" or level.grid.line_of_sight(agent.position, enemy.position)
    is_free = not unit.holds and (agent.order != "move_group" or agent.status == Status.ARRIVED)
    if is_seen and math.dist(agent.position, enemy.position) <= unit.reach:
        if is_free:
            agent.stop()
        agent.face(enemy.position)
        shots.append([agent.position, enemy.position, 0.1])
        victim = esper.component_for_entity(entity, Unit)
        victim.health -= 1
        if victim.health == 0:
            esper.delete_entity(entity)
            selection.discard(entity)
    elif is_free:
        agent.go_to(enemy.position, within=unit.reach - 2, in_sight=unit.kind != "flyer")


def update(dt):
    colors = {}
    for entity, (agent, unit) in esper.get_components(navdemo.Agent, Unit):
        unit.reload -= dt
        if unit.reload <= 0 and unit.health > 0:
            unit.reload = RELOAD
            fight(agent, unit)
        colors[entity] = SELECTED if entity in selection else COLORS[agent.team]
    people.set_look(list(colors), color=list(colors.values()))
    shots[:] = [[start, end, left - dt] for start, end, left in shots if left > dt]
    esper.process(dt)


@window.event
def on_mouse_press(x, y, button, modifiers):
    if button == mouse.LEFT:
        drag[:] = (x, y), (x, y)
    elif button == mouse.RIGHT:
        for entity in selection:
            hold(entity, False)
        crowd.move_group(
            selection, (x, y), formation=chosen["formation"], queue=bool(modifiers & key.MOD_SHIFT)
        )


@window.event
def on_mouse_drag(x, y, dx, dy, buttons, modifiers):
    drag[1:] = [(x, y)] if drag else []


@window.event
def on_mouse_release(x, y, button, modifiers):
    if button == mouse.LEFT and drag:
        (left, right), (bottom, top) = map(sorted, zip(drag[0], (x, y), strict=True))
        selection.clear()
        drag.clear()
        for entity, (agent, unit) in esper.get_components(navdemo.Agent, Unit):
            at_x, at_y = agent.position
            if (
                agent.team == BLUE
                and unit.health > 0
                and left - 6 <= at_x <= right + 6
                and bottom - 6 <= at_y <= top + 6
            ):
                selection.add(entity)


@window.event
def on_key_press(symbol, modifiers):
    chosen["formation"] = FORMATIONS.get(symbol, chosen["formation"])
    for entity in selection if symbol == key.H else ():
        hold(entity, True)


@window.event
def on_draw():
    window.clear()
    scenery.draw(people)
    for _, (agent, unit) in esper.get_components(navdemo.Agent, Unit):
        (x, y), (ahead_x, ahead_y), color = agent.position, agent.heading, COLORS[agent.team]
        if unit.kind == "tank":  # Its gun.
            shapes.Line(x, y, x + 18 * ahead_x, y + 18 * ahead_y, 4, (40, 40, 40)).draw()
        elif unit.kind == "flyer":  # Its wings.
            shapes.Line(
                x + 12 * ahead_y, y - 12 * ahead_x, x - 12 * ahead_y, y + 12 * ahead_x, 3, color
            ).draw()
        if unit.holds:
            shapes.Arc(x, y, agent.radius + 3, color=(255, 255, 255)).draw()
    for start, end, _ in shots:
        shapes.Line(*start, *end, 1, (255, 240, 140)).draw()
    if drag:
        (x, y), (to_x, to_y) = drag
        shapes.Rectangle(x, y, to_x - x, to_y - y, (255, 255, 255, 60)).draw()
    label.text = f"{len(selection)} selected, in {chosen['formation']}. {__doc__.partition('. ')[2]}"
    label.draw()


raise_army(BLUE, camp=(200, 190), post=(420, 210))
raise_army(RED, camp=(790, 560), post=(790, 545))
pyglet.clock.schedule_interval(update, 1 / 60)
pyglet.app.run()
