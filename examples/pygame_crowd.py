"""A crowd drawn by pygame: click the floor to send it there, or a door to open or close it.

Install pygame-ce, and run `python examples/pygame_crowd.py`.
"""

import esper
import pygame

import navdemo

TILE = 16  # The dungeon's, in pixels.
ROCK, FLOOR, WOOD, LINK = (30, 32, 44), (196, 186, 164), (150, 84, 36), (130, 90, 190)
WALKING, RESTING = (40, 110, 220), (30, 150, 80)

level = navdemo.load_level("dungeon", y_up=False)  # So that a point is a pygame pixel.
grid = level.grid
crowd = navdemo.install(navdemo.NavigationSystem(grid))
for n in range(100):
    esper.create_entity(navdemo.Agent(level.point("player"), speed=60 + n % 30, goal=level.point("vault")))

screen = pygame.display.set_mode((grid.width * TILE, grid.height * TILE))
doors = {cell: door for door in level.doors.values() for cell in door.cells}
scenery = pygame.Surface(screen.get_size())
scenery.fill(ROCK)
for y in range(grid.height):
    for x in range(grid.width):
        if not grid.blocked[y, x] or (x, y) in doors:  # A closed door counts as blocked.
            scenery.fill(FLOOR, (x * TILE, y * TILE, TILE, TILE))
for link in grid.links:
    for cell in link.from_cell, link.to_cell:
        pygame.draw.circle(scenery, LINK, grid.center_of(cell), TILE / 2, width=3)


def click(point):
    if door := doors.get(grid.cell_at(point)):
        door.enabled = not door.enabled
    else:
        for _, agent in esper.get_component(navdemo.Agent):
            agent.go_to(point, closest=True)


def draw():
    screen.blit(scenery, (0, 0))
    for (x, y), door in doors.items():
        pygame.draw.rect(screen, WOOD, (x * TILE, y * TILE, TILE, TILE), width=0 if door.enabled else 1)
    rows = zip(crowd.positions, crowd.headings, crowd.radii, crowd.statuses, strict=True)
    for position, heading, radius, status in rows:
        pygame.draw.circle(screen, RESTING if status == navdemo.Status.ARRIVED else WALKING, position, radius)
        pygame.draw.circle(screen, "white", position + heading * radius * 0.6, 1.5)
    pygame.display.flip()


def frame(dt):
    for event in pygame.event.get():
        if event.type == pygame.QUIT:
            raise SystemExit
        if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            click(event.pos)
    esper.process(dt)
    draw()


if __name__ == "__main__":
    clock = pygame.time.Clock()
    while True:
        frame(clock.tick(60) / 1000)  # pygame counts milliseconds, and navdemo seconds.
