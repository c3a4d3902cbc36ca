import esper
import numpy as np
import pyglet
import pytest
from pyglet.math import Mat4, Vec3

import navdemo
from navdemo.render import CrowdRenderer, RenderProcessor
from tests.render.pixels import capture

RED, GREEN, BLUE, WHITE, BLACK = [255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 255], [0, 0, 0]


@pytest.fixture
def crowd(fresh_world):
    grid = navdemo.Grid(np.zeros((8, 10)), tile_size=32)
    return navdemo.install(navdemo.NavigationSystem(grid), avoidance=False)


def spawn(*points, **options):
    entities = [esper.create_entity(navdemo.Agent(point, speed=32, **options)) for point in points]
    esper.process(0)
    return entities


def image(*rows):
    """A picture of 10-pixel squares in these colours, top row first."""
    pixels = np.array(rows, np.uint8)[::-1].repeat(10, axis=0).repeat(10, axis=1)
    return pyglet.image.ImageData(pixels.shape[1], pixels.shape[0], "RGB", pixels.tobytes())


def drawn(window, renderer):
    """The window's colours, indexed [x, y] from the bottom left."""
    window.clear()
    renderer.draw()
    return capture(window)[::-1, :, :3].swapaxes(0, 1)


def extent(pixels):
    lit = np.argwhere(pixels.any(axis=2))
    return [*lit.min(axis=0), *(lit.max(axis=0) + 1)]


def test_an_image_is_drawn_upright_at_its_own_size_centred_on_each_agent(window, crowd):
    spawn((50, 60), (200, 100))
    pixels = drawn(window, CrowdRenderer(crowd, image([RED, GREEN], [BLUE, WHITE])))
    assert extent(pixels) == [40, 50, 210, 110]
    assert pixels[[45, 55, 45, 55], [65, 65, 55, 55]].tolist() == [RED, GREEN, BLUE, WHITE]


def test_it_follows_the_windows_view_and_the_anchor(window, crowd):
    spawn((50, 60))
    window.view = Mat4.from_translation(Vec3(10, 0, 0)).scale(Vec3(2, 2, 1))
    assert extent(drawn(window, CrowdRenderer(crowd, image([RED], [RED]), anchor=(0, 0)))) == [
        110,
        120,
        130,
        160,
    ]


def test_a_region_of_an_atlas_is_drawn_alone(window, crowd):
    spawn((50, 60))
    region = image([RED, GREEN], [BLUE, WHITE]).get_texture().get_region(10, 10, 10, 10)
    assert (drawn(window, CrowdRenderer(crowd, region))[45:55, 55:65] == GREEN).all()


def test_each_agent_has_its_own_frame_colour_and_size(window, crowd):
    renderer = CrowdRenderer(crowd, image([RED, GREEN], [BLUE, WHITE]), sheet=(2, 2))
    _, second, third, fourth = spawn((30, 30), (90, 30), (150, 30), (210, 30))
    renderer.set_look([fourth, second, third], frame=[3, 1, 2])
    renderer.set_look(fourth, color=(200, 100, 0, 128), size=40)
    pixels = drawn(window, renderer)
    assert pixels[[30, 90, 150], 30].tolist() == [RED, GREEN, BLUE]
    assert pixels[210, 30] == pytest.approx([100, 50, 0], abs=1)
    assert extent(pixels) == [25, 10, 230, 50]


def test_looks_stay_with_their_entities_as_others_come_and_go(window, crowd):
    renderer = CrowdRenderer(crowd, image([WHITE]))
    first, second = spawn((30, 30), (90, 30))
    third = esper.create_entity(navdemo.Agent((150, 30), speed=1))
    renderer.set_look([first, second, third], color=[RED, GREEN, BLUE])
    renderer.draw()  # Before the crowd has seen the third.
    esper.delete_entity(first)
    spawn((210, 30))
    assert drawn(window, renderer)[[30, 90, 150, 210], 30].tolist() == [BLACK, GREEN, BLUE, WHITE]
    assert renderer._looks._entities.tolist() == [second, third]


@pytest.mark.parametrize("heights", [(60, 63), (63, 60)])
def test_the_lower_agent_is_in_front(window, crowd, heights):
    renderer = CrowdRenderer(crowd, image([WHITE]))
    renderer.set_look(spawn(*[(50, y) for y in heights]), color=[RED if y == 60 else BLUE for y in heights])
    assert drawn(window, renderer)[50, 61].tolist() == RED


def test_characters_face_where_they_walk_and_move_their_legs(window, crowd):
    renderer = CrowdRenderer(crowd)
    [entity] = spawn((160, 128))
    agent = esper.component_for_entity(entity, navdemo.Agent)

    def portraits(dx, dy):
        agent.position = 160, 128
        agent.go_to((160 + dx, 128 + dy))
        for _ in range(8):
            esper.process(0.25)
            x, y = map(round, agent.position)
            yield drawn(window, renderer)[x - 16 : x + 16, y - 6 : y + 26].astype(int)

    def face(portrait):
        return np.argwhere((np.abs(portrait[:, 17:] - (242, 192, 148)) < 3).all(axis=2))

    right, left, up, down = (list(portraits(*way)) for way in ((96, 0), (-96, 0), (0, 96), (0, -96)))
    assert face(left[-1])[:, 0].mean() < 14 < 17 < face(right[-1])[:, 0].mean()
    assert len(face(up[-1])) == 0 < len(face(down[-1]))
    assert len({portrait.tobytes() for portrait in right[1:]}) == 3


def test_a_character_still_shows_from_afar(window, crowd):
    renderer = CrowdRenderer(crowd)
    renderer.set_look(spawn((100, 100)), color=BLUE, size=4)
    assert drawn(window, renderer)[98:102, 99:104, 2].max() > 60


def test_a_colour_dyes_a_characters_clothes_and_not_its_face(window, crowd):
    renderer = CrowdRenderer(crowd)
    renderer.set_look(spawn((100, 100)), color=BLUE)
    colors = drawn(window, renderer).reshape(-1, 3).tolist()
    assert BLUE in colors
    assert [242, 192, 148] in colors


def test_the_processor_hands_over_each_frames_positions(window, crowd):
    renderer = CrowdRenderer(crowd, image([WHITE]))
    esper.add_processor(RenderProcessor(renderer))
    [entity] = spawn((48, 48), goal=(240, 48))
    for _ in range(4):
        esper.process(0.5)
        x, _ = esper.component_for_entity(entity, navdemo.Agent).position
        assert extent(drawn(window, renderer))[0] == round(x) - 5
    assert x > 90


def test_an_empty_crowd_draws_nothing(window, crowd):
    renderer = CrowdRenderer(crowd)
    renderer.set_look([], frame=[], color=[])
    assert not drawn(window, renderer).any()


def test_a_deleted_renderer_says_so(window, crowd):
    renderer = CrowdRenderer(crowd)
    renderer.delete()
    renderer.delete()
    with pytest.raises(ValueError, match="deleted"):
        renderer.draw()


@pytest.mark.parametrize(
    "look",
    [
        {"frame": 1},
        {"frame": 0.5},
        {"size": np.nan},
        {"size": [1, 2]},
        {"color": (1, 2)},
        {"color": (0, 0, 256)},
    ],
)
def test_a_bad_look_is_named_and_changes_nothing(window, crowd, look):
    renderer = CrowdRenderer(crowd, image([WHITE]))
    with pytest.raises((TypeError, ValueError), match=next(iter(look))):
        renderer.set_look(spawn((50, 50)), **{"color": RED} | look)
    assert drawn(window, renderer)[50, 50].tolist() == WHITE
