import esper
import pytest


@pytest.fixture(autouse=True)
def world():
    """A fresh esper world for each test."""
    esper.switch_world("test")
    yield
    esper.switch_world("default")
    for name in esper.list_worlds():
        if name != "default":
            esper.delete_world(name)


@pytest.fixture(params=[True, False], ids=["avoidance", "no avoidance"])
def avoidance(request):
    return request.param
