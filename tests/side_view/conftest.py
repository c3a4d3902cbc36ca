import pytest


@pytest.fixture(autouse=True)
def _in_a_fresh_world(fresh_world):
    pass
