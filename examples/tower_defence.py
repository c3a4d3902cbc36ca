"""Tower defence. Click to build a tower or to sell one. No tower may seal the creeps' route."""

import math
from dataclasses import dataclass

import esper
import numpy as np
import pyglet
from pyglet import shapes

import navdemo
from navdemo.render import CrowdRenderer, Overlays

WIDTH, HEIGHT, TILE = 24, 11, 40
ENTRANCE, EXIT = (0, 5), (WIDTH - 1, 5)
TOWER_PRICE, TOWER_RANGE, DAMAGE_A_SECOND = 5, 2.5 * TILE, 4
SECONDS_BETWEEN_WAVES = 10


@dataclass
class Creep:
    health: float


@dataclass
class Score:
    gold: int = 60
    lives: int = 20
    wave: int = 0
    next_wave_in: float = 2


grid = navdemo.Grid(np.zeros((HEIGHT, WIDTH)), tile_size=TILE)
navigation = navdemo.NavigationSystem(grid)
crowd = navdemo.install(navigation)
score, shots = Score(), []


def send_wave():
    score.wave, score.next_wave_in = score.wave + 1, SECONDS_BETWEEN_WAVES
    for _ in range(4 + 2 * score.wave):
        agent = navdemo.Agent(grid.center_of(ENTRANCE), speed=70, goal=grid.center_of(EXIT))
        esper.create_entity(agent, Creep(health=6 * score.wave))


def may_build(cell):
    # Creeps already on their way must not be walled in either.
    starts = [ENTRANCE, *map(grid.cell_at, crowd.positions)]
    return score.gold >= TOWER_PRICE and not navigation.would_disconnect(cell, starts, EXIT)


def shoot(muzzle, dt):
    in_range = [
        (agent.remaining, entity, agent, creep)
        for entity, (agent, creep) in esper.get_components(navdemo.Agent, Creep)
        if creep.health > 0 and math.dist(agent.position, muzzle) <= TOWER_RANGE
    ]
    if in_range:
        _, entity, agent, creep = min(in_range)  # The one with the least way left to go.
        shots.append((*muzzle, *agent.position))
        creep.health -= DAMAGE_A_SECOND * dt
        if creep.health <= 0:
            esper.delete_entity(entity)
            score.gold += 1


def update(dt):
    if score.lives <= 0:
        return
    score.next_wave_in -= dt
    if score.next_wave_in <= 0:
        send_wave()
    esper.process(dt)
    for entity in crowd.arrived:
        esper.delete_entity(entity, immediate=True)
        score.lives -= 1
    shots.clear()
    for tower in grid.obstacles:
        shoot(grid.center_of(*tower.cells), dt)


pyglet.options.dpi_scaling = "stretch"  # Or on a Retina screen the game would fill a quarter of its window.
window = pyglet.window.Window(WIDTH * TILE, HEIGHT * TILE, caption="Tower defence")
pyglet.gl.glClearColor(0.2, 0.3, 0.2, 1)
creeps, overlays = CrowdRenderer(crowd), Overlays(navigation)
label = pyglet.text.Label(x=8, y=8)


@window.event
def on_mouse_press(x, y, button, modifiers):
    cell = grid.cell_at((x, y))
    if sold := [tower for tower in grid.obstacles if cell in tower.cells]:
        sold[0].remove()
        score.gold += TOWER_PRICE
    elif may_build(cell):
        grid.add_obstacle(cell)
        score.gold -= TOWER_PRICE


@window.event
def on_draw():
    window.clear()
    for cell in ENTRANCE, EXIT:
        shapes.Circle(*grid.center_of(cell), TILE / 2, color=(30, 30, 40)).draw()
    for tower in grid.obstacles:
        shapes.Circle(*grid.center_of(*tower.cells), TILE / 2, color=(150, 150, 165)).draw()
    overlays.draw_routes()
    creeps.draw()
    for shot in shots:
        shapes.Line(*shot, 2, color=(120, 230, 255)).draw()
    lives = f"{score.lives} lives" if score.lives > 0 else "game over"
    label.text = f"Wave {score.wave}, {score.gold} gold, {lives}"
    label.draw()


pyglet.clock.schedule_interval(update, 1 / 60)
pyglet.app.run()
