import esper
import numpy as np
import pytest

import navdemo
from navdemo.grid.geometry import Geometry, StaggeredGeometry
from navdemo.grid.grid import shaped_grid
from navdemo.render import Overlays
from tests.render.pixels import capture
from tests.support import draw
from tests.worlds.building import door, room, world_of


def colors_at(window, draw_overlay, points):
    window.clear()
    draw_overlay()
    x, y = np.array(points).astype(int).T
    return capture(window)[::-1][y, x, :3].astype(int)


def staggered(pitch, axis, *, hexagonal):
    return StaggeredGeometry(7, 6, (40, 200), pitch, axis=axis, first_shifted=False, hexagonal=hexagonal)


@pytest.mark.parametrize(
    "geometry",
    [
        Geometry(7, 6, (20, 220), (36, 0), (0, -30), (36, 30)),
        Geometry(7, 6, (150, 220), (20, -10), (-20, -10), (20, 20)),
        staggered((36, -12), "y", hexagonal=False),
        staggered((34, -28), "y", hexagonal=True),
        staggered((28, -30), "x", hexagonal=True),
    ],
    ids=["orthogonal", "isometric", "staggered", "pointy hexagons", "flat hexagons"],
)
def test_a_pixel_is_red_just_where_cell_at_finds_a_wall(window, geometry):
    random = np.random.default_rng(0)
    grid = shaped_grid(geometry, random.random((6, 7)) < 0.5, None, "both_free")
    points = random.integers((320, 240), size=(3000, 2)) + 0.5
    walls = {(x, y) for y, x in np.argwhere(grid.blocked).tolist()}
    expected = [grid.cell_at(point) in walls for point in points]
    red = colors_at(window, Overlays(navdemo.NavigationSystem(grid)).draw_blocked, points)[:, 0] > 0
    assert red.sum() > 100
    assert (red != expected).sum() <= 15  # Pixel centres that lie exactly on an edge.


def test_regions_follow_a_door(window):
    grid, at = draw("a.d.b ..#..", tile_size=40)
    overlays, points = Overlays(navdemo.NavigationSystem(grid)), [grid.center_of(at[name]) for name in "adb"]
    left, doorway, right = colors_at(window, overlays.draw_regions, points).tolist()
    assert left == doorway == right != [0, 0, 0]
    grid.add_obstacle(at["d"])
    left, doorway, right = colors_at(window, overlays.draw_regions, points).tolist()
    assert doorway == [0, 0, 0] != left != right
    overlays.delete()


def test_costs_show_dear_cells_orange_and_cheap_ones_blue(window):
    grid = navdemo.Grid([[0, 0, 0, 0]], costs=[[0.5, 1, 2, 8]], tile_size=40)
    points = [grid.center_of((x, 0)) for x in range(4)]
    cheap, plain, dear, dearest = colors_at(
        window, Overlays(navdemo.NavigationSystem(grid)).draw_costs, points
    )
    assert cheap[2] > cheap[0]
    assert not plain.any()
    assert dear[2] < dear[0] < dearest[0]


class Guard(navdemo.Agent):
    pass


class Captain(Guard):
    pass


@pytest.mark.parametrize("kind", [navdemo.Agent, Guard, Captain])
def test_a_route_is_drawn_round_the_wall(window, fresh_world, kind):
    grid, at = draw("s#g .#. .m.", tile_size=60, diagonals="never")
    crowd = navdemo.install(navdemo.NavigationSystem(grid), avoidance=False)
    esper.create_entity(kind(grid.center_of(at["s"]), speed=1, goal=grid.center_of(at["g"])))
    esper.process(0)
    points = [grid.center_of(at["m"]), grid.center_of((1, 0))]
    on_route, in_wall = colors_at(window, Overlays(crowd.navigation).draw_routes, points)
    assert on_route[0] > 200
    assert not in_wall.any()


def test_a_popular_goal_shows_its_field(window, fresh_world):
    grid = navdemo.Grid(np.random.default_rng(0).random((60, 80)) < 0.1, tile_size=4)
    grid.unblock([(x, y) for x in range(38, 43) for y in range(28, 33)])
    crowd = navdemo.install(navdemo.NavigationSystem(grid))
    points = [grid.center_of((40, 30)), grid.center_of((42, 30))]
    assert not colors_at(window, Overlays(crowd.navigation).draw_fields, points).any()
    for y, x in np.argwhere(~grid.blocked)[::10]:
        esper.create_entity(navdemo.Agent(grid.center_of((x, y)), speed=1, goal=points[0]))
    for _ in range(30):
        esper.process(0)
    goal, beside = colors_at(window, Overlays(crowd.navigation).draw_fields, points)
    assert goal.sum() > beside.sum() > 0


@pytest.mark.parametrize("hexagonal", [False, True])
def test_edges_are_drawn_between_their_cells_and_a_ledge_points_the_open_way(window, hexagonal):
    shape = (
        staggered((40, -35), "y", hexagonal=True)
        if hexagonal
        else Geometry(7, 6, (0, 0), (40, 0), (0, 40), (40, 40))
    )
    grid = shaped_grid(shape, np.zeros((6, 7)), None, "both_free")
    overlays = Overlays(navdemo.NavigationSystem(grid))
    foot, top = (np.array(grid.center_of(cell)) for cell in ((2, 2), (2, 3)))
    points = [foot + (top - foot) * share for share in (0.5, 0.27, 0.73)]

    def greens():
        return [
            green if red > 200 else None for red, green, _ in colors_at(window, overlays.draw_blocked, points)
        ]

    assert greens() == [None, None, None]
    grid.block_edge((2, 2), (2, 3), both_ways=False)
    assert greens() == [130, 130, None]
    grid.block_edge((2, 2), (2, 3))
    assert greens() == [50, None, None]


def test_a_locked_door_is_gold_until_it_is_open(window):
    grid = navdemo.Grid([[0, 0]], tile_size=40)
    overlays, points = Overlays(navdemo.NavigationSystem(grid)), [(20, 20), (60, 20)]
    grid.add_obstacle((0, 0))
    door = grid.add_obstacle((1, 0), key="brass")
    plain, locked = colors_at(window, overlays.draw_blocked, points)
    assert locked[1] > 100 > plain[1] > 0
    door.enabled = False
    assert not colors_at(window, overlays.draw_blocked, points)[1].any()


def test_links_and_zones_are_drawn_over_the_regions_while_enabled(window):
    grid = navdemo.Grid(np.zeros((6, 8)), tile_size=40)
    overlays, points = Overlays(navdemo.NavigationSystem(grid)), [(100, 20), (100, 60), (80, 140), (120, 140)]
    bare = colors_at(window, overlays.draw_regions, points).tolist()
    switches = [
        grid.add_link((0, 0), (5, 0), cost=1),
        grid.add_link((0, 1), (5, 1), cost=1, key="brass"),
        grid.add_zone([(2, 3), (3, 3)]),
    ]
    link, locked, outline, inside = colors_at(window, overlays.draw_regions, points).tolist()
    assert (link, locked, outline, inside) == ([30, 200, 220], [235, 185, 20], [220, 70, 230], bare[3])
    for switch in switches:
        switch.enabled = False
    assert colors_at(window, overlays.draw_regions, points).tolist() == bare


def test_a_cone_is_outlined_as_far_as_its_agent_sees(window, fresh_world):
    grid = navdemo.Grid([[0, 0, 0, 1], [0, 0, 0, 0], [0, 0, 0, 0]][::-1], tile_size=80)
    crowd = navdemo.install(navdemo.NavigationSystem(grid))
    esper.create_entity(navdemo.Agent((40, 160.5), speed=0))
    esper.process(1 / 60)
    overlays = Overlays(crowd.navigation)
    on_wall, at_range, behind_wall, behind_agent = (240, 180), (289, 140), (289, 180), (20, 160)
    points = on_wall, at_range, behind_wall, behind_agent
    colors = colors_at(window, lambda: overlays.draw_cones(distance=250, angle=0.5), points)
    assert (colors[:, 0] > 100).tolist() == [True, True, False, False]


def test_a_route_is_not_drawn_from_an_exit_to_where_it_leads(window, fresh_world, tmp_path):
    level = world_of(tmp_path, street=[room(5, 3), door(0, 1, "inn", 4, 1)], inn=[room(5, 3)])
    street, inn = level.maps["street"], level.maps["inn"]
    crowd = navdemo.install(navdemo.NavigationSystem(level.grid))
    esper.create_entity(navdemo.Agent(street.center_of((2, 1)), speed=1, goal=inn.center_of((2, 1))))
    esper.process(0)
    between = np.add(street.center_of((0, 1)), inn.center_of((4, 1))) / 2
    points = [street.center_of((1, 1)), inn.center_of((3, 1)), between]
    colors = colors_at(window, Overlays(crowd.navigation).draw_routes, points)
    assert colors.any(axis=1).tolist() == [True, True, False]
