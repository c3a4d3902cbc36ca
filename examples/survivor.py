"""Survivor. The arrow keys run, you shoot by yourself, and space is a blast that knocks the horde back."""

import itertools
import math
import random
from dataclasses import dataclass

import esper
import pyglet
from pyglet import shapes
from pyglet.math import Mat4, Vec2, Vec3
from pyglet.window import key

import navdemo
from navdemo import Agent
from navdemo.render import CrowdRenderer, LevelRenderer

HERO, FOES = 1, 2  # As layers, which say whom a bullet can hit.
ZOOM, RANGE, BLAST, BULLET_SPEED, MOST_FOES = 2, 150, 60, 260, 120


@dataclass
class Kind:
    traits: dict
    orders: dict
    health: int
    color: tuple
    reload: float = math.inf


ZOMBIE = Kind({"speed": 44}, {"distance": 13, "surround": True}, 2, (120, 170, 70))
ARCHER = Kind({"speed": 52}, {"distance": 120, "min_distance": 80}, 1, (240, 170, 60), reload=2.5)
BOSS = Kind({"speed": 30, "radius": 14, "mass": math.inf}, {"distance": 22}, 40, (210, 60, 200))


@dataclass
class Fighter:
    health: float
    reload: float
    shoots_in: float = 1


@dataclass
class Bullet:
    point: Vec2
    way: Vec2
    hits: int


level = navdemo.load_level("town")
grid, dice, spawned = level.grid, random.Random(1), itertools.count(1)
crowd = navdemo.install(navdemo.NavigationSystem(grid))
hero = Agent(level.point("gate"), speed=70, team=HERO, layers=HERO)
player = esper.create_entity(hero, life := Fighter(health=100, reload=0.25))


def spawn():
    number = next(spawned)
    kind = BOSS if number % 60 == 20 else ARCHER if number % 7 == 0 else ZOMBIE
    point = Vec2(*hero.position) + Vec2.from_heading(dice.uniform(0, math.tau), 280)
    foe = Agent(grid.nearest_free(point, radius=14), team=FOES, layers=FOES, **kind.traits)
    foe.follow(player, **kind.orders)
    foe.look_at = player if kind is ARCHER else None
    people.set_look(
        esper.create_entity(foe, Fighter(kind.health, kind.reload, kind.reload)), color=kind.color
    )


def hurt(entity, damage, knock):
    agent, fighter = esper.try_components(entity, Agent, Fighter)
    fighter.health -= damage
    if agent.mass != math.inf:
        agent.push(knock, duration=0.15)
    if fighter.health <= 0 and entity != player:
        esper.delete_entity(entity)


def shoot(agent, fighter, target, hits):
    start, end = Vec2(*agent.position), Vec2(*esper.component_for_entity(target, Agent).position)
    esper.create_entity(Bullet(start, (end - start).normalize(), hits))
    fighter.shoots_in = fighter.reload


def fly(entity, bullet, dt):
    end = bullet.point + bullet.way * BULLET_SPEED * dt
    if hit := crowd.raycast(bullet.point, end, layers=bullet.hits):
        esper.delete_entity(entity)
        if hit.entity:
            hurt(hit.entity, 1, bullet.way * 8)
    bullet.point = end


def update(dt):
    hero.paused = life.health <= 0
    hero.steer((keys[key.RIGHT] - keys[key.LEFT], keys[key.UP] - keys[key.DOWN]))
    if len(crowd.entities) <= MOST_FOES and dice.random() < 5 * dt:
        spawn()
    in_view = crowd.seeing(player, distance=RANGE)
    hero.look_at = in_view[0] if in_view else None
    for entity, (agent, fighter) in esper.get_components(Agent, Fighter):
        fighter.shoots_in -= dt
        if fighter.shoots_in <= 0 and entity in in_view:
            shoot(agent, fighter, player, HERO)
    if life.shoots_in <= 0 and in_view and not hero.paused:
        shoot(hero, life, in_view[0], FOES)
    for entity, bullet in esper.get_component(Bullet):
        fly(entity, bullet, dt)
    life.health -= dt * len(set(crowd.near(hero.position, 10, touching=True)) - {player})
    label.text = f"Health {math.ceil(life.health)}" if life.health > 0 else "Overrun!"
    esper.process(dt)


pyglet.options.dpi_scaling = "stretch"  # Or on a Retina screen the game would fill a quarter of its window.
window = pyglet.window.Window(1024, 768, caption="Survivor")
scenery, people = LevelRenderer(level, among=["things", "objects", "above"]), CrowdRenderer(crowd)
people.set_look(player, color=(90, 200, 255))
label = pyglet.text.Label("", x=8, y=8)


@window.event
def on_key_press(symbol, modifiers):
    if symbol == key.SPACE and not hero.paused:
        for entity in set(crowd.near(hero.position, BLAST, touching=True)) - {player}:
            away = Vec2(*esper.component_for_entity(entity, Agent).position) - Vec2(*hero.position)
            hurt(entity, 0, away.normalize() * BLAST)


@window.event
def on_draw():
    window.clear()
    x, y = Vec2(*window.size) / (2 * ZOOM) - Vec2(*hero.position)
    window.view = Mat4.from_scale(Vec3(ZOOM, ZOOM, 1)).translate(Vec3(x, y, 0))
    scenery.draw(people)
    for _, bullet in esper.get_component(Bullet):
        shapes.Circle(
            *bullet.point, 1.5, color=(255, 255, 255) if bullet.hits == FOES else (255, 80, 40)
        ).draw()
    window.view = Mat4()
    label.draw()


window.push_handlers(keys := key.KeyStateHandler())
pyglet.clock.schedule_interval(update, 1 / 60)
pyglet.app.run()
