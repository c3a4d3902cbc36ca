"""Renderers as guests in a game's GL context."""

import gc

import esper
import pytest
from pyglet import gl
from pyglet.math import Mat4

import navdemo
from navdemo.render import CrowdRenderer, LevelRenderer, Overlays
from tests.render.gl_objects import living_objects
from tests.render.pixels import capture

SWITCHES = gl.GL_BLEND, gl.GL_CULL_FACE, gl.GL_DEPTH_TEST
NUMBERS = (
    *(gl.GL_CULL_FACE_MODE, gl.GL_FRONT_FACE, gl.GL_DEPTH_FUNC, gl.GL_DEPTH_WRITEMASK),
    *(gl.GL_BLEND_SRC_RGB, gl.GL_BLEND_DST_RGB, gl.GL_BLEND_SRC_ALPHA, gl.GL_BLEND_DST_ALPHA),
    *(gl.GL_BLEND_EQUATION_RGB, gl.GL_BLEND_EQUATION_ALPHA, gl.GL_ACTIVE_TEXTURE),
)


@pytest.fixture
def renderers(window, fresh_world):
    """Makes one of each kind, over the dungeon's entrance."""
    level = navdemo.load_level("dungeon")
    crowd = navdemo.install(navdemo.NavigationSystem(level.grid))
    esper.create_entity(navdemo.Agent(level.point("player"), speed=1, goal=level.point("vault")))
    for _ in range(5):
        esper.process(0)
    window.projection = Mat4.orthogonal_projection(340, 660, 0, 240, -1, 1)
    return lambda: (
        LevelRenderer(level, among=["things", "objects"], clock=lambda: 0),
        CrowdRenderer(crowd),
        Overlays(crowd.navigation),
    )


def drawings(scenery, people, overlays):
    return (
        scenery.draw,
        lambda: scenery.draw(people),
        people.draw,
        overlays.draw_regions,
        overlays.draw_routes,
    )


def state():
    values = [gl.GLint() for _ in NUMBERS]
    for name, value in zip(NUMBERS, values, strict=True):
        gl.glGetIntegerv(name, value)
    return [gl.glIsEnabled(switch) for switch in SWITCHES], [value.value for value in values]


def test_they_draw_alike_in_any_state_and_restore_it(window, renderers):
    draws = drawings(*renderers())

    def pictures():
        for draw in draws:
            window.clear()
            before = state()
            draw()
            assert state() == before
            yield capture(window)

    plain = list(pictures())
    for switch in SWITCHES:
        gl.glEnable(switch)
    gl.glCullFace(gl.GL_FRONT_AND_BACK)
    gl.glDepthFunc(gl.GL_NEVER)
    gl.glBlendFuncSeparate(gl.GL_ZERO, gl.GL_ONE, gl.GL_DST_ALPHA, gl.GL_SRC_ALPHA)
    gl.glBlendEquationSeparate(gl.GL_MIN, gl.GL_FUNC_SUBTRACT)
    for expected, seen in zip(plain, pictures(), strict=True):
        assert expected[..., :3].any()
        assert (seen == expected).all()


def test_they_leave_the_games_depth_buffer_alone(window, renderers):
    gl.glEnable(gl.GL_DEPTH_TEST)
    for draw in drawings(*renderers()):
        draw()
    depths = (gl.GLfloat * (320 * 240))()
    gl.glReadPixels(0, 0, 320, 240, gl.GL_DEPTH_COMPONENT, gl.GL_FLOAT, depths)
    assert set(depths) == {1}


@pytest.mark.parametrize("ending", ["dropped", "deleted"])
def test_every_gl_object_is_freed_without_the_garbage_collector(renderers, ending):
    gc.collect()
    gc.disable()
    try:
        before = living_objects()
        made = renderers()
        for draw in drawings(*made):
            draw()
        assert {kind for kind, _ in living_objects() - before} >= {0, 1, 2, 3}
        if ending == "dropped":
            del made, draw
        else:
            for renderer in made:
                renderer.delete()
        assert living_objects() == before
    finally:
        gc.enable()
