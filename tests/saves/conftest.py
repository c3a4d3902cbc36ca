import esper
import pytest


@pytest.fixture(autouse=True)
def leave_no_world():
    esper.switch_world("saving")
    yield
    for world in {*esper.list_worlds()} - {"default"}:
        esper.switch_world(world)
        esper.event_registry.clear()
        esper.switch_world("default")
        esper.delete_world(world)
