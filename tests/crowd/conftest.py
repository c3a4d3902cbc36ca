import numpy as np
import pytest

from navdemo.crowd.state import CrowdState
from navdemo.grid import Grid, Profile
from navdemo.navigation import NavigationSystem
from navdemo.search.intrinsics import records_at


@pytest.fixture
def agent():
    """The records of one agent, all zeros. To Python a stage's subkernels are plain functions."""
    state = CrowdState(NavigationSystem(Grid(np.zeros((9, 9)))), avoidance=True, move=True, seed=0)
    return records_at(state.agents_of(state.group_at(state.group_for(Profile(), 0.3))), 0)
