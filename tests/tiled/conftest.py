import warnings

import pytest

from tests.tiled.maps import loader


@pytest.fixture
def load(tmp_path):
    """Saves layers as a map and loads it, with y down as in Tiled unless asked."""
    warnings.filterwarnings("ignore", ".*nothing is marked")  # pytest restores the filters after each test.
    return loader(tmp_path)
